"""Begins a variable's life: settles its type and initial value, and arranges for its destruction."""

from __future__ import annotations

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.constexpr.interpreter import NotConstant
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import auto, constants, initialization, objects
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import SIZE, Array, Reference, Type, is_scalar


def initialize(variable: Variable, value: tree.Expr) -> tree.Expr:
    """Returns a variable's initialiser for `= value`, deducing the variable's type if it is `auto`."""
    if variable.type.dependent:
        variable.type = auto.deduce_auto(variable.type, value, variable.scope)
        completion.require_complete(variable.type, variable.span)
    return finish_initializer(variable, initialization.copy(variable.type, value))


def finish_initializer(variable: Variable, value: tree.Expr) -> tree.Expr:
    """Takes an array's length from its initialiser, extends temporaries, and evaluates a constant."""
    type = variable.type
    if isinstance(type, Array) and type.length is None:
        variable.type = value.type.qualified_as(type)
    _extend_temporaries(value, isinstance(type, Reference))
    if is_scalar(type) and type.scalar and type.const and (variable.constexpr or variable.static):
        if variable.frame:
            variable.frame.folded.append(value)
        try:
            return constants.evaluated(value, variable.scope)
        except NotConstant:
            if variable.constexpr and not variable.scope.library:
                raise
    return value


def _extend_temporaries(value: tree.Expr, is_reference: bool) -> None:
    """Extends the lives of the temporaries that references or an `initializer_list` are bound to."""
    for part in value.parts if isinstance(value, tree.Aggregate) else []:
        _extend_temporaries(part.value, is_reference=True)
    if is_reference and isinstance(value, tree.AddressOf):
        _extend_whole(value.operand)


def _extend_whole(part: tree.Expr) -> None:
    if isinstance(part, tree.Temporary):
        part.extended = True
        _extend_temporaries(part.operand, False)
    elif isinstance(part, tree.Member | tree.Let):
        _extend_whole(part.object if isinstance(part, tree.Member) else part.body)
    elif isinstance(part, tree.Deref) and isinstance(part.operand, tree.Offset):
        array = part.operand.pointer
        if isinstance(array, tree.AddressOf) and isinstance(array.operand.type, Array):
            _extend_whole(array.operand)


def declare(variable: Variable, span: Span | None) -> tree.Statement:
    """Returns the statement that begins the life of a variable in a block."""
    if not variable.static and not isinstance(variable.type, Reference):
        variable.cleanup = objects.destroy(objects.refer(variable, variable.span))
        if variable.frame:
            variable.frame.alive.append(variable)
    runs_code = variable.initializer is not None and not variable.static
    return tree.Declare((span or variable.span) if runs_code else None, variable)


def make(
    scope: Scope, name: str, type: Type, value: tree.Expr, at: int, span: Span
) -> tuple[Variable, tree.Statement]:
    """Declares a local variable as if by `type name = value`. Without a name, it is hidden from the user."""
    variable = Variable(name, span, type, scope)
    variable.initializer = initialize(variable, value)
    lookup.declare(scope, variable, at)
    statement = declare(variable, None)
    statement.span = None
    return variable, statement


def hold_length(length: tree.Expr, scope: Scope) -> Variable:
    """Returns a hidden variable that holds the length of a variable-length array."""
    assert scope.frame
    variable, statement = make(scope, "", SIZE, length, 0, length.span)
    scope.frame.prelude.append(statement)
    return variable
