"""The one mapping that holds a machine. Pages that are never touched cost nothing."""

import contextlib
import gc
import mmap
import sys

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine.core.layout import HEAP, MB, PAGE
from simtdbg.engine.core.records import Core

LARGEST = 1 << 38  # room for a device's whole memory, rounded up to powers of two
RACE_POOL, AMPLE_POOL = 1024 * MB, 32 * MB
HEADROOM = 256 * MB  # of address space, left to the rest of the process
_LINUX_NO_RESERVE = 0x4000


def _map(size: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size)
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | (_LINUX_NO_RESERVE if sys.platform == "linux" else 0)
    return mmap.mmap(-1, size, flags)


def new_core() -> Core:
    """Takes as much address space as the system will give."""
    capacity, collected = LARGEST, False
    while capacity > HEAP + 64 * MB:
        init_shadow = capacity + PAGE
        race_shadow = init_shadow + capacity // 4 + PAGE
        data_pages = race_shadow + 2 * capacity + PAGE
        race_pages = data_pages + capacity // PAGE + PAGE
        try:
            with _map(HEADROOM):
                core = Core(_map(race_pages + capacity // PAGE + PAGE), 0)
        except OSError:
            if collected:
                capacity = capacity * 15 // 16 & -16 * MB
            else:
                gc.collect()  # finished machines keep theirs until they are collected
                collected = True
            continue
        core.capacity, core.init_shadow, core.race_shadow = capacity, init_shadow, race_shadow
        core.data_pages, core.race_pages = data_pages, race_pages
        core.pool_start = core.pool_top = HEAP
        core.pool_ample = HEAP + AMPLE_POOL
        core.pool_end = core.heap_top = HEAP + min(RACE_POOL, (capacity - HEAP) // 4)
        return core
    raise UnsupportedError("simtdbg needs 3.6 GB of address space, and the system refused it")


def prefer_huge_pages(core: Core) -> None:
    """For what is allocated from here on, as page faults would take most of a large array's time.

    Not for the first of it, which is all that a small program has, and not without end, since one byte
    touched then costs a whole huge page.
    """
    start = core.heap_top + 2 * MB & -PAGE
    size = min(2048 * MB, core.capacity - start) & -4 * PAGE
    with contextlib.suppress(AttributeError, OSError):  # it is only advice, which not every system takes
        for address, length in (
            (start, size),
            (core.init_shadow + start // 4, size // 4),
            (core.race_shadow + 2 * start, 2 * size),
        ):
            core.arena.madvise(mmap.MADV_HUGEPAGE, address & -PAGE, length)
