"""The types of registers and of memory accesses."""

import math
import struct
from enum import Enum

import numpy as np


class Scalar(Enum):
    """A machine type.

    Registers are 32 or 64 bits wide. The narrow types exist only in memory: a load extends them and a
    store cuts them. An operation's type, not its operands', says how their bits are read, so a change of
    signedness needs no instruction. A pointer is a U64, and a `bool` is a U8 that holds 0 or 1.
    """

    S8 = "int8"
    U8 = "uint8"
    S16 = "int16"
    U16 = "uint16"
    S32 = "int32"
    U32 = "uint32"
    S64 = "int64"
    U64 = "uint64"
    F32 = "float32"
    F64 = "float64"

    def __init__(self, numpy_name: str) -> None:
        self.dtype = np.dtype(numpy_name)
        self.size: int = self.dtype.itemsize
        self.bits = 8 * self.size
        self.is_float = self.dtype.kind == "f"
        self.is_signed = self.dtype.kind == "i"
        self._mask = (1 << self.bits) - 1
        self._lowest = -(1 << self.bits - 1) * self.is_signed
        self._format = "<" + self.dtype.char

    @property
    def in_register(self) -> "Scalar":
        """The type of a register that holds this type."""
        if self.size >= 4:
            return self
        return Scalar.S32 if self.is_signed else Scalar.U32

    def wrap(self, value: int) -> int:
        """Reduces an integer to this integer type's range."""
        return (value - self._lowest & self._mask) + self._lowest

    def from_bits(self, bits: int) -> float:
        """Returns the value that these bits stand for, as an `int` for the integer types."""
        if not self.is_float:
            return self.wrap(bits)
        return float(struct.unpack(self._format, bits.to_bytes(self.size, "little"))[0])

    def bits_of(self, value: float) -> int:
        """Returns the bits of the value, once it is wrapped or rounded to this type, as an
        unsigned number.
        """
        if not self.is_float:
            return int(value) & self._mask
        try:
            return int.from_bytes(struct.pack(self._format, value), "little")
        except OverflowError:
            return self.bits_of(math.inf if value > 0 else -math.inf)

    def fit(self, value: float) -> float:
        return self.from_bits(self.bits_of(value))

    def __str__(self) -> str:
        return self.name.lower()


POINTER = Scalar.U64


def nearest_single(digits: str) -> float:
    """Rounds a decimal literal to a `float`.

    Rounding to a double first can land on a tie, which the digits then decide.
    """
    double = float(digits)
    step = 2.0 ** max(math.frexp(double)[1] - 24, -149)
    if double / step % 1 == 0.5:
        from decimal import Decimal  # rarely needed, and slow to import

        double += step / 2 * int(Decimal(digits).compare(Decimal(double)))
    return Scalar.F32.fit(double)
