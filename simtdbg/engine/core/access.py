"""Loads and stores."""

from collections.abc import Callable

from simtdbg.engine.core.addresses import lane_address, lane_pointer
from simtdbg.engine.core.faults import is_absent_lane
from simtdbg.engine.core.initialised import (
    WRITTEN,
    aligned_bits,
    is_aligned_written,
    is_from_absent_lane,
    is_wholly_written,
    is_written,
    mark_aligned,
    mark_unwritten,
    mark_written,
    shadow_of,
)
from simtdbg.engine.core.layout import LANE_ADDRESSES, LANE_CHANGES, SPARE_ROW
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.patterns import admit, admit_out_of_line, list_addresses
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
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Const,
    bit,
    gather,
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


def admission(size: Const, width: Const) -> Callable[..., int]:
    return admit if size == 4 and width > 1 else admit_out_of_line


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
        origin = ABSENT_LANE if absent else lane_pointer(m, lane) + offset
        undefine_lane(m, row, lane, origin, width)


def examine_load(m: Core, code: Code, row: int, mask: int, offset: int, size: int, width: Const) -> None:
    """Some of these lanes may have read what was never written."""
    list_addresses(m, mask, code.size, width)
    unset = 0
    for lane in lanes(mask):
        address = lane_address(m, lane) + offset
        whole = code.flags & Flag.NUMBER
        written = is_wholly_written(m, address, size) if whole else is_written(m, address, size)
        unset |= 0 if written else bit(lane)
    load_undefined(m, row, unset, offset, width)


def gather_words(m: Core, offset: int, size: Const, width: Const) -> None:
    store_vector(m, SPARE_ROW, gather(m, LANE_ADDRESSES, offset, 0, bits_type(size), width))


