"""The commands so far, with their replies."""

from functools import lru_cache

from simtdbg.tui.prompt import COMMAND
from simtdbg.tui.rows import (
    Row,
    Run,
    one_line,
    paragraph,
)
from simtdbg.tui.scene import Exchange, Pane, Panel, Scene


def echo(exchange: Exchange) -> Row:
    return [Run(f" {COMMAND}{one_line(exchange.command)}", "dim")]


@lru_cache(maxsize=256)
def reply_rows(exchange: Exchange, width: int) -> list[Row]:
    return paragraph(exchange.reply, width, "red" * exchange.failed) if exchange.reply else []


def draw(scene: Scene, width: int, height: int) -> Panel:
    rows: list[Row] = []
    for exchange in scene.console if scene.view.focus is Pane.CONSOLE else scene.console[-height:]:
        rows += [echo(exchange), *reply_rows(exchange, width)]
    return Panel(rows, anchor=max(len(rows) - 1, 0))
