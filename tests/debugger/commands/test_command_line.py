"""`simtdbg debug` without its screen."""

import signal
import subprocess
import sys
from pathlib import Path

TOUR = str(Path(__file__).parents[1] / "tour.cu")
SIMTDBG = [sys.executable, "-m", "simtdbg"]


def debug(*words, typed=""):
    return subprocess.run([*SIMTDBG, *words], input=typed, capture_output=True, text=True, timeout=120)


def test_batch_runs_commands_and_scripts_in_order(tmp_path):
    (tmp_path / "script").write_text("run\n\nprint v\n")
    done = debug(
        TOUR, "--batch", "-ex", "break 20 if tid == 6", "-x", str(tmp_path / "script"), "-ex", "p $1 + 1"
    )
    assert (done.returncode, done.stdout.splitlines()[-2:]) == (0, ["$1 = 36", "$2 = 37"])


def test_batch_ends_at_a_command_that_fails():
    done = debug(TOUR, "--batch", "-ex", "next", "-ex", "run")
    assert (done.returncode, done.stdout) == (2, "")
    assert "not being run" in done.stderr


def test_without_a_terminal_there_is_a_plain_prompt():
    done = debug(TOUR, typed="wrong\nstart kernel\nnext\n\ncontinue\n")
    assert done.returncode == 0
    assert "20\t  part[tid] = v;" in done.stdout and "sums 85344 3218784" in done.stdout


def test_control_c_returns_to_the_prompt(tmp_path):
    path = tmp_path / "endless.cu"
    path.write_text('int main() {\n  fputs("going\\n", stderr);\n  for (volatile long i = 0;; i++) {}\n}')
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*SIMTDBG, str(path), "-ex", "run"], text=True, **pipes) as process:
        try:
            while process.stderr.readline() not in ("going\n", ""):
                pass
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate("print 6 * 7\n", timeout=60)
        finally:
            process.kill()
    assert "Interrupted" in output and "$1 = 42" in output
