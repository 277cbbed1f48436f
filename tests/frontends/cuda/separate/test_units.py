"""An edit compiles only the files that it can change, and never leaves one as it was."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from simtdbg.base.inputs import RecordedFiles
from simtdbg.devices.catalog import load_device
from simtdbg.frontends.cuda import driver
from simtdbg.frontends.cuda.separate import units
from simtdbg.passes.float_modes import FloatOptions
from simtdbg.program import Build, Program
from tests.cli.test_exec import compile_with
from tests.debugger.support import Driver
from tests.support import start

FILES = {
    "late/value.h": "#define VALUE 3\n",
    "main.cu": """#include <stdio.h>
        int one(), two(), spare(); void launch();
        int main() { launch(); cudaDeviceSynchronize(); printf("%d %d", one(), two()); }""",
    "one.cu": """#include "value.h"
        int one() { return VALUE + EXTRA; }
        int spare() { struct Guard { ~Guard() { printf("left "); } } guard; throw 8; }""",
    "two.cu": """int two() { return 2; }
        __global__ void k(float tiny) {
        #if __CUDA_ARCH__ >= 900
            printf("new ");
        #endif
            printf("%d ", tiny * 0.5f > 0); }
        void launch() { k<<<1, 1>>>(1e-39f); }""",
}
SOURCES = ["main.cu", "one.cu", "two.cu"]
BUILD = Build(load_device("h100"), [Path("early"), Path("late")], {"EXTRA": "0"})


class Project:
    def __init__(self):
        self.read = []

    def edit(self, name, old, new):
        """Keeps the file's time, which must not matter."""
        path = Path(name)
        before, text = path.stat(), path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def compiled(self):
        """Returns the files that the front end has read since the last time."""
        read, self.read = self.read, []
        return sorted(read)

    def run(self, sources=SOURCES, **changes):
        run = start(Program.from_paths([*map(Path, sources)], replace(BUILD, **changes)))
        assert run.execution.finish()
        return run.stdout, self.compiled()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    version = os.urandom(8)  # or an earlier run of the tests might have filled the cache
    monkeypatch.setattr(units, "installation", lambda: version)
    for folder in "early", "late":
        Path(folder).mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    made, preprocess = Project(), driver.preprocess
    monkeypatch.setattr(
        driver,
        "preprocess",
        lambda file, *rest: made.read.append(Path(file.name).name) or preprocess(file, *rest),
    )
    return made


@pytest.fixture
def built(project):
    assert project.run() == ("new 1 3 2", SOURCES)
    return project


def test_an_edit_costs_one_file(built):
    assert built.run() == ("new 1 3 2", [])
    built.edit("two.cu", "return 2", "return 5")
    assert built.run() == ("new 1 3 5", ["two.cu"])
    built.edit("late/value.h", "3", "4")
    assert built.run() == ("new 1 4 5", ["one.cu"])
    Path("early/value.h").write_text("#define VALUE 7")
    assert built.run() == ("new 1 7 5", ["one.cu"])


def test_a_first_call_of_another_files_function_costs_one_file(built):
    built.edit("main.cu", "one(), two());", "one(), two() ? 9 : spare());")
    assert built.run() == ("new 1 3 9", ["main.cu"])


def test_flags_the_device_and_the_version_count(built, monkeypatch):
    assert built.run(defines={"EXTRA": "1"}) == ("new 1 4 2", SOURCES)
    assert built.run(floats=FloatOptions(flush_to_zero=True)) == ("new 0 3 2", SOURCES)
    assert built.run(device=load_device("t4")) == ("1 3 2", SOURCES)
    assert built.run() == ("new 1 3 2", [])
    monkeypatch.setattr(units, "installation", lambda: b"a later simtdbg")
    assert built.run() == ("new 1 3 2", SOURCES)


def test_a_programs_first_catch_changes_the_code_of_every_file(built):
    built.edit(
        "main.cu", "launch(); cuda", 'try { spare(); } catch (int n) { printf("%d ", n); } launch(); cuda'
    )
    assert built.run() == ("left 8 new 1 3 2", SOURCES)
    built.edit("main.cu", '"%d ", n', '"%d ", -n')
    assert built.run() == ("left -8 new 1 3 2", ["main.cu"])


def test_a_new_definition_takes_the_place_of_the_librarys(built):
    built.edit(
        "two.cu",
        "int two() { return 2; }",
        'extern "C" int atoi(const char *); int two() { return atoi("6"); }',
    )
    assert built.run() == ("new 1 3 6", ["two.cu"])
    built.edit("one.cu", "int one()", 'extern "C" int atoi(const char *) { return 9; } int one()')
    assert built.run() == ("new 1 3 9", ["one.cu", "two.cu"])


def test_a_file_that_is_supported_only_in_part_is_cached_too(built):
    built.edit("two.cu", "int two()", "void odd() { _Complex float z; } int two()")
    assert built.run() == ("new 1 3 2", ["two.cu", "two.cu"])
    built.edit("one.cu", "VALUE + EXTRA", "1")
    assert built.run() == ("new 1 1 2", ["one.cu"])


def test_a_file_that_names_the_time_is_always_compiled(built):
    built.edit("late/value.h", "3", "(int)sizeof __TIME__")
    assert [built.run(), built.run()] == [("new 1 9 2", ["one.cu"])] * 2


def test_a_flag_can_name_the_time_too(project):
    runs = [project.run(defines={"EXTRA": "(int)sizeof __TIME__"}) for _ in range(2)]
    assert runs == [("new 1 12 2", SOURCES)] * 2


def test_reload_costs_one_file_and_records_all(built):
    debugger = Driver(
        program=Program.from_paths([*map(Path, SOURCES)], replace(BUILD, files=RecordedFiles()))
    )
    built.edit("two.cu", "return 2", "return 5")
    debugger("reload", "run")
    assert (debugger.output.getvalue(), built.compiled()) == (b"new 1 3 5", ["two.cu"])
    assert {Path(each).name for each in debugger.api.session.program.build.files.contents} == {
        *SOURCES,
        "value.h",
    }


def test_a_build_compiles_each_file_once_and_its_link_none(project):
    project.edit("main.cu", "launch(); cuda", "try { one(); } catch (int) {} launch(); cuda")
    compile_with(*(f"nvcc -Ilate -DEXTRA=0 -c {each}" for each in SOURCES))
    assert project.compiled() == SOURCES
    compile_with(link := "nvcc main.o one.o two.o -o app")
    assert project.compiled() == ["one.cu", "two.cu"]  # they could not know of the `catch`
    project.edit("two.cu", "return 2", "return 5")
    compile_with("nvcc -Ilate -DEXTRA=0 -c two.cu")
    assert project.compiled() == ["two.cu"]
    compile_with(link)
    assert project.run(["app"], defines={}) == ("new 1 3 5", [])


def test_files_with_different_floating_point_flags_share_a_function_of_the_library(project):
    kernel = '__global__ void NAME(float x) { printf("%d", fabsf(sqrtf(x)) > 0); }'
    Path("a.cu").write_text(f"{kernel} void a() {{ NAME<<<1, 1>>>(1e-39f); }}")
    Path("b.cu").write_text(
        f"{kernel} void a(); int main() {{ a(); NAME<<<1, 1>>>(1e-39f); cudaDeviceSynchronize(); }}"
    )
    compile_with("nvcc -DNAME=p --ftz=true -c a.cu", "nvcc -DNAME=q -c b.cu", "nvcc a.o b.o -o app")
    assert project.run(["app"], defines={})[0] == "01"
