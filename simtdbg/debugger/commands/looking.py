"""Values and memory."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from simtdbg.base.errors import SimtdbgError, UsageError
from simtdbg.debugger import forward
from simtdbg.debugger.commands.base import (
    Command,
    Completes,
    Desk,
    Result,
    grouped,
    number_in,
    split_format,
    table,
)
from simtdbg.debugger.declarations import type_text
from simtdbg.debugger.expressions import MACHINE_VARIABLES, assigned_in, assigns
from simtdbg.debugger.formatting import FORMATS, INSTRUCTION, Formatter, quoted
from simtdbg.debugger.reports import display_text, instructions_at, value_text
from simtdbg.debugger.session import Display, Session
from simtdbg.debugger.targets import InRegisters, target_of
from simtdbg.debugger.threads import Viewpoint
from simtdbg.debugger.values import EvaluationError, Value, number_type, read_memory, scalar_of
from simtdbg.findings.names import describe_pointer
from simtdbg.ir.scalars import Scalar

LINE_WIDTH = 100
MOST_UNITS = 1 << 16
UNITS = {"b": Scalar.S8, "h": Scalar.S16, "w": Scalar.S32, "g": Scalar.S64}


def evaluate(session: Session, text: str) -> Value:
    """An assignment in it is carried out, and becomes part of history."""
    if own := re.fullmatch(r"\$([A-Za-z_]\w*)\s*=(?!=)(.*)", text):
        if own[1] in MACHINE_VARIABLES:
            raise UsageError(f"${own[1]} cannot be set.")
        session.variables[own[1]] = value = replace(evaluate(session, own[2]), pointer=None)
        return value
    if not assigns(text):
        return session.evaluator.value(text, session.scope())
    session.require_running()
    assign = session.evaluator.assignment(text, session.scope(), session.focus)
    _require_storage(session, assigned_in(text))
    results: list[Value] = []
    forward.enter(session)
    session.timeline.do(lambda: results.append(assign()) if not results else assign())
    return results[0]


def _require_storage(session: Session, lvalue: str) -> None:
    try:
        target = target_of(session.machine, session.evaluator, lvalue, session.scope())
    except SimtdbgError:
        return  # the assignment itself will say what is wrong
    if isinstance(target, InRegisters) and not target.registers:
        raise UsageError(f"The program never uses {lvalue}, so it has no register to hold a value.")


def _print(desk: Desk, text: str) -> Result:
    session = desk.session
    letter, text = split_format(text)
    value = evaluate(session, text or "$")
    shown = value_text(session, session.scope(), value, letter)
    return None if shown == "void" else f"${session.remember(value)} = {shown}"


def _output(desk: Desk, text: str) -> Result:
    letter, text = split_format(text)
    return value_text(desk.session, desk.session.scope(), evaluate(desk.session, text), letter)


def _lanes(desk: Desk, text: str) -> Result:
    session = desk.session
    letter, text = split_format(text)
    viewpoint = session.viewpoint()
    view = viewpoint.view
    outcomes = session.evaluator.in_lanes(text, viewpoint, view.live)
    if outcomes and not any(isinstance(each, Value) for each in outcomes.values()):
        raise next(each for each in outcomes.values() if isinstance(each, EvaluationError))
    cells = []
    for lane in range(max(view.live.bit_length(), viewpoint.lane + 1)):
        value = outcomes.get(lane)
        cell = "!" if value else "." if view.live >> lane & 1 else "x"
        if isinstance(value, Value):
            cell = Formatter(session.machine, view.record, lane, letter, "?").text(value)
            cell = cell if view.mask >> lane & 1 else f"({cell})"
        cells.append(cell)
    widest = max(map(len, cells))
    across = next(count for count in (8, 4, 2, 1) if count * (widest + 1) <= LINE_WIDTH or count == 1)
    cells += [""] * (-len(cells) % across)
    rows = [(f"lane {first:2}:", *cells[first : first + across]) for first in range(0, len(cells), across)]
    errors = [
        f"! in lane {lane}: {each.message}" for lane, each in outcomes.items() if not isinstance(each, Value)
    ]
    return [*table(rows, left=(1,) * (across == 1)), *errors[:1]]


def _display(desk: Desk, text: str) -> Result:
    session = desk.session
    letter, text = split_format(text, FORMATS + INSTRUCTION)
    if not text:
        return [
            line for number, each in session.displays.items() for line in display_text(session, number, each)
        ]
    if assigns(text):
        raise UsageError("A display cannot assign.")
    if session.find_viewpoint():
        session.evaluator.type_of(text, session.scope())
    session.last_display += 1
    display = session.displays[session.last_display] = Display(text, letter)
    return display_text(session, session.last_display, display)


def _undisplay(desk: Desk, text: str) -> None:
    displays = desk.session.displays
    numbers = [number_in(word, "The display") for word in text.split()] or list(displays)
    for number in numbers:
        if number not in displays:
            raise UsageError(f"No display number {number}.")
    for number in numbers:
        displays.pop(number, None)


def _info_display(desk: Desk, text: str) -> Result:
    rows = [
        f"{number}:   y  {f'/{letter} ' * bool(letter)}{text}"
        for number, (text, letter) in desk.session.displays.items()
    ]
    if not rows:
        return "There are no auto-display expressions now."
    return ["Auto-display expressions now in effect:", "Num Enb Expression", *rows]


def _address_label(session: Session, scope: Viewpoint, pointer: int) -> str:
    name = describe_pointer(session.machine, pointer, scope.view.record)
    return f"{pointer:#x}{f' <{name}>' * bool(name)}:"


def _examine(desk: Desk, text: str) -> Result:
    session, scope = desk.session, desk.session.scope()
    given = re.match(r"(?:/([0-9]{0,9})(\w*))?", text)
    assert given
    count, letters = int(given[1] or 1), given[2] or ""
    unit = next((each for each in letters if each in UNITS), "")
    letter = split_format("/" + (letters.replace(unit, "") or "x"), FORMATS + INSTRUCTION)[0]
    if not 0 < count <= MOST_UNITS:
        raise UsageError(f"The count must be from 1 to {MOST_UNITS:,}.")
    address = text[given.end() :].strip() or desk.examined
    if letter == INSTRUCTION:
        first = session.evaluator.integer(address, scope)
        desk.examined, desk.repeat = str(first + count), f"x{given[0]}"
        return instructions_at(session.viewpoint(), first, count)
    start = session.evaluator.value(address, scope)
    pointer = start.number if scalar_of(start.type) else start.pointer
    if not isinstance(pointer, int) or (scalar_of(start.type) and start.unset):
        raise UsageError("`x` needs an address.")
    warp = (
        session.machine.probes.double
        if session.evaluator.is_borrowed(pointer, scope.lane)
        else scope.view.record
    )
    scalar = UNITS[unit or {"a": "g", "c": "b", "s": "b"}.get(letter, "w")]
    if letter == "f" and scalar.size >= 4:
        scalar = Scalar.F32 if scalar.size == 4 else Scalar.F64
    formatter = Formatter(session.machine, warp, scope.lane, {"x": "z"}.get(letter, letter), "?")
    across = 1 if letter == "s" else min(8, 16 // scalar.size)
    lines = []
    for number in range(count):
        value = read_memory(session.machine, warp, scope.lane, pointer, number_type(scalar))
        lines += [_address_label(session, scope, pointer)] * (number % across == 0)
        string = formatter.string(pointer) or b"" if letter == "s" else None
        lines[-1] += "\t" + (formatter.text(value) if string is None else quoted(string, formatter.most))
        pointer += scalar.size if string is None else len(string) + 1
    desk.examined, desk.repeat = hex(pointer), f"x{given[0]}"
    return lines


def _ptype(desk: Desk, text: str, unfolded: bool) -> Result:
    data_type = desk.session.evaluator.type_of(text, desk.session.scope())
    return f"type = {type_text(data_type) if unfolded else data_type.name}"


def _valued(
    name: str,
    arguments: str,
    summary: str,
    handler: Callable[[Desk, str], Result],
    *aliases: str,
    detail: str = "",
) -> Command:
    return Command(name, arguments, summary, handler, aliases, detail, completes=Completes.EXPRESSION)


LOOK = grouped(
    "look",
    _valued(
        "print",
        "[/FMT] EXPR",
        "Show a value in the focused lane.",
        _print,
        "p",
        "call",
        "inspect",
        detail="EXPR is CUDA C++ in the scope of the selected frame, with macros, casts and calls that have "
        "no side effects. `LVALUE@N` is N elements from there. `$mask` is the active mask, `$taken` the "
        "lanes whose condition is true at a split; `$laneid`, `$warpid` and `$smid` say where the thread "
        "is, and `$pc` is the next instruction's number in its function; `$1` and `$` are earlier results, "
        "and `$_exitcode` is the last exit status. In a kernel, the host's pointers to device memory can be "
        "named too. FMT is x, d, u, o, t, z, c, f, a or s, as in gdb.",
    ),
    _valued("output", "[/FMT] EXPR", "As `print`, with the value alone.", _output),
    _valued(
        "lanes",
        "[/FMT] EXPR",
        "Show a value in every lane of the focused warp.",
        _lanes,
        detail="An inactive lane's value is in parentheses. `?` is uninitialized, `.` not in that lane's "
        "scope, `x` exited, and `!` an error.",
    ),
    _valued("display", "[/FMT] [EXPR]", "Show a value at every stop where it is in scope.", _display, "disp"),
    Command("undisplay", "[N...]", "Remove displays; without numbers, all.", _undisplay),
    Command("info display", "", "List the displays.", _info_display),
    _valued(
        "x",
        "[/NFU] [ADDRESS]",
        "Show N units of memory in format F; U is b, h, w or g.",
        _examine,
        detail="Without an address it goes on from the last. `x/4i $pc` shows the next instructions.",
    ),
    _valued("ptype", "EXPR | TYPE", "Show a type with its members.", partial(_ptype, unfolded=True), "pt"),
    _valued("whatis", "EXPR | TYPE", "Show a type's name.", partial(_ptype, unfolded=False)),
)
