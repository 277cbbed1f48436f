"""Launches: laying out their blocks' storage, and the order in which the blocks are placed."""

import math
import random
import struct
from collections.abc import Iterator

from simtdbg.base.errors import UnsupportedError
from simtdbg.devices.model import Device
from simtdbg.devices.occupancy import block_footprint, occupancy, round_up
from simtdbg.engine.backend import Backend
from simtdbg.engine.core import blocks, chunks, trains
from simtdbg.engine.core.arithmetic import reciprocal
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.layout import BEGUN, KB
from simtdbg.engine.core.records import Block, Core, Launch, Schedule, Warp
from simtdbg.engine.core.strands import MAX_SERIAL
from simtdbg.engine.kernels import LaunchRequest
from simtdbg.engine.ordering import Ordering
from simtdbg.pynative.subset import wrap

MAX_BLOCKS = 1 << 40
MAX_THREAD_STACK = 1024 * KB


class Launches:
    def __init__(self, core: Core, backend: Backend, device: Device, ordering: Ordering) -> None:
        self._core = core
        self._backend = backend
        self._device = device
        self._ordering = ordering
        self.requests: list[LaunchRequest] = []  # state: all so far, by number
        self._templates: dict[object, bytes] = {}
        self._shapes: list[LaunchRequest] = []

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

    def of_block(self, block: Block) -> Launch:
        return Launch.at(self._core, block.launch)

    @property
    def batched_count(self) -> int:
        """How many launches wait behind the first launches of their batches."""
        return self._core.followers

    @property
    def last_batched_arguments(self) -> int:
        """The pointer to the arguments of the last launch in the open batch."""
        return self._core.train_tail

    def start(self, request: LaunchRequest) -> int:
        launch = Launch.at(self._core, self._backend(chunks.take_record, trains.launch_bytes(self._core)))
        self._begin(launch, request, leader=len(self.requests))
        return launch.number

    def finish(self, launch: Launch) -> bool:
        """Gives whether a follower has begun in its place."""
        address = self._backend(trains.end_launch, launch)
        if address:
            follower = Launch.at(self._core, address)
            request = self._shapes[follower.shape]
            request = request._replace(arguments=follower.arguments, operation=follower.operation)
            self._begin(follower, request, follower.leader)
        return bool(address)

    def catch_up(self) -> None:
        """With the followers that the core began by itself. Their requests lack what only observers need."""
        core = self._core
        shapes = struct.unpack_from(f"{core.begun}q", core.buffer, BEGUN)
        self.requests += [self._shapes[shape] for shape in shapes]
        core.begun = 0

    def open_train(self, arguments: int, strand: int, operation: int) -> None:
        """Behind the launch that has just been queued."""
        core = self._core
        core.train_tail, core.train_strand, core.train_operation, core.forms = arguments, strand, operation, 0

    def close_train(self) -> None:
        self._core.train_tail = 0

    @property
    def train_strand(self) -> int | None:
        """If a train is open."""
        return self._core.train_strand if self._core.train_tail else None

    @property
    def trains_are_full(self) -> bool:
        return self._core.followers >= trains.MOST_FOLLOWERS

    def join_train(self, request: LaunchRequest, stream: int) -> bool:
        """The request's arguments are still the host's. More of the same will join without a service."""
        core, kernel = self._core, request.kernel
        layout = kernel.function.arguments
        assert layout
        form = trains.form_at(core, core.forms)
        core.forms += 1
        words = kernel.pointer, *request.grid, *request.block, request.dynamic_shared, wrap(stream)
        struct.pack_into(
            f"{len(words) + 1}q", core.buffer, form.address, *words, layout.size * bool(layout.fields)
        )
        self._shape(Launch.at(core, form.address + form.SIZE), request)
        self._ordering.labels[request.site] = kernel.function.name
        return bool(self._backend(trains.join_train, Warp.at(core, core.host), form, wrap(request.arguments)))

    def _begin(self, launch: Launch, request: LaunchRequest, leader: int) -> None:
        self._shape(launch, request)
        launch.leader, launch.arguments = leader, request.arguments
        launch.operation = request.operation or self._ordering.submit(1, site=request.site)
        if self._core.schedule == Schedule.RANDOM:
            self._shuffle_blocks(launch)
        self.requests.append(request)
        self._backend(trains.begin_launch, launch)

    def _shape(self, launch: Launch, request: LaunchRequest) -> None:
        """Fills in all that depends only on the configuration, which programs repeat thousands of times."""
        core, kernel, count = self._core, request.kernel, math.prod(request.grid)
        exact = core.checks and (kernel.has_fine_ordering or core.next_serial + count > MAX_SERIAL)
        shape = request._replace(arguments=0, operation=0)
        record = slice(launch.address, launch.address + Launch.SIZE)
        core.buffer[record] = self._templates.get((shape, exact), bytes(Launch.SIZE))
        if launch.blocks:
            return
        if count > MAX_BLOCKS:
            raise UnsupportedError(f"a launch of more than {MAX_BLOCKS:,} blocks", kernel.function.span)
        launch.shape, launch.site = len(self._shapes), request.site
        launch.routine, launch.exact = request.kernel.routine.address, exact
        launch.grid_x, launch.grid_y, launch.grid_z = request.grid
        launch.block_x, launch.block_y, launch.block_z = request.block
        launch.per_block_x, launch.per_block_y = map(reciprocal, request.block[:2])
        launch.blocks, launch.threads = count, math.prod(request.block)
        self._fit(launch, request)
        self._lay_out(launch, request)
        reverse = core.schedule == Schedule.REVERSE
        launch.next_linear, launch.stride = (count - 1, max(count - 1, 1)) if reverse else (0, 1)
        self._templates[shape, exact] = core.arena[record]
        self._shapes.append(shape)

    def _fit(self, launch: Launch, request: LaunchRequest) -> None:
        device, kernel = self._device, request.kernel
        launch.registers_per_thread = kernel.registers_for(launch.threads)
        needs = (launch.threads, launch.registers_per_thread, kernel.static_shared + request.dynamic_shared)
        launch.warps, launch.sm_registers, launch.sm_shared = block_footprint(device, *needs)
        launch.blocks_per_sm = occupancy(device, *needs).blocks_per_sm
        if not launch.blocks_per_sm:
            raise UnsupportedError(
                f"not one block of this launch fits on an SM of {device.id}", kernel.function.span
            )

    def _lay_out(self, launch: Launch, request: LaunchRequest) -> None:
        kernel, width = request.kernel, self._device.warp_size
        launch.register_bytes, launch.stack_bytes = kernel.stack_needs(request.stack_limit)
        if launch.stack_bytes > MAX_THREAD_STACK:
            raise UnsupportedError(
                f"a thread's stack of more than {MAX_THREAD_STACK:,} bytes", kernel.function.span
            )
        launch.stack_limit = request.stack_limit
        launch.targets, launch.target_count = kernel.targets, kernel.target_count
        launch.shared_layout, launch.shared_arrays = kernel.shared_layout, kernel.shared_slots
        launch.dynamic_shared = request.dynamic_shared
        launch.shared_bytes = round_up(kernel.dynamic_offset + request.dynamic_shared, 256)
        head = blocks.warp_record_bytes(width) + (hooks.warp_table_bytes(width) if launch.exact else 0)
        launch.warp_bytes = round_up(head + launch.register_bytes + width * launch.stack_bytes, 256)
        launch.storage_bytes = launch.warps * launch.warp_bytes + launch.shared_bytes

    def _shuffle_blocks(self, launch: Launch) -> None:
        chance = random.Random(self._core.random + len(self.requests))
        launch.next_linear = chance.randrange(launch.blocks)
        launch.stride = chance.randint(1, launch.blocks)
        while math.gcd(launch.stride, launch.blocks) > 1:
            launch.stride += 1
