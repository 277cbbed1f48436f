"""Holds the copies of pages that checkpoints keep.

It reuses its room, as fresh memory costs more than copying.
"""

from typing import Any

import numpy as np

from simtdbg.engine.backend.entries import Backend
from simtdbg.engine.core.state import page_copies
from simtdbg.engine.core.state.layout import MB
from simtdbg.engine.core.state.records import Worker

Array = np.ndarray[Any, Any]

SLAB_BYTES = 64 * MB  # large enough for numpy to ask for huge pages, which are cheaper to touch
BATCH_BYTES = 4 * MB


class PageStore:
    """Stores copies of equal rows of the arena, which are numbered from some `start`. A slot names a copy."""

    def __init__(self, worker: Worker) -> None:
        self._call = Backend(worker, native=True)
        self._fields = np.zeros(page_copies.STORE_BYTES // 8, np.int64)  # those of a `page_copies.Store`
        self._store = self._address(self._fields)
        self._slabs: list[Array] = []
        self._end = 0
        self._numbers = np.empty(0, np.int64)

    @property
    def size(self) -> int:
        """The bytes in use."""
        return int(self._fields[1])

    def keep(self, start: int, size: int, numbers: Array) -> Array:
        """Copies the rows with these numbers, and returns their slots."""
        slots, batch = np.empty_like(numbers), BATCH_BYTES // size
        for at in range(0, len(numbers), batch):
            count = min(batch, len(numbers) - at)
            if self._fields[0] + count * size > self._end:
                self._add_slab()
            parts = self._address(numbers[at:]), self._address(slots[at:])
            self._call(page_copies.keep_rows, self._store, start, size, *parts, count)
        return slots

    def fetch(self, start: int, size: int, numbers: Array, slots: Array) -> None:
        """Writes the copies in these slots back to the rows with these numbers."""
        self._call(
            page_copies.fetch_rows, start, size, self._address(numbers), self._address(slots), len(slots)
        )

    def release(self, slots: Array) -> None:
        self._call(page_copies.release_slots, self._store, self._address(slots), len(slots))

    def _add_slab(self) -> None:
        self._slabs.append(np.empty(SLAB_BYTES // 8 if self._slabs else 2 * BATCH_BYTES // 8, np.int64))
        start = self._address(self._slabs[-1])
        self._fields[0], self._end = (
            (start + page_copies.SMALLEST) & -page_copies.SMALLEST,
            start + self._slabs[-1].nbytes,
        )

    def flagged(self, flags: int, flag: int, ranges: list[range]) -> Array:
        """Returns the numbers of the pages in these ranges that have a flag."""
        if len(self._numbers) <= ranges[-1].stop:
            self._numbers = np.empty(2 * ranges[-1].stop, np.int64)
        start = end = self._address(self._numbers)
        for each in ranges:
            end = self._call(page_copies.list_flagged, flags, flag, each.start, each.stop, end)
        return self._numbers[: (end - start) // 8].copy()

    def _address(self, words: Array) -> int:
        """Returns an array's address as the core counts, from the start of the arena."""
        assert words.dtype == np.int64 and words.flags.c_contiguous
        address: int = words.ctypes.data
        return address - self._call.base
