"""Whose turn it is. All of that is machine state, so no way of slicing a run can change it.

Resident blocks queue for long turns, which keeps few of them in the cache. Within a block, warps take short
ones. A turn is settled as soon as the one before it ends, so the next warp to run is known at every stop.
"""

from simtdbg.engine.core.blocks import enqueue, retire, start_block, touch_warp, warp_of
from simtdbg.engine.core.hangs import is_asleep, watch_warp
from simtdbg.engine.core.interpreter import interpret
from simtdbg.engine.core.layout import NOWHERE
from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.pointers import running
from simtdbg.engine.core.records import Block, Code, Core, Launch, Pause, Schedule, TurnEnd, Warp
from simtdbg.engine.core.trains import pass_on
from simtdbg.pynative.subset import Const, inline, wrap

# Turns much shorter than this would hide the wrong result of a missing barrier.
WARP_TURN = 512
BLOCK_TURN = 1 << 20
HOST_TURN = 1 << 16
DEVICE_SLICE = 1 << 16  # for a host that polls
SAMPLE_PERIOD = 4099  # a prime, so as not to keep step with a loop
SAMPLES_BETWEEN_LOOKS = 64


@inline
def random_below(m: Core, bound: int) -> int:
    m.random = wrap(m.random * 6364136223846793005 + 1442695040888963407)
    return (m.random >> 33 & 0x7FFFFFFF) % bound


def next_warp(m: Core, block: Block) -> int:
    count = Launch.at(m, block.launch).warps
    step = count - 1 if m.schedule == Schedule.REVERSE else 1
    index = random_below(m, count) if m.schedule == Schedule.RANDOM else block.cursor
    for _ in range(0 if is_asleep(m, block) else count):
        index += step - count if index + step >= count else step
        warp = warp_of(m, block, index)
        if warp.ready and not is_asleep(m, warp):
            block.cursor = index
            return warp.address
    return 0


def settle(m: Core, width: Const) -> None:
    """Makes `current` a warp that can run, if there is one."""
    if m.current and m.turn_left > 0 and Warp.at(m, m.current).ready:
        return
    m.current = 0
    passed_over = 0
    while m.first_block and m.first_block != passed_over and m.pause != Pause.OUT_OF_MEMORY:
        block = Block.at(m, m.first_block)
        if not block.storage:
            start_block(m, block, width)
            continue
        if m.block_turn_left == 0:
            random = m.schedule == Schedule.RANDOM
            m.block_turn_left = (
                1 + random_below(m, BLOCK_TURN >> random_below(m, 10)) if random else BLOCK_TURN
            )
            block.spinning = 0
        fair = m.block_turn_left > 0 and block.spinning <= Launch.at(m, block.launch).warps
        m.current = next_warp(m, block) if fair else 0
        touch(m, block.address)
        if m.current:
            m.turn_left = 1 + random_below(m, WARP_TURN) if m.schedule == Schedule.RANDOM else WARP_TURN
            return
        passed_over = block.address if fair and not passed_over else passed_over
        m.first_block = block.next
        m.block_turn_left = 0
        enqueue(m, block)


def take_sample(m: Core, warp: Warp) -> None:
    """Of where the interpreter spends its time. That is no part of the state."""
    m.until_sample = SAMPLE_PERIOD if m.short_cuts else NOWHERE
    code = Code.at(m, running(m, warp).pc)
    if warp.ready and not code.segment:
        code.heat += 1
        m.samples += 1
        m.sampled = code.address
        if m.samples % SAMPLES_BETWEEN_LOOKS == 0 and not m.pause:
            m.pause = Pause.HOT_CODE


def advance(m: Core, warp: Warp, steps: int, width: Const) -> int:
    """Gives the number of instructions that it ran."""
    began = m.time
    m.turn_over = 0
    m.deadline = began + min(min(steps, m.until_sample), m.limit - began)
    block = Block.at(m, warp.block)
    opened = block.barriers_opened
    interpret(m, warp, width)
    touch_warp(m, warp)
    touch(m, block.address)
    if width > 1 and block.barriers_opened != opened:
        for index in range(Launch.at(m, block.launch).warps):
            touch_warp(m, warp_of(m, block, index))
    m.until_sample -= m.time - began
    if m.until_sample <= 0:
        take_sample(m, warp)
    return m.time - began


def run_device(m: Core, width: Const) -> None:
    """Returns at the limit, at a pause, when a launch or the device's slice ends, or when nothing can run."""
    while not m.ended and not m.ended_launch and m.slice_left > 0:
        settle(m, width)
        if not m.current or m.pause or m.time >= m.limit:
            return
        warp = Warp.at(m, m.current)
        block = Block.at(m, warp.block)
        steps = advance(m, warp, min(m.turn_left, m.slice_left), width)
        m.turn_left = 0 if m.turn_over else m.turn_left - steps
        m.slice_left -= steps if m.slice_left != NOWHERE else 0
        m.block_turn_left = m.block_turn_left - steps if m.block_turn_left > steps else -1
        if not block.live:
            retire(m, block)
            if m.ended_launch and not m.ended:
                pass_on(m)
        elif m.turn_left == 0 and warp.ready:
            block.spinning = block.spinning + 1 if m.turn_over == TurnEnd.GAVE_WAY else 0
            watch_warp(m, warp, width)


def run_alone(m: Core, warp: Warp, width: Const) -> None:
    """Moves one warp out of turn, until the limit, or until it must wait or gives way."""
    block = Block.at(m, warp.block)
    m.turn_over = TurnEnd.NONE
    while warp.ready and m.time < m.limit and not m.pause and m.turn_over != TurnEnd.GAVE_WAY:
        advance(m, warp, NOWHERE, width)
    warp.asleep = 0
    if not block.live:
        retire(m, block)


def run_host(m: Core) -> None:
    """Returns at the limit, at a pause, or when the host has nothing to do but wait for the device."""
    warp = Warp.at(m, m.host)
    while warp.ready and m.time < m.limit and not m.pause and not m.on_device:
        m.host_turn_left -= advance(m, warp, m.host_turn_left, 1)
        if m.host_turn_left == 0 or m.turn_over:
            m.host_turn_left = HOST_TURN
            watch_warp(m, warp, 1)
            if is_asleep(m, warp) or (m.turn_over and m.launches):
                m.on_device = 1
                m.slice_left = DEVICE_SLICE
