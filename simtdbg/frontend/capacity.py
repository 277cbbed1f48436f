"""Refusing from its tokens a file that the engine could not hold, which compiling would take long to show."""

from simtdbg.engine.core.layout import FIRST_DYNAMIC_ID, FIRST_STATIC_ID
from simtdbg.errors import UnsupportedError
from simtdbg.frontend.syntax.code import TYPE_WORDS, Code
from simtdbg.frontend.tokens import TokenKind

MAX_STRINGS = FIRST_DYNAMIC_ID - FIRST_STATIC_ID
MAX_LOCAL_ARRAYS = FIRST_STATIC_ID - 1


def check(code: Code) -> None:
    if code.end > MAX_LOCAL_ARRAYS:
        _count_strings(code)
        _count_local_arrays(code)


def _count_strings(code: Code) -> None:
    seen = set()
    for at, kind in enumerate(code.kinds):
        if kind is TokenKind.STRING and code.kinds[at - 1] is not kind:
            seen.add(code.texts[at])
            if len(seen) > MAX_STRINGS:
                raise UnsupportedError(f"more than {MAX_STRINGS:,} strings in a file", code.spans[at])


def _count_local_arrays(code: Code) -> None:
    texts, count, body_end = code.texts, 0, 0
    for at, text in enumerate(texts):
        if text == "{" and at > body_end and texts[at - 1] == ")":
            body_end = code.partner[at]
        elif text == "[" and at < body_end and code.is_name[at - 1]:
            count += (texts[at - 2] in TYPE_WORDS or code.is_name[at - 2]) and texts[at - 3] != "static"
            if count > MAX_LOCAL_ARRAYS:
                raise UnsupportedError(
                    f"more than {MAX_LOCAL_ARRAYS:,} local arrays in a file", code.spans[at]
                )
