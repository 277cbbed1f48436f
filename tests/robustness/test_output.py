"""Output that has nowhere to go gives a short message, and no half of a report."""

import os

import pytest

CHATTY = 'int main() { for (;;) puts("a line of output"); }'
FAULTY = "int main() { int a[1]; return a[1 + rand() % 2]; }"


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_a_closed_pipe_ends_an_endless_program(simtdbg, closed_pipe):
    done = simtdbg.on(CHATTY, "run", stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (2, "simtdbg: error: Broken pipe\n")


@pytest.mark.parametrize("words", [["run"], ["debug", "--batch", "-ex", "run"]])
def test_a_full_disk_under_standard_output(simtdbg, words):
    with open("/dev/full", "w") as full:
        done = simtdbg.on('int main() { puts("lost"); }', *words, stdout=full)
    assert (done.returncode, done.stderr) == (2, "simtdbg: error: No space left on device\n")


def test_both_streams_closed(simtdbg, closed_pipe):
    assert simtdbg.on(FAULTY, stdout=closed_pipe, stderr=closed_pipe).returncode == 2


def test_streams_that_were_never_open(simtdbg):
    def close_all():
        os.closerange(0, 3)

    done = simtdbg.on('int main() { puts("lost"); return 7; }', preexec_fn=close_all)
    assert done.returncode == 7


@pytest.mark.parametrize(("old", "left"), [("notes", "notes"), ('{"schema": 1, "device": "h100"}', "")])
def test_a_report_that_does_not_fit_leaves_other_data_but_no_earlier_report(simtdbg, tmp_path, old, left):
    (tmp_path / "report.json").write_text(old)
    done = simtdbg.on(FAULTY, "check", "--json", "report.json", caps={"FSIZE": 100})
    assert done.returncode == 2
    assert done.stderr.endswith("simtdbg: error: cannot write report.json: File too large\n")
    assert (tmp_path / "report.json").read_text() == left
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.cu", "report.json"]
