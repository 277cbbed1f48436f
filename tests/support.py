"""Compiling and running small programs within the test process."""

import io
from dataclasses import dataclass

from simtdbg.base.source import SourceFile
from simtdbg.devices.catalog import load_device
from simtdbg.engine import Settings
from simtdbg.passes.float_modes import FloatOptions
from simtdbg.program import Build, Execution, Program
from simtdbg.runtime.environment import ProcessEnvironment

MAX_STEPS = 500_000_000


def compile_source(text, device="h100", name="test.cu", fuse=True):
    return Program([SourceFile(name, text)], Build(load_device(device), floats=FloatOptions(fuse=fuse)))


@dataclass
class Run:
    execution: Execution
    output: io.BytesIO
    errors: io.BytesIO

    @property
    def machine(self):
        return self.execution.machine

    @property
    def stdout(self):
        return self.output.getvalue().decode(errors="surrogateescape")

    @property
    def stderr(self):
        return self.errors.getvalue().decode(errors="surrogateescape")

    @property
    def status(self):
        return self.machine.worker.state.exit_status

    def replace_argument(self, old, new):
        """Changes the text of the program's first argument in its memory, as `set var` would."""
        pointer = self.execution.runtime.arguments[1]
        memory = self.machine.memory.accessor()
        assert (memory.string(pointer), len(new)) == (old.encode(), len(old))
        memory.write(pointer, new.encode())

    @property
    def faults(self):
        return self.machine.log.faults()


def start(program, *, args=(), stdin=b"", **settings):
    output, errors = io.BytesIO(), io.BytesIO()
    process = ProcessEnvironment(
        argv=["test", *args], stdin=io.BytesIO(stdin), stdout=output.write, stderr=errors.write
    )
    return Run(Execution(program, Settings(**settings), process), output, errors)


def run_source(text, device="h100", *, may_fault=False, fuse=True, **options):
    """Options are `args`, `stdin` and fields of `Settings`. A fault fails the test, unless `may_fault`."""
    run = start(compile_source(text, device, fuse=fuse), **options)
    assert run.execution.finish(MAX_STEPS), "the program did not end"
    assert may_fault or not run.faults, run.faults
    return run
