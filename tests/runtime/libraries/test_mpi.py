"""What is checked in MPI's calls. tests/include/host/mpi.cu compares their results with MPICH's."""

import pytest

from simtdbg.base.errors import UnsupportedError
from simtdbg.findings.collect import explain
from tests.support import compile_source, start

CASES = [
    ("MPI_Allreduce(host, device, 4, MPI_INT, MPI_SUM, WORLD); k<<<1, 1>>>(device);"
     "cudaDeviceSynchronize();"
     "MPI_Reduce(device, host, 4, MPI_INT, MPI_SUM, 0, WORLD); assert(host[0] == 2);", None),
    ("k<<<1, 1>>>(device); MPI_Bcast(device, 4, MPI_INT, 0, WORLD); cudaDeviceSynchronize();", "race"),
    ("MPI_Scatter(host, 4, MPI_INT, device + 1, 4, MPI_INT, 0, WORLD);",
     "MPI_Scatter writes 16 bytes at device[1]"),
    ("MPI_Bcast(host, 4, MPI_DOUBLE, 0, WORLD);", "MPI_Bcast reads 32 bytes at host[0]"),
    ("int got; MPI_Irecv(&got, 1, MPI_INT, 0, 0, WORLD, &r); MPI_Send(host, 1, MPI_INT, 0, 0, WORLD);"
     "if (got) putchar(got);", "uninitialized"),
    ("MPI_Irecv(host, 2, MPI_INT, 0, 0, WORLD, &r); if (*host == 7) abort();"
     "MPI_Send(host + 3, 1, MPI_INT, 0, 0, WORLD); MPI_Wait(&r, 0);", "uninitialized"),
    ("MPI_Irecv(device, 1, MPI_INT, 0, 0, WORLD, &r); cudaDeviceSynchronize(); k<<<1, 1>>>(device);"
     "cudaDeviceSynchronize(); MPI_Send(host, 1, MPI_INT, 0, 0, WORLD); MPI_Wait(&r, 0);", "uninitialized"),
    ("MPI_Irecv(host, 2, MPI_INT, 0, 0, WORLD, &r); MPI_Send(host + 3, 1, MPI_INT, 0, 0, WORLD);"
     "MPI_Wait(&r, 0); assert(host[0] + host[1] == 0);", None),
    ("MPI_Isend(device, 1, MPI_INT, 0, 0, WORLD, &r); cudaFree(device); MPI_Wait(&r, 0);",
     "use-after-free"),
    ("k<<<1, 1>>>(device); MPI_Isend(device, 1, MPI_INT, 0, 0, WORLD, &r); cudaDeviceSynchronize();"
     "MPI_Wait(&r, 0);", "race"),
    ("MPI_Irecv(device, 1, MPI_INT, 0, 0, WORLD, &r); cudaMemset(device, 0, 4); cudaDeviceSynchronize();"
     "MPI_Send(host, 1, MPI_INT, 0, 0, WORLD); MPI_Wait(&r, 0);", "race"),
    ("MPI_Isend(host, 1, MPI_INT, 0, 0, WORLD, &r); ++*host; MPI_Wait(&r, 0);", "race: the buffer of a"),
    ("for (int i = 0; i < 40; i++) { MPI_Request both[2]; MPI_Irecv(device, 1, MPI_INT, 0, 0, WORLD, both);"
     "MPI_Isend(device + 1, 1, MPI_INT, 0, 0, WORLD, both + 1); k<<<1, 1>>>(device + 2);"
     "MPI_Waitall(2, both, 0); k<<<1, 1>>>(device); k<<<1, 1>>>(device + 1); cudaDeviceSynchronize(); }",
     None),
    ("MPI_Recv(host, 1, MPI_INT, 0, 0, WORLD, 0);", "deadlock: MPI_Recv waits for ever"),
    ("MPI_Ssend(host, 1, MPI_INT, 0, 0, WORLD);", "deadlock: MPI_Ssend waits for ever"),
    ("MPI_Finalize(); MPI_Barrier(WORLD);",
     "api-error: MPI_Barrier failed with MPI_ERR_OTHER: it is called after"),
]  # fmt: skip
OTHER_RANK, ABORT = len(CASES), len(CASES) + 1


@pytest.fixture(scope="module")
def program():
    bodies = [body for body, _ in CASES] + [
        "MPI_Send(host, 1, MPI_INT, 1, 0, WORLD);",
        "MPI_Abort(WORLD, 9);",
    ]
    cases = "\n".join(f"case {number}: {{ {body} break; }}" for number, body in enumerate(bodies))
    return compile_source(f"""#include <assert.h>
        #include <mpi.h>
        #include <stdio.h>
        #define WORLD MPI_COMM_WORLD
        __global__ void k(int *p) {{ ++*p; }}
        int main(int, char **argv) {{
            int host[4] = {{1}}, *device; MPI_Request r;
            cudaMalloc(&device, sizeof host), cudaMemcpy(device, host, sizeof host, cudaMemcpyDefault),
            MPI_Init(0, 0);
            switch (atoi(argv[1])) {{ {cases} }}
        }}""")


@pytest.mark.parametrize("number", range(len(CASES)))
def test_findings(program, number):
    run = start(program, args=[str(number)], checks=True)
    assert run.execution.finish()
    found = [explain(run.machine, fault) for fault in run.faults if fault.kind.name != "LEAK"]
    expected = CASES[number][1]
    assert {expected in f"{each.kind}: {each.message}" for each in found} == (
        {True} if expected else set()
    ), found


def test_another_rank_is_refused_and_abort_gives_its_code(program):
    with pytest.raises(UnsupportedError, match="MPI_Send with rank 1"):
        start(program, args=[str(OTHER_RANK)]).execution.finish()
    run = start(program, args=[str(ABORT)])
    assert run.execution.finish() and run.status == 9
