"""Puts the pieces together: a `Program` is front end plus passes, and an `Execution` is machine plus runtime.

The command line, the debugger and the Python API all start from these two.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from simtdbg.base.errors import UnsupportedError, UsageError
from simtdbg.base.inputs import DISK, InputFiles
from simtdbg.base.source import SourceFile
from simtdbg.devices.model import Device
from simtdbg.engine import MAX_GPUS, NOWHERE, Machine, Settings, Stop
from simtdbg.frontends import (
    MAX_SOURCE_SIZE,
    Compilation,
    CompileOptions,
    ExpressionCompiler,
    FrontEnd,
    Unit,
    architecture_for,
    compile_files,
    default_front_end,
    is_ptx,
    linked_units,
    require_architecture,
    too_large,
)
from simtdbg.ir.code import Function
from simtdbg.ir.module import Module
from simtdbg.ir.values import Static
from simtdbg.passes.float_modes import FloatOptions, apply_by_file
from simtdbg.passes.pipeline import prepare
from simtdbg.runtime.environment import ProcessEnvironment
from simtdbg.runtime.runtime import Runtime

if TYPE_CHECKING:
    from simtdbg.launch.expectations import Expectation, Reference
    from simtdbg.launch.model import Launch

SLICE = 1 << 21  # instructions between two looks at the clock and at Ctrl+C
PROGRESS_PERIOD = 0.1  # seconds
PER_THREAD_STREAMS = "CUDA_API_PER_THREAD_DEFAULT_STREAM"


def read_source(path: Path, files: InputFiles = DISK) -> SourceFile:
    """Reads a file that the user named, with a clear error if that cannot be done."""
    try:
        if not files.is_file(path):
            exists = not files.is_sealed and path.exists()
            raise UsageError(f"cannot read {path}: {'not a regular file' if exists else 'no such file'}")
        if files.size(path) > MAX_SOURCE_SIZE:
            raise too_large(str(path), None)
        return SourceFile.read(path, files)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


@dataclass(frozen=True)
class Build:
    """What to compile, and for which device."""

    device: Device
    include_dirs: Sequence[Path] = ()
    defines: dict[str, str] = field(default_factory=dict)
    undefines: Sequence[str] = ()
    launch: "str | Callable[[Compilation], Launch] | None" = None  # one kernel's, in place of `main`
    references: "Sequence[Reference]" = ()  # what the buffers of that launch should hold at its end
    confine_includes: bool = False  # to the sources' folders and `include_dirs`
    relaxed_constexpr: bool = False  # always on for a `launch`
    architecture: int | None = None  # the `__CUDA_ARCH__` of -arch, in place of the device's
    cplusplus: str | None = None
    floats: FloatOptions = field(default_factory=FloatOptions)
    front_end: FrontEnd = field(default_factory=default_front_end)
    ignore_comments: bool = True  # whether `// simtdbg: ignore` silences findings
    before_open: Callable[[str], object] | None = None  # may refuse a header by raising
    files: InputFiles = DISK  # through which the sources, the headers and a launch's arrays are read

    @property
    def cuda_arch(self) -> int:
        return self.architecture or self.device.cuda_arch

    def compile(self, sources: Sequence[SourceFile]) -> Compilation:
        options = CompileOptions(
            include_dirs=tuple(self.include_dirs),
            defines=self.defines,
            undefines=tuple(self.undefines),
            confine_includes=self.confine_includes,
            before_open=self.before_open,
            files=self.files,
            cuda_arch=self.cuda_arch,
            front_end=self.front_end,
            cplusplus=self.cplusplus,
            relaxed_constexpr=self.relaxed_constexpr or self.launch is not None,
            floats=self.floats,
            has_architecture=self.architecture is not None,
        )
        return compile_files(sources, options)


def _unit_of(function: Function, units: Sequence[Unit]) -> Unit:
    """Returns the unit whose source defines a function, or else the first that includes its header."""
    name = function.span.file.name
    return max(units, key=lambda unit: (unit.source == name, name in unit.identities))


class Program:
    """Compiled source, ready to run.

    Its `entry` is the host's first function, or else the kernel of its `launch`.
    """

    def __init__(
        self, sources: Sequence[SourceFile], build: Build, compilation: Compilation | None = None
    ) -> None:
        """Compiles the sources, unless it is given the `compilation` of a program that differs only in its
        launch.
        """
        self.sources = sources
        self.build = build
        self.device = build.device
        self._compilation = compilation
        self._choose_entry()
        self.expectations: list[Expectation] = []
        if build.references:
            self.expect(build.references)

    def expect(self, references: "Sequence[Reference]") -> None:
        """Sets what the launch's buffers should hold at its end. Raises if a reference does not fit."""
        from simtdbg.launch.expectations import expectation_for

        if self.launch is None:
            raise UsageError(
                "only a buffer of one kernel's launch can be compared with a reference: add --launch"
            )
        self.expectations = [expectation_for(self.launch, each) for each in references]

    @property
    def compilation(self) -> Compilation:
        if self._compilation is None:
            self._compilation = self.build.compile(self.sources)
        return self._compilation

    @property
    def files(self) -> list[SourceFile]:
        """The sources and all their headers."""
        return self.compilation.files

    @cached_property
    def module(self) -> Module:
        """The program as plain data. Its debug information is written only now, since a run needs none."""
        return self.compilation.module(self.entry, *([self.launch.arguments] if self.launch else []))

    @cached_property
    def expressions(self) -> ExpressionCompiler:
        sources = None if is_ptx(self.sources[0]) else lambda: self.compilation
        return ExpressionCompiler(self.module, self.build.cuda_arch, sources)

    def _choose_entry(self) -> None:
        wanted = self.build.launch
        self.launch: Launch | None = None
        if wanted is None:
            self.entry = self.compilation.entry()
            self.prepare(*filter(None, [self.entry]))
            return
        from simtdbg.launch.option import read_launch

        self.launch = (
            read_launch(self.compilation, wanted, self.build.files)
            if isinstance(wanted, str)
            else wanted(self.compilation)
        )
        self.entry = self.launch.kernel
        self.prepare(self.entry, self.launch.arguments)

    def prepare(self, *roots: Function | Static) -> None:
        """Runs the passes, with this build's options, on all that these lead to."""
        units, device = self._device_units, self.device.cuda_arch
        built = (architecture_for(each.architectures, device) or device for each in units)
        architecture = self.build.architecture or max(built, default=None)
        choices = {each.float_options for each in units}
        if architecture:
            require_architecture(roots, architecture)
        for root in roots:
            if len(choices) > 1 and isinstance(root, Function):
                apply_by_file(root, lambda function: _unit_of(function, units).float_options)
        is_shared = len(choices) == 1 and self.build.floats == FloatOptions()
        prepare(*roots, floats=choices.pop() if is_shared else self.build.floats)

    @cached_property
    def _device_units(self) -> list[Unit]:
        """The CUDA files with their flags, if the program is an executable."""
        return [each for each in linked_units(self.sources) if each.language == "cuda"]

    @property
    def has_per_thread_streams(self) -> bool:
        choices = {PER_THREAD_STREAMS in each.defines for each in self._device_units}
        if len(choices) > 1:
            raise UnsupportedError("a program whose files differ in --default-stream")
        return PER_THREAD_STREAMS in self.build.defines or True in choices

    @classmethod
    def from_paths(cls, paths: Sequence[Path], build: Build) -> "Program":
        return cls([read_source(path, build.files) for path in paths], build)


