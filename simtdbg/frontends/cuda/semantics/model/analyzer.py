"""The entry points through which semantic analysis recurses.

C++ is recursive: a type may hold an expression, which may instantiate a template, which declares types.
Modules import only from lower layers, and make these few upward calls through `r.analyzer` or
`scope.analyzer`.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import Protocol

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import (
    Entity,
    Function,
    FunctionTemplate,
    Record,
    Template,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition
from simtdbg.frontends.cuda.semantics.model.types import Argument, Bindings, Type
from simtdbg.frontends.cuda.syntax.declaration_skeleton import Item


class ExpressionKind(Enum):
    """The production of C++'s grammar to read, which decides where the expression ends."""

    FULL = auto()  # may contain the comma operator
    ASSIGNMENT = auto()  # ends at a comma
    CONDITIONAL = auto()  # ends at a comma or an assignment, as a constant expression does
    TEMPLATE_ARGUMENT = auto()  # ends at a comma or `>`
    INITIALIZER_CLAUSE = auto()  # an assignment expression or a braced list


class Analyzer(Protocol):
    """The only calls that go from a lower layer of `semantics` to a higher one."""

    def read_expression(self, r: Reader, kind: ExpressionKind = ExpressionKind.FULL) -> tree.Expr:
        """Reads and types an expression."""

    def read_initializer(self, r: Reader, type: Type) -> tree.Expr:
        """Reads `= value`, `(arguments)` or `{elements}` as the initialiser of an object of this type."""

    def read_statement_expression(self, r: Reader) -> tree.Expr:
        """Reads GNU C's `({ ... })`, the one expression that holds statements."""

    def read_item(self, r: Reader, item: Item) -> None:
        """Reads one declaration of a namespace or class, and declares its names."""

    def define_class(self, record: Record, head: SavedPosition) -> None:
        """Reads a class's bases and fields, and lays it out."""

    def body_of(self, function: Function) -> tree.Body:
        """Returns a function's typed body, reading it on first use."""

    def instantiate(self, template: Template, written: list[Argument], span: Span) -> Entity:
        """Returns the instance of a class, alias or variable template for the written arguments."""

    def pattern_of(self, template: FunctionTemplate) -> Function:
        """Returns a function template's signature, with placeholders for its parameters."""

    def specialize(self, template: FunctionTemplate, bindings: Bindings) -> Function | None:
        """Returns the instance of a function template, or None if substitution fails."""

    def find_definition(self, function: Function) -> None:
        """Attaches the definition that a template provides for a function, if there is one."""

    def read_outside_members(self, record: Record, name: str) -> None:
        """Instantiates the definitions of a member that are written outside its class template."""
