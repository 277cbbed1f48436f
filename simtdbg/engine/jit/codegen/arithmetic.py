"""Compiles the instructions that use only registers, from the same table of operations as the interpreter."""

from simtdbg.engine.core.execute import arithmetic
from simtdbg.engine.core.execute.opcodes import OPCODES
from simtdbg.engine.core.state.layout import LANE_BYTES
from simtdbg.engine.core.state.records import HostThread, Launch, Warp, Worker
from simtdbg.engine.core.state.registers import all_lanes
from simtdbg.engine.jit.analysis.pointers import constant_bits
from simtdbg.engine.jit.analysis.shapes import Shape, operands_of
from simtdbg.engine.jit.codegen.builder import Term
from simtdbg.engine.jit.codegen.emitter import Emitter, Lanes
from simtdbg.engine.jit.codegen.logs import log_flips
from simtdbg.engine.jit.plan import Remedy
from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import Rounding, Special
from simtdbg.ir.operations import Mode, Operation
from simtdbg.ir.scalars import Scalar

U32, U64 = Scalar.U32, Scalar.U64


def read_operands(out: Emitter, operation: Operation) -> list[Lanes]:
    as_numbers = operation.compares or (operation.result is operation.type and not operation.sign_only)
    pairs = zip(operands_of(out.node, operation), operation.operands, strict=True)
    return [out.read(operand, scalar, as_numbers) for operand, scalar in pairs]


def _meaning(out: Emitter, compute: ir.Compute, operands: list[Term]) -> Term:
    operation = compute.operation
    meaning = operation.flushing if Mode.FLUSH_TO_ZERO in compute.mode else operation.meaning
    return out.xp.cast(meaning(out.xp, *operands), operation.result)


def _apply(out: Emitter, compute: ir.Compute, operands: list[Term]) -> Term:
    operation, xp = compute.operation, out.xp
    if operation.divides and _has_plain_divisor(out, operands[1]):
        dividend, divisor = operands
        divisor = xp.where((divisor == 0) | (divisor == -1), xp.like(divisor, 1), divisor)  # for idle pieces
        return dividend // divisor if operation.name == "div" else dividend % divisor
    return _meaning(out, compute, operands)


def _has_plain_divisor(out: Emitter, divisor: Term) -> bool:
    """Returns whether the processor's own division is used, which needs a guard against -1."""
    is_cheap = divisor.width == 1 or constant_bits(out.node, out.node.code.b, divisor.scalar.size) is not None
    return is_cheap and Remedy.VECTOR not in out.node.remedy


def _guard_divisor(out: Emitter, divisor: Lanes, in_vectors: bool) -> None:
    if divisor.is_vector or divisor.stride:
        out.require_of_lanes(out.vector(divisor) != 0)
        return
    out.require_of_pieces([each != 0 for each in divisor.parts])
    if _has_plain_divisor(out, out.vector(divisor) if in_vectors else divisor.parts[0]):
        out.require_of_pieces([each != -1 for each in divisor.parts], Remedy.VECTOR)


def _lane_by_lane(out: Emitter, compute: ir.Compute, operands: list[Term]) -> Term:
    """Emits a loop over the running lanes, for an operation that has no vector form."""
    elements, result = out.scratch("lane_elements"), compute.operation.result
    results = elements + len(operands) * LANE_BYTES
    for number, operand in enumerate(operands):
        out.store(elements + number * LANE_BYTES, operand)
    with out.each_lane(out.mask) as lane:
        own = [
            out.load(elements + number * LANE_BYTES + lane * each.scalar.size, each.scalar)
            for number, each in enumerate(operands)
        ]
        out.store(results + lane * result.size, _meaning(out, compute, own))
    return out.load(results, result, out.lanes)


def from_ends(out: Emitter, firsts: list[Term], lasts: list[Term], stride: int) -> Lanes:
    """Returns the value that has these results in each piece's first and last running lanes.

    A guard makes sure that they lie `stride` apart for each lane. The caller knows that the others then do
    too.
    """
    pieces, scalar = out.pieces(len(firsts)), firsts[0].scalar
    step = out.constant(stride, scalar)
    heads = [own - out.xp.cast(piece.first, scalar) * step for own, piece in zip(firsts, pieces, strict=True)]
    expected = out.at_lanes(Lanes(heads, stride), [piece.last for piece in pieces])
    out.require_of_pieces([one == other for one, other in zip(lasts, expected, strict=True)], Remedy.VECTOR)
    return Lanes(heads, stride)


def at_ends(out: Emitter, value: Lanes, count: int) -> tuple[list[Term], list[Term]]:
    """Returns a value in the first and in the last running lane of each of so many pieces."""
    pieces = out.pieces(count)
    return out.at_lanes(value, [each.first for each in pieces]), out.at_lanes(
        value, [each.last for each in pieces]
    )


