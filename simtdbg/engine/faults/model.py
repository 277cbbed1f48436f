"""Raw faults: what went wrong, where and when. The `findings` package puts them in the user's words."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.records import Distance
from simtdbg.engine.loader.regions import Region


class Halt(Exception):
    """Unwinds a call to the runtime after a fault in it has ended the run."""


class LinearThreadId(NamedTuple):
    """Names a thread by its linear numbers. The host, and a copy in a stream, have launch -1."""

    launch: int = -1
    block: int = 0
    thread: int = 0


@dataclass(frozen=True)
class OtherAccess:
    """The other access of a race, or the other barrier that threads wait at."""

    thread_id: LinearThreadId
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
    thread_id: LinearThreadId
    fatal: bool = False
    count: int = 1
    message: str = ""  # from the runtime
    label: str = ""  # the name of the call, if a stream raised the fault
    pc: int = 0  # the exact instruction, which may be the library's
    pointer: int = 0  # for an uninitialised value, its origin; see `core/state/registers.py`
    region: Region | None = None  # where the pointer led at the time
    data: int = 0  # a race's arena address
    size: int = 0
    access: int = 0
    other_access: OtherAccess | None = None

    @property
    def message_key(self) -> str:
        """The message without its numbers, so that a fault in a loop counts as one."""
        return re.sub(r"-?\b\d\w*", "", self.message)
