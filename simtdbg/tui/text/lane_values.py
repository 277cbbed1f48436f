"""Writes a value in every lane as text, and as one formula such as `32 + lane` where that is exact."""

import re
from collections.abc import Sequence

from simtdbg.debugger.inspection.snapshot import LaneRow, ValueKind

FEWEST_FOR_A_FORMULA = 3  # any two lanes lie on a line
UNSET = "?"
_ELEMENT = re.compile(r"(&.+)\[(-?\d+)\]")


def full_text(row: LaneRow, lane: int, hexadecimal: bool = False) -> str:
    number = row.numbers[lane]
    if (row.unset >> lane) & 1:
        return UNSET
    if hexadecimal and row.kind is ValueKind.INTEGER and number is not None:
        return f"{int(number) & ((1 << row.bits) - 1):#x}"
    return row.texts[lane]


def cell_text(row: LaneRow, lane: int, hexadecimal: bool) -> str:
    """Returns a lane's value for a narrow cell. Only a float loses digits."""
    text, number = full_text(row, lane, hexadecimal), row.numbers[lane]
    if text == UNSET or number is None:
        return text
    if row.kind is ValueKind.BOOLEAN:
        return "T" if number else "F"
    return f"{number:.4g}" if row.kind is ValueKind.FLOAT else text


def collapsed(row: LaneRow, hexadecimal: bool = False) -> str | None:
    """Returns one value or one formula that holds in every lane that has a value, or None."""
    every = (full_text(row, lane, hexadecimal) for lane in range(len(row.texts)))
    texts = {lane: text for lane, text in enumerate(every) if text}
    if len(set(texts.values())) < 2:
        return next(iter(texts.values()), "·")
    if len(texts) < FEWEST_FOR_A_FORMULA or UNSET in texts.values():
        return None
    notation = "#x" if hexadecimal else "d"
    numbers = [int(number) for lane in texts if isinstance(number := row.numbers[lane], int)]
    if row.kind is ValueKind.INTEGER and len(numbers) == len(texts):
        return _affine(list(texts), numbers, notation)
    elements = [found for text in texts.values() if (found := _ELEMENT.fullmatch(text))]
    if len(elements) == len(texts) and len({found[1] for found in elements}) == 1:
        formula = _affine(list(texts), [int(found[2]) for found in elements], notation)
        return formula and f"{elements[0][1]}[{formula}]"
    return None


def _affine(lanes: Sequence[int], numbers: Sequence[int], notation: str) -> str | None:
    slope = (numbers[1] - numbers[0]) // (lanes[1] - lanes[0])
    base = numbers[0] - slope * lanes[0]
    if any(number != base + slope * lane for lane, number in zip(lanes, numbers, strict=True)):
        return None
    term = "lane" if abs(slope) == 1 else f"{abs(slope):{notation}}*lane"
    if not base:
        return term if slope > 0 else f"-{term}"
    return f"{base:{notation}} {'+' if slope > 0 else '-'} {term}"
