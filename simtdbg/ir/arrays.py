"""The array namespace over which `operations` writes each operation's meaning, and its numpy implementation.

The engine supplies a second implementation, which emits machine code.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

import numpy as np

from simtdbg.ir.scalars import Scalar

# One value per lane, with numpy's operators. Both sides of an operator have one type; a Python number
# takes the other side's.
Array = Any


class Namespace(Protocol):
    def type_of(self, a: Array) -> Scalar: ...

    def like(self, a: Array, value: float) -> Array:
        """Returns a constant with the type and shape of `a`."""

    def where(self, condition: Array, yes: Array, no: Array) -> Array: ...

    def cast(self, a: Array, target: Scalar) -> Array:
        """Converts as C does. A float must fit an integer target."""

    def bitcast(self, a: Array, target: Scalar) -> Array: ...

    def divide(self, a: Array, b: Array) -> Array:
        """Divides integers, rounding towards zero. It must not overflow or divide by zero."""

    def count_ones(self, a: Array) -> Array: ...

    def leading_zeros(self, a: Array) -> Array: ...

    def exact(self, name: str, *operands: Array) -> Array:
        """Applies a function of <math.h> that has one right answer, and that processors have instructions
        for.
        """

    def libm(self, name: str, *operands: Array) -> Array:
        """Applies any other function of <math.h>, from this system's C library."""


@cache
def libm_function(name: str, scalar: Scalar, arity: int) -> Callable[..., float]:
    library = ctypes.CDLL(None)
    real = ctypes.c_float if scalar is Scalar.F32 else ctypes.c_double
    return ctypes.CFUNCTYPE(real, *[real] * arity)((f"{name}f" if scalar is Scalar.F32 else name, library))


class NumpyNamespace:
    def type_of(self, a: Array) -> Scalar:
        return Scalar(a.dtype.name)

    def like(self, a: Array, value: float) -> Array:
        return np.full_like(a, value)

    def where(self, condition: Array, yes: Array, no: Array) -> Array:
        return np.where(condition, yes, no)

    def cast(self, a: Array, target: Scalar) -> Array:
        return a.astype(target.dtype)

    def bitcast(self, a: Array, target: Scalar) -> Array:
        return a.view(target.dtype)

    def divide(self, a: Array, b: Array) -> Array:
        return (a - np.fmod(a, b)) // b

    def count_ones(self, a: Array) -> Array:
        return np.bitwise_count(a)

    def leading_zeros(self, a: Array) -> Array:
        return np.array([8 * a.itemsize - value.bit_length() for value in a.tolist()])

    def libm(self, name: str, *operands: Array) -> Array:
        function = libm_function(name, self.type_of(operands[0]), len(operands))
        lanes = zip(*(operand.tolist() for operand in operands), strict=True)
        return np.array([function(*lane) for lane in lanes], operands[0].dtype)

    exact = libm
