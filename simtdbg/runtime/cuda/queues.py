"""Puts the program's work into the engine's work graph, and carries out each task when it is ready."""

import math
from collections.abc import Collection, Iterable

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import MAX_GPUS, FaultKind, Route, Transfer, WorkId
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import ApiError, Context, Status, Wait
from simtdbg.runtime.cuda import callbacks, capture
from simtdbg.runtime.cuda.pools import pool_records
from simtdbg.runtime.state import (
    Action,
    Allocate,
    Allocation,
    Box,
    Computation,
    Copy,
    Extent,
    Fill,
    Free,
    GraphAllocation,
    HostCall,
    Launch,
    Step,
    Stream,
    Task,
)

MAX_STREAMS = 4096
LEGACY_HANDLE = 1
PER_THREAD_HANDLE, NODE_HANDLE = 2, 3  # these two streams are made when first used
NODE_KEYS = 1 << 48  # how far below those of the per-thread streams


def is_legacy(context: Context, handle: int) -> bool:
    return handle == LEGACY_HANDLE or (handle == 0 and not context.state.per_thread_streams)


def default_stream(context: Context, gpu: int) -> Stream:
    return Stream(context.machine.work.default_streams[gpu], gpu)


def is_default(context: Context, stream: Stream) -> bool:
    return stream.record == context.machine.work.default_streams[stream.gpu]


def find_stream(context: Context, handle: int) -> Stream:
    """Returns a stream. The default ones are those of the current device."""
    streams = context.state.streams
    if is_legacy(context, handle):
        return default_stream(context, context.gpu)
    key = handle = handle or PER_THREAD_HANDLE
    if handle in (PER_THREAD_HANDLE, NODE_HANDLE):
        key = per_thread_key(context, context.gpu) - (NODE_KEYS if handle == NODE_HANDLE else 0)
        if key not in streams:
            streams[key] = new_stream(context, blocking=handle == PER_THREAD_HANDLE)
    if key not in streams:
        raise ApiError(Status.INVALID_RESOURCE_HANDLE, "the stream was never created, or is destroyed")
    return streams[key]


def per_thread_key(context: Context, gpu: int) -> int:
    """Returns the key of the calling thread's `cudaStreamPerThread`, which no handle can equal."""
    return -1 - context.machine.threads.current.linear * MAX_GPUS - gpu


def new_stream(context: Context, blocking: bool) -> Stream:
    if len(context.state.streams) >= MAX_STREAMS:
        raise UnsupportedError(f"more than {MAX_STREAMS:,} streams at once")
    return Stream(context.machine.work.new_stream(blocking, context.gpu), context.gpu, blocking)


def forget_stream(context: Context, key: int) -> None:
    stream = context.state.streams.pop(key)
    if context.gpus > 1:
        context.state.destroyed_streams.add(stream)


def may_cache(context: Context) -> bool:
    """Returns whether the core may answer further calls like this one. It knows of no current device."""
    return context.gpus == 1


def is_captured(context: Context, stream: Stream) -> bool:
    """Returns whether a stream's work goes into a graph.

    Fails if it is the default stream, and cannot be used.
    """
    if is_default(context, stream):
        capture.forbid_default_stream(context.state, stream.gpu)
    return stream.record in context.state.captures


def wait_for_all(context: Context) -> None:
    if not context.machine.work.wait_for_all():
        raise Wait
    context.machine.clock.wait_for_device()
    context.state.destroyed_streams.clear()


def wait_for(context: Context, work: Iterable[WorkId]) -> None:
    """Makes the host wait until this work is done, which orders the host after it."""
    if not context.machine.work.wait_for(work):
        raise Wait


def wait_for_devices(context: Context, gpus: Collection[int]) -> None:
    """Makes the host wait for all streams of some devices, and orders it after no others."""
    if len(gpus) == context.gpus:
        return wait_for_all(context)
    state, machine = context.state, context.machine
    streams = [default_stream(context, gpu) for gpu in gpus]
    streams += [
        each for each in (*state.streams.values(), *sorted(state.destroyed_streams)) if each.gpu in gpus
    ]
    wait_for(context, [work for each in streams for work in machine.work.last_in(each.record)])
    for each in streams:
        machine.clock.wait_for_stream(each.record)
    state.destroyed_streams.difference_update(streams)
    return None


