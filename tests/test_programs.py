"""Whole programs: each prints exactly its .out file, and draws no finding."""

from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.cu"))


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.stem)
def test_program(source, command):
    expected = source.with_suffix(".out").read_text()
    ran, checked = command("run", source), command("check", source, "--schedule", "reverse")
    assert (ran.status, ran.stdout, ran.stderr) == (0, expected, "")
    assert (checked.status, checked.stdout, checked.stderr) == (0, expected, "simtdbg: no findings\n")
