"""Launches: laying out their blocks' storage, and the order in which the blocks are placed."""

import math
import random
from collections.abc import Iterator
from typing import TYPE_CHECKING

from simtdbg.devices.occupancy import block_footprint, occupancy, round_up
from simtdbg.engine.core import blocks, chunks
from simtdbg.engine.core.layout import KB
from simtdbg.engine.core.order import order_bytes
from simtdbg.engine.core.pages import touch_range
from simtdbg.engine.core.records import Launch, Schedule
from simtdbg.engine.core.strands import MAX_SERIAL
from simtdbg.engine.kernels import LaunchRequest
from simtdbg.engine.subset import WORD
from simtdbg.errors import UnsupportedError

if TYPE_CHECKING:
    from simtdbg.engine.machine import Machine

MAX_BLOCKS = 1 << 40
MAX_THREAD_STACK = 1024 * KB


class Launches:
    def __init__(self, machine: "Machine") -> None:
        self._machine = machine
        self._core = machine.core
        self.requests: list[LaunchRequest] = []  # state: all so far, by number
        self._shapes: dict[object, bytes] = {}

    def active(self) -> Iterator[Launch]:
        address = self._core.launches
        while address:
            launch = Launch.at(self._core, address)
            yield launch
            address = launch.next

    def has_placed(self, launch: Launch, block: int) -> bool:
        """Whether a block is resident or done, as opposed to waiting for room."""
        ahead = (block - launch.next_linear) * pow(launch.stride, -1, launch.blocks) % launch.blocks
        return ahead >= launch.blocks - launch.placed

    def start(self, request: LaunchRequest) -> int:
        core, kernel = self._core, request.kernel
        if math.prod(request.grid) > MAX_BLOCKS:
            raise UnsupportedError(f"a launch of more than {MAX_BLOCKS:,} blocks", kernel.function.span)
        launch = Launch.at(core, self._machine.take_record(self._record_size()))
        operation = request.operation or self._machine.ordering.submit(1, site=request.site)
        if operation:
            self._machine.ordering.start(operation, math.prod(request.grid)).launch = len(self.requests)
        self._shape(
            launch, request, core.checks and (kernel.has_fine_ordering or core.next_serial > MAX_SERIAL)
        )
        launch.number, launch.arguments = len(self.requests), request.arguments
        launch.site, launch.operation = request.site, operation
        launch.residents = launch.address + Launch.SIZE
        self._order_blocks(launch)
        self._link(list(self.active()), launch.address)
        self.requests.append(request)
        self._machine.backend(blocks.fill_sms, launch)
        return launch.number

    def finish(self, launch: Launch) -> None:
        active = list(self.active())
        position = [each.address for each in active].index(launch.address)
        self._link(active[:position], launch.next)
        self._machine.ordering.finish(launch.operation)
        self._core.learned = self._core.acquired
        self._machine.backend(chunks.return_chunk, launch.address, self._record_size())

    def _record_size(self) -> int:
        return Launch.SIZE + WORD * self._core.sm_count

    def _link(self, before: list[Launch], address: int) -> None:
        if before:
            before[-1].next = address
            touch_range(self._core, before[-1].address, Launch.SIZE)
        else:
            self._core.launches = address

    def _shape(self, launch: Launch, request: LaunchRequest, exact: int) -> None:
        """Fills in all that depends only on the configuration, which programs repeat thousands of times."""
        key = (
            request.kernel,
            request.grid,
            request.block,
            request.dynamic_shared,
            request.stack_limit,
            exact,
        )
        record = slice(launch.address, launch.address + Launch.SIZE)
        if key in self._shapes:
            self._core.arena[record] = self._shapes[key]
            return
        launch.routine, launch.exact = request.kernel.routine.address, exact
        launch.grid_x, launch.grid_y, launch.grid_z = request.grid
        launch.block_x, launch.block_y, launch.block_z = request.block
        launch.blocks, launch.threads = math.prod(request.grid), math.prod(request.block)
        self._fit(launch, request)
        self._lay_out(launch, request)
        self._shapes[key] = self._core.arena[record]

    def _fit(self, launch: Launch, request: LaunchRequest) -> None:
        device, kernel = self._machine.device, request.kernel
        launch.registers_per_thread = kernel.registers_for(launch.threads)
        needs = (launch.threads, launch.registers_per_thread, kernel.static_shared + request.dynamic_shared)
        launch.warps, launch.sm_registers, launch.sm_shared = block_footprint(device, *needs)
        launch.blocks_per_sm = occupancy(device, *needs).blocks_per_sm
        if not launch.blocks_per_sm:
            raise UnsupportedError(
                f"not one block of this launch fits on an SM of {device.id}", kernel.function.span
            )

    def _lay_out(self, launch: Launch, request: LaunchRequest) -> None:
        kernel, width = request.kernel, self._machine.device.warp_size
        launch.register_bytes, launch.stack_bytes = kernel.stack_needs(request.stack_limit)
        if launch.stack_bytes > MAX_THREAD_STACK:
            raise UnsupportedError(
                f"a thread's stack of more than {MAX_THREAD_STACK:,} bytes", kernel.function.span
            )
        launch.stack_limit = request.stack_limit
        launch.shared_layout, launch.shared_arrays = kernel.shared_layout, kernel.shared_slots
        launch.dynamic_shared = request.dynamic_shared
        launch.shared_bytes = round_up(kernel.dynamic_offset + request.dynamic_shared, 256)
        head = blocks.warp_record_bytes(width) + (order_bytes(width) if launch.exact else 0)
        launch.warp_bytes = round_up(head + launch.register_bytes + width * launch.stack_bytes, 256)
        launch.storage_bytes = launch.warps * launch.warp_bytes + launch.shared_bytes

    def _order_blocks(self, launch: Launch) -> None:
        launch.stride = 1
        if self._core.schedule == Schedule.REVERSE:
            launch.next_linear = launch.blocks - 1
            launch.stride = max(launch.blocks - 1, 1)
        elif self._core.schedule == Schedule.RANDOM:
            chance = random.Random(self._core.random + launch.number)
            launch.next_linear = chance.randrange(launch.blocks)
            launch.stride = chance.randint(1, launch.blocks)
            while math.gcd(launch.stride, launch.blocks) > 1:
                launch.stride += 1
