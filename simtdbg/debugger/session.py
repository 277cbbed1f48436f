"""Everything that a debugger remembers: the program, its run, the focus, and what the user has set."""

import difflib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from simtdbg.base.errors import ExitStatus, SimtdbgError, UsageError
from simtdbg.base.source import Line, SourceFile
from simtdbg.debugger.breakpoints import Breakpoint, Watchpoint
from simtdbg.debugger.codemap import CodeMap
from simtdbg.debugger.expressions import Evaluator
from simtdbg.debugger.findings import Findings
from simtdbg.debugger.formatting import MOST_ELEMENTS
from simtdbg.debugger.snapshot import Phase
from simtdbg.debugger.splits import Splits
from simtdbg.debugger.stdin import InputRecording
from simtdbg.debugger.threads import Focus, Viewpoint, has_started, viewpoint_of
from simtdbg.debugger.timeline import MEMORY_BUDGET, Moment, Timeline
from simtdbg.debugger.values import Value
from simtdbg.debugger.wires import Relay
from simtdbg.devices.model import Device
from simtdbg.engine import Event, Settings, Stop, WarpId
from simtdbg.program import Execution, Program
from simtdbg.runtime.surroundings import Surroundings

LONGEST_PROLOGUE = 100_000
PROGRESS_INTERVAL = 0.02

# Its instruction may have any of these events, or none, and is not stopped at again for them.
EXCUSED_AT_A_FINDING = frozenset({Event.NAN, Event.CONFLICT, Event.UNCOALESCED})


class Interrupted(SimtdbgError):
    """By the user."""


class BudgetSpent(Interrupted):
    status = ExitStatus.BUDGET


class ApiFailures(Enum):
    HIDE = "hide"
    IGNORE = "ignore"  # with a warning
    STOP = "stop"


@dataclass
class Preferences:
    all_warps: bool = False
    break_on_launch: bool = False
    api_failures: ApiFailures = ApiFailures.IGNORE
    elements: int = MOST_ELEMENTS


@dataclass(frozen=True)
class Limits:
    max_steps: int | None = None
    timeout: float | None = None  # for each command
    checkpoint_bytes: int = MEMORY_BUDGET


@dataclass
class Arrival:
    """Where a movement ended, and why."""

    focus: Focus | None = None  # None: whoever runs next
    note: str = ""  # the explanation, unless the place says it all
    heading: str = ""  # "Breakpoint 1"
    details: list[str] = field(default_factory=list)  # lines that come before the place
    events: frozenset[Event] = frozenset()  # of the next instruction, which the user has now been told of
    finding: int | None = None
    commands: Sequence[str] = ()  # to run next
    complete: bool = False  # the movement did what it set out to do


class Parked(NamedTuple):
    """The user has seen a warp at this instruction, so going on does not stop for it again."""

    pc: int
    events: frozenset[Event]


class Bookmark(NamedTuple):
    moment: Moment
    focus: Focus | None
    events: frozenset[Event] = frozenset()


class Display(NamedTuple):
    text: str
    letter: str


def without_output(surroundings: Surroundings) -> Surroundings:
    """Returns a copy that discards what the program prints."""
    quiet = Surroundings()
    return replace(surroundings, stdout=quiet.stdout, stderr=quiet.stderr, note=quiet.note)


def _moved_line(old: SourceFile, new: SourceFile, number: int) -> int:
    matcher = difflib.SequenceMatcher(None, old.text.split("\n"), new.text.split("\n"))
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        if start < number <= end:
            return min(new_start + number - start, max(new_end, new_start + 1))
    return number


