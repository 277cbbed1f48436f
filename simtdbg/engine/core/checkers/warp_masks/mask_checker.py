"""Reports a lane that makes a `*_sync` call with a mask that does not name it.

A shuffle from a lane that takes no part gives an undefined value, which is reported when it is used.
"""

from simtdbg.engine.core.reporting import report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.registers import read, read_lane, row_of
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import inline, lane_numbers, lowest, mask_of


@inline
def on_collective(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> None:
    if m.config.checks:
        row = row_of(frame, code.a)
        own_bits = (read(m, row, Scalar.U64, target.width) >> lane_numbers(Scalar.U64, target.width)) & 1
        unnamed = mask & mask_of(own_bits == 0)
        if unnamed:
            fault = report(m, warp, code, FaultKind.WARP_MASK, unnamed, 0, target)
            fault.size = read_lane(m, row, lowest(unnamed), 8, target.width)
