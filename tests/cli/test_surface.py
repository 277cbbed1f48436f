"""What users' scripts depend on. Adding to it is free; renaming or losing any of it fails here."""

import json
import re
from pathlib import Path

import pytest

import simtdbg
from simtdbg.debugger.commands import COMMANDS

STORED = Path(__file__).with_name("stored")
STRIDED = STORED / "strided.cu"
PROGRAM_FLAGS = """-I -D -U --device --sms --registers --schedule --seed --launch --max-steps --timeout
    --no-files --verbose"""
FLAGS = {
    "debug": f"{PROGRAM_FLAGS} -ex -x --batch --no-tui --ascii",
    "run": PROGRAM_FLAGS,
    "check": f"{PROGRAM_FLAGS} --json",
    "profile": f"{PROGRAM_FLAGS} --json --baseline --detail --timeline",
    "ir": f"{PROGRAM_FLAGS} --library",
    "occupancy": "--device --threads --registers --shared --json",
    "devices": "--device --json",
}
DEBUGGER_COMMANDS = """run continue step next stepi finish until advance split reconverge reload quit
    reverse-step rs reverse-next rn reverse-stepi rsi reverse-continue rc reverse-finish reverse-split
    bookmark goto break tbreak catch watch rwatch awatch condition ignore enable disable delete cuda host
    frame up down print lanes display x ptype backtrace list disassemble info who help echo set"""
OVERRUN = """__global__ void k(int *p) { p[threadIdx.x] = 1; }
int main() { int *p; cudaMalloc(&p, 4); k<<<1, 2>>>(p); }"""


def missing(wanted, present):
    return set(wanted.split()) - set(present)


@pytest.fixture
def report(command, tmp_path):
    def run(*words):
        outcome = command(*words, "--json", tmp_path / "report.json")
        return outcome.status, json.loads((tmp_path / "report.json").read_text())

    return run


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.cu").write_text(text)
        return tmp_path / "a.cu"

    return save


@pytest.mark.parametrize("name", FLAGS)
def test_commands_and_their_flags(command, name):
    assert f"\n  {name} " in command("--help").stdout
    outcome = command(name, "--help")
    assert outcome.status == 0
    assert not missing(FLAGS[name], re.findall(r"(?<![\w-])--?[\w-]+", outcome.stdout))


def test_version(command):
    assert re.fullmatch(r"simtdbg \d+\.\d+\.\d+\n", command("--version").stdout)


def test_flags_pasted_from_a_makefile_and_the_programs_arguments(command, saved):
    source = saved('int main(int n, char **words) { printf("%d %d %s\\n", A, n, words[1]); }')
    flags = "-O2 -g -G -std=c++17 -arch=sm_80 -lineinfo -lm -DA=4 -D B -UB -I.".split()
    flags += (
        "-o a.out -Xcompiler -Wall -Xptxas -v --use_fast_math -gencode arch=compute_80,code=sm_80".split()
    )
    assert command("run", *flags, source, "--", "--help").stdout == "4 2 --help\n"


def test_debugger_commands():
    words = [word for each in COMMANDS for word in (each.name.split()[0], *each.aliases)]
    assert not missing(DEBUGGER_COMMANDS, words)


@pytest.mark.parametrize(
    ("text", "status", "name", "program_exit"),
    [
        ("int main() { return 7; }", 7, "clean", 7),
        ("int main() { void *p; cudaMalloc(&p, 4); }", 0, "findings", 0),
        ("int main() { return undeclared; }", 65, "compile-error", None),
        ("int main() { return *(volatile int *)0; }", 66, "findings", None),
        ('int main() { return system("true"); }', 69, "unsupported", None),
        ("int main() { for (volatile unsigned i = 0;; i++); }", 124, "budget", None),
    ],
)
def test_exit_statuses(command, report, saved, text, status, name, program_exit):
    words = saved(text), "--max-steps", 10_000
    assert command("run", *words).status == status
    checked, written = report("check", *words)
    assert (checked, written["status"], written["program_exit"]) == (status, name, program_exit)
    assert not missing("schema device findings", written)


