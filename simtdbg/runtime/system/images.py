"""The content of a file that the program has changed, as part of the state that checkpoints hold."""

import hashlib
import stat
import sys
from collections.abc import Callable
from copy import copy

from simtdbg.runtime.system.pages import PAGE_SIZE, Page, PageStore


class FileImage:
    """The pages that the program has written, over those of the original file."""

    def __init__(self, store: PageStore, original_page: Callable[[int], bytes] | None = None, size: int = 0):
        self.size = size
        self.mode = stat.S_IFREG
        self._store = store
        self._original_page = original_page
        self._pages: dict[int, Page] = {}
        # Most writes are small and follow one another, so the page last written stays in memory.
        self._open_number: int | None = None
        self._open_page = bytearray()
        self._is_shared = False

    @classmethod
    def of_folder(cls, store: PageStore, permissions: int) -> "FileImage":
        image = cls(store)
        image.mode = stat.S_IFDIR | permissions
        return image

    @property
    def has_original(self) -> bool:
        return self._original_page is not None

    @property
    def table_bytes(self) -> int:
        return sys.getsizeof(self._pages)

    def digest(self) -> str:
        if stat.S_ISDIR(self.mode):
            return "folder"
        content = hashlib.sha256()
        for number in range(-(-self.size // PAGE_SIZE)):
            content.update(self.page(number))
        return content.hexdigest()

    def share(self) -> None:
        """Makes it immutable, since a checkpoint now refers to it."""
        self._close_page()
        self._is_shared = True

    def writable(self) -> "FileImage":
        """Returns the image itself, or a copy of it if a checkpoint shares it."""
        if not self._is_shared:
            return self
        own = copy(self)
        own._pages, own._is_shared = dict(self._pages), False
        return own

    def page(self, number: int) -> bytes:
        """Returns a page, with zeros where a write has skipped bytes. It is short at the file's end."""
        if number == self._open_number:
            data = bytes(self._open_page)
        elif number in self._pages:
            data = self._pages[number].read()
        else:
            data = self._original_page(number) if self._original_page else b""
        return data.ljust(min(PAGE_SIZE, self.size - number * PAGE_SIZE), b"\0")

    def write(self, position: int, data: bytes) -> None:
        assert not self._is_shared
        rest = memoryview(data)
        while rest:
            number, offset = divmod(position, PAGE_SIZE)
            if number != self._open_number:
                self._close_page()
                self._open_page = bytearray(self.page(number))
                self._open_number = number
            part, rest = rest[: PAGE_SIZE - offset], rest[PAGE_SIZE - offset :]
            self._open_page += bytes(max(0, offset - len(self._open_page)))
            self._open_page[offset : offset + len(part)] = part
            position += len(part)
            self.size = max(self.size, position)

    def _close_page(self) -> None:
        if self._open_number is not None:
            self._pages[self._open_number] = Page(self._store, self._open_page)
            self._open_number, self._open_page = None, bytearray()
