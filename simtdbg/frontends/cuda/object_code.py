"""What one file of a program is compiled to, as plain data: the names that it links by, and its IR."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from simtdbg.base.errors import CompileError, SimtdbgError, UndefinedError, UnsupportedError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.interface import KernelInfo, Symbols
from simtdbg.ir import debug_info
from simtdbg.ir.code import Call, Function, Scope, Side
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.values import Static

Item = Function | Static

# What a file's tokens can show that matters to the other files. No link name is like these.
CATCHES = "(catches exceptions)"
DELETES = "(has an operator delete)"
NEEDS_OPENMP = "(calls OpenMP without its flag)"


class CFunction(NamedTuple):
    """The type of a function with C's linkage, for a call that has no prototype of it."""

    spelled: str
    result: str  # a number's name, `void`, `*` for a pointer, or nothing for a struct
    parameters: tuple[str, ...]
    variadic: bool
    old_style: bool


Facts = Mapping[str, bool | CFunction]  # by trait, and by the link name of each function


class OtherFiles:
    """Answers one file's questions about the rest of its program. Its code is good wherever those hold."""

    def __init__(self, facts: Facts, kernel_names: Sequence[str]) -> None:
        self.facts = facts
        self.assumptions: dict[str, bool | CFunction] = {}
        self.kernel_names = kernel_names  # the whole program's, for a message

    def ask(self, question: str) -> bool | CFunction:
        return self.assumptions.setdefault(question, self.facts.get(question, False))


class Kind(Enum):
    ENTRY = auto()  # the function that calls `main`
    GLOBALS = auto()  # the file's variables that are constructed before `main`
    FUNCTION = auto()
    VARIABLE = auto()
    FIRST_VALUE = auto()  # of a `thread_local` variable
    THREAD_START = auto()  # the function that initialises a thread's copy of one


class Symbol(NamedTuple):
    """Something that a file can be asked to compile."""

    kind: Kind
    name: str = ""
    side: Side = Side.HOST


ENTRY, GLOBALS = Symbol(Kind.ENTRY), Symbol(Kind.GLOBALS)


class Key(NamedTuple):
    """Says which copies of a function or a static are one thing."""

    digest: bytes
    is_shared: bool  # with other files, and not just with other code of the same file
    shares_address: bool = False  # each file calls its own copy of the function, but all point to the same


class Failure(NamedTuple):
    """An error that is raised only if the program turns out to need something."""

    message: str
    span: Span | None
    notes: list[tuple[str, Span | None]]
    is_undefined: bool

    @classmethod
    def of(cls, error: SimtdbgError) -> "Failure":
        return cls(error.message, error.span, [*error.notes], isinstance(error, UndefinedError))

    def error(self) -> UnsupportedError:
        return (UndefinedError if self.is_undefined else UnsupportedError)(
            self.message, self.span, self.notes
        )


class Signature(NamedTuple):
    """The registers that a function takes and returns."""

    name: str
    type: str
    span: Span
    parameters: int
    result_sizes: tuple[int, ...]
    returns_void: bool
    returns_scalar: bool

    def require_agreement(self, defined: "Signature", use: Span) -> None:
        """Raises unless a definition uses the registers of this declaration. A call would read unset ones."""
        returns_alike = self.result_sizes == defined.result_sizes or (
            self.returns_void and defined.returns_scalar
        )
        if not returns_alike or self.parameters != defined.parameters:
            message = f"'{self.name}' is declared as '{self.type}', but defined as '{defined.type}'"
            raise UnsupportedError(message, use, [("it is declared here", self.span)])


@dataclass
class Import:
    """How to find the definition that takes the place of a function or a static."""

    symbols: list[Symbol]  # the first that a file defines counts
    missing: Failure | None  # None if the item is itself a definition, which another file's may replace
    name: str = ""  # without its scope
    signature: Signature | None = None
    uses: dict[Function | None, Span] = field(default_factory=dict)  # the first in each function


class FunctionDefinition(NamedTuple):
    """A function that other files can use."""

    name: str
    span: Span
    sides: tuple[Side, ...]
    is_repeatable: bool  # several files may define it
    c_type: CFunction | None


class VariableDefinition(NamedTuple):
    is_c: bool
    has_value: bool


@dataclass
class Summary:
    """What a file's declarations say."""

    files: list[SourceFile]
    main: Span | Failure | None
    functions: dict[str, FunctionDefinition]  # by link name
    variables: dict[str, VariableDefinition]
    unsupported: dict[str, Failure]  # by name: why a definition may be missing
    kernels: list[KernelInfo]
    symbols: Symbols


class DebugLink(NamedTuple):
    """A name in the debug information, with what this file has for it and what another may."""

    member: debug_info.DeclaredFunction | debug_info.GlobalVariable
    items: list[Item]
    symbols: list[Symbol]


@dataclass(eq=False)
class DebugInformation:
    unit: debug_info.Unit
    contexts: dict[Scope, debug_info.Context]
    classes: dict[DataType, debug_info.ClassContext]
    links: list[DebugLink]


@dataclass(eq=False)
class ObjectCode:
    """The IR of some symbols, with all of the same file that they reach."""

    # Every item, with those that it mentioned before the passes, since naming a variable gets it initialised.
    mentions: dict[Item, list[Item]]
    exports: dict[Symbol, Item]
    signatures: dict[Item, Signature]  # of the exported functions
    imports: dict[Item, Import]
    keys: dict[Item, Key]
    initializers: dict[Static, Function]
    globals: list[Static]
    static_scopes: list[Scope]  # those whose variable is a static with a key
    open_kernels: list[Function]  # those that reach an import, and so cannot be completed yet
    block_state: Static | None  # what a kernel must set up for some of PTX's instructions
    debug: DebugInformation | None


def defined_twice(name: str, span: Span, earlier: Span) -> CompileError:
    return CompileError(f"'{name}' is defined in two files", span, [("also here", earlier)])


def initializers_in_order(
    roots: Sequence[Item],
    globals: Iterable[Static],
    reach: Callable[..., list[Item]],
    initializer_of: Callable[[Static], Function | None],
) -> list[Function]:
    """Returns the functions that initialise statics: the library's that are reached, then the user's."""
    own = dict.fromkeys(globals)  # several files may define an inline variable
    started: dict[Static, Function] = {}
    waiting: list[Item] = [*roots, *own]
    while waiting:
        reached, waiting = reach(*waiting), []
        for static in reached:
            if isinstance(static, Static) and static not in started and (function := initializer_of(static)):
                started[static] = function
                waiting.append(function)
    others = [static for static in reversed(started) if static not in own]
    return [started[static] for static in (*others, *own) if static in started]


def call_first(entry: Function, initializers: Iterable[Function]) -> None:
    calls = [Call(span=entry.span, scope=Scope(None), operands=[each]) for each in initializers]
    entry.blocks[0].instructions[:0] = calls
