"""Host threads in the debugger: listing, focusing, stepping, and going backwards."""

import pytest

from simtdbg.engine import Schedule
from simtdbg.engine.checkpoints.digests import digests
from tests.debugger.support import Driver

WORKERS = """\
#include <cerrno>
#include <mutex>
#include <thread>
std::mutex gate;
thread_local int mine = 1;
int total;
__global__ void k(int id) {
  int twice = 2 * id;
}
void work(int id) {
  mine += id; errno = id;
  gate.lock();
  total += id;
  k<<<1, 1>>>(id);
  cudaDeviceSynchronize();
  gate.unlock();
}
int main() {
  int local = 7;
  std::thread first(work, 10);
  std::thread second(work, 20);
  first.join();
  second.join();
  return total + local;
}
"""


def test_threads_are_listed_and_focused():
    Driver(WORKERS).play("""
        > break 16
        > run
        > info threads
        1 host, waiting for host thread 2 to end main () at test.cu:22
        * 2 host work (id=10) at test.cu:16
        3 host, waiting for a lock that host thread 2 holds work (id=20) at test.cu:12
        > thread 3
        [Switching focus to host thread 3]
        > print id + mine * 100
        = 2120
        > thread
        [Current thread is 3]
        > thread 1
        > print local + mine * 100
        = 107
        ! thread 4
        Host thread 4 does not exist
        > continue
        > print id + mine * 100
        = 2120
        ! thread 2
        Host thread 2 has ended
    """)


def test_a_step_stays_in_its_thread_and_ends_with_it():
    Driver(WORKERS).play("""
        > break 12 if id == 20
        > run
        > next
        13 total += id;
        > print total
        = 10
        > next 5
        thread 3 has ended
    """)


def test_going_back_follows_a_kernel_to_its_thread_and_that_to_its_creator():
    Driver(WORKERS).play("""
        > break 8 if id == 20
        > run
        > delete
        > reverse-step
        14 k<<<1, 1>>>(id);
        > thread
        [Current thread is 3]
        > who total
        host thread 3
        > reverse-next 4
        21 std::thread second(work, 20);
        > thread
        [Current thread is 1]
        > continue
        exited with code 37
    """)


@pytest.mark.parametrize("schedule", Schedule)
def test_every_stop_is_found_again_on_the_way_back(schedule):
    debugger = Driver(WORKERS, schedule=schedule)
    debugger("break 11", "break 13", "break 16", "run")
    machine, states = debugger.api.run.machine, []
    while not machine.ended:
        states.append((debugger.api.focus, digests(machine)))
        debugger("continue")
    assert len(states) == 6
    for state in reversed(states):
        debugger("reverse-continue")
        assert (debugger.api.focus, digests(machine)) == state


CALLBACKS = """\
int total;
__global__ void k() {}
void add(void *amount) {
  total += (long)amount;
}
int main() {
  k<<<1, 1>>>();
  cudaLaunchHostFunc(0, add, (void *)10);
  cudaLaunchHostFunc(0, add, (void *)20);
  cudaDeviceSynchronize();
  return total;
}
"""


@pytest.mark.parametrize("schedule", Schedule)
def test_callbacks_are_threads_that_run_backwards(schedule):
    debugger = Driver(CALLBACKS, schedule=schedule)
    debugger("break 4", "break 11", "run")
    machine, states = debugger.api.run.machine, []
    for thread, total in ((2, 0), (3, 10), (1, 30)):
        debugger.play(f"> thread\n[Current thread is {thread}]\n> print total\n= {total}")
        states.append((debugger.api.focus, digests(machine)))
        debugger("continue")
    for state in reversed(states):
        debugger("reverse-continue")
        assert (debugger.api.focus, digests(machine)) == state
