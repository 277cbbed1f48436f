"""What a program runs in: its arguments, its environment, its standard streams and its rights to files."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from simtdbg.runtime.system.snapshot import Snapshot


def _discard(_: object) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class ProcessEnvironment:
    argv: Sequence[str] = ("a.out",)  # the program's name first
    stdin: BinaryIO = field(default_factory=io.BytesIO)
    stdout: Callable[[bytes], object] = _discard
    stderr: Callable[[bytes], object] = _discard
    note: Callable[[str], object] = _discard  # simtdbg's own remarks about the run
    environment: Mapping[str, str] = field(default_factory=dict)
    files_allowed: bool = True
    writable: Sequence[Path] = ()  # places that `--allow-write` adds
    before_open: Callable[[str], object] = _discard  # may refuse a file by raising
    dry_run: bool = False  # changes to files stay in the overlay, and never reach the disk
    snapshot: Snapshot | None = None  # another run's, to start from the files that it started from
