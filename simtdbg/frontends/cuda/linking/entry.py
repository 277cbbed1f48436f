"""Builds the function that a program starts in. It runs static initialisers, then `main`, then `exit`."""

from collections.abc import Callable
from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.lowering import expressions, prologues, storage
from simtdbg.frontends.cuda.lowering.builder import S32, constant
from simtdbg.frontends.cuda.lowering.emitter import Emitter
from simtdbg.frontends.cuda.object_code import call_first, initializers_in_order
from simtdbg.frontends.cuda.semantics.conversions import folding, invocation
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.types import (
    INT,
    VOID,
    Class,
    Pointer,
    Type,
    innermost,
    is_integer,
)
from simtdbg.ir import code
from simtdbg.ir.code import Block, Side
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Operand, Static


def _is_plain(type: Type) -> bool:
    return is_integer(type) or isinstance(type, Pointer)


def make_entry(linker: Linker, main: entities.Function) -> code.Function:
    """Builds the entry of a program that has no other file, and lowers all that it reaches."""
    entry, initializer_of = make_bare_entry(linker, main), partial(make_initializer, linker)
    call_first(
        entry, initializers_in_order([entry], started_globals(linker), linker.complete, initializer_of)
    )
    return entry


def make_bare_entry(linker: Linker, main: entities.Function) -> code.Function:
    """Builds the entry without its calls of initialisers."""
    span = main.span
    parameters = main.type.parameters
    widths = [one.scalar.in_register.size if one.scalar and _is_plain(one) else 0 for one in parameters]
    if widths != [4, 8, 8][: len(widths)]:
        raise CompileError("'main' takes no parameters, or (int argc, char **argv)", span)

    def run_main(e: Emitter) -> None:
        given: list[Operand] = [*e.function.parameters, constant(POINTER, 0)]
        arguments = [tree.Lowered(type, span, one) for type, one in zip(parameters, given, strict=False)]
        status = invocation.call_function(main, None, [*arguments], span)
        status = folding.sequence(status, tree.Const(INT, span, 0)) if status.type is VOID else status
        expressions.effect(e, invocation.call_library(main.scope, "exit", [status], span))

    return _outermost(linker, "(start)", span, run_main, with_arguments=True)


def _outermost(
    linker: Linker, name: str, span: Span, body: Callable[[Emitter], None], with_arguments: bool = False
) -> code.Function:
    """Builds a host function in which an escaping exception terminates the program."""
    e = linker.thunk(name, Side.HOST, span)
    for scalar in (S32, POINTER) if with_arguments else ():
        prologues.parameter(e, scalar)
    e.escape = Block()
    body(e)
    prologues.leave(e, VOID, span)
    linker.finished(e)
    return e.function


def started_globals(linker: Linker) -> list[Static]:
    """Returns the user's globals that need code before `main`, in source order."""
    return list(filter(None, (_host_static(linker, variable) for variable in linker.program.globals)))


def make_initializer(linker: Linker, static: Static) -> code.Function | None:
    """Builds the function that initialises a static before `main`, if it needs one."""
    dynamic = linker.statics.dynamic.get(static)
    if not dynamic or dynamic.variable.frame or dynamic.variable.thread_local:
        return None
    variable = dynamic.variable
    name = f"(start of {variable.full_name})"
    return _outermost(linker, name, variable.span, lambda e: storage.start_static(e, variable))


def _host_static(linker: Linker, variable: entities.Variable) -> Static | None:
    """Returns a global's storage if it needs code to construct or destroy it.

    An unsupported constant is skipped, so that it is an error only where it is used.
    """
    is_object = isinstance(innermost(variable.type), Class)
    try:
        if variable.space or variable.thread_local or (variable.initializer is None and not is_object):
            return None
        static = linker.statics.of(variable, Side.HOST, variable.span)
    except UnsupportedError:
        if variable.type.const or variable.read_initializer:
            return None
        raise
    return static if static in linker.statics.dynamic else None
