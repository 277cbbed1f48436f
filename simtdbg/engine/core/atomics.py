"""Atomics. The lanes of a warp take their turns in order."""

from functools import partial

from simtdbg.engine.core.access import load_undefined, note_poll
from simtdbg.engine.core.addresses import admit, lane_address
from simtdbg.engine.core.arithmetic import apply_to_bits
from simtdbg.engine.core.faults import use
from simtdbg.engine.core.initialised import is_written, mark_written
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.races import check_lanes
from simtdbg.engine.core.records import Code, Core, Pattern, Warp
from simtdbg.engine.core.rows import define, read_either, row_of, write_either
from simtdbg.engine.subset import WORD, Const, bit, lanes, peek, poke
from simtdbg.ir.intrinsics import ATOMIC_OPERATIONS
from simtdbg.ir.operations import OPERATIONS

# In `Code.update`: one of these two, or a place in `UPDATES`.
EXCHANGE, COMPARE_AND_SWAP = -1, -2
UPDATES = tuple(operation for operation in OPERATIONS.values() if operation.name in ATOMIC_OPERATIONS)
APPLY_UPDATE = tuple(partial(apply_to_bits, operation=operation) for operation in UPDATES)


def claim_unwritten(m: Core, code: Code, mask: int) -> int:
    """The lanes that will be the first to write their bytes."""
    unset = 0
    for lane in lanes(mask):
        if not is_written(m, lane_address(m, lane), code.size):
            unset |= bit(lane)
            mark_written(m, lane_address(m, lane), code.size)
    return unset


def update_lanes(m: Core, code: Code, frame: int, mask: int, width: Const) -> None:
    wide = code.size == 8
    own_bits = -1 if wide else (1 << 8 * code.size) - 1
    expected = row_of(frame, peek(m, code.table + (code.count - 1) * WORD))
    for lane in lanes(mask):
        address = lane_address(m, lane)
        word = peek(m, address)
        old = word & own_bits
        new = read_either(m, row_of(frame, code.c), lane, wide, width)
        if code.update >= 0:
            new = APPLY_UPDATE[code.update](m, old, new)
        elif (
            code.update == COMPARE_AND_SWAP and old != read_either(m, expected, lane, wide, width) & own_bits
        ):
            new = old
        if new & own_bits != old:
            poke(m, address, word & ~own_bits | new & own_bits)
            m.changes += 1
        touch(m, address)
        write_either(m, frame + code.d, lane, old, wide, width)


def atomic(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    allowed = admit(
        m, warp, code, frame, mask, True, 2, width
    )  # as for any narrow access, all addresses are listed
    m.pattern = Pattern.SCATTERED
    if m.ended and not m.probing:
        return code.address
    use(m, warp, code, row_of(frame, code.c), mask, width)
    note_poll(m, warp)
    unset = claim_unwritten(m, code, allowed) if m.checks else 0
    if m.tracked:
        check_lanes(m, warp, code, m.tracked, 0, code.size, width)
    update_lanes(m, code, frame, allowed, width)
    row = frame + code.d
    for lane in lanes(mask & ~allowed):
        write_either(m, row, lane, 0, code.size == 8, width)
    define(m, row, mask)
    if unset:
        load_undefined(m, row, unset, 0, width)
        if code.update != EXCHANGE:  # only that does nothing with the old value
            use(m, warp, code, row, mask, width)
            define(m, row, mask)
    return code.address + Code.SIZE
