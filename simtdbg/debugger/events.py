"""What the debugger reports when it stops: why, where, and with which values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from simtdbg.base.errors import ExitStatus, SimtdbgError
from simtdbg.base.source import Line
from simtdbg.debugger.breakpoints.points import Breakpoint, Watchpoint
from simtdbg.debugger.target.threads import Focus
from simtdbg.debugger.values.raw import RawValue
from simtdbg.debugger.values.value import Value
from simtdbg.engine import Event
from simtdbg.findings.model import Finding


class Phase(Enum):
    NOT_STARTED = auto()
    STOPPED = auto()
    EXITED = auto()
    FAULTED = auto()  # a fault ended it


class Interrupted(SimtdbgError):
    """The user interrupted a request."""


class BudgetSpent(Interrupted):
    """A request reached the timeout or the limit on steps."""

    status = ExitStatus.BUDGET


class StopReason(Enum):
    ARRIVED = auto()  # a step or a jump in time got to where it was going
    RETURNED = auto()  # `finish` left a function that has a result
    BREAKPOINT = auto()  # or a catchpoint
    WATCHPOINT = auto()
    LAUNCH = auto()  # a kernel's first line, where no breakpoint of the user's is
    FINDING = auto()  # the user asked to go to it
    FAULT = auto()  # just before a finding from which the program cannot go on
    API_FAILURE = auto()
    WARP_ENDED = auto()  # the warp being stepped
    NO_HISTORY = auto()  # going backwards found no earlier place to stop
    ENDED = auto()  # the program
    INTERRUPTED = auto()  # by the user, a timeout or the limit on steps
    ERROR = auto()  # simtdbg could not go on
    THREAD_SELECTED = auto()  # only the focus moved
    FRAME_SELECTED = auto()


@dataclass(frozen=True)
class WatchHit:
    """An access that a watchpoint stopped for. `old` is from before it in the program's own order."""

    watchpoint: Watchpoint
    thread: Focus
    old: RawValue
    new: RawValue
    old_text: str
    new_text: str
    changed: bool


@dataclass
class StopEvent:
    """The result of everything that moves the program or the focus."""

    focus: Focus | None = None  # within run control, None stands for whichever warp runs next
    reason: StopReason = StopReason.ARRIVED
    note: str = ""  # a sentence on what happened, where the place does not say it all
    breakpoint: Breakpoint | None = None
    watch_hits: list[WatchHit] = field(default_factory=list)
    finding: int | None = None  # its number
    returned: Value | None = None
    error: SimtdbgError | None = None
    events: frozenset[Event] = frozenset()  # what the next instruction is about to do, such as diverge
    commands: Sequence[str] = ()  # attached to the breakpoint, for the client to run
    reverse: bool = False

    # `Debugger` fills in the rest before a client sees the event.
    time: int = 0
    line: Line | None = None  # None outside the user's code
    description: str = ""  # the whole stop in a sentence or two, to show as it is
    thread_changed: bool = False
    frame_changed: bool = False
    new_findings: Sequence[tuple[int, Finding]] = ()  # with their numbers; each is reported once

    @property
    def complete(self) -> bool:
        """Whether the step reached its goal, and was not cut short by something else."""
        return self.reason in (StopReason.ARRIVED, StopReason.RETURNED)

    @property
    def heading(self) -> str:
        """Names the breakpoint or the interruption, as in "Breakpoint 1". It is empty for other stops."""
        if self.reason is StopReason.INTERRUPTED and self.error:
            return self.error.message
        return self.breakpoint.title if self.breakpoint else ""
