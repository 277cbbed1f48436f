"""What one warp's memory request costs: transactions in global memory, bank passes in shared memory.

A request is each lane's simulated address, the mask of active lanes, and the bytes that a lane moves.
These are the rules in plain form, with the lanes behind each cost. The engine counts by a native copy.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simtdbg.devices.model import Device, GlobalMemory, SharedMemory

WORD = 4
LARGEST_TRANSACTION = 128  # of an in-order device

# The lanes that each bank serves at once.
BankPass = dict[int, list[int]]


class Transaction(NamedTuple):
    address: int
    size: int
    lanes: tuple[int, ...]


class Cost(NamedTuple):
    actual: int
    ideal: int  # with the same lanes and as many different elements, at the best addresses


def transactions(device: Device, addresses: Sequence[int], mask: int, size: int) -> list[Transaction]:
    rule = device.global_memory
    judge = _in_order if rule.in_order else _by_segment
    return [each for lanes in _groups(rule, addresses, mask, size) for each in judge(rule, lanes, size)]


def global_cost(device: Device, addresses: Sequence[int], mask: int, size: int) -> Cost:
    rule = device.global_memory
    groups = list(_groups(rule, addresses, mask, size))
    if rule.in_order:
        ideal = len(groups) * -(-_together(rule, size) * size // LARGEST_TRANSACTION)
    else:
        ideal = sum(-(-len(set(lanes.values())) * size // rule.transaction_bytes) for lanes in groups)
    return Cost(len(transactions(device, addresses, mask, size)), ideal)


def bank_of(device: Device, address: int) -> int:
    return address // device.shared_memory.bank_bytes % device.shared_memory.banks


def bank_passes(device: Device, addresses: Sequence[int], mask: int, size: int) -> list[BankPass]:
    """Returns the passes that serve a shared-memory request. One that serves no lane is empty."""
    rule = device.shared_memory
    passes: list[BankPass] = []
    for lanes in _groups(rule, addresses, mask, size):
        words = [[(lane, at + offset) for lane, at in lanes.items()] for offset in range(0, size, WORD)]
        if rule.single_broadcast:
            passes += [each for request in words for each in _broadcast_passes(device, request)]
        else:
            passes += _multicast_passes(device, [word for request in words for word in request])
        passes += [{} for _ in range(_extra_passes(rule, size))]
    return passes


def shared_cost(device: Device, addresses: Sequence[int], mask: int, size: int) -> Cost:
    rule = device.shared_memory
    ideal = 0
    for lanes in _groups(rule, addresses, mask, size):
        if rule.single_broadcast:
            ideal += -(-size // WORD)
        else:
            ideal += -(-len(set(lanes.values())) * size // rule.row_bytes)
        ideal += _extra_passes(rule, size)
    return Cost(len(bank_passes(device, addresses, mask, size)), ideal)


def _together(rule: GlobalMemory | SharedMemory, size: int) -> int:
    return rule.lanes_together[size // 8]


def _extra_passes(rule: SharedMemory, size: int) -> int:
    return rule.extra_passes_16_bytes if size == 16 else 0


def _groups(
    rule: GlobalMemory | SharedMemory, addresses: Sequence[int], mask: int, size: int
) -> Iterator[dict[int, int]]:
    """Yields each active lane's address, for each set of lanes that the chip serves together."""
    width = _together(rule, size)
    for first in range(0, len(addresses), width):
        lanes = range(first, min(first + width, len(addresses)))
        if active := {lane: int(addresses[lane]) for lane in lanes if mask >> lane & 1}:
            yield active


def _by_segment(rule: GlobalMemory, lanes: dict[int, int], size: int) -> list[Transaction]:
    unit = rule.transaction_bytes
    segments: dict[int, list[int]] = {}
    for lane, address in lanes.items():
        segments.setdefault(address // unit, []).append(lane)
    return [Transaction(index * unit, unit, tuple(served)) for index, served in sorted(segments.items())]


def _in_order(rule: GlobalMemory, lanes: dict[int, int], size: int) -> list[Transaction]:
    width = _together(rule, size)
    run = width * size
    start, *others = {address - lane % width * size for lane, address in lanes.items()}
    if size >= WORD and not others and start % run == 0:
        unit = min(run, LARGEST_TRANSACTION)
        return [
            Transaction(at, unit, tuple(lane for lane, address in lanes.items() if at <= address < at + unit))
            for at in range(start, start + run, unit)
        ]
    # Every lane of the group gets a transaction, even one that sits out.
    unit = rule.transaction_bytes
    served = [Transaction(address // unit * unit, unit, (lane,)) for lane, address in lanes.items()]
    return served + [served[-1]._replace(lanes=())] * (width - len(served))


def _multicast_passes(device: Device, words: list[tuple[int, int]]) -> list[BankPass]:
    rows_by_bank: dict[int, dict[int, list[int]]] = {}
    for lane, address in words:
        rows = rows_by_bank.setdefault(bank_of(device, address), {})
        served = rows.setdefault(address // device.shared_memory.row_bytes, [])
        if lane not in served:
            served.append(lane)
    passes: list[BankPass] = [{} for _ in range(max(map(len, rows_by_bank.values())))]
    for bank, rows in rows_by_bank.items():
        for one_pass, served in zip(passes, rows.values(), strict=False):
            one_pass[bank] = served
    return passes


def _broadcast_passes(device: Device, waiting: list[tuple[int, int]]) -> Iterator[BankPass]:
    """Yields the passes of a chip that broadcasts one word in each.

    Which word is unspecified; here it is that of the first waiting lane.
    """
    while waiting:
        broadcast = waiting[0][1] // WORD
        served: BankPass = {}
        later = []
        for lane, address in waiting:
            bank = bank_of(device, address)
            if address // WORD == broadcast or bank not in served:
                served.setdefault(bank, []).append(lane)
            else:
                later.append((lane, address))
        yield served
        waiting = later
