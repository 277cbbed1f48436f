"""One schedule gives one execution: however it is sliced, replayed, or run under CPython."""

import random
from functools import cache

import pytest

from simtdbg.engine import Checkpoints, Schedule, Stop
from simtdbg.engine.checkpoints.digests import digests
from tests.support import compile_source, start

RACY = r"""
#include <stdio.h>
__device__ int lock, total;
__device__ int collatz(int n) { return n <= 1 ? 0 : 1 + collatz(n % 4 ? n / 2 : n / 4); }

__global__ void racy(int *data, unsigned char *bytes, float *reals, int rounds) {
  __shared__ int tile[80];
  int t = threadIdx.x, own[3] = {t, 2, 3};
  tile[t] = data[blockIdx.x * blockDim.x + t] + collatz(t);
  for (int r = 0; r < rounds + t % 3; r++) {
    switch ((t + r) % 4) {
      case 0: tile[t] += tile[(t + 33) % 72]; break;
      case 1: own[r % 3] ^= tile[(t * 7) % 72];
      default: data[(t * 5 + r) % 144] += own[t % 3];
    }
  }
  __syncthreads();
  if (t % 2) tile[t] = __shfl_xor_sync(0xaaaaaaaa, tile[t], 2); else __syncwarp(0x55555555);
  bytes[t / 2] = tile[t] / (t % 5 + 1);
  atomicAdd(reals, sinf(t) * sqrtf(t) / 3);
  if (t < 3) {
    while (atomicCAS(&lock, 0, 1)) {}
    total += tile[t + 40];
    __threadfence();
    atomicExch(&lock, 0);
  }
  if (t == 71) printf("%d\n", tile[t + 9]);
}

int main() {
  int *data, sum = 0;
  unsigned char *bytes;
  float *reals;
  cudaStream_t other;
  cudaStreamCreate(&other);
  cudaMallocManaged(&data, 144 * sizeof(int));
  cudaMalloc(&bytes, 36);
  cudaMallocManaged(&reals, sizeof(float));
  *reals = 0;
  for (int i = 0; i < 144; i++) data[i] = i * i;
  racy<<<2, 72>>>(data, bytes, reals, ROUNDS);
  racy<<<1, 72, 0, other>>>(data, bytes, reals, 1);
  cudaDeviceSynchronize();
  for (int i = 0; i < 144; i++) sum = sum * 31u + data[i];
  printf("%d %a\n", sum, *reals);
}
"""


@cache
def racy(rounds, device="h100"):
    return compile_source(f"#define ROUNDS {rounds}\n{RACY}", device)


def run_to(machine, time, budgets):
    while machine.time < time and machine.run(min(budgets(), time - machine.time)) is not Stop.ENDED:
        pass
    return digests(machine)


@pytest.mark.parametrize("schedule", Schedule)
def test_running_stepping_and_random_budgets_reach_the_same_states(schedule):
    chance = random.Random(schedule)
    whole = start(racy(20), checks=True, schedule=schedule, seed=5)
    assert whole.execution.finish()
    stops = [*sorted(chance.sample(range(whole.machine.time), 6)), whole.machine.time]
    outcomes = []
    for budgets in (lambda: 10**9, lambda: 1, lambda: chance.choice([1, 2, 7, 100, 511, 3000])):
        run = start(racy(20), checks=True, schedule=schedule, seed=5)
        outcomes.append(([run_to(run.machine, time, budgets) for time in stops], run.stdout))
    assert outcomes[0] == outcomes[1] == outcomes[2]
    assert outcomes[0][0][-1] == digests(whole.machine)
    assert len({state["core"] for state in outcomes[0][0]}) == len(stops)


def test_the_schedule_changes_what_a_racy_kernel_gives():
    runs = [
        start(racy(20), checks=True, schedule=Schedule(kind), seed=seed)
        for kind, seed in [(0, 0), (1, 0), (2, 1), (2, 2)]
    ]
    assert all(run.execution.finish() for run in runs)
    assert len({run.stdout for run in runs}) == len(runs)


def test_a_restored_checkpoint_replays_exactly():
    chance = random.Random(1)
    machine = start(racy(20), checks=True, schedule=Schedule.RANDOM).machine
    checkpoints = Checkpoints(machine)
    states = {}
    while not machine.ended:
        states[checkpoints.take()] = digests(machine)
        run_to(machine, machine.time + chance.randint(1, 1500), lambda: 10**9)
    for _ in range(20):
        first, second = sorted(chance.sample(list(states), 2), key=lambda each: each.time)
        checkpoints.restore(first)
        assert digests(machine) == states[first]
        assert run_to(machine, second.time, lambda: 10**9) == states[second]


@pytest.mark.parametrize(("device", "checks"), [("h100", True), ("gm204", True), ("mi250x", False)])
def test_the_core_under_cpython_agrees_with_its_native_build(device, checks):
    outcomes = []
    for native in (True, False):
        run = start(racy(2, device), checks=checks, native=native, schedule=Schedule.RANDOM, seed=3)
        states = [run_to(run.machine, time, lambda: 10**9) for time in (1500, 2500, 4000, 10**9)]
        outcomes.append((states, run.stdout, [(fault.kind, fault.time, fault.count) for fault in run.faults]))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][2], "the kernel was meant to fault"


def test_going_back_past_the_pinning_of_a_variable():
    run = start(
        compile_source("""int shared_with_device[4];
        __global__ void k(int *p) { *p += 5; }
        int main() {
          cudaHostRegister(shared_with_device, 16, 0);
          k<<<1, 1>>>(shared_with_device);
          cudaDeviceSynchronize();
          return shared_with_device[0];
        }""")
    )
    checkpoints = Checkpoints(run.machine)
    beginning = checkpoints.take()
    for _ in range(2):
        assert run.execution.finish()
        assert (run.status, run.faults) == (5, [])
        checkpoints.restore(beginning)
