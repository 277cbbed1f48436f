"""Keeps streams that pass large arrays along from needing a history for every word.

Once histories have taken ample room, an access replaces what operations ordered before it left. What
would race with the old access is then unordered with the new one too. If those two do not conflict, that
raises the note about missed races.
"""

from simtdbg.engine.core.histories import KINDS, Entry, History
from simtdbg.engine.core.records import Code, Core, Operation
from simtdbg.engine.core.strands import has_serial, operation_with, precedes
from simtdbg.pynative.subset import WORD, peek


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
