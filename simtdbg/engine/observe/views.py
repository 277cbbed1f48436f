"""Read-only views of warps, frames and registers. A view is valid until the machine next runs."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from simtdbg.engine.core.memory.pointers import is_host_warp
from simtdbg.engine.core.schedule.livelock import is_asleep
from simtdbg.engine.core.state.groups import group_at, warp_of
from simtdbg.engine.core.state.records import (
    HOST_LAUNCH,
    Block,
    Blocked,
    Code,
    HostThread,
    Launch,
    State,
    Warp,
    Worker,
)
from simtdbg.engine.core.state.registers import plane, read_lane
from simtdbg.engine.core.state.target import HOST_TARGET, Target
from simtdbg.engine.faults.model import ThreadId, thread_id_from
from simtdbg.engine.loader.linker import Linker
from simtdbg.ir.code import Function, Instruction
from simtdbg.ir.launches import Triple
from simtdbg.ir.values import Constant, Local, Operand, Register
from simtdbg.pynative.subset import lowest, peek

Lanes = np.ndarray[Any, Any]
FRAMES_AT_ONCE = 32


class WarpId(NamedTuple):
    """Names a warp at any time, even before its start and after its end."""

    launch: int
    block: int  # linear
    warp: int

    @classmethod
    def of_host_thread(cls, number: int) -> "WarpId":
        return cls(HOST_LAUNCH, number - 1, 0)

    @property
    def on_host(self) -> bool:
        return self.launch == HOST_LAUNCH


MAIN_THREAD = WarpId.of_host_thread(1)


def unsigned(mask: int) -> int:
    """Returns a lane mask, which the core holds as a signed word, as a number that is not negative."""
    return mask & ((1 << 64) - 1)


def coordinates(linear: int, extents: Triple) -> Triple:
    """Returns the x, y and z of a linear index in a grid or a block."""
    rest, x = divmod(linear, extents[0])
    z, y = divmod(rest, extents[1])
    return x, y, z


class Frame(NamedTuple):
    """One call on a group's stack."""

    function: Function
    instruction: Instruction  # the next to run; in an outer frame, the call
    pc: int
    address: int  # where its registers start
    depth: int


class GroupView:
    """Lanes of a warp that run together.

    A runaway recursion has half a million frames, so the outer ones are read only when asked for.
    """

    def __init__(self, mask: int, state: State, frames: Iterator[Frame]) -> None:
        self.mask = mask
        self.state = state
        self._read, self._unread = list(islice(frames, FRAMES_AT_ONCE)), frames
        self.frame = self._read[0]  # the innermost

    def frames(self) -> Iterator[Frame]:
        """Yields the frames, innermost first."""
        for number in range(self.frame.depth + 1):
            if number == len(self._read):
                self._read += islice(self._unread, FRAMES_AT_ONCE)
            yield self._read[number]

    def user_frames(self) -> Iterator[Frame]:
        return (frame for frame in self.frames() if not frame.function.library)

    @property
    def user_frame(self) -> Frame:
        """The innermost frame that is not the library's, if there is one."""
        return next(self.user_frames(), self.frame)


