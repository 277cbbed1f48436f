"""The breakpoints and watchpoints."""

from simtdbg.base.wording import counted
from simtdbg.tui.rows import Run, Send, leading_to, one_line, spread
from simtdbg.tui.scene import Panel, Scene, message


def draw(scene: Scene, width: int, height: int) -> Panel:
    rows = []
    for each in scene.snapshot.breakpoints:
        mark = Run("◆", "magenta") if each.enabled else Run("◇", "dim")
        state = Run(f" {counted(each.hits, 'hit') if each.enabled else 'off'}", "dim")
        verb = "disable" if each.enabled else "enable"
        row = spread([mark, Run(f" {each.number}  {one_line(each.description)}")], [state], width - 2)
        rows.append([Run(" "), *leading_to(row, Send(f"{verb} {each.number}", f"Enter {verb}s it."))])
    return Panel(rows) if rows else message("None. Press b, or click in the gutter.", width)
