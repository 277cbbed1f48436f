"""Which calls wait, and what orders what, judged by the rules of NVIDIA's programming guide."""

import pytest

from tests.support import run_source

PROGRAM = """
#include <stdio.h>
#include <unistd.h>
__device__ int variable;
__global__ void put(int *p, int value) {{ *p = value; }}
__global__ void add(int *p, int value) {{ *p += value; }}
int main() {{
    int *managed, *pinned, *device, *pooled, local = 0;
    cudaStream_t a, b, aloof;
    cudaEvent_t event, later;
    cudaMallocManaged(&managed, 4); cudaMallocHost(&pinned, 4); cudaMalloc(&device, 8);
    cudaStreamCreate(&a); cudaStreamCreate(&b); cudaStreamCreateWithFlags(&aloof, cudaStreamNonBlocking);
    cudaEventCreate(&event); cudaEventCreate(&later);
    cudaMallocAsync(&pooled, 4, aloof);
    *managed = *pinned = 0;
    cudaMemcpy(device, pinned, 4, cudaMemcpyHostToDevice);
    {body}
    cudaDeviceReset();
}}
"""


def outcome(body, **options):
    run = run_source(PROGRAM.format(body=body), checks=True, may_fault=True, **options)
    return run.stdout, [fault.kind.name for fault in run.faults]


@pytest.mark.parametrize(
    ("call", "waits"),
    [
        ("cudaDeviceSynchronize()", True),
        ("cudaStreamSynchronize(a)", True),
        ("cudaStreamSynchronize(0)", True),
        ("cudaStreamSynchronize(b)", False),
        ("cudaEventRecord(event); cudaEventSynchronize(event)", True),
        ("cudaEventRecord(event, aloof); cudaEventSynchronize(event)", False),
        ("while (cudaStreamQuery(a) == cudaErrorNotReady) {}", True),
        ("cudaMemcpy(&local, device, 4, cudaMemcpyDeviceToHost)", True),
        ("cudaMemcpy(device + 1, device, 4, cudaMemcpyDeviceToDevice)", False),
        ("cudaMemcpyAsync(&local, device, 4, cudaMemcpyDeviceToHost, a)", True),
        ("cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, a)", False),
        ("cudaMemset(device, 0, 4)", False),
        ("cudaMemset(pinned, 0, 4)", True),
        ("cudaFree(device)", True),
        ("cudaFreeHost(pinned)", True),
        ("cudaFree(pooled)", False),
    ],
)
def test_which_calls_wait(call, waits):
    body = f'put<<<1, 1, 0, a>>>(managed, 7); {call}; printf("%d", *managed);'
    assert outcome(body) == (("7", []) if waits else ("0", ["RACE"]))


@pytest.mark.parametrize(
    ("first", "between", "second", "ordered"),
    [
        ("a", "", "a", True),
        ("a", "", "b", False),
        ("a", "", "0", True),
        ("0", "", "b", True),
        ("0", "", "aloof", False),
        ("a", "cudaMemset(device, 0, 4);", "b", True),
        ("a", "cudaStreamDestroy(a);", "0", True),
        ("a", "cudaEventRecord(event, a); cudaStreamWaitEvent(aloof, event);", "aloof", True),
        ("a", "cudaStreamWaitEvent(aloof, event); cudaEventRecord(event, a);", "aloof", False),
    ],
)
def test_order_between_streams(first, between, second, ordered):
    body = f"put<<<1, 1, 0, {first}>>>(managed, 7); {between} add<<<1, 1, 0, {second}>>>(managed, 1);"
    assert set(outcome(body)[1]) == (set() if ordered else {"RACE"})


def test_pageable_memory_may_be_reused_as_soon_as_an_asynchronous_copy_returns():
    body = """put<<<1, 1, 0, a>>>(device, 1); local = 5;
        cudaMemcpyAsync(device, &local, 4, cudaMemcpyHostToDevice, a); local = 6;
        cudaMemcpy(&local, device, 4, cudaMemcpyDeviceToHost); printf("%d", local);"""
    assert outcome(body) == ("5", [])


def test_more_launches_than_the_queue_holds():
    body = (
        'for (int i = 0; i < 1100; i++) add<<<1, 1>>>(managed, 2); cudaFree(device); printf("%d", *managed);'
    )
    assert outcome(body) == ("2200", [])


