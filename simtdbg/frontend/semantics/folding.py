"""Building scalar operations, and working them out where their operands are constants."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simtdbg.frontend.semantics import tree
from simtdbg.frontend.semantics.types import BOOL, SIZE, VOID, Type
from simtdbg.frontend.syntax.literals import to_single
from simtdbg.ir.operations import OPERATIONS, Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.source import Span

# These mean in Python what they mean in the table of operations, and numpy is far slower on one value.
_PLAIN: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def fit(value: float, scalar: Scalar) -> float:
    if not scalar.is_float:
        return scalar.wrap(int(value))
    return to_single(value) if scalar is Scalar.F32 else float(value)


def compute(operation: Operation, values: Sequence[float]) -> float:
    if plain := _PLAIN.get(operation.name):
        return fit(plain(*values), operation.result)
    arrays = (np.array([value], type.dtype) for value, type in zip(values, operation.operands, strict=True))
    result: float = operation.evaluate(*arrays)[0].item()
    return result


def operate(name: str, type: Type, operands: list[tree.Expr], span: Span) -> tree.Expr:
    scalar = operands[0].type.scalar
    values = [operand.value for operand in operands if isinstance(operand, tree.Const)]
    if scalar and type.scalar and len(values) == len(operands):
        operation = OPERATIONS[name, scalar.in_register]
        values = [fit(value, wanted) for value, wanted in zip(values, operation.operands, strict=True)]
        # A fault must happen when the program runs, and host and device disagree on long shifts.
        faults = operation.divides and not values[1]
        if not faults and not (name in ("shl", "shr") and values[1] >= operation.type.bits):
            return tree.Const(type, span, fit(compute(operation, values), type.scalar))
    return tree.Operate(type, span, name, operands)


def convert(expr: tree.Expr, type: Type) -> tree.Expr:
    """A scalar prvalue as another scalar type, without asking whether C++ allows that."""
    type = type.plain
    if expr.type is type:
        return expr
    if isinstance(expr, tree.Const) and type.scalar:
        value = _converted(expr.value, type, type.scalar)
        if value is not None:
            return tree.Const(type, expr.span, value)
    return tree.Convert(type, expr.span, expr)


def _converted(value: float, type: Type, scalar: Scalar) -> float | None:
    if type is BOOL:
        return int(value != 0)
    if isinstance(value, int):
        if scalar is Scalar.F32 and abs(value) >> 53:
            return compute(OPERATIONS["to_f32", Scalar.S64 if value < 0 else Scalar.U64], [value])
    elif not scalar.is_float and not (abs(value) < 2.0**64 and scalar.wrap(int(value)) == int(value)):
        return None  # out of range, where host and device disagree
    return fit(value, scalar)


def choose(
    type: Type, span: Span, condition: tree.Expr, yes: tree.Expr, no: tree.Expr, hidden: bool
) -> tree.Expr:
    if isinstance(condition, tree.Const):
        chosen = yes if condition.value else no
        if isinstance(chosen, tree.Const):
            return tree.Const(type, span, chosen.value)
        if chosen.category is tree.PRVALUE:
            return chosen
        if chosen.type is type:
            return replace(chosen, declared=None) if chosen.declared else chosen
        return tree.Member(type, span, chosen, category=chosen.category)
    return tree.Conditional(type, span, condition, yes, no, hidden, category=yes.category)


def size(value: int, span: Span) -> tree.Const:
    return tree.Const(SIZE, span, value)


def nothing(span: Span) -> tree.Expr:
    return tree.Const(VOID, span, 0)


def sequence(*steps: tree.Expr) -> tree.Expr:
    """Each in turn; the result is the last."""
    result = steps[-1]
    for step in reversed(steps[:-1]):
        result = tree.Let(result.type, result.span, None, step, result, category=result.category)
    return result


def let(value: tree.Expr, use: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    """Evaluates a scalar or a glvalue once, for `use` to mention as often as it likes."""
    if isinstance(value, tree.Const):
        return use(value)
    slot = tree.Slot(value.type, value.span, category=value.category)
    body = use(slot)
    return tree.Let(body.type, body.span, slot, value, body, category=body.category)
