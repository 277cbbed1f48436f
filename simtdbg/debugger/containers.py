"""The library's containers and wrappers as their contents, in the words of gdb's printers for libstdc++.

It knows their private members in `include/library/std`.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from simtdbg.base.wording import counted
from simtdbg.debugger.values import EvaluationError, Value
from simtdbg.ir.datatypes import ArrayType, DataType, PointerType, RecordType

if TYPE_CHECKING:
    from simtdbg.debugger.formatting import Formatter

Members = dict[str, Value]


class _Unset(Exception):
    """Its constructor has yet to run."""


def container_text(formatter: "Formatter", value: Value) -> str | None:
    """None for any other type."""
    name = value.type.name.removeprefix("const ").partition("<")[0]
    if not name.startswith("std::"):
        return None
    try:
        return _contents(formatter, name, value)
    except _Unset:
        return formatter.unset
    except EvaluationError as error:
        return f"<error: {error.message}>"


def _contents(formatter: "Formatter", name: str, value: Value) -> str | None:
    members = _members(value)
    match members:
        case {"_data": Value(type=ArrayType()) as data}:
            return formatter.text(data)
        case {"_data": data, "_size": _}:
            return _contiguous(formatter, name, data, members)
        case {"_end": end, "_size": size} if element := _ring_element(value.type):
            nodes = _nodes(formatter, end, element, _number(size))
            return _counted(formatter, name, _number(size), nodes, keyed=name.endswith("map"))
        case {"_slots": slots, "_first": first}:
            return _deque(formatter, name, _members(slots), _number(first))
        case {"_engaged": engaged, "_storage": storage} if arguments := _arguments(value.type):
            if not _number(engaged):
                return f"{name} [no contained value]"
            return f"{name} = {{[contained value] = {formatter.text(storage.part(arguments[0], 0))}}}"
        case {"_index": index, "_storage": storage} if arguments := _arguments(value.type):
            if not 0 <= (held := _number(index)) < len(arguments):
                return f"{name} [no contained value]"
            return f"{name} [index {held}] = {{{formatter.text(storage.part(arguments[held], 0))}}}"
        case {"_head": _}:
            items = (f"[{at}] = {formatter.text(each)}" for at, each in enumerate(_heads(members)))
            return f"{name} containing = {{{', '.join(items)}}}"
        case {"_target": target} if name.endswith("_ptr"):
            return f"{name} = {{get() = {_number(target):#x}}}"
        case {"_real": real, "_imag": imaginary}:
            return f"{formatter.text(real)} + {formatter.text(imaginary)}i"
        case {"c": wrapped}:
            return f"{name} wrapping: {formatter.text(wrapped)}"
    return None


def _members(value: Value) -> Members:
    """With those of its bases."""
    members: Members = {}
    for field in value.type.fields if isinstance(value.type, RecordType) else ():
        members |= _members(value.member(field)) if field.base else {field.name: value.member(field)}
    return members


def _arguments(data_type: DataType) -> list[DataType]:
    return data_type.arguments if isinstance(data_type, RecordType) else []


def _number(value: Value) -> int:
    if value.unset:
        raise _Unset
    return int(value.number)


def _target(pointer: Value) -> DataType:
    assert isinstance(pointer.type, PointerType)
    return pointer.type.target


def _contiguous(formatter: "Formatter", name: str, data: Value, members: Members) -> str:
    length, is_text = _number(members["_size"]), "string" in name
    heading = f"{name} of length {length}"
    heading += f", capacity {_number(members['_capacity'])}" if "_capacity" in members else ""
    if not length:
        return '""' if is_text else heading
    elements = ArrayType("", length * _target(data).size, _target(data), length)
    text = formatter.text(formatter.read(_number(data), elements))
    return text if is_text else f"{heading} = {text}"


def _ring_element(data_type: DataType) -> DataType | None:
    while isinstance(data_type, RecordType) and data_type.fields and data_type.fields[0].base:
        data_type = data_type.fields[0].type
    return next(iter(_arguments(data_type)), None)


def _nodes(formatter: "Formatter", end: Value, element: DataType, count: int) -> Iterator[Value]:
    link, pointer = _target(end), _number(end)
    for _ in range(count):
        pointer = _number(_members(formatter.read(pointer, link))["next"])
        yield formatter.read(pointer + link.size, element)


def _deque(formatter: "Formatter", name: str, slots: Members, first: int) -> str:
    slot, start, end = _target(slots["_data"]), _number(slots["_data"]), _number(slots["_size"])
    pointers = (formatter.read(start + index * slot.size, slot) for index in range(first, end))
    return _counted(
        formatter, name, end - first, (formatter.read(_number(at), _target(at)) for at in pointers)
    )


def _heads(members: Members) -> Iterator[Value]:
    while "_head" in members:
        yield members["_head"]
        members = _members(members["_tail"])


def _counted(
    formatter: "Formatter", name: str, count: int, elements: Iterable[Value], keyed: bool = False
) -> str:
    items = []
    for element in islice(elements, max(formatter.room, 0)):
        formatter.room -= 1
        parts = _members(element).values() if keyed else [element]
        items.append(("[{}] = {}" if keyed else "{}").format(*map(formatter.text, parts)))
    listed = f" = {{{', '.join(items)}{'...' * (len(items) < count)}}}" * bool(count)
    return f"{name} with {counted(count, 'element')}{listed}"
