"""Builds virtual function tables, and the run-time type information that support/exceptions.h searches."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.linking.keys import digest_of
from simtdbg.frontends.cuda.lowering import calling_convention, expressions, prologues
from simtdbg.frontends.cuda.lowering.builder import U64, Place, constant
from simtdbg.frontends.cuda.semantics.classes.virtual_functions import result_shift
from simtdbg.frontends.cuda.semantics.conversions import conversions, folding
from simtdbg.frontends.cuda.semantics.expressions import allocation, literals
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.layout import POINTER_SIZE
from simtdbg.frontends.cuda.semantics.model.types import LONG, VOID, Array, Class, Pointer, Type
from simtdbg.ir import code
from simtdbg.ir.code import Side
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Operand, Relocation, Static

if TYPE_CHECKING:
    from simtdbg.frontends.cuda.linking.linker import Linker


_HEADER = 3 * POINTER_SIZE
_NAMES = (
    "void,wchar_t,bool,char,signed char,unsigned char,short,unsigned short,int,unsigned int,long,"
    "unsigned long,long long,unsigned long long,__int128,unsigned __int128,float,double,long double"
)
_LETTERS = dict(zip(_NAMES.split(","), "vwbcahstijlmxynofde", strict=True))


def _word(value: int) -> bytes:
    return (value % 2**64).to_bytes(POINTER_SIZE, "little")


def _mangled(type: Type) -> str:
    """Returns a type's `typeid` name. It matches g++'s, except for template instances and function types."""
    qualifiers = ("V" if type.volatile else "") + ("K" if type.const else "")
    if isinstance(type, Pointer):
        return f"{qualifiers}P{_mangled(type.target)}"
    if isinstance(type, Array):
        return f"A{type.length}_{_mangled(type.element)}"
    name = str(type.plain)
    parts = "".join(f"{len(part)}{part}" for part in name.split("::"))
    return qualifiers + (_LETTERS.get(name) or (f"N{parts}E" if "::" in name else parts))


def _handler_types(type: Type) -> list[tuple[Type, int]]:
    """Lists the types that can catch this one, itself first, each with the offset of that base."""
    if isinstance(type, Class):
        return [(base.type, offset) for base, offset in type.record.ancestors(public_only=True)]
    if not isinstance(type, Pointer):
        return [(type, 0)]
    pointed = type.target.plain
    targets = [*(_handler_types(pointed) if isinstance(pointed, Class) else [(pointed, 0)]), (VOID, 0)]
    return [
        (one.qualified_as(type.target).qualified(const).pointer, at)
        for const in (False, True)
        for one, at in targets
    ]


class Tables:
    """Implements `ClassTables`, making each table once for each side."""

    def __init__(self, linker: Linker, file_name: str) -> None:
        self.linker = linker
        self._file_name = file_name
        self._made: dict[object, Static] = {}
        self._keyless: dict[Type, int] = {}

    def virtual_table(self, record: entities.Record, index: int, side: Side, span: Span) -> Place:
        if (record, index, side) not in self._made:
            offset, entries = record.tables[index]
            name, type = f"(virtual functions of {record.full_name})", LONG.array(len(entries) + 3)
            table = self._made[record, index, side] = self.linker.read_only(
                name, type, _word(0) + _word(-offset), side, span
            )
            table.relocations.append(Relocation(2 * POINTER_SIZE, self.type_info(record.type, side, span)))
            if allocation.has_deleter(record):
                with suppress(CompileError):  # its `operator delete` is deleted, or is the other side's
                    table.relocations.append(Relocation(0, self._deleter(record, side, span)))
            for slot, entry in enumerate(entries):
                if "pure" not in entry.function.words and calling_convention.runs_on(entry.function, side):
                    target = self._entry(entry, entry.offset - offset, side, span)
                    table.relocations.append(Relocation(_HEADER + slot * POINTER_SIZE, target))
        return Place(self._made[record, index, side], span, _HEADER)

    def _deleter(self, record: entities.Record, side: Side, span: Span) -> code.Function:
        """Makes the function that frees a complete object of this class."""
        e = self.linker.thunk(f"(deleter of {record.full_name})", side, span)
        block = tree.Lowered(VOID.pointer, span, prologues.parameter(e, POINTER))
        size = folding.size(record.size, span)
        expressions.effect(e, allocation.release(block, record.type, record.outer, size, array=False))
        prologues.leave(e, VOID, span)
        self.linker.finished(e)
        return e.function

    def _entry(self, entry: entities.Virtual, shift: int, side: Side, span: Span) -> code.Function:
        """Returns a slot's contents: the function, or a thunk that adjusts `this` and its result."""
        function, shift_back = entry.function, result_shift(entry)
        target = self.linker.function(
            self.linker.definition(function, span, required=False), side, span, None
        )
        if not shift and not shift_back:
            return target
        e, result = self.linker.thunk(f"(entry to {target.name})", side, span), function.type.result
        leaves = e.describer.in_registers(result)
        listed = [scalar for type in function.type.parameters for scalar in e.describer.registers_for(type)]
        pointers = [POINTER, POINTER] if leaves is None else [POINTER]  # a result's address, and `this`
        operands = [prologues.parameter(e, scalar) for scalar in pointers + listed]
        this = int(leaves is None)
        moved = e.compute("add", U64, [operands[this], constant(U64, shift)], span)
        e.function.results = [leaf.scalar.in_register for leaf in leaves or []]
        call = e.emit(
            code.Call, span, [target, *operands[:this], moved, *operands[this + 1 :]], e.function.results
        )
        results: list[Operand] = [*call.results]
        if shift_back:
            pointer = tree.Lowered(VOID.pointer, span, results[0])
            results = [expressions.value(e, conversions.shifted(pointer, shift_back, pointer.type))]
        e.emit(code.Return, span, results)
        e.function.blocks = e.blocks
        return e.function

    def _identity(self, type: Type) -> int:
        """Numbers a type. Types of the same name in different files are one type, unless they are local."""
        if not (isinstance(type, Class) and type.record.outer.frame):
            digest = digest_of(str(type))
        elif key := self.linker.keys.of_type(type):
            digest = key.digest if key.is_shared else digest_of(self._file_name, key.digest)
        else:
            digest = digest_of(self._file_name, self._keyless.setdefault(type, len(self._keyless)))
        return int.from_bytes(digest[:POINTER_SIZE], "little") | 1  # zero ends a list of bases

    def type_info(self, type: Type, side: Side, span: Span) -> Static:
        if (type, side) not in self._made:
            listed = [_word(self._identity(base)) + _word(offset) for base, offset in _handler_types(type)]
            data = 2 * _word(0) + b"".join(listed) + _word(0)
            info = self.linker.read_only(
                f"(type {type})", LONG.array(len(data) // POINTER_SIZE), data, side, span
            )
            for index, name in enumerate((str(type), _mangled(type))):
                text = self.linker.string(literals.string(name.encode(), span), side)
                info.relocations.append(Relocation(index * POINTER_SIZE, text))
            self._made[type, side] = info
        return self._made[type, side]
