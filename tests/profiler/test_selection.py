"""What a compiler would issue, what it would keep in registers, and what old chips lacked."""

import pytest

from simtdbg.devices.catalog import load_device
from simtdbg.devices.model import Feature
from simtdbg.ir.analysis.pressure import estimate_registers
from simtdbg.passes.pipeline import prepare
from simtdbg.profiler.bundles import bundle_rows, format_bundles
from simtdbg.profiler.notes import feature_notes
from tests.profiler.profiling import profile, program
from tests.support import compile_source

R600 = load_device("r600")


def kernel_of(body, helpers=""):
    source = f"{helpers}__global__ void k(float *p, float a, float b, int n) {{\n{body}\n}}"
    kernel = compile_source(source).compilation.kernel("k")
    prepare(kernel)
    return kernel


def issued(body):
    kernel = f"__global__ void k(float *p, float a, float b, int n) {{ {body} }}"
    (launch,) = profile(program(kernel, "k<<<1, 1>>>(data, 1, 2, 8)"))
    return round(launch.total.warp_instructions * launch.estimate.steps_per_instruction)


@pytest.mark.parametrize(
    ("body", "instructions"),
    [
        ("float x = a; float y = x; *p = y;", 1),
        ("*p = -a * b + a;", 2),
        ("p[0] = a * b; p[1] = a * b;", 3),
        ("int i = threadIdx.x; p[i + 1] = a; p[i + 2] = b;", 4),
        ("for (int i = 0; i < 8; i++) p[i] = a * b;", 9),
        ("float own[4]; for (int i = 0; i < 4; i++) own[i] = a; *p = own[2];", 1),
        ("*p = rsqrtf(a);", 2),
        ("*p = __expf(a);", 3),
    ],
)
def test_only_what_a_compiler_would_keep_is_issued(body, instructions):
    assert issued(body) == instructions


def bundles(body):
    return [row.slots for row in bundle_rows(kernel_of(body), R600) if row.slots]


def test_five_independent_operations_share_a_bundle():
    products = "float c = a * a, d = b * b, e = a * b, f = a + b, g = a - b, h = a + a;"
    assert [sum(map(bool, slots)) for slots in bundles(products)] == [5, 1]


@pytest.mark.parametrize(
    "pair", ["int c = n << 2, d = n >> 3;", "float c = sqrtf(a), d = n;", "int c = n * n, d = a;"]
)
def test_only_the_t_slot_shifts_converts_and_multiplies_integers(pair):
    assert [[bool(slot) for slot in slots] for slots in bundles(pair)] == [[False] * 4 + [True]] * 2


def test_bundles_are_written_in_the_users_names():
    text = format_bundles(kernel_of("float c = a * b + a;\n*p = c * c;"), R600)
    assert "2 of 10 slots filled (20%)" in text
    assert "c=a*b+a" in text


def test_registers_follow_what_is_live_at_once():
    def registers(body):
        return estimate_registers(kernel_of(body), 0)

    loads = "".join(f"float v{i} = p[{i}];" for i in range(20))
    assert registers(loads + "".join(f"p[{i}] = v{i};" for i in range(20))) == 20
    assert registers("".join(f"float v{i} = p[{i}]; p[{i}] = v{i};" for i in range(20))) == 1
    array = "float own[40]; for (int i = 0; i < 40; i++) own[i] = a; *p = own[INDEX];"
    assert registers(array.replace("INDEX", "3")) >= 40 > 5 > registers(array.replace("INDEX", "n"))


@pytest.mark.parametrize(
    ("body", "device", "features"),
    [
        ("*p = __shfl_xor_sync(~0u, a, 1);", "gf100", [Feature.SHUFFLE]),
        ("*p = __shfl_xor_sync(~0u, a, 1);", "gk110", []),
        ("atomicAdd((int *)p, 1);", "g80", [Feature.ATOMIC]),
        ("atomicAdd((double *)p, 1.0);", "gm204", [Feature.DOUBLE_ATOMIC]),
        ("*p = a * 0.3;", "g80", [Feature.DOUBLE]),
        ("*p = expf(a) + sinf(b) + powf(a, b);", "g80", []),
        ('printf("%f", a);', "g80", [Feature.PRINTF]),
        ("__shared__ float s; s = a; __syncthreads();", "r600", [Feature.SHARED_MEMORY, Feature.BARRIER]),
    ],
)
def test_notes_name_what_the_chip_lacked(body, device, features):
    notes = feature_notes(kernel_of(body), load_device(device))
    assert [(note.feature, note.span.line) for note in notes] == [(feature, 2) for feature in features]


def test_tensor_cores_are_named_as_lacking_and_as_not_modelled():
    kernel = """#include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(float *p) {
      fragment<accumulator, 16, 16, 16, float> c;
      load_matrix_sync(c, p, 64, mem_row_major);
    }"""
    (launch,) = profile(program(kernel, "k<<<1, 32>>>(data)"), "gm204")
    assert [note.feature for note in feature_notes(launch.kernel, launch.device)] == [Feature.TENSOR_CORE]
    assert {line.number: hardware for line, hardware in launch.emulated.items()} == {5: "tensor cores"}


def test_a_very_deep_chain_of_calls():
    chain = "".join(f"__device__ float f{n}(float x) {{ return f{n - 1}(x); }}" for n in range(1, 600))
    kernel = kernel_of("*p = f599(a);", "__device__ float f0(float x) { return x * 0.3; }" + chain)
    assert estimate_registers(kernel, 8) < 16
    assert [note.feature for note in feature_notes(kernel, load_device("g80"))] == [Feature.DOUBLE]


def test_recursion_is_noted():
    kernel = kernel_of("*p = f(n);", "__device__ int f(int n) { return n ? f(n - 1) + n : 0; }\n")
    assert [note.feature for note in feature_notes(kernel, load_device("g80"))] == [Feature.CALL_STACK]


def test_a_fast_intrinsic_is_known_behind_a_macro():
    fast = issued("*p = __expf(a);")
    assert issued("\n#define EXP(x) __expf(x)\n *p = EXP(a);") == fast < issued("*p = expf(a);")


def test_a_multiply_that_must_round_is_not_fused():
    assert issued("*p = __fmul_rn(a, b) + a;") == issued("*p = a * b + a;") + 1
