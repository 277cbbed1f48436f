"""The interface with its real debugger and worker thread, driven by keys and read as text."""

import threading
import time
from pathlib import Path

from simtdbg.debugger.api import Debugger
from simtdbg.debugger.commands.console import Console
from simtdbg.debugger.session import Limits
from simtdbg.devices.catalog import load_device
from simtdbg.engine import Settings
from simtdbg.program import Build, Program
from simtdbg.runtime.environment import ProcessEnvironment
from simtdbg.tui.input.controller import DebuggerController
from simtdbg.tui.input.worker import Worker
from simtdbg.tui.text.rows import text_of, width_of

PROGRAMS = Path(__file__).parent / "programs"
PATIENCE = 120


class User:
    def __init__(self, path, commands=("start kernel",), device="h100", size=(80, 24)):
        program = Program.from_paths([Path(path)], Build(load_device(device)))
        self._worker = Worker(
            Console(Debugger(program, Settings(checks=True), ProcessEnvironment(), Limits()))
        )
        self._message_ready = threading.Event()
        self._worker.on_message = self._message_ready.set
        self.interface = DebuggerController(self._worker, commands)
        self.resize(*size)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._worker.close()

    def wait(self):
        deadline = time.monotonic() + PATIENCE
        while self.interface.poll() or self.interface.busy:
            assert time.monotonic() < deadline, self.text
            if self.interface.busy and self._message_ready.wait(0.05):
                self._message_ready.clear()
        assert [width_of(row) for row in self.rows] == [self._size[0]] * self._size[1], self.text
        return self.text

    def resize(self, *size):
        self._size = size
        self.interface.resize(*size)
        return self.wait()

    def press(self, keys):
        """Keys are separated by spaces. Gives the screen."""
        for key in keys.split():
            self.interface.press(key)
            self.wait()
        return self.text

    def type(self, text):
        """And then Enter."""
        for key in text:
            self.interface.press(key)
        return self.press("enter")

    def command(self, line):
        self.type(f":{line}")
        self.interface.press("ctrl+x")
        return self.wait()

    def click(self, text, offset=0):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        self.interface.click(line.index(text) + offset, y)
        return self.wait()

    @property
    def rows(self):
        return self.interface.screen.rows

    @property
    def text(self):
        return "\n".join(text_of(row).rstrip() for row in self.rows)

    @property
    def header(self):
        return text_of(self.rows[0])

    def line_with(self, text):
        found = [line for line in self.text.split("\n") if text in line]
        assert found, f"no {text!r} in\n{self.text}"
        return found[0]
