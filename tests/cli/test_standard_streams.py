"""A program's output arrives as it is written, and a replay gets the input that the run had."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

ASKS = """int main() {
    int a[4] = {}, at = 0;
    printf("index? ");
    fflush(stdout);
    scanf("%d", &at);
    a[at] = 1;
}"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.cu").write_text(ASKS)


@pytest.mark.parametrize("name", ["run", "check", "profile"])
def test_a_prompt_arrives_through_a_pipe(simtdbg, name):
    with simtdbg.start(name, "a.cu", "--timeout", "20", stdin=subprocess.PIPE) as process:
        assert process.stdout.read(7) == "index? "
        process.communicate("1\n")
    assert process.returncode == 0


def test_a_killed_jobs_log_is_whole(simtdbg):
    Path("a.cu").write_text(
        '#include <iostream>\nint main() { std::cout << "step 1" << std::endl;'
        'fputs("!", stderr); getchar(); }'
    )
    with open("log", "w") as log, simtdbg.start("run", "a.cu", stdin=subprocess.PIPE, stdout=log) as process:
        assert process.stderr.read(1) == "!"
        process.kill()
    assert Path("log").read_text() == "step 1\n"


@pytest.mark.parametrize("piped", [False, True])
def test_the_replay_command_sees_the_same_input(simtdbg, piped):
    Path("in put.txt").write_text("7\n")
    with open("in put.txt") as file:
        words = "check", "a.cu", "--json", "report.json"
        with simtdbg.start(*words, stdin=subprocess.PIPE if piped else file) as process:
            process.communicate("7\n" if piped else None)
    replay = json.loads(Path("report.json").read_text())["findings"][0]["replay"]
    assert ("--stdin 'in put.txt'" in replay) != piped
    done = simtdbg.run(*shlex.split(replay)[1:], "--batch", "-ex", "print at")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "$1 = 7")


def test_each_device_of_a_profile_gets_the_same_input(command):
    Path("in.txt").write_text("7\n")
    outcome = command("profile", "a.cu", "--stdin", "in.txt", "--device", "t4", "--device", "a100")
    assert outcome.stderr.count("writes a[7]") == 2


def test_a_missing_input_file(command):
    outcome = command("run", "a.cu", "--stdin", "absent")
    assert (outcome.status, "cannot read absent" in outcome.stderr) == (2, True)
