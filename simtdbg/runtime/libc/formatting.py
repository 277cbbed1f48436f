"""Parses `printf` formats, and renders them as glibc does."""

import math
import re
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from simtdbg.base.errors import UnsupportedError
from simtdbg.ir.intrinsics import Rounding
from simtdbg.runtime.system.system import check_console_limit

DIRECTIVE = re.compile(
    rb"%(?:(\d+)\$)?([-+ #0']*)(\*|\d+)?(?:\.(\*|\d*))?(hh|h|ll|l|q|L|j|z|Z|t)?(.|\Z)", re.DOTALL
)
INTEGER_BITS = {b"hh": 8, b"h": 16, b"": 32}  # any other length means 64
CONVERSIONS = "diuoxXeEfFgGaAcspn"
EXTENDED_BITS = 80  # a long double's. Its cell holds them, under one more that tells it from a double.


class Directive(NamedTuple):
    conversion: str
    flags: str
    width: int
    precision: int | None
    bits: int
    argument: int  # its index
    width_argument: int | None
    precision_argument: int | None
    text: str  # as it is written


class Format(NamedTuple):
    parts: tuple[bytes | Directive, ...]
    arguments: int


@lru_cache(maxsize=256)
def parse_format(text: bytes) -> Format:
    parts: list[bytes | Directive] = []
    taken = most = end = 0
    for match in DIRECTIVE.finditer(text):
        parts.append(text[end : match.start()])
        end = match.end()
        position, flags, width, _, length, letter = match.groups(b"")
        precision, conversion = match[4], letter.decode("latin-1")
        if conversion in ("m", "C", "S", "$") or (length == b"l" and conversion in ("c", "s")):
            raise UnsupportedError(f"the printf conversion '{match[0].decode()}'")
        if not conversion or conversion not in CONVERSIONS:
            parts.append(b"%" if conversion == "%" else match[0] if conversion else b"")
            continue
        width_argument = taken if width == b"*" else None
        taken += width == b"*"
        precision_argument = taken if precision == b"*" else None
        taken += precision == b"*"
        argument = _number(position) - 1 if position else taken
        taken += not position
        most = max(most, taken, argument + 1)
        digits = None if precision is None else _number(precision)
        bits = EXTENDED_BITS if length == b"L" and conversion in "eEfFgGaA" else INTEGER_BITS.get(length, 64)
        stars = width_argument, precision_argument
        parts.append(
            Directive(
                conversion, flags.decode(), _number(width), digits, bits, argument, *stars, match[0].decode()
            )
        )
    parts.append(text[end:])
    return Format(tuple(part for part in parts if part), most)


