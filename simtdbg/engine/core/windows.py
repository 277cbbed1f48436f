"""An access in compiled code remembers the allocation that it last went to, as a window onto the arena."""

from simtdbg.engine.core.host import plain_address
from simtdbg.engine.core.pointers import allocation_of, is_local, resolve, running, size_of, start_of
from simtdbg.engine.core.records import Block, Core, Launch, Warp
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import Const, Record, inline


class Window(Record):
    """With all bits set, it holds nothing."""

    start: int  # a pointer
    last: int  # the highest offset that the access can have
    shift: int  # from a pointer to its address
    in_block: int  # all ones if that counts from the block's shared memory


@inline
def window_key(m: Core, warp: Warp, width: Const) -> int:
    """Windows are good while this stays the same."""
    if width == 1:
        return m.remappings << 32 | running(m, warp).stack_top << 1 | m.host_outstanding
    return m.remappings << 32 | Launch.at(m, Block.at(m, warp.block).launch).number


@inline
def is_in_window(window: Window, pointer: int, size: Const, count: Const) -> bool:
    """For `count` accesses side by side."""
    offset = pointer - window.start
    room = window.last - offset
    return (offset | room | room - (count - 1) * size) & (-(1 << 63) | size - 1) == 0


@inline
def window_shift(m: Core, warp: Warp, window: Window, width: Const) -> int:
    if width == 1:
        return window.shift
    return window.shift + (Block.at(m, warp.block).shared & window.in_block)


def move_window(
    m: Core, warp: Warp, window: Window, pointer: int, size: int, permission: int, width: Const
) -> bool:
    allocation = allocation_of(m, pointer)
    if width == 1:
        address = plain_address(m, warp, pointer, size, permission)
    else:
        address = 0 if is_local(allocation) else resolve(m, warp, 0, pointer, size, permission)
    if address <= 0:
        return False
    window.start = start_of(pointer)
    window.last = size_of(m, warp, allocation, pointer) - size & -size
    window.in_block = -(allocation.space == Space.SHARED)
    window.shift = address - pointer - (Block.at(m, warp.block).shared & window.in_block)
    return True