class Session:
    def __init__(
        self, program: Program, settings: Settings, surroundings: Surroundings, limits: Limits | None = None
    ) -> None:
        self.settings = settings
        self.surroundings = surroundings
        self.input = InputRecording(surroundings.stdin)
        self.limits = limits or Limits()
        self.preferences = Preferences()
        self.stoppers: dict[int, Breakpoint | Watchpoint] = {}
        self.displays: dict[int, Display] = {}
        self.variables: dict[str, Value] = {}
        self.on_progress: Callable[[int], None] | None = None
        self.last_stopper = self.last_display = 0
        self.notices: list[str] = []  # for the reply to the present command
        self._interrupted = False
        self._deadline: float | None = None
        self._progress_at = 0.0
        self._is_open = False
        self._open(program)

    def _open(self, program: Program) -> None:
        recorded = replace(
            self.surroundings,
            stdin=self.input.reader(),
            stdout=self._recording(self.surroundings.stdout),
            stderr=self._recording(self.surroundings.stderr),
        )
        execution = Execution(program, self.settings, recorded)
        self.close()
        self._is_open = True
        self.program, self.machine, self.runtime = program, execution.machine, execution.runtime
        self.execution, self._opened_in = execution, self.surroundings
        self.relay = Relay(self.machine, self.runtime)
        self.code = CodeMap(self.machine.linker, program.compilation.files)
        self.evaluator = Evaluator(program, self.machine, self.variables)
        self.splits = Splits(self.machine)
        self.timeline = Timeline(self.machine, self.pulse, self.limits.checkpoint_bytes)
        self.findings = Findings(self.timeline)
        self.console = bytearray()
        self.started = False
        self.focus = Focus()
        self.last_device_focus: Focus | None = None
        self.arrival = Arrival(self.focus)
        self.explanation = "The program has not started."
        self.parked: dict[WarpId, Parked] = {}
        self.bookmarks: dict[str, Bookmark] = {}

    def close(self) -> None:
        """Frees the machine and its checkpoints."""
        if self._is_open:
            self._is_open = False
            self.timeline.close()
            self.execution.close()

    def _recording(self, sink: Callable[[bytes], object]) -> Callable[[bytes], None]:
        def write(data: bytes) -> None:
            self.console[self.runtime.state.console_bytes - len(data) :] = data
            sink(data)

        return write

    def restart(self) -> None:
        """Begins a new run, in which output and file writes happen anew."""
        if self.started or self.surroundings is not self._opened_in:
            self._open(self.program)
        self.started = True
        for stopper in self.stoppers.values():
            stopper.hits = 0
            if isinstance(stopper, Breakpoint):
                stopper.reached.clear()
            elif stopper.target:
                stopper.target.machine = self.machine

    def reload(self, device: Device | None = None) -> None:
        """If the new text does not compile, nothing changes. A breakpoint moves with its line."""
        build = replace(self.program.build, device=device or self.program.device)
        program = Program.from_paths([Path(source.name) for source in self.program.sources], build)
        self.settings = replace(
            self.settings, sms=self.settings.sms and min(self.settings.sms, build.device.sms)
        )
        self._open(program)
        for stopper in self.stoppers.values():
            if isinstance(stopper, Watchpoint):
                stopper.target = None
            elif stopper.place:
                self._relocate(stopper)

    def _relocate(self, stopper: Breakpoint) -> None:
        old, stopper.location = stopper.location, None
        try:
            if old and not old.functions:
                file = self.code.file(old.line.file.name)
                stopper.place = f"{file.name}:{_moved_line(old.line.file, file, old.line.number)}"
            stopper.location = self.code.locate(stopper.place, self.code.opening_line)
        except UsageError as error:
            self.notices.append(f"{stopper.title} stops nowhere for now. {error.message}")

    def remember(self, value: Value) -> int:
        """Gives its number in the history."""
        number = sum(name.isdigit() for name in self.variables) + 1
        self.variables[str(number)] = replace(value, pointer=None)
        return number

    # Ending a run early.

    def interrupt(self) -> None:
        """From any thread, or a signal handler."""
        self._interrupted = True

    def begin_command(self) -> None:
        self._interrupted = False
        self._deadline = time.monotonic() + self.limits.timeout if self.limits.timeout else None

    def pulse(self) -> None:
        """Raises if a run is to end."""
        now = time.monotonic()
        if self._interrupted:
            self._interrupted = False
            raise Interrupted("Interrupted")
        if self._deadline and now > self._deadline:
            self._deadline = None
            raise BudgetSpent(f"Stopped by --timeout {self.limits.timeout:g}")
        if self.limits.max_steps and self.machine.time >= self.limits.max_steps:
            raise BudgetSpent(f"Stopped by --max-steps {self.limits.max_steps}")
        if self.on_progress and now > self._progress_at:
            self._progress_at = now + PROGRESS_INTERVAL
            self.on_progress(self.machine.time)

    # Where things stand.

    @property
    def phase(self) -> Phase:
        if not self.started:
            return Phase.NOT_STARTED
        if not self.machine.ended:
            return Phase.STOPPED
        return Phase.FAULTED if self.machine.faulted else Phase.EXITED

    @property
    def exit_status(self) -> int:
        return self.machine.exit_status

    def require_started(self) -> None:
        if not self.started:
            raise UsageError("The program is not being run. Type `run`.")

    def require_running(self) -> None:
        self.require_started()
        if self.machine.ended:
            raise UsageError("The program is not being run: it has ended. Go back, or type `run`.")

    def find_viewpoint(self) -> Viewpoint | None:
        if self.phase in (Phase.NOT_STARTED, Phase.EXITED):
            return None
        return viewpoint_of(self.machine, self.focus)

    def viewpoint(self) -> Viewpoint:
        if found := self.find_viewpoint():
            return found
        raise UsageError("No stack.")

    def scope(self) -> Viewpoint:
        """Where expressions are read: in the selected frame, or on a host without one, at the top level."""
        if self.focus.on_host and not self.find_viewpoint():
            return self.evaluator.top_level()
        return self.viewpoint()

    @property
    def line(self) -> Line:
        viewpoint = self.find_viewpoint()
        return viewpoint.line if viewpoint else self.code.opening_line

    @property
    def split_pending(self) -> bool:
        parked = self.parked.get(self.focus.warp)
        return parked is not None and Event.DIVERGENCE in parked.events

    # The focus.

    def focus_among(self, warp: WarpId, lanes: int) -> Focus:
        """The focused lane if it is one of these, or else the first."""
        if warp == self.focus.warp and lanes >> self.focus.lane & 1:
            return Focus(warp, self.focus.lane)
        return Focus(warp, max((lanes & -lanes).bit_length() - 1, 0))

    def set_focus(self, focus: Focus) -> None:
        """A warp that has yet to run is shown at its first line, with its arguments, by a glance ahead."""
        machine = self.machine
        if self.timeline.glancing and focus.warp == self.focus.warp:
            self.focus = self.last_device_focus = focus
            return
        self.timeline.end_glance()
        self.focus = focus
        if focus.on_host:
            return
        self.last_device_focus = focus
        view = machine.warp(focus.warp)
        if (
            machine.ended
            or (view and has_started(machine, view))
            or not machine.resident_block(*focus.warp[:2])
        ):
            return
        self.findings.known()
        self.timeline.begin_glance()
        machine.wake(*focus.warp[:2])
        first = self.code.first_statements([machine.launches.requests[focus.warp.launch].kernel.function])[0]
        for _ in range(LONGEST_PROLOGUE):
            view = machine.warp(focus.warp)
            if (
                not view
                or view.pc == first
                or machine.run_alone(focus.warp, 1, armed=False) is not Stop.BUDGET
            ):
                break

    @contextmanager
    def excursion(self) -> Iterator[None]:
        """Whatever travel happens inside, the user stays where they are."""
        self.timeline.end_glance()
        origin = self.timeline.pin().time
        try:
            yield
        finally:
            self.timeline.seek(origin)
            self.set_focus(self.focus)
