"""Finds the definition of a function that a file only declares, under another name or in the library."""

from __future__ import annotations

from itertools import takewhile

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


def link_names(function: Function) -> list[str]:
    """Returns the names under which a declaration may be defined, the best first. C and C++ link freely."""
    if "static" in function.words and function.scope.kind is not ScopeKind.CLASS:
        return []
    as_cpp = (
        [function.name + function.type.signature] if "C" in function.words and not function.record else []
    )
    return list(dict.fromkeys([function.link_name, function.name, *as_cpp]))


def definition_of(program: ProgramState, function: Function) -> Function | None:
    """Returns the definition that a declaration links to, or None if that is in no file or in another."""
    if not (names := link_names(function)):
        return None
    for record, words in list(program.friend_definers.items()):
        if function.name in words and not function.record:
            # Reading a friend's definition exports it.
            own_functions(record.completed().friends, function.name)
    better = list(takewhile(lambda name: name not in program.functions, names))
    if better != names:
        found: Function | None = program.functions[names[len(better)]]
    else:
        found = None if function.record else _library_counterpart(program, function)
    return None if found and any(map(program.others_have, better)) else found
