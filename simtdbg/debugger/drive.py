"""Running forwards until something stops the run: a goal of the movement, or one of the user's stops."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from simtdbg.debugger.breakpoints import Breakpoint, Occasion, Watchpoint
from simtdbg.debugger.lookout import Lookout
from simtdbg.debugger.session import EXCUSED_AT_A_FINDING, ApiFailures, Arrival, Parked, Session
from simtdbg.debugger.threads import Focus, focus_on, is_about_to_run, warp_name
from simtdbg.debugger.wires import ANY, NO_LAUNCH, Hit, Served, Wire, Wires
from simtdbg.engine import HOST, NOWHERE, Event, FaultKind, Stop, WarpId, started_warps

# A followed warp that gives way this often is taken to wait for others, even if it keeps changing memory.
PATIENCE = 64


def enabled_stoppers(session: Session) -> list[Breakpoint | Watchpoint]:
    stoppers = [stopper for stopper in session.stoppers.values() if stopper.enabled]
    return stoppers + [Breakpoint(occasion=Occasion.LAUNCH)] * session.preferences.break_on_launch


def at_finding(session: Session, number: int, site: int = 0) -> Arrival:
    """Travels to one of its accesses."""
    finding = session.findings.known()[number - 1]
    acting = [each for each in finding.sites if each.party and each.time is not None][site : site + 1]
    party, time = (acting[0].party, acting[0].time) if acting else (None, None)
    session.timeline.seek(finding.time if time is None else time)
    session.parked.clear()
    note = f"Finding {number}: {finding.message}"
    focus = focus_on(session.machine, party or finding.fault.party)
    return Arrival(focus, note, events=EXCUSED_AT_A_FINDING, finding=number)


def stop_for_finding(session: Session, lookout: Lookout, number: int) -> Arrival | None:
    """If a `break finding` wants it, travels there. Otherwise the machine is left where it was."""
    now, site = session.timeline.time, session.findings.known()[number - 1].fault.site
    for stopper in lookout.on_findings:
        if stopper.covers(session.code, site) if site else not stopper.place:
            arrival = at_finding(session, number)
            if lookout.holds_for(stopper.condition, arrival.focus or Focus()) and stopper.counts():
                arrival.heading, arrival.commands = stopper.title, stopper.commands
                lookout.spend(stopper)
                return arrival
            session.timeline.seek(now)
    return None


class Drive:
    def __init__(
        self, session: Session, wires: Wires, stoppers: list[Breakpoint | Watchpoint] | None
    ) -> None:
        """Without `stoppers`, not even the runtime's failures stop it."""
        self.wires = wires
        self._session = session
        self._machine = session.machine
        self._timeline = session.timeline
        self._began = session.timeline.time
        self._lookout = Lookout(session, wires, stoppers or [])
        self._parking: dict[Wire, WarpId] = {}
        self._failure: Arrival | None = None
        self._gave_way = False
        if stoppers is not None:
            self._parking = {wires.lay([each.pc], warp): warp for warp, each in session.parked.items()}
            wires.on_call.append(self._note_failure)

    def goal(
        self,
        addresses: Iterable[int],
        warp: WarpId | None = None,
        *,
        event: Event = Event.ANY,
        deepest: int = NOWHERE,
        accepts: Callable[[Hit], bool] = lambda hit: True,
    ) -> Wire:
        wire = self.wires.lay(addresses, warp, event=event, deepest=deepest)
        wire.accepts = accepts
        return wire

    def run(self) -> Arrival:
        """Everything runs, as history or the schedule has it."""
        while not (arrival := self._advance()):
            pass
        return arrival

    def follow(self, warp: WarpId, turns: int = NOWHERE) -> Arrival:
        """Only this warp moves, and while it waits, the others of its block. After `turns`, all do."""
        if warp == HOST:
            return self.run()
        machine = self._machine
        turn_ends = self.wires.lay(self._session.code.turn_ends, warp._replace(warp=ANY))
        self.wires.lay(self._session.code.exits, warp)
        patience, changes = PATIENCE, -1
        while (view := machine.warp(warp)) and view.live:
            mover = warp if view.ready else self._sibling(warp)
            upcoming, steps = self._timeline.upcoming()
            turns, self._gave_way = turns - 1, False
            if mover is None or patience <= 0 or turns < 0:
                turn_ends.trap.launch, patience = NO_LAUNCH, 0
                arrival = self._advance()
            else:
                arrival = self._advance(None, steps) if upcoming == mover else self._advance(mover)
            if arrival:
                return arrival
            if self._gave_way:
                patience, changes = (patience - 1) * (machine.core.changes != changes), machine.core.changes
        return Arrival(note=f"{warp_name(machine, warp)} has ended")

    def _sibling(self, warp: WarpId) -> WarpId | None:
        upcoming = self._timeline.upcoming()[0]
        if upcoming and upcoming[:2] == warp[:2]:
            return upcoming
        block = self._machine.resident_block(*warp[:2])
        others = started_warps(self._machine.core, block) if block else []
        return next((warp._replace(warp=each.index) for each in others if each.ready), None)

    def _move(self, alone: WarpId | None, steps: int, armed: bool) -> Stop:
        if alone is None:
            return self._timeline.run(steps, armed)
        stop = self._timeline.run_alone(alone, steps, armed)
        view = self._machine.warp(alone) if stop is Stop.BLOCKED else None
        self._gave_way |= view is not None and view.ready
        return stop

    def _advance(self, alone: WarpId | None = None, steps: int = NOWHERE) -> Arrival | None:
        """One slice, or up to and over one trap."""
        machine = self._machine
        known_faults = len(machine.log.entries)
        watched = []
        if self._move(alone, steps, armed=True) is Stop.TRAP and not machine.traps.hit_by_runtime:
            hits = self.wires.collect()
            if arrival := self._before(hits):
                return arrival
            watched = self._lookout.watched(hits)
            self._move(alone, 1, armed=False)
        watched += self._lookout.watched(self.wires.collect(), before=False)
        if machine.ended:
            return self._at_end()
        return self._lookout.at_watchpoints(watched) or self._failure or self._at_fault(known_faults)

    def _before(self, hits: list[Hit]) -> Arrival | None:
        session = self._session
        events = frozenset(Event(hit.wire.trap.event) for hit in hits)
        for parking in [hit.wire for hit in hits if hit.wire in self._parking]:
            excused = session.parked.pop(self._parking.pop(parking)).events | {Event.ANY}
            hits = [hit for hit in hits if hit.wire.trap.event not in excused]
            events |= excused
            self.wires.remove(parking)
        arrival = self._lookout.at_breakpoints(hits)
        for hit in hits:
            if hit.wire.accepts and hit.wire.accepts(hit):
                arrival = arrival or Arrival(session.focus_among(hit.warp, hit.lanes), complete=True)
        if arrival:
            arrival.events = events
        return arrival

    def _note_failure(self, served: Served) -> None:
        call, failed, _ = served
        session, policy = self._session, self._session.preferences.api_failures
        if not failed or policy is ApiFailures.HIDE:
            return
        message = f"CUDA API error at line {call.span.line}: {session.runtime.state.last_api_failure}"
        if policy is ApiFailures.STOP:
            self._failure = Arrival(Focus(call.warp.id, call.lanes[0]), message)
            self._machine.traps.hit_by_runtime = True
        elif self._machine.time >= self._timeline.furthest and f"warning: {message}" not in session.notices:
            session.notices.append(f"warning: {message}")

    def _at_fault(self, known: int) -> Arrival | None:
        session = self._session
        for fault, _ in self._machine.log.entries[known:] if self._lookout.on_findings else ():
            number = session.findings.number_of(fault)
            if (
                number
                and not self._was_at(number)
                and (arrival := stop_for_finding(session, self._lookout, number))
            ):
                return arrival
        return None

    def _was_at(self, number: int) -> bool:
        """Whether the movement began at this finding's moment, where the user was told of one."""
        told = self._session.arrival.finding is not None
        return told and self._session.findings.known()[number - 1].time == self._began

    def _at_end(self) -> Arrival:
        session = self._session
        surprise = not session.findings.final
        session.runtime.flush()
        for number, finding in enumerate(session.findings.known(), 1):
            if self._was_at(number) and finding.fault.fatal:
                return Arrival(
                    session.focus, f"The program has ended, by finding {number}: {finding.message}"
                )
            # Only the end shows that nothing looked at an error, so `break finding` goes back for it.
            overlooked = (
                surprise and finding.fault.kind is FaultKind.API_ERROR and finding.time >= self._began
            )
            if overlooked and (arrival := stop_for_finding(session, self._lookout, number)):
                return arrival
            if finding.fault.fatal:
                arrival = at_finding(session, number)
                arrival.details = [finding.render(), "The program cannot go on from here."]
                return arrival
        return Arrival(Focus())


@contextmanager
def driving(session: Session, *extra: Breakpoint, obey: bool = True) -> Iterator[Drive]:
    """Only if it is to `obey` do the user's breakpoints and watchpoints stop it."""
    view = session.machine.warp(session.focus.warp)
    if not obey:
        session.parked.clear()
    elif view and session.machine.time and is_about_to_run(session.machine, view):
        session.parked.setdefault(view.id, Parked(view.pc, frozenset()))
    session.timeline.end_glance()
    with Wires(session.relay) as wires:
        yield Drive(session, wires, [*enabled_stoppers(session), *extra] if obey else None)
