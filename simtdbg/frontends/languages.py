"""Chooses the front end for a program's files."""

import os
from collections.abc import Sequence
from contextlib import suppress

from simtdbg.base.errors import UnsupportedError, UsageError
from simtdbg.base.source import SourceFile
from simtdbg.frontends.interface import Compilation, CompileOptions, FrontEnd, Symbols
from simtdbg.frontends.objects import linked_units, unpacked


def default_front_end() -> FrontEnd:
    name = os.environ.get("SIMTDBG_FRONTEND") or FrontEnd.AUTO.value
    if name not in (names := [each.value for each in FrontEnd]):
        raise UsageError(f"SIMTDBG_FRONTEND must be one of {', '.join(names)}, not '{name}'")
    return FrontEnd(name)


def is_ptx(file: SourceFile) -> bool:
    return file.name.endswith(".ptx")


def check_alone(file: SourceFile, options: CompileOptions, with_bodies: bool) -> Symbols | None:
    """Raises `CompileError` for a mistake in one source. Returns None if it is left to clang.

    Either way, it reads through `options.files` all that compiling the source will.
    """
    from simtdbg.frontends.clang.toolchain.sources import Sources
    from simtdbg.frontends.cuda import separate

    if options.front_end is not FrontEnd.CLANG:
        with suppress(UnsupportedError):
            return separate.check_alone(file, options, with_bodies)
    Sources(file, [file], options)
    return None


def compile_files(files: Sequence[SourceFile], options: CompileOptions) -> Compilation:
    """Reads the declarations of a program's files. Raises `CompileError` or `UnsupportedError`."""
    if units := linked_units(files):
        files, options = unpacked(units, options)
    if not any(map(is_ptx, files)):
        from simtdbg.frontends import fallback  # a program that is cached needs no front end

        return fallback.COMPILERS[options.front_end](files, options)
    if not all(map(is_ptx, files)):
        raise UsageError("PTX cannot be linked with source files; a program can load it with cuModuleLoad")
    from simtdbg.frontends.ptx.driver import PtxCompilation  # most programs never need it
    from simtdbg.frontends.ptx_launches import read_launch

    return PtxCompilation(files, options, read_launch)
