"""The user's breakpoints and watchpoints during one movement: their traps, and which hits are stops."""

from dataclasses import dataclass

from simtdbg.base.errors import CompileError, SimtdbgError, UsageError
from simtdbg.debugger.breakpoints import Breakpoint, Occasion, Vigil, Watchpoint
from simtdbg.debugger.expressions import dollars_in, names_in
from simtdbg.debugger.formatting import Formatter
from simtdbg.debugger.residents import launch_number
from simtdbg.debugger.session import Arrival, Session
from simtdbg.debugger.targets import InRegisters, target_of
from simtdbg.debugger.threads import Focus, has_started, party_of, viewpoint_of
from simtdbg.debugger.values import Value
from simtdbg.debugger.wires import ANY, NO_LAUNCH, NOBODY, Hit, Wire, Wires, aim
from simtdbg.engine import HOST, Event, Kind, WarpId, resident_blocks, started_warps
from simtdbg.findings.parties import who
from simtdbg.ir.code import Side
from simtdbg.ir.probes import Probe
from simtdbg.pynative.subset import lowest


def conditions_of(session: Session, stopper: Breakpoint) -> dict[int, Probe | None]:
    """Its addresses, each with the condition if the engine can test it there.

    A place where the condition means nothing is left out, and it is an error if that leaves none.
    """
    code, text = session.code, stopper.condition
    addresses = stopper.addresses(code, names_in(text))
    if not text or "taken" in dollars_in(text):
        return dict.fromkeys(addresses)
    conditions: dict[int, Probe | None] = {}
    errors = []
    for address in addresses:
        try:
            in_library = code.linker.places[address].function.library
            conditions[address] = None if in_library else session.evaluator.condition(text, address)
        except CompileError as error:
            errors.append(error)
    if errors and not any(conditions.values()):
        raise errors[0]
    return conditions


def bind_watchpoints(session: Session) -> None:
    for stopper in session.stoppers.values():
        if isinstance(stopper, Watchpoint) and not stopper.target:
            try:
                stopper.target = target_of(session.machine, session.evaluator, stopper.text, session.scope())
            except SimtdbgError:
                continue


def _changed(old: Value, new: Value) -> bool:
    """Becoming uninitialised, as a variable does when a loop declares it again, is no change."""
    return not new.unset and (old.data, old.written) != (new.data, new.written)


@dataclass
class _Rule:
    """A breakpoint without a condition stops the first warp in each launch, then only the one it follows."""

    stopper: Breakpoint
    newcomers: Wire
    followed: Wire
    seen: dict[int, WarpId]  # by launch


