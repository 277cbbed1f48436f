"""`.` and `->`, and members named without either."""

from __future__ import annotations

from simtdbg.errors import CompileError
from simtdbg.frontend.semantics import (
    classes,
    conversions,
    folding,
    names,
    operators,
    problems,
    references,
    special_members,
    tree,
)
from simtdbg.frontend.semantics.entities import Field, Overloads, Record
from simtdbg.frontend.semantics.scopes import Reader, Scope, ScopeKind
from simtdbg.frontend.semantics.types import OVERLOADED, Class, Pointer, Reference
from simtdbg.frontend.syntax.outline import DESTRUCTOR
from simtdbg.source import Span

MAX_ARROWS = 32
PROBE_FILE = "<expression>"  # a debugger may look at any member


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
    inside = scope.enclosing(ScopeKind.CLASS)
    return tree.Slot(inside.record.type.pointer, span) if inside and inside.record else None  # for `decltype`


def implicit_object(scope: Scope, record: Record | None, span: Span) -> tree.Expr | None:
    this = this_pointer(scope, span)
    if this is None or record is None:
        return None
    object = conversions.dereference(this, span)
    assert isinstance(object.type, Class)
    return object if object.type.record.offset_of(record) is not None else None


def read_access(r: Reader, object: tree.Expr, start: int) -> tree.Expr:
    """From the `.` or `->`. `start` is the object's first token."""
    if r.take() == "->":
        object = _follow_arrow(object, r.scope)
    record = object.type.record if isinstance(object.type, Class) else None
    if record:
        classes.require_complete(object.type, object.span)
    elif r.peek() != "~":
        hint = "; did you mean '->'?" if isinstance(object.type, Pointer) else ""
        raise CompileError(f"a '{object.type}' has no members{hint}", r.code.span(start, r.at + 1))
    name = names.read_name(r, member_of=record)
    span = r.span_from(start)
    if name.text == DESTRUCTOR:
        r.expect("(")
        r.expect(")")
        ended = special_members.destroy(conversions.materialized(object), dispatch=not name.qualifier)
        return ended or folding.sequence(conversions.discarded(object), folding.nothing(span))
    assert record
    entity = name.entity
    if entity is None:
        raise problems.no_field(record, name.text, name.span)
    _check_access(record, name, r.scope)
    if isinstance(entity, Field):
        return field_of(object, entity, span)
    if isinstance(entity, Overloads):
        functions = references.named_functions(name, entity)
        return tree.Candidates(
            OVERLOADED, span, name.text, functions, name.arguments, object, bool(name.qualifier)
        )
    return references.refer(name, r.scope)


def _check_access(record: Record, name: names.Name, scope: Scope) -> None:
    owner = next((one for one, _ in record.ancestors() if one.scope and one.scope.own(name.text)), None)
    access = owner and owner.hidden.get(name.text)
    if owner is None or not access or name.span.file.name == PROBE_FILE:
        return
    inside = scope.enclosing(ScopeKind.CLASS)
    while inside and inside.record and inside.parent:
        if inside.record is owner or (access == "protected" and inside.record.offset_of(owner) is not None):
            return
        inside = inside.parent.enclosing(ScopeKind.CLASS)
    raise CompileError(f"'{name.text}' is {access} in '{owner.type}'", name.span)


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
