"""The Warps pane: where each warp of the focused block is."""

from itertools import groupby

from simtdbg.base.wording import counted
from simtdbg.debugger.inspection.snapshot import WarpInfo
from simtdbg.debugger.target.divergence import Activity
from simtdbg.debugger.target.threads import ranges
from simtdbg.tui.model import actions
from simtdbg.tui.model.state import Pane, Panel, UiState, message
from simtdbg.tui.text import masks
from simtdbg.tui.text.rows import Row, Run, with_action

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


def draw(ui: UiState, width: int, height: int) -> Panel:
    snapshot, focus = ui.snapshot, ui.snapshot.focus
    if not focus:
        return message(NO_WARP, width)

    def grouping_key(warp: WarpInfo) -> object:
        alone = len(snapshot.warps) <= height or warp.index == focus.warp or ui.view.focus is Pane.WARPS
        return warp.index if alone else (warp.line, warp.mask, warp.activity)

    rows: list[Row] = []
    anchor = 0
    for _, run in groupby(snapshot.warps, grouping_key):
        alike = list(run)
        warp = alike[0]
        focused = warp.index == focus.warp
        anchor = len(rows) if focused else anchor
        name = "w" + ranges([each.index for each in alike], ",")
        line = f"L{warp.line.number}" if warp.line else ""
        state = Run("+ split") if warp.split and warp.activity in _CAN_RUN else ACTIVITIES[warp.activity]
        bar = masks.squeezed(warp.mask, warp.live, snapshot.width, masks.BAR_LANES)
        label = Run(f"{'►' if focused else ' '} {name:6} {line:4}", "bold" if focused else "")
        go = actions.select_thread(f"Warp {warp.index}.", warp=warp.index)
        rows.append([Run(" "), *with_action([label, Run(f" {bar} ", state.style or "green"), state], go)])
    waiting = sum(warp.activity is Activity.AT_BARRIER for warp in snapshot.warps)
    note = (
        f"{waiting} of {len(snapshot.warps)} at a barrier"
        if waiting
        else counted(len(snapshot.warps), "warp")
    )
    return Panel(rows, note, anchor=anchor)
