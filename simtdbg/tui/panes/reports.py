"""The panes that are mostly text: findings, the program's output, the console and the help."""

from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len

from simtdbg.checks.model import Site
from simtdbg.checks.parties import counted
from simtdbg.tui import keys
from simtdbg.tui.panes.source import highlighted
from simtdbg.tui.prompt import COMMAND
from simtdbg.tui.rows import (
    Row,
    Run,
    Send,
    coordinates,
    fit,
    flow,
    fold,
    leading_to,
    one_line,
    paragraph,
    split,
    spread,
    width_of,
)
from simtdbg.tui.scene import Exchange, Pane, Panel, Scene, message

MOST_FINDINGS = 100
MOST_LINES = 5000  # of output
TRAVEL = "Enter travels there."
_MARKS = (
    "■ active",
    "□ waiting",
    "· elsewhere",
    "x exited",
    "▌ even lane",
    "▐ odd lane",
    "► runs next",
    "○ waits here",
    "◆ breakpoint",
    "! finding",
    "(11) inactive",
    "86* changed",
    "? unset",
)


def findings(scene: Scene, width: int, height: int) -> Panel:
    found = scene.sight.findings
    if not found:
        return message("No findings so far. Every checker is on; press c to run on.", width)
    rows: list[Row] = []
    anchor = 0
    for number, finding in enumerate(found[:MOST_FINDINGS], 1):
        if any(site.time == scene.snapshot.time for site in finding.sites):
            anchor = len(rows)
        go = f"goto finding {number}"
        style = "bold red" if finding.severity == "error" else "bold yellow"
        kind = f"{finding.kind}: " * (not finding.message.startswith(finding.kind))
        title = paragraph(f"{number}. {kind}{finding.message}", width, style)
        rows += [leading_to(row, Send(go, TRAVEL)) for row in title]
        for at, site in enumerate(finding.sites):
            command = go if not at else f"{go} other" if at == 1 and site.party else ""
            rows += _site(scene, site, command, width)
        repeats = finding.count > 1 and f"This happened {finding.count:,} times."
        facts = " ".join(fact for fact in (*finding.details, repeats, finding.fix) if fact)
        rows += [*(paragraph(facts, width) if facts else []), []]
    if len(found) > MOST_FINDINGS:
        rows += [[Run(" `info findings` lists the rest.", "dim")], []]
    return Panel(rows[:-1], counted(len(found), "finding"), anchor=anchor)


def _site(scene: Scene, site: Site, command: str, width: int) -> list[Row]:
    span, focus = site.span, scene.snapshot.focus
    who = (focus.block, focus.thread) if focus else (None, None)
    here = site.time == scene.snapshot.time and (site.block, site.thread) == who
    when = [] if site.time is None else [Run(f" step {site.time:,}", "dim")]
    heading = spread(
        [Run(f"{'►' if here else ' '} {site.role:7} ", "bold"), Run(one_line(_who(site)))], when, width - 2
    )
    if command:
        heading = leading_to(heading, Send(command, TRAVEL))
    line = span.file.line_text(span.line)
    start = cell_len(one_line(line[: span.column - 1]))
    end = cell_len(one_line(line[: span.column - 1 + span.end - span.start]))
    skipped = min(max(cell_len(one_line(line)) - cell_len(one_line(line).lstrip()), end + 12 - width), start)
    code = split(highlighted(scene, span.file, span.line), skipped)[1]
    return [
        [Run(" "), *heading],
        [Run(f"{span.line:7}  ", "dim"), *code],
        [Run(" " * (9 + start - skipped)), Run("^" * max(end - start, 1), "red")],
    ]


def _who(site: Site) -> str:
    if not site.block or not site.thread:
        return f"{site.object or ''} on the host".strip() if site.party else site.object or ""
    thread = f"thread {coordinates(site.thread)} of block {coordinates(site.block)}"
    return f"{site.object} by {thread}" if site.object else thread


def output(scene: Scene, width: int, height: int) -> Panel:
    if not scene.snapshot.output:
        return message("The program has printed nothing yet.", width)
    rows = _folded(scene.snapshot.output, width)
    return Panel(rows, anchor=len(rows) - 1)


@lru_cache(maxsize=2)
def _folded(printed: bytes, width: int) -> list[Row]:
    lines = printed.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n").split("\n")
    pieces = [piece for line in lines[-MOST_LINES:] for piece in fold(one_line(line), width - 1)]
    return [[Run(f" {piece}")] for piece in pieces]


def echo(exchange: Exchange) -> Row:
    return [Run(f" {COMMAND}{one_line(exchange.command)}", "dim")]


@lru_cache(maxsize=256)
def reply_rows(exchange: Exchange, width: int) -> list[Row]:
    return paragraph(exchange.reply, width, "red" * exchange.failed) if exchange.reply else []


def console(scene: Scene, width: int, height: int) -> Panel:
    rows: list[Row] = []
    for exchange in scene.console if scene.view.focus is Pane.CONSOLE else scene.console[-height:]:
        rows += [echo(exchange), *reply_rows(exchange, width)]
    return Panel(rows, anchor=max(len(rows) - 1, 0))


def help_text(scene: Scene, width: int, height: int) -> Panel:
    groups = {
        purpose: [[Run(key.shown, "bold cyan"), Run(f" {key.meaning}")] for key in listed]
        for purpose, listed in keys.BY_PURPOSE.items()
    }
    groups["marks"] = [[Run(mark)] for mark in _MARKS]
    return Panel(_in_columns(groups, width) or _in_rows(groups, width), "`:help` lists the commands")


def _in_columns(groups: dict[str, list[Row]], width: int) -> list[Row]:
    """Nothing, unless they fit."""
    columns = [[[Run(purpose, "dim")], *items] for purpose, items in groups.items()]
    size = (width - 1) // len(columns)
    if any(width_of(item) >= size for column in columns for item in column):
        return []
    lines = zip_longest(*columns, fillvalue=Row())
    return [[Run(" "), *(run for item in line for run in fit(item, size))] for line in lines]


def _in_rows(groups: dict[str, list[Row]], width: int) -> list[Row]:
    return [
        [Run(f" {purpose * (not at):6}", "dim"), *row]
        for purpose, items in groups.items()
        for at, row in enumerate(flow(items, width - 8, gap=2))
    ]
