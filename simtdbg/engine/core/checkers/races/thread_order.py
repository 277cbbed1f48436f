"""The happens-before order among the threads of a launch: barriers, warp syncs, lock-step, and fences with
flags.

A launch that is checked exactly gives each warp a table. For each lane it has three clocks: what is ordered
before the lane, and what the lane would release by a flag to its block and to the device. A matrix follows,
of the time up to which each lane is ordered after each other. A block has the same three clocks, for what its
barriers spread.
"""

from simtdbg.engine.core.checkers.races.clocks import clock_time, join, with_time
from simtdbg.engine.core.checkers.races.node_pool import pool_is_full, take_node
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.records import Block, Launch, StreamOperation, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.state.time import block_time
from simtdbg.engine.core.work.stream_clocks import has_serial, operation_with, precedes
from simtdbg.engine.core.work.vector_clocks import FAN_OUT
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

# A clock's keys: a serial above a thread or `WHOLE_BLOCK`; a timeline's number; or a flag's word.
SERIAL_SHIFT = 11
WHOLE_BLOCK = 1024
TIMELINE_KEY = 1 << 59
FLAG_KEY = 1 << 60
LAST_EPOCH = (1 << 17) - 1


class LaneClocks(Record):
    """The three happens-before clocks of one lane."""

    clock: int
    block_release: int
    device_release: int


class Release(Record):
    """The clock that a flag carries for one block's threads, or for all threads if its serial is 0."""

    next: int
    serial: int
    clock: int


def order_bytes(width: Const) -> int:
    """Returns the size of a warp's table."""
    return width * LaneClocks.SIZE + width * width * WORD


@inline
def clocks_of(m: Worker, warp: Warp, lane: int) -> LaneClocks:
    return LaneClocks.at(m, warp.order + lane * LaneClocks.SIZE)


@inline
def matrix_row(warp: Warp, lane: int, width: Const) -> int:
    return warp.order + width * LaneClocks.SIZE + lane * width * WORD


@inline
def synced_until(m: Worker, warp: Warp, lane: int, other: int, target: Target) -> int:
    """Returns the time up to which another lane's accesses are ordered before this lane."""
    if (warp.sync_mask >> lane) & (warp.sync_mask >> other) & 1:
        return warp.sync_time
    return peek(m, matrix_row(warp, lane, target.width) + other * WORD)


@inline
def advance_epoch(m: Worker, epoch: int) -> int:
    """Returns the next epoch. When they run out, races may be missed."""
    if epoch == LAST_EPOCH:
        m.state.races_incomplete = 1
    return min(epoch + 1, LAST_EPOCH)


def sync_lanes(m: Worker, warp: Warp, mask: int, target: Target) -> None:
    """Orders these lanes' past before their future. Repeating the last mask only moves its time."""
    block = Block.at(m, warp.block)
    if not block.exact:
        warp.epoch = advance_epoch(m, warp.epoch)
        warp.sync_time = block_time(m)
        return
    if mask != warp.sync_mask:
        for lane in lanes(warp.sync_mask):
            for other in lanes(warp.sync_mask):
                poke(m, matrix_row(warp, lane, target.width) + other * WORD, warp.sync_time)
        latest = splat(0, Scalar.S64, target.width)
        for lane in lanes(mask):
            row = load_vector(m, matrix_row(warp, lane, target.width), Scalar.S64, target.width)
            latest = xp.where(row > latest, row, latest)
        for lane in lanes(mask):
            store_vector(m, matrix_row(warp, lane, target.width), latest)
        warp.sync_mask = mask
    warp.sync_time = block_time(m)
    if block.has_lane_clocks:
        join_lane_clocks(m, warp, mask)


def join_lane_clocks(m: Worker, warp: Warp, mask: int) -> None:
    """Gives each of these lanes the join of all their clocks."""
    for part in range(3):
        pooled = 0
        for lane in lanes(mask):
            pooled = join(m, pooled, peek(m, clocks_of(m, warp, lane).address + part * WORD))
        for lane in lanes(mask):
            poke(m, clocks_of(m, warp, lane).address + part * WORD, pooled)


@inline
def sync_lock_step(m: Worker, warp: Warp, mask: int, target: Target) -> None:
    """Orders lanes that run together in lock-step. That matters at accesses, and before they diverge."""
    if target.on_device and m.config.lock_step and m.config.checks and not m.evaluating:
        sync_lanes(m, warp, mask, target)


