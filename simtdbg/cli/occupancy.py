"""`simtdbg occupancy`: works out how many blocks fit on an SM, and what limits them."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from simtdbg.base.wording import counted
from simtdbg.cli.reports import SCHEMA, add_json_option
from simtdbg.devices.catalog import DEFAULT_DEVICE, load_device
from simtdbg.devices.model import Device
from simtdbg.devices.occupancy import Occupancy, block_footprint, occupancy, occupancy_curve
from simtdbg.tui.glyphs import bar_cell

_PLOT_ROWS = 4
_PLOT_COLUMNS = 64
_AXES = {
    "threads": "threads per block",
    "registers": "registers per thread",
    "shared": "shared bytes per block",
}
# The keys of the device file on which each bound rests.
_RESTS_ON = {
    "warps": ("warps_per_sm", "threads_per_block"),
    "registers": ("registers_per_sm", "registers_per_thread", "register_unit"),
    "shared": ("shared_per_sm", "shared_reserved", "shared_unit"),
    "blocks": ("blocks_per_sm",),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device", default=DEFAULT_DEVICE, metavar="ID|FILE.toml", help="the GPU (default: %(default)s)"
    )
    for name, default in (("threads", 256), ("registers", 32), ("shared", 0)):
        parser.add_argument(
            f"--{name}", type=int, default=default, metavar="N", help=f"{_AXES[name]} (default: %(default)s)"
        )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    device = load_device(arguments.device)
    block = {name: getattr(arguments, name) for name in _AXES}
    fit = occupancy(device, **block)
    curves = {name: occupancy_curve(device, name, **block) for name in _AXES}
    lines = [*_headline(device, fit, **block), "", *_bounds(device, fit, **block)]
    for name, curve in curves.items():
        lines += ["", *_plot(_AXES[name], curve, block[name])]
    print("\n".join(line.rstrip() for line in lines))
    arguments.report.content = {
        "schema": SCHEMA,
        "device": device.id,
        "threads_per_block": arguments.threads,
        "registers_per_thread": arguments.registers,
        "shared_bytes_per_block": arguments.shared,
        **{key: value for key, value in asdict(fit).items() if key != "fraction"},
        "warps_per_sm": fit.warps_per_sm,
        "occupancy": fit.fraction,
        "curves": {name: list(curve.items()) for name, curve in curves.items()},
    }
    return 0


def _headline(device: Device, fit: Occupancy, threads: int, registers: int, shared: int) -> list[str]:
    limits = " and ".join(fit.limiters)
    lines = [
        f"{device.id} ({device.name}): {threads:,} threads, {registers:,} registers, {shared:,} B shared"
    ]
    if not fit.blocks_per_sm:
        return [*lines, f"0 blocks per SM: the launch is impossible, limited by {limits}"]
    blocks = f"{counted(fit.blocks_per_sm, 'block')} per SM"
    warps = f"{fit.warps_per_sm} of {device.warps_per_sm} warps"
    lines.append(f"{blocks}, {warps}: {fit.fraction:.0%} occupancy, limited by {limits}")
    if shared > device.shared_per_block:
        lines.append(
            f"More than {device.shared_per_block:,} B must be dynamic, and needs cudaFuncSetAttribute."
        )
    return lines


def _bounds(device: Device, fit: Occupancy, threads: int, registers: int, shared: int) -> list[str]:
    block = block_footprint(device, threads, registers, shared)
    reasons = {
        "warps": f"a block takes {block.warps:,} of {device.warps_per_sm}",
        "registers": f"a block takes {block.registers:,} of {device.registers_per_sm:,}",
        "shared": f"a block takes {block.shared:,} of {device.shared_per_sm:,} B",
        "blocks": "the most that an SM holds",
    }
    if device.shared_reserved:
        reasons["shared"] += f", {device.shared_reserved:,} of them reserved"
    for name, asked, most, what in (
        ("warps", threads, device.threads_per_block, "threads per block"),
        ("registers", registers, device.registers_per_thread, "per thread"),
        ("shared", shared, device.shared_per_block_optin, "B per block"),
    ):
        if asked > most:
            reasons[name] = f"the limit is {most:,} {what}"
    lines = ["room for, in blocks per SM"]
    for name, bound in fit.bounds.items():
        mark = "►" if name in fit.limiters else " "
        doubt = " (unconfirmed)" if any(map(device.is_unconfirmed, _RESTS_ON[name])) else ""
        lines.append(f"{mark} {name:10}{'any' if bound is None else bound:>5}   {reasons[name]}{doubt}")
    return lines


def _plot(axis: str, curve: dict[int, float], current: int) -> list[str]:
    width = max(1, _PLOT_COLUMNS // len(curve))
    lines = [f"occupancy by {axis}"]
    for row in reversed(range(_PLOT_ROWS)):
        bars = "".join(bar_cell(fraction, row, _PLOT_ROWS) * width for fraction in curve.values())
        lines.append(f"{(row + 1) / _PLOT_ROWS:5.0%} │{bars}")
    values = list(curve)
    first, last = f"{values[0]:,}", f"{values[-1]:,}"
    lines.append(f"{'':6}└{first} {f' {last}':─>{len(values) * width - len(first) - 1}}")
    column = next((index for index, value in enumerate(values) if value >= current), len(values))
    return [*lines, f"{'':{7 + column * width}}▲{current:,}"]
