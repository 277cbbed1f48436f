"""A real process on a pseudo-terminal, with its bytes counted."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections import defaultdict

SIMTDBG = [sys.executable, "-m", "simtdbg"]
PATIENCE = 60  # seconds; the first run may have to build the engine
ENTER_SCREEN, LEAVE_SCREEN, SHOW_CURSOR = b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?25h"
_PIECE = re.compile(r"\x1b\[([0-?]*)[ -/]*([@-~])|([\r\n])|([^\x1b\r\n]+)")


def picture(data):
    """The text on a screen that was sent this. Of the escapes, only those that place the cursor matter."""
    lines, x, y = defaultdict(str), 0, 0
    for numbers, code, newline, text in _PIECE.findall(data.decode(errors="replace")):
        if code == "H":
            y, x = (int(number or 1) - 1 for number in numbers.partition(";")[::2])
        elif newline:
            x, y = 0, y + (newline == "\n")
        elif text:
            lines[y] = lines[y][:x].ljust(x) + text + lines[y][x + len(text) :]
            x += len(text)
    return "\n".join(lines[y] for y in sorted(lines))


class PseudoTerminal:
    def __init__(self, command, size=(80, 24), environment=(), **streams):
        self.master, self.slave = os.openpty()
        self.resize(*size)
        self.modes_before = termios.tcgetattr(self.slave)
        self.received = b""
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("LC_", "NO_COLOR"))
        }
        inherited = {name: value for name, value in inherited.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | dict(environment),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave) | streams,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            os.close(self.slave)
            self.master = None

    def resize(self, width, height):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def send(self, keys):
        os.write(self.master, keys.encode())

    def read(self, seconds):
        """What comes first within that time."""
        data = os.read(self.master, 1 << 16) if select.select([self.master], [], [], seconds)[0] else b""
        self.received += data
        return data

    def until_quiet(self, seconds=0.3):
        return b"".join(iter(lambda: self.read(seconds), b""))

    @property
    def text(self):
        return picture(self.received)

    def until(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.text:
            gone = not self.read(0.2) and self.process.poll() is not None
            assert not gone and time.monotonic() < deadline, f"no {text!r} in\n{self.text}"

    def status(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            self.read(0.05)
        self.until_quiet(0.05)
        return self.process.returncode

    def is_restored(self):
        tail = self.received[self.received.rindex(ENTER_SCREEN) :]
        same_modes = termios.tcgetattr(self.master) == self.modes_before
        return same_modes and all(code in tail for code in (LEAVE_SCREEN, SHOW_CURSOR, b"\x1b[?1000l"))
