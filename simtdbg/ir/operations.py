"""The table of arithmetic operations: name, types, meaning and execution pipe.

A meaning is a function over an array namespace. On numpy arrays it folds constants and serves as the
reference; on symbolic values it emits the engine's vector code. It must be total: idle lanes hold garbage.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from simtdbg.ir.arrays import Array, Namespace, NumpyNamespace
from simtdbg.ir.scalars import Scalar

S8, U8, S16, U16, S32, U32, S64, U64, F32, F64 = Scalar
INTEGERS = (S32, U32, S64, U64)
FLOATS = (F32, F64)
NUMBERS = INTEGERS + FLOATS

Meaning = Callable[..., Array]


class Pipe(Enum):
    """The kind of unit that runs an operation."""

    INTEGER = auto()
    SHIFT = auto()
    MULTIPLY = auto()  # of integers
    FLOAT = auto()
    CONVERT = auto()
    SPECIAL = auto()  # division, roots and transcendentals


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    type: Scalar  # of the first operand
    operands: tuple[Scalar, ...]
    result: Scalar
    meaning: Meaning
    pipe: Pipe
    divides: bool = False  # a zero second operand is a fault
    tolerant: bool = False  # its first operand may be uninitialised
    sign_only: bool = False  # it changes nothing but a sign bit, so a NaN keeps its payload
    by_lane: bool = False  # it has no vector form, so idle lanes are worth skipping

    def evaluate(self, *operands: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        with np.errstate(all="ignore"):
            return np.asarray(self.meaning(NumpyNamespace(), *operands)).astype(self.result.dtype)

    def __str__(self) -> str:
        return f"{self.name}.{self.type}"


OPERATIONS: dict[tuple[str, Scalar], Operation] = {}


def _define(
    name: str,
    types: Iterable[Scalar],
    meaning: Meaning,
    pipe: Pipe | None = None,
    *,
    more: tuple[Scalar | None, ...] = (None,),
    result: Scalar | None = None,
    **traits: bool,
) -> None:
    """Adds an operation for each of the types.

    `more` lists the operands after the first; there and as `result`, None means the first operand's type.
    """
    for own in types:
        operands = (own, *(other or own for other in more))
        unit = pipe or (Pipe.FLOAT if own.is_float else Pipe.INTEGER)
        OPERATIONS[name, own] = Operation(name, own, operands, result or own, meaning, unit, **traits)


def _quotient(xp: Namespace, a: Array, b: Array) -> Array:
    own = xp.type_of(a)
    if own.size == 4:  # exact in a double, which unlike integer division has vector instructions
        ratio = xp.cast(a, F64) / xp.cast(xp.where(b == 0, xp.like(b, 1), b), F64)
        whole = xp.exact("trunc", ratio)  # and of the conversions, only that to `int` has them
        return xp.cast(xp.cast(xp.where(whole < 2.0**31, whole, whole - 2.0**32), S32), own)
    if not own.is_signed:
        return xp.divide(a, xp.where(b == 0, xp.like(b, 1), b))
    return xp.where(b == -1, -a, xp.divide(a, xp.where((b == 0) | (b == -1), xp.like(b, 1), b)))


def _divide(xp: Namespace, a: Array, b: Array) -> Array:
    return xp.where(b == 0, ~xp.like(a, 0), _quotient(xp, a, b))


def _remainder(xp: Namespace, a: Array, b: Array) -> Array:
    return xp.where(b == 0, ~xp.like(a, 0), a - _quotient(xp, a, b) * b)


def _multiply_high(xp: Namespace, a: Array, b: Array) -> Array:
    own = xp.type_of(a)
    if own.size == 4:
        wide = S64 if own.is_signed else U64
        return xp.cast(xp.cast(a, wide) * xp.cast(b, wide) >> 32, own)
    low_a, low_b, high_a, high_b = a & 0xFFFFFFFF, b & 0xFFFFFFFF, a >> 32, b >> 32
    middle = high_a * low_b + (low_a * low_b >> 32 & 0xFFFFFFFF)
    return high_a * high_b + (middle >> 32) + (low_a * high_b + (middle & 0xFFFFFFFF) >> 32)


def _wrapped_count(xp: Namespace, a: Array, count: Array) -> Array:
    own = xp.type_of(a)
    return xp.cast(count & own.bits - 1, own)


def _shift_left(xp: Namespace, a: Array, count: Array) -> Array:
    return xp.where(count < xp.type_of(a).bits, a << _wrapped_count(xp, a, count), xp.like(a, 0))


def _shift_right(xp: Namespace, a: Array, count: Array) -> Array:
    own = xp.type_of(a)
    emptied = a >> own.bits - 1 if own.is_signed else xp.like(a, 0)
    return xp.where(count < own.bits, a >> _wrapped_count(xp, a, count), emptied)


def _as_bits(xp: Namespace, a: Array) -> Array:
    return xp.bitcast(a, S32 if xp.type_of(a) is F32 else S64)


def _float_extreme(xp: Namespace, a: Array, b: Array, *, least: bool) -> Array:
    """Returns the minimum or the maximum. A NaN operand is ignored, and -0 counts as less than +0."""
    bits_a, bits_b = _as_bits(xp, a), _as_bits(xp, b)
    tie = xp.bitcast(bits_a | bits_b if least else bits_a & bits_b, xp.type_of(a))
    return xp.where(a == b, tie, xp.where((a < b if least else a > b) | (b != b), a, b))


def _float_to_integer(xp: Namespace, a: Array, *, target: Scalar) -> Array:
    """Truncates and saturates, and turns NaN into what a GPU does."""
    limits = np.iinfo(target.dtype)
    too_large, too_small = a >= float(limits.max + 1), a <= float(limits.min)
    whole = xp.cast(xp.where(too_large | too_small | (a != a), xp.like(a, 0), a), target)
    for_nan = 0 if xp.type_of(a).size == target.size == 4 else target.wrap(1 << target.bits - 1)
    whole = xp.where(too_small, xp.like(whole, limits.min), whole)
    whole = xp.where(too_large, xp.like(whole, limits.max), whole)
    return xp.where(a != a, xp.like(whole, for_nan), whole)


def _convert(xp: Namespace, a: Array, *, target: Scalar) -> Array:
    return xp.cast(xp.cast(a, target), target.in_register)


def _from_half(xp: Namespace, bits: Array) -> Array:
    magnitude = (bits & 0x7FFF) << 13
    finite = xp.bitcast(xp.bitcast(magnitude, F32) * 2.0**112, U32)
    return xp.bitcast(
        xp.where(magnitude >= 0x0F800000, finite | 0x7F800000, finite) | (bits & 0x8000) << 16, F32
    )


def _to_16_bits(xp: Namespace, a: Array, *, fraction: int, bias: int) -> Array:
    """Rounds to a 16-bit float, by adding a power of two that makes the hardware drop the right bits."""
    size, top = xp.exact("fabs", xp.cast(a, F64)), 2.0 ** (bias + 1)
    size = xp.where(size < top, size, xp.like(size, top))
    exponent = xp.bitcast(size, U64) >> 52
    exponent = xp.where(exponent < 1024 - bias, xp.like(exponent, 1024 - bias), exponent)
    steps = xp.bitcast(size + xp.bitcast(exponent + (52 - fraction) << 52, F64), U64) & 0xFFFF
    bits = (exponent - (1024 - bias) << fraction) + steps | xp.bitcast(xp.cast(a, F64), U64) >> 48 & 0x8000
    return xp.cast(xp.where(a != a, xp.like(bits, 0x7FFF), bits), U32)


def _call_exact(name: str, xp: Namespace, *operands: Array) -> Array:
    return xp.exact(name, *operands)


def _call_libm(name: str, xp: Namespace, *operands: Array) -> Array:
    return xp.libm(name, *operands)


_define("add", NUMBERS, lambda xp, a, b: a + b)
_define("sub", NUMBERS, lambda xp, a, b: a - b)
_define("neg", NUMBERS, lambda xp, a: -a, more=(), sign_only=True)
_define("mul", INTEGERS, lambda xp, a, b: a * b, Pipe.MULTIPLY)
_define("mul", FLOATS, lambda xp, a, b: a * b)
_define("mulhi", INTEGERS, _multiply_high, Pipe.MULTIPLY)
for _name, _meaning in (("div", _divide), ("rem", _remainder)):
    _define(_name, (S32, U32), _meaning, Pipe.SPECIAL, divides=True)
    _define(_name, (S64, U64), _meaning, Pipe.SPECIAL, divides=True, by_lane=True)
_define("div", FLOATS, lambda xp, a, b: a / b, Pipe.SPECIAL)
_define("min", INTEGERS, lambda xp, a, b: xp.where(a < b, a, b))
_define("max", INTEGERS, lambda xp, a, b: xp.where(a > b, a, b))
_define("min", FLOATS, partial(_float_extreme, least=True))
_define("max", FLOATS, partial(_float_extreme, least=False))
_define("abs", (S32, S64), lambda xp, a: xp.where(a < 0, -a, a), more=())
_define("abs", FLOATS, partial(_call_exact, "fabs"), more=(), sign_only=True)

_define("and", INTEGERS, lambda xp, a, b: a & b)
_define("or", INTEGERS, lambda xp, a, b: a | b)
_define("xor", INTEGERS, lambda xp, a, b: a ^ b)
_define("not", INTEGERS, lambda xp, a: ~a, more=())
_define("popc", (U32, U64), lambda xp, a: xp.count_ones(a), Pipe.SHIFT, more=(), result=S32)
_define("clz", (U32, U64), lambda xp, a: xp.leading_zeros(a), Pipe.SHIFT, more=(), result=S32)
# A bit-field store: the bits of `new` under `mask` replace those of `old`.
_define(
    "merge", (U32, U64), lambda xp, old, new, mask: old & ~mask | new & mask, more=(None, None), tolerant=True
)

# A GPU clamps a shift's count; the host's processor wraps it.
_define("shl", INTEGERS, _shift_left, Pipe.SHIFT, more=(U32,))
_define("shr", INTEGERS, _shift_right, Pipe.SHIFT, more=(U32,))
_define("shl_wrap", INTEGERS, lambda xp, a, n: a << _wrapped_count(xp, a, n), Pipe.SHIFT, more=(U32,))
_define("shr_wrap", INTEGERS, lambda xp, a, n: a >> _wrapped_count(xp, a, n), Pipe.SHIFT, more=(U32,))

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_define("eq", NUMBERS, lambda xp, a, b: a == b, result=S32)
_define("ne", NUMBERS, lambda xp, a, b: a != b, result=S32)
_define("lt", NUMBERS, lambda xp, a, b: a < b, result=S32)
_define("le", NUMBERS, lambda xp, a, b: a <= b, result=S32)
_define("gt", NUMBERS, lambda xp, a, b: a > b, result=S32)
_define("ge", NUMBERS, lambda xp, a, b: a >= b, result=S32)

# What `atomicInc` and `atomicDec` store.
_define("inc", (U32,), lambda xp, a, top: xp.where(a >= top, xp.like(a, 0), a + 1))
_define("dec", (U32,), lambda xp, a, top: xp.where((a == 0) | (a > top), top, a - 1))

# Conversions are named for their result: `to_f32.s32`. Between integers of one width none is needed.
for _target in (S8, U8, S16, U16):
    _define(f"to_{_target}", INTEGERS, partial(_convert, target=_target), more=(), result=_target.in_register)
for _target in INTEGERS:
    _others = [other for other in INTEGERS if other.size != _target.size]
    _define(f"to_{_target}", _others, partial(_convert, target=_target), more=(), result=_target)
    _saturate = partial(_float_to_integer, target=_target)
    _define(f"to_{_target}", FLOATS, _saturate, Pipe.CONVERT, more=(), result=_target)
for _target in FLOATS:
    _others = [other for other in NUMBERS if other is not _target]
    _define(
        f"to_{_target}", _others, partial(_convert, target=_target), Pipe.CONVERT, more=(), result=_target
    )

_define("fma", FLOATS, partial(_call_exact, "fma"), more=(None, None))
_define("copysign", FLOATS, partial(_call_exact, "copysign"), sign_only=True)
_define("sqrt", FLOATS, partial(_call_exact, "sqrt"), Pipe.SPECIAL, more=())
for _name in ("floor", "ceil", "trunc", "rint", "round"):
    _define(_name, FLOATS, partial(_call_exact, _name), Pipe.CONVERT, more=())

for _name in (
    "exp exp2 expm1 log log2 log10 log1p cbrt erf erfc tgamma lgamma "
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
).split():
    _define(_name, FLOATS, partial(_call_libm, _name), Pipe.SPECIAL, more=(), by_lane=True)
for _name in ("pow", "atan2", "hypot", "fmod", "remainder", "nextafter"):
    _define(_name, FLOATS, partial(_call_libm, _name), Pipe.SPECIAL, by_lane=True)

# The 16-bit floats are held as their bits.
_define("from_half", (U32,), _from_half, Pipe.FLOAT, more=(), result=F32)
_define("to_half", FLOATS, partial(_to_16_bits, fraction=10, bias=15), Pipe.FLOAT, more=(), result=U32)
_define("to_bfloat16", FLOATS, partial(_to_16_bits, fraction=7, bias=127), Pipe.FLOAT, more=(), result=U32)
