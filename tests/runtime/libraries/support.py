"""Runs one library call on numpy arrays, through a program that is written around it."""

import numpy as np

from simtdbg.findings.collect import explain
from tests.support import run_source

HEAD = """#include <cublas_v2.h>
#include <cublasLt.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <curand.h>
#include <curand_kernel.h>
#include <assert.h>
#include <stdio.h>
#define N CUBLAS_OP_N
#define T CUBLAS_OP_T
#define OK(call) assert((call) == 0)
"""
C_TYPES = {"f2": "half", "f4": "float", "f8": "double", "c8": "cuComplex", "c16": "cuDoubleComplex"}
C_TYPES |= {
    "u2": "__nv_bfloat16",
    "i4": "int",
    "i8": "long",
    "u4": "unsigned",
    "i1": "signed char",
    "u1": "unsigned char",
}


def run_on(body, before="", /, **arrays):
    """Returns the arrays after `body`, in which they are device pointers, and `h` is a cuBLAS handle.

    They lie in memory in Fortran's order.
    """
    load = "".join(
        f"{C_TYPES[each.dtype.str[1:]]} *{name}; cudaMalloc(&{name}, {each.nbytes}); "
        f"load({name}, {each.nbytes});\n"
        for name, each in arrays.items()
    )
    show = "".join(f"show({name}, {each.nbytes});" for name, each in arrays.items())
    text = f"""{HEAD}{before}
        char staged[1 << 22];
        void load(void *to, int size) {{ fread(staged, 1, size, stdin);
        cudaMemcpy(to, staged, size, cudaMemcpyDefault); }}
        void show(void *from, int size) {{
            cudaMemcpy(staged, from, size, cudaMemcpyDefault); fwrite(staged, 1, size, stdout);
            cudaFree(from);
        }}
        int main() {{ cublasHandle_t h; cublasCreate(&h); {load} {{ {body} }} {show} }}"""
    output = run_source(
        text, checks=True, stdin=b"".join(each.tobytes("F") for each in arrays.values())
    ).output
    output.seek(0)
    return {
        name: np.frombuffer(output.read(each.nbytes), each.dtype).reshape(each.shape, order="F")
        for name, each in arrays.items()
    }


def findings_of(body, before=""):
    run = run_source(f"{HEAD}{before} int main() {{ {body} }}", checks=True, may_fault=True)
    return [explain(run.machine, fault) for fault in run.faults if fault.kind.name != "LEAK"]


def random_array(dtype, *shape):
    generator = np.random.default_rng([*shape, np.dtype(dtype).num])
    real, imaginary = generator.uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)
