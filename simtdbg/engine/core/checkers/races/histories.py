"""The exact form of a race cell: for each kind of access, a list of the accesses that may still race."""

from simtdbg.engine.core.checkers.races.node_pool import pool_is_full, return_node, take_node
from simtdbg.engine.core.checkers.races.thread_order import acquire, is_fenced, release, unordered
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.records import Block, Kind, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.state.time import block_time
from simtdbg.pynative.subset import WORD, Record, bit, inline, lanes, lowest, peek, poke

KINDS = len(Kind)
ATOMICS = Kind.ATOMIC | Kind.BLOCK_ATOMIC
STORES = Kind.WRITE | Kind.SIGNAL
# This many unordered accesses of one kind are kept. Past that the newest replaces the one before,
# and only now and then is the list searched for ones that it could do without.
LONGEST = 48
SWEEP_EVERY = 32


class History(Record):
    """The accesses to one word. It starts with the head of a list of `Entry` records for each `Kind`."""

    SIZE = KINDS * WORD

    releases: int  # a list of `Release` records; see `thread_order.py`


class Entry(Record):
    """The accesses that one warp made in one instruction."""

    next: int
    length: int  # of the list from here
    serial: int
    first_thread: int
    lanes: int
    time: int  # by its block's clock
    site: int
    traits: int  # the two bits below, under the number of the step


RELEASED = 1
OVERWRITTEN = 2  # a store whose value is no longer there
STEP_SHIFT = 2


@inline
def list_of(history: int, kind: int) -> int:
    """Returns the address of the head of a history's list for this kind."""
    return history + WORD * lowest(kind)


@inline
def conflicting_kinds(kind: int) -> int:
    """Returns the kinds of access that this kind may race with."""
    if kind == Kind.READ:
        return ATOMICS | STORES
    if kind == Kind.POLL:
        return Kind.WRITE
    if kind & ATOMICS:
        return Kind.READ | Kind.WRITE | Kind.BLOCK_ATOMIC | (Kind.ATOMIC if kind == Kind.BLOCK_ATOMIC else 0)
    return Kind.READ | STORES | (Kind.POLL | ATOMICS if kind == Kind.WRITE else 0)


@inline
def unordered_lanes(m: Worker, warp: Warp, lane: int, entry: Entry, cell: int, target: Target) -> int:
    """Returns the entry's lanes that are not ordered before this lane."""
    flag = cell if entry.traits & RELEASED else 0
    step = entry.traits >> STEP_SHIFT
    return unordered(
        m, warp, lane, entry.serial, entry.first_thread, entry.lanes, entry.time, flag, step, target
    )


def find_conflict(
    m: Worker, warp: Warp, lane: int, history: int, cell: int, kind: int, changed: int, target: Target
) -> int:
    """Returns an entry that this access races with, or 0. Leaves its kind and lane in `m`."""
    for number in lanes(conflicting_kinds(kind)):
        other = 1 << number
        at = peek(m, list_of(history, other))
        while at:
            entry = Entry.at(m, at)
            at = entry.next
            if kind & STORES and other & STORES:
                if changed:
                    entry.traits |= OVERWRITTEN
                    mark_dirty(m, entry.address)
                if not entry.traits & OVERWRITTEN:
                    continue
            if kind & ATOMICS and other & ATOMICS and entry.serial == Block.at(m, warp.block).serial:
                continue
            racing = unordered_lanes(m, warp, lane, entry, cell, target)
            if racing:
                m.conflict_kind = other
                m.conflict_lane = lowest(racing)
                return entry.address
    return 0


def sweep(m: Worker, warp: Warp, lane: int, head: int, cell: int, most: int, target: Target) -> None:
    """Drops from a list's first entries the accesses ordered before this lane's, which stands for them from
    now on.
    """
    link = head
    while peek(m, link) and most > 0:
        entry = Entry.at(m, peek(m, link))
        most -= 1
        # A later store of the present value races with an overwritten one, but not with this lane's.
        if (
            entry.serial < m.state.low_water
            or not entry.traits & OVERWRITTEN
            or has_overwritten(m, head, entry)
        ):
            entry.lanes = unordered_lanes(m, warp, lane, entry, cell, target)
        mark_dirty(m, entry.address)
        if entry.lanes:
            link = entry.address
        else:
            poke(m, link, entry.next)
            mark_dirty(m, link)
            return_node(m, entry.address)


