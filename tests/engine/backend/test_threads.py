"""Several Python threads can each run a machine, from the first use of native code on."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import threading
from concurrent.futures import ThreadPoolExecutor
from tests.support import compile_source, start

SOURCE = '''__global__ void k(int *p) { for (int i = 0; i < 400000; i++) p[threadIdx.x] += i % 3; }
int main() { int *p; cudaMallocManaged(&p, 128); p[5] = 0; k<<<1, 32>>>(p); cudaDeviceSynchronize();
  printf("%d", p[5]); }'''
programs = [compile_source(SOURCE) for _ in range(4)]
together = threading.Barrier(len(programs))

def work(program):
    together.wait()
    run = start(program)
    run.execution.finish()
    return run.stdout

with ThreadPoolExecutor(len(programs)) as pool:
    print(*pool.map(work, programs))
"""


def test_overlapping_first_runs_in_a_new_process():
    root = Path(__file__).parents[3]
    outcome = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=root, capture_output=True, text=True, timeout=300
    )
    expected = str(sum(i % 3 for i in range(400000)))
    assert (outcome.returncode, outcome.stdout.split()) == (0, [expected] * 4), outcome.stderr
