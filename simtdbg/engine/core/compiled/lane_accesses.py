"""Makes the loads, stores and atomics that compiled code does not make in place, lane by lane.

The lanes' pointers come in `m.lane_pointers`. Each element has a word for each lane in `m.lane_elements`,
which holds a store's values, and receives a load's. An atomic's expected value follows its elements.
"""

from functools import partial

from simtdbg.engine.core.access.addresses import permission_to
from simtdbg.engine.core.access.atomics import ADDITIONS, APPLY_UPDATE, COMPARE_AND_SWAP
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.compiled.access_log import site_at
from simtdbg.engine.core.compiled.homes import address_of, is_logged, reach
from simtdbg.engine.core.compiled.undo_log import log_flips, log_flips_at
from simtdbg.engine.core.execute.arithmetic import apply_to_bits
from simtdbg.engine.core.memory.lane_addresses import lane_address
from simtdbg.engine.core.memory.pointers import allocation_of, stack_offset, start_of
from simtdbg.engine.core.parallel.claims import Use, claim_lanes, needs_claim
from simtdbg.engine.core.parallel.deferred_additions import defer, may_defer
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.layout import LANE_BYTES
from simtdbg.engine.core.state.records import Block, Code, Flag, Kind, Warp, Worker
from simtdbg.engine.core.state.shadow_bytes import shadow_of
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.state.units import LENGTH_SHIFT, LOG_ROOM, LoggedAccess, Safepoint
from simtdbg.ir.operations import Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import (
    WORD,
    Const,
    Vector,
    copy_bytes,
    count_lanes,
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
)

S64, U64 = Scalar.S64, Scalar.U64
REFUSED = -1  # in place of the number of changes to memory


@inline
def is_interleaved(m: Worker, warp: Warp, home: int, target: Target) -> bool:
    """Returns whether an allocation lies in interleaved stacks."""
    if target.on_host or allocation_of(m, home).space != Space.LOCAL:
        return False
    return Safepoint.at(m, warp.safepoint).unit.interleaved != 0


@inline
def room_in(m: Worker, warp: Warp, home: int, top: int, writing: int, target: Target) -> int:
    """Does what `reach` does, for a device thread's locals too."""
    allocation = allocation_of(m, home)
    if target.on_device and allocation.space == Space.LOCAL:
        return allocation.size if stack_offset(warp, allocation, home) + allocation.size <= top else 0
    if writing:
        return reach(m, warp, home, top, permission_to(True, target), target)
    return reach(m, warp, home, top, permission_to(False, target), target)


@inline
def lanes_inside(offsets: Vector, room: int, size: int, width: Const) -> int:
    """Returns the lanes whose access of `size` bytes at their offset is aligned, and lies within `room`."""
    aligned = (offsets & splat(size - 1, U64, width)) == 0
    return mask_of(aligned & (offsets < splat(max(room - size + 1, 0), U64, width)))


@inline
def locate_lanes(m: Worker, warp: Warp, code: Code, home: int, mask: int, top: int, target: Target) -> int:
    """Lists the addresses of the lanes that lie in one allocation, and returns those lanes."""
    writing = code.access != Kind.READ and code.access != Kind.POLL
    room = room_in(m, warp, home, top, writing, target)
    offsets = load_vector(m, m.lane_pointers, U64, target.width) - splat(home, U64, target.width)
    allocation = allocation_of(m, home)
    numbers = lane_numbers(U64, target.width)
    if target.on_host or allocation.space != Space.LOCAL:
        addresses = offsets + splat(address_of(m, warp, home, target), U64, target.width)
    elif is_interleaved(m, warp, home, target):
        start = warp.stack + stack_offset(warp, allocation, home) * target.width
        within = (offsets >> 2) * (4 * target.width) + (offsets & 3) + (numbers << 2)
        addresses = within + splat(start, U64, target.width)
    else:
        start = warp.stack + stack_offset(warp, allocation, home)
        addresses = (
            offsets + numbers * splat(warp.stack_bytes, U64, target.width) + splat(start, U64, target.width)
        )
    store_vector(m, m.lane_addresses, addresses)
    return mask & lanes_inside(offsets, room, code.size, target.width)


