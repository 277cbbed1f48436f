"""Calls, returns, and a thread's exit. A frame's first row has each lane's call instruction."""

from simtdbg.engine.core.barriers import open_barrier
from simtdbg.engine.core.branches import lanes_like_first
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.collectives import complete_collectives
from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.faults import end_run, report
from simtdbg.engine.core.groups import REGROUPED, part, regroup, remove
from simtdbg.engine.core.layout import (
    FRAME_ALIGNMENT,
    LANE_VALUES,
    LOCAL_OFFSET_BITS,
    MIX,
    NOWHERE,
    PROBE_REGISTERS,
    PROBE_STACK_BYTES,
)
from simtdbg.engine.core.pointers import allocation_of, running, start_of
from simtdbg.engine.core.records import Block, Code, Core, Flag, Group, Routine, Warp
from simtdbg.engine.core.rows import copy_row, read, read_lane, row_bytes, row_of, write
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, Const, count_lanes, inline, lowest, peek, splat, store_vector, wrap

# A call multiplies its group's context by `MIX`, and a return by its inverse.
UNMIX = wrap(pow(MIX, -1, 1 << 64))


def pass_value(m: Core, to: int, source: int, wide: int, mask: int, width: Const) -> None:
    if wide:
        copy_row(m, to, source, mask, 8, width)
    else:
        copy_row(m, to, source, mask, 4, width)


@inline
def local_place(group: Group) -> int:
    """What the next frame adds to its locals' pointers."""
    return group.stack_top // FRAME_ALIGNMENT << LOCAL_OFFSET_BITS


@inline
def move_into(warp: Warp, group: Group, routine: Routine, frame: int) -> None:
    group.frame = frame
    group.pc = routine.entry
    group.bystanders = routine.bystanders
    group.stack_top += routine.stack_bytes
    warp.registers_top = max(warp.registers_top, frame + routine.frame_bytes)


@inline
def deepen(group: Group, code: Code, routine: Routine) -> None:
    group.depth += 1
    group.context = wrap(group.context * MIX + code.address)
    group.stack_spent += routine.cost


@inline
def move_back(group: Group, caller: Code, routine: Routine) -> None:
    group.pc = caller.address + Code.SIZE
    group.bystanders = caller.scale
    group.depth -= 1
    group.context = wrap((group.context - caller.address) * UNMIX)
    group.stack_top -= routine.stack_bytes
    group.stack_spent -= routine.cost


@inline
def open_frame(m: Core, warp: Warp, group: Group, routine: Routine, frame: int, width: Const) -> None:
    place = local_place(group)
    for number in range(routine.local_count):
        entry = routine.local_table + 2 * WORD * number
        write(
            m,
            frame + peek(m, entry),
            splat(peek(m, entry + WORD) + place, Scalar.U64, width),
            group.mask,
            width,
        )
    move_into(warp, group, routine, frame)


@inline
def fits(m: Core, warp: Warp, code: Code, routine: Routine, width: Const) -> bool:
    group = running(m, warp)
    room = warp.stack_bytes + (PROBE_STACK_BYTES if m.probing else 0)
    on_stack = (group.stack_spent + routine.cost <= warp.stack_limit) & (
        group.stack_top + routine.stack_bytes <= room
    )
    in_registers = group.frame + code.offset + routine.frame_bytes <= warp.registers_end
    return on_stack & (in_registers | (code.flags & Flag.PROBE != 0))


def abandon(m: Core, warp: Warp, code: Code, kind: int, pointer: int, width: Const) -> int:
    """A call that cannot be made ends the run, or the probe."""
    end_run(m, warp)
    running(m, warp).pc = code.address
    fault = report(m, warp, code, kind, running(m, warp).mask, 0, width)
    fault.pointer = pointer
    fault.size = warp.stack_limit if kind == FaultKind.STACK_OVERFLOW else 0
    m.deadline = 0
    return REGROUPED


def enter(m: Core, warp: Warp, group: Group, code: Code, routine: Routine, width: Const) -> None:
    """The table has an operand and its width for each argument, then an operand for each result."""
    frame = PROBE_REGISTERS if code.flags & Flag.PROBE else group.frame + code.offset
    write(m, frame, splat(code.address, Scalar.U64, width), group.mask, width)
    for number in range(code.count):
        entry = code.table + 2 * WORD * number
        source = row_of(group.frame, peek(m, entry))
        pass_value(
            m, frame + (number + 1) * row_bytes(width), source, peek(m, entry + WORD), group.mask, width
        )
    open_frame(m, warp, group, routine, frame, width)
    deepen(group, code, routine)


@inline
def call(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    routine = Routine.at(m, code.d)
    if not fits(m, warp, code, routine, width):
        return abandon(m, warp, code, FaultKind.STACK_OVERFLOW, 0, width)
    enter(m, warp, running(m, warp), code, routine, width)
    warp.rejoin = NOWHERE
    return REGROUPED


def call_pointer(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, width)
    hooks.on_diverge(m, warp, mask, width)
    store_vector(m, LANE_VALUES, read(m, row_of(frame, code.a), Scalar.U64, width))
    for calling in range(2):  # no lane calls until every lane can
        rest = mask
        while rest:
            pointer = peek(m, LANE_VALUES + lowest(rest) * WORD)
            alike = lanes_like_first(m, LANE_VALUES, rest)
            rest &= ~alike
            target = allocation_of(m, pointer)
            routine = Routine.at(m, target.data)
            if calling:
                enter(m, warp, part(m, warp, running(m, warp), alike), code, routine, width)
            elif target.space != Space.CODE or pointer != start_of(pointer):
                return abandon(m, warp, code, FaultKind.OUT_OF_BOUNDS, pointer, width)
            elif routine.on_device != (width > 1):
                return abandon(m, warp, code, FaultKind.WRONG_SPACE, pointer, width)
            elif routine.signature != code.index:
                return abandon(m, warp, code, FaultKind.OUT_OF_BOUNDS, pointer, width)
            elif not fits(m, warp, code, routine, width):
                return abandon(m, warp, code, FaultKind.STACK_OVERFLOW, 0, width)
    regroup(m, warp)
    return REGROUPED


def exit_lanes(m: Core, warp: Warp, mask: int, width: Const) -> None:
    """Those that exit count for neither a barrier nor a mask."""
    block = Block.at(m, warp.block)
    running(m, warp).pc = 0  # it is stale by an amount that depends on how the run was sliced
    remove(m, warp, running(m, warp))
    hooks.on_exit(m, warp, mask)
    warp.live &= ~mask
    block.live -= count_lanes(mask)
    if width > 1 and warp.group_count:
        complete_collectives(m, warp, width)
    regroup(m, warp)
    if width > 1:
        open_barrier(m, block, width)


def leave(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    group = running(m, warp)
    if not group.depth:
        exit_lanes(m, warp, mask, width)
        return REGROUPED
    caller = Code.at(m, read_lane(m, frame, lowest(mask), 8, width))
    routine = Routine.at(m, code.d)
    group.frame = m.probe_frame if caller.flags & Flag.PROBE else frame - caller.offset
    for number in range(min(code.count, caller.size)):
        entry = code.table + 2 * WORD * number
        to = row_of(group.frame, peek(m, caller.table + (2 * caller.count + number) * WORD))
        pass_value(m, to, row_of(frame, peek(m, entry)), peek(m, entry + WORD), mask, width)
    move_back(group, caller, routine)
    if width > 1 and warp.group_count > 1:
        regroup(m, warp)
    return REGROUPED


def halt(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """Ends a probe."""
    remove(m, warp, running(m, warp))
    regroup(m, warp)
    return REGROUPED
