"""What the checkers need to know about a function's use of its registers."""

from collections.abc import Iterable

from simtdbg.ir.code import Atomic, Compute, Function, Instruction, Move
from simtdbg.ir.intrinsics import COMPARE_AND_SWAP
from simtdbg.ir.values import Operand, Register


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
