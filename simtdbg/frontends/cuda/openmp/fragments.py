"""Cuts lists of tokens apart, and makes new ones from patterns."""

from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import pairwise

from simtdbg.base.errors import CompileError
from simtdbg.base.source import SourceFile
from simtdbg.frontends.cuda.preprocessor.lexer import tokenize
from simtdbg.frontends.cuda.syntax.token_buffer import CLOSERS
from simtdbg.frontends.cuda.tokens import Token

Tokens = list[Token]


@cache
def _pattern(text: str) -> Tokens:
    return tokenize(SourceFile("<OpenMP>", text))


def fill(pattern: str, at: Token, **holes: Sequence[Token]) -> Tokens:
    """Returns a pattern's tokens, placed at `at` in the source, with each named hole filled."""
    made: Tokens = []
    for token in _pattern(pattern):
        made += holes.get(token.text, [token._replace(span=at.span, written=at.written)])
    return made


def texts(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens]


def after(tokens: Tokens, at: int) -> int:
    """Returns the position after a token or, if it opens a bracket, after the one that closes it."""
    depth = 0
    for position in range(at, len(tokens)):
        text = tokens[position].text
        depth += (text in CLOSERS) - (text in (")", "]", "}"))
        if depth < 0:
            raise CompileError(
                f"expected a statement or an expression before '{text}'", tokens[position].span
            )
        if depth == 0:
            return position + 1
    raise CompileError("the file ends within an OpenMP construct", tokens[-1].span)


def outside_brackets(tokens: Tokens, wanted: Container[str]) -> Iterator[int]:
    """Yields the positions of the wanted tokens that are in no brackets."""
    at = 0
    while at < len(tokens):
        if tokens[at].text in wanted:
            yield at
        at = after(tokens, at)


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    cuts = [-1, *outside_brackets(tokens, (separator,)), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts)]
