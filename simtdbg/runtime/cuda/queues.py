"""The queues of the device's work: what each entry waits for, and what happens when it can start."""

from collections.abc import Iterable
from heapq import heappop, heappush

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import LaunchRequest
from simtdbg.runtime.calls import ApiError, Context, Status, Wait
from simtdbg.runtime.state import (
    LEGACY_TIMELINE,
    Action,
    Child,
    Copy,
    Fill,
    Launch,
    Node,
    Record,
    State,
    Stream,
    Ticket,
    Timeline,
    Work,
)

MAX_STREAMS = 4096
QUEUE_DEPTH = 1024  # the host waits when this much work is unfinished, as it does with a real driver
LEGACY_HANDLES = (0, 1)
PER_THREAD_HANDLE, NODE_HANDLE = 2, 3  # these two streams are made when first used


def find_stream(state: State, handle: int) -> Stream:
    if handle in LEGACY_HANDLES:
        return Stream(LEGACY_TIMELINE)
    if handle in (PER_THREAD_HANDLE, NODE_HANDLE) and handle not in state.streams:
        state.streams[handle] = Stream(new_timeline(state, blocking=True))
    if handle not in state.streams:
        raise ApiError(Status.INVALID_RESOURCE_HANDLE, "the stream was never created, or is destroyed")
    return state.streams[handle]


def new_timeline(state: State, blocking: bool) -> int:
    """Returns a queue for a new stream, reusing that of a destroyed stream whose work is done."""
    if len(state.streams) >= MAX_STREAMS:
        raise UnsupportedError(f"more than {MAX_STREAMS:,} streams at once")
    taken = {LEGACY_TIMELINE, *state.queues, *(stream.timeline for stream in state.streams.values())}
    free = (
        number for number, old in state.timelines.items() if number not in taken and old.blocking == blocking
    )
    timeline = next(free, len(state.timelines) + 1)
    state.timelines.setdefault(timeline, Timeline(blocking))
    return timeline


def predecessors(state: State, timeline: int) -> list[Ticket]:
    """Returns the work that a queue's next entry follows.

    The default stream alternates with blocking ones.
    """
    own = state.timelines[timeline]
    if timeline == LEGACY_TIMELINE:
        # Its own last work follows all that is older.
        return [one.last for one in state.timelines.values() if one.blocking and one.last >= own.last]
    return [own.last, state.timelines[LEGACY_TIMELINE].last] if own.blocking else [own.last]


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
    wait_for(context, [timeline.last for timeline in context.state.timelines.values()])


def require_no_capture(
    state: State, captured: object, status: Status = Status.STREAM_CAPTURE_UNSUPPORTED
) -> None:
    if captured:
        state.captures = {timeline: old._replace(valid=False) for timeline, old in state.captures.items()}
        raise ApiError(status, "it is not allowed while a stream is being captured")


def wait_for_room(state: State) -> None:
    if len(state.unfinished) >= QUEUE_DEPTH:
        raise Wait


def enqueue(
    context: Context,
    timeline: int,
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
    if timeline in state.captures:
        _capture(state, timeline, action, site, label)
        return
    if timeline == LEGACY_TIMELINE:
        blocking = any(state.timelines[other].blocking for other in state.captures)
        require_no_capture(state, blocking, Status.STREAM_CAPTURE_IMPLICIT)
    earlier = (*predecessors(state, timeline), *after)
    if awaited and not finished(state, earlier):
        raise Wait
    state.serials += 1
    operations = [ticket.operation for ticket in earlier]
    ticket = Ticket(state.serials, ordering.submit(timeline, operations, site, label))
    if awaited:
        ordering.host_waited(ticket.operation)
    state.timelines[timeline] = state.timelines[timeline]._replace(last=ticket)
    state.unfinished.add(ticket.serial)
    state.queues[timeline] = (*state.queues.get(timeline, ()), Work(action, ticket, earlier, site, owned))
    if isinstance(action, Record):
        state.events[action.event] = state.events[action.event]._replace(ticket=ticket, capture=None)
    if len(state.queues[timeline]) == 1:
        _advance(context, [timeline])


def _capture(state: State, timeline: int, action: Action, site: int, label: str) -> None:
    capture = state.captures[timeline]
    if isinstance(action, Record):
        state.events[action.event] = state.events[action.event]._replace(capture=capture)
    elif action:
        node = Node(state.new_handle(), action, capture.frontier, site, label)
        state.graphs[capture.graph] += (node,)
        state.captures[timeline] = capture._replace(frontier=(node.handle,))


def finish_launch(context: Context, number: int) -> None:
    """Ends a launch.

    Its children then run one by one, with their descendants, and only then is it complete.
    """
    state = context.state
    timeline = state.running.pop(number)
    earlier: list[Child] = []
    if timeline in state.descendants:
        done, *earlier = state.descendants.pop(timeline)
        context.machine.memory.free(done.request.arguments)
    if line := (*sorted(state.children.pop(number, ()), key=lambda child: child.tail), *earlier):
        state.descendants[timeline] = line
        _start_child(context, timeline, line[0].request)
    else:
        _retire(context, timeline)
        _advance(context, state.queues.keys() - state.running.values())


def _start_child(context: Context, timeline: int, request: LaunchRequest) -> None:
    state, ordering = context.state, context.machine.ordering
    operation = ordering.submit(timeline, (), request.site, request.kernel.function.name)
    queued = (work.ticket.operation for queue in state.queues.values() for work in queue)
    ordering.put_before(operation, queued, state.queues[timeline][0].ticket.operation)
    last = state.timelines[timeline].last._replace(operation=operation)
    state.timelines[timeline] = state.timelines[timeline]._replace(last=last)
    state.running[context.machine.launch(request._replace(operation=operation))] = timeline


def _advance(context: Context, timelines: Iterable[int]) -> None:
    """Starts all that can start in these queues. Work waits only for older work, so one pass is enough."""
    state, machine = context.state, context.machine
    heads = sorted((state.queues[timeline][0].ticket, timeline) for timeline in timelines)
    while heads:
        _, timeline = heappop(heads)
        work = state.queues[timeline][0]
        if not isinstance(work.action, Launch):
            if finished(state, work.after):
                _perform(context, work)
                machine.ordering.finish(work.ticket.operation)
                _retire(context, timeline)
                if timeline in state.queues:
                    heappush(heads, (state.queues[timeline][0].ticket, timeline))
        elif len(state.running) < machine.device.concurrent_kernels and finished(state, work.after):
            request = work.action.request._replace(operation=work.ticket.operation, site=work.site)
            state.running[machine.launch(request)] = timeline


def _retire(context: Context, timeline: int) -> None:
    state = context.state
    work, rest = state.queues[timeline][0], state.queues[timeline][1:]
    if rest:
        state.queues[timeline] = rest
    else:
        del state.queues[timeline]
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
