"""Describes the numbers that make up a C++ type in numpy's terms, to fill, check and print buffers."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simtdbg.ir.datatypes import ArrayType, DataType, EnumType, Notation, NumberType, RecordType

Array = np.ndarray[Any, Any]


class Minifloat:
    """A floating-point format that numpy lacks. It is stored as an unsigned integer."""

    def __init__(self, name: str, exponent: int, fraction: int, largest: int, saturates: bool) -> None:
        self.name = name  # as ml_dtypes and PyTorch call it
        self._fraction = fraction
        self._bias = (1 << exponent - 1) - 1
        self._sign = 1 << exponent + fraction
        self._largest = largest  # the bits of the largest finite value
        self._saturates = saturates

    @cached_property
    def _magnitudes(self) -> Array:
        """The magnitude of each bit pattern, as if none stood for infinity or NaN."""
        exponents, fractions = np.divmod(np.arange(self._sign), 1 << self._fraction)
        significands = fractions + (exponents > 0) * (1 << self._fraction)
        return np.asarray(np.ldexp(significands * 1.0, exponents.clip(1) - self._bias - self._fraction))

    def decode(self, bits: Array) -> Array:
        table = self._magnitudes.copy()
        table[self._largest + 1 :] = np.nan
        table[self._largest + 1 : -1][:1] = np.inf
        return np.asarray(np.concatenate([table, -table])[bits], np.float32)

    def encode(self, values: Array) -> Array:
        """Rounds to the nearest, and ties to even."""
        steps = self._magnitudes[: self._largest + 1 + (not self._saturates)]
        middles, sizes = (steps[:-1] + steps[1:]) / 2, np.abs(values)
        down, up = np.searchsorted(middles, sizes, "left"), np.searchsorted(middles, sizes, "right")
        bits = np.where(down % 2, up, down) + np.signbit(values) * self._sign
        return np.where(np.isnan(values), self._sign - 1, bits)


class Format(NamedTuple):
    """How one number is stored."""

    dtype: np.dtype[Any]
    minifloat: Minifloat | None = None

    @property
    def name(self) -> str:
        return self.minifloat.name if self.minifloat else self.dtype.name

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f" or self.minifloat is not None

    def encode(self, values: Array) -> Array:
        """Converts as a C++ cast does."""
        with np.errstate(over="ignore"):
            return (self.minifloat.encode(values) if self.minifloat else values).astype(
                self.dtype, copy=False
            )

    def decode(self, stored: Array) -> Array:
        return self.minifloat.decode(stored) if self.minifloat else stored


# The library's structs that stand for one number.
_SMALL_FLOATS = {
    "__half": Format(np.dtype(np.float16)),
    "__nv_bfloat16": Format(np.dtype(np.uint16), Minifloat("bfloat16", 8, 7, 0x7F7F, saturates=False)),
    "__nv_fp8_e4m3": Format(np.dtype(np.uint8), Minifloat("float8_e4m3fn", 4, 3, 0x7E, saturates=True)),
    "__nv_fp8_e5m2": Format(np.dtype(np.uint8), Minifloat("float8_e5m2", 5, 2, 0x7B, saturates=True)),
}
_SMALL_FLOATS |= {"c10::Half": _SMALL_FLOATS["__half"], "c10::BFloat16": _SMALL_FLOATS["__nv_bfloat16"]}


class Run(NamedTuple):
    """Numbers of one format that lie side by side."""

    offset: int
    length: int
    format: Format

    @property
    def end(self) -> int:
        return self.offset + self.length * self.format.dtype.itemsize

    def within(self, elements: Array) -> Array:
        """Returns a view of these numbers, given a row of bytes for each element."""
        return elements[:, self.offset : self.end].view(self.format.dtype)


def plain_name(type: DataType) -> str:
    return type.name.removeprefix("const ").removeprefix("volatile ")


def is_opaque(type: DataType) -> bool:
    """Returns whether a type has no size, as `void`, a function and a struct that is only
    declared have none.
    """
    return not type.size or type.__class__ is DataType


def accessor_rank(type: DataType) -> int:
    """Returns the dimensions of one of PyTorch's packed accessors, or 0 for any other type."""
    if isinstance(type, RecordType) and plain_name(type).startswith("at::GenericPackedTensorAccessor<"):
        sizes = type.fields[1].type
        return sizes.length or 0 if isinstance(sizes, ArrayType) else 0
    return 0


