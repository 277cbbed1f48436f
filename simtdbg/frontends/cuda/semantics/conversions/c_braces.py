"""Braced initialisers in C, whose designators may nest, come in any order and override each other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import braces, initialization
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.types import Array, Class, Type

MAX_RANGE = 1 << 16  # elements in one `[first ... last]` designator


class _Member(NamedTuple):
    type: Type
    offset: int
    bits: tuple[int, int] | None
    packed: bool


@dataclass
class _Level:
    """An aggregate that is being filled, and the element or field of it that comes next."""

    type: Array | Class
    offset: int
    index: int = 0
    packed: bool = False

    @property
    def is_full(self) -> bool:
        count = self.type.length if isinstance(self.type, Array) else len(self.type.record.completed().fields)
        return isinstance(count, int) and self.index >= count

    def advance(self) -> None:
        type = self.type
        self.index = (
            len(type.record.fields) if isinstance(type, Class) and type.record.union else self.index + 1
        )

    def member(self) -> _Member:
        if isinstance(self.type, Array):
            return _Member(
                self.type.element, self.offset + self.index * self.type.element.size, None, self.packed
            )
        field = self.type.record.fields[self.index]
        return _Member(field.type, self.offset + field.offset, field.bits, self.packed or field.packed)

    def inner(self, span: Span) -> _Level:
        type, offset, _, packed = self.member()
        if not isinstance(type, Array | Class):
            raise CompileError(f"a '{type}' has no parts to designate", span)
        return _Level(type, offset, 0, packed)


def fill(type: Type, braced: tree.Braced) -> tree.Expr:
    """Initialises an aggregate.

    Parts that are not mentioned are zero, and excess elements are dropped, as in gcc.
    """
    assert isinstance(type, Array | Class)
    if braced.elements and initialization.is_string_for(type, braced.elements[0]):
        return initialization.copy(type, braced.elements[0])
    parts: list[tree.Part] = []
    levels, count, end = [_Level(type, 0)], 0, 0
    for at, value in enumerate(braced.elements):
        for path in _paths(braced.designators.get(at, []), value):
            levels = _designated(type, path, value.span) if path else levels
            part = _next_part(levels, value)
            if part is None:
                break
            if part.offset < end and not part.bits:
                covered = range(part.offset, part.offset + part.value.type.size)
                parts = [
                    one for one in parts if one.offset not in covered or one.value.type.size > len(covered)
                ]
            parts.append(part)
            count, end = max(count, levels[0].index + 1), max(end, part.offset + part.value.type.size)
            levels[-1].advance()
    if isinstance(type, Array) and type.length is None:
        type = type.element.array(count)
    return tree.Aggregate(type.plain, braced.span, parts, zeroed=True)


def _paths(designators: list[tree.Designator], value: tree.Expr) -> Iterator[tuple[str | int, ...]]:
    choices = [one if isinstance(one, range) else [one] for one in designators]
    count = prod(map(len, choices))
    if count > MAX_RANGE:
        raise UnsupportedError(f"a range of more than {MAX_RANGE} elements", value.span)
    if count > 1 and any(True for _ in tree.callees(value)):
        raise UnsupportedError("a call as the value of a range of elements", value.span)
    return product(*choices)


def _designated(type: Array | Class, path: tuple[str | int, ...], span: Span) -> list[_Level]:
    levels: list[_Level] = []
    for designator in path:
        while True:  # through anonymous members
            levels.append(level := levels[-1].inner(span) if levels else _Level(type, 0))
            level.index = _position(level.type, designator, span)
            if level.is_full:
                raise CompileError(f"a '{level.type}' has no element {designator}", span)
            if isinstance(level.type, Array) or level.type.record.fields[level.index].name:
                break
    return levels


def _position(type: Array | Class, designator: str | int, span: Span) -> int:
    if isinstance(type, Array) and isinstance(designator, int) and designator >= 0:
        return designator
    for index, field in enumerate(type.record.completed().fields if isinstance(type, Class) else []):
        if field.name == designator or braces.has_anonymous_member(field, designator):
            return index
    raise CompileError(f"a '{type}' has no member '{designator}'", span)


def _next_part(levels: list[_Level], value: tree.Expr) -> tree.Part | None:
    """Returns the next part to initialise, leaving full aggregates and entering those with elided braces."""
    while True:
        if levels[-1].is_full:
            if len(levels) == 1:
                return None
            levels.pop()
            levels[-1].advance()
            continue
        type, offset, bits, packed = levels[-1].member()
        if isinstance(type, Array) and type.length is None:
            raise UnsupportedError("an initialiser for a flexible array member", value.span)
        is_whole = isinstance(value, tree.Braced) or value.type.plain is type.plain
        if is_whole or not isinstance(type, Array | Class) or initialization.is_string_for(type, value):
            return tree.Part(offset, initialization.copy(type, value), bits, packed)
        if not type.size:
            raise CompileError(f"a '{type}' has no room for a value", value.span)
        levels.append(levels[-1].inner(value.span))
