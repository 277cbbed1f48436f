"""The `--json` report, which describes this run however the run ends.

`main` opens the report before it parses the other options or loads the simulator. From then on an earlier
run's report is gone, even if this process is killed. The command fills in `content`, and the report is
saved when the command returns or raises.
"""

import json
import os
import re
import sys
from argparse import ArgumentError, ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from simtdbg.base.errors import ExitStatus, IncompleteError, SimtdbgError, UnsupportedError, UsageError
from simtdbg.base.outputs import check_output_path, is_same_file, write_output

SCHEMA = 1
STANDARD_OUTPUT = "-"
# For each command that has the option, what its report holds before anything is known.
_BLANK_REPORTS: dict[str, dict[str, Any]] = {
    "check": {"program_exit": None, "findings": [], "suppressed": [], "notes": []},
    "profile": {"launches": []},
    "occupancy": {},
    "devices": {},
}
_STATUS_NAMES = {
    ExitStatus.USAGE: "usage",
    ExitStatus.INVALID_PROGRAM: "compile-error",
    ExitStatus.UNSUPPORTED: "unsupported",
    ExitStatus.BUDGET: "budget",
}
_EARLIER_REPORT = re.compile(rb'\s*\{\s*"schema":\s*\d+,\s*"(devices?|status)"')


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", metavar="PATH", help="write the report as JSON too; - is standard output")


class Report:
    """A command's JSON report. Without a path, saving it does nothing."""

    def __init__(self, path: str | None, blank: dict[str, Any]) -> None:
        self.content: dict[str, Any] = {"schema": SCHEMA, "device": None, "status": "interrupted", **blank}
        self.indent: int | None = 1
        self._path = path
        self._stream = None
        self._holds_other_data = False
        if path is not None:
            streams = {1: sys.stdout, 2: sys.stderr}
            named = (stream for number, stream in streams.items() if is_same_file(path, number))
            self._stream = sys.stdout if path == STANDARD_OUTPUT else next(named, None)

    @property
    def is_wanted(self) -> bool:
        return self._path is not None

    def claim(self, inputs: Sequence[str | int]) -> None:
        """Checks the path, and replaces an earlier report by one that says this run was interrupted."""
        if self._path is None or self._stream:
            return
        path = Path(self._path)
        check_output_path(path, inputs)
        if os.path.isfile(path) and os.path.getsize(path):
            with path.open("rb") as file:
                # Other data stays until the end, since the program may turn out to include or read it.
                self._holds_other_data = not _EARLIER_REPORT.match(file.read(100))
        if not self._holds_other_data and (os.path.isfile(path) or not os.path.exists(path)):
            self.save()

    def guard(self, path: str) -> None:
        """Raises if the compiler or the program is about to open the report's file."""
        if self._path is None or self._stream or not is_same_file(path, self._path):
            return
        if not self._holds_other_data:
            raise UnsupportedError(f"the program may not use '{path}', which is where --json writes")
        self._path = None
        raise UsageError(f"will not write {path}: the program uses it")

    def fail(self, status: str, message: str) -> None:
        """Records why the command did not finish."""
        self.content |= {"status": status, "error": message}

    def save(self) -> None:
        if self._path is None:
            return
        text = json.dumps(self.content, indent=self.indent) + "\n"
        if self._stream:
            print(text, end="", file=self._stream, flush=True)
            return
        try:
            write_output(Path(self._path), text.encode())
        except UsageError:
            if not self._holds_other_data:
                with suppress(OSError):  # on a full disk, an earlier pass must still not stand
                    os.truncate(self._path, 0)
            raise


@contextmanager
def reporting(command: str, options: Sequence[str], program_arguments: Sequence[str]) -> Iterator[Report]:
    """Opens the report that the options ask for, and saves it when the command ends in any way."""
    path, others = _find_json_option(options) if command in _BLANK_REPORTS else (None, [])
    report = Report(path, _BLANK_REPORTS.get(command, {}))
    report.claim([0, *_possible_paths([*others, *program_arguments])])
    try:
        # With `-`, standard output is the report's alone, so that it can be piped to a JSON reader.
        with redirect_stdout(sys.stderr if path == STANDARD_OUTPUT else sys.stdout):
            yield report
            sys.stdout.flush()
    except BaseException as error:
        report.fail(*_failure(error))
        raise
    finally:
        report.save()


def _find_json_option(options: Sequence[str]) -> tuple[str | None, list[str]]:
    """Returns the value of `--json` and the other words, even if those are wrong."""
    if {"-h", "--help"} & set(options):
        return None, []
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_json_option(parser)
    try:
        known, others = parser.parse_known_args(options)
    except ArgumentError:
        return None, []
    return known.json, others


def _possible_paths(words: Sequence[str]) -> Iterator[str]:
    """Yields all that could name a file: a word, the value of `--option=value`, and `"text"` in a launch."""
    for word in words:
        yield from (word, word.partition("=")[2], *re.findall(r'"([^"]*)"', word))


def _failure(error: BaseException) -> tuple[str, str]:
    """Returns the report's status and message for the exception that ended a command."""
    if isinstance(error, OSError) and isinstance(error.__context__, KeyboardInterrupt):
        error = error.__context__  # after a hang-up, even the last words cannot be printed
    match error:
        case IncompleteError():
            return "incomplete", str(error)
        case SimtdbgError():
            return _STATUS_NAMES[error.status], str(error)
        case KeyboardInterrupt():
            return "interrupted", "a signal ended the run"
        case BrokenPipeError():
            return "interrupted", "the reader of the output went away"
        case SystemExit():
            return "usage", "the command line is wrong"
        case OSError():
            return "usage", error.strerror or str(error)
        case MemoryError():
            return "unsupported", "simtdbg ran out of memory"
    return "incomplete", "a bug in simtdbg ended the run"
