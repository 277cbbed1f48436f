"""Saves a `Module` as bytes, and loads it again.

A file is a heading, a digest of the IR's classes, a checksum, and what `serialization.py` writes, compressed.
"""

import hashlib
import pickle
import zlib
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache

from simtdbg.base.errors import UsageError
from simtdbg.ir.module import Module
from simtdbg.ir.serialization import IR_CLASSES, dump, load
from simtdbg.ir.verifier import InvalidCodeError, verify

HEADING = b"simtdbg module\n"
_DIGEST_BYTES = 16
_WRONG_CONTENTS = (
    zlib.error,
    pickle.PickleError,
    EOFError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
)


class DamagedModuleError(UsageError):
    """Raised for bytes that are not a module which this version of simtdbg wrote."""


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).digest()


@cache
def _format() -> bytes:
    """Returns a digest that changes whenever a class or an enumeration of the IR does."""
    classes = {each.__name__: [one.name for one in fields(each)] for each in IR_CLASSES if is_dataclass(each)}
    members = {each.__name__: [*each.__members__] for each in IR_CLASSES if issubclass(each, Enum)}
    return _digest(repr([classes, members]).encode())


def write_module(module: Module) -> bytes:
    body = zlib.compress(dump(module), 1)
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
        module = load(zlib.decompress(body))
        if not isinstance(module, Module):
            raise TypeError("its first object is no module")
        for function in module.functions:
            verify(function)
    except InvalidCodeError as error:
        raise DamagedModuleError(f"{name} is damaged: {error}") from None
    except _WRONG_CONTENTS as error:
        raise DamagedModuleError(f"{name} is damaged: its contents make no module ({error!r})") from None
    return module
