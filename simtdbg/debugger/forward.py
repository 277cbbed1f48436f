"""The movements forwards."""

from itertools import islice

from simtdbg.base.errors import UsageError
from simtdbg.debugger.breakpoints import Breakpoint, Occasion
from simtdbg.debugger.codemap import Location
from simtdbg.debugger.drive import Drive, driving
from simtdbg.debugger.formatting import Formatter
from simtdbg.debugger.session import Arrival, Session
from simtdbg.debugger.threads import Focus, Viewpoint, warp_name
from simtdbg.debugger.values import Value, scalars_in
from simtdbg.debugger.wires import ANY, NOBODY, Hit, Served, Wire, aim
from simtdbg.engine import HOST, NOWHERE, Code, Event, Frame, WarpId, WarpView
from simtdbg.ir.code import Function, Side
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.values import Register
from simtdbg.launch.numbers import is_opaque

# After this many turns a long movement lets everything run, which is far quicker than taking turns by hand.
SOLO_TURNS = 1000


def stack_functions(view: WarpView) -> list[Function]:
    """Each once, and the outermost last."""
    functions = [frame.function for group in view.groups() for frame in group.user_frames()]
    return list(dict.fromkeys(reversed(functions)))[::-1]


def focused_warp(session: Session) -> WarpView:
    view = session.machine.warp(session.focus.warp)
    if view is None or not view.live:
        raise UsageError(
            f"The focus is on {warp_name(session.machine, session.focus.warp)}, which has ended."
        )
    return view


def enter(session: Session) -> None:
    """Makes real what a glance at the focused warp has only shown."""
    timeline, machine, focus = session.timeline, session.machine, session.focus
    if not timeline.glancing:
        return
    first, parked = focused_warp(session).pc, dict(session.parked)
    timeline.end_glance()
    if machine.warp(focus.warp) is None:
        timeline.do(lambda: machine.wake(*focus.warp[:2]))
    with driving(session, obey=False) as drive:
        drive.goal([first], focus.warp)
        drive.follow(focus.warp)
    session.parked = parked


def resume(session: Session) -> Arrival:
    with driving(session) as drive:
        return drive.run()


def to_first_kernel(session: Session) -> Arrival:
    with driving(session, Breakpoint(occasion=Occasion.LAUNCH)) as drive:
        return drive.run()


def step_line(session: Session, into: bool, onwards: bool = False) -> Arrival:
    """To another line. Going only `onwards`, it passes over the lines that a loop goes back to."""
    enter(session)
    code, view = session.code, focused_warp(session)
    frame = view.user_frame
    stack = stack_functions(view)
    passed = set(code.statements_on(code.line_at(frame.pc), frame.function))
    passed.update(at for at in code.statements([frame.function] * onwards) if at <= frame.pc)
    callable_functions = code.on(session.focus.side) if into or not stack else []
    with driving(session) as drive:
        stops = [at for at in code.statements(stack) if at not in passed]
        goals = [drive.goal(stops, view.id, deepest=NOWHERE if into or not stack else frame.depth)]
        goals += [
            drive.goal(
                code.first_statements(callable_functions),
                view.id,
                accepts=lambda hit: hit.site not in passed or focused_warp(session).depth > frame.depth,
            )
        ]
        if into and view.id == HOST:
            _enter_launches(session, drive, goals)
        return drive.follow(view.id)


def _enter_launches(session: Session, drive: Drive, host_goals: list[Wire]) -> None:
    """If the host launches a kernel, the step ends at the kernel's first line instead."""
    machine = session.machine
    known = len(machine.launches.requests)
    wanted: list[int] = []
    entry = drive.goal(session.code.first_statements(session.code.kernels), NOBODY)

    def find_launch() -> None:
        for number, request in enumerate(machine.launches.requests[known:], known):
            if request.arguments in wanted:
                aim(entry.trap, WarpId(number, ANY, ANY))

    def note_call(served: Served) -> None:
        if served.launched and not wanted:
            wanted.extend(served.launched)
            for goal in host_goals:
                aim(goal.trap, NOBODY)
            find_launch()

    drive.wires.on_call.append(note_call)
    drive.wires.on_launches_changed.append(find_launch)


def step_instruction(session: Session, into: bool = True) -> Arrival:
    """The library's functions count as one."""
    enter(session)
    code, view = session.code, focused_warp(session)
    deepest = NOWHERE if into else view.user_frame.depth
    entries = [code.entry(function) for function in code.on(session.focus.side)]
    with driving(session) as drive:
        drive.goal(code.addresses(stack_functions(view)) + entries, view.id, deepest=deepest)
        return drive.follow(view.id)


def caller_of(viewpoint: Viewpoint) -> Frame | None:
    return next((each for each in viewpoint.group.user_frames() if each.depth < viewpoint.frame.depth), None)


