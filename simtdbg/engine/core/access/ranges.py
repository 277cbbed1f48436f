"""Copies and fills whole ranges of bytes, for threads and for streams."""

from simtdbg.engine.core.access.addresses import permission_for, permission_to
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory.pointers import resolve
from simtdbg.engine.core.state.dirty_pages import mark_range_dirty
from simtdbg.engine.core.state.records import Code, Core, Kind, Warp
from simtdbg.engine.core.state.registers import read_lane, row_of
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    Const,
    bit,
    copy_bytes,
    fill_bytes,
    inline,
    lanes,
    load_vector,
    mask_of,
    peek,
)

CHUNK = 64  # bytes that are compared at once


def checked_address(
    m: Core, warp: Warp, code: Code, lane: int, pointer: int, size: int, kind: int, width: Const
) -> int:
    """Returns a range's arena address; or reports why it may not be accessed, and returns 0."""
    permission = permission_for(m, True, width) if kind == Kind.WRITE else permission_for(m, False, width)
    address = resolve(m, warp, lane, pointer, size, permission)
    if address < 0:
        hooks.on_bad_access(m, warp, code, -address, bit(lane), pointer, size, kind, width)
        return 0
    return address


def differs(m: Core, first: int, second: int, size: int) -> bool:
    """Returns whether two ranges have different bytes."""
    at = 0
    while at + CHUNK <= size:
        if mask_of(
            load_vector(m, first + at, Scalar.U8, CHUNK) != load_vector(m, second + at, Scalar.U8, CHUNK)
        ):
            return True
        at += CHUNK
    while at < size and peek(m, first + at, 1) == peek(m, second + at, 1):
        at += 1
    return at < size


def wrote(m: Core, address: int, size: int, changed: int) -> None:
    """Marks a range as dirty, and counts a change of memory if there was one."""
    mark_range_dirty(m, address, size)
    m.changes += changed


def copy_range(m: Core, to: int, source: int, size: int) -> int:
    """Copies a range as `memmove` does. Returns whether any byte changed."""
    changed = differs(m, to, source, size)
    copy_bytes(m, to, source, size if changed else 0)
    if m.checks:
        hooks.on_range_copied(m, to, source, size)
    wrote(m, to, size, changed)
    return changed


def fill_range(m: Core, to: int, byte: int, size: int) -> int:
    """Fills a range as `memset` does. Returns whether any byte changed."""
    changed = peek(m, to, 1) != byte or differs(m, to, to + 1, size - 1)
    fill_bytes(m, to, byte, size if changed else 0)
    if m.checks:
        hooks.on_range_written(m, to, size)
    wrote(m, to, size, changed)
    return changed


def copy_rows(m: Core, to: int, pitch: int, source: int, source_pitch: int, size: int, rows: int) -> None:
    for row in range(rows):
        copy_range(m, to + row * pitch, source + row * source_pitch, size)


def fill_rows(m: Core, to: int, pitch: int, byte: int, size: int, rows: int) -> None:
    for row in range(rows):
        fill_range(m, to + row * pitch, byte, size)


@inline
def use_operands(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> None:
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, width)
    hooks.on_use(m, warp, code, row_of(frame, code.b), mask, width)
    hooks.on_use(m, warp, code, row_of(frame, code.c), mask, width)


def copy(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """Runs a copy of a struct or a `memcpy`, lane by lane."""
    use_operands(m, warp, code, frame, mask, width)
    for lane in lanes(mask):
        to = read_lane(m, row_of(frame, code.a), lane, 8, width)
        source = read_lane(m, row_of(frame, code.b), lane, 8, width)
        size = read_lane(m, row_of(frame, code.c), lane, 8, width)
        from_address = checked_address(m, warp, code, lane, source, size, Kind.READ, width) if size else 0
        to_address = checked_address(m, warp, code, lane, to, size, Kind.WRITE, width) if size else 0
        if from_address and to_address:
            changed = copy_range(m, to_address, from_address, size)
            hooks.on_range_access(m, warp, code, lane, Kind.READ, source, from_address, size, 0, width)
            hooks.on_range_access(m, warp, code, lane, Kind.WRITE, to, to_address, size, changed, width)
        elif to_address and not m.ended:  # zeros, as after a refused load, so that no second fault follows
            fill_range(m, to_address, 0, size)
    return code.address if m.ended and not m.evaluating else code.address + Code.SIZE


def fill(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """Runs a `memset`, lane by lane."""
    use_operands(m, warp, code, frame, mask, width)
    for lane in lanes(mask):
        to = read_lane(m, row_of(frame, code.a), lane, 8, width)
        size = read_lane(m, row_of(frame, code.c), lane, 8, width)
        address = checked_address(m, warp, code, lane, to, size, Kind.WRITE, width) if size else 0
        if address:
            changed = fill_range(m, address, read_lane(m, row_of(frame, code.b), lane, 4, width) & 0xFF, size)
            hooks.on_range_access(m, warp, code, lane, Kind.WRITE, to, address, size, changed, width)
    return code.address if m.ended and not m.evaluating else code.address + Code.SIZE


def undefine_memory(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """Declares a local in memory without a value."""
    for lane in lanes(mask if m.checks else 0):
        pointer = read_lane(m, row_of(frame, code.a), lane, 8, width)
        address = resolve(m, warp, lane, pointer, code.size, permission_to(True, width))
        if address > 0:
            hooks.on_undefined_memory(m, address, code.size)
    return code.address + Code.SIZE
