"""Kernel calls from several threads at once, and many calls in a row."""

import gc
import subprocess
import sys

import numpy as np

import simtdbg
from tests.launcher import ROOT

FILL = "template <class T> __global__ void fill(T *p, T v) { p[threadIdx.x] = v + threadIdx.x; }"
# In a process of its own, since the first calls of a process are the ones that load the engine.
THREADS = f"""
import sys, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np, simtdbg

sys.setswitchinterval(1e-5)
shared, together = simtdbg.compile({FILL!r}), threading.Barrier(6)

def work(number):
    program = shared if number % 3 else simtdbg.compile({FILL!r})
    together.wait()
    for dtype in np.int32, np.float32, np.int64, np.float64:
        out = np.zeros(32, dtype)
        assert not program.kernel("fill")[1, 32](out, dtype(number)).findings
        assert (out == number + np.arange(32)).all()

with ThreadPoolExecutor(6) as pool:
    print(len(list(pool.map(work, range(6)))))
"""


def test_first_calls_from_several_threads(built_engine):
    done = subprocess.run(
        [sys.executable, "-c", THREADS], cwd=ROOT, capture_output=True, text=True, timeout=200
    )
    assert (done.returncode, done.stdout) == (0, "6\n"), done.stderr


def test_calls_with_deduced_template_arguments_leave_nothing_behind():
    program = simtdbg.compile(FILL)

    def objects_after(calls):
        for _ in range(calls):
            program.kernel("fill")[1, 32](np.zeros(32, np.float32), 2.0)
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(5)
    assert objects_after(100) - before < 50
