"""Keeps registers as LLVM values within a superblock, and writes them back to their rows before any exit."""

from typing import Any

from simtdbg.engine.core.state.records import Worker
from simtdbg.engine.core.state.registers import all_lanes, plane
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import peek
from simtdbg.pynative.translator import Body
from simtdbg.pynative.values import RecordValue, SymbolicNamespace, Value


class Registers:
    """The registers of the frame that compiled code runs in."""

    def __init__(
        self, worker: Worker, body: Body, root: RecordValue, frame: Value, mask: Any, width: int
    ) -> None:
        self._worker = worker
        self._body = body
        self._root = root
        self._emit = body.primitives
        self._xp = SymbolicNamespace(body.builder)
        self._frame = frame
        self._lane_active = body.attribute(root, "lane_active")
        self._mask = mask
        self._width = width
        # By operand: the bits, and a number that differs from them at most in a NaN's payload.
        self._known: dict[int, tuple[Value, Value]] = {}
        self._unsaved: dict[int, None] = {}
        if width > 1:  # a vector of conditions would be rebuilt from its bits in every basic block
            with body.builder.if_then(body.holds(mask != all_lanes(width))):
                active = self._xp.cast(self._emit.condition_of(mask, width), Scalar.S32)
                self._emit.store_vector(self._root, self._lane_active, -active)

    def row(self, operand: int) -> Any:
        return -operand if operand < 0 else self._frame + operand

    def constant(self, operand: int, size: int) -> int | None:
        """Returns an operand's bits if it is a constant, and otherwise None."""
        return peek(self._worker, plane(size, self._width) - operand, size) if operand < 0 else None

    def read(self, operand: int, scalar: Scalar, as_number: bool = False) -> Any:
        """Returns an operand's value. With `as_number`, a NaN's payload may be the processor's own."""
        if (bits := self.constant(operand, scalar.size)) is not None:
            return self._emit.splat(bits, scalar, self._width)
        if operand not in self._known:
            address = self.row(operand) + plane(scalar.size, self._width)
            value = self._emit.load_vector(self._root, address, scalar, self._width)
            self._known[operand] = value, value
        return self._xp.bitcast(self._known[operand][as_number and scalar.is_float], scalar)

    def write(self, operand: int, bits: Value, number: Value | None = None) -> None:
        self._known[operand] = bits, bits if number is None else number
        self._unsaved[operand] = None

    def unset(self, operands: list[int]) -> Any:
        """Returns the active lanes in which any of these operands is uninitialised."""
        lanes: Any = 0
        for operand in operands:
            lanes = self._emit.peek(self._root, self.row(operand)) | lanes
        return lanes & self._mask

    def save(self) -> None:
        """Writes back all changed registers, which leaves every row as the interpreter would have."""
        self.store([(self.row(operand), self._known[operand][0]) for operand in self._unsaved])
        self._unsaved.clear()

    def store(self, rows: list[tuple[Any, Value]]) -> None:
        """Writes the active lanes of the rows at these addresses."""
        emit = self._emit
        planes = [(row + plane(self._xp.type_of(value).size, self._width), value) for row, value in rows]
        if self._width == 1:
            for address, value in planes:
                emit.store_vector(self._root, address, value)
        elif rows:
            with self._body.builder.if_else(self._body.holds(self._mask == all_lanes(self._width))) as ways:
                with ways[0]:
                    for address, value in planes:
                        emit.store_vector(self._root, address, value)
                with ways[1]:
                    active: Any = emit.load_vector(self._root, self._lane_active, Scalar.S32, self._width)
                    for address, value in planes:
                        emit.store_where(self._root, address, value, active < 0)
        for row, _ in rows:
            self.define(row)

    def define(self, row: Any) -> None:
        """Marks a row's active lanes as initialised."""
        if self._width > 1:
            self._emit.poke(self._root, row, self._emit.peek(self._root, row) & ~self._mask)
        elif self._worker.config.checks:
            self._emit.poke(self._root, row, 0)

    def clear(self) -> None:
        """Drops the cached values, at the start of a superblock."""
        assert not self._unsaved
        self._known.clear()
