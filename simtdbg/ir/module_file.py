"""Saves a `Module` as bytes, and loads it again.

A file is a heading, a digest of the IR's classes, a checksum, and compressed JSON. The JSON is a table with a
row for each object: its class, then its fields. Rows refer to one another by number, so cycles and sharing
survive. Operations and enumerations go by name. Only the IR's classes can be named, so loading runs no code.
"""

import hashlib
import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import fields, is_dataclass
from enum import Enum, Flag
from functools import cache
from typing import Any

from simtdbg.base.errors import UsageError
from simtdbg.base.source import SourceFile, Span
from simtdbg.ir import code, datatypes, debug_info, intrinsics, values
from simtdbg.ir.module import Module
from simtdbg.ir.operations import OPERATIONS, Mode, Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.verifier import InvalidCodeError, verify

HEADING = b"simtdbg module\n"
_DIGEST_BYTES = 16

_DEFINED = [
    each
    for part in (code, datatypes, debug_info, intrinsics, values)
    for each in vars(part).values()
    if isinstance(each, type) and each.__module__ == part.__name__
]
_CLASSES: dict[str, type] = {
    each.__name__: each for each in (Module, SourceFile, *_DEFINED) if is_dataclass(each)
}
_FIELDS = {each: [field.name for field in fields(each)] for each in _CLASSES.values()}
_ENUMS: dict[str, type[Enum]] = {
    each.__name__: each for each in (Scalar, Mode, *_DEFINED) if issubclass(each, Enum)
}
_AS_THEY_ARE = (str, int, bool, type(None))


class DamagedModuleError(UsageError):
    """Raised for bytes that are not a module which this version of simtdbg wrote."""


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).digest()


@cache
def _format() -> bytes:
    """Returns a digest that changes whenever a class or an enumeration of the IR does."""
    classes = {name: _FIELDS[each] for name, each in _CLASSES.items()}
    members = {name: list(each.__members__) for name, each in _ENUMS.items()}
    return _digest(json.dumps([classes, members]).encode())


def write_module(module: Module) -> bytes:
    """Returns the bytes of a module's file. They depend on the module alone."""
    objects: list[object] = [module]
    numbers = {id(module): 0}

    def encode(value: Any) -> Any:
        """Returns JSON for a value. Anything but a number or a string is a list that starts with a tag."""
        kind = type(value)
        if kind in _AS_THEY_ARE:
            return value
        if kind in _FIELDS:
            if numbers.setdefault(id(value), len(objects)) == len(objects):
                objects.append(value)
            return [numbers[id(value)]]
        if kind in (list, tuple, Span):
            return [kind.__name__, *map(encode, value)]
        if kind is dict:
            return ["dict", *(encode(each) for pair in value.items() for each in pair)]
        if kind is bytes:
            return ["bytes", b64encode(value).decode()]
        if kind is Operation:
            return ["Operation", value.name, value.type.name]
        if kind.__name__ not in _ENUMS:
            raise TypeError(f"a module holds a {kind.__name__}, which is not plain data")
        return [kind.__name__, value.value if isinstance(value, Flag) else value.name]

    # The list grows while it is read.
    rows = [
        [type(each).__name__, *(encode(getattr(each, name)) for name in _FIELDS[type(each)])]
        for each in objects
    ]
    body = zlib.compress(json.dumps(rows, separators=(",", ":")).encode(), 1)
    return HEADING + _format() + _digest(body) + body


def read_module(data: bytes, name: str) -> Module:
    """Returns the module that these bytes hold, verified. `name` is for the message of an error."""
    if not data.startswith(HEADING):
        raise DamagedModuleError(f"{name} is not a simtdbg module")
    format_end = len(HEADING) + _DIGEST_BYTES
    checksum, body = data[format_end : format_end + _DIGEST_BYTES], data[format_end + _DIGEST_BYTES :]
    if checksum != _digest(body):
        raise DamagedModuleError(f"{name} is damaged or cut short; compile its sources again")
    if data[len(HEADING) : format_end] != _format():
        raise DamagedModuleError(f"{name} is from another version of simtdbg; compile its sources again")
    try:
        module = _objects(json.loads(zlib.decompress(body)))[0]
        if not isinstance(module, Module):
            raise TypeError("its first object is no module")
        for function in module.functions:
            verify(function)
    except InvalidCodeError as error:
        raise DamagedModuleError(f"{name} is damaged: {error}") from None
    except (zlib.error, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise DamagedModuleError(f"{name} is damaged: its contents make no module ({error!r})") from None
    return module


def _objects(rows: list[list[Any]]) -> list[object]:
    """Makes every object first, and then fills them in, since any may refer to any other."""
    objects: list[object] = [object.__new__(_CLASSES[row[0]]) for row in rows]

    def decode(value: Any) -> Any:
        if type(value) is not list:
            return value
        tag, *parts = value
        if type(tag) is int:
            return objects[tag]
        if tag == "list":
            return list(map(decode, parts))
        if tag == "Span":
            return Span(*map(decode, parts))
        if tag in _ENUMS:
            return _ENUMS[tag][parts[0]] if isinstance(parts[0], str) else _ENUMS[tag](parts[0])
        if tag == "Operation":
            return OPERATIONS[parts[0], Scalar[parts[1]]]
        if tag == "bytes":
            return b64decode(parts[0], validate=True)
        if tag == "dict":
            return dict(zip(map(decode, parts[::2]), map(decode, parts[1::2]), strict=True))
        if tag != "tuple":
            raise ValueError(f"unknown tag {tag}")
        return tuple(map(decode, parts))

    for made, (_, *row) in zip(objects, rows, strict=True):
        for name, value in zip(_FIELDS[type(made)], row, strict=True):
            object.__setattr__(made, name, decode(value))  # some of the classes are frozen
    return objects
