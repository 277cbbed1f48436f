"""Choosing the thread and the frame to look at."""

import math
import re
from dataclasses import replace
from functools import partial

from simtdbg.base.errors import UsageError
from simtdbg.debugger import backward, forward, residents
from simtdbg.debugger.commands.base import Command, Desk, Result, choice_in, grouped, move, number_in
from simtdbg.debugger.drive import driving
from simtdbg.debugger.reports import (
    Reply,
    coordinates_text,
    frame_heading,
    place_in_words,
    source_line,
    switch_notice,
)
from simtdbg.debugger.session import Arrival, Session
from simtdbg.debugger.threads import Focus, Viewpoint, block_name, innermost_frames, sentence, triple
from simtdbg.debugger.wires import ANY
from simtdbg.engine import Frame, WarpId
from simtdbg.ir.launches import Triple

COORDINATES = ("kernel", "grid", "block", "thread", "device", "sm", "warp", "lane")
_SELECTOR = re.compile(r"\s*([a-z]+)\s*(\([^)]*\)|[0-9]+(?:\s*,\s*[0-9]+)*)?\s*,?")

Selection = dict[str, tuple[int, ...]]


def selection_in(text: str) -> Selection:
    """As in `block (1,2) thread 3`. A word without a value has an empty one."""
    selection: Selection = {}
    at = 0
    while at < len(text):
        match = _SELECTOR.match(text, at)
        if not match:
            raise UsageError(
                f"Cannot make sense of '{text[at:].strip()}'. Write as in `cuda block (1,2) thread 3`."
            )
        name = choice_in(match[1], COORDINATES)
        parts = match[2].strip("()").split(",") if match[2] else []
        if len(parts) > (3 if name in ("block", "thread") else 1):
            raise UsageError(f"That is too many numbers for a {name}.")
        selection[name] = tuple(number_in(part.strip(), f"The {name}") for part in parts)
        at = match.end()
    return selection


def linear(name: str, given: tuple[int, ...], extents: Triple) -> int:
    """One number counts through all dimensions."""
    limits = extents if len(given) > 1 else (math.prod(extents),)
    if any(each >= limit for each, limit in zip(given, limits, strict=False)):
        shown = f"({','.join(map(str, given))})" if len(given) > 1 else given[0]
        raise UsageError(
            f"There is no {name} {shown}: the {'grid' if name == 'block' else 'block'} is {triple(extents)}."
        )
    x, y, z = (*given, 0, 0)[:3]
    return (z * extents[1] + y) * extents[0] + x


def default_launch(session: Session) -> int:
    """The focused one; from the host, one that is running, or else the last, or else the first to come."""
    if not session.focus.on_host:
        return session.focus.warp.launch
    active = [launch.number for launch in session.machine.launches.active()]
    last = session.last_device_focus
    if last and last.warp.launch in active:
        return last.warp.launch
    return active[0] if active else max(len(session.machine.launches.requests) - 1, 0)


def _on_sm(session: Session, sm: int, slot: int | None, usual: WarpId) -> WarpId:
    """An SM's warps are numbered through its blocks, starting with the focused one."""
    if sm >= session.machine.core.sm_count:
        raise UsageError(f"There is no SM {sm}: the device has {session.machine.core.sm_count}.")
    blocks = [block for block in residents.blocks_of(session.machine) if block.sm == sm]
    blocks.sort(key=lambda block: (residents.launch_number(block), block.linear) != usual[:2])
    warps = [
        WarpId(residents.launch_number(block), block.linear, index)
        for block in blocks
        for index in range(residents.launch_of(block).warps)
    ]
    if len(warps) <= (slot or 0):
        raise UsageError(f"SM {sm} has {len(warps) or 'no'} warps now.")
    return warps[min(usual.warp, len(warps) - 1) if slot is None else slot]


def _chosen(session: Session, launch: int, selection: Selection) -> Focus:
    machine, width = session.machine, session.machine.device.warp_size
    last = session.last_device_focus
    warp, lane = last[:2] if last and last.warp.launch == launch else (WarpId(launch, 0, 0), 0)
    single = {name: values[0] for name, values in selection.items()}
    if "sm" in single and "block" not in single:
        warp = _on_sm(session, single["sm"], single.pop("warp", None), warp)
    request = machine.launches.requests[warp.launch]
    block = linear("block", selection["block"], request.grid) if "block" in single else warp.block
    threads = math.prod(request.block)
    index = single.get("warp", warp.warp)
    if index * width >= threads:
        raise UsageError(f"There is no warp {index}: a block has {-(-threads // width)}.")
    count = min(threads - index * width, width)
    lane = single.get("lane", min(lane, count - 1))
    if lane >= count:
        raise UsageError(f"There is no lane {lane}: warp {index} has {count}.")
    if "thread" in single:
        index, lane = divmod(linear("thread", selection["thread"], request.block), width)
        if (single.get("warp", index), single.get("lane", lane)) != (index, lane):
            raise UsageError(f"That thread is lane {lane} of warp {index}.")
    resident = machine.resident_block(warp.launch, block)
    if "sm" in single and not (resident and resident.sm == single["sm"]):
        raise UsageError(f"That block is not on SM {single['sm']}.")
    return Focus(WarpId(warp.launch, block, index), lane)


