"""Going back finds the state that was there on the way out, whatever the user did in between."""

import random

import pytest

from simtdbg.debugger.history import timeline
from simtdbg.debugger.inspection.profiles import profile_launch
from simtdbg.debugger.session import Limits
from simtdbg.engine import Schedule
from simtdbg.engine.checkpoints.digests import digests
from tests.debugger.support import Driver

# Its result depends on the order of warps and blocks, so a replay that strays shows.
RACY = """\
#include <cstdio>
__device__ int total;
__device__ int mix(int a, int b) {
  if (a & 1) return a * 3 + b;
  return a / 2 - b;
}
__global__ void stir(int *data, int rounds) {
  __shared__ int cell[96];
  int t = threadIdx.x, x = data[t] + blockIdx.x;
  int kept[2] = {t, x};
  cell[t] = x;
  for (int r = 0; r < rounds + t % 3; r++) {
    x = mix(x, cell[(t + 33) % 96]) & 0xffff;
    cell[t] = x + kept[r & 1];
  }
  __syncthreads();
  data[t] += cell[95 - t];
  if (t == 0) printf("%d\\n", atomicAdd(&total, x));
}
int main() {
  int *data, x = 0;
  cudaMallocManaged(&data, 96 * sizeof(int));
  for (int i = 0; i < 96; i++) data[i] = i;
  for (int pass = 0; pass < 2; pass++) {
    stir<<<5, 96>>>(data, 40);
    cudaDeviceSynchronize();
    x += data[pass];
  }
  printf("%d\\n", x);
}
"""
FORWARDS = [
    "step",
    "next",
    "next 7",
    "stepi",
    "stepi 5",
    "finish",
    "until",
    "split",
    "reconverge",
    "advance 17",
    "continue",
]
BACKWARDS = ["rs", "rn", "rsi", "rc", "reverse-finish", "reverse-split", "rn 3", "goto write data[3]"]
LOOKING = [
    "print x",
    "lanes x",
    "info locals",
    "who x",
    "who cell[4]",
    "bt",
    "info cuda threads",
    "info findings 1",
]
STOPPING = [
    "break 16",
    "break 14 if t == 40 && r == 9",
    "watch data[7]",
    "watch x",
    "break launch",
    "break finding",
    "delete",
]


def some_command(chance, kinds):
    focusing = [
        f"cuda block {chance.randrange(5)}",
        f"cuda thread {chance.randrange(96)}",
        "cuda warp 1",
        "host",
        "up",
    ]
    changing = [f"set var x = {chance.randrange(99)}", f"set var data[{chance.randrange(96)}] = 5"]
    return chance.choice(chance.choice([*kinds, focusing, changing, LOOKING, STOPPING]))


def state_of(debugger):
    snapshot = debugger.inspector.snapshot()
    return digests(debugger.api.run.machine), snapshot.time, snapshot.output, snapshot.frames


def look_at_everything(debugger):
    inspector = debugger.inspector
    for view in (
        inspector.variables,
        inspector.previews,
        inspector.registers,
        inspector.code,
        inspector.request,
    ):
        view()


