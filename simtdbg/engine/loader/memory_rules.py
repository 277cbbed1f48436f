"""Hands a device's coalescing and bank rules to the core, which prices memory requests by them."""

from simtdbg.devices.model import Device
from simtdbg.engine.core.observe.request_costs import RULES, Rules
from simtdbg.engine.core.state.records import Worker


def install_rules(worker: Worker, device: Device) -> None:
    """Writes the device's `Rules` record."""
    rules, memory, shared = Rules.at(worker, RULES), device.global_memory, device.shared_memory
    rules.global_lanes_4, rules.global_lanes_8, rules.global_lanes_16 = memory.lanes_together
    rules.shared_lanes_4, rules.shared_lanes_8, rules.shared_lanes_16 = shared.lanes_together
    rules.transaction_bits, rules.bank_bits, rules.row_bits = (
        size.bit_length() - 1 for size in (memory.transaction_bytes, shared.bank_bytes, shared.row_bytes)
    )
    rules.in_order, rules.banks, rules.single_broadcast = (
        memory.in_order,
        shared.banks,
        shared.single_broadcast,
    )
    rules.extra_passes_16_bytes = shared.extra_passes_16_bytes
