"""Name lookup (unqualified, qualified and argument-dependent), and the declaring of new names."""

from __future__ import annotations

import sys
from collections.abc import Container, Iterable

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.library import DIRECTIVES
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.model.entities import (
    Entity,
    ExpressionAlias,
    Field,
    Function,
    FunctionTemplate,
    Namespace,
    Overloads,
    Record,
    TypeName,
    UnsupportedDeclaration,
    Variable,
    own_functions,
)
from simtdbg.frontends.cuda.semantics.model.program import ProgramState
from simtdbg.frontends.cuda.semantics.model.scopes import Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Array, Class, Enum, Indirection, Type, flattened
from simtdbg.frontends.cuda.tokens import is_c

_VALUES = (Variable, Field, Overloads, ExpressionAlias)


def find(scope: Scope, name: str, types_only: bool = False) -> Entity | None:
    """Looks up an unqualified name, from this scope outwards."""
    found = _find(scope, name, types_only, scope.lookup_limit)
    if not found and scope.templated and not scope.library:
        return _find(scope, name, types_only, sys.maxsize)  # C++ stops at the template; nvcc may look further
    return found


def _find(scope: Scope, name: str, types_only: bool, limit: int) -> Entity | None:
    usings: list[Scope] = []
    current: Scope | None = scope
    inherited = None
    while current:
        if current.kind is ScopeKind.NAMESPACE:
            # A using-directive's names appear in the namespace that encloses both it and its target.
            usings += _nominated(current)
            nearby = [used for used in usings if used.prefix.startswith(current.prefix)]
            found = _in_namespaces([current, *nearby], name, limit, types_only)
        elif current.kind is ScopeKind.FRIENDS or (current.record and is_c(current.record.span)):
            found = None  # friends are found only through arguments, and C's members only through an object
        elif current.record:
            found = find_member(current.record, name, types_only, current.record.dependent_bases)
            if not found and current.record.dependent_bases:
                # C++ does not search dependent bases. Some compilers do, so they are the last resort.
                inherited = inherited or find_member(current.record, name, types_only)
        else:
            if current.usings:
                usings += _nominated(current)
            found = current.names.get(name)
            if isinstance(found, Variable) and found.order > scope.lookup_limit:
                found = None
            if not found or (types_only and isinstance(found, _VALUES)):
                found = current.tags.get(name)
        if found:
            return found
        current = current.parent
    return inherited


def find_in(scope: Scope, name: str, types_only: bool = False) -> Entity | None:
    """Looks up a name that is qualified by this scope."""
    if scope.record:
        return find_member(scope.record, name, types_only)
    if scope.kind is not ScopeKind.NAMESPACE:
        return scope.names.get(name)
    nominated = _nominated(scope)
    inner = [used for used in nominated if used.library == scope.library and used.parent is scope]
    return _in_namespaces([scope, *inner], name, sys.maxsize, types_only) or _in_namespaces(
        nominated, name, sys.maxsize, types_only
    )


def find_member(
    record: Record, name: str, types_only: bool = False, skipped: Container[Record] = ()
) -> Entity | None:
    """Looks up a name in a class and then in its bases."""
    scope = record.completed().scope
    if scope is None:
        return None
    if name == "operator=":
        special_members.declare_assignments(record)
    found = scope.own(name)
    if types_only and isinstance(found, _VALUES):
        found = scope.tags.get(name)
    for base in record.bases:
        if not found and base.record not in skipped:
            found = find_member(base.record, name, types_only)
    return found


def _nominated(scope: Scope) -> list[Scope]:
    """Returns the namespaces that a scope's using-directives name, transitively."""
    found = [scope]
    for namespace in found:
        for part in (namespace, namespace.library_namespace):
            if part:
                part.own(DIRECTIVES)
                found += [used for used in part.usings if used not in found]
    return found[1:]


def _in_namespaces(scopes: list[Scope], name: str, limit: int, types_only: bool) -> Entity | None:
    """Searches the user's namespaces and then the library's. Only functions from both are merged."""
    functions: list[Function | FunctionTemplate] = []
    first = None
    library = [scope if scope.library else scope.library_namespace for scope in scopes]
    for scope in [*(scope for scope in scopes if not scope.library), *library]:
        found = scope and scope.own(name)
        if scope and types_only and isinstance(found, _VALUES):
            found = scope.tags.get(name)
        if isinstance(found, Overloads):
            first = first or found
            functions += [one for one in found.functions if one.order <= limit and one not in functions]
        elif found and found.order <= limit and not functions:
            return found
    return Overloads(name, first.span, functions) if first and functions else None


