"""Writes the reference page."""

from simtdbg.debugger.commands import COMMANDS
from simtdbg.debugger.commands.manual import reference

print(reference(COMMANDS), end="")
