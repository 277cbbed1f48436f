"""The one widget: rows of runs, of which only the changed ones are sent to the terminal."""

from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from simtdbg.tui.glyphs import to_ascii
from simtdbg.tui.rows import Row

Line = list[tuple[str, str]]  # texts with their styles


@cache
def _style(words: str, colour: bool) -> Style | None:
    style = Style.parse(words or "none")
    return (style if colour else style.without_color) or None


def merged(row: Row, ascii_only: bool = False) -> Line:
    """As few pieces as look the same, since each change of style costs bytes."""
    line: Line = []
    for text, style, _ in row:
        text = to_ascii(text) if ascii_only else text
        unseen = text.isspace() and "reverse" not in style and line and "reverse" not in line[-1][1]
        if line and (style == line[-1][1] or unseen):
            line[-1] = line[-1][0] + text, line[-1][1]
        elif text:
            line.append((text, style))
    return line


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, ascii_only: bool, colour: bool) -> None:
        super().__init__()
        self._ascii_only = ascii_only
        self._colour = colour
        self._lines: list[Line] = []
        self._strips: list[Strip] = []

    def show(self, rows: list[Row]) -> bool:
        """Gives whether anything changed."""
        before = list(self._lines)
        if len(rows) != len(self._lines):
            self._lines, self._strips = [[]] * len(rows), [Strip([])] * len(rows)
        for y, row in enumerate(rows):
            if (line := merged(row, self._ascii_only)) != self._lines[y]:
                self._lines[y] = line
                self._strips[y] = Strip(Segment(text, _style(style, self._colour)) for text, style in line)
                self.refresh(Region(0, y, self._strips[y].cell_length, 1))
        return self._lines != before

    def render_lines(self, crop: Region) -> list[Strip]:
        """In place of `render_line`, whose rows Textual would give a background of its own."""
        strips = self._strips[crop.y : crop.bottom]
        strips += [Strip([])] * (crop.height - len(strips))
        return [strip.crop_extend(crop.x, crop.right, None) for strip in strips]
