"""Reads a name with its qualifiers and template arguments, and looks it up."""

from __future__ import annotations

from collections.abc import Sequence

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import constants
from simtdbg.frontends.cuda.semantics.lookup import access, inclusion, lookup, packs
from simtdbg.frontends.cuda.semantics.model import diagnostics
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.entities import (
    AliasTemplate,
    ClassTemplate,
    Entity,
    ExpressionAlias,
    Field,
    FunctionTemplate,
    Namespace,
    Overloads,
    Pack,
    Record,
    Template,
    TypeName,
    UnboundParameter,
    UnsupportedDeclaration,
    Variable,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import (
    Argument,
    Class,
    Dependent,
    Enum,
    Expansion,
    TemplateId,
    Type,
)
from simtdbg.frontends.cuda.semantics.types import declarators, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import (
    CONSTRUCTOR,
    CONVERSION,
    DESTRUCTOR,
    operator_name,
    skip_angles,
    skip_element,
)
from simtdbg.frontends.cuda.syntax.token_buffer import CUDA_SPECIFIERS, TYPE_STARTS


def starts_name(r: Reader) -> bool:
    return r.at_name() or (r.peek() == "::" and r.peek(1) not in ("new", "delete", "*"))


def starts_type(r: Reader) -> bool:
    """Tells whether a type starts here, without moving the reader."""
    if (r.peek() in TYPE_STARTS and r.peek() != "decltype") or r.peek() in CUDA_SPECIFIERS:
        return True
    if not starts_name(r) and r.peek() != "decltype":
        return False
    start = r.at
    entity = read_name(r).entity
    r.at = start
    return isinstance(entity, TypeName | ClassTemplate)


def read_name(r: Reader, member_of: Record | None = None, types_only: bool = False) -> Name:
    start = r.at
    if r.last_name and r.last_name[0] == start and r.last_name[1] is r.scope and not types_only:
        _, _, r.at, name = r.last_name
        return name
    qualifier = _read_qualifier(r)
    name = _read_component(r, qualifier, member_of, types_only)
    name.span = r.span_from(start)
    r.last_name = start, r.scope, r.at, name
    return name


def read_declared_name(r: Reader) -> Name:
    """Reads a declarator's name. Its last part is being declared, so it is not looked up."""
    start = r.at
    qualifier = _read_qualifier(r)
    assert not isinstance(qualifier, Type), "outside members are read with their class's arguments bound"
    if qualifier and qualifier.library and not (qualifier.record or r.scope.library):
        # The program's own names must stay visible, as in `template <> void std::swap(Mine &, Mine &)`.
        inner = r.scope.root.child(ScopeKind.NAMESPACE, qualifier.prefix.removesuffix("::"))
        inner.library_namespace = qualifier
        r.scope = r.scope.moved_into(inner)
    elif qualifier:
        r.scope = r.scope.moved_into(qualifier)
    name = _read_spelling(r)
    name.qualifier = qualifier
    record = (qualifier or r.scope.declaration_context).record
    if r.accept("<"):
        name.arguments = read_arguments(r)
    if record and name.text == record.name and r.peek() == "(":
        name.text, name.arguments = CONSTRUCTOR, None
    name.span = r.span_from(start)
    return name


def _read_qualifier(r: Reader) -> Scope | Type | None:
    """Reads up to the last `::`. Returns the scope that this names, or a type if it is dependent."""
    qualifier: Scope | Type | None = r.scope.root if r.accept("::") else None
    while True:
        start = r.at
        end = start + 1 + (r.peek() == "template")
        if r.peek() == "decltype":
            end = r.code.after(end)
        elif not r.code.is_name[end - 1]:
            return qualifier
        elif r.texts[end] == "<" and _takes_arguments(r, qualifier):
            end = skip_angles(r.code, end) or end
        if r.texts[end] != "::" or r.texts[end + 1] == "*":
            return qualifier
        name = _read_component(r, qualifier, None, types_only=True)
        qualifier = _scope_of(name, r.scope)
        r.expect("::")


def _takes_arguments(r: Reader, qualifier: Scope | Type | None) -> bool:
    """Tells whether the `<` after this name opens arguments. After a value it is a comparison."""
    if isinstance(qualifier, Type) or r.peek() == "template":
        return r.peek() == "template"
    found = lookup.find_in(qualifier, r.peek()) if qualifier else lookup.find(r.scope, r.peek())
    return (
        found.is_template
        if isinstance(found, UnboundParameter)
        else not isinstance(found, Variable | ExpressionAlias | Field)
    )


def _scope_of(name: Name, scope: Scope) -> Scope | Type:
    entity = name.entity
    if entity is None:
        raise diagnostics.not_found(name, scope)
    if isinstance(entity, Namespace):
        return entity.scope
    if isinstance(entity, TypeName):
        type = entity.type
        if type.dependent:
            return type
        if isinstance(type, Enum):
            return type.enumeration.scope
        if isinstance(type, Class):
            if inner := completion.completed(type.record).scope:
                return inner
            raise diagnostics.mismatch(f"'{type}' is declared but not defined", name.span, type)
    raise CompileError(f"'{name.text}' is no class, namespace or enumeration", name.span)


def _read_spelling(r: Reader) -> Name:
    span = r.span
    if r.peek() == "operator":
        text, r.at = operator_name(r.code, r.at)
        return Name(text, span, converts_to=declarators.read_simple_type(r) if text == CONVERSION else None)
    if r.accept("~"):
        r.take_name()
        r.at = (r.peek() == "<" and skip_angles(r.code, r.at)) or r.at
        return Name(DESTRUCTOR, span)
    return Name(r.take_name(), span)


def _read_component(
    r: Reader, qualifier: Scope | Type | None, member_of: Record | None, types_only: bool
) -> Name:
    if r.peek() == "decltype":
        span = r.span
        return Name("decltype", span, TypeName("decltype", span, specifier_lists.read_type_operator(r)))
    marked = r.accept("template")
    name = _read_spelling(r)
    if isinstance(qualifier, Type):
        if marked and r.peek() == "<":
            r.at = skip_angles(r.code, r.at) or r.at
        name.entity = TypeName(name.text, name.span, Dependent(f"{qualifier}::{name.text}"))
        return name
    name.qualifier = qualifier
    if qualifier:
        entity = lookup.find_in(qualifier, name.text, types_only)
    elif member_of:
        entity = lookup.find_member(member_of, name.text)
    else:
        entity = lookup.find(r.scope, name.text, types_only)
    owner = qualifier.record if qualifier else member_of
    if entity and not owner:
        entity = inclusion.included_part(entity, name, r)
    if (
        owner
        and r.scope.sfinae_template
        and not r.scope.frame
        and access.sfinae_hides_member(r.scope, owner, name.text)
    ):
        raise CompileError(f"'{name.text}' is not public in '{owner.type}'", name.span)
    if isinstance(entity, Pack):
        if entity.current is None and not r.scope.dependent:
            raise CompileError(f"the parameter pack '{name.text}' must be expanded with '...'", name.span)
        entity = entity.current or TypeName(name.text, name.span, Dependent(name.text))
    if isinstance(entity, UnsupportedDeclaration):
        error = entity.error
        raise type(error)(
            error.message, error.span, [(f"'{name.text}' needs it, and is used here", name.span)]
        )
    if entity and entity.device_version:
        if r.scope.frame is None:
            raise diagnostics.device_only_declaration(name.span)
        r.scope.frame.device_only = r.scope.frame.device_only or name.span
    name.entity = entity
    if r.peek() == "<":
        _apply_arguments(r, name)
    return name


def _apply_arguments(r: Reader, name: Name) -> None:
    entity = name.entity
    if isinstance(entity, TypeName) and isinstance(entity.type, Class):
        entity = entity.type.record.template  # the injected class name
    if isinstance(entity, Overloads) and any(isinstance(one, FunctionTemplate) for one in entity.functions):
        name.arguments = _read_arguments_for(r, entity.functions)
    elif isinstance(entity, Overloads) and entity.functions[0].scope.library and r.peek(1) in TYPE_STARTS:
        raise diagnostics.LibraryGap(f"simtdbg's library has no template '{name.text}'", name.span)
    elif isinstance(entity, UnboundParameter) and entity.is_template:
        r.take()
        arguments = read_arguments(r)
        name.entity = TypeName(name.text, name.span, TemplateId(entity.placeholder, arguments))
    elif isinstance(entity, Template):
        name.entity = entity.scope.analyzer.instantiate(entity, _read_arguments_for(r, [entity]), name.span)


def _read_arguments_for(r: Reader, candidates: Sequence[Entity]) -> list[Argument]:
    """Reads template arguments without knowing their parameters, and reports those that needed them."""
    r.take()
    try:
        return read_arguments(r)
    except CompileError as error:
        parameters = (
            each for one in candidates if isinstance(one, Template) for each in one.declaration.parameters
        )
        if any(each.needs_type for each in parameters) and "declared" not in error.message:
            raise diagnostics.LibraryGap(
                "a reference or an overloaded function as a template argument", error.span
            ) from None
        raise


def read_arguments(r: Reader) -> list[Argument]:
    """Reads template arguments, starting just past the `<`."""

    def read_one(inner: Reader) -> Argument:
        argument = read_argument(inner)
        # `read_list` expands a bound pack through forked readers, so a `...` seen here follows an unbound
        # one.
        if inner is r and isinstance(argument, Type) and argument.dependent and r.accept("..."):
            return Expansion(argument)
        return argument

    with r.scope.program.rereading(r.span):
        return packs.read_list(r, ">", read_one)


def read_argument(r: Reader) -> Argument:
    start = r.at
    if starts_name(r):
        entity = read_name(r).entity
        if r.peek() in (",", ">", "..."):
            if isinstance(entity, ClassTemplate | AliasTemplate):
                return entity
            if isinstance(entity, UnboundParameter):
                return entity.placeholder
        r.at = start
    type = declarators.try_type_id(r, (",", ">", "..."))
    if type:
        return type
    if r.scope.dependent:
        end = skip_element(r.code, start, in_angles=True)
        if is_dependent(r, start, end):
            r.at = end - (r.texts[end - 1] == "...")
            return Dependent("?")
    return constants.template_value(r.analyzer.read_expression(r, ExpressionKind.TEMPLATE_ARGUMENT), r.scope)


def is_dependent(r: Reader, start: int, end: int) -> bool:
    """Tells whether these tokens mention an unbound template parameter, and so cannot be evaluated yet."""
    for at in range(start, end if r.scope.dependent else start):
        if r.code.is_name[at]:
            entity = lookup.find(r.scope, r.texts[at])
            if isinstance(entity, UnboundParameter) or (
                isinstance(entity, TypeName | Variable) and entity.type.dependent
            ):
                return True
    return False
