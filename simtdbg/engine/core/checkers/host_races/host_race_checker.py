"""The hooks of the checker for races between host threads. It does nothing while only one thread can run.

Pinned and managed memory is left to the device's race checker, which reads the same order.
"""

from simtdbg.engine.core.checkers.host_races import happens_before
from simtdbg.engine.core.checkers.host_races.happens_before import (
    history_of,
    read_atomically,
    write_atomically,
)
from simtdbg.engine.core.checkers.host_races.words import (
    ATOMIC,
    PERIOD_SHIFT,
    SLOT_SHIFT,
    WRITES,
    cell_of,
    check_word,
    forget_word,
    slot_of,
)
from simtdbg.engine.core.memory.lane_addresses import lane_pointer
from simtdbg.engine.core.memory.pointers import READING, allocation_of, resolve
from simtdbg.engine.core.reporting import object_key, report
from simtdbg.engine.core.state.dirty_pages import mark_cells_dirty
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.layout import PAGE, PAGE_BITS, RACE_PAGES, USED
from simtdbg.engine.core.state.records import Code, Distance, HostThread, Kind, StreamOperation, Warp, Worker
from simtdbg.engine.core.state.target import HOST_TARGET, Target
from simtdbg.engine.core.work.records import work_state
from simtdbg.engine.core.work.stream_clocks import host_now
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import Const, fill_bytes, inline, lowest, peek


@inline
def is_watching(m: Worker, target: Target) -> bool:
    return target.on_host and m.state.threads_concurrent != 0 and not m.evaluating


@inline
def has_cells(m: Worker, address: int) -> bool:
    return (peek(m, RACE_PAGES + (address >> PAGE_BITS), 1) & USED) != 0


def report_race(m: Worker, warp: Warp, code: Code, kind: int, pointer: int, data: int, rival: int) -> None:
    """Reports a race. A replay finds the other access, in any thread if its slot has been reused since."""
    fault = report(m, warp, code, FaultKind.RACE, 1, object_key(m, pointer), HOST_TARGET)
    history = history_of(m, slot_of(rival))
    is_latest = (rival >> PERIOD_SHIFT) >= history.first_period
    fault.pointer = pointer
    fault.data = data
    fault.size = code.size if code.access else 0
    fault.access = kind
    fault.distance = Distance.HOST_THREADS
    fault.other_block = history.thread if is_latest else -1
    fault.other_time = history.started if is_latest else 0


def check_range(
    m: Worker, warp: Warp, code: Code, kind: int, traits: int, pointer: int, data: int, size: int
) -> None:
    """Checks an access, word by word, and reports its first race."""
    allocation = allocation_of(m, pointer)
    if allocation.space != Space.STACK and (allocation.space != Space.HOST or allocation.link):
        return
    access = (
        (host_now(m).sequence << PERIOD_SHIFT) | (HostThread.at(m, warp.block).slot << SLOT_SHIFT) | traits
    )
    at = data
    is_reported = False
    while at < data + size:
        length = min(4 - (at & 3), data + size - at)
        own = ((1 << length) - 1) << (at & 3)
        rival = check_word(m, at, access | own)
        if rival and not is_reported:
            byte = (at & -4) + lowest(rival & own)
            report_race(m, warp, code, kind, pointer + byte - data, byte, rival)
            is_reported = True
        at += length


def check_instruction(m: Worker, warp: Warp, code: Code, kind: int, offset: int, size: int) -> None:
    """Checks a load, a store or an atomic update, with what it acquires before it and releases after it."""
    pointer = lane_pointer(m, 0) + offset
    data = resolve(m, warp, 0, pointer, size, READING)
    if data < 0:
        return
    if code.order and kind != Kind.WRITE:
        read_atomically(m, data, code.order)
    traits = (WRITES if kind != Kind.READ else 0) | (ATOMIC if code.order else 0)
    check_range(m, warp, code, kind, traits, pointer, data, size)
    if code.order and kind != Kind.READ:
        write_atomically(m, data, code.order, kind == Kind.ATOMIC)


@inline
def on_loaded(m: Worker, warp: Warp, code: Code, target: Target) -> None:
    if is_watching(m, target):
        check_instruction(m, warp, code, Kind.READ, 0, code.size)


@inline
def on_element_stored(
    m: Worker, warp: Warp, code: Code, row: int, mask: int, offset: int, size: Const, target: Target
) -> None:
    if is_watching(m, target):
        check_instruction(m, warp, code, Kind.WRITE, offset, size)


@inline
def on_atomic_begin(m: Worker, warp: Warp, code: Code, mask: int, target: Target) -> None:
    if is_watching(m, target):
        check_instruction(m, warp, code, Kind.ATOMIC, 0, code.size)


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
    if is_watching(m, target):
        check_range(m, warp, code, kind, WRITES if kind == Kind.WRITE else 0, pointer, data, size)


@inline
def on_fence(m: Worker, warp: Warp, code: Code, mask: int, target: Target) -> None:
    if is_watching(m, target):
        happens_before.fence(m, code.order)


def free_block(m: Worker, warp: Warp, code: Code, pointer: int) -> None:
    """Checks a `free` as a write of each word that has accesses, and forgets them."""
    allocation = allocation_of(m, pointer)
    at = allocation.data
    while at < allocation.data + allocation.size and allocation.space == Space.HOST:
        if not has_cells(m, at):
            at = (at | (PAGE - 1)) + 1
            continue
        if peek(m, cell_of(m, at)):
            if m.state.threads_concurrent:
                check_range(m, warp, code, Kind.WRITE, WRITES, pointer + at - allocation.data, at, 4)
            forget_word(m, at)
        at += 4


@inline
def on_free(m: Worker, warp: Warp, code: Code, pointer: int, target: Target) -> None:
    if target.on_host and m.state.thread_slots:
        free_block(m, warp, code, pointer)


def on_space_changed(m: Worker, address: int, size: int) -> None:
    """Clears the cells, which pass from one race checker to the other."""
    end = (address + size + 3) & -4
    while address < end:
        length = min(end, (address | (PAGE - 1)) + 1) - address
        if has_cells(m, address):
            fill_bytes(m, cell_of(m, address), 0, 2 * length)
            mark_cells_dirty(m, address)
        address += length


@inline
def remembers_slot(m: Worker, slot: int, task: StreamOperation) -> bool:
    return not happens_before.has_ended_before(
        m, slot, StreamOperation.at(m, task.address or host_now(m).address)
    )


@inline
def on_thread_start(m: Worker, thread: HostThread, task: StreamOperation) -> None:
    happens_before.begin_thread(m, thread, task)


@inline
def on_callback_queued(m: Worker) -> None:
    work_state(m).callbacks += 1
    happens_before.start_watching(m)


@inline
def on_callback_end(m: Worker, task: StreamOperation) -> None:
    happens_before.end_callback(m, task)


@inline
def on_host_waited(m: Worker) -> None:
    happens_before.stop_watching_if_alone(m)


@inline
def on_others_ended(m: Worker) -> None:
    happens_before.learn_ended(m)
