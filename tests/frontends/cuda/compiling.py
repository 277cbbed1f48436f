"""Compiles and runs sources that the front end's tests give as text."""

from simtdbg.base.source import SourceFile
from simtdbg.devices.catalog import load_device
from simtdbg.frontends import CompileOptions, compile_files
from simtdbg.program import Build, Program
from tests.support import MAX_STEPS, start


def compiled(text):
    return compile_files([SourceFile("test.cu", text)], CompileOptions())


def output_of(**texts):
    files = [SourceFile(name.replace("_", "."), text) for name, text in texts.items()]
    run = start(Program(files, Build(load_device("h100"))))
    assert run.execution.finish(MAX_STEPS)
    assert not run.faults
    return run.stdout
