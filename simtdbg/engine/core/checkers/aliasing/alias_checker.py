"""Checks `__restrict__` parameters, and `extern __shared__` arrays that overlap.

The loader has found the parameter or array, called the root, that each access is based on. A store is
remembered only if another root leads into the same allocation, so most programs remember none. A block keeps
its stores in a hash table where a collision evicts, which can miss a finding and never invents one.
"""

from simtdbg.engine.core.checkers.attached import AttachedCheck, Role
from simtdbg.engine.core.memory.chunks import return_chunk, take_chunk
from simtdbg.engine.core.memory.pointers import id_of
from simtdbg.engine.core.reporting import report
from simtdbg.engine.core.state.dirty_pages import mark_dirty, mark_range_dirty
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.layout import MIX
from simtdbg.engine.core.state.records import Block, Code, Kind, Launch, Warp, Worker
from simtdbg.engine.core.state.registers import origin_of, origin_plane, read_lane, row_of
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.state.time import block_time
from simtdbg.pynative.subset import (
    WORD,
    Record,
    bit,
    fill_bytes,
    highest,
    inline,
    lanes,
    lowest,
    peek,
    poke,
    wrap,
)

LEAST_ENTRIES = 512
ENTRIES_PER_THREAD = 4


class LastStore(Record):
    """The latest store to a word, or to a narrower value."""

    pointer: int
    check: int
    roots: int  # all of that check's family that have been stored through
    site: int
    thread: int
    frame: int
    time: int
    padding: int  # so that no entry crosses a page


@inline
def table_bytes(m: Worker, block: Block) -> int:
    wanted = max(Launch.at(m, block.launch).threads * ENTRIES_PER_THREAD, LEAST_ENTRIES)
    return LastStore.SIZE << highest(wanted)


@inline
def entry_for(m: Worker, block: Block, pointer: int) -> LastStore:
    spread = (pointer >> 2) + (wrap((pointer >> 12) * MIX) >> 40) + (pointer & 3) * 131
    return LastStore.at(m, block.aliased_stores + ((spread * LastStore.SIZE) & (table_bytes(m, block) - 1)))


@inline
def check_matters(m: Worker, warp: Warp, check: AttachedCheck, frame: int, mask: int, target: Target) -> bool:
    if check.role == Role.ALIASED_LOAD:
        return Block.at(m, warp.block).aliased_stores != 0
    own = id_of(read_lane(m, row_of(frame, check.a), lowest(mask), WORD, target.width))
    shares = False
    for number in range(check.other_count):
        row = row_of(frame, peek(m, check.others + number * WORD))
        shares |= id_of(read_lane(m, row, lowest(mask), WORD, target.width)) == own
    return shares


def remember_store(
    m: Worker, warp: Warp, code: Code, check: AttachedCheck, frame: int, mask: int, target: Target
) -> None:
    block = Block.at(m, warp.block)
    if not block.aliased_stores:
        block.aliased_stores = take_chunk(m, table_bytes(m, block))
        if not block.aliased_stores:
            return
        fill_bytes(m, block.aliased_stores, 0, table_bytes(m, block))
        mark_range_dirty(m, block.aliased_stores, table_bytes(m, block))
        mark_dirty(m, block.address)
    for lane in lanes(mask):
        for word in range(max(code.size >> 2, 1)):
            pointer = wrap(peek(m, m.lane_pointers + lane * WORD) + 4 * word)
            last = entry_for(m, block, pointer)
            last.roots = check.root | (last.roots if is_related(m, last, check, pointer) else 0)
            last.pointer = pointer
            last.check = check.address
            last.site = code.address
            last.thread = warp.index * target.width + lane
            last.frame = frame
            last.time = block_time(m)
            mark_dirty(m, last.address)


@inline
def is_related(m: Worker, last: LastStore, check: AttachedCheck, pointer: int) -> bool:
    """Returns whether an entry is of a store to this pointer, by an access of the check's family."""
    return (
        last.check != 0 and last.pointer == pointer and AttachedCheck.at(m, last.check).family == check.family
    )


@inline
def is_in_this_call(m: Worker, warp: Warp, last: LastStore, frame: int, lane: int, target: Target) -> bool:
    """Returns whether a store was made in the present call. A kernel's threads are all in one call."""
    if target.on_device and not running(m, warp).depth:
        return True
    same_frame = last.frame == frame and last.thread == warp.index * target.width + lane
    return same_frame and last.time >= origin_of(m, frame, lane, target.width)


def check_load(
    m: Worker, warp: Warp, code: Code, check: AttachedCheck, frame: int, mask: int, target: Target
) -> None:
    block = Block.at(m, warp.block)
    for lane in lanes(mask):
        for word in range(max(code.size >> 2, 1)):
            pointer = wrap(peek(m, m.lane_pointers + lane * WORD) + 4 * word)
            last = entry_for(m, block, pointer)
            if not is_related(m, last, check, pointer) or AttachedCheck.at(m, last.check).root == check.root:
                continue
            if check.fault == FaultKind.SHARED_OVERLAP:
                wrong = (last.roots & check.root) != 0
            else:
                wrong = is_in_this_call(m, warp, last, frame, lane, target)
            if wrong:
                fault = report(m, warp, code, check.fault, bit(lane), 0, target)
                fault.pointer = pointer
                fault.size = min(code.size, 4) if word else code.size
                fault.access = Kind.READ
                fault.check = check.address
                fault.first = last.check
                fault.other_site = last.site
                fault.other_block = block.linear
                fault.other_thread = last.thread
                break


def note_entry(m: Worker, frame: int, mask: int, target: Target) -> None:
    """Keeps the time of a call in the origins of the frame's first row, which has no use for them."""
    for lane in lanes(mask):
        poke(m, frame + origin_plane(target.width) + lane * WORD, block_time(m))


@inline
def on_check(
    m: Worker, warp: Warp, code: Code, check: AttachedCheck, frame: int, mask: int, target: Target
) -> None:
    if check.role == Role.ENTER:
        note_entry(m, frame, mask, target)
    elif check.role == Role.ALIASED_STORE:
        remember_store(m, warp, code, check, frame, mask, target)
    elif check.role == Role.ALIASED_LOAD:
        check_load(m, warp, code, check, frame, mask, target)


@inline
def on_block_end(m: Worker, block: Block) -> None:
    if block.aliased_stores:
        return_chunk(m, block.aliased_stores, table_bytes(m, block))
