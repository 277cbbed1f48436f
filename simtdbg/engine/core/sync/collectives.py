"""Runs shuffles, votes and `__syncwarp`.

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
from simtdbg.engine.core.state.layout import (
    LANE_MEMBERS,
    LANE_OPCODES,
    LANE_ORIGINS,
    LANE_SOURCES,
    LANE_VALUES,
)
from simtdbg.engine.core.state.records import Code, Core, Flag, State, Warp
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
    xp,
)

S32 = Scalar.S32


class Collective(IntEnum):
    """The operation, in `Code.index`.

    `a` is the mask, `b` the value, `c` a shuffle's lane and `table` its width.
    """

    SYNC_WARP = 0
    BALLOT = auto()
    MATCH = auto()
    SHUFFLE = auto()
    SHUFFLE_UP = auto()
    SHUFFLE_DOWN = auto()
    SHUFFLE_XOR = auto()


@inline
def members_of(m: Core, lane: int) -> int:
    """Returns the mask that a lane has named."""
    return peek(m, LANE_MEMBERS + lane * WORD)


@inline
def value_of(m: Core, lane: int) -> int:
    return peek(m, LANE_VALUES + lane * WORD)


def offer(m: Core, code: Code, frame: int, mask: int, width: Const) -> None:
    """Puts these lanes' operands in the scratch arrays."""
    values = row_of(frame, code.b)
    for lane in lanes(mask):
        members = read_lane(m, row_of(frame, code.a), lane, 8, width) & all_lanes(width)
        poke(m, LANE_MEMBERS + lane * WORD, members)
        poke(m, LANE_OPCODES + lane * WORD, code.index)
        poke(m, LANE_VALUES + lane * WORD, read_either(m, values, lane, code.flags & Flag.WIDE, width))
        poke(
            m,
            LANE_ORIGINS + lane * WORD,
            origin_of(m, values, lane, width) if (peek(m, values) >> lane) & 1 else 0,
        )


@inline
def shuffle_sources(m: Core, code: Code, frame: int, width: Const) -> Vector:
    """Returns the lane that each lane reads from, as PTX defines `shfl`."""
    own = lane_numbers(S32, width)
    fixed = (width - read(m, row_of(frame, code.table), S32, width)) & (width - 1)
    selector = read(m, row_of(frame, code.c), S32, width) & (width - 1)
    first = own & fixed
    if code.index == Collective.SHUFFLE:
        return first | (selector & ~fixed)
    if code.index == Collective.SHUFFLE_UP:
        return xp.where(own - selector >= first, own - selector, own)
    source = own + selector if code.index == Collective.SHUFFLE_DOWN else own ^ selector
    return xp.where(source <= (first | ((width - 1) & ~fixed)), source, own)


def shuffle(m: Core, code: Code, frame: int, mask: int, present: int, width: Const) -> None:
    """Gives these lanes their shuffled values. One from a lane that takes no part is undefined."""
    row = frame + code.d
    store_vector(m, LANE_SOURCES, xp.cast(shuffle_sources(m, code, frame, width), Scalar.S64))
    for lane in lanes(mask):
        source = peek(m, LANE_SOURCES + lane * WORD)
        took_part = (((present & members_of(m, lane)) | bit(lane)) >> source) & 1
        write_either(
            m, row, lane, value_of(m, source) if (present >> source) & 1 else 0, code.flags & Flag.WIDE, width
        )
        origin = peek(m, LANE_ORIGINS + source * WORD) if took_part else -code.address
        if origin:
            hooks.on_undefined_register(m, row, bit(lane), origin, width)


def deliver(m: Core, code: Code, frame: int, mask: int, present: int, width: Const) -> None:
    """Gives these lanes their results. `present` are the lanes whose operands are in the scratch arrays."""
    if code.index == Collective.SYNC_WARP:
        return
    define(m, frame + code.d, mask)
    if code.index >= Collective.SHUFFLE:
        shuffle(m, code, frame, mask, present, width)
        return
    votes = 0
    for lane in lanes(present):
        votes |= bit(lane) if value_of(m, lane) else 0
    for lane in lanes(mask):
        if code.index == Collective.MATCH:
            votes = 0
            for other in lanes(present):
                votes |= bit(other) if value_of(m, other) == value_of(m, lane) else 0
        write_lane(m, frame + code.d, lane, votes & members_of(m, lane), 8, width)


