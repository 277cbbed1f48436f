"""Fills in the fields of a key's command, such as `{line}`, from what is on screen when it runs."""

import math

from simtdbg.tui.model import actions
from simtdbg.tui.model.state import UiState


def filled(template: str, ui: UiState, cursor_line: int | None) -> str:
    """Returns the command. Lanes, warps and blocks wrap around, and from the host all lead to number 0."""
    snapshot = ui.snapshot
    focus, launch, line = snapshot.focus, snapshot.launch, cursor_line or snapshot.line.number
    fields = {
        "line": actions.location(snapshot, line),
        "toggle": actions.toggle_breakpoint(snapshot, line).echo,
    }
    rings = {
        "lane": (snapshot.lane, snapshot.lanes.bit_count()),
        "warp": (focus.warp if focus else 0, len(snapshot.warps)),
        "block": (focus.block_number, math.prod(launch.grid)) if focus and launch else (0, 1),
    }
    for name, (number, count) in rings.items():
        fields |= {
            f"{name}{sign}": str((number + step) % max(count, 1)) for sign, step in (("+", 1), ("-", -1))
        }
    return template.format_map(fields)
