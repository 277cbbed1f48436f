"""The focused thread's call stack, and what its frames hold."""

import sys
from collections.abc import Sequence

from simtdbg.base.errors import UsageError
from simtdbg.debugger.codemap import line_of, program_counter
from simtdbg.debugger.commands.base import Command, Desk, Result, grouped, number_in, table
from simtdbg.debugger.commands.focusing import frame_line
from simtdbg.debugger.inspector import register_value
from simtdbg.debugger.reports import frame_heading, value_text, variable_text
from simtdbg.debugger.session import Session
from simtdbg.debugger.snapshot import Phase
from simtdbg.debugger.threads import Focus, innermost_frames, viewpoint_of
from simtdbg.debugger.variables import Variable, parameters, variables_in
from simtdbg.engine import Frame

MOST_FRAMES = 200


def _locals_of(frame: Frame) -> list[Variable]:
    given = parameters(frame.function)
    return sorted(
        (each for each in variables_in(frame) if each not in given), key=lambda each: each.span.start
    )


def _listed(session: Session, frame: Frame, variables: Sequence[Variable]) -> list[str]:
    return [f"{each.name} = {variable_text(session, session.viewpoint(), frame, each)}" for each in variables]


def _backtrace(desk: Desk, text: str) -> Result:
    session, viewpoint = desk.session, desk.session.viewpoint()
    words = text.split()
    full = "full" in words or "-full" in words
    limit = "".join(word for word in words if word.lstrip("-") != "full")
    count = number_in(limit.removeprefix("-"), "The count") if limit else MOST_FRAMES
    frames = innermost_frames(viewpoint.group, sys.maxsize if limit.startswith("-") else count + 1)
    numbers = range(len(frames))[-count:] if limit.startswith("-") else range(len(frames))[:count]
    lines = []
    for number in numbers:
        lines.append(frame_line(session, viewpoint, number, frames[number]))
        if full:
            lines += [
                f"        {each}" for each in _listed(session, frames[number], _locals_of(frames[number]))
            ]
    return lines + ["(More stack frames follow...)"] * (numbers.stop < len(frames))


def _info_locals(desk: Desk, text: str) -> Result:
    frame = desk.session.viewpoint().frame
    return _listed(desk.session, frame, _locals_of(frame)) or "No locals."


def _info_args(desk: Desk, text: str) -> Result:
    frame = desk.session.viewpoint().frame
    return _listed(desk.session, frame, parameters(frame.function)) or "No arguments."


def _info_frame(desk: Desk, text: str) -> Result:
    session, viewpoint = desk.session, desk.session.viewpoint()
    frames, frame = innermost_frames(viewpoint.group, session.focus.frame + 2), viewpoint.frame
    level = frames.index(frame)
    pc = program_counter(frame.function, frame.instruction)
    lines = [f"Stack level {level}:", f" pc = {pc} in {frame.function.name} ({viewpoint.line})"]
    for relation, number in ("called by", level + 1), ("caller of", level - 1):
        if 0 <= number < len(frames):
            other = frames[number]
            lines.append(f" {relation} frame {number}, {other.function.name} ({line_of(other.instruction)})")
    return [*lines, f" Arguments: {', '.join(_listed(session, frame, parameters(frame.function))) or 'none'}"]


def _info_threads(desk: Desk, text: str) -> Result:
    session = desk.session
    host = viewpoint_of(session.machine, Focus()) if session.phase in (Phase.STOPPED, Phase.FAULTED) else None
    lines = ["No threads."]
    if host:
        row = ("*" if session.focus.on_host else " ", 1, "host", frame_heading(session, host, host.frame))
        lines = table([("", "Id", "Target Id", "Frame"), row], left=(1, 2, 3))
    return lines + ["`info cuda threads` lists the device's."] * bool(desk.inspector.launches())


def _info_registers(desk: Desk, text: str) -> Result:
    session, viewpoint = desk.session, desk.session.viewpoint()
    frame, printer = viewpoint.frame, desk.inspector.printer(viewpoint.frame.function)
    number = program_counter(frame.function, frame.instruction)
    rows = [("pc", hex(number), f"<{frame.function.name}+{number}>")]
    for register in desk.inspector.live_registers(frame):
        value = register_value(viewpoint.view, frame, register, viewpoint.lane)
        raw = "" if value.unset else value_text(session, viewpoint, value, "x")
        rows.append((printer.operand(register), raw, value_text(session, viewpoint, value)))
    wanted = [word.lstrip("$") for word in text.split()]
    for name in wanted:
        if name not in (row[0] for row in rows):
            raise UsageError(f"Invalid register `{name}'")
    return [f"{name:14} {raw:19} {natural}" for name, raw, natural in rows if name in wanted or not wanted]


FRAMES = grouped(
    "look",
    Command(
        "backtrace",
        "[full] [N]",
        "Show the focused thread's call stack.",
        _backtrace,
        ("bt", "where"),
        words=("full",),
    ),
    Command("info stack", "[full] [N]", "As `backtrace`.", _backtrace, ("s",)),
    Command("info frame", "", "Describe the selected frame.", _info_frame),
    Command(
        "info locals", "", "Show the variables in scope, with a lambda's captures.", _info_locals, ("l",)
    ),
    Command("info args", "", "Show the selected frame's arguments.", _info_args),
    Command(
        "info registers",
        "[NAME...]",
        "Show the IR's registers that hold a value here.",
        _info_registers,
        ("r",),
    ),
    Command("info threads", "", "Show where the host thread is.", _info_threads),
)
