"""Copies pages to and from checkpoints. The copies lie outside the arena, so this runs only natively.

A row is a page, or a page's part of a shadow. One made of a few arithmetic runs of words, as a fill and most
shadows are, is kept as those runs. A copy's slot is its address plus the logarithm of its size.
"""

from simtdbg.engine.core.state.layout import RUNS
from simtdbg.engine.core.state.records import Worker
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
    """The allocator of slots. The head of a free list for each size follows it."""

    top: int
    used: int


STORE_BYTES = Store.SIZE + WORD * SMALLEST


class Run(Record):
    """An arithmetic sequence of words."""

    words: int
    first: int
    step: int


@inline
def free_list(store: Store, slot: int) -> int:
    return store.address + Store.SIZE + WORD * (slot & (SMALLEST - 1))


def take_slot(m: Worker, store: Store, size: int) -> int:
    bits = highest(max(size, SMALLEST) - 1) + 1
    slot = peek(m, free_list(store, bits))
    if slot:
        poke(m, free_list(store, bits), peek(m, slot - bits))
    else:
        slot = store.top + bits
        store.top += 1 << bits
    store.used += 1 << bits
    return slot


def release_slots(m: Worker, store: Store, slots: int, count: int) -> None:
    for number in range(count):
        slot = peek(m, slots + WORD * number)
        poke(m, slot & -SMALLEST, peek(m, free_list(store, slot)))
        poke(m, free_list(store, slot), slot)
        store.used -= 1 << (slot & (SMALLEST - 1))


def encode(m: Worker, row: int, size: int) -> int:
    """Writes a row's runs at `RUNS` and returns their size. If there are many, returns the row's own size."""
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


def decode(m: Worker, row: int, size: int, run: Run) -> None:
    """Fills a row from its runs."""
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


def list_flagged(m: Worker, flags: int, flag: int, first: int, end: int, numbers: int) -> int:
    """Writes the numbers of the pages that have the flag, and returns the address after the last."""
    while first < end:
        found = mask_of((load_vector(m, flags + first, Scalar.U8, 64) & splat(flag, Scalar.U8, 64)) != 0)
        for place in lanes(found):
            poke(m, numbers, first + place)
            numbers += WORD if first + place < end else 0
        first += 64
    return numbers


def keep_rows(m: Worker, store: Store, start: int, size: int, numbers: int, slots: int, count: int) -> None:
    """Copies the rows with these numbers, and writes their slots. The store must have room for them all."""
    for number in range(count):
        row = start + size * peek(m, numbers + WORD * number)
        length = encode(m, row, size)
        slot = take_slot(m, store, length)
        copy_bytes(m, slot & -SMALLEST, row if length == size else RUNS, length)
        poke(m, slots + WORD * number, slot)


def fetch_rows(m: Worker, start: int, size: int, numbers: int, slots: int, count: int) -> None:
    """Restores the rows with these numbers from their slots. Slot 0 stands for zeros."""
    for number in range(count):
        row = start + size * peek(m, numbers + WORD * number)
        slot = peek(m, slots + WORD * number)
        if not slot:
            fill_bytes(m, row, 0, size)
        elif (1 << (slot & (SMALLEST - 1))) == size:
            copy_bytes(m, row, slot & -SMALLEST, size)
        else:
            decode(m, row, size, Run.at(m, slot & -SMALLEST))
