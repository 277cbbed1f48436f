"""Reads member access with `.` and `->`, and supplies `this` for members that are named alone."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import (
    conversions,
    deduction,
    folding,
    member_pointers,
    objects,
    overloads,
)
from simtdbg.frontends.cuda.semantics.expressions import identifiers, operators
from simtdbg.frontends.cuda.semantics.lookup import access, lookup
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import ExpressionAlias, Field, Overloads, Record
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import OVERLOADED, Class, Pointer, Reference
from simtdbg.frontends.cuda.semantics.types import names
from simtdbg.frontends.cuda.syntax.declaration_skeleton import DESTRUCTOR

MAX_ARROWS = 32


def field_of(object: tree.Expr, field: Field, span: Span) -> tree.Expr:
    object = conversions.to_base(object, field.record)
    packed = field.packed or (isinstance(object, tree.Member) and object.packed)
    if isinstance(field.type, Reference):
        held = tree.Member(field.type.target.pointer, span, object, field.offset, category=tree.LVALUE)
        member = conversions.dereference(conversions.rvalue(held), span)
    else:
        type = field.type.qualified(object.type.const and not field.mutable, object.type.volatile)
        member = tree.Member(type, span, object, field.offset, field.bits, packed, category=object.category)
    member.declared = field.type
    return member


def this_pointer(scope: Scope, span: Span) -> tree.Expr | None:
    if scope.frame:
        return scope.frame.this and conversions.respan(scope.frame.this, span)
    # Outside a body, `this` can appear only in an unevaluated operand such as `decltype`'s.
    if isinstance(qualified := lookup.find(scope, "this"), ExpressionAlias):
        return qualified.value
    inside = scope.enclosing(ScopeKind.CLASS)
    return tree.Slot(inside.record.type.pointer, span) if inside and inside.record else None


def _as_named(object: tree.Expr, name: Name) -> tree.Expr:
    """Converts an object to the base that qualifies the name, since `Left::x` and `Right::x` may differ."""
    base = name.qualifier and name.qualifier.record
    if base and isinstance(object.type, Class) and object.type.record.offset_of(base):
        return conversions.to_base(object, base)
    return object


def implicit_object(scope: Scope, record: Record | None, name: Name) -> tree.Expr | None:
    span = name.span
    this = this_pointer(scope, span) if record else None
    if this is None or record is None:
        return None
    object = conversions.dereference(this, span)
    assert isinstance(object.type, Class)
    return _as_named(object, name) if object.type.record.offset_of(record) is not None else None


def read_access(r: Reader, object: tree.Expr, start: int) -> tree.Expr:
    """Reads a member access, starting at the `.` or `->`. `start` is the object's first token."""
    if r.take() == "->":
        object = _follow_arrow(object, r.scope)
    record = object.type.record if isinstance(object.type, Class) else None
    if record:
        completion.require_complete(object.type, object.span)
    elif r.peek() != "~":
        hint = "; did you mean '->'?" if isinstance(object.type, Pointer) else ""
        raise CompileError(f"a '{object.type}' has no members{hint}", r.code.span(start, r.at + 1))
    name = names.read_name(r, member_of=record)
    span = r.span_from(start)
    if name.text == DESTRUCTOR:
        r.expect("(")
        r.expect(")")
        ended = objects.destroy(conversions.materialized(object), dispatch=not name.qualifier)
        return ended or folding.sequence(conversions.discarded(object), folding.nothing(span))
    assert record
    entity = name.entity
    if entity is None:
        raise diagnostics.no_field(record, name.text, name.span)
    access.check_access((name.qualifier and name.qualifier.record) or record, name, r.scope)
    object = _as_named(object, name)
    if isinstance(entity, Field):
        return field_of(object, entity, span)
    if isinstance(entity, Overloads):
        functions = identifiers.named_functions(name, entity)
        return tree.Candidates(
            OVERLOADED, span, name.text, functions, name.arguments, object, bool(name.qualifier)
        )
    return identifiers.refer(name, r.scope)


def _follow_arrow(object: tree.Expr, scope: Scope) -> tree.Expr:
    for _ in range(MAX_ARROWS):
        if not isinstance(object.type, Class) or not (
            inner := operators.overloaded("->", [object], object.span, scope)
        ):
            break
        object = inner
    pointer = conversions.rvalue(object)
    if not isinstance(pointer.type, Pointer):
        hint = "; did you mean '.'?" if isinstance(pointer.type, Class) else ""
        raise CompileError(f"'->' needs a pointer, not a '{object.type}'{hint}", object.span)
    return conversions.dereference(pointer, object.span)


def try_read_member_pointer(r: Reader) -> tree.Expr | None:
    """Reads `&Class::member`. If anything else follows the `&`, reads nothing and returns None."""
    ahead = r.fork(r.at + 1)
    if ahead.peek() not in ("decltype", "::") and (not ahead.at_name() or ahead.peek(1) not in ("::", "<")):
        return None
    name = names.read_name(ahead)
    entity, span = name.entity, ahead.span_from(r.at)
    if not name.qualifier or ahead.peek() in ("(", "[", ".", "->"):
        return None
    if isinstance(entity, Field):
        r.at = ahead.at
        return tree.Const(entity.type.member_of(entity.record.type), span, entity.offset + 1)
    if not isinstance(entity, Overloads) or not any(
        overloads.declared(one).record for one in entity.functions
    ):
        return None
    r.at = ahead.at
    candidates = tree.Candidates(OVERLOADED, span, name.text, entity.functions, name.arguments)
    function = deduction.only_function(candidates)
    settled = function and function.record and len(entity.functions) == 1
    return member_pointers.to_function(function, span) if function and settled else candidates
