"""The runtime of one run: it answers the machine's service calls."""

import os
import struct

from simtdbg.base.errors import SimtdbgError, UnsupportedError, UsageError
from simtdbg.engine import Machine, ServiceCall
from simtdbg.ir.code import Function
from simtdbg.ir.values import Space

# Importing these enters their services in the table.
from simtdbg.runtime import clocks, copies, graphs, launches, process, queues, streams, textures  # noqa: F401
from simtdbg.runtime.calls import SERVICES, ApiError, Call, Context, Wait
from simtdbg.runtime.launches import Configuration
from simtdbg.runtime.outside import Outside
from simtdbg.runtime.printing import flush_device_output
from simtdbg.runtime.state import State
from simtdbg.runtime.statuses import record_failure
from simtdbg.runtime.surroundings import Surroundings

KEEP_TRAIN_OPEN = {"launch", "cudaGetLastError", "cudaPeekAtLastError"}


class Runtime:
    """Implements `engine.services.Services`."""

    def __init__(self, machine: Machine, surroundings: Surroundings) -> None:
        self._context = Context(machine, State(), Outside(surroundings))
        self._has_host = False
        machine.services = self

    @property
    def state(self) -> State:
        return self._context.state

    @property
    def input_so_far(self) -> bytes:
        """All that has been taken from standard input, with which another run can repeat this one."""
        return self._context.outside.input_so_far

    @property
    def input_taken(self) -> bytes | None:
        """What the program has taken from standard input, or None if it has never asked for any."""
        return self._context.outside.input_taken

    def start(self, entry: Function) -> None:
        """Starts the host thread."""
        context = self._context
        words = [context.place(os.fsencode(word) + b"\0") for word in context.outside.surroundings.argv]
        self._has_host = True
        context.machine.start_host(
            entry, len(words), context.place(struct.pack(f"{len(words) + 1}Q", *words, 0))
        )

    def launch(self, function: Function, configuration: Configuration, arguments: bytes) -> None:
        """Queues a launch without host code. `arguments` is laid out as `function.arguments`."""
        context = self._context
        kernel = context.machine.kernel(function)
        try:
            launches.check_configuration(context, kernel, configuration)
        except ApiError as error:
            raise UsageError(f"cannot launch {function.name}: {error.reason}") from None
        packed = context.place(arguments, Space.PARAMETER)
        launches.enqueue_launch(context, kernel, configuration, packed, site=0, cooperative=True)

    def flush(self) -> None:
        """Shows what kernels have printed since the last synchronisation, for a run that ends early."""
        flush_device_output(self._context)

    def call(self, request: ServiceCall) -> bool:
        if request.name not in KEEP_TRAIN_OPEN:
            self._context.machine.launches.close_train()
        try:
            for lane in request.lanes:
                self._serve(request, lane)
        except Wait:
            return False
        except SimtdbgError as error:
            error.span = error.span or request.span
            raise
        return True

    def _serve(self, request: ServiceCall, lane: int) -> None:
        handler, on_device = SERVICES[request.name]
        if request.on_device and not on_device:
            raise UnsupportedError(f"{request.name} in device code")
        context = self._context
        call = Call(context.machine, context.state, context.outside, request, lane)
        try:
            result = handler(call, *request.arguments(lane))
        except ApiError as error:
            record_failure(call, error)
            result = error.status
        request.give(0 if result is None else result, lane)

    def launch_finished(self, number: int) -> None:
        queues.finish_launch(self._context, number)
        if not self._has_host:
            self.flush()

    def save(self) -> object:
        return self.state.copy()

    def restore(self, saved: object) -> None:
        assert isinstance(saved, State)
        self._context.state = saved.copy()
