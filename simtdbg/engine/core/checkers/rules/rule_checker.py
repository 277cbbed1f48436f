"""Evaluates the attached checks that are conditions on registers, and reports the lanes that fail one."""

from functools import partial

from simtdbg.engine.core.checkers.attached import CONDITIONS, AttachedCheck, Condition, Role
from simtdbg.engine.core.reporting import report
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.registers import read, read_either, row_of
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import inline, lowest, mask_of, peek, xp


@inline
def lanes_where(m: Worker, a: int, b: int, c: int, target: Target, condition: Condition) -> int:
    first = read(m, a, condition.type, target.width)
    second = read(m, b, condition.type, target.width)
    return mask_of(condition.holds(xp, first, second, read(m, c, condition.type, target.width)))


LANES_WHERE = tuple(partial(lanes_where, condition=condition) for condition in CONDITIONS)


def report_failure(
    m: Worker, warp: Warp, code: Code, check: AttachedCheck, frame: int, failed: int, target: Target
) -> None:
    """Reports these lanes, with their operands. An operand without a value is reported as that instead."""
    a = row_of(frame, check.a)
    b = row_of(frame, check.b)
    failed &= ~(peek(m, a) | peek(m, b))
    if failed:
        fault = report(m, warp, code, check.fault, failed, check.address, target)
        fault.check = check.address
        fault.first = read_either(m, a, lowest(failed), check.wide, target.width)
        fault.second = read_either(m, b, lowest(failed), check.wide, target.width)
        if check.shown:
            fault.second = read_either(
                m, row_of(frame, check.shown), lowest(failed), check.shown_wide, target.width
            )


@inline
def on_check(
    m: Worker, warp: Warp, code: Code, check: AttachedCheck, frame: int, mask: int, target: Target
) -> None:
    if check.role == Role.CONDITION:
        a = row_of(frame, check.a)
        failed = mask & LANES_WHERE[check.condition](
            m, a, row_of(frame, check.b), row_of(frame, check.c), target
        )
        if failed:
            report_failure(m, warp, code, check, frame, failed, target)
