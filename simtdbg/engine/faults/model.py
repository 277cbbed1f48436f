"""Raw faults: what went wrong, where and when. The `findings` package puts them in the user's words."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import HOST_LAUNCH, Distance
from simtdbg.engine.loader.regions import Region


class Halt(Exception):
    """Unwinds a call to the runtime after a fault in it has ended the run."""


class HostThreadId(NamedTuple):
    """Names a host thread. They are numbered in order of creation, and the main thread is 1."""

    number: int = 1

    @property
    def launch(self) -> None:
        """A host thread belongs to no launch."""


class DeviceThreadId(NamedTuple):
    """Names a device thread by its launch, and the linear numbers of its block and of itself in that."""

    launch: int
    block: int
    thread: int


ThreadId = HostThreadId | DeviceThreadId


def thread_id_from(launch: int, block: int, thread: int) -> ThreadId:
    """Returns the thread that the core's records name by these numbers."""
    return HostThreadId(block + 1) if launch == HOST_LAUNCH else DeviceThreadId(launch, block, thread)


def numbers_of(thread_id: ThreadId) -> tuple[int, int, int]:
    """Returns the launch, block and thread by which the core's records name a thread."""
    return (HOST_LAUNCH, thread_id.number - 1, 0) if isinstance(thread_id, HostThreadId) else thread_id


@dataclass(frozen=True)
class OtherAccess:
    """The other access of a fault that takes two, or the other barrier that threads wait at."""

    thread_id: ThreadId
    site: int  # 0 if only the launch is known, and a replay must find the rest
    time: int  # if the site is unknown, when its launch began
    access: int = 0
    distance: Distance = Distance.BLOCKS
    label: str = ""  # the name of the call, if a stream made the access


@dataclass(frozen=True)
class Fault:
    """The first occurrence of a fault, and how often it occurred."""

    kind: FaultKind
    time: int  # just before the instruction that raised it
    site: int  # the user's instruction, or 0
    thread_id: ThreadId
    fatal: bool = False
    count: int = 1
    message: str = ""  # from the runtime
    label: str = ""  # the name of the call, if a stream raised the fault
    block_time: int = 0  # the same moment, by the clock of the thread's block
    pc: int = 0  # the exact instruction, which may be the library's
    pointer: int = 0  # for an uninitialised value, its origin; see `core/state/registers.py`
    region: Region | None = None  # where the pointer led at the time
    data: int = 0  # a race's arena address
    size: int = 0
    access: int = 0
    other_access: OtherAccess | None = None
    check: int = 0  # the attached check that failed; see `LoadedFunction.checks`
    operands: tuple[int, int] = (0, 0)  # two values that the finding shows, as bits

    @property
    def message_key(self) -> str:
        """The message without its numbers, so that a fault in a loop counts as one."""
        return re.sub(r"-?\b\d\w*", "", self.message)
