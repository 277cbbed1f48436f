"""Finds where a loop lacks a barrier, for a race whose two lines have one between them already."""

from typing import NamedTuple

from simtdbg.engine import Machine
from simtdbg.ir.analysis.control_flow import ControlFlow
from simtdbg.ir.code import Block, Call, Function, Instruction, is_barrier, reachable


class MissingBarrier(NamedTuple):
    """The lines of the barrier that a loop has, and of the statement that a second one must follow."""

    present: int
    after: int


def _synchronises(instruction: Instruction) -> bool:
    """Returns whether an instruction is a barrier, or a call to a function that has one."""
    callee = instruction.operands[0] if isinstance(instruction, Call) else None
    functions = (
        [each for each in reachable(callee) if isinstance(each, Function)]
        if isinstance(callee, Function)
        else []
    )
    return is_barrier(instruction) or any(is_barrier(step) for each in functions for step in each.steps())


def _follow(function: Function, start: Instruction) -> tuple[set[Instruction], list[Instruction]]:
    """Returns what can run after an instruction before any barrier does, and the barriers that end that."""
    block = next(each for each in function.blocks if start in each.instructions)
    pending = [block.instructions[block.instructions.index(start) + 1 :]]
    seen: set[Block] = set()
    reached: set[Instruction] = set()
    barriers = []
    while pending:
        run = pending.pop()
        barrier = next(filter(_synchronises, run), None)
        reached.update(run[: run.index(barrier)] if barrier else run)
        if barrier:
            barriers.append(barrier)
        else:
            targets = [each for each in getattr(run[-1], "targets", ()) if each not in seen]
            seen.update(targets)
            pending += [each.instructions for each in targets]
    return reached, barriers


def _last_line(function: Function, access: Instruction, blocks: frozenset[Block]) -> int:
    """Returns the last line of an access's statement, or of the inner loops and branches that it is in."""
    flow = ControlFlow(function)
    home = next(each for each in blocks if access in each.instructions)
    latch = max(blocks, key=flow.position.__getitem__)
    inner = [loop.blocks for loop in flow.loops if home in loop.blocks and loop.blocks < blocks]
    if not inner and flow.dominators.dominates(home, latch):
        return access.span.line
    lines = (step.span for block in blocks for step in block.steps if step.span.file is access.span.file)
    return max(span.line for span in lines)


def missing_barrier(machine: Machine, one_site: int, other_site: int) -> MissingBarrier | None:
    """Returns the missing barrier if two accesses can meet only from one iteration of a loop to the next."""
    places = [machine.linker.places.get(site) for site in (one_site, other_site)]
    if not places[0] or not places[1] or places[0].function is not places[1].function:
        return None
    function = places[0].function
    first, last = (machine.linker.places[site].instruction for site in sorted((one_site, other_site)))
    homes = {block for block in function.blocks if first in block.instructions or last in block.instructions}
    loops = [loop.blocks for loop in ControlFlow(function).loops if homes <= loop.blocks]
    forwards, barriers = _follow(function, first)
    if not loops or not barriers or last in forwards or first not in _follow(function, last)[0]:
        return None
    return MissingBarrier(barriers[0].span.line, _last_line(function, last, min(loops, key=len)))
