"""What a cached compilation depends on: simtdbg itself, and each answer that it got about the user's files.

An entry is used only if all those answers are still the same, so a header that newly hides another is
noticed too.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from simtdbg.base.inputs import InputFiles

Answer = tuple[str, str, object]  # a question, the path that it is about, and what came back

_CHANGING_MACRO = re.compile(rb"__(DATE|TIME|TIMESTAMP)__")
_OPENED = "before_open"


@cache
def installation() -> bytes:
    """Returns a description that changes when simtdbg does, or when a package is installed beside it."""
    files = []
    for folder, inner, names in os.walk(Path(__file__).parents[1]):
        inner[:] = [each for each in inner if each != "__pycache__"]
        files += [os.path.join(folder, name) for name in names]
    files += [each for each in sys.path if each.endswith("-packages") and os.path.isdir(each)]
    stamps = [(each.st_size, each.st_mtime_ns) for each in map(os.stat, sorted(files))]
    return ascii((__file__, stamps)).encode()


def names_the_time(content: bytes) -> bool:
    return bool(_CHANGING_MACRO.search(content))


def _recorded(answer: object) -> object:
    return hashlib.sha256(answer).hexdigest() if isinstance(answer, bytes) else answer


class ObservedFiles(InputFiles):
    """Lists what is asked about some files. A question that comes again gets its first answer."""

    def __init__(self, files: InputFiles, before_open: Callable[[str], object] | None) -> None:
        self.is_sealed = files.is_sealed
        self._files, self._before_open = files, before_open
        self._known: dict[tuple[str, str], Any] = {}

    def _ask(self, question: str, path: Path | str) -> Any:
        if (question, str(path)) not in self._known:
            self._known[question, str(path)] = getattr(self._files, question)(path)
        return self._known[question, str(path)]

    def before_open(self, path: str) -> None:
        """Stands in for the function that is shown each header's path, so that the cache can show it too."""
        self._known[_OPENED, path] = None
        if self._before_open:
            self._before_open(path)

    def is_file(self, path: Path | str) -> bool:
        return bool(self._ask("is_file", path))

    def identity(self, path: Path | str) -> str:
        return str(self._ask("identity", path))

    def size(self, path: Path | str) -> int:
        return int(self._ask("size", path))

    def read(self, path: Path | str) -> bytes:
        return bytes(self._ask("read", path))

    @property
    def answers(self) -> list[Answer]:
        return [(*question, _recorded(answer)) for question, answer in self._known.items()]

    @property
    def depends_on_time(self) -> bool:
        return any(names_the_time(each) for each in self._known.values() if isinstance(each, bytes))

    def still_give(self, answers: Iterable[Answer]) -> bool:
        """Asks again, in order, up to the first answer that differs. So it asks only what compiling will."""
        for question, path, answer in answers:
            try:
                if question == _OPENED:
                    self.before_open(path)
                elif _recorded(self._ask(question, path)) != answer:
                    return False
            except OSError:
                return False
        return True
