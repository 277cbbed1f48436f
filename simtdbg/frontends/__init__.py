"""The front ends. Other packages import only the names that this module exports."""

from simtdbg.frontends.cuda.compiler import KERNEL_NAME, Compilation, KernelInfo, compile_files
from simtdbg.frontends.cuda.highlight import Highlighter, Role
from simtdbg.frontends.cuda.launches import BufferCall
from simtdbg.frontends.cuda.options import CompileOptions
from simtdbg.frontends.cuda.preprocessor.limits import MAX_SOURCE_SIZE, too_large

__all__ = [
    "KERNEL_NAME",
    "MAX_SOURCE_SIZE",
    "BufferCall",
    "Compilation",
    "CompileOptions",
    "Highlighter",
    "KernelInfo",
    "Role",
    "compile_files",
    "too_large",
]
