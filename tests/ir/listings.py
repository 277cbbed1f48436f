"""Shows what becomes of one small function."""

import re

from simtdbg.ir.code import Function, reachable
from simtdbg.ir.printer import format_function
from simtdbg.ir.verifier import verify
from tests.support import compile_source

HEADERS = "".join(
    f"#include <{name}>\n"
    for name in "cuda/atomic cuda/barrier cuda/pipeline cuda_pipeline.h cuda_fp16.h cooperative_groups.h "
    "cooperative_groups/memcpy_async.h".split()
)


def functions_of(source):
    """Returns all that the function `f` reaches, itself first. It is for the device if it is marked so."""
    if "__device__" in source:
        source = HEADERS + source
        source += "\n__global__ void k(void **out) { *out = (void *)f; }\nint main() { k<<<1, 1>>>(0); }"
    else:
        source += "\nint main() { return !(void *)f; }"
    functions = [each for each in reachable(compile_source(source).entry) if isinstance(each, Function)]
    for function in functions:
        verify(function)
    reached = reachable(next(function for function in functions if function.name == "f"))
    return [each for each in reached if isinstance(each, Function)]


def rows_of(function):
    return [re.sub(" +", " ", row).strip() for row in format_function(function).splitlines()[1:]]
