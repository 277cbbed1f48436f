"""Finds and reads the files that `#include` names, and confines an untrusted program to its own folders."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.inputs import DISK, InputFiles
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.preprocessor.lexer import spell
from simtdbg.frontends.cuda.tokens import Token
from simtdbg.frontends.source_size import MAX_SOURCE_SIZE, too_large

_MAX_PATH = 4096

# Real headers, each one slip from one of the library's.
_LOOK_ALIKES = ("complex.h", "cuda_fp6.h", "semaphore")
_PLAUSIBLE_HEADER = r"""(?xi) ([\w./\\+-]* [/\\])?
    ( [\w+-]+ | [\w.+-]+ \. (h | hh | hpp | hxx | cuh? | c | cc | cpp | in[cl] | [it]pp | tcc | def) )"""
# Library headers that people also write in quotes. Using what one declares is reported as unsupported.
_LIBRARY_HEADER = r"""(?x)
    ( thrust | cub | cuda | cutlass | cute | crt | nvtx3 | torch | ATen | c10 | pybind11 | GL | GLFW | GLUT
    | glm | SDL2? | opencv2? | boost | Eigen | gtest | benchmark | hip | CL | sys | linux | bits | numpy )/.+
  | ( cu(blas|fft|rand|sparse|solver|dnn|tensor|pti|file)\w* | nccl | npp\w* | nv(ml|rtc|jpeg|ToolsExt\w*)
    | cuda(GL|Profiler|Typedefs|_gl_interop|_texture_types|_surface_types) | (device|math|vector)_functions
    | sm_\d+_\w+ | texture_\w+ | mpi | omp | Python | mex | cblas | mkl | png | jpeglib | zlib | hdf5
    | windows | conio | io | process | direct | tchar | [exi]mmintrin | x86intrin | dirent | dlfcn | fcntl
    | signal | setjmp | locale | wchar | pthread | semaphore | complex | fenv | libgen | termios )\.h
"""


class HeaderName(NamedTuple):
    name: str
    quoted: bool
    span: Span

    @classmethod
    def parse(cls, tokens: list[Token]) -> "HeaderName | None":
        texts = [token.text for token in tokens]
        if texts and re.fullmatch(r'".+"', texts[0]):
            return cls(texts[0][1:-1], True, tokens[0].span)
        if texts[:1] == ["<"] and ">" in texts[2:]:
            close = texts.index(">", 2)
            return cls(spell(tokens[1:close]), False, tokens[0].span.to(tokens[close].span))
        return None

    @property
    def path(self) -> str:
        return self.name.replace("\\", "/")

    @property
    def may_be_missing(self) -> bool:
        """Whether a missing file is tolerated, as the header of a library that simtdbg lacks."""
        if not re.fullmatch(_PLAUSIBLE_HEADER, self.name):
            return False
        return not self.quoted or re.fullmatch(_LIBRARY_HEADER, self.name, re.IGNORECASE) is not None


class Confinement:
    """The folders that an untrusted program may include from: those of its sources, and `folders`."""

    def __init__(self, sources: Sequence[SourceFile], folders: Sequence[Path]) -> None:
        # A source that is given as text, or through a descriptor such as /dev/stdin, has no folder.
        own = [_resolved(Path(source.name).parent) for source in sources if os.path.isfile(source.name)]
        real = [folder for folder in own if not re.fullmatch(r"/dev(/fd)?|/proc/.*", str(folder))]
        self._roots = {*real, *map(_resolved, folders)}
        self._ancestors = {parent for root in self._roots for parent in root.parents}

    def allows(self, folder: Path, name: str = "") -> bool:
        """Tells whether `name`, looked up in `folder`, stays inside at every step, with links resolved.

        A detour such as `/secret/../home/me/a.h` is outside: whether it opens tells whether `/secret` exists.
        """
        if len(name) > _MAX_PATH or "\0" in name:
            return False
        place = _resolved(folder)
        for part in Path(name).parts:
            place = _resolved(place / part)
            if place not in self._ancestors and not self._contains(place):
                return False
        return self._contains(place)

    def _contains(self, place: Path) -> bool:
        return any(place.is_relative_to(root) for root in self._roots)


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))


@cache
def _misspellings(system_dir: Path) -> dict[str, str]:
    """Maps likely slips to the library's headers: a letter lost, two swapped, and `.h` added or dropped."""
    names = sorted(
        each.relative_to(system_dir).as_posix() for each in system_dir.rglob("*") if each.is_file()
    )
    places = [(name, at) for name in names if len(name) > len("mma.h") for at in range(len(name))]
    found = {name[:at] + name[at + 1 :]: name for name, at in places}
    found |= {name[:at] + name[at : at + 2][::-1] + name[at + 2 :]: name for name, at in places}
    return found | {slip: name for name in names for slip in (f"{name}.h", name.removesuffix(".h"))}


