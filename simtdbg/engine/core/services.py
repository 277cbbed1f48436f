"""A call to the runtime."""

from simtdbg.engine.core.calls import abandon
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.faults import pause
from simtdbg.engine.core.groups import HELD
from simtdbg.engine.core.records import Code, Core, Flag, Pause, Reply, Warp
from simtdbg.engine.core.rows import row_of
from simtdbg.engine.core.trains import join_by_form
from simtdbg.pynative.subset import WORD, Const, peek


def service(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """Waits for Python. An attempt that must be repeated takes an instruction's time too."""
    if m.probing:
        return abandon(m, warp, code, FaultKind.SIDE_EFFECT, 0, width)
    if m.reply == Reply.WAIT:
        return code.address
    if m.reply == Reply.NONE and not (
        width == 1 and code.flags & Flag.LAUNCH and join_by_form(m, warp, code, frame)
    ):
        pause(m, warp, Pause.SERVICE)
        return HELD
    for number in range(code.count):
        hooks.on_use(m, warp, code, row_of(frame, peek(m, code.table + number * WORD)), mask, width)
    m.changes += 1
    return code.address + Code.SIZE
