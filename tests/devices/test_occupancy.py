import csv
from pathlib import Path

import pytest

from simtdbg.base.errors import UsageError
from simtdbg.devices.catalog import builtin_devices
from simtdbg.devices.occupancy import block_footprint, occupancy, register_budget

DEVICES = {device.id: device for device in builtin_devices()}


def test_agrees_with_nvidias_calculator():
    """The table holds answers of `cuda_occupancy.h`, CUDA Toolkit 13.0."""
    with Path(__file__).with_name("occupancy.csv").open() as table:
        rows = list(csv.reader(table))[1:]
    assert len(rows) == 420
    for device, threads, registers, shared, blocks, limiters in rows:
        fit = occupancy(DEVICES[device], int(threads), int(registers), int(shared))
        assert (fit.blocks_per_sm, "+".join(fit.limiters)) == (int(blocks), limiters)


def test_register_granularity():
    assert occupancy(DEVICES["v100"], 128, 37).fraction == 0.75
    assert occupancy(DEVICES["v100"], 320, 37).fraction == 0.625


def test_g80_allocates_registers_by_block():
    assert [occupancy(DEVICES["g80"], 256, count).blocks_per_sm for count in (10, 11, 16, 17)] == [3, 2, 2, 1]
    assert block_footprint(DEVICES["g80"], 96, 9).registers == 1280


def test_wide_warps():
    assert occupancy(DEVICES["mi250x"], 65).warps_per_block == 2


def test_register_budget():
    assert [register_budget(DEVICES["h100"], threads) for threads in (32, 512, 1024)] == [255, 128, 64]


@pytest.mark.parametrize("arguments", [(0, 8, 0), (32, -1, 0), (32, 8, -1)])
def test_refuses_nonsense(arguments):
    with pytest.raises(UsageError, match="must be at least"):
        occupancy(DEVICES["h100"], *arguments)
