"""Turns the tables of a device file into the classes of `model`, checking each value by its annotation."""

import dataclasses
from enum import Enum
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from simtdbg.base.source import printable
from simtdbg.devices.model import Range

_KIND_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "a string"}


class SchemaError(Exception):
    """A wrong value in a device file. The message starts with its dotted key."""


def read(kind: Any, value: object, key: str = "") -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):  # `X | None`; TOML has no null, so None is only ever a default
        return read(arguments[0], value, key)
    if origin is Annotated:
        return _in_range(read(arguments[0], value, key), arguments[1], key)
    if origin is tuple:
        return _read_list(arguments, value, key)
    if dataclasses.is_dataclass(kind):
        return _read_table(kind, value, key)
    if issubclass(kind, Enum):
        names = [member.value for member in kind]
        if value not in names:
            raise SchemaError(f"'{key}' must be one of {', '.join(map(repr, names))}; it is {value!r}")
        return kind(value)
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise SchemaError(f"'{key}' must be {_KIND_NAMES[kind]}; it is {value!r}")
    return " ".join(printable(value).split()) if isinstance(value, str) else value


def dotted_keys(kind: Any) -> list[str]:
    keys = []
    for field in dataclasses.fields(kind):
        keys.append(field.name)
        if dataclasses.is_dataclass(field.type):
            keys += [f"{field.name}.{inner}" for inner in dotted_keys(field.type)]
    return keys


def suggestion(wrong: str, known: list[str]) -> str:
    from difflib import get_close_matches  # only an error pays for this import

    return "".join(f"; did you mean '{close}'?" for close in get_close_matches(wrong, known, 1))


def _in_range(number: Any, allowed: Range, key: str) -> Any:
    if not allowed.least <= number <= allowed.most or (allowed.power_of_two and number & number - 1):
        what = "a power of two " if allowed.power_of_two else ""
        raise SchemaError(f"'{key}' must be {what}from {allowed.least} to {allowed.most:.0f}; it is {number}")
    return number


def _read_list(kinds: tuple[Any, ...], value: object, key: str) -> tuple[Any, ...]:
    if not isinstance(value, list):
        raise SchemaError(f"'{key}' must be a list; it is {value!r}")
    if kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(value)
    if len(kinds) != len(value):
        raise SchemaError(f"'{key}' must have {len(kinds)} values; it has {len(value)}")
    return tuple(read(kind, value[index], f"{key}[{index}]") for index, kind in enumerate(kinds))


def _read_table(kind: Any, table: object, key: str) -> Any:
    if not isinstance(table, dict):
        raise SchemaError(f"'{key}' must be a table, [{key}]; it is {table!r}")
    prefix = f"{key}." if key else ""
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in table:
        if name not in fields:
            raise SchemaError(f"'{prefix}{name}' is not a key{suggestion(name, dotted_keys(kind))}")
    for name, field in fields.items():
        if name not in table and field.default is dataclasses.MISSING:
            raise SchemaError(f"'{prefix}{name}' is missing; give it, or take it from a model with 'base'")
    return kind(**{name: read(fields[name].type, value, prefix + name) for name, value in table.items()})
