"""Running, forwards and backwards."""

import io
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from simtdbg.base.errors import UsageError
from simtdbg.debugger import backward, forward
from simtdbg.debugger.backward import Movement
from simtdbg.debugger.commands.base import (
    Command,
    Completes,
    Desk,
    Result,
    choice_in,
    grouped,
    move,
    number_in,
)
from simtdbg.debugger.drive import driving
from simtdbg.debugger.reports import Reply
from simtdbg.debugger.session import Arrival, Session
from simtdbg.debugger.stdin import InputRecording
from simtdbg.devices.catalog import BUILTIN_IDS, load_device


def _forwards(movement: Movement) -> Callable[[Desk, str], Result]:
    def handler(desk: Desk, text: str) -> Result:
        count = number_in(text or "1", "The count", 1)
        desk.session.require_running()
        return move(desk, movement, count)

    return handler


def _backwards(movement: Movement) -> Callable[[Desk, str], Result]:
    def handler(desk: Desk, text: str) -> Result:
        count = number_in(text or "1", "The count", 1)
        desk.session.require_started()
        return move(desk, movement, count)

    return handler


def _past_breakpoints(movement: Movement) -> Movement:
    """So that a count carries it past that many stops."""

    def moved(session: Session) -> Arrival:
        arrival = movement(session)
        arrival.complete = bool(arrival.heading or arrival.details) and arrival.finding is None
        return arrival

    return moved


