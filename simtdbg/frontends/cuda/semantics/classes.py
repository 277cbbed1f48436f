"""Classes: their heads, members and bases. A body is read when its class must first be complete."""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    c_declarations,
    constants,
    declarations,
    declarators,
    layout,
    lookup,
    members,
    names,
    packs,
    problems,
    specifier_lists,
    templates,
    tree,
    variables,
)
from simtdbg.frontends.cuda.semantics.entities import NOWHERE, Field, Record, Synonym, TypeName, Variable
from simtdbg.frontends.cuda.semantics.scopes import Bookmark, Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.types import VOID, Array, Class, Enum, Type, innermost, is_integer
from simtdbg.frontends.cuda.syntax.outline import ACCESS_WORDS, Item, Kind, skip_angles, skip_element
from simtdbg.frontends.cuda.tokens import is_c


def read_specifier(r: Reader, specifiers: specifier_lists.Specifiers) -> Type:
    if c_declarations.starts_tag(r):
        return c_declarations.read_record(r)
    start, scope = r.at, r.scope
    key = r.take()
    specifier_lists.read_attributes(r, specifier_lists.Specifiers())
    name_at, span = r.at, r.span
    _skip_name(r)
    defines, alone = r.peek() in ("{", ":"), r.peek() == ";" and "friend" not in specifiers.words
    after_name, r.at = r.at, name_at
    if not names.starts_name(r):
        if not defines:
            raise r.expected("a name")
        record = Record("", span, scope, key == "union")
    elif (defines or alone) and r.peek(1) not in ("::", "<"):
        record = _declare_tag(scope.home, r, key)
    else:
        name = names.read_name(r, types_only=True)
        if isinstance(name.entity, TypeName):
            if not defines or not isinstance(name.entity.type, Class):
                return name.entity.type
            record = name.entity.type.record
            scope = scope.moved_into(record.outer.home)
        elif name.qualifier or name.entity:
            raise name.missing(scope)
        else:
            home = scope.enclosing(ScopeKind.NAMESPACE, ScopeKind.BLOCK)
            assert home
            record = _declare_tag(home, r.fork(name_at), key)
            home.tags[record.name].order = -1
    r.at = after_name
    if defines:
        if record.define or record.scope:
            raise CompileError(f"'{record.name}' is already defined", span, [("first here", record.span)])
        record.span = span
        record.define = partial(define, record, Bookmark(r.code, start, scope))
        brace = _skip_body(r)
        specifier_lists.read_attributes(r, specifier_lists.Specifiers())
        if not (scope.library or scope.templated) and "friend" in r.texts[brace : r.at]:
            scope.program.befriending[record] = set(r.texts[brace : r.at])
        if record.name and not (scope.library or scope.templated) and "inline" in r.texts[brace : r.at]:
            _start_inline_variables(record, scope.program.members(r.code, brace, record.name))
    return record.type


def _start_inline_variables(record: Record, items: list[Item]) -> None:
    """They are initialised in their turn among the globals, whether or not anything uses them."""
    for item in items:
        if (
            item.kind is Kind.OBJECT
            and {"static", "inline"} <= item.words
            and not item.words & {"constexpr", "template"}
        ):
            for name in item.names:
                lookup.find_member(record, name)


def _skip_name(r: Reader) -> None:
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
    """Gives where its brace is."""
    while r.peek() != "{":
        if r.peek() in (";", ""):
            raise r.expected("'{'")
        r.at = (r.peek() == "<" and skip_angles(r.code, r.at)) or r.code.after(r.at)
    brace = r.at
    r.skip()
    return brace


def _declare_tag(home: Scope, r: Reader, key: str) -> Record:
    text = r.peek()
    earlier = home.own_tag(text)
    if earlier and isinstance(earlier.type, Class):
        return earlier.type.record
    record = Record(text, r.span, home, key == "union")
    entity = TypeName(text, r.span, record.type)
    if earlier:
        raise lookup.redefinition(entity, earlier)
    entity.order = -1 if home.library else r.at
    home.tags[text] = entity
    return record


def open_scope(record: Record, parent: Scope) -> Scope:
    scope = record.scope = parent.child(ScopeKind.CLASS)
    scope.record, scope.prefix, scope.frame = record, f"{record.full_name}::", None
    return scope


