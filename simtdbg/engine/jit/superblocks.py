"""Cuts a region of bytecode into the superblocks that are compiled: straight runs with one way in."""

from collections.abc import Sequence
from typing import NamedTuple

from simtdbg.engine.core.state.records import Code
from simtdbg.engine.loader.loaded_function import LoadedFunction
from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.values import Local, Register

# A time slice that would end within a superblock is interpreted from the superblock's start.
LONGEST = 24


class Step(NamedTuple):
    """One instruction, as IR and as bytecode."""

    loaded: LoadedFunction
    instruction: ir.Instruction
    code: Code

    @property
    def targets(self) -> list[int]:
        if isinstance(self.instruction, ir.Branch):
            return [self.code.d, self.code.c]
        return [self.code.d] if isinstance(self.instruction, ir.Jump) else []

    @property
    def loads_argument(self) -> bool:
        """Whether it reads one value from a fixed place among a kernel's arguments."""
        load, function = self.instruction, self.loaded.function
        if (
            not isinstance(load, ir.Load)
            or not function.arguments
            or load.operands[0] is not function.parameters[0]
        ):
            return False
        size = load.type.size
        fits = 0 <= load.offset <= function.arguments.size - size and load.offset % size == 0
        return fits and self.code.count == 1 and not (load.scale or load.strong or self.code.field)

    @property
    def is_plain(self) -> bool:
        """Whether it only makes a value or, on the host, stores one, so that its superblock can go on."""
        instruction, on_host = self.instruction, self.loaded.target.on_host
        if isinstance(instruction, ir.Load | ir.Store):
            is_simple = not instruction.strong and self.code.count == 1 and not self.code.field
            return self.loads_argument or (on_host and is_simple)
        if isinstance(instruction, ir.Compute):
            return on_host or not instruction.operation.by_lane
        if isinstance(instruction, ir.Intrinsic):
            return instruction.builtin is Builtin.SPECIAL and not on_host
        return isinstance(instruction, ir.Move)


def cut(steps: Sequence[Step]) -> list[list[Step]]:
    """Returns the superblocks.

    Only the last step of each may be other than plain, and none has a runtime call.
    """
    starts = {target for step in steps for target in step.targets}
    superblocks: list[list[Step]] = []
    is_open = False
    for step in steps:
        if isinstance(step.instruction, ir.RuntimeCall):
            is_open = False
            continue
        if not is_open or step.code.address in starts or len(superblocks[-1]) == LONGEST:
            superblocks.append([])
        superblocks[-1].append(step)
        is_open = step.is_plain
    return superblocks


def inputs(superblock: Sequence[Step]) -> list[int]:
    """Returns the rows that a superblock's compiled code reads before it writes them.

    Handlers check their own.
    """
    read: dict[int, None] = {}
    written = set()
    for step in superblock:
        instruction, rows = step.instruction, step.loaded.rows
        if step.is_plain or isinstance(instruction, ir.Compute | ir.Branch | ir.Call | ir.Return):
            operands = (rows[each] for each in instruction.operands if isinstance(each, Register | Local))
            read |= {row: None for row in operands if row not in written}
            written |= {rows[each] for each in instruction.results}
    return list(read)
