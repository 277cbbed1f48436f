"""The real command on a pseudo-terminal: ending by a signal, and the program's standard input."""

import signal
import subprocess
import termios

import pytest

from tests.tui.driving import PROGRAMS
from tests.tui.pseudo_terminal import SIMTDBG, PseudoTerminal

ECHO = PROGRAMS / "echo.cu"
OPEN = "Press n to run a line"
each_signal = pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])


@pytest.mark.parametrize(
    ("number", "running"), [(signal.SIGHUP, False), (signal.SIGHUP, True), (signal.SIGTERM, True)]
)
def test_a_signal_ends_the_interface_and_restores_the_terminal(number, running):
    with PseudoTerminal([*SIMTDBG, PROGRAMS / "endless.cu"]) as terminal:
        terminal.until(OPEN)
        if running:
            terminal.send("c")
            terminal.until("Running: step")
        terminal.process.send_signal(number)
        assert terminal.status() == 128 + number
        assert terminal.is_restored()


@each_signal
@pytest.mark.parametrize("running", [False, True])
def test_a_signal_ends_the_plain_prompt_and_restores_the_terminal(number, running, tmp_path):
    path = tmp_path / "endless.cu"
    path.write_text('int main() { fputs("going\\n", stderr); for (volatile long i = 0;; i++) {} }')
    with PseudoTerminal([*SIMTDBG, "--no-tui", path]) as terminal:
        terminal.until("(simtdbg)")
        if running:
            terminal.send("run\r")
            terminal.until("going")
        terminal.process.send_signal(number)
        assert terminal.status() == 128 + number
        assert termios.tcgetattr(terminal.master) == terminal.modes_before


@pytest.fixture(params=["redirected", "named"])
def given(request, tmp_path):
    """The options and the streams that give the program the input 41."""
    path = tmp_path / "in.txt"
    path.write_text("41\n")
    with path.open() as file:
        yield ([], {"stdin": file}) if request.param == "redirected" else (["--stdin", path], {})


@pytest.mark.parametrize("mode", ["--batch", "--no-tui"])
def test_every_run_reads_the_same_input(given, mode):
    options, streams = given
    script = ["-ex", "run", "-ex", "run", "-ex", "reload", "-ex", "run"]
    done = subprocess.run(
        [*SIMTDBG, ECHO, mode, *options, *script],
        **{"stdin": subprocess.DEVNULL} | streams,
        capture_output=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout.count(b"read 41")) == (0, 3)


def test_the_interface_gives_the_same_input_to_a_reload_and_to_the_timeline(given):
    options, streams = given
    script = ["-ex", "run", "-ex", "reload", "-ex", "start kernel"]
    with PseudoTerminal([*SIMTDBG, ECHO, *options, *script], **streams) as terminal:
        terminal.until("n = 41")
        terminal.send("5")
        terminal.until("issuing")
