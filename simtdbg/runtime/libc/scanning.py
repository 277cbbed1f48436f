"""Parses `scanf` formats and the numbers of `strtod` as glibc does."""

import math
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from simtdbg.base.errors import UnsupportedError
from simtdbg.ir.scalars import Scalar, nearest_single
from simtdbg.runtime.libc.formatting import INTEGER_BITS
from simtdbg.runtime.state import OpenFile

EOF = -1

DIRECTIVE = re.compile(rb"\s+|%(\*?)(\d*)(hh|h|ll|l|q|L|j|z|t)?(\[\^?\]?[^]]*\]|.)|[^\s%]", re.DOTALL)
SPACE = re.compile(rb"\s*")
REAL = re.compile(
    rb"\s*([+-]?)(?:(0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[+-]?\d+)?)"
    rb"|((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(inf(?:inity)?)|nan(?:\(\w*\))?)",
    re.IGNORECASE,
)

# `scanf` can put back only one character, so it consumes whatever could be the start of a number.
_REAL_START = (
    rb"(?i)[+-]?(?:0x(?:(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[+-]?\d*)?|\.)?"
    rb"|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d*)?|\.|i(?:n(?:f(?:i(?:n(?:i(?:ty?)?)?)?)?)?)?|n(?:an?)?)?"
)
_STARTS = {
    b"du": rb"[+-]?\d*",
    b"o": rb"[+-]?[0-7]*",
    b"xXp": rb"(?i)[+-]?(?:0x)?[\da-f]*",
    b"i": rb"(?i)[+-]?(?:0x[\da-f]*|0[0-7]*|\d*)",
    b"aAeEfFgG": _REAL_START,
    b"s": rb"\S*",
    b"c": rb"(?s).*",
    b"n": b"",
}


class Real(NamedTuple):
    value: float
    length: int  # 0: the text starts with no number
    out_of_range: bool = False


class Directive(NamedTuple):
    conversion: str  # empty for literal text
    pattern: re.Pattern[bytes]
    skips_space: bool = False
    width: int = 0  # 0: any
    length: bytes = b""
    stores: bool = False


class Reader:
    """Takes input from a file's buffer. `more` returns what follows the buffer, and nothing at the end."""

    def __init__(self, file: OpenFile, more: Callable[[], bytes]) -> None:
        self.file, self._more = file, more

    def refill(self) -> bool:
        file = self.file
        data = self._more()
        file.buffer, file.start, file.index = file.buffer[file.index :] + data, file.position, 0
        file.at_end = not data
        return bool(data)

    def exhausted(self) -> bool:
        return self.file.index == len(self.file.buffer) and not self.refill()

    def take(self, pattern: re.Pattern[bytes], most: int = 0) -> bytes:
        """Consumes the longest match of a pattern that every prefix of a match also matches."""
        file = self.file
        while True:
            end = min(file.index + (most or len(file.buffer)), len(file.buffer))
            match = pattern.match(file.buffer, file.index, end)
            assert match
            taken = match[0]
            if match.end() < len(file.buffer) or (most and len(taken) == most) or not self.refill():
                file.index += len(taken)
                return taken


def parse_real(text: bytes, size: int) -> Real:
    """Returns the number that `text` starts with, correctly rounded to a float of `size` bytes."""
    match = REAL.match(text)
    if not match:
        return Real(0.0, 0)
    sign, hexadecimal, decimal, infinity = match.groups()
    out_of_range = False
    if hexadecimal or decimal:
        value = float(decimal) if decimal else _from_hexadecimal(hexadecimal)
        if size == 4:
            value = nearest_single(decimal.decode()) if decimal else Scalar.F32.fit(value)
        zero = not re.split(rb"[eE]" if decimal else rb"[pP]", decimal or hexadecimal)[0].strip(b"0.xX")
        out_of_range = math.isinf(value) or (not zero and value < 2.0 ** (-126 if size == 4 else -1022))
    else:
        value = math.inf if infinity else math.nan
    return Real(-value if sign == b"-" else value, match.end(), out_of_range)


