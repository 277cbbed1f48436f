"""Decides which code has run long enough to be worth compiling."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from simtdbg.engine.backend import native_address
from simtdbg.engine.core.layout import WINDOWS, WINDOWS_END
from simtdbg.engine.core.records import HINDERED, Code, Core
from simtdbg.engine.linker import Linker
from simtdbg.engine.native.segments import Step, cut
from simtdbg.engine.routines import LoadedFunction
from simtdbg.engine.views import Lanes
from simtdbg.ir.code import Terminator

if TYPE_CHECKING:
    from simtdbg.engine.native.loops import CompiledLoop

# In samples: compiling waits until interpreting has cost about half as much as it will.
FIXED_COST = 200
COST_PER_INSTRUCTION = 24
LONGEST = 400  # instructions; it bounds the wait


def _loops(loaded: LoadedFunction) -> list[range]:
    positions = loaded.function.laid_out()[1]
    starts = {block: loaded.routine.entry + at * Code.SIZE for block, at in positions.items()}
    return [
        range(starts[target], address + Code.SIZE, Code.SIZE)
        for instruction, address in loaded.addresses.items()
        if isinstance(instruction, Terminator)
        for target in instruction.targets
        if starts[target] <= address
    ]


class HotCode:
    def __init__(self, core: Core, linker: Linker) -> None:
        self._core = core
        self._linker = linker
        self._loops_of = cache(_loops)
        self._next_window = WINDOWS
        self.resting = False  # while a pause to compile would be felt, and could gain little
        self.loops: dict[range, CompiledLoop] = {}

    def look_at(self, pc: int) -> None:
        """The interpreter is here, and so is likely to be here often."""
        loaded = self._linker.loaded(self._linker.places[pc].function)
        for stretch in self._stretches(loaded, pc):
            if self._column(stretch, "heat").sum() >= FIXED_COST + COST_PER_INSTRUCTION * len(stretch):
                self._compile(stretch, loaded)
                return

    def _stretches(self, loaded: LoadedFunction, pc: int) -> list[range]:
        """Around an instruction, longest first: a part of its function, and its loops. None is compiled."""
        entry = loaded.routine.entry
        whole = range(entry, entry + len(loaded.addresses) * Code.SIZE, Code.SIZE)
        at = whole.index(pc)
        taken = np.flatnonzero(self._column(whole, "segment"))
        free = whole[max(taken[taken < at], default=-1) + 1 : min(taken[taken > at], default=len(whole))]
        loops = (loop for loop in self._loops_of(loaded) if pc in loop and len(loop) <= LONGEST)
        parts = [range(max(loop.start, free.start), min(loop.stop, free.stop), Code.SIZE) for loop in loops]
        first = free.index(pc) // LONGEST * LONGEST
        return sorted([free[first : first + LONGEST], *parts], key=len, reverse=True)

    def _column(self, stretch: range, field: str) -> Lanes:
        start = stretch.start + Code.OFFSETS[field]
        return np.ndarray(len(stretch), np.int64, self._core.arena, start, Code.SIZE)

    def _compile(self, stretch: range, loaded: LoadedFunction) -> None:
        from simtdbg.engine.native.loops import CompiledLoop, window_bytes  # slow to import

        steps = [Step(loaded, self._linker.places[pc].instruction, Code.at(self._core, pc)) for pc in stretch]
        segments, windows = cut(steps), self._next_window
        if not segments or windows + window_bytes(steps) > WINDOWS_END:
            return
        self._next_window += window_bytes(steps)
        loop = self.loops[stretch] = CompiledLoop(self._core, segments, windows, native_address)
        for segment in segments:
            entry = segment[0].code
            for _, _, code in segment:
                code.segment = entry.address
                entry.hindrance += HINDERED * bool(code.traps)
            entry.compiled = loop.address
            self._linker.refresh_opcode(entry.address)
