"""The race checker against a brute-force happens-before graph, on random histories.

The graph follows the PTX memory model: a release pattern synchronises with an acquire pattern if the second's
read observes the first's write, and the scope of each includes the other.
"""

import itertools
import os
import random
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest

from simtdbg.engine import FaultKind, Schedule
from tests.support import compile_source, start

READ, WRITE, ATOMIC, BARRIER, SYNC_WARP, FENCE, FENCE_BLOCK, COUNT, POLL_COUNT, SIGNAL, POLL_SIGNAL = range(
    11
)
LAUNCH, COPY_OUT, FILL, SYNCHRONIZE = range(4)
THREADS = (0, 1, 2, 32, 33)
COMMON_VALUE = 255
HISTORIES = int(os.environ.get("SIMTDBG_HISTORIES", 70))


@dataclass(eq=False)
class Step:
    action: int
    block: int = 0
    thread: int = 0
    offset: int = 0
    size: int = 0
    value: int = 0
    seen: int = 0
    after: set = field(default_factory=set)  # its direct predecessors
    observes: set = field(default_factory=set)  # the fences before the stores that it has read


@dataclass(eq=False)
class Work:
    kind: int
    stream: int
    waits_for: int
    steps: list


class Generator:
    def __init__(self, seed, fine):
        self.random = random.Random(seed)
        self.fine = fine
        self.values = itertools.count(1)
        self.sizes = self.random.choice([(4,), (4, 8), (1, 2, 4, 8)])
        self.blocks = self.random.choice([(0,), (0, 1)])
        self.threads = self.random.choice([THREADS, THREADS[:3]])

    def party(self):
        return self.random.choice(self.blocks), self.random.choice(self.threads)

    def access(self, party):
        size = self.random.choice(self.sizes)
        action = self.random.choice([READ, READ, WRITE, WRITE] + [ATOMIC] * (size >= 4))
        value = self.random.choice([COMMON_VALUE, next(self.values)])
        return Step(action, *party, self.random.randrange(0, 8, size), size, value)

    def link(self, first, second, signalled):
        """Steps that may well order one party before another."""
        choice = self.random.random()
        if self.fine and choice < 0.45:
            pair = (COUNT, self.random.choice([COUNT, POLL_COUNT]))
            if choice < 0.12 and not signalled:
                pair = (SIGNAL, POLL_SIGNAL)
            fence = self.random.choice([FENCE, FENCE, FENCE, FENCE_BLOCK, None])
            steps = [Step(fence, *first)] if fence else []
            if self.random.random() < 0.25:
                steps.append(Step(BARRIER, first[0]))
                first = first[0], self.random.choice(self.threads)
            steps += [Step(pair[0], *first), Step(pair[1], *second)]
            if self.random.random() < 0.2:
                steps.append(Step(BARRIER, second[0]))
            fence = self.random.choice([FENCE, FENCE, FENCE_BLOCK, None])
            return steps + ([Step(fence, *second)] if fence else [])
        if choice < 0.7:
            mask = self.random.choice([3, 5, 6, 7, 0xFFFFFFFF]) if self.fine else 0xFFFFFFFF
            return [Step(SYNC_WARP, *second, value=mask)]
        return [Step(BARRIER, second[0])] if choice < 0.95 else []

    def kernel(self, accesses):
        party = self.party()
        steps = [self.access(party)]
        for _ in range(accesses - 1):
            following = self.party()
            if self.random.random() < 0.3:
                middle = self.party()
                steps += self.link(party, middle, any(step.action == SIGNAL for step in steps))
                party = middle
            steps += self.link(party, following, any(step.action == SIGNAL for step in steps))
            party = following
            steps.append(self.access(party))
        return steps

    def history(self):
        if self.random.random() < 0.6:
            return [Work(LAUNCH, 0, -1, self.kernel(self.random.randint(2, 6)))]
        works = []
        for number in range(self.random.randint(2, 5)):
            kind = self.random.choice([LAUNCH, LAUNCH, LAUNCH, COPY_OUT, FILL, SYNCHRONIZE])
            steps = self.kernel(self.random.randint(1, 2)) if kind == LAUNCH else []
            if kind in (COPY_OUT, FILL):
                steps = [self.access((0, 0))]
                steps[0].action, steps[0].value = (READ if kind == COPY_OUT else WRITE), next(self.values)
            works.append(Work(kind, self.random.randrange(2), self.random.randrange(-1, number), steps))
        return works


