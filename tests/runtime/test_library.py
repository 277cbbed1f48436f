"""Whole programs against their output elsewhere: `host/` with g++ and glibc, `device/` on an H200."""

from pathlib import Path

import pytest

from tests.support import run_source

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
