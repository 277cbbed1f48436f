"""The table that finds a runtime call's handler by the name that the library gives."""

from simtdbg.runtime import process
from simtdbg.runtime.calls import Entry
from simtdbg.runtime.cuda import allocation, copies, errors, graphs, launches, properties, streams, textures
from simtdbg.runtime.libc import clocks, files, printing

_CUDA = (allocation, copies, errors, graphs, launches, properties, streams, textures)
_LIBC = (clocks, files, printing, process)

RUNTIME_CALLS: dict[str, Entry] = {
    name: entry
    for module in (*_CUDA, *_LIBC)
    for member in vars(module).values()
    if isinstance(entry := getattr(member, "entry", None), Entry)
    for name in entry.names
}
