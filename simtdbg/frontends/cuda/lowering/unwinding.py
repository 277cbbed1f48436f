"""Lowers exceptions to ordinary control flow.

An exception in flight is a global pointer. After each call that may throw, the caller tests it and branches
to a landing pad, which runs the pending destructors and then a handler or the function's exit. A program
without `catch` has none of this: there a `throw` ends the run at once, as it does with g++.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.lowering import expressions, statements, storage
from simtdbg.frontends.cuda.lowering.builder import constant, reachable_blocks
from simtdbg.frontends.cuda.lowering.emitter import Emitter, ExceptionCheck, ExitAction
from simtdbg.frontends.cuda.object_code import CATCHES
from simtdbg.frontends.cuda.semantics.conversions import invocation
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import TypeName, Variable
from simtdbg.frontends.cuda.semantics.model.types import VOID
from simtdbg.ir import code
from simtdbg.ir.code import Block, BranchKind, Function
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Operand, Static


def _is_needed(e: Emitter) -> bool:
    return not (e.on_device or e.evaluating or e.unwinding) and e.linker.program.has(CATCHES)


def terminate(e: Emitter, span: Span) -> None:
    library = e.linker.program.library
    base = lookup.standard(library.program, "exception")
    described = tree.TypeInfo(VOID.pointer, span, base.type if isinstance(base, TypeName) else VOID)
    _call_unchecked(e, invocation.call_library(library, "__simt_terminate", [described], span))


def _call_unchecked(e: Emitter, call: tree.Expr) -> Operand:
    """Emits a call with no test for an exception after it."""
    outer, e.unwinding = e.unwinding, True
    result = expressions.value(e, call)
    e.unwinding = outer
    return result


def throw(e: Emitter, expr: tree.Throw) -> None:
    if e.on_device:
        raise CompileError("device code cannot throw", expr.span)
    expressions.effect(e, expr.operand)
    if not _is_needed(e):
        terminate(e, expr.span)
        return
    e.throws = True
    e.jump(_landing(e, len(e.pending)), expr.span)


@contextmanager
def building(e: Emitter) -> Iterator[None]:
    """Limits the cleanups of `undo_on_throw` to the `with` block. Temporaries made inside it live on."""
    depth = len(e.pending)
    yield
    if any(action.only_on_throw for action in e.pending[depth:]):
        kept = (action for action in e.pending[depth:] if not action.only_on_throw)
        e.pending[depth:] = [replace(action, landing=None) for action in kept]


def undo_on_throw(e: Emitter, undo: Callable[[], tree.Expr | None]) -> None:
    """Registers a cleanup that runs only if an exception passes."""
    if _is_needed(e) and (action := undo()) and not isinstance(action, tree.Const):
        e.pending.append(ExitAction(partial(expressions.effect, e, action), only_on_throw=True))


def check_after(e: Emitter, call: code.Call) -> None:
    """Emits the test for an exception after a call."""
    if not _is_needed(e) or getattr(call.operands[0], "name", "").startswith("__simt_"):
        return
    span, after = call.span, Block()
    _test_in_flight(e, _landing(e, len(e.pending)), after, span)
    e.checks.append(ExceptionCheck(call.operands[0], e.blocks[-1]))
    e.start(after, span)


def _test_in_flight(e: Emitter, thrown: Block, otherwise: Block, span: Span) -> None:
    in_flight = e.linker.program.library.own("__simt_in_flight")
    assert isinstance(in_flight, Variable)
    where = storage.place_of(e, in_flight, span)
    assert isinstance(where.base, Static)
    e.linker.statics.constant.add(where.base)  # nothing is in flight while compiling
    operands = [e.load(where, POINTER), constant(POINTER, 0)]
    e.branch("ne", POINTER, operands, [thrown, otherwise], BranchKind.HIDDEN, span)


def _landing(e: Emitter, depth: int) -> Block:
    """Returns the block where unwinding starts when `depth` exit actions are pending."""
    if not any(action.handler for action in e.pending[:depth]):  # the frame is about to go anyway
        while depth and e.pending[depth - 1].ends:
            depth -= 1
    if not depth:
        return e.escape
    action = e.pending[depth - 1]
    if action.handler:
        return action.handler
    if action.landing is None:
        action.landing = Block()
        e.landings.append((action, _landing(e, depth - 1)))
    return action.landing


def emit_landings(e: Emitter) -> None:
    """Emits the landing pads, each before its successor, so that unwinding only jumps forwards."""
    landings, e.landings = e.landings, []
    pending, library, span = e.pending, e.linker.program.library, e.function.span
    for action, following in reversed(landings):
        assert action.landing
        e.start(action.landing, span)
        e.pending, e.unwinding, action.landing = [], True, None
        if action.ends:
            action.run()
        else:
            suspend = invocation.call_library(library, "__simt_suspend_unwinding", [], span)
            exception = tree.Lowered(VOID.pointer, span, expressions.value(e, suspend))
            action.run()
            resume = invocation.call_library(library, "__simt_resume_unwinding", [exception], span)
            expressions.value(e, resume)
        e.jump(following, span)
    e.pending, e.unwinding = pending, False


def finish(e: Emitter, span: Span) -> None:
    """Emits the path by which an exception leaves the function, or terminates the program."""
    stops = e.escape is not e.exit and (e.checks or e.throws)
    if e.landings or stops:
        e.jump(e.exit, span)
        emit_landings(e)
    if stops:
        e.start(e.escape, span)
        terminate(e, span)


def lower_try(e: Emitter, statement: tree.Try) -> None:
    if not _is_needed(e):
        statements.lower(e, statement.body)
        return
    handler, after, span = Block(), Block(), e.function.span
    outer, e.landings = e.landings, []
    e.pending.append(ExitAction(lambda: None, only_on_throw=True, handler=handler))
    statements.lower(e, statement.body)
    e.pending.pop()
    e.jump(after, span)
    emit_landings(e)
    e.landings = outer
    e.start(handler, span)
    statements.lower(e, statement.handler)
    e.start(after, span)


def drop_needless_checks(
    emitted: dict[Function, tuple[bool, list[ExceptionCheck]]], throwing: set[Function]
) -> None:
    """Removes the tests after calls that cannot throw.

    `emitted` says of each new function whether it has a `throw`, and lists its tests. `throwing` collects the
    functions that can throw.
    """
    throwing.update(function for function, (throws, _) in emitted.items() if throws)

    def may_throw(check: ExceptionCheck) -> bool:
        return check.callee in throwing or not isinstance(check.callee, Function)

    while fresh := [
        one for one, (_, checks) in emitted.items() if one not in throwing and any(map(may_throw, checks))
    ]:
        throwing.update(fresh)
    for function, (_, checks) in emitted.items():
        for check in checks:
            if not may_throw(check):
                branch = check.block.terminator
                check.block.instructions[-2:] = [
                    code.Jump(span=branch.span, scope=branch.scope, targets=branch.targets[1:])
                ]
        function.blocks = reachable_blocks(function.blocks)