def wait_for_room(context: Context) -> None:
    """Makes the host wait while the queue is full, as a real driver does. That orders nothing."""
    state, machine = context.state, context.machine
    if not machine.work.has_room():
        one_stream = len(state.streams) <= 1 and all(each.blocking for each in state.streams.values())
        shares_memory = state.host_visible or any(state.registered.values()) or machine.linker.has_managed
        may_overlap = context.gpus > 1 or state.has_dependent_launches
        machine.work.wait_for_room(is_isolated=one_stream and not shares_memory and not may_overlap)
        raise Wait


def enqueue(
    context: Context,
    stream: Stream,
    action: Action,
    site: int,
    label: str,
    *,
    staging: int = 0,
    awaited: bool = False,
) -> None:
    """Adds work to a stream or to its capture. If it is `awaited`, the host waits until it is done."""
    if is_captured(context, stream):
        capture.add_node(context.state, stream, action, site, label)
        return
    if awaited and not context.machine.work.wait_for_stream(stream.record, for_next=True):
        raise Wait
    work = submit(context, stream.record, Task(action, site, staging), label, ())
    if awaited:
        context.machine.work.order_host_after(work)
    run_ready(context)
    if awaited:
        context.machine.clock.wait_for_stream(stream.record)


def submit(
    context: Context, stream: int | None, task: Task, label: str, after: Iterable[WorkId], graph: int = 0
) -> WorkId:
    """Adds an operation to the work graph, as a node of `graph` if that is given. Call `run_ready` next."""
    state, machine, action = context.state, context.machine, task.action
    if action is None:
        return machine.work.submit_marker(stream, after)
    if isinstance(action, Launch):
        domains = pool_records.domains_of(context, action.request.gpu)
        request = action.request._replace(domains=domains, graph=graph)
        source = machine.memory.static_address(request.arguments)
        return machine.launches.submit(request, source, stream, after)
    if machine.work.graphs.get(task.site, 0) != graph:
        machine.work.graphs[task.site] = graph
    by_core = machine.work.by_host and not task.staging
    if isinstance(action, Copy | Fill) and by_core and (simple := _as_transfer(action)):
        work = machine.work.submit_transfer(stream, after, task.site, label, simple)
    else:
        add = machine.work.submit_callback if isinstance(action, HostCall) else machine.work.submit_task
        work = add(stream, after, task.site, label)
        state.tasks[work.id] = task
    if isinstance(action, Copy | Fill) and machine.clock.is_timing:
        machine.clock.set_transfer(work, _route(context, action), math.prod(action.extent))
    elif isinstance(action, Computation) and machine.clock.is_timing:
        machine.clock.set_transfer(work, Route.LIBRARY, action.nanoseconds)
    return work


def _byte_of(action: Fill) -> int | None:
    """Returns the byte that a fill writes, unless its value has several different ones."""
    first, *others = set(action.value.to_bytes(action.element, "little"))
    return None if others else first


def _as_transfer(action: Copy | Fill) -> Transfer | None:
    """Returns a copy or a fill in the form that the core takes, if it has that form."""
    source = _byte_of(action) if isinstance(action, Fill) else action.source.pointer
    if source is None:
        return None
    simple = Transfer(action.target.pointer, source, action.extent.width, isinstance(action, Fill))
    return simple if action.extent[1:] == (1, 1) and simple.length and not max(simple) >> 63 else None


def _task_of(context: Context, work: WorkId) -> Task:
    if work.id in context.state.tasks:
        return context.state.tasks.pop(work.id)
    (target, source, size, fills), site = context.machine.work.transfer_of(work)
    return Task(
        Fill(Box(target), source, Extent(size)) if fills else Copy(Box(target), Box(source), Extent(size)),
        site,
    )


def cache_transfer(
    context: Context, stream: Stream, action: Copy | Fill, spaces: list[Space], awaited: bool
) -> None:
    """Lets the core answer further calls like the one that has just queued this."""
    if may_cache(context):
        route = _route(context, action) if context.machine.clock.is_timing else Route.NONE
        context.machine.calls.add_transfer(spaces, stream.record, awaited, route)


def gpus_of(context: Context, action: Copy) -> set[int]:
    """Returns the devices whose own memory a copy uses, if there are several devices."""
    regions = (
        [context.machine.memory.find(each.pointer) for each in (action.target, action.source)]
        if context.gpus > 1
        else []
    )
    return {region.gpu for region in regions if region and region.gpu is not None}


