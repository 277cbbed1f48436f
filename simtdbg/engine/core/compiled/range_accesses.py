"""Copies, fills and declares ranges of memory for compiled code, and logs what the checkers need to see.

Each lane's destination comes in `m.lane_pointers`, and its source or byte and its size in `m.lane_elements`.
"""

from enum import IntEnum, auto

from simtdbg.engine.core.access.ranges import differs
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.compiled.access_log import site_at
from simtdbg.engine.core.compiled.homes import address_of, is_logged
from simtdbg.engine.core.compiled.lane_accesses import REFUSED, element_at, is_interleaved, room_in
from simtdbg.engine.core.compiled.lane_copies import copy_lanes, is_usual_copy
from simtdbg.engine.core.compiled.undo_log import LARGEST_CHANGE, begin_change, end_change
from simtdbg.engine.core.memory.pointers import allocation_of, stack_offset, start_of
from simtdbg.engine.core.parallel.claims import Use, claim_bytes, needs_claim
from simtdbg.engine.core.state.dirty_pages import mark_range_dirty
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.registers import all_lanes
from simtdbg.engine.core.state.shadow_bytes import shadow_of
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.state.units import LENGTH_SHIFT, LOG_ROOM, LoggedRange
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, Const, copy_bytes, fill_bytes, inline, lanes, peek


class RangeChange(IntEnum):
    """What happens to a range. The first three change its bytes, and the others only its shadow."""

    COPY = 0
    FILL = auto()
    ASYNC_COPY = auto()  # its size is how many bytes to read, and zeros make up the instruction's own size
    UNDEFINE = auto()
    START_LIFETIME = auto()
    END_LIFETIME = auto()


def change_range(m: Worker, kind: int, to: int, source: int, size: int) -> int:
    """Makes and logs one change. Returns whether a byte changed, or `REFUSED`."""
    if size > LARGEST_CHANGE or m.undo_top - m.undo_log > LOG_ROOM:
        return REFUSED
    changed = 0
    if kind <= RangeChange.FILL:
        if m.config.checks and (m.state.partial_words or hooks.needs_full_store(m, to, 1)):
            return REFUSED
        if kind == RangeChange.FILL:
            changed = peek(m, to, 1) != source or differs(m, to, to + 1, size - 1)
        elif m.config.checks and hooks.needs_full_store(m, source, 1):
            return REFUSED
        else:
            changed = differs(m, to, source, size)
    if changed:
        entry = begin_change(m, to, size)
        if kind == RangeChange.FILL:
            fill_bytes(m, to, source, size)
        else:
            copy_bytes(m, to, source, size)
        end_change(m, entry)
    if m.config.checks:
        entry = begin_change(m, shadow_of(m, to), ((to + size + 3) >> 2) - (to >> 2))
        if kind == RangeChange.COPY:
            hooks.on_range_copied(m, to, source, size)
        elif kind == RangeChange.FILL:
            hooks.on_range_written(m, to, size)
        elif kind == RangeChange.UNDEFINE:
            hooks.on_undefined_memory(m, to, size)
        else:
            hooks.on_lifetime(m, to, size, kind == RangeChange.END_LIFETIME)
        end_change(m, entry)
    mark_range_dirty(m, to, size)
    return changed


def locate_range(
    m: Worker, warp: Warp, lane: int, pointer: int, size: int, top: int, writing: int, target: Target
) -> int:
    """Returns the address of a lane's range, or 0 if it is the interpreter's to deal with."""
    home = start_of(pointer)
    offset = pointer - home
    if not 0 <= offset <= room_in(m, warp, home, top, writing, target) - size or size < 0:
        return 0
    allocation = allocation_of(m, home)
    if target.on_host or allocation.space != Space.LOCAL:
        address = address_of(m, warp, home, target) + offset
        if target.on_device and needs_claim(m, warp, allocation, writing, target):
            return (
                address
                if claim_bytes(m, warp, home, address, size, Use.WRITE if writing else Use.READ)
                else 0
            )
        return address
    offset += stack_offset(warp, allocation, home)
    if not is_interleaved(m, warp, home, target):
        return warp.stack + lane * warp.stack_bytes + offset
    return 0 if offset & 3 else warp.stack + offset * target.width + 4 * lane


@inline
def word_step(m: Worker, warp: Warp, pointer: int, target: Target) -> int:
    return 4 * target.width if is_interleaved(m, warp, pointer, target) else 4


def change_words(m: Worker, warp: Warp, kind: int, done: LoggedRange, target: Target) -> int:
    """Makes a change of which either side may lie in interleaved stacks."""
    copies = kind == RangeChange.COPY
    to_step = word_step(m, warp, done.to_pointer, target)
    source_step = word_step(m, warp, done.source_pointer, target) if copies else 0
    if to_step == 4 and source_step <= 4:
        return change_range(m, kind, done.to, done.source, done.size)
    if copies and done.source_pointer < done.to_pointer < done.source_pointer + done.size:
        return REFUSED
    changed = 0
    for word in range((done.size + 3) >> 2):
        size = min(done.size - 4 * word, 4)
        changed |= change_range(m, kind, done.to + word * to_step, done.source + word * source_step, size)
    return changed