def associated_functions(scope: Scope, name: str, types: Iterable[Type]) -> list[Function | FunctionTemplate]:
    """Returns the functions that argument-dependent lookup finds for these argument types."""
    contexts: dict[Scope, None] = {}
    for type in types:
        _associate(type, contexts, with_arguments=True)
    limit = sys.maxsize if scope.templated else scope.lookup_limit
    functions: list[Function | FunctionTemplate] = []
    for context in contexts:
        if context.kind is ScopeKind.FRIENDS:
            functions += [_befriended(one) for one in own_functions(context, name)]
            continue
        # A user's operator for `float3` shares a namespace with that type.
        added = [
            one
            for one in context.extensions
            if name in one.names and (scope.library or one.root is scope.root)
        ]
        for part in (context, context.library_namespace, *added[:1]):
            functions += [
                one
                for one in own_functions(part, name)
                if one.order <= limit or isinstance(one, FunctionTemplate)
            ]
    return functions


def _befriended(friend: Function | FunctionTemplate) -> Function | FunctionTemplate:
    """Returns the namespace's declaration of a function that a class only declares as its friend."""
    if isinstance(friend, Function) and not friend.definition:
        for other in own_functions(friend.scope.enclosing(ScopeKind.NAMESPACE), friend.name):
            if isinstance(other, Function) and other.type.signature == friend.type.signature:
                return other
    return friend


def _associate(type: Type, scopes: dict[Scope, None], with_arguments: bool) -> None:
    while isinstance(type, Indirection | Array):
        type = type.element if isinstance(type, Array) else type.target
    contexts = [type.enumeration.outer] if isinstance(type, Enum) else []
    if isinstance(type, Class):
        record = type.record
        for ancestor, _ in record.ancestors() if with_arguments or record.complete else [(record, 0)]:
            contexts.append(ancestor.scope or ancestor.outer)
        for argument in flattened(record.arguments):
            if isinstance(argument, Type):
                _associate(argument, scopes, with_arguments=False)
    for context in contexts:
        while context.kind is not ScopeKind.NAMESPACE and context.parent:
            if context.record and context.record.friends:
                scopes[context.record.friends] = None
            context = context.parent
        scopes.update(dict.fromkeys([context, *(used for used in context.usings if used.parent is context)]))
        if context.parent and context in context.parent.usings:
            scopes[context.parent] = None


def declare(scope: Scope, entity: Entity, at: int) -> None:
    """Adds an entity to a scope. `at` is the position of the token that declares it."""
    context = scope.declaration_context
    entity.order = -1 if context.library and context.kind is not ScopeKind.BLOCK else at
    if not entity.name:
        return
    context.own(entity.name)
    earlier = context.names.get(entity.name)
    if isinstance(entity, Function | FunctionTemplate) and isinstance(
        earlier, Overloads | UnsupportedDeclaration | None
    ):
        if not isinstance(earlier, Overloads):
            earlier = context.names[entity.name] = Overloads(entity.name, entity.span, [])
        earlier.functions.append(entity)
    elif isinstance(earlier, UnsupportedDeclaration | None):
        context.names[entity.name] = entity
    elif not (isinstance(entity, TypeName) and isinstance(earlier, TypeName) and entity.type is earlier.type):
        raise redefinition(entity, earlier)


def redefinition(entity: Entity, earlier: Entity) -> CompileError:
    return CompileError(f"'{entity.name}' is already defined", entity.span, [("first here", earlier.span)])


def free_operators(scope: Scope, name: str) -> list[Function | FunctionTemplate]:
    """Looks up an operator's non-member overloads."""
    outer = scope.enclosing(ScopeKind.NAMESPACE)
    found = find(scope, name)
    if outer and isinstance(found, Overloads) and found.functions[0].scope.record:
        found = find(outer, name)
    return list(found.functions) if isinstance(found, Overloads) else []


def standard(program: ProgramState, name: str) -> Entity | None:
    """Returns a member of the library's namespace `std`."""
    std = program.library.own("std")
    return find_in(std.scope, name) if isinstance(std, Namespace) else None
