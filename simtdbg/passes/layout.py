"""Puts a device function's blocks in an order in which lanes reconverge. See `ir/analysis/block_order.py`."""

from simtdbg.ir.analysis.block_order import headers_of_parallel_loops, order_fault, reconverging_order
from simtdbg.ir.analysis.control_flow import ControlFlow
from simtdbg.ir.code import Block, Function, Side
from simtdbg.passes.editing import jump


def lay_out(function: Function) -> None:
    """Reorders the blocks if it must. An order that keeps the rules stays, since it follows the source."""
    if function.side is Side.HOST or not order_fault(flow := ControlFlow(function)):
        return
    for header in headers_of_parallel_loops(flow):
        latches = [loop.latch for loop in flow.loops if loop.header is header]
        joined = Block([jump(latches[0].terminator, header)])
        function.blocks.append(joined)
        for latch in latches:
            latch.terminator.targets = [
                joined if each is header else each for each in latch.terminator.targets
            ]
    function.blocks = reconverging_order(ControlFlow(function))
