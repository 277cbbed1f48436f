"""A finding that a comment silences still leaves a trace, and a grader can disregard the comments."""

import json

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


def test_from_python(text, kind):
    program = simtdbg.compile(text)
    result = program.run()
    assert (result.findings, kinds(result.suppressed)) == ([], [kind])
    result = program.run(ignore_comments=False)
    assert (kinds(result.findings), result.suppressed) == ([kind], [])
