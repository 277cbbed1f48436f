"""The tables of what is on the device, with cuda-gdb's columns where they apply."""

import math
from collections.abc import Iterator
from itertools import groupby

from simtdbg.checks.parties import counted
from simtdbg.debugger import residents
from simtdbg.debugger.codemap import line_of
from simtdbg.debugger.commands.base import Command, Desk, Result, grouped, table
from simtdbg.debugger.commands.focusing import COORDINATES, default_launch, linear, selection_in
from simtdbg.debugger.session import Session
from simtdbg.debugger.snapshot import Activity
from simtdbg.debugger.threads import has_started, hexadecimal, party_of, ranges, triple
from simtdbg.engine.core.records import Block, State
from simtdbg.engine.subset import lanes, lowest
from simtdbg.engine.views import WarpId, coordinates
from simtdbg.errors import UsageError
from simtdbg.source import Line

NO_KERNELS = "No CUDA kernels."
Row = tuple[object, ...] | str


def _star(current: object) -> str:
    return "*" if current else " "


def _sm_mask(session: Session, blocks: list[Block]) -> str:
    return hexadecimal(sum({1 << block.sm for block in blocks}), session.machine.core.sm_count)


def _is_focused(session: Session, block: Block) -> bool:
    return (residents.launch_of(block).number, block.linear) == session.focus.warp[:2]


def _focused_block(session: Session) -> Block:
    block = session.machine.resident_block(*session.focus.warp[:2])
    if block is None:
        raise UsageError("Focus not set on any active CUDA kernel.")
    return block


def _filtered(session: Session, text: str, usual: list[Block]) -> list[Block]:
    """The blocks that a filter such as `sm 3` or `block (1,2)` leaves; without one, the `usual`."""
    words = text.replace("all", "").replace("current", "")
    wanted = {
        name: values for name, values in selection_in(words.strip()).items() if values and name != "device"
    }
    if extra := wanted.keys() - {"kernel", "block", "sm"}:
        raise UsageError(f"This table can be filtered by kernel, block and sm, not by {extra.pop()}.")
    blocks = (
        residents.blocks_of(session.machine, *wanted.get("kernel", ())) if wanted or "all" in text else usual
    )
    blocks = [block for block in blocks if (block.sm,) == wanted.get("sm", (block.sm,))]
    if "block" in wanted:
        requests = session.machine.launches.requests
        grids = (requests[residents.launch_of(block).number].grid for block in blocks)
        blocks = [
            block
            for block, grid in zip(blocks, grids, strict=True)
            if block.linear == linear("block", wanted["block"], grid)
        ]
    return blocks


def _kernel_blocks(session: Session, text: str) -> list[Block]:
    return _filtered(session, text, residents.blocks_of(session.machine, default_launch(session)))


def _index(block: Block) -> str:
    return triple((block.x, block.y, block.z))


def _thread_index(session: Session, block: Block, thread: int) -> str:
    return triple(
        coordinates(thread, session.machine.launches.requests[residents.launch_of(block).number].block)
    )


def _devices(desk: Desk, text: str) -> Result:
    session, device = desk.session, desk.session.machine.device
    kind = "sm_{}{}".format(*device.compute_capability) if device.compute_capability else "-"
    return table(
        [
            (
                "",
                "Dev",
                "Name",
                "Description",
                "SM Type",
                "SMs",
                "Warps/SM",
                "Lanes/Warp",
                "Max Regs/Lane",
                "Active SMs Mask",
            ),
            (
                *(
                    _star(not session.focus.on_host),
                    0,
                    device.name,
                    device.id,
                    kind,
                    session.machine.core.sm_count,
                ),
                *(device.warps_per_sm, device.warp_size, device.registers_per_thread),
                _sm_mask(session, residents.blocks_of(session.machine)),
            ),
        ]
    )


def _sms(desk: Desk, text: str) -> Result:
    session, device = desk.session, desk.session.machine.device
    wanted = {block.sm for block in _filtered(session, text, residents.blocks_of(session.machine))}
    rows: list[Row] = []
    for sm in residents.sms(session):
        if sm.number in wanted:
            warps = (activity for block in sm.blocks for activity in block.warps)
            mask = sum(1 << slot for slot, activity in enumerate(warps) if activity is not Activity.EXITED)
            current = any((block.launch, block.number) == session.focus.warp[:2] for block in sm.blocks)
            blocks = " ".join(str(block.number) for block in sm.blocks)
            rows.append(
                (
                    _star(current),
                    sm.number,
                    hexadecimal(mask, 64),
                    f"{sm.warps / device.warps_per_sm:.0%}",
                    blocks,
                )
            )
    return (
        table([("", "SM", "Active Warps Mask", "Occupancy", "Blocks"), "Device 0", *rows], left=(4,))
        if rows
        else NO_KERNELS
    )


