"""Simplifies the control-flow graph.

It never changes the order of blocks, since device lanes reconverge by it.
"""

from simtdbg.ir.code import Block, Branch, BranchKind, Function, Jump, Move, Side
from simtdbg.ir.values import Operand, Register
from simtdbg.passes import folding
from simtdbg.passes.editing import count_entries, duplicate, jump, stop_of


def simplify_cfg(function: Function) -> bool:
    """Runs the pass, and returns whether anything changed that the other passes could gain from."""
    count = len(function.blocks)
    _skip_empty_blocks(function)
    threaded = False
    if function.side is Side.HOST:  # one lane, so nothing has to meet again
        for block in function.blocks:
            threaded |= _thread_tests(block)
    _drop_unreachable(function)
    _merge_neighbours(function)
    return threaded or len(function.blocks) < count


def _skip_empty_blocks(function: Function) -> None:
    """Jumps past empty blocks, but only forwards: lanes must meet at a loop's back edge before
    any takes it.
    """
    leads_to: dict[Block, Block] = {}
    for block in reversed(function.blocks):
        first = block.instructions[0]
        is_empty = type(first) is Jump and first.statement is None
        leads_to[block] = leads_to.get(block.terminator.targets[0], block) if is_empty else block
    for block in function.blocks:
        last = block.terminator
        targets = [leads_to[target] for target in last.targets]
        if type(last) is not Branch or targets[0] is not targets[1]:
            last.targets = targets
        elif last.kind is BranchKind.HIDDEN:
            block.instructions[-1:] = [*stop_of(last), jump(last, targets[0])]


def _thread_tests(block: Block) -> bool:
    """Threads a jump through a block that only tests, either by knowing the answer or by making the test
    here.
    """
    last = block.terminator
    threaded = False
    for index, target in enumerate(last.targets):
        test = target.instructions[0]
        if type(test) is Branch and test.statement is None:
            operands = [_last_value(block, operand) for operand in test.operands]
            if known := folding.evaluate(test.comparison, operands):
                last.targets[index] = test.targets[0 if known.bits else 1]
                threaded = True
    if type(last) is Jump and type(test := last.targets[0].instructions[0]) is Branch:
        block.instructions[-1:] = [*stop_of(last), duplicate(test)]
        return True
    return threaded


def _last_value(block: Block, operand: Operand) -> Operand:
    if type(operand) is Register and not operand.name:
        for instruction in reversed(block.instructions):
            if operand in instruction.results:
                return instruction.operands[0] if type(instruction) is Move else operand
    return operand


def _drop_unreachable(function: Function) -> None:
    pending = function.blocks[:1]
    reached = set(pending)
    while pending:
        for target in pending.pop().terminator.targets:
            if target not in reached:
                reached.add(target)
                pending.append(target)
    function.blocks = [block for block in function.blocks if block in reached]


def _merge_neighbours(function: Function) -> None:
    entries = count_entries(function)
    merged = function.blocks[:1]
    for block in function.blocks[1:]:
        last = merged[-1].terminator
        if type(last) is Jump and last.targets[0] is block and entries[block] == 1:
            merged[-1].instructions[-1:] = stop_of(last) + block.instructions
        else:
            merged.append(block)
    function.blocks = merged


def give_stops_an_instruction(function: Function) -> None:
    """Adds an empty instruction where a statement would stop on a jump that falls through, and
    so never runs.
    """
    for block, following in zip(function.blocks, function.blocks[1:], strict=False):
        last = block.terminator
        if type(last) is Jump and last.targets[0] is following:
            block.instructions[-1:] = [*stop_of(last), jump(last, following)]
