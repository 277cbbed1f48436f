"""Finds every lane's address for a load, a store or an atomic, and so checks its bounds.

This is the general way, for lanes in any number of allocations. `patterns.py` has the fast one.
"""

from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory.pointers import (
    READING,
    WRITING,
    allocation_of,
    data_of,
    is_side_effect,
    lane_stride,
    resolve,
    size_of,
    start_of,
)
from simtdbg.engine.core.state.layout import LANE_ADDRESSES, LANE_POINTERS
from simtdbg.engine.core.state.records import Code, Core, Index, Permission, Warp
from simtdbg.engine.core.state.registers import blend, read, row_of
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Const,
    Vector,
    bit,
    inline,
    lane_numbers,
    lowest,
    mask_of,
    peek,
    poke,
    splat,
    store_vector,
    xp,
)

S32, U32, S64, U64 = Scalar.S32, Scalar.U32, Scalar.S64, Scalar.U64


def permission_to(writing: Const, width: Const) -> int:
    """Returns the permission that a read or a write needs, on the host or on the device."""
    if width == 1:
        return Permission.HOST_WRITE if writing else Permission.HOST_READ
    return Permission.DEVICE_WRITE if writing else Permission.DEVICE_READ


@inline
def permission_for(m: Core, writing: Const, width: Const) -> int:
    """Returns `permission_to`, except that a debugger's expression may reach either side's memory."""
    return (WRITING if writing else READING) if m.evaluating else permission_to(writing, width)


@inline
def lane_pointers(m: Core, code: Code, frame: int, width: Const) -> Vector:
    """Returns each lane's pointer: its base, plus its index times the scale, plus the offset."""
    pointers = read(m, row_of(frame, code.a), S64, width) + splat(code.offset, S64, width)
    if code.index == Index.NONE:
        return pointers
    row = row_of(frame, code.b)
    if code.index == Index.SIGNED:
        index = xp.cast(read(m, row, S32, width), S64)
    elif code.index == Index.UNSIGNED:
        index = xp.cast(read(m, row, U32, width), S64)
    else:
        index = read(m, row, S64, width)
    if code.scale == 4:  # the usual case; few processors multiply vectors of 64-bit integers
        return pointers + (index << 2)
    return pointers + index * splat(code.scale, S64, width)


def locate(m: Core, warp: Warp, code: Code, frame: int, mask: int, permission: int, width: Const) -> int:
    """Fills in the scratch pointers and addresses, one allocation at a time. Returns the lanes in bounds."""
    pointers = lane_pointers(m, code, frame, width)
    store_vector(m, LANE_POINTERS, pointers)
    allowed = 0
    race_checked = 0
    while mask:
        lead = lowest(mask)
        pointer = peek(m, LANE_POINTERS + lead * WORD)
        allocation = allocation_of(m, pointer)
        served = 0
        if allocation.permissions & permission and not is_side_effect(
            m, warp, allocation, pointer, permission
        ):
            last = size_of(m, warp, allocation, pointer) - code.size
            offsets = pointers - splat(start_of(pointer), S64, width)
            outside = offsets | (splat(last, S64, width) - offsets)
            if width > 1:  # the host's processor does not mind misalignment
                outside = outside | -(offsets & splat(code.size - 1, S64, width))
            served = mask & ~mask_of(outside < 0) if last >= 0 else 0
            if served:
                addresses = offsets + splat(data_of(m, warp, allocation, pointer), S64, width)
                stride = lane_stride(warp, allocation, pointer)
                if stride and width > 1:
                    addresses = addresses + lane_numbers(S64, width) * splat(stride, S64, width)
                if allowed:
                    blend(m, LANE_ADDRESSES, addresses, served, width)
                else:
                    store_vector(m, LANE_ADDRESSES, addresses)
                allowed |= served
                race_checked |= (
                    served if hooks.wants_access(m, warp, allocation, permission & WRITING, width) else 0
                )
        elif allocation.permissions == Permission.SPARSE and not pointer & (code.size - 1):
            address = resolve(m, warp, lead, pointer, code.size, permission)
            if address >= 0:
                poke(m, LANE_ADDRESSES + lead * WORD, address)
                allowed |= bit(lead)
                if hooks.wants_access(m, warp, allocation, permission & WRITING, width):
                    race_checked |= bit(lead)
        mask &= ~served & ~bit(lead)
    m.race_checked = race_checked if m.checks and not m.evaluating else 0
    return allowed
