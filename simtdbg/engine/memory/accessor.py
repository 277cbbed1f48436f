"""Reads and writes simulated memory for the runtime, checked just as the program's own accesses are."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtdbg.engine.backend.entries import Backend
from simtdbg.engine.core.access import ranges
from simtdbg.engine.core.access.addresses import permission_to
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory import pointers
from simtdbg.engine.core.memory.pointers import (
    READING,
    WRITING,
    allocation_of,
    copy_named,
    size_of,
    start_of,
    window_offset,
)
from simtdbg.engine.core.state.dirty_pages import mark_range_dirty
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.layout import CAPACITY, LOCAL
from simtdbg.engine.core.state.records import Block, Code, Kind, Pause, Permission, Warp, Worker
from simtdbg.engine.core.state.shadow_bytes import WRITTEN, shadow_of
from simtdbg.engine.core.state.time import attach
from simtdbg.engine.faults.log import FaultLog
from simtdbg.engine.faults.model import Fault, Halt, ThreadId
from simtdbg.engine.loader.regions import Regions
from simtdbg.engine.observe.traps import RuntimeAccess, Traps
from simtdbg.engine.observe.views import Warps
from simtdbg.engine.work.graph import WorkGraph
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import wrap, write_bytes


class AccessContext(NamedTuple):
    """The parts of a machine that make an access, or must hear of it."""

    worker: Worker
    backend: Backend
    warps: Warps
    regions: Regions
    traps: Traps
    work: WorkGraph
    log: FaultLog


_TERMINATOR = re.compile(b"\0")


_SHARED_WITH_STREAMS = (Space.PINNED, Space.MANAGED, Space.GLOBAL)


class Accessor:
    """Accesses memory as one thread; or, given an operation (even 0), as a stream.

    A bad access logs a fatal fault and raises `Halt`.
    """

    def __init__(
        self, context: AccessContext, warp: Warp, lane: int, site: int, operation: int | None = None
    ) -> None:
        self._context = context
        self._worker = context.worker
        self._call = context.backend
        self._warp = warp
        self._lane = lane
        self._site = site
        self._operation = operation
        self._target = context.warps.target_of(warp)
        self.label = ""  # who a fault says made the access, in place of the thread

    def read(self, pointer: int, size: int, used: bool = True) -> bytes:
        """Returns these bytes.

        Uninitialised ones are a fault if they are `used`, as opposed to only copied.
        """
        if not size:
            return b""
        address = self._checked_address(pointer, size, Kind.READ)
        if used and self._worker.config.checks:
            unwritten = self._call(hooks.first_undefined_byte, address, size)
            if unwritten < size:
                self._fault(FaultKind.UNINITIALIZED, pointer + unwritten, 1, Kind.READ, fatal=False)
        self.note(pointer, address, size, Kind.READ, False)
        return bytes(self._worker.buffer[address : address + size])

    def string(self, pointer: int, limit: int | None = None) -> bytes:
        """Returns a C string without its terminator, or its first `limit` bytes."""
        if limit == 0:
            return b""
        address = self._checked_address(pointer, 1, Kind.READ)
        size = size_of(self._worker, self._warp, allocation_of(self._worker, pointer), pointer)
        copy = copy_named(pointer)
        room = size - pointer + start_of(pointer) + (window_offset(copy) if copy >= 0 else 0)
        searched = self._worker.buffer[address : address + min(room, limit or room)]
        if terminator := _TERMINATOR.search(searched):
            return self.read(pointer, terminator.end())[:-1]
        return self.read(pointer, min(room + 1, limit or room + 1))

    def write(self, pointer: int, data: bytes | memoryview) -> None:
        size = len(data)
        if size:
            address = self._checked_address(pointer, size, Kind.WRITE)
            write_bytes(self._worker, address, data)
            if self._worker.config.checks:
                self._call(hooks.on_range_written, address, size)
            mark_range_dirty(self._worker, address, size)
            self._worker.state.changes += 1
            self.note(pointer, address, size, Kind.WRITE, True)

    def copy(self, to: int, source: int, size: int) -> None:
        if size:
            from_address, to_address = (
                self._checked_address(source, size, Kind.READ),
                self._checked_address(to, size, Kind.WRITE),
            )
            changed = self._call(ranges.copy_range, to_address, from_address, size)
            self.note(source, from_address, size, Kind.READ, False)
            self.note(to, to_address, size, Kind.WRITE, bool(changed), (source, from_address))

    def fill(self, pointer: int, byte: int, size: int) -> None:
        if size:
            address = self._checked_address(pointer, size, Kind.WRITE)
            changed = self._call(ranges.fill_range, address, byte & 0xFF, size)
            self.note(pointer, address, size, Kind.WRITE, bool(changed))

    def mark_unwritten(self, pointer: int, size: int) -> bytes:
        """Makes a range count as uninitialised, with checks on. Returns what `restore_written` needs."""
        address = self._checked_address(pointer, size, Kind.WRITE)
        before = (self._shadow(address, size) & WRITTEN).tobytes()
        self._call(hooks.on_undefined_memory, address, size)
        mark_range_dirty(self._worker, address, size)
        return before

    def restore_written(self, pointer: int, size: int, before: bytes) -> None:
        address = self._checked_address(pointer, size, Kind.WRITE)
        self._shadow(address, size)[:] |= np.frombuffer(before, np.uint8)
        mark_range_dirty(self._worker, address, size)

    def _shadow(self, address: int, size: int) -> NDArray[np.uint8]:
        first, last = (shadow_of(self._worker, each) for each in (address, address + size - 1))
        return np.frombuffer(self._worker.arena, np.uint8, last - first + 1, first)

    def read_runs(
        self, pointer: int, span: int, starts: Callable[[], list[int]], size: int
    ) -> NDArray[np.uint8]:
        """Returns a view of `span` bytes, of which the `size` from each of `starts` count as read
        and used.
        """
        address, checks = self._checked_address(pointer, span, Kind.READ), self._worker.config.checks
        seeks_unwritten = checks and self._call(hooks.first_undefined_byte, address, span) < span
        for start in starts() if checks or self._context.traps.watches else ():
            if (
                seeks_unwritten
                and (at := self._call(hooks.first_undefined_byte, address + start, size)) < size
            ):
                self._fault(FaultKind.UNINITIALIZED, pointer + start + at, 1, Kind.READ, fatal=False)
                seeks_unwritten = False
            self.note(pointer + start, address + start, size, Kind.READ, False)
        return np.frombuffer(self._worker.arena, np.uint8, span, address)

    def write_runs(
        self,
        pointer: int,
        span: int,
        starts: Callable[[], list[int]],
        size: int,
        store: Callable[[NDArray[np.uint8]], None],
    ) -> None:
        """Gives `store` a view of `span` bytes, in which it must write the `size` from each of `starts`."""
        address, checks = self._checked_address(pointer, span, Kind.WRITE), self._worker.config.checks
        store(np.frombuffer(self._worker.arena, np.uint8, span, address))
        mark_range_dirty(self._worker, address, span)
        self._worker.state.changes += 1
        for start in starts() if checks or self._context.traps.watches else ():
            if checks:
                self._call(hooks.on_range_written, address + start, size)
            self.note(pointer + start, address + start, size, Kind.WRITE, True)

    def copy_rows(self, to: int, pitch: int, source: int, source_pitch: int, size: int, rows: int) -> None:
        from_address = self._unwatched_rows(source, source_pitch, size, rows, Kind.READ)
        if from_address and (to_address := self._unwatched_rows(to, pitch, size, rows, Kind.WRITE)):
            self._call(ranges.copy_rows, to_address, pitch, from_address, source_pitch, size, rows)
        else:
            for row in range(rows):
                self.copy(to + row * pitch, source + row * source_pitch, size)

    def fill_rows(self, pointer: int, pitch: int, byte: int, size: int, rows: int) -> None:
        if address := self._unwatched_rows(pointer, pitch, size, rows, Kind.WRITE):
            self._call(ranges.fill_rows, address, pitch, byte & 0xFF, size, rows)
        else:
            for row in range(rows):
                self.fill(pointer + row * pitch, byte, size)

    def _unwatched_rows(self, pointer: int, pitch: int, size: int, rows: int, kind: Kind) -> int:
        """Returns the address of pitched rows if all are in bounds and nothing watches them; or else 0."""
        worker, span = self._worker, (rows - 1) * pitch + size
        if (
            rows == 1
            or not worker.config.fast_paths
            or not 0 < size < span <= CAPACITY
            or self._context.traps.watches
        ):
            return 0
        if worker.config.checks and (
            not self._operation
            or worker.state.threads_concurrent
            or self._context.work.assign_copy_engine(self._operation)
        ):
            return 0
        return max(self._resolve(pointer, span, kind), 0)

    def note(
        self,
        pointer: int,
        address: int,
        size: int,
        kind: Kind,
        changed: bool,
        source: tuple[int, int] = (0, 0),
    ) -> None:
        """Tells watchpoints and checkers of an access. A copy's `source` is a pointer and its address."""
        if self._context.traps.watches:
            # What follows the end of a launch counts as part of the launch's last instruction.
            time = self._worker.state.steps - (self._worker.pause != Pause.RUNTIME_CALL)
            self._context.traps.note_range(
                RuntimeAccess(time, self._site, self._thread_id(), kind, pointer, address, size, *source)
            )
        if not self._worker.config.checks or not self._site:
            return
        code = Code.at(self._worker, self._site)
        if not self._operation or self._is_callers_copy(self._operation, pointer):
            arguments = (self._warp, code, self._lane, kind, pointer, address, size, changed)
            if self._target.on_device or self._worker.state.host_outstanding:
                attach(self._worker, Block.at(self._worker, self._warp.block))
                self._call(hooks.on_range_access, *arguments, target=self._target)
        elif allocation_of(self._worker, pointer).space in _SHARED_WITH_STREAMS:
            if self._context.work.assign_copy_engine(self._operation):
                self._call(hooks.on_stream_access, code, kind, pointer, address, size, changed)

    def _is_callers_copy(self, operation: int, pointer: int) -> bool:
        """Returns whether pageable memory is being copied by the very call that queued the copy."""
        worker = self._worker
        if not worker.state.threads_concurrent or worker.pause != Pause.RUNTIME_CALL:
            return False
        is_pageable = allocation_of(worker, pointer).space in (Space.HOST, Space.STACK)
        return is_pageable and self._context.work.was_just_queued(operation)

    def _thread_id(self) -> ThreadId:
        return self._context.warps.thread_id_of(self._warp, self._lane)

    def _resolve(self, pointer: int, size: int, kind: Kind) -> int:
        if self._operation is None:
            permission = permission_to(kind is Kind.WRITE, self._target)
        elif allocation_of(self._worker, wrap(pointer)).space in (Space.CONSTANT, Space.PARAMETER):
            permission = Permission.DEVICE_READ
        else:
            permission = WRITING if kind is Kind.WRITE else READING
        return self._call(pointers.resolve, self._warp, self._lane, wrap(pointer), wrap(size), permission)

    def _checked_address(self, pointer: int, size: int, kind: Kind) -> int:
        """Returns a range's arena address, or ends the run with the fault of accessing it."""
        address = self._resolve(pointer, size, kind)
        if address < 0:
            self._fault(FaultKind(-address), pointer, size, kind, fatal=True)
            raise Halt
        if self._worker.config.checks and self._site and not self._operation and wrap(pointer) >= LOCAL:
            self._show_local(wrap(pointer), address, size, kind)
        return address

    def _show_local(self, pointer: int, address: int, size: int, kind: Kind) -> None:
        """Tells the checkers of an access to a local, which may be out of scope."""
        attach(self._worker, Block.at(self._worker, self._warp.block))
        arguments = self._warp, Code.at(self._worker, self._site), self._lane, kind, pointer, address, size
        self._call(hooks.on_range_located, *arguments, target=self._target)

    def _fault(self, kind: FaultKind, pointer: int, size: int, access: Kind, fatal: bool) -> None:
        region = self._context.regions.find(pointer, self._warp)
        time = self._worker.state.steps
        self._context.log.add(
            Fault(
                kind,
                time,
                self._site,
                self._thread_id(),
                fatal,
                pointer=pointer,
                region=region,
                size=size,
                label=self.label,
                access=access,
            )
        )
