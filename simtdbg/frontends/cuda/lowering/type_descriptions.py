"""Describes C++ types in the IR's terms: as debug information, and as lists of scalars for registers."""

from contextlib import suppress
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.model import types
from simtdbg.frontends.cuda.semantics.model.types import (
    Array,
    Class,
    Enum,
    Indirection,
    Number,
    Reference,
    Type,
    flattened,
)
from simtdbg.ir import datatypes
from simtdbg.ir.datatypes import DataType, Notation
from simtdbg.ir.scalars import POINTER, Scalar

MAX_LEAVES = 16
_CHARACTERS = (types.CHAR, types.SIGNED_CHAR, types.UNSIGNED_CHAR)


class Leaf(NamedTuple):
    """One scalar inside an object."""

    offset: int
    scalar: Scalar


def scalar_of(type: Type, span: Span) -> Scalar:
    if type.scalar is None:
        raise UnsupportedError(f"values of type '{type.plain}'", span)
    return type.scalar


def is_object(type: Type) -> bool:
    """Tells whether a prvalue of this type is built in memory, rather than held in one register."""
    return isinstance(type, Class | Array) or types.is_wide(type)


def data_size(type: Type) -> int:
    """Returns a type's size without its tail padding, which a derived class may be using."""
    return type.record.completed().data_size if isinstance(type, Class) else type.size