def script(works):
    steps = [step for work in works if work.kind == LAUNCH for step in work.steps]
    lines = [(len(steps),), *((s.action, s.block, s.thread, s.offset, s.size, s.value) for s in steps)]
    for work in works:
        detail = (0, 0, 0)
        if work.kind == LAUNCH:
            detail = steps.index(work.steps[0]), len(work.steps), 0
        elif work.steps:
            detail = work.steps[0].offset, work.steps[0].size, work.steps[0].value
        lines.append((work.kind, work.stream, work.waits_for, *detail))
    return steps, "\n".join(" ".join(map(str, line)) for line in lines).encode()


def past_of(step):
    found, pending = set(), [step]
    while pending:
        fresh = pending.pop().after - found
        found |= fresh
        pending += fresh
    return found


def takes_part(step, block, thread, lock_step):
    same_warp = thread // 32 == step.thread // 32
    if step.action == SYNC_WARP and not lock_step:
        return block == step.block and same_warp and step.value >> thread % 32 & 1
    return block == step.block and (
        step.action == BARRIER or (same_warp if lock_step else thread == step.thread)
    )


def order_threads(steps, lock_step):
    for block, thread in itertools.product((0, 1), THREADS):
        own = [step for step in steps if takes_part(step, block, thread, lock_step)]
        for earlier, later in itertools.pairwise(own):
            later.after.add(earlier)
    observed = [
        (store, reader)
        for store, reader in itertools.permutations(steps, 2)
        if (store.action == COUNT and reader.action in (COUNT, POLL_COUNT) and reader.seen > store.seen)
        or (store.action == SIGNAL and reader.action == POLL_SIGNAL and reader.seen)
    ]
    fences = [step for step in steps if step.action in (FENCE, FENCE_BLOCK)]
    later_fences = {reader: [each for each in fences if reader in past_of(each)] for _, reader in observed}
    for _ in steps:  # each round can put another fence before a store
        for store, reader in observed:
            releases = {each for each in past_of(store) if each in fences and includes(each, reader)}
            reader.observes |= releases
            for fence in later_fences[reader]:
                fence.after |= releases if includes(fence, store) else set()


def includes(fence, step):
    return fence.action == FENCE or fence.block == step.block


def precedes(earlier, later):
    """An atomic needs no acquire: it is enough that its block has read the flag before it."""
    past = past_of(later)
    if later.action == ATOMIC:
        for fence in {fence for step in past if step.block == later.block for fence in step.observes}:
            past |= past_of(fence)
    return earlier in past


def conflict(a, b):
    if a.offset >= b.offset + b.size or b.offset >= a.offset + a.size:
        return False
    return a.action != b.action or (a.action == WRITE and a.value != b.value)


def has_race(works, lock_step):
    for work in works:
        order_threads(work.steps, lock_step)
    ends = []
    for number, work in enumerate(works):
        before = {
            ends[at]
            for at, other in enumerate(works[:number])
            if other.stream == work.stream or other.kind == SYNCHRONIZE or at == work.waits_for
        }
        for step in work.steps:
            step.after |= before
        ends.append(Step(None, after=before | set(work.steps)))
    accesses = [step for work in works for step in work.steps if step.action <= ATOMIC]
    return any(
        conflict(a, b) and not precedes(a, b) and not precedes(b, a)
        for a, b in itertools.combinations(accesses, 2)
    )


@cache
def actor(device, fine):
    return compile_source(
        "#define FINE\n" * fine + Path(__file__).with_name("histories.cu").read_text(), device
    )


