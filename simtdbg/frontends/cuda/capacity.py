"""Rejects a program with more strings or local arrays than the engine can number.

The engine enforces the same limits, but only after a long compilation. Counting tokens gives the answer at
once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simtdbg.base.errors import UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.syntax.token_buffer import TYPE_WORDS, TokenBuffer
from simtdbg.frontends.cuda.tokens import TokenKind
from simtdbg.ir.pointers import FIRST_STATIC_ID, MAX_STATICS

MAX_LOCAL_ARRAYS = FIRST_STATIC_ID - 1


class Usage(NamedTuple):
    """What one file counts towards the limits."""

    strings: dict[str, Span]  # by text
    local_arrays: list[Span]


def usage_of(code: TokenBuffer) -> Usage:
    strings: dict[str, Span] = {}
    for at, kind in enumerate(code.kinds):
        if kind is TokenKind.STRING and code.kinds[at - 1] is not kind:
            strings.setdefault(code.texts[at], code.spans[at])
    return Usage(strings, list(_local_arrays(code)))


def check(files: Sequence[Usage]) -> None:
    """Raises `UnsupportedError` if the files are over either limit. What a header has counts once."""
    seen = set()
    for text, span in (pair for each in files for pair in each.strings.items()):
        seen.add(text)
        if len(seen) > MAX_STATICS:
            raise UnsupportedError(f"more than {MAX_STATICS:,} strings", span)
    places: Counter[tuple[str, int]] = Counter()
    for _, spans in files:
        places |= Counter((span.file.name, span.start) for span in spans)
        if places.total() > MAX_LOCAL_ARRAYS:
            raise UnsupportedError(f"more than {MAX_LOCAL_ARRAYS:,} local arrays", spans[-1])


def _local_arrays(code: TokenBuffer) -> Iterator[Span]:
    texts, body_end = code.texts, 0
    for at, text in enumerate(texts):
        if text == "{" and at > body_end and texts[at - 1] == ")":
            body_end = code.partner[at]
        elif text == "[" and at < body_end and code.is_name[at - 1]:
            if (texts[at - 2] in TYPE_WORDS or code.is_name[at - 2]) and texts[at - 3] != "static":
                yield code.spans[at]
