"""Counts what each launch does, for the profiler.

It sets up and reads what `core/observe/counters.py` fills in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine.core.observe.counters import TRACED, Counters, InstructionCounts, LaunchCounters
from simtdbg.engine.core.observe.request_costs import SCRATCH_END
from simtdbg.engine.core.state.layout import COUNTERS_END
from simtdbg.engine.core.state.records import Code, Launch
from simtdbg.engine.loader.kernels import Kernel, LaunchRequest
from simtdbg.engine.machine import Machine
from simtdbg.pynative.subset import WORD, Record

Table = np.ndarray[Any, Any]

TRACED_WAVES = 4
MOST_RECORDS = 1 << 20  # in one launch's trace
MOST_RECORDS_OF_A_WARP = 1 << 16
MOST_CACHE_LINES = 1 << 22


@cache
def dtype_of(record: type[Record]) -> np.dtype[Any]:
    """Returns the numpy type that has a record's fields."""
    return np.dtype([(name, np.int64) for name in record.OFFSETS])


@dataclass(frozen=True)
class LaunchCounts:
    """What one launch did."""

    number: int
    request: LaunchRequest
    registers: int  # per thread
    finished: bool
    sites: Table  # the addresses of the user's instructions that ran
    site_counts: Table  # for each site, a row with the fields of `InstructionCounts`
    traced_blocks: range
    traces: list[Table]  # one for each of their warps; the next launch overwrites them
    lengths: list[int]  # how many instructions each ran, which may be more than its trace holds


@dataclass(frozen=True)
class _Open:
    """A launch that is being counted."""

    launch_counters: LaunchCounters
    end: int
    request: LaunchRequest
    registers: int
    warps: int  # how many are traced


