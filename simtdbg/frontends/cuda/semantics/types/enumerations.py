"""Reads `enum` specifiers, declares their enumerators, and chooses the underlying type."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.semantics.conversions import constants
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import Enumeration, ExpressionAlias, TypeName
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.semantics.model.types import (
    INT,
    LONG,
    SHORT,
    SIGNED_CHAR,
    UNSIGNED,
    UNSIGNED_CHAR,
    UNSIGNED_LONG,
    UNSIGNED_SHORT,
    Enum,
    Number,
    Type,
    is_integer,
    promoted,
)
from simtdbg.frontends.cuda.semantics.types import c_declarations, declarators, names, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import skip_attributes
from simtdbg.frontends.cuda.tokens import is_c


def read_specifier(r: Reader) -> Type:
    in_c = c_declarations.starts_tag(r)
    r.take()
    scoped = r.accept("class") or r.accept("struct")
    attributes = specifier_lists.Specifiers()
    specifier_lists.read_attributes(r, attributes)
    if in_c:
        return _read_in_c(r, attributes)
    if names.starts_name(r) and r.peek(1) not in ("{", ":", ";"):
        name = names.read_name(r, types_only=True)
        if not isinstance(name.entity, TypeName):
            raise diagnostics.not_found(name, r.scope)
        if not (name.qualifier and r.peek() in ("{", ":")):
            return name.entity.type
        inner = r.fork(r.at - 1, name.qualifier)  # it defines what a class or namespace declared
        type = _read_definition(inner, scoped, attributes)
        r.at = inner.at
        return type
    return _read_definition(r, scoped, attributes)


def _read_in_c(r: Reader, attributes: specifier_lists.Specifiers) -> Type:
    if r.at_name() and r.peek(1) != "{" and (known := c_declarations.find_tag(r.scope, "enum", r.peek())):
        r.take()
        return known
    outer = r.fork(r.at, c_declarations.outside_records(r.scope))
    type = _read_definition(outer, False, attributes)
    r.at = outer.at
    return type


def _read_definition(r: Reader, scoped: bool, attributes: specifier_lists.Specifiers) -> Type:
    span, start, context = r.span, r.at, r.scope.declaration_context
    text = r.take() if r.at_name() else ""
    if text and is_c(span):
        text = f"enum {text}"
    earlier = context.own_tag(text) if text else None
    if (
        earlier
        and isinstance(earlier.type, Enum)
        and not (earlier.type.enumeration.values and r.peek() == "{")
    ):
        enumeration = earlier.type.enumeration
    else:
        enumeration = Enumeration(text, r.scope, scoped)
        entity = TypeName(text, span, enumeration.type)
        if earlier:
            raise lookup.redefinition(entity, earlier)
        if text:
            entity.order = -1 if context.library else start
            context.tags[text] = entity
    if r.accept(":"):
        underlying = declarators.read_simple_type(r).plain
        if not isinstance(underlying, Number) or not is_integer(underlying):
            raise CompileError(f"an enumeration cannot be stored as '{underlying}'", span)
        if not underlying.scalar:
            raise UnsupportedError(f"an enumeration stored as '{underlying}'", span)
        enumeration.underlying, enumeration.promoted = underlying, promoted(underlying)
        enumeration.fixed = True
    if r.accept("{"):
        _read_enumerators(r, enumeration)
        specifier_lists.read_attributes(r, attributes)
        if "packed" in attributes.words and not enumeration.fixed:
            values = enumeration.values.values() or [0]
            narrow = (UNSIGNED_CHAR, SIGNED_CHAR, UNSIGNED_SHORT, SHORT, enumeration.underlying)
            enumeration.underlying = _holding(min(values), max(values), narrow)
    return enumeration.type


def _read_enumerators(r: Reader, enumeration: Enumeration) -> None:
    inner = r.fork(r.at, enumeration.scope)
    value, declared = 0, []
    while inner.peek() != "}":
        at, span, text = inner.at, inner.span, inner.take_name()
        inner.at = skip_attributes(r.code, inner.at)
        if inner.accept("="):
            value = constants.read_integer(inner)
        # Until the list ends, an enumerator is a plain integer.
        type = enumeration.underlying if enumeration.fixed else _holding(value, value, (INT, UNSIGNED, LONG))
        assert type.scalar
        value = type.scalar.wrap(value)
        declared.append(entity := ExpressionAlias(text, span, tree.Const(type, span, value)))
        lookup.declare(enumeration.scope, entity, at)
        if not enumeration.scoped:
            lookup.declare(r.scope, entity, at)
        enumeration.values[text] = value
        value += 1
        if not inner.accept(","):
            break
    inner.expect("}")
    r.at = inner.at
    if not enumeration.fixed and declared:
        least, most = min(enumeration.values.values()), max(enumeration.values.values())
        enumeration.underlying = _holding(least, most, (UNSIGNED, INT, UNSIGNED_LONG, LONG))
        enumeration.promoted = _holding(least, most, (INT, UNSIGNED, LONG))
    if is_c(r.span):  # in C, enumerators stay integers and objects promote to the underlying type
        enumeration.promoted = enumeration.underlying
        return
    for entity in declared:
        entity.value = tree.Const(enumeration.type, entity.span, enumeration.values[entity.name])


def _holding(least: int, most: int, choices: tuple[Number, ...]) -> Number:
    """Returns the first of the types that can hold both values."""
    for type in choices:
        if type.scalar and type.scalar.wrap(least) == least and type.scalar.wrap(most) == most:
            return type
    return UNSIGNED_LONG