def has_overwritten(m: Worker, head: int, entry: Entry) -> bool:
    """Returns whether the list has a newer overwritten store before this one."""
    at = peek(m, head)
    while at != entry.address:
        newer = Entry.at(m, at).traits
        if newer & OVERWRITTEN and (newer >> STEP_SHIFT) > (entry.traits >> STEP_SHIFT):
            return True
        at = Entry.at(m, at).next
    return False


def length_of(m: Worker, at: int) -> int:
    length = 0
    while at:
        length += 1
        at = Entry.at(m, at).next
    return length


def push(m: Worker, head: int, serial: int, first_thread: int, mask: int, time: int, length: int) -> Entry:
    """Adds an entry at the head of a list, and returns it."""
    entry = Entry.at(m, take_node(m))
    entry.next = peek(m, head)
    entry.length = length
    entry.serial = serial
    entry.first_thread = first_thread
    entry.lanes = mask
    entry.time = time
    poke(m, head, entry.address)
    mark_dirty(m, head)
    return entry


def remember(
    m: Worker, warp: Warp, lane: int, head: int, cell: int, site: int, traits: int, target: Target
) -> None:
    """Adds a lane's access to a list, and keeps the list short."""
    serial = Block.at(m, warp.block).serial
    traits |= m.time << STEP_SHIFT
    length = 0
    if peek(m, head):
        newest = Entry.at(m, peek(m, head))
        same_warp = newest.serial == serial and newest.first_thread == warp.index * target.width
        if same_warp and newest.traits == traits:
            newest.lanes |= bit(lane)
            mark_dirty(m, newest.address)
            return
        length = newest.length
        if length < LONGEST and length & (length - 1) and length > 4:
            sweep(m, warp, lane, head, cell, 1, target)
            length -= peek(m, head) != newest.address
        elif length < LONGEST or length % SWEEP_EVERY == 0:
            sweep(m, warp, lane, head, cell, LONGEST, target)
            remaining = length_of(m, peek(m, head))
            length = remaining if remaining < LONGEST else length
    if peek(m, head) and (length >= LONGEST or pool_is_full(m)):
        dropped = peek(m, head)
        poke(m, head, Entry.at(m, dropped).next)
        return_node(m, dropped)
    if pool_is_full(m):
        m.state.races_incomplete = 1
        return
    entry = push(m, head, serial, warp.index * target.width, bit(lane), block_time(m), length + 1)
    entry.site = site
    entry.traits = traits


def acquire_and_release(m: Worker, warp: Warp, lane: int, history: History, cell: int, kind: int) -> int:
    """Acquires and releases clocks through this word, as a flag or a lock. Returns the access's traits."""
    carried = history.releases
    traits = 0
    if kind & STORES:
        history.releases = 0
    if kind & (ATOMICS | Kind.SIGNAL) and is_fenced(m, warp, lane):
        history.releases = release(m, warp, lane, history.releases, cell)
        traits = RELEASED
    if kind & (ATOMICS | Kind.POLL) and carried:
        acquire(m, warp, lane, history.releases)
    mark_dirty(m, history.address)
    return traits


def copy_history(m: Worker, source: int) -> int:
    history = take_node(m)
    History.at(m, history).releases = History.at(m, source).releases
    for number in range(KINDS):
        link = history + WORD * number
        at = peek(m, source + WORD * number)
        while at:
            old = Entry.at(m, at)
            entry = push(m, link, old.serial, old.first_thread, old.lanes, old.time, old.length)
            entry.site = old.site
            entry.traits = old.traits
            link = entry.address
            at = old.next
    return history


def discard_history(m: Worker, history: int) -> None:
    for number in range(KINDS):
        at = peek(m, history + WORD * number)
        while at:
            following = Entry.at(m, at).next
            return_node(m, at)
            at = following
    return_node(m, history)
