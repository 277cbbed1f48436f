"""Setting and changing breakpoints and watchpoints."""

import re
from dataclasses import replace
from functools import partial

from simtdbg.base.errors import CompileError, UsageError
from simtdbg.base.wording import counted
from simtdbg.debugger.breakpoints import OCCASIONS, Breakpoint, Occasion, Vigil, Watchpoint
from simtdbg.debugger.commands.base import (
    Command,
    Completes,
    Desk,
    Result,
    grouped,
    number_in,
    split_condition,
    table,
)
from simtdbg.debugger.expressions import assigns
from simtdbg.debugger.lookout import conditions_of
from simtdbg.debugger.session import Session
from simtdbg.debugger.targets import target_of
from simtdbg.ir.code import Side


def _check_condition(session: Session, stopper: Breakpoint | Watchpoint) -> None:
    text = stopper.condition
    if assigns(text):
        raise UsageError(f"The condition '{text}' assigns. To compare, write ==.")
    if isinstance(stopper, Breakpoint) and stopper.occasion is not Occasion.FINDING:
        conditions_of(session, replace(stopper, condition=text.replace("$taken", "$mask")))
    elif text:
        # It is read in whichever thread causes the stop, so it must mean something somewhere.
        try:
            session.evaluator.probe(text, session.scope())
        except CompileError:
            code = session.code
            everywhere = code.statements(code.on(Side.DEVICE) + code.on(Side.HOST))
            if not any(_compiles(session, text, address) for address in everywhere):
                raise


def _compiles(session: Session, condition: str, address: int) -> bool:
    try:
        session.evaluator.condition(condition, address)
    except CompileError:
        return False
    return True


def _add(session: Session, stopper: Breakpoint | Watchpoint) -> None:
    _check_condition(session, stopper)
    session.last_stopper = stopper.number = session.last_stopper + 1
    session.stoppers[stopper.number] = stopper


def _break(desk: Desk, text: str, temporary: bool = False, events_only: bool = False) -> Result:
    session, code = desk.session, desk.session.code
    place, condition = split_condition(text)
    word, _, rest = place.partition(" ")
    occasion = OCCASIONS.get(word) if events_only or rest or not code.named(word) else None
    if events_only and not occasion:
        raise UsageError(f"The events are {', '.join(OCCASIONS)}.")
    place = rest.strip() if occasion else place or str(session.viewpoint().line.number)
    location = None
    if place:
        location = (code.place if occasion else code.locate)(place, session.line)
        place = place if location.functions else f"{location.line}"
    stopper = Breakpoint(
        occasion=occasion, location=location, place=place, condition=condition, temporary=temporary
    )
    if location and occasion not in (None, Occasion.FINDING) and not stopper.addresses(code, set()):
        raise UsageError(f"Nothing at {place} can cause a stop on {word}.")
    _add(session, stopper)
    where = stopper.what
    if location and not occasion:
        where = f"file {location.line.file.name}, line {location.line.number}"
    return f"{stopper.title}: {where}{f', when {condition}' * bool(condition)}."


def _watch(desk: Desk, text: str, vigil: Vigil) -> Result:
    session = desk.session
    text, condition = split_condition(re.sub(r"^-l(?:ocation)?\s", "", text))
    target = target_of(session.machine, session.evaluator, text, session.scope())
    stopper = Watchpoint(vigil=vigil, text=text, target=target, condition=condition)
    _add(session, stopper)
    return stopper.title


def _numbered(session: Session, text: str) -> Breakpoint | Watchpoint:
    number = session.last_stopper if text == "$bpnum" else number_in(text, "The breakpoint")
    if number not in session.stoppers:
        raise UsageError(f"No breakpoint number {number}.")
    return session.stoppers[number]


def listed_stoppers(session: Session, text: str) -> list[Breakpoint | Watchpoint]:
    """Numbers and ranges; with none, all."""
    words = re.sub(r"^b(?:r[a-z]*)?\b", "", text).replace(",", " ").split()
    chosen = []
    for first, _, last in (word.partition("-") for word in words):
        if last:
            low, high = number_in(first, "The breakpoint"), number_in(last, "The breakpoint")
            chosen += [each for number, each in session.stoppers.items() if low <= number <= high]
        else:
            chosen.append(_numbered(session, first))
    return chosen if words else list(session.stoppers.values())


def _enable(desk: Desk, text: str, enabled: bool) -> None:
    for stopper in listed_stoppers(desk.session, text):
        stopper.enabled = enabled


def _delete(desk: Desk, text: str) -> None:
    for stopper in listed_stoppers(desk.session, text):
        desk.session.stoppers.pop(stopper.number, None)


def _clear(desk: Desk, text: str) -> Result:
    session = desk.session
    text = text or str(session.line.number)
    there = [each for each in session.stoppers.values() if isinstance(each, Breakpoint) and each.location]
    for find in (session.code.place, session.code.locate):
        line = find(text, session.line).line
        if numbers := [each.number for each in there if each.location and each.location.line == line]:
            for number in numbers:
                del session.stoppers[number]
            return f"Deleted breakpoint{'s' * (len(numbers) > 1)} {' '.join(map(str, numbers))}"
    raise UsageError(f"No breakpoint at {text}.")


