"""Reads the body of a class when it must first be complete: its bases, its fields and its members' names."""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.semantics.classes import completion, virtual_functions
from simtdbg.frontends.cuda.semantics.declarations import declarations
from simtdbg.frontends.cuda.semantics.lookup import packs
from simtdbg.frontends.cuda.semantics.model import layout
from simtdbg.frontends.cuda.semantics.model.entities import NOWHERE, Record, TypeName, open_class_scope
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Class
from simtdbg.frontends.cuda.semantics.types import class_heads, declarators, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import ACCESS_WORDS, Item, Kind, skip_angles
from simtdbg.frontends.cuda.tokens import is_c


def define(record: Record, head: SavedPosition) -> None:
    """Defines and lays out a class. `head` is at its `class`, `struct` or `union` keyword."""
    r = head.open()
    key, attributes = r.take(), specifier_lists.Specifiers()
    specifier_lists.read_attributes(r, attributes)
    name_at = r.at
    class_heads.skip_name(r)
    written_name = r.texts[name_at] if r.code.is_name[name_at] else ""
    record.final = r.peek(-1) == "final" and r.at > name_at + 1
    bases = _read_bases(r, record, key) if r.accept(":") else []
    if r.peek() != "{":
        raise r.expected("'{'")
    record.union = key == "union"
    scope = open_class_scope(record, r.scope)
    scope.lookup_limit = r.code.partner[r.at]
    if written_name and not is_c(record.span):
        scope.tags[record.name] = TypeName(record.name, record.span, record.type)
    specifier_lists.read_attributes(r.fork(r.code.after(r.at)), attributes)
    items = scope.program.members(r.code, r.at, written_name and record.name)
    packing = 1 if "packed" in attributes.words else r.code.packing_at(r.at)
    placer = scope.program.layouts[record] = layout.Layout(record, packing)
    placer.place_bases(bases, any("virtual" in item.words for item in items))
    _read_members(r.fork(r.at, scope), record, items, "private" if key == "class" else "public")
    placer.finish(attributes.alignment)
    del scope.program.layouts[record]
    virtual_functions.fill_tables(
        record, [name for item in items if "virtual" in item.words for name in item.names]
    )
    for item in items:
        if item.kind is Kind.ASSERTION:
            declarations.read_assertion(r.fork(item.start, scope))


def _read_bases(r: Reader, record: Record, key: str) -> list[Record]:
    bases = []
    while True:
        access = "private" if key == "class" else "public"
        while r.peek() in (*ACCESS_WORDS, "virtual"):
            if r.peek() == "virtual":
                raise UnsupportedError("virtual base classes", r.span)
            access = r.take()
        record.has_non_public_fields |= access != "public"
        start, end = r.at, r.at
        while r.texts[end] not in (",", "{", "...", ""):
            end = (r.texts[end] == "<" and skip_angles(r.code, end)) or r.code.after(end)
        for scope in packs.expansions(r, start, end) or [] if r.texts[end] == "..." else [r.scope]:
            type = declarators.read_simple_type(r.fork(start, scope))
            if not isinstance(type, Class):
                raise CompileError(f"'{type}' cannot be a base class", r.code.span(start, end))
            completion.require_complete(type, r.code.span(start, end))
            if type.record.final and type.record.outer.library:  # its overriders would never be called
                raise UnsupportedError(f"a class derived from '{type}'", r.code.span(start, end))
            if type.record.final:
                raise CompileError(
                    f"'{type}' is final, so it cannot be a base class", r.code.span(start, end)
                )
            bases.append(type.record)
            if access != "public":
                record.hidden[type.record] = access
            if any(_is_template_parameter(scope, text) for text in r.texts[start:end]):
                record.dependent_bases.add(type.record)
        r.at = end + (r.texts[end] == "...")
        if not r.accept(","):
            return bases


def _is_template_parameter(scope: Scope | None, name: str) -> bool:
    while scope and scope.templated:
        if scope.kind is ScopeKind.TEMPLATE and name in scope.names:
            return True
        scope = scope.parent
    return False


def _read_members(r: Reader, record: Record, items: list[Item], access: str) -> None:
    """Reads the fields. Every other member is only listed, and is read when its name is looked up."""
    scope = r.scope
    friends = record.friends = scope.child(ScopeKind.FRIENDS)
    friends.prefix = (scope.enclosing(ScopeKind.NAMESPACE) or scope).prefix
    for owner in (scope, friends):
        owner.read_pending = partial(_read_member, r.fork(r.at, owner), items)
    fields, accesses = [], dict[str, str]()
    for number, item in enumerate(items):
        if item.kind is Kind.ACCESS:
            access = r.texts[item.start]
            if r.texts[item.start + 1] != ":":
                raise r.fork(item.start + 1).expected("':'")
        elif item.kind is Kind.USING and _names_constructors(r, item):
            record.inherits_constructors = True
        elif "friend" not in item.words or _introduces_friend(r, item):
            owner = friends if "friend" in item.words else scope
            anonymous = item.kind is Kind.TYPE and (not item.names or is_c(record.span))
            if anonymous or (item.kind is Kind.OBJECT and not item.words & {"static", "typedef", "template"}):
                fields.append(number)
                record.has_non_public_fields |= access != "public"
            if access != "public" and item.kind is Kind.FUNCTION:
                record.non_public_tokens.append(range(item.start, item.end))
            for name in item.names:
                accesses[name] = "public" if accesses.get(name) == "public" else access
                if number not in fields[-1:]:  # fields are read in order, never on demand
                    owner.pending[name] = [*owner.pending.get(name, ()), number]
    # Friends are not resolved, so in a class that has any, function bodies may use every member.
    befriended = (item for item in items if "friend" in item.words)
    record.friend_words = {
        text for item in befriended for text in r.texts[item.start : item.body or item.end]
    }
    record.non_public_names = {
        name for name, word in accesses.items() if word != "public" and not scope.library
    }
    if not scope.library and not record.friend_words:
        record.hidden.update((name, word) for name, word in accesses.items() if word != "public")
    for number in fields:
        scope.read_now(number)


def _names_constructors(r: Reader, item: Item) -> bool:
    """Tells whether a using-declaration inherits constructors, as `using Base<T>::Base;` does."""
    qualifiers = (r.texts[at] for at in range(item.start, item.end) if r.texts[at + 1] in ("::", "<"))
    return not set(item.names).isdisjoint(qualifiers)


def _introduces_friend(r: Reader, item: Item) -> bool:
    """Tells whether a friend declaration can be the only one of its function that a call sees."""
    is_plain = not (r.scope.templated or r.scope.library or item.qualifiers or "template" in item.words)
    opener = r.code.find("(", item.name_at, item.end) or 0
    names_instance = r.texts[opener - 1] == ">" and "<" in r.texts[item.name_at : opener]
    return item.kind is Kind.FUNCTION and (item.body is not None or (is_plain and not names_instance))


def _read_member(r: Reader, items: list[Item], number: int) -> None:
    with r.scope.program.instantiating(r.scope.prefix, NOWHERE):
        declarations.read_item(r.fork(items[number].start), items[number])