def _warps(desk: Desk, text: str) -> Result:
    session, width = desk.session, desk.session.machine.device.warp_size
    usual = (
        []
        if text
        else [each for each in residents.blocks_of(session.machine) if each.sm == _focused_block(session).sm]
    )
    rows: list[Row] = []
    blocks = sorted(
        _filtered(session, text, usual), key=lambda block: (block.sm, not _is_focused(session, block))
    )
    for sm, on_sm in groupby(blocks, key=lambda block: block.sm):
        rows.append(f"Device 0 SM {sm}")
        warps = [(block, warp) for block in on_sm for warp in residents.warps_of(session, block)]
        for slot, (block, warp) in enumerate(warps):
            if warp.line:
                current = _is_focused(session, block) and warp.index == session.focus.warp.warp
                masks = hexadecimal(warp.mask, width), hexadecimal(warp.live & ~warp.mask, width)
                first = _thread_index(session, block, warp.index * width + lowest(warp.mask))
                state = warp.activity.name.lower().replace("_", " ")
                rows.append(
                    (
                        _star(current),
                        slot,
                        *masks,
                        warp.line.number,
                        residents.launch_of(block).number,
                        _index(block),
                        first,
                        state,
                    )
                )
    heading = (
        "",
        "Wp",
        "Active Lanes Mask",
        "Divergent Lanes Mask",
        "Line",
        "Kernel",
        "BlockIdx",
        "First Active ThreadIdx",
        "State",
    )
    return table([heading, *rows], left=(8,)) if rows else NO_KERNELS


def _lanes(desk: Desk, text: str) -> Result:
    session, block = desk.session, _focused_block(desk.session)
    view, focus = session.viewpoint().view, session.focus
    rows: list[Row] = [
        ("", "Ln", "State", "Line", "ThreadIdx"),
        f"Device 0 SM {block.sm} Warp {focus.warp.warp}",
    ]
    groups = session.splits.describe(view)
    for lane in range(residents.lanes_of(session.machine, focus.warp).bit_length()):
        group = next((each for each in groups if each.mask >> lane & 1), None)
        state = "exited" if group is None else "active" if group is groups[0] else "divergent"
        thread = _thread_index(session, block, focus.warp.warp * view.width + lane)
        rows.append((_star(lane == focus.lane), lane, state, group.line.number if group else "-", thread))
    return table(rows)


def _kernels(desk: Desk, text: str) -> Result:
    session = desk.session
    rows = [
        (
            *(_star(each.number == session.focus.warp.launch), each.number, "-", 0, each.number + 1),
            "Active" if each.resident else "Pending",
            _sm_mask(session, residents.blocks_of(session.machine, each.number)),
            *(triple(each.grid), triple(each.block), f"{each.kernel.name}()"),
        )
        for each in desk.inspector.launches()
    ]
    heading = (
        "",
        "Kernel",
        "Parent",
        "Dev",
        "Grid",
        "Status",
        "SMs Mask",
        "GridDim",
        "BlockDim",
        "Invocation",
    )
    return table([heading, *rows], left=(9,)) if rows else NO_KERNELS


def _blocks(desk: Desk, text: str) -> Result:
    session = desk.session
    rows: list[Row] = []
    for number, blocks in groupby(
        _kernel_blocks(session, text), key=lambda each: residents.launch_of(each).number
    ):
        rows.append(f"Kernel {number}")
        for _, pairs in groupby(enumerate(blocks), key=lambda pair: pair[1].linear - pair[0]):
            run = [block for _, block in pairs]
            current = any(_is_focused(session, block) for block in run)
            rows.append((_star(current), _index(run[0]), _index(run[-1]), len(run), "running"))
    return table([("", "BlockIdx", "To BlockIdx", "Count", "State"), *rows]) if rows else NO_KERNELS


def _thread_runs(session: Session, block: Block) -> Iterator[tuple[int, int, Line | None]]:
    """The first thread, the count and the line of neighbours that stand together; no line once exited."""
    machine, number, width = (
        session.machine,
        residents.launch_of(block).number,
        session.machine.device.warp_size,
    )
    for warp in residents.warps_of(session, block):
        warp_id = WarpId(number, block.linear, warp.index)
        count = residents.lanes_of(machine, warp_id).bit_length()
        view = machine.warp(warp_id) if warp.live and (warp.split or warp.live.bit_count() < count) else None
        if view is None or not has_started(machine, view):
            yield warp.index * width, count, warp.line
            continue
        groups = view.groups()
        for lane in range(count):
            lines = (line_of(each.user_frame.instruction) for each in groups if each.mask >> lane & 1)
            yield warp.index * width + lane, 1, next(lines, None)


