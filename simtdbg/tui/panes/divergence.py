"""The focused warp's groups of lanes, the one that runs next first."""

from simtdbg.debugger.snapshot import LaneGroup, Snapshot
from simtdbg.debugger.threads import hexadecimal
from simtdbg.tui import masks
from simtdbg.tui.panes.warps import NO_WARP
from simtdbg.tui.rows import Row, Run, Send, width_of
from simtdbg.tui.scene import Pane, Panel, Scene, message


def draw(scene: Scene, width: int, height: int) -> Panel:
    snapshot = scene.snapshot
    if not snapshot.focus:
        return message(
            "The host has one thread, and nothing to split." if snapshot.frames else NO_WARP, width
        )
    entries = [_group(snapshot, group, width) for group in snapshot.groups]
    rows = [row for entry in entries for row in entry]
    if len(rows) > height and len(entries) > 2 and scene.view.focus is not Pane.DIVERGENCE:
        kept = max((height - 1) // len(entries[0]), 1)
        more = [Run(f"   +{len(entries) - kept} more", "dim")]
        rows = [*(row for entry in entries[:kept] for row in entry), more][: max(height, 1)]
    return Panel(rows, f"{snapshot.active.bit_count()} of {snapshot.width} lanes active")


def _group(snapshot: Snapshot, group: LaneGroup, width: int) -> list[Row]:
    runs_next = group is snapshot.groups[0]
    style, mark, arrow = masks.RUNNING if runs_next else masks.WAITING
    label = f"line {group.line.number}".ljust(8)
    rows = []
    for first in range(0, snapshot.width, masks.BAR_LANES):
        lanes = range(first, first + masks.BAR_LANES)
        cells = zip(lanes, masks.bar(group.mask, snapshot.live, lanes, mark), strict=True)
        head = Run(f" {arrow} {label} ", "bold" * runs_next)
        rows.append(
            [
                Run(f"+{first} ".rjust(len(head.text)), "dim") if first else head,
                *(Run(cell, style, Send(f"cuda lane {lane}", f"Lane {lane}.")) for lane, cell in cells),
            ]
        )
    mask = Run(f"  {hexadecimal(group.mask, snapshot.width)}", "bold" * runs_next)
    remark = Run(f"  {group.mask.bit_count()} {group.remark}")
    at = 0
    for earliest, piece in ((0, mask), (len(rows) - 1, remark)):
        at = max(at, earliest)
        while width_of([*rows[at], piece]) > width and len(rows[at]) > 1:
            at += 1
            if at == len(rows):
                rows.append([Run(" " * 10)])
        rows[at].append(piece)
    return rows
