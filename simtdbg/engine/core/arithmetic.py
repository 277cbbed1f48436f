"""Instructions that touch only registers."""

from simtdbg.engine.core.faults import end_run, report, report_unset
from simtdbg.engine.core.records import Block, Code, Core, FaultKind, Launch, Warp
from simtdbg.engine.core.rows import (
    copy_row,
    define,
    read,
    read_lane,
    row_of,
    undefine_lane,
    write,
    write_lane,
)
from simtdbg.engine.subset import (
    WORD,
    Const,
    Vector,
    first_bits,
    inline,
    lane_numbers,
    lanes,
    mask_of,
    peek,
    splat,
    xp,
)
from simtdbg.ir.intrinsics import Special
from simtdbg.ir.operations import OPERATIONS, Operation
from simtdbg.ir.scalars import Scalar

U32, U64 = Scalar.U32, Scalar.U64
DIVIDE = OPERATIONS["div", U32]


def report_unset_operands(
    m: Core, warp: Warp, code: Code, frame: int, mask: int, first: int, width: Const
) -> None:
    """One use is one fault, however many of its operands hold nothing."""
    for number in range(first, code.count):
        row = row_of(frame, code.a if number == 0 else code.b if number == 1 else code.c)
        report_unset(m, warp, code, row, mask, width)
        mask &= ~peek(m, row)


@inline
def use_operands(
    m: Core, warp: Warp, code: Code, frame: int, mask: int, operation: Operation, width: Const
) -> None:
    unset = 0 if operation.tolerant else peek(m, row_of(frame, code.a))
    if len(operation.operands) > 1:
        unset |= peek(m, row_of(frame, code.b))
    if len(operation.operands) > 2:
        unset |= peek(m, row_of(frame, code.c))
    if unset & mask:
        report_unset_operands(m, warp, code, frame, mask, operation.tolerant, width)


@inline
def operand(m: Core, row: int, scalar: Scalar, lane: int, width: Const, by_lane: Const) -> Vector:
    if by_lane:
        return splat(read_lane(m, row, lane, scalar.size, width), scalar, 1)
    return read(m, row, scalar, width)


@inline
def evaluate(m: Core, code: Code, frame: int, operation: Operation, lane: int, width: Const) -> Vector:
    """In every lane; or in one, if the operation goes lane by lane."""
    a = operand(m, row_of(frame, code.a), operation.operands[0], lane, width, operation.by_lane)
    if len(operation.operands) == 1:
        return operation.meaning(xp, a)
    b = operand(m, row_of(frame, code.b), operation.operands[1], lane, width, operation.by_lane)
    if len(operation.operands) == 2:
        return operation.meaning(xp, a, b)
    c = operand(m, row_of(frame, code.c), operation.operands[2], lane, width, operation.by_lane)
    return operation.meaning(xp, a, b, c)


def divided_by_zero(m: Core, warp: Warp, code: Code, culprits: int, width: Const) -> bool:
    """Whether that ends the run. A GPU does not trap; the host does."""
    if width == 1:
        end_run(m, warp)
    if width == 1 or m.checks or m.probing:
        report(m, warp, code, FaultKind.DIVISION_BY_ZERO, culprits, 0, width)
    return width == 1 and not m.probing


@inline
def compute(
    m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const, operation: Operation
) -> int:
    use_operands(m, warp, code, frame, mask, operation, width)
    if operation.divides:
        divisors = row_of(frame, code.b)
        zeros = mask & mask_of(read(m, divisors, operation.type, width) == 0)
        if zeros and width > 1:
            zeros &= ~peek(m, divisors)  # already reported as uninitialised
        if zeros and divided_by_zero(m, warp, code, zeros, width):
            return code.address
    # Only a result that can be a NaN is ever rehearsed, into a row outside the frame.
    row = row_of(frame, code.d) if operation.result.is_float else frame + code.d
    if operation.by_lane:
        for lane in lanes(mask):
            value = first_bits(evaluate(m, code, frame, operation, lane, width))
            write_lane(m, row, lane, value, operation.result.size, width)
        define(m, row, mask)
    else:
        write(m, row, xp.cast(evaluate(m, code, frame, operation, 0, width), operation.result), mask, width)
    return code.address + Code.SIZE


@inline
def move(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const, size: Const) -> int:
    copy_row(m, frame + code.d, row_of(frame, code.a), mask, size, width)
    return code.address + Code.SIZE


def undefine(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """The values become 0, so that nothing depends on what the rows last held."""
    for number in range(code.count):
        row = frame + peek(m, code.table + number * WORD)
        write(m, row, splat(0, U32, width), mask, width)
        write(m, row, splat(0, U64, width), mask, width)
        for lane in lanes(mask if m.checks else 0):
            undefine_lane(m, row, lane, -code.address, width)
    return code.address + Code.SIZE


@inline
def thread_index(launch: Launch, first_thread: int, axis: int, width: Const) -> Vector:
    linear = splat(first_thread, U32, width) + lane_numbers(U32, width)
    if launch.threads == launch.block_x:
        return splat(0, U32, width) if axis else linear
    per_row = splat(launch.block_x, U32, width)
    rows = DIVIDE.meaning(xp, linear, per_row)
    if axis == 0:
        return linear - rows * per_row
    per_layer = splat(launch.block_y, U32, width)
    layers = DIVIDE.meaning(xp, rows, per_layer)
    return rows - layers * per_layer if axis == 1 else layers


@inline
def uniform_special(m: Core, warp: Warp, which: int, width: Const) -> int:
    block = Block.at(m, warp.block)
    launch = Launch.at(m, block.launch)
    if which <= Special.BLOCK_Z:
        return peek(m, block.address + Block.OFFSETS["x"] + (which - Special.BLOCK_X) * WORD)
    if which <= Special.BLOCK_DIM_Z:
        return peek(m, launch.address + Launch.OFFSETS["block_x"] + (which - Special.BLOCK_DIM_X) * WORD)
    if which <= Special.GRID_DIM_Z:
        return peek(m, launch.address + Launch.OFFSETS["grid_x"] + (which - Special.GRID_DIM_X) * WORD)
    if which == Special.WARP:
        return warp.index
    if which == Special.SM:
        return block.sm
    if which == Special.WARP_SIZE:
        return width
    return launch.dynamic_shared if which == Special.DYNAMIC_SHARED_BYTES else launch.number


def special(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    if code.index <= Special.THREAD_Z:
        launch = Launch.at(m, Block.at(m, warp.block).launch)
        value = thread_index(launch, warp.index * width, code.index, width)
    elif code.index == Special.LANE:
        value = lane_numbers(U32, width)
    else:
        value = splat(uniform_special(m, warp, code.index, width), U32, width)
    write(m, frame + code.d, value, mask, width)
    return code.address + Code.SIZE


def clock(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    write(m, frame + code.d, splat(m.time, U64, width), mask, width)
    m.changes += not m.probing  # a loop that watches the clock is no hang
    return code.address + Code.SIZE


def active_mask(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    write(m, frame + code.d, splat(mask, U64, width), mask, width)
    return code.address + Code.SIZE
