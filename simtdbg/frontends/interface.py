"""What a front end gives to the rest of simtdbg: a protocol, and the plain data that it returns.

Everything here is in terms of source files and IR. No type of a particular language's compiler appears.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from simtdbg.base.inputs import DISK, InputFiles
from simtdbg.base.source import SourceFile, Span
from simtdbg.ir.code import Function, Scope
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.expressions import Bindings, CompiledExpression
from simtdbg.ir.launches import Triple
from simtdbg.ir.module import Module
from simtdbg.ir.values import Static
from simtdbg.passes.float_modes import FloatOptions

OPENMP_DEFINES = {"_OPENMP": "201511"}  # what -fopenmp defines, and what turns OpenMP on
KERNEL_NAME = "<kernel>"  # the file name that errors in `Compilation.kernel`'s argument carry


class FrontEnd(Enum):
    """What compiles C, C++ and CUDA files."""

    AUTO = "auto"  # the built-in one, and clang for what that refuses
    BUILTIN = "builtin"
    CLANG = "clang"


@dataclass(frozen=True)
class CompileOptions:
    """The settings that a compiler's command line would give, such as -I, -D and -U."""

    include_dirs: Sequence[Path] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    undefines: Sequence[str] = ()
    cuda_arch: int = 900
    front_end: FrontEnd = FrontEnd.BUILTIN
    cplusplus: str | None = None  # the value of `__cplusplus`, if -std asks for another than C++17's
    relaxed_constexpr: bool = False  # as nvcc's --expt-relaxed-constexpr
    confine_includes: bool = False  # include only from the sources' folders, `include_dirs` and the library
    files: InputFiles = DISK  # through which every file of the user's is read
    before_open: Callable[[str], object] | None = (
        None  # is shown each header's path, and may refuse by raising
    )
    preincludes: Sequence[str] = ()  # the headers of -include
    # These are for a front end that runs the passes itself, to keep each file's finished code.
    floats: FloatOptions = field(default_factory=FloatOptions)
    has_architecture: bool = False  # whether -arch or a build chose `cuda_arch`, so that code must suit it
    per_file: Mapping[SourceFile, CompileOptions] = field(default_factory=dict)  # as a build gave them

    def is_cuda(self, file: SourceFile) -> bool:
        """Returns whether a source has device code. A build may have chosen that against the file's name."""
        is_plain = file.name.endswith((".cc", ".cpp", ".cxx")) or "__NVCC__" in self.undefines
        return not file.is_c and (not is_plain or "__CUDACC__" in self.defines)

    def with_openmp(self) -> CompileOptions:
        return replace(self, defines={**self.defines, **OPENMP_DEFINES})

    def for_file(self, file: SourceFile) -> CompileOptions:
        """Returns the options with which one of the program's sources is compiled."""
        return self.per_file.get(file, self)


class Symbols(NamedTuple):
    """The names through which one source file is linked with others."""

    defined: dict[str, str]  # the plain name of each that no other file may define, by its link name
    mentioned: list[str]


class KernelTemplateParameter(NamedTuple):
    """A parameter of a kernel template, which takes either a type or a value."""

    name: str
    is_type: bool


class KernelInfo(NamedTuple):
    """A kernel as it is declared, before it is compiled."""

    name: str
    span: Span
    signature: str  # the parameters as written, in their parentheses
    is_template: bool
    required: tuple[KernelTemplateParameter, ...]  # the template parameters that have no default


class BufferArgument(NamedTuple):
    """A launch's argument that asks for a new buffer, such as `zeros(1024)`."""

    filler: str
    values: list[int | str]
    span: Span
    element: DataType
    offset: int  # where its pointer lies in the kernel's packed arguments


class ParsedLaunch(NamedTuple):
    """A launch that was given as text, with its kernel compiled and its arguments packed."""

    kernel: Function
    grid: Triple
    block: Triple
    shared: int
    arguments: Static  # the packed arguments, with a null pointer in place of each buffer
    buffers: list[BufferArgument]


class Given(NamedTuple):
    """One value of a PTX kernel's launch. Several in a row fill a struct, as its members would."""

    type: DataType
    name: str | None = None  # in place of the parameter's
    alignment: int = 0  # if it is not the type's size


class NoExpressionsError(Exception):
    """The front end cannot compile a debugger's expression from the sources."""


class Role(Enum):
    """The class of a word for syntax highlighting."""

    PLAIN = auto()
    COMMENT = auto()
    KEYWORD = auto()
    TYPE = auto()
    LITERAL = auto()
    DIRECTIVE = auto()
    CUDA = auto()


class WordFinder(Protocol):
    """A front end's view of one file, for syntax highlighting."""

    def words(self, start: int, end: int) -> Iterator[tuple[int, int, Role]]:
        """Yields the start, end and role of each word that overlaps this range of bytes, in order."""


class Compilation(Protocol):
    """A program that a front end has read. Its methods may be called from any thread.

    Every function that a method returns is complete IR, and so is all that the function reaches.
    """

    @property
    def files(self) -> list[SourceFile]:
        """The source files and every header that they include."""

    @property
    def is_cached(self) -> bool:
        """Whether the disk cache has all its finished IR, so that to compile it again is only to link it."""

    def entry(self) -> Function | None:
        """Returns the function that runs static initialisers and then `main`, or None without a `main`."""

    def kernels(self) -> list[KernelInfo]:
        """Lists the program's kernels without compiling them."""

    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        """Compiles a kernel by name, such as `sum<float>`. `declared_at` chooses among overloads."""

    def launch(self, file: SourceFile) -> ParsedLaunch:
        """Compiles the one launch that `file` holds, whose arguments are constants and buffers."""

    def module(self, entry: Function | None, *more: Static) -> Module:
        """Returns all that these reach, with debug information, as plain data that shares their objects."""

    def made(self, function: Function) -> bool:
        """Returns whether a function came from this compilation."""

    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        """Compiles a debugger's expression from the sources, in a scope of one of its own functions.

        `ExpressionCompiler` calls it for what a module's debug information cannot answer.
        """


@runtime_checkable
class UntypedCompilation(Compilation, Protocol):
    """A compilation of PTX, where only a launch can say what type each parameter has."""

    def kernel_taking(self, name: str, given: Sequence[Given]) -> Function:
        """Returns a kernel whose `arguments` have a field for each of these values, in order."""

    def variable(self, name: str) -> Static | None:
        """Returns a variable by its name in PTX."""
