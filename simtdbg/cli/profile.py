"""`simtdbg profile`: runs a program on one or more devices, and reports on each launch."""

import io
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from simtdbg.base.errors import ExitStatus, UsageError
from simtdbg.cli import options, running
from simtdbg.cli.backstop import backstop
from simtdbg.cli.reports import Report, add_json_option
from simtdbg.devices.model import Device
from simtdbg.profiler import text
from simtdbg.profiler.profiler import Profiler
from simtdbg.profiler.report import Baseline, report_json
from simtdbg.profiler.results import LaunchProfile
from simtdbg.program import Execution

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


def add_arguments(parser: ArgumentParser) -> None:
    options.add_program_options(parser)
    add_json_option(parser)
    add = parser.add_argument
    add("--baseline", type=Path, metavar="OLD.json", help="show the change from an earlier --json report")
    add(
        "--detail",
        type=int,
        action="append",
        default=[],
        metavar="N",
        help="annotate launch N, not each kernel's longest",
    )
    add("--timeline", type=int, metavar="CYCLE", help="draw what the warps do from this cycle on")
    parser.epilog = "Give --device several times to set the devices side by side."


class _Run(NamedTuple):
    device: Device
    launches: list[LaunchProfile]
    status: int
    unfinished: str | None  # the report's status, if the program did not run to its end


class _Replayed(io.RawIOBase):
    """Standard input from its start: what earlier runs took of it, and then the rest."""

    def __init__(self, source: BinaryIO, taken: bytearray) -> None:
        self._source, self._taken, self._position = source, taken, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        if self._position == len(self._taken):
            self._taken += self._source.readline(len(view))
        part = self._taken[self._position : self._position + len(view)]
        view[: len(part)] = part
        self._position += len(part)
        return len(part)


def run(arguments: Namespace) -> int:
    if (arguments.timeline or 0) < 0:
        raise UsageError("--timeline takes a cycle, from 0")
    baseline = Baseline(arguments.baseline) if arguments.baseline else None
    runs = list(_run_on_each_device(arguments))
    _print(arguments, runs, baseline)
    if arguments.report.is_wanted:
        _fill_report(arguments.report, runs)
    for number in arguments.detail:
        if not any(0 <= number < len(each.launches) for each in runs):
            raise UsageError(f"--detail {number}: the program made no such launch; they count from 0")
    return next((each.status for each in runs if each.status), 0)


def _fill_report(report: Report, runs: list[_Run]) -> None:
    reports = [report_json(each.device, each.launches) for each in runs]
    report.content = reports[0] | ({"devices": reports} if len(reports) > 1 else {})
    report.indent = None  # indenting thousands of launches takes seconds
    if unfinished := next((each.unfinished for each in runs if each.unfinished), None):
        report.content["status"] = unfinished


def _run_on_each_device(arguments: Namespace) -> Iterator[_Run]:
    devices = options.devices_from(arguments)
    settings = [options.settings_from(arguments, device, checks=False) for device in devices]
    surroundings = options.surroundings_from(arguments)
    source, taken = surroundings.stdin, bytearray()
    for index, device in enumerate(devices):
        if len(devices) > 1:
            surroundings = replace(surroundings, stdin=io.BufferedReader(_Replayed(source, taken)))
        # A fault's report says how to open the debugger, and must name this device.
        own = Namespace(**vars(arguments) | {"devices": (arguments.devices or [])[index : index + 1]})
        execution = Execution(options.program_from(own, device), settings[index], surroundings)
        profiler = Profiler(execution.machine, None if arguments.timeline is None else 0)
        with backstop(options.deadline_from(arguments), arguments.report):
            ended = running.finish(execution, own)
        status = running.report_ending(execution, own) if ended else ExitStatus.BUDGET
        unfinished = "budget" if not ended else "findings" if execution.machine.faulted else None
        launches = profiler.stop()
        execution.close()
        yield _Run(device, launches, status, unfinished)
        surroundings = replace(surroundings, stdout=lambda data: None)  # the program's output is shown once


def _print(arguments: Namespace, runs: list[_Run], baseline: Baseline | None) -> None:
    shown = []
    for device, launches, *_ in runs:
        old = baseline.match(device, launches) if baseline else [None] * len(launches)
        shown.append((device, list(map(text.ShownLaunch, count(), launches, old))))
    if len(shown) > 1:
        lines = list(text.side_by_side(shown, arguments.detail))
    else:
        lines = list(text.one_device(*shown[0], arguments.detail))
    for _, numbered in shown if arguments.timeline is not None else ():
        for launch in text.chosen(numbered, arguments.detail):
            lines += text.timeline(launch, arguments.timeline)
    print("", *lines, sep="\n")
