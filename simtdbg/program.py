"""A compiled program, and a run of it: front end, passes, machine and runtime put together."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from simtdbg.devices.model import Device
from simtdbg.engine.machine import Machine, Settings, Stop
from simtdbg.errors import UnsupportedError, UsageError
from simtdbg.frontend.compiler import compile_files
from simtdbg.frontend.options import CompileOptions
from simtdbg.passes.pipeline import prepare
from simtdbg.runtime.runtime import Runtime
from simtdbg.runtime.surroundings import Surroundings
from simtdbg.source import SourceFile

MAX_SOURCE_BYTES = 16 << 20
SLICE = 1 << 21  # instructions between two looks at the clock and at Ctrl+C


def read_source(path: Path) -> SourceFile:
    try:
        if not path.is_file():
            raise UsageError(
                f"cannot read {path}: {'not a regular file' if path.exists() else 'no such file'}"
            )
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise UnsupportedError(
                f"{path} is over the limit of {MAX_SOURCE_BYTES >> 20} MB for a source file"
            )
        return SourceFile.read(path)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


@dataclass(frozen=True)
class Build:
    """What to compile, and for which device."""

    device: Device
    include_dirs: Sequence[Path] = ()
    defines: dict[str, str] = field(default_factory=dict)
    undefines: Sequence[str] = ()
    launch: str | None = None  # one kernel's launch, in place of `main`


class Program:
    def __init__(self, sources: Sequence[SourceFile], build: Build) -> None:
        self.sources = sources
        self.build = build
        self.device = build.device
        options = CompileOptions(
            include_dirs=tuple(build.include_dirs),
            defines=build.defines,
            undefines=tuple(build.undefines),
            cuda_arch=build.device.cuda_arch,
        )
        self.compilation = compile_files(sources, options)
        self.entry = self.compilation.entry()
        if self.entry:
            prepare(self.entry)

    @classmethod
    def from_paths(cls, paths: Sequence[Path], build: Build) -> "Program":
        return cls([read_source(path) for path in paths], build)


class Execution:
    """A program on a machine, before its first instruction."""

    def __init__(self, program: Program, settings: Settings, surroundings: Surroundings) -> None:
        if program.entry is None:
            raise UsageError(f"{program.sources[0].name} has no main()")
        self.program = program
        self.machine = Machine(program.device, settings)
        self.before_output: Callable[[bytes], None] = lambda output: None
        announced = replace(
            surroundings,
            stdout=self._announcing(surroundings.stdout),
            stderr=self._announcing(surroundings.stderr),
        )
        self.runtime = Runtime(self.machine, announced)
        self.runtime.start(program.entry)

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
        """Runs to the end, and gives whether it got there. The deadline is on `time.monotonic`."""
        try:
            while deadline is None or time.monotonic() < deadline:
                left = SLICE if max_steps is None else min(SLICE, max_steps - self.machine.time)
                if self.machine.run(left, armed=False) is Stop.ENDED:
                    return True
                if left <= 0:
                    break
                if progress:
                    progress()
            return False
        finally:
            self.runtime.flush()