@inline
def element_at(m: Worker, element: int, lane: int) -> int:
    return m.lane_elements + element * LANE_BYTES + lane * WORD


def load_part(m: Worker, mask: int, offset: int, into: int, size: Const) -> bool:
    """Loads the bytes at an offset from each lane's address into its word at `into`, if all are plain."""
    for lane in lanes(mask):
        address = lane_address(m, lane) + offset
        if m.config.checks and hooks.needs_full_load(m, address, size):
            return False
        poke(m, into + lane * WORD, peek(m, address, size), max(size, 4))
    return True


@inline
def store_logged(m: Worker, address: int, value: int, size: Const) -> int:
    """Stores a value, and returns the bits that it flipped."""
    old = peek(m, address, size)
    poke(m, address, value, size)
    flips = old ^ peek(m, address, size)
    log_flips(m, address, size, flips)
    mark_dirty(m, address)
    return flips


def store_part(m: Worker, mask: int, offset: int, source: int, flipped: int, size: Const) -> int:
    """Stores each lane's word at `source`, and lists what it flipped. Returns whether any bit was."""
    changed = 0
    checks = m.config.checks
    top = m.undo_top
    for lane in lanes(mask):
        address = lane_address(m, lane) + offset
        if checks and hooks.needs_full_load(m, address, size):
            if hooks.needs_full_store(m, address, size):
                m.undo_top = top
                return REFUSED
            marks = peek(m, shadow_of(m, address), max(size // 4, 1))
            hooks.on_scalar_stored(m, address, size)
            marks ^= peek(m, shadow_of(m, address), max(size // 4, 1))
            top = log_flips_at(m, top, shadow_of(m, address), max(size // 4, 1), marks)
        new = peek(m, source + lane * WORD, size)
        flips = peek(m, address, size) ^ new
        poke(m, address, new, size)
        top = log_flips_at(m, top, address, size, flips)
        mark_dirty(m, address)
        poke(m, flipped + lane * max(size, 4), flips, max(size, 4))
        changed |= flips
    m.undo_top = top
    return changed != 0


def update_part(m: Worker, code: Code, mask: int, offset: int, values: int, size: Const) -> int:
    """Makes each lane's atomic update, and puts the old value in place of its operand."""
    own_bits = -1 if size == 8 else (1 << (8 * size)) - 1
    sign = (own_bits >> 1) + 1 if code.flags & Flag.SIGNED else 0
    update = code.update
    checks = m.config.checks
    changes = 0
    for lane in lanes(mask):
        address = lane_address(m, lane) + offset
        if checks and hooks.needs_full_load(m, address, size):
            return REFUSED
        old = (peek(m, address, size) ^ sign) - sign
        new = peek(m, values + lane * WORD)
        if update >= 0:
            new = APPLY_UPDATE[update](m, old, new)
        elif update == COMPARE_AND_SWAP:
            new = old if (old ^ peek(m, element_at(m, 1, lane))) & own_bits else new
        changes += store_logged(m, address, new, size) != 0
        poke(m, values + lane * WORD, old)
    return changes


def add_part(m: Worker, code: Code, mask: int, values: int, addition: Operation) -> int:
    """Does what `update_part` does, faster, for an addition to one element."""
    size = addition.type.size
    checks = m.config.checks
    reduces = code.flags & Flag.REDUCES
    top = m.undo_top
    changes = 0
    for lane in lanes(mask):
        address = lane_address(m, lane)
        if checks and hooks.needs_full_load(m, address, size):
            changes = REFUSED
            break
        old = peek(m, address, size)
        operand = peek(m, values + lane * WORD, size)
        new = apply_to_bits(m, old, operand, addition)
        poke(m, address, new, size)
        top = log_flips_at(m, top, address, size, old ^ new)
        mark_dirty(m, address)
        changes += operand != 0 if reduces else old != new
        poke(m, values + lane * WORD, old)
    m.undo_top = top
    return changes


ADD_PART = tuple(partial(add_part, addition=each) for each in ADDITIONS)


@inline
def access_part(m: Worker, code: Code, mask: int, offset: int, values: int, flipped: int, size: Const) -> int:
    if code.access == Kind.WRITE:
        return store_part(m, mask, offset, values, flipped, size)
    if code.access == Kind.READ or code.access == Kind.POLL:
        return 0 if load_part(m, mask, offset, values, size) else REFUSED
    return update_part(m, code, mask, offset, values, size)


def access_element(
    m: Worker, code: Code, mask: int, element: int, flipped: int, word_step: int, target: Target
) -> int:
    """Makes the access to one element, and returns its changes. Its words are `word_step` bytes apart."""
    size = code.size >> lowest(code.count)
    offset = ((element * size) >> 2) * word_step + ((element * size) & 3)
    values = element_at(m, element, 0)
    is_atomic = code.access == Kind.ATOMIC or code.access == Kind.BLOCK_ATOMIC
    if is_atomic and code.count == 1 and size >= 4 and word_step == 4 and 0 <= code.update < len(ADDITIONS):
        return ADD_PART[code.update](m, code, mask, values)
    if is_atomic and word_step != 4:
        return REFUSED
    if size == 4:
        return access_part(m, code, mask, offset, values, flipped, 4)
    if size == 2:
        return access_part(m, code, mask, offset, values, flipped, 2)
    if size == 1:
        return access_part(m, code, mask, offset, values, flipped, 1)
    if word_step == 4:
        return access_part(m, code, mask, offset, values, flipped, 8)
    low = access_part(m, code, mask, offset, values, flipped, 4)
    return low | access_part(m, code, mask, offset + word_step, values + 4, flipped, 4)


def access_lanes(m: Worker, warp: Warp, site: int, mask: int, top: int, time: int, target: Target) -> int:
    """Makes a site's access, one allocation at a time.

    Returns how many changes that counts as, or `REFUSED`.
    """
    code = Code.at(m, site_at(m, site).code)
    is_store = code.access == Kind.WRITE
    element_bytes = max(code.size >> lowest(code.count), 4) * target.width
    changes = 0
    changed_elements = 0
    first_entry = m.access_top
    while mask:
        home = start_of(peek(m, m.lane_pointers + lowest(mask) * WORD))
        served = locate_lanes(m, warp, code, home, mask, top, target)
        if (
            not (served >> lowest(mask)) & 1
            or max(m.undo_top - m.undo_log, m.access_top - m.access_log) > LOG_ROOM
        ):
            return REFUSED
        mask &= ~served
        is_load = code.access == Kind.READ or code.access == Kind.POLL
        if target.on_device and needs_claim(m, warp, allocation_of(m, home), not is_load, target):
            defers = code.flags & Flag.REDUCES != 0 and may_defer(m, warp, code, served)
            use = Use.DEFERRED if defers else Use.READ if is_load else Use.WRITE
            if not claim_lanes(m, warp, home, served, code.size, use):
                return REFUSED
            if defers:
                changes += defer(m, code, served, element_at(m, 0, 0))
                continue
        entry = LoggedAccess.at(m, m.access_top)
        flipped = entry.address + LoggedAccess.SIZE + WORD * target.width
        word_step = 4 * target.width if is_interleaved(m, warp, home, target) else 4
        for element in range(code.count):
            made = access_element(
                m, code, served, element, flipped + element * element_bytes, word_step, target
            )
            if made < 0:
                return REFUSED
            changed_elements |= made << element if is_store else 0
            changes += 0 if is_store else made
        if code.flags & Flag.QUIET and not code.may_exit and (is_load or not Block.at(m, warp.block).exact):
            continue
        if is_logged(m, warp, home, False, target) if is_load else is_logged(m, warp, home, True, target):
            if entry.address != first_entry:  # the checkers must meet the lanes in rising order
                return REFUSED
            m.access_top = flipped + (code.count * element_bytes if is_store else 0)
            entry.header = ((m.access_top - entry.address) << LENGTH_SHIFT) | site
            entry.time = time
            entry.mask = served
            entry.to_pointer = home - address_of(m, warp, home, target)
            copy_bytes(m, entry.address + LoggedAccess.SIZE, m.lane_addresses, WORD * target.width)
    return changes + count_lanes(changed_elements)
