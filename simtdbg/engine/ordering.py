"""Tells the race checker how the runtime orders the host and the streams. With checks off it does nothing."""

from collections.abc import Iterable, Iterator

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine.backend import Backend
from simtdbg.engine.core import strands
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.layout import MAX_STRANDS
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.records import Block, Core, Operation, Warp


class Ordering:
    def __init__(self, core: Core, backend: Backend) -> None:
        self._core = core
        self._call = backend
        self.labels: dict[int, str] = {}  # the call that each site makes
        core.strand_count = core.next_serial = core.floor = 1
        backend(strands.next_host_operation)

    def submit(self, strand: int, after: Iterable[int] = (), site: int = 0, label: str = "") -> int:
        """The host enqueues something. It follows the host so far, all of its strand, and `after`."""
        if not self._core.checks:
            return 0
        if strand >= MAX_STRANDS:
            raise UnsupportedError(f"the checkers follow at most {MAX_STRANDS - 1:,} streams at once")
        operation = self._call(strands.submit, strand, site)
        for earlier in after:
            if earlier:
                self._call(strands.order_after, self._record(operation), self._end_of(earlier))
        self.labels[site] = label
        return operation

    def put_before(self, operation: int, queued: Iterable[int], parent: int) -> None:
        """A launch from a kernel: what was queued behind its parent now follows it too."""
        for first in queued if operation else ():
            for later in self._train(first):
                if strands.precedes(self._core, self._record(parent), later):
                    self._call(strands.order_after, later, self._record(operation))

    def finish(self, operation: int) -> None:
        if operation:
            self._call(strands.finish, self._record(operation))

    def host_waited(self, operation: int) -> None:
        if operation:
            self._call(strands.host_waited, self._end_of(operation))

    def has_company(self, operation: int) -> bool:
        """Whether anything that has run may be unordered with it."""
        self._call(hooks.on_progress)
        return self._core.oldest_operation not in (0, operation)

    def cast_agent(self, operation: int) -> bool:
        """Makes the agent stand for a copy, unless nothing could race with that."""
        record = self._record(operation)
        if not record.serials:
            if not self.has_company(operation) and self._call(strands.is_past, record):
                return False
            self._call(strands.start, record, 1)
        block = Block.at(self._core, Warp.at(self._core, self._core.agent).block)
        block.operation, block.serial = operation, record.first_serial
        block.exact = record.first_serial > strands.MAX_SERIAL
        touch(self._core, block.address)
        return True

    def _end_of(self, operation: int) -> Operation:
        """The runtime names a whole train by its first launch."""
        return self._record(self._record(operation).train_end or operation)

    def _train(self, operation: int) -> Iterator[Operation]:
        last = self._end_of(operation).address
        yield self._record(operation)
        while operation != last:
            operation = self._record(operation).next_in_strand
            yield self._record(operation)

    def _record(self, operation: int) -> Operation:
        return Operation.at(self._core, operation)
