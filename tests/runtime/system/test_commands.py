"""What `system` carries out itself, against a real shell, and that it refuses all else."""

import os
import subprocess

import pytest

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import Settings
from simtdbg.program import Execution
from simtdbg.runtime.environment import ProcessEnvironment
from tests.support import compile_source, start


@pytest.fixture(scope="module")
def program():
    return compile_source(
        "#include <stdlib.h>\nint main(int, char **v) { return WEXITSTATUS(system(v[1])); }"
    )


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    for side in "real", "simulated":
        (tmp_path / side / "full/empty").mkdir(parents=True)
        (tmp_path / side / "file").touch()
    monkeypatch.chdir(tmp_path / "simulated")


def tree(folder):
    return sorted((path.relative_to(folder), path.is_dir()) for path in folder.rglob("*"))


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p a/b//c/ full 2> /dev/null",
        "mkdir 'a b' \"c\"d full x/y é",
        "mkdir file/a -p",
        "mkdir -p file 2>&1",
        "mkdir full >/dev/null 2>&1",
        "mkdir full 2>&1 >/dev/null",
        "mkdir a 2 > /dev/null",
        "mkdir a2>/dev/null",
        "rm file absent full",
        "rm -f absent file/x file",
        "rmdir full full/empty full file",
        " ",
    ],
)
def test_a_plain_command_does_what_the_shell_does(program, tmp_path, command):
    real = subprocess.run(
        ["sh", "-c", command], cwd="../real", capture_output=True, env={**os.environ, "LC_ALL": "C"}
    )
    run = start(program, args=[command])
    assert run.execution.finish()
    assert (run.status, run.output.getvalue(), run.errors.getvalue()) == (
        real.returncode,
        real.stdout,
        real.stderr,
    )
    assert tree(tmp_path / "simulated") == tree(tmp_path / "real")


@pytest.mark.parametrize(
    "command",
    [
        *(
            "ls",
            "mkdir a; ls",
            "mkdir a && mkdir b",
            "mkdir a\nls",
            "mkdir $HOME",
            'mkdir "`ls`"',
            "mkdir {a,b}",
        ),
        *(
            "rm -rf full",
            "rm *",
            "mkdir a > file",
            "mkdir a 3>/dev/null",
            "mkdir 'a",
            "pause; rm file",
            "pause\nls",
        ),
        "mkdir \x1b[2J",
    ],
)
def test_any_other_command_is_refused_as_text_and_changes_nothing(program, tmp_path, command):
    with pytest.raises(UnsupportedError) as refusal:
        start(program, args=[command]).execution.finish()
    assert repr(command) in refusal.value.message
    assert tree(tmp_path / "simulated") == tree(tmp_path / "real")


@pytest.mark.parametrize(("command", "status"), [("pause", 127), ("PAUSE>nul", 127), ("clear", 0)])
def test_commands_for_the_console_do_nothing(program, command, status):
    run = start(program, args=[command])
    assert run.execution.finish()
    assert (run.status, run.stdout) == (status, "")


@pytest.mark.parametrize("command", ["mkdir -p ../real/a", "rm ../real/file", "rmdir ../real/full/empty"])
def test_commands_stay_in_the_sandbox(program, tmp_path, command):
    before = tree(tmp_path)
    process = ProcessEnvironment(argv=["a", command], environment={"TMPDIR": os.getcwd()})
    with pytest.raises(UnsupportedError, match="outside the working folder"):
        Execution(program, Settings(), process).finish()
    process = ProcessEnvironment(argv=["a", command.replace("../real/", "")], files_allowed=False)
    assert Execution(program, Settings(), process).finish()
    assert tree(tmp_path) == before
