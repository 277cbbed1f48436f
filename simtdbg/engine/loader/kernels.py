"""What a kernel needs in order to run, and a request to launch it."""

from functools import cached_property
from typing import NamedTuple

from simtdbg.devices.model import Device
from simtdbg.devices.occupancy import register_budget, round_up
from simtdbg.engine.core.memory.pointers import DYNAMIC_SIZE
from simtdbg.engine.core.state.records import Code, Flag, Kind
from simtdbg.engine.core.state.registers import all_lanes
from simtdbg.engine.loader.image import Image
from simtdbg.engine.loader.linker import CALL_COST, Linker
from simtdbg.engine.loader.write_sets import targets_of
from simtdbg.ir.analysis.pressure import estimate_registers
from simtdbg.ir.code import (
    PTX_LIBRARY,
    Access,
    AsyncCopy,
    Atomic,
    Function,
    Instruction,
    Intrinsic,
    RuntimeCall,
    Store,
    maps_shared_memory,
    reachable,
    releases,
)
from simtdbg.ir.intrinsics import ACQUIRES, Builtin, MemoryScope
from simtdbg.ir.launches import Triple
from simtdbg.ir.values import Constant, Space, Static

SQUEEZED = 4  # the registers that a compiler can save without spilling, by giving up some speed


class Resources(NamedTuple):
    """What a compiler gives each thread of a kernel."""

    registers: int
    spilled: int = 0  # words that are on the stack for lack of registers


def _is_reserved(array: Static) -> bool:
    return array.span.file.name == PTX_LIBRARY or array.name.startswith("__simt_")


