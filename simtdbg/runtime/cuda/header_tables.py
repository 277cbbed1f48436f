"""Reads tables from the library's own headers, so that the two sides cannot disagree about them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

LIBRARY = Path(__file__).parents[2] / "include" / "library"


class Enumerator(NamedTuple):
    name: str
    comment: str


class Member(NamedTuple):
    type: str
    name: str
    comment: str


@cache
def enumerators(header: str, enum: str = "") -> dict[int, Enumerator]:
    """Returns the lines of the form `name = number,  // comment` in a header or one of its enums,
    by number.
    """
    text = (LIBRARY / header).read_text("utf-8")
    text = text.partition(f"enum {enum} ")[2].partition("}")[0] if enum else text
    rows = re.findall(r"^ +(\w+) = (\d+),(?: +// (.*))?$", text, re.MULTILINE)
    return {int(number): Enumerator(name, comment) for name, number, comment in rows}


@cache
def macros(header: str) -> dict[str, tuple[int, str]]:
    """Returns the lines of the form `#define name number  // comment` in a header that programs include."""
    text = (LIBRARY.parent / "headers" / header).read_text("utf-8")
    rows = re.findall(r"^#define (\w+) \(?(-?\d\w*)\)?(?: +// (.*))?$", text, re.MULTILINE)
    return {name: (int(number, 0), comment) for name, number, comment in rows}


@cache
def members(header: str) -> list[Member]:
    """Returns the header's lines of the form `type name;

    comment`, where the name may be an array's.
    """
    pattern = r"^ +(\w+) (\w+)(?:\[\d+\])?;(?: +// (.*))?$"
    return [Member(*row) for row in re.findall(pattern, (LIBRARY / header).read_text("utf-8"), re.MULTILINE)]
