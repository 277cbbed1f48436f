"""Allocations made while the program runs."""

from simtdbg.engine.core.chunks import clear_shadows, return_chunk, take_chunk
from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.faults import report_access, use, user_site
from simtdbg.engine.core.groups import HELD
from simtdbg.engine.core.mapping import run_short
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.pointers import (
    ON_DEVICE,
    ON_HOST,
    allocation_of,
    allocation_with,
    id_of,
    pointer_to,
    start_of,
)
from simtdbg.engine.core.records import Code, Core, Owner, Shortage, Warp
from simtdbg.engine.core.rows import define, read_lane, row_of, write_lane
from simtdbg.ir.pointers import BIAS, MAX_IDS
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import Const, bit, lanes

# So many freed ids wait before one is used again, so that a stale pointer is still known for what it is.
QUARANTINE = 1 << 16
HOST_HEAP_LIMIT = 1 << 36  # for one `malloc`


def allocate(m: Core, size: int, space: int, permissions: int, owner: int, site: int) -> int:
    """A pointer, or 0 when there is no room."""
    if size >= BIAS:
        return 0
    if m.next_id == MAX_IDS and not m.freed_count:
        run_short(m, Shortage.ALLOCATION_IDS)
        return 0
    data = take_chunk(m, size)
    if not data:
        return 0
    number = m.next_id
    if m.freed_count > QUARANTINE or number == MAX_IDS:
        number = m.oldest_freed
        m.oldest_freed = allocation_with(m, number).link
        m.freed_count -= 1
    else:
        m.next_id += 1
    allocation = allocation_with(m, number)
    allocation.permissions = permissions
    allocation.space = space
    allocation.data = data
    allocation.size = size
    allocation.owner = owner
    allocation.site = site
    allocation.freed_at = 0
    allocation.link = 0
    touch(m, allocation.address)
    m.changes += 1
    return pointer_to(number)


def release(m: Core, pointer: int, site: int) -> None:
    allocation = allocation_of(m, pointer)
    if m.checks:
        clear_shadows(m, allocation.data, allocation.size + 3 & -4)
    if allocation.owner == Owner.DEVICE_HEAP:
        m.device_heap_used -= allocation.size
    return_chunk(m, allocation.data, allocation.size)
    allocation.permissions = 0
    m.remappings += 1
    allocation.owner = Owner.FREED
    allocation.freed_at = site
    touch(m, allocation.address)
    if m.freed_count:
        newest = allocation_with(m, m.newest_freed)
        newest.link = id_of(pointer)
        touch(m, newest.address)
    else:
        m.oldest_freed = id_of(pointer)
    m.newest_freed = id_of(pointer)
    m.freed_count += 1
    m.changes += 1


def malloc(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    sizes = row_of(frame, code.a)
    use(m, warp, code, sizes, mask, width)
    site = user_site(m, warp, code, width)
    for lane in lanes(mask):
        size = read_lane(m, sizes, lane, 8, width)
        pointer = 0
        if m.probing:
            report_access(m, warp, code, FaultKind.SIDE_EFFECT, bit(lane), 0, 0, 0, width)
        elif width > 1 and 0 <= size <= m.device_heap_limit - m.device_heap_used:
            pointer = allocate(m, size, Space.GLOBAL, ON_DEVICE, Owner.DEVICE_HEAP, site)
            m.device_heap_used += size if pointer else 0
        elif width == 1 and size <= HOST_HEAP_LIMIT:
            pointer = allocate(m, size, Space.HOST, ON_HOST, Owner.HOST_HEAP, site)
        if m.shortage:
            return HELD
        write_lane(m, frame + code.d, lane, pointer, 8, width)
    define(m, frame + code.d, mask)
    return code.address + Code.SIZE


def free(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    pointers = row_of(frame, code.a)
    use(m, warp, code, pointers, mask, width)
    for lane in lanes(mask):
        pointer = read_lane(m, pointers, lane, 8, width)
        own = allocation_of(m, pointer).owner == (Owner.HOST_HEAP if width == 1 else Owner.DEVICE_HEAP)
        if own and pointer == start_of(pointer) and not m.probing:
            release(m, pointer, user_site(m, warp, code, width))
        elif pointer:
            kind = FaultKind.SIDE_EFFECT if m.probing else FaultKind.INVALID_FREE
            report_access(m, warp, code, kind, bit(lane), pointer, 0, 0, width)
    return code.address if m.ended and not m.probing else code.address + Code.SIZE


def allocation_size(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    for lane in lanes(mask):
        allocation = allocation_of(m, read_lane(m, row_of(frame, code.a), lane, 8, width))
        write_lane(m, frame + code.d, lane, allocation.size if allocation.permissions else 0, 8, width)
    define(m, frame + code.d, mask)
    return code.address + Code.SIZE
