"""Expected counts follow from the rules in NVIDIA's programming and best-practices guides."""

import pytest

from simtdbg.devices.accesses import bank_passes, global_cost, shared_cost, transactions
from simtdbg.devices.catalog import load_device


def request(device_id, element, size=4, lanes=None):
    device = load_device(device_id)
    every = range(device.warp_size)
    mask = sum(1 << lane for lane in (every if lanes is None else lanes))
    return device, [4096 + element(lane) * size for lane in every], mask, size


@pytest.mark.parametrize(
    ("device", "counts"),
    [
        ("v100", [4, 8, 16, 32, 32]),
        ("gk110", [4, 8, 16, 32, 32]),
        ("gf100", [1, 2, 4, 8, 32]),
        ("g80", [2, 32, 32, 32, 32]),
        ("mi250x", [4, 8, 16, 32, 64]),
    ],
)
def test_strided_copy(device, counts):
    costs = [global_cost(*request(device, lambda lane, by=by: lane * by)) for by in (1, 2, 4, 8, 32)]
    assert [cost.actual for cost in costs] == counts
    assert {cost.ideal for cost in costs} == {counts[0]}


@pytest.mark.parametrize("offset", range(17))
def test_offset_copy(offset):
    assert global_cost(*request("v100", lambda lane: lane + offset)) == (5 if offset % 8 else 4, 4)


def test_g80_coalesces_only_in_order():
    def sizes(*arguments, **options):
        return [each.size for each in transactions(*request("g80", *arguments, **options))]

    assert sizes(lambda lane: lane) == [64, 64]
    assert sizes(lambda lane: lane, 8) == [128] * 2
    assert sizes(lambda lane: lane, 16) == [128] * 4
    assert sizes(lambda lane: lane, lanes=[3, 9]) == [64]
    for pattern in (lambda lane: lane ^ 1, lambda lane: 0, lambda lane: lane + 1):
        assert sizes(pattern) == [32] * 32
    assert sizes(lambda lane: lane, 1) == [32] * 32
    assert sizes(lambda lane: 1, lanes=[0]) == [32] * 16


def test_gf100_splits_wide_elements():
    assert [global_cost(*request("gf100", lambda lane: 0, size)).actual for size in (4, 8, 16)] == [1, 2, 4]


@pytest.mark.parametrize(
    ("device", "element", "size", "cost"),
    [
        ("h100", lambda lane: lane, 4, (1, 1)),
        ("h100", lambda lane: lane, 1, (1, 1)),
        ("h100", lambda lane: lane // 2 * 2, 4, (1, 1)),
        ("h100", lambda lane: lane * 32, 4, (32, 1)),
        ("h100", lambda lane: lane * 33, 4, (1, 1)),
        ("h100", lambda lane: lane, 8, (2, 2)),
        ("h100", lambda lane: lane, 16, (4, 4)),
        ("gf100", lambda lane: lane * 32, 4, (32, 1)),
        ("gf100", lambda lane: lane, 16, (8, 8)),
        ("gk110", lambda lane: lane * 32, 4, (16, 1)),
        ("gk110", lambda lane: lane * 2, 4, (1, 1)),
        ("g80", lambda lane: lane, 4, (2, 2)),
        ("g80", lambda lane: 7, 4, (2, 2)),
        ("g80", lambda lane: lane, 1, (8, 2)),
        ("g80", lambda lane: lane, 8, (8, 4)),
        ("g80", lambda lane: lane * 16, 4, (32, 2)),
        ("mi250x", lambda lane: lane, 4, (2, 2)),
    ],
)
def test_bank_passes(device, element, size, cost):
    assert shared_cost(*request(device, element, size)) == cost


def test_passes_name_their_lanes():
    passes = bank_passes(*request("h100", lambda lane: lane * 4))
    assert [one_pass[4] for one_pass in passes] == [[1], [9], [17], [25]]