def scan(format_text: bytes, reader: Reader, store: Callable[[bytes], None]) -> int:
    """Hands each converted field to `store`, and returns how many there were."""
    stored, start = 0, reader.file.position
    for directive in parse_format(format_text):
        if directive.skips_space:
            reader.take(SPACE)
        if directive.conversion == "n":
            if directive.stores:
                store(_integer_bytes(reader.file.position - start, directive.length))
        elif directive.pattern is not SPACE:
            if reader.exhausted():
                return stored or EOF
            text = reader.take(directive.pattern, directive.width)
            field = _convert(directive, text) if text else None
            if field is None:
                break
            if directive.stores:
                store(field)
                stored += 1
    return stored


@lru_cache(maxsize=256)
def parse_format(text: bytes) -> tuple[Directive, ...]:
    return tuple(_parse_directive(match) for match in DIRECTIVE.finditer(text))


def _parse_directive(match: re.Match[bytes]) -> Directive:
    suppressed, digits, length, conversion = match.groups(b"")
    if match[0].isspace():
        return Directive("", SPACE, skips_space=True)
    if conversion in (b"", b"%"):
        return Directive("", re.compile(re.escape(match[0][-1:]) + b"?"), conversion == b"%", width=1)
    letter = conversion[:1]
    pattern = next((start for letters, start in _STARTS.items() if letter in letters), None)
    if letter == b"[" and len(conversion) > 1:
        pattern = _set_pattern(conversion[1:-1])
    if pattern is None or (length and letter in b"sc[") or (length == b"L" and letter in b"aefgAEFG"):
        raise UnsupportedError(f"the scanf conversion '{match[0].decode('latin-1')}'")
    width = int(digits[:9] or 0) or int(letter == b"c")
    return Directive(
        letter.decode(), re.compile(pattern), letter not in b"c[n", width, length, not suppressed
    )


def _set_pattern(listed: bytes) -> bytes:
    negated = listed.startswith(b"^")
    listed = listed[negated:]
    members = set()
    for index, byte in enumerate(listed):
        spans = byte == ord("-") and 0 < index < len(listed) - 1 and listed[index - 1] <= listed[index + 1]
        members |= set(range(listed[index - 1], listed[index + 1])) if spans else {byte}
    return b"[%s]*" % re.escape(bytes(byte for byte in range(256) if (byte in members) != negated))


def _convert(directive: Directive, text: bytes) -> bytes | None:
    conversion = directive.conversion
    if conversion in ("", "c"):
        return text
    if conversion in "s[":
        return text + b"\0"
    body = text.lstrip(b"+-").lower()
    if conversion in "aAeEfFgG":
        size = 8 if directive.length else 4
        real = parse_real(text, size)
        if not real.length or body == b"0x" or (body[:1] == b"i" and real.length < len(text)):
            return None
        return struct.pack("d" if size == 8 else "f", real.value)
    if not body:
        return None
    implied = 16 if body.startswith(b"0x") else 8 if body.startswith(b"0") else 10
    base = {"i": implied, "d": 10, "u": 10, "o": 8}.get(conversion, 16)
    value = int(body.removeprefix(b"0x").lstrip(b"0")[:30] or b"0", base)
    signed = -value if text.startswith(b"-") else value
    if conversion in "di":
        signed = min(max(signed, -(2**63)), 2**63 - 1)
    elif value >= 2**64:
        signed = -1
    return _integer_bytes(signed, b"l" if conversion == "p" else directive.length)


def _integer_bytes(value: int, length: bytes) -> bytes:
    bits = INTEGER_BITS.get(length, 64)
    return (value & (1 << bits) - 1).to_bytes(bits // 8, "little")


def _from_hexadecimal(text: bytes) -> float:
    try:
        return float.fromhex(text.decode())
    except OverflowError:
        return math.inf
