"""The arena's allocator. Chunks are powers of two, since pages that are never touched cost nothing."""

from simtdbg.engine.core.layout import CAPACITY, FREE_CHUNKS, KB, MB, PAGE
from simtdbg.engine.core.mapping import extend_heap, run_short
from simtdbg.engine.core.pages import touch, touch_range
from simtdbg.engine.core.records import Core, Shortage
from simtdbg.pynative.subset import WORD, fill_bytes, highest, inline, peek, poke

SMALLEST = 32
# This much stays mapped past the heap's top, so that a step that runs out of memory still gets its records.
RESERVE = 4 * MB
LARGEST_RECORD = 32 * KB


@inline
def size_class(size: int) -> int:
    return highest(max(size, SMALLEST) - 1) + 1


def take_chunk(m: Core, size: int) -> int:
    """Its shadows are clear; its bytes may be stale. Gives 0 when the arena is full."""
    if size < 0 or size > CAPACITY:
        return 0
    free_list = FREE_CHUNKS + WORD * size_class(size)
    address = peek(m, free_list)
    if address:
        poke(m, free_list, peek(m, address))
        poke(m, address, 0)
        touch(m, address)
        return address
    whole = 1 << size_class(size)
    address = m.heap_top + min(whole, PAGE) - 1 & -min(whole, PAGE)
    end = address + whole
    if end + RESERVE > m.heap_mapped and not extend_heap(m, end + RESERVE):
        run_short(m, Shortage.MEMORY)
        if whole > LARGEST_RECORD or end + PAGE > m.heap_mapped:
            return 0
    m.heap_top = end
    m.heap_peak = max(m.heap_peak, m.heap_top)
    return address


def take_record(m: Core, size: int) -> int:
    """A chunk of zeros."""
    address = take_chunk(m, size)
    if address:
        fill_bytes(m, address, 0, size)
        touch_range(m, address, size)
    return address


def return_chunk(m: Core, address: int, size: int) -> None:
    """Its shadows must be clear."""
    free_list = FREE_CHUNKS + WORD * size_class(size)
    poke(m, address, peek(m, free_list))
    touch(m, address)
    poke(m, free_list, address)
