"""Detects livelock: a loop whose whole state comes round again, so that only a change of memory can end it.

Such a warp or block sleeps until memory changes. When all are asleep or waiting, that is a deadlock.
"""

from simtdbg.engine.core.state.groups import group_at, reconverge, running, warp_of
from simtdbg.engine.core.state.layout import MIX
from simtdbg.engine.core.state.records import Block, Group, Launch, LivelockState, State, Warp, Worker
from simtdbg.engine.core.state.registers import row_bytes
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import WORD, highest, inline, lanes, peek, wrap

FIRST_SAMPLE = 16
LARGEST_STATE = 1 << 20


def fingerprint(m: Worker, start: int, end: int, seed: int) -> int:
    """Returns a hash of the words in a range."""
    while start < end:
        seed = wrap((seed ^ peek(m, start)) * MIX)
        seed ^= seed >> 29
        start += WORD
    return seed


def warp_fingerprint(m: Worker, warp: Warp, seed: int, target: Target) -> int:
    """Returns a hash of a warp's state.

    It leaves out registers that cannot end a loop, such as a count of tries, if all groups agree on them.
    """
    if warp.registers_top - warp.registers > LARGEST_STATE:
        return wrap(seed + m.time)
    first = running(m, warp)
    seed = fingerprint(m, first.address, first.address + warp.group_count * Group.SIZE, seed)
    passive_registers = first.passive_registers if warp.group_count else 0
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.state <= State.YIELDED:
            passive_registers &= group.passive_registers if group.frame == first.frame else 0
    start = warp.registers
    for row in lanes(passive_registers):
        seed = fingerprint(m, start, first.frame + row * row_bytes(target.width), seed)
        start = first.frame + (row + 1) * row_bytes(target.width)
    return fingerprint(m, start, warp.registers_top, seed)


@inline
def is_asleep(m: Worker, subject: LivelockState) -> bool:
    """Returns whether a warp or block is in a livelock that no change of memory has ended yet."""
    return subject.asleep != 0 and subject.unchanged_since == m.state.changes


@inline
def is_due(m: Worker, subject: LivelockState) -> bool:
    """Counts a sample, and returns whether to hash the state.

    That is done for a short while after each power of two.
    """
    if subject.unchanged_since != m.state.changes:
        subject.unchanged_since = m.state.changes
        subject.unchanged_samples = 0
        subject.asleep = 0
    subject.unchanged_samples += 1
    samples = subject.unchanged_samples
    return samples >= FIRST_SAMPLE and samples - (1 << highest(samples)) <= (samples >> 4)


@inline
def repeats(subject: LivelockState, now: int) -> bool:
    """Returns whether a hash equals the one kept at the last power of two, as in Brent's cycle detection."""
    if subject.unchanged_samples & (subject.unchanged_samples - 1):
        return now == subject.fingerprint
    subject.fingerprint = now
    return False


def runnable_groups(m: Worker, warp: Warp) -> int:
    count = 0
    for number in range(warp.group_count):
        count += group_at(m, warp, number).state <= State.YIELDED
    return count


def detect_warp_livelock(m: Worker, warp: Warp, target: Target) -> None:
    """Puts a warp to sleep if it is in a livelock. Call it at the end of each time slice."""
    if warp.unchanged_since != m.state.changes:
        warp.forced_yields = 0
    if not is_due(m, warp) or not repeats(warp, warp_fingerprint(m, warp, 0, target)):
        return
    groups = runnable_groups(m, warp)
    if m.config.lock_step or groups == 1 or warp.forced_yields > 2 * groups:
        warp.asleep = 1
    else:  # independent thread scheduling promises that the other lanes get to run
        warp.forced_yields += 1
        warp.unchanged_samples = 0
        running(m, warp).state = State.YIELDED
        reconverge(m, warp)


def detect_block_livelock(m: Worker, block: Block, target: Target) -> None:
    """Puts a block to sleep if it is in a livelock. Call it as a barrier opens."""
    if not is_due(m, block):
        return
    launch = Launch.at(m, block.launch)
    now = 0
    for index in range(launch.warps):
        now = warp_fingerprint(m, warp_of(m, block, index), now, target)
    if repeats(block, now):
        block.asleep = 1
