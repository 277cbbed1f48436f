"""The contract for machine state that lies outside the arena's pages.

`Machine.state_owners` lists all who hold such state. A checkpoint saves each of them, and tests compare their
digests, so state that is in no owner and in no page is a bug.
"""

import dataclasses
import hashlib
import sys
from collections.abc import Mapping, Set
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

Key = TypeVar("Key")
Item = TypeVar("Item")


class Saved(NamedTuple):
    """What a checkpoint keeps of one owner."""

    value: Any  # nothing may change it afterwards
    size: int = 0  # the bytes that it shares with nothing else, which count against the budget


class StateOwner(Protocol):
    """Holds a part of a machine's state."""

    def save(self) -> Saved: ...

    def restore(self, value: Any) -> None:
        """Goes to the state of an earlier or a later `save`. The arena's pages have been restored already."""

    def digest(self) -> str:
        """Returns a hash that is equal for equal states, also in different machines."""


def digest_of(value: object) -> str:
    """Returns a hash of plain data. Any other object in it must have a `digest` of its own."""
    return hashlib.sha256(repr(_plain(value)).encode()).hexdigest()


def _plain(value: Any) -> object:
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if hasattr(value, "digest"):
        return value.digest()
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return [_plain(pair) for pair in value.items()]
    if isinstance(value, Set):
        return sorted(repr(_plain(each)) for each in value)
    return [_plain(getattr(value, each.name)) for each in dataclasses.fields(value)]


class SavedDict(dict[Key, Item]):
    """A dictionary of immutable values that is an owner by itself."""

    def save(self) -> Saved:
        saved = dict(self)
        return Saved(saved, sys.getsizeof(saved))

    def restore(self, value: dict[Key, Item]) -> None:
        self.clear()
        self.update(value)

    def digest(self) -> str:
        return digest_of(dict(self))


class _Stretch(NamedTuple):
    """What a log gained between two checkpoints."""

    before: "_Stretch | None"
    items: tuple[Any, ...]


class SavedLog(Generic[Item]):
    """Saves a list that only grows. Checkpoints share what they have in common."""

    def __init__(self, items: list[Item]) -> None:
        self._items = items
        self._last: _Stretch | None = None
        self._saved = 0  # how many items `_last` and those before it hold

    def save(self) -> Saved:
        added = tuple(self._items[self._saved :])
        if added:
            self._last, self._saved = _Stretch(self._last, added), len(self._items)
        return Saved(self._last, sys.getsizeof(added))

    def restore(self, value: _Stretch | None) -> None:
        stretches, self._last = [], value
        while value:
            stretches.append(value.items)
            value = value.before
        self._items.clear()
        for items in reversed(stretches):
            self._items += items
        self._saved = len(self._items)

    def digest(self) -> str:
        return digest_of(self._items)
