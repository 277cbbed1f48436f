"""The handlers of streams and events."""

from simtdbg.runtime.calls import ApiError, Call, Status, require, require_result, runtime_call
from simtdbg.runtime.cuda import queues
from simtdbg.runtime.cuda.device_output import flush_device_output
from simtdbg.runtime.state import LEGACY_TIMELINE, Event, HostCall, Record, Stream, Ticket

NON_BLOCKING = 1
DISABLE_TIMING, EVENT_FLAGS = 2, 7
LEAST_PRIORITY, GREATEST_PRIORITY = 0, -5


def _stream_work(call: Call, handle: int) -> list[Ticket]:
    timeline = queues.find_stream(call.state, handle).timeline
    queues.require_no_capture(call.state, timeline in call.state.captures)
    if timeline == LEGACY_TIMELINE:
        return queues.predecessors(call.state, timeline)
    return [call.state.timelines[timeline].last]


def _find_event(call: Call, handle: int) -> Event:
    if handle not in call.state.events:
        raise ApiError(Status.INVALID_RESOURCE_HANDLE, "the event was never created, or is destroyed")
    return call.state.events[handle]


def _poll(call: Call, tickets: list[Ticket]) -> Status:
    """Returns whether the work is done, as a status.

    Not being ready is no failure, so it sets no last error.
    """
    if not queues.finished(call.state, tickets):
        call.machine.yield_to_device()
        return Status.NOT_READY
    queues.wait_for(call, tickets)
    return Status.SUCCESS


@runtime_call("cudaDeviceSynchronize")
def synchronize_device(call: Call) -> None:
    queues.require_no_capture(call.state, call.state.captures)
    queues.wait_for_device(call)
    flush_device_output(call)


@runtime_call("cudaStreamCreate")
def create_stream(call: Call, result: int, flags: int, priority: int) -> None:
    require(flags in (0, NON_BLOCKING), f"{flags} is no flag of a stream")
    handle = call.state.new_handle()
    call.answer(result, "Q", handle)
    timeline = queues.new_timeline(call.state, blocking=not flags)
    call.state.streams[handle] = Stream(timeline, min(max(priority, GREATEST_PRIORITY), LEAST_PRIORITY))


@runtime_call("cudaStreamDestroy")
def destroy_stream(call: Call, handle: int) -> None:
    reason = "a default stream cannot be destroyed"
    require(handle > queues.NODE_HANDLE, reason, Status.INVALID_RESOURCE_HANDLE)
    call.state.captures.pop(queues.find_stream(call.state, handle).timeline, None)
    del call.state.streams[handle]


@runtime_call("cudaStreamSynchronize")
def synchronize_stream(call: Call, handle: int) -> None:
    queues.wait_for(call, _stream_work(call, handle))
    flush_device_output(call)


@runtime_call("cudaStreamAddCallback")
def wait_for_callback(call: Call, handle: int) -> None:
    timeline = queues.find_stream(call.state, handle).timeline
    queues.require_no_capture(call.state, timeline in call.state.captures)
    queues.wait_for(call, queues.predecessors(call.state, timeline))
    flush_device_output(call)


@runtime_call("cudaLaunchHostFunc")
def launch_host_function(call: Call, handle: int, function: int, data: int, due: int) -> None:
    timeline = queues.find_stream(call.state, handle).timeline
    require(function, "the function is null")
    if timeline in call.state.captures:
        queues.enqueue(call, timeline, HostCall(function, data), call.site, call.request.name)
    else:
        wait_for_callback(call, handle)
        call.store(due, "i", 1)


@runtime_call("cudaStreamQuery")
def query_stream(call: Call, handle: int) -> Status:
    return _poll(call, _stream_work(call, handle))


@runtime_call("cudaStreamGetFlags")
def get_stream_flags(call: Call, handle: int, result: int) -> None:
    timeline = queues.find_stream(call.state, handle).timeline
    call.answer(result, "I", 0 if call.state.timelines[timeline].blocking else NON_BLOCKING)


@runtime_call("cudaStreamGetPriority")
def get_stream_priority(call: Call, handle: int, result: int) -> None:
    call.answer(result, "i", queues.find_stream(call.state, handle).priority)


@runtime_call("cudaDeviceGetStreamPriorityRange")
def get_priority_range(call: Call, least: int, greatest: int) -> None:
    for pointer, priority in ((least, LEAST_PRIORITY), (greatest, GREATEST_PRIORITY)):
        if pointer:
            call.store(pointer, "i", priority)


@runtime_call("cudaStreamWaitEvent")
def wait_in_stream(call: Call, handle: int, event_handle: int) -> None:
    """Makes a stream wait for an event. Waiting for a captured event draws the stream into that capture."""
    timeline, event = queues.find_stream(call.state, handle).timeline, _find_event(call, event_handle)
    captures = call.state.captures
    if event.capture and any(capture.graph == event.capture.graph for capture in captures.values()):
        own = captures.get(timeline, event.capture)
        queues.require_no_capture(call.state, own.graph != event.capture.graph)
        captures[timeline] = own._replace(
            frontier=tuple(dict.fromkeys(own.frontier + event.capture.frontier))
        )
    else:
        queues.enqueue(call, timeline, None, call.site, call.request.name, after=[event.ticket])


@runtime_call("cudaEventCreate")
def create_event(call: Call, result: int, flags: int) -> None:
    require(0 <= flags <= EVENT_FLAGS, f"{flags} is no flag of an event")
    handle = call.state.new_handle()
    call.answer(result, "Q", handle)
    call.state.events[handle] = Event(timed=not flags & DISABLE_TIMING)


@runtime_call("cudaEventDestroy")
def destroy_event(call: Call, event: int) -> None:
    _find_event(call, event)
    del call.state.events[event]


@runtime_call("cudaEventRecord")
def record_event(call: Call, event: int, handle: int) -> None:
    _find_event(call, event)
    timeline = queues.find_stream(call.state, handle).timeline
    queues.enqueue(call, timeline, Record(event), call.site, call.request.name)


@runtime_call("cudaEventSynchronize")
def synchronize_event(call: Call, event: int) -> None:
    queues.wait_for(call, [_find_event(call, event).ticket])
    flush_device_output(call)


@runtime_call("cudaEventQuery")
def query_event(call: Call, event: int) -> Status:
    return _poll(call, [_find_event(call, event).ticket])


@runtime_call("cudaEventElapsedTime")
def get_elapsed_time(call: Call, result: int, first: int, second: int) -> None:
    require_result(result)
    start, end = _find_event(call, first), _find_event(call, second)
    for event in (start, end):
        require(event.ticket.serial, "an event was never recorded", Status.INVALID_RESOURCE_HANDLE)
        require(event.timed, "an event was created without timing", Status.INVALID_RESOURCE_HANDLE)
    if not queues.finished(call.state, (start.ticket, end.ticket)):
        call.machine.yield_to_device()
        raise ApiError(Status.NOT_READY, "an event has not happened yet; call cudaEventSynchronize first")
    call.store(result, "f", (end.nanoseconds - start.nanoseconds) / 1e6)
