"""The compact form of a race cell, which is exact where only barriers and whole-warp syncs order threads.

It holds the last party and, for that party's warp, block and launch, the kinds of access since that level
last synchronised, and whether several parties made them.
"""

from simtdbg.engine.core.addresses import lane_address
from simtdbg.engine.core.layout import LANE_ADDRESSES, LANE_CELLS, LANE_CHANGES
from simtdbg.engine.core.order import LAST_EPOCH
from simtdbg.engine.core.pages import touch_race
from simtdbg.engine.core.records import (
    Block,
    Core,
    Distance,
    Kind,
    Operation,
    Pattern,
    Warp,
)
from simtdbg.engine.core.rows import blend
from simtdbg.engine.subset import (
    WORD,
    Const,
    Vector,
    inline,
    lane_numbers,
    lanes,
    load_vector,
    mask_of,
    peek,
    poke,
    splat,
    wrap,
    xp,
)
from simtdbg.ir.scalars import Scalar

S64 = Scalar.S64
FEW_LANES = 4  # are quicker one by one than as a vector

# A summary, from the top: serial 23, epoch 17, `PACKED`, thread 10, three "several" bits, kinds by level.
SERIAL_SHIFT, EPOCH_SHIFT, THREAD_SHIFT = 40, 23, 12
# The summary stands for each part of the word, with the parts' threads following one another. The first of
# them is even, and the thread's lowest bit says instead whether the parts are halves or bytes.
PACKED = 1 << 22
HALVES = 1 << THREAD_SHIFT
SEVERAL_LANES, SEVERAL_WARPS, SEVERAL_BLOCKS = 1 << 9, 1 << 10, 1 << 11
IN_BLOCK, IN_LAUNCH = 3, 6
EACH_LEVEL = 0b001_001_001


@inline
def cell_for(m: Core, address: int) -> int:
    return m.race_shadow + (address >> 2) * WORD


@inline
def conflicts(kind: int, changed: int) -> int:
    """In a summary. Two stores of one value do not race."""
    if kind == Kind.WRITE:
        return Kind.READ | Kind.ATOMIC | (Kind.WRITE if changed else 0)
    return Kind.WRITE | (Kind.ATOMIC if kind == Kind.READ else Kind.READ)


@inline
def summarise(old: int, me: int, kind: int, changed: int, barrier: int, sync: int, width: Const) -> int:
    """The cell after an access in the same launch; or, for a race, the distance, negated and less one."""
    differs = old ^ me
    distance = -1
    new = old
    if differs >> SERIAL_SHIFT or old & SEVERAL_BLOCKS:
        distance = Distance.BLOCKS
        new = old | SEVERAL_BLOCKS
    elif old < barrier:
        new = me | old & 7 << IN_LAUNCH
    elif differs >> THREAD_SHIFT & 1024 - width or old & SEVERAL_WARPS:
        distance = Distance.WARPS
        new = old | SEVERAL_WARPS
    elif old < sync:
        new = me | old & 0o77 << IN_BLOCK
    elif differs >> THREAD_SHIFT & width - 1 or old & SEVERAL_LANES:
        distance = Distance.LANES
        new = old | SEVERAL_LANES
    if distance >= 0 and old >> 3 * distance & conflicts(kind, changed):
        return -1 - distance
    if changed:  # an overwritten store races with any later one, as a read does
        new |= (new & Kind.WRITE * EACH_LEVEL) >> 2
    return new | kind * EACH_LEVEL


@inline
def stamp(block: Block, epoch: int) -> int:
    return (block.serial << SERIAL_SHIFT) + (epoch << EPOCH_SHIFT)


@inline
def barrier_stamp(block: Block, warp: Warp) -> int:
    """Once the epochs run out, all that a block did counts as ordered."""
    return stamp(block, LAST_EPOCH + 1 if warp.epoch == LAST_EPOCH else block.barrier_epoch)


@inline
def within(cells: Vector, first: int, end: int, width: Const) -> Vector:
    return (cells >= splat(first, S64, width)) & (cells < splat(end, S64, width))


