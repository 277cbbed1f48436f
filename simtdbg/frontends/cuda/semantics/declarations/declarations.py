"""Reads a declaration in a namespace, class or block, and dispatches on what it declares."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.semantics.conversions import constants, conversions
from simtdbg.frontends.cuda.semantics.declarations import (
    bindings,
    fields,
    functions,
    template_declarations,
    variables,
)
from simtdbg.frontends.cuda.semantics.expressions import expressions
from simtdbg.frontends.cuda.semantics.lookup import lookup, packs
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.entities import (
    Entity,
    Namespace,
    Overloads,
    TypeName,
    UnsupportedDeclaration,
    Variable,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Reader, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Class, Enum, FunctionType
from simtdbg.frontends.cuda.semantics.types import declarators, names, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import (
    DIFFERS,
    Item,
    Kind,
    scan_declaration,
    scan_declarations,
    skip_attributes,
)
from simtdbg.frontends.cuda.syntax.token_buffer import TYPE_STARTS
from simtdbg.frontends.cuda.tokens import is_c


def read_namespace_body(r: Reader, end: int, words: frozenset[str] = frozenset()) -> None:
    for item in scan_declarations(r.code, r.at, end):
        inner = r.fork(item.start)
        if _is_old_style_definition(inner, item):
            raise UnsupportedError("this form of a C function without a prototype", inner.span)
        if item.kind is Kind.NAMESPACE:
            _read_namespace(inner, item)
        elif item.kind is Kind.LINKAGE:
            assert item.body is not None
            read_namespace_body(r.fork(item.body + 1), item.end - 1, frozenset({inner.peek(1).strip('"')}))
        else:
            try:
                read_item(inner, item, words)
            except UnsupportedError as error:
                if _specializes_library(inner, item):
                    raise  # the library's own version would be called in its place
                _defer_unsupported(inner, item, error)
            except CompileError as error:
                if error.span and error.span.file.library:
                    raise diagnostics.moved_to_user(error, "what this declaration asks", inner.span) from None
                if (macro := _unknown_macro(r, item)) is None:
                    raise
                gap = diagnostics.undeclared(r.scope, r.texts[macro], r.code.spans[macro])
                assert isinstance(gap, UnsupportedError)
                _defer_unsupported(inner, item, gap)


def _specializes_library(r: Reader, item: Item) -> bool:
    is_explicit = r.texts[item.start : item.start + 3] == ["template", "<", ">"]
    in_std = r.scope.prefix.startswith("std::") or any(r.texts[at] == "std" for at in item.qualifiers)
    return is_explicit and in_std and item.kind is Kind.FUNCTION and item.body is not None


def _unknown_macro(r: Reader, item: Item) -> int | None:
    """Finds a name that may be a missing header's macro, which would explain a failure to parse."""
    for at in range(item.start, item.body or item.end) if r.scope.program.missing_headers else ():
        if r.code.is_name[at] and r.texts[at].isupper():
            found = lookup.find(r.scope, r.texts[at])
            if found and found.order == at and r.code.is_name[at + 1]:
                r.scope.names.pop(found.name, None)  # `int WINAPI f()` was taken for a variable
            elif found:
                continue
            return at
    return None


def _is_old_style_definition(r: Reader, item: Item) -> bool:
    opener = r.code.find("(", item.start, item.body or item.end) if is_c(r.span) else None
    if not opener or not (r.code.is_name[opener - 1] and r.code.is_name[opener + 1]):
        return False
    following = r.fork(r.code.after(opener))
    return following.at_name() or following.peek() in TYPE_STARTS


def _defer_unsupported(r: Reader, item: Item, error: UnsupportedError) -> None:
    """Records a declaration's "unsupported" error, to be raised only if one of its names is used."""
    scope = r.scope.enclosing(ScopeKind.NAMESPACE)
    assert scope
    for name in item.names:
        scope.program.unsupported[name] = error
        # An operator needs no marker: any call of it has an operand of an unsupported type.
        if not item.qualifiers and not name.startswith("operator"):
            unsupported = UnsupportedDeclaration(name, r.code.spans[item.name_at], error, scope)
            if isinstance(half_read := scope.names.get(name), Variable) and half_read.order >= item.start:
                del scope.names[name]
            if scope.names.setdefault(name, unsupported) is unsupported and "__global__" in item.words:
                scope.program.kernels.append(unsupported)


def _read_namespace(r: Reader, item: Item) -> None:
    assert item.body is not None
    scope = r.scope
    for name in item.names or [""]:
        entity = scope.names.get(name or "(unnamed)")
        if not isinstance(entity, Namespace):
            inner = scope.child(ScopeKind.NAMESPACE, name)
            inner.internal |= not name
            if isinstance(
                library_namespace := scope.library_namespace and scope.library_namespace.names.get(name),
                Namespace,
            ):
                inner.extend(library_namespace.scope)
            entity = Namespace(name or "(unnamed)", r.span, inner)
            lookup.declare(scope, entity, r.at)
            if not name or r.peek() == "inline":
                scope.usings.append(inner)
        scope = entity.scope
    read_namespace_body(r.fork(item.body + 1, scope), item.end - 1)


def read_item(r: Reader, item: Item, words: frozenset[str] = frozenset()) -> None:
    """Reads the one declaration of a namespace or class whose skeleton is `item`."""
    if r.accept(DIFFERS):
        if (
            r.scope.declaration_context.record
            and item.kind is Kind.OBJECT
            and not item.words & {"static", "typedef"}
        ):
            raise diagnostics.device_only_declaration(r.span)
        read_item(r, scan_declaration(r.code, r.at), words)
        for entity in filter(None, map(r.scope.declaration_context.own, item.names)):
            entity.device_version = True
    elif "template" in item.words:
        for at in range(item.start, item.body or item.end):
            if r.texts[at] in ("concept", "requires") and r.texts[at + 1] not in (",", ")", ";", "="):
                raise UnsupportedError("C++20 concepts", r.code.spans[at])
        template_declarations.read_declaration(r, item)
    else:
        read_declaration(r, words)


