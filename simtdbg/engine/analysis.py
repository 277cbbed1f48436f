"""What the checkers need to know about a function's use of its registers."""

from collections.abc import Iterable

from simtdbg.ir.code import Atomic, Branch, Compute, Function, Instruction, Move
from simtdbg.ir.intrinsics import COMPARE_AND_SWAP
from simtdbg.ir.operations import COMPARISONS
from simtdbg.ir.values import Operand, Register

_ARITHMETIC = {
    "add",
    "sub",
    "mul",
    "div",
    "rem",
    "neg",
    "min",
    "max",
    "fma",
    "to_f32",
    "to_f64",
    *COMPARISONS,
}


def _sources(wanted: Iterable[Operand], links: Iterable[Instruction]) -> set[Register]:
    """The wanted registers, and all from which these instructions make them."""
    inputs: dict[Operand, list[Operand]] = {}
    for link in links:
        inputs.setdefault(link.results[0], []).extend(link.operands)
    found: set[Register] = set()
    pending = list(wanted)
    while pending:
        operand = pending.pop()
        if isinstance(operand, Register) and operand not in found:
            found.add(operand)
            pending += inputs.get(operand, [])
    return found


def swap_seeds(function: Function) -> set[Register]:
    """The registers whose value is copied into what a compare-and-swap expects."""
    instructions = list(function.instructions())
    swaps = [each for each in instructions if isinstance(each, Atomic) and each.name == COMPARE_AND_SWAP]
    moves = (each for each in instructions if isinstance(each, Move))
    return _sources([swap.operands[3] for swap in swaps], moves) if swaps else set()


def bystanders(function: Function) -> set[Register]:
    """Variables that the function's loops compute, and on which nothing else in those loops depends."""
    position = {block: number for number, block in enumerate(function.blocks)}
    looping: list[Instruction] = []
    head = len(function.blocks)  # of the outermost loop that is open, walking backwards
    for number, block in reversed(list(enumerate(function.blocks))):
        head = min(head, *(position[target] for target in block.terminator.targets), number + 1)
        if head <= number:
            looping += block.instructions
    pure = [each for each in looping if isinstance(each, Compute | Move)]
    effects = (each for each in looping if not isinstance(each, Compute | Move))
    deciding = _sources((operand for each in effects for operand in each.operands), pure)
    return {each.results[0] for each in pure if each.results[0].name} - deciding


def numbers(function: Function) -> set[Register]:
    """The registers that are computed with, and never copied, masked or cut down."""
    computed: set[Operand] = set()
    other: set[Operand] = set()
    for instruction in function.instructions():
        name = instruction.operation.name if isinstance(instruction, Compute) else None
        is_arithmetic = isinstance(instruction, Branch) or name in _ARITHMETIC
        (computed if is_arithmetic else other).update(instruction.operands)
    return {operand for operand in computed - other if isinstance(operand, Register)}
