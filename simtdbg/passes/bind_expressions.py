"""Binds a debugger's expression to the variables of the stopped function."""

from simtdbg.ir.code import (
    Block,
    Branch,
    Check,
    Compute,
    Instruction,
    Intrinsic,
    Load,
    Move,
    Return,
    Store,
    Undefine,
)
from simtdbg.ir.expressions import CompiledExpression
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Local, Operand, Register
from simtdbg.passes.editing import ZERO, jump


def bind_locals(compiled: CompiledExpression) -> None:
    """Passes each local that the expression mentions: by address if it is in memory, and as a copy if it is
    in registers.
    """
    function = compiled.function
    instructions = list(function.instructions())
    mentioned = [operand for each in instructions for operand in each.operands if isinstance(operand, Local)]
    first, last = instructions[0], instructions[-1]
    prologue: list[Instruction] = []
    stand_ins: dict[Operand, Operand] = {}
    for local in dict.fromkeys(each for each in mentioned if each not in function.locals):
        if local.pieces is None:
            stand_ins[local] = _add_parameter(compiled, local, Register(POINTER))
            continue
        stand_ins[local] = copy = Local("", local.data_type, local.alignment, local.span)
        function.locals.append(copy)
        # A member without a register must not show what an earlier expression left on the stack.
        prologue.append(Undefine(span=first.span, scope=first.scope, operands=[copy]))
        written = isinstance(last, Return) and _may_write(instructions, local)
        for piece in local.pieces:
            value = _add_parameter(compiled, piece.register, Register(piece.register.type))
            store = Store(span=first.span, scope=first.scope, type=piece.stored_as, offset=piece.offset)
            store.operands = [copy, ZERO, value]
            prologue.append(store)
            if written:
                load = Load(span=last.span, scope=last.scope, type=piece.stored_as, offset=piece.offset)
                load.results, load.operands = [Register(value.type)], [copy, ZERO]
                function.blocks[-1].instructions.insert(-1, load)
                last.operands += load.results
                function.results.append(value.type)
                compiled.updates.append(piece.register)
    for instruction in instructions:
        instruction.operands = [stand_ins.get(operand, operand) for operand in instruction.operands]
    function.blocks.insert(0, Block([*prologue, jump(first, function.blocks[0])]))


def _add_parameter(compiled: CompiledExpression, argument: Register | Local, parameter: Register) -> Register:
    compiled.arguments.append(argument)
    compiled.function.parameters.append(parameter)
    return parameter


def _may_write(instructions: list[Instruction], local: Local) -> bool:
    addresses: set[Operand] = {local}
    count = 0
    while count < len(addresses):
        count = len(addresses)
        for instruction in instructions:
            if isinstance(instruction, Move | Compute) and not addresses.isdisjoint(instruction.operands):
                addresses.update(instruction.results)
    for instruction in instructions:
        is_copy = isinstance(instruction, Intrinsic) and instruction.builtin is Builtin.COPY
        if not isinstance(instruction, Move | Compute | Load | Branch | Return | Check):
            if not addresses.isdisjoint(instruction.operands[:1] if is_copy else instruction.operands):
                return True
    return False
