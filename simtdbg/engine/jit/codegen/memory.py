"""Compiles loads, stores and atomics.

Each is made in the cheapest way that the shape of its addresses allows.
"""

from collections.abc import Iterator, Sequence

from simtdbg.engine.core.compiled.lane_accesses import access_lanes
from simtdbg.engine.core.state.layout import DATA_PAGES, DIRTY, LANE_BYTES, PAGE_BITS, USED
from simtdbg.engine.core.state.records import Flag
from simtdbg.engine.core.state.registers import all_lanes, bits_type
from simtdbg.engine.core.state.units import SiteKind
from simtdbg.engine.jit.analysis.pointers import Source
from simtdbg.engine.jit.codegen import shadows
from simtdbg.engine.jit.codegen.builder import Term
from simtdbg.engine.jit.codegen.claims import claim
from simtdbg.engine.jit.codegen.emitter import Emitter, Lanes
from simtdbg.engine.jit.codegen.locations import (
    Location,
    interleaves_stacks,
    locate,
    near_offsets,
    offsets_in,
    pointers_of,
)
from simtdbg.engine.jit.codegen.logs import call_logging, log_access, log_flips
from simtdbg.ir import code as ir
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import WORD, peek

U32, U64 = Scalar.U32, Scalar.U64


def access_memory(out: Emitter, access: ir.Access) -> None:
    if access.strong and not isinstance(access, ir.Store):
        is_first = out.polled.get() == 0
        out.changes_at_poll.set(out.xp.where(is_first, out.changes.get(), out.changes_at_poll.get()))
        out.polled.set(1)
    pointers, values = pointers_of(out, access), _values_given(out, access)
    is_local = out.lanes > 1 and out.pointers.of(out.node, out.node.code.a).source is Source.LOCAL
    is_uniform = not pointers.is_vector and not pointers.stride and len(pointers.parts) == 1
    if isinstance(access, ir.Atomic) or out.pointers.needs_helper(out.node):
        _by_helper(out, access, pointers, values)
    elif is_local and is_uniform and interleaves_stacks(out.plan):
        _in_stacks(out, access, pointers, values)
    elif is_local:
        _by_helper(out, access, pointers, values)
    elif isinstance(access, ir.Load):
        _load(out, access, pointers)
    elif pointers.stride == out.node.code.size and (access.type.size >= 4 or not out.plan.checks):
        _store_side_by_side(out, access, pointers, values)
    elif is_uniform and all(_is_uniform(each) for each in values) and (out.lanes == 1 or not out.plan.checks):
        _store_once(out, access, pointers, values)
    else:
        _by_helper(out, access, pointers, values)


def _is_uniform(value: Lanes) -> bool:
    return not value.is_vector and not value.stride and len(value.parts) == 1


def _values_given(out: Emitter, access: ir.Access) -> list[Lanes]:
    """Returns the bits of each element that is stored, or of an atomic's operands."""
    code = out.node.code
    places = range(0 if isinstance(access, ir.Load) else len(access.operands) - 2)
    step = 2 if isinstance(access, ir.Atomic) else 1  # its table has each value beside its result
    scalar = bits_type(access.type.in_register.size)
    return [out.read(peek(code, code.table + WORD * step * each), scalar) for each in places]


def _give(out: Emitter, access: ir.Access, element: int, parts: Sequence[Term]) -> None:
    """Puts the bits that were loaded for an element in its register."""
    scalar, xp = access.type, out.xp
    values = [
        xp.cast(xp.bitcast(xp.cast(each, bits_type(scalar.size)), scalar), scalar.in_register)
        for each in parts
    ]
    out.write_result(Lanes(values), element)


def _by_helper(out: Emitter, access: ir.Access, pointers: Lanes, values: list[Lanes]) -> None:
    elements = out.scratch("lane_elements")
    out.store(out.scratch("lane_pointers"), out.vector(pointers))
    for number, value in enumerate(values):
        out.store(elements + number * LANE_BYTES, out.xp.cast(out.vector(value), U64))
    call_logging(out, access_lanes, out.site(SiteKind.ACCESS), out.mask, out.stack_top, out.now)
    for element in range(len(access.results)):
        _give(out, access, element, [out.load(elements + element * LANE_BYTES, U64, out.lanes)])


