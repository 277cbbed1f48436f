"""Turns a load through a selected address into a selection between two loads.

`std::max(a, b)` returns a reference, so one side takes `&a`, the other `&b`, and a load follows. Taking their
addresses would keep both variables in memory.
"""

from collections import defaultdict

from simtdbg.ir.code import Block, Function, Jump, Load, Move
from simtdbg.ir.values import Local, Operand
from simtdbg.passes.editing import duplicate


def load_before_selecting(function: Function) -> bool:
    sources: dict[Block, list[Block]] = defaultdict(list)
    for block in function.blocks:
        for target in block.terminator.targets:
            sources[target].append(block)
    changed = False
    for block, sides in sources.items():
        load = block.instructions[0]
        if type(load) is not Load or load.scale or load.statement or block is function.blocks[0]:
            continue
        # Each lane still makes its one access. One to other memory must also stay one instruction.
        others = [side for side in sides if not _selects_local(side, load.operands[0])]
        if len(others) < min(2, len(sides)) and all(type(side.terminator) is Jump for side in sides):
            del block.instructions[0]
            for side in sides:
                side.instructions.insert(-1, duplicate(load))
            changed = True
    return changed


def _selects_local(side: Block, address: Operand) -> bool:
    match side.instructions:
        case [*_, Move(results=[result], operands=[Local()]), _]:
            return result is address
    return False
