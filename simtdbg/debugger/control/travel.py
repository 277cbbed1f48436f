"""Jumps to a moment that is known by name or number, past any breakpoint: a step, a bookmark, a finding."""

from simtdbg.base.errors import UsageError
from simtdbg.debugger.control import backward
from simtdbg.debugger.control.runner import at_finding
from simtdbg.debugger.events import StopEvent
from simtdbg.debugger.run import Bookmark, Run
from simtdbg.engine import Stop


def to_bookmark(run: Run, bookmark: Bookmark) -> StopEvent:
    backward.prepare_to_seek(run)
    run.timeline.go_to(bookmark.trace_point)
    return StopEvent(bookmark.focus, events=bookmark.events)


def to_step(run: Run, time: int) -> StopEvent:
    backward.prepare_to_seek(run)
    run.timeline.seek(time)
    if run.machine.ended:
        run.runtime.flush()
    return StopEvent()


def _run_until_known(run: Run, number: int) -> None:
    """Runs on until that many findings are certain, or the program ends."""
    findings, timeline = run.findings, run.timeline
    while not findings.final:
        known = findings.known()
        if findings.final or (len(known) >= number and all(map(findings.is_certain, known[:number]))):
            return
        timeline.seek(timeline.furthest)
        while (stop := timeline.run(armed=False)) is Stop.BUDGET:
            pass
        if stop is Stop.ENDED:
            run.runtime.flush()


def to_finding(run: Run, number: int, other: bool) -> StopEvent:
    """Travels to a finding's access, first running on as far as it takes to know that finding."""
    origin = backward.prepare_to_seek(run)
    _run_until_known(run, number)
    known = run.findings.known()
    if number > len(known):
        run.timeline.seek(origin)
        raise UsageError(f"There is no finding {number}: the program has {len(known) or 'none'}.")
    finding = run.findings.completed(known[number - 1])
    if other and sum(site.thread_id is not None for site in finding.sites) < 2:
        run.timeline.seek(origin)
        raise UsageError(f"Finding {number} has no other access.")
    stop = at_finding(run, number, int(other))
    if finding.kind == "leak" and finding.fault.site:
        backward.to_call(run, finding.fault.site)
    return stop
