"""The formats that numpy lacks, against numpy's own float16 and against the CUDA library's conversions."""

import numpy as np
import pytest

import simtdbg
from simtdbg.ir.datatypes import RecordType
from simtdbg.launch.numbers import Minifloat, format_of

VALUES = np.concatenate(
    [
        np.random.default_rng(0).integers(0, 2**32, 2000, np.uint32).view(np.float32),
        np.arange(-600, 600, 0.5, dtype=np.float32),
        np.ldexp(np.float32(1.5), np.arange(-30, 20)),
        np.array([np.inf, -np.inf, 65519, 65520, 3.4e38], np.float32),
    ]
)
VALUES = VALUES[~np.isnan(VALUES)]


def test_rounds_as_numpy_does_to_half():
    half = Minifloat("float16", 5, 10, 0x7BFF, saturates=False)
    with np.errstate(over="ignore"):
        assert np.array_equal(half.encode(VALUES), VALUES.astype(np.float16).view(np.uint16))
    bits = np.arange(1 << 16, dtype=np.uint16)
    assert np.array_equal(half.decode(bits), bits.view(np.float16), equal_nan=True)


@pytest.mark.parametrize("name", ["__nv_bfloat16", "__nv_fp8_e4m3", "__nv_fp8_e5m2"])
def test_agrees_with_the_library(name):
    program = simtdbg.compile(f"""
        #include <cuda_fp8.h>
        __global__ void convert(const float *in, {name} *out, float *back) {{
            out[blockIdx.x] = {name}(in[blockIdx.x]);
            back[blockIdx.x] = (float)out[blockIdx.x];
        }}""")
    format = format_of(RecordType(name, 0))
    bits, back = np.zeros(len(VALUES), format.dtype), np.zeros_like(VALUES)
    program.kernel("convert")[len(VALUES), 1](VALUES, bits, back)
    assert np.array_equal(format.encode(VALUES), bits)
    assert np.array_equal(format.decode(bits), back)
