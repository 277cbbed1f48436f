"""Marks pages as dirty, so that the next checkpoint copies them.

Whatever writes machine state must do this.
"""

from simtdbg.engine.core.state.layout import DATA_PAGES, DIRTY, PAGE_BITS, RACE_PAGES, USED
from simtdbg.engine.core.state.records import Worker
from simtdbg.pynative.subset import fill_bytes, inline, poke


@inline
def mark_dirty(m: Worker, address: int) -> None:
    """Marks the page of an address as dirty, with its shadow of written bytes."""
    poke(m, DATA_PAGES + (address >> PAGE_BITS), DIRTY | USED, 1)


@inline
def mark_cells_dirty(m: Worker, address: int) -> None:
    """Marks the race cells for the page of an address as dirty."""
    poke(m, RACE_PAGES + (address >> PAGE_BITS), DIRTY | USED, 1)


def mark_range_dirty(m: Worker, address: int, size: int) -> None:
    if size > 0:
        first = address >> PAGE_BITS
        last = (address + size - 1) >> PAGE_BITS
        mark_dirty(m, address)
        mark_dirty(m, address + size - 1)
        if last - first > 1:
            fill_bytes(m, DATA_PAGES + first, DIRTY | USED, last - first)
