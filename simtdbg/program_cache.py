"""Keeps compiled programs on disk, so that one which has not changed starts without its front end.

An entry holds the IR, and the answers that `base/observed.py` tests it by. A program that is linked from
cached files gets none, since to link it again takes no longer than to load it.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simtdbg.base.cache import read_entry, write_entry
from simtdbg.base.inputs import DISK
from simtdbg.base.observed import ObservedFiles, installation, names_the_time
from simtdbg.frontends import is_object
from simtdbg.ir.module import Module, contents
from simtdbg.ir.module_file import read_module, write_module
from simtdbg.program import Build, LoadedProgram, Program, read_source

_NAME = "program"


def cached_program(paths: Sequence[Path], build: Build) -> Program:
    """Returns what `Program.from_paths` does, for running.

    It suits no debugger, as it lacks debug information.
    """
    if build.launch is not None or build.files is not DISK:
        return Program.from_paths(paths, build)
    # An executable holds all its files, so it is the same program from wherever it is started.
    first = read_source(paths[0])
    is_linked = len(paths) == 1 and is_object(first)
    place = first.text.rpartition("\n# ")[2] if is_linked else (os.getcwd(), paths)
    options = repr((place, replace(build, before_open=None)))
    key = [installation(), os.fsencode(options.replace(repr(DISK), ""))]
    files = ObservedFiles(DISK, build.before_open)
    if entry := read_entry(_NAME, key):
        answers, _, module = entry.partition(b"\n")
        if files.still_give(json.loads(answers)):
            return LoadedProgram(read_module(module, "the cached program"), build)
    observing = replace(build, files=files, before_open=files.before_open)
    program = Program([first], build) if is_linked else Program.from_paths(paths, observing)
    depends_on_time = files.depends_on_time or names_the_time(ascii(build.defines).encode())
    if program.entry and not (program.compilation.is_cached or depends_on_time):
        bare = Module(program.entry, *contents(program.entry), list(program.sources), program.files)
        write_entry(_NAME, key, json.dumps(files.answers).encode() + b"\n" + write_module(bare))
    return program