def _to_thread(session: Session, launch: int, selection: Selection) -> Arrival:
    """One whose block is not resident."""
    machine, origin = session.machine, session.timeline.time
    try:
        if launch >= len(machine.launches.requests):
            with driving(session, obey=False) as drive:
                drive.goal(map(session.code.entry, session.code.kernels), WarpId(launch, ANY, ANY))
                if machine.ended or not drive.run().complete:
                    raise UsageError(f"The program ends before kernel {launch} starts.")
        focus = _chosen(session, launch, selection)
    except UsageError:
        session.timeline.seek(origin)
        raise
    name = f"Block {block_name(machine, focus.warp)}"
    if backward.is_placed(machine, focus.warp) and not machine.resident_block(*focus.warp[:2]):
        return replace(
            backward.to_block_start(session, focus),
            note=f"{name} had ended, so execution went back to its start",
        )
    arrival = (
        Arrival(focus, complete=True)
        if machine.resident_block(*focus.warp[:2])
        else forward.to_block(session, focus)
    )
    return (
        replace(arrival, note=f"{name} had not started, so execution ran on to its start")
        if arrival.complete
        else arrival
    )


def _switch(desk: Desk, focus: Focus) -> Reply:
    session = desk.session
    session.set_focus(focus)
    desk.listed = None
    viewpoint = session.find_viewpoint()
    lines = [switch_notice(session)]
    explanation = "The host is outside your own code."
    if viewpoint:
        explanation = sentence(place_in_words(session, viewpoint))
        lines += [source_line(viewpoint.line), *[explanation] * viewpoint.exited]
        if session.split_pending:
            explanation = session.splits.explain(viewpoint.view)
    session.explanation = explanation
    return Reply("\n".join(lines), explanation)


def _cuda(desk: Desk, text: str) -> Result:
    session = desk.session
    selection = selection_in(text)
    session.require_started()
    if not any(selection.values()):
        if session.focus.on_host:
            return "Focus not set on any active CUDA kernel."
        known = coordinates_text(session)
        return ", ".join(f"{name} {known[name]}" for name in selection or known)
    selection = {name: values for name, values in selection.items() if values}
    if selection.get("device", (0,)) != (0,):
        raise UsageError("There is only device 0.")
    if selection.get("grid") == (0,):
        raise UsageError("Grids are numbered from 1.")
    launch = (
        selection["grid"][0] - 1
        if "grid" in selection
        else selection.get("kernel", (default_launch(session),))[0]
    )
    if launch < len(session.machine.launches.requests):
        focus = _chosen(session, launch, selection)
        if session.machine.resident_block(*focus.warp[:2]):
            return _switch(desk, focus)
    return move(desk, partial(_to_thread, launch=launch, selection=selection))


def _host(desk: Desk, text: str) -> Result:
    desk.session.require_started()
    if desk.session.machine.host_warp is None:
        raise UsageError("This run has no host code.")
    return _switch(desk, Focus())


def _thread(desk: Desk, text: str) -> Result:
    if text != "1":
        raise UsageError("The host is thread 1. `cuda thread` chooses among the device's.")
    return _host(desk, "")


def _focus(desk: Desk, text: str) -> Result:
    desk.session.require_started()
    return _switch(desk, desk.session.arrival.focus or Focus())


def frame_line(session: Session, viewpoint: Viewpoint, number: int, frame: Frame) -> str:
    return f"#{number:<2} {frame_heading(session, viewpoint, frame)}"


def _select(desk: Desk, number: int) -> Result:
    session = desk.session
    session.focus = session.focus._replace(frame=number)
    desk.listed = None
    viewpoint = session.viewpoint()
    frame, line = viewpoint.frame, viewpoint.line
    explanation = f"Frame {number}: {frame.function.name}, at line {line.number}."
    return Reply(f"{frame_line(session, viewpoint, number, frame)}\n{source_line(line)}", explanation)


def _frame(desk: Desk, text: str) -> Result:
    group = desk.session.viewpoint().group
    number = number_in(text, "The frame") if text else desk.session.focus.frame
    if number >= len(innermost_frames(group, number + 1)):
        raise UsageError(f"No frame at level {number}.")
    return _select(desk, number)


def _up(desk: Desk, text: str) -> Result:
    group, number = desk.session.viewpoint().group, desk.session.focus.frame
    if len(innermost_frames(group, number + 2)) <= number + 1:
        hint = "" if desk.session.focus.on_host else " `host` shows the host's frames."
        raise UsageError(f"Initial frame selected; you cannot go up.{hint}")
    return _select(desk, len(innermost_frames(group, number + number_in(text or "1", "The count") + 1)) - 1)


def _down(desk: Desk, text: str) -> Result:
    desk.session.viewpoint()
    if not desk.session.focus.frame:
        raise UsageError("Bottom (innermost) frame selected; you cannot go down.")
    return _select(desk, max(desk.session.focus.frame - number_in(text or "1", "The count"), 0))


FOCUS = grouped(
    "focus",
    Command(
        "cuda",
        "[kernel K] [block B] [thread T] [sm S] [warp W] [lane L]",
        "Focus a device thread, or without values say which is focused.",
        _cuda,
        detail="What you leave out stays as it is. B and T are `(1,2,0)`, or one number that counts through "
        "all dimensions. K counts launches from 0. W is within the block; after `sm` it counts on through "
        "that SM's other blocks. If the block has not started, execution runs on to its start; if it has "
        "ended, execution goes back there.",
        words=COORDINATES,
    ),
    Command("host", "", "Focus the host thread.", _host),
    Command("thread", "1", "As `host`.", _thread, ("t",)),
    Command("focus", "", "Focus the thread of the last stop again.", _focus),
    Command("frame", "[N]", "Select a frame of the call stack, or show the selected one.", _frame, ("f",)),
    Command("up", "[N]", "Select the caller's frame.", _up, repeats=True),
    Command("down", "[N]", "Select the callee's frame.", _down, repeats=True),
)
