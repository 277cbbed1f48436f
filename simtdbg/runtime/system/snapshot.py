"""The file system as it was when a run began, copied only as far as the run needs it.

Whatever has been looked at stays as it was first seen, so a replay reads what the first pass read, even if
the program or the user has changed the real file since.
"""

import os
import stat

from simtdbg.runtime.system import disk
from simtdbg.runtime.system.disk import FileStatus, Location
from simtdbg.runtime.system.pages import PAGE_SIZE, Page, PageStore


class OriginalFile:
    """One file before the program changed it. Call `preserve` before changing the real one."""

    def __init__(self, path: str, store: PageStore) -> None:
        self.status = disk.status(path)
        self.link = os.readlink(path) if stat.S_ISLNK(self.status.mode) else None
        self._path, self._store = path, store
        self._pages: dict[int, Page] = {}
        self._is_readable = not self.status.error and stat.S_ISREG(self.status.mode)
        self._is_readable &= bool(self.status.access & os.R_OK)
        self.size = self.status.size
        if self._is_readable and self.size < PAGE_SIZE:
            self._read_whole()

    def page(self, number: int) -> bytes:
        wanted = min(PAGE_SIZE, self.size - number * PAGE_SIZE)
        if wanted <= 0 or not self._is_readable:
            return b""
        if number not in self._pages:
            self._pages[number] = Page(self._store, disk.read(self._path, number * PAGE_SIZE, wanted))
        return self._pages[number].read()

    def preserve(self, start: int = 0, end: int | None = None) -> None:
        """Copies this range of bytes, or all of them."""
        end = self.size if end is None else min(end, self.size)
        for number in range(start // PAGE_SIZE, -(-end // PAGE_SIZE)):
            if number not in self._pages:
                self.page(number)

    def _read_whole(self) -> None:
        """Finds the true size by reading, since files under /proc and /sys report another."""
        self.size = 0
        while self.size % PAGE_SIZE == 0 and (data := disk.read(self._path, self.size, PAGE_SIZE)):
            self._pages[self.size // PAGE_SIZE] = Page(self._store, data)
            self.size += len(data)


class Snapshot:
    """The original of each file that a run has touched. Runs that repeat one another share it."""

    def __init__(self) -> None:
        self.store = PageStore()
        self._locations: dict[str, Location] = {}
        self._files: dict[str, OriginalFile] = {}

    def locate(self, path: str) -> Location:
        if path not in self._locations:
            self._locations[path] = disk.locate(path)
        return self._locations[path]

    def original(self, path: str) -> OriginalFile:
        if path not in self._files:
            self._files[path] = OriginalFile(path, self.store)
        return self._files[path]

    def status(self, path: str) -> FileStatus:
        return self.original(path).status
