"""Writes the files that users ask for, such as reports, without ever losing one of their own."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from simtdbg.base.errors import UsageError

SOURCE_SUFFIXES = frozenset(
    ".cu .cuh .c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inc .inl .ipp .tcc .tpp .ptx .cl .py".split()
)


def is_same_file(first: Path | str | int, second: Path | str | int) -> bool:
    """Returns whether two paths or descriptors lead to one existing file, by whatever links."""
    try:
        return os.path.samestat(os.stat(first), os.stat(second))
    except (OSError, ValueError):
        return False


def check_output_path(path: Path, inputs: Iterable[Path | str | int]) -> None:
    """Raises `UsageError` if writing to the path would destroy an input or source code, or would fail."""
    target = Path(os.path.realpath(path))
    if os.path.isfile(path) and any(is_same_file(path, each) for each in inputs):
        raise UsageError(f"will not write {path}: it is an input of this command")
    if {path.suffix.lower(), target.suffix.lower()} & SOURCE_SUFFIXES:
        raise UsageError(f"will not write {path}: that is the name of a source file")
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a folder")
    if not os.path.exists(path) and not os.path.isdir(target.parent):
        raise UsageError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(path if os.path.exists(path) else target.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: Permission denied")


def write_output(path: Path, content: bytes) -> None:
    """Writes a file that `check_output_path` has accepted. A link is followed, and stays a link."""
    target = Path(os.path.realpath(path))
    is_stream = os.path.exists(path) and not os.path.isfile(path)
    try:
        if is_stream or not os.access(target.parent, os.W_OK):
            path.write_bytes(content)
        else:
            write_atomically(target, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces a file in one step and keeps its mode, so that no reader sees half of it on a full disk."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
