"""Obtains a definition at the point where it is needed, instantiating a template if one provides it."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import NOWHERE, Function, Record, Variable
from simtdbg.frontends.cuda.semantics.model.types import VOID, Array, Class, Type, innermost


def require_complete(type: Type, span: Span) -> None:
    """Completes a type, and raises an error if it has no definition."""
    element = innermost(type)
    if isinstance(element, Class):
        record = element.record
        if not record.complete:
            with record.outer.program.instantiating(element, span if record.template else NOWHERE):
                completed(record)
        if record.complete:
            return
        program = record.outer.program
        if record.outer.library or (
            not record.scope and (program.missing_headers or program.index.lacks(record.name))
        ):
            raise diagnostics.LibraryGap(f"simtdbg's library lacks a definition of '{element.plain}'", span)
    elif element.plain is not VOID and not (isinstance(type, Array) and type.length is None):
        return
    raise CompileError(f"'{type}' is incomplete here, so it has no size", span)


def known_value(variable: Variable) -> tree.Expr | None:
    """Returns a variable's initialiser, which may come from outside its class."""
    find_variable_definition(variable)
    return variable.initializer


def has_body(function: Function) -> bool:
    """Tells whether a function is defined, by the user, by a template or implicitly."""
    function.scope.analyzer.find_definition(function)
    return bool(function.definition or function.forwards_to or function.words & {"defaulted", "inherited"})


def completed(record: Record) -> Record:
    """Completes a class, even if it is a member class that is defined outside its class template."""
    if not record.completed().scope and (outer := record.outer.declaration_context.record):
        outer.outer.analyzer.read_outside_members(outer, record.name)
    return record.completed()


def find_variable_definition(variable: Variable) -> None:
    if not variable.defined and variable.scope.declaration_context.record:
        variable.scope.declaration_context.record.outer.analyzer.read_outside_members(
            variable.scope.declaration_context.record, variable.name
        )
