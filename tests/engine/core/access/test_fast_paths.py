"""The interpreter's fast paths change nothing but speed."""

import os
import random

import pytest

from tests.engine.comparing import TYPES, states
from tests.support import compile_source

INDEXES = (
    "t",
    "t + 1",
    "t - 1",
    "g",
    "g + 3",
    "r",
    "0",
    "t / 4",
    "t * 2",
    "t % 16",
    "(size_t)g",
    "63u - t",
    "t << 26",
    "t / 16",
    "t / 16 * 40 + t % 16",
    "(t + 15) % 16 + t / 16 * 16",
)


def random_kernel(chance):
    element = chance.choice(TYPES)
    statements = []
    for _ in range(14):
        place = f"{chance.choice(['data', 'data', 'tile', 'tile', 'own'])}[{chance.choice(INDEXES)}]"
        guard = chance.choice(["", "", "if (t % 3) ", "if (t < 20) ", "if (t == 37) "])
        choices = (
            [f"{guard}v = {place};"] * 4
            + [f"{guard}{place} = v;"] * 2
            + ["__syncthreads();", "__syncwarp();"]
        )
        choices += [f"{guard}atomicAdd(&counts[{chance.choice(INDEXES)}], 1);", "v = data[g + r * 64];"]
        statements.append(chance.choice(choices))
    return f"""
    __global__ void k({element} *data, int *counts) {{
      __shared__ {element} tile[128];
      int t = threadIdx.x, g = blockIdx.x * 64 + t;
      {element} own[66], v = data[g];
      for (int r = 0; r < 2; r++) {{ {" ".join(statements)} }}
    }}
    int main() {{
      {element} *data;
      int *counts;
      cudaMallocManaged(&data, 400 * sizeof *data);
      cudaMalloc(&counts, 800);
      for (int i = 0; i < 150 * sizeof *data; i++) ((char *)data)[i] = i / 9;
      for (int twice = 0; twice < 2; twice++) k<<<3, 64>>>(data, counts);
      cudaDeviceSynchronize();
    }}"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIMTDBG_SEEDS", 30))))
def test_warp_wide_accesses(seed):
    program = compile_source(random_kernel(random.Random(seed)))
    for checks in (False, True):
        quick, plain = (states(program, [10**9], checks=checks, fast_paths=on)[1] for on in (True, False))
        assert quick == plain
