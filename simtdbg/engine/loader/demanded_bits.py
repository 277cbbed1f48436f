"""Finds the bits of a register that a basic block is sure to compute with, taking all its uses together.

That tells a word whose parts are all used, such as a pair of halves, from one of which only a part may be.
"""

from collections import defaultdict
from collections.abc import Sequence

from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.values import Constant, Operand, Register

ALL_BITS = (1 << 64) - 1
_DEEPEST_CALL = 8


def _demand_of(compute: ir.Compute, of_result: int) -> int:
    """Returns the bits of its first operand that an operation needs, given those needed of its result."""
    operation, last = compute.operation, compute.operands[-1]
    if operation.name == "from_half":
        return 0xFFFF
    if operation.converts_to:
        return ALL_BITS if operation.type.is_float else of_result & ((1 << operation.converts_to.bits) - 1)
    if not isinstance(last, Constant):
        return 0
    if operation.name.startswith("shr"):
        return (of_result << (last.bits & 63)) & ALL_BITS
    if operation.name.startswith("shl"):
        return of_result >> (last.bits & 63)
    return of_result & last.bits if operation.name == "and" else 0


class DemandedBits:
    def __init__(self, functions: Sequence[ir.Function]) -> None:
        self._blocks = {step: block for each in functions for block in each.blocks for step in block.steps}
        self._at_start: dict[ir.Block, dict[Operand, int]] = {}
        self._of_uses: dict[tuple[ir.Instruction, Operand], int] = {}
        self._of_results: dict[ir.Instruction, list[int]] = {}

    def of_results(self, step: ir.Instruction) -> list[int]:
        """Returns the bits of each of an instruction's results that the rest of its block needs."""
        self._analyse(self._blocks[step], 0)
        return self._of_results[step]

    def with_use(self, user: ir.Instruction, value: Operand) -> int:
        """Returns the bits that a use needs, together with the other uses of the same value in its block."""
        self._analyse(self._blocks[user], 0)
        return self._of_uses.get((user, value), 0)

    def _analyse(self, block: ir.Block, depth: int) -> dict[Operand, int]:
        if block not in self._at_start:
            self._at_start[block] = {}  # for a function that calls itself
            demanded: dict[Operand, int] = defaultdict(int)
            users: dict[Operand, list[ir.Instruction]] = defaultdict(list)

            def settle(value: Operand) -> int:
                bits = demanded.pop(value, 0)
                self._of_uses |= {(user, value): bits for user in users.pop(value, ())}
                return bits

            for step in reversed(block.steps):
                of_results = self._of_results[step] = [settle(each) for each in step.results]
                for operand, bits in zip(step.operands, self._demands(step, of_results, depth), strict=False):
                    if isinstance(operand, Register):
                        demanded[operand] |= bits & ((1 << operand.type.bits) - 1)
                        users[operand].append(step)
            self._at_start[block] = {value: settle(value) for value in list(demanded)}
        return self._at_start[block]

    def _demands(self, step: ir.Instruction, of_results: list[int], depth: int) -> list[int]:
        """Returns the bits that an instruction needs of its first few operands."""
        match step:
            case ir.Compute() if not step.operation.numeric:
                return [_demand_of(step, of_results[0])]
            case ir.Compute() | ir.Branch() | ir.Switch() | ir.Intrinsic(builtin=Builtin.MMA):
                return [ALL_BITS] * len(step.operands)
            case ir.Access():
                return [ALL_BITS] * 2
            case ir.Move():
                return of_results
            case ir.Call(operands=[ir.Function() as callee, *_]) if callee.blocks and depth < _DEEPEST_CALL:
                at_entry = self._analyse(callee.blocks[0], depth + 1)
                return [0, *(at_entry.get(each, 0) for each in callee.parameters)]
        return []