class Counting:
    """Counts from now until `stop`, and delivers each launch's counts as it ends.

    It also traces a few waves of the blocks that one SM would get, starting with the wave of `traced_block`.
    """

    def __init__(
        self, machine: Machine, deliver: Callable[[LaunchCounts], None], traced_block: int = 0
    ) -> None:
        self._machine = machine
        self._worker = worker = machine.worker
        self._deliver = deliver
        self._traced_block = traced_block
        self._open: dict[int, _Open] = {}
        self._addresses: dict[Kernel, Table] = {}

        memory = machine.device.global_memory
        self._counters = counters = Counters.at(worker, SCRATCH_END)
        # An odd number of places spreads the strides that programs like, which are powers of two.
        counters.l1_lines, counters.l2_lines = (
            size and min(size // memory.transaction_bytes, MOST_CACHE_LINES) | 1
            for size in (memory.l1_bytes, memory.l2_bytes)
        )
        self._no_launch = LaunchCounters.at(worker, counters.address + Counters.SIZE)
        self._no_launch.launch = -1
        counters.l1 = self._no_launch.address + LaunchCounters.SIZE
        counters.l2 = counters.l1 + counters.l1_lines * WORD
        self._start = counters.l2 + counters.l2_lines * WORD
        self._relink()
        worker.config.counters, machine.launches.observer = counters.address, self
        machine.linker.observe_device_code(True)
        for launch in machine.launches.active():
            self._begin(launch, machine.launches.requests[launch.number])

    def stop(self) -> None:
        """Ends the counting. Launches that have not ended deliver what they have so far."""
        self._worker.config.counters, self._machine.launches.observer = 0, None
        self._machine.linker.observe_device_code(False)
        for number in list(self._open):
            self._close(number, finished=False)

    def launch_started(self, number: int, request: LaunchRequest) -> None:
        self._begin(next(each for each in self._machine.launches.active() if each.number == number), request)

    def launch_finished(self, number: int) -> None:
        self._close(number, finished=True)

    def _begin(self, launch: Launch, request: LaunchRequest) -> None:
        sms = self._worker.config.sm_count
        block = min(self._traced_block, launch.blocks - 1)
        first = block - block // sms % launch.blocks_per_sm * sms
        traced = min(len(range(first, launch.blocks, sms)), TRACED_WAVES * launch.blocks_per_sm)
        warps = traced * launch.warps
        # Launches that run side by side share the room, each later one getting less.
        quota = max(min(MOST_RECORDS // (len(self._open) + 1) // warps, MOST_RECORDS_OF_A_WARP), 1)
        addresses = self._code_of(request.kernel)
        count_bytes = int(addresses[-1] - addresses[0]) + Code.SIZE
        size = LaunchCounters.SIZE + count_bytes + warps * (WORD + quota * TRACED.itemsize)

        launch_counters = LaunchCounters.at(self._worker, self._find_room(size))
        self._counters.stamps += 1
        launch_counters.launch, launch_counters.stamp = launch.number, self._counters.stamps
        launch_counters.site_counts = launch_counters.address + LaunchCounters.SIZE - int(addresses[0])
        launch_counters.first_traced, launch_counters.traced_blocks, launch_counters.quota = (
            first,
            traced,
            quota,
        )
        launch_counters.lengths = launch_counters.address + LaunchCounters.SIZE + count_bytes
        launch_counters.trace = launch_counters.lengths + warps * WORD
        self._worker.buffer[launch_counters.address + LaunchCounters.SIZE : launch_counters.trace] = bytes(
            count_bytes + warps * WORD
        )
        self._open[launch.number] = _Open(
            launch_counters, launch_counters.address + size, request, launch.registers_per_thread, warps
        )
        self._relink()

    def _close(self, number: int, finished: bool) -> None:
        entry = self._open.pop(number)
        self._relink()
        launch_counters, arena, sms = entry.launch_counters, self._worker.arena, self._worker.config.sm_count
        addresses = self._code_of(entry.request.kernel)
        site_counts = self._site_counts(launch_counters, addresses)
        ran = site_counts[:, 0] > 0
        lengths = np.frombuffer(arena, np.int64, entry.warps, launch_counters.lengths).tolist()
        traces = np.frombuffer(
            arena, TRACED, entry.warps * launch_counters.quota, launch_counters.trace
        ).reshape(entry.warps, -1)
        counts = LaunchCounts(
            number,
            entry.request,
            entry.registers,
            finished,
            addresses[ran],
            site_counts[ran],
            range(
                launch_counters.first_traced,
                launch_counters.first_traced + launch_counters.traced_blocks * sms,
                sms,
            ),
            [trace[:length] for trace, length in zip(traces, lengths, strict=True)],
            lengths,
        )
        self._deliver(counts)

    def _code_of(self, kernel: Kernel) -> Table:
        """Returns the sorted addresses of all instructions that a kernel may run."""
        if kernel not in self._addresses:
            linker = self._machine.linker
            functions = {kernel.function, *linker.callees(kernel.function)}
            addresses = [address for each in functions for address in linker.loaded(each).addresses.values()]
            self._addresses[kernel] = np.sort(addresses)
        return self._addresses[kernel]

    def _site_counts(self, launch_counters: LaunchCounters, addresses: Table) -> Table:
        """Returns a copy of the counts, with a row for each of these addresses."""
        shape = (int(addresses[-1] - addresses[0]) // WORD + 1, len(InstructionCounts.OFFSETS))
        by_word = np.ndarray(
            shape, np.int64, self._worker.arena, launch_counters.address + LaunchCounters.SIZE, (WORD, WORD)
        )
        rows: Table = by_word[(addresses - addresses[0]) // WORD]
        return rows

    def _find_room(self, size: int) -> int:
        """Returns the address of the first gap of this size between the open launches' counters."""
        start = self._start
        for begin, end in sorted((entry.launch_counters.address, entry.end) for entry in self._open.values()):
            if start + size <= begin:
                break
            start = end
        if start + size > COUNTERS_END:
            raise UnsupportedError(f"profiling more than {len(self._open)} launches of this size at once")
        return start

    def _relink(self) -> None:
        """Rebuilds the core's list of the launches that are being counted."""
        following = 0
        for entry in reversed(self._open.values()):
            entry.launch_counters.next, following = following, entry.launch_counters.address
        self._counters.launches, self._counters.latest = following, self._no_launch.address
