"""Values as text, in gdb's notation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from simtdbg.debugger.containers import container_text
from simtdbg.debugger.values import EvaluationError, Value, read_memory, scalar_of
from simtdbg.engine import Machine, Warp
from simtdbg.findings.names import describe_pointer
from simtdbg.ir.datatypes import ArrayType, DataType, EnumType, Notation, NumberType, PointerType, RecordType
from simtdbg.ir.values import Space
from simtdbg.launch.numbers import format_of

FORMATS = "xduotzcfas"
INSTRUCTION = "i"  # a format of `x` and `display`
MOST_ELEMENTS = 200
REPEATS = 10  # a longer run of equal elements is shown once, and counts as this many
UNSET = "<uninitialized>"
_ESCAPES = {7: "\\a", 8: "\\b", 9: "\\t", 10: "\\n", 11: "\\v", 12: "\\f", 13: "\\r", 27: "\\033", 92: "\\\\"}


def _character(byte: int, quote: str) -> str:
    if chr(byte) == quote:
        return f"\\{quote}"
    return _ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")


def quoted(data: bytes, most: int) -> str:
    shown = "".join(_character(byte, '"') for byte in data[:most])
    return f'"{shown}"' + "..." * (len(data) > most)


def _is_character(data_type: DataType) -> bool:
    return isinstance(data_type, NumberType) and data_type.notation is Notation.CHARACTER


def _is_text(data_type: DataType) -> bool:
    """Plain `char`. In CUDA programs `unsigned char` is nearly always a small number."""
    return _is_character(data_type) and "signed" not in data_type.name and data_type.size == 1


def _real(value: Value) -> str:
    number = value.number
    if math.isnan(number):
        bits = int.from_bytes(value.data, "little")
        fraction = bits & (1 << (23 if len(value.data) == 4 else 52)) - 1
        return "-" * (value.data[-1] >> 7) + f"nan({fraction:#x})"
    return f"{number:.{9 if len(value.data) == 4 else 17}g}"


def _enumerator(enum: EnumType, number: int) -> str:
    """Or several, if the enumeration is one of flags."""
    names = {each: name for name, each in reversed(enum.enumerators.items())}
    flags = [each for each in sorted(names) if each & number]
    if (
        number not in names
        and number
        and sum(flags) == number
        and all(each.bit_count() < 2 for each in names)
    ):
        return f"({' | '.join(names[each] for each in flags)})"
    return names.get(number, str(number))


def small_float(value: Value) -> float | None:
    """If it is one of the floating-point types that the library makes of a struct."""
    number = format_of(value.type)
    return float(number.decode(np.frombuffer(value.data, number.dtype))[0]) if number else None


@dataclass
class Formatter:
    """For one thread, whose memory its pointers lead into."""

    machine: Machine
    warp: Warp
    lane: int
    letter: str = ""  # one of `FORMATS`
    unset: str = UNSET
    most: int = MOST_ELEMENTS  # elements of all that it is asked for, and characters of each string
    room: int = field(init=False)  # for more elements

    def __post_init__(self) -> None:
        self.room = self.most

    def read(self, pointer: int, data_type: DataType) -> Value:
        return read_memory(self.machine, self.warp, self.lane, pointer, data_type)

    def text(self, value: Value) -> str:
        data_type = value.type
        if isinstance(data_type, ArrayType):
            return self._array(value, data_type)
        if isinstance(data_type, RecordType):
            return self._record(value, data_type)
        if scalar_of(data_type) is None:
            return "void"
        if value.unset:
            return self.unset
        if isinstance(data_type, PointerType) and data_type.reference:
            return self._followed(int(value.number), data_type.target)
        return self._lettered(value) if self.letter not in ("", "s") else self._natural(value)

    def _natural(self, value: Value) -> str:
        data_type, number = value.type, value.number
        if isinstance(number, float):
            return _real(value)
        if isinstance(data_type, PointerType):
            return self._pointer(number, data_type)
        if isinstance(data_type, EnumType):
            return _enumerator(data_type, number)
        if isinstance(data_type, NumberType) and data_type.notation is Notation.BOOLEAN and number in (0, 1):
            return "true" if number else "false"
        return self._with_character(number) if _is_character(data_type) else str(number)

    def _with_character(self, number: int) -> str:
        return f"{number} '{_character(number & 0xFF, chr(39))}'"

    def _lettered(self, value: Value) -> str:
        bits = int.from_bytes(value.data, "little")
        match self.letter:
            case "x":
                return hex(bits)
            case "z":
                return f"0x{bits:0{2 * len(value.data)}x}"
            case "o":
                return f"0{bits:o}" if bits else "0"
            case "t":
                return f"{bits:b}"
            case "u":
                return str(bits)
            case "d":
                return str(int.from_bytes(value.data, "little", signed=True))
            case "c":
                return self._with_character((int(np.nan_to_num(value.number)) + 128 & 255) - 128)
            case "a":
                name = describe_pointer(self.machine, bits, self.warp)
                return f"{bits:#x}" + (f" <{name}>" if name else "")
        return _real(value) if isinstance(value.number, float) else str(value.number)

    def _pointer(self, pointer: int, data_type: PointerType) -> str:
        region = self.machine.memory.find(pointer, self.warp)
        name = describe_pointer(self.machine, pointer, self.warp, data_type.target.size)
        text = f"&{name}" if name else f"{pointer:#x}"
        if region and region.freed:
            return f"{text} <freed>"
        if region and region.space is not Space.CODE and _is_text(data_type.target):
            if (string := self.string(pointer)) is not None:
                shown = quoted(string, self.most)
                return shown if region.read_only and not name else f"{text} {shown}"
        return text

    def string(self, pointer: int) -> bytes | None:
        """None unless initialised characters are there."""
        region = self.machine.memory.find(pointer, self.warp)
        size = min(region.size - region.offset, self.most + 1) if region else 0
        try:
            value = self.read(pointer, DataType("", max(size, 1)))
        except EvaluationError:
            return None
        return (
            value.data[: (value.written + b"\0").index(0)].partition(b"\0")[0] if value.written[0] else None
        )

    def _followed(self, pointer: int, data_type: DataType) -> str:
        try:
            return self.text(self.read(pointer, data_type))
        except EvaluationError as error:
            return f"<error: {error.message}>"

    def _array(self, value: Value, array: ArrayType) -> str:
        if not (value.data and array.element.size):
            return "{}"
        if self.letter in ("", "s") and _is_text(array.element) and value.written[0]:
            return quoted(value.data[: (value.written + b"\0").index(0)].rstrip(b"\0"), self.most)
        parts: list[str] = []
        shown = 0
        for first, count in _runs(value, array.element.size, self.most):
            element = value.part(array.element, first * array.element.size)
            for _ in range(count if count <= REPEATS else 1):
                if self.room <= 0:
                    return "{" + ", ".join(parts) + "...}"
                repeats = count > REPEATS
                parts.append(self.text(element) + f" <repeats {count} times>" * repeats)
                self.room -= REPEATS if repeats else not isinstance(array.element, ArrayType)
                shown += count if repeats else 1
        return "{" + ", ".join(parts) + "..." * (shown * array.element.size < array.size) + "}"

    def _record(self, value: Value, record: RecordType) -> str:
        if (number := small_float(value)) is not None and not self.letter:
            return self.unset if value.unset else f"{number:.5g}"
        if text := container_text(self, value):
            return text
        parts = []
        for member in record.fields:
            if member.offset + member.type.size <= len(value.data):
                label = f"<{member.type.name}>" if member.base else member.name
                parts.append(f"{label} = " * bool(label) + self.text(value.member(member)))
        parts += ["..."] * (len(parts) < len(record.fields))
        return "{" + (", ".join(parts) or "<No data fields>") + "}"


def _runs(value: Value, size: int, most: int) -> Iterator[tuple[int, int]]:
    """The first index and the length of each run of equal elements."""
    count = len(value.data) // size
    data, written = (np.frombuffer(each, np.uint8, count * size) for each in (value.data, value.written))
    rows = np.hstack([(data * written).reshape(count, size), written.reshape(count, size)])
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1))[: most + 1] + 1
    starts = [0, *changes.tolist()]
    return ((start, end - start) for start, end in zip(starts, [*starts[1:], count], strict=True))
