"""Runs a kernel that is written as IR text."""

import numpy as np

from simtdbg.base.source import SourceFile
from simtdbg.devices.catalog import load_device
from simtdbg.ir.text.modules import read_text
from simtdbg.ir.values import Space, Static
from simtdbg.launch.model import Launch, contents
from simtdbg.program import Build, LoadedProgram
from simtdbg.runtime.cuda.launches import Configuration
from tests.support import start


def program_of(text, threads=4, arguments=b"", passes=True):
    module = read_text(SourceFile("test.ir", text))
    for function in module.functions:
        function.prepared = not passes
    kernel = module.entry
    packed = Static("", kernel.arguments, 8, kernel.span, Space.CONSTANT, arguments)
    launch = Launch(kernel, Configuration((1, 1, 1), (threads, 1, 1)), packed)
    return LoadedProgram(module, Build(load_device("h100")), launch, has_sources=False)


def run_text(text, checks=True, **options):
    """Returns what the variable `out` holds at the end, and the kinds of the faults."""
    program = program_of(text, **options)
    run = start(program, checks=checks)
    assert run.execution.finish(10_000_000)
    out = next(each for each in program.module.statics if each.name == "out")
    values = np.frombuffer(contents(run.machine, out), out.data_type.element.scalar.dtype)
    return values.tolist(), [fault.kind.name for fault in run.faults]