def order_lanes(m: Core, warp: Warp, done: int, width: Const) -> None:
    """Tells the checkers of each set of these lanes that has completed a `__syncwarp`."""
    while done and m.checks and not m.evaluating:
        alike = lanes_like_first(m, LANE_OPCODES, lanes_like_first(m, LANE_MEMBERS, done))
        if peek(m, LANE_OPCODES + lowest(done) * WORD) == Collective.SYNC_WARP:
            hooks.on_warp_sync(m, warp, alike, width)
        done &= ~alike


def complete_collectives(m: Core, warp: Warp, width: Const) -> None:
    """Completes each waiting call whose named lanes have all arrived or exited."""
    waiting = 0
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.state == State.AT_COLLECTIVE:
            offer(m, Code.at(m, group.pc), group.frame, group.mask, width)
            waiting |= group.mask
    done = 0
    rest = waiting
    while rest:
        alike = lanes_like_first(m, LANE_OPCODES, lanes_like_first(m, LANE_MEMBERS, rest))
        done |= 0 if members_of(m, lowest(rest)) & warp.live & ~alike else alike
        rest &= ~alike
    if waiting and waiting == warp.live and not done and is_one_place(m, warp):
        done = waiting  # the masks disagree, but every lane is here, so a GPU would not wait
    for number in range(warp.group_count):
        group = group_at(m, warp, number)
        if group.mask & done:
            group = split_off(m, warp, group, group.mask & done)
            deliver(m, Code.at(m, group.pc), group.frame, group.mask, done, width)
            group.state = State.READY
            group.pc += Code.SIZE
    order_lanes(m, warp, done, width)


def is_one_place(m: Core, warp: Warp) -> bool:
    """Returns whether all of a warp's groups have the same pc."""
    number = 1
    while number < warp.group_count and group_at(m, warp, number).pc == running(m, warp).pc:
        number += 1
    return number == warp.group_count


def exchange_among_all(m: Core, warp: Warp, code: Code, frame: int, width: Const) -> bool:
    """Runs the usual case, where the whole warp is here and names itself.

    Returns False for what it cannot do.
    """
    values = row_of(frame, code.b)
    everyone = all_lanes(width)
    if code.index == Collective.SYNC_WARP:
        hooks.on_warp_sync(m, warp, everyone, width)
    elif code.index == Collective.MATCH or code.flags & Flag.WIDE or peek(m, values) & everyone:
        return False
    elif code.index == Collective.BALLOT:
        votes = mask_of(read(m, values, S32, width) != 0)
        write(m, frame + code.d, splat(votes, Scalar.U64, width), everyone, width)
    else:
        store_vector(m, LANE_VALUES, xp.cast(shuffle_sources(m, code, frame, width) << 2, Scalar.S64))
        write(
            m,
            frame + code.d,
            gather(m, LANE_VALUES, values + plane(4, width), 0, S32, width),
            everyone,
            width,
        )
    return True


def collective(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, width)
    if code.index >= Collective.SHUFFLE:
        hooks.on_use(m, warp, code, row_of(frame, code.c), mask, width)
    elif code.index != Collective.SYNC_WARP:
        hooks.on_use(m, warp, code, row_of(frame, code.b), mask, width)
    members = read(m, row_of(frame, code.a), Scalar.U64, width)
    if width > 1 and mask == all_lanes(width) and m.fast_paths and not m.evaluating:
        whole = splat(all_lanes(width), Scalar.U64, width)
        if not mask_of((members & whole) != whole) and exchange_among_all(m, warp, code, frame, width):
            return code.address + Code.SIZE
    hooks.on_collective(m, warp, code, frame, mask, width)
    elsewhere = mask & mask_of((members & splat(warp.live & ~mask, Scalar.U64, width)) != 0)
    if not elsewhere or m.lock_step or m.evaluating:
        offer(m, code, frame, mask, width)
        deliver(m, code, frame, mask, mask, width)
        if code.index == Collective.SYNC_WARP:
            order_lanes(m, warp, mask, width)
        return code.address + Code.SIZE
    running(m, warp).pc = code.address
    running(m, warp).state = State.AT_COLLECTIVE
    complete_collectives(m, warp, width)
    reconverge(m, warp)
    return GROUPS_UPDATED
