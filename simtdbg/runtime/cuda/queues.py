"""The queues of the device's work: what each entry waits for, and what happens when it can start."""

from collections.abc import Iterable
from heapq import heappop, heappush

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import LaunchRequest
from simtdbg.runtime.calls import ApiError, Context, Status, Wait
from simtdbg.runtime.state import (
    LEGACY_STRAND,
    Action,
    Child,
    Copy,
    Fill,
    Launch,
    Node,
    Record,
    State,
    Strand,
    Stream,
    Ticket,
    Work,
)

MAX_STREAMS = 4096
QUEUE_DEPTH = 1024  # the host waits when this much work is unfinished, as it does with a real driver
LEGACY_HANDLES = (0, 1)
PER_THREAD_HANDLE, NODE_HANDLE = 2, 3  # these two streams are made when first used


def find_stream(state: State, handle: int) -> Stream:
    if handle in LEGACY_HANDLES:
        return Stream(LEGACY_STRAND)
    if handle in (PER_THREAD_HANDLE, NODE_HANDLE) and handle not in state.streams:
        state.streams[handle] = Stream(new_strand(state, blocking=True))
    if handle not in state.streams:
        raise ApiError(Status.INVALID_RESOURCE_HANDLE, "the stream was never created, or is destroyed")
    return state.streams[handle]


def new_strand(state: State, blocking: bool) -> int:
    """Returns a queue for a new stream, reusing that of a destroyed stream whose work is done."""
    if len(state.streams) >= MAX_STREAMS:
        raise UnsupportedError(f"more than {MAX_STREAMS:,} streams at once")
    taken = {LEGACY_STRAND, *state.queues, *(stream.strand for stream in state.streams.values())}
    free = (
        number for number, old in state.strands.items() if number not in taken and old.blocking == blocking
    )
    strand = next(free, len(state.strands) + 1)
    state.strands.setdefault(strand, Strand(blocking))
    return strand


def predecessors(state: State, strand: int) -> list[Ticket]:
    """Returns the work that a queue's next entry follows.

    The default stream alternates with blocking ones.
    """
    own = state.strands[strand]
    if strand == LEGACY_STRAND:
        # Its own last work follows all that is older.
        return [one.last for one in state.strands.values() if one.blocking and one.last >= own.last]
    return [own.last, state.strands[LEGACY_STRAND].last] if own.blocking else [own.last]


def finished(state: State, tickets: Iterable[Ticket]) -> bool:
    return not any(ticket.serial in state.unfinished for ticket in tickets)


def wait_for(context: Context, tickets: list[Ticket]) -> None:
    """Makes the host wait until this work is done, and tells the race checker that it has."""
    if not finished(context.state, tickets):
        raise Wait
    for ticket in tickets:
        if ticket.operation:
            context.machine.ordering.host_waited(ticket.operation)


def wait_for_device(context: Context) -> None:
    wait_for(context, [strand.last for strand in context.state.strands.values()])


def require_no_capture(
    state: State, captured: object, status: Status = Status.STREAM_CAPTURE_UNSUPPORTED
) -> None:
    if captured:
        state.captures = {strand: old._replace(valid=False) for strand, old in state.captures.items()}
        raise ApiError(status, "it is not allowed while a stream is being captured")


def wait_for_room(state: State) -> None:
    if len(state.unfinished) >= QUEUE_DEPTH:
        raise Wait


def enqueue(
    context: Context,
    strand: int,
    action: Action,
    site: int,
    label: str,
    *,
    after: Iterable[Ticket] = (),
    owned: int = 0,
    awaited: bool = False,
) -> None:
    """Adds work, and starts it if it can start. If `awaited`, the host waits until it is done."""
    state, ordering = context.state, context.machine.ordering
    if strand in state.captures:
        _capture(state, strand, action, site, label)
        return
    if strand == LEGACY_STRAND:
        blocking = any(state.strands[other].blocking for other in state.captures)
        require_no_capture(state, blocking, Status.STREAM_CAPTURE_IMPLICIT)
    earlier = (*predecessors(state, strand), *after)
    if awaited and not finished(state, earlier):
        raise Wait
    state.serials += 1
    operations = [ticket.operation for ticket in earlier]
    ticket = Ticket(state.serials, ordering.submit(strand, operations, site, label))
    if awaited:
        ordering.host_waited(ticket.operation)
    state.strands[strand] = state.strands[strand]._replace(last=ticket)
    state.unfinished.add(ticket.serial)
    state.queues[strand] = (*state.queues.get(strand, ()), Work(action, ticket, earlier, site, owned))
    if isinstance(action, Record):
        state.events[action.event] = state.events[action.event]._replace(ticket=ticket, capture=None)
    if len(state.queues[strand]) == 1:
        _advance(context, [strand])


