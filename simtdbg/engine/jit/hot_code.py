"""Decides which code has run long enough to be worth compiling, and installs the compiled code.

The scheduler samples the interpreter's pc, and every so often `Machine` passes a sample here.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from simtdbg.engine.backend.entries import native_address
from simtdbg.engine.core.state.layout import ADDRESS_CACHES, ADDRESS_CACHES_END
from simtdbg.engine.core.state.records import TRAP_GUARD, Code, Worker
from simtdbg.engine.jit.superblocks import Step, cut
from simtdbg.engine.loader.linker import Linker
from simtdbg.engine.loader.loaded_function import LoadedFunction
from simtdbg.engine.observe.views import Lanes
from simtdbg.ir.analysis.control_flow import ControlFlow

if TYPE_CHECKING:
    from simtdbg.engine.jit.compiler import CompiledRegion

# In samples: compiling waits until interpreting has cost about half as much as it will.
FIXED_COST = 200
COST_PER_INSTRUCTION = 24
LONGEST = 400  # instructions; it bounds the wait


def _loops(loaded: LoadedFunction) -> list[range]:
    """Returns the range of addresses that each loop spans."""
    flow, (steps, positions) = ControlFlow(loaded.function), loaded.function.laid_out()
    starts = [loaded.descriptor.entry + at * Code.SIZE for at in (*positions.values(), len(steps))]
    return [range(starts[each.start], starts[each.stop], Code.SIZE) for each in map(flow.extent, flow.loops)]


class HotCode:
    """The compiled regions of one machine."""

    def __init__(self, worker: Worker, linker: Linker) -> None:
        self._worker = worker
        self._linker = linker
        self._loops_of = cache(_loops)
        self._next_cache = ADDRESS_CACHES
        self.paused = False  # set while a pause to compile would be felt and could gain little
        self.loops: dict[range, CompiledRegion] = {}

    def compile_if_hot(self, pc: int) -> None:
        """Compiles the longest region around a sampled pc that has had enough samples, if there is one."""
        loaded = self._linker.loaded(self._linker.places[pc].function)
        for region in self._regions(loaded, pc):
            if self._column(region, "sample_count").sum() >= FIXED_COST + COST_PER_INSTRUCTION * len(region):
                self._compile(region, loaded)
                return

    def _regions(self, loaded: LoadedFunction, pc: int) -> list[range]:
        """Returns the uncompiled regions around a pc, longest first: part of its function, and its loops."""
        entry = loaded.descriptor.entry
        whole = range(entry, entry + len(loaded.addresses) * Code.SIZE, Code.SIZE)
        at = whole.index(pc)
        taken = np.flatnonzero(self._column(whole, "superblock"))
        free = whole[max(taken[taken < at], default=-1) + 1 : min(taken[taken > at], default=len(whole))]
        loops = (loop for loop in self._loops_of(loaded) if pc in loop and len(loop) <= LONGEST)
        parts = [range(max(loop.start, free.start), min(loop.stop, free.stop), Code.SIZE) for loop in loops]
        first = free.index(pc) // LONGEST * LONGEST
        return sorted([free[first : first + LONGEST], *parts], key=len, reverse=True)

    def _column(self, region: range, field: str) -> Lanes:
        """Returns one field of each instruction in a region."""
        start = region.start + Code.OFFSETS[field]
        return np.ndarray(len(region), np.int64, self._worker.arena, start, Code.SIZE)

    def _compile(self, region: range, loaded: LoadedFunction) -> None:
        from simtdbg.engine.jit.compiler import CompiledRegion, cache_bytes

        steps = [
            Step(loaded, self._linker.places[pc].instruction, Code.at(self._worker, pc)) for pc in region
        ]
        superblocks, caches = cut(steps), self._next_cache
        if not superblocks or caches + cache_bytes(steps) > ADDRESS_CACHES_END:
            return
        self._next_cache += cache_bytes(steps)
        loop = self.loops[region] = CompiledRegion(self._worker, superblocks, caches, native_address)
        for superblock in superblocks:
            entry = superblock[0].code
            for _, _, code in superblock:
                code.superblock = entry.address
                entry.trap_guard += TRAP_GUARD if code.traps else 0
            entry.compiled = loop.address
            self._linker.refresh_opcode(entry.address)
