"""Turns the IR's objects into bytes and back, with their cycles and their sharing.

It is `pickle`, held to the IR's own classes, so loading runs no other code.
"""

import io
import pickle
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from enum import Enum, Flag
from types import ModuleType
from typing import Any

from simtdbg.base.source import SourceFile, Span
from simtdbg.ir import code, datatypes, debug_info, intrinsics, module, values
from simtdbg.ir.operations import OPERATIONS, Mode, Operation
from simtdbg.ir.scalars import Scalar

# A file's name, its text, `library` and `included_from_c`. The text is None if the loader can find it.
FileFields = tuple[str, str | None, bool, bool | None]

# These can form chains of any length. Their fields are written after them, so that nothing recurses deeply.
_LINKED = (code.Block, code.Function, code.Scope, values.Static, datatypes.DataType, debug_info.Context)


def classes_in(*modules: ModuleType) -> list[type]:
    """Returns the classes of plain data that these modules define."""
    return [
        each
        for part in modules
        for each in vars(part).values()
        if isinstance(each, type) and each.__module__ == part.__name__
        if is_dataclass(each) or issubclass(each, Enum | tuple)
    ]


IR_CLASSES = (Span, Scalar, Mode, *classes_in(code, datatypes, debug_info, intrinsics, module, values))


def _blank(kind: type) -> object:
    return object.__new__(kind)


def _operation(name: str, type: Scalar) -> Operation:
    return OPERATIONS[name, type]


def _member(kind: type[Enum], key: str | int) -> Enum:
    return kind[key] if isinstance(key, str) else kind(key)


def _file(fields: FileFields) -> SourceFile:
    name, text, library, included_from_c = fields
    if text is None:
        raise pickle.UnpicklingError(f"the text of {name} is left out")
    return SourceFile(name, text, library, included_from_c)


_MAKERS = (_blank, _operation, _member, _file)


class _Pickler(pickle.Pickler):
    def __init__(
        self, output: io.BytesIO, classes: Iterable[type], leaves_out: Callable[[SourceFile], bool]
    ) -> None:
        super().__init__(output, pickle.HIGHEST_PROTOCOL)
        self.unfilled: list[Any] = []
        self._leaves_out = leaves_out
        self._named = {*classes, *_MAKERS}
        self._usual = {each for each in classes if not issubclass(each, (Enum, values.Constant, *_LINKED))}

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind in self._usual:
            return NotImplemented
        if kind is values.Constant:
            return kind, (value.type, value.bits)
        if isinstance(value, _LINKED):
            self.unfilled.append(value)
            return _blank, (kind,)
        if kind is Operation:
            return _operation, (value.name, value.type)
        if kind is SourceFile:
            text = None if self._leaves_out(value) else value.text
            return _file, ((value.name, text, value.library, value.included_from_c),)
        if kind in self._named and isinstance(value, Enum):
            return _member, (kind, value.value if isinstance(value, Flag) else value.name)
        if callable(value) and value in self._named:
            return NotImplemented
        raise TypeError(f"a {kind.__name__} is not plain data")


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, named: dict[tuple[str, str], object]) -> None:
        super().__init__(io.BytesIO(data))
        self._named = named

    def find_class(self, module: str, name: str) -> object:
        return self._named[module, name]


def dump(
    value: object,
    classes: Iterable[type] = IR_CLASSES,
    leaves_out: Callable[[SourceFile], bool] = lambda file: False,
) -> bytes:
    """Returns the bytes of a value. `leaves_out` chooses the files that go without their text."""
    pickler = _Pickler(output := io.BytesIO(), classes, leaves_out)
    pickler.dump(value)
    while unfilled := pickler.unfilled:
        pickler.unfilled = []
        pickler.dump([(each, _fields_of(each)) for each in unfilled])
    pickler.dump(None)
    return output.getvalue()


def _fields_of(value: object) -> dict[str, object]:
    return {"parent": value.parent, "variable": value.variable} if type(value) is code.Scope else vars(value)


def load(
    data: bytes, classes: Iterable[type] = IR_CLASSES, file_of: Callable[[FileFields], SourceFile] = _file
) -> Any:
    """Returns the value that `dump` wrote. `file_of` makes or finds each source file in it."""
    allowed: list[Any] = [*classes, *_MAKERS]
    named = {(each.__module__, each.__name__): each for each in allowed}
    unpickler = _Unpickler(data, named | {(__name__, _file.__name__): file_of})
    value = unpickler.load()
    for unfilled in iter(unpickler.load, None):
        for each, fields in unfilled:
            for name, field in fields.items():
                object.__setattr__(each, name, field)  # a scope is frozen
    return value
