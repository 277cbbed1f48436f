"""Begins and ends launches, and batches them so that a loop of launches need not call the runtime for each.

A launch joins the batch of the one before it when both go to one stream and the host has asked nothing else
of the runtime in between. The runtime sees a batch as one piece of work. Once it has allowed a launch to
join, its configuration is cached, and more of the same join without asking.
"""

from simtdbg.engine.core.access.heap import allocate, release
from simtdbg.engine.core.access.ranges import copy_range
from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.memory.chunks import return_chunk, take_record
from simtdbg.engine.core.memory.pointers import allocation_of, resolve
from simtdbg.engine.core.reporting import user_site
from simtdbg.engine.core.schedule.blocks import fill_sms
from simtdbg.engine.core.state.dirty_pages import mark_dirty, mark_range_dirty
from simtdbg.engine.core.state.layout import BEGUN, CACHED_LAUNCHES
from simtdbg.engine.core.state.records import (
    Code,
    Launch,
    Owner,
    Permission,
    Schedule,
    StreamOperation,
    Warp,
    Worker,
)
from simtdbg.engine.core.state.registers import read_either, row_of
from simtdbg.engine.core.state.target import HOST_TARGET
from simtdbg.engine.core.work.stream_clocks import MAX_SERIAL, finish, start, submit
from simtdbg.ir.values import Space
from simtdbg.pynative.subset import WORD, Record, copy_bytes, inline, peek, poke

MOST_BATCHED = 1024  # then the host waits, as it does with a real driver
MOST_CACHED = 16
MOST_BEGUN = 4096


class CachedLaunch(Record):
    """A cached configuration: the launch call's operands, but for the pointer to the arguments.

    A `Launch` follows it.
    """

    kernel: int
    grid_x: int
    grid_y: int
    grid_z: int
    block_x: int
    block_y: int
    block_z: int
    shared: int
    stream: int

    argument_bytes: int


COMPARED = CachedLaunch.OFFSETS["argument_bytes"] // WORD


@inline
def cached_launch_at(m: Worker, number: int) -> CachedLaunch:
    return CachedLaunch.at(m, CACHED_LAUNCHES + number % MOST_CACHED * (CachedLaunch.SIZE + Launch.SIZE))


@inline
def launch_bytes(m: Worker) -> int:
    """Returns the size of a launch's record with its `residents`."""
    return Launch.SIZE + WORD * m.config.sm_count


def begin_launch(m: Worker, launch: Launch) -> None:
    """Numbers a launch, and places as many of its blocks as fit."""
    launch.number = m.state.launch_count
    m.state.launch_count += 1
    launch.residents = launch.address + Launch.SIZE
    if launch.operation:
        operation = StreamOperation.at(m, launch.operation)
        start(m, operation, launch.blocks)
        operation.launch = launch.number
    relink(m, 0, launch.address)
    mark_range_dirty(m, launch.address, Launch.SIZE)
    fill_sms(m, launch)


def relink(m: Worker, old: int, new: int) -> None:
    """Replaces a link in the list of launches. 0 stands for the list's end."""
    if m.state.launches == old:
        m.state.launches = new
        return
    before = Launch.at(m, m.state.launches)
    while before.next != old:
        before = Launch.at(m, before.next)
    before.next = new
    mark_dirty(m, before.address)


@inline
def next_in_batch(m: Worker, launch: Launch) -> int:
    """Returns the next launch of the same batch, or 0."""
    arguments = allocation_of(m, launch.arguments)
    return 0 if arguments.owner == Owner.FREED else arguments.link


