"""What orders the threads of a launch: barriers, warp syncs, lock-step, and fences with flags.

An exact launch gives each warp a table. For each lane it has three `knowledge` maps: what is ordered
before the lane, and what it would release by a flag to its block and to the device. A matrix follows, of
the time up to which each lane is ordered after each other. A block has the same three maps, for what its
barriers spread.
"""

from simtdbg.engine.core.knowledge import join, learn, time_known
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.pool import pool_is_full, take_node
from simtdbg.engine.core.records import Block, Core, Launch, Operation, Warp
from simtdbg.engine.core.strands import has_serial, operation_with, precedes, tick_known
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Const,
    Record,
    bit,
    inline,
    lanes,
    load_vector,
    peek,
    poke,
    splat,
    store_vector,
    xp,
)

# The parties that knowledge is about: a serial over a thread or `WHOLE_BLOCK`; a strand; a flag's word.
SERIAL_SHIFT = 11
WHOLE_BLOCK = 1024
FLAG_KEY = 1 << 60
LAST_EPOCH = (1 << 17) - 1


class Known(Record):
    knowledge: int
    block_release: int
    device_release: int


class Release(Record):
    """What a flag carries for one block's threads, or for all if its serial is 0."""

    next: int
    serial: int
    knowledge: int


def order_bytes(width: Const) -> int:
    return width * Known.SIZE + width * width * WORD


@inline
def known_by(m: Core, warp: Warp, lane: int) -> Known:
    return Known.at(m, warp.order + lane * Known.SIZE)


@inline
def matrix_row(warp: Warp, lane: int, width: Const) -> int:
    return warp.order + width * Known.SIZE + lane * width * WORD


@inline
def synced_until(m: Core, warp: Warp, lane: int, other: int, width: Const) -> int:
    if warp.sync_mask >> lane & warp.sync_mask >> other & 1:
        return warp.sync_time
    return peek(m, matrix_row(warp, lane, width) + other * WORD)


@inline
def advance_epoch(m: Core, epoch: int) -> int:
    if epoch == LAST_EPOCH:
        m.races_incomplete = 1
    return min(epoch + 1, LAST_EPOCH)


def sync_lanes(m: Core, warp: Warp, mask: int, width: Const) -> None:
    """Orders these lanes' past before their future. Repeating a mask only moves its time."""
    block = Block.at(m, warp.block)
    if not block.exact:
        warp.epoch = advance_epoch(m, warp.epoch)
        warp.sync_time = m.time
        return
    if mask != warp.sync_mask:
        for lane in lanes(warp.sync_mask):
            for other in lanes(warp.sync_mask):
                poke(m, matrix_row(warp, lane, width) + other * WORD, warp.sync_time)
        latest = splat(0, Scalar.S64, width)
        for lane in lanes(mask):
            row = load_vector(m, matrix_row(warp, lane, width), Scalar.S64, width)
            latest = xp.where(row > latest, row, latest)
        for lane in lanes(mask):
            store_vector(m, matrix_row(warp, lane, width), latest)
        warp.sync_mask = mask
    warp.sync_time = m.time
    if block.learning:
        pool_knowledge(m, warp, mask)


def pool_knowledge(m: Core, warp: Warp, mask: int) -> None:
    for part in range(3):
        pooled = 0
        for lane in lanes(mask):
            pooled = join(m, pooled, peek(m, known_by(m, warp, lane).address + part * WORD))
        for lane in lanes(mask):
            poke(m, known_by(m, warp, lane).address + part * WORD, pooled)


@inline
def keep_step(m: Core, warp: Warp, mask: int, width: Const) -> None:
    """In lock-step, lanes are ordered by running together. It matters at accesses, and before they part."""
    if width > 1 and m.lock_step and m.checks and not m.probing:
        sync_lanes(m, warp, mask, width)


def sync_block(m: Core, block: Block, width: Const) -> None:
    launch = Launch.at(m, block.launch)
    epoch = 0
    for number in range(launch.warps):
        epoch = max(epoch, Warp.at(m, block.storage + number * launch.warp_bytes).epoch)
    block.barrier_epoch = block.barrier_epoch if block.exact else advance_epoch(m, epoch)
    block.barrier_time = m.time + 1
    for number in range(launch.warps):
        warp = Warp.at(m, block.storage + number * launch.warp_bytes)
        warp.epoch = block.barrier_epoch
        for lane in range(width if block.learning else 0):
            known = known_by(m, warp, lane)
            block.knowledge = join(m, block.knowledge, known.knowledge)
            block.block_release = join(m, block.block_release, known.block_release)
            block.device_release = join(m, block.device_release, known.device_release)
            known.knowledge = 0
            known.block_release = 0
            known.device_release = 0
    block.learning = 0


def past_of(m: Core, warp: Warp, lane: int, width: Const) -> int:
    """All that is ordered before a lane, but for its own accesses."""
    block = Block.at(m, warp.block)
    operation = Operation.at(m, block.operation)
    past = 0
    for strand in range(operation.clock_size):
        past = learn(m, past, strand, tick_known(m, operation, strand))
    past = learn(m, past, block.serial << SERIAL_SHIFT | WHOLE_BLOCK, block.barrier_time)
    for other in range(width):
        time = synced_until(m, warp, lane, other, width)
        if time > block.barrier_time:
            past = learn(m, past, block.serial << SERIAL_SHIFT | warp.index * width + other, time)
    return join(m, join(m, block.knowledge, known_by(m, warp, lane).knowledge), past)


