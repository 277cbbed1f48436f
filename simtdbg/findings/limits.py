"""Says what the checkers could not follow in a run, which is then not clean even if they found nothing."""

from simtdbg.engine import MAX_FAULTS, Machine, RaceLimit

_REASONS = {
    RaceLimit.POOL_FULL: "the record of accesses outgrew its memory",
    RaceLimit.UNTRACED_STORE: "it stores through a pointer that cannot be traced to its array",
    RaceLimit.FULL_QUEUE: "it is not ordered after work that was forgotten while the queue was full",
}


def unchecked(machine: Machine) -> list[str]:
    """Returns a sentence for each limit that the run has reached so far."""
    limit, launch = machine.log.race_limit
    notes = []
    if limit:
        work = "the host's code or a copy"
        if launch is not None:
            work = f"launch {launch + 1} of {machine.launches.requests[launch].kernel.function.name}"
        notes.append(f"races may have been missed from {work} on: {_REASONS[limit]}")
    if machine.log.is_full:
        notes.append(f"only the first {MAX_FAULTS:,} findings were kept")
    return notes
