"""Compiles a stretch of hot code, from the same table of operations as the interpreter.

Each segment is charged to the clock, and leaves the registers in their rows, so the state is the
interpreter's at every exit. Whatever is unusual is left to the interpreter: the code returns just before it.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir as llvm

from simtdbg.engine.core import counters, faults, host
from simtdbg.engine.core.access import widen
from simtdbg.engine.core.addresses import permission_to
from simtdbg.engine.core.arithmetic import as_on_device
from simtdbg.engine.core.initialised import is_aligned_written
from simtdbg.engine.core.opcodes import OPCODES
from simtdbg.engine.core.records import Code, Core, Flag, Warp
from simtdbg.engine.native.build import load_module
from simtdbg.engine.native.primitives import POINTER
from simtdbg.engine.native.registers import ROOT, Registers
from simtdbg.engine.native.segments import Step, inputs
from simtdbg.engine.native.translator import Body, Translator
from simtdbg.engine.native.values import I64, RecordValue, SymbolicNamespace, Value
from simtdbg.engine.subset import WORD
from simtdbg.ir import code as ir
from simtdbg.ir.operations import Operation
from simtdbg.ir.scalars import Scalar

Addresses = Callable[[Any, int], int]  # of the engine's native functions, for a width


def window_bytes(steps: Sequence[Step]) -> int:
    """A key, and a window for each access."""
    return WORD + host.Window.SIZE * sum(isinstance(step.instruction, ir.Access) for step in steps)


class CompiledLoop:
    """Native code that takes the warp, frame, mask and a segment's pc, and gives what a handler would."""

    def __init__(
        self, core: Core, segments: Sequence[Sequence[Step]], width: int, windows: int, addresses: Addresses
    ) -> None:
        self._core = core
        self._width = width
        self._addresses = addresses
        self._counting = width > 1 and bool(core.counters)
        translator = Translator()
        signature = llvm.FunctionType(I64, [POINTER, I64, I64, I64, I64])
        self._function = llvm.Function(translator.module, signature, "loop")
        self._function.attributes.add("nounwind")
        self._body = Body(translator, self._function)
        self._builder = self._body.builder
        self._emit = self._body.primitives
        self._xp = SymbolicNamespace(self._builder)
        warp, self._frame, mask, pc = (Value(self._builder, each) for each in self._function.args[1:])
        self._warp = RecordValue(Warp, warp)
        self._mask: Any = mask if width > 1 else 1
        self._registers = Registers(core, self._body, self._frame, self._mask, width)
        self._blocks = {each[0].code.address: self._function.append_basic_block() for each in segments}

        self._prepare(pc, [step for segment in segments for step in segment], windows)
        for segment in segments:
            self._segment(segment)
        self._body.slots.branch(self._body.start)
        self._engine = load_module(translator.module)
        self.address: int = self._engine.get_function_address("loop")

    def _prepare(self, pc: Any, steps: Sequence[Step], windows: int) -> None:
        self._armed = -self._field(ROOT, "armed")
        if self._width == 1:
            self._next_window = windows + WORD
            self._core.arena[windows : windows + window_bytes(steps)] = b"\xff" * window_bytes(steps)
            key = self._inline(host.window_key, ROOT, self._warp)
            with self._builder.if_then(self._body.holds(key != self._emit.peek(ROOT, windows)), likely=False):
                self._emit.fill_bytes(ROOT, windows, 0xFF, window_bytes(steps))
                self._emit.poke(ROOT, windows, key)
        else:
            self._return_unless((self._field(ROOT, "counters") != 0) == self._counting, pc)
        if self._counting:
            self._tallies = self._call(counters.untraced_tallies, self._warp.address)
            self._return_unless(self._tallies, pc)
            self._site = self._call(faults.user_site, self._warp.address, pc)
        first = steps[0].code.address
        switch = self._builder.switch(((pc - first) // Code.SIZE).llvm, self._blocks[first])
        for entry, block in self._blocks.items():
            switch.add_case(I64((entry - first) // Code.SIZE), block)

    def _segment(self, segment: Sequence[Step]) -> None:
        first, last = segment[0].code, segment[-1].code
        self._builder.position_at_end(self._blocks[first.address])
        self._registers.forget()
        self._began, self._first = self._field(ROOT, "time"), first.address
        hindrance = self._field(RecordValue(Code, first.address), "hindrance") & self._armed
        clear = self._began + len(segment) + hindrance <= self._field(ROOT, "deadline")
        if self._width > 1:
            clear &= self._field(self._warp, "rejoin") > last.address
        if self._core.checks and (rows := inputs(segment, self._width)):
            clear &= self._registers.unset(rows) == 0
        self._return_unless(clear, first.address)
        for step in segment:
            self._pc = step.code.address
            if not step.is_inline(self._width):
                self._hand_over(step.code)
            elif step.targets:
                self._branch(step)
                return
            else:
                self._instruction(step)
                self._count(step.code)
        self._go(last.address + Code.SIZE)

    # Leaving a segment.

    def _set_time(self, pc: int) -> None:
        """To the moment before that instruction of the segment."""
        self._emit.poke(ROOT, Core.OFFSETS["time"], self._began + (pc - self._first) // Code.SIZE)

    def _go(self, pc: int) -> None:
        self._registers.save()
        self._set_time(self._pc + Code.SIZE)
        if pc in self._blocks:
            self._builder.branch(self._blocks[pc])
        else:
            self._builder.ret(I64(pc))

    def _return_unless(self, condition: Any, pc: Any, before: int | None = None) -> None:
        with self._builder.if_then(self._body.holds(condition == 0), likely=False):
            if before:
                self._set_time(before)
            self._builder.ret(self._emit.integer(pc).llvm)

    def _require(self, condition: Any) -> None:
        """Otherwise the interpreter gets the instruction in hand."""
        self._registers.save()
        self._return_unless(condition, self._pc, before=self._pc)

    def _hand_over(self, code: Code) -> None:
        self._registers.save()
        self._set_time(self._pc)
        arguments = self._warp.address, code.address, self._frame, self._mask
        if self._counting:
            self._call(counters.observe, *arguments)
        pc, following = self._call(code.real_opcode, *arguments), self._pc + Code.SIZE
        spoils_windows = code.real_opcode == OPCODES["free"]
        self._return_unless((pc == following) & (not spoils_windows), pc, before=following)

    def _branch(self, step: Step) -> None:
        instruction, code = step
        if min(step.targets) <= code.address:
            self._require(self._field(self._warp, "polled") == 0)
        if not isinstance(instruction, ir.Branch):
            self._count(code)
            self._go(code.d)
            return
        taken = self._emit.mask_of(self._evaluate(instruction.comparison, code)) & self._mask
        self._registers.save()
        if self._width > 1:
            self._require((taken == 0) | (taken == self._mask))
        if (tally := self._count(code)) and not code.flags & Flag.LIBRARY:
            self._inline(counters.count_branch, tally, 0)
        otherwise = self._body.fork(taken)
        self._go(code.d)
        self._builder.position_at_end(otherwise)
        self._go(code.c)

    # Instructions.

    def _instruction(self, step: Step) -> None:
        instruction, code = step
        match instruction:
            case ir.Compute(operation=operation):
                number = self._xp.cast(self._evaluate(operation, code), operation.result)
                self._registers.write(
                    code.d, self._inline(as_on_device, number, operation, self._width), number
                )
            case ir.Move():
                self._registers.write(code.d, self._registers.read(code.a, instruction.results[0].type))
            case ir.Access():
                self._access(instruction, code)

    def _evaluate(self, operation: Operation, code: Code) -> Any:
        pairs = zip((code.a, code.b, code.c), operation.operands, strict=False)
        as_numbers = operation.result is operation.type and not operation.sign_only
        operands = [self._registers.read(operand, scalar, as_numbers) for operand, scalar in pairs]
        if operation.divides and not self._registers.constant(code.b, operation.type.size):
            self._require(self._emit.mask_of(operands[1] == 0) & self._mask == 0)
        return operation.meaning(self._xp, *operands)

    def _access(self, access: ir.Access, code: Code) -> None:
        """The host's."""
        scalar, storing = access.type, isinstance(access, ir.Store)
        pointers = self._registers.read(code.a, Scalar.S64) + access.offset
        if access.scale:
            index = self._registers.read(code.b, access.index_type)
            pointers += self._xp.cast(index, Scalar.S64) * access.scale
        pointer = self._emit.first_bits(pointers)
        window = RecordValue(host.Window, self._next_window)
        self._next_window += host.Window.SIZE
        self._registers.save()
        inside = self._inline(host.is_in_window, window, pointer, scalar.size)
        with self._builder.if_then(self._body.holds(inside == 0), likely=False):
            wanted = pointer, scalar.size, permission_to(storing, 1)
            self._require(self._call(host.move_window, self._warp.address, window.address, *wanted))
        address = pointer + self._field(window, "shift")
        if storing:
            value = self._emit.first_bits(self._registers.read(code.c, scalar.in_register))
            self._inline(host.put_plainly, ROOT, address, value, scalar.size, self._core.checks)
            return
        if self._core.checks:
            self._require(self._inline(is_aligned_written, ROOT, address, scalar.size))
        bits = self._inline(widen, ROOT, address, scalar)
        self._registers.write(code.d, self._emit.splat(bits, scalar.in_register, 1))

    def _count(self, code: Code) -> RecordValue | None:
        if not self._counting:
            return None
        site = self._site if code.flags & Flag.LIBRARY else code.address
        tally = RecordValue(counters.Tally, self._tallies + site)
        self._inline(counters.count_instruction, tally, self._mask)
        return tally

    def _field(self, record: RecordValue, name: str) -> Any:
        return self._emit.peek(ROOT, record.address + record.kind.OFFSETS[name])

    def _inline(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._body.call(function, list(arguments), {})

    def _call(self, entry: Callable[..., Any] | int, *arguments: Any) -> Any:
        return self._emit.call_native(ROOT, self._addresses(entry, self._width), *arguments)
