"""Reads `class`, `struct` and `union` specifiers, and declares the class.

The body is skipped here. `declarations/class_bodies.py` reads it when the class must first be complete.
"""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import diagnostics
from simtdbg.frontends.cuda.semantics.model.entities import Record, TypeName
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Class, Type
from simtdbg.frontends.cuda.semantics.types import c_declarations, names, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import Item, Kind, skip_angles


def read_specifier(r: Reader, specifiers: specifier_lists.Specifiers) -> Type:
    if c_declarations.starts_tag(r):
        return c_declarations.read_record(r)
    start, scope = r.at, r.scope
    key = r.take()
    specifier_lists.read_attributes(r, specifier_lists.Specifiers())
    name_at, span = r.at, r.span
    skip_name(r)
    defines, alone = r.peek() in ("{", ":"), r.peek() == ";" and "friend" not in specifiers.words
    after_name, r.at = r.at, name_at
    if not names.starts_name(r):
        if not defines:
            raise r.expected("a name")
        record = Record("", span, scope, key == "union")
    elif (defines or alone) and r.peek(1) not in ("::", "<"):
        record = _declare_tag(scope.declaration_context, r, key)
    else:
        name = names.read_name(r, types_only=True)
        if isinstance(name.entity, TypeName):
            if not defines or not isinstance(name.entity.type, Class):
                return name.entity.type
            record = name.entity.type.record
            scope = scope.moved_into(record.outer.declaration_context)
        elif name.qualifier or name.entity:
            raise diagnostics.not_found(name, scope)
        else:
            context = scope.enclosing(ScopeKind.NAMESPACE, ScopeKind.BLOCK)
            assert context
            record = _declare_tag(context, r.fork(name_at), key)
            context.tags[record.name].order = -1
    r.at = after_name
    if defines:
        if record.define or record.scope:
            raise CompileError(f"'{record.name}' is already defined", span, [("first here", record.span)])
        record.span = span
        record.define = partial(r.analyzer.define_class, record, SavedPosition(r.code, start, scope))
        brace = _skip_body(r)
        if not (scope.library or scope.templated):
            scope.program.definitions.append(record)
        specifier_lists.read_attributes(r, specifier_lists.Specifiers())
        if not (scope.library or scope.templated) and "friend" in r.texts[brace : r.at]:
            scope.program.friend_definers[record] = set(r.texts[brace : r.at])
        if record.name and not (scope.library or scope.templated) and "inline" in r.texts[brace : r.at]:
            _start_inline_variables(record, scope.program.members(r.code, brace, record.name))
    return record.type


def _start_inline_variables(record: Record, items: list[Item]) -> None:
    """Declares a class's inline static members now, so they are initialised in order even if unused."""
    for item in items:
        if (
            item.kind is Kind.OBJECT
            and {"static", "inline"} <= item.words
            and not item.words & {"constexpr", "template"}
        ):
            for name in item.names:
                lookup.find_member(record, name)


def skip_name(r: Reader) -> None:
    r.accept("::")
    while r.at_name():
        r.take()
        if r.peek() == "<":
            r.at = skip_angles(r.code, r.at) or r.at
        if not r.accept("::"):
            break
    if r.peek() == "final" and r.peek(1) in ("{", ":"):
        r.take()


def _skip_body(r: Reader) -> int:
    """Skips a class's bases and body, and returns the position of its opening brace."""
    while r.peek() != "{":
        if r.peek() in (";", ""):
            raise r.expected("'{'")
        r.at = (r.peek() == "<" and skip_angles(r.code, r.at)) or r.code.after(r.at)
    brace = r.at
    r.skip()
    return brace


def _declare_tag(context: Scope, r: Reader, key: str) -> Record:
    text = r.peek()
    earlier = context.own_tag(text)
    if earlier and isinstance(earlier.type, Class):
        return earlier.type.record
    record = Record(text, r.span, context, key == "union")
    entity = TypeName(text, r.span, record.type)
    if earlier:
        raise lookup.redefinition(entity, earlier)
    entity.order = -1 if context.library else r.at
    context.tags[text] = entity
    return record
