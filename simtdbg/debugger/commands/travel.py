"""Going to moments by name: bookmarks, findings, steps, and the last write to a value."""

import re
from functools import partial
from itertools import count

from simtdbg.base.errors import UsageError
from simtdbg.debugger import backward
from simtdbg.debugger.commands.base import Command, Completes, Desk, Result, grouped, move, number_in, table
from simtdbg.debugger.drive import at_finding
from simtdbg.debugger.reports import value_text
from simtdbg.debugger.session import Arrival, Bookmark, Session
from simtdbg.debugger.targets import target_of
from simtdbg.debugger.threads import Focus
from simtdbg.debugger.timeline import Moment
from simtdbg.debugger.writers import explain_last_write
from simtdbg.engine import NOWHERE, Stop

KEYWORDS = ("finding", "step", "scheduled", "start", "end", "write", "copy")


def _bookmark(desk: Desk, name: str) -> Result:
    session, timeline = desk.session, desk.session.timeline
    session.require_started()
    name = name or next(free for free in map(str, count(1)) if free not in session.bookmarks)
    if not re.fullmatch(r"[\w.-]+", name) or name in ("finding", "step", "scheduled"):
        raise UsageError("A bookmark's name is one word, other than finding, step and scheduled.")
    parked = session.parked.get(session.focus.warp)
    events = parked.events if parked else frozenset()
    session.bookmarks[name] = Bookmark(timeline.moment(timeline.time), session.focus, events)
    return f"Bookmark {name} is at step {timeline.time:,}."


def _info_bookmarks(desk: Desk, text: str) -> Result:
    session = desk.session
    rows = [
        (name, f"{each.moment.time:,}", _thread(each.focus or Focus()))
        for name, each in session.bookmarks.items()
    ]
    return table([("Name", "Step", "Focus"), *rows], left=(0, 2)) if rows else "No bookmarks."


def _thread(focus: Focus) -> str:
    return (
        "the host"
        if focus.on_host
        else "kernel {}, block {}, warp {}, lane {}".format(*focus.warp, focus.lane)
    )


def _to_bookmark(session: Session, bookmark: Bookmark) -> Arrival:
    backward.depart(session)
    session.timeline.go_to(bookmark.moment)
    return Arrival(bookmark.focus, events=bookmark.events)


def _to_step(session: Session, time: int) -> Arrival:
    backward.depart(session)
    session.timeline.seek(time)
    if session.machine.ended:
        session.runtime.flush()
    return Arrival()


def _discover(session: Session, number: int) -> None:
    """Runs on until that many findings are certain, or the program ends."""
    findings, timeline = session.findings, session.timeline
    while not findings.final:
        known = findings.known()
        if findings.final or (len(known) >= number and all(map(findings.stands, known[:number]))):
            return
        timeline.seek(timeline.furthest)
        while (stop := timeline.run(armed=False)) is Stop.BUDGET:
            pass
        if stop is Stop.ENDED:
            session.runtime.flush()


def _to_finding(session: Session, number: int, other: bool) -> Arrival:
    origin = backward.depart(session)
    _discover(session, number)
    known = session.findings.known()
    if number > len(known):
        session.timeline.seek(origin)
        raise UsageError(f"There is no finding {number}: the program has {len(known) or 'none'}.")
    finding = session.findings.make_whole(known[number - 1])
    if other and sum(site.party is not None for site in finding.sites) < 2:
        session.timeline.seek(origin)
        raise UsageError(f"Finding {number} has no other access.")
    arrival = at_finding(session, number, int(other))
    if finding.kind == "leak" and finding.fault.site:
        backward.to_call(session, finding.fault.site)
    arrival.details = [finding.render()]
    return arrival


