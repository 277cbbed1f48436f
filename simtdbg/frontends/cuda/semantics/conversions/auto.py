"""Deduces the types that `auto` and `decltype` stand for."""

from __future__ import annotations

from simtdbg.frontends.cuda.semantics.conversions import braces, deduction
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import AUTO, DECLTYPE_AUTO, Pointer, Reference, Type


def deduce_auto(pattern: Type, value: tree.Expr, scope: Scope) -> Type:
    """Returns `pattern` with its `auto` replaced by the type deduced from a value."""
    if pattern.plain is DECLTYPE_AUTO:
        return declared_type(value)
    deducer = deduction.Deducer()
    if isinstance(value, tree.Braced) and value.elements:
        if all(deducer.match_call(AUTO, element) for element in value.elements):
            element = deducer.bindings[AUTO]
            return _substitute(pattern, braces.list_type(element, scope, value.span))
    elif deducer.match_call(pattern, value) and isinstance(found := deducer.bindings.get(AUTO), Type):
        return _substitute(pattern, found)
    raise diagnostics.mismatch(f"'{pattern}' cannot be deduced from {_described(value)}", value.span)


def _described(value: tree.Expr) -> str:
    return str(value.type) if isinstance(value, tree.Braced | tree.Candidates) else f"'{value.type}'"


def _substitute(pattern: Type, found: Type) -> Type:
    if isinstance(pattern, Pointer):
        return _substitute(pattern.target, found).pointer.qualified_as(pattern)
    if isinstance(pattern, Reference):
        return _substitute(pattern.target, found).reference(pattern.rvalue)
    return found.qualified_as(pattern)


def declared_type(expr: tree.Expr) -> Type:
    """Returns the type that `decltype` gives for an expression."""
    if isinstance(expr, tree.Candidates):
        return deduction.require_only_function(expr).type
    if expr.declared:
        return expr.declared
    return expr.type if expr.category is tree.PRVALUE else expr.type.reference(expr.category is tree.XVALUE)
