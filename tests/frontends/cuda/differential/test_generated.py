"""Generated code gives what g++ gives, on the host and in a warp whose lanes all have different inputs.

SIMTDBG_SEEDS=50 runs that many batches of each kind instead of one.
"""

import os
import random
import shutil
import subprocess

import pytest

from simtdbg.engine import FaultKind
from tests.frontends.cuda.differential.generators import DIGEST, PRELUDE, VARIABLES, Expressions, Statements
from tests.frontends.cuda.differential.records import Records
from tests.support import run_source

pytestmark = [
    pytest.mark.skipif(not shutil.which("g++"), reason="needs g++"),
    pytest.mark.parametrize("seed", range(int(os.environ.get("SIMTDBG_SEEDS", 1)))),
]

PROGRAM = """
#include <algorithm>
#include <math.h>
#include <stdio.h>
#ifndef __CUDACC__
#define __host__
#define __device__
#endif
#ifdef __CUDA_ARCH__
#define APART (__activemask() != ~0u)
#else
#define APART 0
#endif
%(functions)s
unsigned long results[2][32][%(count)d];
#ifdef __CUDACC__
__global__ void warp(unsigned long *out) { cases(threadIdx.x, out + threadIdx.x * %(count)d); }
#endif
int main() {
    for (int lane = 0; lane < 32; lane++) cases(lane, results[0][lane]);
#ifdef __CUDACC__
    unsigned long *out;
    cudaMalloc(&out, sizeof results[1]);
    warp<<<1, 32>>>(out);
    cudaMemcpy(results[1], out, sizeof results[1], cudaMemcpyDeviceToHost);
    cudaFree(out);
#else
    for (int lane = 0; lane < 32; lane++) cases(lane, results[1][lane]);
#endif
    for (int i = 0; i < %(count)d; i++) {
        unsigned long host = 0, device = 0;
        for (int lane = 0; lane < 32; lane++) {
            host = host * 1000003 + results[0][lane][i];
            device = device * 1000003 + results[1][lane][i];
        }
        printf("host %%lx device %%lx\\n", host, device);
    }
}
"""


def compare(cases, values, folder, functions="", variables=""):
    """`values` are C++ expressions, one for each of `cases`."""
    stores = "".join(f"    out[{index}] = {value};\n" for index, value in enumerate(values))
    functions += f"__host__ __device__ void cases(int lane, unsigned long *out) {{{variables}\n{stores}}}"
    text = PROGRAM % {"functions": PRELUDE + functions, "count": len(cases)}
    (folder / "cases.cpp").write_text(text)
    # Without -frounding-math, g++ turns `0.0f - n` into `-n`, which gives -0 for n = 0.
    flags = ["-std=c++17", "-w", "-fwrapv", "-ffp-contract=off", "-frounding-math", "-fsigned-char"]
    subprocess.run(["g++", *flags, "cases.cpp", "-o", "cases"], cwd=folder, check=True)
    expected = subprocess.run([folder / "cases"], capture_output=True, text=True, check=True).stdout
    run = run_source(text, checks=True, may_fault=True, fuse=False)  # as g++ does not
    # The cases overflow on purpose, which is why g++ gets -fwrapv.
    assert {fault.kind for fault in run.faults} <= {FaultKind.INTEGER_OVERFLOW}
    found = run.stdout
    for case, ours, theirs in zip(cases, found.splitlines(), expected.splitlines(), strict=True):
        assert ours == theirs, case


def test_integer_expressions(seed, tmp_path):
    expressions = Expressions(random.Random(seed))
    cases = [expressions.integer(4).text for _ in range(200)]
    compare(cases, cases, tmp_path, variables=VARIABLES)


def test_floating_point_expressions(seed, tmp_path):
    expressions = Expressions(random.Random(seed))
    cases = [expressions.real(3).text for _ in range(150)]
    compare(cases, [f"bits_of({case})" for case in cases], tmp_path, variables=VARIABLES)


def test_statements(seed, tmp_path):
    """Where no lane returns early, all must also have met again by the end."""
    rng = random.Random(seed)
    cases = [Statements(rng, may_return=index % 4 == 0).block(3) for index in range(16)]
    functions = "".join(
        f"__host__ __device__ unsigned long case{index}(int lane) {{{VARIABLES}    {case}\n"
        f"    return {'APART + ' * (index % 4 > 0)}{DIGEST};\n}}\n"
        for index, case in enumerate(cases)
    )
    compare(cases, [f"case{index}(lane)" for index in range(len(cases))], tmp_path, functions)


def test_records(seed, tmp_path):
    records = Records(random.Random(seed))
    cases = []
    for index in range(20):
        start = len(records.text)
        records.case(index)
        cases.append(records.text[start:])
    compare(cases, [f"case{index}(lane)" for index in range(len(cases))], tmp_path, records.text)
