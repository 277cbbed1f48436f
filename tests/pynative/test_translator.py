"""Translated code gives what the same source gives under CPython."""

import ctypes
import itertools
import mmap
from contextlib import contextmanager
from functools import partial

import pytest

from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.build import compile_module, load_function
from simtdbg.pynative.subset import (
    Area,
    Const,
    Fixed,
    Record,
    call_libc,
    condition_of,
    copy_bytes,
    count_lanes,
    fill_bytes,
    first_bits,
    gather,
    highest,
    inline,
    lane_numbers,
    lanes,
    load_vector,
    lowest,
    mask_of,
    peek,
    poke,
    splat,
    store_masked,
    store_vector,
    store_where,
    wrap,
    xp,
)
from simtdbg.pynative.translator import Translator


class Pair(Record):
    first: int
    second: int


class Root(Record):
    total: int
    other: Pair
    fixed = Fixed(Pair, 1024)
    scratch = Area(256)


@inline
def add(m: Root, value: int) -> None:
    m.total = wrap(m.total + value)


def multiply(m: Root, value: int) -> None:
    m.total = wrap(m.total * value)


STEPS = (add, multiply, add)


def unrolled(m: Root, a: int, b: int) -> int:
    m.total = a
    for step in STEPS:
        step(m, b)
    return m.total


def loops(m: Root, a: int, b: int) -> int:
    total = 0
    for lane in lanes(a):
        if lane % 3 == 1:
            continue
        if total > 500:
            break
        total += lane if b > 0 else 2
    return total


def vectors(m: Root, a: int, b: int) -> int:
    return mask_of(lane_numbers(Scalar.S32, 64) + splat(a, Scalar.S32, 64) > splat(b, Scalar.S32, 64))


def library(m: Root, a: int, b: int) -> int:
    return call_libc(m, "labs", a)


def leaves_an_unrolled_loop(m: Root, a: int, b: int) -> int:
    for step in STEPS:
        step(m, a)
        break
    return b


