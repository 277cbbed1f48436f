"""Decides which accesses cannot be part of a race, and so need no shadow cells."""

from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.pointers import allocation_of
from simtdbg.engine.core.records import Allocation, Block, Core, Launch, Operation, Owner, Solitude, Warp
from simtdbg.engine.core.strands import is_past
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, Const, inline, peek


def find_solitude(m: Core, launch: Launch) -> int:
    alone = m.oldest_operation == launch.operation == m.newest_operation
    if not alone or not is_past(m, Operation.at(m, launch.operation)):
        return Solitude.NONE
    if launch.blocks * launch.threads == 1:
        return Solitude.ONE_THREAD
    for number in range(launch.target_count):
        offset = peek(m, launch.targets + WORD * number)
        allocation = allocation_of(m, peek(m, allocation_of(m, launch.arguments).data + offset))
        if allocation.owner == Owner.RUNTIME and Space.PINNED <= allocation.space <= Space.GLOBAL:
            allocation.link = launch.operation
            touch(m, allocation.address)
    return Solitude.KNOWN_TARGETS if launch.target_count >= 0 else Solitude.NONE


@inline
def is_tracked(m: Core, warp: Warp, allocation: Allocation, writing: int, width: Const) -> bool:
    """Whether the access could be part of a race."""
    if width == 1:
        return m.host_outstanding != 0 and Space.PINNED <= allocation.space <= Space.MANAGED
    block = Block.at(m, warp.block)
    if block.solitude == Solitude.ONE_THREAD:
        return False
    if not Space.PINNED <= allocation.space <= Space.GLOBAL:
        return allocation.space == Space.SHARED
    if (
        block.solitude == Solitude.NONE
        or allocation.owner != Owner.RUNTIME
        or allocation.link == block.operation
    ):
        return True
    if writing and not m.probing:  # through a pointer that was made from numbers
        m.races_incomplete = 1
    return writing != 0
