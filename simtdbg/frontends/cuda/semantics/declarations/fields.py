"""Declares the data members of a class, including bit-fields and anonymous structs and unions."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import constants, objects
from simtdbg.frontends.cuda.semantics.declarations import variables
from simtdbg.frontends.cuda.semantics.expressions import members
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import ExpressionAlias, Field, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.semantics.model.types import Array, Class, Enum, is_integer
from simtdbg.frontends.cuda.semantics.types import declarators, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import skip_element


def read_field(r: Reader, declarator: declarators.Declarator) -> None:
    record, type = r.scope.declaration_context.record, declarator.type
    assert record
    placer = r.scope.program.layouts.get(record)
    if placer is None:
        raise CompileError(f"'{declarator.text}' is no member function, and cannot take arguments", r.span)
    completion.require_complete(type.element if isinstance(type, Array) else type, declarator.span)
    if "constexpr" in declarator.specifiers.words:
        raise CompileError("a constexpr data member must be static", declarator.span)
    field = Field(declarator.text, declarator.span, type, record)
    field.mutable = "mutable" in declarator.specifiers.words
    field.may_overlap = "no_unique_address" in declarator.specifiers.words
    width = constants.read_integer(r) if r.accept(":") else None
    specifier_lists.read_attributes(r, declarator.specifiers)
    if width is not None and not (
        (is_integer(type) or isinstance(type, Enum)) and 0 <= width <= 8 * type.size
    ):
        raise CompileError(f"'{type}' cannot be a bit-field of {width} bits", declarator.span)
    if width is not None and not type.scalar:
        raise UnsupportedError(f"a bit-field of type '{type}'", declarator.span)
    if r.peek() in ("=", "{"):
        field.default = r.save_position()
        r.at = skip_element(r.code, r.at)
    placer.place(field, width, declarator.specifiers.alignment, "packed" in declarator.specifiers.words)
    lookup.declare(r.scope, field, declarator.at)


def declare_anonymous(r: Reader, specifiers: specifier_lists.Specifiers, start: int) -> list[tree.Statement]:
    """Handles a declaration without a declarator.

    An anonymous struct or union adds its members to the scope.
    """
    type, span = specifiers.type, r.code.spans[start]
    if not isinstance(type, Class) or type.record.name:
        return []
    inner = type.record.completed().scope
    assert inner
    lent = [entity for entity in inner.names.values() if isinstance(entity, Field)]
    if record := r.scope.declaration_context.record:
        whole = Field("", span, type, record)
        r.scope.program.layouts[record].place(whole, None, specifiers.alignment, False)
        for field in lent:
            alias = Field(field.name, field.span, field.type, record)
            alias.offset, alias.bits, alias.packed = whole.offset + field.offset, field.bits, field.packed
            lookup.declare(r.scope, alias, start)
        return []
    variable = Variable("", span, type, r.scope)
    variables.set_storage(variable, specifiers)
    for field in lent:
        value = members.field_of(objects.refer(variable, span), field, span)
        lookup.declare(r.scope, ExpressionAlias(field.name, field.span, value), start)
    return [tree.Declare(None, variable)]
