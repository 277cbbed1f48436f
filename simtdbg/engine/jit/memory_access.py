"""Compiles loads and stores.

The usual cases are done in place, and the rest call the interpreter's handler.
"""

from functools import reduce
from operator import and_
from typing import Any, NamedTuple

from llvmlite import ir as llvm

from simtdbg.engine.core.access import address_caches, fast_paths
from simtdbg.engine.core.access.addresses import permission_to
from simtdbg.engine.core.access.loads_stores import widen
from simtdbg.engine.core.access.patterns import NEAR
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory.pointers import arguments_of
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.records import Block, Code
from simtdbg.engine.core.state.registers import all_lanes, bits_type, plane, read_lane
from simtdbg.engine.jit.emitter import Emitter
from simtdbg.ir import code as ir
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import WORD, peek
from simtdbg.pynative.values import I32, RecordValue, Value

NARROWEST_PIECE = 8


def _load_one(out: Emitter, code: Code, address: Any, scalar: Scalar) -> None:
    """Emits a load of one value into all active lanes."""
    if out.worker.config.checks:
        out.require(out.inline(hooks.needs_full_load, out.root, address, scalar.size) == 0)
    bits = out.inline(widen, out.root, address, scalar)
    out.registers.write(code.d, out.emit.splat(bits, scalar.in_register, out.width))


def load_argument(out: Emitter, load: ir.Access, code: Code) -> None:
    """Emits a load of one of the kernel's arguments."""
    _load_one(out, code, out.inline(arguments_of, out.root, out.warp) + load.offset, load.type)


def access_on_host(out: Emitter, access: ir.Access, code: Code) -> None:
    """Emits a load or a store by the host, through an address cache."""
    scalar, storing = access.type, isinstance(access, ir.Store)
    pointers = out.registers.read(code.a, Scalar.S64) + access.offset
    if access.scale:
        pointers += out.xp.cast(out.registers.read(code.b, access.index_type), Scalar.S64) * access.scale
    pointer, cache = out.emit.first_bits(pointers), out.new_cache()
    out.registers.save()
    with out.unless(out.inline(address_caches.hits_cache, cache, pointer, scalar.size, 1)):
        out.require(_fill_cache(out, cache, pointer, access, code))
    address = pointer + out.inline(address_caches.cached_shift, out.root, out.warp, cache, out.target)
    if storing:
        if out.worker.config.checks:
            out.require(out.inline(hooks.needs_full_store, out.root, address, scalar.size) == 0)
        value = out.emit.first_bits(out.registers.read(code.c, scalar.in_register))
        out.inline(fast_paths.store_scalar, out.root, address, value, scalar.size, out.worker.config.checks)
    else:
        _load_one(out, code, address, scalar)


class Pieces(NamedTuple):
    """A warp cut into equal runs of lanes, such as the rows of a narrow block."""

    lanes: int
    side_by_side: bool  # otherwise a piece's lanes have one address


def _pieces_seen(access: ir.Access, code: Code, width: int) -> Pieces | None:
    """Returns the pattern that the interpreter last saw this access have, if it had one."""
    lanes = width
    while lanes >= NARROWEST_PIECE:
        inner = sum(1 << lane for lane in range(width) if lane % lanes)
        if (code.follows & inner) == inner and access.scale in (0, code.size):
            return Pieces(lanes, True)
        if (code.repeats & inner) == inner and isinstance(access, ir.Load):
            return Pieces(lanes, False)
        lanes //= 2
    return None


def access_by_warp(out: Emitter, access: ir.Access, code: Code) -> None:
    """Emits a warp's load or store.

    It is done in place while it keeps its pattern and no checker or counter needs it, and otherwise by its
    handler.
    """
    pieces = None if out.worker.config.checks else _pieces_seen(access, code, out.width)
    if out.counting or access.strong or code.field:
        out.call_handler_and_continue(code)
    elif code.alone and code.count == 1:
        _access_by_one_lane(out, access, code)
    elif pieces:
        _access_by_pieces(out, access, code, pieces)
    else:
        out.call_handler_and_continue(code)


def _access_by_one_lane(out: Emitter, access: ir.Access, code: Code) -> None:
    """Emits an access that is done in place when only one lane is active."""
    out.registers.save()
    scalar, storing, checks = access.type, isinstance(access, ir.Store), out.worker.config.checks
    lane, cache = out.emit.lowest(out.mask), out.new_cache()

    def own(operand: int, size: int) -> Any:
        return out.inline(read_lane, out.root, out.registers.row(operand), lane, size, out.width)

    pointer = own(code.a, WORD) + access.offset
    if access.scale:
        index = out.emit.splat(own(code.b, access.index_type.size), access.index_type, 1)
        pointer += out.emit.first_bits(out.xp.cast(index, Scalar.S64)) * access.scale
    plain = (out.mask & (out.mask - 1)) == 0
    if checks:
        block = RecordValue(Block, out.field(out.warp, "block"))
        operands = [code.a, code.b, code.c][: 2 + storing]
        plain &= (out.inline(hooks.watches_block, out.root, block) == 0) & (
            out.registers.unset(operands) == 0
        )
    inside = out.inline(address_caches.hits_cache, cache, pointer, scalar.size, 1)
    with out.builder.if_else(out.body.holds(plain & inside), likely=True) as (in_place, otherwise):
        with in_place:
            address = pointer + out.inline(address_caches.cached_shift, out.root, out.warp, cache, out.target)
            if storing:
                value = own(code.c, max(scalar.size, 4))
                out.inline(fast_paths.store_scalar, out.root, address, value, scalar.size, checks)
            else:
                _load_one(out, code, address, scalar)
                out.registers.save()
        with otherwise:
            with out.unless(plain == 0, rarely=False):
                _fill_cache(out, cache, pointer, access, code)
            out.call_handler_and_continue(code)


