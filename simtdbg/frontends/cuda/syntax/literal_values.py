"""Decodes the text of number, character and string literals. `semantics` gives them their types."""

import math
import re
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.ir.scalars import nearest_single

_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)([a-zA-Z_]\w*)?", re.ASCII)
_FLOAT = re.compile(
    r"(0[xX][0-9a-fA-F.]+[pP][-+]?\d+|(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)([a-zA-Z_]\w*)?",
    re.ASCII,
)
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))|[^\\]+", re.S
)
_SIMPLE_ESCAPES = {"n": 10, "t": 9, "r": 13, "a": 7, "b": 8, "f": 12, "v": 11, "e": 27, "E": 27}
_MAX_DIGITS = 400


class Numeral(NamedTuple):
    value: float  # an `int` for an integer
    suffix: str
    decimal: bool
    digits: str


def number(text: str, span: Span) -> Numeral:
    text = text.replace("'", "")
    try:
        if match := _FLOAT.fullmatch(text):
            digits, suffix = match[1], match[2] or ""
            if digits[:2] in ("0x", "0X"):
                return Numeral(float.fromhex(digits), suffix, False, digits)
            return Numeral(
                nearest_single(digits) if suffix in ("f", "F") else float(digits), suffix, True, digits
            )
        if (match := _INTEGER.fullmatch(text)) and len(text) < _MAX_DIGITS:
            digits = match[1]
            octal = digits[0] == "0" and digits.isdecimal()
            return Numeral(int(digits, 8 if octal else 0), match[2] or "", digits[0] != "0", digits)
    except (ValueError, OverflowError):
        pass
    raise CompileError(f"'{text[:40]}' is not a valid number", span)


def split_extended(numeral: Numeral, span: Span) -> list[float]:
    """Returns a `long double` literal as the nearest double, then the remainder if there is one."""
    from fractions import Fraction  # rarely needed, and slow to import

    mantissa, _, exponent = numeral.digits.lower().partition("e" if numeral.decimal else "p")
    if not mantissa.strip("0x."):
        return [0.0]
    if not 1e-290 < numeral.value < math.inf or len(numeral.digits) > _MAX_DIGITS:
        raise UnsupportedError("a 'long double' literal beyond the range of a double", span)
    if numeral.decimal:
        exact = Fraction(numeral.digits)
    else:
        whole, _, fraction = mantissa.partition(".")
        exact = int(whole + fraction, 16) * Fraction(2) ** (int(exponent) - 4 * len(fraction))
    rest = float(exact - Fraction(numeral.value))
    return [numeral.value, rest] if rest else [numeral.value]


def encoding_prefix(text: str) -> str:
    return re.split("[\"']", text, maxsplit=1)[0].removesuffix("R")


def code_units(text: str, size: int, span: Span) -> list[int]:
    """Returns the contents of a character or string literal, in units of `size` bytes."""
    quote = next(at for at, character in enumerate(text) if character in "\"'")
    inner = text[quote + 1 : text.rindex(text[quote])]
    if text[:quote].endswith("R"):
        return _encode(inner[inner.index("(") + 1 : inner.rindex(")")], size)
    units: list[int] = []
    for match in _ESCAPE.finditer(inner):
        octal, hexadecimal, short, long, simple = match.groups()
        if octal or hexadecimal:
            units.append((int(octal, 8) if octal else int(hexadecimal, 16)) % (1 << (8 * size)))
        elif short or long:
            point = int(short or long, 16)
            if point > 0x10FFFF or 0xD800 <= point < 0xE000:
                raise CompileError(f"'{match[0]}' names no character", span)
            units += _encode(chr(point), size)
        elif simple in _SIMPLE_ESCAPES:
            units.append(_SIMPLE_ESCAPES[simple])
        else:
            units += _encode(simple or match[0], size)
    return units


def _encode(text: str, size: int) -> list[int]:
    if size == 1:
        return list(text.encode("utf-8", "surrogateescape"))
    return list(memoryview(text.encode(f"utf-{8 * size}-le", "replace")).cast("H" if size == 2 else "I"))
