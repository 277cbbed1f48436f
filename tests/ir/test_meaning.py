"""What the source says about order, overflow, rounding, bounds and lifetimes survives the passes."""

import re

import pytest

from simtdbg.base.errors import CompileError
from simtdbg.ir.code import Compute
from tests.ir.listings import functions_of, rows_of
from tests.support import compile_source, run_source


def rows(source, pattern):
    """Returns the matching instructions of `f` and of all that it calls, without their numbers."""
    listed = (re.sub(r"^\d+\*? ", "", row) for each in functions_of(source) for row in rows_of(each))
    return [row for row in listed if re.match(pattern, row)]


def mnemonics(body, pattern):
    source = f"__device__ void f(int *p, float *x, int i) {{ {body} }}"
    return [row.split()[0] for row in rows(source, pattern)]


REF = "cuda::atomic_ref<int, cuda::thread_scope_block> a(*p);"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*(volatile int *)p = *(volatile int *)p;", "ld.volatile.s32 st.volatile.s32"),
        (REF + "a = a.load(cuda::memory_order_acquire);", "ld.acquire.block.u32 st.seq_cst.block.u32"),
        (REF + "a.fetch_sub(1, cuda::memory_order_release);", "atom.add.release.block.s32"),
        ("atomicAdd(p, 1); atomicOr_system(p, 1);", "atom.add.s32 atom.or.relaxed.system.s32"),
        ("atomicAdd((float4 *)x, float4{});", "atom.add.v4.f32"),
        ("atomicAdd((__half2 *)x, __half2(1, 2));", "atom.add_f16x2.u32"),
        ("__threadfence_block();", "fence.seq_cst.block"),
        ("cuda::atomic_thread_fence(cuda::memory_order_relaxed);", ""),
        ("cuda::atomic_thread_fence(cuda::memory_order_acquire);", "fence.acquire.system"),
        (
            "__nv_atomic_store_n(p, 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);",
            "st.release.device.u32",
        ),
        ('asm("ld.acquire.gpu.s32 %0, [%1];" : "=r"(i) : "l"(p));', "ld.acquire.device.s32"),
        ('asm("st.relaxed.cta.v2.s32 [%0], {%1, %1};" :: "l"(p), "r"(i));', "st.relaxed.block.v2.s32"),
        ('asm("red.release.sys.add.s32 [%0], 1;" :: "l"(p));', "atom.add.release.system.s32"),
        ('asm("fence.acq_rel.gpu;");', "fence.acq_rel.device"),
    ],
)
def test_order_and_scope(body, expected):
    assert mnemonics(body, r"ld|st|atom|fence") == expected.split()


def test_the_hosts_atomics_keep_their_order_too():
    source = "#include <atomic>\nvoid f(std::atomic<int> &a) { a.store(1, std::memory_order_release); }"
    assert "st.release.system.u32" in [row.split()[0] for row in rows(source, "st")]


def test_an_order_that_is_known_only_at_run_time_is_chosen_then():
    found = mnemonics(REF + "a.load((cuda::memory_order)i);", "ld")
    assert found == [f"ld.{order}.block.u32" for order in ("relaxed", "acquire", "seq_cst")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*p = i + 1;", "add.s32"),
        ('asm("add.s32 %0, %0, 1;" : "+r"(i));', "add.wrap.s32"),
        ("*x = x[1] * x[2] + x[3];", "mul.fused.f32 fma.fused.f32"),
        ("*x = __fadd_rn(__fmul_rn(x[1], x[2]), x[3]);", "mul.rn.f32 add.rn.f32"),
        ('asm("mul.rn.ftz.f32 %0, %0, %0;" : "+f"(*x));', "mul.rn.ftz.f32"),
        ("\n#define FAST __expf\n *x = expf(FAST(*x));", "exp.approx.f32 exp.f32"),
    ],
)
def test_modes(body, expected):
    assert mnemonics(body, "add|mul|fma|exp") == expected.split()


def test_folding_keeps_what_an_overflow_check_needs():
    source = "int f(int *p, int i) { int big = 2147483647 + 1; return p[i + 1] + (2147483646 + 1); }"
    assert rows(source, "add|check|ld") == [
        "add.s32 big, 0x7fffffff, 1",
        "check.add.s32 i, 1",
        "ld.s32 r0, [p + i*4 + 4]",
        "add.s32 r1, r0, 0x7fffffff",
    ]


def test_a_sum_that_may_wrap_is_not_folded_into_an_address():
    body = 'int j; asm("add.s32 %0, %1, 1;" : "=r"(j) : "r"(i)); p[j] = 0;'
    assert mnemonics(body, "add|check") == ["add.wrap.s32"]


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("return m[i][j + 1];", ["check.index j + 1, 8"]),
        ("return s->head[i];", ["check.index i, 4"]),
        ("return m[0][8] + m[0][7];", ["check.index 8, 8"]),
        ("return s->tail[i];", []),
        ("return *(&m[0][i] + 1) + (&s->head[4] != 0);", []),
        ("return ((int *)m)[i];", []),
    ],
)
def test_subscripts(use, expected):
    source = f"struct S {{ int head[4], tail[1]; }}; int m[4][8]; int f(S *s, int i, int j) {{ {use} }}"
    assert rows(source, r"check\.index") == expected


def test_lifetimes_end_on_every_way_out_and_only_for_memory():
    source = """
        void g(const int &) {}
        void f(int n) {
            while (n) { int a = n, plain = n; g(a); if (plain) break; }
            g(n + 1);
        }"""
    assert [row.removeprefix("lifetime.") for row in rows(source, "lifetime|call")] == [
        *("start &a", "call g(&a)", "end &a", "end &a"),
        *("start &tmp0", "call g(&tmp0)", "end &tmp0"),
    ]