def set_arguments(desk: Desk, text: str) -> None:
    session = desk.session
    lexer = shlex.shlex(text, posix=True, punctuation_chars="<>|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise UsageError(f"The arguments are malformed: {str(error).lower()}.") from None
    stdin = session.surroundings.stdin
    if "<" in words[:-1]:
        at = words.index("<")
        path = Path(words[at + 1])
        if not path.is_file():
            raise UsageError(f"Cannot read {path}: it is no regular file.")
        stdin = io.BytesIO(path.read_bytes())
        del words[at : at + 2]
    if any(word and not word.strip("<>|") for word in words):
        raise UsageError("Of a shell's redirections, only `< FILE` works here.")
    if stdin is not session.surroundings.stdin:
        session.input = InputRecording(stdin)
    argv = session.surroundings.argv
    keeps = not words and stdin is not session.surroundings.stdin
    session.surroundings = replace(
        session.surroundings, argv=argv if keeps else [argv[0], *words], stdin=stdin
    )


def _run(desk: Desk, text: str) -> Result:
    if text:
        set_arguments(desk, text)
    desk.session.restart()
    return move(desk, forward.resume)


def _to_first_line(session: Session) -> Arrival:
    code = session.code
    with driving(session) as drive:
        drive.goal(code.first_statements(code.named("main") or code.kernels))
        return drive.run()


def _start(desk: Desk, text: str) -> Result:
    session = desk.session
    at_kernel = text and choice_in(text, ["kernel"]) and session.code.kernels
    session.restart()
    return move(desk, forward.to_first_kernel if at_kernel else _to_first_line)


def _advance(desk: Desk, text: str, this_frame: bool = False) -> Result:
    session = desk.session
    session.require_running()
    if not text:
        if not this_frame:
            raise UsageError("`advance` needs a line or a function.")
        return move(desk, partial(forward.step_line, into=False, onwards=True))
    location = session.code.locate(text, session.line)
    return move(desk, partial(forward.advance, location=location, this_frame=this_frame))


def _reload(desk: Desk, text: str, switching: bool = False) -> Result:
    session = desk.session
    if switching and not text:
        return f"The device is {session.program.device.id}. The others are {', '.join(BUILTIN_IDS)}."
    session.reload(load_device(text) if text else None)
    desk.listed = None
    done = f"Compiled {session.program.sources[0].name} for {session.program.device.id}; `run` starts it."
    return Reply(done, done)


def _kill(desk: Desk, text: str) -> Result:
    desk.session.require_started()
    desk.session.restart()
    desk.session.started = False
    return Reply("[The program was killed]", desk.session.explanation)


_STEP_DETAIL = (
    "Only the focused warp moves. Where it must wait, as at a barrier, the others run until it can go on."
)

RUN = grouped(
    "run",
    Command(
        "run",
        "[ARGS] [< FILE]",
        "Start the program from its beginning.",
        _run,
        ("r",),
        "The arguments and the input file stay for later runs. A new run forgets the last one's history and "
        "bookmarks.",
    ),
    Command(
        "start",
        "[kernel]",
        "Start it, and stop on the first line of `main` or of the first kernel.",
        _start,
        words=("kernel",),
    ),
    Command(
        "continue",
        "[N]",
        "Run on to the next stop, or the Nth.",
        _forwards(_past_breakpoints(forward.resume)),
        ("c", "cont", "fg"),
        repeats=True,
    ),
    Command(
        "step",
        "[N]",
        "Run to another line, entering calls and launches.",
        _forwards(partial(forward.step_line, into=True)),
        ("s",),
        _STEP_DETAIL,
        repeats=True,
    ),
    Command(
        "next",
        "[N]",
        "Run to another line, passing over calls.",
        _forwards(partial(forward.step_line, into=False)),
        ("n",),
        _STEP_DETAIL,
        repeats=True,
    ),
    Command(
        "stepi", "[N]", "Run one instruction.", _forwards(forward.step_instruction), ("si",), repeats=True
    ),
    Command(
        "nexti",
        "[N]",
        "Run one instruction, passing over a call.",
        _forwards(partial(forward.step_instruction, into=False)),
        ("ni",),
        repeats=True,
    ),
    Command(
        "finish",
        "",
        "Run until the selected frame returns, and show what it returned.",
        _forwards(forward.finish),
        ("fin",),
        repeats=True,
    ),
    Command(
        "until",
        "[LOC]",
        "As `next`, but to the end of a loop; or as `advance`, but not into deeper calls.",
        partial(_advance, this_frame=True),
        ("u",),
        repeats=True,
        completes=Completes.LOCATION,
    ),
    Command(
        "advance",
        "LOC",
        "Run until the focused warp reaches LOC, or its frame returns.",
        _advance,
        detail="If the focused warp can never reach LOC, as when that is in another kernel, any warp's "
        "arrival counts.",
        repeats=True,
        completes=Completes.LOCATION,
    ),
    Command(
        "split",
        "[N]",
        "Run to the next branch on which the focused warp's lanes disagree.",
        _forwards(forward.split),
        detail="Once that warp has ended, or from the host, any warp's next split counts. The stop is "
        "before either side runs: `$mask` has all the lanes and `$taken` those whose condition is true, "
        "which run first.",
        repeats=True,
    ),
    Command(
        "reconverge",
        "",
        "Run until the lanes of the innermost split are together again.",
        _forwards(forward.reconverge),
        repeats=True,
    ),
    Command(
        "reload",
        "",
        "Compile the edited files again.",
        _reload,
        detail="Breakpoints, watchpoints and displays stay, and a breakpoint moves with its line. If the "
        "new text does not compile, the old program and its history stay too.",
    ),
    Command(
        "device",
        "[ID]",
        "As `reload`, for another device.",
        partial(_reload, switching=True),
        words=tuple(BUILTIN_IDS),
    ),
    Command("kill", "", "End the run.", _kill, ("k",)),
    Command("quit", "", "Leave the debugger.", lambda desk, text: Reply(quit=True), ("q", "exit")),
)

BACKWARDS = grouped(
    "backwards",
    Command(
        "reverse-continue",
        "[N]",
        "Run back to the previous stop, or to the beginning.",
        _backwards(_past_breakpoints(backward.resume)),
        ("rc",),
        repeats=True,
    ),
    Command(
        "reverse-step",
        "[N]",
        "Go back to the focused warp's previous line, entering calls.",
        _backwards(partial(backward.step_line, into=True)),
        ("rs",),
        "Whatever other warps did since then is undone too. From a kernel's first line it goes to the "
        "launch.",
        repeats=True,
    ),
    Command(
        "reverse-next",
        "[N]",
        "Go back to the previous line, passing over calls.",
        _backwards(partial(backward.step_line, into=False)),
        ("rn",),
        repeats=True,
    ),
    Command(
        "reverse-stepi",
        "[N]",
        "Go back one instruction.",
        _backwards(backward.step_instruction),
        ("rsi",),
        repeats=True,
    ),
    Command(
        "reverse-nexti",
        "[N]",
        "Go back one instruction, passing over a call.",
        _backwards(partial(backward.step_instruction, into=False)),
        ("rni",),
        repeats=True,
    ),
    Command(
        "reverse-finish",
        "",
        "Go back to the call of the selected frame, or to the kernel's launch.",
        _backwards(backward.finish),
        repeats=True,
    ),
    Command(
        "reverse-split",
        "[N]",
        "Go back to the focused warp's previous split, or failing that to any warp's.",
        _backwards(backward.split),
        repeats=True,
    ),
)
