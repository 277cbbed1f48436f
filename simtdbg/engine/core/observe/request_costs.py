"""Prices a memory request by a device's coalescing and bank rules. `devices/accesses.py` states them plainly.

The lanes' pointers and arena addresses are in the scratch arrays. A pointer stands for a global address,
since every allocation is aligned. A shared address is counted from the start of the block's memory.
"""

from simtdbg.engine.core.state.layout import COUNTERS, KB, MIX
from simtdbg.engine.core.state.records import Worker
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import (
    WORD,
    Const,
    Record,
    bit,
    count_lanes,
    fill_bytes,
    inline,
    lane_numbers,
    lanes,
    load_vector,
    lowest,
    mask_of,
    peek,
    poke,
    splat,
    wrap,
)

S64 = Scalar.S64
BANK_WORD = 4
LARGEST_TRANSACTION = 128

# Comparing whole vectors is quick for a few sets of like lanes. The rest go through a hash table of lanes.
FEW_SETS = 4
SEEN, SEEN_PLACES = COUNTERS + 3 * KB, 512

RULES = COUNTERS
PRICE = COUNTERS + KB
BANK_DEPTHS = COUNTERS + 2 * KB  # two bytes for each bank: how many rows it has to serve
BANK_ROWS = COUNTERS + 4 * KB  # and which
BANK_ROWS_EACH = 257 * WORD  # odd, so that the lists do not compete for lines of the host processor's cache
SCRATCH_END = BANK_ROWS + 64 * BANK_ROWS_EACH


class Rules(Record):
    """A device's rules, as in `devices/model.py`. A size that is a power of two is given by its logarithm."""

    global_lanes_4: int
    global_lanes_8: int
    global_lanes_16: int
    shared_lanes_4: int
    shared_lanes_8: int
    shared_lanes_16: int
    transaction_bits: int
    in_order: int
    banks: int
    bank_bits: int
    row_bits: int
    single_broadcast: int
    extra_passes_16_bytes: int


GLOBAL_LANES, SHARED_LANES = RULES + Rules.OFFSETS["global_lanes_4"], RULES + Rules.OFFSETS["shared_lanes_4"]


class Price(Record):
    """What a request costs. The pricing functions add to it."""

    transactions: int
    ideal_transactions: int
    bytes_moved: int
    passes: int
    ideal_passes: int


@inline
def lanes_together(m: Worker, table: int, size: int) -> int:
    """Returns how many lanes the device serves as one request, for accesses of this size."""
    return peek(m, table + (size >> 3) * WORD)


@inline
def first_group(mask: int, together: int) -> int:
    """Returns the active lanes that are served together with the lowest."""
    return mask if together == 64 else mask & wrap(~(-1 << together) << (lowest(mask) & -together))


@inline
def lanes_alike(m: Worker, mask: int, bits: int, width: Const) -> int:
    """Returns the lanes whose pointers differ from the lowest lane's only in the low `bits`."""
    lead = splat(peek(m, m.lane_pointers + lowest(mask) * WORD), S64, width)
    differences = load_vector(m, m.lane_pointers, S64, width) ^ lead
    return mask & mask_of((differences & splat(-1 << bits, S64, width)) == 0)


@inline
def run_origin(m: Worker, mask: int, size: int) -> int:
    """Returns the pointer that lane 0 would have if the lanes' elements lay side by side."""
    return peek(m, m.lane_pointers + lowest(mask) * WORD) - lowest(mask) * size


def is_run(m: Worker, mask: int, size: int, width: Const) -> bool:
    """Returns whether each lane's element follows that of the lane before."""
    steps = lane_numbers(S64, width) << splat(lowest(size), S64, width)
    expected = splat(run_origin(m, mask, size), S64, width) + steps
    return (mask & ~mask_of(load_vector(m, m.lane_pointers, S64, width) == expected)) == 0


def leaders(m: Worker, mask: int, bits: int, width: Const) -> int:
    """Returns the lowest of each set of lanes whose pointers differ only in the low `bits`."""
    keys = load_vector(m, m.lane_pointers, S64, width) & splat(-1 << bits, S64, width)
    steps = keys - (load_vector(m, m.lane_pointers - WORD, S64, width) & splat(-1 << bits, S64, width))
    later = mask & wrap(mask - 1)
    if later == (mask & wrap(mask << 1)) and not later & mask_of(steps < 0):  # neighbours, in rising order
        return mask & ~(later & mask_of(steps == 0))
    found = 0
    while mask and count_lanes(found) < FEW_SETS:
        found |= bit(lowest(mask))
        mask &= ~lanes_alike(m, mask, bits, width)
    if mask:
        fill_bytes(m, SEEN, 0, SEEN_PLACES)
    for lane in lanes(mask):
        key = peek(m, m.lane_pointers + lane * WORD) >> bits
        place = (wrap(key * MIX) >> 40) & (SEEN_PLACES - 1)
        other = peek(m, SEEN + place, 1)
        while other and (peek(m, m.lane_pointers + (other - 1) * WORD) >> bits) != key:
            place = (place + 1) & (SEEN_PLACES - 1)
            other = peek(m, SEEN + place, 1)
        if not other:
            poke(m, SEEN + place, lane + 1, 1)
            found |= bit(lane)
    return found


