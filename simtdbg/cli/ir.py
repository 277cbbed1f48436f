"""`simtdbg ir`: prints a program's IR beside the source lines that it came from."""

from argparse import ArgumentParser, Namespace

from simtdbg.base.errors import UsageError
from simtdbg.cli import options
from simtdbg.ir.code import Function, Side, reachable
from simtdbg.ir.printer import format_beside_source
from simtdbg.profiler.bundles import format_bundles
from simtdbg.program import Program


def add_arguments(parser: ArgumentParser) -> None:
    options.add_program_options(parser)
    parser.add_argument(
        "--library", action="store_true", help="also show the library functions that it calls"
    )


def _roots(program: Program) -> list[Function]:
    """Returns the functions to start from: `main`, or else the kernels that need no template arguments."""
    if program.entry:
        return [program.entry]
    compilation = program.compilation
    kernels = [compilation.kernel(each.name) for each in compilation.kernels() if not each.is_template]
    if not kernels:
        raise UsageError(
            f"{program.sources[0].name} has no main() and no plain kernel; name one with --launch"
        )
    program.prepare(*kernels)
    return kernels


def run(arguments: Namespace) -> int:
    program = options.program_from(arguments)
    functions = [each for each in reachable(*_roots(program)) if isinstance(each, Function)]
    functions.sort(key=lambda function: (function.library, function.span.file.name, function.span.start))
    listings = []
    for function in functions:
        if arguments.library or not function.library:
            listings.append(format_beside_source(function))
            if program.device.issue.vliw and function.side is Side.DEVICE:
                listings.append(format_bundles(function, program.device))
    print("\n\n".join(listings))
    return 0
