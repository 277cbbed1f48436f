"""Loads, stores and atomics. Each first finds every lane's address, and so checks its bounds."""

from simtdbg.engine.core.faults import is_absent_lane, report_access, use
from simtdbg.engine.core.initialised import (
    WRITTEN,
    is_from_absent_lane,
    is_written,
    mark_unwritten,
    mark_written,
    shadow_of,
)
from simtdbg.engine.core.layout import LANE_ADDRESSES, LANE_CHANGES, LANE_POINTERS
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.pointers import (
    allocation_of,
    data_of,
    is_side_effect,
    lane_stride,
    resolve,
    size_of,
    start_of,
)
from simtdbg.engine.core.races import check_lanes, is_tracked
from simtdbg.engine.core.records import Code, Core, FaultKind, Flag, Index, Permission, Warp
from simtdbg.engine.core.rows import (
    ABSENT_LANE,
    bits_type,
    blend,
    define,
    origin_of,
    read,
    read_lane,
    row_of,
    undefine_lane,
    write,
    write_lane,
)
from simtdbg.engine.subset import (
    WORD,
    Const,
    Vector,
    bit,
    first_bits,
    inline,
    lane_numbers,
    lanes,
    load_vector,
    lowest,
    mask_of,
    peek,
    poke,
    splat,
    store_vector,
    xp,
)
from simtdbg.ir.scalars import Scalar

S32, U32, S64, U64 = Scalar.S32, Scalar.U32, Scalar.S64, Scalar.U64


def permission_to(writing: Const, width: Const) -> int:
    if width == 1:
        return Permission.HOST_WRITE if writing else Permission.HOST_READ
    return Permission.DEVICE_WRITE if writing else Permission.DEVICE_READ


@inline
def lane_pointers(m: Core, code: Code, frame: int, width: Const) -> Vector:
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


@inline
def lane_address(m: Core, lane: int) -> int:
    return peek(m, LANE_ADDRESSES + lane * WORD)


def locate(m: Core, warp: Warp, code: Code, frame: int, mask: int, permission: int, width: Const) -> int:
    """Fills in the scratch pointers and addresses, by allocation. Gives the lanes that may go on."""
    pointers = lane_pointers(m, code, frame, width)
    store_vector(m, LANE_POINTERS, pointers)
    allowed = 0
    tracked = 0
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
            outside = offsets | splat(last, S64, width) - offsets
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
                tracked |= served if is_tracked(m, allocation, width) else 0
        mask &= ~served & ~bit(lead)
    m.tracked = tracked if m.checks and not m.probing else 0
    return allowed


def refuse(m: Core, warp: Warp, code: Code, refused: int, permission: int, width: Const) -> None:
    for lane in lanes(refused):
        pointer = peek(m, LANE_POINTERS + lane * WORD)
        outcome = resolve(m, warp, lane, pointer, code.size, permission)
        kind = -outcome if outcome < 0 else FaultKind.MISALIGNED
        report_access(m, warp, code, kind, bit(lane), pointer, code.size, code.access, width)


@inline
def admit(m: Core, warp: Warp, code: Code, frame: int, mask: int, writing: Const, width: Const) -> int:
    use(m, warp, code, row_of(frame, code.a), mask, width)
    use(m, warp, code, row_of(frame, code.b), mask, width)
    allowed = locate(m, warp, code, frame, mask, permission_to(writing, width), width)
    if allowed != mask:
        refuse(m, warp, code, mask & ~allowed, permission_to(writing, width), width)
    return allowed


@inline
def run_start(m: Core, mask: int, step: Const, width: Const) -> int:
    """If the lanes' addresses rise by `step` each, where lane 0's would be; or 0."""
    lead = lowest(mask)
    start = lane_address(m, lead) - lead * step
    expected = splat(start, S64, width) + lane_numbers(S64, width) * step
    return 0 if mask & ~mask_of(load_vector(m, LANE_ADDRESSES, S64, width) == expected) else start


@inline
def note_poll(m: Core, warp: Warp) -> None:
    if not warp.polled:
        warp.polled = 1
        warp.changes_at_poll = m.changes


@inline
def widen(m: Core, address: int, scalar: Scalar) -> int:
    value = peek(m, address, scalar.size)
    if scalar.size < 4 and scalar.is_signed:
        return (value ^ 1 << scalar.bits - 1) - (1 << scalar.bits - 1)
    return value


def load_undefined(m: Core, row: int, unset: int, offset: int, width: Const) -> None:
    for lane in lanes(unset):
        absent = is_from_absent_lane(m, lane_address(m, lane) + offset)
        origin = ABSENT_LANE if absent else peek(m, LANE_POINTERS + lane * WORD) + offset
        undefine_lane(m, row, lane, origin, width)


