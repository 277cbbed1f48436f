"""Divergence, barriers, residency and hangs. Expected values follow from the sources by hand."""

from pathlib import Path

import pytest

from simtdbg.engine import FaultKind
from tests.support import run_source

HERE = Path(__file__).parent


def launch(kernel, grid, block, count=1, device="h100", **options):
    """Runs `k(int *out)` on zeros, and prints the first elements."""
    main = f"""
    int main() {{
      int *out;
      cudaMallocManaged(&out, 4096 * sizeof(int));
      cudaMemset(out, 0, 4096 * sizeof(int));
      k<<<{grid}, {block}>>>(out);
      cudaDeviceSynchronize();
      for (int i = 0; i < {count}; i++) printf("%u ", out[i]);
      cudaFree(out);
    }}"""
    return run_source(kernel + main, device, may_fault=True, **options)


def values(run):
    assert not run.faults
    return [int(word) for word in run.stdout.split()]


def kinds(run):
    return [fault.kind for fault in run.faults]


def test_edge_cases_match_a_real_gpu():
    """The expected output is an NVIDIA H200's, from `nvcc -G -arch=sm_90`."""
    assert run_source((HERE / "edges.cu").read_text()).stdout == (HERE / "edges.out").read_text()


@pytest.mark.parametrize("device", ["h100", "gm204"])
def test_lanes_reconverge_after_branches_loops_and_calls(device):
    kernel = """
    __device__ __noinline__ int twice(int t) { if (t & 4) return t; return 2 * t; }
    __global__ void k(int *out) {
      int t = threadIdx.x, n = 0;
      if (t & 1) out[0] = __activemask(); else if (t & 2) out[1] = __activemask();
      for (int i = 0; i < t; i++) { if (i & 1) continue; if (i > 20) break; n += twice(t); }
      out[2] = __activemask();
      switch (t % 3) { case 0: n++; case 1: out[3] = __activemask(); }
      if (t >= 16) return;
      out[4] = __activemask();
    }"""
    fallen_through = sum(1 << t for t in range(32) if t % 3 < 2)
    expected = [0xAAAAAAAA, 0x44444444, 0xFFFFFFFF, fallen_through, 0xFFFF]
    assert values(launch(kernel, 1, 32, 5, device)) == expected


