"""Keeps streams that pass large arrays along from needing a history for every word.

Once histories have taken ample room, an access replaces what operations ordered before it left. What
would race with the old access is then unordered with the new one too. If those two do not conflict, that
raises the note about missed races.
"""

from simtdbg.engine.core.histories import KINDS, Entry, History
from simtdbg.engine.core.layout import POOL
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.records import Code, Core, Operation, Warp
from simtdbg.engine.core.strands import has_serial, host_now, is_past, operation_with, precedes
from simtdbg.pynative.subset import WORD, peek, poke


def forgettable(m: Core, code: Code, own: Operation, serial: int) -> Operation:
    """The other operation with this serial, if that is ordered before `own`; or else the record at 0."""
    if serial < m.floor or has_serial(own, serial):
        return Operation.at(m, 0)
    if code.predecessor_at != m.remappings + 1 or not has_serial(Operation.at(m, code.predecessor), serial):
        code.predecessor = operation_with(m, serial).address
        code.predecessor_at = m.remappings + 1
    return Operation.at(m, code.predecessor if precedes(m, Operation.at(m, code.predecessor), own) else 0)


def is_forgettable(m: Core, code: Code, own: Operation, history: int) -> bool:
    for number in range(KINDS):
        at = peek(m, history + WORD * number)
        while at:
            entry = Entry.at(m, at)
            if entry.serial >= m.floor and not forgettable(m, code, own, entry.serial).address:
                return False
            at = entry.next
    return not History.at(m, history).releases


def raise_floor(m: Core) -> None:
    while m.oldest_operation:
        oldest = Operation.at(m, m.oldest_operation)
        if not oldest.finished or oldest.address == host_now(m).address or not is_past(m, oldest):
            break
        m.oldest_operation = oldest.next_started
    floor = Operation.at(m, m.oldest_operation).first_serial if m.oldest_operation else m.next_serial
    if floor > m.floor and floor > m.newest_noted:
        m.generation += 1
        m.pool_top = POOL
        m.free_nodes = 0
        m.free_small_nodes = 0
        m.acquired = 0
        m.learned = 0
        m.order_lost = 0
        m.forgetful = 0
        forget_host_knowledge(m)
    m.floor = floor


def forget_host_knowledge(m: Core) -> None:
    if m.host:
        order = Warp.at(m, m.host).order
        for word in range(4):
            poke(m, order + WORD * word, 0)
        touch(m, order)
