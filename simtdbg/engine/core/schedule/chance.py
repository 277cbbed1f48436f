"""The generator behind the random schedule."""

from simtdbg.engine.core.state.records import Block, Worker
from simtdbg.pynative.subset import inline, wrap


@inline
def stepped(generator: int) -> int:
    return wrap(generator * 6364136223846793005 + 1442695040888963407)


@inline
def drawn(generator: int, bound: int) -> int:
    return ((generator >> 33) & 0x7FFFFFFF) % bound


@inline
def random_below(m: Worker, bound: int) -> int:
    """Draws a number for a choice among blocks or host threads."""
    m.state.random = stepped(m.state.random)
    return drawn(m.state.random, bound)


@inline
def random_in_block(block: Block, bound: int) -> int:
    """Draws a number for a choice among a block's warps, which no other block affects."""
    block.random = stepped(block.random)
    return drawn(block.random, bound)
