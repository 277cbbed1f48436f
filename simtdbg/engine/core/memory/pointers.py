"""Takes a program's pointer to its allocation, and to the arena address of its bytes.

A pointer carries its allocation's id above an offset. One to a local carries the id of its declaration and
its frame's place on the stack, so it is the same in every device thread. On the host, the place also names
the thread.
"""

from simtdbg.engine.core.state.clusters import member_at
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.layout import (
    ALLOCATIONS,
    COPY_ALIGNMENT,
    DOMAIN_SHIFT,
    EVALUATION_STACK,
    EVALUATION_STACK_BYTES,
    EVALUATION_WARP,
    FIRST_THREAD_SLOT,
    FRAME_PLACES,
    GRANULE_BITS,
    LOCAL,
    LOCAL_BIAS,
    LOCAL_ID_SHIFT,
    LOCAL_OFFSET_BITS,
    MAIN_SLOTS,
    MAPPED,
    MAX_GPUS,
    PLACES_PER_SLOT,
    RESERVED,
    STACK_OWNERS,
    WAS_MAPPED,
)
from simtdbg.engine.core.state.records import (
    HOST_LAUNCH,
    Allocation,
    Block,
    Cluster,
    Launch,
    Owner,
    Permission,
    Warp,
    Worker,
)
from simtdbg.ir.pointers import BIAS, FIRST_STATIC_ID, FIRST_WINDOW, OFFSET_BITS, WINDOW_BITS, WINDOW_REACH
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, inline, peek

DYNAMIC_SIZE = -1  # in a shared layout: what the launch asked for
READING = Permission.HOST_READ | Permission.DEVICE_READ
WRITING = Permission.HOST_WRITE | Permission.DEVICE_WRITE
ON_HOST = Permission.HOST_READ | Permission.HOST_WRITE
ON_DEVICE = Permission.DEVICE_READ | Permission.DEVICE_WRITE


@inline
def id_of(pointer: int) -> int:
    """Returns the id of the allocation that a pointer was made from."""
    number = (
        (pointer >> LOCAL_ID_SHIFT) & (FIRST_STATIC_ID - 1) if pointer >= LOCAL else pointer >> OFFSET_BITS
    )
    return max(number, 0)


@inline
def allocation_with(m: Worker, number: int) -> Allocation:
    """Returns the record of the allocation with this id."""
    return Allocation.at(m, ALLOCATIONS + number * Allocation.SIZE)


@inline
def allocation_of(m: Worker, pointer: int) -> Allocation:
    """Returns a pointer's allocation record. Any 64 bits have one, and a wild pointer's permits nothing."""
    return allocation_with(m, id_of(pointer))


@inline
def arguments_of(m: Worker, warp: Warp) -> int:
    """Returns the arena address of the arguments of a warp's launch."""
    return allocation_with(m, Launch.at(m, Block.at(m, warp.block).launch).arguments >> OFFSET_BITS).data


@inline
def pointer_to(number: int) -> int:
    """Returns the pointer to the first byte of the allocation with this id."""
    return (number << OFFSET_BITS) | BIAS


@inline
def start_of(pointer: int) -> int:
    """Returns the pointer to the first byte of a pointer's allocation."""
    return (pointer & (-2 * LOCAL_BIAS)) | LOCAL_BIAS if pointer >= LOCAL else (pointer & (-2 * BIAS)) | BIAS


@inline
def copy_named(pointer: int) -> int:
    """Returns which copy of a variable a pointer names, or a negative number if it is a plain pointer."""
    return (pointer - start_of(pointer) - FIRST_WINDOW + WINDOW_REACH) >> WINDOW_BITS


@inline
def window_offset(copy: int) -> int:
    """Returns what makes a plain pointer name this copy of its variable."""
    return FIRST_WINDOW + (copy << WINDOW_BITS)


@inline
def copy_stride(size: int) -> int:
    """Returns the distance between two devices' copies of a variable."""
    return (size + COPY_ALIGNMENT - 1) & -COPY_ALIGNMENT


@inline
def launch_of(m: Worker, warp: Warp) -> Launch:
    return Launch.at(m, Block.at(m, warp.block).launch)


@inline
def permits(m: Worker, warp: Warp, allocation: Allocation, permission: int) -> bool:
    """Returns whether an allocation allows an access. A copy or a debugger may reach every device."""
    bits = allocation.permissions
    if bits >> DOMAIN_SHIFT and not permission & ON_HOST and bits & launch_of(m, warp).barred:
        return False
    return bits & permission != 0


@inline
def own_data(m: Worker, warp: Warp, allocation: Allocation) -> int:
    """Does what `data_of` does, for memory that is neither shared nor a local."""
    if allocation.permissions & Permission.REPLICATED:
        return allocation.data + launch_of(m, warp).gpu * copy_stride(allocation.size)
    return allocation.data


