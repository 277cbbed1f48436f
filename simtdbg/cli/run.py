"""`simtdbg run`"""

import sys
from argparse import ArgumentParser, Namespace

from simtdbg.cli import options
from simtdbg.errors import ExitStatus
from simtdbg.program import Execution


def add_arguments(parser: ArgumentParser) -> None:
    options.add_program_options(parser)


def run(arguments: Namespace) -> int:
    program = options.program_from(arguments)
    settings = options.settings_from(arguments, program.device, checks=False)
    execution = Execution(program, settings, options.surroundings_from(arguments))
    if not execution.finish(arguments.max_steps, options.deadline_from(arguments)):
        return ExitStatus.BUDGET
    for fault in execution.machine.log.faults():
        print(fault.kind.name, execution.machine.linker.places.get(fault.site), fault, file=sys.stderr)
        return ExitStatus.FAULT
    return execution.machine.core.exit_status
