"""Runs shuffles, votes, matrix products and `__syncwarp`.

Lanes wait for each other across branches, and pair by operation and mask.
"""

from enum import IntEnum, auto

from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.state.groups import (
    GROUPS_UPDATED,
    group_at,
    lanes_like_first,
    reconverge,
    running,
    split_off,
)
from simtdbg.engine.core.state.records import Code, Flag, State, Warp, Worker
from simtdbg.engine.core.state.registers import (
    all_lanes,
    define,
    origin_of,
    plane,
    read,
    read_either,
    read_lane,
    row_of,
    write,
    write_either,
    write_lane,
)
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.sync.matrices import multiply
from simtdbg.ir.intrinsics import MMA_LANES
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Const,
    Vector,
    bit,
    gather,
    inline,
    lane_numbers,
    lanes,
    lowest,
    mask_of,
    peek,
    poke,
    splat,
    store_vector,
    wrap,
    xp,
)

S32 = Scalar.S32


class Collective(IntEnum):
    """The operation, in `Code.index`.

    `a` is the mask, `b` the value, `c` a shuffle's lane and `table` its width. An `mma` has A in
    `b`, B in `c`, C in `table`, and in `size` whether its columns are the odd ones.
    """

    SYNC_WARP = 0
    BALLOT = auto()
    MATCH = auto()
    MMA = auto()
    SHUFFLE = auto()
    SHUFFLE_UP = auto()
    SHUFFLE_DOWN = auto()
    SHUFFLE_XOR = auto()


@inline
def members_of(m: Worker, lane: int) -> int:
    """Returns the mask that a lane has named."""
    return peek(m, m.lane_members + lane * WORD)


@inline
def value_of(m: Worker, lane: int) -> int:
    return peek(m, m.lane_values + lane * WORD)


def offer(m: Worker, code: Code, frame: int, mask: int, target: Target) -> None:
    """Puts these lanes' operands in the scratch arrays."""
    values = row_of(frame, code.b)
    for lane in lanes(mask):
        members = read_lane(m, row_of(frame, code.a), lane, 8, target.width) & all_lanes(target.width)
        poke(m, m.lane_members + lane * WORD, members)
        poke(m, m.lane_opcodes + lane * WORD, code.index)
        poke(
            m, m.lane_values + lane * WORD, read_either(m, values, lane, code.flags & Flag.WIDE, target.width)
        )
        if code.index == Collective.MMA:
            factor = read_either(m, row_of(frame, code.c), lane, code.flags & Flag.WIDE, target.width)
            poke(m, m.lane_offsets + lane * WORD, factor)
        poke(
            m,
            m.lane_origins + lane * WORD,
            origin_of(m, values, lane, target.width) if (peek(m, values) >> lane) & 1 else 0,
        )


@inline
def source_lanes(kind: int, selector: Vector, group_size: Vector, width: Const) -> Vector:
    """Returns the lane that each lane reads from, as PTX defines `shfl`."""
    own = lane_numbers(S32, width)
    fixed = (width - group_size) & (width - 1)
    distance = selector & (width - 1)
    first = own & fixed
    if kind == Collective.SHUFFLE:
        return first | (distance & ~fixed)
    if kind == Collective.SHUFFLE_UP:
        return xp.where(own - distance >= first, own - distance, own)
    source = own + distance if kind == Collective.SHUFFLE_DOWN else own ^ distance
    return xp.where(source <= (first | ((width - 1) & ~fixed)), source, own)


@inline
def shuffle_sources(m: Worker, code: Code, frame: int, target: Target) -> Vector:
    selector = read(m, row_of(frame, code.c), S32, target.width)
    return source_lanes(
        code.index, selector, read(m, row_of(frame, code.table), S32, target.width), target.width
    )


def shuffle(m: Worker, code: Code, frame: int, mask: int, present: int, target: Target) -> None:
    """Gives these lanes their shuffled values. One from a lane that takes no part is undefined."""
    row = frame + code.d
    store_vector(m, m.lane_sources, xp.cast(shuffle_sources(m, code, frame, target), Scalar.S64))
    for lane in lanes(mask):
        source = peek(m, m.lane_sources + lane * WORD)
        took_part = (((present & members_of(m, lane)) | bit(lane)) >> source) & 1
        write_either(
            m,
            row,
            lane,
            value_of(m, source) if (present >> source) & 1 else 0,
            code.flags & Flag.WIDE,
            target.width,
        )
        origin = peek(m, m.lane_origins + source * WORD) if took_part else -code.address
        if origin:
            hooks.on_undefined_register(m, row, bit(lane), origin, target)


def multiply_offered(
    m: Worker, warp: Warp, code: Code, frame: int, mask: int, present: int, target: Target
) -> None:
    """Gives these lanes the sums of an `mma`. Using a lane that takes no part is a fault, as in a shuffle."""
    lacking = 0
    for lane in lanes(all_lanes(target.width) & ~present):
        poke(m, m.lane_values + lane * WORD, 0)
        poke(m, m.lane_offsets + lane * WORD, 0)
        lacking |= wrap(all_lanes(MMA_LANES) << (lane & -MMA_LANES)) & mask
    multiply(m, code, frame, mask, m.lane_values, m.lane_offsets, WORD, target)
    if lacking:
        hooks.on_undefined_register(m, frame + code.d, lacking, -code.address, target)
        hooks.on_use(m, warp, code, frame + code.d, lacking, target)
        define(m, frame + code.d, lacking)


