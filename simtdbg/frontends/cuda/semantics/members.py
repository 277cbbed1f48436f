"""`.` and `->`, and members named without either."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    classes,
    conversions,
    folding,
    lookup,
    names,
    operators,
    problems,
    references,
    special_members,
    tree,
)
from simtdbg.frontends.cuda.semantics.entities import Field, Overloads, Record, Synonym
from simtdbg.frontends.cuda.semantics.scopes import Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.types import OVERLOADED, Class, Pointer, Reference
from simtdbg.frontends.cuda.syntax.outline import DESTRUCTOR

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
    # Outside a body, it is good only for `decltype` and the like.
    if isinstance(qualified := lookup.find(scope, "this"), Synonym):
        return qualified.value
    inside = scope.enclosing(ScopeKind.CLASS)
    return tree.Slot(inside.record.type.pointer, span) if inside and inside.record else None


def _as_named(object: tree.Expr, name: names.Name) -> tree.Expr:
    """`Left::x` and `Right::x` may be two copies of one base's member."""
    base = name.qualifier and name.qualifier.record
    if base and isinstance(object.type, Class) and object.type.record.offset_of(base):
        return conversions.to_base(object, base)
    return object


def implicit_object(scope: Scope, record: Record | None, name: names.Name) -> tree.Expr | None:
    span = name.span
    this = this_pointer(scope, span) if record else None
    if this is None or record is None:
        return None
    object = conversions.dereference(this, span)
    assert isinstance(object.type, Class)
    return _as_named(object, name) if object.type.record.offset_of(record) is not None else None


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
    check_access((name.qualifier and name.qualifier.record) or record, name, r.scope)
    object = _as_named(object, name)
    if isinstance(entity, Field):
        return field_of(object, entity, span)
    if isinstance(entity, Overloads):
        functions = references.named_functions(name, entity)
        return tree.Candidates(
            OVERLOADED, span, name.text, functions, name.arguments, object, bool(name.qualifier)
        )
    return references.refer(name, r.scope)


def _hider(record: Record, name: str) -> tuple[Record, str] | None:
    """The class that keeps a member from outsiders, and the word with which it does."""
    if record.scope and record.scope.own(name):
        return (record, record.hidden[name]) if name in record.hidden else None
    base = next((base for base, _ in record.bases if lookup.find_member(base, name)), None)
    inner = _hider(base, name) if base else None
    if inner and inner[1] == "private":
        return inner
    if base is None or record.friend_words:
        return None
    return (record, record.hidden[base]) if base in record.hidden else inner


def check_access(record: Record, name: names.Name, scope: Scope) -> None:
    hider = None if record.outer.library or name.span.file.name == PROBE_FILE else _hider(record, name.text)
    if hider is None:
        return
    owner, access = hider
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
