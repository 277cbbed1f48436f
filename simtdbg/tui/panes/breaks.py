"""The Breaks pane: the breakpoints and watchpoints, with their hits."""

from simtdbg.base.wording import counted
from simtdbg.tui.model import actions
from simtdbg.tui.model.state import Panel, UiState, message
from simtdbg.tui.text.rows import Run, one_line, spread, with_action


def draw(ui: UiState, width: int, height: int) -> Panel:
    rows = []
    for each in ui.snapshot.breakpoints:
        mark = Run("◆", "magenta") if each.enabled else Run("◇", "dim")
        state = Run(f" {counted(each.hits, 'hit') if each.enabled else 'off'}", "dim")
        row = spread([mark, Run(f" {each.number}  {one_line(each.description)}")], [state], width - 2)
        rows.append([Run(" "), *with_action(row, actions.enable_breakpoint(each.number, not each.enabled))])
    return Panel(rows) if rows else message("None. Press b, or click in the gutter.", width)
