"""Lowers a debugger's expression to a function that can read the variables of a stopped function."""

from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.lowering import expressions, prologues
from simtdbg.frontends.cuda.lowering.type_descriptions import is_object
from simtdbg.frontends.cuda.semantics.conversions import conversions
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.types import VOID, FunctionType, has_variable_length
from simtdbg.ir.code import Function, Side
from simtdbg.ir.expressions import CompiledExpression


def compile_expression(linker: Linker, expr: tree.Expr, stopped: Function | None) -> CompiledExpression:
    """Returns the lowered expression.

    It yields an address for an lvalue or an object, and otherwise a value.
    """
    e = linker.thunk("(expression)", stopped.side if stopped else Side.HOST, expr.span)
    e.homes = dict(linker.homes.get(stopped, {})) if stopped else {}
    e.unwinding = True
    is_bit_field = isinstance(expr, tree.Member) and bool(expr.bits)
    if (
        is_bit_field
        or isinstance(expr, tree.Candidates | tree.Assign | tree.Let)
        or has_variable_length(expr.type)
    ):
        expr = conversions.rvalue(expr)
    elif isinstance(expr.type, FunctionType):
        expr = conversions.rvalue(expr)
    elif isinstance(expr, tree.VariableRef) and isinstance(value := conversions.rvalue(expr), tree.Const):
        expr = expr if expr.variable in e.homes else value
    indirect = expr.category is not tree.PRVALUE or is_object(expr.type)
    result = conversions.address_of(conversions.materialized(expr)) if indirect else expr
    if result.type is not VOID:
        e.result = e.temporary(result.type, expr.span)
        expressions.fill(e, e.result, result)
    else:
        expressions.effect(e, result)
    prologues.leave(e, result.type, expr.span)
    linker.complete(e.function)
    return CompiledExpression(e.function, [], [], linker.describer.describe(expr.type), indirect)
