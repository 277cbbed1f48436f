from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import simtdbg

SOURCE = """
__global__ void shift(int *x) {
    int next = x[threadIdx.x + 1];
    x[threadIdx.x] = next;
}
int main(int argc, char **argv) {
    int typed = 0;
    scanf("%d", &typed);
    printf("%s %d\\n", argv[1], typed);
}
"""


@pytest.fixture(scope="module")
def program():
    return simtdbg.compile(SOURCE)


def test_stops_in_a_launch_and_leaves_the_arrays_alone(program, capsys):
    x = np.arange(5, dtype=np.int32) * 10
    commands = ["break 4", "run", "cuda thread 2", "print next", "print x + 3", "continue"]
    simtdbg.debug(program.kernel("shift")[1, 4], x, commands=commands, batch=True)
    shown = capsys.readouterr().out
    assert "$1 = 30\n$2 = &x[3]\n" in shown
    assert "x = {10, 20, 30, 40, 40}" in shown
    assert x.tolist() == [0, 10, 20, 30, 40]


def test_a_findings_replay_starts_from_the_arrays_as_they_were(program, capsys):
    result = program.kernel("shift")[1, 4](np.arange(4, dtype=np.int32) + 7)
    (overrun,) = (each for each in result.findings if each.kind == "out-of-bounds")
    replay = overrun.replay.replace("])", ", 'print threadIdx.x', 'print x[0]'], batch=True)")
    eval(replay, {"simtdbg": simtdbg, "result": result})
    assert "$1 = 3\n$2 = 7\n" in capsys.readouterr().out


def test_debugs_main(program, capsys):
    simtdbg.debug(program, "first", commands=["run"], batch=True)
    simtdbg.debug(program.run(["second"], stdin="5"), commands=["run"], batch=True)
    shown = capsys.readouterr().out
    assert "first 0\n" in shown and "second 5\n" in shown


def test_works_from_any_thread(program, capsys):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(simtdbg.debug, program, commands=["print 6 * 7"], batch=True).result()
    assert capsys.readouterr().out == "$1 = 42\n"


def test_mistakes(program):
    with pytest.raises(simtdbg.UsageError, match="command failed"):
        simtdbg.debug(program, commands=["nonsense"], batch=True)
    with pytest.raises(TypeError, match="not str"):
        simtdbg.debug("shift.cu")
