"""The order of blocks that a warp needs in order to reconverge.

The engine always runs the lanes at the lowest address, so lanes wait for one another at a block if all that
can still lead to it comes earlier. That holds when:

1. only back edges go backwards;
2. loops with one header lie inside one another, so that lanes meet before any goes round again;
3. the block where lanes meet after a loop does not lie among the loop's blocks.

An irreducible graph has no such order. It still runs correctly, with lanes meeting later than they might.
"""

import heapq
from itertools import pairwise

from simtdbg.ir.analysis.control_flow import ControlFlow, Loop
from simtdbg.ir.code import Block, Return


def order_fault(flow: ControlFlow) -> str | None:
    """Describes a rule that the order breaks, if there is an order that breaks none."""
    position = flow.position
    backwards = {
        (block, target)
        for block, targets in flow.successors.items()
        for target in targets
        if position[target] <= position[block]
    }
    if not backwards or not flow.reducible:
        return None
    others = backwards - {(loop.latch, loop.header) for loop in flow.loops}
    if any(block in flow.dominators.finish for block, _ in others):
        return "a jump goes backwards without closing a loop"
    if headers_of_parallel_loops(flow):
        return "lanes can go round a loop by two ways that never meet"
    for loop in flow.loops:
        if (after := flow.meeting_point(loop)) and position[after] in flow.extent(loop):
            return "the block after a loop lies inside it"
    return None


def headers_of_parallel_loops(flow: ControlFlow) -> list[Block]:
    """Returns the headers that break the second rule."""
    pairs = ((outer, inner) for outer, inner in pairwise(flow.loops) if outer.header is inner.header)
    return list(dict.fromkeys(outer.header for outer, inner in pairs if not inner.blocks <= outer.blocks))


def reconverging_order(flow: ControlFlow) -> list[Block]:
    """Returns the reachable blocks in an order that keeps the rules, as near the present one as it can.

    The graph must be reducible, and keep the second rule.
    """
    back_edges = {(loop.latch, loop.header) for loop in flow.loops}
    reached = flow.dominators.finish
    waits_for = {
        block: sum(each in reached and (each, block) not in back_edges for each in flow.predecessors[block])
        for block in reached
    }
    headed: dict[Block, list[Loop]] = {}
    for loop in flow.loops:
        headed.setdefault(loop.header, []).append(loop)

    order: list[Block] = []
    # The loops that have been begun, innermost last, each with a heap of its blocks that are ready.
    nest: list[tuple[Loop | None, list[tuple[bool, int]]]] = [(None, [(False, 0)])]
    while nest:
        if not nest[-1][1]:
            nest.pop()
            continue
        order.append(block := flow.blocks[heapq.heappop(nest[-1][1])[1]])
        nest += [(loop, []) for loop in headed.get(block, ())]
        for target in flow.successors[block]:
            waits_for[target] -= (block, target) not in back_edges
            if not waits_for[target] and (block, target) not in back_edges:
                ready = next(heap for loop, heap in reversed(nest) if not loop or target in loop.blocks)
                heapq.heappush(ready, (isinstance(target.terminator, Return), flow.position[target]))
    return order
