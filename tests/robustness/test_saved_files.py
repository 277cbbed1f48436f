"""A file as an editor really saves it gives the same report as a clean one."""

import json
import shlex

import pytest

CLEAN = """\
// COMMENT
#define STORE(at) \\
    out[at] = 1
__global__ void fill(int *out) {
    /* COMMENT */
    STORE(threadIdx.x);
}
int main() {
    int *d_out;
    printf("%zu %d\\n", sizeof R"(a
b)", __LINE__);
    cudaMalloc(&d_out, 8);
    fill<<<1, 3>>>(d_out);
    cudaFree(d_out);
}
"""
SAVED = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last newline": CLEAN.rstrip().encode(),
    "space after a backslash": CLEAN.replace("\\\n", "\\ \n").encode(),
    "utf-8": CLEAN.replace("COMMENT", "größe 線程 \u2028 \x85 \x0c").encode(),
    "latin-1": CLEAN.replace("COMMENT", "größe \x85").encode("latin-1"),
    "gbk": CLEAN.replace("COMMENT", "线程的个数").encode("gbk"),
    "shift-jis": CLEAN.replace("COMMENT", "表示する").encode("shift-jis"),
    "koi8-r": CLEAN.replace("COMMENT", "число нитей").encode("koi8-r"),
}


def check(command, path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    report = path.with_suffix(".json")
    return command("check", path, "--json", report), json.loads(report.read_text())


@pytest.mark.parametrize("form", SAVED)
def test_the_same_finding_at_the_same_place(command, tmp_path, form):
    outcome, report = check(command, tmp_path / "a.cu", SAVED[form])
    assert (outcome.status, outcome.stdout) == (66, "4 11\n")
    assert f"{tmp_path / 'a.cu'}:6:5: error" in outcome.stderr
    assert [finding["sites"][0]["object"] for finding in report["findings"]] == ["d_out[2]"]


@pytest.mark.parametrize(
    ("before", "column", "cells"),
    [("\t", 2, 4), ("/* é */ ", 9, 8), ("/* 線程 */ ", 10, 11), ("\ufeff", 1, 0)],
)
def test_a_column_counts_characters_and_the_caret_cells(command, tmp_path, before, column, cells):
    outcome, _ = check(command, tmp_path / "a.cu", f"{before}@\r\n".encode())
    heading, _, caret = outcome.stderr.splitlines()
    assert f"a.cu:1:{column}: error" in heading
    assert caret.partition("| ")[2] == " " * cells + "^"


def test_a_path_with_spaces_accents_and_quotes(command, tmp_path):
    path = tmp_path / "mes données" / "l'été [1] $HOME.cu"
    _, report = check(command, path, CLEAN.encode())
    (finding,) = report["findings"]
    assert finding["sites"][0]["file"] == str(path)
    replayed = command(*shlex.split(finding["replay"])[1:], "--batch", "-ex", "print threadIdx.x")
    assert replayed.stdout.endswith("$1 = 2\n")
