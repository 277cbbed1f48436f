"""A compiled program as plain data: all that running and debugging it needs, and nothing of its compiler.

`module_file.py` saves and loads one, and `text.py` reads one that is written by hand.
"""

from dataclasses import dataclass, field

from simtdbg.base.source import SourceFile
from simtdbg.ir.code import Function, Scope, reachable
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.debug_info import ClassContext, Context, Unit
from simtdbg.ir.values import Static


@dataclass(eq=False)
class Module:
    entry: Function | None  # the host's first function, or a kernel
    functions: list[Function]
    statics: list[Static]
    sources: list[SourceFile]  # the files that were given to the front end
    files: list[SourceFile]  # those and their headers
    units: list[Unit] = field(default_factory=lambda: [Unit()])
    contexts: dict[Scope, Context] = field(default_factory=dict)  # a scope without one sees the global names
    classes: dict[DataType, ClassContext] = field(default_factory=dict)


def contents(*roots: Function | Static) -> tuple[list[Function], list[Static]]:
    """Returns the functions and statics that belong in a module: those reached, and those in scope."""
    items = reachable(*roots)
    functions = [each for each in items if isinstance(each, Function)]
    visible = (scope.variable for function in functions for scope in scopes_of(function))
    return functions, [each for each in dict.fromkeys([*items, *visible]) if isinstance(each, Static)]


def scopes_of(function: Function) -> list[Scope]:
    """Returns every scope of a function's instructions, with all that enclose them."""
    found: dict[Scope, None] = {}
    for instruction in function.instructions():
        scope: Scope | None = instruction.scope
        while scope and scope not in found:
            found[scope] = None
            scope = scope.parent
    return list(found)
