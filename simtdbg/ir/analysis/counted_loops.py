"""Finds counted loops, and the registers that become constants when a compiler unrolls them."""

from collections import defaultdict
from dataclasses import dataclass

from simtdbg.ir.analysis.control_flow import ControlFlow
from simtdbg.ir.code import (
    Branch,
    Compute,
    Function,
    Instruction,
    Move,
    Switch,
    Terminator,
    Undefine,
    is_barrier,
)
from simtdbg.ir.values import Operand, Register


@dataclass(frozen=True, eq=False)
class CountedLoop:
    blocks: range  # by their place in the function
    test: Branch | None  # its one way out, if that compares a counter with something the loop leaves alone
    counter: Register | None
    straight: bool  # it has no barrier, and no branch but its test


def definitions(function: Function) -> dict[Register, list[Instruction]]:
    """Returns the instructions that give each register a value."""
    found = defaultdict(list)
    for instruction in function.instructions():
        if not isinstance(instruction, Undefine):
            for register in instruction.results:
                found[register].append(instruction)
    return dict(found)


def counted_loops(function: Function) -> list[CountedLoop]:
    """Returns the loops, outer ones before those inside them."""
    flow = ControlFlow(function)
    place, loops = flow.position, []
    for outermost in {loop.header: loop for loop in reversed(flow.loops)}.values():
        blocks = flow.extent(outermost)
        body = [instruction for index in blocks for instruction in function.blocks[index].steps]
        exits = [
            instruction
            for instruction in body
            if isinstance(instruction, Terminator)
            and any(place[to] not in blocks for to in instruction.targets)
        ]
        test = exits[0] if len(exits) == 1 and isinstance(exits[0], Branch) else None
        counter = _counter(test, body) if test else None
        straight = all(
            each is test or not (isinstance(each, Branch | Switch) or is_barrier(each)) for each in body
        )
        loops.append(CountedLoop(blocks, test if counter else None, counter, straight))
    return loops[::-1]


def _counter(test: Branch, body: list[Instruction]) -> Register | None:
    """Returns the induction variable that `test` depends on, if there is just one and only arithmetic changes
    it.
    """
    writers = defaultdict(list)
    fresh: set[Operand] = set()
    carried: set[Operand] = set()
    for instruction in body:
        carried.update(operand for operand in instruction.operands if operand not in fresh)
        fresh.update(instruction.results)
        for register in instruction.results:
            writers[register].append(instruction)
    inputs = list(dict.fromkeys(test.operands))
    for operand in inputs:
        for writer in writers.get(operand, ()) if isinstance(operand, Register) else ():
            if isinstance(writer, Move | Compute):
                inputs += [source for source in writer.operands if source not in inputs]
            elif operand in carried or writer.operands[1:]:  # `blockDim.x` is read anew, but never changes
                return None
    counters = [each for each in inputs if isinstance(each, Register) and each in carried and each in writers]
    return counters[0] if len(counters) == 1 and len(writers[counters[0]]) == 1 else None


def unrolled_constants(function: Function, loops: list[CountedLoop]) -> set[Register]:
    """Returns the counters of loops with constant bounds, and all that is computed from those and constants
    alone.
    """
    writers = definitions(function)
    counted = defaultdict(list)
    for loop in loops:
        if loop.test:
            counted[loop.counter].append(loop.test)
    known = {
        register
        for register, instructions in writers.items()
        if (len(instructions) == 1 or register in counted)
        and register not in function.parameters
        and all(isinstance(instruction, Move | Compute) for instruction in instructions)
    }
    dependents = defaultdict(list)
    for register in known:
        for instruction in (*writers[register], *counted.get(register, ())):
            for operand in instruction.operands:
                if isinstance(operand, Register):
                    dependents[operand].append(register)
    unknown = [register for register in dependents if register not in known]
    for register in unknown:
        lost = known.intersection(dependents.get(register, ()))
        known -= lost
        unknown += lost
    return known
