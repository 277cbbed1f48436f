"""Checks that a function obeys the rules of the IR. A failure is a bug in simtdbg, not in the program."""

from collections.abc import Sequence

from simtdbg.ir.analysis.block_order import order_fault
from simtdbg.ir.analysis.control_flow import ControlFlow
from simtdbg.ir.analysis.liveness import Liveness
from simtdbg.ir.code import (
    Access,
    AsyncCopy,
    Atomic,
    Branch,
    Call,
    Check,
    CheckIndex,
    CheckOverflow,
    CheckRule,
    Compute,
    EndLifetime,
    Fence,
    Function,
    Instruction,
    Intrinsic,
    Jump,
    Load,
    Move,
    Return,
    Side,
    StartLifetime,
    Store,
    Switch,
    Terminator,
    Undefine,
)
from simtdbg.ir.intrinsics import COMPARE_AND_SWAP, EXCHANGE, LOAD_ORDERS, STORE_ORDERS, MemoryOrder
from simtdbg.ir.operations import OPERATIONS, Mode
from simtdbg.ir.scalars import POINTER, Scalar
from simtdbg.ir.values import Constant, Local, Operand


class InvalidCodeError(Exception):
    pass


def verify(function: Function) -> None:
    if not function.blocks:
        raise InvalidCodeError(f"{function.name} has no blocks")
    blocks = set(function.blocks)
    in_memory = {local for local in function.locals if local.pieces is None}
    for block in function.blocks:
        if not block.instructions:
            raise InvalidCodeError(f"{function.name} has an empty block")
        for instruction in block.instructions:
            if isinstance(instruction, Terminator) != (instruction is block.instructions[-1]):
                fault: str | None = "the last instruction of a block, and only it, must terminate it"
            elif isinstance(instruction, Terminator) and not blocks.issuperset(instruction.targets):
                fault = "a target is not a block of the function"
            elif isinstance(instruction, Return) and block is not function.blocks[-1]:
                fault = "a return must be the function's last instruction"
            elif any(isinstance(each, Local) and each not in in_memory for each in instruction.operands):
                fault = "a local is not in the function's memory"
            else:
                fault = _value_fault(instruction) or _shape_fault(instruction, function)
            if fault:
                where = f"{instruction.span}: {type(instruction).__name__} in {function.name}"
                raise InvalidCodeError(f"{where}: {fault}")
    if function.inlinable and not function.library:
        raise InvalidCodeError(f"{function.name} would lose its stops if it were inlined")
    if function.prepared and function.side is Side.DEVICE and (fault := order_fault(ControlFlow(function))):
        raise InvalidCodeError(f"lanes would not reconverge in {function.name}: {fault}")
    if function.prepared and set(Liveness(function).live_in(function.blocks[0])) - set(function.parameters):
        raise InvalidCodeError(f"{function.name} may read a register that was neither written nor undefined")


def _value_fault(instruction: Instruction) -> str | None:
    for value in (*instruction.results, *instruction.operands):
        if value.type.size < 4:
            return f"a value has the memory type {value.type}"
        if isinstance(value, Constant) and not 0 <= value.bits < 1 << value.type.bits:
            return f"{value.bits} is not the bits of a {value.type}"
    return None


