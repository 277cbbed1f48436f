"""Tells the race checker how the runtime orders the host and the streams. With checks off it does nothing.

It is the Python side of `core/work/stream_clocks.py`. An operation is named by its record's address, or 0.
"""

from collections.abc import Iterable, Iterator

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine.backend.entries import Backend
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.layout import MAX_TIMELINES
from simtdbg.engine.core.state.records import Block, StreamOperation, Warp, Worker
from simtdbg.engine.core.work import stream_clocks


class Ordering:
    """The order of one machine's stream operations."""

    def __init__(self, worker: Worker, backend: Backend) -> None:
        self._worker = worker
        self._call = backend
        self.labels: dict[int, str] = {}  # the name of the call that each site makes
        worker.state.timeline_count = worker.state.next_serial = worker.state.low_water = 1
        backend(stream_clocks.next_host_operation)

    def submit(self, timeline: int, after: Iterable[int] = (), site: int = 0, label: str = "") -> int:
        """Returns a new operation, ordered after the host so far, the rest of its timeline, and `after`."""
        if not self._worker.config.checks:
            return 0
        if timeline >= MAX_TIMELINES:
            raise UnsupportedError(f"the checkers follow at most {MAX_TIMELINES - 1:,} streams at once")
        operation = self._call(stream_clocks.submit, timeline, site)
        for earlier in after:
            if earlier:
                self._call(stream_clocks.order_after, self._record(operation), self._end_of(earlier))
        self.labels[site] = label
        return operation

    def put_before(self, operation: int, queued: Iterable[int], parent: int) -> None:
        """Orders a launch from a kernel before all that was queued behind its parent."""
        for first in queued if operation else ():
            for later in self._batch(first):
                if stream_clocks.precedes(self._worker, self._record(parent), later):
                    self._call(stream_clocks.order_after, later, self._record(operation))

    def finish(self, operation: int) -> None:
        if operation:
            self._call(stream_clocks.finish, self._record(operation))

    def host_waited(self, operation: int) -> None:
        """Orders all that the host does from now on after this operation."""
        if operation:
            self._call(stream_clocks.host_waited, self._end_of(operation))

    def has_concurrent_work(self, operation: int) -> bool:
        """Returns whether anything that has run may be unordered with this operation."""
        self._call(hooks.on_progress)
        return self._worker.state.oldest_operation not in (0, operation)

    def assign_copy_engine(self, operation: int) -> bool:
        """Makes the copy engine's warp stand for this copy. Returns False if nothing could race with it."""
        record = self._record(operation)
        if not record.serials:
            if not self.has_concurrent_work(operation) and self._call(stream_clocks.is_past, record):
                return False
            self._call(stream_clocks.start, record, 1)
        block = Block.at(self._worker, Warp.at(self._worker, self._worker.state.copy_engine).block)
        block.operation, block.serial = operation, record.first_serial
        block.exact = record.first_serial > stream_clocks.MAX_SERIAL
        mark_dirty(self._worker, block.address)
        return True

    def _end_of(self, operation: int) -> StreamOperation:
        """Returns the last operation of a batch, which the runtime names by its first."""
        return self._record(self._record(operation).batch_end or operation)

    def _batch(self, operation: int) -> Iterator[StreamOperation]:
        """Yields the operations of the batch that starts with this one."""
        last = self._end_of(operation).address
        yield self._record(operation)
        while operation != last:
            operation = self._record(operation).next_in_timeline
            yield self._record(operation)

    def _record(self, operation: int) -> StreamOperation:
        return StreamOperation.at(self._worker, operation)
