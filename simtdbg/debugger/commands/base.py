"""What a command is, and what all commands share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from simtdbg.base.errors import SimtdbgError, UsageError
from simtdbg.base.source import Line
from simtdbg.debugger.formatting import FORMATS
from simtdbg.debugger.inspector import Inspector
from simtdbg.debugger.reports import Reply, arrive, whereabouts
from simtdbg.debugger.session import Arrival, BudgetSpent, Interrupted, Session

Result = Reply | str | Sequence[str] | None


class Completes(Enum):
    """What a command's argument is."""

    NOTHING = auto()
    EXPRESSION = auto()
    LOCATION = auto()
    BOOKMARK = auto()
    COMMAND = auto()


@dataclass
class Desk:
    """What commands work on."""

    session: Session
    inspector: Inspector
    commands: Sequence["Command"]
    queue: list[str] = field(default_factory=list)  # lines to run when this command is done
    repeat: str = ""  # what an empty line runs
    listed: Line | None = None  # the last that `list` showed
    examined: str = ""  # the address after the last that `x` showed
    recording: tuple[int, list[str]] | None = None  # a breakpoint's number, and its commands so far


@dataclass(frozen=True)
class Command:
    name: str  # one word or several
    arguments: str
    summary: str
    handler: Callable[[Desk, str], Result]
    aliases: tuple[str, ...] = ()  # for its last word
    detail: str = ""
    repeats: bool = False
    completes: Completes = Completes.NOTHING
    words: tuple[str, ...] = ()  # fixed ones that its argument may have
    group: str = ""

    @property
    def usage(self) -> str:
        return f"{self.name}{' ' * (not self.arguments.startswith('[/'))}{self.arguments}".strip()


def grouped(group: str, *commands: Command) -> list[Command]:
    return [replace(command, group=group) for command in commands]


def number_in(text: str, what: str, least: int = 0) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.replace(",", "")) or int(text.replace(",", "")) < least:
        found = f"not '{text}'" if text else "and there is none"
        raise UsageError(f"{what} must be a whole number{f' from {least} up' * bool(least)}, {found}.")
    return int(text.replace(",", ""))


def choice_in(text: str, choices: Sequence[str]) -> str:
    matches = [each for each in choices if each == text] or [
        each for each in choices if text and each.startswith(text)
    ]
    if len(matches) != 1:
        raise UsageError(f"The choices are {', '.join(choices)}.")
    return matches[0]


def split_format(text: str, formats: str = FORMATS) -> tuple[str, str]:
    """The letter of a leading `/FMT`, and the rest."""
    given = re.match(r"/(\w*)", text)
    if not given:
        return "", text
    if len(given[1]) != 1 or given[1] not in formats:
        raise UsageError(f'Undefined output format "{given[1]}". The formats are {", ".join(formats)}.')
    return given[1], text[given.end() :].strip()


def split_condition(text: str) -> tuple[str, str]:
    head, *condition = re.split(r"(?:^|\s)if(?=[\s(]|$)", text, maxsplit=1)
    if condition and not condition[0].strip():
        raise UsageError("A condition must follow `if`.")
    return head.strip(), "".join(condition).strip()


def table(rows: Sequence[Sequence[object] | str], left: Sequence[int] = ()) -> list[str]:
    """Columns are flush right, except those listed. A row that is a string stands as it is."""
    cells = [[str(cell) for cell in row] for row in rows if not isinstance(row, str)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def drawn(row: Sequence[object]) -> str:
        fitted = (f"{cell!s:{'<' if at in left else '>'}{widths[at]}}" for at, cell in enumerate(row))
        return " ".join(fitted).rstrip()

    return [row if isinstance(row, str) else drawn(row) for row in rows]


def move(desk: Desk, movement: Callable[[Session], Arrival], count: int = 1) -> Reply:
    """Makes a movement up to `count` times, and reports where it ended, however it did."""
    session = desk.session
    before = whereabouts(session)
    origin = (session.timeline, session.timeline.time, session.timeline.edits)
    desk.listed = None
    try:
        for left in reversed(range(count)):
            arrival = movement(session)
            reply = arrive(session, arrival, before, briefly=bool(left and arrival.complete))
            if not arrival.complete or session.machine.ended:
                break
    except Interrupted as interruption:
        session.parked.clear()
        reply = arrive(session, Arrival(heading=interruption.message), before)
        spent = isinstance(interruption, BudgetSpent)
        return replace(reply, failed=spent, status=interruption.status * spent)
    except SimtdbgError as error:
        if isinstance(error, UsageError) and origin == (
            session.timeline,
            session.timeline.time,
            session.timeline.edits,
        ):
            session.set_focus(session.focus)
            raise
        reply = arrive(session, Arrival(details=[str(error)]), before)
        return replace(reply, brief=str(error), failed=True, status=error.status)
    desk.queue[:0] = [line for line in arrival.commands if line != "silent"]
    return replace(reply, text=reply.brief) if "silent" in arrival.commands else reply
