"""Constant folding and algebraic identities, which `propagation` applies."""

from collections.abc import Sequence

from simtdbg.ir.operations import OPERATIONS, Mode, Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Operand


def evaluate(operation: Operation, operands: Sequence[Operand], mode: Mode = Mode.NONE) -> Constant | None:
    """Returns the result if all operands are constants.

    A division by zero and an overflow are left for the engine to report.
    """
    bits = [operand.bits for operand in operands if type(operand) is Constant]
    if len(bits) < len(operands) or operation.faults(bits, mode):
        return None
    return Constant(operation.result, operation.evaluate_bits(bits, mode))


def unchanged_operand(operation: Operation, operands: Sequence[Operand]) -> Operand | None:
    """Returns the `x` of `x + 0`, `1 * x` and the like."""
    neutral = operation.neutral
    if neutral is None or operation.type.is_float:
        return None
    left, right = operands
    if type(right) is Constant and right.bits == neutral:
        return left
    return right if type(left) is Constant and left.bits == neutral and operation.commutative else None


def without_division(operation: Operation, divisor: Operand) -> tuple[Operation, Constant] | None:
    """Returns the shift or mask that does an unsigned division or remainder by a power of two."""
    if operation.type.is_signed or not isinstance(divisor, Constant) or divisor.bits.bit_count() != 1:
        return None
    if operation.name == "rem":
        return OPERATIONS["and", operation.type], Constant(operation.type, divisor.bits - 1)
    return OPERATIONS["shr_wrap", operation.type], Constant(Scalar.U32, divisor.bits.bit_length() - 1)


def opposite(comparison: Operation) -> Operation | None:
    """Returns the negated comparison.

    An order of floats has none, since with a NaN both `<` and `>=` are false.
    """
    if comparison.type.is_float and comparison.name not in ("eq", "ne"):
        return None
    return OPERATIONS[comparison.opposite, comparison.type]
