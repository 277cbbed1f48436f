"""The real command on a pseudo-terminal: bytes sent, plain terminals, and every way out."""

import re
import signal
import subprocess
import sys

import pytest

from simtdbg.tui.samples import sample_paths
from tests.tui.driving import PROGRAMS
from tests.tui.pseudo_terminal import ENTER_SCREEN, PATIENCE, SIMTDBG, PseudoTerminal

REDUCE = sample_paths()[0]
OPEN = "Press n to run a line"


def cost_of(terminal, key):
    before = len(terminal.received)
    terminal.send(key)
    terminal.read(PATIENCE)
    terminal.until("STOPPED")  # on a busy machine, a frame that says RUNNING comes first
    terminal.until_quiet(0.12)
    return len(terminal.received) - before


@pytest.mark.parametrize(("size", "budget", "idle_seconds"), [((80, 24), 3000, 0.2), ((160, 48), 6000, 2.2)])
def test_steps_keep_to_their_bytes_and_an_idle_screen_sends_none(size, budget, idle_seconds):
    with PseudoTerminal([*SIMTDBG, REDUCE], size) as terminal:
        terminal.until(OPEN)
        terminal.until_quiet()
        steps = [cost_of(terminal, "n") for _ in range(20)]
        assert 0 < min(steps) and max(steps) <= budget, steps
        assert cost_of(terminal, "w") <= 20_000
        terminal.until("warp 1")
        terminal.until("STOPPED")
        terminal.until_quiet()
        assert terminal.read(idle_seconds) == b""


def test_a_newcomer_finds_a_sample_splits_a_warp_and_steps_back():
    with PseudoTerminal(SIMTDBG) as terminal:
        terminal.until("Enter open")
        terminal.send("\r")
        terminal.until("v to run until the lanes split, N to go back")
        terminal.send("v")
        terminal.until("0x55555555")
        terminal.until("0xaaaaaaaa")
        terminal.send("N")
        terminal.until("32 of 32 lanes active")
        terminal.send("qq")
        assert terminal.status() == 0
        assert terminal.is_restored()


def test_a_click_an_escape_before_a_key_and_a_resize_arrive():
    with PseudoTerminal([*SIMTDBG, REDUCE]) as terminal:
        terminal.until(OPEN)
        terminal.until("int v = in[i]")  # rows of one frame can arrive apart
        y = next(y for y, line in enumerate(terminal.text.split("\n"), 1) if "int v = in[i]" in line)
        terminal.send(f"\x1b[<0;5;{y}M\x1b[<0;5;{y}m")
        terminal.until("◆ 11")
        terminal.send(":\x1bc")  # too soon after Esc to be told from Alt+C
        terminal.until("► line 11")
        terminal.resize(160, 48)
        terminal.until("─ Console ─")


def test_the_c_locale_gets_ascii_and_no_color_gets_no_colour():
    with PseudoTerminal([*SIMTDBG, REDUCE], environment={"LC_ALL": "C", "NO_COLOR": "1"}) as terminal:
        terminal.until(OPEN)
        terminal.send("v4")
        terminal.until("occupancy")
        terminal.until("[[[[[[[[[[[[[[[[ 16>")
        assert terminal.received.isascii()
        assert style_codes(terminal) <= {0, 1, 2, 4, 7, 39, 49}


def style_codes(terminal):
    sequences = re.findall(rb"\x1b\[([\d;]+)m", terminal.received)
    return {int(code) for sequence in sequences for code in sequence.split(b";")}


def test_only_the_terminals_own_colours_are_used_and_a_signal_restores_it(tmp_path):
    (tmp_path / "input").write_text("qq")
    with (
        (tmp_path / "input").open() as given,
        PseudoTerminal([*SIMTDBG, REDUCE], (160, 48), stdin=given, stderr=subprocess.DEVNULL) as terminal,
    ):
        terminal.until(OPEN)
        terminal.send("v")
        terminal.until("0xaaaaaaaa")
        # No background, black or white: those would not suit both light and dark terminals.
        assert {32, 33} <= style_codes(terminal) <= {0, 1, 2, 4, 7, *range(31, 37), 39, 49}
        terminal.process.terminate()
        assert terminal.status() == 128 + signal.SIGTERM
        assert terminal.is_restored()


@pytest.mark.parametrize(
    "shell", [[], ["sh", "-c", 'trap "" HUP; exec "$@"', "sh"]], ids=["signal", "no signal"]
)
def test_keys_stay_alive_in_an_endless_run_and_a_hang_up_ends_it(shell):
    with PseudoTerminal([*shell, *SIMTDBG, PROGRAMS / "endless.cu", "--ascii"]) as terminal:
        terminal.until(OPEN)
        terminal.send("c")
        terminal.until("Running: step")
        terminal.send("??")
        terminal.until("backwards")
        terminal.send("\x03")
        terminal.until("STOPPED")
        terminal.send("c")
        terminal.until("RUNNING")
        assert terminal.received.isascii()
        terminal.hang_up()
        assert terminal.process.wait(20) in (-signal.SIGHUP, 128 + signal.SIGHUP)


@pytest.mark.parametrize("victim", ["tui.panes.sms._Gpu", "debugger.inspection.inspector.Inspector.sms"])
def test_a_bug_in_one_view_costs_only_that_view_and_is_reported_at_the_end(victim):
    script = f"import simtdbg.tui.app, simtdbg.cli.main as cli; simtdbg.{victim} = None; exit(cli.main())"
    with PseudoTerminal([sys.executable, "-c", script, PROGRAMS / "lesson.cu"]) as terminal:
        terminal.until(OPEN)
        terminal.send("4")
        terminal.until("This view cannot be drawn")
        terminal.send("v1")
        terminal.until("0x11111111")
        terminal.send("qq")
        assert terminal.status() == 70
        assert terminal.is_restored()
        assert b"simtdbg: internal error" in terminal.received
        assert b"Traceback" not in terminal.received


def test_a_line_is_edited_in_the_order_typed():
    left, home, delete, kill_word = "\x1b[D", "\x01", "\x1b[3~", "\x17"
    with PseudoTerminal([*SIMTDBG, PROGRAMS / "lesson.cu"]) as terminal:
        terminal.until(OPEN)
        terminal.send(f"nn:xprint 6 * wrong{kill_word}7{left}1{home}{delete}")
        terminal.until("(simtdbg) print 6 * 17")
        terminal.until_quiet()
        assert terminal.read(1.2) == b""  # the cursor does not blink
        assert style_codes(terminal) <= {0, 1, 2, 4, 7, *range(31, 37), 39, 49}
        terminal.send("\r")
        terminal.until("$1 = 102")


def test_a_compile_error_prints_in_the_ordinary_terminal(tmp_path):
    (tmp_path / "bad.cu").write_text("int main() { return nothing; }\n")
    with PseudoTerminal([*SIMTDBG, tmp_path / "bad.cu"]) as terminal:
        assert terminal.status() == 65
        assert b"bad.cu:1:21" in terminal.received
        assert ENTER_SCREEN not in terminal.received
