"""Syntax highlighting for the source pane. A front end finds the words, and this cuts lines at them."""

from itertools import accumulate

from simtdbg.base.source import SourceFile, printable
from simtdbg.frontends.cuda import highlight
from simtdbg.frontends.interface import Role, WordFinder

MAX_CHARACTERS = 2 << 20  # a longer file is left plain, so that it opens at once


class Highlighter:
    """Splits the lines of a source file by role. It looks only at the lines that are asked for."""

    def __init__(self, file: SourceFile) -> None:
        self._data = printable(file.text).encode()
        self._starts = list(accumulate((len(line) + 1 for line in self._data.split(b"\n")), initial=0))
        self._finder: WordFinder = highlight.CudaWordFinder(
            self._data if len(file.text) <= MAX_CHARACTERS else b""
        )

    def line(self, number: int) -> list[tuple[str, Role]]:
        """Returns pieces that together are the line, made safe for a terminal."""
        at, end = self._starts[number - 1], self._starts[number] - 1
        pieces = []
        for word_start, word_end, role in self._finder.words(at, end):
            first, last = max(word_start, at), min(word_end, end)
            pieces += [(self._data[at:first], Role.PLAIN), (self._data[first:last], role)]
            at = last
        pieces.append((self._data[at:end], Role.PLAIN))
        return [(text.decode(), role) for text, role in pieces if text]
