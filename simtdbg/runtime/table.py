"""The table that finds a runtime call's handler by the name that the library gives."""

from functools import cache
from types import ModuleType

from simtdbg.ir.code import Function, RuntimeCall, reachable
from simtdbg.runtime import process
from simtdbg.runtime.calls import Entry
from simtdbg.runtime.cuda import allocation, copies, devices, errors, events, launches, properties, streams
from simtdbg.runtime.libc import clocks, files, printing, threads


def _entries_of(*modules: ModuleType) -> dict[str, Entry]:
    return {
        name: entry
        for module in modules
        for member in vars(module).values()
        if isinstance(entry := getattr(member, "entry", None), Entry)
        for name in entry.names
    }


_USUAL_CALLS = _entries_of(
    *(allocation, copies, devices, errors, events, launches, properties, streams),
    *(clocks, files, printing, process, threads),
)


@cache
def all_calls() -> dict[str, Entry]:
    """Returns the whole table. Most programs never need it, and so do not wait for these imports."""
    from simtdbg.runtime.cuda import modules, nvrtc, textures, virtual_memory
    from simtdbg.runtime.cuda.graphs import building, capturing, executables, footprint, launching, queries
    from simtdbg.runtime.cuda.pools import handlers as pools
    from simtdbg.runtime.libraries import blas, blas_lt, fft, jit_link, jpeg, solver
    from simtdbg.runtime.libraries.mpi import collectives, communicators, datatypes, messages
    from simtdbg.runtime.libraries.random import handlers as random

    return _USUAL_CALLS | _entries_of(
        *(modules, nvrtc, pools, textures, virtual_memory),
        *(building, capturing, executables, footprint, launching, queries),
        *(blas, blas_lt, fft, jit_link, jpeg, random, solver),
        *(collectives, communicators, datatypes, messages),
    )


def entry_for(name: str) -> Entry | None:
    return _USUAL_CALLS.get(name) or all_calls().get(name)


CLOCK_CALLS = frozenset({"nanoseconds", "cudaEventElapsedTime"})


def checked_calls(root: Function) -> set[str]:
    """Returns the names of the calls that a function can lead to.

    Raises if the library's code does not agree with the table.
    """
    names = set()
    for function in reachable(root):
        for call in function.instructions() if isinstance(function, Function) else ():
            if not isinstance(call, RuntimeCall):
                continue
            names.add(call.name)
            entry = entry_for(call.name)
            fits = entry and entry.required <= len(call.operands) <= len(entry.parameters)
            if not fits or any(operand.type.is_float for operand in call.operands):
                raise TypeError(f"{call.span}: no handler takes this call of '{call.name}'")
    return names
