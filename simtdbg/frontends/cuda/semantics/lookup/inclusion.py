"""Hides the library's names from a file that includes no header which declares them.

The library itself is always declared in full. Text that is typed into the debugger or given as a launch sees
all of it.
"""

from __future__ import annotations

from simtdbg.frontends.cuda.semantics.model import diagnostics
from simtdbg.frontends.cuda.semantics.model.entities import (
    Entity,
    Function,
    FunctionTemplate,
    Overloads,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import Class


def included_part(entity: Entity, name: Name, r: Reader) -> Entity | None:
    """Returns what the file's headers declare of an entity that lookup found.

    A qualified name of which they declare nothing is an error.
    """
    if r.scope.library or r.code is not r.scope.program.code:
        return entity
    if isinstance(entity, Overloads):
        kept = [one for one in entity.functions if not _header_for_function(one, r.scope)]
        if kept:
            return entity if kept == entity.functions else Overloads(entity.name, entity.span, kept)
        header = _header_for_function(entity.functions[0], r.scope)
    elif entity.span.file.library:
        header = _header_for(entity, r.scope)
    else:
        return entity
    if header and name.qualifier:
        raise diagnostics.needs_header(name.qualifier.prefix + name.text, header, name.span)
    return None if header else entity


def _header_for(entity: Entity, scope: Scope) -> str | None:
    library = scope.program.library
    for namespace in (library, getattr(library.names["std"], "scope", library)):
        if entity is namespace.names.get(entity.name) or entity is namespace.tags.get(entity.name):
            return diagnostics.absent_header(scope, namespace.prefix + entity.name)
    return None


def _header_for_function(function: Function | FunctionTemplate, scope: Scope) -> str | None:
    if not function.scope.library or function.scope.record:
        return None
    # Overloads such as `hexp` of a bfloat16 come with the header of their parameter's type.
    first = function.type.parameters[:1] if isinstance(function, Function) else ()
    types = [one.record.name for one in first if isinstance(one, Class)]
    needed = (
        diagnostics.absent_header(scope, one) for one in (function.scope.prefix + function.name, *types)
    )
    return next(filter(None, needed), None)