def _await_return(session: Session, drive: Drive, caller: Frame) -> None:
    lane = session.focus.lane
    drive.goal(
        [caller.pc + Code.SIZE],
        session.focus.warp,
        deepest=caller.depth,
        accepts=lambda hit: hit.lanes >> lane & 1 > 0,
    )


def finish(session: Session) -> Arrival:
    viewpoint = session.viewpoint()
    caller, returning = caller_of(viewpoint), viewpoint.frame
    if caller is None:
        raise UsageError('"finish" not meaningful in the outermost frame.')
    with driving(session) as drive:
        _await_return(session, drive, caller)
        arrival = drive.follow(session.focus.warp, SOLO_TURNS)
    data_type = returning.function.return_type
    if arrival.complete and data_type and not is_opaque(data_type) and caller.depth == returning.depth - 1:
        arrival.note = _returned(session, data_type, caller.instruction.results)
    return arrival


def _returned(session: Session, data_type: DataType, results: list[Register]) -> str:
    """Just after a call. A large result is built in place, and where that is has not been kept."""
    view, lane = focused_warp(session), session.focus.lane
    frame, parts = view.frame, list(islice(scalars_in(data_type), len(results) + 1))
    if len(parts) != len(results):
        return f"Value returned has type: {data_type.name}. Cannot determine contents"
    data, written = bytearray(data_type.size), bytearray(data_type.size)
    for (offset, part), result in zip(parts, results, strict=True):
        data[offset : offset + part.size] = view.values(frame, result)[lane].tobytes()[: part.size]
        written[offset : offset + part.size] = [not view.unset(frame, result) >> lane & 1] * part.size
    value = Value(data_type, bytes(data), bytes(written))
    text = Formatter(session.machine, view.record, lane).text(value)
    return f"Value returned is ${session.remember(value)} = {text}"


def advance(session: Session, location: Location, this_frame: bool) -> Arrival:
    """To a place, or until the selected frame returns. On the other side, any thread's arrival counts."""
    enter(session)
    code, focus, viewpoint = session.code, session.focus, session.find_viewpoint()
    stops = code.stops_at(location)
    ours = [at for at in stops if code.linker.places[at].function.side is focus.side]
    if not focus.on_host:
        kernel = session.machine.launches.requests[focus.warp.launch].kernel.function
        reachable = {kernel, *code.linker.callees(kernel)}
        ours = [at for at in ours if code.linker.places[at].function in reachable]
    with driving(session) as drive:
        if not ours:
            drive.goal(stops)
            return drive.run()
        drive.goal(ours, focus.warp, deepest=viewpoint.frame.depth if viewpoint and this_frame else NOWHERE)
        if viewpoint and (caller := caller_of(viewpoint)):
            _await_return(session, drive, caller)
        return drive.follow(focus.warp, SOLO_TURNS)


def split(session: Session) -> Arrival:
    enter(session)
    warp = session.focus.warp
    with driving(session) as drive:
        goal = drive.goal(session.code.splits, warp, event=Event.DIVERGENCE)
        if warp != HOST:
            arrival = drive.follow(warp, SOLO_TURNS)
            if arrival.focus:
                return arrival
        drive.wires.remove(goal)
        drive.goal(session.code.splits, event=Event.DIVERGENCE)
        return drive.run()


def reconverge(session: Session) -> Arrival:
    view = focused_warp(session)
    frame = view.frame
    if session.split_pending:
        lanes, depth = view.mask, frame.depth
        places = [session.splits.forks(frame.function)[frame.instruction].join]
    elif innermost := session.splits.innermost(view):
        lanes, parting = innermost
        depth = parting.waiting.depth
        places = [fork.join for fork in parting.forks] + [parting.waiting.pc]
        places += session.code.statements(stack_functions(view)) if not parting.forks else []
    else:
        raise UsageError("The lanes of this warp are together.")

    def together(hit: Hit) -> bool:
        return not lanes & focused_warp(session).live & ~hit.lanes

    with driving(session) as drive:
        drive.goal(places, view.id, deepest=depth, accepts=together)
        arrival = drive.follow(view.id, SOLO_TURNS)
    if arrival.complete:
        view = focused_warp(session)
        line = session.code.line_at(view.user_frame.pc).number
        arrival.note = (
            f"{view.mask.bit_count()} lanes of warp {view.id.warp} are together again at line {line}"
        )
    return arrival


def to_block(session: Session, wanted: Focus) -> Arrival:
    """Runs on to the first instruction of a block, past any breakpoint."""
    kernels = session.code.on(Side.DEVICE, library=True)
    with driving(session, obey=False) as drive:
        drive.goal(
            [session.code.entry(each) for each in kernels if each.arguments], wanted.warp._replace(warp=ANY)
        )
        arrival = drive.run()
    return Arrival(wanted, complete=True) if arrival.complete else arrival