def read_declaration(r: Reader, words: frozenset[str] = frozenset()) -> list[tree.Statement]:
    """Reads any declaration but a template. In a block, returns the statements that it stands for."""
    first = r.peek()
    if first == "using":
        _read_using(r)
    elif first == "namespace":
        _read_namespace_alias(r)
    elif first == "static_assert":
        read_assertion(r)
    else:
        return read_simple_declaration(r, words)
    r.expect(";")
    return []


def read_simple_declaration(r: Reader, words: frozenset[str] = frozenset()) -> list[tree.Statement]:
    start, scope = r.at, r.scope
    specifiers = specifier_lists.read_specifiers(r)
    specifiers.words |= words
    if specifiers.type and r.accept(";"):
        return fields.declare_anonymous(r, specifiers, start)
    if r.peek(-1) == "}" and r.at > start and r.at_name() and (r.at_name(1) or r.peek(1) in ("*", "&", "<")):
        raise r.expected("';'")
    if specifiers.type is None and not (r.at_name() or r.peek() in ("~", "operator", "::")):
        raise r.expected("a declaration")
    statements: list[tree.Statement] = []
    while True:
        if specifiers.type and bindings.starts_here(r):
            statements += bindings.read(r, specifiers, None)
        else:
            declarator = declarators.read_declarator(r, specifiers)
            if not declarator.name and not (r.peek() == ":" and scope.declaration_context.record):
                raise r.expected("a name")
            if "typedef" in specifiers.words:
                _declare_typedef(r, declarator)
            elif isinstance(declarator.type, FunctionType):
                if functions.read_declaration(r, declarator):
                    return statements
            elif scope.declaration_context.record and "static" not in specifiers.words:
                fields.read_field(r, declarator)
            else:
                statements += variables.read_declaration(r, declarator)
        r.scope = scope
        if not r.accept(","):
            r.expect(";")
            return statements


def _declare_typedef(r: Reader, declarator: declarators.Declarator) -> None:
    type = declarator.type
    named = type.record if isinstance(type, Class) else type.enumeration if isinstance(type, Enum) else None
    is_its_name = named and not named.name
    if named and is_its_name:
        named.name = declarator.text
    entity = TypeName(declarator.text, declarator.span, type)
    if alignment := declarator.specifiers.alignment:
        if alignment < type.alignment:
            raise UnsupportedError("a typedef that lowers its type's alignment", declarator.span)
        if isinstance(type, Class) and is_its_name and not type.size % alignment:
            type.record.alignment = alignment  # so that the device moves it as vectors
        entity.alignment = alignment
    lookup.declare(r.scope, entity, declarator.at)


def _read_using(r: Reader) -> None:
    r.take()
    start, context = r.at, r.scope.declaration_context
    if r.peek() == "enum":
        raise UnsupportedError("C++20 'using enum'", r.span)
    if r.accept("namespace"):
        context.usings.append(_read_namespace_name(r).scope)
    elif r.at_name() and r.texts[skip_attributes(r.code, r.at + 1)] == "=":
        span, text = r.span, r.take()
        r.at = skip_attributes(r.code, r.at) + 1
        lookup.declare(r.scope, TypeName(text, span, declarators.read_type_id(r)), start)
    else:
        for name in packs.read_list(r, ";", _read_used_name):
            assert name.entity
            context.own(name.text)
            context.names[name.text] = _imported(name.entity, context.names.get(name.text))
        r.at -= 1


def _read_used_name(r: Reader) -> Name:
    r.accept("typename")
    name = names.read_name(r)
    if name.entity is None:
        raise diagnostics.not_found(name, r.scope)
    return name


def _imported(entity: Entity, earlier: Entity | None) -> Entity:
    if not isinstance(entity, Overloads):
        return entity
    own = earlier.functions if isinstance(earlier, Overloads) else []
    return Overloads(entity.name, entity.span, list(dict.fromkeys(own + entity.functions)))


def _read_namespace_alias(r: Reader) -> None:
    r.take()
    span, text = r.span, r.take_name()
    r.expect("=")
    r.scope.declaration_context.names[text] = Namespace(text, span, _read_namespace_name(r).scope)


def _read_namespace_name(r: Reader) -> Namespace:
    name = names.read_name(r, types_only=True)
    if name.entity is None:
        raise diagnostics.not_found(name, r.scope)
    if not isinstance(name.entity, Namespace):
        raise CompileError(f"'{name.text}' is not a namespace", name.span)
    return name.entity


def read_assertion(r: Reader) -> None:
    r.take()
    r.expect("(")
    questions = r.scope.program.library_questions
    condition = conversions.to_bool(expressions.read_expression(r, ExpressionKind.ASSIGNMENT))
    message = expressions.read_expression(r, ExpressionKind.ASSIGNMENT) if r.accept(",") else None
    r.expect(")")
    if not constants.integer(condition, r.scope):
        text = f": {message.data[:-1].decode(errors='replace')}" if isinstance(message, tree.String) else ""
        if r.scope.library and isinstance(message, tree.String):
            raise diagnostics.LibraryAssertion(message.data[:-1].decode(), condition.span)
        if r.scope.program.library_questions > questions:
            problem = f"static assertion failed{text}, at least with simtdbg's library"
            raise UnsupportedError(problem, condition.span)
        raise CompileError(f"static assertion failed{text}", condition.span)