def sync_block(m: Worker, block: Block, target: Target) -> None:
    """Orders all that a block's threads did before a barrier before all that they do after it."""
    launch = Launch.at(m, block.launch)
    epoch = 0
    for number in range(launch.warps):
        epoch = max(epoch, Warp.at(m, block.storage + number * launch.warp_bytes).epoch)
    block.barrier_epoch = block.barrier_epoch if block.exact else advance_epoch(m, epoch)
    block.barrier_time = block_time(m) + 1
    for number in range(launch.warps):
        warp = Warp.at(m, block.storage + number * launch.warp_bytes)
        warp.epoch = block.barrier_epoch
        for lane in range(target.width if block.has_lane_clocks else 0):
            clocks = clocks_of(m, warp, lane)
            block.clock = join(m, block.clock, clocks.clock)
            block.block_release = join(m, block.block_release, clocks.block_release)
            block.device_release = join(m, block.device_release, clocks.device_release)
            clocks.clock = 0
            clocks.block_release = 0
            clocks.device_release = 0
    block.has_lane_clocks = 0


def with_components(m: Worker, clock: int, node: int, first: int, step: int) -> int:
    """Adds a subtree of an operation's vector clock, whose components are numbered from `first` by `step`."""
    for slot in range(FAN_OUT if node else 0):
        clock = with_time(m, clock, TIMELINE_KEY | (first + slot * step), peek(m, node + WORD * slot))
        subtree = peek(m, node + WORD * (FAN_OUT + slot))
        if subtree:
            clock = with_components(m, clock, subtree, first + (FAN_OUT + slot) * step, FAN_OUT * step)
    return clock


@inline
def with_own_past(m: Worker, warp: Warp, lane: int, past: int, target: Target) -> int:
    """Adds a lane's own accesses so far to a clock."""
    thread = warp.index * target.width + lane
    return with_time(m, past, (Block.at(m, warp.block).serial << SERIAL_SHIFT) | thread, block_time(m))


def past_of(m: Worker, warp: Warp, lane: int, target: Target) -> int:
    """Returns a clock of all that is ordered before a lane, except its own accesses."""
    block = Block.at(m, warp.block)
    operation = StreamOperation.at(m, block.operation)
    past = with_components(m, 0, operation.clock, 0, 1)
    past = with_time(m, past, TIMELINE_KEY | operation.timeline, operation.sequence - 1)
    if operation.submitter >= 0:
        past = with_time(m, past, TIMELINE_KEY | operation.submitter, operation.submitter_sequence)
    past = with_time(m, past, (block.serial << SERIAL_SHIFT) | WHOLE_BLOCK, block.barrier_time)
    for other in range(target.width):
        time = synced_until(m, warp, lane, other, target)
        if time > block.barrier_time:
            past = with_time(
                m, past, (block.serial << SERIAL_SHIFT) | (warp.index * target.width + other), time
            )
    return join(m, join(m, block.clock, clocks_of(m, warp, lane).clock), past)


def fence_lanes(m: Worker, warp: Warp, mask: int, block_only: int, target: Target) -> None:
    """Makes each lane's past what it will release by its next flag, to its block or to the whole device."""
    block = Block.at(m, warp.block)
    block.has_lane_clocks = 1
    past = 0
    previous = -1
    for lane in lanes(mask):
        clocks = clocks_of(m, warp, lane)
        # Lanes that last synced with each other have one past, unless one has acquired something since.
        alike = previous >= 0 and ((warp.sync_mask >> lane) & (warp.sync_mask >> previous) & 1) != 0
        if not alike or clocks.clock != clocks_of(m, warp, previous).clock:
            past = past_of(m, warp, lane, target)
        previous = lane
        own = with_own_past(m, warp, lane, past, target)
        clocks.block_release = own
        if not block_only:
            clocks.device_release = own


@inline
def is_fenced(m: Worker, warp: Warp, lane: int) -> bool:
    """Returns whether a lane has anything to release."""
    return clocks_of(m, warp, lane).block_release != 0 or Block.at(m, warp.block).block_release != 0


