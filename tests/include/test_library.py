"""Whole programs against their output with g++ (`host/`), on an H200 (`device/`) or by CUDA's rules."""

from pathlib import Path

import pytest

from simtdbg.engine import Checkpoints
from simtdbg.engine.checkpoints.digests import digests
from tests.support import compile_source, run_source, start

HERE = Path(__file__).parent
MISUSES_THE_API = {"api_errors", "graphs"}


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.cu")), ids=lambda path: path.stem)
def test_output(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = run_source(path.read_text(), checks=True, may_fault=True)
    assert run.stdout.splitlines() == path.with_suffix(".out").read_text().splitlines()
    assert run.status == 0
    if path.stem not in MISUSES_THE_API:
        assert [fault for fault in run.faults if fault.kind.name != "LEAK"] == []


@pytest.mark.parametrize(
    "name", ["device/graphs", "derived/graph_nodes", "device/nested", "host/posix", "host/mpi"]
)
def test_a_run_resumes_from_any_checkpoint(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = start(compile_source((HERE / f"{name}.cu").read_text()), checks=True)
    checkpoints = Checkpoints(run.machine)
    while not run.machine.ended:
        checkpoints.take()
        run.machine.run(97, armed=False)
    ending = digests(run.machine)
    for checkpoint in checkpoints.chain[:: -max(len(checkpoints.chain) // 8, 1)]:
        checkpoints.restore(checkpoint)
        assert run.execution.finish()
        assert digests(run.machine) == ending
    assert run.stdout == (HERE / f"{name}.out").read_text()
