"""What the libraries' handlers share: their decorator, their way to fail, and queueing their work."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Concatenate, NamedTuple, ParamSpec

import numpy as np

from simtdbg.engine import FaultKind
from simtdbg.ir.scalars import POINTER
from simtdbg.runtime.calls import ApiError, Call, Context, Entry
from simtdbg.runtime.cuda import capture, queues
from simtdbg.runtime.cuda.call_sites import is_result_used
from simtdbg.runtime.cuda.pools import pool_records
from simtdbg.runtime.libraries.arrays import Array
from simtdbg.runtime.libraries.operands import Operands
from simtdbg.runtime.state import Computation

Arguments = ParamSpec("Arguments")

SHARE_OF_PEAK = 0.8  # what a tuned library is taken to reach


class LibraryError(Exception):
    """Makes a library call return one of its own statuses."""

    def __init__(self, status: IntEnum, reason: str) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason


def require(condition: object, status: IntEnum, reason: str) -> None:
    if not condition:
        raise LibraryError(status, reason)


class Cost(NamedTuple):
    """What a call asks of the device, from which its time is estimated."""

    arrays: list[Array]  # each is moved once
    flops: float = 0
    is_double: bool = False
    tensor_speedup: int = 1  # of tensor cores over the float lanes


@dataclass(slots=True)
class LibraryCall:
    """A runtime call that stands for one of the libraries' functions."""

    call: Call
    function: str
    stream: int = 0
    is_awaited: bool = False  # whether it returns only once its work is done
    _has_room: bool = False

    def wait_for_room(self) -> None:
        """Waits once for a call that queues several operations, since a wait makes the whole call again."""
        queues.wait_for_room(self.call)
        self._has_room = True

    def enqueue(
        self,
        cost: Cost,
        perform: Callable[Concatenate[Operands, Arguments], None],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> None:
        """Queues `perform`, whose arguments must be immutable plain data."""
        call, function, site = self.call, self.function, self.call.site
        stream = queues.find_stream(call, self.stream)
        domains = pool_records.domains_of(call, stream.gpu)

        def run(context: Context, operation: int) -> None:
            with np.errstate(all="ignore"):
                perform(Operands(context, function, site, operation, stream.gpu, domains), *arguments, **_)

        if self.is_awaited:
            capture.forbid_in_stream(call.state, stream)
        elif not self._has_room:
            queues.wait_for_room(call)
        action = Computation(run, (function, *arguments), self._nanoseconds(cost))
        queues.enqueue(call, stream, action, site, function, awaited=self.is_awaited)

    def _nanoseconds(self, cost: Cost) -> int:
        """Returns the time that the roofline gives."""
        device = self.call.machine.device
        lanes = device.lanes.fp64 if cost.is_double else device.lanes.fp32 * cost.tensor_speedup
        peak = 2 * lanes * self.call.sms * device.clock_mhz / 1000
        moving = sum(each.size for each in cost.arrays) / device.global_memory.sustained_gigabytes_per_second
        return round(max(cost.flops / peak / SHARE_OF_PEAK, moving)) + 1


def library_call(name: str, failure: IntEnum) -> Callable[[Callable[..., None]], Callable[..., int]]:
    """Marks a handler. The runtime call's first operand is the name of the function that the program called.

    `failure` is the library's status for an error of the CUDA runtime.
    """

    def mark(handler: Callable[..., None]) -> Callable[..., int]:
        def serve(call: Call, function: int, *arguments: int) -> int:
            own = LibraryCall(call, call.memory.string(function).decode())
            try:
                handler(own, *arguments)
            except (LibraryError, ApiError) as error:
                status = error.status if isinstance(error, LibraryError) else failure
                _report(call, f"{own.function} failed with {status.name}: {error.reason}")
                return status
            return 0

        annotations = [each for key, each in handler.__annotations__.items() if key != "return"][1:]
        parameters = (POINTER, *(each.__metadata__[0] for each in annotations))
        serve.__dict__["entry"] = Entry((name,), serve, False, parameters, len(parameters))
        return serve

    return mark


def _report(call: Call, message: str) -> None:
    """Reports a failure.

    One that the program handles is no finding, but its bare status would not say why.
    """
    call.state.api_failures += 1
    call.state.last_api_failure = message
    if call.machine.checks and not is_result_used(call):
        call.machine.report(FaultKind.API_ERROR, message, call=call.request, lane=call.lane)
    else:
        span = call.request.span
        call.system.note(f"{span.file.name}:{span.line}: {message}" if span else message)
