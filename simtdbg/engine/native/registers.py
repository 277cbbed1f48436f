"""Registers as compiled code holds them: as values within a segment, and in their rows outside it."""

from typing import Any

from simtdbg.engine.core.layout import LANE_ACTIVE
from simtdbg.engine.core.records import Core
from simtdbg.engine.core.rows import plane
from simtdbg.engine.native.translator import Body
from simtdbg.engine.native.values import RecordValue, SymbolicNamespace, Value
from simtdbg.engine.subset import peek
from simtdbg.ir.scalars import Scalar

ROOT = RecordValue(Core, 0)


class Registers:
    def __init__(self, core: Core, body: Body, frame: Value, mask: Any, width: int) -> None:
        self._core = core
        self._emit = body.primitives
        self._xp = SymbolicNamespace(body.builder)
        self._frame = frame
        self._mask = mask
        self._width = width
        # By operand: the bits, and a number that differs from them at most in a NaN's payload.
        self._known: dict[int, tuple[Value, Value]] = {}
        self._unsaved: dict[int, None] = {}
        if width > 1:  # a vector of conditions would be rebuilt from its bits in every basic block
            active = self._xp.cast(self._emit.condition_of(mask, width), Scalar.S32)
            self._emit.store_vector(ROOT, LANE_ACTIVE, -active)

    def constant(self, operand: int, size: int) -> int | None:
        return peek(self._core, plane(size, self._width) - operand, size) if operand < 0 else None

    def read(self, operand: int, scalar: Scalar, as_number: bool = False) -> Any:
        if (bits := self.constant(operand, scalar.size)) is not None:
            return self._emit.splat(bits, scalar, self._width)
        if operand not in self._known:
            value = self._emit.load_vector(ROOT, self._values(operand, scalar), scalar, self._width)
            self._known[operand] = value, value
        return self._xp.bitcast(self._known[operand][as_number and scalar.is_float], scalar)

    def write(self, operand: int, bits: Value, number: Value | None = None) -> None:
        self._known[operand] = bits, bits if number is None else number
        self._unsaved[operand] = None

    def unset(self, operands: list[int]) -> Any:
        """The active lanes in which any of these holds nothing."""
        lanes: Any = 0
        for operand in operands:
            lanes = self._emit.peek(ROOT, self._frame + operand) | lanes
        return lanes & self._mask

    def save(self) -> None:
        """Leaves every row as the interpreter would have."""
        if self._width > 1 and self._unsaved:
            active: Any = self._emit.load_vector(ROOT, LANE_ACTIVE, Scalar.S32, self._width)
        for operand in self._unsaved:
            value = self._known[operand][0]
            address, header = self._values(operand, self._xp.type_of(value)), self._frame + operand
            if self._width > 1:
                self._emit.store_where(ROOT, address, value, active < 0)
                self._emit.poke(ROOT, header, self._emit.peek(ROOT, header) & ~self._mask)
            else:
                self._emit.store_vector(ROOT, address, value)
                if self._core.checks:
                    self._emit.poke(ROOT, header, 0)
        self._unsaved.clear()

    def forget(self) -> None:
        assert not self._unsaved
        self._known.clear()

    def _values(self, operand: int, scalar: Scalar) -> Value:
        return self._frame + (operand + plane(scalar.size, self._width))
