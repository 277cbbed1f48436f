"""Regenerates docs/screenshot.svg from a real run: `python -m tests.tui.screenshot`."""

import io
import os
import re
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.terminal_theme import TerminalTheme

from simtdbg.tui.screen.canvas import line_of
from tests.tui.driving import User

ROOT = Path(__file__).parents[2]
SIZE = 160, 48
COLOURS = [(40, 42, 46), (240, 96, 96), (120, 200, 120), (224, 192, 96)]
COLOURS += [(104, 152, 248), (200, 128, 224), (96, 196, 204), (216, 216, 216)]
THEME = TerminalTheme((22, 24, 28), (216, 216, 216), COLOURS)


def main():
    os.chdir(ROOT)
    console = Console(record=True, file=io.StringIO(), width=SIZE[0], color_system="standard")
    with User("samples/reduce.cu", size=SIZE) as user:
        user.press("v v n 4 escape")
        for row in user.rows:
            # Each word is placed by itself, since some viewers drop leading spaces.
            words = ((word, style) for text, style in line_of(row) for word in re.findall(r" +|[^ ]+", text))
            segments = [Segment(word, Style.parse(style or "none")) for word, style in words]
            console.print(Segments([*segments, Segment.line()]), end="")
    svg = console.export_svg(title="simtdbg samples/reduce.cu", theme=THEME, unique_id="screen")
    # Without its web fonts the picture needs no network.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
    (ROOT / "docs/screenshot.svg").write_text(svg, "utf-8")


if __name__ == "__main__":
    main()