def short_circuits(m: Root, a: int, b: int) -> int:
    """Each division would trap if it were computed."""
    m.total = 0
    if b > 0 and a >= 0 and bump(m, a // b) > 3:
        m.total += 100
    if not b > 0 or a < 0 or bump(m, a % b):
        m.total += 1000
    return (m.total & 0xFFFF) + ((a or b) & 7) + (0 <= a < b) + (a // b if a > 0 and b > 0 else 0) % 5


def bump(m: Root, value: int) -> int:
    m.total += 1
    return value


def bits(m: Root, a: int, b: int) -> int:
    mixed = wrap(a << (b & 63)) ^ (b >> (a & 63)) ^ ~a ^ wrap(-b) ^ wrap(a * b) ^ wrap(a - b)
    counted = count_lanes(a) + (lowest(b) + 64 * highest(b) if b else -1)
    return mixed ^ counted ^ min(a, b) ^ max(a, 5)


@inline
def first_multiple(start: int, end: int, factor: Const) -> int:
    for number in range(start, end):
        if number % factor == 0:
            return number
    return -1


def early_returns(m: Root, a: int, b: int) -> int:
    return first_multiple(a & 31, b & 63, 7) * 100 + first_multiple(b & 31, a & 63, 3)


def triangle(m: Root, count: int, step: Const) -> int:
    return 0 if count <= 0 else count + triangle(m, count - step, step)


def recursion_and_constants(m: Root, a: int, b: int) -> int:
    return triangle(m, a & 15, 1) * 1000 + triangle(m, b & 15, 2)


def scaled(m: Root, value: int, factor: Const) -> int:
    return wrap(value * factor)


TABLE = (partial(scaled, factor=2), bump, partial(scaled, factor=-3), bump)


def jump_table(m: Root, a: int, b: int) -> int:
    return TABLE[a & 3](m, b)


def records(m: Root, a: int, b: int) -> int:
    m.other = Pair.at(m, 2048 + (a & 8))
    m.other.second = a
    m.fixed.first = b
    poke(m, m.scratch + 8, m.other.second ^ m.fixed.first)
    return m.scratch - m.address + m.other.address


SIZES = (1, 2, 4, 8)


def memory(m: Root, a: int, b: int) -> int:
    fill_bytes(m, m.scratch, a & 0xFF, 40)
    for size in SIZES:
        poke(m, m.scratch + 3 * size + 1, b, size)
    copy_bytes(m, m.scratch + 2, m.scratch, 30)
    return (
        peek(m, m.scratch + 5, 1)
        ^ peek(m, m.scratch + 9, 2)
        ^ peek(m, m.scratch + 15, 4)
        ^ peek(m, m.scratch + 27)
    )


def vector_memory(m: Root, a: int, b: int) -> int:
    store_vector(m, m.scratch, (lane_numbers(Scalar.S64, 8) * 3 & 7) * 4)
    store_vector(m, m.scratch + 64, splat(a, Scalar.U32, 8) + lane_numbers(Scalar.U32, 8))
    found = gather(m, m.scratch, m.scratch + 64, 0, Scalar.U32, 8)
    store_where(m, m.scratch + 96, found, condition_of(b, 8))
    store_masked(m, m.scratch + 128, xp.cast(found, Scalar.U8), condition_of(a ^ b, 8))
    return first_bits(
        xp.cast(xp.bitcast(load_vector(m, m.scratch + 96, Scalar.U32, 8), Scalar.S32), Scalar.S64)
    )


def stores_one_lane(m: Root, a: int, b: int) -> int:
    store_masked(m, a, splat(7, Scalar.U32, 32), condition_of(b, 32))
    return 0


def uses_try(m: Root, a: int, b: int) -> int:
    try:
        return a
    finally:
        m.total = b


def uses_a_list(m: Root, a: int, b: int) -> int:
    return [a, b][0]


def mixes_vector_types(m: Root, a: int, b: int) -> int:
    return mask_of(splat(a, Scalar.S32, 8) < splat(b, Scalar.U32, 8))


@contextmanager
def translated(function):
    translator = Translator()
    translator.export("entry", function)
    address, _owner = load_function(compile_module(translator.module), "entry", {})
    yield ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(address)


def base_of(record):
    return ctypes.addressof(ctypes.c_char.from_buffer(record.buffer))


@pytest.mark.parametrize(
    "function",
    [
        *(unrolled, loops, vectors, library, short_circuits, bits, early_returns, recursion_and_constants),
        *(jump_table, records, memory, vector_memory),
    ],
)
def test_native_code_agrees_with_cpython(function):
    ours, theirs = (Root(mmap.mmap(-1, mmap.PAGESIZE), 64) for _ in range(2))
    with translated(function) as native:
        for a, b in itertools.product([0, 1, -1, 2, 37, -(1 << 40), (1 << 63) - 1], repeat=2):
            assert native(base_of(ours), ours.address, a, b) == function(theirs, a, b), (a, b)
            assert ours.buffer[:] == theirs.buffer[:], (a, b)


def test_two_roots_in_one_arena_share_only_their_fixed_records():
    first = Root(mmap.mmap(-1, mmap.PAGESIZE), 0)
    second = Root.at(first, 512)
    with translated(records) as native:
        native(base_of(first), first.address, 8, 1)
        native(base_of(first), second.address, 0, 2)
    assert [(each.other.address, peek(each, each.scratch + 8)) for each in (first, second)] == [
        (2056, 9),
        (2048, 2),
    ]
    assert first.fixed.first == second.fixed.first == 2


def test_a_masked_store_does_not_touch_its_idle_lanes():
    """They lie on a page that cannot be written, so storing back what was there would crash."""
    root = Root(mmap.mmap(-1, 2 * mmap.PAGESIZE), 0)
    call_libc(None, "mprotect", base_of(root) + mmap.PAGESIZE, mmap.PAGESIZE, mmap.PROT_READ)
    with translated(stores_one_lane) as native:
        native(base_of(root), 0, mmap.PAGESIZE - 8, 0b10)
    assert (peek(root, mmap.PAGESIZE - 8, 4), peek(root, mmap.PAGESIZE - 4, 4)) == (0, 7)


@pytest.mark.parametrize("function", [leaves_an_unrolled_loop, uses_try, uses_a_list])
def test_what_is_not_in_the_subset_is_refused_with_its_line(function):
    with pytest.raises(NotImplementedError, match="not in the subset") as refusal:
        Translator().export("entry", function)
    assert __file__ in refusal.value.__notes__[0]


def test_vectors_of_different_types_do_not_mix():
    with pytest.raises(TypeError, match="meets"):
        Translator().export("entry", mixes_vector_types)
