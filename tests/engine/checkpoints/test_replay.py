"""A checkpoint holds all of a machine's state: memory, shadows, the linker, the runtime and files."""

import random
from pathlib import Path

import pytest

from simtdbg.engine import Checkpoints
from simtdbg.engine.checkpoints.digests import digests
from simtdbg.passes.pipeline import prepare
from tests.support import compile_source, start

PROGRAMS = sorted((Path(__file__).parents[2] / "programs").glob("*.cu"))
MOST_STEPS = 3_000_000


def run_to(machine, time):
    while machine.time < time and not machine.ended:
        machine.run(time - machine.time, armed=False)


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.stem)
def test_restoring_and_replaying_give_the_same_state(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(source.stem)
    machine = start(compile_source(source.read_text(), name=str(source)), checks=True).machine
    checkpoints = Checkpoints(machine)
    while not machine.ended and machine.time < MOST_STEPS:
        checkpoints.take()
        run_to(machine, 2 * machine.time + chance.randint(1, 200))
    end, at_end = machine.time, digests(machine)
    # The later half of the chain is most of the run. The state there comes from a replay from the start.
    first, middle = checkpoints.chain[0], chance.choice(checkpoints.chain[-4:])
    checkpoints.restore(first)
    run_to(machine, middle.time)
    in_middle = digests(machine)
    run_to(machine, end)
    assert digests(machine) == at_end
    checkpoints.restore(middle)
    assert digests(machine) == in_middle
    run_to(machine, end)
    assert digests(machine) == at_end
    machine.close()


def test_a_write_that_marks_no_page_shows_in_the_digests():
    machine = start(
        compile_source("int big[1 << 20]; int main() { return *(int *)malloc(1 << 20); }")
    ).machine
    before = digests(machine)
    machine.worker.buffer[machine.worker.state.heap_top + 8192] = 1
    assert [name for name, digest in digests(machine).items() if digest != before[name]] == ["memory"]


def test_the_digest_of_the_runtime_covers_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = compile_source("""#include <stdio.h>
        int main(int, char **argv) { FILE *f = fopen("out", "w"); fputs(argv[1], f); fclose(f); }""")
    found = []
    for text in ("one", "two", "one"):
        run = start(program, args=[text])
        Checkpoints(run.machine).take()
        assert run.execution.finish()
        found.append(digests(run.machine)["runtime"])
    assert found[0] == found[2] != found[1]


def test_what_is_linked_in_mid_run_is_loaded_again_by_a_replay():
    program = compile_source("""__device__ int table[64] = {7};
        __global__ void late() { table[0]++; }
        int main() { for (int i = 0; i < 100; i++) *(int *)malloc(256) = i; }""")
    kernel = program.compilation.kernel("late")
    prepare(kernel)
    machine = start(program).machine
    checkpoints = Checkpoints(machine)
    beginning, at_beginning = checkpoints.take(), digests(machine)
    for time in (50, 400):  # the second time, the memory that `table` had has gone to `malloc`
        run_to(machine, time)
        machine.kernel(kernel)
        (table,) = (each for each in machine.linker.objects.values() if each.name == "table")
        run_to(machine, 10**6)
        assert machine.memory.accessor().read(machine.linker.pointer_to(table), 4) == b"\7\0\0\0"
        checkpoints.restore(beginning)
        assert digests(machine) == at_beginning


def test_the_names_of_buffers_go_back():
    machine = start(
        compile_source("int main() { int *a; cudaMalloc(&a, 4); cudaMemsetAsync(a, 0, 4); cudaFree(a); }")
    ).machine
    checkpoints = Checkpoints(machine)
    beginning, at_beginning = checkpoints.take(), digests(machine)
    run_to(machine, 10**6)
    assert all(
        digests(machine)[name] != at_beginning[name] for name in ("names of buffers", "names of calls")
    )
    checkpoints.restore(beginning)
    assert digests(machine) == at_beginning


def test_checkpoints_count_the_runtime_and_share_the_list_of_launches():
    source = """__global__ void k() {}
        int main() {
          cudaEvent_t e;
          for (int i = 0; i < 4000; i++) { k<<<1, 1>>>(); MORE; }
          cudaDeviceSynchronize();
        }"""
    sizes = {}
    for more in ("", "cudaEventCreate(&e)"):
        machine = start(compile_source(source.replace("MORE", more))).machine
        checkpoints = Checkpoints(machine)
        run_to(machine, 10**9)
        first, second = checkpoints.take(), checkpoints.take()
        assert second.saved["launches"].value is first.saved["launches"].value
        size = checkpoints.size
        checkpoints.take()
        sizes[more] = checkpoints.size - size
    assert sizes["cudaEventCreate(&e)"] - sizes[""] > 4000 * 16  # a key and a value for each event