def fewest_units(m: Worker, mask: int, size: int, unit_bits: int, width: Const) -> int:
    """Returns how many aligned units the lanes' different elements would fill if they lay side by side."""
    elements = count_lanes(mask)
    if elements * size > (1 << unit_bits) and not is_run(m, mask, size, width):
        elements = count_lanes(leaders(m, mask, 0, width))
    return ((elements * size - 1) >> unit_bits) + 1


def price_global(m: Worker, mask: int, size: int, width: Const) -> None:
    """Adds a request's transactions and bytes to the `Price`."""
    rules = Rules.at(m, RULES)
    price = Price.at(m, PRICE)
    together = lanes_together(m, GLOBAL_LANES, size)
    while mask:
        group = first_group(mask, together)
        mask &= ~group
        if rules.in_order:
            run = together * size
            ideal = (run - 1) // LARGEST_TRANSACTION + 1
            aligned = (run_origin(m, group, size) & (run - 1)) == 0
            coalesces = size >= BANK_WORD and aligned and is_run(m, group, size, width)
            price.transactions += ideal if coalesces else together
            price.ideal_transactions += ideal
            price.bytes_moved += run if coalesces else together << rules.transaction_bits
        else:
            count = count_lanes(leaders(m, group, rules.transaction_bits, width))
            price.transactions += count
            if count == 1 or count == count_lanes(group):
                price.ideal_transactions += ((count * size - 1) >> rules.transaction_bits) + 1
            else:
                price.ideal_transactions += fewest_units(m, group, size, rules.transaction_bits, width)
            price.bytes_moved += count << rules.transaction_bits


def price_shared(m: Worker, mask: int, size: int, origin: int, width: Const) -> None:
    """Adds a request's passes over the banks to the `Price`."""
    rules = Rules.at(m, RULES)
    price = Price.at(m, PRICE)
    together = lanes_together(m, SHARED_LANES, size)
    words = (size + BANK_WORD - 1) // BANK_WORD
    while mask:
        group = first_group(mask, together)
        mask &= ~group
        passes = rules.extra_passes_16_bytes if size == 16 else 0
        price.ideal_passes += passes
        if rules.single_broadcast:
            for word in range(words):
                passes += broadcast_passes(m, group, origin - word * BANK_WORD)
            price.ideal_passes += words
        elif within_one_sweep(m, group, size, width):
            passes += 1
            price.ideal_passes += 1
        else:
            passes += multicast_passes(m, group, words, origin)
            price.ideal_passes += fewest_units(m, group, size, rules.row_bits, width)
        price.passes += passes


@inline
def within_one_sweep(m: Worker, mask: int, size: int, width: Const) -> bool:
    """Returns whether all lanes lie within one row of banks, counted from the lowest lane's, and so cannot
    conflict.
    """
    rules = Rules.at(m, RULES)
    start = peek(m, m.lane_addresses + lowest(mask) * WORD) & (-1 << rules.bank_bits)
    offsets = load_vector(m, m.lane_addresses, S64, width) - splat(start, S64, width)
    last = splat((rules.banks << rules.bank_bits) - size, S64, width)
    return (mask & mask_of((offsets | (last - offsets)) < 0)) == 0


def multicast_passes(m: Worker, mask: int, words: int, origin: int) -> int:
    """Returns the most different rows that any one bank has to serve."""
    rules = Rules.at(m, RULES)
    bank_bits = rules.bank_bits
    row_bits = rules.row_bits
    last_bank = rules.banks - 1
    fill_bytes(m, BANK_DEPTHS, 0, 64 * 2)
    deepest = 0
    for lane in lanes(mask):
        for word in range(words):
            address = peek(m, m.lane_addresses + lane * WORD) - origin + word * BANK_WORD
            bank = (address >> bank_bits) & last_bank
            rows = BANK_ROWS + bank * BANK_ROWS_EACH
            depth = peek(m, BANK_DEPTHS + 2 * bank, 2)
            seen = 0
            while seen < depth and peek(m, rows + seen * WORD) != (address >> row_bits):
                seen += 1
            if seen == depth:
                poke(m, rows + depth * WORD, address >> row_bits)
                poke(m, BANK_DEPTHS + 2 * bank, depth + 1, 2)
                deepest = max(deepest, depth + 1)
    return deepest


def broadcast_passes(m: Worker, waiting: int, origin: int) -> int:
    """Returns the passes on a device that can broadcast only one word in each."""
    rules = Rules.at(m, RULES)
    passes = 0
    while waiting:
        broadcast = (peek(m, m.lane_addresses + lowest(waiting) * WORD) - origin) // BANK_WORD
        busy = 0
        for lane in lanes(waiting):
            address = peek(m, m.lane_addresses + lane * WORD) - origin
            bank = bit((address >> rules.bank_bits) & (rules.banks - 1))
            if address // BANK_WORD == broadcast or not busy & bank:
                busy |= bank
                waiting &= ~bit(lane)
        passes += 1
    return passes
