"""Dominators and loops against networkx, and the order of blocks against a model of a warp."""

import random

import networkx
import pytest

from simtdbg.base.source import SourceFile, Span
from simtdbg.ir.analysis.block_order import order_fault
from simtdbg.ir.analysis.control_flow import ControlFlow
from simtdbg.ir.code import Block, Function, Return, Scope, Side, Switch
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant
from simtdbg.ir.verifier import InvalidCodeError, verify
from simtdbg.passes.layout import lay_out

AT = {"span": Span(SourceFile("graph", ""), 0, 0), "scope": Scope(None)}


def function_of(edges):
    """`edges` lists each block's targets. A last block, which returns, is added."""
    blocks = [Block() for _ in range(len(edges) + 1)]
    for block, targets in zip(blocks, edges, strict=False):
        cases, chosen = list(range(len(targets) - 1)), [blocks[each] for each in targets]
        block.instructions = [Switch(**AT, operands=[Constant(Scalar.S32, 0)], cases=cases, targets=chosen)]
    blocks[-1].instructions = [Return(**AT)]
    return Function("f", Side.DEVICE, AT["span"], blocks=blocks, prepared=True)


def graph_of(function):
    return networkx.DiGraph({block: block.terminator.targets for block in function.blocks})


def random_functions():
    """Yields graphs in which every block is reached and can return, with their inner blocks shuffled."""
    rng = random.Random(1)
    for _ in range(400):
        count = rng.randint(2, 9)
        edges = [[at + 1] for at in range(count)]
        for _ in range(rng.randint(1, count)):
            rng.choice(edges).append(rng.randint(1, count))
        function = function_of(edges)
        inner = function.blocks[1:-1]
        function.blocks[1:-1] = rng.sample(inner, len(inner))
        yield function


def parents(graph, root):
    return {
        block: parent
        for block, parent in networkx.immediate_dominators(graph, root).items()
        if block is not root
    }


def test_dominators_and_loops():
    for function in random_functions():
        flow, graph, blocks = ControlFlow(function), graph_of(function), function.blocks
        assert {each: flow.dominators.immediate(each) for each in blocks[1:]} == parents(graph, blocks[0])
        assert {each: flow.post_dominators.immediate(each) for each in blocks[:-1]} == parents(
            graph.reverse(), blocks[-1]
        )
        on_cycles = {block for cycle in networkx.simple_cycles(graph) for block in cycle}
        assert {block for loop in flow.loops for block in loop.blocks} == on_cycles


def test_any_reducible_order_is_made_right():
    repaired = irreducible = 0
    for function in random_functions():
        flow, before = ControlFlow(function), list(function.blocks)
        fault = order_fault(flow)
        lay_out(function)
        verify(function)
        assert set(function.blocks) >= set(before)
        assert fault or function.blocks == before
        repaired, irreducible = repaired + bool(fault), irreducible + (not flow.reducible)
        if flow.reducible:
            assert_lanes_wait(function)
    assert repaired > 100
    assert irreducible > 10


def assert_lanes_wait(function):
    """The lowest block runs first, so what lies between a branch and its post-dominator must precede that."""
    graph, position = graph_of(function), function.blocks.index
    for branch, meeting in parents(graph.reverse(), function.blocks[-1]).items():
        if position(meeting) > position(branch):
            between = networkx.descendants(graph.subgraph(set(graph) - {meeting}), branch)
            outer_latches = {each for each in between if position(each) > position(meeting)}
            assert all(networkx.has_path(graph, each, branch) for each in outer_latches)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([[2, 1], [3], [1]], "goes backwards"),
        ([[1], [2, 3, 4], [1], [1]], "two ways"),
        ([[1], [2, 3], [4], [1]], "lies inside"),
    ],
)
def test_the_verifier_refuses_a_wrong_order(edges, message):
    function = function_of(edges)
    with pytest.raises(InvalidCodeError, match=message):
        verify(function)
    lay_out(function)
    verify(function)