def add_release(m: Worker, releases: int, serial: int, clock: int) -> int:
    """Joins a clock into a flag's release for this serial. Returns the head of the flag's list."""
    at = releases
    while at and Release.at(m, at).serial != serial:
        at = Release.at(m, at).next
    if not at:
        if pool_is_full(m):
            m.state.order_lost = 1
            return releases
        at = take_node(m)
        Release.at(m, at).next = releases
        Release.at(m, at).serial = serial
        releases = at
    Release.at(m, at).clock = join(m, Release.at(m, at).clock, clock)
    mark_dirty(m, at)
    return releases


def release(m: Worker, warp: Warp, lane: int, releases: int, cell: int) -> int:
    """Adds what a lane's fences cover to a flag's list. The update itself is ordered before its readers."""
    block = Block.at(m, warp.block)
    clocks = clocks_of(m, warp, lane)
    to_device = join(m, clocks.device_release, block.device_release)
    to_block = join(m, clocks.block_release, block.block_release)
    if to_device:
        releases = add_release(m, releases, 0, with_time(m, to_device, FLAG_KEY | cell, m.time + 1))
    if clocks.block_release != clocks.device_release or block.block_release != block.device_release:
        releases = add_release(m, releases, block.serial, with_time(m, to_block, FLAG_KEY | cell, m.time + 1))
    return releases


def acquire(m: Worker, warp: Warp, lane: int, releases: int) -> None:
    """Joins the clocks that a flag carries into those of a lane that reads it."""
    block = Block.at(m, warp.block)
    clocks = clocks_of(m, warp, lane)
    while releases:
        carried = Release.at(m, releases)
        if carried.serial == 0 or carried.serial == block.serial:
            same = clocks.block_release == clocks.device_release
            clocks.clock = join(m, clocks.clock, carried.clock)
            clocks.block_release = join(m, clocks.block_release, carried.clock)
            if carried.serial == 0:
                joined = clocks.block_release if same else join(m, clocks.device_release, carried.clock)
                clocks.device_release = joined
            block.has_lane_clocks = 1
            if m.state.oldest_operation != m.state.newest_operation:
                m.state.acquired_clock = join(m, m.state.acquired_clock, carried.clock)
        releases = carried.next


@inline
def time_seen_by(m: Worker, warp: Warp, lane: int, key: int, foreign: int) -> int:
    """Returns the latest time for a key in any clock of this lane.

    `foreign` says that the key is another operation's.
    """
    block = Block.at(m, warp.block)
    time = clock_time(m, m.state.inherited_clock, key) if foreign else 0
    if not block.exact:
        return time
    own = clock_time(m, clocks_of(m, warp, lane).clock, key)
    return max(time, max(own, clock_time(m, block.clock, key)))


def unordered(
    m: Worker,
    warp: Warp,
    lane: int,
    serial: int,
    other_warp: int,
    others: int,
    time: int,
    flag: int,
    step: int,
    target: Target,
) -> int:
    """Returns those of an earlier access's lanes that are not ordered before this lane.

    `other_warp` is the first thread of that access's warp. `flag` is its cell, if it was a release. A flag's
    updates come from many blocks, so they are told apart by their `step`, and all else by its block's `time`.
    """
    block = Block.at(m, warp.block)
    own = StreamOperation.at(m, block.operation)
    foreign = not has_serial(own, serial)
    if serial < m.state.low_water:
        return 0
    if foreign:
        operation = operation_with(m, serial)
        if (
            precedes(m, operation, own)
            or time_seen_by(m, warp, lane, TIMELINE_KEY | operation.timeline, 1) >= operation.sequence
        ):
            return 0
    elif serial == block.serial:
        if time < block.barrier_time:
            return 0
        if other_warp == warp.index * target.width:
            others &= ~bit(lane)
            if not block.exact:
                return 0 if time < warp.sync_time else others
            for other in lanes(others):
                if time < synced_until(m, warp, lane, other, target):
                    others &= ~bit(other)
    if not others or time < time_seen_by(m, warp, lane, (serial << SERIAL_SHIFT) | WHOLE_BLOCK, foreign):
        return 0
    if flag and step < time_seen_by(m, warp, lane, FLAG_KEY | flag, foreign):
        return 0
    for other in lanes(others):
        if time < time_seen_by(m, warp, lane, (serial << SERIAL_SHIFT) | (other_warp + other), foreign):
            others &= ~bit(other)
    return others
