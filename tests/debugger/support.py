"""Driving a debugger from a test."""

import io
from functools import cache
from pathlib import Path

from simtdbg.debugger.api import Debugger
from simtdbg.debugger.commands.console import Console
from simtdbg.engine import Settings
from simtdbg.runtime.environment import ProcessEnvironment
from tests.support import compile_source

TOUR = (Path(__file__).parent / "tour.cu").read_text()
compiled = cache(compile_source)


class Driver:
    def __init__(self, source=TOUR, device="h100", *, program=None, stdin=b"", limits=None, **settings):
        self.output = io.BytesIO()
        process = ProcessEnvironment(stdin=io.BytesIO(stdin), stdout=self.output.write)
        program = program or compiled(source, device)
        self.api = Debugger(program, Settings(checks=True, **settings), process, limits)
        self.console = Console(self.api)

    @property
    def inspector(self):
        return self.api.inspector

    def __call__(self, *lines):
        """Gives the text of the last. None may fail."""
        for line in lines:
            reply = self.console.execute(line)
            assert not reply.failed, f"{line}: {reply.text}"
        return reply.text

    def value(self, expression):
        return self(f"output {expression}")

    def play(self, transcript):
        """`> COMMAND` must succeed and `! COMMAND` fail. The lines after it must be in its output, in order.

        Their spacing does not count. `= TEXT` is the whole of a value, and `~ TEXT` must be absent.
        """
        command = text = rest = ""
        for line in filter(None, map(str.strip, transcript.splitlines())):
            mark, _, wanted = line.partition(" ")
            if mark in (">", "!"):
                command, reply = wanted, self.console.execute(wanted)
                text = reply.text
                rest = " ".join(text.split())
                assert reply.failed == (mark == "!"), f"{command}\n{text}"
            elif mark == "=":
                assert text.partition(" = ")[2] == wanted, f"{command}\n{text}"
            elif mark == "~":
                assert wanted not in text, f"{command}\n{text}"
            else:
                _, found, rest = rest.partition(" ".join(line.removeprefix("|").split()))
                assert found, f"{command}: no '{line}' in\n{text}"
