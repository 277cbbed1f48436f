"""Decides which of the host's code has run long enough to be worth compiling."""

from typing import TYPE_CHECKING

from simtdbg.engine.core.records import Code, Core
from simtdbg.engine.linker import Linker
from simtdbg.engine.routines import LoadedFunction
from simtdbg.ir.code import Terminator

if TYPE_CHECKING:
    from simtdbg.engine.native.loops import CompiledLoop

# In samples, each a turn of the host: compiling waits until interpreting has cost about as much as it will.
FIRST_COST = 400  # with that of importing the compiler
FIXED_COST = 48
COST_PER_INSTRUCTION = 2
LONGEST = 400


def _stretch(loaded: LoadedFunction, pc: int) -> range:
    """The outermost loop around an instruction that is not too long; or else what is near it."""
    starts = {}
    following = max(loaded.addresses.values())
    for block in reversed(loaded.function.blocks):
        following = starts[block] = loaded.addresses.get(block.instructions[0], following)
    loops = [
        range(starts[target], address + Code.SIZE, Code.SIZE)
        for instruction, address in loaded.addresses.items()
        if isinstance(instruction, Terminator)
        for target in instruction.targets
    ]
    around = [loop for loop in loops if pc in loop and len(loop) <= LONGEST]
    whole = range(loaded.routine.entry, max(loaded.addresses.values()) + Code.SIZE, Code.SIZE)
    first = whole.index(pc) // LONGEST * LONGEST
    return max(around, key=len, default=whole[first : first + LONGEST])


class HotCode:
    def __init__(self, core: Core, linker: Linker) -> None:
        self._core = core
        self._linker = linker
        self.loops: dict[range, CompiledLoop] = {}

    def look_at(self, pc: int) -> None:
        """The host is here, and so is likely to be here often."""
        if any(pc in stretch for stretch in self.loops):
            return
        stretch = _stretch(self._linker.loaded(self._linker.places[pc].function), pc)
        codes = [Code.at(self._core, address) for address in stretch]
        fixed = FIXED_COST if self.loops else FIRST_COST
        if sum(code.heat for code in codes) < fixed + COST_PER_INSTRUCTION * len(codes):
            return
        from simtdbg.engine.native.loops import CompiledLoop, Step, is_compilable  # slow to import

        steps = [Step(self._linker.places[code.address].instruction, code) for code in codes]
        if not any(is_compilable(step.instruction) for step in steps):
            return
        loop = self.loops[stretch] = CompiledLoop(self._core, steps)
        for entry in loop.entries:
            Code.at(self._core, entry).compiled = loop.address
            self._linker.refresh_opcode(entry)
