"""The layout of wmma's fragments, and which of them exist.

The layouts are the addresses that nvcc 13.0's code for sm_90 loads from. The sizes are in `crt/mma.h`.
"""

import numpy as np
import pytest

import simtdbg
from tests.engine.comparing import assert_alike, states
from tests.engine.jit.test_compiled import compile_kernels, runs
from tests.support import compile_source

PRELUDE = """#include <cstdio>
#include <cuda_bf16.h>
#include <mma.h>
using namespace nvcuda::wmma;
"""
# Where each of lane 0's registers starts: A's row or B's column, and the place along K.
SHORT, ACROSS, ALONG = [(0, 0), (0, 8)], [(0, 0), (8, 0), (0, 8), (8, 8)], [(0, 0), (0, 8), (8, 0), (8, 8)]
LONG = [*ACROSS, (16, 0), (24, 0), (16, 8), (24, 8)]
BYTES = [(0, 0), (8, 0), (16, 0), (24, 0)]
# The shape, the types of the factors and the sum, the elements in a register, and the registers of A and B.
CASES = [
    ((16, 16, 16), "half", "float", 2, ACROSS * 2, ALONG * 2),
    ((32, 8, 16), "half", "half", 2, LONG, SHORT * 4),
    ((8, 32, 16), "half", "float", 2, SHORT * 4, LONG),
    ((16, 16, 16), "__nv_bfloat16", "float", 2, ACROSS, ALONG),
    ((8, 32, 16), "__nv_bfloat16", "float", 2, SHORT, LONG),
    ((16, 16, 16), "unsigned char", "int", 4, BYTES[:2], BYTES[:2]),
    ((32, 8, 16), "signed char", "int", 4, BYTES, BYTES[:1]),
    ((8, 32, 16), "signed char", "int", 4, BYTES[:1], BYTES),
    (
        (16, 16, 8),
        "precision::tf32",
        "float",
        1,
        [(0, 0), (8, 0), (0, 4), (8, 4)],
        [(0, 0), (0, 4), (8, 0), (8, 4)],
    ),
    ((8, 8, 4), "double", "double", 1, [(0, 0)], [(0, 0)]),
]
KERNEL = """
typedef fragment<matrix_a, SHAPE, FACTOR, LAYOUT> A;
typedef fragment<matrix_b, SHAPE, FACTOR, LAYOUT> B;
__global__ void k(const int *values, int *held_a, int *held_b, int *product) {
    __shared__ __align__(32) A::storage_element_type matrix[1024];
    __shared__ __align__(32) SUM result[1024];
    for (int i = threadIdx.x; i < 1024; i += 32) matrix[i] = values[i];
    A a;
    B b;
    fragment<accumulator, SHAPE, SUM> sum;
    fill_fragment(sum, 3);
    load_matrix_sync(a, matrix, 32);
    load_matrix_sync(b, matrix, 32);
    for (int i = 0; i < a.num_elements; i++) held_a[threadIdx.x * a.num_elements + i] = a.x[i];
    for (int i = 0; i < b.num_elements; i++) held_b[threadIdx.x * b.num_elements + i] = b.x[i];
    mma_sync(sum, a, b, sum);
    store_matrix_sync(result, sum, 32, mem_row_major);
    for (int i = threadIdx.x; i < M * N; i += 32) product[i] = result[i / N * 32 + i % N];
}"""


