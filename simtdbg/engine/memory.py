"""Simulated memory, for Python. Every access is checked, and keeps the shadows and page flags right."""

import re
from typing import TYPE_CHECKING

from simtdbg.engine.core import heap, initialised, pointers, races, ranges
from simtdbg.engine.core.addresses import permission_to
from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.layout import CAPACITY
from simtdbg.engine.core.pages import touch, touch_range
from simtdbg.engine.core.pointers import READING, WRITING, allocation_of, id_of, size_of, start_of
from simtdbg.engine.core.records import Block, Code, Kind, Launch, Owner, Permission, Warp
from simtdbg.engine.faults import Fault, Halt, Party
from simtdbg.engine.linker import PERMISSIONS
from simtdbg.engine.regions import Region
from simtdbg.ir.pointers import FIRST_DYNAMIC_ID, MAX_IDS
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import wrap, write_bytes

if TYPE_CHECKING:
    from simtdbg.engine.machine import Machine

_TERMINATOR = re.compile(b"\0")
_SHARED_WITH_STREAMS = (Space.PINNED, Space.MANAGED, Space.GLOBAL)


class Memory:
    def __init__(self, machine: "Machine") -> None:
        self._machine = machine
        self._core = machine.core
        self._holders: dict[int, tuple[int, int]] = {}  # outlives a free: the site and the holder, by id
        # State. No checkpoint holds a variable's record, since the debugger adds others beside it.
        self.pinned_variables: frozenset[int] = frozenset()

    @property
    def device_heap_limit(self) -> int:
        return self._core.device_heap_limit

    @device_heap_limit.setter
    def device_heap_limit(self, size: int) -> None:
        self._core.device_heap_limit = min(size, CAPACITY)

    @property
    def is_out_of_ids(self) -> bool:
        return self._core.next_id == MAX_IDS and not self._core.freed_count

    def allocate(
        self, size: int, space: Space, site: int = 0, holder: int = 0, initialised: bool = False
    ) -> int:
        """A pointer, or 0. `holder` is where the program will keep it, by which findings name it."""
        if size > CAPACITY:
            return 0
        pointer = self._machine.backend(heap.allocate, size, space, PERMISSIONS[space], Owner.RUNTIME, site)
        if pointer:
            self._holders[id_of(pointer)] = site, holder
            if initialised and size:
                self._machine.backend(ranges.fill_range, allocation_of(self._core, pointer).data, 0, size)
        return pointer

    def free(self, pointer: int, site: int = 0, operation: int = 0) -> None:
        """The pointer is the start of a live allocation."""
        allocation = allocation_of(self._core, pointer)
        if operation and self._machine.ordering.has_company(operation):
            self.accessor(operation, site).note(pointer, allocation.data, allocation.size, Kind.WRITE, True)
        self._machine.backend(heap.release, pointer, site)

    def set_space(self, pointer: int, space: Space) -> None:
        allocation = allocation_of(self._core, pointer)
        if allocation.space in (Space.HOST, Space.PINNED):
            allocation.space, allocation.permissions = space, PERMISSIONS[space]
            self._core.remappings += 1
            if id_of(pointer) >= FIRST_DYNAMIC_ID:
                touch(self._core, allocation.address)
            else:
                others = self.pinned_variables - {start_of(pointer)}
                self.pinned_variables = others | {start_of(pointer)} if space is Space.PINNED else others

    def restore_pinned_variables(self, wanted: frozenset[int]) -> None:
        for pointer in self.pinned_variables ^ wanted:
            self.set_space(pointer, Space.PINNED if pointer in wanted else Space.HOST)

    def find(self, pointer: int, warp: Warp | None = None) -> Region | None:
        """The size of dynamic shared memory is known only for a warp."""
        pointer = wrap(pointer)
        allocation = allocation_of(self._core, pointer)
        if not allocation.space:
            return None
        size = allocation.size
        if allocation.space == Space.SHARED and not allocation.data and warp:
            size = Launch.at(warp, Block.at(warp, warp.block).launch).dynamic_shared
        site, holder = self._holders.get(id_of(pointer), (0, 0))
        named = site == allocation.site and holder and id_of(holder) in self._machine.linker.objects
        return Region(
            start=start_of(pointer),
            offset=pointer - start_of(pointer),
            size=size,
            space=Space(allocation.space),
            owner=Owner(allocation.owner),
            read_only=bool(allocation.permissions and not allocation.permissions & WRITING),
            storage=self._machine.linker.objects.get(id_of(pointer)),
            site=allocation.site,
            freed_at=allocation.freed_at,
            holder=self.find(holder) if named else None,
        )

    def accessor(self, operation: int = 0, site: int = 0) -> "Accessor":
        """For a copy in a stream, which may touch host and device memory alike."""
        return Accessor(self._machine, self._machine.host_warp or self._machine.agent, 0, site, operation)

    def address_of(self, pointer: int, size: int, warp: Warp, lane: int) -> int:
        """For looking: the arena address of a range as a thread sees it, or the negated `FaultKind`."""
        return self._machine.backend(pointers.resolve, warp, lane, wrap(pointer), wrap(size), READING)


