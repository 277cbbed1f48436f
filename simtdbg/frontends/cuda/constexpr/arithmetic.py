"""The IR's operations on single Python numbers, for constant folding and the interpreter.

They give the same results as the IR's table of operations, which goes through numpy and takes ten to fifty
times as long on one number.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from simtdbg.ir.operations import Mode, Operation
from simtdbg.ir.scalars import Scalar

# Computes a result that is not yet fitted to its type, or None to leave an unusual case to the IR's table.
Plain = Callable[..., Any]

_OPERATORS: dict[str, Plain] = {
    **{name: getattr(operator, name) for name in "add sub mul neg xor eq ne lt le gt ge".split()},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "merge": lambda old, new, mask: (old & ~mask) | (new & mask),
}


def _quotient(a: int, b: int) -> int | None:
    return (a // b if (a < 0) == (b < 0) else -(-a // b)) if b else None


def _remainder(a: int, b: int) -> int | None:
    return (a % abs(b) if a >= 0 else -(-a % abs(b))) if b else None


def truncated(target: Scalar, value: float) -> int | None:
    """Converts a float to an integer type. Returns None if it does not fit."""
    return int(value) if abs(value) < 2.0**64 and target.wrap(int(value)) == int(value) else None


def _conversion(source: Scalar, target: Scalar) -> Plain:
    if not target.is_float:
        return partial(truncated, target) if source.is_float else target.wrap
    if source.is_float or target is Scalar.F64:
        return float
    # Going through a double would round twice.
    return lambda value: None if abs(value) >> 53 else float(value)


@cache
def plain(operation: Operation) -> Plain:
    """Returns the Python function that computes an operation."""
    name, bits = operation.name, operation.type.bits
    if target := operation.converts_to:
        return _conversion(operation.type, target)
    by_type: dict[str, Plain] = {
        "div": (lambda a, b: a / b if b else None) if operation.type.is_float else _quotient,
        "rem": _remainder,
        "shl": lambda a, count: a << min(count, bits),
        "shr": operator.rshift,
        "shl_wrap": lambda a, count: a << (count % bits),
        "shr_wrap": lambda a, count: a >> (count % bits),
    }
    return (_OPERATORS | by_type).get(name, lambda *_: None)


def compute(operation: Operation, operands: Sequence[int], mode: Mode = Mode.NONE) -> int:
    """Returns the result of an operation. It and the operands are bits."""
    values = [type.from_bits(bits) for bits, type in zip(operands, operation.operands, strict=True)]
    result = None if Mode.FLUSH_TO_ZERO in mode else plain(operation)(*values)
    if result is None or result != result:  # which NaN it is depends on the mode
        return operation.evaluate_bits(operands, mode)
    return operation.result.bits_of(result)
