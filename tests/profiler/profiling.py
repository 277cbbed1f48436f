"""Profiling small programs within the test process."""

from pathlib import Path

from simtdbg.profiler.profiler import Profiler
from simtdbg.profiler.results import Counts
from tests.support import MAX_STEPS, compile_source, start

SAMPLES = Path(__file__).parents[2] / "samples"


def profile(text, device="h100", timeline_block=None, **settings):
    run = start(compile_source(text, device), **settings)
    profiler = Profiler(run.machine, timeline_block)
    assert run.execution.finish(MAX_STEPS)
    assert (run.faults, run.status) == ([], 0)
    return profiler.stop()


def profile_sample(name, device, **defines):
    prefix = "".join(f"#define {macro} {value}\n" for macro, value in defines.items())
    return profile(prefix + (SAMPLES / f"{name}.cu").read_text(), device)


def program(kernels, *launches):
    """A whole program, in which `data` points to 4 MB of zeros."""
    calls = "".join(f"  {launch};\n" for launch in launches)
    return (
        f"{kernels}\nint main() {{\n  float *data;\n  cudaMalloc(&data, 4 << 20);\n"
        f"  cudaMemset(data, 0, 4 << 20);\n{calls}"
        "  return cudaDeviceSynchronize() || cudaGetLastError();\n}\n"
    )


def counts_at(launch, text):
    """Of the lines that hold `text`."""
    found = [counts for line, counts in launch.lines.items() if text in line.file.line_text(line.number)]
    assert found, f"no line with {text!r} ran"
    return Counts.total(found)
