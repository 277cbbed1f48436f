"""Keeps, for each cell, the one pruned access that the cell's present accesses do not stand for.

An eviction is 32 bits: a serial above the three kinds of a summary. They lie in tables in the pool, one for
each page of cells that has any. `pruning.py` says when accesses are evicted.
"""

from simtdbg.engine.core.checkers.races.clocks import clock_time, with_time
from simtdbg.engine.core.checkers.races.node_pool import pool_is_full
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.layout import PAGE, PAGE_BITS
from simtdbg.engine.core.state.race_limits import RaceLimit, reach_limit
from simtdbg.engine.core.state.records import Worker
from simtdbg.pynative.subset import fill_bytes, inline, peek, poke

KIND_BITS = 3
EVICTION = 4  # bytes
TABLE = PAGE // 2


def find_table(m: Worker, page: int, make: int) -> int:
    table = clock_time(m, m.state.evictions, page)
    if not table and make:
        if pool_is_full(m):
            reach_limit(m, RaceLimit.POOL_FULL, m.state.newest_operation)
            return 0
        table = (m.state.pool_top + TABLE - 1) & -TABLE
        m.state.pool_top = table + TABLE
        fill_bytes(m, table, 0, TABLE)
        mark_dirty(m, table)
        m.state.evictions = with_time(m, m.state.evictions, page, table)
    m.state.eviction_page = page if table else 0
    m.state.eviction_table = table
    return table


@inline
def slot_for(m: Worker, cell: int, make: int) -> int:
    """Returns the address of a cell's eviction. It is 0 if the cell's page has none, unless `make` is set."""
    page = (cell >> PAGE_BITS) & ((1 << (64 - PAGE_BITS)) - 1)  # a cell's address may be negative
    table = m.state.eviction_table if page == m.state.eviction_page else find_table(m, page, make)
    return table + ((cell & (PAGE - 1)) >> 1) if table else 0


def eviction_of(m: Worker, cell: int) -> int:
    slot = slot_for(m, cell, 0) if m.state.evictions else 0
    return peek(m, slot, EVICTION) & 0xFFFFFFFF if slot else 0


def set_eviction(m: Worker, cell: int, eviction: int) -> None:
    slot = slot_for(m, cell, eviction)
    if slot:
        poke(m, slot, eviction, EVICTION)
        mark_dirty(m, slot)


def clear_evictions(m: Worker, cell: int, end: int) -> None:
    """Forgets the evictions of a range of cells."""
    while cell < end and m.state.evictions:
        length = min(end, (cell | (PAGE - 1)) + 1) - cell
        slot = slot_for(m, cell, 0)
        if slot:
            fill_bytes(m, slot, 0, length >> 1)
            mark_dirty(m, slot)
        cell += length
