"""The arithmetic of `mma`, which multiplies matrices that are spread over a warp's lanes."""

from simtdbg.engine.core.state.layout import LANE_BYTES
from simtdbg.engine.core.state.records import Code, Flag, Worker
from simtdbg.engine.core.state.registers import plane, row_of, write
from simtdbg.engine.core.state.target import Target
from simtdbg.ir.intrinsics import MMA_DEPTH, MMA_LANES
from simtdbg.ir.operations import with_device_nan
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import inline, load_vector, peek, poke, splat, store_vector, xp

_QUAD = tuple(range(MMA_DEPTH))


@inline
def multiply_as(
    m: Worker,
    code: Code,
    frame: int,
    mask: int,
    left: int,
    right: int,
    step: int,
    scalar: Scalar,
    target: Target,
) -> None:
    size = scalar.size
    addends = row_of(frame, code.table) + plane(size, target.width)
    sums = m.lane_elements
    columns = m.lane_elements + LANE_BYTES  # B by rows, so that one vector serves the four lanes of a row
    for first in range(target.width // MMA_DEPTH):
        lane = first * MMA_DEPTH
        if lane % MMA_LANES == 0:
            for own in _QUAD:
                for k in _QUAD:
                    factor = peek(m, right + (lane + (2 * own + code.size) * MMA_DEPTH + k) * step, size)
                    poke(m, columns + (k * MMA_DEPTH + own) * size, factor, size)
        total = load_vector(m, addends + lane * size, scalar, MMA_DEPTH)
        for k in _QUAD:
            row = splat(peek(m, left + (lane + k) * step, size), scalar, MMA_DEPTH)
            total = xp.exact(
                "fma", row, load_vector(m, columns + k * MMA_DEPTH * size, scalar, MMA_DEPTH), total
            )
        store_vector(m, sums + lane * size, total)
    if size == 4:
        write(
            m,
            frame + code.d,
            with_device_nan(xp, load_vector(m, sums, scalar, target.width)),
            mask,
            target.width,
        )
    else:
        write(m, frame + code.d, load_vector(m, sums, scalar, target.width), mask, target.width)


def multiply(
    m: Worker, code: Code, frame: int, mask: int, left: int, right: int, step: int, target: Target
) -> None:
    """Gives these lanes their sums.

    The lanes' elements of A and B lie `step` bytes apart, from two addresses.
    """
    if code.flags & Flag.WIDE:
        multiply_as(m, code, frame, mask, left, right, step, Scalar.F64, target)
    else:
        multiply_as(m, code, frame, mask, left, right, step, Scalar.F32, target)