class LoadedProgram(Program):
    """A program that is made from a module, and so without a front end.

    `build` must be the one that made the module, since a debugger's expression may have the sources compiled
    again. Without `has_sources` none is. A module whose entry is a kernel needs a `launch`.
    """

    def __init__(
        self, module: Module, build: Build, launch: "Launch | None" = None, has_sources: bool = True
    ) -> None:
        self.module, self.entry, self.launch = module, module.entry, launch
        self._has_sources = has_sources
        super().__init__(module.sources, build)

    def _choose_entry(self) -> None:
        prepare(*self.module.functions)

    @property
    def files(self) -> list[SourceFile]:
        return self.module.files

    @cached_property
    def expressions(self) -> ExpressionCompiler:
        sources = (lambda: self.compilation) if self._has_sources and not is_ptx(self.sources[0]) else None
        return ExpressionCompiler(self.module, self.build.cuda_arch, sources)


def validated_settings(settings: Settings, device: Device) -> Settings:
    """Returns the settings, or raises if the device cannot have them."""
    if not 1 <= settings.gpus <= MAX_GPUS:
        raise UsageError(f"--gpus {settings.gpus}: there can be 1 to {MAX_GPUS} devices")
    if (settings.sms or 0) > device.sms:
        raise UsageError(f"--sms {settings.sms}: {device.id} has only {device.sms}")
    if (settings.registers or 0) > device.registers_per_thread:
        raise UsageError(f"--registers: a thread of {device.id} has at most {device.registers_per_thread}")
    return settings


class Execution:
    """One run of a program: a machine and its runtime, set up to run the first instruction."""

    def __init__(self, program: Program, settings: Settings, process: ProcessEnvironment) -> None:
        if program.entry is None:
            from simtdbg.launch.examples import NoMainError

            raise NoMainError(program.sources[0].name, program.compilation)
        self.program = program
        self.machine = Machine(program.device, settings)
        self.before_output: Callable[[bytes], None] = lambda output: None
        announced = replace(
            process,
            stdout=self._announcing(process.stdout),
            stderr=self._announcing(process.stderr),
        )
        self.runtime = Runtime(self.machine, announced, program.has_per_thread_streams)
        if program.launch:
            program.launch.start(self.machine, self.runtime)
        else:
            self.runtime.start(program.entry)
        if self.runtime.state.reads_clock:
            from simtdbg.timing.timer import Timer  # only such a program pays for the model

            Timer(self.machine)

    def summary(self) -> str:
        """Describes the buffers of a launch without host code, as they are now.

        It is empty for a program with a `main`.
        """
        if self.program.launch is None:
            return ""
        from simtdbg.launch.summary import summarise

        return summarise(self.program.launch, self.machine)

    def close(self) -> None:
        """Frees the machine's memory. The execution cannot be used afterwards."""
        self.machine.close()

    def _announcing(self, sink: Callable[[bytes], object]) -> Callable[[bytes], None]:
        def write(output: bytes) -> None:
            self.before_output(output)
            sink(output)

        return write

    def finish(
        self,
        max_steps: int | None = None,
        deadline: float | None = None,
        progress: Callable[[], None] | None = None,
    ) -> bool:
        """Runs to the end, and returns whether it got there.

        The deadline is on the clock of `time.monotonic`.
        """
        try:
            while deadline is None or time.monotonic() < deadline:
                left = NOWHERE if max_steps is None else max_steps - self.machine.time
                pause_at = min(time.monotonic() + PROGRESS_PERIOD, deadline or math.inf)
                if self.machine.run(left, armed=False, deadline=pause_at) is Stop.ENDED:
                    self.runtime.refuse_missing_data()
                    return True
                if left <= 0:
                    break
                if progress:
                    progress()
            return False
        finally:
            self.runtime.flush()
