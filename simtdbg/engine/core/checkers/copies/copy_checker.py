"""Tracks asynchronous copies into shared memory from their start until they are waited for.

A block that makes one gets a table, with a `Copier` for each thread and then, for each word of its shared
memory, the copy that is in flight to it. A wait tells the race checker of the copy's write once more, so that
other threads need an order with the wait, and not just with the copy's start.
"""

from simtdbg.engine.core.checkers.races import race_checker
from simtdbg.engine.core.memory.chunks import return_chunk, take_chunk, take_record
from simtdbg.engine.core.memory.lane_addresses import lane_address, lane_pointer, list_addresses
from simtdbg.engine.core.memory.pointers import allocation_of
from simtdbg.engine.core.reporting import object_key, report, user_site
from simtdbg.engine.core.state.dirty_pages import mark_dirty, mark_range_dirty
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Block, Code, Kind, Launch, Warp, Worker
from simtdbg.engine.core.state.registers import read_lane, row_of
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.intrinsics import WAITS_FOR_COPIES, Builtin
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, Record, bit, fill_bytes, inline, lanes, peek, poke

COMMIT = WAITS_FOR_COPIES.index(Builtin.ASYNC_COMMIT)
WAIT = WAITS_FOR_COPIES.index(Builtin.ASYNC_WAIT)
ARRIVE = WAITS_FOR_COPIES.index(Builtin.ASYNC_ARRIVE)


class Copy(Record):
    """A copy that is in flight."""

    older: int  # the same thread's copy before it
    thread: int
    site: int
    time: int
    pointer: int
    data: int
    size: int
    group: int  # how many groups its thread had committed before it
    barrier: int  # the object whose phase it is tied to, or 0
    phase: int


class Copier(Record):
    """One thread's copies."""

    newest: int
    groups: int


