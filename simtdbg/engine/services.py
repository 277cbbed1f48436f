"""The contract between the machine and the runtime that a program calls out to."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from simtdbg.engine.core.rows import define
from simtdbg.engine.kernels import LaunchRequest
from simtdbg.engine.memory import Accessor
from simtdbg.engine.subset import bit, lanes
from simtdbg.engine.views import Lanes, Triple, WarpView, coordinates
from simtdbg.ir.code import Function, Instruction, Service

if TYPE_CHECKING:
    from simtdbg.engine.machine import Machine


class ThreadId(NamedTuple):
    launch: int
    block: Triple
    thread: Triple


class ServiceCall:
    """One warp's call, or the host's."""

    def __init__(self, machine: "Machine", warp: WarpView) -> None:
        self._machine = machine
        self.warp = warp
        self._group = warp.group()
        self._frame = self._group.frames[0]
        assert isinstance(self._frame.instruction, Service)
        self.name = self._frame.instruction.name
        self.on_device = warp.width > 1
        self.lanes = list(lanes(self._group.mask))
        self.site = self._group.user_frame.pc
        self.span = self._group.user_frame.instruction.span
        # Taken now, since the result may share a row with an argument.
        self._arguments = [warp.listed(self._frame, each) for each in self._frame.instruction.operands]

    def column(self, position: int) -> Lanes:
        """One argument, in every lane."""
        return np.array(
            self._arguments[position], self._frame.instruction.operands[position].type.in_register.dtype
        )

    def arguments(self, lane: int = 0) -> tuple[Any, ...]:
        return tuple([column[lane] for column in self._arguments])

    def give(self, value: float, lane: int = 0) -> None:
        for result in self._frame.instruction.results:
            converted = value if result.type.is_float else result.type.wrap(int(value))
            self.warp.values(self._frame, result)[lane] = converted
            define(self._machine.core, self.warp.row(self._frame, result), bit(lane))

    def memory(self, lane: int = 0) -> Accessor:
        return Accessor(self._machine, self.warp.record, lane, self.site)

    def thread(self, lane: int = 0) -> ThreadId | None:
        if not self.on_device:
            return None
        launch, block, warp = self.warp.id
        request = self._machine.launches.requests[launch]
        thread = warp * self.warp.width + lane
        return ThreadId(launch, coordinates(block, request.grid), coordinates(thread, request.block))

    def frames(self) -> list[tuple[Function, Instruction]]:
        """Innermost first: the service, then each call."""
        return [(frame.function, frame.instruction) for frame in self._group.frames]


class Services(Protocol):
    def call(self, call: ServiceCall) -> bool:
        """False makes the host wait; the call is made again after each launch ends."""

    def launch_finished(self, number: int) -> None: ...

    def save(self) -> Any: ...

    def restore(self, saved: Any) -> None: ...


class LaunchObserver(Protocol):
    def launch_started(self, number: int, request: LaunchRequest) -> None: ...

    def launch_finished(self, number: int) -> None: ...