class WarpView:
    """A warp, or a host thread."""

    def __init__(self, worker: Worker, linker: Linker, record: Warp, target: Target) -> None:
        self._worker = worker
        self._linker = linker
        self.record = record
        self.target, self.width = target, target.width
        self.block = Block.at(worker, record.block)
        self.id = WarpId(Launch.at(worker, self.block.launch).number, self.block.linear, record.index)

    @property
    def live(self) -> int:
        """The lanes that have not exited."""
        return unsigned(self.record.live)

    @property
    def ready(self) -> bool:
        return bool(self.record.ready)

    @property
    def blocked(self) -> Blocked:
        """What a host thread waits for."""
        return Blocked(HostThread.at(self.block, self.block.address).blocked if self.id.on_host else 0)

    @property
    def wait_queue(self) -> int:
        """The pointer that a blocked host thread waits on."""
        return HostThread.at(self.block, self.block.address).queue

    @property
    def in_call(self) -> bool:
        """Whether it is a host thread in a call to the runtime that has had to wait."""
        return self.id.on_host and bool(HostThread.at(self.block, self.block.address).in_call)

    @property
    def spinning(self) -> bool:
        """Whether it is in a loop that only a change of memory can end."""
        return is_asleep(self._worker, self.record) or is_asleep(self._worker, self.block)

    @property
    def pc(self) -> int:
        return group_at(self._worker, self.record, 0).pc

    @property
    def mask(self) -> int:
        """The lanes of the group that runs next."""
        return unsigned(group_at(self._worker, self.record, 0).mask) if self.record.group_count else 0

    @property
    def depth(self) -> int:
        return group_at(self._worker, self.record, 0).depth

    def _frames(self, pc: int, address: int, depth: int, lane: int) -> Iterator[Frame]:
        for level in range(depth, -1, -1):
            yield Frame(*self._linker.places[pc], pc, address, level)
            if level:
                pc = read_lane(self._worker, address, lane, 8, self.width)
                address -= Code.at(self._worker, pc).offset

    @property
    def frame(self) -> Frame:
        return self.group().frame

    @property
    def user_frame(self) -> Frame:
        return self.group().user_frame

    def group(self, number: int = 0) -> GroupView:
        group = group_at(self._worker, self.record, number)
        frames = self._frames(group.pc, group.frame, group.depth, lowest(group.mask))
        return GroupView(unsigned(group.mask), State(group.state), frames)

    def groups(self) -> list[GroupView]:
        """Returns its groups. If the warp is ready, the first runs next. The rest are in no order."""
        return [self.group(number) for number in range(self.record.group_count)]

    def row(self, frame: Frame, holder: Register | Local) -> int:
        """Returns the arena address of a register's row."""
        return frame.address + self._linker.loaded(frame.function).rows[holder]

    def values(self, frame: Frame, operand: Operand) -> Lanes:
        """Returns an operand's value in every lane.

        Only lanes in this frame mean anything. A variable in memory gives its address.
        """
        dtype = operand.type.in_register.dtype
        if isinstance(operand, Register | Local):
            start = self.row(frame, operand) + plane(dtype.itemsize, self.width)
            return np.frombuffer(self._worker.arena, dtype, self.width, start).copy()
        value = operand.value if isinstance(operand, Constant) else self._linker.pointer_to(operand)
        return np.full(self.width, value, dtype)

    def is_stale(self, frame: Frame, register: Register) -> bool:
        """Returns whether nothing has written a variable's register yet, as within its own declaration."""
        return frame.pc <= self._linker.loaded(frame.function).first_writes.get(register, 0)

    def unset(self, frame: Frame, register: Register) -> int:
        """Returns the lanes in which a register is uninitialised."""
        if self.is_stale(frame, register):
            return (1 << self.width) - 1
        return unsigned(peek(self._worker, self.row(frame, register)))


def started_warps(worker: Worker, block: Block) -> list[Warp]:
    """Returns a block's warps, or none if it has not yet run."""
    count = Launch.at(worker, block.launch).warps if block.storage else 0
    return [warp_of(worker, block, index) for index in range(count)]


def resident_blocks(worker: Worker) -> Iterator[Block]:
    """Yields the blocks that are on an SM, in the order in which they will get their time slices."""
    address = worker.device.first_block
    while address:
        block = Block.at(worker, address)
        yield block
        address = block.next


class Warps:
    """Tells which threads a warp record stands for, and makes views of it."""

    def __init__(self, worker: Worker, linker: Linker, device: Target) -> None:
        self._worker = worker
        self._linker = linker
        self._device = device

    def target_of(self, warp: Warp) -> Target:
        return HOST_TARGET if is_host_warp(self._worker, warp) else self._device

    def view(self, warp: Warp) -> WarpView:
        return WarpView(self._worker, self._linker, warp, self.target_of(warp))

    def thread_id_of(self, warp: Warp, lane: int) -> ThreadId:
        launch, block, index = self.view(warp).id
        return thread_id_from(launch, block, index * self.target_of(warp).width + lane)
