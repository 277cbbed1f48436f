"""Reports the accesses that `core/access` has refused.

The bounds test itself is always made, since it also keeps a program out of simtdbg's own memory.
"""

from simtdbg.engine.core.memory.pointers import allocation_of, resolve
from simtdbg.engine.core.reporting import end_run, object_key, report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import WORD, bit, lanes, peek


def on_bad_access(
    m: Worker,
    warp: Warp,
    code: Code,
    kind: int,
    culprits: int,
    pointer: int,
    size: int,
    access: int,
    target: Target,
) -> None:
    """Reports the access. With checks on the run goes on without it, unless the host would have crashed."""
    if m.state.ended:
        return
    if not m.config.checks or (target.on_host and not allocation_of(m, pointer).space):
        end_run(m, warp)
    fault = report(m, warp, code, kind, culprits, object_key(m, pointer), target)
    fault.pointer = pointer
    fault.size = size
    fault.access = access


def on_lanes_refused(
    m: Worker, warp: Warp, code: Code, refused: int, permission: int, target: Target
) -> None:
    """Works out what is wrong with each lane's pointer."""
    for lane in lanes(refused):
        pointer = peek(m, m.lane_pointers + lane * WORD)
        outcome = resolve(m, warp, lane, pointer, code.size, permission)
        begins_inside = resolve(m, warp, lane, pointer, 1, permission) > 0
        kind = (
            FaultKind.MISALIGNED
            if target.on_device and begins_inside and pointer & (code.size - 1)
            else -outcome
        )
        on_bad_access(m, warp, code, kind, bit(lane), pointer, code.size, code.access, target)
