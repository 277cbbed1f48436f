"""One simulated computer: host threads, devices, and their memory.

`Machine` puts the engine's parts together and drives the core. Native code returns to it for a call to the
runtime, a new fault, a trap, the end of a launch, or hot code to compile.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from time import CLOCK_MONOTONIC, clock_gettime_ns, monotonic

from simtdbg.devices.model import Device
from simtdbg.engine.backend.arena import Arena
from simtdbg.engine.backend.core_state import CoreState
from simtdbg.engine.backend.entries import Backend, native_address
from simtdbg.engine.backend.state_owners import StateOwner
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory import chunks
from simtdbg.engine.core.memory.pointers import id_of
from simtdbg.engine.core.schedule import blocks, driver, host_threads, scheduler
from simtdbg.engine.core.schedule.device import run_device
from simtdbg.engine.core.state.fault_kinds import FaultKind
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.layout import MB, NOWHERE
from simtdbg.engine.core.state.records import (
    Block,
    Launch,
    Pause,
    Reply,
    Schedule,
    SliceEnd,
    Sm,
    Warp,
)
from simtdbg.engine.core.state.target import device_target
from simtdbg.engine.core.work import stream_clocks
from simtdbg.engine.faults.log import FaultLog
from simtdbg.engine.faults.model import Fault, Halt, HostThreadId, ThreadId
from simtdbg.engine.jit.hot_code import HotCode
from simtdbg.engine.loader.image import Image
from simtdbg.engine.loader.kernels import Kernel, Resources
from simtdbg.engine.loader.linker import Linker
from simtdbg.engine.loader.memory_rules import install_rules
from simtdbg.engine.loader.regions import Regions
from simtdbg.engine.memory.accessor import AccessContext
from simtdbg.engine.memory.manager import Memory
from simtdbg.engine.observe.evaluator import Evaluator
from simtdbg.engine.observe.recorder import Recorder
from simtdbg.engine.observe.traps import Traps
from simtdbg.engine.observe.views import WarpId, Warps, WarpView, resident_blocks, started_warps
from simtdbg.engine.runtime_calls import (
    CallContext,
    PendingCall,
    RuntimeCallSite,
    RuntimeInterface,
)
from simtdbg.engine.threads import HostThreads, join_host_launch
from simtdbg.engine.work.call_cache import CallCache
from simtdbg.engine.work.clock import SimulatedClock
from simtdbg.engine.work.graph import WorkGraph
from simtdbg.engine.work.launches import Launches
from simtdbg.engine.worker_pool import CHUNK_STEPS, WorkerPool, usable_cores
from simtdbg.ir.code import Function
from simtdbg.ir.pointers import FIRST_DYNAMIC_ID
from simtdbg.pynative.subset import wrap

LONGEST_ABSENCE = 50_000_000  # nanoseconds in the core, during which Python hears of no signal
MOST_RUNNING = 1024  # launches on all devices; the library's grid barrier has a counter for each


@dataclass(frozen=True)
class Settings:
    """How a machine runs a program."""

    checks: bool = False
    schedule: Schedule = Schedule.FORWARD
    seed: int = 0
    sms: int | None = None
    registers: int | None = None
    jobs: int | None = None  # the most cores to use; nothing but speed depends on it
    native: bool = True  # otherwise the core runs under CPython, a thousand times slower
    fast_paths: bool = True  # fast paths and compiled loops; tests compare runs with and without
    resources: Callable[[Function], Resources | None] | None = None  # a kernel's, in place of the estimate
    gpus: int = 1


class Stop(Enum):
    """Why `run` returned."""

    BUDGET = auto()
    TRAP = auto()  # before the instruction; but after it for `Traps.hit_by_runtime`
    FAULT = (
        auto()
    )  # a new one was logged, by the instruction just run unless `late_fault_time` says otherwise
    ENDED = auto()  # by `exit`, by a fatal fault, or for lack of a host and of launches
    BLOCKED = auto()  # the warp that ran alone must wait for others, or has ended


class Machine:
    """Runs a program forwards.

    Its time counts the instructions run. The state at a time does not depend on how the run was divided among
    calls of `run`.
    """

    def __init__(self, device: Device, settings: Settings) -> None:
        self.device = device
        self.settings = settings
        self.checks = settings.checks
        self._target = device_target(device.warp_size)
        self._arena = Arena(settings.checks)
        self.worker = worker = self._arena.worker
        worker.config.warp_size, worker.config.lock_step = device.warp_size, not device.independent_threads
        worker.config.schedule, worker.state.random = settings.schedule, wrap(settings.seed)
        worker.config.fast_paths, worker.until_sample = settings.fast_paths, scheduler.SAMPLE_PERIOD
        worker.config.gpus, worker.config.sm_count = settings.gpus, settings.sms or device.sms
        worker.config.sm_blocks, worker.config.sm_warps = device.blocks_per_sm, device.warps_per_sm
        worker.config.sm_registers, worker.config.sm_shared = device.registers_per_sm, device.shared_per_sm
        worker.state.next_id, worker.device.heap_limit = FIRST_DYNAMIC_ID, 8 * MB * settings.gpus
        worker.state.on_device, worker.state.slice_left = True, NOWHERE

        worker.config.seed = worker.state.random
        worker.config.jobs = usable_cores(settings.jobs) if settings.native and settings.fast_paths else 1
        worker.config.chunk_steps = CHUNK_STEPS
        self._pool: WorkerPool | None = None
        install_rules(worker, device)
        self.backend = backend = Backend(worker, settings.native)
        self.image = Image(worker)
        self.linker = Linker(self.image, self.backend, self._target)
        at_once = min(device.concurrent_kernels * settings.gpus, MOST_RUNNING)
        self.work = WorkGraph(worker, backend, at_once, wrap(settings.seed))
        self.clock = SimulatedClock(worker, device)
        self.calls = CallCache(worker)
        self.launches = Launches(worker, backend, device, self.work, self.calls)
        self.evaluator = Evaluator(worker, backend, self.image, self.linker)
        self.traps = Traps(worker, self.image, self.linker, self.evaluator)
        self.recorder = Recorder(worker, self.image, self.linker, self.traps, self._target)
        warps = self._warps = Warps(worker, self.linker, self._target)
        regions = Regions(worker, self.linker)
        self.log = FaultLog(worker, regions, self.work)
        self.memory = Memory(AccessContext(worker, backend, warps, regions, self.traps, self.work, self.log))
        self._call_context = CallContext(worker, backend, self.linker, warps, self.memory, self.launches)
        self.threads = HostThreads(worker, backend)
        self._kernels: dict[Function, Kernel] = {}
        self.hot_code = HotCode(worker, self.linker, self.traps, self._kernels)
        self.runtime: RuntimeInterface
        self._call_site = cache(partial(RuntimeCallSite, self.linker))
        self.copy_engine = self._make_copy_engine()
        # All state outside the arena's pages. The runtime and a debugger add theirs.
        self.state_owners: dict[str, StateOwner] = {
            "core": CoreState(worker),
            "linker": self.linker,
            "debugger's variables": self.linker.debugger_statics,
            "launches": self.launches.saved_requests,
            "names of buffers": regions.holders,
            "names of calls": self.work.labels,
            "graphs of calls": self.work.graphs,
            "faults": self.log,
        }

    def close(self) -> None:
        """Gives the machine's memory back to the system. Any later use of it raises `ValueError`."""
        if self._pool:
            self._pool.close()
        self._arena.close()

    def start_workers(self) -> None:
        """Starts the threads that run blocks on other cores. A run does so itself once it is long enough."""
        self._pool = self._pool or WorkerPool(self._arena, self._target)

    @property
    def time(self) -> int:
        return self.worker.state.steps

    @property
    def ended(self) -> bool:
        return bool(self.worker.state.ended) or not (self.worker.state.host or self.worker.state.launches)

    @property
    def faulted(self) -> bool:
        """Whether a fault ended the run."""
        return any(fault.fatal for fault, _ in self.log.entries)

    @property
    def exit_status(self) -> int:
        return self.worker.state.exit_status

    @property
    def sm_count(self) -> int:
        return self.worker.config.sm_count

    @property
    def memory_changes(self) -> int:
        """A count that rises whenever memory changes."""
        return self.worker.state.changes

    @property
    def steps_left_in_slice(self) -> int:
        """How many instructions the next device warp is sure to run, but for a barrier or a poll."""
        device = self.worker.device
        return min(max(device.turn_left, 1), device.warp_slice_left, self.worker.state.slice_left)

    @property
    def late_fault_time(self) -> int | None:
        """The step just after the first new fault of the last `run`, if compiled code had
        already gone past it.
        """
        return self.worker.first_late_fault or None

    def intercept_runtime(self, interceptor: RuntimeInterface) -> None:
        """Sends every later runtime call through `interceptor`, even those that the core could answer."""
        self.runtime, self.worker.config.intercepted = interceptor, True

    # What the runtime calls.

    def kernel(self, function: Function) -> Kernel:
        """Returns a function as a kernel, and links it if need be."""
        self.linker.link(function)
        if function not in self._kernels:
            settings = self.settings
            given = settings.resources(function) if settings.resources else None
            given = Resources(settings.registers) if settings.registers else given
            self._kernels[function] = Kernel(function, self.linker, self.image, self.device, given)
        return self._kernels[function]

    def kernel_at(self, pointer: int) -> Kernel | None:
        """Returns the kernel that a function pointer points to, if it points to one."""
        found = self.linker.objects.get(id_of(wrap(pointer)))
        if isinstance(found, Function) and found.arguments and self.linker.pointer_to(found) == pointer:
            return self.kernel(found)
        return None

    def start_host(self, entry: Function, argc: int, argv: int) -> None:
        """Sets up the host thread, just before the first instruction of `entry`."""
        self.linker.link(entry)
        self.threads.start(self.linker.loaded(entry).descriptor, (argc, argv))
        self.backend(stream_clocks.next_host_operation)
        self._arena.prefer_huge_pages()

    def exit(self, status: int) -> None:
        self.worker.state.ended, self.worker.state.exit_status = True, status & 0xFF

    def report(
        self,
        kind: FaultKind,
        message: str,
        site: int = 0,
        pointer: int = 0,
        size: int = 0,
        fatal: bool = False,
        call: PendingCall | None = None,
        lane: int = 0,
    ) -> int:
        """Logs a fault that the runtime found, and returns its number in the log.

        With the checkers off, only a fatal fault counts. A fatal one raises `Halt`.
        """
        if not (fatal or self.checks):
            return -1
        thread_id = self.thread_id_of(call.record, lane) if call else HostThreadId()
        site = site or (call.site if call else 0)
        region = self.memory.find(pointer)
        number = self.log.add(
            Fault(
                kind,
                self.time,
                site,
                thread_id,
                fatal,
                message=message,
                pointer=pointer,
                region=region,
                size=size,
            )
        )
        if fatal:
            raise Halt
        return number

    # Running.

    def run(self, steps: int = NOWHERE, armed: bool = True, deadline: float | None = None) -> Stop:
        """Runs at most this many instructions, and returns why it stopped.

        To go on from a trap, run one step that is not `armed`. The `deadline` is on `time.monotonic`, and is
        looked at whenever the core returns, as it does many times a second.
        """
        return self._drive(None, steps, armed, deadline)

    def run_alone(self, warp: WarpId, steps: int, armed: bool = True) -> Stop:
        """Runs one device warp ahead of the others.

        That changes the schedule, so a replay must do the same.
        """
        view = self.warp(warp)
        return self._drive(view.record, steps, armed) if view and view.ready else Stop.BLOCKED

    def wake(self, launch: int, linear: int) -> None:
        """Gives a resident block its storage before its first time slice. A replay must do the same."""
        block = self.resident_block(launch, linear)
        if block and not block.storage:
            self.backend(scheduler.wake_block, block, target=self._target)

    def _drive(self, alone: Warp | None, steps: int, armed: bool, deadline: float | None = None) -> Stop:
        """Alternates between the core and what it returns for, until there is a reason to stop."""
        worker = self.worker
        limit = min(worker.state.steps + steps, NOWHERE)
        known_faults = len(self.log.entries)
        worker.config.armed, self.traps.hit_by_runtime = armed, False
        worker.first_late_fault = 0
        if self.linker.traps_changed:
            self.hot_code.note_traps()
        blocked = False
        while True:
            self._settle()
            if self.ended:
                return Stop.ENDED
            if self.traps.hit_by_runtime:
                return Stop.TRAP
            if len(self.log.entries) > known_faults:
                return Stop.FAULT
            if blocked or worker.state.steps >= limit or (deadline and monotonic() >= deadline):
                return Stop.BLOCKED if blocked else Stop.BUDGET
            self._advance(alone, limit, far=True)
            if worker.pause == Pause.TRAP:
                return Stop.TRAP
            if worker.pause == Pause.RUNTIME_CALL:
                self._serve(Warp.at(worker, worker.paused_warp), alone)
            blocked = alone is not None and (not alone.ready or worker.slice_end == SliceEnd.YIELDED)

    def _advance(self, alone: Warp | None, limit: int, far: bool = False) -> None:
        """Runs the core until this time at most, and does what it pauses for, short of a call to the runtime.

        With `far`, it may answer calls and pass between the host and the device by itself.
        """
        worker = self.worker
        worker.limit, worker.pause = limit, Pause.NONE
        worker.return_at = clock_gettime_ns(CLOCK_MONOTONIC) + LONGEST_ABSENCE
        if alone:
            self.backend(scheduler.run_alone, alone, target=self._target)
        elif far and self.settings.native and self.settings.fast_paths:
            if worker.state.on_device and not worker.config.run_device:
                worker.config.run_device = native_address(run_device, self._target)
            worker.config.runtime_is_idle = self.runtime.is_idle
            self.backend(driver.drive)
            self.calls.catch_up()
        elif worker.state.on_device:
            self.backend(run_device, target=self._target)
        else:
            self.backend(scheduler.run_host)
        if worker.config.begun:
            self.launches.catch_up()
        if worker.pause == Pause.FAULT:
            self.log.collect(Warp.at(worker, worker.paused_warp))
        elif worker.pause == Pause.HOT_CODE and self.settings.native and self.settings.fast_paths:
            self.hot_code.compile_if_hot()
        elif worker.pause == Pause.WANTS_WORKERS:
            self.start_workers()
        elif worker.pause == Pause.DEADLOCK:
            self._report_deadlock()
        elif worker.pause == Pause.TASK_READY:
            self._follow_launch()

    def _serve(self, warp: Warp, alone: Warp | None) -> None:
        """Makes the call to the runtime that a warp has paused at, and then completes the instruction."""
        worker = self.worker
        call = PendingCall(self._call_context, warp, self._call_site(running(worker, warp).pc))
        self.calls.describe_call = call.describe
        self.calls.take_back_input()
        try:
            done = self.runtime.call(call)
        except Halt:
            done = False
        self.log.collect(self.copy_engine)
        worker.reply = Reply.DONE if done and not worker.state.ended else Reply.WAIT
        if worker.state.ended:
            worker.state.steps += 1
            worker.time = worker.state.steps
        else:
            self._advance(alone, worker.state.steps + 1)
        worker.reply = Reply.NONE

    def _settle(self) -> None:
        """Does all that takes no time, until the next instruction to run is known."""
        worker = self.worker
        while not self.ended:
            if worker.state.ended_launch:
                self._finish_launch()
            elif not worker.state.on_device:
                return
            elif worker.state.slice_left > 0 and worker.state.launches and self._device_can_run():
                return
            elif not self.backend(host_threads.end_device_turn):
                self._report_deadlock()

    def _report_deadlock(self) -> None:
        self.log.add(Fault(FaultKind.DEADLOCK, self.worker.state.steps, 0, HostThreadId(), fatal=True))

    def _device_can_run(self) -> bool:
        if self.checks:
            self.backend(hooks.on_progress)
        self._advance(None, self.worker.state.steps)
        return bool(self.worker.device.current)

    def _finish_launch(self) -> None:
        worker = self.worker
        self.launches.finish(Launch.at(worker, worker.state.ended_launch))
        self._follow_launch()

    def _follow_launch(self) -> None:
        """Starts the work that waited for a launch, and wakes the host if it did."""
        try:
            self.runtime.launch_finished()
        except Halt:
            pass
        self.log.collect(self.copy_engine)
        if self.work.take_wake_up() or len(self.threads) > 1:  # the graph follows only one thread's wait
            self.backend(host_threads.note_work_done)

    # Inspection.

    def view(self, warp: Warp) -> WarpView:
        return self._warps.view(warp)

    def thread_id_of(self, warp: Warp, lane: int) -> ThreadId:
        return self._warps.thread_id_of(warp, lane)

    def resident_blocks(self) -> Iterator[Block]:
        """Yields the blocks that are on an SM."""
        return resident_blocks(self.worker)

    def warps_of(self, block: Block) -> list[WarpView]:
        """Returns a resident block's warps, or none if it has not yet run."""
        return [self.view(each) for each in started_warps(self.worker, block)]

    def sm_usage(self, number: int, gpu: int = 0) -> Sm:
        """Returns what the resident blocks take from an SM."""
        return self.launches.sm_usage(number, gpu)

    def next_warp(self) -> WarpView | None:
        """Returns the warp whose instruction runs next, or None if the run has ended."""
        self._settle()
        address = self.worker.device.current if self.worker.state.on_device else self.worker.state.host
        return self.view(Warp.at(self.worker, address)) if address and not self.ended else None

    def resident_block(self, launch: int, linear: int) -> Block | None:
        for block in resident_blocks(self.worker):
            if block.linear == linear and Launch.at(self.worker, block.launch).number == launch:
                return block
        return None

    def warp(self, wanted: WarpId) -> WarpView | None:
        """Returns a view of a warp, or None unless its block is resident and has begun to run."""
        if wanted.on_host:
            found = (each.storage for each in self.threads if each.linear == wanted.block)
            return next((self.view(Warp.at(self.worker, each)) for each in found), None)
        block = self.resident_block(wanted.launch, wanted.block)
        warps = started_warps(self.worker, block) if block else []
        return self.view(warps[wanted.warp]) if wanted.warp < len(warps) else None

    def _make_copy_engine(self) -> Warp:
        """Makes the warp that stands for a copy in a stream."""
        worker, record_bytes = self.worker, blocks.warp_record_bytes(1)
        warp = Warp.at(worker, self.backend(chunks.take_record, record_bytes + hooks.warp_table_bytes(1)))
        warp.block, warp.order = self.backend(chunks.take_record, Block.SIZE), warp.address + record_bytes
        join_host_launch(self.backend, Block.at(worker, warp.block))
        worker.state.copy_engine = warp.address
        return warp
