"""The only place where a program touches the real world: its standard streams, and files.

A run goes straight to the disk until its first checkpoint. From then on it can be rewound, so its files go
through an `Overlay`, and its output through that overlay's log of effects.
"""

import errno
import os
import re
import stat
from dataclasses import replace
from pathlib import Path

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.environment import ProcessEnvironment
from simtdbg.runtime.state import STDERR, STDIN, STDOUT, State
from simtdbg.runtime.system import disk
from simtdbg.runtime.system.disk import FileStatus
from simtdbg.runtime.system.overlay import Overlay
from simtdbg.runtime.system.sandbox import Sandbox
from simtdbg.runtime.system.snapshot import RecordedEnvironment, Snapshot

CONSOLE_LIMIT = 64 << 20
FILE_LIMIT = 1 << 30
CHUNK = 1 << 16
STANDARD_PATHS = {"/dev/stdin": STDIN, "/dev/stdout": STDOUT, "/dev/stderr": STDERR}


def check_console_limit(size: int) -> None:
    if size > CONSOLE_LIMIT:
        raise UnsupportedError(f"the program's output passes the limit of {CONSOLE_LIMIT >> 20} MiB")


class System:
    """What the operating system would do for the program. Paths from `open` have their links resolved."""

    def __init__(self, process: ProcessEnvironment, state: State) -> None:
        self.process = process
        self._state = state
        is_sealed = process.snapshot is not None and process.snapshot.is_sealed
        self._sandbox = None if is_sealed else Sandbox(process)  # a sealed run changes no real file
        self._overlay: Overlay | None = None
        self._files: disk.FileSystem = disk
        self._input = bytearray()  # never rewound, so that a replay reads the same input
        self._input_ended = False
        if process.dry_run or is_sealed:
            self.make_rewindable()

    @property
    def input_taken(self) -> bytes | None:
        return bytes(self._input) if self._input or self._input_ended else None

    def make_rewindable(self) -> Snapshot:
        """Starts the overlay, if it has not started, and returns the files as they were at that moment."""
        if self._overlay is None:
            given = self.process
            self._files = self._overlay = Overlay(
                self._state, given.snapshot or Snapshot(), not given.dry_run
            )
            seen = self._overlay.snapshot.variables
            self.process = replace(given, environment=RecordedEnvironment(given.environment, seen))
        return self._overlay.snapshot

    def restore(self, state: State) -> None:
        assert self._overlay
        self._state = self._overlay.state = state

    def print(self, stream: int, data: bytes) -> None:
        self._state.console_bytes += len(data)
        check_console_limit(self._state.console_bytes)
        if self._is_new(stream, data):
            (self.process.stderr if stream == STDERR else self.process.stdout)(data)

    def note(self, text: str) -> None:
        """Shows a remark of simtdbg's own, once."""
        if text not in self._state.notes:
            self._state.notes.add(text)
            if self._is_new(text):
                self.process.note(text)

    def exit(self) -> None:
        """Counts the end as an effect, which undoes whatever an abandoned, longer future did to files."""
        self._is_new("exit")

    def read(self, path: str | int, position: int, size: int) -> bytes:
        """Returns bytes from `position` on, more or fewer than `size`, and none at the end of the file."""
        if isinstance(path, str):
            return (
                b""
                if path == os.devnull
                else self._files.read(path, position, min(max(size, CHUNK), FILE_LIMIT))
            )
        if position >= len(self._input) and not self._input_ended:
            line = self.process.stdin.readline(CHUNK)
            self._input += line
            self._input_ended = not line
        return bytes(self._input[position : position + CHUNK])

    def write(self, path: str, position: int, data: bytes) -> None:
        if position + len(data) > FILE_LIMIT:
            raise UnsupportedError(f"'{path}' would pass the limit of {FILE_LIMIT >> 30} GiB for a file")
        if data and path != os.devnull:
            self._files.write(path, position, data)

    def size(self, path: str) -> int:
        return self._files.status(path).size

    def open(self, path: str, kind: str, access: int) -> tuple[int, str]:
        """Opens a file as `fopen` does, and returns an `errno` and the resolved path.

        `kind` is "r", "w", "a" or "x", and `access` has the bits of `os.access`.
        """
        if error := self._refusal(path):
            return error, path
        entry, target = self._files.locate(path)
        if target == os.devnull:
            return 0, target
        if kind == "x" and entry != target:  # a link counts, wherever it leads
            return errno.EEXIST, target
        # A pipe or a device could block or not replay, and /proc/PID/mem is simtdbg's own memory.
        if re.match(r"/proc/\d+/", target) or _is_special(found := self._files.status(target)):
            raise UnsupportedError(f"opening '{path}', which is not an ordinary file")
        self.process.before_open(target)
        # Without a folder it fails anyway.
        if self._sandbox and access & os.W_OK and found.folder_error != errno.ENOENT:
            self._sandbox.require_writable(path, Path(target), "write")
        if self._overlay and kind == "r":
            self._overlay.open_for_reading(target)
        error = _error_of_opening(found, kind, access, is_folder_path=path.endswith("/"))
        if not error and (found.error or kind == "w"):
            self._files.create(target)
        return error, target

    def remove(self, path: str) -> int:
        """Removes a file, or a link but not what it leads to. Returns an `errno`."""
        if error := self._refusal(path):
            return error
        entry = self._files.locate(path).entry
        found = self._files.status(entry)
        if found.error:
            return found.error
        self.process.before_open(entry)
        if self._sandbox:
            self._sandbox.require_writable(path, Path(entry), "remove")
        if _is_special(found):
            raise UnsupportedError(f"removing '{path}', which is not an ordinary file")
        if error := errno.EISDIR if stat.S_ISDIR(found.mode) else found.folder_error:
            return error
        self._files.remove(entry)
        return 0

    def make_folder(self, path: str, mode: int) -> int:
        """Returns the `errno` of `mkdir`."""
        if error := self._refusal(path):
            return error
        entry = self._files.locate(path.rstrip("/") or "/").entry
        found = self._files.status(entry)
        if found.error != errno.ENOENT or found.folder_error == errno.ENOENT:
            return found.error or errno.EEXIST
        self.process.before_open(entry)
        if self._sandbox:
            self._sandbox.require_writable(path, Path(entry), "create")
        if not found.folder_error:
            # A rewind must be able to empty it again.
            self._files.make_folder(entry, mode & 0o777 | stat.S_IRWXU)
        return found.folder_error

    def remove_folder(self, path: str) -> int:
        """Returns the `errno` of `rmdir`."""
        if error := self._refusal(path):
            return error
        plain = path.rstrip("/") or "/"
        entry = self._files.locate(plain).entry
        found = self._files.status(entry)
        if found.error or not stat.S_ISDIR(found.mode):
            return found.error or errno.ENOTDIR
        if os.path.basename(plain) == os.curdir:
            return errno.EINVAL
        if self._sandbox:
            self._sandbox.require_writable(path, Path(entry), "remove")
        if self._files.names_in(entry):
            return errno.ENOTEMPTY
        if entry == self._files.locate(os.curdir).entry:
            raise UnsupportedError("removing the working folder")
        if not found.folder_error:
            self._files.remove(entry)
        return found.folder_error

    def entries(self, path: str) -> tuple[int, list[tuple[str, int]]]:
        """Returns the `errno` of `opendir`, and the name and the mode of each entry, sorted."""
        if error := self._refusal(path):
            return error, []
        target = self._files.locate(path).target
        found = self._files.status(target)
        if found.error or not stat.S_ISDIR(found.mode):
            return found.error or errno.ENOTDIR, []
        if re.match(r"/proc(/|$)", target):
            raise UnsupportedError(f"listing '{path}', which is not an ordinary folder")
        if not found.access & os.R_OK:
            return errno.EACCES, []
        names = self._files.names_in(target)
        inside = [(name, self._files.status(os.path.join(target, name)).mode) for name in names]
        return 0, [(os.curdir, stat.S_IFDIR), (os.pardir, stat.S_IFDIR), *inside]

    def is_folder(self, path: str) -> bool:
        return stat.S_ISDIR(self._files.status(self._files.locate(path).target).mode)

    def access(self, path: str, access: int) -> int:
        """Returns the `errno` of `access`."""
        if error := self._refusal(path):
            return error
        found = self._files.status(self._files.locate(path).target)
        return found.error or (errno.EACCES if access & ~found.access else 0)

    def _refusal(self, path: str) -> int:
        if self.process.files_allowed:
            return 0 if path else errno.ENOENT
        self.note("the program asked for a file, and was refused because of --no-files")
        return errno.EACCES

    def _is_new(self, *effect: object) -> bool:
        return self._overlay is None or self._overlay.effects.is_new(self._state, *effect)


def _is_special(found: FileStatus) -> bool:
    return stat.S_IFMT(found.mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


def _error_of_opening(found: FileStatus, kind: str, access: int, is_folder_path: bool) -> int:
    if found.error == errno.ENOENT and kind != "r":
        return found.folder_error or (errno.EISDIR if is_folder_path else 0)
    if found.error:
        return found.error
    if kind == "x":
        return errno.EEXIST
    if stat.S_ISDIR(found.mode):
        return errno.EISDIR
    if stat.S_ISLNK(found.mode):  # only a circle of links is left unresolved
        return errno.ELOOP
    if is_folder_path:
        return errno.ENOTDIR
    return errno.EACCES if access & ~found.access else 0
