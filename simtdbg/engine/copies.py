"""Room for the pages that checkpoints keep.

It is used again and again, since fresh memory costs several times what copying does. Pages that repeat one
word, as after a fill and in most of the shadows, share one copy.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from simtdbg.engine.core.layout import MB

Array = np.ndarray[Any, Any]

SLAB_BYTES = 64 * MB  # large enough for numpy to ask for huge pages, which are cheaper to touch
BATCH_BYTES = MB
MOST_SHARED = 64


def _as_index(numbers: Array) -> Array | slice:
    """A run of neighbours is copied without a temporary."""
    first, last = int(numbers[0]), int(numbers[-1])
    is_run = last - first + 1 == len(numbers) and (numbers[1:] > numbers[:-1]).all()
    return slice(first, last + 1) if is_run else numbers


class Copies:
    """Of some of the rows of one array of words. A copy is known by its slot."""

    def __init__(self, rows: Array) -> None:
        self._rows = rows
        self.row_bytes: int = rows[0].nbytes
        self._per_slab: int = SLAB_BYTES // self.row_bytes
        self._per_batch = BATCH_BYTES // self.row_bytes
        self._slabs: list[Array] = []
        self._free = np.empty(0, np.int64)  # a stack
        self._shared: dict[int, int] = {}  # slots, by the word that they repeat

    @property
    def size(self) -> int:
        return (len(self._slabs) * self._per_slab - len(self._free)) * self.row_bytes

    def keep(self, numbers: Array) -> Array:
        slots = self._shared_slots(numbers)
        own = slots < 0
        slots[own] = self._copy(numbers[own])
        return slots

    def fetch(self, slots: Array, numbers: Array) -> None:
        order = np.argsort(slots, kind="stable")
        for slab, places, batch in self._batches(slots[order], numbers[order]):
            self._rows[batch] = slab[places]

    def release(self, slots: Array) -> None:
        self._free = np.concatenate([self._free, slots[~np.isin(slots, list(self._shared.values()))]])

    def _copy(self, numbers: Array) -> Array:
        first = len(self._slabs) * self._per_slab
        for _ in range(-((len(self._free) - len(numbers)) // self._per_slab)):
            self._slabs.append(np.empty((self._per_slab, self.row_bytes // 8), np.uint64))
        fresh = np.arange(first, len(self._slabs) * self._per_slab)[::-1]
        free = np.concatenate([fresh, self._free]) if len(fresh) else self._free
        self._free, slots = free[: len(free) - len(numbers)], np.sort(free[len(free) - len(numbers) :])
        for slab, places, batch in self._batches(slots, numbers):
            slab[places] = self._rows[batch]
        return slots

    def _shared_slots(self, numbers: Array) -> Array:
        """-1 for a row that needs a copy of its own."""
        rows, slots = self._rows, np.full(len(numbers), -1)
        words = rows[numbers, 0]
        likely = np.flatnonzero((words == rows[numbers, 1]) & (words == rows[numbers, -1]))
        for start in range(0, len(likely), self._per_batch):
            part = likely[start : start + self._per_batch]
            batch = rows[_as_index(numbers[part])]
            part = part[np.bitwise_or.reduce(batch, axis=1) == np.bitwise_and.reduce(batch, axis=1)]
            for word in set(words[part].tolist()):
                alike = part[words[part] == word]
                if word not in self._shared and len(self._shared) < MOST_SHARED:
                    self._shared[word] = int(self._copy(numbers[alike[:1]])[0])
                slots[alike] = self._shared.get(word, -1)
        return slots

    def _batches(self, slots: Array, numbers: Array) -> Iterator[tuple[Array, Array | slice, Array | slice]]:
        """`slots` are in order. A batch lies in one slab, and is small enough for the cache."""
        slabs, places = np.divmod(slots, self._per_slab)
        cuts = {*np.flatnonzero(np.diff(slabs)) + 1, *range(0, len(slots), self._per_batch), len(slots)}
        for start, end in pairwise(sorted(cuts)):
            yield self._slabs[slabs[start]], _as_index(places[start:end]), _as_index(numbers[start:end])
