"""Copies of pages for checkpoints. They lie outside the arena, so this runs only natively.

A row is a page, or its part of a shadow. One made of a few arithmetic runs of words, as a fill and most
shadows are, is kept as those runs. A copy's slot is its address plus the logarithm of its size.
"""

from simtdbg.engine.core.layout import RUNS
from simtdbg.engine.core.records import Core
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Record,
    copy_bytes,
    fill_bytes,
    highest,
    inline,
    lane_numbers,
    lanes,
    load_vector,
    mask_of,
    peek,
    poke,
    splat,
    store_vector,
)

S64 = Scalar.S64
SMALLEST = 64
STRIDE = 16  # words that are handled as one vector


class Store(Record):
    """A list of free slots for each size follows it."""

    top: int
    used: int


STORE_BYTES = Store.SIZE + WORD * SMALLEST


class Run(Record):
    words: int
    first: int
    step: int


@inline
def free_list(store: Store, slot: int) -> int:
    return store.address + Store.SIZE + WORD * (slot & SMALLEST - 1)


def take_slot(m: Core, store: Store, size: int) -> int:
    bits = highest(max(size, SMALLEST) - 1) + 1
    slot = peek(m, free_list(store, bits))
    if slot:
        poke(m, free_list(store, bits), peek(m, slot - bits))
    else:
        slot = store.top + bits
        store.top += 1 << bits
    store.used += 1 << bits
    return slot


def release_slots(m: Core, store: Store, slots: int, count: int) -> None:
    for number in range(count):
        slot = peek(m, slots + WORD * number)
        poke(m, slot & -SMALLEST, peek(m, free_list(store, slot)))
        poke(m, free_list(store, slot), slot)
        store.used -= 1 << (slot & SMALLEST - 1)


def encode(m: Core, row: int, size: int) -> int:
    """Leaves its runs at `RUNS` and gives their size; or the row's, if they are many."""
    end = row + size
    run = Run.at(m, RUNS)
    while row < end:
        if run.address - RUNS > (size - (end - row)) // 4 + 4 * Run.SIZE:
            return size
        first = peek(m, row)
        step = peek(m, row + WORD) - first if row + WORD < end else 0
        at = row + WORD
        expected = first + step
        steps = lane_numbers(S64, STRIDE) * splat(step, S64, STRIDE)
        while at + WORD * STRIDE <= end:
            if mask_of(load_vector(m, at, S64, STRIDE) - steps != splat(expected, S64, STRIDE)):
                break
            at += WORD * STRIDE
            expected += step * STRIDE
        while at < end and peek(m, at) == expected:
            at += WORD
            expected += step
        run.words = (at - row) // WORD
        run.first = first
        run.step = step
        run = Run.at(m, run.address + Run.SIZE)
        row = at
    return run.address - RUNS


def decode(m: Core, row: int, size: int, run: Run) -> None:
    end = row + size
    while row < end:
        value = run.first
        step = run.step
        stop = row + WORD * run.words
        steps = lane_numbers(S64, STRIDE) * splat(step, S64, STRIDE)
        while row + WORD * STRIDE <= stop:
            store_vector(m, row, steps + splat(value, S64, STRIDE))
            row += WORD * STRIDE
            value += step * STRIDE
        while row < stop:
            poke(m, row, value)
            row += WORD
            value += step
        run = Run.at(m, run.address + Run.SIZE)


def list_flagged(m: Core, flags: int, flag: int, first: int, end: int, numbers: int) -> int:
    """Writes the numbers of the pages that have the flag, and gives the address after them."""
    while first < end:
        found = mask_of(load_vector(m, flags + first, Scalar.U8, 64) & splat(flag, Scalar.U8, 64) != 0)
        for place in lanes(found):
            poke(m, numbers, first + place)
            numbers += WORD if first + place < end else 0
        first += 64
    return numbers


def keep_rows(m: Core, store: Store, start: int, size: int, numbers: int, slots: int, count: int) -> None:
    """The store must have room for them all."""
    for number in range(count):
        row = start + size * peek(m, numbers + WORD * number)
        length = encode(m, row, size)
        slot = take_slot(m, store, length)
        copy_bytes(m, slot & -SMALLEST, row if length == size else RUNS, length)
        poke(m, slots + WORD * number, slot)


def fetch_rows(m: Core, start: int, size: int, numbers: int, slots: int, count: int) -> None:
    """Slot 0 holds zeros."""
    for number in range(count):
        row = start + size * peek(m, numbers + WORD * number)
        slot = peek(m, slots + WORD * number)
        if not slot:
            fill_bytes(m, row, 0, size)
        elif 1 << (slot & SMALLEST - 1) == size:
            copy_bytes(m, row, slot & -SMALLEST, size)
        else:
            decode(m, row, size, Run.at(m, slot & -SMALLEST))
