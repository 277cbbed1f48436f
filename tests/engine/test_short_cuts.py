"""Fast paths and compiled loops change nothing but speed."""

import random

import pytest

from simtdbg.engine import hot
from simtdbg.engine.checkpoints import fingerprint
from simtdbg.engine.faults import FaultKind
from tests.support import compile_source, start

TYPES = ("char", "short", "int", "float", "double", "int2")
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


def states(program, times, **settings):
    run = start(program, **settings)
    found = []
    for time in times:
        while run.machine.time < time and not run.machine.ended:
            run.machine.run(time - run.machine.time)
        found.append(fingerprint(run.machine))
    return run, (found, run.stdout, [(fault.kind, fault.time, fault.count) for fault in run.faults])


@pytest.mark.parametrize("seed", range(25))
def test_warp_wide_accesses(seed):
    program = compile_source(random_kernel(random.Random(seed)))
    for checks in (False, True):
        quick, plain = (states(program, [10**9], checks=checks, short_cuts=on)[1] for on in (True, False))
        assert quick == plain


HOST = r"""
#include <math.h>
struct Cell { short small; double wide; };
static unsigned table[64];
int mix(int x) { return x * 31 ^ x >> 3; }
int main() {
  Cell *cells = (Cell *)malloc(500 * sizeof(Cell));
  unsigned char local[100];
  long long total = 0;
  int late;
  for (int i = 0; i < 499; i++) cells[i] = {short(-i), i * 0.5};
  for (int i = 0; i < 250000; i++) {
    local[i % 100] = rand();
    table[i & 63] += local[i % 100] / (i % 7 + 1);
    total += cells[i % 499].small * (long long)sqrt(cells[i % 499].wide) % 1001 + (i % 50 ? 0 : mix(i));
    if (i == 230000) total += cells[499].small + late;
    if (i > 249990) total += cells[i - 249495].small;
  }
  printf("%lld %u\n", total, table[5]);
}"""


@pytest.mark.parametrize("checks", [False, True])
def test_compiled_host_loops(checks, monkeypatch):
    for cost in ("FIRST_COST", "FIXED_COST", "COST_PER_INSTRUCTION"):
        monkeypatch.setattr(hot, cost, 0)
    program = compile_source(HOST)
    times = [*sorted(random.Random(0).sample(range(8_000_000), 25)), 10**9]
    run, quick = states(program, times, checks=checks)
    assert run.machine.hot_code.loops
    assert quick == states(program, times, checks=checks, short_cuts=False)[1]
    assert run.faults[-1].kind is FaultKind.OUT_OF_BOUNDS
