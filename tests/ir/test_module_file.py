"""Saving and loading a module. `test_programs.py` runs whole programs after the round trip."""

import json
import random
import zlib

import pytest

from simtdbg.ir import module_file
from simtdbg.ir.module_file import HEADING, DamagedModuleError, read_module, write_module
from simtdbg.ir.printer import format_beside_source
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
    assert write_module(loaded) == saved == write_module(original)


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


def rewritten(saved, old, new):
    """Returns a file with a right checksum, as a faulty writer would make it."""
    text = zlib.decompress(saved[BODY_START:]).decode()
    assert old in text
    json.loads(text := text.replace(old, new))
    body = zlib.compress(text.encode())
    return saved[: BODY_START - 16] + module_file._digest(body) + body


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"Operation","add"', '"Operation","teleport"'),
        ('"Operation","add","S32"', '"Operation","add","S64"'),
        ('["Register"', '["Popen"'),
        ('["Block",', '["Block",1,'),
        ("[1]", "[99999999]"),
    ],
)
def test_wrong_contents_are_reported(saved, old, new):
    with pytest.raises(DamagedModuleError, match="tour is damaged: "):
        read_module(rewritten(saved, old, new), "tour")
