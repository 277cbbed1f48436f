"""The real file system, as the few operations that a simulated program needs of it."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from simtdbg.base.errors import UnsupportedError, UsageError


class Location(NamedTuple):
    """Where a path leads. The two differ if its last part is a link."""

    entry: str  # what removing it removes
    target: str  # what opening it opens


class FileStatus(NamedTuple):
    """All that decides whether a file can be opened or removed, so that finding out changes nothing."""

    error: int = 0  # the `errno` of looking it up; ENOENT if it does not exist
    mode: int = stat.S_IFREG
    size: int = 0
    access: int = os.R_OK | os.W_OK
    folder_error: int = 0  # the `errno` of creating or removing it


class FileSystem(Protocol):
    """The functions of this module, which an `Overlay` has too."""

    def locate(self, path: str) -> Location: ...
    def status(self, path: str) -> FileStatus: ...
    def read(self, path: str, position: int, size: int) -> bytes: ...
    def write(self, path: str, position: int, data: bytes) -> None: ...
    def create(self, path: str) -> None: ...
    def remove(self, path: str) -> None: ...
    def make_folder(self, path: str, mode: int) -> None: ...
    def names_in(self, path: str) -> list[str]: ...


def locate(path: str) -> Location:
    folder, name = os.path.split(path)
    entry = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    return Location(entry, os.path.realpath(entry))


def status(path: str) -> FileStatus:
    """Describes the file at a resolved path. A link there is described itself, and not followed."""
    folder = os.path.dirname(path)
    is_open = os.access(folder, os.W_OK | os.X_OK)
    folder_error = 0 if is_open else errno.EACCES if os.path.isdir(folder) else errno.ENOENT
    try:
        found = os.lstat(path)
    except OSError as error:
        return FileStatus(error.errno or errno.EIO, folder_error=folder_error)
    access = sum(right for right in (os.R_OK, os.W_OK, os.X_OK) if os.access(path, right))
    return FileStatus(0, found.st_mode, found.st_size, access, folder_error)


def read(path: str, position: int, size: int) -> bytes:
    with _failing_to("read", path), open(path, "rb") as file:
        file.seek(position)
        return file.read(size)


def write(path: str, position: int, data: bytes) -> None:
    with _failing_to("write", path), open(os.open(path, os.O_WRONLY), "wb") as file:
        file.seek(position)
        file.write(data)


def create(path: str) -> None:
    """Makes an empty file, or empties the one that is there."""
    with _failing_to("write", path):
        open(path, "wb").close()


def remove(path: str) -> None:
    """Removes a file, a link or an empty folder."""
    with _failing_to("remove", path):
        (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)


def make_folder(path: str, mode: int) -> None:
    with _failing_to("create", path):
        os.mkdir(path, mode)


def names_in(path: str) -> list[str]:
    with _failing_to("list", path):
        return sorted(os.listdir(path))


def removed_while_open(path: str) -> UnsupportedError:
    return UnsupportedError(f"using '{path}' after it has been removed")


@contextmanager
def _failing_to(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise removed_while_open(path) from None
    except OSError as error:
        raise UsageError(f"the program cannot {verb} '{path}': {error.strerror}") from None