def deliver(m: Worker, warp: Warp, code: Code, frame: int, mask: int, present: int, target: Target) -> None:
    """Gives these lanes their results. `present` are the lanes whose operands are in the scratch arrays."""
    if code.index == Collective.SYNC_WARP:
        return
    if code.index == Collective.MMA:
        multiply_offered(m, warp, code, frame, mask, present, target)
        return
    define(m, frame + code.d, mask)
    if code.index >= Collective.SHUFFLE:
        shuffle(m, code, frame, mask, present, target)
        return
    votes = 0
    for lane in lanes(present):
        votes |= bit(lane) if value_of(m, lane) else 0
    for lane in lanes(mask):
        if code.index == Collective.MATCH:
            votes = 0
            for other in lanes(present):
                votes |= bit(other) if value_of(m, other) == value_of(m, lane) else 0
        write_lane(m, frame + code.d, lane, votes & members_of(m, lane), 8, target.width)


def order_lanes(m: Worker, warp: Warp, done: int, target: Target) -> None:
    """Tells the checkers of each set of these lanes that has completed a `__syncwarp`."""
    while done and m.config.checks and not m.evaluating:
        alike = lanes_like_first(m, m.lane_opcodes, lanes_like_first(m, m.lane_members, done))
        if peek(m, m.lane_opcodes + lowest(done) * WORD) == Collective.SYNC_WARP:
            hooks.on_warp_sync(m, warp, alike, target)
        done &= ~alike


def complete_collectives(m: Worker, warp: Warp, target: Target) -> None:
    """Completes each waiting call whose named lanes have all arrived or exited."""
    waiting = 0
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.state == State.AT_COLLECTIVE:
            offer(m, Code.at(m, group.pc), group.frame, group.mask, target)
            waiting |= group.mask
    done = 0
    rest = waiting
    while rest:
        alike = lanes_like_first(m, m.lane_opcodes, lanes_like_first(m, m.lane_members, rest))
        done |= 0 if members_of(m, lowest(rest)) & warp.live & ~alike else alike
        rest &= ~alike
    if waiting and waiting == warp.live and not done and is_one_place(m, warp):
        done = waiting  # the masks disagree, but every lane is here, so a GPU would not wait
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.mask & done:
            group = split_off(m, warp, group, group.mask & done)
            deliver(m, warp, Code.at(m, group.pc), group.frame, group.mask, done, target)
            group.state = State.READY
            group.pc += Code.SIZE
    order_lanes(m, warp, done, target)


def is_one_place(m: Worker, warp: Warp) -> bool:
    """Returns whether all of a warp's groups have the same pc."""
    number = 1
    while number < warp.group_count and group_at(m, warp, number).pc == running(m, warp).pc:
        number += 1
    return number == warp.group_count


def exchange_among_all(m: Worker, warp: Warp, code: Code, frame: int, target: Target) -> bool:
    """Runs the usual case, where the whole warp is here and names itself.

    Returns False for what it cannot do.
    """
    values = row_of(frame, code.b)
    everyone = all_lanes(target.width)
    if code.index == Collective.SYNC_WARP:
        hooks.on_warp_sync(m, warp, everyone, target)
    elif code.index == Collective.MMA:
        size = 8 if code.flags & Flag.WIDE else 4
        start = plane(8, target.width) if size == 8 else plane(4, target.width)
        multiply(m, code, frame, everyone, values + start, row_of(frame, code.c) + start, size, target)
    elif code.index == Collective.MATCH or code.flags & Flag.WIDE or peek(m, values) & everyone:
        return False
    elif code.index == Collective.BALLOT:
        votes = mask_of(read(m, values, S32, target.width) != 0)
        write(m, frame + code.d, splat(votes, Scalar.U64, target.width), everyone, target.width)
    else:
        store_vector(m, m.lane_values, xp.cast(shuffle_sources(m, code, frame, target) << 2, Scalar.S64))
        write(
            m,
            frame + code.d,
            gather(m, m.lane_values, values + plane(4, target.width), 0, S32, target.width),
            everyone,
            target.width,
        )
    return True


def collective(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, target)
    if code.index >= Collective.SHUFFLE:
        hooks.on_use(m, warp, code, row_of(frame, code.c), mask, target)
    elif code.index != Collective.SYNC_WARP:
        hooks.on_use(m, warp, code, row_of(frame, code.b), mask, target)
    if code.index == Collective.MMA:
        hooks.on_use(m, warp, code, row_of(frame, code.c), mask, target)
        hooks.on_use(m, warp, code, row_of(frame, code.table), mask, target)
    members = read(m, row_of(frame, code.a), Scalar.U64, target.width)
    if target.width > 1 and mask == all_lanes(target.width) and m.config.fast_paths and not m.evaluating:
        whole = splat(all_lanes(target.width), Scalar.U64, target.width)
        if not mask_of((members & whole) != whole) and exchange_among_all(m, warp, code, frame, target):
            return code.address + Code.SIZE
    hooks.on_collective(m, warp, code, frame, mask, target)
    elsewhere = mask & mask_of((members & splat(warp.live & ~mask, Scalar.U64, target.width)) != 0)
    if not elsewhere or m.config.lock_step or m.evaluating:
        offer(m, code, frame, mask, target)
        deliver(m, warp, code, frame, mask, mask, target)
        if code.index == Collective.SYNC_WARP:
            order_lanes(m, warp, mask, target)
        return code.address + Code.SIZE
    running(m, warp).pc = code.address
    running(m, warp).state = State.AT_COLLECTIVE
    complete_collectives(m, warp, target)
    reconverge(m, warp)
    return GROUPS_UPDATED
