"""Random operations on containers, strings, streams and algorithms give what they give under g++.

SIMTDBG_SEEDS=50 tries that many sequences of each kind instead of one.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import simtdbg

PROGRAMS = sorted((Path(__file__).parent / "operations").glob("*.cpp"))


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_each_step_agrees(path, tmp_path):
    subprocess.run(["g++", "-std=c++17", "-w", path, "-o", tmp_path / "real"], check=True)
    program = simtdbg.load(path)
    for seed in map(str, range(int(os.environ.get("SIMTDBG_SEEDS", 1)))):
        expected = subprocess.run(
            [tmp_path / "real", seed], capture_output=True, text=True, check=True
        ).stdout
        result = program.run([seed])
        assert result.stdout.splitlines() == expected.splitlines()
        assert result.findings == []
