"""Finds the arguments that a kernel may write through, by following its pointers back to them.

The race checker can then ignore reads of all other arrays.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from simtdbg.ir.analysis.counted_loops import definitions
from simtdbg.ir.code import (
    AsyncCopy,
    Atomic,
    Call,
    Compute,
    Function,
    Instruction,
    Intrinsic,
    Load,
    Move,
    Return,
    Store,
)
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.values import Constant, Operand, Register

# What a register can come from: an operand, the argument at an offset, a function's results, or anywhere.
Source = Operand | int | tuple[Function] | None


def _sources(kernel: Function, instruction: Instruction) -> Sequence[Source]:
    """Returns what an instruction's 64-bit results may be made from."""
    match instruction:
        case Move():
            return instruction.operands
        case Compute(operation=operation):
            return instruction.operands if operation.keeps_pointer else ()
        case Load(operands=[base, *_], scale=0) if base is kernel.parameters[0]:
            return [instruction.offset + 8 * number for number in range(len(instruction.results))]
        case Call(operands=[Function() as callee, *_]):
            return [(callee,)]
    return [None]


def _flows(kernel: Function, function: Function) -> Iterator[tuple[Source, Sequence[Source]]]:
    """Yields each receiver of a 64-bit value in a function, with the value's sources."""
    for instruction in function.instructions():
        for result in instruction.results:
            if result.type.size == 8 and not result.type.is_float:
                yield result, _sources(kernel, instruction)
        if isinstance(instruction, Return):
            yield (function,), instruction.operands
        elif isinstance(instruction, Call) and isinstance(callee := instruction.operands[0], Function):
            for parameter, argument in zip(callee.parameters, instruction.operands[1:], strict=False):
                yield parameter, [argument]


def _written_through(instruction: Instruction) -> Sequence[Source]:
    """Returns the pointers that an instruction writes through."""
    if isinstance(instruction, Call):
        return () if isinstance(instruction.operands[0], Function) else [None]
    fills = isinstance(instruction, Intrinsic) and instruction.builtin in (Builtin.COPY, Builtin.FILL)
    return instruction.operands[:1] if fills or isinstance(instruction, Store | Atomic | AsyncCopy) else ()


def _may_be_pointer(source: Source) -> bool:
    return source.type.size == 8 if isinstance(source, Register) else not isinstance(source, Constant)


def _based_on_pointers(sources: dict[Source, list[Source]]) -> set[Source]:
    """Returns the receivers that something other than plain numbers flows to."""
    receivers: dict[Source, list[Source]] = defaultdict(list)
    for receiver, given in sources.items():
        for source in given:
            receivers[source].append(receiver)
    pending: list[Source] = [each for each in receivers if each not in sources and _may_be_pointer(each)]
    found = set(pending)
    while pending:
        fresh = set(receivers[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found


def _arguments_in_addresses(kernel: Function) -> Iterator[Source]:
    """Yields the arguments that enter a store's address as numbers, as `in` does in `out[in - out]`."""
    writers: dict[Operand, list[Instruction]] = dict(definitions(kernel).items())
    pending = [
        operand
        for each in kernel.steps()
        if isinstance(each, Store | Atomic)
        for operand in each.operands[:2]
    ]
    seen = set(pending)
    while pending:
        for writer in writers.get(pending.pop(), ()):
            if isinstance(writer, Move | Compute):
                pending += [each for each in writer.operands if each not in seen]
                seen.update(writer.operands)
            elif isinstance(writer, Load) and writer.type.size == 8:
                yield from (each for each in _sources(kernel, writer) if each is not None)


def targets_of(kernel: Function, functions: Sequence[Function]) -> list[int] | None:
    """Returns the offsets of those arguments, or None if they cannot be told.

    `functions` are the kernel and all that it calls.
    """
    sources: dict[Source, list[Source]] = defaultdict(list)
    for function in functions:
        for receiver, given in _flows(kernel, function):
            sources[receiver] += given
    instructions = (instruction for function in functions for instruction in function.instructions())
    pending = [source for instruction in instructions for source in _written_through(instruction)]
    if not _based_on_pointers(sources).issuperset(each for each in pending if each in sources):
        return None  # a pointer is put together from numbers
    found = dict.fromkeys(_arguments_in_addresses(kernel))
    while pending:
        if (source := pending.pop()) not in found:
            found[source] = None
            pending += sources[source] if isinstance(source, Register | tuple) else ()
    assert kernel.arguments
    places = range(kernel.arguments.size - 7)
    return None if None in found else [each for each in found if type(each) is int and each in places]
