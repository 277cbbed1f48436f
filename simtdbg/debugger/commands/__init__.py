"""The table of commands, behind the prompt, the keys, the help and the reference page."""

from simtdbg.debugger.commands import (
    focusing,
    frames,
    hardware,
    listing,
    looking,
    manual,
    running,
    settings,
    stopping,
    travel,
)
from simtdbg.debugger.commands.base import Command

__all__ = ["COMMANDS", "Command"]

COMMANDS: tuple[Command, ...] = (
    *running.RUN,
    *running.BACKWARDS,
    *travel.TRAVEL,
    *stopping.STOP,
    *focusing.FOCUS,
    *looking.LOOK,
    *frames.FRAMES,
    *listing.LISTING,
    *hardware.HARDWARE,
    *travel.EXPLAIN,
    *manual.HELP,
    *settings.SCRIPTS,
    *settings.CHANGE,
)
