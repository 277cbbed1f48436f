"""The Timeline view: what each warp of one scheduler does in each cycle, by the timing model."""

from typing import TYPE_CHECKING

from simtdbg.debugger.inspection.snapshot import FocusInfo, Snapshot
from simtdbg.tui.model import actions
from simtdbg.tui.model.state import Panel, UiState, message
from simtdbg.tui.text.rows import Change, GoToCycle, Row, Run, paragraph, spread

if TYPE_CHECKING:
    from simtdbg.profiler.timeline import IssuePoint, Timeline

MOST_ISSUES_AHEAD = 64
LABEL = 11
TICK = 16
LEAD = 8  # cycles shown before the focused warp's issue
_STYLES = {"■": "green", "-": "dim", "~": "blue", "=": "yellow", "·": "dim"}
_LEGEND = ("■ issuing", "+ ready", "- result", "~ memory", "= barrier")


def _issue_of_line(timeline: "Timeline", focus: FocusInfo, snapshot: Snapshot) -> "IssuePoint | None":
    """Finds when the timed run issues the focused line. After a step out of turn that may be a little
    later.
    """
    time = snapshot.time
    for _ in range(MOST_ISSUES_AHEAD):
        issue = timeline.issue_of(focus.block_number, focus.warp, time)
        if not issue or (issue.span.file, issue.span.line) == snapshot.line:
            return issue
        time = issue.time + 1
    return None


def draw(ui: UiState, width: int, height: int) -> Panel:
    focus, view, timeline = ui.snapshot.focus, ui.view, ui.model.timeline
    if not focus:
        return message("The timeline is that of a kernel. Press v to run to one.", width)
    if not timeline:
        return message(ui.model.profile_problem or "Timing this launch…", width)
    now = _issue_of_line(timeline, focus, ui.snapshot)
    scheduler = (now.scheduler if now else 0) if view.scheduler is None else view.scheduler
    scheduler %= timeline.schedulers
    cycles = max(width - LABEL - 2, TICK)
    start = max((now.cycle if now else 0) - LEAD, 0) // TICK * TICK if view.cycle is None else view.cycle
    end = start + cycles

    def marked(label: Run, marks: str) -> Row:
        cells = (
            Run(mark, _STYLES.get(mark, ""), GoToCycle(scheduler, start + at))
            for at, mark in enumerate(marks)
        )
        return [label, *cells]

    ruler = "".join(str(cycle).ljust(TICK) for cycle in range(start, end - 5, TICK)).ljust(cycles)[:cycles]
    earlier = Run("‹", "bold", Change("cycle", max(start - cycles // TICK * TICK, 0), "Earlier cycles."))
    later = Run("›", "bold", Change("cycle", start + cycles // TICK * TICK, "Later cycles."))
    issued = timeline.issued(scheduler, start, end)
    rows = [
        [
            Run(" cycle".ljust(LABEL - 1), "dim"),
            earlier if start else Run(" "),
            Run(ruler, "dim"),
            later if end < timeline.cycles else Run(" "),
        ],
        marked(Run(" issued".ljust(LABEL), "dim"), issued),
    ]
    if now and now.scheduler == scheduler and start <= now.cycle < end:
        rows[1][1 + now.cycle - start] = Run("▼", "bold green", GoToCycle(scheduler, now.cycle))
    for row in timeline.rows(scheduler, start, end):
        focused = (row.block, row.warp) == (focus.block_number, focus.warp)
        go = actions.select_thread(block=row.block, warp=row.warp)
        name = f"{'►' if focused else ' '}b{row.block} w{row.warp}".ljust(LABEL)[:LABEL]
        rows.append(marked(Run(name, "bold" if focused else "", go), row.marks))
    legend = [Run(f" {item} ", _STYLES.get(item[0], "")) for item in _LEGEND]
    other = Change("scheduler", scheduler + 1, "Enter shows the next scheduler.")
    choice = [Run(f"scheduler {scheduler} of {timeline.schedulers} ›", "dim", other), Run(" ")]
    rows.insert(0, spread(legend, choice if timeline.schedulers > 1 else [], width))
    if not now:
        rows[1:1] = paragraph(
            "The focused warp's line is not in the first cycles, which are all that is kept.", width, "dim"
        )
    note = f"estimated: issued in {issued.count('■')} of {cycles} cycles"
    return Panel(rows, note, essential=True)
