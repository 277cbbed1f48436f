"""Block barriers. They count threads; in lock-step, one group arrives for its whole warp."""

from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.faults import report, use, user_site
from simtdbg.engine.core.groups import REGROUPED, group_at, regroup
from simtdbg.engine.core.hangs import watch_block
from simtdbg.engine.core.order import sync_block
from simtdbg.engine.core.pointers import running
from simtdbg.engine.core.records import Block, Code, Core, Flag, Launch, State, TurnEnd, Warp
from simtdbg.engine.core.rows import read, row_of, write
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import Const, count_lanes, lowest, mask_of, splat


def open_barrier(m: Core, block: Block, width: Const) -> None:
    """If every thread that has not exited is there."""
    if not block.arrived or block.arrived < block.live:
        return
    launch = Launch.at(m, block.launch)
    for index in range(launch.warps):
        warp = Warp.at(m, block.storage + index * launch.warp_bytes)
        for number in range(warp.group_count):
            group = group_at(m, warp, number)
            if group.state == State.AT_BARRIER:
                code = Code.at(m, group.pc)
                if code.count:
                    write(m, group.frame + code.d, splat(block.votes, Scalar.U32, width), group.mask, width)
                group.state = State.READY
                group.pc += Code.SIZE
        regroup(m, warp)
        warp.quiet_looks = 0
    block.arrived = 0
    block.votes = 0
    block.barriers_opened += 1
    if m.checks:
        sync_block(m, block, width)
    watch_block(m, block, width)


def report_divergence(
    m: Core, warp: Warp, code: Code, mask: int, site: int, thread: int, width: Const
) -> None:
    fault = report(m, warp, code, FaultKind.BARRIER_DIVERGENCE, mask, 0, width)
    fault.other_site = site
    fault.other_block = Block.at(m, warp.block).linear
    fault.other_thread = thread


def lanes_beyond(m: Core, warp: Warp, code: Code) -> int:
    """Those that have gone past this barrier, other than straight to the end of its function."""
    beyond = 0
    for number in range(1, warp.group_count):
        group = group_at(m, warp, number)
        ahead = group.context == running(m, warp).context and group.pc > code.address
        beyond |= group.mask if ahead and not Code.at(m, group.pc).flags & Flag.RETURN else 0
    return beyond


def check_arrival(m: Core, warp: Warp, code: Code, mask: int, width: Const) -> None:
    block = Block.at(m, warp.block)
    context = running(m, warp).context
    if not block.arrived:
        block.barrier_pc = code.address
        block.barrier_context = context
        block.barrier_site = user_site(m, warp, code, width)
        block.barrier_thread = warp.index * width + lowest(mask)
    elif block.barrier_pc != code.address or block.barrier_context != context:
        report_divergence(m, warp, code, mask, block.barrier_site, block.barrier_thread, width)
        return
    if not m.lock_step:
        warp.missed_barrier = warp.missed_barrier & ~mask | lanes_beyond(m, warp, code)
        warp.missed_at = user_site(m, warp, code, width) if warp.group_count > 1 else warp.missed_at
    else:
        # Lanes that were left out of a barrier were on their way to exit, unless they come to a later one.
        if mask & warp.missed_barrier:
            passed = warp.index * width + lowest(~warp.missed_barrier)
            report_divergence(m, warp, code, mask & warp.missed_barrier, warp.missed_at, passed, width)
            warp.missed_barrier = 0
        elif mask != warp.live:
            warp.missed_barrier = warp.live & ~mask
            warp.missed_at = user_site(m, warp, code, width)


def barrier(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    if m.probing:
        report(m, warp, code, FaultKind.SIDE_EFFECT, mask, 0, width)
        return code.address + Code.SIZE
    block = Block.at(m, warp.block)
    if m.checks:
        check_arrival(m, warp, code, mask, width)
    if code.count:
        use(m, warp, code, row_of(frame, code.a), mask, width)
        block.votes += count_lanes(mask & mask_of(read(m, row_of(frame, code.a), Scalar.U32, width) != 0))
    group = running(m, warp)
    group.pc = code.address
    group.state = State.AT_BARRIER
    if m.lock_step:
        warp.ready = 0
        block.arrived += count_lanes(warp.live)
    else:
        regroup(m, warp)
        block.arrived += count_lanes(mask)
    if not warp.ready:  # even if it is the last to arrive, the other warps go first
        m.turn_over = TurnEnd.BARRIER
        m.deadline = 0
    open_barrier(m, block, width)
    return REGROUPED
