"""Carries out the few commands of `system` that need no shell. No process is ever started."""

import errno
import os
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import accumulate

from simtdbg.base.errors import UnsupportedError
from simtdbg.runtime.state import STDERR, STDOUT
from simtdbg.runtime.system.system import System

NOT_FOUND = 127  # a shell's status for a command that does not exist
_WINDOWS_COMMANDS = ("pause", "cls", "color", "title", "chcp")
_LONGEST_QUOTED = 200
# A word in which a shell would expand nothing, and the redirections that only drop messages.
_WORD = r"""(?:[^\x00-\x20\x7f!"#$&'()*;<>?\[\\\]`{|}~]|'[^'\n]*'|"[^"$`\\\n]*")++"""
_DROPPING = r"[ \t]+2>[ \t]*/dev/null|[ \t]*>[ \t]*/dev/null|[ \t]+2>&1"
_PLAIN = re.compile(rf"\s*({_WORD}(?:[ \t]+(?!\d+>){_WORD})*+)((?:{_DROPPING})*+)\s*")

Failure = tuple[str, int]  # what could not be done, and an `errno`


def _make_folders(system: System, flag: bool, path: str) -> Iterator[Failure]:
    steps = [*accumulate(re.findall("/*[^/]+", path))] if flag else []
    for step in steps or [path]:
        error = system.make_folder(step, 0o777)
        if error == errno.EEXIST and flag:
            is_folder = system.is_folder(step)
            error = 0 if is_folder else errno.ENOTDIR if step in steps[:-1] else error
        if error:
            yield f"cannot create directory '{step}'", error
            return


def _remove_file(system: System, flag: bool, path: str) -> Iterator[Failure]:
    error = system.remove(path)
    if error and not (flag and error in (errno.ENOENT, errno.ENOTDIR)):
        yield f"cannot remove '{path}'", error


def _remove_folder(system: System, _: bool, path: str) -> Iterator[Failure]:
    if error := system.remove_folder(path):
        yield f"failed to remove '{path}'", error


# What each command does to one path, and the one option that it may have.
_ON_PATHS: dict[str, tuple[Callable[[System, bool, str], Iterator[Failure]], str | None]] = {
    "mkdir": (_make_folders, "-p"),
    "rm": (_remove_file, "-f"),
    "rmdir": (_remove_folder, None),
}


def run(system: System, command: str) -> int:
    """Returns a command's exit status, or refuses it before it has done anything."""
    if not command.strip():
        return 0
    name = re.split(r"[\s>]", command.strip())[0]
    if name.lower() in _WINDOWS_COMMANDS and re.fullmatch(r"[\w ]+(> *nul\s*)?", command, re.IGNORECASE):
        system.note(
            f"{name.lower()} is a command of Windows; as on Linux, system() fails and the program goes on"
        )
        return NOT_FOUND
    if not (found := _PLAIN.fullmatch(command)):
        raise _refusal(command)
    name, *words = shlex.split(found[1])
    if name == "clear" and not words:
        return 0
    perform, option = _ON_PATHS.get(name, (None, None))
    paths = [each for each in words if each != option]
    if not perform or not paths or any(each.startswith("-") for each in paths):
        raise _refusal(command)
    failures = [each for path in paths for each in perform(system, option in words, path)]
    for what, error in () if re.search(r"2>\s*/|null.*2>&1", found[2]) else failures:
        stream = STDOUT if "2>&1" in found[2] else STDERR
        system.print(stream, os.fsencode(f"{name}: {what}: {os.strerror(error)}\n"))
    return int(bool(failures))


def _refusal(command: str) -> UnsupportedError:
    quoted = repr(command[:_LONGEST_QUOTED]) + "..." * (len(command) > _LONGEST_QUOTED)
    return UnsupportedError(
        f"system({quoted}): simtdbg starts no shell, and carries out only a plain mkdir, rmdir, rm or clear"
    )