class Lookout:
    def __init__(self, session: Session, wires: Wires, stoppers: list[Breakpoint | Watchpoint]) -> None:
        self._session = session
        self._machine = session.machine
        self._wires = wires
        self._backwards = wires.silent
        self._rules: dict[Breakpoint, _Rule] = {}
        self._watches: list[Wire] = []
        self._values: dict[Watchpoint, Value | None] = {}  # as last seen
        self.on_findings = [
            each for each in stoppers if isinstance(each, Breakpoint) and each.occasion is Occasion.FINDING
        ]
        for stopper in stoppers:
            if isinstance(stopper, Breakpoint):
                self._lay_breakpoint(stopper)
            elif stopper.target:
                self._watches.append(stopper.target.lay(wires, stopper.vigil.kinds))
                self._watches[-1].owner = stopper
                self._values[stopper] = stopper.target.read()
        wires.on_launches_changed.append(self._aim)
        self._aim()

    def _lay(
        self, stopper: Breakpoint, conditions: dict[int, Probe | None], warp: WarpId | None = None
    ) -> Wire:
        wire = self._wires.lay(
            conditions, warp, event=stopper.occasion.event if stopper.occasion else Event.ANY
        )
        wire.owner = stopper
        for address, condition in conditions.items():
            self._machine.traps.set_condition(wire.trap, address, condition)
        return wire

    def _lay_breakpoint(self, stopper: Breakpoint) -> None:
        session = self._session
        try:
            conditions = conditions_of(session, stopper)
        except SimtdbgError as error:
            session.notices.append(f"{stopper.title} is passed over: in its condition, {error.message}")
            return
        if stopper.condition:
            self._lay(stopper, {at: probe for at, probe in conditions.items() if probe})
            self._lay(stopper, {at: None for at, probe in conditions.items() if not probe}).unchecked = True
            return
        places = session.code.linker.places
        device = {at: probe for at, probe in conditions.items() if places[at].function.side is Side.DEVICE}
        once = stopper.occasion is Occasion.LAUNCH
        if not device or (session.preferences.all_warps and not once):
            self._lay(stopper, conditions)
            return
        self._lay(stopper, {at: None for at in conditions if at not in device})
        if not once and not session.focus.on_host:
            self._lay(stopper, device, session.focus.warp)
        now = session.timeline.time
        seen = {
            launch: warp if self._backwards and launch != session.focus.warp.launch else NOBODY
            for launch, (time, warp) in stopper.reached.items()
            if self._backwards or time <= now
        }
        seen |= dict.fromkeys(self._launches_under_way() if once else (), NOBODY)
        self._rules[stopper] = _Rule(stopper, self._lay(stopper, device), self._lay(stopper, device), seen)

    def _launches_under_way(self) -> set[int]:
        machine = self._machine
        begun = {launch.number for launch in machine.launches.active() if launch.retired}
        for block in resident_blocks(machine.core):
            number = launch_number(block)
            if number not in begun:
                views = map(machine.view, started_warps(machine.core, block))
                begun |= {number for view in views if has_started(machine, view)}
        return begun

    def _aim(self) -> None:
        """Keeps the hits that are no stops from reaching Python, as far as one filter can."""
        active = [launch.number for launch in self._machine.launches.active()] if self._rules else []
        for rule in self._rules.values():
            fresh = [number for number in active if number not in rule.seen]
            aim(rule.newcomers.trap, WarpId(fresh[0] if fresh else NO_LAUNCH, ANY, ANY))
            rule.newcomers.trap.any_launch = len(fresh) > 1
            followed = [rule.seen[number] for number in active if rule.seen.get(number, NOBODY) != NOBODY]
            aim(rule.followed.trap, followed[0] if followed else NOBODY)

    # Breakpoints.

    def _lanes_that_stop(self, stopper: Breakpoint, hit: Hit) -> int:
        if hit.wire.unchecked:
            return self._true_lanes(stopper.condition, Focus(hit.warp, lowest(hit.lanes)), hit.lanes) or 0
        rule = self._rules.get(stopper)
        if rule is None or hit.warp == HOST:
            return hit.lanes
        launch = hit.warp.launch
        if launch in rule.seen:
            if stopper.occasion is Occasion.LAUNCH or hit.warp not in (
                self._session.focus.warp,
                rule.seen[launch],
            ):
                return 0
            earliest = min(stopper.reached.get(launch, (hit.time,))[0], hit.time)
        else:
            earliest = hit.time
            rule.seen[launch] = NOBODY if stopper.occasion is Occasion.LAUNCH else hit.warp
            self._aim()
        stopper.reached[launch] = earliest, hit.warp
        return hit.lanes

    def _true_lanes(self, condition: str, thread: Focus, lanes: int) -> int | None:
        """None if the condition means nothing to that thread."""
        viewpoint = viewpoint_of(self._machine, thread)
        try:
            return self._session.evaluator.true_lanes(condition, viewpoint, lanes) if viewpoint else None
        except (CompileError, UsageError):
            return None

    def holds_for(self, condition: str, *threads: Focus) -> bool:
        """In the first of these threads to which it means something."""
        answers = (self._true_lanes(condition, each, 1 << each.lane) for each in threads if condition)
        return bool(next((answer for answer in answers if answer is not None), True))

    def at_breakpoints(self, hits: list[Hit]) -> Arrival | None:
        """The hits are of one moment, and the machine is at it."""
        arrival = None
        by_owner = {hit.wire.owner: hit for hit in hits if isinstance(hit.wire.owner, Breakpoint)}
        for stopper, hit in by_owner.items():
            lanes = self._lanes_that_stop(stopper, hit)
            if lanes and stopper.counts():
                focus = self._session.focus_among(hit.warp, lanes)
                if stopper.condition or stopper.occasion is Occasion.NAN:
                    focus = Focus(hit.warp, lowest(lanes))
                arrival = arrival or Arrival(focus, heading=stopper.title if stopper.number else "")
                arrival.commands = arrival.commands or stopper.commands
                self.spend(stopper)
        return arrival

    def spend(self, stopper: Breakpoint) -> None:
        if stopper.temporary:
            self._session.stoppers.pop(stopper.number, None)

    # Watchpoints.

    def watched(self, hits: list[Hit], before: bool = True) -> list[Hit]:
        """Those that touch what is watched. The machine is just `before` them, or else just after."""
        relevant = []
        for hit in hits:
            stopper = hit.wire.owner
            if (
                isinstance(stopper, Watchpoint)
                and stopper.target
                and (access := stopper.target.access_in(hit))
            ):
                relevant.append(access)
                if before:
                    self._values[stopper] = stopper.target.read()
        return relevant

    def _wants(self, hit: Hit) -> bool:
        """The hit is `watched`, and the machine is just after it."""
        stopper: Watchpoint = hit.wire.owner
        assert stopper.target
        old, new = self._values[stopper], stopper.target.read()
        if old is None or new is None or (stopper.vigil is Vigil.WRITE and not _changed(old, new)):
            return False
        return self.holds_for(stopper.condition, self._accessor(stopper, hit), stopper.target.owner)

    def at_watchpoints(self, hits: list[Hit]) -> Arrival | None:
        """The hits are `watched`, and the machine is just after them."""
        arrival = None
        for hit in hits:
            stopper: Watchpoint = hit.wire.owner
            assert stopper.target
            stops = self._wants(hit) and stopper.counts()
            old, new = self._values[stopper], stopper.target.read()
            self._values[stopper] = new
            if stops and old and new:
                thread = self._accessor(stopper, hit)
                arrival = arrival or Arrival(thread, self._access_in_words(stopper, hit, thread, old, new))
                arrival.commands = arrival.commands or stopper.commands
                arrival.details += ["", stopper.title, "", *self._values_in_words(stopper, old, new)]
        return arrival

    def start_sifting(self) -> None:
        """In a search, makes each access to what is watched pause the replay for `sift`."""
        for wire in self._watches:
            wire.trap.silent = False

    def sift(self, hits: list[Hit]) -> list[Hit]:
        """Runs the instruction that the replay paused at, and leaves out the accesses that are no stops."""
        watched = self.watched(hits)
        self._session.timeline.run(1, armed=False)
        return [hit for hit in hits if hit.wire not in self._watches] + list(filter(self._wants, watched))

    def _values_in_words(self, stopper: Watchpoint, old: Value, new: Value) -> list[str]:
        first, second = (
            self._text(stopper, each) for each in ((new, old) if self._backwards else (old, new))
        )
        return (
            [f"Old value = {first}", f"New value = {second}"] if _changed(old, new) else [f"Value = {first}"]
        )

    def _accessor(self, stopper: Watchpoint, hit: Hit) -> Focus:
        assert stopper.target
        if isinstance(stopper.target, InRegisters):
            return stopper.target.owner
        last_wins = not hit.lanes or (hit.kind != Kind.READ and stopper.target.type.size <= 8)
        return Focus(hit.warp, hit.lane if last_wins else lowest(hit.lanes))

    def _text(self, stopper: Watchpoint, value: Value) -> str:
        assert stopper.target
        view = self._machine.warp(stopper.target.owner.warp)
        return Formatter(
            self._machine, view.record if view else self._machine.agent, stopper.target.owner.lane
        ).text(value)

    def _access_in_words(self, stopper: Watchpoint, hit: Hit, thread: Focus, old: Value, new: Value) -> str:
        verb, rest = ("read", "read") if stopper.vigil is Vigil.READ else ("access", "accessed"), ""
        if _changed(old, new):
            verb = "change", "changed"
            rest = f" from {self._text(stopper, old)} to {self._text(stopper, new)}" * (len(new.data) <= 8)
        act = f"{f'is about to {verb[0]}' if self._backwards else verb[1]} {stopper.text}{rest}"
        line = f" at line {self._session.code.line_at(hit.site).number}" if hit.site else ""
        return f"{who(self._machine, party_of(self._machine, thread))} {act}{line}"