@pytest.mark.parametrize(
    ("device", "fine", "limits"),
    [
        ("h100", False, {}),
        ("h100", True, {}),
        ("gm204", True, {}),
        ("h100", False, {"prune_above": 0}),
        ("h100", False, {"last_epoch": 3}),
    ],
)
def test_the_checker_agrees_with_the_oracle(device, fine, limits):
    verdicts = []
    for seed in range(HISTORIES):
        works = Generator(seed, fine).history()
        steps, text = script(works)
        run = start(actor(device, fine), stdin=text, checks=True, schedule=Schedule(seed % 3), seed=seed)
        worker = run.machine.worker
        for name, value in limits.items():
            setattr(worker.config, name, value)
        assert run.execution.finish()
        for step, line in zip(steps, run.stdout.split(), strict=True):
            step.seen = int(line)
        assert {fault.kind for fault in run.faults} <= {FaultKind.RACE, FaultKind.MISSING_ACQUIRE}
        verdicts.append(has_race(works, device == "gm204"))
        assert not worker.state.race_limit
        assert bool(run.faults) == verdicts[-1], f"seed {seed}:\n{text.decode()}\n{run.stdout.split()}"
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


WARP_WIDE = """
__global__ void act(const int *steps, int count, char *data, long long *sink) {
  int t = threadIdx.x;
  for (const int *s = steps; s < steps + 6 * count; s += 6) {
    if (s[0] == 2) __syncthreads();
    if (s[0] == 3) __syncwarp();
    if (s[0] > 1 || blockIdx.x >= s[4] || t >= s[5]) continue;
    char *at = data + (s[2] + blockIdx.x * s[3] + t) * s[1];
    int value = 1 + (s - steps) / 6 + 8 * (t / 4) + 128 * blockIdx.x;
    switch (s[0] * 8 + s[1]) {
      case 1: sink[blockIdx.x * 64 + t] = *at; break;
      case 2: sink[blockIdx.x * 64 + t] = *(short *)at; break;
      case 4: sink[blockIdx.x * 64 + t] = *(int *)at; break;
      case 9: *at = value; break;
      case 10: *(short *)at = value * 0x101; break;
      case 12: *(int *)at = value * 0x1010101u; break;
    }
  }
}
int main() {
  int *steps, count = 0;
  char *data;
  long long *sink;
  cudaMallocManaged(&steps, 1024), cudaMallocManaged(&data, 2048), cudaMalloc(&sink, 1024);
  memset(data, 0, 1024);
  while (scanf("%d", steps + count) == 1) count++;
  act<<<2, 64>>>(steps, count / 6, data, sink);
  cudaDeviceReset();
}"""


def warp_wide_race(steps):
    """Two stores to one byte never have the same value here."""
    touches = {}
    barriers = syncs = 0
    for action, size, first, block_step, blocks, threads in steps:
        barriers, syncs = barriers + (action == 2), syncs + (action >= 2)
        for block, thread, byte in itertools.product(
            range(blocks * (action < 2)), range(threads), range(size)
        ):
            address = (first + block * block_step + thread) * size + byte
            touches.setdefault(address, []).append((action, block, thread, barriers, syncs))
    return any(
        (a[0] or b[0])
        and (a[1] != b[1] or (a[2] != b[2] and a[3] == b[3] and (a[2] // 32 != b[2] // 32 or a[4] == b[4])))
        for parties in touches.values()
        for a, b in itertools.combinations(parties, 2)
    )


def test_whole_warps_of_bytes_halves_and_words():
    program, verdicts = compile_source(WARP_WIDE), []
    for seed in range(2 * HISTORIES):
        chance = random.Random(seed)
        sizes, blocks = chance.choice([(1,), (2,), (4,), (1, 2, 4)]), chance.choice([1, 2])
        columns = [
            (0, 0, 1, 1, 2, 3),
            sizes,
            (0, 0, 0, 1, 4, 32),
            (0, 128, 128, 128),
            (blocks,),
            (64, 64, 32, 6),
        ]
        steps = [[chance.choice(column) for column in columns] for _ in range(chance.randint(2, 6))]
        text = " ".join(str(number) for step in steps for number in step).encode()
        run = start(program, stdin=text, checks=True, schedule=Schedule(seed % 3), seed=seed)
        assert run.execution.finish()
        verdicts.append(warp_wide_race(steps))
        assert {fault.kind for fault in run.faults} == ({FaultKind.RACE} if verdicts[-1] else set()), steps
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8