@pytest.mark.parametrize(
    "words",
    [
        ["run"],
        ["run", "no-such-file.cu"],
        ["run", STRIDED, "--no-such-flag"],
        ["occupancy", "--device", "no-such-device"],
        [STRIDED, "-DSTRIDE=1", "--batch", "-ex", "no-such-command"],
    ],
)
def test_wrong_usage_is_2(command, words):
    assert command(*words).status == 2


def test_a_bug_in_simtdbg_is_70_and_has_a_traceback_only_on_request(command, monkeypatch):
    monkeypatch.setattr("simtdbg.cli.devices.run", lambda _: 1 // 0)
    quiet, verbose = command("devices"), command("devices", "--verbose")
    assert (quiet.status, "Traceback" in quiet.stderr) == (70, False)
    assert (verbose.status, "Traceback" in verbose.stderr) == (70, True)


def test_a_finding_in_json(report, saved):
    source = saved(OVERRUN)
    _, written = report("check", source)
    assert (written["schema"], written["device"]) == (1, "h100")
    finding = written["findings"][0]
    wanted = {"kind": "out-of-bounds", "severity": "error", "kernel": "k", "count": 1}
    assert finding.items() >= (wanted | {"replay": f"simtdbg {source} -ex 'goto finding 1'"}).items()
    assert "p[1]" in finding["message"]
    site = {"file": str(source), "line": 1, "role": "write", "object": "p[1]"}
    assert finding["sites"][0].items() >= (site | {"block": [0, 0, 0], "thread": [1, 0, 0]}).items()


def test_a_profile_in_json(report):
    _, written = report("profile", STRIDED, "-DSTRIDE=8")
    stored = json.loads((STORED / "profile.json").read_text())
    assert (written["schema"], written["device"]) == (1, "h100")
    launch, stored_launch = written["launches"][0], stored["launches"][0]
    assert launch.keys() >= stored_launch.keys()
    assert not missing(
        """kernel grid block registers_per_thread shared_bytes_per_block blocks_per_sm limiters waves
        warp_instructions cycles seconds stalls slot_utilization lines""",
        launch,
    )
    (store,) = (line for line in launch["lines"] if line["line"] == 2)
    assert store.keys() >= stored_launch["lines"][0].keys()
    # Two warps, and a 32-byte sector for each thread.
    assert (store["global_requests"], store["global_transactions"]) == (2, 64)


def test_a_stored_profile_is_still_a_baseline(command):
    outcome = command("profile", STRIDED, "-DSTRIDE=1", "--baseline", STORED / "profile.json")
    assert outcome.status == 0
    assert "4 (-88%)" in outcome.stdout  # transactions for each request, down from 32


def test_a_stored_device_file_still_loads(report):
    _, fit = report("occupancy", "--device", STORED / "course.toml", "--threads", 256, "--registers", 16)
    assert fit.items() >= {"schema": 1, "device": "course", "blocks_per_sm": 5, "limiters": ["warps"]}.items()
    assert not missing(
        """threads_per_block registers_per_thread shared_bytes_per_block bounds warps_per_block warps_per_sm
        occupancy curves""",
        fit,
    )


def test_devices_in_json(report):
    _, written = report("devices")
    assert written["schema"] == 1
    ids = [device["id"] for device in written["devices"]]
    assert not missing("g80 r600 gf100 gk110 gm204 v100 t4 a100 mi250x rtx4090 h100", ids)
    assert not missing(
        "name sms warp_size threads_per_block warps_per_sm memory_bytes", written["devices"][0]
    )


def test_exported_names():
    wanted = """compile debug load occupancy Finding Kernel Occupancy Program Result CompileError
        OutOfTimeError SimtdbgError UnsupportedError UsageError"""
    assert not missing(wanted, simtdbg.__all__)
    assert all(callable(getattr(simtdbg, name)) for name in wanted.split())
