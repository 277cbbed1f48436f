"""Describes the vectors and matrices that a library call works on, and converts their elements."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtdbg.base.errors import UnsupportedError

Values = NDArray[Any]


class Type(IntEnum):
    """The values of `cudaDataType` that simtdbg computes with."""

    R_32F = 0
    R_64F = 1
    R_16F = 2
    R_8I = 3
    C_32F = 4
    C_64F = 5
    R_8U = 8
    R_32I = 10
    R_32U = 12
    R_16BF = 14
    R_64I = 24
    R_64U = 26

    @classmethod
    def _missing_(cls, value: object) -> None:
        raise UnsupportedError(f"a library call on elements of the cudaDataType {value}")

    def __str__(self) -> str:
        return f"CUDA_{self.name}"

    @property
    def stored(self) -> np.dtype[Any]:
        return np.dtype(_STORED[self])

    @property
    def size(self) -> int:
        return self.stored.itemsize

    @property
    def is_complex(self) -> bool:
        return self.name[0] == "C"

    @property
    def real(self) -> "Type":
        return Type[f"R{self.name[1:]}"]

    def decode(self, stored: Values) -> Values:
        """Returns a copy in double precision, in which every call computes."""
        if self is Type.R_16BF:
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.complex128 if self.is_complex else np.float64)

    def encode(self, values: Values) -> Values:
        if self is Type.R_16BF:
            return (shortened(values, BFLOAT_BITS).view(np.uint32) >> 16).astype(np.uint16)
        if self.stored.kind in "iu":
            return np.asarray(values).astype(np.int64).astype(self.stored)
        return np.asarray(values).astype(self.stored)


_STORED = dict(zip(Type, "f4 f8 f2 i1 c8 c16 u1 i4 u4 u2 i8 u8".split(), strict=True))
BFLOAT_BITS, TF32_BITS = 7, 10  # of the fraction


def shortened(values: Values, fraction_bits: int) -> Values:
    """Returns floats that are rounded to the nearest with this many bits of fraction."""
    floats, dropped = np.asarray(values, np.float32), 23 - fraction_bits
    bits = floats.view(np.uint32)
    rounded = (bits + ((1 << dropped - 1) - 1) + (bits >> dropped & 1)) >> dropped << dropped
    return np.where(np.isnan(floats), np.uint32(0x7FFF_FFFF), rounded).view(np.float32)


class Operation(IntEnum):
    """`cublasOperation_t`."""

    N = 0
    T = 1
    C = 2


class Triangle(NamedTuple):
    """The half of a matrix that is stored. The other is zero, unless the matrix is symmetric."""

    is_upper: bool
    is_symmetric: bool = False
    has_unit_diagonal: bool = False  # which is not stored either


class Array(NamedTuple):
    """Elements in the program's memory. The first axis is the batch."""

    description: str  # for findings, such as "3 x 4 matrix A (lda = 3)"
    pointer: int
    type: Type
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    operation: Operation = Operation.N  # what is applied to the last two axes after reading
    triangle: Triangle | None = None
    is_indirect: bool = False  # `pointer` leads to a pointer for each member of the batch
    may_be_on_host: bool = False  # or on another device

    @property
    def rows(self) -> int:
        """How many rows it has after its operation."""
        return self.shape[-1 if self.operation else -2]

    @property
    def columns(self) -> int:
        return self.shape[-2 if self.operation else -1]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.type.size

    def batched(self, count: int, stride: int | None) -> "Array":
        """Returns a batch of such arrays. Without a stride, they are reached through pointers."""
        where = "through pointers" if stride is None else f"{stride:,} elements apart"
        return self._replace(
            description=self.description + (f" in a batch of {count:,} {where}" if count != 1 else ""),
            shape=(count, *self.shape[1:]),
            strides=(stride or 0, *self.strides[1:]),
            is_indirect=stride is None,
        )

    def members(self, start: int, count: int) -> "Array":
        """Returns a part of the batch."""
        step = 8 if self.is_indirect else self.strides[0] * self.type.size
        shape = (min(count, self.shape[0] - start), *self.shape[1:])
        return self._replace(pointer=self.pointer + start * step, shape=shape)


def vector(name: str, pointer: int, type: Type, length: int, step: int = 1) -> Array:
    """Returns a vector as a matrix of one column. As in BLAS, a negative step starts at the far end."""
    start = pointer + max(-step, 0) * (length - 1) * type.size
    description = f"vector {name} of {length:,}" + (f" (inc{name} = {step})" if step != 1 else "")
    return Array(description, start, type, (1, length, 1), (0, step, 0))


def single(name: str, pointer: int, type: Type, may_be_on_host: bool = False) -> Array:
    return Array(name, pointer, type, (1, 1, 1), (0, 0, 0), may_be_on_host=may_be_on_host)


class Runs(NamedTuple):
    """The stretches of adjacent bytes that make up an array."""

    offset: int  # of its lowest byte from its pointer
    span: int  # from there to the end of its highest
    size: int  # of each stretch
    axes: list[tuple[int, int]]  # the count and the distance of the stretches, the nearest first

    @classmethod
    def of(cls, array: Array) -> "Runs":
        size = array.type.size
        steps = [(stride * size, count) for stride, count in zip(array.strides, array.shape, strict=True)]
        offset = sum(step * (count - 1) for step, count in steps if step < 0)
        span = size + sum(abs(step) * (count - 1) for step, count in steps)
        axes: list[tuple[int, int]] = []
        for step, count in sorted((abs(step), count) for step, count in steps if step and count > 1):
            if step == size and not axes:
                size *= count
            else:
                axes.append((count, step))
        return cls(offset, span, size, axes)

    def starts(self) -> list[int]:
        starts = [0]
        for count, step in self.axes:
            starts = [number * step + each for number in range(count) for each in starts]
        return starts