def render(
    parsed: Format,
    cells: Sequence[int],
    string: Callable[[int, int | None], bytes],
    store: Callable[[int, bytes], None],
    rounding: int = Rounding.TO_NEAREST,
) -> bytes:
    """Returns the formatted text.

    `cells` holds each argument's 64 bits, `string` reads the text of a `%s`, and `store` writes the count of
    a `%n`.
    """
    out = bytearray()
    for part in parsed.parts:
        if isinstance(part, bytes):
            out += part
        elif part.conversion == "n":
            store(cells[part.argument], len(out).to_bytes(8, "little")[: part.bits // 8])
        else:
            out += _convert(_with_stars_filled(part, cells), cells[part.argument], string, rounding)
    return bytes(out)


def _number(digits: bytes) -> int:
    return int(digits.lstrip(b"0")[:18]) if digits.strip(b"0*") else 0


def _signed(cell: int, bits: int) -> int:
    half = 1 << bits - 1
    return (cell + half & 2 * half - 1) - half


def _with_stars_filled(directive: Directive, cells: Sequence[int]) -> Directive:
    if directive.width_argument is not None:
        width = _signed(cells[directive.width_argument], 32)
        directive = directive._replace(width=abs(width), flags=directive.flags + "-" * (width < 0))
    if directive.precision_argument is not None:
        precision = _signed(cells[directive.precision_argument], 32)
        directive = directive._replace(precision=precision if precision >= 0 else None)
    return directive


def _convert(
    directive: Directive, cell: int, string: Callable[[int, int | None], bytes], rounding: int
) -> bytes:
    conversion, flags, width, precision = directive[:4]
    check_console_limit(width if conversion == "s" else max(width, precision or 0))
    if conversion == "s":
        null = b"(null)" if precision is None or precision >= 6 else b""
        text = string(cell, precision) if cell else null
    elif conversion == "c":
        text = bytes([cell & 255])
    elif conversion == "p":
        pointer = directive._replace(flags=flags + "#", bits=64)
        text = _integer(pointer, cell).encode() if cell else b"(nil)"
    elif conversion in "diuoxX":
        text = _integer(directive, cell).encode()
    elif cell >> EXTENDED_BITS:
        text = _extended(directive, cell, rounding).encode()
    else:
        text = _real(directive, struct.unpack("d", cell.to_bytes(8, "little"))[0], rounding).encode()
    return text.ljust(width) if "-" in flags else text.rjust(width)


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _zero_padded(directive: Directive, prefix: str, digits: str) -> str:
    if "0" in directive.flags and "-" not in directive.flags:
        digits = digits.rjust(directive.width - len(prefix), "0")
    return prefix + digits


def _integer(directive: Directive, cell: int) -> str:
    conversion, flags, _, precision, bits = directive[:5]
    value = _signed(cell, bits) if conversion in "di" else cell & (1 << bits) - 1
    prefix = _sign(value < 0, flags) if conversion in "dip" else ""
    base = "d" if conversion in "diu" else conversion.replace("p", "x")
    digits = format(abs(value), base) if value or precision != 0 else ""
    digits = digits.rjust(precision or 0, "0")
    if "#" in flags and base == "o" and not digits.startswith("0"):
        digits = "0" + digits
    elif "#" in flags and base in "xX" and value:
        prefix += "0" + base
    return _zero_padded(directive, prefix, digits) if precision is None else prefix + digits


def _real(directive: Directive, value: float, rounding: int = Rounding.TO_NEAREST) -> str:
    conversion, flags, _, precision = directive[:4]
    sign = _sign(math.copysign(1, value) < 0, flags)
    if not math.isfinite(value):
        text = sign + str(abs(value))
    elif conversion in "aA":
        to_whole = (math.ceil if _rounds_away(value < 0, rounding) else math.floor) if rounding else round
        text = _zero_padded(
            directive, sign + "0x", _hexadecimal(abs(value), precision, "#" in flags, to_whole)
        )
    elif rounding and value:
        numerator, denominator = abs(value).as_integer_ratio()
        text = _decimal(directive, value < 0, numerator, 1 - denominator.bit_length(), rounding)
    else:
        python = f"%{'#' * ('#' in flags)}.{6 if precision is None else precision}{conversion}"
        text = _zero_padded(directive, sign, python % abs(value))
    return text.upper() if conversion.isupper() else text


def _rounds_away(negative: bool, rounding: int) -> bool:
    return rounding == (Rounding.DOWNWARD if negative else Rounding.UPWARD)


def _extended(directive: Directive, cell: int, rounding: int) -> str:
    significand, biased, negative = cell % 2**64, cell >> 64 & 0x7FFF, bool(cell >> 79 & 1)
    if biased == 0x7FFF or not significand:
        size = 0 if not significand else math.nan if significand % 2**63 else math.inf
        return _real(directive, math.copysign(size, -negative))
    if directive.conversion in "aA":
        raise UnsupportedError("the printf conversion '%La'")
    return _decimal(directive, negative, significand, max(biased, 1) - 16446, rounding)


def _decimal(directive: Directive, negative: bool, significand: int, power: int, rounding: int) -> str:
    """Formats `significand * 2**power`, which is not 0."""
    import decimal  # rarely needed, and slow to import

    conversion, flags, _, precision = directive[:4]
    style, digits = conversion.lower(), 6 if precision is None else precision
    directed = decimal.ROUND_UP if _rounds_away(negative, rounding) else decimal.ROUND_DOWN
    with decimal.localcontext(
        prec=decimal.MAX_PREC, rounding=directed if rounding else decimal.ROUND_HALF_EVEN
    ) as exact:
        value = exact.scaleb(significand * (2**power if power >= 0 else 5**-power), min(power, 0))
        if style == "g":
            digits = max(digits, 1) - 1
            exponent = int(f"{value:.{digits}e}".partition("e")[2])
            style, digits = ("f", digits - exponent) if -4 <= exponent <= digits else ("e", digits)
        body, _, tail = f"{value:.{digits}{style}}".partition("e")
    body += "." * ("." not in body)
    if "#" not in flags:
        body = (body.rstrip("0") if conversion in "gG" else body).removesuffix(".")
    text = _zero_padded(directive, _sign(negative, flags), body + (tail and f"e{int(tail):+03}"))
    return text.upper() if conversion.isupper() else text


def _hexadecimal(
    value: float, precision: int | None, with_point: bool, to_whole: Callable[[float], int]
) -> str:
    mantissa, exponent = value.hex()[2:].split("p")
    digits = mantissa.replace(".", "")
    if precision is None:
        digits = digits[0] + digits[1:].rstrip("0")
    elif precision < len(digits) - 1:
        # The division is exact, and `round` breaks ties to even.
        digits = f"{to_whole(int(digits, 16) / 16 ** (len(digits) - 1 - precision)):0{precision + 1}x}"
    else:
        digits = digits.ljust(precision + 1, "0")
    return f"{digits[0]}{'.' * (with_point or len(digits) > 1)}{digits[1:]}p{exponent}"
