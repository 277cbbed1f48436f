"""Immutable vector clocks, as tries that share their nodes. A clock is the address of its root, or 0.

An operation's clock mostly differs from its predecessor's in one component, so it costs one path of nodes
however many streams there are. A node holds `FAN_OUT` components, and then as many subtrees.
"""

from simtdbg.engine.core.memory.chunks import take_record
from simtdbg.engine.core.state.records import Worker
from simtdbg.pynative.subset import WORD, copy_bytes, inline, peek, poke

FAN_OUT = 8
NODE_BYTES = 2 * FAN_OUT * WORD


@inline
def subtree_slot(index: int) -> int:
    """Returns where a node keeps the subtree for a component that it does not hold itself."""
    return WORD * (FAN_OUT + index % FAN_OUT)


def component(m: Worker, clock: int, index: int) -> int:
    while clock and index >= FAN_OUT:
        clock = peek(m, clock + subtree_slot(index))
        index = index // FAN_OUT - 1
    return peek(m, clock + WORD * index) if clock else 0


def copy_node(m: Worker, node: int) -> int:
    copy = take_record(m, NODE_BYTES)
    if node and copy:
        copy_bytes(m, copy, node, NODE_BYTES)
    return copy


def with_component(m: Worker, clock: int, index: int, value: int) -> int:
    """Returns the clock with one component raised to this value."""
    if component(m, clock, index) >= value:
        return clock
    root = copy_node(m, clock)
    node = root
    while node and index >= FAN_OUT:
        child = copy_node(m, peek(m, node + subtree_slot(index)))
        poke(m, node + subtree_slot(index), child)
        node = child
        index = index // FAN_OUT - 1
    if node:
        poke(m, node + WORD * index, value)
    return root


def join_clocks(m: Worker, first: int, second: int) -> int:
    """Returns the maximum of two clocks, component by component. It is `first` itself if that will do."""
    if not first or not second or first == second:
        return first if first else second
    joined = first
    for slot in range(2 * FAN_OUT):
        own = peek(m, first + WORD * slot)
        other = peek(m, second + WORD * slot)
        merged = max(own, other) if slot < FAN_OUT else join_clocks(m, own, other)
        if merged != own:
            joined = copy_node(m, first) if joined == first else joined
            if not joined:
                return first
            poke(m, joined + WORD * slot, merged)
    return joined