def accessor_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def format_of(type: DataType) -> Format | None:
    """Returns the format of a type that is one number."""
    if isinstance(type, NumberType) and type.notation is Notation.BOOLEAN:
        return Format(np.dtype(np.bool_))
    if isinstance(type, NumberType | EnumType):
        return Format(type.scalar.dtype)
    return _SMALL_FLOATS.get(plain_name(type))


def runs_of(type: DataType) -> list[Run]:
    """Returns the numbers in a type.

    Pointers and bit-fields are left out, and a union counts as its first member.
    """
    runs: list[Run] = []
    for run in _runs(type):
        if runs and (runs[-1].end, runs[-1].format) == (run.offset, run.format):
            runs[-1] = runs[-1]._replace(length=runs[-1].length + run.length)
        else:
            runs.append(run)
    return runs


def uniform_format(type: DataType) -> Format | None:
    """Returns the format of a type such as `float4`, which is numbers of one format and nothing else."""
    runs = runs_of(type)
    return runs[0].format if runs and (runs[0].offset, runs[0].end) == (0, type.size) else None


def _runs(type: DataType) -> Iterator[Run]:
    parts: list[tuple[int, DataType]] = []
    if format := format_of(type):
        yield Run(0, 1, format)
    elif isinstance(type, ArrayType) and (format := uniform_format(type.element)):
        yield Run(0, type.size // format.dtype.itemsize, format)
    elif isinstance(type, ArrayType):
        parts = [(index * type.element.size, type.element) for index in range(type.length or 0)]
    elif isinstance(type, RecordType):
        parts = [
            (each.offset, each.type) for each in type.fields[: 1 if type.union else None] if not each.bits
        ]
    for offset, part in parts:
        yield from (run._replace(offset=offset + run.offset) for run in _runs(part))


def mismatch(dtype: np.dtype[Any], element: DataType) -> str | None:
    """Describes what an array for this element type should hold, or returns None if `dtype` will do."""
    runs, format = runs_of(element), uniform_format(element)
    if dtype.hasobject:
        return format.name if format else "plain numbers"
    if is_opaque(element):
        return None
    if dtype.names:
        fits = dtype.itemsize == element.size and set(_numbers_in(runs)) <= set(_numbers_of(dtype, 0))
        return None if fits else f"the layout of '{plain_name(element)}', {_spell_layout(runs, element.size)}"
    if format is None:
        return f"a structured dtype for '{plain_name(element)}', {_spell_layout(runs, element.size)}"
    is_raw = format.minifloat is not None or plain_name(element) == "char"
    as_bits = is_raw and dtype.kind in "iu" and dtype.itemsize == format.dtype.itemsize
    return None if dtype.isnative and (dtype.name == format.name or as_bits) else format.name


def _numbers_in(runs: list[Run]) -> Iterator[tuple[int, str]]:
    for run in runs:
        yield from (
            (at, run.format.dtype.str) for at in range(run.offset, run.end, run.format.dtype.itemsize)
        )


def _numbers_of(dtype: np.dtype[Any], offset: int) -> Iterator[tuple[int, str]]:
    if dtype.fields:
        for member, at, *_ in dtype.fields.values():
            yield from _numbers_of(member, offset + at)
    elif dtype.subdtype:
        for at in range(0, dtype.itemsize, dtype.base.itemsize):
            yield from _numbers_of(dtype.base, offset + at)
    else:
        yield offset, dtype.str


def _spell_layout(runs: list[Run], size: int) -> str:
    parts = ", ".join(f"{run.length} {run.format.dtype.name} at {run.offset}" for run in runs[:8])
    return f"which is {size} bytes with {parts}" if parts else f"which is {size} bytes"
