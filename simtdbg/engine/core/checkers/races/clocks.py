"""Happens-before clocks: maps from a thread, a block, a timeline or a flag to a time, as immutable Patricia
trees.

Fences pass clocks from thread to thread. Trees share what they have in common, so a join costs only as much
as the two differ. The empty clock is 0.
"""

from simtdbg.engine.core.checkers.races.node_pool import SMALL_NODE, pool_is_full, take_node
from simtdbg.engine.core.state.records import Worker
from simtdbg.pynative.subset import Record, highest, inline


class Tree(Record):
    """A node of a clock: a leaf, or a fork."""

    key: int  # for a fork, the bits above `fork`
    fork: int  # the bit that tells its two sides apart; 0 in a leaf
    low: int  # in a leaf, the time
    high: int


def make_tree(m: Worker, key: int, fork: int, low: int, high: int) -> int:
    """Returns a new node, or 0 if the pool is full."""
    if pool_is_full(m):
        m.state.order_lost = 1
        return 0
    tree = Tree.at(m, take_node(m, SMALL_NODE))
    tree.key = key
    tree.fork = fork
    tree.low = low
    tree.high = high
    return tree.address


@inline
def covers(tree: Tree, key: int) -> bool:
    """Returns whether a key belongs under this fork."""
    return tree.fork != 0 and (key & (-2 * tree.fork)) == tree.key


def clock_time(m: Worker, root: int, key: int) -> int:
    """Returns a clock's time for a key. All that the key's owner did before that time has happened."""
    while root:
        tree = Tree.at(m, root)
        if not tree.fork:
            return tree.low if tree.key == key else 0
        root = tree.high if key & tree.fork else tree.low
    return 0


def subtree(m: Worker, root: int, prefix: int, bits: int) -> int:
    """Returns the part of a clock whose keys differ from `prefix` only in their lowest `bits` bits."""
    while root and Tree.at(m, root).fork >> bits:
        tree = Tree.at(m, root)
        root = tree.high if prefix & tree.fork else tree.low
    return root if root and (Tree.at(m, root).key ^ prefix) >> bits == 0 else 0


def with_time(m: Worker, root: int, key: int, time: int) -> int:
    """Returns a clock whose time for this key is at least `time`."""
    return root if clock_time(m, root, key) >= time else join(m, root, make_tree(m, key, 0, time, 0))


def join(m: Worker, first: int, second: int) -> int:
    """Returns the clock that has the later of two clocks' times for each key."""
    if not first or first == second:
        return second
    if not second:
        return first
    wide = Tree.at(m, first)
    narrow = Tree.at(m, second)
    if narrow.fork > wide.fork:
        return join(m, second, first)
    low = wide.low
    high = wide.high
    if wide.fork == narrow.fork and wide.key == narrow.key:
        if not wide.fork:
            return first if wide.low >= narrow.low else second
        low = join(m, low, narrow.low)
        high = join(m, high, narrow.high)
        if low == narrow.low and high == narrow.high:
            return second
    elif not covers(wide, narrow.key):
        fork = 1 << highest(wide.key ^ narrow.key)
        if wide.key & fork:
            return make_tree(m, wide.key & (-2 * fork), fork, second, first)
        return make_tree(m, wide.key & (-2 * fork), fork, first, second)
    elif narrow.key & wide.fork:
        high = join(m, high, second)
    else:
        low = join(m, low, second)
    return first if low == wide.low and high == wide.high else make_tree(m, wide.key, wide.fork, low, high)