def _fill_cache(out: Emitter, cache: RecordValue, pointer: Any, access: ir.Access, code: Code) -> Any:
    permission = permission_to(isinstance(access, ir.Store), out.target)
    return out.call(
        address_caches.fill_cache, out.warp.address, cache.address, pointer, code.size, permission
    )


def _access_by_pieces(out: Emitter, access: ir.Access, code: Code, pieces: Pieces) -> None:
    """Emits an access that is done in place, with a vector for each piece, when all lanes are active."""
    out.registers.save()
    cache, count = out.new_cache(), pieces.lanes if pieces.side_by_side else 1
    conditions: list[Any] = [out.mask == all_lanes(out.width)]
    pointers = [
        _first_pointer(out, access, code, lane, pieces, conditions)
        for lane in range(0, out.width, pieces.lanes)
    ]
    conditions += [out.inline(address_caches.hits_cache, cache, each, code.size, count) for each in pointers]
    storing = isinstance(access, ir.Store)
    with out.builder.if_else(out.body.holds(reduce(and_, conditions)), likely=True) as (in_place, otherwise):
        with in_place:
            shift = out.inline(address_caches.cached_shift, out.root, out.warp, cache, out.target)
            (_store if storing else _load)(out, access, code, [each + shift for each in pointers], pieces)
        with otherwise:
            with out.unless(out.mask != all_lanes(out.width), rarely=False):
                _fill_cache(out, cache, pointers[0], access, code)
            out.call_handler_and_continue(code)


def _first_pointer(
    out: Emitter, access: ir.Access, code: Code, lane: int, pieces: Pieces, conditions: list[Any]
) -> Any:
    """Returns the pointer of the piece at this lane, and adds the conditions on which its other lanes keep
    the pattern.
    """

    def first_of(operand: int, size: int, step: int) -> Any:
        constant = out.registers.constant(operand, size)
        if constant is not None and not step:
            return out.emit.integer(constant)
        scalar, start = bits_type(size), out.registers.row(operand) + (plane(size, out.width) + lane * size)
        first = out.emit.peek(out.root, start, size)
        steps = out.emit.lane_numbers(scalar, pieces.lanes) * step
        found = out.emit.load_vector(out.root, start, scalar, pieces.lanes)
        conditions.append(out.emit.is_zero(found ^ (out.emit.splat(first, scalar, pieces.lanes) + steps)))
        return first

    if not access.scale:
        return first_of(code.a, WORD, code.size * pieces.side_by_side) + access.offset
    index = first_of(code.b, access.index_type.size, pieces.side_by_side)
    conditions.append((index & -NEAR) == 0)  # so that it has no sign, and does not wrap within the piece
    return first_of(code.a, WORD, 0) + index * access.scale + access.offset


def _element_rows(out: Emitter, code: Code) -> list[Any]:
    return [out.registers.row(peek(out.worker, code.table + WORD * element)) for element in range(code.count)]


def _shuffled(out: Emitter, first: Value, second: Value, places: list[int]) -> Value:
    """Emits a vector of the elements at these places in two others."""
    chosen = out.builder.shuffle_vector(first.llvm, second.llvm, llvm.VectorType(I32, len(places))(places))
    return Value(out.builder, chosen, first.scalar, len(places))


def _load(out: Emitter, access: ir.Access, code: Code, addresses: list[Any], pieces: Pieces) -> None:
    scalar, rows = access.type, _element_rows(out, code)
    size, stride = scalar.in_register.size, len(rows) * pieces.side_by_side
    for number, address in enumerate(addresses):
        whole = out.emit.load_vector(out.root, address, scalar, stride * pieces.lanes or len(rows))
        for element, row in enumerate(rows):
            values = _shuffled(out, whole, whole, [element + lane * stride for lane in range(pieces.lanes)])
            start = row + (plane(size, out.width) + number * pieces.lanes * size)
            out.emit.store_vector(out.root, start, out.xp.cast(values, scalar.in_register))
    for row in rows:
        out.registers.define(row)


def _store(out: Emitter, access: ir.Access, code: Code, addresses: list[Any], pieces: Pieces) -> None:
    bits, size, lanes = bits_type(access.type.size), max(access.type.size, 4), pieces.lanes
    changed: list[Any] = [0] * code.count
    for number, address in enumerate(addresses):
        start = plane(size, out.width) + number * lanes * size
        parts = [
            out.xp.cast(out.emit.load_vector(out.root, row + start, bits_type(size), lanes), bits)
            for row in _element_rows(out, code)
        ]
        while len(parts) > 1:  # their number is a power of two
            places = [half * parts[0].width + at for at in range(parts[0].width) for half in (0, 1)]
            middle = len(parts) // 2
            parts = [
                _shuffled(out, *pair, places) for pair in zip(parts[:middle], parts[middle:], strict=True)
            ]
        values = parts[0]
        differences = values ^ out.emit.load_vector(out.root, address, bits, values.width)
        for element in range(code.count):  # the interpreter counts a change for each
            own = _shuffled(out, differences, differences, list(range(element, values.width, code.count)))
            changed[element] |= out.emit.is_zero(own) ^ 1
        out.emit.store_vector(out.root, address, values)
        out.inline(mark_dirty, out.root, address)
        out.inline(mark_dirty, out.root, address + (lanes * code.size - 1))
    out.set_field(out.state, "changes", out.field(out.state, "changes") + sum(changed))
