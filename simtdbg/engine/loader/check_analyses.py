"""Static analyses that decide which instructions need an attached check."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from simtdbg.ir import code as ir
from simtdbg.ir.datatypes import PointerType
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register, Static

Writers = dict[Operand, list[ir.Instruction]]  # the instructions that give each register a value
_TAKES_SIZE = re.compile(r"alloc|mem(cpy|set|move)|operator new|array_length|vector", re.IGNORECASE)
_CUDA_ATOMIC = re.compile(r"atomic[A-Z]")


def escaping_locals(function: ir.Function) -> list[Local]:
    """Returns the locals of inner scopes whose address may be kept, and so be used after the scope."""
    ending: dict[Local, None] = {}
    escaping: set[Operand] = set()
    for instruction in function.instructions():
        if isinstance(instruction, ir.EndLifetime) and isinstance(local := instruction.operands[0], Local):
            ending[local] = None
        elif isinstance(instruction, ir.Compute | ir.Move | ir.Call | ir.Access):
            escaping.update(instruction.operands[isinstance(instruction, ir.Access) :])
    return [local for local in ending if local in escaping]


def after_last_barrier(function: ir.Function) -> list[ir.Instruction]:
    """Returns the instructions from which the function can return without passing one of its own barriers."""
    sources: dict[ir.Block, list[ir.Block]] = defaultdict(list)
    for block in function.blocks:
        for target in block.terminator.targets:
            sources[target].append(block)
    found: list[ir.Instruction] = []
    pending = [block for block in function.blocks if isinstance(block.terminator, ir.Return)]
    seen = set(pending)
    while pending:
        block = pending.pop()
        tail = list(takewhile(lambda each: not ir.is_barrier(each), reversed(block.instructions)))
        found += tail
        if len(tail) == len(block.instructions):
            pending += [each for each in sources[block] if each not in seen]
            seen.update(sources[block])
    return found


def is_cuda_atomic(function: ir.Function, atomic: ir.Atomic) -> bool:
    """Returns whether an update is of the `atomicAdd` family. Unlike `cuda::atomic`, those refuse a local."""
    names = [each.function for each in atomic.origin.chain()] if atomic.origin else [function.name]
    is_ptx = not atomic.origin and not function.library
    return function.side is ir.Side.DEVICE and (is_ptx or any(map(_CUDA_ATOMIC.match, names)))


def _indexes_and_sizes(function: ir.Function) -> Iterator[tuple[Operand, bool, bool]]:
    """Yields each address, index and size, whether it is a size, and whether its user widens it."""
    for instruction in function.steps():
        operands = instruction.operands
        if isinstance(instruction, ir.Access):
            yield operands[0], False, False
            if instruction.scale:
                yield operands[1], False, instruction.index_type is Scalar.U32
        elif isinstance(instruction, ir.Intrinsic) and instruction.builtin in (
            Builtin.ALLOCATE,
            Builtin.COPY,
            Builtin.FILL,
        ):
            yield operands[-1], True, False
        elif isinstance(instruction, ir.Call) and isinstance(callee := operands[0], ir.Function):
            if callee.library and _TAKES_SIZE.search(callee.name):
                yield from ((operand, True, False) for operand in operands[1:])


def _may_be_negative(compute: ir.Compute) -> bool:
    """Returns whether an operand of an unsigned operation may have been converted from a negative `int`."""
    return any(
        each.bits >> 31 if isinstance(each, Constant) else each.type.is_signed for each in compute.operands
    )


def widened_unsigned(function: ir.Function, writers: Writers) -> set[ir.Instruction]:
    """Returns the unsigned 32-bit operations whose result is widened, and becomes an index or a size.

    A sum that wraps may be adding a negative number, and a difference may be undone by a later sum. So those
    count only where they are a size as they stand.
    """
    found: set[ir.Instruction] = set()
    pending, seen = list(_indexes_and_sizes(function)), set()
    while pending:
        operand, is_size, widened = state = pending.pop()
        if state in seen or len(writers.get(operand, ())) != 1 or (operand.type.size == 4 and not widened):
            continue
        seen.add(state)
        (writer,) = writers[operand]
        if isinstance(writer, ir.Move):
            pending.append((writer.operands[0], is_size, widened))
        elif isinstance(writer, ir.Compute) and not writer.operation.type.is_float:
            operation = writer.operation
            if operation.converts_to and operation.result.size == 8 and operation.type is Scalar.U32:
                pending.append((writer.operands[0], is_size, True))
            elif operation.name in ("add", "sub", "mul", "shl", "shl_wrap"):
                scales = operation.name not in ("add", "sub")
                if operation.type is Scalar.U32 and (scales or (is_size and not _may_be_negative(writer))):
                    found.add(writer)
                terms = writer.operands[:1] if operation.name.startswith("shl") else writer.operands
                pending += [(each, is_size and not widened, widened) for each in terms]
    return found


class Roots:
    """Finds the pointer parameter or the static array that an address is based on."""

    def __init__(self, function: ir.Function, writers: Writers) -> None:
        self._function = function
        self._writers = writers
        self.parameters: dict[Operand, Local] = {
            local.pieces[0].register: local
            for local in function.locals
            if local.parameter and isinstance(local.data_type, PointerType) and local.pieces
        }

    def of(self, access: ir.Access) -> Register | Static | None:
        """Returns the root of an access, or None unless it has just one."""
        roots: set[Register | Static] = set()
        pending, seen = [access.operands[0]], set()
        while pending:
            if (operand := pending.pop()) in seen:
                continue
            seen.add(operand)
            if isinstance(operand, Static) or (isinstance(operand, Register) and operand in self.parameters):
                roots.add(operand)
            elif not self._writers.get(operand):
                return None
            for writer in self._writers.get(operand, ()):
                if operand in self.parameters and self._receives_argument(writer):
                    continue
                is_sum = isinstance(writer, ir.Compute) and writer.operation.name in ("add", "sub")
                if not is_sum and not isinstance(writer, ir.Move):
                    return None
                pending.append(writer.operands[0])
        return roots.pop() if len(roots) == 1 else None

    def _receives_argument(self, writer: ir.Instruction) -> bool:
        source = writer.operands[0] if isinstance(writer, ir.Load | ir.Move) else None
        return source in self._function.parameters and source not in self.parameters
