"""From a program's pointer to its allocation, and to the arena address of the bytes."""

from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.layout import (
    ALLOCATIONS,
    FRAME_ALIGNMENT,
    FRAME_PLACES,
    LOCAL,
    LOCAL_BIAS,
    LOCAL_ID_SHIFT,
    LOCAL_OFFSET_BITS,
    PROBE_STACK,
    PROBE_STACK_BYTES,
    PROBE_WARP,
)
from simtdbg.engine.core.records import Allocation, Block, Core, Group, Launch, Owner, Permission, Warp
from simtdbg.ir.pointers import BIAS, FIRST_STATIC_ID, OFFSET_BITS
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, inline, peek

DYNAMIC_SIZE = -1  # in a shared layout: what the launch asked for
READING = Permission.HOST_READ | Permission.DEVICE_READ
WRITING = Permission.HOST_WRITE | Permission.DEVICE_WRITE
ON_HOST = Permission.HOST_READ | Permission.HOST_WRITE
ON_DEVICE = Permission.DEVICE_READ | Permission.DEVICE_WRITE


@inline
def running(m: Core, warp: Warp) -> Group:
    return Group.at(m, warp.address + Warp.SIZE)


@inline
def id_of(pointer: int) -> int:
    number = pointer >> LOCAL_ID_SHIFT & FIRST_STATIC_ID - 1 if pointer >= LOCAL else pointer >> OFFSET_BITS
    return max(number, 0)


@inline
def allocation_with(m: Core, number: int) -> Allocation:
    return Allocation.at(m, ALLOCATIONS + number * Allocation.SIZE)


@inline
def allocation_of(m: Core, pointer: int) -> Allocation:
    """Any bits have one; that of a wild pointer permits nothing."""
    return allocation_with(m, id_of(pointer))


@inline
def arguments_of(m: Core, warp: Warp) -> int:
    """The address of its launch's."""
    return allocation_with(m, Launch.at(m, Block.at(m, warp.block).launch).arguments >> OFFSET_BITS).data


@inline
def pointer_to(number: int) -> int:
    return number << OFFSET_BITS | BIAS


@inline
def start_of(pointer: int) -> int:
    return pointer & -2 * LOCAL_BIAS | LOCAL_BIAS if pointer >= LOCAL else pointer & -2 * BIAS | BIAS


@inline
def is_local(allocation: Allocation) -> bool:
    return allocation.space >= Space.LOCAL


@inline
def stack_offset(allocation: Allocation, pointer: int) -> int:
    return (pointer >> LOCAL_OFFSET_BITS & FRAME_PLACES - 1) * FRAME_ALIGNMENT + allocation.data


@inline
def size_of(m: Core, warp: Warp, allocation: Allocation, pointer: int) -> int:
    """How many of its bytes this warp can reach. A local's frame must still be on the stack."""
    if allocation.space < Space.SHARED:
        return allocation.size
    if allocation.space == Space.SHARED:
        launch = Launch.at(m, Block.at(m, warp.block).launch)
        if allocation.data >= launch.shared_arrays:
            return 0
        size = peek(m, launch.shared_layout + 2 * WORD * allocation.data + WORD)
        return launch.dynamic_shared if size == DYNAMIC_SIZE else size
    on_stack = stack_offset(allocation, pointer) + allocation.size <= running(m, warp).stack_top
    own_side = (allocation.space == Space.STACK) == (Launch.at(m, Block.at(m, warp.block).launch).number < 0)
    return allocation.size if on_stack and own_side else 0


@inline
def in_probe_stack(warp: Warp, allocation: Allocation, pointer: int) -> bool:
    """A probe's frames come after all of its thread's own stack."""
    return warp.address == PROBE_WARP and stack_offset(allocation, pointer) >= warp.stack_bytes


@inline
def data_of(m: Core, warp: Warp, allocation: Allocation, pointer: int) -> int:
    """The address of its first byte, for lane 0. Its size is not 0."""
    if allocation.space < Space.SHARED:
        return allocation.data
    if allocation.space == Space.SHARED:
        block = Block.at(m, warp.block)
        return block.shared + peek(m, Launch.at(m, block.launch).shared_layout + 2 * WORD * allocation.data)
    if in_probe_stack(warp, allocation, pointer):
        return PROBE_STACK + stack_offset(allocation, pointer) - warp.stack_bytes
    return warp.stack + stack_offset(allocation, pointer)


@inline
def lane_stride(warp: Warp, allocation: Allocation, pointer: int) -> int:
    if not is_local(allocation):
        return 0
    return PROBE_STACK_BYTES if in_probe_stack(warp, allocation, pointer) else warp.stack_bytes


def resolve(m: Core, warp: Warp, lane: int, pointer: int, size: int, permission: int) -> int:
    """The address of a range of bytes, or the negated kind of fault that touching it would be."""
    allocation = allocation_of(m, pointer)
    if allocation.owner == Owner.FREED:
        return -FaultKind.USE_AFTER_FREE
    if not allocation.permissions:
        return -FaultKind.OUT_OF_BOUNDS
    if not allocation.permissions & permission:
        return -FaultKind.WRONG_SPACE
    reach = size_of(m, warp, allocation, pointer)
    if is_local(allocation) and reach < allocation.size:
        return -FaultKind.USE_AFTER_FREE
    offset = pointer - start_of(pointer)
    if size < 0 or offset < 0 or offset > reach - size or reach == 0:
        return -FaultKind.OUT_OF_BOUNDS
    if is_side_effect(m, warp, allocation, pointer, permission):
        return -FaultKind.SIDE_EFFECT
    return data_of(m, warp, allocation, pointer) + lane * lane_stride(warp, allocation, pointer) + offset


@inline
def is_side_effect(m: Core, warp: Warp, allocation: Allocation, pointer: int, permission: int) -> bool:
    """Whether a probe that may only look is about to write outside its own stack."""
    if not m.probing or m.probe_may_write or not permission & WRITING:
        return False
    return not (is_local(allocation) and in_probe_stack(warp, allocation, pointer))
