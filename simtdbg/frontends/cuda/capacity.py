"""Rejects a file with more strings or local arrays than the engine can number.

The engine enforces the same limits, but only after a long compilation. Counting tokens gives the answer at
once.
"""

from collections.abc import Iterator

from simtdbg.base.errors import UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.syntax.token_buffer import TYPE_WORDS, TokenBuffer
from simtdbg.frontends.cuda.tokens import TokenKind
from simtdbg.ir.pointers import FIRST_STATIC_ID, MAX_STATICS

MAX_LOCAL_ARRAYS = FIRST_STATIC_ID - 1


def check(code: TokenBuffer) -> None:
    """Raises `UnsupportedError` if a file is over either limit."""
    if code.end > MAX_LOCAL_ARRAYS:
        _count_strings(code)
        if len(spans := list(_local_arrays(code))) > MAX_LOCAL_ARRAYS:
            raise UnsupportedError(f"more than {MAX_LOCAL_ARRAYS:,} local arrays", spans[-1])


def _count_strings(code: TokenBuffer) -> None:
    seen = set()
    for at, kind in enumerate(code.kinds):
        if kind is TokenKind.STRING and code.kinds[at - 1] is not kind:
            seen.add(code.texts[at])
            if len(seen) > MAX_STATICS:
                raise UnsupportedError(f"more than {MAX_STATICS:,} strings", code.spans[at])


def _local_arrays(code: TokenBuffer) -> Iterator[Span]:
    texts, body_end = code.texts, 0
    for at, text in enumerate(texts):
        if text == "{" and at > body_end and texts[at - 1] == ")":
            body_end = code.partner[at]
        elif text == "[" and at < body_end and code.is_name[at - 1]:
            if (texts[at - 2] in TYPE_WORDS or code.is_name[at - 2]) and texts[at - 3] != "static":
                yield code.spans[at]
