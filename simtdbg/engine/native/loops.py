"""Compiles a stretch of hot code, from the same table of operations as the interpreter.

Each segment is charged to the clock, and leaves the registers in their rows, so the state is the
interpreter's at every exit. Whatever is unusual is left to the interpreter: the code returns just before it.
"""

from collections.abc import Sequence
from typing import Any

from simtdbg.engine.core import arithmetic, counters, faults, windows
from simtdbg.engine.core.opcodes import OPCODES
from simtdbg.engine.core.records import Code, Core
from simtdbg.engine.native import accesses, calls
from simtdbg.engine.native.emitter import Addresses, Emitter
from simtdbg.engine.native.registers import ROOT
from simtdbg.engine.native.segments import Step, inputs
from simtdbg.ir import code as ir
from simtdbg.ir.operations import Operation
from simtdbg.pynative.build import load_module
from simtdbg.pynative.subset import WORD
from simtdbg.pynative.values import I64, RecordValue


def window_bytes(steps: Sequence[Step]) -> int:
    """A key, and a window for each access."""
    return WORD + windows.Window.SIZE * sum(isinstance(step.instruction, ir.Access) for step in steps)


class CompiledLoop:
    def __init__(
        self, core: Core, segments: Sequence[Sequence[Step]], room: int, addresses: Addresses
    ) -> None:
        """`room` is for its windows."""
        steps = [step for segment in segments for step in segment]
        out = self._out = Emitter(core, steps[0].loaded.width, room, addresses)
        self._blocks = {each[0].code.address: out.function.append_basic_block() for each in segments}
        self._armed = -out.field(ROOT, "armed")
        self._prepare_windows(room, window_bytes(steps))
        self._prepare_counters()
        first = steps[0].code.address
        switch = out.builder.switch(((out.entry - first) // Code.SIZE).llvm, self._blocks[first])
        for segment in segments:
            pc = segment[0].code.address
            switch.add_case(I64((pc - first) // Code.SIZE), self._blocks[pc])
            out.builder.position_at_end(self._blocks[pc])
            self._segment(segment)
        out.body.slots.branch(out.body.start)
        self._engine = load_module(out.module)
        self.address: int = self._engine.get_function_address("loop")
        del self._out, self._blocks, self._armed

    def _prepare_windows(self, room: int, size: int) -> None:
        out = self._out
        out.core.buffer[room : room + size] = b"\xff" * size
        if size > WORD:
            key = out.inline(windows.window_key, ROOT, out.warp, out.width)
            with out.unless(key == out.emit.peek(ROOT, room)):
                out.emit.fill_bytes(ROOT, room, 0xFF, size)
                out.emit.poke(ROOT, room, key)

    def _prepare_counters(self) -> None:
        out = self._out
        if out.width > 1:
            with out.unless((out.field(ROOT, "counters") != 0) == out.counting):
                out.give(out.entry)
        if out.counting:
            out.tallies = out.call(counters.untraced_tallies, out.warp.address)
            with out.unless(out.tallies):
                out.give(out.entry)
            out.site = out.call(faults.user_site, out.warp.address, out.entry)

    def _segment(self, segment: Sequence[Step]) -> None:
        out, first, last = self._out, segment[0].code, segment[-1]
        out.begin_segment(first.address)
        hindrance = out.field(RecordValue(Code, first.address), "hindrance") & self._armed
        clear = out.began + len(segment) + hindrance <= out.field(ROOT, "deadline")
        if out.width > 1:
            clear &= out.field(out.warp, "rejoin") > last.code.address
        if out.core.checks and (rows := inputs(segment)):
            clear &= out.registers.unset(rows) == 0
        with out.unless(clear):
            out.give(first.address)
        for step in segment:
            out.pc = step.code.address
            if step.is_plain:
                self._plain(step)
                out.count(step.code)
            else:
                self._last(step)
        if not out.builder.block.is_terminated:
            self._go(last.code.address + Code.SIZE)

    def _go(self, pc: int) -> None:
        self._out.registers.save()
        self._out.set_time(done=True)
        if pc in self._blocks:
            self._out.builder.branch(self._blocks[pc])
        else:
            self._out.give(pc)

    def _plain(self, step: Step) -> None:
        out, (_, instruction, code) = self._out, step
        match instruction:
            case ir.Compute(operation=operation):
                number = out.xp.cast(self._evaluate(operation, code), operation.result)
                bits = out.inline(arithmetic.as_on_device, number, operation, out.width)
                out.registers.write(code.d, bits, number)
            case ir.Move():
                out.registers.write(code.d, out.registers.read(code.a, instruction.results[0].type))
            case ir.Intrinsic():
                value = out.inline(arithmetic.special_value, ROOT, out.warp, code.index, out.width)
                out.registers.write(code.d, value)
            case ir.Access() if step.loads_argument:
                accesses.load_argument(out, instruction, code)
            case ir.Access():
                accesses.access_on_host(out, instruction, code)

    def _last(self, step: Step) -> None:
        out, (loaded, instruction, code) = self._out, step
        match instruction:
            case ir.Jump() | ir.Branch():
                self._branch(step)
            case ir.Load() | ir.Store() if out.width > 1:
                accesses.access_by_warp(out, instruction, code)
            case ir.Compute(operation=operation) if not operation.divides:
                out.registers.save()
                rows = map(out.registers.row, (code.d, code.a, code.b))
                out.inline(arithmetic.apply_by_lane, ROOT, *rows, out.mask, out.width, operation)
                out.count(code)
            case ir.Call() if code.real_opcode == OPCODES["call"]:
                calls.call(out, code)
            case ir.Return() if not loaded.function.arguments:
                calls.leave(out, code)
            case _ if code.real_opcode == OPCODES["free"]:  # it spoils the windows
                pc = out.hand_over(code)
                out.set_time(done=True)
                out.give(pc)
            case _:
                out.hand_over_and_go_on(code)

    def _branch(self, step: Step) -> None:
        out, (_, instruction, code) = self._out, step
        if min(step.targets) <= code.address:
            out.require(out.field(out.warp, "polled") == 0)
        if not isinstance(instruction, ir.Branch):
            out.count(code)
            self._go(code.d)
            return
        taken = out.emit.mask_of(self._evaluate(instruction.comparison, code)) & out.mask
        out.registers.save()
        if out.width > 1:
            out.require((taken == 0) | (taken == out.mask))
        out.count(code, is_branch=True)
        otherwise = out.body.fork(taken)
        self._go(code.d)
        out.builder.position_at_end(otherwise)
        self._go(code.c)

    def _evaluate(self, operation: Operation, code: Code) -> Any:
        out = self._out
        pairs = zip((code.a, code.b, code.c), operation.operands, strict=False)
        as_numbers = operation.result is operation.type and not operation.sign_only
        operands = [out.registers.read(operand, scalar, as_numbers) for operand, scalar in pairs]
        if operation.divides and not out.registers.constant(code.b, operation.type.size):
            out.require(out.emit.mask_of(operands[1] == 0) & out.mask == 0)
        return operation.meaning(out.xp, *operands)
