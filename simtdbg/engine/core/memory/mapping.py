"""Maps the arena's heap and node pool, with their shadows, piece by piece as they grow.

The arena's address range is not reserved, so only what is in use counts against `ulimit -v`, and nothing ever
moves. The shadows are mapped only when the checkers are on.
"""

import mmap
import sys

from simtdbg.engine.core.state.layout import CAPACITY, HEAP, MB, PAGE, POOL_END
from simtdbg.engine.core.state.records import Pause, Shortage, Worker
from simtdbg.pynative.subset import call_libc

STEP = 32 * MB
HEADROOM = 256 * MB  # of address space, left to the rest of the process
# Page faults would take most of a large array's time. Past this much, one byte must not cost a huge page.
HUGE_PAGE_BYTES = 2048 * MB
READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0  # Python 3.11 has no name for it
ANONYMOUS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE
HUGE_PAGE_ADVICE = getattr(mmap, "MADV_HUGEPAGE", mmap.MADV_NORMAL)
MAP_FAILED = -1


def run_short(m: Worker, shortage: int) -> None:
    """Stops the machine, so that Python raises an error and the program never sees the failure."""
    m.shortage = shortage
    m.pause = Pause.OUT_OF_MEMORY
    m.deadline = 0


def map_range(m: Worker, start: int, size: int) -> bool:
    """Maps zeros at an arena address. Fails if that would replace a mapping or use up the headroom."""
    headroom = call_libc(m, "mmap", 0, HEADROOM, 0, ANONYMOUS, -1, 0)
    if headroom == MAP_FAILED:
        return False
    found = call_libc(m, "mmap", m.config.base + start, size, READ_WRITE, ANONYMOUS, -1, 0)
    call_libc(m, "munmap", headroom, HEADROOM)
    if found != MAP_FAILED and found != m.config.base + start:
        call_libc(m, "munmap", found, size)
    return found == m.config.base + start


def unmap_range(m: Worker, start: int, size: int) -> None:
    if size:
        call_libc(m, "munmap", m.config.base + start, size)


def map_with_init_shadow(m: Worker, start: int, size: int) -> bool:
    """Maps a range and, with checks on, its part of the shadow of written bytes; or else neither."""
    if not map_range(m, start, size):
        return False
    if m.config.checks and not map_range(m, m.config.init_shadow + start // 4, size // 4):
        unmap_range(m, start, size)
        return False
    return True


def unmap_with_init_shadow(m: Worker, start: int, size: int) -> None:
    if m.config.checks:
        unmap_range(m, m.config.init_shadow + start // 4, size // 4)
    unmap_range(m, start, size)


def extend_pool(m: Worker) -> bool:
    """Maps more room for the race checker's nodes. Returns whether there was any."""
    if m.config.pool_mapped == POOL_END:
        return False
    if not map_with_init_shadow(m, m.config.pool_mapped, STEP):
        run_short(m, Shortage.MEMORY)
        return False
    m.config.pool_mapped += STEP
    return True


def extend_heap(m: Worker, end: int) -> bool:
    """Maps the heap up to this address at least. Returns whether the system allowed it."""
    start = m.config.heap_mapped
    size = (end - start + STEP - 1) & -STEP
    if start + size > CAPACITY or not map_with_init_shadow(m, start, size):
        return False
    if m.config.checks and not map_range(m, m.config.race_shadow + 2 * start, 2 * size):
        unmap_with_init_shadow(m, start, size)
        return False
    m.config.heap_mapped += size
    advise_huge_pages(m, start)
    return True


def advise_huge_pages(m: Worker, start: int) -> None:
    """Asks for huge pages from this address on, within the part of the heap that is meant to have them."""
    start = max(start, m.config.huge_pages)
    size = min(m.config.heap_mapped, m.config.huge_pages + HUGE_PAGE_BYTES) - start
    if m.config.huge_pages >= HEAP and size >= PAGE:
        call_libc(m, "madvise", m.config.base + start, size, HUGE_PAGE_ADVICE)
        if m.config.checks:
            call_libc(
                m, "madvise", m.config.base + m.config.init_shadow + start // 4, size // 4, HUGE_PAGE_ADVICE
            )
            call_libc(
                m, "madvise", m.config.base + m.config.race_shadow + 2 * start, 2 * size, HUGE_PAGE_ADVICE
            )
