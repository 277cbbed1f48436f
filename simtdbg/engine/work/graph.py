"""The runtime's handle on the work graph: it queues work, and makes the host wait for it.

This is the Python side of `core/work/`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from simtdbg.engine.backend.entries import Backend
from simtdbg.engine.backend.state_owners import SavedDict
from simtdbg.engine.core.calls import transfers
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory import chunks
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.records import StreamOperation, Worker
from simtdbg.engine.core.work import events, graph, overlaps, stream_clocks, waits
from simtdbg.engine.core.work.graph import QUEUE_DEPTH
from simtdbg.engine.core.work.records import EventState, OperationKind, RoomWait, Stream, work_state


class WorkId(NamedTuple):
    """Names an operation. It stays valid after that has finished, even if its record is reused."""

    id: int
    address: int


class Transfer(NamedTuple):
    """A copy or a fill of one range. Its numbers are below 2**63."""

    destination: int
    source: int  # a pointer, or a fill's byte
    length: int
    fills: bool


class WorkGraph:
    """One machine's queued work. A stream or an event is named by the address of its record."""

    def __init__(self, worker: Worker, backend: Backend, concurrent_kernels: int, seed: int) -> None:
        self._worker = worker
        self._call = backend
        self._state = state = work_state(worker)
        self.labels = SavedDict[int, str]()  # the name of the call that each site makes
        self.graphs = SavedDict[int, int]()  # the executable graph of each site's latest task, or 0
        state.concurrent_kernels, state.seed, state.wake_at = concurrent_kernels, seed, -1
        self.by_host = True  # whether new work follows all that the host has done
        self.default_streams: list[int] = []  # by device
        for gpu in range(worker.config.gpus):
            self.default_streams.append(self.new_stream(True, gpu))
        worker.state.next_serial = worker.state.low_water = 1
        backend(stream_clocks.next_host_operation)

    @property
    def unfinished(self) -> int:
        """How many operations have been queued and have not finished."""
        return self._state.unfinished

    @contextmanager
    def queuing_on_device(self) -> Iterator[None]:
        """Makes new work follow only its edges, as the body of a graph's conditional node does."""
        self.by_host = False
        try:
            yield
        finally:
            self.by_host = True

    def new_stream(self, blocking: bool, gpu: int) -> int:
        stream = Stream.at(self._worker, self._call(chunks.take_record, Stream.SIZE))
        stream.blocking, stream.gpu = blocking, gpu
        stream.default = self.default_streams[gpu] if gpu < len(self.default_streams) else stream.address
        return stream.address

    def submit_marker(self, stream: int | None, after: Iterable[WorkId] = ()) -> WorkId:
        """Queues an operation that only waits, at the end of a stream if one is given."""
        return self._submit(OperationKind.MARKER, stream, after, 0)

    def submit_task(self, stream: int | None, after: Iterable[WorkId], site: int, label: str) -> WorkId:
        """Queues an operation that the runtime carries out once `next_task` returns it."""
        self.labels[site] = label
        return self._submit(OperationKind.TASK, stream, after, site)

    def submit_transfer(
        self, stream: int | None, after: Iterable[WorkId], site: int, label: str, transfer: Transfer
    ) -> WorkId:
        """Queues a task that the core may carry out too."""
        self.labels[site] = label
        destination, source, length, fills = transfer
        source = -1 - source if fills else source
        return self._queue(
            self._call(transfers.new_transfer, site, destination, source, length), stream, after
        )

    def transfer_of(self, task: WorkId) -> tuple[Transfer, int]:
        """Returns what `submit_transfer` has queued, and its site."""
        record = self._record(task.address)
        source = max(record.source, -1 - record.source)
        return Transfer(record.destination, source, record.length, record.source < 0), record.site

    def submit_callback(self, stream: int | None, after: Iterable[WorkId], site: int, label: str) -> WorkId:
        """Queues a task that the runtime will start a host thread for."""
        if self._worker.config.checks:
            self._call(hooks.on_callback_queued)
        return self.submit_task(stream, after, site, label)

    def next_task(self) -> WorkId | None:
        """Returns a task that waits for nothing. Call `finish` when it is done."""
        address = self._call(graph.next_task)
        return self.id_at(address) if address else None

    def finish(self, task: WorkId) -> None:
        self._call(graph.finish, self._record(task.address))

    def finish_callback(self, task: WorkId) -> None:
        """Finishes the task that the current host thread has run."""
        if self._worker.config.checks:
            self._call(hooks.on_callback_end, self._record(task.address))
        self.finish(task)

    def id_at(self, address: int) -> WorkId:
        return WorkId(self._record(address).id, address)

    def add_edges(self, earlier: Iterable[WorkId], later: int) -> None:
        """Makes the operation at an address, which is not yet submitted, wait for others."""
        for each in earlier:
            if self._record(each.address).id == each.id:
                self._call(graph.add_edge, self._record(each.address), self._record(later), True)

    def allow_overlap(self, dependent: int, stream: int | None, after: list[WorkId]) -> None:
        """Tells the race checker that a new launch may start early, if all that it follows is one launch."""
        earlier = after
        if stream:
            record = Stream.at(self._worker, stream)
            follows_default = record.blocking and not record.is_busy and stream != record.default
            earlier = [] if follows_default else [*after, *self.last_in(stream)]
        if self._worker.config.checks and len(earlier) == 1:
            primary = self._record(earlier[0].address)
            if primary.kind == OperationKind.LAUNCH and primary.stream == (stream or 0):
                self._call(overlaps.allow_overlap, self._record(dependent), primary)

    def is_finished(self, work: WorkId) -> bool:
        record = self._record(work.address)
        return record.id != work.id or bool(record.finished)

    def last_in(self, stream: int) -> list[WorkId]:
        """Returns what synchronising a stream waits for. For the default stream, blocking ones count too."""
        streams = [Stream.at(self._worker, stream)]
        busy = streams[0].first_busy
        while busy:
            streams.append(Stream.at(self._worker, busy))
            busy = streams[-1].next_busy
        return [self.id_at(each.last) for each in streams if each.last]

    def is_busy(self, stream: int) -> bool:
        """Returns whether a stream's next operation would have to wait."""
        return bool(self._call(waits.newest_unfinished, Stream.at(self._worker, stream), True))

    # Events.

    def new_event(self) -> int:
        return self._call(chunks.take_record, EventState.SIZE)

    def event(self, address: int) -> EventState:
        return EventState.at(self._worker, address)

    def destroy_event(self, event: int) -> None:
        """Marks an event as destroyed. Its record stays, for queued work and cached calls that name it."""
        self.event(event).is_destroyed = True
        mark_dirty(self._worker, event)

    def is_pending(self, event: int) -> bool:
        return events.is_pending(self._worker, self.event(event))

    def record_event(self, event: int, stream: int, site: int, label: str) -> None:
        self.labels[site] = label
        self._call(events.record_event, self.event(event), Stream.at(self._worker, stream), site)

    def follow_event(self, event: int, stream: int) -> None:
        """Makes a stream's further work wait for an event."""
        self._call(events.follow_event, self.event(event), Stream.at(self._worker, stream))

    def submit_event_record(self, event: int, after: Iterable[WorkId], site: int, label: str) -> WorkId:
        """Records an event after some work, in no stream."""
        self.labels[site] = label
        work = self._submit(OperationKind.EVENT, None, after, site)
        self._record(work.address).destination = event
        self.event(event).operation, self.event(event).id = work.address, work.id
        mark_dirty(self._worker, event)
        return work

    def submit_event_wait(self, event: int, after: Iterable[WorkId]) -> WorkId:
        """Queues a marker after some work, and after an event unless that was never recorded."""
        state = self.event(event)
        recorded = [WorkId(state.id, state.operation)] if state.operation else []
        work = self.submit_marker(None, [*after, *recorded])
        if not self.is_pending(event):
            marker = self._record(work.address)
            marker.ready_at = max(marker.ready_at, state.nanoseconds)
        return work

    # The host's waits. One that returns False has arranged for the host to be woken, to ask again.

    def wait_for(self, awaited: Iterable[WorkId]) -> bool:
        """Returns whether these operations have finished. If so, the host is now ordered after them."""
        awaited = list(awaited)
        if unfinished := [each for each in awaited if not self.is_finished(each)]:
            record = self._record(max(unfinished).address)
            record.awaited = True
            mark_dirty(self._worker, record.address)
            return self._wait(RoomWait.NONE, -1)
        for each in awaited if self._worker.config.checks else ():
            self._call(stream_clocks.host_waited, self._record(each.address))
        return self._waited()

    def wait_for_event(self, event: int) -> bool:
        """Returns whether an event has happened. If so, the host is now ordered after it."""
        return bool(self._call(events.wait_for_event, self.event(event))) and self._waited()

    def wait_for_stream(self, stream: int, for_next: bool = False) -> bool:
        """Waits for a stream's work or, `for_next`, for all that its next operation would wait for."""
        return (
            bool(self._call(waits.wait_for_stream, Stream.at(self._worker, stream), for_next))
            and self._waited()
        )

    def wait_for_all(self) -> bool:
        return bool(self._call(waits.wait_for_all)) and self._waited()

    def has_room(self) -> bool:
        return self._state.unfinished < QUEUE_DEPTH

    def wait_for_room(self, is_isolated: bool) -> None:
        """Waits until the queue is half empty, which orders nothing.

        `is_isolated` says that neither the host nor another stream can reach what the queued work uses.
        """
        self._wait(RoomWait.ASSUMED if is_isolated else RoomWait.UNORDERED, QUEUE_DEPTH // 2)

    def take_wake_up(self) -> bool:
        """Returns whether something that the host waits for has happened since the last call."""
        woken, self._state.host_woken = self._state.host_woken, False
        return bool(woken)

    # What copies and frees ask, to spare the race checker work.

    def has_concurrent_work(self, operation: int) -> bool:
        """Returns whether anything that has run may be unordered with this operation."""
        return bool(self._call(transfers.has_concurrent_work, self._record(operation)))

    def was_just_queued(self, operation: int) -> bool:
        """Returns whether this is the last operation that the current host thread queued. Needs checks on."""
        record, host = self._record(operation), stream_clocks.host_now(self._worker)
        return (record.submitter, record.submitter_sequence + 1) == (host.timeline, host.sequence)

    def assign_copy_engine(self, operation: int) -> bool:
        """Makes the copy engine's warp stand for this task. Returns False if nothing could race with it."""
        return bool(self._call(transfers.assign_copy_engine, self._record(operation)))

    def order_host_after(self, task: WorkId) -> None:
        """Orders the host after a task that is ready, and that it carries out before its call returns."""
        if self._worker.config.checks:
            self._call(stream_clocks.host_waited, self._record(task.address))

    def _waited(self) -> bool:
        if self._worker.state.threads_concurrent:
            self._call(hooks.on_host_waited)
        return True

    def _wait(self, room: RoomWait, wake_at: int) -> bool:
        return waits.begin_wait(self._worker, room, wake_at)

    def _submit(self, kind: OperationKind, stream: int | None, after: Iterable[WorkId], site: int) -> WorkId:
        return self._queue(self._call(graph.new_operation, kind, site, self.by_host), stream, after)

    def _queue(self, address: int, stream: int | None, after: Iterable[WorkId]) -> WorkId:
        self.add_edges(after, address)
        self._call(graph.submit, self._record(address), Stream.at(self._worker, stream or 0))
        return self.id_at(address)

    def _record(self, address: int) -> StreamOperation:
        return StreamOperation.at(self._worker, address)
