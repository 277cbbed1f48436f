"""Idioms that are correct, each beside the slip that makes it wrong."""

import pytest

from tests.support import compile_source, run_source, start

STREAMS = """
__global__ void fill(int *p) { p[threadIdx.x] = threadIdx.x; }
__global__ void copy(int *from, int *to) { to[threadIdx.x] = from[threadIdx.x]; }
int main() {
  cudaStream_t s, u;
  cudaEvent_t e;
  int *a, *b, *pinned, plain[32] = {};
  cudaStreamCreate(&s), cudaStreamCreate(&u), cudaEventCreate(&e);
  cudaMalloc(&a, 128), cudaMalloc(&b, 128), cudaMallocHost(&pinned, 128);
  cudaMemset(a, 0, 128), cudaMemset(pinned, 0, 128), cudaDeviceSynchronize();
  BODY
  cudaDeviceReset();
}"""
KERNEL = """
__device__ void wait() { __syncthreads(); }
__global__ void k(int *p) { int t = threadIdx.x, b = blockIdx.x; __shared__ int s[64]; BODY }
int main() { int *p; cudaMalloc(&p, 4096); cudaMemset(p, 0, 4096); k<<<2, 64>>>(p); cudaFree(p); }"""
WAIT_FOR_X = "cudaEventRecord(e, X); cudaStreamWaitEvent(u, e);"
HAND_OFF = (
    "if (t) return; if (b == 0) { p[1] = 5; SEND } else "
    "{ while (!atomicAdd(p, 0)); __threadfence(); p[2] = p[1]; }"
)
LOCK = "if (t) return; while (atomicCAS(p, 0, 1)); __threadfence(); p[1]++; UNLOCK"


def kinds(template, body, device="h100"):
    run = run_source(template.replace("BODY", body), device, may_fault=True, checks=True)
    return " ".join(sorted({fault.kind.name.lower() for fault in run.faults}))


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        ("fill<<<1, 32, 0, s>>>(pinned); cudaStreamSynchronize(X); plain[0] = pinned[3];", "s", "u"),
        ("cudaMemcpyAsync(a, X, 128, cudaMemcpyDefault, s); plain[2] = pinned[2] = 5;", "plain", "pinned"),
        ("fill<<<1, 32, 0, s>>>(a); copy<<<1, 32, 0, X>>>(a, b);", "0", "u"),
        (f"fill<<<1, 32, 0, s>>>(a); {WAIT_FOR_X} copy<<<1, 32, 0, u>>>(a, b);", "s", "u"),
        ("fill<<<1, 32, 0, s>>>(pinned); while (cudaStreamQuery(X)); plain[0] = pinned[3];", "s", "u"),
        ("fill<<<1, 32>>>(pinned); cudaMemcpy(X, a, 128, cudaMemcpyDefault); pinned[1] = 7;", "plain", "b"),
    ],
)
def test_streams(body, right, wrong):
    assert (kinds(STREAMS, body.replace("X", right)), kinds(STREAMS, body.replace("X", wrong))) == (
        "",
        "race",
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("atomicAdd_block(p + b, 1);", ""),
        ("atomicAdd_block(p, 1);", "race"),
        (HAND_OFF.replace("SEND", "__threadfence(); atomicExch(p, 1);"), ""),
        (HAND_OFF.replace("SEND", "atomicExch(p, 1); __threadfence();"), "race"),
        (HAND_OFF.replace("SEND", "__threadfence_block(); atomicExch(p, 1);"), "race"),
        (LOCK.replace("UNLOCK", "__threadfence(); *(volatile int *)p = 0;"), ""),
        (LOCK.replace("UNLOCK", "__threadfence(); *p = 0;"), "race"),
        (LOCK.replace("UNLOCK", "atomicExch(p, 0);"), "race"),
        ("__threadfence(); if (atomicAdd(p, 1) == 127) *p = 0;", ""),
        ("int old; do old = *p; while (atomicCAS(p, old, old + 1) != old);", ""),
        ("int *w = p + t / 4, old = *w, was; do was = old; while ((old = atomicCAS(w, was, t)) != was);", ""),
        ("atomicCAS(p, p[1], 3); atomicAdd(p + 1, 1);", "race"),
        ("if (t > *p) atomicMax(p, t);", "race"),
        ("s[t] = t; if (t & 1) __syncwarp(); else __syncwarp(); p[b * 64 + t] = s[t ^ 1];", ""),
        ("s[t] = t; __shfl_sync(~0u, t, 0); p[b * 64 + t] = s[t ^ 1];", "race"),
        ("((char *)p)[b * 64 + t] = t;", ""),
        ("((char *)p)[b * 64 + t / 2] = t;", "race"),
        ("struct Padded { int a; char c; }; *(Padded *)p = {1, 2};", ""),
        ("float4 v; v.x = v.y = v.z = 1; *(float4 *)p = v;", ""),
        ("if (t < 9) s[t] = 1; int v = s[t]; p[b * 64 + t] = t < 9 ? v : 0;", ""),
        ("int x; if (t < 3) x = t; if (t < 3 && x > 1) p[b] = 1;", ""),
        ("atomicAdd(s, 1);", "uninitialized"),
        ("for (int i = 0; i < 4; i++) { if (t >= 64 >> i) return; __syncthreads(); }", ""),
        ("for (int i = 0; i <= t / 32; i++) __syncthreads(); __syncthreads();", "barrier_divergence"),
        ("if (t < 32) wait(); else wait();", "barrier_divergence"),
    ],
)
def test_threads(body, expected):
    assert kinds(KERNEL, body) == expected


def test_barriers_in_lock_step():
    assert kinds(KERNEL, "if (t & 1) __syncthreads(); else __syncthreads();", "gm204") == "barrier_divergence"
    assert kinds(KERNEL, "if (t >= 40) return; __syncthreads(); s[t] = 1; __syncthreads();", "gm204") == ""


CHAIN = (
    "fill<<<1, 32, 0, s>>>(a); cudaEventRecord(e, s); "
    "copy<<<1, 32, 0, s>>>(a, b); fill<<<1, 1, 0, u>>>(pinned); "
)


@pytest.mark.parametrize("fast_paths", [False, True])
@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("fill<<<1, 32, 0, s>>>(b); cudaMemcpyAsync(a, b, 128, cudaMemcpyDefault, s);", ""),
        ("cudaMemsetAsync(a, 1, 128, u);", "race"),
        ("copy<<<1, 32, 0, u>>>(b, pinned);", "race"),
        ("copy<<<1, 32, 0, u>>>(a, pinned);", "race"),  # its rival, the fill, has been evicted
        ("cudaStreamWaitEvent(u, e); copy<<<1, 32, 0, u>>>(a, pinned);", ""),
    ],
)
def test_with_no_room_to_spare_a_race_between_streams_is_still_found(last, outcome, fast_paths):
    body = f"{CHAIN} for (int i = 0; i < 3; i++) usleep(1); {last}"  # the chain runs, but is not waited for
    run = start(compile_source(STREAMS.replace("BODY", body)), checks=True, fast_paths=fast_paths)
    worker = run.machine.worker
    worker.config.prune_above = 0
    assert run.execution.finish()
    assert not worker.state.race_limit
    assert " ".join({fault.kind.name.lower() for fault in run.faults}) == outcome
