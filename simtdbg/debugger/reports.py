"""Taking up an arrival: the focus, what gdb would print, and the one sentence that explains the stop."""

import math
from dataclasses import dataclass

from simtdbg.base.errors import CompileError, SimtdbgError
from simtdbg.base.source import Line
from simtdbg.base.wording import counted
from simtdbg.debugger.codemap import is_barrier, line_of
from simtdbg.debugger.formatting import INSTRUCTION, Formatter
from simtdbg.debugger.lookout import bind_watchpoints
from simtdbg.debugger.requests import next_request, request_in_words
from simtdbg.debugger.session import EXCUSED_AT_A_FINDING, Arrival, Display, Parked, Session
from simtdbg.debugger.snapshot import Phase
from simtdbg.debugger.threads import (
    Focus,
    Viewpoint,
    indices,
    is_about_to_run,
    sentence,
    triple,
    warp_name,
)
from simtdbg.debugger.values import EvaluationError, Value, number_type, scalar_of
from simtdbg.debugger.variables import Variable, parameters, read_variable
from simtdbg.engine import Event, Frame
from simtdbg.ir.code import Compute
from simtdbg.ir.printer import Printer
from simtdbg.ir.scalars import Scalar
from simtdbg.launch.numbers import format_of

MOST_NEWS = 5


@dataclass(frozen=True)
class Reply:
    text: str = ""  # as gdb would print it
    explanation: str = ""  # of a stop
    brief: str = ""  # the text, less what a screen shows anyway
    failed: bool = False
    status: int = 0  # what a script that fails here exits with
    quit: bool = False


def source_line(line: Line) -> str:
    return f"{line.number}\t{line.text}"


def value_text(session: Session, viewpoint: Viewpoint, value: Value, letter: str = "") -> str:
    most = session.preferences.elements
    return Formatter(session.machine, viewpoint.view.record, viewpoint.lane, letter, most=most).text(value)


def variable_text(session: Session, viewpoint: Viewpoint, frame: Frame, variable: Variable) -> str:
    try:
        value = read_variable(session.machine, viewpoint.view, frame, viewpoint.lane, variable)
    except EvaluationError:
        return "<unused>"
    return value_text(session, viewpoint, value)


def frame_heading(session: Session, viewpoint: Viewpoint, frame: Frame) -> str:
    name = frame.function.name
    if frame.function.arguments:
        request = session.machine.launches.requests[viewpoint.view.id.launch]
        name += f"<<<{triple(request.grid)},{triple(request.block)}>>>"
    arguments = []
    for each in parameters(frame.function):
        is_brief = scalar_of(each.data_type) or format_of(each.data_type)
        shown = variable_text(session, viewpoint, frame, each) if is_brief else "..."
        arguments.append(f"{each.name}={shown}")
    line = line_of(frame.instruction)
    return f"{name} ({', '.join(arguments)}) at {line}"


def coordinates_text(session: Session) -> dict[str, str]:
    """In cuda-gdb's order and words."""
    focus = session.focus
    block, thread = indices(session.machine, focus)
    resident = session.machine.resident_block(*focus.warp[:2])
    return {
        "kernel": str(focus.warp.launch),
        "grid": str(focus.warp.launch + 1),
        "block": triple(block),
        "thread": triple(thread),
        "device": "0",
        "sm": str(resident.sm) if resident else "none",
        "warp": str(focus.warp.warp),
        "lane": str(focus.lane),
    }


def switch_notice(session: Session) -> str:
    if session.focus.on_host:
        return "[Switching focus to the host]"
    return f"[Switching focus to CUDA {', '.join(map(' '.join, coordinates_text(session).items()))}]"


def instructions_at(viewpoint: Viewpoint, first: int, count: int) -> list[str]:
    """Of the selected frame's function."""
    frame = viewpoint.frame
    rows = list(Printer(frame.function).rows())
    if not 0 <= first < len(rows):
        raise EvaluationError(f"The instructions of {frame.function.name} are 0 to {len(rows) - 1}.")
    return [
        f"{'=>' if each is frame.instruction else '  '} {row}" for each, row in rows[first : first + count]
    ]


def display_text(session: Session, number: int, display: Display) -> list[str]:
    """Nothing where its names are not in scope."""
    label = f"{number}: {f'/{display.letter} ' * bool(display.letter)}{display.text}"
    try:
        scope = session.scope()
        if display.letter == INSTRUCTION:
            return [label, *instructions_at(scope, session.evaluator.integer(display.text, scope), 1)]
        value = session.evaluator.value(display.text, scope)
        return [f"{label} = {value_text(session, scope, value, display.letter)}"]
    except CompileError:
        return []
    except SimtdbgError as error:
        return [f"{label} = <error: {error.message}>"]


def _made_number(session: Session, viewpoint: Viewpoint) -> str:
    frame = viewpoint.group.frame
    instruction = frame.instruction
    assert isinstance(instruction, Compute)
    lane = slice(viewpoint.lane, viewpoint.lane + 1)
    operands = [
        viewpoint.view.values(frame, each)[lane].view(scalar.dtype)
        for each, scalar in zip(instruction.operands, instruction.operation.operands, strict=True)
    ]
    result = "a NaN" if math.isnan(instruction.operation.evaluate(*operands)[0]) else "an infinity"
    source = viewpoint.frame.instruction.span.phrase
    who = "The host" if session.focus.on_host else f"Lane {viewpoint.lane}"
    inputs = " and ".join(f"{each[0]:g}" for each in operands)
    return f"{who} is about to make {result} in {source}: {instruction.operation.name} of {inputs}"


