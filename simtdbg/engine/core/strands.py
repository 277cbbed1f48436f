"""The order between the host and the streams, by vector clocks. The host is strand 0."""

from simtdbg.engine.core.chunks import take_record
from simtdbg.engine.core.layout import STRANDS
from simtdbg.engine.core.pages import touch, touch_range
from simtdbg.engine.core.records import Block, Core, Operation, Warp
from simtdbg.pynative.subset import WORD, Record, inline, peek, poke

MAX_SERIAL = (1 << 23) - 2  # that a summary can hold


class Strand(Record):
    latest: int
    unfinished: int  # the first of its operations that is


@inline
def strand_at(m: Core, number: int) -> Strand:
    return Strand.at(m, STRANDS + number * Strand.SIZE)


@inline
def tick_known(m: Core, operation: Operation, strand: int) -> int:
    """The last operation of a strand that is ordered before this one."""
    return peek(m, operation.address + Operation.SIZE + WORD * strand) if strand < operation.clock_size else 0


@inline
def precedes(m: Core, earlier: Operation, later: Operation) -> bool:
    return tick_known(m, later, earlier.strand) >= earlier.tick


def order_after(m: Core, later: Operation, earlier: Operation) -> None:
    for strand in range(later.clock_size):
        known = earlier.tick if strand == earlier.strand else tick_known(m, earlier, strand)
        poke(m, later.address + Operation.SIZE + WORD * strand, max(known, tick_known(m, later, strand)))
    touch_range(m, later.address, Operation.SIZE + WORD * later.clock_size)


def extend_strand(m: Core, number: int) -> Operation:
    operation = Operation.at(m, take_record(m, Operation.SIZE + WORD * m.strand_count))
    strand = strand_at(m, number)
    operation.strand = number
    operation.clock_size = m.strand_count
    operation.launch = -1
    operation.tick = 1
    if strand.latest:
        previous = Operation.at(m, strand.latest)
        operation.tick = previous.tick + 1
        order_after(m, operation, previous)
        previous.next_in_strand = operation.address
        touch(m, previous.address)
    strand.latest = operation.address
    return operation


@inline
def host_now(m: Core) -> Operation:
    return Operation.at(m, strand_at(m, 0).latest)


def next_host_operation(m: Core) -> None:
    operation = extend_strand(m, 0)
    operation.finished = 1
    if m.host:
        block = Block.at(m, Warp.at(m, m.host).block)
        block.operation = operation.address
        block.serial = 0  # taken at its first access that matters
        touch(m, block.address)


def submit(m: Core, number: int, site: int) -> int:
    m.strand_count = max(m.strand_count, number + 1)
    operation = extend_strand(m, number)
    operation.site = site
    order_after(m, operation, host_now(m))
    strand = strand_at(m, number)
    if not strand.unfinished:
        strand.unfinished = operation.address
    next_host_operation(m)
    m.host_outstanding = 1
    return operation.address


def finish(m: Core, operation: Operation) -> None:
    operation.finished = 1
    touch(m, operation.address)
    strand = strand_at(m, operation.strand)
    while strand.unfinished and Operation.at(m, strand.unfinished).finished:
        strand.unfinished = Operation.at(m, strand.unfinished).next_in_strand


def host_waited(m: Core, operation: Operation) -> None:
    order_after(m, host_now(m), operation)
    m.host_outstanding = 0
    for number in range(1, m.strand_count):
        latest = strand_at(m, number).latest
        if latest and not precedes(m, Operation.at(m, latest), host_now(m)):
            m.host_outstanding = 1


def start(m: Core, operation: Operation, serials: int) -> None:
    """Gives it the serials by which race cells name it."""
    operation.first_serial = m.next_serial
    operation.serials = serials
    operation.start_time = m.time
    touch(m, operation.address)
    m.next_serial += serials
    operation.previous_started = m.newest_operation
    if m.oldest_operation:
        Operation.at(m, m.newest_operation).next_started = operation.address
        touch(m, m.newest_operation)
    else:
        m.oldest_operation = operation.address
    m.newest_operation = operation.address


@inline
def has_serial(operation: Operation, serial: int) -> bool:
    return operation.first_serial <= serial < operation.first_serial + operation.serials


def operation_with(m: Core, serial: int) -> Operation:
    """The serial is not below the floor."""
    is_recent = m.next_serial - serial < serial - m.floor
    operation = Operation.at(m, m.newest_operation if is_recent else m.oldest_operation)
    while serial < operation.first_serial:
        operation = Operation.at(m, operation.previous_started)
    while serial >= operation.first_serial + operation.serials:
        operation = Operation.at(m, operation.next_started)
    return operation


def is_past(m: Core, operation: Operation) -> bool:
    """Whether all else that can still happen is ordered after it.

    A host that is waiting will wake after some unfinished operation, and so after this one.
    """
    if not (operation.strand == 0 or not m.host or m.host_waiting or precedes(m, operation, host_now(m))):
        return False
    for number in range(1, m.strand_count):
        other = strand_at(m, number).unfinished
        if other and other != operation.address and not precedes(m, operation, Operation.at(m, other)):
            return False
    return True
