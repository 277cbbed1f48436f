"""Notices that a source file on disk is no longer the one being debugged, so that a reload can be offered."""

from collections.abc import Iterable
from pathlib import Path

from simtdbg.base.errors import SimtdbgError
from simtdbg.base.source import SourceFile
from simtdbg.program import read_source


class EditWatcher:
    def __init__(self) -> None:
        # For each file, its time and size when last read, and whether its text then differed.
        self._known: dict[SourceFile, tuple[object, bool]] = {}

    def watch(self, files: Iterable[SourceFile]) -> None:
        self._known = dict.fromkeys(files, (None, False))

    def edited(self) -> str:
        """Returns the name of a file that has changed, or an empty string."""
        for file, (stamp, _) in self._known.items():
            try:
                status = Path(file.name).stat()
                if (now := (status.st_mtime_ns, status.st_size)) != stamp:
                    self._known[file] = now, read_source(Path(file.name)).text != file.text
            except (OSError, SimtdbgError):
                continue  # an editor may be replacing it just now
        return next((file.name for file, (_, differs) in self._known.items() if differs), "")
