"""The program's source and code."""

import re

from simtdbg.base.errors import UsageError
from simtdbg.base.source import Line
from simtdbg.base.wording import counted
from simtdbg.debugger.codemap import CodeMap, line_of
from simtdbg.debugger.commands.base import Command, Completes, Desk, Result, grouped
from simtdbg.debugger.reports import source_line
from simtdbg.debugger.threads import ranges
from simtdbg.ir.code import Side

LISTED_LINES = 10


def _range_in(code: CodeMap, text: str, here: Line) -> tuple[Line, int]:
    """The first line and the last one's number, for `FIRST,LAST` with either left out."""
    start, _, end = (part.strip() for part in text.partition(","))
    first = code.place(start or end, here).line
    if not end:
        return first, first.number + LISTED_LINES - 1
    last = int(end) if re.fullmatch(r"[0-9]{1,9}", end) else code.place(end, first).line.number
    return first if start else Line(first.file, last - LISTED_LINES + 1), last


def _list(desk: Desk, text: str) -> Result:
    code, here = desk.session.code, desk.listed or desk.session.line
    if "," in text and "<" not in text:
        (file, first), last = _range_in(code, text, here)
    else:
        file, middle = code.place(text, here).line if text not in ("", "-") else here
        first = middle - LISTED_LINES // 2
        if desk.listed and text in ("", "-"):
            first = middle - 2 * LISTED_LINES + 1 if text else middle + 1
        last = max(first, 1) + LISTED_LINES - 1
    if first > file.line_count:
        raise UsageError(f'Line number {first} out of range; "{file.name}" has {file.line_count} lines.')
    desk.listed, desk.repeat = Line(file, min(last, file.line_count)), "list -" if text == "-" else "list"
    return [source_line(Line(file, number)) for number in range(max(first, 1), desk.listed.number + 1)]


def _disassemble(desk: Desk, text: str) -> Result:
    session = desk.session
    options = re.match(r"(?:/[msr]+)?\s*", text)
    assert options
    name, viewpoint = text[options.end() :], session.find_viewpoint()
    functions = (
        session.code.place(name, session.line).functions if name else (session.viewpoint().frame.function,)
    )
    if not functions:
        raise UsageError("`disassemble` takes a function's name.")
    lines = []
    for function in functions:
        lines.append(f"Dump of code for function {function.name}:")
        shown = None
        for instruction, row in desk.inspector.printer(function).rows():
            if line_of(instruction) != shown:
                shown = line_of(instruction)
                lines.append(source_line(shown))
            lines.append(
                f"{'=>' if viewpoint and instruction is viewpoint.frame.instruction else '  '} {row}"
            )
    return [*lines, "End of dump."]


def _info_source(desk: Desk, text: str) -> Result:
    session, file = desk.session, desk.session.line.file
    others = [each.name for each in session.code.files if each is not file]
    return [
        f"Current source file is {file.name}",
        f"Contains {counted(file.line_count, 'line')}.",
        f"Compiled for {session.program.device.id}" + f", with {', '.join(others)}" * bool(others) + ".",
    ]


def _info_line(desk: Desk, text: str) -> Result:
    session = desk.session
    line = session.code.place(text, session.line).line if text else session.line
    answers = []
    for function in session.code.functions:
        instructions = desk.inspector.printer(function).instructions
        if numbers := [number for number, each in enumerate(instructions) if line_of(each) == line]:
            answers.append(f"is at pc {ranges(numbers)} of {function.name}")
    return [f'Line {line.number} of "{line.file.name}" {each}.' for each in answers or ["contains no code"]]


def _info_functions(desk: Desk, text: str) -> Result:
    rows = []
    for function in sorted(
        desk.session.code.functions, key=lambda each: (each.span.file.name, each.span.start)
    ):
        if text in function.name:
            kind = "__global__ " if function.arguments else "__device__ " * (function.side is Side.DEVICE)
            rows.append(f"{Line.of(function.span)}:\t{kind}{function.name}")
    return rows or f"No function that the program can reach has '{text}' in its name."


LISTING = grouped(
    "look",
    Command(
        "list", "[LOC | FIRST,LAST | -]", "Show source lines.", _list, ("l",), completes=Completes.LOCATION
    ),
    Command(
        "disassemble",
        "[FUNCTION]",
        "Show a function's IR beside its source.",
        _disassemble,
        ("disas",),
        completes=Completes.LOCATION,
    ),
    Command("info source", "", "Name the present source file, and the others.", _info_source),
    Command(
        "info line",
        "[LOC]",
        "Say which instructions a line became.",
        _info_line,
        completes=Completes.LOCATION,
    ),
    Command(
        "info functions",
        "[TEXT]",
        "List your kernels and functions, or those with TEXT in their names.",
        _info_functions,
    ),
)
