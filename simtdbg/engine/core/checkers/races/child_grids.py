"""Orders a launch from a kernel after what the launching thread did before it, and after nothing else of its
parent.
"""

from simtdbg.engine.core.checkers.races.clocks import join
from simtdbg.engine.core.checkers.races.flags import with_observed
from simtdbg.engine.core.checkers.races.thread_order import past_of, sync_lock_step, with_own_past
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.records import StreamOperation, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import inline


@inline
def inherited_by(m: Worker, operation: StreamOperation) -> int:
    """Returns the clock that a launch's threads start with.

    Once the pool has been emptied, none is needed.
    """
    return operation.thread_clock if operation.thread_clock_generation == m.state.generation else 0


def hand_down_clock(
    m: Worker, warp: Warp, lane: int, child: StreamOperation, previous: StreamOperation, target: Target
) -> None:
    """Gives a child the launching thread's past, and that which the launch before it in its stream got."""
    sync_lock_step(m, warp, running(m, warp).mask, target)
    clock = with_observed(m, warp, lane, with_own_past(m, warp, lane, past_of(m, warp, lane, target), target))
    child.thread_clock = join(m, clock, inherited_by(m, previous)) if previous.address else clock
    child.thread_clock_generation = m.state.generation
    mark_dirty(m, child.address)
