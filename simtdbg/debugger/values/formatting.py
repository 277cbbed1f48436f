"""Formats values as text, in gdb's notation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from simtdbg.base.wording import counted
from simtdbg.debugger.values.containers import Container, Layout, Unconstructed, container_of, members_of
from simtdbg.debugger.values.raw import EvaluationError, RawValue, read_memory, scalar_of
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
    return f'"{shown}"' + ("..." if len(data) > most else "")


def _is_character(data_type: DataType) -> bool:
    return isinstance(data_type, NumberType) and data_type.notation is Notation.CHARACTER


def _is_text(data_type: DataType) -> bool:
    """Returns whether a type is plain `char`. In CUDA programs `unsigned char` is nearly always a number."""
    return _is_character(data_type) and "signed" not in data_type.name and data_type.size == 1


def _real(value: RawValue) -> str:
    number = value.number
    if math.isnan(number):
        bits = int.from_bytes(value.data, "little")
        fraction = bits & ((1 << (23 if len(value.data) == 4 else 52)) - 1)
        return ("-" if value.data[-1] >> 7 else "") + f"nan({fraction:#x})"
    return f"{number:.{9 if len(value.data) == 4 else 17}g}"


def _enumerator(enum: EnumType, number: int) -> str:
    """Returns the enumerator for a number, or several if the enumeration is one of flags."""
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


def small_float(value: RawValue) -> float | None:
    """Returns the number in a `half` or another float that the library makes of a struct, or else None."""
    number = format_of(value.type)
    return float(number.decode(np.frombuffer(value.data, number.dtype))[0]) if number else None


@dataclass
class Formatter:
    """Formats values for one thread, whose memory their pointers lead into."""

    machine: Machine
    warp: Warp
    lane: int
    letter: str = ""  # one of `FORMATS`
    unset: str = UNSET
    most: int = MOST_ELEMENTS  # elements of all that it is asked for, and characters of each string
    room: int = field(init=False)  # how many more elements may be shown

    def __post_init__(self) -> None:
        self.room = self.most

    def read(self, pointer: int, data_type: DataType) -> RawValue:
        return read_memory(self.machine, self.warp, self.lane, pointer, data_type)

    def text(self, value: RawValue) -> str:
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

    def _natural(self, value: RawValue) -> str:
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

    def _lettered(self, value: RawValue) -> str:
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
                return self._with_character(((int(np.nan_to_num(value.number)) + 128) & 255) - 128)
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
        """Reads the start of a C string. Returns None unless initialised characters are there."""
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

    def _array(self, value: RawValue, array: ArrayType) -> str:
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
                parts.append(self.text(element) + (f" <repeats {count} times>" if repeats else ""))
                self.room -= REPEATS if repeats else not isinstance(array.element, ArrayType)
                shown += count if repeats else 1
        return "{" + ", ".join(parts) + ("..." if shown * array.element.size < array.size else "") + "}"

    def _record(self, value: RawValue, record: RecordType) -> str:
        if (number := small_float(value)) is not None and not self.letter:
            return self.unset if value.unset else f"{number:.5g}"
        try:
            if container := container_of(value, self.read):
                return self._container(container)
        except Unconstructed:
            return self.unset
        except EvaluationError as error:
            return f"<error: {error.message}>"
        parts = []
        for member in record.fields:
            if member.offset + member.type.size <= len(value.data):
                label = f"<{member.type.name}>" if member.base else member.name
                parts.append((f"{label} = " if label else "") + self.text(value.member(member)))
        if len(parts) < len(record.fields):
            parts.append("...")
        return "{" + (", ".join(parts) or "<No data fields>") + "}"

    def _container(self, container: Container) -> str:
        """Formats a container in the words of gdb's printers for libstdc++."""
        layout, name, array = container.layout, container.name, container.array
        if layout in (Layout.ARRAY, Layout.STRING):
            return self.text(array) if array else '""'
        if layout is Layout.VECTOR:
            capacity = "" if container.capacity is None else f", capacity {container.capacity}"
            heading = f"{name} of length {container.length}{capacity}"
            return f"{heading} = {self.text(array)}" if array else heading
        if layout in (Layout.LIST, Layout.MAP, Layout.DEQUE):
            return self._linked(container)
        if layout is Layout.POINTER:
            return f"{name} = {{get() = {int(next(iter(container.items)).number):#x}}}"
        texts = [self.text(each) for each in container.items]
        match layout:
            case _ if not texts:
                return f"{name} [no contained value]"
            case Layout.OPTIONAL:
                return f"{name} = {{[contained value] = {texts[0]}}}"
            case Layout.VARIANT:
                return f"{name} [index {container.alternative}] = {{{texts[0]}}}"
            case Layout.TUPLE:
                listed = ", ".join(f"[{at}] = {text}" for at, text in enumerate(texts))
                return f"{name} containing = {{{listed}}}"
            case Layout.COMPLEX:
                return f"{texts[0]} + {texts[1]}i"
        return f"{name} wrapping: {texts[0]}"

    def _linked(self, container: Container) -> str:
        texts = []
        for item in islice(container.items, max(self.room, 0)):
            self.room -= 1
            if container.layout is Layout.MAP:
                texts.append("[{}] = {}".format(*map(self.text, members_of(item).values())))
            else:
                texts.append(self.text(item))
        heading = f"{container.name} with {counted(container.length, 'element')}"
        more = "..." if len(texts) < container.length else ""
        return f"{heading} = {{{', '.join(texts)}{more}}}" if container.length else heading


def _runs(value: RawValue, size: int, most: int) -> Iterator[tuple[int, int]]:
    """Yields the first index and the length of each run of equal elements."""
    count = len(value.data) // size
    data, written = (np.frombuffer(each, np.uint8, count * size) for each in (value.data, value.written))
    rows = np.hstack([(data * written).reshape(count, size), written.reshape(count, size)])
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1))[: most + 1] + 1
    starts = [0, *changes.tolist()]
    return ((start, end - start) for start, end in zip(starts, [*starts[1:], count], strict=True))
