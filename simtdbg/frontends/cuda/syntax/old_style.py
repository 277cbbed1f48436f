"""Rewrites C's K&R function definitions as prototypes, so that later stages never meet one.

For example, `f(a, b) float *b; {` becomes `f(int a, float *b) {`.
"""

from collections.abc import Iterator

from simtdbg.frontends.cuda.syntax.token_buffer import OLD_STYLE, TokenBuffer
from simtdbg.frontends.cuda.tokens import Token, TokenKind


def with_prototypes(code: TokenBuffer) -> TokenBuffer:
    tokens: list[Token] = []
    at = done = 0
    while at < code.end:
        names = _parameter_names(code, at)
        if names and (found := _declarations(code, code.after(at + 1), names)):
            declared, brace = found
            tokens += [*code.tokens(done, at), _word(OLD_STYLE, code, at), *code.tokens(at, at + 2)]
            for name, place in names.items():
                tokens += declared.get(name) or [_word("int", code, place), *code.tokens(place, place + 1)]
                tokens += code.tokens(place + 1, place + 2)
            at = done = brace
        at = code.after(at)
    return TokenBuffer([*tokens, *code.tokens(done, code.end)], code.spans[code.end]) if tokens else code


def _word(text: str, code: TokenBuffer, at: int) -> Token:
    return Token(TokenKind.NAME, text, code.spans[at], code.spans[at], True)


def _parameter_names(code: TokenBuffer, at: int) -> dict[str, int]:
    """Returns the parameters' names and positions, if `name(a, b, ...)` starts here."""
    if not code.is_name[at] or code.texts[at + 1] != "(":
        return {}
    places = range(at + 2, code.partner[at + 1], 2)
    is_list = all(code.is_name[one] and code.texts[one + 1] in (",", ")") for one in places)
    return {code.texts[one]: one for one in places} if is_list else {}


def _declarations(
    code: TokenBuffer, at: int, names: dict[str, int]
) -> tuple[dict[str, list[Token]], int] | None:
    """Returns each parameter's declaration and the position of the body, or None if no body follows."""
    declared = {}
    while code.texts[at] != "{":
        end = code.find(";", at, code.end) or at
        first = next((one for one in range(at, end) if code.texts[one] in ("*", "(", *names)), at)
        while code.texts[first - 1] in ("struct", "union", "enum") and first > at:
            first += 1  # a tag with a parameter's name
        if first == at:
            return None
        for start, stop in _declarators(code, first, end):
            name = next((text for text in code.texts[start:stop] if text in names), None)
            if name is None:
                return None
            declared[name] = [*code.tokens(at, first), *code.tokens(start, stop)]
        at = end + 1
    return declared, at


def _declarators(code: TokenBuffer, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = code.find(",", start, end) or end
        yield start, stop
        start = stop + 1
