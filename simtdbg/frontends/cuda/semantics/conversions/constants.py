"""Evaluates expressions where C++ requires a constant. What did not fold is lowered and interpreted."""

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.frontends.cuda.constexpr.interpreter import NotConstant
from simtdbg.frontends.cuda.semantics.conversions import conversions, deduction
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import Class, Enum, Value, is_float, is_integer, is_scalar


def _integral(expr: tree.Expr) -> tree.Expr:
    expr = conversions.scalar_value(expr)
    if not is_integer(expr.type) and not isinstance(expr.type, Enum):
        raise CompileError(f"an integer is needed here, not '{expr.type}'", expr.span)
    return expr


def evaluated(expr: tree.Expr, scope: Scope) -> tree.Expr:
    return expr if isinstance(expr, tree.Const) else scope.program.evaluate(expr)


def integer(expr: tree.Expr, scope: Scope) -> int:
    value = evaluated(_integral(expr), scope)
    assert isinstance(value, tree.Const)
    return int(value.value)


def try_integer(expr: tree.Expr, scope: Scope) -> int | None:
    """Returns the value of an integer expression, or None if it is not a constant."""
    try:
        return integer(expr, scope)
    except NotConstant:
        return None


def read_integer(r: Reader) -> int:
    return integer(r.analyzer.read_expression(r, ExpressionKind.CONDITIONAL), r.scope)


def template_value(expr: tree.Expr, scope: Scope) -> Value:
    """Returns a constant as a non-type template argument."""
    if isinstance(expr, tree.Candidates):
        function = deduction.require_only_function(expr)
        return Value(function.type.pointer, function)
    expr = conversions.scalar_value(expr)
    if isinstance(expr, tree.AddressOf) and isinstance(expr.operand, tree.VariableRef):
        return Value(expr.type, expr.operand.variable)
    if isinstance(expr, tree.AddressOf) and isinstance(expr.operand, tree.FunctionRef):
        return Value(expr.type, expr.operand.function)
    if scope.program.standard >= 2020 and (is_float(expr.type) or isinstance(expr.type, Class)):
        raise UnsupportedError(f"a C++20 template argument of type '{expr.type}'", expr.span)
    if is_float(expr.type) or not is_scalar(expr.type):
        raise CompileError(f"a template argument cannot have type '{expr.type}'", expr.span)
    value = evaluated(expr, scope)
    if isinstance(value, tree.Const):
        return Value(expr.type, int(value.value))
    raise UnsupportedError("a computed pointer as a template argument", expr.span)
