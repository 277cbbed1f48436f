"""Where each warp of the focused block is."""

from itertools import groupby

from simtdbg.base.wording import counted
from simtdbg.debugger.snapshot import Activity, WarpInfo
from simtdbg.debugger.threads import ranges
from simtdbg.tui import masks
from simtdbg.tui.rows import Row, Run, Send, leading_to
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
NO_WARP = "No warp is in focus."


def draw(scene: Scene, width: int, height: int) -> Panel:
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