def end_launch(m: Worker, launch: Launch) -> int:
    """Frees a launch that has ended. Returns the next launch of its batch, or 0."""
    relink(m, launch.address, launch.next)
    m.state.ended_launch = 0
    if launch.operation:
        finish(m, StreamOperation.at(m, launch.operation))
    hooks.on_launch_end(m)
    successor = next_in_batch(m, launch)
    if successor:
        Launch.at(m, successor).first_in_batch = launch.first_in_batch
        m.state.batched_launches -= 1
    if m.state.batch_tail == launch.arguments:
        m.state.batch_tail = 0
    if launch.first_in_batch != launch.number:  # the runtime frees the arguments of a batch's first launch
        release(m, launch.arguments, launch.site)
    return_chunk(m, launch.address, launch_bytes(m))
    if successor and m.config.checks:
        hooks.on_progress(m)
    return successor


def begin_next_in_batch(m: Worker) -> None:
    """Goes from the launch that has ended to the next of its batch, unless Python has a part in that."""
    successor = Launch.at(m, next_in_batch(m, Launch.at(m, m.state.ended_launch)))
    if (
        not successor.address
        or m.config.observed
        or not m.config.fast_paths
        or m.config.schedule == Schedule.RANDOM
    ):
        return
    if m.config.begun < MOST_BEGUN and m.state.next_serial + successor.blocks <= MAX_SERIAL:
        end_launch(m, Launch.at(m, m.state.ended_launch))
        begin_launch(m, successor)
        poke(m, BEGUN + WORD * m.config.begun, successor.configuration)
        m.config.begun += 1


def join_batch(m: Worker, warp: Warp, cached: CachedLaunch, pointer: int) -> bool:
    """Adds a launch to the open batch, with the arguments at this host pointer. Returns whether it could."""
    template = Launch.at(m, cached.address + CachedLaunch.SIZE)
    size = cached.argument_bytes
    source = resolve(m, warp, 0, pointer, size, Permission.HOST_READ) if size else 1
    launch = Launch.at(m, take_record(m, launch_bytes(m)) if source > 0 else 0)
    if not launch.address:
        return False
    copy_bytes(m, launch.address, template.address, Launch.SIZE)
    launch.arguments = allocate(
        m, max(size, 1), Space.PARAMETER, Permission.DEVICE_READ, Owner.RUNTIME, launch.site
    )
    if not launch.arguments:
        return_chunk(m, launch.address, launch_bytes(m))
        return False
    copy_range(m, allocation_of(m, launch.arguments).data, source, size)
    if m.config.checks:
        launch.operation = submit(m, m.state.batch_timeline, launch.site)
        StreamOperation.at(m, m.state.batch_operation).batch_end = launch.operation
        mark_dirty(m, m.state.batch_operation + StreamOperation.OFFSETS["batch_end"])
    tail = allocation_of(m, m.state.batch_tail)
    tail.link = launch.address
    mark_dirty(m, tail.address)
    m.state.batch_tail = launch.arguments
    m.state.batched_launches += 1
    return True


@inline
def operand(m: Worker, code: Code, frame: int, number: int) -> int:
    """Returns an operand of the host's launch call."""
    is_extent = CachedLaunch.OFFSETS["grid_x"] <= WORD * number <= CachedLaunch.OFFSETS["block_z"]
    return read_either(m, row_of(frame, peek(m, code.table + WORD * number)), 0, not is_extent, 1)


def join_if_cached(m: Worker, warp: Warp, code: Code, frame: int) -> bool:
    """Adds a launch to the open batch if its configuration is cached. Returns whether it did."""
    if (
        not m.state.batch_tail
        or m.config.intercepted
        or not m.config.fast_paths
        or m.state.batched_launches >= MOST_BATCHED
    ):
        return False
    site = user_site(m, warp, code, HOST_TARGET)
    for number in range(min(m.config.cached_launches, MOST_CACHED)):
        cached = cached_launch_at(m, number)
        alike = Launch.at(m, cached.address + CachedLaunch.SIZE).site == site
        for word in range(COMPARED if alike else 0):
            alike &= peek(m, cached.address + WORD * word) == operand(m, code, frame, word)
        if alike:
            return join_batch(m, warp, cached, operand(m, code, frame, COMPARED))
    return False