def _threads(desk: Desk, text: str) -> Result:
    session = desk.session
    focus = party_of(session.machine, session.focus)
    rows: list[Row] = []
    for number, blocks in groupby(
        _kernel_blocks(session, text), key=lambda each: residents.launch_of(each).number
    ):
        rows.append(f"Kernel {number}")
        parts = [(at, block, *run) for at, block in enumerate(blocks) for run in _thread_runs(session, block)]
        for (line, _), same in groupby(parts, key=lambda part: (part[4], part[1].linear - part[0])):
            run = [part[1:4] for part in same]
            (block, first, _), (last_block, last, count) = run[0], run[-1]
            current = any(
                _is_focused(session, each) and start <= focus.thread < start + size
                for each, start, size in run
            )
            ends = (
                _index(block),
                _thread_index(session, block, first),
                _index(last_block),
                _thread_index(session, block, last + count - 1),
            )
            if line:
                rows.append(
                    (_star(current), *ends, sum(size for *_, size in run), line.file.name, line.number)
                )
    heading = ("", "BlockIdx", "ThreadIdx", "To BlockIdx", "To ThreadIdx", "Count", "Filename", "Line")
    return table([heading, *rows]) if rows else NO_KERNELS


def _barriers(desk: Desk, text: str) -> Result:
    session, machine = desk.session, desk.session.machine
    rows = []
    for block in _kernel_blocks(session, text):
        waiting: dict[int, int] = {}  # a mask of warps for each line
        for index in range(residents.launch_of(block).warps if block.arrived else 0):
            view = machine.warp(WarpId(residents.launch_of(block).number, block.linear, index))
            for group in view.groups() if view else ():
                if group.state is State.AT_BARRIER:
                    line = line_of(group.user_frame.instruction).number
                    waiting[line] = waiting.get(line, 0) | 1 << index
        for line, warps in waiting.items():
            rows.append(
                (
                    _star(_is_focused(session, block)),
                    _index(block),
                    line,
                    block.arrived,
                    block.live,
                    ranges(lanes(warps)),
                )
            )
    heading = ("", "BlockIdx", "Line", "Arrived", "Expected", "Waiting Warps")
    return table([heading, *rows], left=(5,)) if rows else "No thread waits at a barrier."


def _divergence(desk: Desk, text: str) -> Result:
    session = desk.session
    _focused_block(session)
    view = session.viewpoint().view
    groups = session.splits.describe(view, session.split_pending)
    rows = []
    for group in groups:
        lanes = "".join(".o#"[(group.mask >> lane & 1) << (group is groups[0])] for lane in range(view.width))
        split = f" (split at line {group.split.number})" if group.split else ""
        mark = ">" if group is groups[0] else "o"
        rows.append(
            (
                mark,
                f"line {group.line.number}",
                lanes,
                hexadecimal(group.mask, view.width),
                f"{group.mask.bit_count()} {group.remark}{split}",
            )
        )
    return table(rows, left=(1, 4)) if rows else "All lanes of this warp have exited."


def _occupancy(desk: Desk, text: str) -> Result:
    session, device = desk.session, desk.session.machine.device
    if not session.machine.launches.requests:
        raise UsageError("No kernel has been launched yet.")
    launch = residents.launch_info(session.machine, default_launch(session))
    fit = launch.occupancy
    needs = {
        "warps": f"{fit.warps_per_block} per block",
        "registers": f"{launch.registers} per thread"
        + " (an estimate)" * (session.settings.registers is None),
        "shared": f"{launch.shared:,} bytes per block",
        "blocks": "",
    }
    rows = [
        (">" * (name in fit.limiters), name, "any" if bound is None else bound, needs[name])
        for name, bound in fit.bounds.items()
    ]
    limiters, blocks = " and ".join(fit.limiters), counted(math.prod(launch.grid), "block")
    return [
        f"{launch.title} on {device.id}: {fit.fraction:.0%} occupancy, limited by {limiters}.",
        f"{counted(fit.blocks_per_sm, 'block')} and {fit.warps_per_sm} of {device.warps_per_sm} warps per "
        "SM. Room for, in blocks per SM:",
        *table(rows, left=(1, 3)),
        f"{blocks}: {launch.done:,} done, {launch.resident:,} resident, {launch.pending:,} pending.",
    ]


_FILTER = "[kernel K] [block B] [sm S]"

HARDWARE = grouped(
    "look",
    Command(
        "info divergence",
        "",
        "Show the focused warp's groups of lanes, the one that runs first.",
        _divergence,
    ),
    Command(
        "info occupancy",
        "",
        "Show how many of the kernel's blocks fit on an SM, and why no more.",
        _occupancy,
    ),
    Command("info cuda devices", "", "Describe the device.", _devices),
    Command("info cuda sms", _FILTER, "List the SMs in use, with their blocks.", _sms, words=COORDINATES),
    Command("info cuda warps", _FILTER, "List the warps of the focused SM.", _warps, words=COORDINATES),
    Command("info cuda lanes", "", "List the lanes of the focused warp.", _lanes),
    Command("info cuda kernels", "", "List the launches in progress.", _kernels),
    Command(
        "info cuda blocks", _FILTER, "List the focused kernel's resident blocks.", _blocks, words=COORDINATES
    ),
    Command(
        "info cuda threads",
        _FILTER,
        "List its resident threads, with their lines.",
        _threads,
        words=COORDINATES,
    ),
    Command(
        "info cuda barriers",
        _FILTER,
        "List the barriers at which its threads wait.",
        _barriers,
        words=COORDINATES,
    ),
)
