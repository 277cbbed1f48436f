"""Loads and stores."""

from simtdbg.engine.core.addresses import admit, lane_address
from simtdbg.engine.core.faults import is_absent_lane
from simtdbg.engine.core.initialised import (
    WRITTEN,
    is_from_absent_lane,
    is_wholly_written,
    is_written,
    mark_unwritten,
    mark_written,
    shadow_of,
)
from simtdbg.engine.core.layout import LANE_CHANGES, LANE_POINTERS
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.races import check_lanes
from simtdbg.engine.core.records import Code, Core, Flag, Pattern, Warp
from simtdbg.engine.core.rows import (
    ABSENT_LANE,
    all_lanes,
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
    bit,
    inline,
    lanes,
    load_vector,
    mask_of,
    peek,
    poke,
    splat,
    store_vector,
    xp,
)
from simtdbg.ir.scalars import Scalar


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


def unset_lanes(m: Core, code: Code, mask: int, offset: int, size: int) -> int:
    unset = 0
    for lane in lanes(mask):
        address = lane_address(m, lane) + offset
        whole = code.flags & Flag.NUMBER
        written = is_wholly_written(m, address, size) if whole else is_written(m, address, size)
        unset |= 0 if written else bit(lane)
    return unset


@inline
def load_element(m: Core, code: Code, row: int, mask: int, offset: int, scalar: Scalar, width: Const) -> None:
    size = scalar.size
    doubtful = 0
    start = m.run_start
    if width > 1 and size >= 4 and m.pattern == Pattern.CONTIGUOUS:
        write(m, row, load_vector(m, start + offset, scalar, width), mask, width)
        if m.checks:
            shadow = load_vector(m, shadow_of(m, start + offset), bits_type(size // 4), width)
            doubtful = mask & ~mask_of(shadow == WRITTEN * (0x101 if size == 8 else 1))
    elif width > 1 and m.pattern == Pattern.UNIFORM:
        address = start + offset
        write(m, row, splat(widen(m, address, scalar), scalar.in_register, width), mask, width)
        doubtful = mask if m.checks and not is_wholly_written(m, address, size) else 0
    else:
        if (
            width > 1 and size >= 4 and mask == all_lanes(width)
        ):  # the same loop, but one that LLVM can unroll
            for lane in range(width):
                write_lane(
                    m, row, lane, widen(m, lane_address(m, lane) + offset, scalar), max(size, 4), width
                )
        else:
            for lane in lanes(mask):
                write_lane(
                    m, row, lane, widen(m, lane_address(m, lane) + offset, scalar), max(size, 4), width
                )
        define(m, row, mask)
        marks = WRITTEN
        for lane in lanes(mask if m.checks else 0):
            shadow_address = shadow_of(m, lane_address(m, lane) + offset)
            marks &= peek(m, shadow_address, 1) & peek(m, shadow_address + (size == 8), 1)
        doubtful = mask if m.checks and (marks != WRITTEN or width == 1) else 0
    if doubtful:
        load_undefined(m, row, unset_lanes(m, code, doubtful, offset, size), offset, width)


def load_lanes(m: Core, warp: Warp, code: Code, frame: int, mask: int, scalar: Scalar, width: Const) -> int:
    allowed = admit(m, warp, code, frame, mask, False, scalar.size, width)
    if m.ended and not m.probing:
        return code.address
    for element in range(code.count):
        row = frame + peek(m, code.table + element * WORD)
        if allowed:
            load_element(m, code, row, allowed, element * scalar.size, scalar, width)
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
    start = m.run_start
    if width > 1 and size >= 4 and m.pattern == Pattern.CONTIGUOUS:
        values = read(m, row, bits_type(size), width)
        flipped = values ^ load_vector(m, start + offset, bits_type(size), width)
        changed = mask & mask_of(flipped != 0)
        blend(m, start + offset, values, mask, width)
        touch(m, start + offset)
        touch(m, start + offset + size * width - 1)
        if m.checks:
            store_vector(m, LANE_CHANGES, xp.cast(flipped, Scalar.U64))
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
    allowed = admit(m, warp, code, frame, mask, True, size, width)
    if m.ended and not m.probing:
        return code.address
    for element in range(code.count if allowed else 0):
        row = row_of(frame, peek(m, code.table + element * WORD))
        store_element(m, row, allowed, element * size, size, width)
        if m.tracked:
            check_lanes(m, warp, code, m.tracked, element * size, size, width)
    return code.address + Code.SIZE