def _capture(state: State, strand: int, action: Action, site: int, label: str) -> None:
    capture = state.captures[strand]
    if isinstance(action, Record):
        state.events[action.event] = state.events[action.event]._replace(capture=capture)
    elif action:
        node = Node(state.new_handle(), action, capture.frontier, site, label)
        state.graphs[capture.graph] += (node,)
        state.captures[strand] = capture._replace(frontier=(node.handle,))


def finish_launch(context: Context, number: int) -> None:
    """Ends a launch.

    Its children then run one by one, with their descendants, and only then is it complete.
    """
    state = context.state
    strand = state.running.pop(number)
    earlier: list[Child] = []
    if strand in state.descendants:
        done, *earlier = state.descendants.pop(strand)
        context.machine.memory.free(done.request.arguments)
    if line := (*sorted(state.children.pop(number, ()), key=lambda child: child.tail), *earlier):
        state.descendants[strand] = line
        _start_child(context, strand, line[0].request)
    else:
        _retire(context, strand)
        _advance(context, state.queues.keys() - state.running.values())


def _start_child(context: Context, strand: int, request: LaunchRequest) -> None:
    state, ordering = context.state, context.machine.ordering
    operation = ordering.submit(strand, (), request.site, request.kernel.function.name)
    queued = (work.ticket.operation for queue in state.queues.values() for work in queue)
    ordering.put_before(operation, queued, state.queues[strand][0].ticket.operation)
    last = state.strands[strand].last._replace(operation=operation)
    state.strands[strand] = state.strands[strand]._replace(last=last)
    state.running[context.machine.launch(request._replace(operation=operation))] = strand


def _advance(context: Context, strands: Iterable[int]) -> None:
    """Starts all that can start in these queues. Work waits only for older work, so one pass is enough."""
    state, machine = context.state, context.machine
    heads = sorted((state.queues[strand][0].ticket, strand) for strand in strands)
    while heads:
        _, strand = heappop(heads)
        work = state.queues[strand][0]
        if not isinstance(work.action, Launch):
            if finished(state, work.after):
                _perform(context, work)
                machine.ordering.finish(work.ticket.operation)
                _retire(context, strand)
                if strand in state.queues:
                    heappush(heads, (state.queues[strand][0].ticket, strand))
        elif len(state.running) < machine.device.concurrent_kernels and finished(state, work.after):
            request = work.action.request._replace(operation=work.ticket.operation, site=work.site)
            state.running[machine.launch(request)] = strand


def _retire(context: Context, strand: int) -> None:
    state = context.state
    work, rest = state.queues[strand][0], state.queues[strand][1:]
    if rest:
        state.queues[strand] = rest
    else:
        del state.queues[strand]
    state.unfinished.remove(work.ticket.serial)
    if work.owned:
        context.machine.memory.free(work.owned, work.site, work.ticket.operation)


def _perform(context: Context, work: Work) -> None:
    action, state = work.action, context.state
    if isinstance(action, Record):
        event = state.events.get(action.event)
        if event and event.ticket == work.ticket:
            state.events[action.event] = event._replace(nanoseconds=context.nanoseconds())
    elif isinstance(action, Copy | Fill):
        transfer(context, action, work.site, work.ticket.operation)


def transfer(context: Context, action: Copy | Fill, site: int, operation: int = 0) -> None:
    """Carries out a copy or a fill, and advances the clock by the time that it takes."""
    memory, extent = context.machine.memory.accessor(operation, site), action.extent
    width, height, target = extent.width, extent.height, action.target
    for depth in range(extent.depth):
        to = target.pointer + depth * target.slice_pitch
        if isinstance(action, Copy):
            source, source_pitch, slice_pitch = action.source
            memory.copy_rows(to, target.pitch, source + depth * slice_pitch, source_pitch, width, height)
        else:
            memory.fill_rows(to, target.pitch, action.byte, width, height)
    gigabytes_per_second = context.machine.device.global_memory.gigabytes_per_second
    size = extent.width * extent.height * extent.depth
    context.state.skipped_nanoseconds += int(size / gigabytes_per_second)