@inline
def copy_and_pad(m: Worker, warp: Warp, done: LoggedRange, target: Target) -> int:
    present = done.source_size
    if (done.to_pointer | (done.source_pointer if present else 0)) & (done.size - 1):
        return REFUSED
    if is_interleaved(m, warp, done.to_pointer, target):
        return REFUSED
    if present and is_interleaved(m, warp, done.source_pointer, target):
        return REFUSED
    changed = change_range(m, RangeChange.COPY, done.to, done.source, present) if present else 0
    if present < done.size:
        changed |= change_range(m, RangeChange.FILL, done.to + present, 0, done.size - present)
    return changed


@inline
def change_for_lane(
    m: Worker, warp: Warp, kind: int, code: Code, done: LoggedRange, top: int, target: Target
) -> int:
    """Makes the change of the lane that `done` names, and describes it there."""
    size = peek(m, element_at(m, 1, done.lane))
    is_async = kind == RangeChange.ASYNC_COPY
    done.to_pointer = peek(m, m.lane_pointers + done.lane * WORD)
    done.source_pointer = peek(m, element_at(m, 0, done.lane))
    done.size = code.size if is_async else size
    done.source_size = min(size, done.size) if is_async or kind == RangeChange.COPY else 0
    if not done.size:
        return 0
    done.source = done.source_pointer & 0xFF
    if done.source_size:
        done.source = locate_range(m, warp, done.lane, done.source_pointer, done.source_size, top, 0, target)
    done.to = locate_range(m, warp, done.lane, done.to_pointer, done.size, top, 1, target)
    if not done.to or (done.source_size and not done.source):
        return REFUSED
    return copy_and_pad(m, warp, done, target) if is_async else change_words(m, warp, kind, done, target)


@inline
def is_watched(m: Worker, warp: Warp, pointer: int, writing: Const, target: Target) -> bool:
    is_local = allocation_of(m, pointer).space == Space.LOCAL
    return not is_local and is_logged(m, warp, start_of(pointer), writing, target)


@inline
def keep_if_watched(m: Worker, warp: Warp, done: LoggedRange, target: Target) -> None:
    """Adds the record at the top of the access log to it, if a checker needs either side."""
    if not done.source_size or not is_watched(m, warp, done.source_pointer, False, target):
        done.source = 0
    if not is_watched(m, warp, done.to_pointer, True, target):
        done.to = 0
    if done.source | done.to:
        m.access_top += LoggedRange.SIZE


@inline
def is_one_range(m: Worker, warp: Warp, kind: int, mask: int, target: Target) -> bool:
    """Returns whether the lanes' ranges interleave to one, whose change counts the same for each lane."""
    pointer = peek(m, m.lane_pointers)
    size = peek(m, element_at(m, 1, 0))
    if mask != all_lanes(target.width) or kind == RangeChange.COPY or kind == RangeChange.ASYNC_COPY:
        return False
    if size & 3 or size <= 0:
        return False
    alike = is_interleaved(m, warp, pointer, target)
    for lane in lanes(mask):
        alike &= peek(m, m.lane_pointers + lane * WORD) == pointer and peek(m, element_at(m, 1, lane)) == size
        alike &= peek(m, element_at(m, 0, lane)) == peek(m, element_at(m, 0, 0))
    return alike


def change_ranges(
    m: Worker, warp: Warp, kind: int, site: int, mask: int, top: int, time: int, target: Target
) -> int:
    """Makes each lane's change. Returns whether memory changed, or `REFUSED`."""
    warp.ended_locals |= kind == RangeChange.END_LIFETIME
    if target.on_device and is_one_range(m, warp, kind, mask, target):
        size = peek(m, element_at(m, 1, 0))
        to = locate_range(m, warp, 0, peek(m, m.lane_pointers), size, top, 1, target)
        if to and size * target.width <= LARGEST_CHANGE:
            return change_range(m, kind, to, peek(m, element_at(m, 0, 0)) & 0xFF, size * target.width)
    code = Code.at(m, site_at(m, site).code)
    if (
        target.on_device
        and kind == RangeChange.ASYNC_COPY
        and is_usual_copy(m, warp, code.size, mask, top, target)
    ):
        if code.size == 4:
            return copy_lanes(m, warp, 4, mask, 4, target)
        return copy_lanes(m, warp, code.size, mask, WORD, target)
    changed = 0
    for lane in lanes(mask):
        done = LoggedRange.at(m, m.access_top)
        done.lane = lane
        done.changed = change_for_lane(m, warp, kind, code, done, top, target)
        if done.changed < 0 or m.access_top - m.access_log > LOG_ROOM:
            return REFUSED
        changed |= done.changed
        if target.on_device and m.config.checks and done.size:
            done.header = (LoggedRange.SIZE << LENGTH_SHIFT) | site
            done.time = time
            done.mask = mask
            keep_if_watched(m, warp, done, target)
    return changed
