"""Reports threads of one block that wait at different barriers, and notes lanes that skip one and exit."""

from simtdbg.engine.core.reporting import report, user_site
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.groups import group_at, running
from simtdbg.engine.core.state.records import Block, Code, Flag, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import inline, lowest


def report_divergence(
    m: Worker, warp: Warp, code: Code, mask: int, site: int, thread: int, target: Target
) -> None:
    """Reports that these lanes are at another barrier than the thread that waits at `site`."""
    fault = report(m, warp, code, FaultKind.BARRIER_DIVERGENCE, mask, 0, target)
    fault.other_site = site
    fault.other_block = Block.at(m, warp.block).linear
    fault.other_thread = thread


def lanes_beyond(m: Worker, warp: Warp, code: Code) -> int:
    """Returns the lanes that have gone past this barrier, other than straight to the end of its function."""
    beyond = 0
    for number in range(1, warp.group_count):
        group = group_at(m, warp, number)
        ahead = group.context == running(m, warp).context and group.pc > code.address
        beyond |= group.mask if ahead and not Code.at(m, group.pc).flags & Flag.RETURN else 0
    return beyond


def check_arrival(m: Worker, warp: Warp, code: Code, mask: int, target: Target) -> None:
    """Compares this barrier with the one that the block's first thread to arrive is at."""
    block = Block.at(m, warp.block)
    context = running(m, warp).context
    if not block.arrived:
        block.barrier_pc = code.address
        block.barrier_context = context
        block.barrier_site = user_site(m, warp, code, target)
        block.barrier_thread = warp.index * target.width + lowest(mask)
    elif block.barrier_pc != code.address or block.barrier_context != context:
        report_divergence(m, warp, code, mask, block.barrier_site, block.barrier_thread, target)
        return
    if not m.config.lock_step:
        warp.missed_barrier = (warp.missed_barrier & ~mask) | lanes_beyond(m, warp, code)
        warp.missed_at = user_site(m, warp, code, target) if warp.group_count > 1 else warp.missed_at
    else:
        # Lanes that were left out of a barrier were on their way to exit, unless they come to a later one.
        if mask & warp.missed_barrier:
            passed = warp.index * target.width + lowest(~warp.missed_barrier)
            report_divergence(m, warp, code, mask & warp.missed_barrier, warp.missed_at, passed, target)
            warp.missed_barrier = 0
        elif mask != warp.live:
            warp.missed_barrier = warp.live & ~mask
            warp.missed_at = user_site(m, warp, code, target)


@inline
def on_barrier_reached(m: Worker, warp: Warp, code: Code, mask: int, target: Target) -> None:
    if m.config.checks:
        check_arrival(m, warp, code, mask, target)


@inline
def on_exit(m: Worker, warp: Warp, mask: int) -> None:
    if mask & warp.missed_barrier and not m.config.lock_step and not m.state.skipped_barrier:
        m.state.skipped_barrier = warp.missed_at
