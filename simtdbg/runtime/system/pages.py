"""Immutable pages of file content, kept in a temporary file so that large files cost no memory."""

import tempfile
import weakref

PAGE_SIZE = 1 << 16
IN_MEMORY_BYTES = 16 << 20


class PageStore:
    """A temporary file of equal slots. A slot is used again once nothing refers to its page."""

    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)
        self.slots = 0
        self.free_slots: list[int] = []
        weakref.finalize(self, self.file.close)


class Page:
    """Up to `PAGE_SIZE` bytes in a store."""

    __slots__ = ("_length", "_slot", "_store")

    def __init__(self, store: PageStore, data: bytes | bytearray) -> None:
        self._store, self._length = store, len(data)
        self._slot = store.free_slots.pop() if store.free_slots else store.slots
        store.slots = max(store.slots, self._slot + 1)
        store.file.seek(self._slot * PAGE_SIZE)
        store.file.write(data)

    def read(self) -> bytes:
        self._store.file.seek(self._slot * PAGE_SIZE)
        return self._store.file.read(self._length)

    def __del__(self) -> None:
        self._store.free_slots.append(self._slot)
