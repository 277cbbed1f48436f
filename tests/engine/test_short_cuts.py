"""Fast paths and compiled loops change nothing but speed."""

import os
import random

import pytest

from simtdbg.engine import hot
from simtdbg.engine.checkpoints import fingerprint
from simtdbg.engine.core.records import Schedule
from simtdbg.engine.counters import Counting
from simtdbg.engine.faults import FaultKind
from simtdbg.ir.code import Side
from tests.support import compile_source, run_source, start

TYPES = ("char", "short", "int", "float", "double", "int2", "float4", "uchar4")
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


@pytest.fixture
def eagerly(monkeypatch):
    monkeypatch.setattr(hot, "FIXED_COST", 0)
    monkeypatch.setattr(hot, "COST_PER_INSTRUCTION", 0)


def compile_kernels(machine):
    for function, loaded in machine.linker.functions.items():
        if function.side is Side.DEVICE:
            machine.hot_code.look_at(loaded.routine.entry)
    assert machine.hot_code.loops


def states(program, times, prepare=None, **settings):
    run = start(program, **settings)
    if prepare:
        prepare(run.machine)
    found = []
    for time in times:
        while run.machine.time < time and not run.machine.ended:
            run.machine.run(time - run.machine.time)
        found.append(fingerprint(run.machine))
    return run, (found, run.stdout, [(fault.kind, fault.time, fault.count) for fault in run.faults])


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIMTDBG_SEEDS", 30))))
def test_warp_wide_accesses(seed):
    program = compile_source(random_kernel(random.Random(seed)))
    for checks in (False, True):
        quick, plain = (states(program, [10**9], checks=checks, short_cuts=on)[1] for on in (True, False))
        assert quick == plain


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIMTDBG_SEEDS", 10))))
def test_compiled_warp_wide_accesses(seed, eagerly):
    """Compiled halfway, when the patterns have been seen. They then change, and the last lanes overrun."""
    chance = random.Random(seed)
    element = TYPES[seed % len(TYPES)]
    indexes = [
        "t",
        "g",
        "r",
        "t / 16",
        "t % 8",
        "t / 16 * 20 + t % 16",
        "(size_t)g",
        "t + r * (t == 40)",
        "g * 2",
    ]
    forms = ["tile[{}]", "data[{}]", "(data + t / 16 * r)[{}]", "*(data + {})"]
    statements = [
        chance.choice(["v = {};", "{} = v;", "if (r < 5 || t) v = {};"]).format(
            chance.choice(forms[1:] if "g" in index else forms).format(index)
        )
        for index in chance.choices(indexes, k=10)
    ]
    program = compile_source(f"""
    __global__ void k({element} *data) {{
      __shared__ {element} tile[128];
      int t = threadIdx.x, g = blockIdx.x * 64 + t;
      {element} v = data[g];
      for (int r = 0; r < 7; r++) {{ {" ".join(statements)} }}
      data[g + 500] = v;
    }}
    int main() {{
      {element} *data, *less;
      cudaMallocManaged(&data, 900 * sizeof *data);
      cudaMallocManaged(&less, 691 * sizeof *data);
      for (int i = 0; i < 300 * sizeof *data; i++) ((char *)data)[i] = i / 3;
      for (int i = 0; i < 3; i++) k<<<3, 64>>>(i < 2 ? data : less);
      cudaDeviceSynchronize();
    }}""")

    def compile_halfway(machine):
        while len(machine.launches.requests) < 2:
            machine.run(50)
        compile_kernels(machine)

    run, quick = states(program, [10**9], compile_halfway)
    assert [each.kind for each in run.faults] == [FaultKind.OUT_OF_BOUNDS]
    assert quick == states(program, [10**9], short_cuts=False)[1]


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
def test_compiled_host_loops(checks, eagerly):
    program = compile_source(HOST)
    times = [*sorted(random.Random(0).sample(range(8_000_000), 25)), 10**9]
    run, quick = states(program, times, checks=checks)
    assert run.machine.hot_code.loops
    assert quick == states(program, times, checks=checks, short_cuts=False)[1]
    assert run.faults[-1].kind is FaultKind.OUT_OF_BOUNDS


def test_compiled_host_code_sees_what_is_freed_and_what_has_returned(eagerly):
    program = compile_source("""
    int sum(const int *p) { int s = 0; for (int i = 0; i < 50; i++) s += p[i]; return s; }
    int *local(int *total) { int own[50] = {1}; *total += sum(own); int *escaped = own; return escaped; }
    int main() {
      int total = 0, *heap = (int *)calloc(50, 4), *gone;
      for (int i = 0; i < 5000; i++) gone = local(&total);
      total += sum(gone);
      for (int i = 0; i < 400000; i++) {
        total += heap[i % 50];
        if (i == 399990) free(heap);
      }
    }""")
    run, quick = states(program, [10**9], checks=True)
    assert len(run.machine.hot_code.loops) > 1
    assert [(each.kind, each.count) for each in run.faults] == [
        (FaultKind.USE_AFTER_FREE, 50),
        (FaultKind.USE_AFTER_FREE, 9),
    ]
    assert quick == states(program, [10**9], checks=True, short_cuts=False)[1]


