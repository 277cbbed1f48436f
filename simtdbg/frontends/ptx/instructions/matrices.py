"""A warp's matrix instructions: `ldmatrix`, `stmatrix`, `movmatrix`, `mma` and `wmma`.

Every fragment is made of blocks of eight lines, one for each four lanes. A line is a row of A, a column of B,
or a row of the sums. In A and B, one register of those four lanes holds a *run* of neighbours along K.
Sums that are wider than tall lie as their transpose would.
"""

import re
from typing import NamedTuple

from simtdbg.frontends.ptx import syntax
from simtdbg.frontends.ptx.builder import U16, U32, U64, Builder, Value
from simtdbg.frontends.ptx.instructions import fragments
from simtdbg.frontends.ptx.instructions.fragments import FACTORS, SUMS, per_register, register_type
from simtdbg.frontends.ptx.steps import Instructions, Step
from simtdbg.frontends.ptx.types import B32, TYPES, Type
from simtdbg.ir import code
from simtdbg.ir.intrinsics import Rule
from simtdbg.ir.scalars import Scalar

_ROW_BYTES = 16
_WMMA_SHAPES = {(16, 16, 16), (32, 8, 16), (8, 32, 16), (16, 16, 8), (8, 8, 4)}


class Shape(NamedTuple):
    m: int
    n: int
    k: int


def take_shape(s: Step) -> Shape:
    s.take("sync", "aligned")
    for word in s.modifiers:
        if found := re.fullmatch(r"m([1-9]\d?)n([1-9]\d{0,2})k([1-9]\d{0,2})", word):
            s.take(word)
            return Shape(*map(int, found.groups()))
    raise s.unsupported()


def _row_pointers(b: Builder, own: Value, count: int, transposed: bool) -> list[list[Value]]:
    """Returns where this lane's part of each 8x8 matrix lies: one word, or two halves if it is transposed."""
    lane, address = b.lane(), own.apply("to_shared_address").to(U32)
    checked = (lane < 8 * count).choose(own, 0)
    b.emit(code.CheckRule, [checked.operand, own.like(_ROW_BYTES).operand], rule=Rule.ALIGNED)
    group, pair = lane >> 2, lane & 3
    rows, offset = ([pair * 2, pair * 2 + 1], group * 2) if transposed else ([group], pair * 4)
    return [
        [(b.shuffle(address, row + 8 * at) + offset).apply("from_shared_address") for row in rows]
        for at in range(count)
    ]


def _load_matrices(b: Builder, own: Value, *, count: int, transposed: bool) -> list[Value]:
    b.sync_warp()
    values = [
        b.read(U16, places[0]) | b.read(U16, places[1]) << 16 if transposed else b.read(U32, places[0])
        for places in _row_pointers(b, own, count, transposed)
    ]
    b.sync_warp()
    return values


def _store_matrices(b: Builder, own: Value, *values: Value, transposed: bool) -> None:
    b.sync_warp()
    for value, places in zip(values, _row_pointers(b, own, len(values), transposed), strict=True):
        for at, place in enumerate(places):
            b.store(U16 if transposed else U32, place, 0, value >> 16 if at else value)
    b.sync_warp()


def _move_matrices(s: Step) -> None:
    s.type("b16")
    s.take("sync", "aligned")
    s.need("m8n8")
    space, count, transposed = s.space(), int(s.need("x1", "x2", "x4")[1]), bool(s.take("trans"))
    if s.name == "ldmatrix":
        targets, address = s.operands(2)
        values = s.b.outline(_load_matrices, s.pointer(address, space), count=count, transposed=transposed)
        s.write_all(s.vector(targets, count), B32, values)
    else:
        address, sources = s.operands(2)
        values = [s.read(each, B32) for each in s.vector(sources, count)]
        s.b.outline(_store_matrices, s.pointer(address, space), *values, transposed=transposed)