class TypeDescriber:
    """Makes and caches the descriptions of one program's types."""

    def __init__(self) -> None:
        self._described: dict[Type, DataType] = {}
        self._incomplete: dict[Type, datatypes.RecordType] = {}  # so far only pointed to
        self._leaves: dict[Type, list[Leaf] | None] = {}

    def describe(self, type: Type) -> DataType:
        """Returns a type's debug information."""
        if type in self._incomplete and isinstance(type, Class) and type.record.complete:
            self._describe_class(type)
        elif type not in self._described:
            if isinstance(type, Class):
                self._describe_class(type)
            else:
                self._described[type] = self._describe_other(type)
            self._add_qualifiers(type, self._described[type])
        return self._described[type]

    def complete_library_classes(self) -> None:
        """Instantiates those that the code only mentions, such as a map's pair, for the debugger to show."""
        tried: set[Type] = set()
        while waiting := [each for each in self._incomplete if each not in tried]:
            tried.update(waiting)
            for type in waiting:
                if isinstance(type, Class) and type.record.outer.library:
                    with suppress(CompileError, UnsupportedError):
                        type.record.completed()
                        self.describe(type)

    def types(self) -> list[Type]:
        """Returns the types that have been described."""
        return list(self._described)

    def knows(self, type: Type) -> bool:
        return type in self._described

    def described_as(self, description: DataType) -> Type | None:
        """Returns the type that this is the description of, if it is one of this describer's."""
        return next((type for type, each in self._described.items() if each is description), None)

    def adopt(self, type: Type, description: DataType) -> None:
        """Gives a type the description from which it was rebuilt."""
        self._described[type] = description

    def _add_qualifiers(self, type: Type, description: DataType) -> None:
        description.const, description.volatile = type.const, type.volatile
        if type.plain is not type:
            description.unqualified = self.describe(type.plain)

    def _describe_other(self, type: Type) -> DataType:
        name = str(type)
        if isinstance(type, Number) and type.scalar:
            notation = Notation.CHARACTER if type.plain in _CHARACTERS else Notation.NUMBER
            notation = Notation.BOOLEAN if type.plain is types.BOOL else notation
            return datatypes.NumberType(name, type.size, type.scalar, notation)
        if types.is_wide(type):
            names = ("significand", "sign_and_exponent") if types.is_float(type) else ("low", "high")
            word = self.describe(types.UNSIGNED_LONG)
            fields = [datatypes.Field(each, word, at * word.size) for at, each in enumerate(names)]
            return datatypes.RecordType(name, type.size, fields)
        if isinstance(type, Enum) and type.scalar:
            own = type.enumeration
            promoted = None if own.scoped else own.promoted.scalar
            return datatypes.EnumType(
                name, type.size, type.scalar, own.values, promoted, library=own.outer.library
            )
        if isinstance(type, types.FunctionType):
            result, *parameters = map(self.describe, (type.result, *type.parameters))
            return datatypes.FunctionType(name, type.size, result, parameters, type.variadic, type.qualifiers)
        if isinstance(type, types.MemberPointer):
            return datatypes.NumberType(name, type.size, POINTER)
        if isinstance(type, Indirection):
            return datatypes.PointerType(
                name, type.size, self.describe(type.target), isinstance(type, Reference)
            )
        if isinstance(type, Array):
            length = type.length if isinstance(type.length, int) else None
            return datatypes.ArrayType(name, type.size, self.describe(type.element), length)
        if type.plain is types.NULLPTR:
            return datatypes.PointerType(name, type.size, self.describe(types.VOID))
        return DataType(name, type.size)

    def _describe_class(self, type: Class) -> None:
        record = type.record
        if not record.complete and not record.template:
            try:
                record.completed()
            except UnsupportedError:
                pass  # a class that is only pointed to need not be complete
        described = self._incomplete.pop(type, None) or datatypes.RecordType(str(type), 0)
        described.size, described.union, described.fields = record.size, record.union, []
        self._described[type] = described
        if not record.complete:
            self._incomplete[type] = described
        described.library, described.tail_padding = record.outer.library, record.size - record.data_size
        described.alignment = record.alignment if record.complete else 0
        for base, offset in record.bases:
            described.fields.append(
                datatypes.Field(base.short_name, self.describe(base.type), offset, base=True)
            )
        for field in record.fields:
            described.fields.append(
                datatypes.Field(field.name, self.describe(field.type), field.offset, field.bits)
            )
        if record.span.file.library:  # the debugger shows a container's elements, whose type no member names
            types = (each for each in flattened(record.arguments) if isinstance(each, Type))
            described.arguments = [self.describe(each) for each in types]

    def leaves(self, type: Type) -> list[Leaf] | None:
        """Returns the scalars that make up a small object, or None if it is large or its members overlap."""
        type = type.plain
        if type not in self._leaves:
            found = self._find_leaves(type)
            self._leaves[type] = found if found is not None and len(found) <= MAX_LEAVES else None
        return self._leaves[type]

    def _find_leaves(self, type: Type) -> list[Leaf] | None:
        found: list[Leaf] = []
        if isinstance(type, Array):
            if not isinstance(type.length, int) or type.length > MAX_LEAVES:
                return None
            parts = [(index * type.element.size, type.element) for index in range(type.length)]
        elif isinstance(type, Class):
            record = type.record.completed()
            if record.tables or any(field.bits or field.packed for field in record.fields):
                return None
            if record.union and len(record.fields) > 1:
                return None
            parts = [(offset, base.type) for base, offset in record.bases]
            parts += [(field.offset, field.type) for field in record.fields]
        elif types.is_wide(type):
            return [Leaf(0, Scalar.U64), Leaf(8, Scalar.U64)]
        else:
            return [Leaf(0, type.scalar)] if type.scalar else None
        for offset, part in parts:
            inner = self.leaves(part)
            if inner is None:
                return None
            found += [Leaf(offset + leaf.offset, leaf.scalar) for leaf in inner]
        return found

    def in_registers(self, type: Type) -> list[Leaf] | None:
        """Returns the scalars in which an argument or result is passed, or None if it goes by address."""
        if type.plain is types.VOID:
            return []
        return self.leaves(type) if special_members.is_trivial_for_calls(type) else None

    def registers_for(self, type: Type) -> list[Scalar]:
        leaves = self.in_registers(type)
        return [POINTER] if leaves is None else [leaf.scalar.in_register for leaf in leaves]
