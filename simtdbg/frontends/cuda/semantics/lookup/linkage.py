"""Finds the definition of a function that a file only declares, in another file or in the library."""

from __future__ import annotations

from simtdbg.frontends.cuda.semantics.model.entities import Function, own_functions
from simtdbg.frontends.cuda.semantics.model.program import ProgramState
from simtdbg.frontends.cuda.semantics.model.scopes import ScopeKind


def _library_counterpart(program: ProgramState, function: Function) -> Function | None:
    """Returns the library's function that a user's prototype declares."""
    for other in own_functions(program.library, function.name):
        if isinstance(other, Function) and other is not function and other.definition:
            mine, theirs = function.type, other.type
            if [one.scalar for one in mine.parameters] == [one.scalar for one in theirs.parameters] and (
                mine.result.scalar == theirs.result.scalar and mine.variadic == theirs.variadic
            ):
                return other
    return None


def definition_of(program: ProgramState, function: Function) -> Function | None:
    """Returns the definition that a declaration links to, or None."""
    if "static" in function.words and function.scope.kind is not ScopeKind.CLASS:
        return None
    for record, words in list(program.friend_definers.items()):
        if function.name in words and not function.record:
            # Reading a friend's definition exports it.
            own_functions(record.completed().friends, function.name)
    found = program.functions.get(function.link_name) or program.functions.get(function.name)
    if found or function.record:
        return found
    if "C" in function.words and (found := program.functions.get(function.name + function.type.signature)):
        return found
    return _library_counterpart(program, function)
