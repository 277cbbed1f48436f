"""A word of which one half was never written is a finding if that half is computed with, and only then."""

import numpy as np
import pytest

import simtdbg

KERNEL = """
#include <cuda_fp16.h>
__global__ void k(float *out, int gap, int is_whole) {
    __shared__ __align__(16) half m[256];
    for (int i = threadIdx.x; i < 256; i += 32) if (i != gap) m[i] = 1;
    __syncwarp();
    unsigned h = ((unsigned *)m)[threadIdx.x];
    BODY
}"""
MULTIPLY = """unsigned r[4], at = __cvta_generic_to_shared(m + threadIdx.x * 8);
    float c[4] = {};
    for (int i = 0; i < 4; i++) r[i] = 0;
    asm("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];"
        : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at));
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(r[0]), "r"(r[1]), "r"(r[2]));"""


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("out[threadIdx.x] = (h & 0xffff) + (h >> 16);", [34, 35]),
        ("out[threadIdx.x] = __dp4a(h, 0x01010101u, 0u);", [34, 35]),
        (MULTIPLY, [34, 35]),
        (
            "unsigned low = h & 0xffff, high = h >> 16; h = low + 1; if (is_whole) *out += high;",
            [34],
        ),
        ("out[threadIdx.x] = (h & 0xffff) + 1; h = gap; out[threadIdx.x] += h >> 16;", [34]),
        ("out[threadIdx.x] = (h & 0xffff) + 1;", [34]),
    ],
)
def test_unset_halves(body, found):
    kernel = simtdbg.compile(KERNEL.replace("BODY", body)).kernel("k")
    reported = [gap for gap in (-1, 34, 35) if kernel[1, 32](np.zeros(32, np.float32), gap, 0).findings]
    assert reported == found
