"""Runs atomic operations. The lanes of a warp update memory one after another, in rising order."""

from functools import partial

from simtdbg.engine.core.access.loads_stores import note_poll
from simtdbg.engine.core.access.patterns import check_bounds_out_of_line
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.execute.arithmetic import apply_to_bits
from simtdbg.engine.core.memory.lane_addresses import lane_address, list_addresses
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.registers import (
    define,
    read_either,
    read_lane,
    row_of,
    write_either,
    write_lane,
)
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.intrinsics import ATOMIC_OPERATIONS
from simtdbg.ir.operations import OPERATIONS, Operation
from simtdbg.pynative.subset import WORD, lanes, peek, poke

# In `Code.update`: one of these two, or a place in `UPDATES`.
EXCHANGE, COMPARE_AND_SWAP = -1, -2
UPDATES = tuple(operation for operation in OPERATIONS.values() if operation.name in ATOMIC_OPERATIONS)
APPLY_UPDATE = tuple(partial(apply_to_bits, operation=operation) for operation in UPDATES)


def update_lanes(m: Worker, code: Code, frame: int, mask: int, target: Target) -> None:
    """Makes each lane's update, and leaves the old values in the result's row."""
    wide = code.size == 8
    own_bits = -1 if wide else (1 << (8 * code.size)) - 1
    expected = row_of(frame, peek(m, code.table + (code.count - 1) * WORD))
    for lane in lanes(mask):
        address = lane_address(m, lane)
        word = peek(m, address)
        old = word & own_bits
        new = read_either(m, row_of(frame, code.c), lane, wide, target.width)
        if code.update >= 0:
            new = APPLY_UPDATE[code.update](m, old, new)
        elif code.update == COMPARE_AND_SWAP and old != (
            read_either(m, expected, lane, wide, target.width) & own_bits
        ):
            new = old
        if (new & own_bits) != old:
            poke(m, address, (word & ~own_bits) | (new & own_bits))
            m.state.changes += 1
        mark_dirty(m, address)
        write_either(m, frame + code.d, lane, old, wide, target.width)


def add_lanes(m: Worker, code: Code, frame: int, mask: int, target: Target, addition: Operation) -> int:
    """Does what `update_lanes` does, faster, for an addition. Returns how many lanes changed memory."""
    size = addition.type.size
    values = row_of(frame, code.c)
    results = frame + code.d
    changes = 0
    for lane in lanes(mask):
        address = lane_address(m, lane)
        old = peek(m, address, size)
        new = apply_to_bits(m, old, read_lane(m, values, lane, size, target.width), addition)
        poke(m, address, new, size)
        changes += new != old
        mark_dirty(m, address)
        write_lane(m, results, lane, old, size, target.width)
    return changes


ADD_LANES = tuple(partial(add_lanes, addition=update) for update in UPDATES if update.name == "add")
assert all(update.name == "add" for update in UPDATES[: len(ADD_LANES)])


def atomic(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    allowed = check_bounds_out_of_line(m, warp, code, frame, mask, True, target)
    if target.width > 1 and not m.race_checked:
        list_addresses(m, mask, code.size, target.width)
    if m.state.ended and not m.evaluating:
        return code.address
    hooks.on_use(m, warp, code, row_of(frame, code.c), mask, target)
    note_poll(m, warp)
    hooks.on_atomic_begin(m, warp, code, allowed, target)
    if target.width > 1 and m.config.fast_paths and 0 <= code.update < len(ADD_LANES):
        m.state.changes += ADD_LANES[code.update](m, code, frame, allowed, target)
    else:
        update_lanes(m, code, frame, allowed, target)
    row = frame + code.d
    for lane in lanes(mask & ~allowed):
        write_either(m, row, lane, 0, code.size == 8, target.width)
    define(m, row, mask)
    hooks.on_atomic_end(m, warp, code, row, mask, code.update != EXCHANGE, target)
    return code.address + Code.SIZE
