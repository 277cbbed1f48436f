"""Lowers the declarations of variables, and finds the storage that a variable's name refers to."""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.lowering import expressions
from simtdbg.frontends.cuda.lowering.builder import S32, Place, constant
from simtdbg.frontends.cuda.lowering.emitter import Emitter, ExitAction, Home
from simtdbg.frontends.cuda.semantics.conversions import invocation, objects
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.frontends.cuda.semantics.model.types import (
    INT,
    SIZE,
    VOID,
    Array,
    Reference,
    Type,
    has_variable_length,
)
from simtdbg.ir import code
from simtdbg.ir.code import Block, BranchKind
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.scalars import POINTER, Scalar
from simtdbg.ir.values import Operand, Space, Static


def place_of(e: Emitter, variable: Variable, span: Span) -> Place:
    """Returns a variable's location, after checking that this function and this side may use it."""
    if home := e.homes.get(variable):
        where = Place(home.local, span)
        return Place(e.load(where, POINTER), span) if home.indirect else where
    constant_object = variable.type.referent.const and not variable.parameter
    if not variable.static and not (constant_object and variable.initializer):
        if e.evaluating:
            # It cannot be read, but it can be passed to something that never looks: `array.size()`.
            return Place(
                Static(variable.name, e.describer.describe(variable.type), 1, span, Space.LOCAL), span
            )
        if not variable.name:
            raise UnsupportedError("a variable array length from outside this function", span)
        raise CompileError(f"'{variable.name}' belongs to another function; a lambda must capture it", span)
    if variable.space is Space.SHARED and not e.on_device and not e.evaluating:
        raise CompileError(f"'{variable.name}' is __shared__, so only device code can use it", span)
    folds = constant_object and (variable.constexpr or bool(variable.type.scalar))
    on_host = variable.space is None and not variable.frame and not folds
    if on_host and e.on_device and not e.evaluating and not variable.scope.library:
        raise diagnostics.host_variable(variable.name, span)
    static = e.linker.statics.of(variable, e.function.side, span)
    if not variable.thread_local or e.on_device or e.evaluating:
        return Place(static, span)
    if not variable.frame and (start := e.linker.statics.thread_start(variable, span)):
        expressions.effect(e, start)
    return _thread_copy(e, variable, static, span)


def _call(variable: Variable, name: str, span: Span, *arguments: tuple[Type, Operand]) -> tree.Expr:
    given: list[tree.Expr] = [tree.Lowered(type, span, operand) for type, operand in arguments]
    return invocation.call_library(variable.scope, name, given, span)


def _thread_copy(e: Emitter, variable: Variable, static: Static, span: Span) -> Place:
    """Returns the running thread's copy of a `thread_local` variable, or of its guard."""
    size = SIZE, constant(Scalar.U64, static.data_type.size)
    pointers = ((VOID.pointer, each) for each in (static, e.linker.statics.first_value(static)))
    return Place(expressions.value(e, _call(variable, "__simt_thread_local", span, *pointers, size)), span)


def declare(e: Emitter, variable: Variable) -> None:
    """Allocates and initialises a variable, and registers its destructor."""
    if variable.static:
        _declare_static(e, variable)
        return
    span = variable.span
    if variable is e.result_variable:
        assert e.result
        _hold_address(e, variable, e.address(e.result), indirect=True)
    elif has_variable_length(variable.type):
        _allocate(e, variable)
    else:
        local = e.local(variable.name, variable.type, span, variable.alignment)
        e.homes[variable] = Home(local)
        e.show(variable, local)
        if local.name and not isinstance(variable.type, Reference):
            e.start_lifetime(local, e.pending, variable)
        if variable.initializer is None or not variable.type.scalar:
            e.emit(code.Undefine, span, [local])
    if value := variable.initializer:
        where = (
            Place(e.load(Place(e.homes[variable].local, span), POINTER), span)
            if has_variable_length(variable.type)
            else place_of(e, variable, span)
        )
        where.volatile = variable.type.volatile
        outer, e.extended = e.extended, []
        with e.full_expression():
            expressions.fill(e, where, value)
        e.pending += e.extended
        e.extended = outer
    if variable.cleanup:
        e.pending.append(ExitAction(partial(expressions.effect, e, variable.cleanup), variable))