def _shape_fault(instruction: Instruction, function: Function) -> str | None:
    results = [result.type for result in instruction.results]
    match instruction:
        case Move():
            return _mismatch(instruction, results, results[:1] or [POINTER])
        case Compute(operation=operation):
            return _mode_fault(instruction, function.side) or _mismatch(
                instruction, operation.operands, [operation.result]
            )
        case Check():
            return _check_fault(instruction)
        case Fence(order=MemoryOrder.PLAIN | MemoryOrder.RELAXED):
            return "must acquire or release"
        case Fence():
            return _mismatch(instruction, [], [])
        case AsyncCopy(size=1 | 2 | 4 | 8 | 16):
            return _mismatch(instruction, [POINTER, POINTER, Scalar.U32], [])
        case AsyncCopy(size=size):
            return f"{size} bytes are no access"
        case Undefine(operands=[]) | Undefine(operands=[Local()], results=[]):
            return None
        case Undefine():
            return "takes one local, or only results"
        case Access():
            return _access_fault(instruction)
        case Intrinsic(builtin=builtin):
            pairs = zip(builtin.operands, instruction.operands, strict=False)
            own = next((operand.type for wanted, operand in pairs if wanted is None), POINTER)
            return _mismatch(
                instruction, *([t or own for t in ts] for ts in (builtin.operands, builtin.results))
            )
        case Call():  # after a cast it need not match its callee, which the engine reports
            return _differs("callee", instruction.operands[:1], [POINTER])
        case Return():
            return _target_fault(instruction, 0) or _mismatch(instruction, function.results, [])
        case Jump():
            return _target_fault(instruction, 1) or _mismatch(instruction, [], [])
        case Branch(comparison=comparison) if comparison.compares:
            return _target_fault(instruction, 2) or _mismatch(instruction, comparison.operands, [])
        case Branch():
            return "needs a comparison"
        case Switch(operands=[_], results=[]):
            return _target_fault(instruction, len(instruction.cases) + 1)
        case Switch():
            return "takes one operand"
    return None


def _mode_fault(compute: Compute, side: Side) -> str | None:
    operation = compute.operation
    if extra := compute.mode & ~operation.modes:
        return f"{operation} has no mode {extra.name}"
    if (Mode.DEVICE_NAN in compute.mode) != (Mode.DEVICE_NAN in operation.modes and side is Side.DEVICE):
        return "float arithmetic has the device's NaN on the device, and only there"
    return None


def _check_fault(check: Check) -> str | None:
    match check:
        case _ if check.statement:
            return "a check takes no step, so it cannot be a place to stop"
        case CheckIndex(index_type=index_type) if not index_type.is_float:
            return _mismatch(check, [index_type], [])
        case CheckOverflow(operation=operation) if Mode.NO_SIGNED_WRAP in operation.modes:
            return _mismatch(check, operation.operands, [])
        case CheckRule(operands=[_, _], results=[]):
            return None
        case StartLifetime(operands=[Local()], results=[]) | EndLifetime(operands=[Local()], results=[]):
            return None
    return "it cannot be applied to these operands"


def _access_fault(access: Access) -> str | None:
    value = access.type.in_register
    address = [
        POINTER,
        access.index_type if access.scale or len(access.operands) < 2 else access.operands[1].type,
    ]
    count = len(access.operands) - 2 if isinstance(access, Store) else len(access.results)
    if count * access.type.size not in (1, 2, 4, 8, 16):
        return f"{count} values of {access.type} are no access"
    values = [value] * count
    if isinstance(access, Atomic):
        update = OPERATIONS.get((access.name, value))
        if access.name not in (EXCHANGE, COMPARE_AND_SWAP) and not (update and update.atomic):
            return f"no atomic update of a {access.type} is named {access.name}"
        if access.order is MemoryOrder.PLAIN:
            return "an atomic update needs an order"
        expected = [value] if access.name == COMPARE_AND_SWAP else []
        return _mismatch(access, address + values + expected, expected or values)
    if access.order and access.order not in (LOAD_ORDERS if isinstance(access, Load) else STORE_ORDERS):
        return f"it cannot have the order {access.order.name}"
    return (
        _mismatch(access, address + values, [])
        if isinstance(access, Store)
        else _mismatch(access, address, values)
    )


def _target_fault(terminator: Terminator, count: int) -> str | None:
    return None if len(terminator.targets) == count else f"has {len(terminator.targets)} targets, not {count}"


def _mismatch(instruction: Instruction, operands: Sequence[Scalar], results: Sequence[Scalar]) -> str | None:
    return _differs("operands", instruction.operands, operands) or _differs(
        "results", instruction.results, results
    )


def _differs(role: str, values: Sequence[Operand], wanted: Sequence[Scalar]) -> str | None:
    """Describes how operands differ from those wanted.

    Only widths must agree, since an instruction's type says how bits are read.
    """
    if [value.type.size for value in values] == [scalar.size for scalar in wanted]:
        return None
    found = ", ".join(str(value.type) for value in values)
    return f"its {role} are ({found}), not ({', '.join(map(str, wanted))})"
