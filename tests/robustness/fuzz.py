"""Seeded fuzzing of the command line. An internal error, a traceback, a crash or a hang is a failure.

    python -m tests.robustness.fuzz --minutes 30 --seed 1000 --keep failures

Each case runs in a forked process, in a folder of its own, under caps on processor time and memory.
"""

import argparse
import contextlib
import faulthandler
import gc
import itertools
import os
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

from simtdbg.cli.main import main as simtdbg
from tests.robustness import nesting, settings, sources, wild
from tests.robustness.cases import SMALL_PROGRAM, STDIN, Case

FUZZERS = {
    "directives": sources.directives,
    "source": sources.source,
    "nesting": nesting.nesting,
    "wild": wild.wild,
    "device": settings.device_file,
    "options": settings.command_line,
    "debugger": settings.debugger_commands,
}
PROCESSOR_SECONDS = 20
ELAPSED_SECONDS = 300
ADDRESS_SPACE = 6 << 30
_FRAME = re.compile(r'File "[^"]*/simtdbg/([^"]*)", line \d+,? in (\S+)')


def _run_confined(case, folder):
    os.chdir(folder)
    os.environ["SIMTDBG_VERIFY"] = "1"
    for descriptor, path in enumerate(
        [STDIN if STDIN in case.files else os.devnull, os.devnull, "errors.txt"]
    ):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(ELAPSED_SECONDS)
    faulthandler.enable()
    faulthandler.register(signal.SIGXCPU, chain=True)
    try:
        return simtdbg([*case.words, "--verbose"])
    except SystemExit as usage:
        return usage.code
    except BaseException:
        traceback.print_exc()
        return 1


def attempt(case):
    """Gives the exit status, standard error, and a name for the failure if there was one."""
    with tempfile.TemporaryDirectory() as folder:
        case.write(Path(folder))
        sys.stdout.flush()
        if not (child := os.fork()):
            try:
                status = _run_confined(case, folder)
                sys.stderr.flush()
                os._exit(status)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        errors = Path(folder, "errors.txt").read_text(errors="replace")
    frames = [":".join(frame) for frame in _FRAME.findall(errors)] or [""]
    if status < 0:
        return status, errors, f"{signal.Signals(-status).name} {frames[0]}"
    if "Traceback (most recent call last)" in errors or "internal error" in errors:
        return (
            status,
            errors,
            f"{''.join(re.findall(r'internal error: ([A-Za-z]+)', errors)[:1])} {frames[-1]}",
        )
    return status, errors, None


def shrink(case, failure, attempts=80):
    """Drops lines of the made-up file for as long as it fails in the same way."""
    name, text = next(iter(case.files.items()))
    lines = text.split("\n")
    size = len(lines) // 2
    while size:
        for start in reversed(range(0, len(lines), size)):
            fewer = lines[:start] + lines[start + size :]
            smaller = replace(case, files=case.files | {name: "\n".join(fewer)})
            if (attempts := attempts - 1) >= 0 and attempt(smaller)[2] == failure:
                case, lines = smaller, fewer
        size //= 2
    return case


def warm_up():
    """Fills the cache with no cap on time, and imports once what every forked process would."""
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as nowhere:
        Case([], {"a.cu": SMALL_PROGRAM}).write(Path(folder))
        with contextlib.redirect_stdout(nowhere), contextlib.redirect_stderr(nowhere):
            for words in ["check"], ["profile"], ["debug", "--batch", "-ex", "run"]:
                simtdbg([*words, f"{folder}/a.cu"])
    sources.programs()
    gc.collect()
    gc.freeze()


def _keep(folder, case, errors):
    folder.mkdir(parents=True, exist_ok=True)
    case.write(folder)
    (folder / "command.sh").write_text(case.command() + "\n", errors="surrogateescape")
    (folder / "errors.txt").write_text(errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fuzzers", nargs="+", choices=FUZZERS, default=list(FUZZERS))
    parser.add_argument("--seed", type=int, default=0, help="of each fuzzer's first case; the rest count up")
    parser.add_argument("--cases", type=int, default=20, help="for each fuzzer")
    parser.add_argument("--minutes", type=float, help="run for this long instead")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save each kind of failure here")
    parser.add_argument("--shrink", action="store_true", help="make what is saved smaller")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    warm_up()
    deadline = time.monotonic() + 60 * (options.minutes or float("inf"))
    seeds = (
        itertools.count(options.seed)
        if options.minutes
        else range(options.seed, options.seed + options.cases)
    )
    statuses, failures = {name: Counter() for name in options.fuzzers}, Counter()
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, seeds):
        for name in options.fuzzers:
            case = FUZZERS[name](Random(seed))
            status, errors, failure = attempt(case)
            statuses[name][status] += 1
            if failure and failure not in failures:
                print(f"FAILED --fuzzers {name} --seed {seed} --cases 1: {failure}", flush=True)
                if options.keep:
                    _keep(
                        options.keep / f"{name}-{seed}",
                        shrink(case, failure) if options.shrink else case,
                        errors,
                    )
            failures.update([failure] if failure else [])
    for name, counts in statuses.items():
        print(f"{name}: {counts.total()} cases, by exit status {dict(counts.most_common())}")
    print(f"{failures.total()} failures of {len(failures)} kinds")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
