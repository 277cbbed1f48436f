"""Each program's .out file is what it prints when g++ 12 builds it with libstdc++.

The checkers are on, as the library must give them nothing to find.
"""

from pathlib import Path

import pytest

from tests.support import run_source

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.cpp"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_prints_the_same(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_source(path.read_text(), checks=True).stdout == path.with_suffix(".out").read_text()
