"""The findings of a run as far as it has ever got, so that those ahead of the present are known too."""

from dataclasses import replace

from simtdbg.debugger.timeline import Timeline
from simtdbg.engine import Fault, FaultKind
from simtdbg.findings.findings import findings_of
from simtdbg.findings.model import Finding
from simtdbg.findings.races import RivalSearch, needs_search


def _key(fault: Fault) -> tuple[object, ...]:
    return fault.kind, fault.time, fault.site, fault.pointer


class Findings:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._machine = timeline.machine
        self._known: list[Finding] = []
        self._known_at = (0, 0)
        self._whole: dict[tuple[object, ...], Finding] = {}  # races with their earlier access found
        self._announced: set[tuple[object, ...]] = set()
        self.final = False  # whether they are those of the program's end
        timeline.on_leaving_frontier = self._refresh

    def _refresh(self) -> None:
        timeline = self._timeline
        now = (timeline.furthest, timeline.edits)
        if timeline.at_frontier and not timeline.glancing and now != self._known_at:
            if now[1] != self._known_at[1]:
                self._whole.clear()
            self._known, self._known_at, self.final = findings_of(self._machine), now, self._machine.ended

    def known(self) -> list[Finding]:
        """A finding's number is its position, from 1."""
        self._refresh()
        return [replace(self._whole.get(_key(each.fault), each), count=each.count) for each in self._known]

    def stands(self, finding: Finding) -> bool:
        """A failed call is no finding if the program looks at the error later."""
        return self.final or finding.fault.kind is not FaultKind.API_ERROR

    def number_of(self, fault: Fault) -> int | None:
        """If the fault is the first occurrence of a finding that stands."""
        for number, finding in enumerate(self.known(), 1):
            if _key(finding.fault) == _key(fault) and self.stands(finding):
                return number
        return None

    def news(self) -> list[tuple[int, Finding]]:
        fresh = [
            (number, each)
            for number, each in enumerate(self.known(), 1)
            if self.stands(each) and _key(each.fault) not in self._announced
        ]
        self._announced.update(_key(each.fault) for _, each in fresh)
        return fresh

    def is_whole(self, finding: Finding) -> bool:
        return not needs_search(finding.fault) or _key(finding.fault) in self._whole

    def make_whole(self, finding: Finding) -> Finding:
        """Finds a race's earlier access. That takes the machine to the race."""
        if self.is_whole(finding):
            return finding
        timeline = self._timeline
        timeline.seek(finding.time + 1)
        search = RivalSearch(self._machine, finding.fault)
        timeline.seek(search.start)
        search.begin()
        try:
            while timeline.time < search.end and not self._machine.ended:
                timeline.run(search.end - timeline.time)
        finally:
            fault = search.finish()
        whole = findings_of(self._machine, [replace(fault, count=finding.count)])[0]
        self._whole[_key(fault)] = whole
        return whole
