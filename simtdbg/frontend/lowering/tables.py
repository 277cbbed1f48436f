"""Tables of virtual functions, and the descriptions of types that support/exceptions.h searches."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from simtdbg.frontend.lowering import calls, functions
from simtdbg.frontend.lowering.builder import U64, Place, constant
from simtdbg.frontend.semantics import entities, literals
from simtdbg.frontend.semantics.layout import POINTER_SIZE
from simtdbg.frontend.semantics.types import LONG, Array, Class, Pointer, Type
from simtdbg.ir import code
from simtdbg.ir.code import Side
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Relocation, Static
from simtdbg.source import Span

if TYPE_CHECKING:
    from simtdbg.frontend.lowering.linker import Linker

_HEADER = 2 * POINTER_SIZE
_LETTERS = {"void": "v", "bool": "b", "char": "c", "signed char": "a", "unsigned char": "h", "wchar_t": "w"}
_LETTERS |= {
    "short": "s",
    "unsigned short": "t",
    "int": "i",
    "unsigned int": "j",
    "float": "f",
    "double": "d",
}
_LETTERS |= {
    "long": "l",
    "unsigned long": "m",
    "long long": "x",
    "unsigned long long": "y",
    "long double": "e",
}


def _word(value: int) -> bytes:
    return (value % 2**64).to_bytes(POINTER_SIZE, "little")


def _mangled(type: Type) -> str:
    """What `typeid` calls a type. It agrees with g++ except for instances of templates and for functions."""
    qualifiers = "V" * type.volatile + "K" * type.const
    if isinstance(type, Pointer):
        return f"{qualifiers}P{_mangled(type.target)}"
    if isinstance(type, Array):
        return f"A{type.length}_{_mangled(type.element)}"
    name = str(type.plain)
    parts = "".join(f"{len(part)}{part}" for part in name.split("::"))
    return qualifiers + (_LETTERS.get(name) or (f"N{parts}E" if "::" in name else parts))


class Tables:
    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self._made: dict[object, Static] = {}

    def virtual_table(self, record: entities.Record, index: int, side: Side, span: Span) -> Place:
        if (record, index, side) not in self._made:
            offset, entries = record.tables[index]
            name, type = f"(virtual functions of {record.full_name})", LONG.array(len(entries) + 2)
            table = self._made[record, index, side] = self.linker.read_only(
                name, type, _word(-offset), side, span
            )
            table.relocations.append(Relocation(POINTER_SIZE, self.type_info(record.type, side, span)))
            for slot, (function, this_offset) in enumerate(entries):
                if "pure" not in function.words and calls.runs_on(function, side):
                    target = self._entry(function, this_offset - offset, side, span)
                    table.relocations.append(Relocation(_HEADER + slot * POINTER_SIZE, target))
        return Place(self._made[record, index, side], span, _HEADER)

    def _entry(self, function: entities.Function, shift: int, side: Side, span: Span) -> code.Function:
        """The function itself, or one that first moves `this` from the base called to its own class."""
        target = self.linker.function(
            self.linker.definition(function, span, required=False), side, span, None
        )
        if not shift:
            return target
        e, result = self.linker.thunk(f"(entry to {target.name})", side, span), function.type.result
        leaves = e.describer.in_registers(result)
        listed = [scalar for type in function.type.parameters for scalar in e.describer.registers_for(type)]
        operands = [functions.parameter(e, scalar) for scalar in [POINTER] * (1 + (leaves is None)) + listed]
        this = int(leaves is None)
        moved = e.compute("add", U64, [operands[this], constant(U64, shift)], span)
        e.function.results = [leaf.scalar.in_register for leaf in leaves or []]
        call = e.emit(
            code.Call, span, [target, *operands[:this], moved, *operands[this + 1 :]], e.function.results
        )
        e.emit(code.Return, span, call.results)
        e.function.blocks = e.blocks
        return e.function

    def type_info(self, type: Type, side: Side, span: Span) -> Static:
        if (type, side) not in self._made:
            bases: list[tuple[Type, int]] = (
                [(base.type, offset) for base, offset in type.record.ancestors()]
                if isinstance(type, Class)
                else []
            )
            # An identity comes from the name, so that files agree on it.
            listed = [
                hashlib.sha256(str(base).encode()).digest()[:POINTER_SIZE] + _word(offset)
                for base, offset in bases or [(type, 0)]
            ]
            data = 2 * _word(0) + b"".join(listed) + _word(0)
            info = self.linker.read_only(
                f"(type {type})", LONG.array(len(data) // POINTER_SIZE), data, side, span
            )
            for index, name in enumerate((str(type), _mangled(type))):
                text = self.linker.string(literals.string(name.encode(), span), side)
                info.relocations.append(Relocation(index * POINTER_SIZE, text))
            self._made[type, side] = info
        return self._made[type, side]
