"""Times a launch for the timeline and the heat, in a second run that leaves the debugged one alone."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from simtdbg.base.errors import UsageError
from simtdbg.debugger.run import Run
from simtdbg.debugger.session import without_output
from simtdbg.engine import Machine, Stop
from simtdbg.profiler.profiler import Profiler
from simtdbg.profiler.results import LaunchProfile
from simtdbg.program import Execution

SLICE = 1 << 17
LONGEST = 5.0  # seconds of a launch that are timed


def profile_launch(run: Run, number: int, block: int, check_cancelled: Callable[[], None]) -> LaunchProfile:
    """Times a launch, with the timeline of the SM that gets `block`. `check_cancelled` may raise."""
    silent = replace(
        without_output(run.session.process),
        stdin=run.session.input.reader(),
        dry_run=True,
        snapshot=run.runtime.original_files,
    )
    with closing(
        Execution(run.session.program, replace(run.session.settings, checks=False), silent)
    ) as execution:
        found = _run_through(execution.machine, number, block, check_cancelled)
    if not found or found.kernel is not run.machine.launches.requests[number].kernel.function:
        raise UsageError("This launch cannot be timed: a run without your changes does not make it.")
    return found


def _run_through(
    machine: Machine, number: int, block: int, check_cancelled: Callable[[], None]
) -> LaunchProfile | None:
    profiler = Profiler(machine, timeline_block=block)
    deadline = float("inf")
    while number not in profiler.launches and time.thread_time() < deadline:
        check_cancelled()
        if machine.run(SLICE, armed=False) is Stop.ENDED:
            break
        if len(machine.launches.requests) > number:
            deadline = min(deadline, time.thread_time() + LONGEST)
    if number not in profiler.launches:
        profiler.stop()
    return profiler.launches.get(number)
