"""Runs warps and host threads in their turns. docs/guide/execution-model.md states the rules.

Every choice is machine state, so pausing a run cannot change it. The next warp is chosen as soon as a turn
ends, so it is known at every stop. `host_threads.py` chooses among the host threads and the device.
"""

from simtdbg.engine.core.execute.interpreter import interpret
from simtdbg.engine.core.reporting import pause
from simtdbg.engine.core.schedule.blocks import (
    enqueue,
    fill_any_sm,
    mark_warp_dirty,
    retire,
    start_block,
)
from simtdbg.engine.core.schedule.chance import random_below, random_in_block
from simtdbg.engine.core.schedule.host_threads import end_host_turn, extends_turn, note_reply
from simtdbg.engine.core.schedule.launches import pass_to_next_launch
from simtdbg.engine.core.schedule.livelock import detect_warp_livelock, is_asleep
from simtdbg.engine.core.state.dirty_pages import mark_dirty
from simtdbg.engine.core.state.groups import running, warp_of
from simtdbg.engine.core.state.layout import NOWHERE
from simtdbg.engine.core.state.records import (
    Attention,
    Block,
    Code,
    HostThread,
    Launch,
    Pause,
    Reply,
    Schedule,
    SliceEnd,
    Warp,
    Worker,
)
from simtdbg.engine.core.state.target import HOST_TARGET, Target
from simtdbg.engine.core.state.time import attach, block_time

# In instructions. A much shorter first turn would hide the wrong result of a missing barrier, and so would a
# much longer one. Later turns double, since changing warps costs compiled code its registers.
FIRST_TURN, LONGEST_TURN = 512, 1 << 11
LIVELOCK_PERIOD = 512
BLOCK_SLICE = 1 << 20
SAMPLE_PERIOD = 4099  # a prime, so as not to keep step with a loop
SAMPLES_PER_PAUSE = 64


def next_warp(m: Worker, block: Block) -> int:
    """Returns the block's next warp that can run, or 0."""
    count = Launch.at(m, block.launch).warps
    step = count - 1 if m.config.schedule == Schedule.REVERSE else 1
    index = random_in_block(block, count) if m.config.schedule == Schedule.RANDOM else block.cursor
    for _ in range(0 if is_asleep(m, block) else count):
        index += step - count if index + step >= count else step
        warp = warp_of(m, block, index)
        if warp.ready and not is_asleep(m, warp):
            block.cursor = index
            return warp.address
    return 0


def begin_turn(m: Worker, block: Block, warp: Warp) -> None:
    warp.turn_length = min(max(2 * warp.turn_length, FIRST_TURN), LONGEST_TURN)
    warp.polled &= ~Attention.OVERDUE
    mark_warp_dirty(m, warp)
    at_random = m.config.schedule == Schedule.RANDOM
    m.device.turn_left = warp.turn_length
    m.device.warp_slice_left = 1 + random_in_block(block, FIRST_TURN) if at_random else LIVELOCK_PERIOD


def end_slice(m: Worker, block: Block, warp: Warp, target: Target) -> None:
    """Tests a warp for livelock, and lets its turn go on if nothing has ended it."""
    detect_warp_livelock(m, warp, target)
    if m.slice_end or warp.asleep or m.config.schedule == Schedule.RANDOM:
        block.spinning = block.spinning + 1 if m.slice_end == SliceEnd.YIELDED else 0
        return
    m.device.warp_slice_left = LIVELOCK_PERIOD
    m.device.turn_left -= LIVELOCK_PERIOD
    if m.device.turn_left <= 0:
        warp.polled |= Attention.OVERDUE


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
            begin_turn(m, block, Warp.at(m, m.device.current))
            return
        if fair or block.spinning:
            fill_any_sm(m)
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
    block = Block.at(m, warp.block)
    attach(m, block)
    began = m.time
    m.slice_end = 0
    m.deadline = began + min(min(steps, m.until_sample), m.limit - began)
    opened = block.barriers_opened
    interpret(m, warp, target)
    m.state.steps = m.time
    block.time = block_time(m)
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
            end_slice(m, block, warp, target)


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
    """Runs host threads until the time limit, a pause, or the device's turn."""
    while m.state.steps < m.limit and not m.pause and not m.state.on_device:
        warp = Warp.at(m, m.state.host)
        thread = HostThread.at(m, warp.block)
        if thread.in_call and m.reply == Reply.NONE:
            pause(m, warp, Pause.RUNTIME_CALL)
            return
        m.state.host_slice_left -= advance(m, warp, m.state.host_slice_left, HOST_TARGET)
        if m.reply != Reply.NONE:
            note_reply(m, thread)
        if m.state.ended:
            return
        m.state.host_polls |= m.slice_end != SliceEnd.NONE
        if thread.in_call or m.state.host_yields or not thread.live:
            end_host_turn(m, thread)
        elif (not m.state.host_slice_left or m.slice_end) and not extends_turn(m, thread):
            end_host_turn(m, thread)