@inline
def settle_unshared(m: Core, warp: Warp, mask: int, address: int, kind: int, width: Const) -> int:
    """`summarise` for contiguous words whose last party cannot be a rival. Gives the lanes that remain."""
    block = Block.at(m, warp.block)
    old = load_vector(m, cell_for(m, address), S64, width)
    first = stamp(block, warp.epoch) | warp.index * width << THREAD_SHIFT
    me = splat(first, S64, width) + (lane_numbers(S64, width) << THREAD_SHIFT)
    stale = within(old, 0, m.floor << SERIAL_SHIFT, width)
    before_barrier = within(old, stamp(block, 0), barrier_stamp(block, warp), width)
    before_barrier = before_barrier & (old & SEVERAL_BLOCKS == 0)
    own = (old ^ me) & ~(7 * EACH_LEVEL) == 0
    settled = mask & mask_of(stale | before_barrier | own)
    if settled:
        new = xp.where(before_barrier, me | old & 7 << IN_LAUNCH, xp.where(own, old, me))
        if kind == Kind.WRITE:
            changed = load_vector(m, LANE_CHANGES, S64, width) != 0
            new = xp.where(changed, new | (new & Kind.WRITE * EACH_LEVEL) >> 2, new)
        blend(m, cell_for(m, address), new | splat(kind * EACH_LEVEL, S64, width), settled, width)
        touch_race(m, address)
        touch_race(m, address + 4 * width - 1)
    return mask & ~settled


@inline
def saturated_lanes(m: Core, warp: Warp, mask: int, offset: int, kind: int, width: Const) -> int:
    """Where several blocks, or several warps since the barrier, did only this, one more changes nothing."""
    block = Block.at(m, warp.block)
    operation = Operation.at(m, block.operation)
    cells = cell_for(m, m.run_start + offset) if m.pattern == Pattern.CONTIGUOUS else LANE_CELLS
    for lane in lanes(0 if m.pattern == Pattern.CONTIGUOUS else mask):
        poke(m, cells + lane * WORD, peek(m, cell_for(m, lane_address(m, lane) + offset)))
    old = load_vector(m, cells, S64, width)
    first = operation.first_serial << SERIAL_SHIFT
    by_blocks = old & (SEVERAL_BLOCKS | 0o777) == splat(SEVERAL_BLOCKS | kind * EACH_LEVEL, S64, width)
    by_blocks = by_blocks & within(old, first, first + (operation.serials << SERIAL_SHIFT), width)
    by_warps = old & (SEVERAL_BLOCKS | SEVERAL_WARPS | 0o77) == splat(SEVERAL_WARPS | kind * 0o11, S64, width)
    by_warps = by_warps & within(old, barrier_stamp(block, warp), stamp(block, LAST_EPOCH), width)
    return mask_of(by_blocks | by_warps)


@inline
def without_repeats(m: Core, mask: int, width: Const) -> int:
    """Of neighbours that read one address, the first two say all that a summary can hold."""
    addresses = load_vector(m, LANE_ADDRESSES, S64, width)
    repeats = mask_of(addresses == load_vector(m, LANE_ADDRESSES - WORD, S64, width)) & mask & wrap(mask << 1)
    return mask & ~(repeats & wrap(repeats << 1))


@inline
def is_packed(m: Core, cell: int) -> bool:
    return cell & PACKED != 0 and cell >> SERIAL_SHIFT >= m.floor


@inline
def unpacked(cell: int, byte: int) -> int:
    part = byte >> 1 if cell & HALVES else byte
    return (cell & ~PACKED & ~HALVES) + (part << THREAD_SHIFT)


def settle_packed(m: Core, warp: Warp, mask: int, size: int, kind: int, width: Const) -> int:
    """For words whose bytes or halves go to neighbouring lanes in order. Gives the lanes that remain."""
    block = Block.at(m, warp.block)
    operation = Operation.at(m, block.operation)
    parts = 4 // size
    form = PACKED | (HALVES if size == 2 else 0)
    for word in range(width // parts):
        first = word * parts
        address = lane_address(m, first)
        sharers = wrap((1 << parts) - 1 << first)
        in_order = mask & sharers == sharers and address & 3 == 0
        for part in range(1, parts):
            in_order &= lane_address(m, first + part) == address + part * size
        if not in_order:
            continue
        old = peek(m, cell_for(m, address))
        me = stamp(block, warp.epoch) | warp.index * width + first << THREAD_SHIFT | form
        new = me | kind * EACH_LEVEL
        if old < 0 or old >> SERIAL_SHIFT >= m.floor:
            own_launch = 0 <= (old >> SERIAL_SHIFT) - operation.first_serial < operation.serials
            # What a second store means depends on which of the parts it changes.
            if not own_launch or old & (PACKED | HALVES) != form or old >> IN_LAUNCH & kind & Kind.WRITE:
                continue
            new = summarise(old, me, kind, 0, barrier_stamp(block, warp), stamp(block, warp.epoch), width)
        if new >= 0:
            poke(m, cell_for(m, address), new)
            touch_race(m, address)
            mask &= ~sharers
    return mask
