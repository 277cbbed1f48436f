"""Runs jumps, branches and switches, and makes a loop that only polls yield to other threads."""

from functools import partial

from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.execute.arithmetic import evaluate
from simtdbg.engine.core.state.groups import GROUPS_UPDATED, lanes_like_first, reconverge, running, split_off
from simtdbg.engine.core.state.layout import LANE_VALUES
from simtdbg.engine.core.state.records import Code, Core, Flag, Group, SliceEnd, State, Warp
from simtdbg.engine.core.state.registers import read_either, row_of
from simtdbg.ir.operations import COMPARISONS, OPERATIONS, Operation
from simtdbg.pynative.subset import WORD, Const, inline, lanes, lowest, mask_of, peek, poke

# A loop yields after a few iterations in which it polled and no memory changed, or after many in which it
# polled at all. Yielding sooner would break up warps in ordinary loops over atomics.
YIELD_SCORE = 256
IDLE_POLL_SCORE = 64


def loop_back(m: Core, warp: Warp, group: Group) -> None:
    """Scores one iteration of a polling loop, and ends the time slice once the score is high enough."""
    warp.polled = 0
    warp.spin_score += IDLE_POLL_SCORE if m.changes == warp.changes_at_poll else 1
    if warp.spin_score >= YIELD_SCORE and not m.evaluating:
        warp.spin_score = 0
        m.slice_end = SliceEnd.YIELDED
        m.deadline = 0
        if not m.lock_step:
            group.state = State.YIELDED


@inline
def send(m: Core, warp: Warp, code: Code, group: Group, target: int) -> None:
    """Moves a group to a branch's target."""
    group.pc = target
    if target <= code.address and warp.polled:
        loop_back(m, warp, group)


def send_all(m: Core, warp: Warp, code: Code, target: int) -> int:
    """Moves the running group to a branch's target, and chooses the group that runs next."""
    send(m, warp, code, running(m, warp), target)
    reconverge(m, warp)
    return GROUPS_UPDATED


@inline
def go(m: Core, warp: Warp, code: Code, target: int) -> int:
    """Returns the next pc after a branch that all active lanes take the same way."""
    if target <= code.address and warp.polled:
        return send_all(m, warp, code, target)
    return target


@inline
def jump(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    return go(m, warp, code, code.d)


def split(m: Core, warp: Warp, code: Code, taken: int, width: Const) -> int:
    """Divides the running group at a divergent branch."""
    group = running(m, warp)
    hooks.on_diverge(m, warp, group.mask, width)
    send(m, warp, code, split_off(m, warp, group, group.mask & ~taken), code.c)
    send(m, warp, code, group, code.d)
    reconverge(m, warp)
    return GROUPS_UPDATED


@inline
def lanes_where(m: Core, a: int, b: int, width: Const, operation: Operation) -> int:
    """Returns the lanes in which a comparison holds."""
    return mask_of(evaluate(m, a, b, 0, width, operation))


TESTS = tuple(operation for operation in OPERATIONS.values() if operation.name in COMPARISONS)
LANES_WHERE = tuple(partial(lanes_where, operation=test) for test in TESTS)


@inline
def branch(m: Core, warp: Warp, code: Code, frame: int, mask: int, test: int, width: Const) -> int:
    """Runs a conditional branch, whose comparison is `TESTS[test]`."""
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
    """Leaves each lane's target in the scratch values. The table has sorted pairs of a value and a target."""
    for lane in lanes(mask):
        value = read_either(m, row_of(frame, code.a), lane, code.flags & Flag.WIDE, width)
        low = 0
        high = code.count
        while low < high:
            middle = (low + high) >> 1
            if peek(m, code.table + 2 * WORD * middle) < value:
                low = middle + 1
            else:
                high = middle
        case = code.table + 2 * WORD * low
        matches = low < code.count and peek(m, case) == value
        poke(m, LANE_VALUES + lane * WORD, peek(m, case + WORD) if matches else code.d)


def switch(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, width)
    hooks.on_diverge(m, warp, mask, width)
    choose_cases(m, code, frame, mask, width)
    while mask:
        alike = lanes_like_first(m, LANE_VALUES, mask)
        send(
            m,
            warp,
            code,
            split_off(m, warp, running(m, warp), alike),
            peek(m, LANE_VALUES + lowest(mask) * WORD),
        )
        mask &= ~alike
    reconverge(m, warp)
    return GROUPS_UPDATED
