"""Moves a pane's cursor, which reaches by keys everything that a click can."""

from simtdbg.tui.model.state import Cursor, Panel
from simtdbg.tui.text.rows import Action, nearest_target, targets


def row_after(key: str, row: int, total: int, page: int) -> int:
    distance = {"up": -1, "down": 1, "pageup": -page, "pagedown": page, "home": -total, "end": total}
    return max(min(row + distance.get(key, 0), total - 1), 0)


def action_at(panel: Panel, cursor: Cursor) -> Action | None:
    target = (
        nearest_target(panel.rows[min(cursor.row, len(panel.rows) - 1)], cursor.column)
        if panel.rows
        else None
    )
    return target.action if target else None


def moved(cursor: Cursor | None, key: str, panel: Panel, height: int) -> Cursor | None:
    """Returns the cursor after a key. The first key only makes it appear, on the first visible target."""
    rows = panel.rows
    if not rows:
        return None
    if not cursor:
        visible = range(panel.anchor, min(panel.anchor + height, len(rows)))
        if (first := next((at for at in visible if targets(rows[at])), None)) is not None:
            return Cursor(first, 0)
        cursor = Cursor(panel.anchor, 0)
    row = row_after(key, cursor.row, len(rows), height)
    if key in ("up", "down"):
        # On to a target that does something else, unless that would skip rows unseen.
        ahead = (range(row, len(rows)) if key == "down" else range(row, -1, -1))[: max(height - 1, 1)]
        same = (None, action_at(panel, cursor))
        row = next((at for at in ahead if action_at(panel, Cursor(at, cursor.column)) not in same), row)
    if key in ("left", "right") and (current := nearest_target(rows[row], cursor.column)):
        beside = targets(rows[row])
        at = beside.index(current) + (1 if key == "right" else -1)
        return Cursor(row, beside[min(max(at, 0), len(beside) - 1)].start)
    return Cursor(row, cursor.column)
