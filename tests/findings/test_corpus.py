"""Programs with one known bug each, their fixed twins, and correct programs that look suspicious.

The kinds and lines in the .json files are model-labelled. "consequences" lists the kind and line of each
further finding that the one bug truly causes. Any other finding fails the test.
"""

import json
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
BUGGY = sorted((TESTS / "bugs").glob("*.json"))
CORRECT = [path for path in sorted((TESTS / "bugs").glob("*.cu")) if not path.with_suffix(".json").exists()]


def lines_of(finding):
    return {site["line"] for site in finding["sites"]}


@pytest.mark.parametrize("answer", BUGGY, ids=lambda path: path.stem)
def test_the_bug_is_found_at_its_line(answer, command, tmp_path):
    expected = json.loads(answer.read_text())
    kinds = [expected["kind"]] if isinstance(expected["kind"], str) else expected["kind"]
    outcome = command("check", answer.with_suffix(".cu"), "--json", tmp_path / "report.json")
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    planted = [each for each in findings if each["kind"] in kinds and lines_of(each) & set(expected["lines"])]
    assert planted
    others = [[each["kind"], each["sites"][0]["line"]] for each in findings if each not in planted]
    assert others == expected.get("consequences", [])
    assert outcome.status == (0 if kinds == ["leak"] or expected.get("severity") == "warning" else 66)


@pytest.mark.parametrize("source", CORRECT, ids=lambda path: path.stem)
def test_a_correct_program_draws_no_finding_in_any_order(source, command):
    outcomes = [
        command("check", source, "--schedule", schedule) for schedule in ("forward", "reverse", "random")
    ]
    assert [(each.status, each.stderr) for each in outcomes] == [(0, "simtdbg: no findings\n")] * 3
