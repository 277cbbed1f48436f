"""Lowers arithmetic on `__int128` and `long double` to calls of support/wide.h.

No register is wide enough for them, so each is held like an object of two 64-bit words.
"""

from simtdbg.base.errors import UnsupportedError
from simtdbg.frontends.cuda.semantics.conversions import folding, invocation
from simtdbg.frontends.cuda.semantics.expressions import builtins
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    BOOL,
    DOUBLE,
    INT,
    LONG,
    LONG_DOUBLE,
    UNSIGNED_INT128,
    UNSIGNED_LONG,
    Type,
    is_float,
    is_wide,
)


def is_computed(expr: tree.Expr) -> bool:
    """Tells whether an expression is an operation or conversion that takes or gives a wide number."""
    if isinstance(expr, tree.Operate):
        return is_wide(expr.operands[0].type)
    return isinstance(expr, tree.Convert) and (is_wide(expr.type) or is_wide(expr.operand.type))


def expanded(expr: tree.Expr, library: Scope) -> tree.Expr:
    """Rewrites such an expression as a library call, or as simpler conversions that are expanded in turn."""
    if isinstance(expr, tree.Operate):
        return _call(library, f"__simt_wide_{expr.name}", expr.operands, expr)
    assert isinstance(expr, tree.Convert)
    operand, source, target, span = expr.operand, expr.operand.type.plain, expr.type.plain, expr.span
    if target is BOOL:
        return folding.operate("ne", BOOL, [operand, folding.convert(tree.Const(INT, span, 0), source)], span)
    if is_wide(source) and is_wide(target) and LONG_DOUBLE not in (source, target):
        return builtins.bitcast(target, operand, span)
    if (
        source is LONG_DOUBLE
        and is_float(target)
        and span.file.library
        and not span.file.name.endswith("wide.h")
    ):
        raise UnsupportedError("simtdbg's library lacks this function for 'long double'", span)
    if (widest := _widest(source)) is not source:
        return folding.convert(folding.convert(operand, widest), target)
    through = target if is_float(target) else UNSIGNED_INT128 if is_wide(target) else UNSIGNED_LONG
    converted = _call(library, "__simt_convert", [operand, tree.Const(through.pointer, span, 0)], expr)
    return folding.convert(converted, target)


def _widest(type: Type) -> Type:
    if type.scalar is None:
        return type
    return DOUBLE if type.scalar.is_float else LONG if type.scalar.is_signed else UNSIGNED_LONG


def _call(library: Scope, name: str, operands: list[tree.Expr], expr: tree.Expr) -> tree.Expr:
    call = invocation.call_library(library, name, operands, expr.span)
    assert isinstance(call, tree.Call)
    call.in_order = len(operands)
    return call
