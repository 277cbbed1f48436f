"""The memory of the constant-expression interpreter. Addresses stay symbolic, as an object and an offset."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Static, Symbol


class Address(NamedTuple):
    target: Memory | Static | Symbol
    offset: int = 0


Value = int | Address  # bits, or an address that only the loader will know


@dataclass(eq=False, slots=True)
class Memory:
    """One object: its bytes, and the pointers stored in it by offset."""

    size: int
    data: bytearray = field(default_factory=bytearray)  # bytes past its end are zero
    pointers: dict[int, Address] = field(default_factory=dict)
    read_only: bool = False
    ended: bool = False  # its lifetime is over

    @classmethod
    def of_constant(cls, static: Static) -> Memory:
        pointers = {one.offset: Address(one.target, one.addend) for one in static.relocations}
        return cls(static.data_type.size, bytearray(static.initial), pointers, read_only=True)

    def load(self, at: int, scalar: Scalar) -> Value:
        if at in self.pointers:
            return self.pointers[at]
        bits = int.from_bytes(self.data[at : at + scalar.size], "little")
        return scalar.wrap(bits) % 2**32 if scalar.size < 4 else bits

    def store(self, at: int, scalar: Scalar, value: Value) -> None:
        if isinstance(value, int):
            self.pointers.pop(at, None)
            self.data[at : at + scalar.size] = value.to_bytes(8, "little")[: scalar.size]
        else:
            self.pointers[at] = value

    def pointers_within(self, start: int, size: int) -> dict[int, Address]:
        """Returns the pointers stored in a range, keyed by their distance from `start`."""
        span = range(start, start + size)
        fewer = span if size < len(self.pointers) else self.pointers
        return {at - start: self.pointers[at] for at in fewer if at in span and at in self.pointers}

    def replace(self, start: int, size: int, data: bytearray, pointers: dict[int, Address]) -> None:
        self.data[start : start + len(data)] = data
        for at in self.pointers_within(start, size):
            del self.pointers[start + at]
        self.pointers |= {start + at: one for at, one in pointers.items()}
