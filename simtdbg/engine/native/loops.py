"""Compiles a stretch of hot host code, from the same table of operations as the interpreter.

Registers stay in their rows and every basic block is charged to the clock, so the state is the
interpreter's at every exit. Whatever is unusual is left to the interpreter: the code returns just before it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir as llvm

from simtdbg.engine.core.access import widen
from simtdbg.engine.core.host import plain_address, put_plainly
from simtdbg.engine.core.initialised import is_wholly_written
from simtdbg.engine.core.records import Code, Core, Warp
from simtdbg.engine.core.rows import plane
from simtdbg.engine.native.build import load_module
from simtdbg.engine.native.primitives import POINTER
from simtdbg.engine.native.translator import Body, Translator
from simtdbg.engine.native.values import I64, RecordValue, SymbolicNamespace, Value
from simtdbg.engine.subset import WORD, peek
from simtdbg.ir import code as ir
from simtdbg.ir.operations import Operation
from simtdbg.ir.scalars import Scalar


class Step(NamedTuple):
    instruction: ir.Instruction
    code: Code


def is_compilable(instruction: ir.Instruction) -> bool:
    if isinstance(instruction, ir.Load | ir.Store):
        return not instruction.volatile and len(instruction.results) + len(instruction.operands) == 3
    return isinstance(instruction, ir.Compute | ir.Move | ir.Jump | ir.Branch)


def _targets(step: Step) -> list[int]:
    if isinstance(step.instruction, ir.Branch):
        return [step.code.d, step.code.c]
    return [step.code.d] if isinstance(step.instruction, ir.Jump) else []


class CompiledLoop:
    """Native code that takes the warp, the frame and one of `entries`, and gives the pc to go on from."""

    def __init__(self, core: Core, steps: Sequence[Step]) -> None:
        self._core = core
        self._steps = {step.code.address: step for step in steps if is_compilable(step.instruction)}
        jumped_to = {target for step in steps for target in _targets(step)}
        falls_to = {pc + Code.SIZE for pc, step in self._steps.items() if not _targets(step)}
        self.entries = [pc for pc in self._steps if pc in jumped_to or pc not in falls_to]

        translator = Translator()
        self._function = llvm.Function(
            translator.module, llvm.FunctionType(I64, [POINTER, I64, I64, I64]), "loop"
        )
        self._body = Body(translator, self._function)
        self._builder = self._body.builder
        self._emit = self._body.primitives
        self._xp = SymbolicNamespace(self._builder)
        self._m = RecordValue(Core, 0)
        warp, self._frame, pc = (Value(self._builder, argument) for argument in self._function.args[1:])
        self._warp = RecordValue(Warp, warp)
        self._blocks = {entry: self._function.append_basic_block() for entry in self.entries}
        self._compile(pc)
        self._engine = load_module(translator.module)
        self.address: int = self._engine.get_function_address("loop")

    def _compile(self, pc: Value) -> None:
        builder = self._builder
        self._deadline = self._emit.peek(self._m, Core.OFFSETS["deadline"])
        self._clock = self._body.slots.alloca(I64)
        builder.store(self._emit.peek(self._m, Core.OFFSETS["time"]).llvm, self._clock)
        switch = builder.switch(pc.llvm, self._blocks[self.entries[0]])
        for entry, block in self._blocks.items():
            switch.add_case(I64(entry), block)
            builder.position_at_end(block)
            self._basic_block(entry)
        self._body.slots.branch(self._body.start)

    def _basic_block(self, entry: int) -> None:
        run = [entry]
        while run[-1] + Code.SIZE in self._steps and run[-1] + Code.SIZE not in self._blocks:
            run.append(run[-1] + Code.SIZE)
        self._time = Value(self._builder, self._builder.load(self._clock))
        self._pc, self._entry = entry, entry
        self._require(self._time + len(run) <= self._deadline)
        for self._pc in run:
            condition = self._instruction(self._steps[self._pc])
        self._builder.store((self._time + len(run)).llvm, self._clock)
        first, *others = _targets(self._steps[run[-1]]) or [run[-1] + Code.SIZE]
        if others:
            otherwise = self._body.fork(condition)
            self._go(first, len(run))
            self._builder.position_at_end(otherwise)
        self._go(others[0] if others else first, len(run))

    def _go(self, pc: int, steps: int) -> None:
        if pc in self._blocks:
            self._builder.branch(self._blocks[pc])
        else:
            self._leave(pc, steps)

    def _leave(self, pc: int, steps: int) -> None:
        self._emit.poke(self._m, Core.OFFSETS["time"], self._time + steps)
        self._builder.ret(I64(pc))

    def _require(self, condition: Any) -> None:
        """Otherwise the interpreter gets the instruction in hand."""
        otherwise = self._body.fork(condition)
        with self._builder.goto_block(otherwise):
            self._leave(self._pc, (self._pc - self._entry) // Code.SIZE)

    def _inline(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._body.call(function, [self._m, *arguments], {})

    def _read(self, operand: int, scalar: Scalar) -> Any:
        if operand < 0:
            return self._emit.splat(peek(self._core, plane(WORD, 1) - operand), scalar, 1)
        if self._core.checks:
            self._require(self._emit.peek(self._m, self._frame + operand).compare("==", 0))
        return self._emit.load_vector(self._m, self._frame + (operand + plane(WORD, 1)), scalar, 1)

    def _write(self, operand: int, value: Value) -> None:
        self._emit.store_vector(self._m, self._frame + (operand + plane(WORD, 1)), value)
        if self._core.checks:
            self._emit.poke(self._m, self._frame + operand, 0)

    def _evaluate(self, operation: Operation, code: Code) -> Any:
        operands = [
            self._read(*each) for each in zip((code.a, code.b, code.c), operation.operands, strict=False)
        ]
        if operation.divides:
            self._require(self._emit.mask_of(operands[1] != 0))
        return operation.meaning(self._xp, *operands)

    def _instruction(self, step: Step) -> Any:
        """Gives a branch's condition."""
        instruction, code = step
        match instruction:
            case ir.Compute(operation=operation):
                self._write(code.d, self._xp.cast(self._evaluate(operation, code), operation.result))
            case ir.Move():
                self._write(code.d, self._read(code.a, instruction.results[0].type))
            case ir.Access():
                self._access(instruction, code)
            case ir.Branch():
                return self._emit.mask_of(self._evaluate(instruction.comparison, code))
        return None

    def _access(self, access: ir.Access, code: Code) -> None:
        checks, scalar = self._core.checks, access.type
        pointer = self._read(code.a, Scalar.S64) + access.offset
        if access.scale:
            pointer += self._xp.cast(self._read(code.b, access.index_type), Scalar.S64) * access.scale
        storing = isinstance(access, ir.Store)
        address = self._inline(
            plain_address, self._warp, self._emit.first_bits(pointer), scalar.size, storing, checks
        )
        self._require(address)
        if storing:
            value = self._emit.first_bits(self._read(code.c, scalar.in_register))
            self._inline(put_plainly, address, value, scalar.size, checks)
            return
        if checks:
            self._require(self._inline(is_wholly_written, address, scalar.size))
        self._write(code.d, self._emit.splat(self._inline(widen, address, scalar), scalar.in_register, 1))
