"""Reports the accesses that `core/access` has refused.

The bounds test itself is always made, since it also keeps a program out of simtdbg's own memory.
"""

from simtdbg.engine.core.memory.pointers import allocation_of, resolve
from simtdbg.engine.core.reporting import end_run, object_key, report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.layout import LANE_POINTERS
from simtdbg.engine.core.state.records import Code, Core, Warp
from simtdbg.pynative.subset import WORD, Const, bit, lanes, peek


def on_bad_access(
    m: Core,
    warp: Warp,
    code: Code,
    kind: int,
    culprits: int,
    pointer: int,
    size: int,
    access: int,
    width: Const,
) -> None:
    """Reports the access. With checks on the run goes on without it, unless the host would have crashed."""
    if m.ended:
        return
    if not m.checks or (width == 1 and not allocation_of(m, pointer).space):
        end_run(m, warp)
    fault = report(m, warp, code, kind, culprits, object_key(m, pointer), width)
    fault.pointer = pointer
    fault.size = size
    fault.access = access


def on_lanes_refused(m: Core, warp: Warp, code: Code, refused: int, permission: int, width: Const) -> None:
    """Works out what is wrong with each lane's pointer."""
    for lane in lanes(refused):
        pointer = peek(m, LANE_POINTERS + lane * WORD)
        outcome = resolve(m, warp, lane, pointer, code.size, permission)
        begins_inside = resolve(m, warp, lane, pointer, 1, permission) > 0
        kind = FaultKind.MISALIGNED if width > 1 and begins_inside and pointer & (code.size - 1) else -outcome
        on_bad_access(m, warp, code, kind, bit(lane), pointer, code.size, code.access, width)