def _transpose(s: Step) -> None:
    s.type("b16")
    s.take("sync", "aligned", "m8n8", "trans")
    (value,), lane = s.sources(B32), s.b.lane()
    first, shift = (lane & 3) * 8 + (lane >> 3), (lane & 4) * 4
    low, high = (s.b.shuffle(value, first + at) >> shift & 0xFFFF for at in (0, 4))
    s.result(B32, low | high << 16)


def _runs(shape: Shape, type: Type) -> int:
    return shape.k // (4 * per_register(type))


def _register_at(use: str, lines: int, runs: int, block: int, run: int) -> int:
    """Returns which register holds a run of a block of lines. In the larger, blocks alternate in pairs."""
    return (
        block * runs + run if lines <= 8 * (1 + (use == "b")) else (block // 2 * runs + run) * 2 + block % 2
    )


def _multiply(
    b: Builder, *values: Value, shape: Shape, types: tuple[Type, ...], saturates: bool
) -> list[Value]:
    """Takes the registers of A, B and C. The sums go by blocks of columns, and then by blocks of rows."""
    result, left, right, summed = types
    runs = _runs(shape, left)
    b_start = shape.m // 8 * runs
    c_start = b_start + shape.n // 8 * runs

    def own_elements(use: str, block: int) -> list[Value]:
        type, lines, start = (left, shape.m, 0) if use == "a" else (right, shape.n, b_start)
        held = [values[start + _register_at(use, lines, runs, block, run)] for run in range(runs)]
        return fragments.elements(type, held)

    tall, narrow = ("b", "a") if shape.m < shape.n else ("a", "b")
    rows = [own_elements(tall, block) for block in range(max(shape[:2]) // 8)]
    before, sums = iter(fragments.elements(summed, values[c_start:])), []
    for block in range(min(shape[:2]) // 8):
        columns = own_elements(narrow, block)
        for row in rows:
            sums += fragments.add_products([next(before), next(before)], row, columns)
    return fragments.registers_of(result, sums, saturates)


def _product(s: Step, shape: Shape, types: list[Type], given: tuple[int, int] | None = None) -> None:
    """`given` is how many registers A and B have, if some of them are only copies."""
    result, left, right, summed = types
    saturates = result.name == "s32" and bool(s.take("satfinite"))
    s.take("rn")
    runs, area = _runs(shape, left), shape.m * shape.n // 32
    if left.bits != right.bits or not 0 < runs <= 4 or shape.k % (4 * per_register(left)) or s.modifiers:
        raise s.unsupported()
    counts = [shape.m // 8 * runs, shape.n // 8 * runs, area // per_register(summed)]
    targets, *sources = s.operands(4)
    values = [
        s.read(each, register_type(type))
        for source, type, count, written in zip(
            sources, types[1:], counts, [*(given or counts[:2]), counts[2]], strict=True
        )
        for each in s.vector(source, written)[:count]
    ]
    sums = s.b.outline(_multiply, *values, shape=shape, types=tuple(types), saturates=saturates)
    s.write_all(s.vector(targets, len(sums)), register_type(result), sums)


def _mma(s: Step) -> None:
    shape, types = take_shape(s), s.types(SUMS, FACTORS, FACTORS, SUMS)
    if [each for each in s.modifiers if each in ("row", "col")] != ["row", "col"] or shape[:2] not in (
        (8, 8),
        (16, 8),
    ):
        raise s.unsupported()
    s.take("row", "col")
    _product(s, shape, types)


def _wmma(s: Step) -> None:
    shape, action = take_shape(s), s.need("load", "store", "mma")
    if shape not in _WMMA_SHAPES:
        raise s.unsupported()
    if action != "mma":
        return _move_fragment(s, shape, action == "load")
    s.take("row", "col")  # a fragment is the same whichever layout it was loaded from
    if s.type_count == 4:
        return _product(s, shape, s.types(SUMS, FACTORS, FACTORS, SUMS))
    result, summed = s.types("f16 f32", "f16 f32")
    return _product(s, shape, [result, TYPES["f16"], TYPES["f16"], summed], given=(8, 8))


def _element_pointers(
    b: Builder, base: Value, stride: Value, use: str, shape: Shape, type: Type, by_rows: bool
) -> list[Value]:
    """Returns where this lane's elements of a fragment lie, in their order."""
    b.emit(code.CheckRule, [base.operand, base.like(_ROW_BYTES).operand], rule=Rule.ALIGNED)
    multiple = base.like(_ROW_BYTES // type.size)
    b.emit(code.CheckRule, [stride.to(U64).operand, multiple.operand], rule=Rule.MATRIX_STRIDE)
    if use in "ab":
        lines, runs, packed = shape.m if use == "a" else shape.n, _runs(shape, type), per_register(type)
        places = sorted(
            (_register_at(use, lines, runs, block, run), 8 * block, 4 * packed * run + at)
            for block in range(lines // 8)
            for run in range(runs)
            for at in range(packed)
        )
        corners = [each[1:] for each in places]
    else:
        if shape.m < shape.n:
            shape, by_rows = Shape(shape.n, shape.m, shape.k), not by_rows
        packed = 2
        corners = [(m, n + at) for n in range(0, shape.n, 8) for m in range(0, shape.m, 8) for at in range(2)]
    lane = b.lane()
    line_step, step = (stride, stride.like(1)) if by_rows != (use == "b") else (stride.like(1), stride)
    first = (lane >> 2) * line_step + (lane & 3) * packed * step
    return [base + (first + line_step * line + step * along).to(U64) * type.size for line, along in corners]


def _stored_as(type: Type) -> Scalar:
    return register_type(type).scalar if type.bits >= 32 else Scalar[f"U{type.bits}"]


def _load_fragment(
    b: Builder, base: Value, stride: Value, *, use: str, shape: Shape, type: Type, by_rows: bool
) -> list[Value]:
    b.sync_warp()
    loaded = [
        b.read(_stored_as(type), each)
        for each in _element_pointers(b, base, stride, use, shape, type, by_rows)
    ]
    b.sync_warp()
    registers = loaded[:: per_register(type)]
    for at, element in enumerate(loaded):
        if shift := at % per_register(type) * type.bits:
            registers[at // per_register(type)] |= element << shift
    return registers


def _store_fragment(
    b: Builder, base: Value, stride: Value, *values: Value, shape: Shape, type: Type, by_rows: bool
) -> None:
    b.sync_warp()
    for at, pointer in enumerate(_element_pointers(b, base, stride, "d", shape, type, by_rows)):
        value, shift = values[at // per_register(type)], at % per_register(type) * type.bits
        b.store(_stored_as(type), pointer, 0, value >> shift if shift else value)
    b.sync_warp()


def _move_fragment(s: Step, shape: Shape, loads: bool) -> None:
    use, by_rows = s.need("a", "b", "c") if loads else s.need("d"), s.need("row", "col") == "row"
    type, space = s.type("f16 bf16 tf32 f64 s8 u8" if use in "ab" else SUMS), s.space()
    if use in "ab" and (not _runs(shape, type) or _runs(shape, type) > 2):
        raise s.unsupported()
    first, second, *given = s.operands(2, 1)
    registers, address = (first, second) if loads else (second, first)
    rows, columns = {"a": (shape.m, shape.k), "b": (shape.k, shape.n)}.get(use, shape[:2])
    stride = s.read(given[0] if given else syntax.Number(first.span, columns if by_rows else rows), B32)
    operands, held = (s.pointer(address, space), stride), register_type(type)
    if loads:
        values = s.b.outline(_load_fragment, *operands, use=use, shape=shape, type=type, by_rows=by_rows)
        values *= 8 // len(values) if use in "ab" and type.name == "f16" else 1
        s.write_all(s.vector(registers, len(values)), held, values)
    else:
        values = [
            s.read(each, held) for each in s.vector(registers, rows * columns // 32 // per_register(type))
        ]
        s.b.outline(_store_fragment, *operands, *values, shape=shape, type=type, by_rows=by_rows)


INSTRUCTIONS: Instructions = {
    **dict.fromkeys(("ldmatrix", "stmatrix"), _move_matrices),
    "movmatrix": _transpose,
    "mma": _mma,
    "wmma": _wmma,
}
