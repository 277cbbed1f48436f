"""Changing values and settings, and the commands for scripts."""

import re
import struct
from functools import partial
from pathlib import Path

from simtdbg.base.errors import UsageError
from simtdbg.debugger.commands.base import Command, Completes, Desk, Result, choice_in, grouped, number_in
from simtdbg.debugger.commands.looking import evaluate
from simtdbg.debugger.commands.running import set_arguments
from simtdbg.debugger.expressions import arguments_in, assigns
from simtdbg.debugger.formatting import Formatter
from simtdbg.debugger.session import ApiFailures
from simtdbg.debugger.values import scalar_of
from simtdbg.program import read_source
from simtdbg.runtime.formatting import parse_format, render

# What scripts for gdb and cuda-gdb often set, and that is always so here or does not apply.
NO_EFFECT = ("pagination", "confirm", "width", "height", "listsize", "verbose", "logging", "style")
UNLIMITED = 1 << 16  # elements
CUDA_NO_EFFECT = """memcheck launch_blocking kernel_events context_events software_preemption coalescing
    notify ptx_cache single_stepping_optimizations thread_selection value_extrapolation""".split()


def _set_variable(desk: Desk, text: str) -> None:
    if not assigns(text):
        raise UsageError("That assigns nothing. Write as in `set var x = 1`, or see `help set`.")
    evaluate(desk.session, text)


def _set(desk: Desk, text: str) -> None:
    if text.startswith("exec-dir"):
        raise UsageError("Each movement has its own direction here: `rs`, `rn`, `rsi`, `rc`.")
    if assigns(text) or text.partition(" ")[0] not in NO_EFFECT:
        _set_variable(desk, text)


def _set_cuda(desk: Desk, text: str) -> None:
    if text.partition(" ")[0] not in CUDA_NO_EFFECT:
        raise UsageError("The settings are `set cuda break_on_launch` and `set cuda api_failures`.")


def _set_print(desk: Desk, text: str) -> None:
    name, _, value = text.partition(" ")
    if len(name) > 1 and "elements".startswith(name):
        count = 0 if value.strip() == "unlimited" else number_in(value.strip(), "The count")
        desk.session.preferences.elements = min(count or UNLIMITED, UNLIMITED)


def _set_breakpoints(desk: Desk, text: str) -> None:
    if not text.startswith("pending"):
        desk.session.preferences.all_warps = choice_in(text, ("focus", "all-warps")) == "all-warps"


def _set_break_on_launch(desk: Desk, text: str) -> None:
    choice = choice_in(text, ("none", "application", "system", "all"))
    desk.session.preferences.break_on_launch = choice in ("application", "all")


def _set_api_failures(desk: Desk, text: str) -> None:
    choices = [each.value for each in ApiFailures]
    desk.session.preferences.api_failures = ApiFailures(choice_in(text.removesuffix("_all"), choices))


def _show(desk: Desk, text: str) -> Result:
    session, preferences = desk.session, desk.session.preferences
    settings = {
        "args": " ".join(session.surroundings.argv[1:]),
        "breakpoints": "all-warps" if preferences.all_warps else "focus",
        "cuda api_failures": preferences.api_failures.value,
        "cuda break_on_launch": "application" if preferences.break_on_launch else "none",
        "print elements": str(preferences.elements),
    }
    lines = [f"{name}: {value}" for name, value in settings.items() if name.startswith(text)]
    if not lines:
        raise UsageError(f"The settings are {', '.join(settings)}.")
    return lines


def _unescaped(text: str) -> bytes:
    try:
        known = re.sub(r"(\\(?![4-7][0-7]{2})[\\\"'abfnrtvx0-7])|\\(.)", r"\1\2", text)
        return known.encode(errors="replace").decode("unicode_escape").encode("latin-1")
    except ValueError:
        raise UsageError("The text has a malformed escape.") from None


def _echo(desk: Desk, text: str) -> Result:
    return _unescaped(text).decode(errors="replace").removesuffix("\n") or " " * bool(text)


def _printf(desk: Desk, text: str) -> Result:
    session, scope = desk.session, desk.session.scope()
    first, *expressions = arguments_in(text)
    if not re.fullmatch(r'".*"', first):
        raise UsageError('Write as in `printf "%d\\n", i`.')
    parsed = parse_format(_unescaped(first[1:-1]))
    if parsed.arguments != len(expressions):
        raise UsageError(f"The format takes {parsed.arguments} values, and {len(expressions)} follow.")
    cells = []
    for value in map(partial(session.evaluator.value, viewpoint=scope), expressions):
        number = value.number if scalar_of(value.type) or value.pointer is None else value.pointer
        if value.unset:
            raise UsageError("One of the values is uninitialized.")
        cells.append(
            struct.unpack("Q", struct.pack("d", number))[0]
            if isinstance(number, float)
            else number % (1 << 64)
        )
    formatter = Formatter(session.machine, scope.view.record, scope.lane)

    def string(pointer: int, limit: int | None = None) -> bytes:
        return (formatter.string(pointer) or b"")[:limit]

    return (
        render(parsed, tuple(cells), string, lambda pointer, data: None)
        .decode(errors="replace")
        .removesuffix("\n")
    )


def _source(desk: Desk, text: str) -> None:
    desk.queue[:0] = read_source(Path(text)).text.splitlines()


CHANGE = grouped(
    "change",
    Command(
        "set var",
        "LVALUE = EXPR",
        "Change a value, as the focused thread.",
        _set_variable,
        ("variable",),
        "The change becomes part of history: going back undoes it, and going forward does it again. What had "
        "happened after this moment is forgotten.",
        completes=Completes.EXPRESSION,
    ),
    Command(
        "set",
        "$NAME = EXPR",
        "Keep a value under a name of your own.",
        _set,
        detail=f"These settings of gdb's are accepted and change nothing: {', '.join(NO_EFFECT)}.",
        completes=Completes.EXPRESSION,
    ),
    Command("set args", "[ARGS] [< FILE]", "Set the arguments for the next run.", set_arguments),
    Command(
        "set print",
        "elements N | unlimited",
        "Choose how many elements `print` shows.",
        _set_print,
        detail="gdb's other settings of `print` are accepted and change nothing.",
        words=("elements",),
    ),
    Command(
        "set breakpoints",
        "focus | all-warps",
        "Choose whom a breakpoint without a condition stops, after the first warp.",
        _set_breakpoints,
        words=("focus", "all-warps"),
    ),
    Command(
        "set cuda break_on_launch",
        "none | application",
        "Stop on the first line of every kernel.",
        _set_break_on_launch,
        words=("none", "application"),
    ),
    Command(
        "set cuda api_failures",
        "ignore | stop | hide",
        "Warn of a runtime call that fails, stop at it, or say nothing.",
        _set_api_failures,
        words=("ignore", "stop", "hide"),
    ),
    Command(
        "set cuda", "SETTING ...", f"Accepted, and changes nothing: {', '.join(CUDA_NO_EFFECT)}.", _set_cuda
    ),
    Command("show", "[SETTING]", "Show the settings.", _show),
)

SCRIPTS = grouped(
    "explain",
    Command("echo", "TEXT", "Print a line of text, with C's escapes.", _echo),
    Command(
        "printf", '"FORMAT", EXPR...', "Print values as C does.", _printf, completes=Completes.EXPRESSION
    ),
    Command("source", "FILE", "Run the commands in a file.", _source),
    Command("record", "[full | stop]", "Accepted: every run is recorded.", lambda desk, text: None),
)
