"""The speed and memory of `simtdbg run` and `simtdbg check`, beside plain loops and two other simulators.

Prints Markdown. docs/guide/performance.md says exactly what is timed. Needs Linux or macOS.
"""

import argparse
import functools
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

FOLDER = Path(__file__).parent / "workloads"
SIMULATE = FOLDER / "peers" / "simulate.py"
PEERS = ("g++", "oclgrind", "numba")
OCLGRIND_CHECKS = ("--data-races", "--uninitialized")
MB = 1 << 20
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# The command as users run it, but noting the clocks and peak memory at the first instruction and the end.
MARKED_COMMAND = """
import gc, json, resource, sys, time
from simtdbg.cli import main
gc.set_threshold(main.OBJECTS_BETWEEN_COLLECTIONS)
from simtdbg.program import Execution

def mark():
    marks.append([time.process_time(), time.time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss])

def marked_finish(*arguments, finish=Execution.finish, **options):
    mark()
    return finish(*arguments, **options)

marks = []
Execution.finish = marked_finish
status = main.main(sys.argv[1:])
mark()
print(json.dumps([marks[0], marks[-1]]))
sys.exit(status)
"""
UNTOUCHED = """
int main() {
    char *host = (char *)malloc(8ull << 30), *device;
    return !host || cudaMalloc(&device, 32ull << 30) || cudaFree(device);
}
"""


@dataclass(frozen=True)
class Workload:
    name: str
    power: int  # the work grows as the size to this power
    allocated: tuple[int, int]  # (b, p): the program allocates b * size**p bytes, host and device together
    oclgrind_size: int = 0  # the peers' sizes; 0 where there is no kernel
    numba_size: int = 0
    flags: tuple[str, ...] = ()

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.cu"

    def default(self, macro: str) -> int:
        """The program's own value for N or REPEATS."""
        found = re.search(rf"#define {macro} \(?(\d+)(?: << (\d+))?", self.path.read_text())
        return int(found[1]) << int(found[2] or 0) if found else 1

    @property
    def size(self) -> int:
        return self.default("N")

    @property
    def megabytes(self) -> float:
        return self.allocated[0] * self.size ** self.allocated[1] / MB

    def scale_from(self, size: int) -> float:
        """How many times the program's kernel work exceeds one pass at that size."""
        return self.default("REPEATS") * (self.size / size) ** self.power


WORKLOADS = [
    Workload("saxpy", 1, (16, 1), 1 << 15, 1 << 11),
    Workload("reduce", 1, (8, 1), 1 << 13, 1 << 9),
    Workload("matmul", 3, (24, 2), 64, 32),
    Workload("mandelbrot", 2, (8, 2), 96, 48, ("--fmad=false",)),
    Workload("stencil", 2, (12, 2), 128, 48),
    Workload("nbody", 2, (56, 1), 256, 128),
    Workload("histogram", 1, (2, 1), 1 << 15, 1 << 13),
    Workload("one_block", 1, (16, 1), 1 << 15, 1 << 16),
    Workload("one_thread", 1, (16, 1), 1 << 15, 1 << 16),
    Workload("launches", 1, (2048, 0), 100, 8),
    Workload("host_fill", 1, (4, 1)),
    Workload("host_matmul", 3, (12, 2)),
]


@dataclass(frozen=True)
class Cost:
    seconds: float  # of the processor, from the first instruction on
    peak: float  # resident MB
    start_up: float  # processor seconds before the first instruction
    start_up_elapsed: float
    start_up_peak: float


def output_of(*command: object, **environment: str) -> str:
    """The last line. Every program here checks its result, and a wrong one ends the benchmark."""
    words = [str(word) for word in command]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **environment}
    done = subprocess.run(words, capture_output=True, text=True, env=environment)
    if done.returncode or re.sub(r"simtdbg: (no findings|compiling .*)\n", "", done.stderr):
        sys.exit(f"{' '.join(words[-3:])} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip().rpartition("\n")[2]


def simtdbg(*words: object, **environment: str) -> Cost:
    started = time.time()
    first, last = json.loads(output_of(sys.executable, "-c", MARKED_COMMAND, *words, **environment))
    return Cost(
        last[0] - first[0], last[2] * RSS_UNIT / MB, first[0], first[1] - started, first[2] * RSS_UNIT / MB
    )


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.{3 if value >= 1 else 2}g}"


def ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top and bottom else None


def mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value]
    return geometric_mean(known) if known else None


def table(title: str, headings: list[str], rows: list[list]) -> None:
    """Columns with nothing in them are left out."""
    cells = [[cell if isinstance(cell, str) else figure(cell) for cell in row] for row in rows]
    kept = [column for column in range(len(headings)) if any(row[column] for row in cells)]
    print(f"\n### {title}\n")
    for row in [headings, ["---"] + ["--:"] * len(headings), *cells]:
        print("|", " | ".join(row[column] for column in kept), "|", flush=True)


def processor_name() -> str:
    information = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", information.read_text()) if information.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.workloads = [workload for workload in WORKLOADS if workload.name in options.workloads]
        self.cost = functools.cache(self._best_cost)
        self.peers = {peer: version for peer in options.peers if (version := self._version(peer))}

    def _version(self, peer: str) -> str | None:
        command = {
            "g++": ["g++", "-dumpfullversion"],
            "oclgrind": ["oclgrind", "--version"],
            "numba": [self.options.numba_python, "-c", "import numba; print(numba.__version__)"],
        }[peer]
        answer = subprocess.run(command, capture_output=True, text=True) if shutil.which(command[0]) else None
        found = answer and answer.returncode == 0 and re.search(r"\d+(\.\d+)+", answer.stdout)
        return found[0] if found else None

    def _best_cost(self, command: str, workload: Workload) -> Cost:
        runs = [simtdbg(command, workload.path, *workload.flags) for _ in range(self.options.repeats)]
        return min(runs, key=lambda cost: cost.seconds)

    def _best_seconds(self, *command: object, **environment: str) -> float:
        return min(float(output_of(*command, **environment)) for _ in range(self.options.repeats))

    def _plain(self, workload: Workload) -> float | None:
        if "g++" not in self.peers:
            return None
        macros = {"WORKLOAD": workload.name, "N": workload.size, "REPEATS": workload.default("REPEATS")}
        defines = [f"-D{name}={value}" for name, value in macros.items()]
        output_of("g++", "-O2", "-w", *defines, FOLDER / "peers" / "plain.cpp", "-o", self.scratch / "plain")
        return min(self._best_seconds(self.scratch / "plain") for _ in range(5))

    def _oclgrind(self, workload: Workload, *checks: str) -> float | None:
        if "oclgrind" not in self.peers or not (size := workload.oclgrind_size):
            return None
        command = ["oclgrind", "--num-threads", 1, *checks, sys.executable, SIMULATE, "opencl"]
        return self._best_seconds(*command, workload.name, size) * workload.scale_from(size)

    def _numba(self, workload: Workload) -> float | None:
        if "numba" not in self.peers or not (size := workload.numba_size):
            return None
        command = [self.options.numba_python, SIMULATE, "numba", workload.name, size]
        return self._best_seconds(*command, NUMBA_ENABLE_CUDASIM="1") * workload.scale_from(size)

    def introduce(self) -> None:
        peers = "".join(f", {peer} {version}" for peer, version in self.peers.items())
        print(
            f"{processor_name()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()},", end=" "
        )
        print(f"Python {platform.python_version()}{peers}. Best of {self.options.repeats}.")
        for peer in self.options.peers:
            if peer not in self.peers:
                print(f"\n{peer} was not found, and is skipped.")
        simtdbg("check", FOLDER / "saxpy.cu", "-DN=256")  # warms the cache

    def speed(self) -> None:
        times, ratios = [], {}
        for workload in self.workloads:
            run, check = (self.cost(command, workload).seconds for command in ("run", "check"))
            plain, numba = self._plain(workload), self._numba(workload)
            bare, checked = self._oclgrind(workload), self._oclgrind(workload, *OCLGRIND_CHECKS)
            sizes = [
                f"{workload.oclgrind_size:,}" if bare else "",
                f"{workload.numba_size:,}" if numba else "",
            ]
            passes = workload.default("REPEATS")
            size = f"{workload.size:,}" + f" × {passes}" * (passes > 1)
            times.append([workload.name, size, run, check, plain, bare, checked, numba, *sizes])
            pairs = (run, plain), (check, plain), (check, run), (bare, run), (checked, check), (numba, check)
            ratios[workload] = [ratio(*pair) for pair in pairs]
        headings = ["workload", "N × passes", "run", "check", "g++ -O2", "Oclgrind*", "Oclgrind, checks*"]
        table("Processor seconds", [*headings, "Numba*", "Oclgrind's N", "Numba's N"], times)
        if {"oclgrind", "numba"} & set(self.peers):
            print("\n\\* An estimate: the kernel alone, one pass at the smaller N shown, scaled by the work.")
        rows = [[workload.name, *row] for workload, row in ratios.items()]
        for label, has_kernel in ("all", (True, False)), ("kernels", (True,)), ("host code", (False,)):
            if group := [row for workload, row in ratios.items() if bool(workload.numba_size) in has_kernel]:
                rows.append([f"**geometric mean, {label}**", *map(mean, zip(*group, strict=True))])
        headings = ["workload", "run / g++", "check / g++", "check / run", "Oclgrind / run"]
        table("Ratios", [*headings, "Oclgrind, checks / check", "Numba / check"], rows)

    def memory(self) -> None:
        rows = []
        for workload in self.workloads:
            run, check = self.cost("run", workload), self.cost("check", workload)
            added = check.peak - check.start_up_peak
            share = added / workload.megabytes if workload.megabytes >= 1 else None
            rows.append([workload.name, workload.megabytes, run.peak, check.peak, added, share])
        headings = ["workload", "allocated", "run", "check", "check, beyond start-up", "that / allocated"]
        table("Peak memory in MB", headings, rows)

    def growth(self) -> None:
        rows = []
        for workload in self.workloads:
            size = round(workload.size * 10 ** (1 / workload.power) / 16) * 16
            small, large = (
                self.cost("check", workload),
                simtdbg("check", workload.path, *workload.flags, f"-DN={size}"),
            )
            work = (size / workload.size) ** workload.power
            rows.append(
                [workload.name, f"{size:,}", work, large.seconds / small.seconds, large.peak / small.peak]
            )
        table("Growth of check at ten times the work", ["workload", "N", "work", "time", "peak memory"], rows)

    def large(self) -> None:
        untouched = self.scratch / "untouched.cu"
        untouched.write_text(UNTOUCHED)
        costs = {
            "saxpy over 2^26 elements, one pass (1,024 MB allocated)": simtdbg(
                "check", FOLDER / "saxpy.cu", f"-DN={1 << 26}", "-DREPEATS=1"
            ),
            "40 GB allocated and never touched": simtdbg("check", untouched),
        }
        rows = [[name, cost.seconds, cost.peak] for name, cost in costs.items()]
        table("Large programs under check", ["program", "processor seconds", "peak MB"], rows)

    def start(self) -> None:
        words = "run", FOLDER / "reduce.cu", "-DN=256"
        cache = {"SIMTDBG_CACHE": str(self.scratch / "cache")}
        first = simtdbg(*words, **cache)
        warm = min((simtdbg(*words, **cache) for _ in range(5)), key=lambda cost: cost.start_up_elapsed)
        # Elapsed only, as two processes share the work.
        building = first.start_up_elapsed - warm.start_up_elapsed
        rows = [
            ["to the first instruction, warm cache, best of 5", warm.start_up, warm.start_up_elapsed],
            ["what an empty cache adds to the first run", None, building],
        ]
        table("Start-up of reduce.cu", ["", "processor seconds", "elapsed seconds"], rows)


def main() -> None:
    names = [workload.name for workload in WORKLOADS]
    parts = ["speed", "memory", "growth", "large", "start"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=names, default=names)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--numba-python", default=sys.executable, help="a Python that has Numba")
    parser.add_argument("--repeats", type=int, default=1, help="take the best of this many runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        benchmark.introduce()
        for part in options.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