def test_clocks_and_events_advance_with_the_work():
    body = """float ms; clock_t before = clock();
        cudaEventRecord(event); usleep(30000); add<<<1, 1>>>(managed, 1); cudaEventRecord(later);
        printf("%d ", cudaEventElapsedTime(&ms, event, later) == cudaErrorNotReady);
        cudaEventSynchronize(later); cudaEventElapsedTime(&ms, event, later);
        printf("%.0f %ld", ms, (clock() - before) / 1000);
        for (time_t end = time(0) + 2; time(0) < end;) {}"""
    assert outcome(body) == ("1 30 30", [])


def test_work_queued_at_exit_runs():
    source = (
        '#include <stdio.h>\n__global__ void k() { printf("late"); } int main() { k<<<1, 1>>>(); return 3; }'
    )
    run = run_source(source)
    assert (run.stdout, run.status) == ("late", 3)


@pytest.mark.parametrize(
    ("body", "reported"),
    [
        ("cudaSetDevice(3);", True),
        ("if (cudaSetDevice(3)) local++;", False),
        ("cudaError_t status = cudaSetDevice(3);", True),
        ("cudaError_t status = cudaSetDevice(3); status = cudaSetDevice(0); if (status) local++;", True),
        (
            "cudaError_t status = cudaSetDevice(3), kept = status; status = cudaSuccess; if (kept) local++;",
            False,
        ),
        ("cudaMalloc(&pooled, 1UL << 50);", True),
        ("put<<<0, 1>>>(managed, 1); if (cudaDeviceSynchronize()) local++;", True),
        ("put<<<0, 1>>>(managed, 1); if (cudaGetLastError()) local++;", False),
        (
            "put<<<0, 1>>>(managed, 1); cudaPeekAtLastError(); puts(cudaGetErrorName(cudaGetLastError()));",
            False,
        ),
        ("put<<<0, 1>>>(managed, 1); cudaGetLastError(); if (cudaGetLastError()) local++;", True),
    ],
)
def test_an_error_is_a_finding_only_if_the_program_never_looks(body, reported):
    assert outcome(body)[1] == ["API_ERROR"] * reported


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("cudaFree(device); if (cudaFree(device)) local++;", "INVALID_FREE"),
        ("cudaFree(pinned);", "INVALID_FREE"),
        ("cudaFree(device); cudaMemset(device, 0, 4);", "USE_AFTER_FREE"),
        ("cudaMemcpy(&local, device, 8, cudaMemcpyDeviceToHost);", "OUT_OF_BOUNDS"),
        (
            'int unset; cudaMemcpy(&unset, device + 1, 4, cudaMemcpyDefault); printf("%d", unset);',
            "UNINITIALIZED",
        ),
        ('printf("%d %d", local);', "FORMAT"),
        ("put<<<1, 1>>>(&variable, 1);", "WRONG_SPACE"),
        ("cudaMemcpy(&variable, &local, 4, cudaMemcpyHostToDevice);", "API_ERROR"),
        ("return 0;", "LEAK"),
    ],
)
def test_misuse(body, kind):
    assert set(outcome(body)[1]) == {kind}


@pytest.mark.parametrize(("edges", "ordered"), [(1, True), (0, False)])
def test_only_edges_order_the_nodes_of_a_graph(edges, ordered):
    body = f"""cudaGraph_t graph; cudaGraphExec_t runnable; cudaGraphNode_t first, second;
        int amount = 2; void *arguments[] = {{&managed, &amount}};
        cudaKernelNodeParams launch = {{(void *)add, dim3(1), dim3(1), 0, arguments, NULL}};
        cudaGraphCreate(&graph, 0);
        cudaGraphAddKernelNode(&first, graph, NULL, 0, &launch);
        cudaGraphAddKernelNode(&second, graph, &first, {edges}, &launch);
        cudaGraphInstantiate(&runnable, graph);
        put<<<1, 1, 0, a>>>(managed, 1); cudaGraphLaunch(runnable, 0); cudaGraphLaunch(runnable, b);
        cudaStreamSynchronize(b); printf("%d", *managed);"""
    output, kinds = outcome(body)
    assert (output, kinds) == ("9", []) if ordered else set(kinds) == {"RACE"}
