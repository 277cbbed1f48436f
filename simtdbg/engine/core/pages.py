"""Marks the pages that change, for checkpoints."""

from simtdbg.engine.core.layout import DATA_PAGES, DIRTY, PAGE_BITS, RACE_PAGES, USED
from simtdbg.engine.core.records import Core
from simtdbg.pynative.subset import fill_bytes, inline, poke


@inline
def touch(m: Core, address: int) -> None:
    poke(m, DATA_PAGES + (address >> PAGE_BITS), DIRTY | USED, 1)


@inline
def touch_race(m: Core, address: int) -> None:
    poke(m, RACE_PAGES + (address >> PAGE_BITS), DIRTY | USED, 1)


def touch_range(m: Core, address: int, size: int) -> None:
    if size > 0:
        first = address >> PAGE_BITS
        last = address + size - 1 >> PAGE_BITS
        touch(m, address)
        touch(m, address + size - 1)
        if last - first > 1:
            fill_bytes(m, DATA_PAGES + first, DIRTY | USED, last - first)
