"""Remembers the host threads' accesses to ordinary host memory, whose race cells no other checker uses.

A cell holds one access, or else the negated address of a list of them. An access is dropped once a later one
would race with all that it would.
"""

from simtdbg.engine.core.checkers.host_races.happens_before import is_ordered
from simtdbg.engine.core.memory.chunks import return_chunk, take_record
from simtdbg.engine.core.state.dirty_pages import mark_cells_dirty, mark_range_dirty
from simtdbg.engine.core.state.records import Worker
from simtdbg.pynative.subset import WORD, Record, copy_bytes, inline, peek, poke

# An access, from the top: the number of its period, its thread's slot, these two bits, and its word's bytes.
PERIOD_SHIFT, SLOT_SHIFT = 14, 6
WRITES, ATOMIC = 1 << 5, 1 << 4
BYTES = 0xF


class AccessList(Record):
    """The accesses to one word, which follow this record."""

    count: int
    room: int


@inline
def cell_of(m: Worker, address: int) -> int:
    return m.config.race_shadow + (address >> 2) * WORD


@inline
def slot_of(access: int) -> int:
    return (access >> SLOT_SHIFT) & 0xFF


@inline
def precedes(m: Worker, old: int, new: int) -> bool:
    return slot_of(old) == slot_of(new) or is_ordered(m, slot_of(old), old >> PERIOD_SHIFT)


@inline
def conflicts(old: int, new: int) -> bool:
    return (old & new & BYTES) != 0 and ((old | new) & WRITES) != 0 and not old & new & ATOMIC


@inline
def covers(strong: int, weak: int) -> bool:
    """Returns whether all that conflicts with `weak` conflicts with `strong` too."""
    return not (weak & ~strong & (BYTES | WRITES)) | (strong & ~weak & ATOMIC)


@inline
def list_bytes(room: int) -> int:
    return AccessList.SIZE + WORD * room


def check_word(m: Worker, address: int, new: int) -> int:
    """Adds an access to its word's cell. Returns an earlier access that it races with, or 0."""
    cell = cell_of(m, address)
    old = peek(m, cell)
    if old < 0:
        return check_list(m, cell, address, new)
    if (old >> SLOT_SHIFT) == (new >> SLOT_SHIFT) and covers(old, new):
        return 0
    mark_cells_dirty(m, address)
    if (old >> 4) == (new >> 4):
        poke(m, cell, old | new)
    elif not old or (covers(new, old) and precedes(m, old, new)):
        poke(m, cell, new)
    else:
        accesses = AccessList.at(m, take_record(m, list_bytes(2)))
        if accesses.address:
            accesses.count = 1
            accesses.room = 2
            poke(m, accesses.address + AccessList.SIZE, old)
            poke(m, cell, -accesses.address)
            return check_list(m, cell, address, new)
    return 0


def check_list(m: Worker, cell: int, address: int, new: int) -> int:
    accesses = AccessList.at(m, -peek(m, cell))
    first = accesses.address + AccessList.SIZE
    for number in range(accesses.count if not new & WRITES else 0):
        if peek(m, first + WORD * number) == new:  # a later store would have been found racing with it
            return 0
    rival = 0
    kept = 0
    for number in range(accesses.count):
        old = peek(m, first + WORD * number)
        ordered = precedes(m, old, new)
        if not ordered and conflicts(old, new):
            rival = old
        if not (ordered and covers(new, old)):
            poke(m, first + WORD * kept, old)
            kept += 1
    accesses.count = kept
    if kept == accesses.room:
        accesses = grown(m, accesses)
        poke(m, cell, -accesses.address)
        mark_cells_dirty(m, address)
    if kept < accesses.room:
        poke(m, accesses.address + list_bytes(kept), new)
        accesses.count += 1
    mark_range_dirty(m, accesses.address, list_bytes(accesses.count))
    return rival


def grown(m: Worker, accesses: AccessList) -> AccessList:
    """Returns a copy of a full list in a chunk twice as large; or the list itself, if memory is short."""
    room = 2 * accesses.room + 2
    larger = AccessList.at(m, take_record(m, list_bytes(room)))
    if not larger.address:
        return accesses
    copy_bytes(m, larger.address, accesses.address, list_bytes(accesses.count))
    larger.room = room
    return_chunk(m, accesses.address, list_bytes(accesses.room))
    return larger


def forget_word(m: Worker, address: int) -> None:
    cell = cell_of(m, address)
    if peek(m, cell) < 0:
        return_chunk(m, -peek(m, cell), list_bytes(AccessList.at(m, -peek(m, cell)).room))
    poke(m, cell, 0)
    mark_cells_dirty(m, address)
