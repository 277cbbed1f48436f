"""The file system as it was when a run began, copied only as far as the run needs it.

Whatever has been looked at stays as it was first seen, so a replay reads what the first pass read, even if
the program or the user has changed the real file since.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.system import disk
from simtdbg.runtime.system.disk import FileStatus, Location
from simtdbg.runtime.system.pages import PAGE_SIZE, Page, PageStore

SEALED_FOLDER = "/session"  # the working folder of a run that cannot reach the disk
SMALL_FILE = 4 << 20  # up to this size, a file that is opened for reading counts as read in full


def not_in_session(path: str) -> UnsupportedError:
    name = path.removeprefix(f"{SEALED_FOLDER}/")
    return UnsupportedError(f"reading '{name}': the program had not read this when the session was saved")


class OriginalFile:
    """One file before the program changed it. Call `preserve` before changing the real one."""

    def __init__(self, path: str, store: PageStore, recorded: FileStatus | None = None, sealed: bool = False):
        """A file from a saved session has a `recorded` status. If `sealed`, no real file is behind it."""
        self.status = recorded or disk.status(path)
        self.link = os.readlink(path) if not recorded and stat.S_ISLNK(self.status.mode) else None
        self.is_recorded = recorded is not None
        self.pages_read: set[int] = set()  # by the program itself, and so what a saved session carries
        self._path, self._store, self._is_sealed = path, store, sealed
        self._pages: dict[int, Page] = {}
        self._is_readable = not self.status.error and stat.S_ISREG(self.status.mode)
        self._is_readable &= bool(self.status.access & os.R_OK)
        self.size = self.status.size
        if self._is_readable and self.size < PAGE_SIZE and not recorded:
            self._read_whole()

    def page(self, number: int) -> bytes:
        wanted = min(PAGE_SIZE, self.size - number * PAGE_SIZE)
        if number not in self._pages:
            if wanted <= 0 or not self._is_readable:
                return b""
            if self._is_sealed or (self.is_recorded and not os.path.isfile(self._path)):
                return b""
            self._pages[number] = Page(self._store, disk.read(self._path, number * PAGE_SIZE, wanted))
        return self._pages[number].read()

    def add_page(self, number: int, data: bytes) -> None:
        """Takes a page from a saved session."""
        self._pages[number] = Page(self._store, data)
        self.pages_read.add(number)

    def names(self, find: Callable[[], list[str]]) -> list[str]:
        """Returns what a folder had in it. The list is kept as its content, so a saved session carries it."""
        if not self._pages:
            if self._is_sealed:
                raise not_in_session(self._path)
            data = os.fsencode("/".join([os.curdir, *find()]))
            self.size = len(data)
            for start in range(0, self.size, PAGE_SIZE):
                self.add_page(start // PAGE_SIZE, data[start : start + PAGE_SIZE])
        return os.fsdecode(b"".join(map(self.page, sorted(self._pages)))).split("/")[1:]

    def note_read(self, number: int) -> None:
        """Notes that the program reads a page. Raises if a sealed session lacks it."""
        if number not in self.pages_read and number * PAGE_SIZE < self.size:
            if self._is_sealed:
                raise not_in_session(self._path)
            self.pages_read.add(number)

    def note_opened(self) -> None:
        """Counts a small file as read, so that a session saved before the first `fread` can go on."""
        if self.size <= SMALL_FILE and not self._is_sealed:
            self.preserve()
            self.pages_read.update(self._pages)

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


class RecordedEnvironment(Mapping[str, str]):
    """An environment that keeps each variable, in `seen`, as the program first found it."""

    def __init__(self, source: Mapping[str, str], seen: dict[str, str | None]) -> None:
        self._source, self._seen = source, seen

    def __getitem__(self, name: str) -> str:
        if (value := self._seen.setdefault(name, self._source.get(name))) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name, value in {**self._source, **self._seen}.items() if value is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Snapshot:
    """The original of each file that a run has touched. Runs that repeat one another share it.

    A `sealed` one never looks at the disk: it has only what a saved session has put in it.
    """

    def __init__(self, sealed: bool = False) -> None:
        self.is_sealed = sealed
        self.store = PageStore()
        self.locations: dict[str, Location] = {}
        self.files: dict[str, OriginalFile] = {}
        self.variables: dict[str, str | None] = {}  # those of the environment that the program asked for

    def locate(self, path: str) -> Location:
        if path not in self.locations:
            plain = os.path.normpath(os.path.join(SEALED_FOLDER, path))
            self.locations[path] = Location(plain, plain) if self.is_sealed else disk.locate(path)
        return self.locations[path]

    def original(self, path: str) -> OriginalFile:
        if path not in self.files:
            if self.is_sealed:
                return OriginalFile(path, self.store, FileStatus(errno.ENOENT), sealed=True)
            self.files[path] = OriginalFile(path, self.store)
        return self.files[path]

    def status(self, path: str) -> FileStatus:
        return self.original(path).status

    def names_in(self, folder: str) -> list[str]:
        """Returns names among which are all that a folder had before the program changed it."""

        def find() -> list[str]:
            now = disk.names_in(folder) if os.path.isdir(folder) else []
            return sorted({*now, *children(folder, self.files)})

        return self.original(folder).names(find)


def children(folder: str, paths: Iterable[str]) -> Iterator[str]:
    return (name for parent, name in map(os.path.split, paths) if parent == folder and name)
