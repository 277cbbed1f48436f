"""Translated code gives what the same source gives under CPython."""

import ctypes
import itertools
import mmap

import pytest

from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.build import load_module
from simtdbg.pynative.subset import Record, call_libc, inline, lane_numbers, lanes, mask_of, splat, wrap
from simtdbg.pynative.translator import Translator


class Root(Record):
    total: int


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


@pytest.mark.parametrize("function", [unrolled, loops, vectors, library])
def test_native_code_agrees_with_cpython(function):
    translator = Translator()
    translator.export("entry", function)
    engine = load_module(translator.module)
    native = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(engine.get_function_address("entry"))
    root = Root(mmap.mmap(-1, mmap.PAGESIZE), 64)
    base = ctypes.addressof(ctypes.c_char.from_buffer(root.buffer))
    for a, b in itertools.product([0, 1, -1, 37, -(1 << 40), (1 << 63) - 1], repeat=2):
        assert native(base, root.address, a, b) == function(root, a, b), (a, b)


def test_a_jump_out_of_an_unrolled_loop_is_refused():
    with pytest.raises(NotImplementedError, match="not in the subset"):
        Translator().export("entry", leaves_an_unrolled_loop)
