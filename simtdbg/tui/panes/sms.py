"""The SMs view: every SM with its blocks, one SM's warps, and what limits occupancy."""

import math
from collections.abc import Sequence
from itertools import cycle, zip_longest
from string import ascii_uppercase

from simtdbg.base.wording import counted
from simtdbg.debugger.inspection.snapshot import BlockInfo, LaunchInfo, SmInfo
from simtdbg.devices.model import Device
from simtdbg.devices.occupancy import occupancy_curve
from simtdbg.tui.glyphs import bar_cell, eighth
from simtdbg.tui.model import actions
from simtdbg.tui.model.state import Panel, UiState, message
from simtdbg.tui.panes.warps import ACTIVITIES
from simtdbg.tui.text.rows import Change, Invoke, Row, Run, fit, flow, one_line, padded, spread

FEW_SMS = 16  # up to here, each gets a row
LABEL = 13
PLOT_ROWS = 4
BOUNDS_WIDTH = 40
_COLOURS = ("green", "blue", "magenta", "cyan")


def draw(ui: UiState, width: int, height: int) -> Panel:
    snapshot, model = ui.snapshot, ui.model
    if not model.launches:
        return message(f"No kernel is running on {snapshot.device.id}." if model.needs.sms else "", width)
    gpu = _Gpu(ui, width)
    launch = snapshot.launch or model.launches[0]
    rows = [gpu.progress(each) for each in model.launches]
    limits = _limits(snapshot.device, launch, model.registers_estimated, width)
    listed = gpu.sm_rows() if len(model.sms) <= FEW_SMS else []
    rows += listed if 0 < len(listed) <= height - len(rows) - len(limits) else gpu.sm_columns()
    detail = gpu.selected_sm()
    rows += detail + limits if len(rows + detail + limits) <= height else limits + detail
    occupancy = launch.occupancy
    note = f"{occupancy.fraction:.0%} occupancy, limited by {' and '.join(occupancy.limiters)}"
    waves = math.prod(launch.grid) / (occupancy.blocks_per_sm * len(model.sms))
    return Panel(rows, f"{snapshot.device.id}: {note}; {waves:,.2f} waves", essential=True)


