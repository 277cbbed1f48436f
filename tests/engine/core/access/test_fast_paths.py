"""The interpreter's fast paths change nothing but speed."""

import os
import random

import pytest

from simtdbg.engine import FaultKind
from tests.engine.comparing import TYPES, states
from tests.support import compile_source

# Each is within every array, for every thread.
INDEXES = (
    *(
        "t",
        "t + 1",
        "(t + 63) % 64",
        "g",
        "g + 3",
        "r",
        "0",
        "t / 4",
        "t * 2",
        "t % 16",
        "(size_t)g",
        "63u - t",
    ),
    *("t / 16", "t / 16 * 40 + t % 16", "(t + 15) % 16 + t / 16 * 16"),
)
STRAY_INDEXES = ("t - 1", "t << 26", "g + 150", "t * 7")


def random_kernel(chance, indexes):
    element = chance.choice(TYPES)
    statements = []
    for _ in range(14):
        place = f"{chance.choice(['data', 'data', 'tile', 'tile', 'own'])}[{chance.choice(indexes)}]"
        guard = chance.choice(["", "", "if (t % 3) ", "if (t < 20) ", "if (t == 37) "])
        choices = (
            [f"{guard}v = {place};"] * 4
            + [f"{guard}{place} = v;"] * 2
            + ["__syncthreads();", "__syncwarp();"]
        )
        choices += [f"{guard}atomicAdd(&counts[{chance.choice(indexes)}], 1);", "v = data[g + r * 64];"]
        statements.append(chance.choice(choices))
    return f"""
    __global__ void k({element} *data, int *counts) {{
      __shared__ {element} tile[200];
      int t = threadIdx.x, g = blockIdx.x * 64 + t;
      {element} own[200], v = data[g];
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
      printf("done");
    }}"""


SEEDS = range(int(os.environ.get("SIMTDBG_SEEDS", 20)))


@pytest.mark.parametrize("seed", SEEDS)
def test_warp_wide_accesses(seed):
    program = compile_source(random_kernel(random.Random(seed), INDEXES))
    for checks in (False, True):
        (run, quick), (_, plain) = (
            states(program, [10**9], checks=checks, fast_paths=on) for on in (True, False)
        )
        assert (run.machine.ended, run.machine.faulted, run.stdout) == (True, False, "done")
        assert FaultKind.OUT_OF_BOUNDS not in {fault.kind for fault in run.faults}
        assert quick == plain


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_accesses_with_lanes_out_of_bounds(seed):
    program = compile_source(random_kernel(random.Random(seed), INDEXES[::2] + 2 * STRAY_INDEXES))
    (run, quick), (_, plain) = (states(program, [10**9], checks=True, fast_paths=on) for on in (True, False))
    assert run.stdout == "done"
    assert FaultKind.OUT_OF_BOUNDS in {fault.kind for fault in run.faults}
    assert quick == plain