@inline
def is_local(allocation: Allocation) -> bool:
    return allocation.space >= Space.LOCAL


@inline
def place_of(pointer: int) -> int:
    return (pointer >> LOCAL_OFFSET_BITS) & (FRAME_PLACES - 1)


@inline
def stack_offset(owner: Warp, allocation: Allocation, pointer: int) -> int:
    """Returns where a local lies in its thread's stack."""
    return ((place_of(pointer) - owner.first_place) << owner.place_bits) + allocation.data


@inline
def is_host_warp(m: Worker, warp: Warp) -> bool:
    return Launch.at(m, Block.at(m, warp.block).launch).number == HOST_LAUNCH


@inline
def host_stack_owner(m: Worker, pointer: int) -> Warp:
    """Returns the host thread's warp that a pointer to a local names, or the record at 0 if it has ended."""
    return Warp.at(m, peek(m, STACK_OWNERS + WORD * (place_of(pointer) // PLACES_PER_SLOT)))


@inline
def stack_owner(m: Worker, warp: Warp, allocation: Allocation, pointer: int) -> Warp:
    """Returns the warp on whose stack this warp finds a local, or else the record at 0."""
    if allocation.space == Space.LOCAL:
        return Warp.at(m, 0 if is_host_warp(m, warp) else warp.address)
    in_expression = MAIN_SLOTS <= place_of(pointer) // PLACES_PER_SLOT < FIRST_THREAD_SLOT
    if in_expression and warp.address == EVALUATION_WARP and is_host_warp(m, warp):
        return warp
    return host_stack_owner(m, pointer)


@inline
def is_on_stack(m: Worker, owner: Warp, allocation: Allocation, pointer: int) -> bool:
    """Returns whether a local's frame has yet to return."""
    if not owner.address:
        return False
    return stack_offset(owner, allocation, pointer) + allocation.size <= running(m, owner).stack_top


@inline
def shared_size_of(m: Worker, warp: Warp, allocation: Allocation) -> int:
    launch = launch_of(m, warp)
    if allocation.data >= launch.shared_arrays:
        return 0
    size = peek(m, launch.shared_layout + 2 * WORD * allocation.data + WORD)
    return launch.dynamic_shared if size == DYNAMIC_SIZE else size


@inline
def shared_data_of(m: Worker, warp: Warp, allocation: Allocation) -> int:
    block = Block.at(m, warp.block)
    return block.shared + peek(m, Launch.at(m, block.launch).shared_layout + 2 * WORD * allocation.data)


@inline
def size_of(m: Worker, warp: Warp, allocation: Allocation, pointer: int) -> int:
    """Returns how many of an allocation's bytes this warp can reach.

    A local's frame must still be on the stack.
    """
    if allocation.space < Space.SHARED:
        return allocation.size
    if allocation.space == Space.SHARED:
        return shared_size_of(m, warp, allocation)
    owner = stack_owner(m, warp, allocation, pointer)
    return allocation.size if is_on_stack(m, owner, allocation, pointer) else 0


@inline
def in_evaluation_stack(m: Worker, warp: Warp, allocation: Allocation, pointer: int) -> bool:
    """Returns whether a local belongs to a debugger expression, whose frames come after all of
    its thread's stack.
    """
    if warp.address != EVALUATION_WARP or stack_owner(m, warp, allocation, pointer).address != warp.address:
        return False
    return stack_offset(warp, allocation, pointer) >= warp.stack_bytes


@inline
def data_of(m: Worker, warp: Warp, allocation: Allocation, pointer: int) -> int:
    """Returns the arena address of an allocation's first byte, for lane 0. Its size must not be 0."""
    if allocation.space < Space.SHARED:
        return own_data(m, warp, allocation)
    if allocation.space == Space.SHARED:
        return shared_data_of(m, warp, allocation)
    if in_evaluation_stack(m, warp, allocation, pointer):
        return EVALUATION_STACK + stack_offset(warp, allocation, pointer) - warp.stack_bytes
    owner = stack_owner(m, warp, allocation, pointer)
    return owner.stack + stack_offset(owner, allocation, pointer)


@inline
def lane_stride(m: Worker, warp: Warp, allocation: Allocation, pointer: int) -> int:
    """Returns the distance between neighbouring lanes' copies of a local, or 0 for other memory."""
    if allocation.space != Space.LOCAL:
        return 0
    return EVALUATION_STACK_BYTES if in_evaluation_stack(m, warp, allocation, pointer) else warp.stack_bytes


def touches_gap(m: Worker, allocation: Allocation, offset: int, size: int) -> bool:
    """Returns whether a range of a sparse allocation has a byte that does not belong to it."""
    for at in range(offset, offset + size):
        if not peek(m, allocation.data + allocation.size + at, 1):
            return True
    return False


def copy_address(m: Worker, warp: Warp, allocation: Allocation, copy: int, permission: int) -> int:
    """Returns the arena address of a variable's copy in another block or on another device.

    If it cannot be reached, that is a negated `FaultKind`.
    """
    block = Block.at(m, warp.block)
    launch = launch_of(m, warp)
    if allocation.space != Space.SHARED:
        if copy >= m.config.gpus:
            return -FaultKind.OUT_OF_BOUNDS
        if not permission & ON_HOST and (launch.barred >> (DOMAIN_SHIFT + copy)) & 1:
            return -FaultKind.WRONG_SPACE
        return allocation.data + copy * copy_stride(allocation.size)
    if copy >= launch.cluster_blocks:
        return -FaultKind.OUT_OF_BOUNDS
    owner = block if copy == block.rank else member_at(m, Cluster.at(m, block.cluster), copy)
    if not owner.address:
        return -FaultKind.USE_AFTER_FREE
    return owner.shared + peek(m, launch.shared_layout + 2 * WORD * allocation.data)


@inline
def has_copies(allocation: Allocation) -> bool:
    return allocation.space == Space.SHARED or allocation.permissions & Permission.REPLICATED != 0


def resolve_mapped(m: Worker, warp: Warp, pointer: int, size: int, permission: int) -> int:
    """Does what `resolve` does, in a reservation. A copy or a debugger needs the right of any one device."""
    allocation = allocation_of(m, pointer)
    offset = pointer - start_of(pointer)
    room = peek(m, allocation.data - WORD) << GRANULE_BITS
    if not permission & ON_DEVICE:
        return -FaultKind.WRONG_SPACE
    if size < 0 or offset < 0 or offset > room - max(size, 1):
        return -FaultKind.OUT_OF_BOUNDS
    rights = (1 << MAX_GPUS) - 1 if permission & ON_HOST else 1 << launch_of(m, warp).gpu
    if permission & WRITING:
        rights <<= MAX_GPUS
    for granule in range(offset >> GRANULE_BITS, ((offset + max(size, 1) - 1) >> GRANULE_BITS) + 1):
        entry = peek(m, allocation.data - WORD * (granule + 2))
        if not entry & MAPPED:
            return -FaultKind.USE_AFTER_FREE if entry & WAS_MAPPED else -FaultKind.OUT_OF_BOUNDS
        if not entry & rights:
            return -FaultKind.WRONG_SPACE
    if is_side_effect(m, warp, allocation, pointer, permission):
        return -FaultKind.SIDE_EFFECT
    return allocation.data + offset


def resolve(m: Worker, warp: Warp, lane: int, pointer: int, size: int, permission: int) -> int:
    """Returns the arena address of a range of bytes, or the negated `FaultKind` of accessing it."""
    allocation = allocation_of(m, pointer)
    if allocation.owner == Owner.FREED:
        return -FaultKind.USE_AFTER_FREE
    if not allocation.permissions:
        return -FaultKind.OUT_OF_BOUNDS
    if allocation.permissions & RESERVED:
        return resolve_mapped(m, warp, pointer, size, permission)
    sparse = allocation.permissions == Permission.SPARSE
    if not (ON_DEVICE & permission != 0 if sparse else permits(m, warp, allocation, permission)):
        return -FaultKind.WRONG_SPACE
    reachable = size_of(m, warp, allocation, pointer)
    if is_local(allocation) and reachable < allocation.size:
        return -FaultKind.USE_AFTER_FREE
    copy = copy_named(pointer) if has_copies(allocation) else -1
    offset = pointer - start_of(pointer) - (window_offset(copy) if copy >= 0 else 0)
    if size < 0 or offset < 0 or offset > reachable - size or reachable == 0:
        return -FaultKind.OUT_OF_BOUNDS
    if sparse and touches_gap(m, allocation, offset, size):
        return -FaultKind.OUT_OF_BOUNDS
    if is_side_effect(m, warp, allocation, pointer, permission):
        return -FaultKind.SIDE_EFFECT
    if copy >= 0:
        address = copy_address(m, warp, allocation, copy, permission)
        return address if address < 0 else address + offset
    return data_of(m, warp, allocation, pointer) + lane * lane_stride(m, warp, allocation, pointer) + offset


@inline
def is_side_effect(m: Worker, warp: Warp, allocation: Allocation, pointer: int, permission: int) -> bool:
    """Returns whether a debugger expression that may only read is about to write outside its own stack."""
    if not m.evaluating or m.evaluation_may_write or not permission & WRITING:
        return False
    return not (is_local(allocation) and in_evaluation_stack(m, warp, allocation, pointer))
