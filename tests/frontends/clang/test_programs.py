"""Programs through clang. The built-in front end is the oracle wherever it can compile them."""

import json
from pathlib import Path

import numpy as np

import simtdbg
from simtdbg.frontends.clang.library import SAME_LAYOUT
from simtdbg.frontends.cuda.exports import Exports

HERE = Path(__file__).parent


def checked(command, tmp_path, source, front_end):
    done = command("check", HERE / source, "--frontend", front_end, "--json", tmp_path / "report.json")
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    return done.stdout, [(each["kind"], each["sites"][0]["line"]) for each in findings]


def test_both_front_ends_agree(command, tmp_path, installation):
    output, findings = checked(command, tmp_path, "agreement.cu", "builtin")
    assert "4 sides" in output and len({kind for kind, _ in findings}) >= 6
    assert checked(command, tmp_path, "agreement.cu", "clang") == (output, findings)


def test_both_check_clusters_and_dependent_launches(command, tmp_path, installation):
    for front_end in ("builtin", "clang"):
        assert checked(command, tmp_path, "hopper.cu", front_end) == (
            "20\n",
            [("use-after-free", 10), ("race", 14)],
        )


def test_both_run_textures_child_grids_openmp_and_bit_fields(command, tmp_path, installation):
    for front_end in ("builtin", "clang"):
        assert checked(command, tmp_path, "mixed.cu", front_end) == (
            "3.5 7 0\n4950 99 12 4 1\n-2 70000 5\n",
            [("uninitialized", 16), ("race", 58), ("uninitialized", 68)],
        )


def test_findings_in_thrust_are_the_users_own_and_at_their_lines(command, tmp_path, installation):
    """The races are those of the functors in `liberties.cuh`. The library's own would be at its calls."""
    assert checked(command, tmp_path, "thrust.cu", "auto") == (
        "25\n2000\n1998\n" + "17000 5998\n" * 2,
        [("out-of-bounds", 16), ("race", 7), ("race", 11)],
    )


def test_a_functor_is_stepped_and_a_device_vector_printed(command, installation):
    script = ["break 7", "run", "next", "print shifted + offset", "delete", "break 15", "continue"]
    script += ["print squares", "print squares[1] + squares.size()"]
    words = [word for line in script for word in ("-ex", line)]
    shown = command(HERE / "thrust.cu", "--frontend", "clang", "--batch", *words).stdout
    assert "$1 = 4\n" in shown and "$3 = 13\n" in shown
    assert "thrust::device_vector of length 4, capacity 4 = {4, 9, 16, 25}" in shown


def test_a_kernel_template_with_cub_runs_from_python(installation, monkeypatch):
    monkeypatch.setenv("SIMTDBG_FRONTEND", "auto")
    program = simtdbg.compile("""#include <cub/warp/warp_scan.cuh>
        #include <torch/extension.h>
        __device__ float twice(c10::Half x) { return x + x; }
        torch::Tensor wrapper(torch::Tensor x) { return x; }
        template <typename T> __global__ std::enable_if_t<(sizeof(T) > 1) && sizeof(T) % 2 == 0>
        scan(T *values) {
            __shared__ typename cub::WarpScan<T>::TempStorage storage;
            cub::WarpScan<T>(storage).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
        }""")
    given = np.random.default_rng(0).integers(-99, 99, 32, np.int32)
    values = given.copy()
    assert not program.kernel("scan")[1, 32](values).findings
    assert np.array_equal(values, np.cumsum(given))


def test_the_structs_that_are_shared_with_the_library_have_its_layout(command, write, installation):
    library = Exports(900)
    lines = [
        f"#include <{name}.h>"
        for name in "cuda cuda_runtime_api dirent getopt stddef stdlib sys/time sys/utsname time".split()
    ]
    for name in sorted(SAME_LAYOUT):
        record = library.type(name)
        tag = name if name.endswith("_t") or name.lower().startswith("cu") else f"struct {name}"
        lines.append(f"static_assert(sizeof({tag}) >= {record.size});")
        lines += [
            f"static_assert(offsetof({tag}, {each.name}) == {each.offset});"
            for each in record.fields
            if each.name
        ]
    done = command("run", write("a.cpp", "\n".join([*lines, "int main() {}"])), "--frontend", "clang")
    assert (done.status, done.stderr) == (0, "")
