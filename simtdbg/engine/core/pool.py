"""The race checker's nodes. All are dropped at once whenever every access so far is in the past for good."""

from simtdbg.engine.core.pages import touch
from simtdbg.engine.core.records import Core
from simtdbg.engine.subset import fill_bytes, inline, peek, poke

NODE = 64
RESERVE = 1 << 20  # so that one access can finish what it began


@inline
def pool_is_full(m: Core) -> bool:
    return m.pool_top > m.pool_end - RESERVE and not m.free_nodes


def take_node(m: Core) -> int:
    """Zeros. Callers ask `pool_is_full` before they begin."""
    node = m.free_nodes
    if node:
        m.free_nodes = peek(m, node)
    else:
        node = m.pool_top
        m.pool_top += NODE
    fill_bytes(m, node, 0, NODE)
    touch(m, node)
    return node


def return_node(m: Core, node: int) -> None:
    poke(m, node, m.free_nodes)
    touch(m, node)
    m.free_nodes = node