class Headers:
    """The include search path, and the files that were read through it."""

    def __init__(
        self,
        include_dirs: Sequence[Path],
        system_dir: Path,
        confinement: Confinement | None,
        before_open: Callable[[str], object] | None,
        files: InputFiles,
    ) -> None:
        self._files = files
        self._search_path = [*include_dirs, system_dir]
        self._system_dir, self._depth = system_dir, len(system_dir.parts)
        self._system_prefix = os.path.realpath(system_dir) + os.sep
        self._confinement = confinement
        self._before_open = before_open
        self._read: dict[str, SourceFile] = {}

    def find(self, header: HeaderName, includer: SourceFile) -> Path | None:
        """Returns the first allowed match. Only a regular file counts: a device or a pipe might never end."""
        for folder in self._folders(header, includer):
            path = folder / header.path
            if self._home_of(path).is_file(path) and self._allows(folder, header.path):
                own = self._system_dir / header.path
                return own if self._is_copy(path, own) else path
        return None

    def _is_copy(self, path: Path, own: Path) -> bool:
        """Tells whether a file is one of the library's headers, which a build has copied from the toolkit."""
        files = self._home_of(path)
        if path == own or ".." in own.parts[self._depth :] or not os.path.isfile(own):
            return False
        try:
            return files.size(path) == DISK.size(own) and files.read(path) == DISK.read(own)
        except OSError:  # reading it as the user's file says why
            return False

    def find_ignoring_case(self, header: HeaderName, includer: SourceFile) -> str | None:
        """Returns the name of a file that Windows or macOS would have taken for a missing header."""
        for folder in () if self._files.is_sealed else self._folders(header, includer):
            name = Path()
            for part in Path(header.path).parts:
                name /= self._entry_like(folder, name, part)
            if os.path.isfile(folder / name) and self._allows(folder, str(name)):
                return str(name)
        return None

    def find_misspelled(self, header: HeaderName) -> str | None:
        """Returns the library's header of which a missing one is a slip of the keyboard."""
        return None if header.name in _LOOK_ALIKES else _misspellings(self._system_dir).get(header.name)

    def _entry_like(self, folder: Path, inner: Path, wanted: str) -> str:
        try:
            entries = sorted(os.listdir(folder / inner)) if self._allows(folder, str(inner)) else []
        except (OSError, ValueError):
            entries = []
        alike = [entry for entry in entries if entry.casefold() == wanted.casefold()]
        return alike[0] if alike and wanted not in alike else wanted

    def reject_if_outside(self, header: HeaderName, includer: SourceFile) -> None:
        """Raises an error if the search for a header left the allowed folders, whatever lies out there."""
        for folder in self._folders(header, includer):
            if header.may_be_missing and not self._allows(folder):
                continue  # a library's header, named in quotes by a source that has no folder
            if not self._allows(folder, header.path):
                raise UnsupportedError(
                    f"including '{header.name}' from outside the sources' folders; -I allows its folder",
                    header.span,
                )

    def _folders(self, header: HeaderName, includer: SourceFile) -> list[Path]:
        if includer.library:
            return [self._system_dir]
        return [Path(includer.name).parent, *self._search_path] if header.quoted else self._search_path

    def _allows(self, folder: Path, name: str = "") -> bool:
        return self._confinement is None or self._confinement.allows(folder, name)

    def _home_of(self, path: Path) -> InputFiles:
        """Returns where a path is looked up: on the disk if it is one of simtdbg's own headers."""
        is_own = str(path).startswith(f"{self._system_dir}{os.sep}") and ".." not in path.parts[self._depth :]
        return DISK if is_own else self._files

    def identity(self, path: Path) -> str:
        return self._home_of(path).identity(path)

    def read(self, path: Path, span: Span | None, in_c: bool = False) -> SourceFile:
        files = self._home_of(path)
        identity = files.identity(path)
        if identity not in self._read:
            if self._before_open:
                self._before_open(str(path))
            try:
                if files.size(path) > MAX_SOURCE_SIZE:
                    raise too_large(str(path), span)
                file = SourceFile.read(path, files, identity.startswith(self._system_prefix))
                self._read[identity] = replace(file, included_from_c=in_c)
            except OSError as error:
                raise CompileError(f"cannot read '{path}': {error.strerror}", span) from error
        return self._read[identity]
