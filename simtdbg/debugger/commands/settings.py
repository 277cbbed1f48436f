"""The commands that change values and settings, and those for scripts."""

import re
import struct
from pathlib import Path

from simtdbg.base.errors import UsageError
from simtdbg.debugger.commands.base import (
    ArgumentKind,
    Command,
    ConsoleState,
    Result,
    choice_in,
    grouped,
    number_in,
)
from simtdbg.debugger.commands.running import set_arguments
from simtdbg.debugger.session import ApiFailures, reading_files
from simtdbg.debugger.values.expressions import arguments_in, assigns
from simtdbg.debugger.values.raw import scalar_of
from simtdbg.program import read_source
from simtdbg.runtime.libc.formatting import parse_format, render

# What scripts for gdb and cuda-gdb often set, and that is always so here or does not apply.
NO_EFFECT = ("pagination", "confirm", "width", "height", "listsize", "verbose", "logging", "style")
UNLIMITED = 1 << 16  # elements
CUDA_NO_EFFECT = """memcheck launch_blocking kernel_events context_events software_preemption coalescing
    notify ptx_cache single_stepping_optimizations thread_selection value_extrapolation""".split()


def _set_variable(console: ConsoleState, text: str) -> None:
    if not assigns(text):
        raise UsageError("That assigns nothing. Write as in `set var x = 1`, or see `help set`.")
    console.debugger.evaluate(text, may_assign=True)


def _set(console: ConsoleState, text: str) -> None:
    if text.startswith("exec-dir"):
        raise UsageError("Each movement has its own direction here: `rs`, `rn`, `rsi`, `rc`.")
    if assigns(text) or text.partition(" ")[0] not in NO_EFFECT:
        _set_variable(console, text)


def _set_cuda(console: ConsoleState, text: str) -> None:
    if text.partition(" ")[0] not in CUDA_NO_EFFECT:
        raise UsageError("The settings are `set cuda break_on_launch` and `set cuda api_failures`.")


def _set_print(console: ConsoleState, text: str) -> None:
    name, _, value = text.partition(" ")
    if len(name) > 1 and "elements".startswith(name):
        count = 0 if value.strip() == "unlimited" else number_in(value.strip(), "The count")
        console.session.preferences.elements = min(count or UNLIMITED, UNLIMITED)


def _set_breakpoints(console: ConsoleState, text: str) -> None:
    if not text.startswith("pending"):
        console.session.preferences.all_warps = choice_in(text, ("focus", "all-warps")) == "all-warps"


def _set_break_on_launch(console: ConsoleState, text: str) -> None:
    choice = choice_in(text, ("none", "application", "system", "all"))
    console.session.preferences.break_on_launch = choice in ("application", "all")


def _set_api_failures(console: ConsoleState, text: str) -> None:
    choices = [each.value for each in ApiFailures]
    console.session.preferences.api_failures = ApiFailures(choice_in(text.removesuffix("_all"), choices))


def _show(console: ConsoleState, text: str) -> Result:
    run, preferences = console.run, console.session.preferences
    settings = {
        "args": " ".join(run.session.process.argv[1:]),
        "breakpoints": "all-warps" if preferences.all_warps else "focus",
        "cuda api_failures": preferences.api_failures.value,
        "cuda break_on_launch": "application" if preferences.break_on_launch else "none",
        "print elements": str(preferences.elements),
    }
    lines = [f"{name}: {value}" for name, value in settings.items() if name.startswith(text)]
    if not lines:
        raise UsageError(f"The settings are {', '.join(settings)}.")
    return lines


_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|(?![4-7][0-7]{2})[0-7]{1,3}|.?)", re.DOTALL)
_CONTROLS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def _unescaped(text: str) -> bytes:
    """Reads C's escapes. As in gdb, a backslash before any other character is dropped."""

    def decoded(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        if code in (b"", b"x"):
            raise UsageError("The text has a malformed escape.")
        if code.startswith(b"x"):
            return bytes([int(code[1:], 16)])
        return bytes([int(code, 8)]) if code[0] in b"01234567" else _CONTROLS.get(code, code)

    return _ESCAPE.sub(decoded, text.encode(errors="replace"))


def _echo(console: ConsoleState, text: str) -> Result:
    return _unescaped(text).decode(errors="replace").removesuffix("\n") or (" " if text else "")


def _printf(console: ConsoleState, text: str) -> Result:
    first, *expressions = arguments_in(text)
    if not re.fullmatch(r'".*"', first):
        raise UsageError('Write as in `printf "%d\\n", i`.')
    parsed = parse_format(_unescaped(first[1:-1]))
    if parsed.arguments != len(expressions):
        raise UsageError(f"The format takes {parsed.arguments} values, and {len(expressions)} follow.")
    cells = []
    for value in (console.debugger.evaluate(each).raw for each in expressions):
        number = value.number if scalar_of(value.type) or value.pointer is None else value.pointer
        if value.unset:
            raise UsageError("One of the values is uninitialized.")
        cells.append(
            struct.unpack("Q", struct.pack("d", number))[0]
            if isinstance(number, float)
            else number % (1 << 64)
        )

    def string(pointer: int, limit: int | None = None) -> bytes:
        return console.debugger.read_string(pointer)[:limit]

    return (
        render(parsed, tuple(cells), string, lambda pointer, data: None)
        .decode(errors="replace")
        .removesuffix("\n")
    )


def _source(console: ConsoleState, text: str) -> None:
    with reading_files():
        console.queue[:0] = read_source(Path(text)).text.splitlines()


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
        completes=ArgumentKind.EXPRESSION,
    ),
    Command(
        "set",
        "$NAME = EXPR",
        "Keep a value under a name of your own.",
        _set,
        detail=f"These settings of gdb's are accepted and change nothing: {', '.join(NO_EFFECT)}.",
        completes=ArgumentKind.EXPRESSION,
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
        "printf", '"FORMAT", EXPR...', "Print values as C does.", _printf, completes=ArgumentKind.EXPRESSION
    ),
    Command("source", "FILE", "Run the commands in a file.", _source),
    Command("record", "[full | stop]", "Accepted: every run is recorded.", lambda console, text: None),
)
