"""Copy and constant propagation, and address folding, in one forward pass.

It only redirects operands, and `dead_code` then removes what is no longer needed. It never looks into a
variable, and never reads one after a statement has begun in place of a read before: the debugger may have set
it.
"""

from collections import Counter

from simtdbg.ir.code import (
    Access,
    Branch,
    CheckIndex,
    Compute,
    Function,
    Instruction,
    Move,
    RuntimeCall,
    Switch,
)
from simtdbg.ir.operations import Mode, Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Operand, Register
from simtdbg.passes import folding
from simtdbg.passes.editing import ZERO, count_entries, jump, move

_MAX_DISPLACEMENT = 1 << 30  # so that an index times a scale cannot overflow


def propagate(function: Function) -> None:
    _Propagation(function).run()


class _Propagation:
    def __init__(self, function: Function) -> None:
        self._function = function
        writes = Counter(result for instruction in function.instructions() for result in instruction.results)
        writes.update(function.parameters)
        # Temporaries that are written once. They hold the same value wherever they can be read.
        self._fixed = {register for register, count in writes.items() if count == 1 and not register.name}
        self._always: dict[Register, Instruction] = {}  # writers of those, from fixed operands alone
        self._latest: dict[Register, tuple[int, Instruction]] = {}
        # Times are counts of instructions. A path is a run of blocks that can only be entered at its start.
        self._now = self._path_start = self._statement_start = 0

    def run(self) -> None:
        entries = count_entries(self._function)
        previous_targets: list[object] = []
        for block in self._function.blocks:
            if entries[block] != 1 or block not in previous_targets:
                self._path_start = self._now + 1
            for index, instruction in enumerate(block.instructions):
                self._now += 1
                if instruction.statement is not None:
                    self._statement_start = self._now
                improved = self._improve(instruction)
                improved.statement = instruction.statement
                block.instructions[index] = improved
                self._record(improved)
            previous_targets = list(block.terminator.targets)

    def _record(self, instruction: Instruction) -> None:
        fixed = self._fixed
        for result in instruction.results:
            self._latest[result] = (self._now, instruction)
            if result in fixed and all(
                type(each) is not Register or each in fixed for each in instruction.operands
            ):
                self._always[result] = instruction

    def _writer(self, value: Operand) -> Instruction | None:
        """Returns the instruction that made a temporary's value, if its operands still are what they were
        then.
        """
        if type(value) is not Register or value.name:
            return None
        if value in self._always:
            return self._always[value]
        time, writer = self._latest.get(value, (0, None))
        if writer is None or time < self._path_start:
            return None
        for operand in writer.operands:
            if type(operand) is Register:
                rewritten = operand in self._latest and self._latest[operand][0] >= time
                if rewritten or (operand.name and time < self._statement_start):
                    return None
        return writer

    def _improve(self, instruction: Instruction) -> Instruction:
        operands = instruction.operands
        for index, operand in enumerate(operands):
            if type(writer := self._writer(operand)) is Move:
                source = writer.operands[0]
                if type(source) is Constant:
                    operands[index] = Constant(operand.type, source.bits)
                elif type(instruction) is RuntimeCall and source.type is not operand.type:
                    continue
                elif operand in self._fixed or source not in self._fixed:  # else the move is better coalesced
                    operands[index] = source
        if type(instruction) is Compute:
            return self._compute(instruction)
        if isinstance(instruction, Access):
            while self._fold_index(instruction) or self._fold_base(instruction):
                pass
        elif type(instruction) is CheckIndex:
            while self._fold_subscript(instruction):
                pass
        elif type(instruction) is Branch:
            if known := folding.evaluate(instruction.comparison, operands):
                return jump(instruction, instruction.targets[0 if known.bits else 1])
            if fused := self._comparison_behind(instruction.comparison, operands):
                instruction.comparison, instruction.operands = fused
        elif type(instruction) is Switch and type(chosen := operands[0]) is Constant:
            cases = [case & (1 << chosen.type.bits) - 1 for case in instruction.cases]
            return jump(instruction, instruction.targets[[*cases, chosen.bits].index(chosen.bits)])
        return instruction

    def _compute(self, instruction: Compute) -> Instruction:
        operation, operands = instruction.operation, instruction.operands
        known = folding.evaluate(operation, operands, instruction.mode)
        if value := known or folding.unchanged_operand(operation, operands):
            return move(instruction, instruction.results[0], value)
        if operation.divides and (cheaper := folding.without_division(operation, operands[1])):
            instruction.operation, operands[1] = cheaper
        elif fused := self._comparison_behind(operation, operands):
            instruction.operation, instruction.operands = fused
        return instruction

    def _comparison_behind(
        self, test: Operation, operands: list[Operand]
    ) -> tuple[Operation, list[Operand]] | None:
        """Returns one comparison that equals `c != 0`, `c == 0` or `c ^ 1`, where `c` is a comparison."""
        if test.name not in ("ne", "eq", "xor") or test.type.is_float or type(operands[1]) is not Constant:
            return None
        writer = self._writer(operands[0])
        if operands[1].bits != (test.name == "xor") or type(writer) is not Compute:
            return None
        if not writer.operation.compares or writer.mode:
            return None
        comparison = writer.operation if test.name == "ne" else folding.opposite(writer.operation)
        return (comparison, list(writer.operands)) if comparison else None

    def _split(self, value: Operand) -> tuple[Operation, Operand, int] | None:
        """Returns the operation, operand and constant that a value was computed from, if it has that form."""
        writer = self._writer(value)
        if type(writer) is not Compute or len(writer.operands) != 2 or writer.operation.type.is_float:
            return None
        operation, (left, right) = writer.operation, writer.operands
        if type(left) is Constant and operation.commutative:
            left, right = right, left
        if type(right) is not Constant:
            return None
        return operation, left, (Scalar.S32 if right.type.size == 4 else Scalar.S64).wrap(right.bits)

    def _sum(self, index: Operand, read_as: Scalar) -> tuple[Operand, int] | None:
        """Returns the term and the constant that an index is the sum of, if they may be added in 64 bits."""
        match self._split(index), self._writer(index):
            case (Operation(name="add" | "sub" as name), term, amount), Compute(mode=mode):
                if read_as.size == 8 or (read_as.is_signed and Mode.NO_SIGNED_WRAP in mode):
                    return term, amount if name == "add" else -amount
        return None

    def _narrow(self, index: Operand) -> tuple[Operand, Scalar] | None:
        """Returns the 32-bit integer that an index was widened from, and its type."""
        match self._writer(index):
            case Compute(
                operation=Operation(converts_to=Scalar.S64 | Scalar.U64, type=own), operands=[narrow]
            ):
                return None if own.is_float else (narrow, own)
        return None

    def _fold_subscript(self, check: CheckIndex) -> bool:
        """Folds as `_fold_index` does, so that a check keeps no arithmetic alive that its access has shed."""
        if (parts := self._sum(check.operands[0], check.index_type)) and abs(parts[1]) < _MAX_DISPLACEMENT:
            check.operands[0], check.offset = parts[0], check.offset + parts[1]
        elif narrow := self._narrow(check.operands[0]):
            check.operands[0], check.index_type = narrow
        else:
            return False
        return True

    def _fold_base(self, access: Access) -> bool:
        match self._split(access.operands[0]):
            case (Operation(name="add" | "sub" as name), base, amount):
                return _readdress(access, base, access.operands[1], amount if name == "add" else -amount)
        writer = self._writer(access.operands[0])
        if access.scale or type(writer) is not Compute:
            return False
        if writer.operation.name != "add" or writer.operation.type.is_float:
            return False
        access.operands[:2] = writer.operands
        access.scale, access.index_type = 1, Scalar.S64
        return True

    def _fold_index(self, access: Access) -> bool:
        base, index = access.operands[:2]
        if not access.scale:
            return False
        if type(index) is Constant:
            return _readdress(access, base, ZERO, access.index_type.wrap(index.bits) * access.scale, factor=0)
        wide = access.index_type.size == 8
        if parts := self._sum(index, access.index_type):
            return _readdress(access, base, parts[0], parts[1] * access.scale)
        match self._split(index):
            case (Operation(name="mul"), factor, amount) if wide and amount > 0:
                return _readdress(access, base, factor, factor=amount)
            case (Operation(name="shl" | "shl_wrap"), factor, amount) if wide and 0 <= amount < 32:
                return _readdress(access, base, factor, factor=1 << amount)
        if narrow := self._narrow(index):
            access.operands[1], access.index_type = narrow
        return narrow is not None


def _readdress(access: Access, base: Operand, index: Operand, bytes_more: int = 0, factor: int = 1) -> bool:
    offset, scale = access.offset + bytes_more, access.scale * factor
    if max(abs(offset), abs(scale)) >= _MAX_DISPLACEMENT:
        return False
    access.operands[:2] = base, index
    access.offset, access.scale = offset, scale
    if not scale:
        access.index_type = index.type
    return True
