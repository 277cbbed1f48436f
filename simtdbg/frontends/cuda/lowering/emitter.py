"""The state of lowering one function: where its variables live, and what to run on leaving each scope.

The lowering functions take it as their first parameter, `e`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from simtdbg.frontends.cuda.lowering.builder import Builder, Place
from simtdbg.frontends.cuda.lowering.symbols import DebugScope, Symbols
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.ir.code import Block, EndLifetime, Function, Scope, StartLifetime
from simtdbg.ir.values import Local, Operand, Static


class ExceptionCheck(NamedTuple):
    """The test for an exception after one call. It is removed if the callee never throws."""

    callee: object
    block: Block


class Home(NamedTuple):
    """The IR local that holds a variable."""

    local: Local
    indirect: bool = False  # the local holds the variable's address


@dataclass(eq=False)
class ExitAction:
    """Code to emit when a scope is left, such as a destructor call."""

    run: Callable[[], None]
    variable: Variable | None = None
    only_on_throw: bool = False
    ends: Local | None = None  # set if all that it does is to end this local's lifetime
    handler: Block | None = None  # for a try block: its handler, where unwinding stops
    landing: Block | None = None  # the landing pad, made once something may throw


class Exit(NamedTuple):
    """The target of a `break`, `continue` or `goto`."""

    block: Block
    depth: int  # how many exit actions belong to scopes that are not left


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
        self.exit = self.escape = Block()  # the targets of a `return` and of an escaping exception
        self.result: Place | None = None
        self.result_variable: Variable | None = None
        # Where the current full expression began, and how many branches deep its evaluation now is.
        self.expression_start = (self.blocks[0], 0)
        self.branch_depth = 0
        self.scope_depth = 0  # 1 in the outermost block, whose variables live until the function returns
        self.in_static_initializer = False  # a static's initialiser is being lowered
        # A constant expression is being lowered, so host and device rules do not apply.
        self.evaluating = False
        self.unwinding = False  # destructors are being run for an exception
        # Landing pads still to be emitted, each with its successor.
        self.landings: list[tuple[ExitAction, Block]] = []
        self.checks: list[ExceptionCheck] = []
        self.throws = False

    def label(self, label: tree.Label) -> Block:
        return self.labels.setdefault(label, Block())

    def show(self, variable: Variable, storage: Local | Static) -> None:
        """Makes a variable visible to the debugger from the next instruction on."""
        if storage.name:
            self.scope = Scope(self.scope, storage)
            self.linker.debug_scopes[self.scope] = DebugScope(
                variable.scope, max(variable.order, self.body_start)
            )

    def start_lifetime(
        self, local: Local, actions: list[ExitAction], variable: Variable | None = None
    ) -> None:
        """Marks where a local's lifetime starts, and adds its end to a scope's exit actions."""
        if self.scope_depth > 1 and not self.function.library:
            self.check(StartLifetime, local.span, local)
            actions.append(
                ExitAction(partial(self.check, EndLifetime, local.span, local), variable, ends=local)
            )

    def restart_lifetimes(self) -> None:
        """Marks all locals in scope as alive, at a label to which a jump may have come past their start."""
        for action in self.pending:
            if action.ends:
                self.check(StartLifetime, action.ends.span, action.ends)

    def run_pending(self, depth: int, spare: Variable | None = None) -> None:
        """Emits the exit actions above `depth`, except `spare`'s. They stay pending for other ways out."""
        pending = self.pending
        for count in range(len(pending) - 1, depth - 1, -1):
            action = pending[count]
            if not action.only_on_throw and not (spare and action.variable is spare):
                self.pending = pending[:count]
                action.run()
        self.pending = pending

    @contextmanager
    def block(self) -> Iterator[None]:
        """Opens a scope, and emits its exit actions at the end."""
        scope, depth = self.scope, len(self.pending)
        self.scope_depth += 1
        yield
        self.scope_depth -= 1
        self.run_pending(depth)
        del self.pending[depth:]
        self.scope = scope

    @contextmanager
    def full_expression(self) -> Iterator[None]:
        """Opens the scope in which the temporaries of one full expression live."""
        outer = self.expression_start, self.branch_depth
        self.expression_start, self.branch_depth = (self.blocks[-1], len(self.blocks[-1].instructions)), 0
        with self.block():
            yield
        self.expression_start, self.branch_depth = outer
