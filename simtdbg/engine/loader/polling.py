"""Tells the reads that poll a flag from those that fetch data, by what is done with their values.

A volatile store does not race with the first kind, and races with the second as any store does.
"""

from collections import defaultdict
from functools import cached_property

from simtdbg.ir.analysis.control_flow import ControlFlow
from simtdbg.ir.code import (
    Access,
    Block,
    Branch,
    Call,
    Compute,
    Function,
    Instruction,
    Intrinsic,
    Load,
    Move,
    Return,
    Store,
    Switch,
)
from simtdbg.ir.values import Constant, Operand


def _keeps_in_variable(instruction: Instruction) -> bool:
    """Returns whether an instruction is a plain store to one fixed place, such as a block's shared flag."""
    return isinstance(instruction, Store) and not instruction.strong and not instruction.scale


def _tests_a_state(instruction: Instruction) -> bool:
    """Returns whether a branch asks for a certain value, unlike those that choose a minimum or a maximum."""
    return isinstance(instruction, Switch) or (
        isinstance(instruction, Branch)
        and (
            instruction.comparison.name in ("eq", "ne")
            or any(isinstance(each, Constant) for each in instruction.operands)
        )
    )


class Polling:
    """Answers for the accesses of one function. It does no work until it is asked."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def polls(self, read: Access) -> bool:
        """Returns whether a read's value keeps its loop going, is only tested, or is left to the caller."""
        uses = self._uses_of(read)
        tests = [each for each in uses if isinstance(each, Branch | Switch)]
        loops = [blocks for blocks in self._loops if self._blocks[read] in blocks]
        for test in tests:
            block = self._blocks[test]
            if any(
                block in loop and (_tests_a_state(test) or not loop.issuperset(block.terminator.targets))
                for loop in loops
            ):
                return True
        is_data = any(isinstance(each, Access) and not self._is_read_back(each) for each in uses)
        is_returned = any(isinstance(each, Return) for each in uses)
        return not is_data and (bool(tests) or is_returned)

    def _uses_of(self, read: Access) -> set[Instruction]:
        """Returns the instructions that the value, or anything computed from it, reaches."""
        found: set[Instruction] = set()
        pending: list[Operand] = list(read.results)
        while pending:
            for user in self._users[pending.pop()]:
                if user not in found:
                    found.add(user)
                    if isinstance(user, Move | Compute | Intrinsic | Call):
                        pending += user.results
                    elif _keeps_in_variable(user):
                        pending += self._loaded_from[user.operands[0]]
        return found

    def _is_read_back(self, access: Access) -> bool:
        return _keeps_in_variable(access) and bool(self._loaded_from[access.operands[0]])

    @cached_property
    def _blocks(self) -> dict[Instruction, Block]:
        return {each: block for block in self._function.blocks for each in block.steps}

    @cached_property
    def _loops(self) -> list[frozenset[Block]]:
        return [loop.blocks for loop in ControlFlow(self._function).loops]

    @cached_property
    def _users(self) -> defaultdict[Operand, list[Instruction]]:
        users = defaultdict(list)
        for instruction in self._blocks:
            for operand in instruction.operands:
                users[operand].append(instruction)
        return users

    @cached_property
    def _loaded_from(self) -> defaultdict[Operand, list[Operand]]:
        values: defaultdict[Operand, list[Operand]] = defaultdict(list)
        for each in self._blocks:
            if isinstance(each, Load) and not each.strong and not each.scale:
                values[each.operands[0]] += each.results
        return values
