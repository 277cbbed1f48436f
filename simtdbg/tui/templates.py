"""Fills in a key's command from what is on screen when its turn comes."""

import math

from simtdbg.tui.panes import source
from simtdbg.tui.scene import Scene


def filled(template: str, scene: Scene, cursor_line: int | None) -> str:
    """Lanes, warps and blocks wrap around. From the host, all of them lead to number 0."""
    snapshot = scene.snapshot
    focus, launch, line = snapshot.focus, snapshot.launch, cursor_line or snapshot.line.number
    fields = {"line": source.location(snapshot, line), "toggle": source.toggle_breakpoint(snapshot, line)}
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