def _event_in_words(session: Session, viewpoint: Viewpoint, events: frozenset[Event]) -> str:
    if Event.DIVERGENCE in events:
        return session.splits.explain(viewpoint.view)
    if events >= EXCUSED_AT_A_FINDING:
        return ""
    if Event.NAN in events:
        return _made_number(session, viewpoint)
    request = next_request(session) if events & {Event.CONFLICT, Event.UNCOALESCED} else None
    return request_in_words(session.machine.device, request) if request else ""


def place_in_words(session: Session, viewpoint: Viewpoint) -> str:
    machine, view, function = session.machine, viewpoint.view, viewpoint.frame.function
    where = f"line {viewpoint.line.number}"
    if session.focus.on_host:
        return f"The host {'waits' if machine.core.host_waiting else 'is'} at {where}, in {function.name}"
    name = warp_name(machine, view.id)
    if viewpoint.exited:
        return f"Lane {viewpoint.lane} of {name} has exited; its variables keep their last values"
    request = machine.launches.requests[view.id.launch]
    if viewpoint.frame.pc == session.code.first_statements([request.kernel.function])[0]:
        shape = (
            f"{counted(math.prod(request.grid), 'block')} of {counted(math.prod(request.block), 'thread')}"
        )
        return f"Stopped in {function.name}: {shape}. This is {name}"
    where = f"the barrier at {where}" if is_barrier(viewpoint.group.frame.instruction) else where
    count, live = viewpoint.group.mask.bit_count(), view.live.bit_count()
    lanes = (
        f"{count} of its {live} lanes"
        if count < live
        else f"all {live} lanes"
        if live > 1
        else "its one lane"
    )
    return f"{name} is at {where} with {lanes}"


def _ending(session: Session) -> str:
    status = session.exit_status
    return f"The program exited with code {status}" if status else "The program exited normally"


def _news(session: Session) -> list[str]:
    fresh = [(number, each) for number, each in session.findings.news() if number != session.arrival.finding]
    lines = []
    for number, finding in fresh[:MOST_NEWS]:
        line = f" at line {finding.sites[0].line}" if finding.sites else ""
        lines.append(
            f"Finding {number} [{finding.kind}]{line}: {finding.message}. See `goto finding {number}`."
        )
    return lines + [f"{len(fresh) - MOST_NEWS} more are in `info findings`."] * (len(fresh) > MOST_NEWS)


def _settle_focus(session: Session, arrival: Arrival) -> None:
    machine, focus = session.machine, arrival.focus
    if session.phase is Phase.EXITED:
        focus = Focus()
    elif focus is None or not (focus.on_host or machine.resident_block(*focus.warp[:2])):
        warp = session.timeline.upcoming()[0]
        view = machine.warp(warp) if warp else None
        focus = session.focus_among(view.id, view.mask) if view else Focus()
    arrival.focus, session.arrival = focus, arrival
    session.set_focus(focus)
    view = machine.warp(focus.warp)
    if view and not machine.ended and is_about_to_run(machine, view):
        session.parked[view.id] = Parked(view.pc, arrival.events)
        if session.split_pending:
            session.splits.remember(view)
    bind_watchpoints(session)


def arrive(session: Session, arrival: Arrival, before: tuple[Focus, object], briefly: bool = False) -> Reply:
    """`before` is what `whereabouts` gave before the movement. Where it stops `briefly`, nothing is said."""
    _settle_focus(session, arrival)
    if briefly and not session.machine.ended:
        return Reply()
    news = _news(session)
    if session.phase is Phase.EXITED:
        session.explanation = sentence(_ending(session))
        session.variables["_exitcode"] = Value.of(number_type(Scalar.S32), session.exit_status)
        news += session.execution.summary().splitlines()
        return Reply("\n".join([*news, f"[{_ending(session)}]"]), session.explanation, "\n".join(news))
    viewpoint = session.find_viewpoint()
    special = arrival.note or (_event_in_words(session, viewpoint, arrival.events) if viewpoint else "")
    usual = place_in_words(session, viewpoint) if viewpoint else "The program is outside your own code"
    session.explanation = f"{arrival.heading}. " * bool(arrival.heading) + sentence(special or usual)
    moved = session.focus[:2] != before[0][:2]
    lines = [*news, *[switch_notice(session)] * moved, *arrival.details]
    if viewpoint:
        if arrival.heading or arrival.details or whereabouts(session)[1] != before[1]:
            opening = f"\n{arrival.heading}, " if arrival.heading else ""
            lines.append(opening + frame_heading(session, viewpoint, viewpoint.frame))
        lines.append(source_line(viewpoint.line))
    if special or not viewpoint:
        lines.append(sentence(special or usual) if not special.startswith("Value returned") else special)
    for number, display in session.displays.items():
        lines += display_text(session, number, display)
    brief = [*news, *(arrival.details if arrival.finding else [])]
    return Reply("\n".join(lines), session.explanation, "\n".join(brief))


def whereabouts(session: Session) -> tuple[Focus, object]:
    """The focus, and something that differs in another call."""
    viewpoint = session.find_viewpoint()
    return session.focus, viewpoint and (viewpoint.frame.function, viewpoint.frame.depth)
