"""Computes the offsets of a class's bases and fields, by the Itanium C++ ABI that g++ and nvcc follow."""

from __future__ import annotations

from simtdbg.base.errors import UnsupportedError
from simtdbg.devices.occupancy import round_up
from simtdbg.frontends.cuda.semantics.model.entities import Base, Field, Record, VirtualTable
from simtdbg.frontends.cuda.semantics.model.types import Class, Type, innermost
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, DESTRUCTOR
from simtdbg.frontends.cuda.tokens import is_c

POINTER_SIZE = 8
MAX_BASES = 4096  # their number can double with each class


class Layout:
    """Places the parts of one class in order: first its bases, then each field, then `finish`."""

    def __init__(self, record: Record, packing: int | None = None) -> None:
        self.record = record
        self.packing = packing
        self.bits = 0  # the bits used so far
        self._empty: set[Base] = set()  # two objects of one class cannot share an address

    def _free_offset(self, type: Type, wanted: int, following: int, alignment: int) -> int:
        """Returns `wanted`, or else the first offset from `following` where no empty objects collide."""
        while self._empty and self._empty & _empty_parts(type, wanted):
            wanted = max(wanted + alignment, following)
        return wanted

    def place_bases(self, bases: list[Record], has_virtuals: bool) -> None:
        record = self.record
        primary = next((base for base in bases if base.tables), None)
        if has_virtuals and not primary:
            record.tables.append(VirtualTable(0, []))
            self.bits, record.alignment = 8 * POINTER_SIZE, POINTER_SIZE
        offsets = {}
        for base in sorted(bases, key=lambda base: base is not primary):
            following = round_up(-(-self.bits // 8), base.alignment)
            wanted = following if base.data_size else 0
            offset = offsets[base] = self._free_offset(base.type, wanted, following, base.alignment)
            self._empty |= _empty_parts(base.type, offset)
            self.bits = max(self.bits, 8 * (offset + base.data_size) if base.data_size else 0)
            record.alignment = max(record.alignment, base.alignment)
            for table in base.tables:
                entries = [entry._replace(offset=offset + entry.offset) for entry in table.entries]
                record.tables.append(VirtualTable(offset + table.offset, entries))
        record.bases = [Base(base, offsets[base]) for base in bases]

    def place(self, field: Field, width: int | None, wanted_alignment: int, packed: bool) -> None:
        record, size, natural = self.record, field.type.size, field.type.alignment
        alignment = max(1 if packed else min(natural, self.packing or natural), wanted_alignment)
        field.alignment, field.packed = alignment, alignment < natural
        start = 0 if record.union else self.bits
        # A [[no_unique_address]] field is placed like a base.
        if field.may_overlap and isinstance(field.type, Class):
            used, following = field.type.record.data_size, round_up(-(-start // 8), alignment)
            field.offset = self._free_offset(field.type, following if used else 0, following, alignment)
            self._empty |= _empty_parts(field.type, field.offset)
            end = 8 * (field.offset + used) if used else 0
        elif width is None:
            field.offset = self._free_offset(field.type, round_up(-(-start // 8), alignment), 0, alignment)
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
        ends = [offset + base.size for base, offset in record.bases if not base.data_size]
        ends += [field.offset + field.type.size for field in record.fields if field.may_overlap]
        record.size = round_up(max(used, not (record.fields or is_c(record.span)), *ends), record.alignment)
        record.data_size = record.size if used and _is_plain_old_data(record) else used
        parts: list[tuple[Type, int]] = [(base.type, at) for base, at in record.bases]
        parts += [(one.type, one.offset) for one in record.fields[:1]]
        record.empty_parts = set() if record.data_size else {Base(record, 0)}
        record.empty_parts.update(*(_empty_parts(part, at) for part, at in parts))
        if max(len(record.empty_parts), sum(1 for _ in record.ancestors())) > MAX_BASES:
            raise UnsupportedError(f"a class with more than {MAX_BASES:,} bases, direct or not", record.span)
        record.complete = True


def _empty_parts(type: Type, offset: int) -> set[Base]:
    type = innermost(type)
    parts = type.record.empty_parts if isinstance(type, Class) else ()
    return {Base(record, offset + at) for record, at in parts}


def _is_plain_old_data(record: Record) -> bool:
    """Tells whether a class is POD. A derived class may reuse the tail padding of any other class."""
    assert record.scope
    declared = record.scope.pending.keys() | record.scope.names.keys()
    if record.bases or record.tables or record.has_non_public_fields or declared & {CONSTRUCTOR, DESTRUCTOR}:
        return False
    inner = [innermost(field.type) for field in record.fields]
    return not any(field.default or field.may_overlap for field in record.fields) and all(
        type.record.data_size == type.size for type in inner if isinstance(type, Class)
    )
