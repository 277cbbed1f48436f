"""Inline caches for compiled code: each access remembers the bounds and address of the allocation it last
used.
"""

from simtdbg.engine.core.access.fast_paths import plain_address
from simtdbg.engine.core.memory.pointers import allocation_of, is_local, resolve, size_of, start_of
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.records import Block, Launch, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import Const, Record, inline


class AddressCache(Record):
    """One access's cached allocation. With all bits set, it is empty."""

    start: int  # a pointer
    last: int  # the highest offset that the access can have
    shift: int  # from a pointer to its address
    in_block: int  # all ones if that counts from the block's shared memory


@inline
def cache_key(m: Worker, warp: Warp, target: Target) -> int:
    """Returns a value that changes whenever the address caches must be emptied."""
    if target.on_host:
        return (m.config.remappings << 32) | (running(m, warp).stack_top << 1) | m.state.host_outstanding
    return (m.config.remappings << 32) | Launch.at(m, Block.at(m, warp.block).launch).number


@inline
def hits_cache(cache: AddressCache, pointer: int, size: Const, count: Const) -> bool:
    """Returns whether `count` aligned accesses side by side, from this pointer on, hit the cache."""
    offset = pointer - cache.start
    room = cache.last - offset
    return ((offset | room | (room - (count - 1) * size)) & (-(1 << 63) | (size - 1))) == 0


@inline
def cached_shift(m: Worker, warp: Warp, cache: AddressCache, target: Target) -> int:
    """Returns what turns a pointer that hits the cache into its arena address."""
    if target.on_host:
        return cache.shift
    return cache.shift + (Block.at(m, warp.block).shared & cache.in_block)


def fill_cache(
    m: Worker, warp: Warp, cache: AddressCache, pointer: int, size: int, permission: int, target: Target
) -> bool:
    """Caches the pointer's allocation, if the access is allowed and simple. Returns whether it did."""
    allocation = allocation_of(m, pointer)
    if target.on_host:
        address = plain_address(m, warp, pointer, size, permission)
    else:
        address = 0 if is_local(allocation) else resolve(m, warp, 0, pointer, size, permission)
    if address <= 0:
        return False
    cache.start = start_of(pointer)
    cache.last = (size_of(m, warp, allocation, pointer) - size) & -size
    cache.in_block = -(allocation.space == Space.SHARED)
    cache.shift = address - pointer - (Block.at(m, warp.block).shared & cache.in_block)
    return True
