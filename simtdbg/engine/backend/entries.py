"""Lists the core's entry points and calls them: in the native build, or for tests under CPython.

A core function that Python or compiled code calls must be in one of the three tuples below.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any

import numpy as np

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine.backend.arena import OUT_OF_MEMORY
from simtdbg.engine.core import reporting
from simtdbg.engine.core.access import heap, ranges
from simtdbg.engine.core.calls import transfers
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.compiled import lane_accesses, range_accesses
from simtdbg.engine.core.execute import interpreter
from simtdbg.engine.core.memory import chunks, pointers
from simtdbg.engine.core.observe import previews
from simtdbg.engine.core.parallel import claims, workers
from simtdbg.engine.core.schedule import device, driver, host_threads, launches, scheduler
from simtdbg.engine.core.state import page_copies
from simtdbg.engine.core.state.records import Shortage, Worker
from simtdbg.engine.core.state.target import HOST_TARGET, Target, device_target
from simtdbg.engine.core.work import events, graph, overlaps, stream_clocks, waits
from simtdbg.ir.pointers import FIRST_DYNAMIC_ID, MAX_IDS
from simtdbg.pynative.build import PACKAGE, NativeCode
from simtdbg.pynative.subset import Record

Entry = Callable[..., Any]
_SHORTAGES: dict[int, str] = {
    Shortage.MEMORY: OUT_OF_MEMORY,
    Shortage.ALLOCATION_IDS: f"more than {MAX_IDS - FIRST_DYNAMIC_ID:,} live allocations",
    Shortage.THREAD_STACK: "calls nested this deeply in a host thread other than the main one",
}

_FOR_ANY_TARGET: tuple[Entry, ...] = (
    *(lane_accesses.access_lanes, range_accesses.change_ranges),
    *(scheduler.run_alone, interpreter.run_expression, previews.taken_lanes, previews.preview_request),
    *(hooks.on_range_access, reporting.user_site),
    hooks.on_range_located,
)
_FOR_DEVICE: tuple[Entry, ...] = (
    *(device.run_device, workers.help_out),
    scheduler.wake_block,
    hooks.on_child_launch,
)
_WITHOUT_TARGET: tuple[Entry, ...] = (
    *(
        host_threads.start_thread,
        host_threads.wake_queue,
        host_threads.swap_thread_words,
        hooks.on_space_changed,
        hooks.on_others_ended,
    ),
    *(hooks.on_callback_queued, hooks.on_callback_end, hooks.on_host_waited, hooks.on_graph_copy),
    *(claims.claim_lanes, claims.claim_pieces),
    *(host_threads.end_device_turn, host_threads.note_work_done),
    *(scheduler.run_host, driver.drive, pointers.resolve, ranges.copy_range, ranges.fill_range),
    *(ranges.copy_rows, ranges.fill_rows),
    *(
        chunks.take_chunk,
        chunks.take_storage,
        chunks.take_record,
        chunks.return_chunk,
        heap.allocate,
        heap.release,
    ),
    heap.set_mapped,
    *(
        hooks.on_range_written,
        hooks.on_undefined_memory,
        hooks.on_memory_released,
        hooks.first_undefined_byte,
        hooks.on_stream_access,
    ),
    *(page_copies.keep_rows, page_copies.fetch_rows, page_copies.release_slots, page_copies.list_flagged),
    *(launches.new_launch, launches.submit_launch, launches.submit_child),
    *(launches.begin_ready, launches.end_launch),
    *(graph.new_operation, graph.add_edge, graph.submit, graph.next_task, graph.finish),
    *(transfers.new_transfer, transfers.has_concurrent_work, transfers.assign_copy_engine),
    *(events.record_event, events.follow_event, events.wait_for_event),
    *(waits.wait_for_stream, waits.newest_unfinished, overlaps.allow_overlap),
    *(waits.wait_for_all, stream_clocks.start, stream_clocks.host_waited),
    *(hooks.on_progress, stream_clocks.is_past, stream_clocks.next_host_operation),
)


def _symbol(entry: Entry) -> str:
    return f"{entry.__module__}.{entry.__name__}"


def _build_usual_warps() -> None:
    native_code(device_target(32))


def _building_usual_warps() -> AbstractContextManager[object]:
    """Starts a process that builds the code for 32 lanes, which nearly halves the wait of a first run."""
    import subprocess  # only a first run pays for it

    set_up = "import gc, sys; gc.disable(); sys.path[:0] = sys.argv[1:]"
    script = f"{set_up}; from {__name__} import _build_usual_warps; _build_usual_warps()"
    quiet = subprocess.DEVNULL
    try:
        # -P keeps out the working directory, which may hold anybody's files.
        command = [sys.executable, "-P", "-c", script, str(PACKAGE.parent)]
        return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
    except OSError:
        return nullcontext()


@cache
def native_code(target: Target) -> NativeCode:
    """Returns the core's machine code for a target. It has no state, so all machines share it."""
    sized = _FOR_ANY_TARGET + (_FOR_DEVICE if target.on_device else ())
    entries: dict[str, Entry] = {_symbol(entry): partial(entry, target=target) for entry in sized}
    if target.on_host:
        entries |= {_symbol(entry): entry for entry in _WITHOUT_TARGET}
        return NativeCode("engine-host", "the engine", entries, __name__, _building_usual_warps)
    width = target.width
    return NativeCode(f"engine-{width}", f"the engine for warps of {width} lanes", entries, __name__)


HELPERS = (
    lane_accesses.access_lanes,
    range_accesses.change_ranges,
    claims.claim_lanes,
    claims.claim_pieces,
)


def helper_symbol(entry: Entry, target: Target) -> str:
    """Returns the name by which compiled code calls one of the `HELPERS`."""
    return f"simtdbg_{entry.__name__}_{target.width}"


def helper_addresses(target: Target) -> dict[str, int]:
    found = {}
    for each in HELPERS:
        if target.on_device or each in _FOR_ANY_TARGET:
            owner = HOST_TARGET if each in _WITHOUT_TARGET else target
            found[helper_symbol(each, target)] = native_address(each, owner)
    return found


def native_address(entry: Entry, target: Target) -> int:
    return native_code(target).address(_symbol(entry))


def native_function(entry: Entry, target: Target | None) -> Callable[..., int]:
    """Returns an entry's machine code, which takes the arena's address and a worker's first."""
    return native_code(target or HOST_TARGET).function(_symbol(entry))


class Backend:
    """Calls the core's entries on one machine."""

    def __init__(self, worker: Worker, native: bool) -> None:
        self._worker = worker
        self._native = native
        self.base = worker.config.base
        self._functions: dict[tuple[Entry, Target | None], Callable[..., int]] = {}

    def __call__(self, entry: Entry, *arguments: int | Record, target: Target | None = None) -> int:
        """Runs `entry(worker, *arguments)`, with the target as a last argument if one is given.

        Raises `UnsupportedError` if simtdbg ran out of memory meanwhile.
        """
        worker = self._worker
        arena = worker.arena  # this raises if the machine is closed, and keeps it mapped during the call
        if self._native:
            function = self._functions.get((entry, target))
            if function is None:
                function = self._functions[entry, target] = native_function(entry, target)
            words = [each.address if isinstance(each, Record) else each for each in arguments]
            result = function(self.base, worker.address, *words)
        else:
            with np.errstate(all="ignore"):
                result = int(entry(worker, *arguments, *([target] if target else [])) or 0)
        del arena
        if shortage := worker.shortage:
            worker.shortage = Shortage.NONE
            raise UnsupportedError(_SHORTAGES[shortage])
        return result
