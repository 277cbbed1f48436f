"""Tells compiled code where an allocation lies, given its *home*: the pointer to its first byte.

No allocation changes between two safepoints, so the compiler may move these calls out of loops.
"""

from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory.pointers import (
    allocation_of,
    allocation_with,
    host_stack_owner,
    is_on_stack,
    own_data,
    permits,
    shared_data_of,
    shared_size_of,
    stack_offset,
)
from simtdbg.engine.core.parallel.claims import needs_claim
from simtdbg.engine.core.state.records import Allocation, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.pointers import MAX_IDS, OFFSET_BITS
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import Const, inline


@inline
def allocation_at(m: Worker, home: int, target: Target) -> Allocation:
    """Returns a home's allocation. For a device thread's local it is a record that permits nothing."""
    if target.on_host:
        return allocation_of(m, home)
    number = home >> OFFSET_BITS
    return allocation_with(m, number if 0 <= number < MAX_IDS else 0)


@inline
def reach(m: Worker, warp: Warp, home: int, top: int, permission: Const, target: Target) -> int:
    """Returns how many bytes may be accessed without the interpreter. `top` is that of the warp's stack.

    It is 0 for a device thread's local, of which each lane has its own.
    """
    allocation = allocation_at(m, home, target)
    if not permits(m, warp, allocation, permission):
        return 0
    if target.on_device:
        if allocation.space < Space.SHARED:
            return allocation.size
        return shared_size_of(m, warp, allocation) if allocation.space == Space.SHARED else 0
    if allocation.space == Space.HOST:
        return allocation.size
    if allocation.space != Space.STACK:
        return 0 if m.state.host_outstanding else allocation.size
    owner = host_stack_owner(m, home)
    if owner.address == warp.address:
        return allocation.size if stack_offset(warp, allocation, home) + allocation.size <= top else 0
    return allocation.size if is_on_stack(m, owner, allocation, home) else 0


@inline
def address_of(m: Worker, warp: Warp, home: int, target: Target) -> int:
    """Returns the arena address of the first byte. It means nothing where `reach` gives 0."""
    allocation = allocation_at(m, home, target)
    if allocation.space < Space.SHARED:
        return own_data(m, warp, allocation) if target.on_device else allocation.data
    if target.on_device:
        return shared_data_of(m, warp, allocation) if allocation.space == Space.SHARED else 0
    owner = host_stack_owner(m, home)
    return owner.stack + stack_offset(owner, allocation, home)


@inline
def is_logged(m: Worker, warp: Warp, home: int, writing: Const, target: Target) -> bool:
    """Returns whether a kernel's access to an allocation goes in the access log."""
    allocation = allocation_at(m, home, target)
    if target.on_host or not m.config.checks or allocation.space == Space.LOCAL:
        return False
    return allocation.space == Space.SHARED or hooks.wants_log(m, warp, allocation, writing, target)


@inline
def is_claimed(m: Worker, warp: Warp, home: int, writing: Const, target: Target) -> bool:
    """Returns whether a kernel's access to an allocation must be claimed first."""
    return target.on_device and needs_claim(m, warp, allocation_at(m, home, target), writing, target)
