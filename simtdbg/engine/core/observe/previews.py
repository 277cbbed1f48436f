"""Works out what an instruction is about to do without doing it, for traps, counters and the debugger."""

from simtdbg.engine.core.access.addresses import locate, permission_to
from simtdbg.engine.core.execute.branches import LANES_WHERE, choose_cases
from simtdbg.engine.core.execute.opcodes import FIRST_BRANCH, FIRST_HANDLER, SWITCH
from simtdbg.engine.core.memory.pointers import allocation_of
from simtdbg.engine.core.state.groups import lanes_like_first
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.registers import row_of
from simtdbg.engine.core.state.target import Target
from simtdbg.pynative.subset import WORD, inline, lanes, peek, poke


@inline
def is_branch(code: Code) -> bool:
    return FIRST_BRANCH <= code.real_opcode < FIRST_HANDLER or code.real_opcode == SWITCH


def taken_lanes(m: Worker, code: Code, frame: int, mask: int, target: Target) -> int:
    """Returns the lanes that take a branch; or, for a switch, those that go where the lowest lane does."""
    if code.real_opcode == SWITCH:
        choose_cases(m, code, frame, mask, target)
        return lanes_like_first(m, m.lane_values, mask)
    return mask & LANES_WHERE[code.real_opcode - FIRST_BRANCH](
        m, row_of(frame, code.a), row_of(frame, code.b), target
    )


@inline
def is_request(code: Code) -> bool:
    """Returns whether an instruction is a load, a store or an atomic."""
    return code.access != 0 and code.size != 0


def preview_request(m: Worker, warp: Warp, code: Code, frame: int, mask: int, target: Target) -> int:
    """Returns the lanes of an access that are in bounds, and fills in their scratch pointers, addresses and
    spaces.
    """
    allowed = locate(m, warp, code, frame, mask, permission_to(False, target), target)
    for lane in lanes(allowed):
        poke(m, m.lane_spaces + lane * WORD, allocation_of(m, peek(m, m.lane_pointers + lane * WORD)).space)
    return allowed
