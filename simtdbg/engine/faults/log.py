"""Keeps the faults of a run so far, whether the core or the runtime raised them."""

import sys
from dataclasses import replace

from simtdbg.engine.backend.state_owners import Saved, digest_of
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.layout import FAULTS, MAX_FAULTS
from simtdbg.engine.core.state.race_limits import RaceLimit
from simtdbg.engine.core.state.records import Distance, FaultRecord, StreamOperation, Warp, Worker
from simtdbg.engine.core.work.records import OperationKind
from simtdbg.engine.faults.model import Fault, OtherAccess, thread_id_from
from simtdbg.engine.loader.regions import Regions
from simtdbg.engine.work.graph import WorkGraph

# The faults whose other site is that of a thread in the same block.
_WITHIN_A_BLOCK = (
    FaultKind.BARRIER_DIVERGENCE,
    FaultKind.SKIPPED_BARRIER,
    FaultKind.COPY_IN_FLIGHT,
    FaultKind.MISSING_PROXY_FENCE,
    FaultKind.ALIASING,
    FaultKind.SHARED_OVERLAP,
)


def _identity(fault: Fault) -> object:
    """Returns a key that is equal for repeats of one fault."""
    return fault.kind, fault.site, fault.message_key, fault.region and fault.region.origin


class FaultLog:
    """The first occurrence of each fault, in order. Checkpoints hold it."""

    def __init__(self, worker: Worker, regions: Regions, work: WorkGraph) -> None:
        self._worker = worker
        self._regions = regions
        self._work = work
        # Each fault, with the address of the core's record if it has one.
        self.entries: list[tuple[Fault, int]] = []
        self._latest: dict[object, int] = {}  # the runtime's entries, by what makes a fault the same one
        self._collected = 0

    def faults(self) -> list[Fault]:
        """Returns the faults, with their counts as of now."""
        counted = (
            replace(fault, count=FaultRecord.at(self._worker, record).count) if record else fault
            for fault, record in self.entries
        )
        return [fault for fault in counted if fault.count]

    @property
    def is_full(self) -> bool:
        """Whether the core has stopped recording new faults."""
        return self._worker.state.fault_count >= MAX_FAULTS

    @property
    def race_limit(self) -> tuple[RaceLimit, int | None]:
        """The first limit that the race checker has reached, and the launch that did, if it was one."""
        state = self._worker.state
        launch = StreamOperation.at(self._worker, state.limited_operation).launch if state.race_limit else -1
        return RaceLimit(state.race_limit), launch if launch >= 0 else None

    def add(self, fault: Fault) -> int:
        """Logs a fault from the runtime, and returns its number for `recount`."""
        self._worker.state.ended |= fault.fatal
        number = self._latest.get(_identity(fault))
        if number is not None and self.entries[number][0].count and not fault.fatal:
            self.recount(number, fault.count)
            return number
        self._latest[_identity(fault)] = len(self.entries)
        self.entries.append((fault, 0))
        return len(self.entries) - 1

    def recount(self, number: int, change: int) -> None:
        """Changes a fault's count. One whose count falls to zero is withdrawn."""
        fault = self.entries[number][0]
        self.entries[number] = replace(fault, count=max(fault.count + change, 0)), 0

    def save(self) -> Saved:
        entries, latest = self.entries.copy(), self._latest.copy()
        return Saved((entries, latest, self._collected), sys.getsizeof(entries) + sys.getsizeof(latest))

    def restore(self, value: tuple[list[tuple[Fault, int]], dict[object, int], int]) -> None:
        self.entries, self._latest, self._collected = value[0].copy(), value[1].copy(), value[2]

    def digest(self) -> str:
        return digest_of((self.entries, list(self._latest.values()), self._collected))

    def collect(self, warp: Warp) -> None:
        """Reads the core's new fault records, while their pointers still lead where they did."""
        while self._collected < self._worker.state.fault_count:
            record = FaultRecord.at(self._worker, FAULTS + self._collected * FaultRecord.SIZE)
            self._collected += 1
            fault = Fault(
                kind=FaultKind(record.kind),
                time=record.time,
                block_time=record.block_time,
                site=record.site,
                thread_id=thread_id_from(record.launch, record.block, record.thread),
                fatal=bool(self._worker.state.ended) and self._collected == self._worker.state.fault_count,
                label=self._label(record.operation),
                pc=record.pc,
                pointer=record.pointer,
                region=self._regions.find(record.pointer, warp),
                data=record.data,
                size=record.size,
                access=record.access,
                other_access=self._other_access(record),
                check=record.check,
                operands=(record.first, record.second),
            )
            self.entries.append((fault, record.address))

    def _label(self, address: int) -> str:
        """Returns the name of the call behind a stream operation that is not a launch, or else ""."""
        operation = StreamOperation.at(self._worker, address)
        is_copy = address and operation.kind in (OperationKind.TASK, OperationKind.TRANSFER)
        return self._work.labels.get(operation.site, "") if is_copy else ""

    def _other_access(self, record: FaultRecord) -> OtherAccess | None:
        if record.kind in _WITHIN_A_BLOCK:
            return OtherAccess(
                thread_id_from(record.launch, record.other_block, record.other_thread),
                record.other_site,
                record.other_time or record.time,
            )
        if record.kind not in (FaultKind.RACE, FaultKind.MISSING_ACQUIRE):
            return None
        other = StreamOperation.at(self._worker, record.other_operation)
        if record.distance == Distance.HOST_THREADS:
            thread_id = thread_id_from(record.launch, record.other_block, 0)
            return OtherAccess(thread_id, 0, record.other_time, distance=Distance.HOST_THREADS)
        return OtherAccess(
            thread_id=thread_id_from(
                other.launch, record.other_block + other.host_thread, record.other_thread
            ),
            site=record.other_site or (other.site if other.launch < 0 else 0),
            time=record.other_time if record.other_site else other.start_time,
            access=record.other_access,
            distance=Distance(record.distance),
            label=self._label(other.address),
        )