def _by_pieces(out: Emitter, compute: ir.Compute, operands: list[Lanes], shape: Shape) -> Lanes:
    if (
        not any(each.stride for each in operands)
        or out.shapes.linear_stride(out.node, compute.operation) is not None
    ):
        heads = zip(*(out.heads(each, shape.pieces) for each in operands), strict=True)
        return Lanes([_apply(out, compute, list(each)) for each in heads], shape.stride)
    firsts, lasts = (
        [_apply(out, compute, list(each)) for each in zip(*end, strict=True)]
        for end in zip(*(at_ends(out, each, shape.pieces) for each in operands), strict=True)
    )
    return from_ends(out, firsts, lasts, shape.stride)


def compute(out: Emitter, instruction: ir.Compute) -> None:
    operation = instruction.operation
    operands, shape = read_operands(out, operation), out.shapes.computed(out.node, operation)
    if out.node.code.real_opcode == OPCODES["compute_rounding"]:
        out.require(out.field(HostThread, out.block, "rounding") == Rounding.TO_NEAREST)
    if operation.divides:
        _guard_divisor(out, operands[1], not shape.pieces)
    if shape.pieces:
        result = _by_pieces(out, instruction, operands, shape)
    else:
        vectors = [out.vector(each) for each in operands]
        is_slow = operation.by_lane and not (operation.divides and _has_plain_divisor(out, vectors[1]))
        result = Lanes([(_lane_by_lane if is_slow else _apply)(out, instruction, vectors)])
    if Mode.DEVICE_NAN in instruction.mode:
        out.write_with_device_nan(result)
    else:
        out.write_result(result)


def _lanes_by_counting(out: Emitter, name: str, first: Lanes, second: Lanes) -> Term:
    """Compares consecutive numbers with a bound, as in `i < n`, by counting how many lie below it."""
    if second.stride:
        first, second, name = second, first, name.translate(str.maketrans("lg", "gl"))
    count = max(len(first.parts), len(second.parts))
    length, mask, xp = out.lanes // count, out.number(0), out.xp
    heads = out.heads(first, count)
    out.require_of_pieces([head < head + (length - 1) for head in heads], Remedy.VECTOR)

    def lowest_lanes(number: Term) -> Term:
        is_all, is_none = number >= length, number <= 0
        some = (out.number(1) << xp.where(is_all | is_none, out.number(0), number)) - 1
        return xp.where(is_all, out.number(all_lanes(length)), some)

    for piece, (head, bound) in enumerate(zip(heads, out.heads(second, count), strict=True)):
        distance = out.number(bound) - out.number(head)
        below, not_above = lowest_lanes(distance), lowest_lanes(distance + 1)
        holds = {"lt": below, "le": not_above, "eq": below ^ not_above}
        holds |= {"ge": ~holds["lt"], "gt": ~holds["le"], "ne": ~holds["eq"]}
        mask |= (holds[name] & all_lanes(length)) << (piece * length)
    return mask


def lanes_where(out: Emitter, comparison: Operation) -> Term:
    """Returns the running lanes in which a branch's comparison holds."""
    first, second = read_operands(out, comparison)
    is_narrow = comparison.type in (Scalar.S32, U32) and not first.is_vector and not second.is_vector
    if is_narrow and {first.stride, second.stride} == {0, 1} and Remedy.VECTOR not in out.node.remedy:
        return _lanes_by_counting(out, comparison.name, first, second) & out.mask
    return out.mask_of(comparison.meaning(out.xp, out.vector(first), out.vector(second))) & out.mask


def special(out: Emitter) -> None:
    which, width = out.node.code.index, out.target.width
    shape = out.shapes.special(which)
    if which == Special.LANE or (which <= Special.THREAD_Z and out.lanes == 1):
        value = Lanes([out.constant(0, U32)], shape.stride)
    elif which <= Special.THREAD_Z:
        launch, first = out.record(Launch, out.launch), out.field(Warp, out.warp, "index") * width
        starts = [first + piece * width // shape.pieces for piece in range(shape.pieces)] or [first]
        length = 1 if shape.pieces else width
        value = Lanes(
            [out.inline(arithmetic.thread_index, launch, each, which, length) for each in starts],
            shape.stride,
        )
    else:
        word = out.inline(arithmetic.uniform_special, *out.records, which, out.target)
        value = Lanes([out.xp.cast(out.number(word), U32)])
    out.write_result(value)


def clock(out: Emitter) -> None:
    out.write_result(Lanes([out.now - out.field(Worker, out.worker, "origin")]))
    out.changes.set(out.changes.get() + 1)


def rounding_mode(out: Emitter) -> None:
    place, code = out.block + HostThread.OFFSETS["rounding"], out.node.code
    if not code.count:
        out.write_result(Lanes([out.xp.cast(out.load(place), Scalar.S32)]))
        return
    mode = out.number(out.read(code.a, U32).parts[0])
    log_flips(out, place, out.load(place) ^ mode)
    out.store(place, mode)


def undefine_registers(out: Emitter) -> None:
    for number, web in enumerate(out.webs.results[out.node]):
        out.write_result(Lanes([out.constant(0, web.type)]), number)
        storage = out.storage(web)
        if storage.unset and storage.origin:
            storage.unset.set(storage.unset.get() | out.mask)
            storage.origin.set(-out.node.code.address)