def held(lines, packed, registers):
    return [
        lines[lane // 4 + line, lane % 4 * packed + k + i]
        for lane in range(32)
        for line, k in registers
        for i in range(packed)
    ]


@pytest.mark.parametrize("number", range(len(CASES)))
def test_lanes_hold_what_a_gpus_do(number):
    (m, n, k), factor, total, packed, a_registers, b_registers = CASES[number]
    layout = ("row_major", "col_major")[number % 2]
    values = np.random.default_rng(number).integers(0, 11, (32, 32), np.int32)
    matrix = values if layout == "row_major" else values.T
    names = {"SHAPE": f"{m}, {n}, {k}", "FACTOR": factor, "SUM": total, "LAYOUT": layout, "M": m, "N": n}
    defines = "".join(f"#define {name} {value}\n" for name, value in names.items())
    expected = held(matrix, packed, a_registers), held(matrix.T, packed, b_registers)
    a, b, product = (np.zeros(size, np.int32) for size in (*map(len, expected), (m, n)))
    result = simtdbg.compile(PRELUDE + defines + KERNEL).kernel("k")[1, 32](values, a, b, product)
    assert not result.findings
    assert (list(a), list(b)) == expected
    assert (product == matrix[:m, :k] @ matrix[:k, :n] + 3).all()


def run(body):
    main = "int main() { k<<<1, 32>>>(); cudaDeviceSynchronize(); }"
    return simtdbg.compile(f"{PRELUDE}__global__ void k() {{ {body} }}\n{main}").run()


def operands(factor, total):
    return f"""fragment<matrix_a, 16, 16, 16, {factor}, row_major> a;
    fragment<matrix_b, 16, 16, 16, {factor}, col_major> b;
    fragment<accumulator, 16, 16, 16, {total}> c;"""


def test_ldmatrix_can_fill_a_fragment():
    fill = """__shared__ __align__(32) half matrix[256];
    for (int i = threadIdx.x; i < 256; i += 32) matrix[i] = i % 7;
    __syncwarp();
    unsigned *r = (unsigned *)a.x;
    unsigned at = __cvta_generic_to_shared(matrix + threadIdx.x % 16 * 16 + threadIdx.x / 16 * 8);
    asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at));
    load_matrix_sync(b, matrix, 16);
    fill_fragment(c, 0);
    mma_sync(c, a, b, c);
    __shared__ __align__(32) float product[256];
    store_matrix_sync(product, c, 16, mem_row_major);
    for (int i = 0; i < 256 && !threadIdx.x; i++) printf("%g ", product[i]);"""
    result, matrix = run(operands("half", "float") + fill), np.arange(256).reshape(16, 16) % 7
    assert not result.findings
    assert [int(each) for each in result.stdout.split()] == list((matrix @ matrix.T).flat)


def test_integer_sums_wrap_or_saturate():
    body = """fill_fragment(a, 1); fill_fragment(b, 1); fill_fragment(c, 0x7fffffff); auto d = c;
    mma_sync(d, a, b, c, true); mma_sync(c, a, b, c);
    if (!threadIdx.x) printf("%x %x", d.x[0], c.x[0]);"""
    result = run(operands("signed char", "int") + body)
    assert (result.stdout, result.findings) == ("7fffffff 8000000f", [])


@pytest.mark.parametrize(
    "body",
    [
        "fragment<matrix_a, 16, 16, 16, float, row_major> a;",
        "fragment<matrix_a, 16, 16, 16, char, row_major> a;",
        "fragment<matrix_a, 16, 16, 8, half, row_major> a;",
        "fragment<matrix_b, 16, 16, 16, half> b;",
        "fragment<accumulator, 32, 32, 16, float> c;",
        "fragment<accumulator, 16, 16, 16, __nv_bfloat16> c;",
        "fragment<accumulator, 16, 16, 16, float, row_major> c;",
        operands("__nv_bfloat16", "half") + "mma_sync(c, a, b, c);",
        operands("signed char", "float") + "mma_sync(c, a, b, c);",
        operands("half", "float") + "mma_sync(c, a, b, c, true);",
        operands("half", "float") + "load_matrix_sync(a, (float *)0, 16);",
        operands("half", "float") + "load_matrix_sync(c, (float *)0, 16);",
    ],
)
def test_what_nvcc_rejects(body):
    with pytest.raises(simtdbg.CompileError):
        run(body)


PRODUCT = """
__global__ void k(const FACTOR *left, const FACTOR *right, SUM *out, int lanes) {
    fragment<matrix_a, SHAPE, FACTOR, row_major> a;
    fragment<matrix_b, SHAPE, FACTOR, col_major> b;
    fragment<accumulator, SHAPE, SUM> sum;
    fill_fragment(sum, 0);
    if (threadIdx.x >= lanes) return;
    for (int at = 0; at < 64; at += K) {
        load_matrix_sync(a, left + threadIdx.x / 32 * M * 64 + at, 64);
        load_matrix_sync(b, right + at, 64);
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(out + threadIdx.x / 32 * M * M, sum, M, mem_row_major);
}"""


def product(factor, total, m, k):
    names = {"SHAPE": f"{m}, {m}, {k}", "FACTOR": factor, "SUM": total, "M": m, "K": k}
    return PRELUDE + "".join(f"#define {name} {value}\n" for name, value in names.items()) + PRODUCT


@pytest.mark.parametrize("device", ["h100", "mi250x"])
def test_each_32_lanes_multiply_their_own_matrices(device):
    left, right = np.random.default_rng(1).normal(size=(2, 16, 64))
    out = np.zeros((16, 8))
    kernel = simtdbg.compile(product("double", "double", 8, 4), device=device).kernel("k")
    assert not kernel[1, 64](left, right, out, 64).findings
    assert np.allclose(out, left @ right[:8].T, 0, 1e-12)


def test_a_product_needs_the_whole_warp():
    kernel = simtdbg.compile(product("double", "double", 8, 4)).kernel("k")
    (finding,) = kernel[1, 32](np.ones(512), np.ones(512), np.zeros(64), 24).findings
    assert (finding.kind, "without all 32 lanes" in finding.message) == ("warp-mask", True)


@pytest.mark.parametrize("gap", [34, 35])
def test_one_unset_half_of_a_register_is_found(gap):
    fill = f"""__shared__ __align__(32) half matrix[256];
    for (int i = threadIdx.x; i < 256; i += 32) if (i != {gap}) matrix[i] = 1;
    load_matrix_sync(a, matrix, 16); fill_fragment(b, 1); fill_fragment(c, 0);
    mma_sync(c, a, b, c);"""
    assert [each.kind for each in run(operands("half", "float") + fill).findings] == ["uninitialized"]


@pytest.mark.parametrize(
    ("types", "checks"), [(("half", "float", 16, 16), False), (("double", "double", 8, 4), True)]
)
def test_compiled_products_pass_through_the_same_states(types, checks):
    program = compile_source(
        product(*types)
        + """
    int main() {
        FACTOR *factors;
        SUM *out;
        cudaMallocManaged(&factors, 4096 * sizeof *factors);
        cudaMalloc(&out, 512 * sizeof *out);
        for (int i = 0; i < 4096; i++) factors[i] = i == 70 ? -NAN : i % 13 / 7.f;
        for (int i = 0; i < 2; i++) k<<<1, 64>>>(factors, factors + 2048, out, 64), cudaDeviceSynchronize();
    }"""
    )

    def compile_after_a_launch(machine):
        while len(machine.launches.requests) < 2:
            machine.run(50)
        compile_kernels(machine)

    run, quick = states(program, [10**9], compile_after_a_launch, checks=checks)
    assert runs(run.machine)
    assert_alike(quick, states(program, [10**9], checks=checks, fast_paths=False)[1])
