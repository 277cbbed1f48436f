"""Matches virtual functions with those that they override, and assigns their slots in the class's tables."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.model.entities import Function, Record, Virtual, own_functions
from simtdbg.frontends.cuda.semantics.model.types import Class, Indirection
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONVERSION, DESTRUCTOR


def fill_tables(record: Record, virtual_names: list[str]) -> None:
    if not record.tables:
        return
    assert record.scope
    inherited = [entry.function.name for table in record.tables for entry in table.entries]
    if DESTRUCTOR in inherited:
        special_members.declare_destructor(record)
    for name in dict.fromkeys(inherited + virtual_names):
        for function in own_functions(record.scope, name):
            if isinstance(function, Function) and function.record is record:
                _enter(record, function)


def _overrides(function: Function, other: Function) -> bool:
    if function.name == CONVERSION:
        return other.name == CONVERSION and other.type is function.type
    return other.name == function.name and other.type.signature == function.type.signature


def require_overriding(function: Function) -> None:
    """Checks a function marked `override`. A library base is trusted, since it may lack the function."""
    bases = [base for base, _ in function.record.ancestors()][1:] if function.record else []
    entries = [entry for base in bases for table in base.tables for entry in table.entries]
    if not any(base.outer.library for base in bases) and not any(
        _overrides(function, one.function) for one in entries
    ):
        raise CompileError(f"'{function}' overrides no virtual function of a base", function.span)


def result_shift(entry: Virtual) -> int:
    """Returns the offset from the object that an overrider returns to the base that its caller expects."""
    given, wanted = entry.function.type.result, entry.result
    if isinstance(given, Indirection) and isinstance(wanted, Indirection):
        if isinstance(given.target, Class) and isinstance(wanted.target, Class):
            return given.target.record.offset_of(wanted.target.record) or 0
    return 0


def _enter(record: Record, function: Function) -> None:
    virtual = "virtual" in function.words
    for table in record.tables:
        for slot, other in enumerate(table.entries):
            if _overrides(function, other.function):
                table.entries[slot] = entry = Virtual(function, 0, other.result)
                virtual = True
                if table.offset == 0 and not result_shift(entry):
                    function.slot = slot
    if virtual and function.slot is None:
        function.slot = len(record.tables[0].entries)
        record.tables[0].entries.append(Virtual(function, 0, function.type.result))
