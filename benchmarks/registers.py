"""Compares the register estimate with `ptxas -v` for sm_90. Needs nvcc and c++filt, but no GPU.

Usage: python benchmarks/registers.py [FILE.cu ...]
"""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

from simtdbg.base.errors import SimtdbgError
from simtdbg.devices.catalog import load_device
from simtdbg.ir.analysis.pressure import estimate_registers
from simtdbg.ir.code import Function, reachable
from simtdbg.program import Build, Program

TARGET = 0.25
DEVICE = load_device("h100")


def plain_name(name: str) -> str:
    """Without its result, namespaces, parameters, spaces and the suffixes of numbers."""
    name = re.sub(r"^void |\(anonymous namespace\)::|\w+::|\([\w:]+\)(?=\d)| ", "", name)
    return re.sub(r"(?<=\d)[ul]+\b", "", name.partition("(")[0])


def from_ptxas(path: Path) -> list[tuple[str, int]]:
    command = ["nvcc", "-arch=sm_90", "-w", "-cubin", "-Xptxas", "-v", "-o", os.devnull, str(path)]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    log = subprocess.run(["c++filt"], input=log, capture_output=True, text=True, check=True).stdout
    found = re.findall(r"entry function '(.*?)' for.*?Used (\d+) registers", log, re.DOTALL)
    return [(plain_name(name), int(count)) for name, count in found]


def kernels_of(path: Path) -> list[Function]:
    entry = Program.from_paths([path], Build(DEVICE)).entry
    return (
        [each for each in reachable(entry) if isinstance(each, Function) and each.arguments] if entry else []
    )


def main() -> int:
    paths = [Path(each) for each in sys.argv[1:]] or sorted(
        Path(__file__).parents[1].glob("tests/programs/*.cu")
    )
    errors = []
    for path in paths:
        try:
            kernels = kernels_of(path)
        except SimtdbgError as error:
            print(f"{path.name}: left out: {error.message}")
            continue
        measured = from_ptxas(path)
        for kernel in kernels:
            counts = [count for name, count in measured if name == plain_name(kernel.name)]
            if len(counts) != 1:
                print(f"{path.name}: left out: {kernel.name}, whose name is not one of nvcc's or not unique")
            else:
                estimate, actual = estimate_registers(kernel, DEVICE.register_allowance), counts[0]
                error = estimate / actual - 1
                errors.append(abs(error))
                print(f"{path.name:32} {kernel.name[:36]:36} {estimate:4} {actual:4} {error:+5.0%}")
    median, within = statistics.median(errors), sum(error <= TARGET for error in errors)
    print(
        f"{len(errors)} kernels: median error {median:.0%} (target {TARGET:.0%}); {within} within the target"
    )
    return median > TARGET


if __name__ == "__main__":
    sys.exit(main())
