"""Lets a name like `Box<int>` be looked up whole, where the instance is known and its template is not."""

from collections.abc import Iterable

from simtdbg.frontends.cuda.tokens import Token, TokenKind


def squeezed(name: str) -> str:
    return "".join(name.split())


def join_names(tokens: list[Token], names: Iterable[str]) -> list[Token]:
    """Returns the tokens with each run that spells one of the names made into one token."""
    by_spelling = {squeezed(name): name for name in names}
    longest = max(map(len, by_spelling), default=0)
    joined, start = [], 0
    while start < len(tokens):
        token, stop, text = tokens[start], start + 1, ""
        for end in range(start, len(tokens)):
            text += tokens[end].text
            if len(text) > longest:
                break
            if text in by_spelling:
                span = tokens[start].span.to(tokens[end].span)
                token, stop = (
                    tokens[start]._replace(kind=TokenKind.NAME, text=by_spelling[text], span=span),
                    end + 1,
                )
        joined.append(token)
        start = stop
    return joined
