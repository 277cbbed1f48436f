"""What lowering a function needs from the rest of the program.

Lowering refers to other functions and to statics, and creating a static lowers its initialiser. These
protocols break that circle: `linking` implements them, and the emitter carries one as `e.linker`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.lowering.builder import Place
from simtdbg.frontends.cuda.lowering.type_descriptions import TypeDescriber
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.entities import Record, Variable
from simtdbg.frontends.cuda.semantics.model.program import ProgramState
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import Type
from simtdbg.ir import code
from simtdbg.ir.code import Side
from simtdbg.ir.values import Static

if TYPE_CHECKING:
    from simtdbg.frontends.ptx.inline import InlineAssembler


class DynamicStatic(NamedTuple):
    """A host variable that needs code at run time: an initialiser, a destructor or both."""

    variable: Variable
    runs_initializer: bool


class DebugScope(NamedTuple):
    """The C++ scope that one of the IR's scopes was made from."""

    scope: Scope
    lookup_limit: int


class StaticVariables(Protocol):
    """The variables with static storage duration."""

    dynamic: dict[Static, DynamicStatic]  # those that need code to initialise or destroy them
    constant: set[Static]  # those that a constant expression may read

    def of(self, variable: Variable, side: Side, span: Span) -> Static:
        """Returns a variable's storage, creating it with its initial value on first use."""

    def first_value(self, static: Static) -> Static:
        """Returns a constant with a `thread_local` variable's initial bytes, for new threads to copy."""

    def guard(self, variable: Variable, type: Type, side: Side) -> Static:
        """Returns new storage that says whether a variable has been initialised."""

    def thread_start(self, variable: Variable, span: Span) -> tree.Expr | None:
        """Returns a call that initialises the running thread's copy of a global, unless it needs no code."""

    def destructor_registration(self, variable: Variable) -> tree.Expr | None:
        """Returns a call that has the variable destroyed at exit, if it has a destructor."""


class ClassTables(Protocol):
    """The read-only tables behind virtual calls, `dynamic_cast`, `typeid` and `catch`."""

    def virtual_table(self, record: Record, index: int, side: Side, span: Span) -> Place:
        """Returns the place of the first function in one of a class's virtual tables."""

    def type_info(self, type: Type, side: Side, span: Span) -> Static:
        """Returns the run-time description of a type."""


class Symbols(Protocol):
    """Gives the IR object for anything outside the function that is being lowered."""

    program: ProgramState
    describer: TypeDescriber
    debug_scopes: dict[code.Scope, DebugScope]

    @property
    def statics(self) -> StaticVariables: ...

    @property
    def tables(self) -> ClassTables: ...

    @property
    def assembler(self) -> InlineAssembler: ...

    def definition(self, function: entities.Function, use: Span, required: bool = True) -> entities.Function:
        """Returns the definition that a declaration links to."""

    def allocator(self, function: entities.Function) -> entities.Function:
        """Returns the program's replacement for the library's `operator new` or `delete`, if it has one."""

    def function(
        self, source: entities.Function, side: Side, use: Span, user: code.Function | None
    ) -> code.Function:
        """Returns the IR function for one side. Its body may not have been lowered yet."""

    def string(self, literal: tree.String, side: Side) -> Static:
        """Returns the storage of a string literal."""

    def anonymous(self, type: Type, side: Side, span: Span) -> Static:
        """Returns new static storage without a name."""
