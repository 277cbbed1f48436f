"""Prunes the race checker's history of accesses, which would otherwise grow without end.

All nodes are dropped at once when every access so far is ordered before all that can still happen. Streams
that pass large arrays along may never get there. So once histories have taken ample room, an access replaces
those of operations that are ordered before it. What would race with the old access is then unordered with the
new one too. If those two do not conflict, that raises the note about missed races.
"""

from simtdbg.engine.core.checkers.races.histories import KINDS, Entry, History
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.layout import POOL
from simtdbg.engine.core.state.records import Code, HostThread, StreamOperation, Warp, Worker
from simtdbg.engine.core.state.threads import main_thread
from simtdbg.engine.core.work.stream_clocks import has_serial, host_now, is_past, operation_with, precedes
from simtdbg.pynative.subset import WORD, peek, poke


def prunable_operation(m: Worker, code: Code, own: StreamOperation, serial: int) -> StreamOperation:
    """Returns the other operation with this serial if it is ordered before `own`, or else the record at 0."""
    if serial < m.state.low_water or has_serial(own, serial):
        return StreamOperation.at(m, 0)
    if code.predecessor_at != m.config.remappings + 1 or not has_serial(
        StreamOperation.at(m, code.predecessor), serial
    ):
        code.predecessor = operation_with(m, serial).address
        code.predecessor_at = m.config.remappings + 1
    return StreamOperation.at(
        m, code.predecessor if precedes(m, StreamOperation.at(m, code.predecessor), own) else 0
    )


def is_prunable(m: Worker, code: Code, own: StreamOperation, history: int) -> bool:
    """Returns whether all accesses in a history are ordered before `own`, and it carries no release."""
    for number in range(KINDS):
        at = peek(m, history + WORD * number)
        while at:
            entry = Entry.at(m, at)
            if (
                entry.serial >= m.state.low_water
                and not prunable_operation(m, code, own, entry.serial).address
            ):
                return False
            at = entry.next
    return not History.at(m, history).releases


def raise_low_water(m: Worker) -> None:
    """Moves the low-water mark past the operations that can no longer race.

    Empties the pool if that is all of them.
    """
    while m.state.oldest_operation:
        oldest = StreamOperation.at(m, m.state.oldest_operation)
        if not oldest.finished or oldest.address == host_now(m).address or not is_past(m, oldest):
            break
        m.state.oldest_operation = oldest.next_started
    low_water = (
        StreamOperation.at(m, m.state.oldest_operation).first_serial
        if m.state.oldest_operation
        else m.state.next_serial
    )
    if low_water > m.state.low_water and low_water > m.state.newest_serial_run:
        m.state.generation += 1
        m.state.pool_top = POOL
        m.state.free_nodes = 0
        m.state.free_small_nodes = 0
        m.state.acquired_clock = 0
        m.state.inherited_clock = 0
        m.state.order_lost = 0
        m.state.pruned = 0
        clear_host_clocks(m)
    m.state.low_water = low_water


def clear_host_clocks(m: Worker) -> None:
    """Clears the host threads' clocks for flags, whose nodes have just been dropped."""
    thread = main_thread(m)
    while thread.address:
        order = Warp.at(m, thread.storage).order
        for word in range(4):
            poke(m, order + WORD * word, 0)
        mark_dirty(m, order)
        thread = HostThread.at(m, thread.next)