class Accessor:
    """Touches memory as one thread; or, given an operation (even 0), as a stream."""

    def __init__(
        self, machine: "Machine", warp: Warp, lane: int, site: int, operation: int | None = None
    ) -> None:
        self._machine = machine
        self._core = machine.core
        self._call = machine.backend
        self._warp = warp
        self._lane = lane
        self._site = site
        self._operation = operation
        self._width = machine.width_of(warp)

    def read(self, pointer: int, size: int, used: bool = True) -> bytes:
        """Uninitialised bytes are a fault if they are `used`, as opposed to only copied."""
        if not size:
            return b""
        address = self._reach(pointer, size, Kind.READ)
        if used and self._core.checks:
            unwritten = self._call(initialised.first_unwritten, address, size)
            if unwritten < size:
                self._fault(FaultKind.UNINITIALIZED, pointer + unwritten, 1, Kind.READ, fatal=False)
        self.note(pointer, address, size, Kind.READ, False)
        return bytes(self._core.buffer[address : address + size])

    def string(self, pointer: int, limit: int | None = None) -> bytes:
        """Up to its terminator, or `limit` bytes."""
        if limit == 0:
            return b""
        address = self._reach(pointer, 1, Kind.READ)
        room = (
            size_of(self._core, self._warp, allocation_of(self._core, pointer), pointer)
            - pointer
            + start_of(pointer)
        )
        searched = self._core.buffer[address : address + min(room, limit or room)]
        if terminator := _TERMINATOR.search(searched):
            return self.read(pointer, terminator.end())[:-1]
        return self.read(pointer, min(room + 1, limit or room + 1))

    def write(self, pointer: int, data: bytes | memoryview) -> None:
        size = len(data)
        if size:
            address = self._reach(pointer, size, Kind.WRITE)
            write_bytes(self._core, address, data)
            if self._core.checks:
                self._call(initialised.mark_range, address, size, 1)
            touch_range(self._core, address, size)
            self._core.changes += 1
            self.note(pointer, address, size, Kind.WRITE, True)

    def copy(self, to: int, source: int, size: int) -> None:
        if size:
            from_address, to_address = self._reach(source, size, Kind.READ), self._reach(to, size, Kind.WRITE)
            changed = self._call(ranges.copy_range, to_address, from_address, size)
            self.note(source, from_address, size, Kind.READ, False)
            self.note(to, to_address, size, Kind.WRITE, bool(changed), from_address)

    def fill(self, pointer: int, byte: int, size: int) -> None:
        if size:
            address = self._reach(pointer, size, Kind.WRITE)
            changed = self._call(ranges.fill_range, address, byte & 0xFF, size)
            self.note(pointer, address, size, Kind.WRITE, bool(changed))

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
        """Where they start, if all are in bounds and nothing needs to hear of each; or else 0."""
        core, reach = self._core, (rows - 1) * pitch + size
        if (
            rows == 1
            or not core.short_cuts
            or not 0 < size < reach <= CAPACITY
            or self._machine.traps.watches
        ):
            return 0
        if core.checks and (not self._operation or self._machine.ordering.cast_agent(self._operation)):
            return 0
        return max(self._resolve(pointer, reach, kind), 0)

    def note(self, pointer: int, address: int, size: int, kind: Kind, changed: bool, source: int = 0) -> None:
        """Tells the watchpoints and the race checker."""
        if self._machine.traps.watches:
            self._machine.traps.note_range(address, size, kind, self._site, self._party(), source)
        if not self._core.checks or not self._site:
            return
        code = Code.at(self._core, self._site)
        if not self._operation:
            arguments = (self._warp, code, self._lane, kind, pointer, address, size, changed)
            if self._width > 1 or self._core.host_outstanding:
                self._call(ranges.watch_range, *arguments, width=self._width)
        elif allocation_of(self._core, pointer).space in _SHARED_WITH_STREAMS:
            if self._machine.ordering.cast_agent(self._operation):
                agent = self._machine.agent
                self._call(races.check_range, agent, code, 0, kind, pointer, address, size, -changed, width=1)

    def _party(self) -> Party:
        return self._machine.party_of(self._warp, self._lane)

    def _resolve(self, pointer: int, size: int, kind: Kind) -> int:
        if self._operation is None:
            permission = permission_to(kind is Kind.WRITE, self._width)
        elif allocation_of(self._core, wrap(pointer)).space in (Space.CONSTANT, Space.PARAMETER):
            permission = Permission.DEVICE_READ
        else:
            permission = WRITING if kind is Kind.WRITE else READING
        return self._call(pointers.resolve, self._warp, self._lane, wrap(pointer), wrap(size), permission)

    def _reach(self, pointer: int, size: int, kind: Kind) -> int:
        address = self._resolve(pointer, size, kind)
        if address < 0:
            self._fault(FaultKind(-address), pointer, size, kind, fatal=True)
            raise Halt
        return address

    def _fault(self, kind: FaultKind, pointer: int, size: int, access: Kind, fatal: bool) -> None:
        region = self._machine.memory.find(pointer, self._warp)
        time = self._core.time
        self._machine.log.add(
            Fault(
                kind,
                time,
                self._site,
                self._party(),
                fatal,
                pointer=pointer,
                region=region,
                size=size,
                access=access,
            )
        )
