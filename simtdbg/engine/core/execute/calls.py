"""Runs calls, returns and a thread's exit. A frame's first row holds each lane's call instruction."""

from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.execute.frames import deepen, move_back, open_frame
from simtdbg.engine.core.memory.mapping import run_short
from simtdbg.engine.core.memory.pointers import allocation_of, start_of
from simtdbg.engine.core.reporting import end_run, report
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.groups import (
    GROUPS_UPDATED,
    HELD,
    lanes_like_first,
    reconverge,
    remove,
    running,
    split_off,
)
from simtdbg.engine.core.state.layout import (
    EVALUATION_REGISTERS,
    EVALUATION_STACK_BYTES,
    NOWHERE,
)
from simtdbg.engine.core.state.records import (
    Block,
    Code,
    Flag,
    FunctionDescriptor,
    Group,
    Shortage,
    Warp,
    Worker,
)
from simtdbg.engine.core.state.registers import copy_row, read, read_lane, row_bytes, row_of, write
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.sync.barriers import open_barrier
from simtdbg.engine.core.sync.cluster_barriers import leave_cluster
from simtdbg.engine.core.sync.collectives import complete_collectives
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, count_lanes, inline, lowest, peek, splat, store_vector


def pass_value(m: Worker, to: int, source: int, wide: int, mask: int, target: Target) -> None:
    """Copies an argument or a result from one row to another."""
    if wide:
        copy_row(m, to, source, mask, 8, target.width)
    else:
        copy_row(m, to, source, mask, 4, target.width)


@inline
def fits(m: Worker, warp: Warp, code: Code, descriptor: FunctionDescriptor, target: Target) -> bool:
    """Returns whether the stack and the registers have room for a call."""
    group = running(m, warp)
    room = warp.stack_bytes + (EVALUATION_STACK_BYTES if m.evaluating else 0)
    on_stack = (group.stack_spent + descriptor.cost <= warp.stack_limit) & (
        group.stack_top + descriptor.stack_bytes <= room
    )
    in_registers = group.frame + code.offset + descriptor.frame_bytes <= warp.registers_end
    return on_stack & (in_registers | ((code.flags & Flag.EVALUATION) != 0))


def abandon(m: Worker, warp: Warp, code: Code, kind: int, pointer: int, target: Target) -> int:
    """Reports a call that cannot be made, which ends the run or the expression."""
    end_run(m, warp)
    running(m, warp).pc = code.address
    fault = report(m, warp, code, kind, running(m, warp).mask, 0, target)
    fault.pointer = pointer
    fault.size = warp.stack_limit if kind == FaultKind.STACK_OVERFLOW else 0
    m.deadline = 0
    return GROUPS_UPDATED


def overflow(m: Worker, warp: Warp, code: Code, descriptor: FunctionDescriptor, target: Target) -> int:
    """Handles a call that does not fit. Host threads but the main one have less room than real ones."""
    if warp.first_place and running(m, warp).stack_spent + descriptor.cost <= warp.stack_limit:
        run_short(m, Shortage.THREAD_STACK)
        return HELD
    return abandon(m, warp, code, FaultKind.STACK_OVERFLOW, 0, target)


def enter(
    m: Worker, warp: Warp, group: Group, code: Code, descriptor: FunctionDescriptor, target: Target
) -> None:
    """Makes a call.

    Its table has an operand and its width for each argument, then an operand for each result.
    """
    frame = EVALUATION_REGISTERS if code.flags & Flag.EVALUATION else group.frame + code.offset
    write(m, frame, splat(code.address, Scalar.U64, target.width), group.mask, target.width)
    for number in range(code.count):
        entry = code.table + 2 * WORD * number
        source = row_of(group.frame, peek(m, entry))
        pass_value(
            m,
            frame + (number + 1) * row_bytes(target.width),
            source,
            peek(m, entry + WORD),
            group.mask,
            target,
        )
    open_frame(m, warp, group, descriptor, frame, target)
    deepen(group, code, descriptor)


@inline
def call(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    descriptor = FunctionDescriptor.at(m, code.d)
    if not code.was_run:  # a needless store would take the cache line from the other workers
        code.was_run = 1
    if not fits(m, warp, code, descriptor, target):
        return overflow(m, warp, code, descriptor, target)
    enter(m, warp, running(m, warp), code, descriptor, target)
    warp.reconverge_pc = NOWHERE
    return GROUPS_UPDATED


def call_pointer(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    """Runs an indirect call, which splits the group if its lanes have different targets."""
    hooks.on_use(m, warp, code, row_of(frame, code.a), mask, target)
    hooks.on_diverge(m, warp, mask, target)
    store_vector(m, m.lane_values, read(m, row_of(frame, code.a), Scalar.U64, target.width))
    for calling in range(2):  # no lane calls until every lane can
        rest = mask
        while rest:
            pointer = peek(m, m.lane_values + lowest(rest) * WORD)
            alike = lanes_like_first(m, m.lane_values, rest)
            rest &= ~alike
            callee = allocation_of(m, pointer)
            descriptor = FunctionDescriptor.at(m, callee.data)
            if calling:
                enter(m, warp, split_off(m, warp, running(m, warp), alike), code, descriptor, target)
            elif callee.space != Space.CODE or pointer != start_of(pointer):
                return abandon(m, warp, code, FaultKind.OUT_OF_BOUNDS, pointer, target)
            elif descriptor.on_device != target.on_device:
                return abandon(m, warp, code, FaultKind.WRONG_SPACE, pointer, target)
            elif descriptor.signature != code.index:
                return abandon(m, warp, code, FaultKind.OUT_OF_BOUNDS, pointer, target)
            elif not fits(m, warp, code, descriptor, target):
                return overflow(m, warp, code, descriptor, target)
    reconverge(m, warp)
    return GROUPS_UPDATED


@inline
def exit_lanes(m: Worker, warp: Warp, mask: int, target: Target) -> None:
    """Ends these threads. Barriers and `*_sync` calls no longer wait for them."""
    block = Block.at(m, warp.block)
    running(m, warp).pc = 0  # it would otherwise depend on how the run was divided
    remove(m, warp, running(m, warp))
    hooks.on_exit(m, warp, mask)
    warp.live &= ~mask
    block.live -= count_lanes(mask)
    if target.width > 1 and warp.group_count:
        complete_collectives(m, warp, target)
    reconverge(m, warp)
    if target.on_device:
        open_barrier(m, block, target)
        if block.cluster:
            leave_cluster(m, warp, mask, target)


def leave(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    """Runs a return."""
    group = running(m, warp)
    if not group.depth:
        exit_lanes(m, warp, mask, target)
        return GROUPS_UPDATED
    caller = Code.at(m, read_lane(m, frame, lowest(mask), 8, target.width))
    descriptor = FunctionDescriptor.at(m, code.d)
    group.frame = m.evaluation_frame if caller.flags & Flag.EVALUATION else frame - caller.offset
    for number in range(min(code.count, caller.size)):
        entry = code.table + 2 * WORD * number
        to = row_of(group.frame, peek(m, caller.table + (2 * caller.count + number) * WORD))
        pass_value(m, to, row_of(frame, peek(m, entry)), peek(m, entry + WORD), mask, target)
    move_back(warp, group, caller, descriptor)
    if target.width > 1 and warp.group_count > 1:
        reconverge(m, warp)
    return GROUPS_UPDATED


def halt(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    """Ends a debugger expression."""
    remove(m, warp, running(m, warp))
    reconverge(m, warp)
    return GROUPS_UPDATED
