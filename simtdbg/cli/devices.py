"""`simtdbg devices`: shows the device models side by side."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict
from operator import attrgetter
from shutil import get_terminal_size
from typing import Any, NamedTuple

from simtdbg.cli.reports import SCHEMA, add_json_option
from simtdbg.devices.catalog import builtin_devices, load_device
from simtdbg.devices.model import Device

_UNCONFIRMED = "?"


class _Row(NamedTuple):
    label: str
    key: str
    show: Callable[[Any], str] = "{:g}".format


def _kilobytes(size: int) -> str:
    return f"{size / 1024:g}"


def _yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


_ROWS = (
    _Row("compute capability", "compute_capability", lambda parts: "{}.{}".format(*parts)),
    _Row("SMs", "sms"),
    _Row("clock, MHz", "clock_mhz"),
    _Row("DRAM, GB/s", "global_memory.gigabytes_per_second"),
    _Row("concurrent kernels", "concurrent_kernels"),
    _Row("warp size", "warp_size"),
    _Row("independent threads", "independent_threads", _yes_or_no),
    _Row("schedulers per SM", "issue.schedulers"),
    _Row("cycles per issue", "issue.interval"),
    _Row("dual issue", "issue.dual", _yes_or_no),
    _Row("five-slot bundles", "issue.vliw", _yes_or_no),
    _Row("FP32 lanes per SM", "lanes.fp32"),
    _Row("SFUs per SM", "lanes.sfu"),
    _Row("threads per block", "threads_per_block"),
    _Row("warps per SM", "warps_per_sm"),
    _Row("blocks per SM", "blocks_per_sm"),
    _Row("registers per SM, K", "registers_per_sm", _kilobytes),
    _Row("  per thread", "registers_per_thread"),
    _Row("shared per SM, KB", "shared_per_sm", _kilobytes),
    _Row("  per block", "shared_per_block", _kilobytes),
    _Row("  with opt-in", "shared_per_block_optin", _kilobytes),
    _Row("banks", "shared_memory.banks"),
    _Row("transaction, B", "global_memory.transaction_bytes"),
    _Row("ALU latency, cycles", "latency.alu"),
    _Row("  SFU", "latency.sfu"),
    _Row("  shared", "latency.shared"),
    _Row("  L1", "latency.l1"),
    _Row("  L2", "latency.l2"),
    _Row("  DRAM", "latency.dram"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        action="append",
        metavar="ID|FILE.toml",
        help="show this one; may be repeated (default: all)",
    )
    add_json_option(parser)


def run(arguments: Namespace) -> int:
    devices = [load_device(name) for name in arguments.device] if arguments.device else builtin_devices()
    width = max(len(device.id) for device in devices)
    for device in devices:
        architecture = f" ({device.architecture})" if device.architecture else ""
        print(f"{device.id:{width}}  {device.name}{architecture}")
    print("", *_tables(devices), sep="\n")
    print(f"{_UNCONFIRMED} unconfirmed: a default for the model, not a fact about the chip")
    described = [asdict(each) | {"lacks": [feature.value for feature in each.lacks]} for each in devices]
    arguments.report.content = {"schema": SCHEMA, "devices": described}
    return 0


def _cell(device: Device, row: _Row) -> str:
    value = attrgetter(row.key)(device)
    if value is None:
        return "- "
    return row.show(value) + (_UNCONFIRMED if device.is_unconfirmed(row.key) else " ")


def _tables(devices: list[Device]) -> list[str]:
    """Returns the lines of as many tables as it takes to fit the terminal."""
    room = get_terminal_size((120, 24)).columns
    labels = _padded(["", *(row.label for row in _ROWS)], "<")
    tables = [labels]
    for device in devices:
        column = _padded([f"{device.id} ", *(_cell(device, row) for row in _ROWS)], ">")
        if tables[-1] is not labels and len(tables[-1][0]) + len(column[0]) >= room:
            tables.append(labels)
        tables[-1] = [f"{line} {cell}" for line, cell in zip(tables[-1], column, strict=True)]
    return [line.rstrip() for table in tables for line in (*table, "")]


def _padded(cells: list[str], alignment: str) -> list[str]:
    width = max(map(len, cells))
    return [f"{cell:{alignment}{width}}" for cell in cells]
