"""Orders the work of the host and the streams, by vector clocks. The race checker reads them.

A timeline is a sequence of operations, and one component of a clock. Each stream has one, and the host has
timeline 0.
"""

from simtdbg.engine.core.memory.chunks import take_record
from simtdbg.engine.core.state.dirty_pages import mark_dirty, mark_range_dirty
from simtdbg.engine.core.state.layout import TIMELINES
from simtdbg.engine.core.state.records import Block, StreamOperation, Warp, Worker
from simtdbg.pynative.subset import WORD, Record, inline, peek, poke

MAX_SERIAL = (1 << 23) - 2  # the highest that a race cell's summary can hold


class Timeline(Record):
    """The operations of one stream, or of the host."""

    latest: int
    unfinished: int  # its first operation that has not finished


@inline
def timeline_at(m: Worker, number: int) -> Timeline:
    return Timeline.at(m, TIMELINES + number * Timeline.SIZE)


@inline
def clock_component(m: Worker, operation: StreamOperation, timeline: int) -> int:
    """Returns the number of the last operation of a timeline that is ordered before this one."""
    return (
        peek(m, operation.address + StreamOperation.SIZE + WORD * timeline)
        if timeline < operation.clock_size
        else 0
    )


@inline
def precedes(m: Worker, earlier: StreamOperation, later: StreamOperation) -> bool:
    """Returns whether one operation is ordered before another."""
    return clock_component(m, later, earlier.timeline) >= earlier.sequence


def order_after(m: Worker, later: StreamOperation, earlier: StreamOperation) -> None:
    """Orders an operation after another, and after all that precedes that."""
    for timeline in range(later.clock_size):
        known = earlier.sequence if timeline == earlier.timeline else clock_component(m, earlier, timeline)
        poke(
            m,
            later.address + StreamOperation.SIZE + WORD * timeline,
            max(known, clock_component(m, later, timeline)),
        )
    mark_range_dirty(m, later.address, StreamOperation.SIZE + WORD * later.clock_size)


def extend_timeline(m: Worker, number: int) -> StreamOperation:
    """Returns a new operation at the end of a timeline."""
    operation = StreamOperation.at(m, take_record(m, StreamOperation.SIZE + WORD * m.state.timeline_count))
    timeline = timeline_at(m, number)
    operation.timeline = number
    operation.clock_size = m.state.timeline_count
    operation.launch = -1
    operation.sequence = 1
    if timeline.latest:
        previous = StreamOperation.at(m, timeline.latest)
        operation.sequence = previous.sequence + 1
        order_after(m, operation, previous)
        previous.next_in_timeline = operation.address
        mark_dirty(m, previous.address)
    timeline.latest = operation.address
    return operation


@inline
def host_now(m: Worker) -> StreamOperation:
    """Returns the operation that stands for what the host is doing."""
    return StreamOperation.at(m, timeline_at(m, 0).latest)


def next_host_operation(m: Worker) -> None:
    """Starts a new operation of the host, which is not ordered before the work queued so far."""
    operation = extend_timeline(m, 0)
    operation.finished = 1
    if m.state.host:
        block = Block.at(m, Warp.at(m, m.state.host).block)
        block.operation = operation.address
        block.serial = 0  # taken at its first access that matters
        mark_dirty(m, block.address)


def submit(m: Worker, number: int, site: int) -> int:
    """Returns a new operation of a stream, ordered after all that the host has done."""
    m.state.timeline_count = max(m.state.timeline_count, number + 1)
    operation = extend_timeline(m, number)
    operation.site = site
    order_after(m, operation, host_now(m))
    timeline = timeline_at(m, number)
    if not timeline.unfinished:
        timeline.unfinished = operation.address
    next_host_operation(m)
    m.state.host_outstanding = 1
    return operation.address


def finish(m: Worker, operation: StreamOperation) -> None:
    operation.finished = 1
    mark_dirty(m, operation.address)
    timeline = timeline_at(m, operation.timeline)
    while timeline.unfinished and StreamOperation.at(m, timeline.unfinished).finished:
        timeline.unfinished = StreamOperation.at(m, timeline.unfinished).next_in_timeline


def host_waited(m: Worker, operation: StreamOperation) -> None:
    """Orders all that the host does from now on after this operation."""
    order_after(m, host_now(m), operation)
    m.state.host_outstanding = 0
    for number in range(1, m.state.timeline_count):
        latest = timeline_at(m, number).latest
        if latest and not precedes(m, StreamOperation.at(m, latest), host_now(m)):
            m.state.host_outstanding = 1


def start(m: Worker, operation: StreamOperation, serials: int) -> None:
    """Gives an operation the serials by which race cells name its blocks."""
    operation.first_serial = m.state.next_serial
    operation.serials = serials
    operation.start_time = m.time
    mark_dirty(m, operation.address)
    m.state.next_serial += serials
    operation.previous_started = m.state.newest_operation
    if m.state.oldest_operation:
        StreamOperation.at(m, m.state.newest_operation).next_started = operation.address
        mark_dirty(m, m.state.newest_operation)
    else:
        m.state.oldest_operation = operation.address
    m.state.newest_operation = operation.address


@inline
def has_serial(operation: StreamOperation, serial: int) -> bool:
    return operation.first_serial <= serial < operation.first_serial + operation.serials


def operation_with(m: Worker, serial: int) -> StreamOperation:
    """Returns the operation that has this serial, which must not be below the low-water mark."""
    is_recent = m.state.next_serial - serial < serial - m.state.low_water
    operation = StreamOperation.at(m, m.state.newest_operation if is_recent else m.state.oldest_operation)
    while serial < operation.first_serial:
        operation = StreamOperation.at(m, operation.previous_started)
    while serial >= operation.first_serial + operation.serials:
        operation = StreamOperation.at(m, operation.next_started)
    return operation


def is_past(m: Worker, operation: StreamOperation) -> bool:
    """Returns whether all else that can still happen is ordered after this operation.

    A host that is waiting will wake after some unfinished operation, and so after this one.
    """
    if not (
        operation.timeline == 0
        or not m.state.host
        or m.state.host_waiting
        or precedes(m, operation, host_now(m))
    ):
        return False
    for number in range(1, m.state.timeline_count):
        other = timeline_at(m, number).unfinished
        if other and other != operation.address and not precedes(m, operation, StreamOperation.at(m, other)):
            return False
    return True
