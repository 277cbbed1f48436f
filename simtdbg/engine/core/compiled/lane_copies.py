"""Makes the usual asynchronous copy for compiled code: with checks off, from one allocation to another.

The operands come as for `range_accesses.py`, which makes all other copies.
"""

from simtdbg.engine.core.access.addresses import permission_to
from simtdbg.engine.core.compiled.homes import address_of, is_claimed, reach
from simtdbg.engine.core.compiled.lane_accesses import element_at, lanes_inside
from simtdbg.engine.core.compiled.undo_log import log_flips_at
from simtdbg.engine.core.memory.pointers import start_of
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.records import Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.state.units import LOG_ROOM
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Const,
    inline,
    lanes,
    load_vector,
    lowest,
    mask_of,
    peek,
    poke,
    splat,
)

U64 = Scalar.U64


@inline
def is_one_allocation(
    m: Worker, warp: Warp, pointers: int, mask: int, size: int, top: int, writing: Const, target: Target
) -> bool:
    """Returns whether the lanes' pointers are aligned, and lie in one allocation that needs no claims."""
    home = start_of(peek(m, pointers + lowest(mask) * WORD))
    room = reach(m, warp, home, top, permission_to(writing, target), target)
    offsets = load_vector(m, pointers, U64, target.width) - splat(home, U64, target.width)
    inside = lanes_inside(offsets, room, size, target.width)
    return not mask & ~inside and not is_claimed(m, warp, home, writing, target)


@inline
def is_usual_copy(m: Worker, warp: Warp, size: int, mask: int, top: int, target: Target) -> bool:
    if m.config.checks or size < 4 or m.undo_top - m.undo_log > LOG_ROOM:
        return False
    present = load_vector(m, element_at(m, 1, 0), U64, target.width)
    return (
        not mask & mask_of(present < splat(size, U64, target.width))
        and is_one_allocation(m, warp, m.lane_pointers, mask, size, top, True, target)
        and is_one_allocation(m, warp, element_at(m, 0, 0), mask, size, top, False, target)
    )


@inline
def pointer_to_address(m: Worker, warp: Warp, pointers: int, mask: int, target: Target) -> int:
    """Returns what to add to each lane's pointer for its address."""
    home = start_of(peek(m, pointers + lowest(mask) * WORD))
    return address_of(m, warp, home, target) - home


def copy_lanes(m: Worker, warp: Warp, size: int, mask: int, step: Const, target: Target) -> int:
    """Makes a copy for which `is_usual_copy` holds, so many bytes at a time. Returns whether any changed."""
    sources = element_at(m, 0, 0)
    to_shift = pointer_to_address(m, warp, m.lane_pointers, mask, target)
    source_shift = pointer_to_address(m, warp, sources, mask, target)
    top = m.undo_top
    changed = 0
    for lane in lanes(mask):
        to = peek(m, m.lane_pointers + lane * WORD) + to_shift
        source = peek(m, sources + lane * WORD) + source_shift
        mark_dirty(m, to)
        for part in range(size // step):
            new = peek(m, source + part * step, step)
            flips = peek(m, to + part * step, step) ^ new
            poke(m, to + part * step, new, step)
            top = log_flips_at(m, top, to + part * step, step, flips)
            changed |= flips
    m.undo_top = top
    return changed != 0
