"""Saving and loading a module. `test_programs.py` runs whole programs after the round trip."""

import os
import pickle
import random
import zlib
from dataclasses import fields, is_dataclass

import pytest

from simtdbg.ir import module_file
from simtdbg.ir.module_file import HEADING, DamagedModuleError, read_module, write_module
from simtdbg.ir.operations import Operation
from simtdbg.ir.printer import format_beside_source
from simtdbg.ir.values import Constant
from tests.debugger.support import TOUR
from tests.support import compile_source

BODY_START = len(HEADING) + 32


@pytest.fixture(scope="module")
def saved():
    return write_module(compile_source(TOUR).module)


def test_loading_loses_nothing(saved):
    original, loaded = compile_source(TOUR).module, read_module(saved, "tour")
    assert list(map(format_beside_source, loaded.functions)) == list(
        map(format_beside_source, original.functions)
    )
    assert described(loaded, {}) == described(original, {})


def described(value, numbers):
    """Returns all that a value leads to as lists, in which an object that comes again is its number."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [type(value), *(described(each, numbers) for each in value)]
    if not is_dataclass(value) or isinstance(value, Operation | Constant):
        return value
    if id(value) in numbers:
        return numbers[id(value)]
    numbers[id(value)] = len(numbers)
    return [type(value), *(described(getattr(value, each.name), numbers) for each in fields(value))]


def test_long_chains_need_no_deep_recursion():
    body = "".join(f"int v{n} = n; if (v{n} == {n}) return {n};" for n in range(400))
    module = read_module(
        write_module(compile_source(f"int main(int n, char **) {{ {body} }}").module), "long"
    )
    assert max(len(each.blocks) for each in module.functions) > 400


def test_an_object_of_the_compiler_cannot_be_saved():
    program = compile_source("int main() {}")
    program.module.files.append(program.compilation)
    with pytest.raises(TypeError, match="not plain data"):
        write_module(program.module)


def test_any_damage_is_reported(saved):
    rng = random.Random(1)
    for at in [*range(BODY_START), *rng.sample(range(len(saved)), 50)]:
        for damaged in (saved[:at], saved[:at] + bytes([saved[at] ^ 4]) + saved[at + 1 :]):
            with pytest.raises(
                DamagedModuleError, match=r"tour is (not a simtdbg module|damaged|from another)"
            ):
                read_module(damaged, "tour")


def with_contents(saved, contents):
    """Returns a file with a right checksum, as a faulty writer would make it."""
    body = zlib.compress(contents)
    return saved[: BODY_START - 16] + module_file._digest(body) + body


@pytest.mark.parametrize(
    ("old", "new"), [(b"\x03add", b"\x03zap"), (b"Register", b"Resister"), (b"\x06blocks", b"\x06blokes")]
)
def test_wrong_contents_are_reported(saved, old, new):
    contents = zlib.decompress(saved[BODY_START:])
    assert old in contents
    with pytest.raises(DamagedModuleError, match="tour is damaged: "):
        read_module(with_contents(saved, contents.replace(old, new)), "tour")


def test_loading_calls_nothing_outside_the_ir(saved, tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(DamagedModuleError, match="tour is damaged: "):
        read_module(with_contents(saved, pickle.dumps(Call())), "tour")
    assert not (tmp_path / "made").exists()
