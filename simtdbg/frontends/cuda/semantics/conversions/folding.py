"""Builds the tree's scalar operations, and folds those whose operands are constants."""

from collections.abc import Callable
from dataclasses import replace

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.constexpr.arithmetic import compute, truncated
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.types import BOOL, SIZE, VOID, Type
from simtdbg.ir.operations import OPERATIONS, Mode, Operation
from simtdbg.ir.scalars import Scalar

_LEAST_NORMAL = 2.0**-126


def operate(name: str, type: Type, operands: list[tree.Expr], span: Span) -> tree.Expr:
    """Builds an arithmetic operation, or its value if that is known."""
    scalar = operands[0].type.scalar
    values = [operand.value for operand in operands if isinstance(operand, tree.Const)]
    if scalar and type.scalar and len(values) == len(operands):
        operation = OPERATIONS[name, scalar.in_register]
        bits = [wanted.bits_of(value) for value, wanted in zip(values, operation.operands, strict=True)]
        # A fault must happen when the program runs.
        if not operation.faults(bits, operation.modes):
            result = operation.result.from_bits(compute(operation, bits))
            if not _depends_on_side(operation, values, result):
                return tree.Const(type, span, type.scalar.fit(result))
    return tree.Operate(type, span, name, operands)


def _depends_on_side(operation: Operation, values: list[float], result: float) -> bool:
    """Tells whether host and device may disagree: on a long shift, a NaN or a subnormal float."""
    if operation.name in ("shl", "shr"):
        return not 0 <= values[1] < operation.type.bits
    if operation.type is not Scalar.F32 or operation.sign_only:
        return False
    is_subnormal = any(0 < abs(value) < _LEAST_NORMAL for value in (*values, result))
    return is_subnormal or (result != result and Mode.DEVICE_NAN in operation.modes)


def convert(expr: tree.Expr, type: Type) -> tree.Expr:
    """Converts a scalar prvalue to another scalar type, without checking that C++ allows it."""
    type = type.plain
    if expr.type is type:
        return expr
    if isinstance(expr, tree.Const) and type.scalar:
        value = _converted(expr.value, type, type.scalar)
        if value is not None:
            return tree.Const(type, expr.span, value)
    return tree.Convert(type, expr.span, expr)


def _converted(value: float, type: Type, scalar: Scalar) -> float | None:
    """Converts a constant. Returns None for a float outside an integer's range, where the sides disagree."""
    if type is BOOL:
        return int(value != 0)
    if not isinstance(value, int):
        return scalar.fit(value) if scalar.is_float else truncated(scalar, value)
    if scalar is Scalar.F32:
        source = Scalar.S64 if value < 0 else Scalar.U64
        return scalar.from_bits(compute(OPERATIONS["to_f32", source], [source.bits_of(value)]))
    return scalar.fit(value)


def choose(
    type: Type, span: Span, condition: tree.Expr, yes: tree.Expr, no: tree.Expr, hidden: bool
) -> tree.Expr:
    """Builds a conditional expression, or picks its arm if the condition is a constant."""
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
    """Returns a void expression that does nothing."""
    return tree.Const(VOID, span, 0)


def sequence(*steps: tree.Expr) -> tree.Expr:
    """Returns an expression that evaluates the steps in order and yields the last."""
    result = steps[-1]
    for step in reversed(steps[:-1]):
        result = tree.Let(result.type, result.span, None, step, result, category=result.category)
    return result


def let(value: tree.Expr, use: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    """Evaluates a scalar or a glvalue once, so that `use` can mention it many times."""
    if isinstance(value, tree.Const):
        return use(value)
    slot = tree.Slot(value.type, value.span, category=value.category)
    body = use(slot)
    return tree.Let(body.type, body.span, slot, value, body, category=body.category)
