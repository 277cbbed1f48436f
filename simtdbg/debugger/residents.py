"""What is on the device: launches, SMs, blocks and warps."""

import math
from collections.abc import Iterator

from simtdbg.debugger.codemap import line_of
from simtdbg.debugger.session import Session
from simtdbg.debugger.snapshot import Activity, BlockInfo, LaunchInfo, SmInfo, WarpInfo
from simtdbg.debugger.splits import WAITS
from simtdbg.debugger.threads import has_started
from simtdbg.devices.occupancy import occupancy
from simtdbg.engine import SMS, Block, Launch, Machine, Sm, WarpId, WarpView, resident_blocks, started_warps


def launch_info(machine: Machine, number: int) -> LaunchInfo:
    request = machine.launches.requests[number]
    kernel, blocks, threads = request.kernel, math.prod(request.grid), math.prod(request.block)
    active = next((each for each in machine.launches.active() if each.number == number), None)
    placed, done = (active.placed, active.retired) if active else (blocks, blocks)
    registers, shared = kernel.registers_for(threads), kernel.static_shared + request.dynamic_shared
    return LaunchInfo(
        number=number,
        kernel=kernel.function,
        grid=request.grid,
        block=request.block,
        dynamic_shared=request.dynamic_shared,
        shared=shared,
        registers=registers,
        occupancy=occupancy(machine.device, threads, registers, shared),
        done=done,
        resident=placed - done,
        pending=blocks - placed,
    )


def launch_of(block: Block) -> Launch:
    return Launch.at(block, block.launch)


def launch_number(block: Block) -> int:
    return launch_of(block).number


def blocks_of(machine: Machine, launch: int | None = None) -> list[Block]:
    """The resident ones, by launch and number."""
    blocks = [each for each in resident_blocks(machine.core) if launch in (None, launch_number(each))]
    return sorted(blocks, key=lambda each: (launch_number(each), each.linear))


def lanes_of(machine: Machine, warp: WarpId) -> int:
    """The mask that it starts with."""
    width = machine.device.warp_size
    threads = math.prod(machine.launches.requests[warp.launch].block)
    return (1 << min(threads - warp.warp * width, width)) - 1


def _activity(session: Session, view: WarpView) -> Activity:
    if not view.live:
        return Activity.EXITED
    if not view.ready:
        return WAITS[view.group().state][0] if view.group().state in WAITS else Activity.AT_BARRIER
    if view.id == session.timeline.upcoming()[0]:
        return Activity.RUNNING
    if not has_started(session.machine, view):
        return Activity.NOT_STARTED
    return Activity.YIELDED if view.spinning else Activity.READY


def warps_of(session: Session, block: Block) -> Iterator[WarpInfo]:
    """One that has not started is at the kernel's first line."""
    machine, launch = session.machine, launch_of(block)
    views = [machine.view(each) for each in started_warps(machine.core, block)]
    first = session.code.line_at(
        session.code.first_statements([machine.launches.requests[launch.number].kernel.function])[0]
    )
    for index in range(launch.warps):
        if not views:
            mask = lanes_of(machine, WarpId(launch.number, block.linear, index))
            yield WarpInfo(index, first, mask, mask, Activity.NOT_STARTED, False)
            continue
        view = views[index]
        line = None
        if view.live:
            line = line_of(view.user_frame.instruction) if has_started(machine, view) else first
        yield WarpInfo(index, line, view.mask, view.live, _activity(session, view), view.mask != view.live)


def sms(session: Session) -> Iterator[SmInfo]:
    machine = session.machine
    on_sm: list[list[BlockInfo]] = [[] for _ in range(machine.core.sm_count)]
    for block in blocks_of(machine):
        launch = launch_of(block)
        started = tuple(_activity(session, machine.view(each)) for each in started_warps(machine.core, block))
        on_sm[block.sm].append(
            BlockInfo(launch.number, block.linear, started or (Activity.NOT_STARTED,) * launch.warps)
        )
    for number, blocks in enumerate(on_sm):
        used = Sm.at(machine.core, SMS + number * Sm.SIZE)
        yield SmInfo(number, tuple(blocks), used.warps, used.registers, used.shared)