def _log(out: Emitter, location: Location, addresses: Lanes, flips: Sequence[Term] = ()) -> None:
    if location.is_logged is False or (out.node.code.flags & Flag.QUIET and not out.node.code.may_exit):
        return
    site = out.site(SiteKind.ACCESS, len(addresses.parts), addresses.stride)
    with out.when(out.number(1) != 0 if location.is_logged is True else location.is_logged):
        wide = [out.xp.cast(each, bits_type(max(each.scalar.size, 4))) for each in flips]
        log_access(out, site, location.home - location.start, addresses.parts, wide)


def _addresses(out: Emitter, location: Location, offsets: Lanes) -> Lanes:
    """Returns the addresses of an access, which it claims if the worker is speculating."""
    parts = [out.number(each) + out.splat(location.start, each.width) for each in offsets.parts]
    addresses = Lanes(parts, offsets.stride)
    if location.is_claimed is not None:
        with out.when(location.is_claimed, likely=False):
            claim(out, location, addresses)
    return addresses


def _elements_of(out: Emitter, pieces: list[Term], count: int) -> list[Term]:
    """Returns a vector for each element, given the pieces as they lie in memory."""
    whole = out.concatenate(pieces)
    return (
        [whole]
        if count == 1
        else [out.shuffle(whole, range(each, whole.width, count)) for each in range(count)]
    )


def _gathered(out: Emitter, start: Term, offsets: Term, size: int) -> Iterator[Term]:
    """Yields a vector for each element of the present load. Narrow neighbours are fetched together."""
    whole = out.node.code.size
    together = min(whole, WORD)
    for first in range(0, whole, together):
        loaded = out.gather(start + first, offsets, bits_type(max(together, 4)), out.active)
        yield from (loaded >> 8 * at for at in range(0, together, size))


def _load(out: Emitter, load: ir.Load, pointers: Lanes) -> None:
    code, bits, checks = out.node.code, bits_type(load.type.size), out.plan.checks
    location = locate(out, False)
    near = near_offsets(out, load, location) if pointers.is_vector else None
    offsets = offsets_in(out, location, pointers) if near is None else Lanes([near])
    addresses = _addresses(out, location, offsets)
    length = out.lanes // len(addresses.parts)
    if not addresses.is_vector and not addresses.stride:
        if checks:
            out.require_of_pieces([shadows.are_written(out, each, code.size) for each in addresses.parts])
        elements = [
            [out.load(each + at * bits.size, bits) for each in addresses.parts] for at in range(code.count)
        ]
    else:
        is_dense = addresses.stride == code.size
        if checks and is_dense and code.size >= 4:
            out.require_of_lanes(
                out.concatenate(
                    [shadows.are_written(out, each, code.size, length) for each in addresses.parts]
                )
            )
        elif checks:
            out.require_of_lanes(
                shadows.are_each_written(out, location.start, out.vector(offsets), code.size)
            )
        if is_dense:
            pieces = [out.load(each, bits, length * code.count) for each in addresses.parts]
            elements = [[each] for each in _elements_of(out, pieces, code.count)]
        else:
            elements = [[each] for each in _gathered(out, location.start, out.vector(offsets), bits.size)]
    _log(out, location, addresses)
    for number, parts in enumerate(elements):
        _give(out, load, number, parts)


def _count_changes(out: Emitter, flips: Sequence[Term]) -> None:
    for element in flips:
        out.changes.set(out.changes.get() + out.number(out.is_any(element != 0)))


def _mark_dirty(out: Emitter, location: Location, *addresses: Term) -> None:
    for address in () if location.is_private else addresses:
        out.store((address >> PAGE_BITS) + DATA_PAGES, out.constant(DIRTY | USED, Scalar.U8))


