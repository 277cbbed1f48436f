"""Divergence. A warp is a set of groups; the deepest call runs first, then the lowest pc."""

from simtdbg.engine.core.layout import NOWHERE
from simtdbg.engine.core.pointers import running
from simtdbg.engine.core.records import Core, Group, State, Warp
from simtdbg.pynative.subset import copy_bytes, inline

# What a handler returns in place of the next pc.
REGROUPED = 0  # it ran, and has itself set the groups' pcs
HELD = -1  # it did not run


@inline
def group_at(m: Core, warp: Warp, number: int) -> Group:
    return Group.at(m, warp.address + Warp.SIZE + number * Group.SIZE)


@inline
def part(m: Core, warp: Warp, group: Group, mask: int) -> Group:
    """The group that has just these of its lanes, made if they are not all of them."""
    if mask == group.mask:
        return group
    other = group_at(m, warp, warp.group_count)
    warp.group_count += 1
    copy_bytes(m, other.address, group.address, Group.SIZE)
    other.mask = mask
    group.mask &= ~mask
    return other


@inline
def remove(m: Core, warp: Warp, group: Group) -> None:
    warp.group_count -= 1
    copy_bytes(m, group.address, group_at(m, warp, warp.group_count).address, Group.SIZE)


@inline
def best_group(m: Core, warp: Warp) -> int:
    best = 0
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.state == State.READY:
            rival = Group.at(m, best)
            if not best or group.depth > rival.depth or (group.depth == rival.depth and group.pc < rival.pc):
                best = group.address
    return best


@inline
def regroup(m: Core, warp: Warp) -> None:
    """Puts the group that runs next first, merged with its equals. Yielded ones wait for all others."""
    if warp.group_count > 1 or running(m, warp).state == State.YIELDED:
        choose_group(m, warp)
    else:
        warp.ready = warp.group_count if running(m, warp).state == State.READY else 0
        warp.rejoin = NOWHERE


def choose_group(m: Core, warp: Warp) -> None:
    best = best_group(m, warp)
    if not best:
        for number in range(warp.group_count):
            if group_at(m, warp, number).state == State.YIELDED:
                group_at(m, warp, number).state = State.READY
        best = best_group(m, warp)
    warp.ready = best != 0
    warp.rejoin = NOWHERE
    if not best:
        return
    first = running(m, warp)
    if best != first.address:
        spare = group_at(m, warp, warp.group_count).address
        copy_bytes(m, spare, first.address, Group.SIZE)
        copy_bytes(m, first.address, best, Group.SIZE)
        copy_bytes(m, best, spare, Group.SIZE)
    number = 1
    while number < warp.group_count:
        other = group_at(m, warp, number)
        number += 1
        if other.state == State.READY and other.depth == first.depth:
            if other.pc > first.pc:
                warp.rejoin = min(warp.rejoin, other.pc)
            elif other.context == first.context:
                first.mask |= other.mask
                remove(m, warp, other)
                number -= 1
