"""Prints the guide's reference page, made from the table of commands."""

from simtdbg.debugger.commands import COMMANDS
from simtdbg.debugger.commands.manual import reference

print(reference(COMMANDS), end="")
