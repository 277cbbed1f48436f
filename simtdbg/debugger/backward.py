"""The movements backwards. Each replays history in stretches, the latest first, with silent traps."""

from collections.abc import Callable, Iterable

from simtdbg.base.errors import UsageError
from simtdbg.debugger.breakpoints import Breakpoint, Occasion, Watchpoint
from simtdbg.debugger.drive import driving, enabled_stoppers, stop_for_finding
from simtdbg.debugger.forward import caller_of, stack_functions, to_block
from simtdbg.debugger.lookout import Lookout
from simtdbg.debugger.session import Arrival, Session
from simtdbg.debugger.threads import Focus, has_started, warp_name
from simtdbg.debugger.wires import ANY, Hit, Wire, Wires
from simtdbg.engine import HOST, NOWHERE, Event, Machine, Stop, WarpId, WarpView, started_warps
from simtdbg.ir.code import Side

Movement = Callable[[Session], Arrival]
Sieve = Callable[[list[Hit]], list[Hit]]  # for the hits at a trap that is not silent

NO_HISTORY = "No more reverse-execution history"


def _last_activity(session: Session, only: WarpView | None, end: int) -> int:
    """A time from which a warp stood still until `end`. The machine is at `end` or later."""
    if only is None:
        return end
    since = session.relay.host_waits_since
    if only.id == HOST and since is not None:
        return min(end, since + 1)
    return session.timeline.last_change(only.record.address, end)


def _scan(session: Session, wires: Wires, end: int, sift: Sieve, saving: bool) -> list[Hit]:
    """Replays up to `end`, and gives each wire's last hit."""
    timeline = session.timeline
    last: dict[Wire, Hit] = {}
    wires.launches_changed()
    wires.collect()
    while timeline.time < end and not session.machine.ended:
        stop = timeline.run(end - timeline.time, saving=saving)
        paused = stop is Stop.TRAP and not session.machine.traps.hit_by_runtime
        last |= {hit.wire: hit for hit in (sift(wires.collect()) if paused else []) + wires.collect()}
    return list(last.values())


def last_hits(
    session: Session, wires: Wires, end: int, floor: int = 0, only: WarpView | None = None, sift: Sieve = list
) -> list[Hit]:
    """Those of the last moment before `end` that has any. It leaves the machine anywhere.

    If the wires are for `only` one warp, stretches in which it stood still are skipped.
    """
    origin = end = _last_activity(session, only, end)
    while end > floor:
        # Stretches double, so that a long search restores few checkpoints. Only the first makes new ones.
        session.timeline.rewind_before(end, 0 if only else min(origin - end, end - floor))
        start = _last_activity(session, only, session.timeline.time)
        if hits := [hit for hit in _scan(session, wires, end, sift, end == origin) if hit.time >= floor]:
            latest = max(hit.time for hit in hits)
            return [hit for hit in hits if hit.time == latest]
        end = start
    return []


class Search:
    """For the latest of its goals and of the user's stops."""

    def __init__(self, session: Session, wires: Wires, stoppers: list[Breakpoint | Watchpoint]) -> None:
        self._session = session
        self._wires = wires
        self._alone = not stoppers
        self.lookout = Lookout(session, wires, stoppers)

    def find(self, end: int, floor: int = 0, only: WarpView | None = None) -> Arrival | None:
        """Travels there."""
        only = only if self._alone else None
        while hits := last_hits(self._session, self._wires, end, floor, only, self.lookout.sift):
            end = hits[0].time
            self._session.timeline.seek(end)
            if arrival := self._judge(hits):
                arrival.events = frozenset(Event(hit.wire.trap.event) for hit in hits)
                return arrival
            # Where one access changed nothing, thousands may; a replay for each would take for ever.
            self.lookout.start_sifting()
        return None

    def _judge(self, hits: list[Hit]) -> Arrival | None:
        session, arrival = self._session, None
        if watched := self.lookout.watched(hits):
            session.timeline.seek(hits[0].time + 1)
            arrival = self.lookout.at_watchpoints(watched)
            session.timeline.seek(hits[0].time)
        arrival = arrival or self.lookout.at_breakpoints(hits)
        for hit in hits:
            if hit.wire.accepts and hit.wire.accepts(hit):
                arrival = arrival or Arrival(session.focus_among(hit.warp, hit.lanes), complete=True)
        return arrival


def depart(session: Session) -> int:
    session.timeline.end_glance()
    session.parked.clear()
    return session.timeline.time


