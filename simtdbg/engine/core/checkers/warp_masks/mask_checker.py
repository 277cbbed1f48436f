"""Reports a lane that makes a `*_sync` call with a mask that does not name it.

A shuffle from a lane that takes no part gives an undefined value, which is reported when it is used.
"""

from simtdbg.engine.core.reporting import report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Code, Core, Warp
from simtdbg.engine.core.state.registers import read, read_lane, row_of
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import Const, inline, lane_numbers, lowest, mask_of


@inline
def on_collective(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> None:
    if m.checks:
        row = row_of(frame, code.a)
        own_bits = (read(m, row, Scalar.U64, width) >> lane_numbers(Scalar.U64, width)) & 1
        unnamed = mask & mask_of(own_bits == 0)
        if unnamed:
            fault = report(m, warp, code, FaultKind.WARP_MASK, unnamed, 0, width)
            fault.size = read_lane(m, row, lowest(unnamed), 8, width)
