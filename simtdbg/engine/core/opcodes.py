"""The instruction set: a handler for each opcode, under the key by which the assembler asks for it."""

from collections.abc import Callable, Hashable
from functools import partial

from simtdbg.engine.core import (
    access,
    arithmetic,
    barriers,
    branches,
    calls,
    collectives,
    heap,
    order,
    ranges,
)
from simtdbg.ir.intrinsics import ATOMIC_OPERATIONS
from simtdbg.ir.operations import COMPARISONS, OPERATIONS
from simtdbg.ir.scalars import Scalar

Handler = Callable[..., int]
TESTS = tuple(operation for operation in OPERATIONS.values() if operation.name in COMPARISONS)
LOADED = (Scalar.S8, Scalar.U8, Scalar.S16, Scalar.U16, Scalar.U32, Scalar.U64)

_UPDATES = [
    operation
    for operation in OPERATIONS.values()
    if operation.name in ATOMIC_OPERATIONS and (operation.name == "add" or not operation.type.is_float)
]
_PLAIN = (
    *(arithmetic.undefine, arithmetic.special, arithmetic.clock, arithmetic.active_mask),
    *(branches.jump, branches.switch, calls.call, calls.call_pointer, calls.leave, calls.service, calls.halt),
    *(ranges.copy, ranges.fill, ranges.forget, heap.malloc, heap.free, heap.allocation_size, order.fence),
    *(barriers.barrier, collectives.collective),
)
# The branches come first, so that one's opcode is also its place in `TESTS`.
_TABLE: dict[Hashable, Handler] = {
    **{("branch", test): partial(branches.branch, operation=test) for test in TESTS},
    **{operation: partial(arithmetic.compute, operation=operation) for operation in OPERATIONS.values()},
    **{("move", size): partial(arithmetic.move, size=size) for size in (4, 8)},
    **{("load", scalar): partial(access.load, scalar=scalar) for scalar in LOADED},
    **{("store", size): partial(access.store, size=size) for size in (1, 2, 4, 8)},
    **{("swap", size): partial(access.atomic, size=size, operation=None) for size in (2, 4, 8)},
    **{("atomic", each): partial(access.atomic, size=each.type.size, operation=each) for each in _UPDATES},
    **{handler.__name__: handler for handler in _PLAIN},
}
HANDLERS = tuple(_TABLE.values())
OPCODES = {key: opcode for opcode, key in enumerate(_TABLE)}
TRAPPED = -1

LANES_TAKING = tuple(partial(branches.lanes_taking, operation=test) for test in TESTS)
SWITCH, COPY, FILL = OPCODES["switch"], OPCODES["copy"], OPCODES["fill"]
