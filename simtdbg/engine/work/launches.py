"""Starts and ends launches: lays out their blocks' storage, and chooses the order in which blocks are placed.

It is the Python side of `core/schedule/batches.py`.
"""

import math
import random
import struct
from collections.abc import Iterator

from simtdbg.base.errors import UnsupportedError
from simtdbg.devices.model import Device
from simtdbg.devices.occupancy import block_footprint, occupancy, round_up
from simtdbg.engine.backend.entries import Backend
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.execute.arithmetic import reciprocal
from simtdbg.engine.core.memory import chunks
from simtdbg.engine.core.schedule import batches, blocks
from simtdbg.engine.core.state.layout import BEGUN, KB
from simtdbg.engine.core.state.records import Launch, Schedule, Warp, Worker
from simtdbg.engine.core.work.stream_clocks import MAX_SERIAL
from simtdbg.engine.loader.kernels import LaunchRequest
from simtdbg.engine.work.stream_order import Ordering
from simtdbg.pynative.subset import wrap

MAX_BLOCKS = 1 << 40
MAX_THREAD_STACK = 1024 * KB


class Launches:
    """All launches of one machine."""

    def __init__(self, worker: Worker, backend: Backend, device: Device, ordering: Ordering) -> None:
        self._worker = worker
        self._backend = backend
        self._device = device
        self._ordering = ordering
        self.requests: list[LaunchRequest] = []  # all so far, by number; checkpoints hold it
        self._templates: dict[object, bytes] = {}
        self._configurations: list[LaunchRequest] = []

    def active(self) -> Iterator[Launch]:
        """Yields the launches that have begun and not yet ended."""
        address = self._worker.state.launches
        while address:
            launch = Launch.at(self._worker, address)
            yield launch
            address = launch.next

    def has_placed(self, launch: Launch, block: int) -> bool:
        """Returns whether a block is resident or done, as opposed to waiting for room."""
        ahead = (block - launch.next_linear) * pow(launch.stride, -1, launch.blocks) % launch.blocks
        return ahead >= launch.blocks - launch.placed

    @property
    def batched_count(self) -> int:
        """How many launches wait behind the first launches of their batches."""
        return self._worker.state.batched_launches

    @property
    def last_batched_arguments(self) -> int:
        """The pointer to the arguments of the last launch in the open batch."""
        return self._worker.state.batch_tail

    def start(self, request: LaunchRequest) -> int:
        """Begins a launch, and returns its number."""
        launch = Launch.at(
            self._worker, self._backend(chunks.take_record, batches.launch_bytes(self._worker))
        )
        self._begin(launch, request, first_in_batch=len(self.requests))
        return launch.number

    def finish(self, launch: Launch) -> bool:
        """Ends a launch. Returns whether the next one of its batch has begun in its place."""
        address = self._backend(batches.end_launch, launch)
        if address:
            successor = Launch.at(self._worker, address)
            request = self._configurations[successor.configuration]
            request = request._replace(arguments=successor.arguments, operation=successor.operation)
            self._begin(successor, request, successor.first_in_batch)
        return bool(address)

    def catch_up(self) -> None:
        """Adds requests for the launches that the core began by itself.

        They lack what only observers need.
        """
        worker = self._worker
        shapes = struct.unpack_from(f"{worker.config.begun}q", worker.buffer, BEGUN)
        self.requests += [self._configurations[configuration] for configuration in shapes]
        worker.config.begun = 0

    def open_batch(self, arguments: int, timeline: int, operation: int) -> None:
        """Opens a batch, whose first launch is the one just queued."""
        worker = self._worker
        (
            worker.state.batch_tail,
            worker.state.batch_timeline,
            worker.state.batch_operation,
            worker.config.cached_launches,
        ) = (
            arguments,
            timeline,
            operation,
            0,
        )

    def close_batch(self) -> None:
        """Lets no more launches join the open batch."""
        self._worker.state.batch_tail = 0

    @property
    def batch_timeline(self) -> int | None:
        """The timeline of the open batch, or None if no batch is open."""
        return self._worker.state.batch_timeline if self._worker.state.batch_tail else None

    @property
    def batches_are_full(self) -> bool:
        """Whether so many launches are queued that the host must wait."""
        return self._worker.state.batched_launches >= batches.MOST_BATCHED

    def join_batch(self, request: LaunchRequest, stream: int) -> bool:
        """Adds a launch to the open batch, and returns whether it could.

        The request's arguments are still in host memory. More launches with this configuration will join
        without a call to the runtime.
        """
        worker, kernel = self._worker, request.kernel
        layout = kernel.function.arguments
        assert layout
        cached = batches.cached_launch_at(worker, worker.config.cached_launches)
        worker.config.cached_launches += 1
        words = kernel.pointer, *request.grid, *request.block, request.dynamic_shared, wrap(stream)
        struct.pack_into(
            f"{len(words) + 1}q", worker.buffer, cached.address, *words, layout.size if layout.fields else 0
        )
        self._configure(Launch.at(worker, cached.address + cached.SIZE), request)
        self._ordering.labels[request.site] = kernel.function.name
        return bool(
            self._backend(
                batches.join_batch, Warp.at(worker, worker.state.host), cached, wrap(request.arguments)
            )
        )

    def _begin(self, launch: Launch, request: LaunchRequest, first_in_batch: int) -> None:
        self._configure(launch, request)
        launch.first_in_batch, launch.arguments = first_in_batch, request.arguments
        launch.operation = request.operation or self._ordering.submit(1, site=request.site)
        if self._worker.config.schedule == Schedule.RANDOM:
            self._shuffle_blocks(launch)
        self.requests.append(request)
        self._backend(batches.begin_launch, launch)

    def _configure(self, launch: Launch, request: LaunchRequest) -> None:
        """Fills in all that depends only on the configuration, which programs repeat thousands of times."""
        worker, kernel, count = self._worker, request.kernel, math.prod(request.grid)
        exact = worker.config.checks and (
            kernel.has_fine_ordering or worker.state.next_serial + count > MAX_SERIAL
        )
        configuration = request._replace(arguments=0, operation=0)
        record = slice(launch.address, launch.address + Launch.SIZE)
        worker.buffer[record] = self._templates.get((configuration, exact), bytes(Launch.SIZE))
        if launch.blocks:
            return
        if count > MAX_BLOCKS:
            raise UnsupportedError(f"a launch of more than {MAX_BLOCKS:,} blocks", kernel.function.span)
        launch.configuration, launch.site = len(self._configurations), request.site
        launch.descriptor, launch.exact = request.kernel.descriptor.address, exact
        launch.grid_x, launch.grid_y, launch.grid_z = request.grid
        launch.block_x, launch.block_y, launch.block_z = request.block
        launch.per_block_x, launch.per_block_y = map(reciprocal, request.block[:2])
        launch.blocks, launch.threads = count, math.prod(request.block)
        self._fit(launch, request)
        self._lay_out(launch, request)
        reverse = worker.config.schedule == Schedule.REVERSE
        launch.next_linear, launch.stride = (count - 1, max(count - 1, 1)) if reverse else (0, 1)
        self._templates[configuration, exact] = worker.arena[record]
        self._configurations.append(configuration)

    def _fit(self, launch: Launch, request: LaunchRequest) -> None:
        """Works out what a block takes from its SM, and how many fit on one."""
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
        """Works out the sizes of a block's storage."""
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
        """Picks a random first block and stride, which visit every block once."""
        chance = random.Random(self._worker.state.random + len(self.requests))
        launch.next_linear = chance.randrange(launch.blocks)
        launch.stride = chance.randint(1, launch.blocks)
        while math.gcd(launch.stride, launch.blocks) > 1:
            launch.stride += 1
