"""Where bases, fields and virtual functions go, as in the Itanium ABI that g++ and nvcc follow."""

from __future__ import annotations

from simtdbg.errors import UnsupportedError
from simtdbg.frontend.semantics import special_members
from simtdbg.frontend.semantics.entities import Base, Field, Function, Overloads, Record, VirtualTable
from simtdbg.frontend.semantics.types import Class, innermost
from simtdbg.frontend.syntax.outline import CONSTRUCTOR, DESTRUCTOR

POINTER_SIZE = 8


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


class Layout:
    def __init__(self, record: Record, packing: int | None = None) -> None:
        self.record = record
        self.packing = packing
        self.bits = 0  # in use so far

    def place_bases(self, bases: list[Record], has_virtuals: bool) -> None:
        record = self.record
        primary = next((base for base in bases if base.tables), None)
        if has_virtuals and not primary:
            record.tables.append(VirtualTable(0, []))
            self.bits, record.alignment = 8 * POINTER_SIZE, POINTER_SIZE
        offsets = {}
        for base in sorted(bases, key=lambda base: base is not primary):
            offset = offsets[base] = round_up(-(-self.bits // 8), base.alignment) if base.data_size else 0
            self.bits = max(self.bits, 8 * (offset + base.data_size))
            record.alignment = max(record.alignment, base.alignment)
            for table in base.tables:
                entries = [(function, offset + at) for function, at in table.entries]
                record.tables.append(VirtualTable(offset + table.offset, entries))
        record.bases = [Base(base, offsets[base]) for base in bases]

    def place(self, field: Field, width: int | None, wanted_alignment: int, packed: bool) -> None:
        record, size, natural = self.record, field.type.size, field.type.alignment
        alignment = max(1 if packed else min(natural, self.packing or natural), wanted_alignment)
        field.packed = alignment < natural
        start = 0 if record.union else self.bits
        if width is None:
            field.offset = round_up(-(-start // 8), alignment)
            end = 8 * (field.offset + size)
        else:
            unit = 8 * size
            if width == 0 or start % unit + width > unit:
                if field.packed and width:
                    raise UnsupportedError("a packed bit-field that crosses a word", field.span)
                start = round_up(start, unit)
            field.offset, field.bits, end = start // unit * size, (start % unit, width), start + width
        self.bits = max(self.bits, end)
        if field.name or width is None:
            record.alignment = max(record.alignment, alignment)
            record.fields.append(field)

    def finish(self, wanted_alignment: int = 0) -> None:
        record, used = self.record, -(-self.bits // 8)
        record.alignment = max(record.alignment, wanted_alignment)
        record.size = round_up(max(used, not record.fields), record.alignment)
        record.data_size = record.size if used and _is_plain_old_data(record) else used
        record.complete = True


def _is_plain_old_data(record: Record) -> bool:
    """A derived class may put its fields in the tail padding of any other class."""
    assert record.scope
    declared = record.scope.pending.keys() | record.scope.names.keys()
    if record.bases or record.tables or record.has_hidden_fields or declared & {CONSTRUCTOR, DESTRUCTOR}:
        return False
    inner = [innermost(field.type) for field in record.fields]
    return not any(field.default for field in record.fields) and all(
        type.record.data_size == type.size for type in inner if isinstance(type, Class)
    )


def fill_tables(record: Record, virtual_names: list[str]) -> None:
    if not record.tables:
        return
    assert record.scope
    inherited = [function.name for table in record.tables for function, _ in table.entries]
    if DESTRUCTOR in inherited:
        special_members.declare_destructor(record)
    for name in dict.fromkeys(inherited + virtual_names):
        found = record.scope.own(name)
        for function in found.functions if isinstance(found, Overloads) else []:
            if isinstance(function, Function) and function.record is record:
                _enter(record, function)


def _enter(record: Record, function: Function) -> None:
    virtual = "virtual" in function.words
    for table in record.tables:
        for slot, (other, _) in enumerate(table.entries):
            if other.name == function.name and other.type.signature == function.type.signature:
                table.entries[slot] = function, 0
                virtual = True
                if table.offset == 0:
                    function.slot = slot
    if virtual and function.slot is None:
        function.slot = len(record.tables[0].entries)
        record.tables[0].entries.append((function, 0))