@inline
def table_bytes(m: Worker, block: Block) -> int:
    launch = Launch.at(m, block.launch)
    return launch.threads * Copier.SIZE + (launch.shared_bytes // 4 + 1) * WORD


@inline
def copier_of(m: Worker, block: Block, thread: int) -> Copier:
    return Copier.at(m, block.copies + thread * Copier.SIZE)


@inline
def slot_of(m: Worker, block: Block, address: int) -> int:
    """Returns where the table names the copy to the word at this address."""
    return (
        block.copies
        + Launch.at(m, block.launch).threads * Copier.SIZE
        + ((address - block.shared) >> 2) * WORD
    )


@inline
def copy_to(m: Worker, block: Block, data: int, size: int) -> Copy:
    """Returns a copy that is in flight to a part of this range, or else the record at 0."""
    found = 0
    if 0 <= data - block.shared <= Launch.at(m, block.launch).shared_bytes - size:
        slot = slot_of(m, block, data)
        while slot <= slot_of(m, block, data + size - 1) and not found:
            copy = Copy.at(m, peek(m, slot))
            if copy.address and copy.data < data + size and data < copy.data + copy.size:
                found = copy.address
            slot += WORD
    return Copy.at(m, found)


def report_access(
    m: Worker,
    warp: Warp,
    code: Code,
    lane: int,
    kind: int,
    pointer: int,
    size: int,
    copy: Copy,
    target: Target,
) -> None:
    fault = report(m, warp, code, FaultKind.COPY_IN_FLIGHT, bit(lane), object_key(m, pointer), target)
    fault.pointer = pointer
    fault.size = size
    fault.access = kind
    fault.other_site = copy.site
    fault.other_block = Block.at(m, warp.block).linear
    fault.other_thread = copy.thread
    fault.other_time = copy.time
    fault.first = copy.group < copier_of(m, Block.at(m, warp.block), copy.thread).groups or copy.barrier != 0


def check_lanes(m: Worker, warp: Warp, code: Code, mask: int, target: Target) -> None:
    list_addresses(m, mask, code.size, target.width)
    for lane in lanes(mask):
        copy = copy_to(m, Block.at(m, warp.block), lane_address(m, lane), code.size)
        if copy.address:
            report_access(m, warp, code, lane, code.access, lane_pointer(m, lane), code.size, copy, target)


def complete(m: Worker, block: Block, link: int) -> None:
    """Forgets the copy that the word at `link` leads to."""
    copy = Copy.at(m, peek(m, link))
    poke(m, link, copy.older)
    mark_dirty(m, link)
    for word in range(max(copy.size >> 2, 1)):
        slot = slot_of(m, block, copy.data + 4 * word)
        if peek(m, slot) == copy.address:
            poke(m, slot, 0)
            mark_dirty(m, slot)
    block.copies_in_flight -= 1
    return_chunk(m, copy.address, Copy.SIZE)


def wait_for_groups(m: Worker, warp: Warp, lane: int, kept: int, target: Target) -> None:
    """Completes a thread's copies, but for those in its newest `kept` groups or in none."""
    block = Block.at(m, warp.block)
    copier = copier_of(m, block, warp.index * target.width + lane)
    link = copier.address
    while peek(m, link):
        copy = Copy.at(m, peek(m, link))
        if copy.group < copier.groups - kept:
            site = Code.at(m, copy.site)
            race_checker.on_range_access(
                m, warp, site, lane, Kind.WRITE, copy.pointer, copy.data, copy.size, 0, target
            )
            complete(m, block, link)
        else:
            link = copy.address


def tie_to_phase(m: Worker, copier: Copier, barrier: int, phase: int) -> None:
    copy = Copy.at(m, copier.newest)
    while copy.address and not copy.barrier:
        copy.barrier = barrier
        copy.phase = phase
        mark_dirty(m, copy.address)
        copy = Copy.at(m, copy.older)


def wait_for_phase(m: Worker, block: Block, barrier: int, phase: int) -> None:
    """Completes all threads' copies that are tied to a phase. The barrier's own atomics order them."""
    for thread in range(Launch.at(m, block.launch).threads if block.copies_in_flight else 0):
        link = copier_of(m, block, thread).address
        while peek(m, link):
            copy = Copy.at(m, peek(m, link))
            if copy.barrier == barrier and copy.phase <= phase:
                complete(m, block, link)
            else:
                link = copy.address


def on_copy_wait(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> None:
    block = Block.at(m, warp.block)
    last_barrier = 0
    last_phase = 0
    for lane in lanes(mask if block.copies else 0):
        copier = copier_of(m, block, warp.index * target.width + lane)
        if code.index == COMMIT:
            copier.groups += 1
            mark_dirty(m, copier.address)
        elif code.index == WAIT:
            wait_for_groups(m, warp, lane, read_lane(m, row_of(frame, code.a), lane, 4, target.width), target)
        else:
            barrier = read_lane(m, row_of(frame, code.a), lane, WORD, target.width)
            phase = read_lane(m, row_of(frame, code.b), lane, WORD, target.width)
            if code.index == ARRIVE:
                tie_to_phase(m, copier, barrier, phase)
            elif barrier != last_barrier or phase != last_phase:
                wait_for_phase(m, block, barrier, phase)
            last_barrier = barrier
            last_phase = phase


def on_copy_started(
    m: Worker, warp: Warp, code: Code, lane: int, pointer: int, data: int, target: Target
) -> None:
    block = Block.at(m, warp.block)
    if allocation_of(m, pointer).space != Space.SHARED:
        return
    if not block.copies:
        block.copies = take_chunk(m, table_bytes(m, block))
        if not block.copies:
            return
        fill_bytes(m, block.copies, 0, table_bytes(m, block))
        mark_range_dirty(m, block.copies, table_bytes(m, block))
    copy = Copy.at(m, take_record(m, Copy.SIZE))
    if not copy.address:
        return
    copy.thread = warp.index * target.width + lane
    copier = copier_of(m, block, copy.thread)
    copy.older = copier.newest
    copy.group = copier.groups
    copy.site = user_site(m, warp, code, target)
    copy.time = m.time
    copy.pointer = pointer
    copy.data = data
    copy.size = code.size
    copier.newest = copy.address
    mark_dirty(m, copier.address)
    block.copies_in_flight += 1
    for word in range(max(code.size >> 2, 1)):
        poke(m, slot_of(m, block, data + 4 * word), copy.address)
        mark_dirty(m, slot_of(m, block, data + 4 * word))


@inline
def on_located(m: Worker, warp: Warp, code: Code, space: int, mask: int, target: Target) -> None:
    if target.on_device and space == Space.SHARED and Block.at(m, warp.block).copies_in_flight:
        check_lanes(m, warp, code, mask, target)


@inline
def on_range_access(
    m: Worker,
    warp: Warp,
    code: Code,
    lane: int,
    kind: int,
    pointer: int,
    data: int,
    size: int,
    changed: int,
    target: Target,
) -> None:
    # Two stores of the same value do not race.
    if target.on_device and Block.at(m, warp.block).copies_in_flight and (changed or kind == Kind.READ):
        copy = copy_to(m, Block.at(m, warp.block), data, size)
        if copy.address and not m.evaluating:
            report_access(m, warp, code, lane, kind, pointer, size, copy, target)


@inline
def watches_block(m: Worker, block: Block) -> bool:
    return block.copies_in_flight != 0


def release_copies(m: Worker, block: Block) -> None:
    for thread in range(Launch.at(m, block.launch).threads):
        while copier_of(m, block, thread).newest:
            complete(m, block, copier_of(m, block, thread).address)
    return_chunk(m, block.copies, table_bytes(m, block))


@inline
def on_block_end(m: Worker, block: Block) -> None:
    if block.copies:
        release_copies(m, block)