def _goto(desk: Desk, text: str) -> Result:
    session = desk.session
    word, _, rest = text.partition(" ")
    rest = rest.strip()
    if word == "finding":
        number, _, side = rest.partition(" ")
        if side.strip() not in ("", "other"):
            raise UsageError("After the finding's number, only `other` can follow.")
        movement = partial(_to_finding, number=number_in(number, "The finding", 1), other=bool(side))
    elif word == "step":
        movement = partial(_to_step, time=number_in(rest, "The step"))
    elif word == "scheduled":
        moment = Moment(number_in(rest, "The step"), (), ())
        movement = partial(_to_bookmark, bookmark=Bookmark(moment, None))
    elif word == "write" and rest:
        session.bookmarks.pop("write", None)
        answer = _who(desk, rest)
        if "write" not in session.bookmarks:
            raise UsageError(answer[0])
        return _goto(desk, "write")
    elif text in session.bookmarks:
        movement = partial(_to_bookmark, bookmark=session.bookmarks[text])
    elif text in ("start", "begin"):
        return _travel(desk, backward.to_beginning)
    elif text == "end":
        movement = partial(_to_step, time=session.timeline.furthest if session.started else NOWHERE)
    else:
        raise UsageError(
            f"There is no bookmark '{text}'. See `help goto`." if text else "Go where? See `help goto`."
        )
    return _travel(desk, movement)


def _travel(desk: Desk, movement: backward.Movement) -> Result:
    session = desk.session
    fresh = not session.started
    if fresh:
        session.restart()
    try:
        return move(desk, movement)
    except UsageError:
        session.started = not fresh
        raise


def _who(desk: Desk, text: str) -> list[str]:
    session = desk.session
    session.require_started()
    scope = session.scope()
    value = session.evaluator.value(text, scope)
    shown = value_text(session, scope, value) if len(value.data) <= 16 else "{...}"
    return explain_last_write(
        session, text, shown, target_of(session.machine, session.evaluator, text, scope), value
    )


def _info_findings(desk: Desk, text: str) -> Result:
    session = desk.session
    known = session.findings.known()
    if text:
        number = number_in(text, "The finding", 1)
        if number > len(known):
            raise UsageError(f"There is no finding {number} so far.")
        with session.excursion():
            return session.findings.make_whole(known[number - 1]).render()
    rows = [
        (
            number,
            each.kind + "?" * (not session.findings.stands(each)),
            f"{each.sites[0].file}:{each.sites[0].line}" if each.sites else "",
            f"{each.count:,}",
            f"{each.time:,}",
            each.message,
        )
        for number, each in enumerate(known, 1)
    ]
    if not rows:
        return "No findings." if session.findings.final else "No findings so far."
    return table([("Num", "Kind", "Where", "Count", "Step", "What"), *rows], left=(0, 1, 2, 5))


TRAVEL = grouped(
    "backwards",
    Command(
        "bookmark",
        "[NAME]",
        "Name the present moment and focus.",
        _bookmark,
        detail="A bookmark keeps the steps and assignments that led to it, so it holds after you change the "
        "past.",
    ),
    Command(
        "goto",
        "NAME | finding N [other] | write [LVALUE] | step T | start | end",
        "Go to a moment, backwards or forwards, past any breakpoint.",
        _goto,
        ("goto-bookmark",),
        "`finding N` is numbered as by `simtdbg check`, and runs the program as far as it must; `other` is "
        "a race's earlier access. `write` is what `who` found. A step is a count of instructions; "
        "`scheduled T` is that step of the run without your own steps and assignments. `end` is the "
        "furthest that the run has got.",
        completes=Completes.BOOKMARK,
        words=KEYWORDS,
    ),
    Command("info bookmarks", "", "List the bookmarks.", _info_bookmarks),
)

EXPLAIN = grouped(
    "explain",
    Command(
        "who",
        "LVALUE",
        "Name the thread, line and moment of the last write to a value.",
        _who,
        detail="A `cudaMemcpy` or a `memcpy` is followed back to the write of the original. `goto write` "
        "then goes there.",
        completes=Completes.EXPRESSION,
    ),
    Command(
        "info findings",
        "[N]",
        "List what the checkers have found, or show one in full.",
        _info_findings,
        ("f",),
        detail="The list reaches as far as the run has ever got. `api-error?` marks a failed call whose "
        "error the program may yet look at, and which is then no finding.",
    ),
)
