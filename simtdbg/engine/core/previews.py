"""What an instruction is about to do, worked out without doing it."""

from simtdbg.engine.core.addresses import locate, permission_to
from simtdbg.engine.core.branches import LANES_WHERE, choose_cases, lanes_like_first
from simtdbg.engine.core.layout import LANE_POINTERS, LANE_SPACES, LANE_VALUES
from simtdbg.engine.core.opcodes import FIRST_BRANCH, FIRST_HANDLER, SWITCH
from simtdbg.engine.core.pointers import allocation_of
from simtdbg.engine.core.records import Code, Core, Warp
from simtdbg.engine.core.rows import row_of
from simtdbg.pynative.subset import WORD, Const, inline, lanes, peek, poke


@inline
def is_branch(code: Code) -> bool:
    return FIRST_BRANCH <= code.real_opcode < FIRST_HANDLER or code.real_opcode == SWITCH


def taken_lanes(m: Core, code: Code, frame: int, mask: int, width: Const) -> int:
    """For a branch, the lanes whose condition is true; for a switch, those that go with the lowest lane."""
    if code.real_opcode == SWITCH:
        choose_cases(m, code, frame, mask, width)
        return lanes_like_first(m, LANE_VALUES, mask)
    return mask & LANES_WHERE[code.real_opcode - FIRST_BRANCH](
        m, row_of(frame, code.a), row_of(frame, code.b), width
    )


@inline
def is_request(code: Code) -> bool:
    """Whether it is a load, a store or an atomic."""
    return code.access != 0 and code.size != 0


def preview_request(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> int:
    """Gives the lanes that are in bounds, with their scratch pointers, addresses and spaces filled in."""
    allowed = locate(m, warp, code, frame, mask, permission_to(False, width), width)
    for lane in lanes(allowed):
        poke(m, LANE_SPACES + lane * WORD, allocation_of(m, peek(m, LANE_POINTERS + lane * WORD)).space)
    return allowed