def test_a_jump_past_a_declaration_starts_its_lifetime():
    source = "void g(int *) {} void f(int n) { switch (n) { int a; case 1: g(&a); } }"
    assert rows(source, "lifetime|call") == ["lifetime.start &a", "call g(&a)", "lifetime.end &a"]


def test_checks_take_no_step():
    def steps(element):
        source = f"struct {{ int head[9], tail[9]; }} s; int f(int i) {{ return s.{element}[i + 1]; }}"
        return run_source(source + "int main() { return f(1); }").machine.time

    assert steps("head") == steps("tail")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("int m[2][2] = {}; return m[0][2];", "subscript"),
        ("int *p = 0; { int a = 1; p = &a; } return *p;", "lifetime"),
    ],
)
def test_a_constant_expression_obeys_the_checks(body, reason):
    with pytest.raises(CompileError, match=reason):
        compile_source(f"constexpr int f() {{ {body} }} int main() {{ constexpr int n = f(); return n; }}")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "__pipeline_memcpy_async(p, x, 8); __pipeline_commit(); __pipeline_wait_prior(1);",
            "copy.8 commit wait",
        ),
        (
            'asm("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" :: "r"(i), "l"(p));',
            "copy.16 commit wait",
        ),
    ],
)
def test_asynchronous_copies(body, expected):
    assert mnemonics(body, "async") == [f"async_{word}" for word in expected.split()]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("auto s = cuda::make_pipeline(); cuda::memcpy_async(p, x, 4, s);", ""),
        (
            "auto b = (cuda::barrier<cuda::thread_scope_block> *)p; "
            "cuda::memcpy_async(p, x, 4, *b); b->arrive_and_wait();",
            "arrive wait_phase",
        ),
        (
            "using namespace cooperative_groups; auto g = this_thread_block(); "
            "memcpy_async(g, p, p, 4); wait(g);",
            "commit wait",
        ),
    ],
)
def test_how_the_library_completes_its_copies(body, expected):
    found = set(mnemonics(body, "async"))
    assert "async_copy.4" in found
    assert {each for each in found if "copy" not in each} == {f"async_{word}" for word in expected.split()}


def test_inlined_code_knows_its_chain_of_calls():
    function, *_ = functions_of("__device__ float f(float x) {\n return rsqrt(x); }")
    root = next(each for each in function.instructions() if isinstance(each, Compute))
    chain = list(root.origin.chain())
    assert [each.function for each in chain] == ["rsqrtf", "rsqrt", "f"]
    assert chain[0].span.text == "__simt_op_sqrt(x)"
    assert chain[-1].span == root.span
    assert root.span.text == "rsqrt(x)"


FOLDED = [
    "sqrtf(-1.0f + Z)",
    "(0.0f + Z) / 0.0f",
    "INFINITY - (INFINITY + Z)",
    "-(NAN + Z)",
    "logf(Z - 1)",
    "fmaf(INFINITY, Z, 1)",
]


def test_a_folded_nan_equals_a_computed_one():
    """A GPU's float arithmetic has the one NaN 7fffffff. The host's must only agree with itself."""
    shows = "".join(
        f"{{ show({each.replace('Z', '0.0f')}); show({each.replace('Z', 'z')}); "
        f"static const float kept = {each.replace('Z', '0.0f')}; show(kept); }}"
        for each in FOLDED
    )
    source = f"""
        __host__ __device__ void show(float x) {{ unsigned u; memcpy(&u, &x, 4); printf("%x ", u); }}
        __global__ void k(float z) {{ {shows} }}
        void h(float z) {{ {shows} }}
        int main() {{ k<<<1, 1>>>(0); cudaDeviceSynchronize(); h(0); }}"""
    printed = run_source(source).stdout.split()
    device, host = printed[: 3 * len(FOLDED)], printed[3 * len(FOLDED) :]
    assert device == ["7fffffff"] * 9 + ["ffffffff"] * 3 + ["7fffffff"] * 6
    assert host[::3] == host[1::3] == host[2::3]
    assert "7fffffff" not in host


def test_flushing_is_the_same_folded_interpreted_and_compiled():
    source = r"""
        #define HALVE(to, from) asm("mul.ftz.f32 %0, %1, 0f3F000000;" : "=f"(to) : "f"(from))
        __global__ void k(float least, int rounds) {
            float folded, computed;
            unsigned bits = 0;
            HALVE(folded, -0x1p-126f);
            for (int i = 0; i < rounds; i++) { HALVE(computed, least); bits |= __float_as_uint(computed); }
            printf("%x %x %x", __float_as_uint(folded), bits, __float_as_uint(least * 0.5f));
        }
        int main() { k<<<1, 1>>>(-0x1p-126f, 3000000); cudaDeviceSynchronize(); }"""
    assert run_source(source).stdout == "80000000 80000000 80400000"


@pytest.mark.parametrize(
    "access",
    [
        "atomicAdd((float2 *)(p + 1), float2{})",
        "atomicAdd((float4 *)(p + 2), float4{})",
        "atomicAdd((__half2 *)((__half *)p + 1), __half2(1, 2))",
        "__pipeline_memcpy_async(s, p + 1, 8)",
    ],
)
def test_a_wide_access_needs_its_whole_alignment(access):
    source = f"""#include <cuda_pipeline.h>
        #include <cuda_fp16.h>
        __device__ __align__(16) float p[8];
        __global__ void k() {{ __shared__ float4 s[1]; {access}; }}
        int main() {{ k<<<1, 1>>>(); cudaDeviceSynchronize(); }}"""
    assert [fault.kind.name for fault in run_source(source, checks=True, may_fault=True).faults] == [
        "MISALIGNED"
    ]
