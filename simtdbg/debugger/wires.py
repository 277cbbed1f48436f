"""The traps of one movement, and what the runtime does during it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, NamedTuple, Self

from simtdbg.engine import NOWHERE, Event, LaunchRequest, Machine, ServiceCall, Trap, WarpId, unsigned
from simtdbg.runtime.runtime import Runtime
from simtdbg.runtime.state import Launch

ANY = -1  # block or warp
NO_LAUNCH = -2
NOBODY = WarpId(NO_LAUNCH, ANY, ANY)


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


class Served(NamedTuple):
    """A call that the runtime has carried out."""

    call: ServiceCall
    failed: bool
    launched: list[int]  # the address of each launch's arguments, which tells it from those queued before


class Relay:
    """Stands between a machine and its runtime, and tells the wires of the moment what passes."""

    def __init__(self, machine: Machine, runtime: Runtime) -> None:
        self.machine = machine
        self.runtime = runtime
        self.wires: Wires | None = None
        self.launch_times: dict[int, int] = {}  # a moment at which the launch has yet to start
        self.queue_times: dict[int, int] = {}  # when the host queued a launch, by its arguments' address
        self._parents: dict[tuple[int, int], int] = {}
        self.host_waits_since: int | None = None  # state
        machine.relay_services(self)
        machine.observer = _Observer(self)

    def save(self) -> Any:
        return self.runtime.save(), self.host_waits_since

    def restore(self, saved: Any) -> None:
        self.runtime.restore(saved[0])
        self.host_waits_since = saved[1]

    def call(self, call: ServiceCall) -> bool:
        state, now = self.runtime.state, self.machine.time
        failures, serials, followers = state.api_failures, state.serials, self.machine.core.followers
        if not self.runtime.call(call):
            self.host_waits_since = now if self.host_waits_since is None else self.host_waits_since
            return False
        if not call.on_device:
            self.host_waits_since = None
        newest = (queue[-1] for queue in state.queues.values()) if state.serials > serials else ()
        launched = [
            work.action.request.arguments
            for work in newest
            if work.ticket.serial > serials and isinstance(work.action, Launch)
        ]
        if self.machine.core.followers > followers:
            launched.append(self.machine.core.train_tail)
        self.queue_times |= dict.fromkeys(launched, now)
        for listener in self.wires.on_call if self.wires else ():
            listener(Served(call, state.api_failures > failures, launched))
        return True

    def parent_of(self, number: int) -> int | None:
        """The launch whose thread made this one."""
        request = self.machine.launches.requests[number]
        return self._parents.get((request.site, request.arguments))

    def launch_finished(self, number: int) -> None:
        for child in self.runtime.state.children.get(number, ()):
            self._parents[child.request.site, child.request.arguments] = number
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
        self.on_call: list[Callable[[Served], None]] = []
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
