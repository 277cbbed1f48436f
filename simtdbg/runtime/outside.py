"""The only place where a program touches the real world.

The debugger runs the same stretch many times. The state counts the program's deeds so far, and this record,
which no checkpoint rewinds, makes each happen once and give the same answer again. If the past was changed,
the first deed that differs cuts the record there, and what follows is new.
"""

import errno
import os
import re
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from simtdbg.base.errors import UnsupportedError, UsageError
from simtdbg.runtime.sandbox import Sandbox
from simtdbg.runtime.state import STDERR, STDIN, STDOUT, State
from simtdbg.runtime.surroundings import Surroundings

CONSOLE_LIMIT = 64 << 20
FILE_LIMIT = 1 << 30
CHUNK = 1 << 16
STANDARD_PATHS = {"/dev/stdin": STDIN, "/dev/stdout": STDOUT, "/dev/stderr": STDERR}

T = TypeVar("T")


def check_console_limit(size: int) -> None:
    if size > CONSOLE_LIMIT:
        raise UnsupportedError(f"the program's output passes the limit of {CONSOLE_LIMIT >> 20} MiB")


class Outside:
    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self._sandbox = Sandbox(surroundings)
        self._deeds = array("q")  # a hash of each
        self._answers: list[Any] = []
        self._input = bytearray()  # never cut: the same input is there to be read again
        self._input_ended = False

    @property
    def input_so_far(self) -> bytes:
        return bytes(self._input)

    @property
    def input_taken(self) -> bytes | None:
        return bytes(self._input) if self._input or self._input_ended else None

    def print(self, state: State, stream: int, data: bytes) -> None:
        state.console_bytes += len(data)
        check_console_limit(state.console_bytes)
        self._once(state, self._show, stream, data)

    def note(self, state: State, text: str) -> None:
        if text not in state.notes:
            state.notes.add(text)
            self._once(state, self._remark, text)

    def read(self, state: State, path: str | int, position: int, size: int) -> bytes:
        """Some bytes from `position` on, `size` or more if they are at hand. Empty at the end."""
        if isinstance(path, str):
            return self._once(state, _read_file, path, position, max(size, CHUNK))
        if position >= len(self._input) and not self._input_ended:
            line = self.surroundings.stdin.readline(CHUNK)
            self._input += line
            self._input_ended = not line
        return bytes(self._input[position : position + CHUNK])

    def write(self, state: State, path: str, position: int | None, data: bytes) -> None:
        """At the file's end if there is no `position`."""
        if (position or 0) + len(data) > FILE_LIMIT:
            raise UnsupportedError(f"'{path}' would pass the limit of {FILE_LIMIT >> 30} GiB for a file")
        if not self.surroundings.dry_run:
            self._once(state, _write_file, path, position, data)

    def size(self, state: State, path: str) -> int:
        return self._once(state, _file_size, path)

    def open(self, state: State, path: str, mode: str) -> int:
        """Checks, creates or empties the file as `mode` says. This and the next two give an `errno`, or 0."""
        if self.surroundings.files_allowed:
            self.surroundings.before_open(path)
            target = Path(os.path.realpath(path))
            # Without its folder, opening fails and changes nothing.
            if mode != "rb" and target != Path(os.devnull) and os.path.isdir(target.parent):
                self._sandbox.require_writable(path, target, "write")
        if self._pretends() and not mode.startswith("r"):
            return 0
        return self._attempt(state, _open_file, path, mode)

    def remove(self, state: State, path: str) -> int:
        if self.surroundings.files_allowed and os.path.lexists(path):
            self.surroundings.before_open(path)
            folder, name = os.path.split(path)  # removing a link leaves what it leads to
            self._sandbox.require_writable(path, Path(os.path.realpath(folder), name), "remove")
        return 0 if self._pretends() else self._attempt(state, os.unlink, path)

    def access(self, state: State, path: str, mode: int) -> int:
        return self._attempt(state, _check_access, path, mode)

    def _pretends(self) -> bool:
        return self.surroundings.dry_run and self.surroundings.files_allowed

    def _attempt(self, state: State, action: Callable[..., None], *arguments: object) -> int:
        if self.surroundings.files_allowed:
            return self._once(state, _error_number, action, *arguments)
        self.note(state, "the program asked for a file, and was refused because of --no-files")
        return errno.EACCES

    def _once(self, state: State, deed: Callable[..., T], *arguments: object) -> T:
        number, mark = state.deeds, hash((deed, *arguments))
        if number == len(self._deeds) or self._deeds[number] != mark:
            del self._deeds[number:], self._answers[number:]
            self._answers.append(deed(*arguments))
            self._deeds.append(mark)
        state.deeds += 1
        return cast(T, self._answers[number])

    def _show(self, stream: int, data: bytes) -> None:
        (self.surroundings.stderr if stream == STDERR else self.surroundings.stdout)(data)

    def _remark(self, text: str) -> None:
        self.surroundings.note(text)


def _error_number(action: Callable[..., None], *arguments: object) -> int:
    try:
        action(*arguments)
    except OSError as error:
        return error.errno or errno.EIO
    return 0


def _write_file(path: str, position: int | None, data: bytes) -> None:
    try:
        with open(path, "ab" if position is None else "r+b") as file:
            file.seek(position or 0)
            file.write(data)
    except OSError as error:
        raise UsageError(f"the program cannot write '{path}': {error.strerror}") from None


def _file_size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _open_file(path: str, mode: str) -> None:
    real = os.path.realpath(path)
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    # A pipe or a device could block or not replay, and /proc/PID/mem is simtdbg's own memory.
    if (special and real != os.devnull) or re.match(r"/proc/\d+/", real):
        raise UnsupportedError(f"opening '{path}', which is not an ordinary file")
    open(path, mode).close()


def _read_file(path: str, position: int, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(position)
            return file.read(min(size, FILE_LIMIT))
    except OSError as error:
        raise UsageError(f"the program cannot read '{path}': {error.strerror}") from None


def _check_access(path: str, mode: int) -> None:
    Path(path).stat()
    if not os.access(path, mode):
        raise PermissionError(errno.EACCES, path)
