"""`simtdbg profile`"""

import io
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from simtdbg.cli import options, running
from simtdbg.cli.reports import add_json_option, write_json
from simtdbg.devices.model import Device
from simtdbg.errors import ExitStatus, UsageError
from simtdbg.program import Execution
from simtdbg.runtime.surroundings import Surroundings
from simtdbg.timing import text
from simtdbg.timing.profiler import Profiler
from simtdbg.timing.report import Baseline, report_json
from simtdbg.timing.results import LaunchProfile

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
    devices = options.devices_from(arguments)
    surroundings = options.surroundings_from(arguments)
    source, taken = surroundings.stdin, bytearray()
    runs, statuses = [], []
    for device in devices:
        if len(devices) > 1:
            surroundings = replace(surroundings, stdin=io.BufferedReader(_Replayed(source, taken)))
        launches, status = _profile(arguments, device, surroundings)
        runs.append((device, launches))
        statuses.append(status)
        surroundings = replace(surroundings, stdout=lambda data: None)  # the program's output is shown once

    _print(arguments, runs, baseline)
    if arguments.json:
        reports = [report_json(device, launches) for device, launches in runs]
        write_json(arguments.json, reports[0] | ({"devices": reports} if len(reports) > 1 else {}))
    if missing := [
        number for number in arguments.detail if not any(0 <= number < len(run) for _, run in runs)
    ]:
        raise UsageError(f"--detail {missing[0]}: the program made no such launch; they count from 0")
    return next(filter(None, statuses), 0)


def _profile(
    arguments: Namespace, device: Device, surroundings: Surroundings
) -> tuple[list[LaunchProfile], int]:
    program = options.program_from(arguments, device)
    execution = Execution(program, options.settings_from(arguments, device, checks=False), surroundings)
    profiler = Profiler(execution.machine, None if arguments.timeline is None else 0)
    ended = running.finish(execution, arguments)
    status = running.report_ending(execution, arguments) if ended else ExitStatus.BUDGET
    return profiler.stop(), status


def _print(
    arguments: Namespace, runs: list[tuple[Device, list[LaunchProfile]]], baseline: Baseline | None
) -> None:
    shown = []
    for device, launches in runs:
        old = baseline.match(device, launches) if baseline else [None] * len(launches)
        shown.append(
            (device, [text.Shown(number, each, old[number]) for number, each in enumerate(launches)])
        )
    lines = list(
        text.side_by_side(shown, arguments.detail)
        if len(shown) > 1
        else text.one_device(*shown[0], arguments.detail)
    )
    if arguments.timeline is not None:
        for _, run in shown:
            lines += [
                line
                for each in text.chosen(run, arguments.detail)
                for line in text.timeline(each, arguments.timeline)
            ]
    sys.stdout.flush()
    print("", *lines, sep="\n")
