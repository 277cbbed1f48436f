"""The instruction set: a handler for each opcode, under the key by which the assembler asks for it."""

from collections.abc import Callable, Hashable
from functools import partial

from simtdbg.engine.core.access import async_copies, atomics, fast_paths, heap_calls, ranges
from simtdbg.engine.core.execute import arithmetic, branches, calls, rounding, runtime_call
from simtdbg.engine.core.state.records import Code, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.core.sync import barriers, cluster_barriers, collectives
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import inline

Handler = Callable[..., int]
LOADED = (Scalar.S8, Scalar.U8, Scalar.S16, Scalar.U16, Scalar.U32, Scalar.U64)

_PLAIN = (
    *(arithmetic.compute_carefully, arithmetic.compute_by_lane, arithmetic.compute_flushing),
    *(rounding.compute_rounding, rounding.rounding_mode),
    *(async_copies.async_copy, async_copies.async_wait),
    *(arithmetic.undefine, arithmetic.special, arithmetic.clock, arithmetic.active_mask),
    *(
        branches.jump,
        branches.switch,
        calls.call,
        calls.call_pointer,
        calls.leave,
        calls.halt,
        runtime_call.runtime_call,
    ),
    *(
        ranges.copy,
        ranges.fill,
        ranges.undefine_memory,
        heap_calls.malloc,
        heap_calls.free,
        heap_calls.allocation_size,
        barriers.fence,
    ),
    *(atomics.atomic, barriers.barrier, collectives.collective),
    *(cluster_barriers.cluster_arrive, cluster_barriers.cluster_test),
)
_TABLE: dict[Hashable, Handler] = {
    **{("move", size): partial(arithmetic.move, size=size) for size in (4, 8)},
    **{("load", scalar): partial(fast_paths.load, scalar=scalar) for scalar in LOADED},
    **{("store", size): partial(fast_paths.store, size=size) for size in (1, 2, 4, 8)},
    **{handler.__name__: handler for handler in _PLAIN},
}
HANDLERS = tuple(_TABLE.values())

# Simple operations and branches come first. Each of those ranges has one handler.
FIRST_BRANCH = len(arithmetic.QUICK)
FIRST_HANDLER = FIRST_BRANCH + len(branches.TESTS)
_KEYS = (*arithmetic.QUICK, *(("branch", test) for test in branches.TESTS), *_TABLE)
OPCODES: dict[Hashable, int] = {key: opcode for opcode, key in enumerate(_KEYS)}
TRAPPED = len(OPCODES)
COMPILED = TRAPPED + 1
SWITCH, FILL = OPCODES["switch"], OPCODES["fill"]
COPY, ASYNC_COPY = OPCODES["copy"], OPCODES["async_copy"]


@inline
def is_copy(code: Code) -> bool:
    """Returns whether an instruction copies `c` bytes from `b` to `a`."""
    return code.real_opcode == COPY or code.real_opcode == ASYNC_COPY


@inline
def execute(m: Worker, warp: Warp, code: Code, frame: int, mask: int, opcode: int, target: Target) -> int:
    """Runs one instruction. Returns the next pc, `GROUPS_UPDATED` or `HELD`."""
    if opcode < FIRST_BRANCH:
        return arithmetic.compute(m, warp, code, frame, mask, opcode, target)
    if opcode < FIRST_HANDLER:
        return branches.branch(m, warp, code, frame, mask, opcode - FIRST_BRANCH, target)
    return HANDLERS[opcode - FIRST_HANDLER](m, warp, code, frame, mask, target)
