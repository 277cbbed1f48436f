"""A function as the engine holds it: its frame, and where each instruction's code is."""

from dataclasses import dataclass, field

from simtdbg.engine.core.records import Routine
from simtdbg.ir.code import Function, Instruction
from simtdbg.ir.values import Local, Register


@dataclass(eq=False)
class LoadedFunction:
    function: Function
    routine: Routine
    pointer: int
    width: int
    rows: dict[Register | Local, int]  # offsets in the frame; a local's row holds its address
    addresses: dict[Instruction, int] = field(default_factory=dict)  # a jump to the next block has none