def _is_timed(stopper: Breakpoint | Watchpoint) -> bool:
    """Whether its stops are found by their known times, not by a trap."""
    if not isinstance(stopper, Breakpoint):
        return False
    return stopper.occasion is Occasion.FINDING or (
        stopper.occasion is Occasion.LAUNCH and not stopper.condition
    )


def _back_to(
    session: Session,
    addresses: Iterable[int],
    warp: WarpId | None,
    *,
    obey: bool = True,
    event: Event = Event.ANY,
    deepest: int = NOWHERE,
    before: int = NOWHERE,
    accepts: Callable[[Hit], bool] = lambda hit: True,
) -> Arrival | None:
    """To the last time that a warp was at one of these. If it never was, the machine stays."""
    now = depart(session)
    view = session.machine.warp(warp) if warp else None
    floor = session.relay.launch_times.get(warp.launch, 0) if warp else 0
    stoppers = [each for each in enabled_stoppers(session) if obey and not _is_timed(each)]
    if view and not stoppers:
        floor = max(floor, view.block.started)
    with Wires(session.relay, silent=True) as wires:
        search = Search(session, wires, stoppers)
        wires.lay(addresses, warp, event=event, deepest=deepest).accepts = accepts
        arrival = search.find(min(now, before), floor, view)
    if arrival is None:
        session.timeline.seek(now)
    return arrival


def _on_to(
    session: Session, addresses: Iterable[int], warp: WarpId | None, deepest: int = NOWHERE
) -> Arrival:
    with driving(session, obey=False) as drive:
        drive.goal(addresses, warp, deepest=deepest)
        return drive.run()


def to_beginning(session: Session) -> Arrival:
    """The first line of the user's."""
    depart(session)
    session.timeline.seek(0)
    arrival = _on_to(session, session.code.statements(session.code.functions), None)
    return Arrival(arrival.focus, NO_HISTORY)


def _launch_stop(session: Session, stopper: Breakpoint, now: int) -> tuple[int, Arrival] | None:
    """The last moment before now at which `break launch` would have stopped."""
    entries = stopper.addresses(session.code, set())
    kernels = {session.code.linker.places[at].function for at in entries}
    for number, request in reversed(list(enumerate(session.machine.launches.requests))):
        if request.kernel.function in kernels:
            session.timeline.seek(session.relay.launch_times.get(number, 0))
            with Wires(session.relay) as wires:
                wires.lay(entries, WarpId(number, ANY, ANY))
                while session.timeline.time < now and not (hits := wires.collect()):
                    session.timeline.run(now - session.timeline.time)
            if session.timeline.time < now:
                heading = stopper.title if stopper.number else ""
                return session.timeline.time, Arrival(
                    session.focus_among(hits[0].warp, hits[0].lanes), heading=heading
                )
    return None


def resume(session: Session) -> Arrival:
    end = depart(session)
    stoppers = enabled_stoppers(session)
    launches: list[tuple[int, Arrival]] = []
    for stopper in stoppers:
        if isinstance(stopper, Breakpoint) and stopper.occasion is Occasion.LAUNCH and _is_timed(stopper):
            launches += filter(None, [_launch_stop(session, stopper, end)])
            session.timeline.seek(end)
    floor, launch = max(launches, key=lambda each: each[0], default=(0, None))
    trapped = [each for each in stoppers if not _is_timed(each)]
    with Wires(session.relay, silent=True) as wires:
        on_findings = [
            each for each in stoppers if isinstance(each, Breakpoint) and each.occasion is Occasion.FINDING
        ]
        search = Search(session, wires, [*trapped, *on_findings])
        findings = enumerate(session.findings.known() if on_findings else [], 1)
        earlier = [
            (each.time, number)
            for number, each in findings
            if floor <= each.time < end and each.kind != "leak"
        ]
        for time, number in [*sorted(earlier, reverse=True), (floor, 0)]:
            arrival = search.find(end, time + bool(number)) if trapped else None
            if arrival := arrival or (stop_for_finding(session, search.lookout, number) if number else None):
                return arrival
            end = time + 1
    if launch:
        session.timeline.seek(floor)
    return launch or to_beginning(session)


def _to_launch(session: Session, warp: WarpId) -> Arrival:
    """Before a kernel's first line comes the host's line that launched it."""
    request = session.machine.launches.requests[warp.launch]
    site = request.site
    if not site or session.code.linker.places[site].function.side is not Side.HOST:
        if not session.timeline.glancing and (view := session.machine.warp(warp)):
            _back_to(session, session.code.first_statements(stack_functions(view)[-1:]), warp, obey=False)
        return Arrival(session.focus, f"{NO_HISTORY}: {warp_name(session.machine, warp)} starts here")
    queued = session.relay.queue_times.get(request.arguments, NOWHERE)
    _back_to(
        session, [site], HOST, obey=False, before=min(queued, session.relay.launch_times[warp.launch]) + 1
    )
    return _to_line(session, HOST, into=False, obey=False, inclusive=True)


