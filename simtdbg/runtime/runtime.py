"""The runtime of one run. The machine hands it each runtime call, and it runs that call's handler."""

import os
import struct
from dataclasses import replace

from simtdbg.base.errors import SimtdbgError, UnsupportedError, UsageError
from simtdbg.engine import FaultKind, Machine, PendingCall, Saved, digest_of
from simtdbg.ir.code import Function
from simtdbg.ir.values import Space
from simtdbg.runtime.calls import ApiError, Call, Context, Wait
from simtdbg.runtime.cuda import callbacks, launches, queues
from simtdbg.runtime.cuda.device_output import flush_device_output
from simtdbg.runtime.cuda.errors import record_failure
from simtdbg.runtime.cuda.launches import Configuration
from simtdbg.runtime.environment import ProcessEnvironment
from simtdbg.runtime.state import Launch, State
from simtdbg.runtime.system.snapshot import Snapshot
from simtdbg.runtime.system.system import System
from simtdbg.runtime.table import CLOCK_CALLS, checked_calls, entry_for


class Runtime:
    """Answers a machine's runtime calls, and owns the state that they change."""

    def __init__(self, machine: Machine, process: ProcessEnvironment, per_thread_streams: bool) -> None:
        state = State(per_thread_streams)
        self._context = Context(machine, state, System(process, state))
        self.arguments: list[int] = []  # the pointers in `argv`; there are none without host code
        machine.runtime = machine.state_owners["runtime"] = self

    @property
    def state(self) -> State:
        return self._context.state

    @property
    def input_taken(self) -> bytes | None:
        """What the program has taken from standard input, or None if it has never asked for any."""
        return self._context.system.input_taken

    @property
    def original_files(self) -> Snapshot:
        """The files as this run found them, from which another run can repeat it."""
        return self._context.system.make_rewindable()

    def start(self, entry: Function) -> None:
        """Starts the host thread at `entry`, with the program's arguments."""
        self.state.reads_clock = not CLOCK_CALLS.isdisjoint(checked_calls(entry))
        context = self._context
        words = [context.place(os.fsencode(word) + b"\0") for word in context.system.process.argv]
        self.arguments = words
        context.machine.start_host(
            entry, len(words), context.place(struct.pack(f"{len(words) + 1}Q", *words, 0))
        )

    def launch(self, function: Function, configuration: Configuration, arguments: bytes) -> None:
        """Queues a launch without host code. `arguments` is laid out as `function.arguments`."""
        checked_calls(function)
        context = self._context
        kernel = context.machine.kernel(function)
        try:
            launches.check_configuration(context, kernel, configuration)
        except ApiError as error:
            raise UsageError(f"cannot launch {function.name}: {error.reason}") from None
        packed = context.place(arguments, Space.PARAMETER)
        request = launches.request_for(context, kernel, configuration, packed, 0)._replace(cooperative=True)
        queues.enqueue(context, queues.find_stream(context, 0), Launch(request), 0, function.name)

    def flush(self) -> None:
        """Shows what kernels have printed since the last synchronisation, for a run that ends early."""
        flush_device_output(self._context)

    def refuse_missing_data(self) -> None:
        """Raises if what looks like a fault only reached for a part of a table, or a function,
        that CUDA has.
        """
        tables, machine = self.state.stand_ins, self._context.machine
        for fault in machine.log.faults() if tables else ():
            region = fault.region
            if (
                fault.kind is FaultKind.OUT_OF_BOUNDS
                and region
                and region.offset >= 0
                and region.start in tables
            ):
                place = machine.linker.places.get(fault.site)
                raise UnsupportedError(tables[region.start], place and place.instruction.span)

    def call(self, request: PendingCall) -> bool:
        """Runs a call for each of its lanes. Returns False if the host must wait and call again."""
        self._context.machine.launches.just_queued.clear()
        try:
            for lane in request.lanes:
                self._serve(request, lane)
        except Wait:
            return False
        except SimtdbgError as error:
            error.span = error.span or request.span
            raise
        return True

    def _serve(self, request: PendingCall, lane: int) -> None:
        entry = entry_for(request.name)
        assert entry
        if request.on_device and not entry.on_device:
            raise UnsupportedError(f"{request.name} in device code")
        context = self._context
        call = Call(context.machine, context.state, context.system, request, lane)
        try:
            callbacks.forbid_cuda_call(call)
            result = entry.handler(call, *entry.convert(request.arguments(lane)))
        except ApiError as error:
            record_failure(call, error)
            result = error.status
        request.give(0 if result is None else result, lane)

    @property
    def is_idle(self) -> bool:
        state = self.state
        pending = state.device_output or state.freed_when_idle or state.ready_callbacks or state.last_errors
        return bool(self.arguments) and not (pending or state.capture_sessions or state.pools_to_trim)

    def launch_finished(self) -> None:
        """Starts the work that was queued behind a launch."""
        queues.run_ready(self._context)
        if not self.arguments:
            self.flush()

    def save(self) -> Saved:
        """Returns a copy of the state for a checkpoint."""
        self._context.system.make_rewindable()
        saved = self.state.copy()
        return Saved(saved, saved.copied_bytes)

    def restore(self, value: State) -> None:
        self._context.state = value.copy()
        self._context.system.restore(self.state)

    def digest(self) -> str:
        """Covers files too, and leaves out the two fields that only save work."""
        return digest_of(replace(self.state, last_allowed=(), blocks_per_sm={}))
