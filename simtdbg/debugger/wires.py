"""The traps of one movement, and what the runtime does during it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from simtdbg.engine.core.layout import NOWHERE
from simtdbg.engine.core.traps import Event, Trap
from simtdbg.engine.kernels import LaunchRequest
from simtdbg.engine.machine import Machine
from simtdbg.engine.services import ServiceCall
from simtdbg.engine.views import WarpId, unsigned
from simtdbg.runtime.runtime import Runtime

ANY = -1  # block or warp
NO_LAUNCH = -2


@dataclass(frozen=True)
class Hit:
    """A trap's last."""

    wire: "Wire"
    time: int  # just before the instruction
    warp: WarpId
    lanes: int  # 0 where the runtime made the access
    lane: int  # the last of them
    site: int
    kind: int  # of an access


@dataclass(eq=False)
class Wire:
    trap: Trap
    owner: Any = None  # a breakpoint or a watchpoint
    accepts: Callable[[Hit], bool] | None = None  # set on a goal: whether the movement ends at this hit
    unchecked: bool = False  # the trap does not test its owner's condition


class Relay:
    """Stands between a machine and its runtime, and tells the wires of the moment what passes."""

    def __init__(self, machine: Machine, runtime: Runtime) -> None:
        self.machine = machine
        self.runtime = runtime
        self.wires: Wires | None = None
        self.launch_times: dict[int, int] = {}  # a moment at which the launch has yet to start
        self.save, self.restore, self.forget_future = runtime.save, runtime.restore, runtime.forget_future
        machine.services, machine.observer = self, _Observer(self)  # type: ignore[assignment]

    def call(self, call: ServiceCall) -> bool:
        failures = self.runtime.state.api_failures
        done = self.runtime.call(call)
        for listener in self.wires.on_call if self.wires and done else ():
            listener(call, self.runtime.state.api_failures > failures)
        return done

    def launch_finished(self, number: int) -> None:
        self.runtime.launch_finished(number)
        if self.wires:
            self.wires.launches_changed()


@dataclass
class _Observer:
    relay: Relay

    def launch_started(self, number: int, request: LaunchRequest) -> None:
        self.relay.launch_times[number] = max(self.relay.machine.time - 1, 0)
        if self.relay.wires:
            self.relay.wires.launches_changed()

    def launch_finished(self, number: int) -> None:
        pass


class Wires:
    """A context manager. `silent` traps do not stop the run, and serve a search."""

    def __init__(self, relay: Relay, silent: bool = False) -> None:
        self.machine = relay.machine
        self.silent = silent
        self.on_launches_changed: list[Callable[[], None]] = []
        self.on_call: list[Callable[[ServiceCall, bool], None]] = []  # with whether it failed
        self._relay = relay
        self._laid: list[Wire] = []

    def __enter__(self) -> Self:
        assert self._relay.wires is None
        self._relay.wires = self
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._relay.wires = None
        for wire in reversed(self._laid[:]):
            self.remove(wire)

    def lay(
        self,
        addresses: Iterable[int],
        warp: WarpId | None = None,
        *,
        event: Event = Event.ANY,
        deepest: int = NOWHERE,
    ) -> Wire:
        trap = self.machine.traps.new(event)
        trap.deepest = deepest
        self.machine.traps.place(trap, addresses)
        return self.adopt(trap, warp)

    def adopt(self, trap: Trap, warp: WarpId | None = None) -> Wire:
        trap.silent = self.silent
        if warp:
            aim(trap, warp)
        self._laid.append(Wire(trap))
        return self._laid[-1]

    def remove(self, wire: Wire) -> None:
        self._laid.remove(wire)
        self.machine.traps.remove(wire.trap)

    def launches_changed(self) -> None:
        for listener in self.on_launches_changed:
            listener()

    def collect(self) -> list[Hit]:
        """The last hit of each wire since the previous call."""
        hits = []
        for wire in self._laid:
            trap = wire.trap
            if trap.hits:
                trap.hits = 0
                index, lane = divmod(trap.last_thread, self.machine.device.warp_size)
                warp = WarpId(trap.last_launch, trap.last_block, index)
                lanes = unsigned(trap.last_lanes)
                hits.append(Hit(wire, trap.last_time, warp, lanes, lane, trap.last_pc, trap.last_kind))
        return hits


def aim(trap: Trap, warp: WarpId) -> None:
    trap.any_launch = False
    trap.launch, trap.block, trap.warp = warp
