"""The values that the debugger's API returns: bytes with a name, whose children are read on demand."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from simtdbg.base.errors import UsageError
from simtdbg.debugger.values.containers import Layout, Read, Unconstructed, container_of, members_of
from simtdbg.debugger.values.formatting import UNSET, Formatter, small_float
from simtdbg.debugger.values.raw import EvaluationError, RawValue, scalar_of
from simtdbg.ir.datatypes import ArrayType, DataType, Field, PointerType, RecordType

MOST_CHILDREN = 1000  # returned at once, unless more are asked for
_PART_NAMES = {
    Layout.OPTIONAL: ("value",),
    Layout.VARIANT: ("value",),
    Layout.POINTER: ("get()",),
    Layout.COMPLEX: ("real", "imag"),
    Layout.ADAPTOR: ("c",),
}
Named = tuple[str, RawValue]


@dataclass(frozen=True, eq=False)
class Value:
    """A variable, an element or an expression's result, in one thread.

    Its type and its number stay valid. Whatever may read memory raises `UsageError` once the program moves.
    """

    name: str
    raw: RawValue
    _formatter: Callable[[], Formatter]
    _in_lanes: Callable[[], dict[int, "Value | EvaluationError"]]

    @property
    def type(self) -> DataType:
        return self.raw.type

    @property
    def initialized(self) -> bool:
        return not self.raw.unset

    @property
    def number(self) -> int | float | None:
        """The number, enumerator or address that it holds. None for an aggregate, or if uninitialized."""
        if self.raw.unset:
            return None
        return self.raw.number if scalar_of(self.type) else small_float(self.raw)

    def text(self, letter: str = "", unset: str = UNSET, most: int | None = None) -> str:
        """Formats it as `print` does, with one of gdb's format letters and at most `most` elements."""
        formatter = self._formatter()
        return replace(formatter, letter=letter, unset=unset, most=most or formatter.most).text(self.raw)

    @property
    def child_count(self) -> int:
        return self._parts(0)[0]

    def children(self, start: int = 0, count: int = MOST_CHILDREN) -> list["Value"]:
        """Returns a page of its members or elements, or what it points to.

        Raises `EvaluationError` where that memory cannot be read.
        """
        if start < 0 or count < 0:
            raise UsageError("Neither the first child nor the count can be negative.")
        parts = enumerate(islice(self._parts(start)[1], count), start)
        return [
            Value(name, raw, self._formatter, partial(self._child_lanes, at)) for at, (name, raw) in parts
        ]

    def lanes(self) -> dict[int, "Value | EvaluationError"]:
        """Returns the same value in each live lane of its warp, or why a lane has none."""
        return self._in_lanes()

    def _child_lanes(self, index: int) -> dict[int, "Value | EvaluationError"]:
        found = self.lanes()
        for lane, parent in found.items():
            if isinstance(parent, Value):
                try:
                    page = parent.children(index, 1)
                    found[lane] = page[0] if page else EvaluationError("This lane has no such element.")
                except EvaluationError as error:
                    found[lane] = error
        return found

    def _parts(self, start: int) -> tuple[int, Iterable[Named]]:
        """Returns the number of children, and a lazy sequence of those from `start` on."""
        raw, data_type, read = self.raw, self.type, self._formatter().read
        if isinstance(data_type, ArrayType):
            return _elements(raw, start, read)
        if isinstance(data_type, PointerType):
            targets = [int(raw.number)] if not raw.unset and raw.number and data_type.target.size else []
            return len(targets), ((f"*{self.name}", read(at, data_type.target)) for at in targets[start:])
        if not isinstance(data_type, RecordType) or small_float(raw) is not None:
            return 0, ()
        try:
            container = container_of(raw, read)
        except Unconstructed:
            return 0, ()
        if container is None:
            return len(data_type.fields), (_member(raw, each, read) for each in data_type.fields[start:])
        if container.array:
            return _elements(container.array, start, read)
        items = islice(enumerate(container.items), start, None)
        return container.length, (self._item(container.layout, at, item) for at, item in items)

    def _item(self, layout: Layout, index: int, item: RawValue) -> Named:
        if layout is Layout.MAP:
            key, mapped = members_of(item).values()
            return f"[{self._formatter().text(key)}]", mapped
        return _PART_NAMES[layout][index] if layout in _PART_NAMES else f"[{index}]", item


def _part(whole: RawValue, data_type: DataType, offset: int, read: Read) -> RawValue:
    """Returns a part of a value. Only the start of a huge value has been copied, so the rest is read now."""
    if offset + data_type.size <= len(whole.data):
        return whole.part(data_type, offset)
    if whole.pointer is None:
        raise EvaluationError("That part of the value is too far from its start to be read.")
    return read(whole.pointer + offset, data_type)


def _member(whole: RawValue, member: Field, read: Read) -> Named:
    name = f"<{member.type.name}>" if member.base else member.name
    return name, whole.member(member) if member.bits else _part(whole, member.type, member.offset, read)


def _elements(array: RawValue, start: int, read: Read) -> tuple[int, Iterable[Named]]:
    assert isinstance(array.type, ArrayType)
    element, length = array.type.element, array.type.length or 0
    return length, (
        (f"[{at}]", _part(array, element, at * element.size, read)) for at in range(start, length)
    )