def debugger_for(seed, monkeypatch):
    # Checkpoints come thick and are thinned hard, as in a long run.
    monkeypatch.setattr(timeline, "SPACING", 0.0002)
    monkeypatch.setattr(timeline, "RUNNING_TO_SAVING", 0.1)
    monkeypatch.setattr(timeline, "MOST_CHECKPOINTS", 7)
    device = ("h100", "gm204", "mi250x")[seed % 3]
    debugger = Driver(RACY, device, schedule=list(Schedule)[seed // 3 % 3], seed=seed, sms=1)
    debugger("start kernel")
    return debugger


@pytest.mark.parametrize("seed", range(9))
def test_bookmarks_find_the_state_of_the_way_out(seed, monkeypatch):
    chance, debugger = random.Random(seed), debugger_for(seed, monkeypatch)
    states = {}
    for number in range(40):
        debugger.console.execute(some_command(chance, [FORWARDS, FORWARDS, BACKWARDS]))
        look_at_everything(debugger)
        debugger(f"bookmark m{number}")
        states[number] = state_of(debugger)
    for number in chance.sample(list(states), len(states)):
        debugger(f"goto m{number}")
        assert state_of(debugger) == states[number], number


@pytest.mark.parametrize("seed", range(6))
def test_each_step_back_undoes_one_step(seed, monkeypatch):
    chance, debugger = random.Random(seed), debugger_for(seed, monkeypatch)
    forwards, backwards = [("step", "rs"), ("stepi", "rsi")][seed % 2]
    debugger(f"cuda block {chance.randrange(5)} thread {chance.randrange(96)}", "next")
    states = []
    for _ in range(30):
        if chance.random() < 0.2:
            debugger.console.execute(f"set var data[{chance.randrange(96)}] = 1")
        states.append(digests(debugger.api.run.machine))
        debugger(forwards)
    debugger("bookmark last", "continue")
    end, output = digests(debugger.api.run.machine), debugger.output.getvalue()
    debugger("goto last")
    for state in reversed(states):
        debugger(backwards)
        assert digests(debugger.api.run.machine) == state
    debugger("goto start", "continue")
    assert (digests(debugger.api.run.machine), debugger.output.getvalue()) == (end, output)


@pytest.mark.parametrize("seed", range(3))
def test_looking_changes_nothing(seed, monkeypatch):
    chance, debugger = random.Random(seed), debugger_for(seed, monkeypatch)
    for _ in range(30):
        debugger.console.execute(
            chance.choice([*LOOKING, *BACKWARDS, f"cuda block {chance.randrange(5)}", "cuda warp 1"])
        )
        debugger(f"goto step {debugger.api.run.timeline.time + chance.randrange(2000)}")
    debugger("goto step 999999999")
    undisturbed = debugger_for(seed, monkeypatch)
    undisturbed("continue")
    assert debugger.output.getvalue() == undisturbed.output.getvalue()
    assert digests(debugger.api.run.machine) == digests(undisturbed.api.run.machine)


def test_checkpoints_keep_to_their_budget(monkeypatch):
    monkeypatch.setattr(timeline, "SPACING", 0.0002)
    monkeypatch.setattr(timeline, "RUNNING_TO_SAVING", 0)
    source = """
        __global__ void add(int *a) { a[blockIdx.x * 256 + threadIdx.x] += 1; }
        int main() {
          int *a;
          cudaMalloc(&a, 1 << 20); cudaMemset(a, 0, 1 << 20);
          for (int i = 0; i < 12; i++) add<<<1024, 256>>>(a);
          cudaDeviceSynchronize();
        }"""
    budget = 8 << 20  # twelve passes change more than 24 MB
    debugger = Driver(source, limits=Limits(checkpoint_bytes=budget))
    debugger("run")
    checkpoints = debugger.api.run.timeline.checkpoints
    assert budget < checkpoints.size <= budget + checkpoints.image_size
    debugger("cuda kernel 5 block 700")
    assert (debugger.value("a[699 * 256]"), debugger.value("a[700 * 256]")) == ("6", "5")


def test_setting_a_variable_that_the_program_never_mentions_goes_back():
    debugger = Driver("int unused = 5;\nint main() {\n  int x = 1;\n  x++;\n  x++;\n  return x;\n}")
    debugger("start", "next", "set var unused = unused + 1", "next")
    for _ in range(2):
        assert debugger.value("unused") == "6"
        debugger("reverse-next 2")
        assert debugger.value("unused") == "5"
        debugger("next 2")


COUNTS_ITS_RUNS = """\
#include <cstdio>
__global__ void k(int *p) {
  int t = threadIdx.x;
  p[t] = t;
}
int main() {
  int runs = 0, shown = 1, *p;
  cudaMalloc(&p, 256);
  FILE *f = fopen("count", "r");
  fscanf(f, "%d", &runs);
  fclose(f);
  if (runs == 10) k<<<1, 64>>>(p);
  cudaDeviceSynchronize();
  printf("%d\\n", shown);
  f = fopen("count", "w"); fprintf(f, "%d", runs + 1); fclose(f);
  f = fopen("log", "a"); fprintf(f, "run %d\\n", runs); fclose(f);
  cudaFree(p);
}
"""


@pytest.fixture
def counting(tmp_path, monkeypatch):
    """A debugger at the end of a program that has changed a file which it also reads."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "count").write_text("10")
    debugger = Driver(COUNTS_ITS_RUNS)
    debugger("run")
    return debugger


@pytest.mark.parametrize(
    "change",
    [("advance 14", "set var shown = 2"), ("cuda kernel 0", "cuda warp 1", "next")],
    ids=lambda each: each[-1],
)
def test_a_changed_past_changes_files_once(counting, tmp_path, change):
    counting("goto start", *change, "continue")
    assert [(tmp_path / name).read_text() for name in ("count", "log")] == ["11", "run 10\n"]


def test_the_timeline_reads_the_files_as_the_run_found_them(counting, tmp_path):
    assert profile_launch(counting.api.run, 0, 0, lambda: None).kernel.name == "k"
    assert [(tmp_path / name).read_text() for name in ("count", "log")] == ["11", "run 10\n"]
