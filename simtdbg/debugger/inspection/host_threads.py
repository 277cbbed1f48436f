"""Lists the host threads of a stopped program, with where each is and what it waits for."""

from typing import NamedTuple

from simtdbg.debugger.events import Phase
from simtdbg.debugger.inspection.stack import StackFrame
from simtdbg.debugger.run import Run
from simtdbg.debugger.target.threads import Focus, context_of
from simtdbg.engine import WarpId
from simtdbg.findings.deadlocks import wait_of


class HostThreadInfo(NamedTuple):
    number: int
    focused: bool
    waits_for: str  # as in "for a lock that host thread 2 holds"; empty if it can run
    frame: StackFrame | None  # its innermost, unless it is outside the user's code


def host_threads(run: Run) -> list[HostThreadInfo]:
    found = []
    for thread in run.machine.threads if run.phase in (Phase.STOPPED, Phase.FAULTED) else ():
        warp = WarpId.of_host_thread(thread.linear + 1)
        view, context = run.machine.warp(warp), context_of(run.machine, Focus(warp))
        assert view
        frame = StackFrame(0, context) if context else None
        found.append(
            HostThreadInfo(thread.linear + 1, warp == run.focus.warp, wait_of(run.machine, view), frame)
        )
    return found
