"""The tokens that the preprocessor produces and the later stages read."""

from enum import Enum, auto
from typing import NamedTuple

from simtdbg.base.source import Span

# The preprocessor leaves the words of a `#pragma omp` between these two.
OPENMP_START, OPENMP_END = "__simt_omp_directive", "__simt_omp_directive_end"


class TokenKind(Enum):
    NAME = auto()  # keywords too
    NUMBER = auto()
    CHARACTER = auto()
    STRING = auto()
    PUNCTUATION = auto()  # longest match, as in C++: a launch's `<<<` is `<<` and `<`
    STRAY = auto()  # an error unless the preprocessor drops it


class Token(NamedTuple):
    kind: TokenKind
    text: str
    span: Span  # where the user sees it: for a token of a macro's body, the outermost call of that macro
    written: Span  # where it was spelled
    spaced: bool  # white space came before it


def is_c(span: Span) -> bool:
    """Tells whether the text at this place is read as C rather than C++."""
    return span.file.is_c
