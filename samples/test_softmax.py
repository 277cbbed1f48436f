"""Tests a CUDA kernel against numpy, without a GPU: `pytest samples/test_softmax.py`."""

from pathlib import Path

import numpy as np
import pytest

import simtdbg


@pytest.fixture(scope="module")
def program():
    return simtdbg.load(Path(__file__).with_name("softmax.cu"))


def softmax(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("threads", [32, 256])
@pytest.mark.parametrize("shape", [(1, 1), (3, 100), (8, 1000)])
def test_matches_numpy(program, shape, threads):
    x = np.random.default_rng(0).normal(0, 10, shape).astype(np.float32)
    out = np.empty_like(x)
    rows, columns = shape

    result = program.kernel(f"softmax<{threads}>")[rows, threads](x, out, columns)

    assert not result.findings  # no race, no overrun, no uninitialised value
    np.testing.assert_allclose(out, softmax(x), rtol=1e-5, atol=1e-30)


def test_works_in_place(program):
    x = np.linspace(-5, 5, 600, dtype=np.float32).reshape(4, 150)
    expected = softmax(x)

    assert not program.kernel("softmax<64>")[4, 64](x, x, 150).findings
    np.testing.assert_allclose(x, expected, rtol=1e-5)


def test_one_block_too_many_is_found(program):
    x = np.zeros((2, 10), np.float32)

    finding = program.kernel("softmax<32>")[3, 32](x, x.copy(), 10).findings[0]

    assert (finding.kind, finding.sites[0].object) == ("out-of-bounds", "in[20]")
