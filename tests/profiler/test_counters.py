"""Expected counts are derived from NVIDIA's rules, for the kernels that the literature measures."""

import random

import pytest

from simtdbg.devices.accesses import global_cost, shared_cost
from simtdbg.devices.catalog import BUILTIN_IDS, load_device
from simtdbg.engine import Event, Stop
from simtdbg.ir.code import Access
from tests.profiler.profiling import counts_at, profile, profile_sample, program
from tests.support import compile_source, start


def test_127_additions_take_23_warp_executions_interleaved_and_8_packed():
    for launch, executions in zip(
        profile_sample("reduction_ladder", "g80", N=16384), (23, 8, 8), strict=False
    ):
        additions = counts_at(launch, "+= sdata")
        assert additions.shared_requests == 3 * executions * launch.blocks  # two loads and a store
        assert additions.lane_instructions * executions == additions.warp_instructions * 127


STEP = """__global__ void step(int s) {
  __shared__ int sdata[128];
  int index = 2 * s * threadIdx.x;
  if (index < 128)
    sdata[index] = 1;
}"""


@pytest.mark.parametrize(
    ("device", "together", "degrees"),
    [("g80", 16, [2, 4, 8, 8, 4, 2, 1]), ("v100", 32, [2, 4, 4, 4, 4, 2, 1])],
)
def test_conflict_degree_of_the_strided_reduction(device, together, degrees):
    launches = profile(program(STEP, "for (int s = 1; s < 128; s *= 2) step<<<1, 128>>>(s)"), device)
    groups = [max(64 // 2**number // together, 1) for number in range(7)]
    assert [each.total.shared_passes / count for each, count in zip(launches, groups, strict=True)] == degrees


@pytest.mark.parametrize(("device", "row", "degree"), [("v100", 4, 32), ("gf100", 1, 32), ("gk110", 4, 16)])
def test_transposes(device, row, degree):
    copy, naive, tiled, padded = profile_sample("transpose", device, N=64)
    requests = 64 * 64 // 32
    assert (copy.total.global_requests, copy.total.global_transactions) == (2 * requests, 2 * row * requests)
    assert naive.total.global_transactions == (row + 32) * requests
    assert counts_at(tiled, "= tile[").shared_passes == degree * requests
    if device != "gk110":
        assert counts_at(padded, "= tile[").shared_passes == requests


COPY = "__global__ void copy(float *a, int stride, int offset) { a[threadIdx.x * stride + offset] = 1; }"


@pytest.mark.parametrize(
    ("device", "counts"),
    [("v100", [4, 8, 16, 32, 32]), ("gf100", [1, 2, 4, 8, 32]), ("g80", [2, 32, 32, 32, 32])],
)
def test_strided_copy(device, counts):
    launches = profile(program(COPY, *(f"copy<<<1, 32>>>(data, {by}, 0)" for by in (1, 2, 4, 8, 32))), device)
    assert [each.total.global_transactions for each in launches] == counts


def test_offset_copy():
    launches = profile(program(COPY, "for (int by = 0; by <= 32; by++) copy<<<1, 32>>>(data, 1, by)"), "v100")
    assert [each.total.global_transactions for each in launches] == [5 if by % 8 else 4 for by in range(33)]


ELEMENTS = {"char": 1, "short": 2, "int": 4, "double": 8, "float4": 16}
SCATTER = """template <class T> __global__ void scatter(T *to, const int *places) {
  __shared__ T tile[256];
  int at = places[threadIdx.x];
  if (at >= 0)
    tile[at] = to[at];
}
template <class T> void each(float *data, int count, int width) {
  int *places;
  cudaGetSymbolAddress((void **)&places, table);
  for (int i = 0; i < count; i++) scatter<<<1, width>>>((T *)data, places + i * width);
}"""


def random_places(chance, width):
    """Runs, strides, repeats and noise, in some of the lanes; -1 sits out."""
    start, stride, repeat = (
        chance.choice([0, 0, 1, 16, 37]),
        chance.choice([0, 1, 1, 1, 2, 8, 33]),
        chance.choice([1, 1, 2, 5]),
    )
    noise, absent = chance.choice([0, 0, 0.1, 1]), chance.choice([0, 0, 0.3, 0.9])
    places = [
        chance.randrange(256) if chance.random() < noise else (start + lane // repeat * stride) % 256
        for lane in range(width)
    ]
    keep = chance.randrange(width)
    return [-1 if lane != keep and chance.random() < absent else at for lane, at in enumerate(places)]


ODD_DEVICE = """format = 1
base = "mi250x"
global_memory = { transaction_bytes = 16, lanes_together = [64, 32, 4] }
shared_memory = { banks = 8, bank_bytes = 8, row_bytes = 128, lanes_together = [64, 32, 64] }"""


@pytest.mark.parametrize(
    ("device", "native"), [*((each, True) for each in (*BUILTIN_IDS[:5], "mi250x", "odd")), ("h100", False)]
)
def test_the_engine_counts_by_the_plain_rules(device, native, tmp_path):
    chance = random.Random(device)
    if device == "odd":
        device = str(tmp_path / "odd.toml")
        (tmp_path / "odd.toml").write_text(ODD_DEVICE)
    model = load_device(device)
    patterns = [random_places(chance, model.warp_size) for _ in range(60 if native else 3)]
    table = f"__device__ int table[] = {{{','.join(str(at) for each in patterns for at in each)}}};\n"
    calls = (f"each<{name}>(data, {len(patterns)}, {model.warp_size})" for name in ELEMENTS)
    launches = iter(profile(program(table + SCATTER, *calls), device, native=native))
    for size in ELEMENTS.values():
        for places in patterns:
            request = (
                model,
                [at * size for at in places],
                sum(1 << lane for lane, at in enumerate(places) if at >= 0),
                size,
            )
            counts = counts_at(next(launches), "tile[at] =")
            assert (counts.global_requests, counts.shared_requests) == (1, 1)
            assert (counts.global_transactions, counts.ideal_transactions) == global_cost(*request), places
            assert (counts.shared_passes, counts.ideal_passes) == shared_cost(*request), places


MIXED = """struct Body { float values[20]; };
__constant__ float weights[32];
__global__ void mixed(float *data) {
  __shared__ float tile[32];
  float own[32];
  int i = threadIdx.x;
  if (i < 20 && i > 3) own[i] = weights[i];
  float *either = i < 8 ? tile : data;
  either[i] = 1;
  ((Body *)data)[32 + i] = ((Body *)data)[i];
  atomicAdd(data + i / 16, 1.0f);
  for (int k = 0; k < i % 4; k++) data[i] += 1;
}"""


def test_what_counts_as_a_branch_and_as_a_request():
    (launch,) = profile(program(MIXED, "mixed<<<1, 32>>>(data)"))
    condition = counts_at(launch, "&&")
    assert (condition.branches, condition.divergent_branches, condition.global_requests) == (1, 1, 0)
    either = counts_at(launch, "either[i]")
    assert (either.global_requests, either.global_transactions, either.shared_passes) == (1, 3, 1)
    assert counts_at(launch, "Body *").global_transactions == 2 * 20 * 32
    assert counts_at(launch, "atomicAdd")[4:6] == (1, 1)
    assert counts_at(launch, "atomicAdd").collisions == 15
    assert counts_at(launch, "for (")[2:4] == (4, 3)


def test_called_functions_are_counted_afresh_in_each_launch():
    helpers = "".join(
        f"__device__ void put{n}(float *a) {{ a[threadIdx.x * {n}] = {n}; }}\n" for n in range(1, 9)
    )
    kernel = f"__global__ void k(float *a) {{ {''.join(f'put{n}(a);' for n in range(1, 9))} }}"
    for blocks, launch in enumerate(
        profile(program(helpers + kernel, "k<<<1, 32>>>(data)", "k<<<2, 32>>>(data)")), 1
    ):
        found = [counts_at(launch, f"void put{n}").global_transactions for n in range(1, 9)]
        assert found == [4 * n * blocks for n in range(1, 9)]


def test_launches_that_share_the_sms_keep_their_own_counts():
    kernel = "__global__ void loop(float *a, int n) { for (int k = 0; k < n; k++) a[threadIdx.x] += 1; }"
    launch = """for (int i = 1; i <= 40; i++) {
      cudaStream_t s;
      cudaStreamCreate(&s);
      loop<<<3, 32, 0, s>>>(data + 32 * i, 50 * i);
    }"""
    launches = profile(program(kernel, launch))
    assert [each.total.global_requests for each in launches] == [3 * 2 * 50 * i for i in range(1, 41)]


STOPS = """__global__ void stops(float *data) {
  __shared__ float tile[1024];
  tile[threadIdx.x] = data[threadIdx.x] + data[0];
  tile[threadIdx.x * 2] = 1;
  data[threadIdx.x * 2] = tile[0];
}"""


@pytest.mark.parametrize(
    ("device", "event", "lines"),
    [
        ("h100", Event.CONFLICT, [4]),
        ("h100", Event.UNCOALESCED, [5]),
        ("gk110", Event.CONFLICT, []),
        ("g80", Event.UNCOALESCED, [3, 5]),
    ],
)
def test_events_stop_on_costly_requests_only(device, event, lines):
    machine = start(compile_source(program(STOPS, "stops<<<1, 32>>>(data)"), device)).machine
    places = machine.linker.places
    trap = machine.traps.new(event)
    machine.traps.place(
        trap,
        [
            at
            for at, place in places.items()
            if place.function.arguments and isinstance(place.instruction, Access)
        ],
    )
    stopped = []
    while machine.run() is Stop.TRAP:
        stopped.append(places[trap.last_pc].instruction.span.line)
        machine.run(1, armed=False)
    assert stopped == lines
