"""Chooses the warp that runs next. Its choices are machine state, so pausing a run cannot change them.

Resident blocks queue for long time slices, which keeps few of them in the processor's cache. Within a block,
warps get short ones. The next warp is chosen as soon as a slice ends, so it is known at every stop.
"""

from simtdbg.engine.core.execute.interpreter import interpret
from simtdbg.engine.core.schedule.blocks import enqueue, mark_warp_dirty, retire, start_block, warp_of
from simtdbg.engine.core.schedule.launches import pass_to_next_launch
from simtdbg.engine.core.schedule.livelock import detect_warp_livelock, is_asleep
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.groups import running
from simtdbg.engine.core.state.layout import NOWHERE
from simtdbg.engine.core.state.records import Block, Code, Launch, Pause, Schedule, SliceEnd, Warp, Worker
from simtdbg.engine.core.state.target import HOST_TARGET, Target
from simtdbg.pynative.subset import inline, wrap

# In instructions. Much shorter slices would hide the wrong result of a missing barrier.
WARP_SLICE = 512
BLOCK_SLICE = 1 << 20
HOST_SLICE = 1 << 16
DEVICE_SLICE = 1 << 16  # for a host that polls
SAMPLE_PERIOD = 4099  # a prime, so as not to keep step with a loop
SAMPLES_PER_PAUSE = 64


@inline
def random_below(m: Worker, bound: int) -> int:
    m.state.random = wrap(m.state.random * 6364136223846793005 + 1442695040888963407)
    return ((m.state.random >> 33) & 0x7FFFFFFF) % bound


def next_warp(m: Worker, block: Block) -> int:
    """Returns the block's next warp that can run, or 0."""
    count = Launch.at(m, block.launch).warps
    step = count - 1 if m.config.schedule == Schedule.REVERSE else 1
    index = random_below(m, count) if m.config.schedule == Schedule.RANDOM else block.cursor
    for _ in range(0 if is_asleep(m, block) else count):
        index += step - count if index + step >= count else step
        warp = warp_of(m, block, index)
        if warp.ready and not is_asleep(m, warp):
            block.cursor = index
            return warp.address
    return 0


def settle(m: Worker, target: Target) -> None:
    """Makes `m.device.current` a warp that can run, if there is one."""
    if m.device.current and m.device.warp_slice_left > 0 and Warp.at(m, m.device.current).ready:
        return
    m.device.current = 0
    passed_over = 0
    while m.device.first_block and m.device.first_block != passed_over and m.pause != Pause.OUT_OF_MEMORY:
        block = Block.at(m, m.device.first_block)
        if not block.storage:
            start_block(m, block, target)
            continue
        if m.device.block_slice_left == 0:
            random = m.config.schedule == Schedule.RANDOM
            m.device.block_slice_left = (
                1 + random_below(m, BLOCK_SLICE >> random_below(m, 10)) if random else BLOCK_SLICE
            )
            block.spinning = 0
        fair = m.device.block_slice_left > 0 and block.spinning <= Launch.at(m, block.launch).warps
        m.device.current = next_warp(m, block) if fair else 0
        mark_dirty(m, block.address)
        if m.device.current:
            m.device.warp_slice_left = (
                1 + random_below(m, WARP_SLICE) if m.config.schedule == Schedule.RANDOM else WARP_SLICE
            )
            return
        passed_over = block.address if fair and not passed_over else passed_over
        m.device.first_block = block.next
        m.device.block_slice_left = 0
        enqueue(m, block)


def take_sample(m: Worker, warp: Warp) -> None:
    """Samples the interpreter's pc, to find hot code. Samples are not machine state."""
    m.until_sample = SAMPLE_PERIOD if m.config.fast_paths else NOWHERE
    code = Code.at(m, running(m, warp).pc)
    if warp.ready and not code.superblock:
        code.sample_count += 1
        m.samples += 1
        m.sampled = code.address
        if m.samples % SAMPLES_PER_PAUSE == 0 and not m.pause:
            m.pause = Pause.HOT_CODE


def advance(m: Worker, warp: Warp, steps: int, target: Target) -> int:
    """Runs a warp for at most this many instructions, and returns how many it ran."""
    began = m.state.steps
    m.time = began
    m.slice_end = 0
    m.deadline = began + min(min(steps, m.until_sample), m.limit - began)
    block = Block.at(m, warp.block)
    opened = block.barriers_opened
    interpret(m, warp, target)
    m.state.steps = m.time
    mark_warp_dirty(m, warp)
    mark_dirty(m, block.address)
    if target.on_device and block.barriers_opened != opened:
        for index in range(Launch.at(m, block.launch).warps):
            mark_warp_dirty(m, warp_of(m, block, index))
    m.until_sample -= m.time - began
    if m.until_sample <= 0:
        take_sample(m, warp)
    return m.time - began


def run_device(m: Worker, target: Target) -> None:
    """Runs warps until the time limit, a pause, the end of a launch or of the device's slice, or until none
    can run.
    """
    while not m.state.ended and not m.state.ended_launch and m.state.slice_left > 0:
        settle(m, target)
        if not m.device.current or m.pause or m.state.steps >= m.limit:
            return
        warp = Warp.at(m, m.device.current)
        block = Block.at(m, warp.block)
        steps = advance(m, warp, min(m.device.warp_slice_left, m.state.slice_left), target)
        m.device.warp_slice_left = 0 if m.slice_end else m.device.warp_slice_left - steps
        m.state.slice_left -= steps if m.state.slice_left != NOWHERE else 0
        m.device.block_slice_left = (
            m.device.block_slice_left - steps if m.device.block_slice_left > steps else -1
        )
        if not block.live:
            retire(m, block)
            if m.state.ended_launch and not m.state.ended:
                pass_to_next_launch(m)
        elif m.device.warp_slice_left == 0 and warp.ready:
            block.spinning = block.spinning + 1 if m.slice_end == SliceEnd.YIELDED else 0
            detect_warp_livelock(m, warp, target)


def run_alone(m: Worker, warp: Warp, target: Target) -> None:
    """Runs one warp ahead of the others, until the time limit, or until it must wait or yields."""
    block = Block.at(m, warp.block)
    m.slice_end = SliceEnd.NONE
    while warp.ready and m.state.steps < m.limit and not m.pause and m.slice_end != SliceEnd.YIELDED:
        advance(m, warp, NOWHERE, target)
    warp.asleep = 0
    if not block.live:
        retire(m, block)


def run_host(m: Worker) -> None:
    """Runs the host until the time limit, a pause, or until it can only wait for the device."""
    warp = Warp.at(m, m.state.host)
    while warp.ready and m.state.steps < m.limit and not m.pause and not m.state.on_device:
        m.state.host_slice_left -= advance(m, warp, m.state.host_slice_left, HOST_TARGET)
        if m.state.host_slice_left == 0 or m.slice_end:
            m.state.host_slice_left = HOST_SLICE
            detect_warp_livelock(m, warp, HOST_TARGET)
            if is_asleep(m, warp) or (m.slice_end and m.state.launches):
                m.state.on_device = 1
                m.state.slice_left = DEVICE_SLICE
