"""The small panes: the focused warp's divergence, its block's warps, the call stack and the breakpoints."""

from itertools import groupby
from pathlib import Path

from simtdbg.checks.parties import counted
from simtdbg.debugger.snapshot import Activity, LaneGroup, Snapshot, WarpInfo
from simtdbg.debugger.threads import hexadecimal, ranges
from simtdbg.source import Line
from simtdbg.tui import masks
from simtdbg.tui.rows import Row, Run, Send, leading_to, one_line, spread, width_of
from simtdbg.tui.scene import Pane, Panel, Scene, message

ACTIVITIES = {
    Activity.READY: Run("+ ready"),
    Activity.RUNNING: Run("■ running", "green"),
    Activity.REJOINING: Run("+ ready"),
    Activity.AT_BARRIER: Run("= barrier", "yellow"),
    Activity.AT_COLLECTIVE: Run("= warp sync", "yellow"),
    Activity.YIELDED: Run("~ spinning", "blue"),
    Activity.NOT_STARTED: Run("· not begun", "dim"),
    Activity.EXITED: Run("x exited", "dim"),
}
_CAN_RUN = (Activity.RUNNING, Activity.READY)
STACK_REACH = 50  # frames listed on either side of the selected one
NO_WARP = "No warp is in focus."


def divergence(scene: Scene, width: int, height: int) -> Panel:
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


def warps(scene: Scene, width: int, height: int) -> Panel:
    snapshot, focus = scene.snapshot, scene.snapshot.focus
    if not focus:
        return message(NO_WARP, width)

    def likeness(warp: WarpInfo) -> object:
        alone = len(snapshot.warps) <= height or warp.index == focus.warp or scene.view.focus is Pane.WARPS
        return warp.index if alone else (warp.line, warp.mask, warp.activity)

    rows: list[Row] = []
    anchor = 0
    for _, run in groupby(snapshot.warps, likeness):
        alike = list(run)
        warp = alike[0]
        focused = warp.index == focus.warp
        anchor = len(rows) if focused else anchor
        name = "w" + ranges([each.index for each in alike], ",")
        line = f"L{warp.line.number}" if warp.line else ""
        state = Run("+ split") if warp.split and warp.activity in _CAN_RUN else ACTIVITIES[warp.activity]
        bar = masks.squeezed(warp.mask, warp.live, snapshot.width, masks.BAR_LANES)
        label = Run(f"{'►' if focused else ' '} {name:6} {line:4}", "bold" * focused)
        go = Send(f"cuda warp {warp.index}", f"Warp {warp.index}.")
        rows.append([Run(" "), *leading_to([label, Run(f" {bar} ", state.style or "green"), state], go)])
    waiting = sum(warp.activity is Activity.AT_BARRIER for warp in snapshot.warps)
    note = (
        f"{waiting} of {len(snapshot.warps)} at a barrier"
        if waiting
        else counted(len(snapshot.warps), "warp")
    )
    return Panel(rows, note, anchor=anchor)


def stack(scene: Scene, width: int, height: int) -> Panel:
    snapshot = scene.snapshot
    rows: list[Row] = []
    anchor = 0
    first = max(snapshot.frame - STACK_REACH, 0)
    for level, entry in enumerate(snapshot.frames[first : snapshot.frame + STACK_REACH], first):
        selected = level == snapshot.frame
        anchor = len(rows) if selected else anchor
        name = Run(f"{'►' if selected else ' '} #{level} {one_line(entry.function.name)}", "bold" * selected)
        row = spread([name], [Run(f" {_place(entry.line)}", "dim")], width - 2)
        rows.append([Run(" "), *leading_to(row, Send(f"frame {level}"))])
    return Panel(rows, anchor=anchor) if rows else message("No stack.", width)


def breakpoints(scene: Scene, width: int, height: int) -> Panel:
    rows = []
    for each in scene.snapshot.breakpoints:
        mark = Run("◆", "magenta") if each.enabled else Run("◇", "dim")
        state = Run(f" {counted(each.hits, 'hit') if each.enabled else 'off'}", "dim")
        verb = "disable" if each.enabled else "enable"
        row = spread([mark, Run(f" {each.number}  {one_line(each.description)}")], [state], width - 2)
        rows.append([Run(" "), *leading_to(row, Send(f"{verb} {each.number}", f"Enter {verb}s it."))])
    return Panel(rows) if rows else message("None. Press b, or click in the gutter.", width)


def _place(line: Line) -> str:
    return f"{one_line(Path(line.file.name).name)}:{line.number}"
