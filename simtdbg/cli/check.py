"""`simtdbg check`"""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from simtdbg.base.errors import CompileError, ExitStatus, OutOfTimeError, UnsupportedError, diagnostic
from simtdbg.base.wording import counted
from simtdbg.cli import options, running
from simtdbg.cli.backstop import backstop
from simtdbg.cli.reports import add_json_option, write_json
from simtdbg.devices.model import Device
from simtdbg.findings.checked import CheckedRun
from simtdbg.findings.model import Finding
from simtdbg.program import Execution

SCHEMA = 1
_STATUSES = {CompileError: "compile-error", UnsupportedError: "unsupported", OutOfTimeError: "budget"}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_program_options(parser)
    add_json_option(parser)


def _show(findings: list[Finding], notes: list[str]) -> None:
    for finding in findings:
        print(finding.render(), end="\n\n", file=sys.stderr)
    for note in notes:
        print(diagnostic("note", note, None), file=sys.stderr)
    errors = sum(finding.severity == "error" for finding in findings)
    summary = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}"
    print(f"simtdbg: {summary if findings else 'no findings'}", file=sys.stderr)


def _check(arguments: Namespace, device: Device, report: dict[str, Any]) -> int:
    program = options.program_from(arguments, device)
    settings = options.settings_from(arguments, device, checks=True)
    execution = Execution(program, settings, options.surroundings_from(arguments))
    machine = execution.machine
    checked = CheckedRun(machine)
    ended = False
    try:
        ended = running.finish(execution, arguments)
    finally:  # what was found before something unsupported still counts
        faulted, status = machine.faulted, machine.exit_status
        notes = checked.notes()
        findings = checked.findings(options.deadline_from(arguments))
        for number, finding in enumerate(findings, 1):
            finding.replay = running.debug_command(arguments, f"goto finding {number}")
        report |= {"findings": [finding.as_json() for finding in findings], "notes": notes}
        if findings or ended:
            _show(findings, notes)
    if not ended:
        report["status"] = "budget"
        return ExitStatus.BUDGET
    report |= {"status": "findings" if findings else "clean", "program_exit": None if faulted else status}
    return ExitStatus.FAULT if any(finding.severity == "error" for finding in findings) else status


def run(arguments: Namespace) -> int:
    device = options.devices_from(arguments)[-1]
    report = {"schema": SCHEMA, "device": device.id, "status": None, "program_exit": None, "findings": []}

    def save_unfinished() -> None:
        if arguments.json:
            write_json(arguments.json, report | {"status": "budget"})

    try:
        with backstop(options.deadline_from(arguments), save_unfinished):
            return _check(arguments, device, report)
    except (CompileError, UnsupportedError, OutOfTimeError) as error:
        status = next(name for kind, name in _STATUSES.items() if isinstance(error, kind))
        report |= {"status": status, "error": str(error)}
        raise
    finally:
        if arguments.json and report["status"]:
            write_json(arguments.json, report)
