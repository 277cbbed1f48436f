"""A finding that a comment silences still leaves a trace, and a grader can disregard the comments."""

import json
import shlex

import pytest

import simtdbg

OVERRUN = """int main() {
    int a[1] = {};
    a[1 + rand() % 2] = 1;  // simtdbg: ignore out-of-bounds
}"""
RACE = """__global__ void k(int *out) {
    __shared__ int s[64];
    s[threadIdx.x] = 1;  %s
    out[threadIdx.x] = s[threadIdx.x & 31];  %s
}
int main() { int *p; cudaMalloc(&p, 256); k<<<1, 64>>>(p); cudaFree(p); }"""
COMMENT = "// simtdbg: ignore race"
CASES = [(OVERRUN, "out-of-bounds"), (RACE % (COMMENT, ""), "race"), (RACE % ("", COMMENT), "race")]
pytestmark = pytest.mark.parametrize(("text", "kind"), CASES, ids=["overrun", "race's write", "race's read"])


def kinds(findings):
    return [each["kind"] if isinstance(each, dict) else each.kind for each in findings]


def test_in_the_summary_and_the_report(command, tmp_path, text, kind):
    (tmp_path / "a.cu").write_text(text)
    outcome = command("check", tmp_path / "a.cu", "--json", "-")
    report = json.loads(outcome.stdout)
    assert (outcome.status, report["findings"], kinds(report["suppressed"])) == (0, [], [kind])
    assert "1 suppressed" in outcome.stderr
    assert "no findings" not in outcome.stderr

    outcome = command("check", tmp_path / "a.cu", "--json", "-", "--no-ignore")
    report = json.loads(outcome.stdout)
    assert (outcome.status, kinds(report["findings"]), report["suppressed"]) == (66, [kind], [])
    assert "--no-ignore" in report["findings"][0]["replay"]


def test_in_the_debugger(command, tmp_path, text, kind):
    (tmp_path / "a.cu").write_text(text)
    words = tmp_path / "a.cu", "--batch", "-ex", "goto finding 1"
    outcome = command(*words)  # a race's other line is known only once the debugger has gone to it
    assert outcome.status == 2 or "comment suppresses it" in outcome.stdout
    outcome = command(*words, "--no-ignore")
    assert (outcome.status, f"[{kind}]" in outcome.stdout) == (0, True)
    assert "suppresses" not in outcome.stdout


def test_a_later_findings_replay_still_goes_to_it(command, tmp_path, text, kind):
    (tmp_path / "a.cu").write_text(text[:-1] + "\nvolatile int zero = 0; return 1 / zero; }")
    (finding,) = json.loads(command("check", tmp_path / "a.cu", "--json", "-").stdout)["findings"]
    assert "[division-by-zero]" in command(*shlex.split(finding["replay"])[1:], "--batch").stdout


def test_from_python(text, kind):
    program = simtdbg.compile(text)
    result = program.run()
    assert (result.findings, kinds(result.suppressed)) == ([], [kind])
    result = program.run(ignore_comments=False)
    assert (kinds(result.findings), result.suppressed) == ([kind], [])