class _Gpu:
    def __init__(self, ui: UiState, width: int) -> None:
        self._snapshot = snapshot = ui.snapshot
        self._sms, self._launches = ui.model.sms, ui.model.launches
        self._width = width
        chosen = ui.view.sm if ui.view.sm is not None else snapshot.focus.sm if snapshot.focus else 0
        self._selected = self._sms[min(chosen, len(self._sms) - 1)]
        numbers = [each.number for each in self._launches]
        self._several = len(numbers) > 1
        self._colours = dict(zip(numbers, cycle(_COLOURS)))
        # Letters tell kernels apart without colour.
        self._letters = dict(zip(numbers, cycle(ascii_uppercase if self._several else "b")))

    def progress(self, launch: LaunchInfo) -> Row:
        blocks = math.prod(launch.grid)
        counts = Run(f" {launch.done:,} done  {launch.resident:,} resident  {launch.pending:,} pending ")
        name = f"{self._letters[launch.number]} {one_line(launch.kernel.name)}"
        label = padded(f" {name}", LABEL + 1) if self._several else f" {counted(blocks, 'block')} "
        cells = max(self._width - len(label) - max(len(counts.text), 42), 4)
        done = launch.done * cells // blocks
        placed = math.ceil((launch.done + launch.resident) * cells / blocks)
        bar = "█" * done + "▒" * (placed - done) + "·" * (cells - placed)
        return spread([Run(label), Run(bar, self._colours[launch.number])], [counts], self._width)

    def sm_columns(self) -> list[Row]:
        bands = math.ceil(len(self._sms) / max(self._width - LABEL, 1))
        across = math.ceil(len(self._sms) / bands)
        size = min(max((self._width - LABEL) // across, 1), 4)
        rows = []
        for first in range(0, len(self._sms), across):
            sms = self._sms[first : first + across]
            band = [row for launch in self._launches for row in self._counts(sms, launch.number, size)]
            band[0][0] = Run(f" SM{first}".ljust(6) + band[0][0].text[6:], "dim")
            shares = ((sm, sm.warps / self._snapshot.device.warps_per_sm) for sm in sms)
            bars = (
                Run((eighth(share) * max(size - 1, 1)).ljust(size), "cyan", _select(sm))
                for sm, share in shares
            )
            rows += [*band, [Run("      warps".ljust(LABEL), "dim"), *bars]]
        return rows

    def _counts(self, sms: Sequence[SmInfo], launch: int, size: int) -> list[Row]:
        """Draws each SM's number of blocks. Where the columns are too narrow, the digits read downwards."""
        counts = [str(sum(block.launch == launch for block in sm.blocks) or "·") for sm in sms]
        digits = max(map(len, counts))
        lines = (
            [counts] if digits < size else list(zip(*(count.rjust(digits) for count in counts), strict=True))
        )
        rows: list[Row] = []
        for line in lines:
            name = "" if rows else self._letters[launch] if self._several else "blocks"
            row = [Run(f"      {name}".ljust(LABEL), "dim")]
            for sm, text in zip(sms, line, strict=True):
                style = "reverse" if sm is self._selected else self._colours[launch]
                row += [Run(text, style, _select(sm)), Run(" " * (size - len(text)))]
            rows.append(row)
        return rows

    def sm_rows(self) -> list[Row]:
        rows = []
        for sm in self._sms:
            name = Run(f"SM{sm.number}", "reverse" if sm is self._selected else "dim", _select(sm))
            rows += flow(
                [fit([name], 5), *([self._name(block)] for block in _in_order(sm))], self._width, gap=1
            )
        return rows

    def selected_sm(self) -> list[Row]:
        sm = self._selected
        title = Run(f" SM {sm.number}: {sm.warps} of {self._snapshot.device.warps_per_sm} warps ", "bold")
        name_width = max((len(str(block.number)) for block in sm.blocks), default=0) + 4
        items = []
        for block in _in_order(sm):
            marks = (ACTIVITIES[activity] for activity in block.warps)
            cells = [Run(mark.text[0], mark.style, _go(block, warp)) for warp, mark in enumerate(marks)]
            items.append([*fit([self._name(block)], name_width), *cells])
        legend = Run("■ running  + ready  = waiting  · not begun  x exited ", "dim")
        return [
            spread([title], [legend] if self._width >= 78 else [], self._width),
            *flow(items, self._width, gap=2),
        ]

    def _name(self, block: BlockInfo) -> Run:
        launch, focus = self._snapshot.launch, self._snapshot.focus
        name = f"{self._letters[block.launch]}{block.number}"
        if launch and focus and (launch.number, focus.block_number) == (block.launch, block.number):
            return Run(f"[{name}]", "reverse", _go(block))
        return Run(name, self._colours[block.launch], _go(block))


def _in_order(sm: SmInfo) -> list[BlockInfo]:
    return sorted(sm.blocks, key=lambda block: (block.launch, block.number))


def _select(sm: SmInfo) -> Change:
    use = f"{counted(len(sm.blocks), 'block')}, {sm.registers:,} registers, {sm.shared:,} B shared"
    return Change("sm", sm.number, f"SM {sm.number}: {use}. Enter lists them.")


def _go(block: BlockInfo, warp: int | None = None) -> Invoke:
    place = f"block {block.number}" + (f" warp {warp}" if warp is not None else "")
    return actions.select_thread(
        f"Enter goes to {place}.", kernel=block.launch, block=block.number, warp=warp
    )


def _limits(device: Device, launch: LaunchInfo, estimated: bool, width: int) -> list[Row]:
    reasons = {
        "warps": f"{launch.occupancy.warps_per_block} per block",
        "registers": f"{launch.registers} per thread{', est.' if estimated else ''}",
        "shared": f"{launch.shared:,} B"
        + (f" + {device.shared_reserved:,}" if device.shared_reserved else ""),
        "blocks": "the SM's limit",
    }
    bounds = [[Run(" room for, in blocks per SM", "dim")]]
    for name, bound in sorted(launch.occupancy.bounds.items(), key=lambda item: item[1] or math.inf):
        limiting = name in launch.occupancy.limiters
        text = f" {'►' if limiting else ' '} {name:10}{'any' if bound is None else bound:>4}"
        bounds.append([Run(text, "bold" if limiting else ""), Run(f"  {reasons[name]}", "dim")])
    plot = _plot(device, launch, width - BOUNDS_WIDTH)
    return [fit(left, BOUNDS_WIDTH) + right for left, right in zip_longest(bounds, plot, fillvalue=Row())]


def _plot(device: Device, launch: LaunchInfo, width: int) -> list[Row]:
    """Plots occupancy against block size, with the registers and the shared memory as they are."""
    block = math.prod(launch.block)
    curve = occupancy_curve(device, "threads", block, launch.registers, launch.shared)
    size = min((width - 7) // len(curve), 4)
    if size < 1:
        return []
    chosen = next(threads for threads in curve if threads >= block)
    rows = []
    for level in reversed(range(PLOT_ROWS)):
        row = [Run(f"{(level + 1) / PLOT_ROWS:4.0%} │", "dim")]
        for threads, fraction in curve.items():
            bar = bar_cell(fraction, level, PLOT_ROWS) * size
            row.append(Run(bar, "green" if threads == chosen else "blue"))
        rows.append(row)
    end = 6 + len(curve) * size
    column = 6 + list(curve).index(chosen) * size
    label = f"{block} threads per block"
    if column + 1 + len(label) <= end:
        last = str(device.threads_per_block)
        axis = [Run(" " * column), Run(f"▲{label}", "green")]
        return [*rows, spread(axis, [Run(last, "dim")] if column + len(label) + 6 < end else [], end)]
    return [*rows, [Run(f"{label}▲".rjust(column + 1), "green")]]