def unwritten_words(m: Core, offset: int, size: Const, width: Const) -> int:
    marks = gather(m, LANE_ADDRESSES, shadow_of(m, offset), 2, bits_type(size // 4), width)
    return mask_of(marks != aligned_bits(0, size))


def load_listed(m: Core, row: int, mask: int, offset: int, scalar: Scalar, width: Const) -> int:
    """From the addresses in the scratch array. Gives the lanes whose words may not be wholly written."""
    size = scalar.size
    if width > 1 and (m.pattern == Pattern.NEAR or mask == all_lanes(width)) and offset & 3 == 0:
        gather_words(m, offset, max(size, 4), width)
        words = load_vector(m, SPARE_ROW, bits_type(max(size, 4)), width)
        write(m, row, xp.cast(xp.cast(words, scalar), scalar.in_register), mask, width)
        return mask & unwritten_words(m, offset, max(size, 4), width) if m.checks else 0
    for lane in lanes(mask):
        write_lane(m, row, lane, widen(m, lane_address(m, lane) + offset, scalar), max(size, 4), width)
    define(m, row, mask)
    return mask if m.checks else 0


@inline
def load_uniform(m: Core, row: int, mask: int, address: int, scalar: Scalar, width: Const) -> int:
    write(m, row, splat(widen(m, address, scalar), scalar.in_register, width), mask, width)
    return mask if m.checks and not is_aligned_written(m, address, scalar.size) else 0


@inline
def load_contiguous(m: Core, row: int, mask: int, scalar: Scalar, width: Const) -> int:
    size = scalar.size
    start = m.run_start
    write(m, row, xp.cast(load_vector(m, start, scalar, width), scalar.in_register), mask, width)
    if not m.checks:
        return 0
    marks = load_vector(m, shadow_of(m, start), bits_type(max(size // 4, 1)), width)
    unwritten = mask_of(marks != aligned_bits(0, max(size, 4)))
    if size >= 4:
        return mask & unwritten
    return mask if unwritten & (2 << size * width // 4) - 1 else 0  # of all words that a lane could touch


@inline
def load_single(m: Core, code: Code, row: int, mask: int, scalar: Scalar, width: Const) -> None:
    if width > 1 and m.pattern == Pattern.UNIFORM:
        doubtful = load_uniform(m, row, mask, m.run_start, scalar, width)
    elif width > 1 and m.pattern == Pattern.CONTIGUOUS:
        doubtful = load_contiguous(m, row, mask, scalar, width)
    else:
        doubtful = load_listed(m, row, mask, 0, scalar, width)
    if doubtful:
        examine_load(m, code, row, doubtful, 0, scalar.size, width)


def load_elements(
    m: Core, code: Code, frame: int, mask: int, allowed: int, scalar: Scalar, width: Const
) -> None:
    """Lanes that were refused get zeros."""
    if width > 1:
        list_addresses(m, mask, code.size, width)
    for element in range(code.count):
        row = frame + peek(m, code.table + element * WORD)
        offset = element * scalar.size
        if width > 1 and m.pattern == Pattern.UNIFORM:
            doubtful = load_uniform(m, row, mask, m.run_start + offset, scalar, width)
        else:
            doubtful = load_listed(m, row, allowed, offset, scalar, width)
        if doubtful:
            examine_load(m, code, row, doubtful, offset, scalar.size, width)
        if allowed != mask:
            write(m, row, splat(0, scalar.in_register, width), mask & ~allowed, width)


def load_lanes(m: Core, warp: Warp, code: Code, frame: int, mask: int, scalar: Scalar, width: Const) -> int:
    allowed = admission(scalar.size, width)(m, warp, code, frame, mask, False, width)
    if m.ended and not m.probing:
        return code.address
    if allowed == mask and code.count == 1:
        load_single(m, code, frame + code.d, mask, scalar, width)
    else:
        load_elements(m, code, frame, mask, allowed, scalar, width)
    if m.tracked:
        check_lanes(m, warp, code, m.tracked, 0, code.size, width)
    if code.flags & Flag.VOLATILE:
        note_poll(m, warp)
    return code.address + Code.SIZE


@inline
def store_contiguous(m: Core, row: int, mask: int, size: Const, width: Const) -> int:
    """Gives the lanes that changed memory."""
    start = m.run_start
    values = xp.cast(read(m, row, bits_type(max(size, 4)), width), bits_type(size))
    flipped = values ^ load_vector(m, start, bits_type(size), width)
    blend(m, start, values, mask, width)
    touch(m, start)
    touch(m, start + size * width - 1)
    if m.checks:
        store_vector(m, LANE_CHANGES, xp.cast(flipped, Scalar.U64))
        if size >= 4:
            blend(m, shadow_of(m, start), splat(WRITTEN * 0x101, bits_type(size // 4), width), mask, width)
        else:
            for lane in lanes(mask):
                mark_aligned(m, start + lane * size, size)
    return mask & mask_of(flipped != 0)


@inline
def store_by_lane(m: Core, row: int, mask: int, offset: int, size: Const, checks: Const, width: Const) -> int:
    """Gives the bits that any lane changed."""
    changed = 0
    for lane in lanes(mask):
        address = lane_address(m, lane) + offset
        old = peek(m, address, size)
        poke(m, address, read_lane(m, row, lane, max(size, 4), width), size)
        flipped = old ^ peek(m, address, size)
        changed |= flipped
        touch(m, address)
        if width == 1:
            touch(m, address + size - 1)
        if checks:
            poke(m, LANE_CHANGES + lane * WORD, flipped)
            if width == 1:
                mark_written(m, address, size)
            else:
                mark_aligned(m, address, size)
    return changed


def store_element(m: Core, code: Code, row: int, mask: int, offset: int, size: Const, width: Const) -> None:
    unset = peek(m, row) & mask if m.checks else 0
    whole = width > 1 and m.pattern == Pattern.CONTIGUOUS and code.count == 1
    if width > 1 and not m.tracked and (unset or not whole):
        list_addresses(m, mask, code.size, width)
    if whole:
        changed = store_contiguous(m, row, mask, size, width)
    elif m.checks:
        changed = store_by_lane(m, row, mask, offset, size, True, width)
    else:
        changed = store_by_lane(m, row, mask, offset, size, False, width)
    m.changes += changed != 0
    for lane in lanes(unset):
        absent = is_absent_lane(m, origin_of(m, row, lane, width))
        mark_unwritten(m, lane_address(m, lane) + offset, size, absent)


def store_lanes(m: Core, warp: Warp, code: Code, frame: int, mask: int, size: Const, width: Const) -> int:
    allowed = admission(size, width)(m, warp, code, frame, mask, True, width)
    if m.ended and not m.probing:
        return code.address
    for element in range(code.count if allowed else 0):
        row = row_of(frame, peek(m, code.table + element * WORD))
        store_element(m, code, row, allowed, element * size, size, width)
        if m.tracked:
            check_lanes(m, warp, code, m.tracked, element * size, size, width)
    return code.address + Code.SIZE
