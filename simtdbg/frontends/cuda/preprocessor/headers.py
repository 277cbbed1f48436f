"""Finding and reading the files that `#include` names."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from simtdbg.base.errors import CompileError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.preprocessor.lexer import spell
from simtdbg.frontends.cuda.preprocessor.limits import MAX_SOURCE_SIZE, too_large
from simtdbg.frontends.cuda.tokens import Token

# People write these in quotes too. What they declare is refused by name where it is used.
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
    def may_be_missing(self) -> bool:
        return not self.quoted or re.fullmatch(_LIBRARY_HEADER, self.name, re.IGNORECASE) is not None


class Headers:
    def __init__(self, include_dirs: Sequence[Path], system_dir: Path) -> None:
        self._search_path = [*include_dirs, system_dir]
        self._system_dir = system_dir
        self._read: dict[str, SourceFile] = {}

    def find(self, header: HeaderName, includer: SourceFile) -> Path | None:
        """Only a regular file counts: a device or a pipe might never end."""
        folders = self._search_path
        if includer.library:
            folders = [self._system_dir]
        elif header.quoted:
            folders = [Path(includer.name).parent, *folders]
        name = header.name.replace("\\", "/")
        return next((folder / name for folder in folders if os.path.isfile(folder / name)), None)

    def read(self, path: Path, span: Span | None, in_c: bool = False) -> SourceFile:
        identity = os.path.realpath(path)
        if identity not in self._read:
            try:
                if path.stat().st_size > MAX_SOURCE_SIZE:
                    raise too_large(str(path), span)
                file = SourceFile.read(path, library=path.is_relative_to(self._system_dir))
                self._read[identity] = replace(file, included_from_c=in_c)
            except OSError as error:
                raise CompileError(f"cannot read '{path}': {error.strerror}", span) from error
        return self._read[identity]
