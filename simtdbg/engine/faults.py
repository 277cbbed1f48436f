"""Raw faults: what went wrong, where and when, before anything is put in the user's words."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.records import Distance
from simtdbg.engine.regions import Region


class Halt(Exception):
    """Unwinds a service whose fault has ended the run."""


class Party(NamedTuple):
    """A thread by its linear numbers. The host, and a copy in a stream, have launch -1."""

    launch: int = -1
    block: int = 0
    thread: int = 0


@dataclass(frozen=True)
class Rival:
    """The other side of a race, or of a barrier that threads disagree on."""

    party: Party
    site: int  # 0: only the party's launch is sure, and a replay must find the rest
    time: int  # if the site is unknown, when its launch began
    access: int = 0
    distance: Distance = Distance.BLOCKS
    label: str = ""  # of the call, if it is a stream's


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    time: int  # just before the instruction that raised it
    site: int  # the user's instruction, or 0
    party: Party
    fatal: bool = False
    count: int = 1
    message: str = ""  # from the runtime
    label: str = ""  # of the call, if a stream raised it
    pc: int = 0  # the very instruction, which may be the library's
    pointer: int = 0  # for an uninitialised value, its origin as `core.rows` describes it
    region: Region | None = None  # where the pointer led at the time
    data: int = 0  # a race's arena address
    size: int = 0
    access: int = 0
    rival: Rival | None = None

    @property
    def gist(self) -> str:
        """The message without its numbers, which differ from one turn of a loop to the next."""
        return re.sub(r"-?\b\d\w*", "", self.message)
