"""Checks `private` and `protected`, both in function bodies and in SFINAE contexts."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model.entities import Record
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Class, Pointer, Type, base_distance

EXPRESSION_FILE = "<expression>"  # the file name of a debugger's expression, which may name any member


def _restricting_class(record: Record, name: str) -> tuple[Record, str] | None:
    """Returns the class that makes a member non-public and its access word, or None if it is public."""
    if record.scope and record.scope.own(name):
        return (record, record.hidden[name]) if name in record.hidden else None
    base = next((base for base, _ in record.bases if lookup.find_member(base, name)), None)
    inner = _restricting_class(base, name) if base else None
    if inner and inner[1] == "private":
        return inner
    if base is None or record.friend_words:
        return None
    return (record, record.hidden[base]) if base in record.hidden else inner


def check_access(record: Record, name: Name, scope: Scope) -> None:
    """Raises an error if code in this scope may not name the member."""
    restriction = (
        None
        if record.outer.library or name.span.file.name == EXPRESSION_FILE
        else _restricting_class(record, name.text)
    )
    if restriction is None:
        return
    owner, access = restriction
    inside = scope.enclosing(ScopeKind.CLASS)
    while inside and inside.record and inside.parent:
        if inside.record is owner or (access == "protected" and inside.record.offset_of(owner) is not None):
            return
        inside = inside.parent.enclosing(ScopeKind.CLASS)
    raise CompileError(f"'{name.text}' is {access} in '{owner.type}'", name.span)


def crosses_non_public_base(source: Type, target: Type) -> bool:
    """Tells whether converting `source` to `target` goes through a base that is not public."""
    source, target = source.referent, target.referent
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        source, target = source.target, target.target
    if not (isinstance(source, Class) and isinstance(target, Class) and base_distance(source, target)):
        return False
    return all(base is not target.record for base, _ in source.record.ancestors(public_only=True))


def sfinae_lacks_access(scope: Scope, type: Type) -> bool:
    """Tells whether this is a SFINAE context that may not use the class's non-public members."""
    if scope.frame or not scope.sfinae_template or not isinstance(type, Class):
        return False
    record, inside = type.record.completed(), scope.enclosing(ScopeKind.CLASS)
    while inside and inside.record and inside.parent:
        if inside.record.offset_of(record) is not None or inside.record.name in record.friend_words:
            return False
        inside = inside.parent.enclosing(ScopeKind.CLASS)
    return scope.sfinae_template not in record.friend_words


def sfinae_hides_member(scope: Scope, record: Record, name: str) -> bool:
    """Tells whether naming this member must make substitution fail."""
    owner = next((one for one, _ in record.ancestors() if one.scope and one.scope.own(name)), None)
    return bool(
        owner
        and name in owner.non_public_names
        and sfinae_lacks_access(scope, owner.type)
        and sfinae_lacks_access(scope, record.type)
    )