def fence_lanes(m: Core, warp: Warp, mask: int, block_only: int, width: Const) -> None:
    block = Block.at(m, warp.block)
    block.learning = 1
    past = 0
    previous = -1
    for lane in lanes(mask):
        known = known_by(m, warp, lane)
        # Lanes that last synced with each other have one past, unless one has acquired something since.
        alike = previous >= 0 and warp.sync_mask >> lane & warp.sync_mask >> previous & 1 != 0
        if not alike or known.knowledge != known_by(m, warp, previous).knowledge:
            past = past_of(m, warp, lane, width)
        previous = lane
        own = learn(m, past, block.serial << SERIAL_SHIFT | warp.index * width + lane, m.time)
        known.block_release = own
        if not block_only:
            known.device_release = own


@inline
def is_fenced(m: Core, warp: Warp, lane: int) -> bool:
    return known_by(m, warp, lane).block_release != 0 or Block.at(m, warp.block).block_release != 0


def add_release(m: Core, releases: int, serial: int, knowledge: int) -> int:
    at = releases
    while at and Release.at(m, at).serial != serial:
        at = Release.at(m, at).next
    if not at:
        if pool_is_full(m):
            m.order_lost = 1
            return releases
        at = take_node(m)
        Release.at(m, at).next = releases
        Release.at(m, at).serial = serial
        releases = at
    Release.at(m, at).knowledge = join(m, Release.at(m, at).knowledge, knowledge)
    touch(m, at)
    return releases


def release(m: Core, warp: Warp, lane: int, releases: int, cell: int) -> int:
    """Adds what a lane's fences cover to a flag's list. The update itself is ordered before its readers."""
    block = Block.at(m, warp.block)
    known = known_by(m, warp, lane)
    to_device = join(m, known.device_release, block.device_release)
    to_block = join(m, known.block_release, block.block_release)
    if to_device:
        releases = add_release(m, releases, 0, learn(m, to_device, FLAG_KEY | cell, m.time + 1))
    if known.block_release != known.device_release or block.block_release != block.device_release:
        releases = add_release(m, releases, block.serial, learn(m, to_block, FLAG_KEY | cell, m.time + 1))
    return releases


def acquire(m: Core, warp: Warp, lane: int, releases: int) -> None:
    block = Block.at(m, warp.block)
    known = known_by(m, warp, lane)
    while releases:
        carried = Release.at(m, releases)
        if carried.serial == 0 or carried.serial == block.serial:
            same = known.block_release == known.device_release
            known.knowledge = join(m, known.knowledge, carried.knowledge)
            known.block_release = join(m, known.block_release, carried.knowledge)
            if carried.serial == 0:
                joined = known.block_release if same else join(m, known.device_release, carried.knowledge)
                known.device_release = joined
            block.learning = 1
            if m.oldest_operation != m.newest_operation:
                m.acquired = join(m, m.acquired, carried.knowledge)
        releases = carried.next


@inline
def time_known_by(m: Core, warp: Warp, lane: int, key: int, foreign: int) -> int:
    block = Block.at(m, warp.block)
    time = time_known(m, m.learned, key) if foreign else 0
    if not block.exact:
        return time
    own = time_known(m, known_by(m, warp, lane).knowledge, key)
    return max(time, max(own, time_known(m, block.knowledge, key)))


def unordered(
    m: Core,
    warp: Warp,
    lane: int,
    serial: int,
    other_warp: int,
    others: int,
    time: int,
    flag: int,
    width: Const,
) -> int:
    """Those of an earlier access's lanes that are not ordered before this lane.

    `other_warp` is the first thread of its warp. `flag` is its cell, if it was a release.
    """
    block = Block.at(m, warp.block)
    own = Operation.at(m, block.operation)
    foreign = not has_serial(own, serial)
    if serial < m.floor:
        return 0
    if foreign:
        operation = operation_with(m, serial)
        if precedes(m, operation, own) or time_known_by(m, warp, lane, operation.strand, 1) >= operation.tick:
            return 0
    elif serial == block.serial:
        if time < block.barrier_time:
            return 0
        if other_warp == warp.index * width:
            others &= ~bit(lane)
            if not block.exact:
                return 0 if time < warp.sync_time else others
            for other in lanes(others):
                if time < synced_until(m, warp, lane, other, width):
                    others &= ~bit(other)
    if not others or time < time_known_by(m, warp, lane, serial << SERIAL_SHIFT | WHOLE_BLOCK, foreign):
        return 0
    if flag and time < time_known_by(m, warp, lane, FLAG_KEY | flag, foreign):
        return 0
    for other in lanes(others):
        if time < time_known_by(m, warp, lane, serial << SERIAL_SHIFT | other_warp + other, foreign):
            others &= ~bit(other)
    return others
