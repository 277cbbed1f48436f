"""Runs a job of the Python API to its end, and builds its `Result`."""

import io
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

from simtdbg.base.errors import OutOfTimeError
from simtdbg.engine import Machine, Schedule, Settings
from simtdbg.findings.collect import findings_of
from simtdbg.findings.deadlocks import thread_locations
from simtdbg.findings.model import Finding
from simtdbg.findings.verdict import CheckedRun, Verdict
from simtdbg.program import Execution, Program, validated_settings
from simtdbg.runtime.environment import ProcessEnvironment

_NUMBERS = dict.fromkeys(("sms", "registers", "max_steps"), "a positive integer")
_NUMBERS |= {"seed": "an integer", "timeout": "a positive number"}


class Options(TypedDict, total=False):
    """How to run. A program's options are the defaults for its kernels and its runs."""

    check: bool
    schedule: Literal["forward", "reverse", "random"]
    seed: int
    sms: int | None
    registers: int | None
    max_steps: int | None
    timeout: float | None
    files: bool
    allow_write: Sequence[str | os.PathLike[str]]
    ignore_comments: bool


def validated(options: Options) -> Options:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option '{min(unknown)}'; there is {', '.join(Options.__annotations__)}")
    schedules = [each.name.lower() for each in Schedule]
    if options.get("schedule", schedules[0]) not in schedules:
        raise ValueError(f"the schedule is one of {', '.join(schedules)}, not {options['schedule']!r}")
    if isinstance(options.get("allow_write"), str | os.PathLike):
        raise TypeError("allow_write takes a list of paths")
    numbers = {name: _number(name, value) for name, value in options.items() if name in _NUMBERS}
    return cast(Options, options | numbers)


def _number(name: str, value: Any) -> float | None:
    """Validates a numeric option, and returns it as Python's own number even if it was numpy's."""
    if value is None and name != "seed":
        return None
    kind: Any = Real if name == "timeout" else Integral
    if not isinstance(value, kind) or not (name == "seed" or value > 0):
        raise ValueError(f"{name} must be {_NUMBERS[name]}, not {value!r}")
    return float(value) if name == "timeout" else int(value)


@dataclass(frozen=True)
class Job:
    """All that decides a run, so that the debugger can repeat it."""

    program: Program
    options: Options
    args: Sequence[str] = ()
    stdin: bytes = b""
    environment: Mapping[str, str] = field(default_factory=dict)
    collect: Callable[[Machine], None] | None = None  # copies results out when the run has ended

    @property
    def settings(self) -> Settings:
        options = self.options
        settings = Settings(
            checks=options.get("check", True),
            schedule=Schedule[options.get("schedule", "forward").upper()],
            seed=options.get("seed", 0),
            sms=options.get("sms"),
            registers=options.get("registers"),
        )
        return validated_settings(settings, self.program.device)

    def process(
        self,
        stdout: Callable[[bytes], object],
        stderr: Callable[[bytes], object],
        note: Callable[[str], object],
    ) -> ProcessEnvironment:
        return ProcessEnvironment(
            argv=[Path(self.program.sources[0].name).stem, *self.args],
            stdin=io.BytesIO(self.stdin),
            stdout=stdout,
            stderr=stderr,
            note=note,
            environment=self.environment,
            files_allowed=self.options.get("files", True),
            writable=[Path(each) for each in self.options.get("allow_write", ())],
        )


@dataclass(frozen=True)
class Result:
    """What a launch or a run of `main` produced."""

    findings: list[Finding]  # with `check=False`, only a fault that ended the run
    stdout: str
    stderr: str
    exit_status: int | None  # None if a fault ended the run
    steps: int  # instructions of warps and of the host
    notes: list[str]
    suppressed: list[Finding]  # by `// simtdbg: ignore` comments
    job: Job = field(repr=False)


def perform(job: Job) -> Result:
    stdout, stderr = io.BytesIO(), io.BytesIO()
    notes: list[str] = []
    execution = Execution(job.program, job.settings, job.process(stdout.write, stderr.write, notes.append))
    try:
        verdict, status, steps = _finish(job, execution)
    finally:
        execution.close()
    verdict.require_complete()
    for finding in verdict.findings:
        finding.replay = f"simtdbg.debug(result, commands=['goto finding {finding.number}'])"
    output, errors = (each.getvalue().decode(errors="replace") for each in (stdout, stderr))
    return Result(
        verdict.findings, output, errors, status, steps, notes + verdict.notes, verdict.suppressed, job
    )


def _finish(job: Job, execution: Execution) -> tuple[Verdict, int | None, int]:
    machine = execution.machine
    checked = CheckedRun(machine, job.program.build.ignore_comments) if machine.checks else None
    timeout = job.options.get("timeout")
    deadline = time.monotonic() + timeout if timeout else None
    if not execution.finish(job.options.get("max_steps"), deadline):
        limit = "max_steps" if machine.time == job.options.get("max_steps") else "timeout"
        places = [(site.caption, site.span) for site in thread_locations(machine)]
        raise OutOfTimeError(f"{limit} ran out after {machine.time:,} steps", None, places)
    if job.collect:
        job.collect(machine)
    status, steps = None if machine.faulted else machine.exit_status, machine.time
    return checked.verdict(deadline) if checked else Verdict(findings_of(machine), [], []), status, steps
