"""The program's names, as plain data from which a debugger's expression can be compiled.

An instruction's `Scope` lists its local variables, and a `Context` has every other name visible there.
A front end may leave anything out. It then lists the name as `Omitted`, so that nothing else is taken for it.
"""

from dataclasses import dataclass, field

from simtdbg.base.source import Span
from simtdbg.ir.code import Function
from simtdbg.ir.datatypes import DataType, FunctionType, RecordType
from simtdbg.ir.values import Space, Static


@dataclass(eq=False)
class NamedConstant:
    """An enumerator, a template's value argument, or a constant variable."""

    type: DataType
    bits: int


@dataclass(eq=False)
class GlobalVariable:
    space: Space | None  # the one that its declaration asks for
    copies: list[Static]  # a constant has one for each side that uses it, and an unused variable none


@dataclass(eq=False)
class DeclaredFunction:
    type: FunctionType
    code: list[Function]  # one for each side that uses it, so perhaps none
    specifiers: tuple[str, ...] = ()  # such as `__device__`
    takes_this: bool = False
    virtual_slot: int | None = None


@dataclass(eq=False)
class Omitted:
    """A meaning of a name that only the sources have, such as a template."""


@dataclass(eq=False)
class Context:
    """A namespace, a class or a block. An instance of a template is listed as `name<arguments>`."""

    parent: "Context | None"
    prefix: str = ""  # what a qualified name starts with, such as `a::b::`
    members: dict[str, list["Member"]] = field(default_factory=dict, repr=False)
    usings: list["Context"] = field(default_factory=list, repr=False)  # of `using namespace`
    library: bool = False  # a namespace of simtdbg's library, whose members are not listed
    # A block's variables that have more to their type than `DataType` says: variable-length arrays.
    opaque_variables: list[str] = field(default_factory=list)


@dataclass(eq=False)
class ClassContext(Context):
    """A class's members other than its fields."""

    type: RecordType | None = None
    trivial: bool = True  # it is copied and passed as bytes, and needs no destructor
    aggregate: bool = True  # `T{a, b}` sets its fields in order, and zeroes the rest


Member = NamedConstant | GlobalVariable | DeclaredFunction | DataType | Context | Omitted


@dataclass(eq=False)
class Macros:
    """What each macro was at each point of a translation unit."""

    # Each `#define` as its name, its parameters in parentheses if any, and its body. An `#undef` has no body.
    changes: list[tuple[str, str, str | None]] = field(default_factory=list)
    regions: list[tuple[Span, int]] = field(default_factory=list)  # text, and how many changes came before it

    def count_at(self, span: Span | None) -> int:
        """Returns how many changes there had been when a span was first read, or else all of them."""
        inside = (
            count
            for text, count in self.regions
            if span and text.file is span.file and text.start <= span.start <= text.end
        )
        return next(inside, len(self.changes))

    def after(self, count: int) -> dict[str, str]:
        """Returns the macros after so many changes, as `-D` options would give them."""
        latest = {name: (parameters, body) for name, parameters, body in self.changes[:count]}
        return {name + parameters: body for name, (parameters, body) in latest.items() if body is not None}


@dataclass(eq=False)
class Unit:
    """A translation unit: its global namespace, and the macros of each side."""

    names: Context = field(default_factory=lambda: Context(None))
    host_macros: Macros = field(default_factory=Macros)
    device_macros: Macros = field(default_factory=Macros)