def _route(context: Context, action: Copy | Fill) -> Route:
    """Returns the way that a transfer's bytes take. Managed memory is taken to be on the device."""

    def is_on_device(pointer: int) -> bool:
        region = context.machine.memory.find(pointer)
        return region is not None and region.space in (Space.GLOBAL, Space.CONSTANT, Space.MANAGED)

    def is_pinned(pointer: int) -> bool:
        region = context.machine.memory.find(pointer)
        return region is not None and region.space is Space.PINNED

    if isinstance(action, Fill):
        return Route.FILL
    target, source = action.target.pointer, action.source.pointer
    match is_on_device(source), is_on_device(target):
        case True, True:  # between two devices, the bytes take the link
            return Route.DOWNLOAD if len(gpus_of(context, action)) > 1 else Route.DEVICE_COPY
        case False, True:
            return Route.UPLOAD if is_pinned(source) else Route.PAGEABLE_UPLOAD
        case True, False:
            return Route.DOWNLOAD if is_pinned(target) else Route.PAGEABLE_DOWNLOAD
    return Route.HOST_COPY


def run_ready(context: Context) -> None:
    """Carries out every task that waits for nothing, and begins the launches and callbacks that can."""
    machine = context.machine
    while work := machine.work.next_task():
        action, site, staging = _task_of(context, work)
        if isinstance(action, HostCall):
            context.state.ready_callbacks[work] = action
            continue
        _perform(context, action, site, work)
        if staging:
            machine.memory.free(staging, site)
        machine.work.finish(work)
    while context.state.freed_when_idle and not machine.work.unfinished:
        machine.memory.free(*context.state.freed_when_idle.popitem())
    callbacks.start_ready(context)
    machine.launches.begin_ready()


def _perform(context: Context, action: Action, site: int, work: WorkId) -> None:
    state = context.state
    match action:
        case Copy() | Fill():
            transfer(context, action, site, work.address)
        case Computation():
            action.run(context, work.address)
        case Step():
            action.run(context, work, site, *action.arguments)
        case Allocate(pointer):
            context.machine.memory.note_allocation(pointer, site, work.address)
        case GraphAllocation(pointer, size, pool):
            if pointer in state.allocations:  # its graph frees it on launch
                free_memory(context, pointer, site, work.address)
            context.machine.memory.map_again(pointer)
            track(context, pointer, Allocation(size, Space.GLOBAL, site, state.pools[pool].gpu, pool))
            context.machine.memory.note_allocation(pointer, site, work.address)
        case Free(pointer) if pointer not in state.graph_memory:
            context.machine.memory.free(pointer, site, work.address)
        case Free(pointer) if pointer in state.allocations:
            free_memory(context, pointer, site, work.address)
        case Free(pointer):
            reason = "this frees a graph's memory while it is not allocated"
            context.machine.report(FaultKind.INVALID_FREE, reason, site, pointer)


def track(context: Context, pointer: int, allocation: Allocation) -> None:
    """Enters an allocation in the table of those that the program has yet to free."""
    state = context.state
    state.allocations[pointer] = allocation
    if allocation.space is Space.GLOBAL:
        domain = state.pools[allocation.pool].domain if allocation.pool else allocation.gpu
        context.machine.memory.set_home(pointer, allocation.gpu, domain)
    _count(context, allocation, 1)


def untrack(context: Context, pointer: int) -> None:
    _count(context, context.state.allocations.pop(pointer), -1)


def _count(context: Context, allocation: Allocation, sign: int) -> None:
    state = context.state
    if allocation.space is Space.GLOBAL:
        state.device_bytes[allocation.gpu] = (
            state.device_bytes.get(allocation.gpu, 0) + sign * allocation.size
        )
    else:
        state.host_visible += sign
    if allocation.pool:
        pool_records.count_use(state, allocation.pool, sign * allocation.size)


def free_memory(context: Context, pointer: int, site: int, operation: int = 0) -> None:
    """Frees a tracked allocation now. A graph's keeps its address, for the graph's next launch."""
    untrack(context, pointer)
    memory = context.machine.memory
    (memory.unmap if pointer in context.state.graph_memory else memory.free)(pointer, site, operation)


def transfer(context: Context, action: Copy | Fill, site: int, operation: int = 0) -> None:
    """Carries out a copy or a fill."""
    memory, extent = context.machine.memory.accessor(operation, site), action.extent
    width, height, target = extent.width, extent.height, action.target
    for depth in range(extent.depth):
        to = target.pointer + depth * target.slice_pitch
        if isinstance(action, Copy):
            source, source_pitch, slice_pitch = action.source
            memory.copy_rows(to, target.pitch, source + depth * slice_pitch, source_pitch, width, height)
        elif (byte := _byte_of(action)) is not None:
            memory.fill_rows(to, target.pitch, byte, width, height)
        else:
            data = action.value.to_bytes(action.element, "little") * (width // action.element)
            for row in range(height):
                memory.write(to + row * target.pitch, data)
