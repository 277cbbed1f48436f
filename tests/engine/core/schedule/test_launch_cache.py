"""Launches that follow one another without the runtime."""

import random

import pytest

from simtdbg.engine import FaultKind, Schedule
from tests.engine.comparing import states
from tests.support import compile_source, run_source

LAUNCHES = r"""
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
def test_cached_launches_give_the_same_states(schedule):
    program = compile_source(LAUNCHES.replace("WAIT", "cudaStreamSynchronize(stream)"))
    times = [*sorted(random.Random(0).sample(range(100_000), 8)), 10**9]
    run, quick = states(program, times, checks=True, schedule=schedule)
    assert (run.stdout, run.faults) == ("5\n", [])
    assert [
        each.kernel.function.name for each in run.machine.launches.requests[:4]
    ] == "add twice nothing add".split()
    assert len(run.machine.launches.requests) == 1412
    assert quick == states(program, times, checks=True, schedule=schedule, fast_paths=False)[1]


def test_waiting_for_an_event_is_not_waiting_for_later_launches():
    run = run_source(LAUNCHES.replace("WAIT", "cudaEventSynchronize(event)"), checks=True, may_fault=True)
    assert {(each.kind, each.thread_id.launch >= 1407) for each in run.faults} == {(FaultKind.RACE, True)}


def test_cached_launches_follow_the_children_of_the_launch_before():
    source = """__global__ void child(int *p) { *p = 3; }
    __global__ void parent(int *p) { child<<<1, 1>>>(p); }
    __global__ void twice(int *p, int *q) { if (threadIdx.x == 0) *q += 2 * *p; }
    int main() {
      int *p, *q;
      cudaMallocManaged(&p, 4), cudaMallocManaged(&q, 4), *q = 0;
      parent<<<1, 1>>>(p);
      for (int i = 0; i < 4; i++) twice<<<1, 2>>>(p, q);
      cudaDeviceSynchronize();
      printf("%d", *q);
      cudaFree(p), cudaFree(q);
    }"""
    assert run_source(source, checks=True).stdout == "24"