class Kernel:
    """A linked kernel, with the layout of its shared memory and its needs for registers and stack."""

    def __init__(
        self, function: Function, linker: Linker, image: Image, device: Device, given: Resources | None
    ) -> None:
        self.function = function
        self.pointer = linker.pointer_to(function)
        self.descriptor = linker.loaded(function).descriptor
        self._linker = linker
        self._device = device
        self._given = given
        self._gpus = image.worker.config.gpus
        self._loaded = [linker.loaded(each) for each in dict.fromkeys([function, *linker.callees(function)])]
        self.local_bytes = sum(each.descriptor.stack_bytes for each in self._loaded)

        self.shared: dict[Static, int] = {}  # offsets in the block's shared memory
        items = reachable(*(each.function for each in self._loaded))
        arrays = [item for item in items if isinstance(item, Static) and item.space is Space.SHARED]
        self.shared_slots = len(linker.shared_slots) + 1
        layout = [0, 0] * self.shared_slots
        size = 0
        for array in arrays:
            if not array.dynamic:
                self.shared[array] = size = round_up(size, array.alignment)
                slot = 2 * linker.shared_slots[array]
                layout[slot : slot + 2] = size, array.data_type.size
                size += array.data_type.size
        # The state behind numbered barriers and wide tiles takes none of what a GPU leaves to the program.
        self.static_shared = size - sum(each.data_type.size for each in arrays if _is_reserved(each))
        self.dynamic_offset = round_up(size, 16)
        self.shared |= {array: self.dynamic_offset for array in arrays if array.dynamic}
        layout[:2] = self.dynamic_offset, DYNAMIC_SIZE
        self.shared_layout = image.table(layout)

        targets = (
            targets_of(function, [each.function for each in self._loaded])
            if image.worker.config.checks
            else None
        )
        self.target_count = -1 if targets is None else len(targets)
        self.targets = image.table(targets or ())

    def digest(self) -> str:
        return str(self.pointer)

    @cached_property
    def _resources(self) -> Resources:
        device, function = self._device, self.function
        if self._given:
            return self._given
        most = device.registers_per_thread
        if function.max_threads and function.max_threads > 0:
            most = register_budget(device, function.max_threads, function.min_blocks) or most
        needed = estimate_registers(function, device.register_allowance)
        return Resources(min(needed, most), needed - most if needed > most + SQUEEZED else 0)

    @property
    def registers(self) -> int:
        """The registers of each thread: the number that the user gave, or an estimate."""
        return self._resources.registers

    @property
    def spilled_registers(self) -> int:
        return self._resources.spilled

    @property
    def has_estimated_registers(self) -> bool:
        return self._given is None

    def registers_for(self, threads: int) -> int:
        """Returns `registers` for a block of this size.

        An estimate is lowered so that it cannot fail the launch.
        """
        return self.registers if self._given else min(self.registers, register_budget(self._device, threads))

    def stack_needs(self, stack_limit: int) -> tuple[int, int]:
        """Returns the bytes for a warp's registers and a thread's stack, with all the recursion allowed."""
        descriptors = [each.descriptor for each in self._loaded]
        recursive = max((descriptor.frame_bytes for descriptor in descriptors if descriptor.cost), default=0)
        registers = (
            sum(descriptor.frame_bytes for descriptor in descriptors) + stack_limit // CALL_COST * recursive
        )
        return registers, self.local_bytes + (round_up(stack_limit, 16) if recursive else 0)

    @cached_property
    def runtime_calls(self) -> set[str]:
        """The names of the runtime calls that it may make."""
        return {
            each.name for loaded in self._loaded for each in loaded.addresses if isinstance(each, RuntimeCall)
        }

    @cached_property
    def copies_asynchronously(self) -> bool:
        return any(isinstance(each, AsyncCopy) for loaded in self._loaded for each in loaded.addresses)

    @property
    def argument_bytes(self) -> int:
        layout = self.function.arguments
        return layout.size if layout and layout.fields else 0

    @property
    def has_children(self) -> bool:
        """Whether it can launch other kernels."""
        return "device_launch" in self.runtime_calls

    @cached_property
    def has_fine_ordering(self) -> bool:
        """Whether anything but barriers and whole-warp syncs may order its threads."""
        return self._has_fine_ordering(disregarded=0)

    @cached_property
    def runs_in_phases(self) -> bool:
        """Whether grid barriers are all the fine ordering that it has."""
        return self.has_fine_ordering and not self._has_fine_ordering(disregarded=Flag.GRID_BARRIER)

    def _has_fine_ordering(self, disregarded: int) -> bool:
        worker = self.descriptor
        kinds = 0
        for loaded in self._loaded:
            for instruction, address in loaded.addresses.items():
                if Code.at(worker, address).flags & disregarded:
                    continue
                if self._orders_finely(instruction):
                    return True
                kinds |= Code.at(worker, address).access
        fine = Kind.POLL | Kind.BLOCK_ATOMIC | (Kind.ATOMIC if self._linker.has_fence else 0)
        return bool(kinds & fine) or not self._device.independent_threads

    def _orders_finely(self, instruction: Instruction) -> bool:
        if isinstance(instruction, Intrinsic) and instruction.builtin is Builtin.SYNC_WARP:
            mask = instruction.operands[0]
            return not isinstance(mask, Constant) or bool(~mask.bits & all_lanes(self._device.warp_size))
        if isinstance(instruction, Access | AsyncCopy) and instruction.deferred:
            return True
        if isinstance(instruction, Atomic) and instruction.memory_scope is not MemoryScope.DEVICE:
            # A summary does not keep an atomic's scope.
            if instruction.memory_scope is MemoryScope.CLUSTER or self._gpus > 1:
                return True
        is_strong = (
            isinstance(instruction, Access) and not isinstance(instruction, Atomic) and instruction.strong
        )
        return is_strong or maps_shared_memory(instruction) or _may_pass_order(instruction)

    @cached_property
    def reads_by_proxy(self) -> bool:
        instructions = (instruction for loaded in self._loaded for instruction in loaded.addresses)
        return any(
            isinstance(each, Intrinsic) and each.builtin is Builtin.PROXY_READ for each in instructions
        )

    @cached_property
    def has_isolated_blocks(self) -> bool:
        """Whether nothing but the launch's end can order one of its blocks before another thread."""
        instructions = (instruction for loaded in self._loaded for instruction in loaded.addresses)
        return not self.has_children and not any(map(_may_pass_order, instructions))


def _may_pass_order(instruction: Instruction) -> bool:
    """Returns whether an instruction is a fence, an acquire or a release, or a store that may set a flag."""
    is_flag_store = isinstance(instruction, Store) and instruction.strong
    acquires = isinstance(instruction, Access) and bool(instruction.order & ACQUIRES)
    arrives = isinstance(instruction, Intrinsic) and instruction.builtin is Builtin.CLUSTER_ARRIVE
    return is_flag_store or acquires or arrives or releases(instruction)


class LaunchRequest(NamedTuple):
    """A kernel with its launch configuration and its arguments."""

    kernel: Kernel
    grid: Triple
    block: Triple
    dynamic_shared: int
    arguments: int  # a pointer; the launch takes a copy, and `Launches.requests` points to that
    stack_limit: int = 1024
    site: int = 0
    cooperative: bool = False
    is_child: bool = False  # whether a kernel launches it
    parent: int | None = None  # in `Launches.requests`, the number of the launch that did
    cluster: Triple | None = None  # the blocks of one, if it or its kernel says
    programmatic: bool = False  # whether it may overlap the launch before it
    gpu: int = 0
    domains: int = -1  # a bit for each domain of memory that it can reach
    graph: int = 0  # the handle of the executable graph whose node it is
