"""Arithmetic on single numbers, against the table of operations on numpy."""

import math
from decimal import Decimal

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from simtdbg.frontends.cuda.constexpr import arithmetic
from simtdbg.ir.operations import OPERATIONS, Mode
from simtdbg.ir.scalars import Scalar, nearest_single

PLAIN = [one for one in OPERATIONS.values() if arithmetic.plain(one)(*[1] * len(one.operands)) is not None]


def numbers(scalar):
    if scalar.is_float:
        edges = [sign * 2.0**power for sign in (1, -1) for power in (0, 31, 32, 63, 64, 127)]
        return st.sampled_from([0.0, -0.0, math.inf, math.nan, *edges]) | st.floats(width=scalar.bits)
    limits = np.iinfo(scalar.dtype)
    edges = [limits.min, limits.max, scalar.wrap(-1), scalar.wrap((1 << 60) + (1 << 36) + 1)]
    return st.sampled_from(edges) | st.integers(0, 70) | st.integers(limits.min, limits.max)


@settings(max_examples=150)
@given(st.fixed_dictionaries({scalar: st.tuples(*[numbers(scalar)] * 3) for scalar in Scalar}))
def test_plain_operations_mean_what_the_table_says(drawn):
    assert {"div", "rem", "shl", "to_f32", "to_u8", "merge"} <= {one.name for one in PLAIN}
    for operation in PLAIN:
        values = [drawn[scalar][n] for n, scalar in enumerate(operation.operands)]
        bits = [scalar.bits_of(value) for scalar, value in zip(operation.operands, values, strict=True)]
        for mode in (Mode.NONE, operation.modes, operation.modes & Mode.DEVICE_NAN):
            assert arithmetic.compute(operation, bits, mode) == operation.evaluate_bits(bits, mode), (
                str(operation),
                values,
            )


@given(st.floats(0, width=32, allow_infinity=False))
def test_digits_beside_a_tie_round_to_their_own_side(below):
    with np.errstate(over="ignore"):
        above = float(np.nextafter(np.float32(below), np.float32(np.inf)))
    tie = f"{Decimal((below + min(above, 2.0**128)) / 2):.200f}"
    just_under = str(int(tie.replace(".", "")) - 1) + "e-200"
    assert (nearest_single(just_under), nearest_single(tie + "1")) == (below, above)
    assert nearest_single(tie) == (above if np.float32(below).view("u4") % 2 else below)
