"""The state of lowering one function: its variables, and what must be done on leaving each scope."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from simtdbg.frontends.cuda.lowering.builder import Builder, Place
from simtdbg.frontends.cuda.lowering.symbols import Symbols
from simtdbg.frontends.cuda.semantics.model import scopes, tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.ir.code import Block, Function, Scope
from simtdbg.ir.values import Local, Operand, Static


class ExceptionCheck(NamedTuple):
    """The test after one call, which goes away if the callee turns out never to throw."""

    callee: object
    block: Block


class DebugScope(NamedTuple):
    """What an instruction's `Scope.names` holds: enough to compile an expression there."""

    scope: scopes.Scope
    lookup_limit: int


class Home(NamedTuple):
    local: Local
    indirect: bool = False  # the local holds the variable's address


@dataclass(eq=False)
class ExitAction:
    """Something to be done when a scope is left."""

    run: Callable[[], None]
    variable: Variable | None = None
    only_on_throw: bool = False
    handler: Block | None = None  # a try block's, where unwinding stops
    landing: Block | None = None  # where unwinding enters, once something may throw


class Exit(NamedTuple):
    block: Block
    depth: int  # how many pending actions are outside


class Emitter(Builder):
    def __init__(self, linker: Symbols, function: Function, scope: Scope) -> None:
        super().__init__(function, linker.describer, scope)
        self.linker = linker
        self.homes: dict[Variable, Home] = {}
        self.slots: dict[tree.Slot, Operand | Place] = {}
        self.labels: dict[tree.Label, Block] = {}
        self.pending: list[ExitAction] = []
        self.extended: list[
            ExitAction
        ] = []  # for temporaries that live as long as the variable being declared
        self.breaks: list[Exit] = []
        self.continues: list[Exit] = []
        self.body_start = -1  # a lambda sees the variables declared before this token
        self.exit = self.escape = Block()  # where a return goes, and where an exception does
        self.result: Place | None = None
        self.result_variable: Variable | None = None
        # Where the current full expression began, and how many branches deep its evaluation now is.
        self.expression_start = (self.blocks[0], 0)
        self.branch_depth = 0
        self.in_static_initializer = False  # a static's initialiser is being lowered
        self.evaluating = False  # it is a constant expression, which has no side
        self.unwinding = False  # destructors are being run for an exception
        self.landings: list[tuple[ExitAction, Block]] = []  # yet to be emitted, each with where it leads
        self.checks: list[ExceptionCheck] = []
        self.throws = False

    def label(self, label: tree.Label) -> Block:
        return self.labels.setdefault(label, Block())

    def show(self, variable: Variable, storage: Local | Static) -> None:
        if storage.name:
            self.scope = Scope(
                self.scope, storage, DebugScope(variable.scope, max(variable.order, self.body_start))
            )

    def run_pending(self, depth: int, spare: Variable | None = None) -> None:
        """Emits the actions for leaving scopes. They stay pending for the other ways out."""
        pending = self.pending
        for count in range(len(pending) - 1, depth - 1, -1):
            action = pending[count]
            if not action.only_on_throw and not (spare and action.variable is spare):
                self.pending = pending[:count]
                action.run()
        self.pending = pending

    @contextmanager
    def block(self) -> Iterator[None]:
        scope, depth = self.scope, len(self.pending)
        yield
        self.run_pending(depth)
        del self.pending[depth:]
        self.scope = scope

    @contextmanager
    def full_expression(self) -> Iterator[None]:
        outer = self.expression_start, self.branch_depth
        self.expression_start, self.branch_depth = (self.blocks[-1], len(self.blocks[-1].instructions)), 0
        with self.block():
            yield
        self.expression_start, self.branch_depth = outer