@pytest.mark.parametrize(("device", "width"), [("h100", 32), ("mi250x", 64)])
def test_warps_are_cut_from_the_linear_thread_index(device, width):
    kernel = """__global__ void k(int *out) {
      int t = threadIdx.x + 5 * threadIdx.y + 15 * threadIdx.z;
      int b = blockIdx.x + 2 * blockIdx.y + 6 * blockIdx.z;
      out[b * 75 + t] = b * 10000 + __shfl_sync(0xffffffff, t, 0) * 100 + __syncthreads_count(t % 2);
    }"""
    expected = [block * 10000 + t // width * width * 100 + 37 for block in range(12) for t in range(75)]
    assert values(launch(kernel, "dim3(2, 3, 2)", "dim3(5, 3, 5)", 900, device, checks=True)) == expected


def test_collectives_pair_across_branches_by_operation_and_mask():
    kernel = """__global__ void k(int *out) {
      int t = threadIdx.x;
      if (t & 1) out[t] = __shfl_xor_sync(0xf, t + 10, 1); else out[t] = __shfl_xor_sync(0xf, t + 20, 1);
    }"""
    assert values(launch(kernel, 1, 4, 4, checks=True)) == [11, 20, 13, 22]


SPIN_LOCK = """__global__ void k(int *out) {
  while (atomicCAS(out + 1, 0, 1)) {}
  __threadfence();
  out[0]++;
  __threadfence();
  atomicExch(out + 1, 0);
}"""


def test_a_spin_lock_among_lanes_runs_with_independent_threads_and_hangs_in_lock_step():
    assert values(launch(SPIN_LOCK, 3, 70, checks=True)) == [210]
    assert kinds(launch(SPIN_LOCK, 3, 70, device="gm204")) == [FaultKind.DEADLOCK]


def test_a_volatile_warp_reduction_is_a_race_only_with_independent_threads():
    kernel = """__global__ void k(int *out) {
      __shared__ volatile int s[64];
      int t = threadIdx.x;
      s[t] = t;
      __syncthreads();
      if (t < 32) for (int d = 32; d; d /= 2) s[t] += s[t + d];
      if (t == 0) *out = s[0];
    }"""
    assert values(launch(kernel, 1, 64, device="gm204", checks=True)) == [64 * 63 // 2]
    assert set(kinds(launch(kernel, 1, 64, checks=True))) == {FaultKind.RACE}


def test_the_two_sides_of_a_branch_race_even_in_lock_step():
    kernel = "__global__ void k(int *out) { if (threadIdx.x) out[0] = 1; else out[1] = out[0]; }"
    assert kinds(launch(kernel, 1, 2, device="gm204", checks=True)) == [FaultKind.RACE]


@pytest.mark.parametrize(("blocks", "expected"), [(4, []), (5, [FaultKind.DEADLOCK])])
def test_blocks_can_wait_for_each_other_only_if_all_are_resident(blocks, expected):
    kernel = """__global__ void k(int *out) {
      if (threadIdx.x == 0) { atomicAdd(out, 1); while (atomicAdd(out, 0) < gridDim.x) {} }
      __syncthreads();
    }"""
    assert kinds(launch(kernel, blocks, 1024, sms=2)) == expected  # an SM holds 2,048 threads


@pytest.mark.parametrize(
    "body",
    [
        "while (*(volatile int *)out == 0) {}",
        "while (*out == 0) {}",
        "for (;;) {}",
        "int n = 1; while (atomicAdd(out, 0) == 0) { __nanosleep(n); if (n < 256) n *= 2; }",
        "int spins = 0; while (*(volatile int *)out == 0) spins++; out[1] = spins;",
        "__shared__ int go; do { if (!threadIdx.x) go = *out; __syncthreads(); } while (!go);",
        "if (threadIdx.x & 1) { while (*out == 0) {} } else { while (out[1] == 0) {} }",
        "if (threadIdx.x == 40) while (*(volatile int *)out == 0) {} __syncthreads(); *out = 1;",
    ],
)
def test_a_wait_that_nothing_can_end_is_a_deadlock(body):
    run = launch(f"__global__ void k(int *out) {{ {body} }}", 2, 64)
    assert kinds(run) == [FaultKind.DEADLOCK]
    assert run.machine.time < 20_000_000


@pytest.mark.parametrize(
    "body",
    [
        "int n = 0; for (int i = 0; i < 50000; i++) n += *(volatile int *)(out + 1); *out = n + 1;",
        "for (int i = 0; i < 3000; i++) __syncthreads(); *out = 1;",
        "long long t = clock64(); while (clock64() - t < 500000) {} *out = 1;",
        "int spins = 0; while (*(volatile int *)(out + 1) == 0 && spins < 20000) spins++; *out = 1;",
        "if (threadIdx.x == 0) { while (out[1] == 0) {} *out = 1; } else out[1] = 1;",
        "if (blockIdx.x == 0) { while (out[1] == 0) {} *out = 1; } else out[1] = 1;",
    ],
)
def test_a_long_quiet_loop_is_no_deadlock(body):
    assert values(launch(f"__global__ void k(int *out) {{ {body} }}", 2, 64)) == [1]


def test_the_host_can_poll_a_flag_that_a_kernel_sets():
    source = """
    __global__ void k(volatile int *box) { box[1] = 42; __threadfence_system(); box[0] = 1; }
    int main() {
      volatile int *box;
      cudaHostAlloc((void **)&box, 8, cudaHostAllocMapped);
      box[0] = 0;
      k<<<1, 1>>>(box);
      while (!box[0]) {}
      printf("%d", box[1]);
      cudaFreeHost((void *)box);
    }"""
    assert run_source(source, checks=True).stdout == "42"


def test_an_endless_host_loop_is_a_deadlock():
    assert kinds(run_source("int main() { int x = 1; while (x) x = x % 7 + 1; }", may_fault=True)) == [
        FaultKind.DEADLOCK
    ]


def test_a_missing_barrier_gives_a_wrong_sum():
    source = (HERE.parents[3] / "samples/reduce.cu").read_text().replace("1 << 20", "1 << 12")
    assert "correct" in run_source(source).stdout
    assert "WRONG" in run_source(source.replace("    __syncthreads();\n  }", "  }")).stdout
