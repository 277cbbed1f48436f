"""An estimate of the registers per thread that a compiler would give a kernel.

It is the most 32-bit values live at once, as an optimiser would see them, plus a fixed allowance.
`benchmarks/registers.py` compares it with `ptxas -v`.
"""

from simtdbg.ir.code import Access, Call, Compute, Function, Instruction, Load, Move
from simtdbg.ir.liveness import Liveness
from simtdbg.ir.loops import definitions, find_loops, unrolled_constants
from simtdbg.ir.operations import Pipe
from simtdbg.ir.values import Local, Operand, Register

ALWAYS_TAKEN = 8  # the stack pointer, addresses in the making, and the two that the hardware keeps
IN_FLIGHT = 4  # turns of an unrolled loop whose loads are issued ahead of their use
MOST_IN_FLIGHT = 16
SUBROUTINE = 3  # what a division or a maths function needs for itself, per word of its type
LARGEST_ARRAY = 128  # in words; a larger one stays in memory


def estimate_registers(kernel: Function) -> int:
    return ALWAYS_TAKEN + _peak(kernel, {})


def _words(register: Register) -> int:
    return register.type.size // 4


def _peak(function: Function, peaks: dict[Function, int]) -> int:
    if function in peaks:
        return peaks[function]
    peaks[function] = 0  # a recursive call saves its registers on the stack
    loops = find_loops(function)
    known = unrolled_constants(function, loops)
    free = known | _arguments(function)
    ahead = [0] * len(function.blocks)
    for loop in loops:
        if loop.test:
            body = (each for index in loop.blocks for each in function.blocks[index].instructions)
            loaded = sum(_words(result) for each in body if isinstance(each, Load) for result in each.results)
            for index in loop.blocks:
                ahead[index] = min(loaded * (IN_FLIGHT - 1), MOST_IN_FLIGHT)

    liveness = Liveness(function)
    peak = 0
    for block, extra in zip(function.blocks, ahead, strict=True):
        live = set(liveness.live_out(block)) - free
        words = sum(map(_words, live))
        for instruction in reversed(block.instructions):
            peak = max(peak, words + extra + _needs_itself(instruction, peaks))
            for register in live.intersection(instruction.results):
                live.remove(register)
                words -= _words(register)
            for operand in instruction.operands:
                if isinstance(operand, Register) and operand not in live and operand not in free:
                    live.add(operand)
                    words += _words(operand)
    peaks[function] = peak + _arrays_in_registers(function, known)
    return peaks[function]


def _needs_itself(instruction: Instruction, peaks: dict[Function, int]) -> int:
    if isinstance(instruction, Call) and isinstance(instruction.operands[0], Function):
        return _peak(instruction.operands[0], peaks)
    if isinstance(instruction, Compute) and instruction.operation.pipe is Pipe.SPECIAL:
        return SUBROUTINE * _words(instruction.results[0])
    return 0


def _arguments(function: Function) -> set[Register]:
    """A kernel's arguments stay in constant memory, unless it changes them."""
    if function.arguments is None:
        return set()
    return set(function.parameters) | {
        register
        for register, (writer, *others) in definitions(function).items()
        if not others and isinstance(writer, Load) and writer.operands[0] in function.parameters
    }


def _arrays_in_registers(function: Function, known: set[Register]) -> int:
    """The words of the objects on the stack that, once loops are unrolled, have only constant indices."""
    objects: dict[Operand, Local] = {local: local for local in function.locals if local.pieces is None}
    in_memory = set()
    for instruction in function.instructions():
        if isinstance(instruction, Access | Compute | Move) and instruction.operands[0] in objects:
            local = objects[instruction.operands[0]]
            if any(isinstance(index, Register) and index not in known for index in instruction.operands[1:2]):
                in_memory.add(local)
            if not isinstance(instruction, Access):
                objects[instruction.results[0]] = local
    accessed = {objects.get(each.operands[0]) for each in function.instructions() if isinstance(each, Access)}
    sizes = [-(-local.data_type.size // 4) for local in accessed - in_memory if local]
    return sum(size for size in sizes if size <= LARGEST_ARRAY)
