"""The race checker's hooks: accesses go to `cells.py`, and synchronisation to `thread_order.py`."""

from simtdbg.engine.core.checkers.races.cells import check_lanes, check_range, discard_cells
from simtdbg.engine.core.checkers.races.exclusivity import find_exclusivity, may_race
from simtdbg.engine.core.checkers.races.pruning import raise_low_water
from simtdbg.engine.core.checkers.races.summaries import cell_for
from simtdbg.engine.core.checkers.races.thread_order import (
    fence_lanes,
    sync_block,
    sync_lanes,
    sync_lock_step,
)
from simtdbg.engine.core.memory.pointers import allocation_of
from simtdbg.engine.core.state.dirty_pages import mark_cells_dirty
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.layout import LANE_CHANGES, PAGE, PAGE_BITS, POOL, RACE_PAGES, USED
from simtdbg.engine.core.state.records import (
    Allocation,
    Block,
    Code,
    Core,
    Exclusivity,
    Flag,
    Kind,
    Launch,
    Warp,
)
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import WORD, Const, Vector, fill_bytes, inline, peek, poke, store_vector, xp


@inline
def wants_access(m: Core, warp: Warp, allocation: Allocation, writing: int, width: Const) -> bool:
    return may_race(m, warp, allocation, writing, width)


@inline
def watches_block(m: Core, block: Block) -> bool:
    return block.exclusivity != Exclusivity.ONE_THREAD


@inline
def on_loaded(m: Core, warp: Warp, code: Code, width: Const) -> None:
    if m.race_checked:
        check_lanes(m, warp, code, m.race_checked, 0, code.size, width)


@inline
def on_lane_stored(m: Core, address: int, lane: int, flipped: int, size: Const, width: Const) -> None:
    poke(m, LANE_CHANGES + lane * WORD, flipped)


@inline
def on_vector_stored(m: Core, start: int, flipped: Vector, mask: int, size: Const, width: Const) -> None:
    store_vector(m, LANE_CHANGES, xp.cast(flipped, Scalar.U64))


@inline
def on_element_stored(
    m: Core, warp: Warp, code: Code, row: int, mask: int, offset: int, size: Const, width: Const
) -> None:
    if m.race_checked:
        check_lanes(m, warp, code, m.race_checked, offset, size, width)


@inline
def on_atomic_begin(m: Core, warp: Warp, code: Code, mask: int, width: Const) -> None:
    if m.race_checked:
        check_lanes(m, warp, code, m.race_checked, 0, code.size, width)


def on_range_access(
    m: Core,
    warp: Warp,
    code: Code,
    lane: int,
    kind: int,
    pointer: int,
    data: int,
    size: int,
    changed: int,
    width: Const,
) -> None:
    if (
        m.checks
        and not m.evaluating
        and may_race(m, warp, allocation_of(m, pointer), kind == Kind.WRITE, width)
    ):
        sync_lock_step(m, warp, running(m, warp).mask, width)
        check_range(m, warp, code, lane, kind, pointer, data, size, -changed, width)


@inline
def on_stream_access(
    m: Core, code: Code, kind: int, pointer: int, data: int, size: int, changed: int
) -> None:
    check_range(m, Warp.at(m, m.copy_engine), code, 0, kind, pointer, data, size, -changed, 1)


@inline
def on_diverge(m: Core, warp: Warp, mask: int, width: Const) -> None:
    sync_lock_step(m, warp, mask, width)


@inline
def on_warp_sync(m: Core, warp: Warp, mask: int, width: Const) -> None:
    if m.checks:
        sync_lanes(m, warp, mask, width)


@inline
def on_barrier_opened(m: Core, block: Block, width: Const) -> None:
    if m.checks:
        sync_block(m, block, width)


@inline
def on_fence(m: Core, warp: Warp, code: Code, mask: int, width: Const) -> None:
    if width > 1 and m.checks and not m.evaluating:
        sync_lock_step(m, warp, mask, width)
        fence_lanes(m, warp, mask, code.flags & Flag.BLOCK_SCOPE, width)


@inline
def on_block_start(m: Core, block: Block) -> None:
    if m.checks:
        block.exclusivity = find_exclusivity(m, Launch.at(m, block.launch))
        m.newest_serial_run = max(m.newest_serial_run, block.serial)


@inline
def on_block_end(m: Core, block: Block) -> None:
    if m.pool_top != POOL:
        discard_cells(m, block.shared, Launch.at(m, block.launch).shared_bytes)


@inline
def on_launch_end(m: Core) -> None:
    m.inherited_clock = m.acquired_clock


@inline
def on_progress(m: Core) -> None:
    raise_low_water(m)


def on_memory_released(m: Core, address: int, size: int) -> None:
    """Clears the cells of the range's pages that ever had any, which leaves the others untouched."""
    end = address + size
    while address < end:
        length = min(end, (address | (PAGE - 1)) + 1) - address
        if peek(m, RACE_PAGES + (address >> PAGE_BITS), 1) & USED:
            fill_bytes(m, cell_for(m, address), 0, 2 * length)
            mark_cells_dirty(m, address)
        address += length
