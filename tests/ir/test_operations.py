"""The table's integer rows and saturating conversions, against Python's unbounded numbers."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simtdbg.ir.operations import FLOATS, INTEGERS, OPERATIONS


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def exact_results(a, b, bits):
    results = {name: getattr(operator, name)(a, b) for name in ("add", "sub", "mul", "xor", "lt", "ge", "eq")}
    results |= {"min": min(a, b), "max": max(a, b), "mulhi": a * b >> bits}
    return results | {"div": quotient(a, b) if b else -1, "rem": a - b * quotient(a, b) if b else -1}


def evaluate(name, scalar, *values):
    operation = OPERATIONS[name, scalar]
    operands = (np.array([value], kind.dtype) for value, kind in zip(values, operation.operands, strict=True))
    return operation.evaluate(*operands).item()


def numbers(scalar):
    limits = np.iinfo(scalar.dtype)
    return st.sampled_from([limits.min, limits.max, 0, 1, scalar.wrap(-1)]) | st.integers(
        limits.min, limits.max
    )


@pytest.mark.parametrize("scalar", INTEGERS, ids=str)
@settings(max_examples=150)
@given(data=st.data())
def test_integer_arithmetic_wraps_and_shifts_clamp(scalar, data):
    a, b, count = data.draw(numbers(scalar)), data.draw(numbers(scalar)), data.draw(st.integers(0, 70))
    for name, exact in exact_results(a, b, scalar.bits).items():
        assert evaluate(name, scalar, a, b) == scalar.wrap(int(exact)), name
    assert evaluate("shl", scalar, a, count) == scalar.wrap(a << count)
    assert evaluate("shr", scalar, a, count) == a >> count
    assert evaluate("shl_wrap", scalar, a, count) == scalar.wrap(a << count % scalar.bits)


@pytest.mark.parametrize("source", FLOATS, ids=str)
@given(data=st.data())
def test_conversions_to_integers_truncate_and_saturate(source, data):
    edges = [sign * 2.0**power for sign in (1, -1) for power in (31, 32, 63, 64)]
    value = data.draw(st.sampled_from(edges) | st.floats(width=source.bits, allow_nan=False))
    for target in INTEGERS:
        limits = np.iinfo(target.dtype)
        assert evaluate(f"to_{target}", source, value) == math.trunc(min(max(value, limits.min), limits.max))
