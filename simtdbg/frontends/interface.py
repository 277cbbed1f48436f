"""What a compiler's command line would say."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Protocol

from simtdbg.base.source import SourceFile, Span
from simtdbg.ir import code
from simtdbg.ir.code import Function, Scope
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.launches import Triple
from simtdbg.ir.probes import Probe
from simtdbg.ir.values import Static

KERNEL_NAME = "<kernel>"  # the file that an error in a name given to `kernel` is in


@dataclass(frozen=True)
class CompileOptions:
    include_dirs: Sequence[Path] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    undefines: Sequence[str] = ()
    cuda_arch: int = 900
    confine_includes: bool = False  # include only from the sources' folders, `include_dirs` and the library


class KernelTemplateParameter(NamedTuple):
    name: str
    is_type: bool


class KernelInfo(NamedTuple):
    name: str
    span: Span
    signature: str  # the parameters as written, in their parentheses
    is_template: bool
    required: tuple[KernelTemplateParameter, ...]  # those that have no default


class BufferCall(NamedTuple):
    filler: str
    values: list[int | str]
    span: Span
    element: DataType
    offset: int  # of its pointer among the kernel's arguments


class ParsedLaunch(NamedTuple):
    kernel: code.Function
    grid: Triple
    block: Triple
    shared: int
    arguments: Static  # with a null pointer for each buffer
    buffers: list[BufferCall]


class Role(Enum):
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

    def entry(self) -> Function | None:
        """Returns the function that runs static initialisers and then `main`, or None without a `main`."""

    def kernels(self) -> list[KernelInfo]:
        """Lists the program's kernels without compiling them."""

    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        """Compiles a kernel by name, such as `sum<float>`. `declared_at` chooses among overloads."""

    def launch(self, file: SourceFile) -> ParsedLaunch:
        """Compiles the one launch that `file` holds, whose arguments are constants and buffers."""

    def expression(self, text: str, function: Function | None, scope: Scope | None) -> Probe:
        """Compiles a debugger's expression in a scope of `function`, or else at the host's top level."""
