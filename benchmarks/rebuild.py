"""What an edit costs against a full build, at two sizes of project: `python benchmarks/rebuild.py`.

Each file of the generated project has about 200 lines, with ten kernels that `main` reaches. The figures are
seconds of processor time of whole commands, the start of each process included. `make` must be on the PATH.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (4, 32)  # files, besides that of `main`
KERNELS = 10
EDITS = 3
HEADERS = "#include <stdio.h>\n#include <vector>\n"
PART = """__global__ void kernel_NAME(float *data, int n) {
    __shared__ float tile[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = i < n ? data[i] * 0.5f + 1 : 0;
    for (int stride = 16; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride) tile[threadIdx.x] += tile[threadIdx.x + stride];
    }
    if (threadIdx.x == 0) atomicAdd(data, sqrtf(tile[0]));
}
static float run_NAME(int n) {
    std::vector<float> host(n, 1);
    float *data;
    if (cudaMalloc(&data, n * sizeof(float))) printf("no memory for NAME\\n");
    cudaMemcpy(data, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    kernel_NAME<<<1, 32>>>(data, n);
    cudaMemcpy(host.data(), data, n * sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(data);
    return host[0];
}
"""
MAKEFILE = """app: $(patsubst %.cu,%.o,$(wildcard *.cu))
\tnvcc $^ -o $@
%.o: %.cu
\tnvcc -c $<
"""


def write_part(folder: Path, number: int, edit: int) -> None:
    names = [f"{number}_{each}" for each in range(KERNELS)]
    total = " + ".join(f"run_{name}(32)" for name in names)
    parts = "".join(PART.replace("NAME", name) for name in names)
    (folder / f"part{number}.cu").write_text(
        f"{HEADERS}{parts}float part{number}() {{ return {edit} + {total}; }}\n"
    )


def write_project(folder: Path, size: int) -> None:
    for number in range(size):
        write_part(folder, number, 0)
    declared = "".join(f"float part{number}();\n" for number in range(size))
    total = " + ".join(f"part{number}()" for number in range(size))
    (folder / "main.cu").write_text(
        f"{declared}int main(int argc, char **) {{ return argc > 1 && {total}; }}\n"
    )
    (folder / "Makefile").write_text(MAKEFILE)


def seconds(folder: Path, words: list[str]) -> float:
    before = sum(os.times()[2:4])
    subprocess.run(
        [sys.executable, "-m", "simtdbg", *words], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    return sum(os.times()[2:4]) - before


def measure(size: int, uses_make: bool) -> tuple[float, float]:
    """Returns the cost of the first build, and the least cost of one after an edit."""
    with tempfile.TemporaryDirectory() as name:
        write_project(folder := Path(name), size)
        words = (
            ["exec", "--", "make"]
            if uses_make
            else ["run", *sorted(each.name for each in folder.glob("*.cu"))]
        )
        full, edits = seconds(folder, words), []
        for edit in range(1, EDITS + 1):
            write_part(folder, 0, edit)
            edits.append(seconds(folder, words))
    return full, min(edits)


if __name__ == "__main__":
    measure(1, uses_make=False)  # fills the cache with the engine and the library's index
    print(f"{'command':22}{'files':>6}{'full':>8}{'edit':>8}{'ratio':>8}")
    for uses_make, command in (True, "simtdbg exec -- make"), (False, "simtdbg run *.cu"):
        for size in SIZES:
            full, edit = measure(size, uses_make)
            print(f"{command:22}{size:6}{full:8.1f}{edit:8.1f}{edit / full:8.2f}", flush=True)
