"""Cuts a stretch of code into the segments that are compiled: straight runs with one way in."""

from collections.abc import Sequence
from typing import NamedTuple

from simtdbg.engine.core.records import Code
from simtdbg.ir import code as ir

# A turn that ends within a segment is interpreted from the segment's start.
LONGEST = 24


class Step(NamedTuple):
    instruction: ir.Instruction
    code: Code

    @property
    def targets(self) -> list[int]:
        if isinstance(self.instruction, ir.Branch):
            return [self.code.d, self.code.c]
        return [self.code.d] if isinstance(self.instruction, ir.Jump) else []

    def is_inline(self, width: int) -> bool:
        """Otherwise compiled code calls the interpreter's handler for it."""
        instruction = self.instruction
        if isinstance(instruction, ir.Load | ir.Store):
            return width == 1 and not instruction.volatile and self.code.count == 1
        if isinstance(instruction, ir.Compute):
            return width == 1 or not instruction.operation.by_lane
        return isinstance(instruction, ir.Move | ir.Jump | ir.Branch)


def cut(steps: Sequence[Step], width: int) -> list[list[Step]]:
    """Only a segment's last step may be a jump, a branch or not inline. Services are in none."""
    starts = {target for step in steps for target in step.targets}
    segments: list[list[Step]] = []
    is_open = False
    for step in steps:
        if isinstance(step.instruction, ir.Service):
            is_open = False
            continue
        if not is_open or step.code.address in starts or len(segments[-1]) == LONGEST:
            segments.append([])
        segments[-1].append(step)
        is_open = step.is_inline(width) and not step.targets
    return segments


def inputs(segment: Sequence[Step], width: int) -> list[int]:
    """The rows that its inline steps read before they write them."""
    read: dict[int, None] = {}
    written = set()
    for instruction, code in (step for step in segment if step.is_inline(width)):
        operands = (code.a, code.b, code.c)[: len(instruction.operands)]
        read |= {operand: None for operand in operands if operand > 0 and operand not in written}
        if instruction.results:
            written.add(code.d)
    return list(read)