def _condition(desk: Desk, text: str) -> Result:
    number, _, condition = text.partition(" ")
    stopper = _numbered(desk.session, number)
    _check_condition(desk.session, replace(stopper, condition=condition.strip()))
    stopper.condition = condition.strip()
    return None if stopper.condition else f"Breakpoint {stopper.number} now unconditional."


def _ignore(desk: Desk, text: str) -> Result:
    number, _, count = text.partition(" ")
    stopper = _numbered(desk.session, number)
    stopper.ignore = number_in(count.strip(), "The count")
    if not stopper.ignore:
        return f"Will stop next time breakpoint {stopper.number} is reached."
    crossings = "crossing" if stopper.ignore == 1 else f"{stopper.ignore} crossings"
    return f"Will ignore next {crossings} of breakpoint {stopper.number}."


def _commands(desk: Desk, text: str) -> Result:
    desk.recording = _numbered(desk.session, text or "$bpnum").number, []
    return None


def _info(desk: Desk, text: str, kind: type = object) -> Result:
    rows: list[tuple[object, ...] | str] = []
    for each in listed_stoppers(desk.session, text):
        if isinstance(each, kind):
            is_break = isinstance(each, Breakpoint)
            what = each.what if isinstance(each, Breakpoint) else each.what.partition(" ")[2]
            name = (
                "breakpoint"
                if is_break
                else {"watch": "", "rwatch": "read ", "awatch": "acc "}[each.what.split()[0]] + "watchpoint"
            )
            rows.append(
                (each.number, name, "del" if each.temporary else "keep", "y" if each.enabled else "n", what)
            )
            rows += [f"\tstop only if {each.condition}"] * bool(each.condition)
            rows += [f"\tbreakpoint already hit {counted(each.hits, 'time')}"] * bool(each.hits)
            rows += [f"\tignore next {each.ignore} hits"] * bool(each.ignore)
            rows += [f"        {line}" for line in each.commands]
    if not rows:
        return "No watchpoints." if kind is Watchpoint else "No breakpoints or watchpoints."
    return table([("Num    ", "Type          ", "Disp", "Enb", "What"), *rows], left=range(5))


_WATCH_DETAIL = (
    "It watches the bytes that LVALUE names now: for a shared or local variable, the focused thread's copy. "
    "It stops after the access going forwards and before it going backwards, and moves the focus to the "
    "thread that made it."
)

STOP = grouped(
    "stop",
    Command(
        "break",
        "[EVENT] [LOC] [if COND]",
        "Stop at a line or a function, or on an event.",
        _break,
        ("b", "br", "bre", "brea"),
        "LOC is LINE, FUNCTION, FILE:LINE, FILE:FUNCTION, +N or -N. EVENT is `divergence` (a branch on "
        "which the active lanes disagree), `conflict` (of banks), `uncoalesced`, `barrier`, `nan` (a NaN or "
        "an infinity is about to be made from finite operands), `launch` or `finding`. A condition holds "
        "for a warp when it holds in an active lane, and the focus moves to the first such lane. Without "
        "one, the breakpoint stops the first warp that reaches it in each launch, and after that only the "
        "focused warp.",
        completes=Completes.LOCATION,
        words=tuple(OCCASIONS),
    ),
    Command(
        "tbreak",
        "[EVENT] [LOC] [if COND]",
        "As `break`, for one stop.",
        partial(_break, temporary=True),
        ("tb",),
        completes=Completes.LOCATION,
        words=tuple(OCCASIONS),
    ),
    Command(
        "catch",
        "EVENT [LOC] [if COND]",
        "As `break EVENT`, for when a function has the event's name.",
        partial(_break, events_only=True),
        completes=Completes.LOCATION,
        words=tuple(OCCASIONS),
    ),
    *(
        Command(
            vigil.word,
            "LVALUE [if COND]",
            summary,
            partial(_watch, vigil=vigil),
            detail=_WATCH_DETAIL * (vigil is Vigil.WRITE),
            completes=Completes.EXPRESSION,
        )
        for vigil, summary in zip(
            Vigil,
            (
                "Stop when a value changes.",
                "Stop when a value is read.",
                "Stop when a value is read or written.",
            ),
            strict=True,
        )
    ),
    Command(
        "condition",
        "N [COND]",
        "Change or remove a breakpoint's condition.",
        _condition,
        ("cond",),
        completes=Completes.EXPRESSION,
    ),
    Command("ignore", "N COUNT", "Pass over a breakpoint's next COUNT hits.", _ignore),
    Command(
        "commands",
        "[N]",
        "Take the following lines, up to `end`, as commands to run at each of its stops.",
        _commands,
        detail="`silent` among them keeps the stop from being reported.",
    ),
    Command(
        "enable",
        "[N...]",
        "Turn breakpoints on; without numbers, all.",
        partial(_enable, enabled=True),
        ("en",),
    ),
    Command(
        "disable",
        "[N...]",
        "Turn breakpoints off; without numbers, all.",
        partial(_enable, enabled=False),
        ("dis", "disa"),
    ),
    Command("delete", "[N...]", "Remove breakpoints; without numbers, all.", _delete, ("d",)),
    Command("clear", "[LOC]", "Remove the breakpoints at a place.", _clear, completes=Completes.LOCATION),
    Command("info breakpoints", "[N...]", "List the breakpoints and watchpoints.", _info, ("b",)),
    Command("info watchpoints", "[N...]", "List the watchpoints.", partial(_info, kind=Watchpoint)),
)