def _store_once(out: Emitter, store: ir.Access, pointers: Lanes, values: list[Lanes]) -> None:
    """Emits a store of the same value to the same address by all lanes."""
    bits, location = bits_type(store.type.size), locate(out, True)
    addresses = _addresses(out, location, offsets_in(out, location, pointers))
    (start,), flips = addresses.parts, []
    if out.plan.checks:
        for address, size in (
            [(start, out.node.code.size)]
            if bits.size >= 4
            else [(start + at * bits.size, bits.size) for at in range(len(values))]
        ):
            shadows.mark_written(out, address, size, out.number(1) != 0)
    for at, value in enumerate(values):
        address, new = start + at * bits.size, out.xp.cast(value.parts[0], bits)
        flips.append(out.load(address, bits) ^ new)
        log_flips(out, address, flips[-1])
        out.store(address, new)
    _count_changes(out, flips)
    _mark_dirty(out, location, start)
    _log(out, location, addresses, flips)


def _store_side_by_side(out: Emitter, store: ir.Access, pointers: Lanes, values: list[Lanes]) -> None:
    code, bits, xp = out.node.code, bits_type(store.type.size), out.xp
    location = locate(out, True)
    addresses = _addresses(out, location, offsets_in(out, location, pointers))
    length, count = out.lanes // len(addresses.parts), code.count
    by_element = out.concatenate([xp.cast(out.vector(each), bits) for each in values])
    flipped = []
    for number, address in enumerate(addresses.parts):
        lanes = range(number * length, (number + 1) * length)
        new = out.shuffle(
            by_element, [element * out.lanes + lane for lane in lanes for element in range(count)]
        )
        condition = out.shuffle(out.active, [lane for lane in lanes for _ in range(count)])
        if out.plan.checks:
            shadows.mark_written(out, address, code.size, out.shuffle(out.active, lanes))
        flips = out.variable(bits, new.width)
        is_whole = out.pieces(len(addresses.parts))[number].mask == all_lanes(length)
        with out.llvm.if_else(is_whole.llvm, likely=True) as (whole, part):
            with whole:
                flips.set(out.load(address, bits, new.width) ^ new)
                out.store(address, new)
            with part:
                flips.set(xp.where(condition, out.load(address, bits, new.width) ^ new, xp.like(new, 0)))
                out.store_lanes(address, new, condition)
        flipped.append(flips.get())
        log_flips(out, address, flipped[-1])
        _mark_dirty(out, location, address, address + (length * code.size - 1))
    elements = _elements_of(out, flipped, count)
    _count_changes(out, elements)
    _log(out, location, addresses, elements)


def _in_stacks(out: Emitter, access: ir.Access, pointers: Lanes, values: list[Lanes]) -> None:
    """Emits an access to the same place in each lane's own copy of a local, which is a vector
    for each word.
    """
    location, size, xp = locate(out, bool(values)), access.type.size, out.xp
    start = location.start + offsets_in(out, location, pointers).parts[0]
    for element in range(out.node.code.count):
        offset = start + element * size
        words = [out.stack + ((offset >> 2) + word) * (4 * out.lanes) for word in range(max(size // 4, 1))]
        # The low bits of such an address say which bytes of each lane's word are meant.
        within, part = offset & 3 if size < 4 else out.number(0), min(size, 4)
        shift = out.splat(xp.cast(within * 8, U32), out.lanes)
        if not values:
            for word in words if out.plan.checks else ():
                out.require_of_lanes(shadows.are_written(out, word + within, part, out.lanes))
            low, *high = (out.load(word, U32, out.lanes) for word in words)
            _give(
                out,
                access,
                element,
                [xp.cast(low, U64) | (xp.cast(high[0], U64) << 32) if high else low >> shift],
            )
            continue
        value, flips = out.vector(values[element]), []
        for number, word in enumerate(words):
            if out.plan.checks:
                shadows.mark_written(out, word + within, part, out.active)
            old, new = out.load(word, U32, out.lanes), xp.cast(value >> 32 * number, U32) << shift
            own_bits = xp.like(old, (1 << 8 * part) - 1) << shift
            flips.append(xp.where(out.active, (old ^ new) & own_bits, xp.like(old, 0)))
            log_flips(out, word, flips[-1])
            out.store(word, old ^ flips[-1])
        _count_changes(out, [flips[0] | flips[-1]])
