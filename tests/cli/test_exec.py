"""`simtdbg exec`, what it links, and `-p`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from simtdbg.base.errors import CompileError, SimtdbgError, UndefinedError, UsageError
from simtdbg.base.inputs import RecordedFiles
from simtdbg.cli.main import main
from simtdbg.cli.toolchain import toolkit
from simtdbg.cli.toolchain.command_line import read_command_line
from simtdbg.cli.toolchain.compiler import build
from simtdbg.debugger.saving import inputs
from simtdbg.devices.catalog import load_device
from simtdbg.frontends import Unit, pack
from simtdbg.program import Build, Program
from tests.launcher import ROOT, Launcher
from tests.support import start

PROJECT = {
    "include/scale.h": 'extern "C" int offset(void);\nvoid launch(int *data, int n);\n',
    "main.cpp": """#include <cuda_runtime.h>
        #include <stdio.h>
        #include <scale.h>
        int main(int argc, char **argv) {
            int *data;
            cudaMallocManaged(&data, 4 * sizeof(int));
            launch(data, 3 + argc);
            cudaDeviceSynchronize();
            printf("%s %d %d %d\\n", argv[0], data[3], offset(), VALUE);
            return cudaFree(data) + 3;
        }""",
    "kernel.cu": """extern __device__ int times(int);
        __global__ void fill(int *data) {
            data[threadIdx.x] = times(threadIdx.x) + __CUDA_ARCH_PLUS__;
        }
        void launch(int *data, int n) { fill<<<1, n>>>(data); }""",
    "times.cu": "__device__ int times(int x) { return x * VALUE; }",
    "offset.c": "int offset(void) { int class = VALUE; return class + sizeof('a'); }",
    "unused.cpp": "int absent(); int unused = absent();",
    "other_main.cpp": "int main() { return 1; }",
}
COMMANDS = [
    "g++ -O2 -Wall -Iinclude -DVALUE=1 -MMD -MP -c main.cpp",
    "nvcc -dc -D__CUDA_ARCH_PLUS__=100 -arch sm_80 -Xcompiler -fPIC,-Wall kernel.cu -o kernel.o",
    "nvcc -rdc=true -DVALUE=7 -c times.cu",
    "gcc -std=c99 -D VALUE=20 -c offset.c",
    "g++ -c unused.cpp other_main.cpp",
    "nvcc -lib other_main.o unused.o times.o offset.o kernel.o -o libparts.a",
    "nvcc -dlink kernel.o times.o -o device.o",
    "g++ main.o device.o -L. -lparts -lcudart -lm -o app",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def compile_with(*commands):
    for compiler, *words in map(str.split, commands):
        build(read_command_line(compiler, words, Path.cwd()))


def output_of(path, **files):
    run = start(Program.from_paths([Path(path)], Build(load_device("h100"), **files)))
    assert run.execution.finish()
    return run.stdout


def test_an_executable_needs_only_itself(folder, capfd):
    compile_with(*COMMANDS)
    assert (folder / "main.d").read_text().split() == [
        *("main.o:", f"{folder}/main.cpp", "\\", f"{folder}/include/scale.h", f"{folder}/include/scale.h:")
    ]
    for name in PROJECT:
        (folder / name).unlink()
    ran = subprocess.run(["./app"], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr, ran.returncode) == ("./app 121 24 1\n", "", 3)

    assert main(["check", "./app", "--", "one more thread"]) == 66
    assert "kernel.cu:3" in capfd.readouterr().err
    assert main(["./app", "--batch", "-ex", "break times", "-ex", "run", "-ex", "print x + VALUE"]) == 0
    assert "$1 = 7" in capfd.readouterr().out

    program = Program.from_paths([Path("app")], Build(load_device("h100"), files=RecordedFiles()))
    saved = inputs.saved_program(program, inputs.Room(sealed=True))
    (folder / "app").unlink()
    run = start(inputs.program_from(saved, sealed=True))
    assert run.execution.finish()
    assert run.stdout == "test 121 24 1\n"


def test_each_file_keeps_its_architecture_language_and_arithmetic(folder):
    kernel = """__global__ void NAME(float x) {
        #ifdef __CUDA_ARCH__
        printf("%d %g %d\\n", __CUDA_ARCH__, x * x - 1.00048828125f, FIRST);
        #endif
        }
        void RUN() { NAME<<<1, 1>>>(1.000244140625f); cudaDeviceSynchronize(); }"""
    (folder / "a.cu").write_text(kernel)
    (folder / "b.cpp").write_text(kernel + "void run_a(); int main() { run_a(); RUN(); }")
    (folder / "first.h").write_text("#include <stdio.h>\n#define FIRST 5\n")
    compile_with(
        "nvcc -c a.cu -include first.h -DNAME=a,RUN=run_a -gencode arch=compute_75,code=sm_75 -arch=sm_100",
        "nvcc -x cu b.cpp --pre-include=first.h -DNAME=b -DRUN=run_b --fmad=false -x none a.o",
    )
    assert output_of("a.out") == "750 5.96046e-08 5\n900 0 5\n"


@pytest.mark.parametrize(
    ("commands", "error", "words"),
    [
        (["g++ -Iinclude -c main.cpp"], CompileError, "'VALUE' is not declared"),
        (["g++ -Iinclude -DVALUE main.cpp"], UndefinedError, "is defined in none"),
        (["g++ other_main.cpp -Iinclude -DVALUE main.cpp"], CompileError, "defined in two files"),
        (["gcc -DVALUE offset.c"], UndefinedError, "'main'"),
        (["g++ other_main.cpp include/scale.h"], UsageError, "was not built under"),
        (["g++ other_main.cpp -o other_main.cpp"], UsageError, "both an input and the output"),
        (["nvcc --frobnicate other_main.cpp"], UsageError, "--frobnicate"),
        (["g++ -fshort-enums other_main.cpp"], SimtdbgError, "-fshort-enums"),
    ],
)
def test_a_failed_command_leaves_no_output(folder, commands, error, words):
    with pytest.raises(error, match=words):
        compile_with(*commands)
    assert {str(each.relative_to(folder)) for each in folder.rglob("*.*")} == set(PROJECT)


def test_a_module_for_the_driver_api(folder):
    (folder / "k.cu").write_text('#include "n.h"\nextern "C" __global__ void k() { printf("%d\\n", N + M); }')
    (folder / "n.h").write_text("#define N 4\n")
    (folder / "host.cpp").write_text(
        """#include <cuda.h>
        #ifdef __DRIVER_TYPES_H__
        #error g++ does not include the headers of the runtime by itself
        #endif
        int main() {
            CUmodule module; CUfunction k; cuInit(0); cuModuleLoad(&module, "k.fatbin");
            cuModuleGetFunction(&k, module, "k");
            cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0); cuCtxSynchronize();
        }"""
    )
    compile_with("nvcc -fatbin -DM=1 k.cu", "g++ host.cpp -lcuda")
    (folder / "n.h").unlink()
    assert output_of("a.out") == "5\n"


def test_an_executable_from_a_stranger_is_data(folder):
    (folder / "secret.h").write_text("int main() {}")
    source = {"identities": {"a.cu": "1"}, "contents": {"1": f'#include "{folder}/secret.h"'}}
    whole = pack([Unit("a.cu", "cuda", **source)])
    for content, words in (
        (whole, "secret.h"),
        (whole[:-20], "damaged"),
        (pack([Unit("a.cu", "cuda", defines=[1])]), "damaged"),
        (pack([Unit(f"{folder}/secret.h", "cuda")]), "cannot read"),
        (whole.replace(b"format 1", b"format 2"), "later version"),
    ):
        (folder / "app").write_bytes(content)
        with pytest.raises(SimtdbgError, match=words):
            output_of("app")


def test_flags_come_from_a_compilation_database(folder, capfd):
    (folder / "p.cu").write_text(
        "#include <scale.h>\n#include <stdio.h>\nint main() { puts(TEXT); return N; }"
    )
    command = """/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DTEXT="\\"a b\\"" -DN=1
        --options-file flags.rsp --generate-code=arch=compute_80,code=[sm_80] -x cu -c ../p.cu -o p.o"""
    (folder / "out").mkdir()
    (folder / "out/flags.rsp").write_text('-I"../include"')
    entries = [{"directory": str(folder / "out"), "file": "../p.cu", "command": command}]
    (folder / "out/compile_commands.json").write_text(json.dumps(entries))
    assert main(["run", "p.cu", "-p", "out", "-DN=9"]) == 9
    assert main(["run", "main.cpp", "-p", "out/compile_commands.json"]) == 2
    printed = capfd.readouterr()
    assert (printed.out, "no command for main.cpp" in printed.err) == ("a b\n", True)


@pytest.mark.skipif(not all(map(shutil.which, ("cmake", "make", "ar"))), reason="needs cmake, make and ar")
def test_cmake_and_ctest(folder):
    (folder / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.18)
        project(p CUDA)
        add_library(parts times.cu)
        add_executable(app app.cu)
        set_target_properties(parts app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        target_compile_definitions(parts PRIVATE VALUE=0)
        target_link_libraries(app parts)
        enable_testing()
        add_test(race app)"""
    )
    (folder / "app.cu").write_text(
        """__device__ int times(int), cells[32];
        __global__ void k() { cells[times(threadIdx.x)] = threadIdx.x; }
        int main() { k<<<1, 32>>>(); return cudaDeviceSynchronize(); }"""
    )
    launcher = Launcher(folder)
    built = launcher.run("exec", "--", "sh", "-c", "cmake -B out && cmake --build out")
    assert built.returncode == 0, built.stdout + built.stderr
    assert os.access(folder / "out/app", os.X_OK)
    tested = launcher.run("exec", "--check", "--", "ctest", "--test-dir", "out", "--output-on-failure")
    assert tested.returncode and "race" in tested.stdout and "cells[0]" in tested.stdout


def test_the_toolkit_has_the_headers_where_either_version_of_cuda_does(tmp_path, monkeypatch):
    monkeypatch.setattr(toolkit, "folder", lambda: tmp_path)
    (tmp_path / "old").mkdir()
    (tmp_path / "include").symlink_to("old")
    toolkit.install()
    toolkit.install()
    for name in (
        "cooperative_groups/reduce.h",
        "cuda/atomic",
        "nv/target",
        "cccl/cuda/atomic",
        "cccl/nv/target",
    ):
        assert (tmp_path / "include" / name).is_file()
    assert not os.listdir(tmp_path / "old")
