"""Dead-code elimination and move coalescing, in one backward pass."""

from simtdbg.ir.analysis.liveness import Liveness
from simtdbg.ir.code import (
    Block,
    Call,
    Check,
    CheckIndex,
    CheckOverflow,
    CheckRule,
    Compute,
    Function,
    Instruction,
    Intrinsic,
    Load,
    Move,
    RuntimeCall,
    Undefine,
)
from simtdbg.ir.intrinsics import Builtin, Rule
from simtdbg.ir.operations import Mode
from simtdbg.ir.values import Constant, Register
from simtdbg.passes.editing import count_entries, stop_of, transfer_stop


def remove_dead_code(function: Function) -> None:
    liveness = Liveness(function, temporaries_only=True)
    entry = function.blocks[0]
    for block in function.blocks:
        walk = _Walk(set(liveness.live_out(block)))
        walk.run(block)
        if block is entry and walk.moves and count_entries(function)[entry] == 1:
            for index, parameter in enumerate(function.parameters):
                if parameter in walk.moves and walk.moves[parameter].results[0] not in function.parameters:
                    function.parameters[index] = walk.absorb(parameter)
        block.instructions = _without(block.instructions, walk.removed, walk.checks)


class _Walk:
    def __init__(self, live: set[Register]) -> None:
        self._live = live
        self.removed: set[Instruction] = set()
        self.checks: dict[Instruction, Check] = {}  # what must stay of some that are removed
        # Moves that are their source's last use, while nothing stands between them and its writer.
        self.moves: dict[Register, Move] = {}
        self._source_for: dict[Register, Register] = {}  # by the destinations of those

    def run(self, block: Block) -> None:
        live = self._live
        for instruction in reversed(block.instructions):
            if self._is_dead(instruction):
                self.removed.add(instruction)
                if type(instruction) is Compute and Mode.NO_SIGNED_WRAP in instruction.mode:
                    self._keep_overflow_check(instruction)
            else:
                live.difference_update(instruction.results)
                if self.moves:
                    self._coalesce(instruction)
                if type(instruction) is Move:
                    self._offer(instruction)
                for operand in instruction.operands:
                    if type(operand) is Register:
                        live.add(operand)
            if instruction.statement is not None and self.moves:
                self.moves.clear()
                self._source_for.clear()

    def _keep_overflow_check(self, compute: Compute) -> None:
        check = self.checks[compute] = CheckOverflow(
            span=compute.span,
            scope=compute.scope,
            origin=compute.origin,
            operands=compute.operands,
            operation=compute.operation,
        )
        self._coalesce(check)
        self._live.update(operand for operand in check.operands if type(operand) is Register)

    def absorb(self, register: Register) -> Register:
        """Removes the move from `register`, and returns its destination."""
        move = self.moves.pop(register)
        self.removed.add(move)
        return move.results[0]

    def _is_dead(self, instruction: Instruction) -> bool:
        kind = type(instruction)
        if kind is Undefine:
            instruction.results = [each for each in instruction.results if each.name or each in self._live]
            return not instruction.results and not instruction.operands
        if type(instruction) is CheckIndex and type(index := instruction.operands[0]) is Constant:
            return 0 <= instruction.index_type.wrap(index.bits) + instruction.offset < instruction.length
        if type(instruction) is CheckRule and instruction.rule is Rule.SHIFT_COUNT:
            count = instruction.operands[1]
            return type(count) is Constant and count.bits < instruction.type.bits
        if kind is Move and instruction.results[0] is instruction.operands[0]:
            return not instruction.results[0].name
        if kind is not Move and not _is_pure(instruction):
            return False
        return not instruction.results[0].name and instruction.results[0] not in self._live

    def _offer(self, move: Move) -> None:
        source = move.operands[0]
        if type(source) is Register and not source.name and source not in self._live:
            self.moves[source] = move
            self._source_for[move.results[0]] = source

    def _coalesce(self, instruction: Instruction) -> None:
        results = instruction.results
        for result in results:
            self._withdraw(self._source_for.get(result))
        for index, result in enumerate(results):
            move = self.moves.get(result)
            if move and _may_write(instruction, result, move.results[0]):
                results[index] = self.absorb(result)
            self._withdraw(result)
        for operand in instruction.operands:
            if type(operand) is Register:
                self._withdraw(operand)
                self._withdraw(self._source_for.get(operand))

    def _withdraw(self, source: Register | None) -> None:
        if source is not None:
            self.moves.pop(source, None)


def _is_pure(instruction: Instruction) -> bool:
    if type(instruction) is Compute:
        divisor = instruction.operands[-1]
        return not instruction.operation.divides or (type(divisor) is Constant and divisor.bits != 0)
    return type(instruction) is Intrinsic and instruction.builtin is Builtin.SPECIAL


def _may_write(instruction: Instruction, result: Register, instead: Register) -> bool:
    if type(instruction) is RuntimeCall and result.type is not instead.type:
        return False
    # Others may wait and be tried again, read across lanes, or write their results one at a time.
    reads_first = isinstance(instruction, Compute | Move | Load | Call) and len(instruction.results) == 1
    return reads_first or instead not in instruction.operands


def _without(
    instructions: list[Instruction], removed: set[Instruction], checks: dict[Instruction, Check]
) -> list[Instruction]:
    kept: list[Instruction] = []
    next_step = instructions[-1]
    for instruction in reversed(instructions):
        if instruction not in removed:
            kept.append(instruction)
        else:
            if instruction in checks:
                kept.append(checks[instruction])
            if not transfer_stop(instruction, next_step):
                kept += stop_of(instruction)
        if not isinstance(kept[-1], Check):
            next_step = kept[-1]
    return kept[::-1]
