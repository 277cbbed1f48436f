"""Finds loops that nothing but a change of memory can end: their whole state comes round again.

Such a warp or block sleeps until memory changes. When all are asleep or waiting, that is a deadlock.
"""

from simtdbg.engine.core.groups import group_at, regroup
from simtdbg.engine.core.layout import MIX
from simtdbg.engine.core.pointers import running
from simtdbg.engine.core.records import Block, Core, Group, Launch, State, Warp, Watched
from simtdbg.engine.core.rows import row_bytes
from simtdbg.pynative.subset import WORD, Const, highest, inline, lanes, peek, wrap

FIRST_LOOK = 16
LARGEST_STATE = 1 << 20


def fingerprint(m: Core, start: int, end: int, seed: int) -> int:
    while start < end:
        seed = wrap((seed ^ peek(m, start)) * MIX)
        seed ^= seed >> 29
        start += WORD
    return seed


def warp_fingerprint(m: Core, warp: Warp, seed: int, width: Const) -> int:
    """It leaves out bystanders, such as a count of the turns spent waiting, if all groups agree on them."""
    if warp.registers_top - warp.registers > LARGEST_STATE:
        return wrap(seed + m.time)
    first = running(m, warp)
    seed = fingerprint(m, first.address, first.address + warp.group_count * Group.SIZE, seed)
    bystanders = first.bystanders if warp.group_count else 0
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.state <= State.YIELDED:
            bystanders &= group.bystanders if group.frame == first.frame else 0
    start = warp.registers
    for row in lanes(bystanders):
        seed = fingerprint(m, start, first.frame + row * row_bytes(width), seed)
        start = first.frame + (row + 1) * row_bytes(width)
    return fingerprint(m, start, warp.registers_top, seed)


@inline
def is_asleep(m: Core, watched: Watched) -> bool:
    return watched.asleep != 0 and watched.quiet_since == m.changes


@inline
def is_due(m: Core, watched: Watched) -> bool:
    """Counts a look. After each power of two comes a short stretch in which fingerprints are compared."""
    if watched.quiet_since != m.changes:
        watched.quiet_since = m.changes
        watched.quiet_looks = 0
        watched.asleep = 0
    watched.quiet_looks += 1
    looks = watched.quiet_looks
    return looks >= FIRST_LOOK and looks - (1 << highest(looks)) <= looks >> 4


@inline
def repeats(watched: Watched, now: int) -> bool:
    if watched.quiet_looks & watched.quiet_looks - 1:
        return now == watched.fingerprint
    watched.fingerprint = now
    return False


def runnable_groups(m: Core, warp: Warp) -> int:
    count = 0
    for number in range(warp.group_count):
        count += group_at(m, warp, number).state <= State.YIELDED
    return count


def watch_warp(m: Core, warp: Warp, width: Const) -> None:
    """Call it at the end of each turn."""
    if warp.quiet_since != m.changes:
        warp.forced_yields = 0
    if not is_due(m, warp) or not repeats(warp, warp_fingerprint(m, warp, 0, width)):
        return
    groups = runnable_groups(m, warp)
    if m.lock_step or groups == 1 or warp.forced_yields > 2 * groups:
        warp.asleep = 1
    else:  # independent thread scheduling promises the other lanes a turn
        warp.forced_yields += 1
        warp.quiet_looks = 0
        running(m, warp).state = State.YIELDED
        regroup(m, warp)


def watch_block(m: Core, block: Block, width: Const) -> None:
    """Call it as a barrier opens."""
    if not is_due(m, block):
        return
    launch = Launch.at(m, block.launch)
    now = 0
    for index in range(launch.warps):
        now = warp_fingerprint(m, Warp.at(m, block.storage + index * launch.warp_bytes), now, width)
    if repeats(block, now):
        block.asleep = 1
