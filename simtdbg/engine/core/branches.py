"""Jumps, branches and switches, and giving way in a loop that only polls."""

from functools import partial

from simtdbg.engine.core.arithmetic import evaluate
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.groups import REGROUPED, part, regroup
from simtdbg.engine.core.layout import LANE_VALUES
from simtdbg.engine.core.pointers import running
from simtdbg.engine.core.records import Code, Core, Flag, Group, State, TurnEnd, Warp
from simtdbg.engine.core.rows import read_either, row_of
from simtdbg.ir.operations import COMPARISONS, OPERATIONS, Operation
from simtdbg.pynative.subset import WORD, Const, bit, inline, lanes, lowest, mask_of, peek, poke

# A loop gives way after a few turns in which it polled and no memory changed, or after many in which it
# polled at all. Giving way sooner would break up warps in ordinary loops over atomics.
PATIENCE = 256
FRUITLESS = 64


def loop_back(m: Core, warp: Warp, group: Group) -> None:
    warp.polled = 0
    warp.impatience += FRUITLESS if m.changes == warp.changes_at_poll else 1
    if warp.impatience >= PATIENCE and not m.probing:
        warp.impatience = 0
        m.turn_over = TurnEnd.GAVE_WAY
        m.deadline = 0
        if not m.lock_step:
            group.state = State.YIELDED


@inline
def send(m: Core, warp: Warp, code: Code, group: Group, target: int) -> None:
    group.pc = target
    if target <= code.address and warp.polled:
        loop_back(m, warp, group)


def send_all(m: Core, warp: Warp, code: Code, target: int) -> int:
    send(m, warp, code, running(m, warp), target)
    regroup(m, warp)
    return REGROUPED


@inline
def go(m: Core, warp: Warp, code: Code, target: int) -> int:
    if target <= code.address and warp.polled:
        return send_all(m, warp, code, target)
    return target


@inline
def jump(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    return go(m, warp, code, code.d)


def split(m: Core, warp: Warp, code: Code, taken: int, width: Const) -> int:
    group = running(m, warp)
    hooks.on_diverge(m, warp, group.mask, width)
    send(m, warp, code, part(m, warp, group, group.mask & ~taken), code.c)
    send(m, warp, code, group, code.d)
    regroup(m, warp)
    return REGROUPED


@inline
def lanes_where(m: Core, a: int, b: int, width: Const, operation: Operation) -> int:
    return mask_of(evaluate(m, a, b, 0, width, operation))


TESTS = tuple(operation for operation in OPERATIONS.values() if operation.name in COMPARISONS)
LANES_WHERE = tuple(partial(lanes_where, operation=test) for test in TESTS)


@inline
def branch(m: Core, warp: Warp, code: Code, frame: int, mask: int, test: int, width: Const) -> int:
    a = row_of(frame, code.a)
    b = row_of(frame, code.b)
    hooks.on_operands(m, warp, code, frame, a, b, b, mask, width)
    taken = mask & LANES_WHERE[test](m, a, b, width)
    if taken == mask:
        return go(m, warp, code, code.d)
    if width == 1 or not taken:
        return go(m, warp, code, code.c)
    return split(m, warp, code, taken, width)


def choose_cases(m: Core, code: Code, frame: int, mask: int, width: Const) -> None:
    """Leaves each lane's target in the scratch values. The table has values and targets, in rising order."""
    for lane in lanes(mask):
        value = read_either(m, row_of(frame, code.a), lane, code.flags & Flag.WIDE, width)
        low = 0
        high = code.count
        while low < high:
            middle = low + high >> 1
            if peek(m, code.table + 2 * WORD * middle) < value:
                low = middle + 1
            else:
                high = middle
        case = code.table + 2 * WORD * low
        matches = low < code.count and peek(m, case) == value
        poke(m, LANE_VALUES + lane * WORD, peek(m, case + WORD) if matches else code.d)


def lanes_like_first(m: Core, array: int, mask: int) -> int:
    """Those whose word in a scratch array equals the lowest lane's."""
    first = peek(m, array + lowest(mask) * WORD)
    alike = 0
    for lane in lanes(mask):
        alike |= bit(lane) if peek(m, array + lane * WORD) == first else 0
    return alike


def switch(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, width)
    hooks.on_diverge(m, warp, mask, width)
    choose_cases(m, code, frame, mask, width)
    while mask:
        alike = lanes_like_first(m, LANE_VALUES, mask)
        send(
            m, warp, code, part(m, warp, running(m, warp), alike), peek(m, LANE_VALUES + lowest(mask) * WORD)
        )
        mask &= ~alike
    regroup(m, warp)
    return REGROUPED