@inline
def load_element(m: Core, row: int, mask: int, offset: int, scalar: Scalar, width: Const) -> None:
    size = scalar.size
    unset = 0
    start = run_start(m, mask, size, width) if width > 1 and size >= 4 else 0
    if width > 1 and size >= 4 and start:
        write(m, row, load_vector(m, start + offset, scalar, width), mask, width)
        if m.checks:
            marks = load_vector(m, shadow_of(m, start + offset), bits_type(size // 4), width)
            unset = mask & mask_of(marks & WRITTEN * (0x101 if size == 8 else 1) == 0)
    elif width > 1 and run_start(m, mask, 0, width):
        address = lane_address(m, lowest(mask)) + offset
        write(m, row, splat(widen(m, address, scalar), scalar.in_register, width), mask, width)
        unset = mask if m.checks and not is_written(m, address, size) else 0
    else:
        for lane in lanes(mask):
            write_lane(m, row, lane, widen(m, lane_address(m, lane) + offset, scalar), max(size, 4), width)
        define(m, row, mask)
        for lane in lanes(mask if m.checks else 0):
            unset |= 0 if is_written(m, lane_address(m, lane) + offset, size) else bit(lane)
    if unset:
        load_undefined(m, row, unset, offset, width)


def load_lanes(m: Core, warp: Warp, code: Code, frame: int, mask: int, scalar: Scalar, width: Const) -> int:
    allowed = admit(m, warp, code, frame, mask, False, width)
    if m.ended and not m.probing:
        return code.address
    for element in range(code.count):
        row = frame + peek(m, code.table + element * WORD)
        if allowed:
            load_element(m, row, allowed, element * scalar.size, scalar, width)
        if allowed != mask:
            write(m, row, splat(0, scalar.in_register, width), mask & ~allowed, width)
        if m.tracked:
            check_lanes(m, warp, code, m.tracked, element * scalar.size, scalar.size, width)
    if code.flags & Flag.VOLATILE:
        note_poll(m, warp)
    return code.address + Code.SIZE


@inline
def store_element(m: Core, row: int, mask: int, offset: int, size: Const, width: Const) -> None:
    changed = 0
    start = run_start(m, mask, size, width) if width > 1 and size >= 4 else 0
    if width > 1 and size >= 4 and start:
        values = read(m, row, bits_type(size), width)
        flipped = values ^ load_vector(m, start + offset, bits_type(size), width)
        changed = mask & mask_of(flipped != 0)
        blend(m, start + offset, values, mask, width)
        touch(m, start + offset)
        touch(m, start + offset + size * width - 1)
        if m.checks:
            store_vector(m, LANE_CHANGES, xp.cast(flipped, U64))
            marks = splat(WRITTEN * 0x101, bits_type(size // 4), width)
            blend(m, shadow_of(m, start + offset), marks, mask, width)
    else:
        for lane in lanes(mask):
            address = lane_address(m, lane) + offset
            old = peek(m, address, size)
            poke(m, address, read_lane(m, row, lane, max(size, 4), width), size)
            changed |= old ^ peek(m, address, size)
            poke(m, LANE_CHANGES + lane * WORD, old ^ peek(m, address, size))
            touch(m, address)
            if width == 1:
                touch(m, address + size - 1)
            if m.checks:
                mark_written(m, address, size)
    if changed:
        m.changes += 1
    for lane in lanes(peek(m, row) & mask if m.checks else 0):
        absent = is_absent_lane(m, origin_of(m, row, lane, width))
        mark_unwritten(m, lane_address(m, lane) + offset, size, absent)


def store_lanes(m: Core, warp: Warp, code: Code, frame: int, mask: int, size: Const, width: Const) -> int:
    allowed = admit(m, warp, code, frame, mask, True, width)
    if m.ended and not m.probing:
        return code.address
    for element in range(code.count if allowed else 0):
        row = row_of(frame, peek(m, code.table + element * WORD))
        store_element(m, row, allowed, element * size, size, width)
        if m.tracked:
            check_lanes(m, warp, code, m.tracked, element * size, size, width)
    return code.address + Code.SIZE


@inline
def plain_host_address(m: Core, warp: Warp, code: Code, frame: int, size: Const, writing: Const) -> int:
    """The host's short cut: the address of one aligned value about which nothing is to be said; or 0."""
    if code.flags & (Flag.VOLATILE | Flag.VECTOR) or peek(m, row_of(frame, code.a)) | peek(
        m, row_of(frame, code.b)
    ):
        return 0
    pointer = first_bits(lane_pointers(m, code, frame, 1))
    allocation = allocation_of(m, pointer)
    offset = pointer - start_of(pointer)
    if not allocation.permissions & permission_to(writing, 1) or m.probing or is_tracked(m, allocation, 1):
        return 0
    if offset < 0 or offset > size_of(m, warp, allocation, pointer) - size:
        return 0
    address = data_of(m, warp, allocation, pointer) + offset
    return 0 if address & size - 1 else address


@inline
def load(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const, scalar: Scalar) -> int:
    if width == 1:
        address = plain_host_address(m, warp, code, frame, scalar.size, False)
        if address and (not m.checks or is_written(m, address, scalar.size)):
            write(m, frame + code.d, splat(widen(m, address, scalar), scalar.in_register, 1), 1, 1)
            return code.address + Code.SIZE
    return load_lanes(m, warp, code, frame, mask, scalar, width)


@inline
def store(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const, size: Const) -> int:
    if width == 1:
        address = plain_host_address(m, warp, code, frame, size, True)
        row = row_of(frame, code.c)
        if address and not peek(m, row):
            old = peek(m, address, size)
            poke(m, address, read_lane(m, row, 0, max(size, 4), 1), size)
            m.changes += old != peek(m, address, size)
            touch(m, address)
            if m.checks:
                mark_written(m, address, size)
            return code.address + Code.SIZE
    return store_lanes(m, warp, code, frame, mask, size, width)