DEVICE = r"""
__device__ float2 pick(int n, float x) {
  float both[2] = {x, -x};
  return {both[n & 1], n > 60 ? pick(n - 25, x).y : 1};
}
__device__ float shape(float x, int n) { return n % 3 ? pick(n, x).x * 0.75f - pick(n, x).y : sqrtf(x - 40); }
__global__ void k(float *data, int *flag) {
  __shared__ int turn;
  int t = threadIdx.y * blockDim.x + threadIdx.x, late;
  long long wide = t;
  float x = data[t];
  if (t == 0) turn = 0;
  __syncthreads();
  for (int i = 0; i < 20 + t % 7; i++) {
    x = -shape(x, i + t) + (i == 22 ? late : 0);
    wide = wide * 1000003 + 100 / (t + i - 30);
    switch (i & 3) { case 0: x += __shfl_xor_sync(__activemask(), x, 0); break; case 1: if (i > 9) continue; }
    if (x != x) x = copysignf(1, x);
    if (i < 9) x += __shfl_down_sync(~0ull, expf(-x * x), i, 16) + __popcll(__ballot_sync(~0ull, x > 3));
    if (i < 9) x -= __shfl_up_sync(~0ull, t, i, 8) + __shfl_sync(~0ull, t, t * i);
    if (i < 9) x += __shfl_xor_sync(~0ull, t, i, 4);
  }
  while (atomicCAS(&turn, t, t + 1) != t && t < 3) {}
  data[t] = x + wide % 11;
}
int main() {
  float *data;
  int *flag;
  cudaMallocManaged(&data, 400);
  cudaMalloc(&flag, 4);
  for (int i = 0; i < 100; i++) data[i] = i;
  k<<<2, dim3(7, 10)>>>(data, flag);
  cudaDeviceSynchronize();
  printf("%g %g\n", data[0], data[69]);
}"""


@pytest.mark.parametrize(("device", "checks"), [("h100", False), ("h100", True), ("mi250x", False)])
def test_compiled_kernels(device, checks, eagerly):
    program = compile_source(DEVICE, device)
    times = [*sorted(random.Random(0).sample(range(9000), 30)), 10**9]
    run, quick = states(program, times, compile_kernels, checks=checks)
    assert run.machine.time > 9000
    assert quick == states(program, times, checks=checks, short_cuts=False)[1]


def test_traps_stop_compiled_code(eagerly):
    def hits(prepare):
        machine = start(compile_source(DEVICE)).machine
        early, late = machine.traps.new(), machine.traps.new()
        places = [at for at, place in machine.linker.places.items() if place.function.side is Side.DEVICE]
        machine.traps.place(early, places[::7])
        prepare(machine)
        machine.traps.place(late, places[3::5])
        early.silent = late.silent = True
        machine.run(3000)
        machine.traps.remove(early)
        machine.run()
        return early.hits, early.last_time, late.hits, late.last_time

    assert hits(compile_kernels) == hits(lambda machine: None) > (100,)


def test_compiled_kernels_are_counted_alike(eagerly):
    program = compile_source(DEVICE.replace("<<<2,", "<<<3,"))

    def counts(prepare):
        run, launches = start(program), []
        Counting(run.machine, launches.append)
        prepare(run.machine)
        run.execution.finish()
        return launches[0].tallies.tolist()

    assert counts(compile_kernels) == counts(lambda machine: None)


TRAINS = r"""
__global__ void add(int *values, int amount) { values[blockIdx.x * 32 + threadIdx.x] += amount; }
__global__ void twice(int *values) { int &v = values[threadIdx.x]; v = v * 2 % 1009; }
__global__ void nothing() {}
int main() {
  int *values, expected = 0;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  cudaMallocManaged(&values, 20 * 32 * 4);
  memset(values, 0, 20 * 32 * 4);
  for (int i = 0; i < 700; i++) {
    add<<<i / 30 % 20 + 1, 32>>>(values, i);
    twice<<<1, 32>>>(values);
    if (i % 100 == 0) nothing<<<1, 1>>>();
    if (i == 600 && cudaGetLastError()) return 1;
    expected = (expected + i) * 2 % 1009;
  }
  cudaEventRecord(event);
  cudaStreamWaitEvent(stream, event);
  for (int i = 0; i < 5; i++) add<<<1, 32, 0, stream>>>(values, 1);
  WAIT;
  printf("%d\n", values[3] - expected);
  cudaFree(values);
}"""


@pytest.mark.parametrize("schedule", Schedule)
def test_trains_of_launches(schedule):
    program = compile_source(TRAINS.replace("WAIT", "cudaStreamSynchronize(stream)"))
    times = [*sorted(random.Random(0).sample(range(100_000), 8)), 10**9]
    run, quick = states(program, times, checks=True, schedule=schedule)
    assert (run.stdout, run.faults) == ("5\n", [])
    assert [
        each.kernel.function.name for each in run.machine.launches.requests[:4]
    ] == "add twice nothing add".split()
    assert len(run.machine.launches.requests) == 1412
    assert quick == states(program, times, checks=True, schedule=schedule, short_cuts=False)[1]


def test_waiting_for_one_train_is_not_waiting_for_the_next():
    run = run_source(TRAINS.replace("WAIT", "cudaEventSynchronize(event)"), checks=True, may_fault=True)
    assert {(each.kind, each.party.launch >= 1407) for each in run.faults} == {(FaultKind.RACE, True)}
