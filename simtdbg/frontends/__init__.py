"""The front ends, which turn source files into IR. Other packages import only the names exported here.

`interface.py` defines what a front end provides, in terms of IR and plain data. `cuda/` implements it.
"""

from simtdbg.frontends.architectures import require_architecture
from simtdbg.frontends.cuda.driver import compile_files
from simtdbg.frontends.expressions import ExpressionCompiler
from simtdbg.frontends.highlighting import Highlighter
from simtdbg.frontends.interface import (
    KERNEL_NAME,
    OPENMP_DEFINES,
    BufferArgument,
    Compilation,
    CompileOptions,
    KernelInfo,
    ParsedLaunch,
    Role,
)
from simtdbg.frontends.source_size import MAX_SOURCE_SIZE, too_large

__all__ = [
    "KERNEL_NAME",
    "MAX_SOURCE_SIZE",
    "OPENMP_DEFINES",
    "BufferArgument",
    "Compilation",
    "CompileOptions",
    "ExpressionCompiler",
    "Highlighter",
    "KernelInfo",
    "ParsedLaunch",
    "Role",
    "compile_files",
    "require_architecture",
    "too_large",
]
