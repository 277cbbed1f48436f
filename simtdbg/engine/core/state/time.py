"""The two clocks: the run's count of steps, and each block's count of its own instructions.

A program and the race checker see only a block's clock, so what they see does not depend on other blocks.
"""

from simtdbg.engine.core.state.records import Block, Worker
from simtdbg.pynative.subset import inline


@inline
def attach(m: Worker, block: Block) -> None:
    """Sets a worker's clocks for running this block's next instruction."""
    m.time = m.state.steps
    m.origin = m.time - block.time


@inline
def block_time(m: Worker) -> int:
    """Returns how many instructions the running block has run before the present one."""
    return m.time - m.origin