def _to_line(
    session: Session, warp: WarpId, into: bool, obey: bool = True, inclusive: bool = False
) -> Arrival:
    code, view = session.code, session.machine.warp(warp)
    stack = stack_functions(view) if view and view.live else []
    deepest = view.user_frame.depth if view and stack and not into else NOWHERE
    statements = code.statements(stack if stack and not into else code.on(Focus(warp).side))
    if not stack and not into:
        statements = code.statements(code.named("main")) or statements
    arrival: Arrival | None = Arrival(Focus(warp), complete=True)
    if not (inclusive and view and view.pc in statements):
        arrival = _back_to(session, statements, warp, deepest=deepest, obey=obey)
    if arrival is None:
        return to_beginning(session) if warp == HOST else _to_launch(session, warp)
    view = session.machine.warp(warp)
    if not (view and arrival.complete):
        return arrival
    # A step forwards would have stopped at the first of the line's statements that ran in a row.
    frame = view.frame
    line = code.statements_on(code.line_at(frame.pc), frame.function)
    if len(line) == 1:
        return arrival
    others = [at for at in statements if at not in line] + [code.entry(frame.function)]
    _back_to(session, others, warp, deepest=deepest, obey=False)
    return _on_to(session, line, warp, deepest)


def step_line(session: Session, into: bool) -> Arrival:
    if session.timeline.glancing:
        return _to_launch(session, session.focus.warp)
    if session.focus.on_host and session.machine.host_warp is None:
        return _back_to(session, session.code.statements(session.code.functions), None) or to_beginning(
            session
        )
    return _to_line(session, session.focus.warp, into)


def step_instruction(session: Session, into: bool = True) -> Arrival:
    code, warp = session.code, session.focus.warp
    if warp == HOST and session.machine.host_warp is None:
        return step_line(session, into)
    view = session.machine.warp(warp)
    stack = stack_functions(view) if view else []
    deepest = view.user_frame.depth if view and stack and not into else NOWHERE
    places = code.addresses(stack) + code.returns(code.on(session.focus.side))
    # A kernel's prologue has no line to show, so its first line follows the launch directly.
    if warp != HOST and view and stack and view.pc == code.first_statements(stack[-1:])[0]:
        if session.timeline.glancing or not _back_to(session, code.statements(stack), warp, obey=False):
            return _to_launch(session, warp)
    arrival = _back_to(session, places, warp, deepest=deepest)
    return arrival or (to_beginning(session) if warp == HOST else _to_launch(session, warp))


def finish(session: Session) -> Arrival:
    focus, caller = session.focus, caller_of(session.viewpoint())
    if caller is None and focus.on_host:
        raise UsageError('"finish" not meaningful in the outermost frame.')
    if caller is None:
        return _to_launch(session, focus.warp)
    arrival = _back_to(
        session,
        [caller.pc],
        focus.warp,
        deepest=caller.depth,
        accepts=lambda hit: hit.lanes >> focus.lane & 1 > 0,
    )
    assert arrival
    return arrival


def split(session: Session) -> Arrival:
    focus, events = session.focus, session.arrival.events
    warps = [None] if focus.on_host else [focus.warp, None]
    for warp in warps:
        if arrival := _back_to(session, session.code.splits, warp, event=Event.DIVERGENCE):
            return arrival
    return Arrival(
        focus,
        "No warp split before this moment",
        events=events if focus == session.arrival.focus else frozenset(),
    )


def is_placed(machine: Machine, warp: WarpId) -> bool:
    """Whether its block is resident or has ended."""
    launch = next((each for each in machine.launches.active() if each.number == warp.launch), None)
    return (
        machine.launches.has_placed(launch, warp.block)
        if launch
        else warp.launch < len(machine.launches.requests)
    )


def to_block_start(session: Session, wanted: Focus) -> Arrival:
    machine = session.machine

    def has_yet_to_start() -> bool:
        block = machine.resident_block(*wanted.warp[:2])
        if block is None:
            return not is_placed(machine, wanted.warp)
        return not any(
            has_started(machine, machine.view(each)) for each in started_warps(machine.core, block)
        )

    depart(session)
    session.timeline.rewind_until(has_yet_to_start)
    return to_block(session, wanted)


def to_call(session: Session, site: int) -> Arrival | None:
    """The last time that the host made this call."""
    return _back_to(session, [site], HOST, obey=False)
