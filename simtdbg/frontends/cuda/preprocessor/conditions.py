"""Evaluates the condition of an `#if` in 64-bit arithmetic, after its macros have been expanded."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.preprocessor.limits import MAX_NESTING
from simtdbg.frontends.cuda.tokens import Token, TokenKind

_LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {text: level for level, texts in enumerate(_LEVELS) for text in texts.split()}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|(0[0-7]{0,32})|[1-9][0-9]{0,31})(ul{0,2}|l{0,2}u?)")
_CHARACTER = re.compile(r"(\w*)'(?:\\x([0-9a-fA-F]+)|\\([0-7]{1,3})|\\(.)|(.))'")
_ESCAPES = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))


class _Value(NamedTuple):
    number: int
    unsigned: bool = False


def _wrap(number: int, unsigned: bool) -> _Value:
    bias = 0 if unsigned else 1 << 63
    return _Value((number + bias) % (1 << 64) - bias, unsigned)


def holds(tokens: list[Token], directive: Span) -> bool:
    parser = _Parser(tokens, directive)
    value = parser.expression(0, live=True, depth=0)
    if parser.rest:
        raise CompileError(f"expected an operator before '{parser.rest[-1].text}'", parser.rest[-1].span)
    return value.number != 0


class _Parser:
    """Evaluates by precedence climbing. `live` is false in an operand that `&&`, `||` or `?:` skips."""

    def __init__(self, tokens: list[Token], directive: Span) -> None:
        self.rest = tokens[::-1]
        self._last = directive

    def _take(self, text: str = "") -> Token:
        if not self.rest or (text and self.rest[-1].text != text):
            wanted = f"'{text}'" if text else "a value"
            span = self.rest[-1].span if self.rest else self._last
            raise CompileError(f"expected {wanted} in the condition", span)
        self._last = self.rest[-1].span
        return self.rest.pop()

    def expression(self, lowest: int, live: bool, depth: int) -> _Value:
        left = self._unary(live, depth + 1)
        while self.rest and (level := _PRECEDENCE.get(self.rest[-1].text, -1)) >= lowest:
            token = self._take()
            truth = left.number != 0
            if token.text == "?":
                yes = self.expression(0, live and truth, depth + 1)
                self._take(":")
                no = self.expression(level, live and not truth, depth + 1)
                left = _wrap((yes if truth else no).number, yes.unsigned or no.unsigned)
            elif token.text in ("&&", "||"):
                decided = truth == (token.text == "||")
                right = self.expression(level + 1, live and not decided, depth + 1)
                left = _Value(int(truth if decided else right.number != 0))
            else:
                left = _binary(token, left, self.expression(level + 1, live, depth + 1), live)
        return left

    def _unary(self, live: bool, depth: int) -> _Value:
        token = self._take()
        if depth > 2 * MAX_NESTING:
            raise UnsupportedError(f"the condition nests deeper than the limit of {MAX_NESTING}", token.span)
        if token.text == "(":
            value = self.expression(0, live, depth + 1)
            self._take(")")
            return value
        if token.text in ("+", "-", "~", "!"):
            number, unsigned = self._unary(live, depth + 1)
            if token.text == "!":
                return _Value(int(not number))
            return _wrap({"+": number, "-": -number, "~": ~number}[token.text], unsigned)
        return _literal(token)


def _literal(token: Token) -> _Value:
    if token.kind is TokenKind.NAME:
        return _Value(int(token.text == "true"))
    if match := _INTEGER.fullmatch(token.text.replace("'", "").lower() if token.text[0].isdigit() else ""):
        number = int(match[1], 8 if match[2] else 0)
        return _wrap(number, "u" in match[3] or number >= 1 << 63)
    if match := _CHARACTER.fullmatch(token.text):
        prefix, hexadecimal, octal, escaped, plain = match.groups()
        if hexadecimal or octal:
            code = int(hexadecimal, 16) if hexadecimal else int(octal, 8)
        else:
            code = ord(plain or _ESCAPES.get(escaped, escaped))
        return _Value(code if prefix else (code + 128) % 256 - 128)
    raise CompileError(f"'{token.text}' is not an integer, so it cannot stand in a condition", token.span)


def _binary(token: Token, left: _Value, right: _Value, live: bool) -> _Value:
    if token.text == ",":
        return right
    if token.text in ("<<", ">>"):
        count = min(abs(right.number), 64)
        upwards = (token.text == "<<") == (right.number >= 0)
        return _wrap(left.number << count if upwards else left.number >> count, left.unsigned)
    unsigned = left.unsigned or right.unsigned
    a, b = _wrap(left.number, unsigned).number, _wrap(right.number, unsigned).number
    if token.text in _COMPARISONS:
        return _Value(int(_COMPARISONS[token.text](a, b)))
    if token.text in _ARITHMETIC:
        return _wrap(_ARITHMETIC[token.text](a, b), unsigned)
    if not b and live:
        raise CompileError("division by zero in the condition", token.span)
    quotient = abs(a) // abs(b or 1) * (-1 if (a < 0) != (b < 0) else 1)
    return _wrap(quotient if token.text == "/" else a - quotient * b, unsigned)