def define(record: Record, head: Bookmark) -> None:
    """`head` is at the class key."""
    r = head.open()
    key, attributes = r.take(), specifier_lists.Specifiers()
    specifier_lists.read_attributes(r, attributes)
    name_at = r.at
    _skip_name(r)
    written_name = r.texts[name_at] if r.code.is_name[name_at] else ""
    bases = _read_bases(r, record, key) if r.accept(":") else []
    if r.peek() != "{":
        raise r.expected("'{'")
    record.union = key == "union"
    scope = open_scope(record, r.scope)
    scope.horizon = r.code.partner[r.at]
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
    layout.fill_tables(record, [name for item in items if "virtual" in item.words for name in item.names])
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
        record.has_hidden_fields |= access != "public"
        start, end = r.at, r.at
        while r.texts[end] not in (",", "{", "...", ""):
            end = (r.texts[end] == "<" and skip_angles(r.code, end)) or r.code.after(end)
        for scope in packs.expansions(r, start, end) or [] if r.texts[end] == "..." else [r.scope]:
            type = declarators.read_simple_type(r.fork(start, scope))
            if not isinstance(type, Class):
                raise CompileError(f"'{type}' cannot be a base class", r.code.span(start, end))
            require_complete(type, r.code.span(start, end))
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
    """Only fields are read now. Everything else waits for its name to be looked up."""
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
                record.has_hidden_fields |= access != "public"
            if access != "public" and item.kind is Kind.FUNCTION:
                record.hidden_tokens.append(range(item.start, item.end))
            for name in item.names:
                accesses[name] = "public" if accesses.get(name) == "public" else access
                if number not in fields[-1:]:  # fields are read in order, never on demand
                    owner.pending[name] = [*owner.pending.get(name, ()), number]
    # Who a class's friends are is not worked out, so one that has any hides nothing from a body.
    befriended = (item for item in items if "friend" in item.words)
    record.friend_words = {
        text for item in befriended for text in r.texts[item.start : item.body or item.end]
    }
    record.hidden_names = {name for name, word in accesses.items() if word != "public" and not scope.library}
    if not scope.library and not record.friend_words:
        record.hidden.update((name, word) for name, word in accesses.items() if word != "public")
    for number in fields:
        scope.read_now(number)


def _names_constructors(r: Reader, item: Item) -> bool:
    """As `using Base<T>::Base;` does."""
    qualifiers = (r.texts[at] for at in range(item.start, item.end) if r.texts[at + 1] in ("::", "<"))
    return not set(item.names).isdisjoint(qualifiers)


def _introduces_friend(r: Reader, item: Item) -> bool:
    """Whether calls may know a function from this alone. A template is declared in its namespace too."""
    is_plain = not (r.scope.templated or r.scope.library or item.qualifiers or "template" in item.words)
    opener = r.code.find("(", item.name_at, item.end) or 0
    names_instance = r.texts[opener - 1] == ">" and "<" in r.texts[item.name_at : opener]
    return item.kind is Kind.FUNCTION and (item.body is not None or (is_plain and not names_instance))


def _read_member(r: Reader, items: list[Item], number: int) -> None:
    with r.scope.program.instantiating(r.scope.prefix, NOWHERE):
        declarations.read_item(r.fork(items[number].start), items[number])


def read_field(r: Reader, declarator: declarators.Declarator) -> None:
    record, type = r.scope.home.record, declarator.type
    assert record
    placer = r.scope.program.layouts.get(record)
    if placer is None:
        raise CompileError(f"'{declarator.text}' is no member function, and cannot take arguments", r.span)
    require_complete(type.element if isinstance(type, Array) else type, declarator.span)
    field = Field(declarator.text, declarator.span, type, record)
    field.mutable = "mutable" in declarator.specifiers.words
    field.may_overlap = "no_unique_address" in declarator.specifiers.words
    width = constants.read_integer(r) if r.accept(":") else None
    if width is not None and not (
        (is_integer(type) or isinstance(type, Enum)) and 0 <= width <= 8 * type.size
    ):
        raise CompileError(f"'{type}' cannot be a bit-field of {width} bits", declarator.span)
    if width is not None and not type.scalar:
        raise UnsupportedError(f"a bit-field of type '{type}'", declarator.span)
    if r.peek() in ("=", "{"):
        field.default = r.bookmark()
        r.at = skip_element(r.code, r.at)
    placer.place(field, width, declarator.specifiers.alignment, "packed" in declarator.specifiers.words)
    lookup.declare(r.scope, field, declarator.at)


def declare_anonymous(r: Reader, specifiers: specifier_lists.Specifiers, start: int) -> list[tree.Statement]:
    """A declaration with no declarator. An unnamed struct or union lends its members to its scope."""
    type, span = specifiers.type, r.code.spans[start]
    if not isinstance(type, Class) or type.record.name:
        return []
    inner = type.record.completed().scope
    assert inner
    lent = [entity for entity in inner.names.values() if isinstance(entity, Field)]
    if record := r.scope.home.record:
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
        value = members.field_of(variables.refer(variable, span), field, span)
        lookup.declare(r.scope, Synonym(field.name, field.span, value), start)
    return [tree.Declare(None, variable)]


def require_complete(type: Type, span: Span) -> None:
    element = innermost(type)
    if isinstance(element, Class):
        record = element.record
        if not record.complete:
            with record.outer.program.instantiating(element, span if record.template else NOWHERE):
                templates.completed(record)
        if record.complete:
            return
        program = record.outer.program
        if record.outer.library or (
            not record.scope and (program.missing_headers or program.index.lacks(record.name))
        ):
            raise problems.LibraryGap(f"simtdbg's library lacks a definition of '{element.plain}'", span)
    elif element.plain is not VOID and not (isinstance(type, Array) and type.length is None):
        return
    raise CompileError(f"'{type}' is incomplete here, so it has no size", span)
