"""The race checker stays exact on long and wide runs, and a run that it cannot follow is not called clean."""

import json
from pathlib import Path

import pytest

import simtdbg
from simtdbg.base.errors import IncompleteError
from simtdbg.engine.core.state.layout import POOL
from tests.support import run_source


def program(body, launch):
    return f"""__global__ void k(int *p, int *q) {{
        int t = threadIdx.x, b = blockIdx.x; __shared__ int s[64]; {body}
    }}
    int main() {{
        int *p, *q; cudaMalloc(&p, 4096); cudaMalloc(&q, 4096);
        cudaMemset(p, 0, 4096); cudaMemset(q, 0, 4096);
        cudaDeviceSynchronize(); k<<<{launch}>>>(p, q); cudaDeviceReset();
    }}"""


def kinds(body, launch):
    return [each.kind for each in simtdbg.compile(program(body, launch)).run().findings]


@pytest.mark.parametrize("sync", ["__syncthreads()", "__syncwarp()"])
@pytest.mark.parametrize("is_faulty", [False, True])
def test_a_race_after_more_syncs_than_a_cell_can_count(sync, is_faulty):
    last = "" if is_faulty else sync
    body = f"s[t] = t; for (int i = 0; i < 140000; i++) {sync}; p[t] = s[t ^ 1]; {last}; s[t] = -1;"
    assert kinds(body, "1, 64") == ["race"] * is_faulty


@pytest.mark.parametrize("careless", [-1, 0, 60, 150])
def test_one_unordered_reader_among_hundreds(careless):
    body = f"""if (b < 200) {{ s[0] = *p; if (b != {careless}) __threadfence(); atomicAdd(q, 1); }}
        else {{ while (atomicAdd(q, 0) < 200); __threadfence(); *p = 1; }}"""
    assert kinds(body, "201, 1") == ["race"] * (careless >= 0)


def test_a_store_through_a_pointer_that_is_made_from_halves():
    pointer = "(int *)((size_t)(unsigned)((size_t)p / 65536 / 65536) * 65536 * 65536 + (unsigned)(size_t)p)"
    assert kinds(f"int x = p[t ^ 32]; ({pointer})[t] = x + 1;", "1, 64") == ["race"]


# Nothing in the kernel shows that its store goes to `p`, so its reads of `p` are thought to be safe.
UNTRACED = """__global__ void k(int *p, int *q, long distance) {
    q[distance + threadIdx.x] = p[threadIdx.x ^ 1];
}
int main() {
    int *p, *q; cudaMalloc(&p, 8); cudaMalloc(&q, 8); cudaMemset(p, 0, 8);
    k<<<1, 2>>>(p, q, p - q); cudaDeviceReset();
}"""


def test_a_run_that_cannot_be_followed_is_incomplete(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.cu").write_text(UNTRACED)
    result = command("check", "a.cu", "--json", "report.json")
    assert result.status == 69
    assert "launch 1 of k" in result.stderr and "no findings" not in result.stderr
    assert json.loads(Path("report.json").read_text())["status"] == "incomplete"
    assert "incomplete" in command("--batch", "a.cu", "-ex", "run", "-ex", "info findings").stdout
    with pytest.raises(IncompleteError):
        simtdbg.compile(UNTRACED).run()


def test_the_host_fills_pinned_memory_beside_a_launch_without_histories():
    source = """__global__ void idle() {}
    int main() {
        int *p; cudaMallocHost(&p, 4 << 16); idle<<<1, 1>>>();
        for (int i = 0; i < 1 << 16; i++) p[i] = i;
        assert(0);
    }"""
    run = run_source("#include <assert.h>\n" + source, checks=True, may_fault=True)
    assert run.machine.worker.state.pool_top - POOL < 1 << 16