def _hold_address(e: Emitter, variable: Variable, address: Operand, indirect: bool) -> None:
    type = variable.type
    local = e.local(
        variable.name, type.element.pointer if isinstance(type, Array) else type.reference(), variable.span
    )
    e.homes[variable] = Home(local, indirect)
    e.show(variable, local)
    e.store(Place(local, variable.span), POINTER, address)


def _allocate(e: Emitter, variable: Variable) -> None:
    """Allocates a variable-length array on the heap until its scope ends."""
    span = variable.span
    if e.on_device:
        raise CompileError(f"in device code, the length of '{variable.name}' must be a constant", span)
    block = e.intrinsic(Builtin.ALLOCATE, [expressions.value(e, objects.size_of(variable.type, span))], span)[
        0
    ]
    _hold_address(e, variable, block, indirect=False)
    held = Place(e.homes[variable].local, span)

    def release() -> None:
        e.intrinsic(Builtin.RELEASE, [e.load(held, POINTER)], span)

    e.pending.append(ExitAction(release, variable))


def _declare_static(e: Emitter, variable: Variable) -> None:
    span, statics = variable.span, e.linker.statics
    if variable.space is Space.SHARED and not e.on_device:
        raise CompileError("a __shared__ variable belongs in device code", span)
    if not variable.defined and variable.space is not Space.SHARED:
        return
    static = statics.of(variable, e.function.side, span)
    if not variable.thread_local:  # the debugger would show the main thread's
        e.show(variable, static)
    if static in statics.dynamic:
        (start_for_thread if variable.thread_local else _start_once)(e, variable)


def _start_once(e: Emitter, variable: Variable) -> None:
    """Initialises a function's static variable, unless it has been. Other threads wait meanwhile."""
    span, (unsure, first, after) = variable.span, (Block(), Block(), Block())
    type = e.linker.program.library_type("__simt_once", span)
    guard = e.linker.statics.guard(variable, type, e.function.side)
    zero, argument = constant(S32, 0), (type.pointer, guard)
    e.branch("eq", S32, [e.load(Place(guard, span), S32), zero], [unsure, after], BranchKind.HIDDEN, span)
    e.start(unsure, span)
    is_first = expressions.value(e, _call(variable, "__simt_begin_once", span, argument))
    e.branch("ne", S32, [is_first, zero], [first, after], BranchKind.HIDDEN, span)
    e.start(first, span)
    start_static(e, variable)
    expressions.effect(e, _call(variable, "__simt_end_once", span, argument))
    e.start(after, span)


def start_for_thread(e: Emitter, variable: Variable) -> None:
    """Initialises the running thread's copy of a `thread_local` variable, unless it has been."""
    span, first, after = variable.span, Block(), Block()
    guard = _thread_copy(e, variable, e.linker.statics.guard(variable, INT, e.function.side), span)
    e.branch("eq", S32, [e.load(guard, S32), constant(S32, 0)], [first, after], BranchKind.HIDDEN, span)
    e.start(first, span)
    if not variable.frame:  # each mention comes here, also those in the initialiser
        e.store(guard, S32, constant(S32, 1))
    start_static(e, variable)
    e.store(guard, S32, constant(S32, 1))
    e.start(after, span)


def start_static(e: Emitter, variable: Variable) -> None:
    """Runs a static variable's run-time initialiser, and registers its destructor."""
    statics = e.linker.statics
    static = statics.of(variable, e.function.side, variable.span)
    if statics.dynamic[static].runs_initializer and variable.initializer:
        span = variable.span
        place = _thread_copy(e, variable, static, span) if variable.thread_local else Place(static, span)
        e.in_static_initializer = True
        with e.full_expression():
            expressions.fill(e, place, variable.initializer)
        e.in_static_initializer = False
    if registration := statics.destructor_registration(variable):
        expressions.effect(e, registration)
