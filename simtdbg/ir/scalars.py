"""The types of registers and of memory accesses."""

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

    @property
    def in_register(self) -> "Scalar":
        """The type of a register that holds this type."""
        if self.size >= 4:
            return self
        return Scalar.S32 if self.is_signed else Scalar.U32

    def wrap(self, value: int) -> int:
        """An integer reduced to this integer type's range."""
        value &= (1 << self.bits) - 1
        return value - (1 << self.bits) if self.is_signed and value >> self.bits - 1 else value

    def __str__(self) -> str:
        return self.name.lower()


POINTER = Scalar.U64
