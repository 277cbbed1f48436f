"""Lowers statements. Blocks are laid out in source order, which the engine relies on to reconverge lanes."""

from __future__ import annotations

from functools import partial

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.lowering import expressions, storage, unwinding
from simtdbg.frontends.cuda.lowering.emitter import Emitter, Exit, ExitAction
from simtdbg.frontends.cuda.lowering.type_descriptions import scalar_of
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.ir import code
from simtdbg.ir.code import Block, BranchKind


def lower_all(e: Emitter, statements: list[tree.Statement]) -> None:
    for statement in statements:
        lower(e, statement)


def lower(e: Emitter, statement: tree.Statement) -> None:
    span = statement.span or e.function.span
    if isinstance(statement, tree.Label):
        e.start(e.label(statement), span)
        e.restart_lifetimes()
        return
    if statement.span:
        e.flush_mark()
        e.mark = statement.span
    if isinstance(statement, tree.Evaluate):
        with e.full_expression():
            expressions.effect(e, statement.expression)
    elif isinstance(statement, tree.Declare):
        storage.declare(e, statement.variable)
    elif isinstance(statement, tree.Block):
        with e.block():
            lower_all(e, statement.statements)
    elif isinstance(statement, tree.If):
        _if(e, statement, span)
    elif isinstance(statement, tree.Loop):
        _loop(e, statement)
    elif isinstance(statement, tree.Switch):
        _switch(e, statement, span)
    elif isinstance(statement, tree.Return):
        _return(e, statement, span)
    elif isinstance(statement, tree.Defer):
        e.pending.append(
            ExitAction(partial(expressions.effect, e, statement.action), None, statement.only_on_throw)
        )
    elif isinstance(statement, tree.Try):
        unwinding.lower_try(e, statement)
    else:
        _leave(e, _destination(e, statement), span)
    if statement.span:
        e.flush_mark()


def _destination(e: Emitter, statement: tree.Statement) -> Exit:
    if not isinstance(statement, tree.Goto):
        return (e.breaks if isinstance(statement, tree.Break) else e.continues)[-1]
    alive = statement.label.alive or []
    ending = (at for at, action in enumerate(e.pending) if action.variable and action.variable not in alive)
    return Exit(e.label(statement.label), next(ending, len(e.pending)))


def _leave(e: Emitter, exit: Exit, span: Span) -> None:
    """Emits the exit actions of the scopes that a jump leaves, and then the jump."""
    e.run_pending(exit.depth)
    e.jump(exit.block, span)


def _if(e: Emitter, statement: tree.If, span: Span) -> None:
    yes, after = Block(), Block()
    no = Block() if statement.no else after
    kind = BranchKind.IF if statement.span else BranchKind.HIDDEN
    known = expressions.test(e, statement.condition, [yes, no], kind, is_full=True)
    if known is not None:
        if not statement.has_labels:
            e.flush_mark()
            if taken := statement.yes if known else statement.no:
                lower(e, taken)
            return
        e.jump(yes if known else no, span)
    e.start(yes, span)
    lower(e, statement.yes)
    if statement.no:
        e.jump(after, span)
        e.start(no, span)
        lower(e, statement.no)
    e.start(after, span)


def _loop(e: Emitter, loop: tree.Loop) -> None:
    head, body, step, after = Block(), Block(), Block(), Block()
    span = loop.head
    depth = len(e.pending)
    e.start(head, span)
    with e.block():
        lower_all(e, loop.declarations)
        if loop.tests_first:
            failed = Block() if len(e.pending) > depth else after
            _test(e, loop.condition, body, failed, span)
            if failed is not after:
                e.start(failed, span)
                _leave(e, Exit(after, depth), span)
        e.start(body, span)
        e.breaks.append(Exit(after, depth))
        e.continues.append(Exit(step, len(e.pending)))
        lower(e, loop.body)
        del e.breaks[-1], e.continues[-1]
        e.start(step, span)
        if loop.step:
            lower(e, loop.step)
    if loop.tests_first:
        e.jump(head, span)
    else:
        _test(e, loop.condition, head, after, span)
    e.start(after, span)


def _test(e: Emitter, condition: tree.Evaluate | None, again: Block, after: Block, span: Span) -> None:
    known: bool | None = True
    if condition:
        if not (isinstance(condition.expression, tree.Const) and not condition.expression.value):
            e.mark = condition.span  # the `while (0)` of a macro is no place to stop
        known = expressions.test(e, condition.expression, [again, after], BranchKind.LOOP, is_full=True)
    if known is not None:
        e.jump(again if known else after, span)


def _switch(e: Emitter, switch: tree.Switch, span: Span) -> None:
    with e.full_expression():
        value = expressions.value(e, switch.value)
    after, mask = Block(), (1 << scalar_of(switch.value.type, span).bits) - 1
    cases = {case & mask: e.label(label) for case, label in switch.cases.items() if case is not None}
    default = e.label(switch.cases[None]) if None in switch.cases else after
    e.emit(code.Switch, switch.value.span, [value], cases=list(cases), targets=[*cases.values(), default])
    e.breaks.append(Exit(after, len(e.pending)))
    lower(e, switch.body)
    e.breaks.pop()
    e.start(after, span)


def _return(e: Emitter, statement: tree.Return, span: Span) -> None:
    if statement.value and not e.result_variable:
        with e.full_expression():
            if e.result:
                expressions.fill(e, e.result.moved(0, span), statement.value)
            else:
                expressions.effect(e, statement.value)
    e.run_pending(0, spare=e.result_variable)
    e.jump(e.exit, span)
