"""Reads structured bindings. Each name becomes a reference into a hidden variable."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import (
    conversions,
    folding,
    initialization,
    lifetimes,
    objects,
)
from simtdbg.frontends.cuda.semantics.expressions import calls, initializers, members
from simtdbg.frontends.cuda.semantics.lookup import lookup, packs
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import ClassTemplate, ExpressionAlias, TypeName, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import SIZE, Array, Class, Reference, Value
from simtdbg.frontends.cuda.semantics.types import specifier_lists


def starts_here(r: Reader) -> bool:
    bracket = r.peek() in ("&", "&&")
    return r.peek(bracket) == "[" and r.at_name(bracket + 1)


def read(r: Reader, specifiers: specifier_lists.Specifiers, value: tree.Expr | None) -> list[tree.Statement]:
    """Reads `[a, b] = value`. A range `for` passes the value in, since no initialiser follows there."""
    start, type, scope = r.at, specifiers.type, r.scope
    assert type
    if scope.frame is None:
        raise UnsupportedError("a structured binding outside a function", r.span)
    type = type.reference(r.take() == "&&") if r.peek() != "[" else type
    r.take()
    positions = packs.read_list(r, "]", lambda inner: (inner.at, inner.take_name())[0])
    value = value or initializers.read_single_value(r)
    span = r.span_from(start)
    if isinstance(value.type, Array) and not isinstance(type, Reference):
        whole = Variable("", span, value.type.plain.qualified_as(type), scope)
        whole.initializer = initialization.elementwise(value)
        first = lifetimes.declare(whole, span)
    else:
        whole, first = lifetimes.make(scope, "", type, value, start, span)
    first.span, statements = span, [first]
    parts = _decompose(objects.refer(whole, span), len(positions), scope)
    for at, part in zip(positions, parts, strict=True):
        if conversions.is_unaddressable(part):
            lookup.declare(scope, ExpressionAlias(r.texts[at], r.code.spans[at], part), at)
            continue
        reference = part.type.reference(part.category is not tree.LVALUE)
        variable, statement = lifetimes.make(scope, r.texts[at], reference, part, at, r.code.spans[at])
        variable.declared = part.declared if isinstance(part.declared, Reference) else part.type
        statements.append(statement)
    return statements


def _decompose(whole: tree.Expr, count: int, scope: Scope) -> list[tree.Expr]:
    type, span = whole.type, whole.span
    if isinstance(type, Array) and type.length == count:
        first = conversions.rvalue(whole)
        return [objects.element_at(first, folding.size(index, span)) for index in range(count)]
    if isinstance(type, Class) and _is_tuple_like(type, scope, span):
        return [
            calls.call_member_or_free("get", whole, scope, [Value(SIZE, index)]) for index in range(count)
        ]
    ancestors = type.record.ancestors() if isinstance(type, Class) else []
    fields = [field for record, _ in ancestors for field in record.fields]
    if len(fields) != count:
        raise CompileError(f"a '{type}' does not come apart into {count} names", span)
    return [members.field_of(whole, field, span) for field in fields]


def _is_tuple_like(type: Class, scope: Scope, span: Span) -> bool:
    size = lookup.standard(scope.program, "tuple_size")
    instance = (
        size.scope.analyzer.instantiate(size, [type.plain], span) if isinstance(size, ClassTemplate) else None
    )
    return (
        isinstance(instance, TypeName)
        and isinstance(instance.type, Class)
        and instance.type.record.completed().complete
    )
