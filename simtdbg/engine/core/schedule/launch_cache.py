"""An inline cache for the host's launch call, so that a loop of launches need not call the runtime for each.

The runtime validates a launch, and may then cache its configuration. A call with the same operands is queued
straight from the cache. The runtime empties the cache whenever its verdict on a launch could change.
"""

from simtdbg.engine.core.memory.chunks import take_record
from simtdbg.engine.core.memory.pointers import resolve
from simtdbg.engine.core.reporting import user_site
from simtdbg.engine.core.schedule.launches import MOST_BEGUN, begin_ready, new_launch, submit_launch
from simtdbg.engine.core.state.layout import CACHED_LAUNCHES
from simtdbg.engine.core.state.records import Code, Launch, Permission, StreamOperation, Warp, Worker
from simtdbg.engine.core.state.registers import read_either, row_of
from simtdbg.engine.core.state.target import HOST_TARGET
from simtdbg.engine.core.work.records import Stream, work_state
from simtdbg.pynative.subset import WORD, Record, copy_bytes, inline, peek

QUEUE_DEPTH = 4096  # the host waits when this many operations are unfinished, as it does with a real driver
MOST_CACHED = 16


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
    stream_record: int


COMPARED = CachedLaunch.OFFSETS["argument_bytes"] // WORD


@inline
def cached_launch_at(m: Worker, number: int) -> CachedLaunch:
    return CachedLaunch.at(m, CACHED_LAUNCHES + number % MOST_CACHED * (CachedLaunch.SIZE + Launch.SIZE))


@inline
def operand(m: Worker, code: Code, frame: int, number: int) -> int:
    """Returns an operand of the host's launch call."""
    is_extent = CachedLaunch.OFFSETS["grid_x"] <= WORD * number <= CachedLaunch.OFFSETS["block_z"]
    return read_either(m, row_of(frame, peek(m, code.table + WORD * number)), 0, not is_extent, 1)


def launch_if_cached(m: Worker, warp: Warp, code: Code, frame: int) -> bool:
    """Queues a launch if its configuration is cached. Returns whether it did."""
    is_full = work_state(m).unfinished >= QUEUE_DEPTH or m.config.begun == MOST_BEGUN
    if is_full or m.config.intercepted or not m.config.fast_paths:
        return False
    site = user_site(m, warp, code, HOST_TARGET)
    for number in range(min(m.config.cached_launches, MOST_CACHED)):
        cached = cached_launch_at(m, number)
        alike = Launch.at(m, cached.address + CachedLaunch.SIZE).site == site
        for word in range(COMPARED if alike else 0):
            alike &= peek(m, cached.address + WORD * word) == operand(m, code, frame, word)
        if alike:
            return launch_from_cache(m, warp, cached, operand(m, code, frame, COMPARED))
    return False


def launch_from_cache(m: Worker, warp: Warp, cached: CachedLaunch, arguments: int) -> bool:
    stream = Stream.at(m, cached.stream_record)
    if m.config.observed and (not stream.last or StreamOperation.at(m, stream.last).finished):
        return False  # it would begin at once, and Python must hear of that
    size = cached.argument_bytes
    source = resolve(m, warp, 0, arguments, size, Permission.HOST_READ) if size else 1
    launch = Launch.at(m, take_record(m, Launch.SIZE) if source > 0 else 0)
    if not launch.address:
        return False
    copy_bytes(m, launch.address, cached.address + CachedLaunch.SIZE, Launch.SIZE)
    if not new_launch(m, launch, source, size, 1):
        return False
    submit_launch(m, launch, stream)
    begin_ready(m)
    return True
