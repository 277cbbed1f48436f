"""A kernel sees an array as it lies in memory: its order, its gaps and its alignment."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simtdbg

SOURCE = """
#include <torch/extension.h>
__global__ void copy(const float *x, float *y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void swap_at(int *p, int at, int *other) { int old = p[at]; p[at] = *other; *other = old; }
__global__ void add_strided(const float *x, float *y, int n) { y[threadIdx.x * n] += x[threadIdx.x * n]; }
__global__ void first_of_four(const float *x, float *y) { float4 v = *(float4 *)x; *y = v.x + v.w; }
__global__ void load_four(const float4 *x, float4 *y) { *y = *x; }
__global__ void store_everywhere(float *y) { y[2] = threadIdx.x; }
__global__ void corner(torch::PackedTensorAccessor32<float, 2> a, float *y) { *y = a[1][0]; }
"""


@pytest.fixture(scope="module")
def program():
    return simtdbg.compile(SOURCE)


def aligned(count):
    """Returns 0, 1, 2... at an address that is a multiple of 16."""
    room = np.zeros(count + 4, np.float32)
    start = -room.ctypes.data % 16 // 4
    room[start : start + count] = np.arange(count)
    return room[start : start + count]


def test_a_transposed_array_is_read_in_memory_order(program):
    x, y = np.arange(6, dtype=np.float32).reshape(2, 3).T, np.zeros(6, np.float32)
    assert not program.kernel("copy")[1, 6](x, y).findings
    assert y.tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("check", [True, False])
def test_a_forgotten_contiguous_is_found(program, check):
    (finding,) = program.kernel("copy")[1, 4](aligned(8)[::2], aligned(4), check=check).findings[:1]
    assert (finding.kind, finding.sites[0].object) == ("out-of-bounds", "x[1]")
    assert "contiguous" in finding.fix


def test_interleaved_views_indexed_by_their_strides(program):
    whole = aligned(8)
    assert not program.kernel("add_strided")[1, 4](whole[::2], whole[1::2], 2).findings
    assert whole.tolist() == [0, 1, 2, 5, 4, 9, 6, 13]


def test_races_in_a_view_are_found(program):
    findings = program.kernel("store_everywhere")[1, 64](aligned(8)[1::2]).findings
    assert [(each.kind, each.sites[0].object) for each in findings] == [("race", "y[2]")]


@pytest.mark.parametrize(("start", "kinds"), [(0, []), (1, ["misaligned"]), (2, ["misaligned"]), (4, [])])
def test_an_array_keeps_its_alignment(program, start, kinds):
    x = aligned(8)[start : start + 4]
    assert [each.kind for each in program.kernel("load_four")[1, 1](x, aligned(4)).findings] == kinds


def test_an_aligned_view_may_overlap_a_misaligned_one(program):
    whole = aligned(8)
    assert not program.kernel("first_of_four")[1, 1](whole[4:], whole[1:6]).findings
    assert whole[1] == 4 + 7


def test_an_accessor_gets_the_real_strides(program):
    a, y = aligned(12).reshape(3, 4).T[::2], aligned(1)
    assert not program.kernel("corner")[1, 1](a, y).findings
    assert y[0] == a[1, 0]


STEPS = st.sampled_from([1, 2, 3, -1, -2])
SLICES = st.builds(slice, st.none() | st.integers(0, 3), st.none(), STEPS)


@settings(max_examples=80)
@given(SLICES, SLICES, st.booleans(), st.integers(-12, 12))
def test_pointer_arithmetic_reaches_just_the_views_own_elements(program, rows, columns, transposed, at):
    whole, other = np.arange(20, dtype=np.int32), np.array([-1], np.int32)
    view = whole.reshape(4, 5)[rows, columns]
    view = view.T if transposed else view
    reached = view[0, 0] + at  # each element holds its own place in `whole`
    expected = whole.copy()
    if inside := reached in view:
        expected[reached] = -1
    findings = program.kernel("swap_at")[1, 1](view, at, other).findings
    assert {each.kind for each in findings} == (set() if inside else {"out-of-bounds"})
    assert (whole.tolist(), other[0]) == (expected.tolist(), reached if inside else 0)
