"""Rejects device functions that the architecture of `-arch` does not have, as nvcc does."""

import re
from collections.abc import Sequence

from simtdbg.base.errors import CompileError
from simtdbg.ir.code import Call, Function, Side, reachable
from simtdbg.ir.values import Static

# The first `__CUDA_ARCH__` that has each family, from the guards in CUDA's headers.
_FIRST_ARCHITECTURES = {
    r"cooperative_groups::this_cluster|__cluster\w+": 900,
    r"cudaGridDependencySynchronize|cudaTriggerProgrammaticLaunchCompletion": 900,
    r"__reduce_\w+_sync|nvcuda::wmma::\w+<.*(__nv_bfloat16|tf32|double).*": 800,
    r"__match_(any|all)_sync|__nanosleep|nvcuda::wmma::.*": 700,
    r"__dp4a|__dp2a_(lo|hi)": 610,
    r"atomic\w+_(block|system)": 600,
}


def architecture_for(built: Sequence[int], device: int) -> int | None:
    """Returns the `__CUDA_ARCH__` of the code that the device would run: the newest that is not
    newer than it.
    """
    return max((each for each in built if each <= device), default=min(built, default=None))


def require_architecture(roots: Sequence[Function | Static], architecture: int) -> None:
    """Raises if the user's device code calls one. Call it before the passes have inlined the library."""
    for function in reachable(*roots):
        if isinstance(function, Function) and function.side is Side.DEVICE and not function.library:
            for call in function.instructions():
                if (
                    isinstance(call, Call)
                    and isinstance(callee := call.operands[0], Function)
                    and callee.library
                ):
                    _require(call, callee.name, architecture)


def _require(call: Call, name: str, architecture: int) -> None:
    for family, first in _FIRST_ARCHITECTURES.items():
        if architecture < first and re.fullmatch(rf"({family})(<.*>)?", name):
            needed = f"needs -arch=sm_{first // 10}, and this is sm_{architecture // 10}"
            raise CompileError(f"'{name.partition('<')[0]}' {needed}", call.span)
