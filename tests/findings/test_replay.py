"""Each finding's `replay` command opens the debugger on its line and thread."""

import json
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = [(path.with_suffix(".cu"), ()) for path in sorted((ROOT / "tests/bugs").glob("*.json"))]
CASES += [
    (ROOT / "samples/missing_barrier.cu", ("--schedule", "random", "--seed", 7)),
    (ROOT / "samples/overrun.cu", ("--sms", 3)),
    (ROOT / "samples/barrier_hang.cu", ()),
    (ROOT / "samples/block_deadlock.cu", ("--device", "gm204")),
]


@pytest.mark.parametrize(("source", "options"), CASES, ids=[source.stem for source, _ in CASES])
def test_replay(source, options, command, tmp_path):
    command("check", source, *options, "--json", tmp_path / "report.json")
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert findings
    for finding in findings:
        site = finding["sites"][0]
        questions = ["frame"] + ["print blockIdx", "print threadIdx"] * bool(site["thread"])
        asked = [word for question in ["echo <answers>", *questions] for word in ("-ex", question)]
        outcome = command(*shlex.split(finding["replay"])[1:], "--batch", *asked)
        answers = outcome.stdout.partition("<answers>")[2]
        assert outcome.status == 0, outcome
        assert re.search(rf"{source.name}:{site['line']}\b", answers), (finding["message"], outcome.stdout)
        places = re.findall(r"= \{x = (\d+), y = (\d+), z = (\d+)\}", answers)
        assert [list(map(int, place)) for place in places] == [
            site[key] for key in ("block", "thread") if site[key]
        ]
