"""Compiles a region of hot code, from the same table of operations as the interpreter.

Each superblock advances the clock and leaves the registers in their rows, so the state is the interpreter's
at every exit. Whatever is unusual is left to the interpreter: the code returns just before it.
"""

from collections.abc import Sequence
from typing import Any

from simtdbg.engine.core import reporting
from simtdbg.engine.core.access import address_caches
from simtdbg.engine.core.execute import arithmetic
from simtdbg.engine.core.execute.opcodes import OPCODES
from simtdbg.engine.core.observe import counters
from simtdbg.engine.core.state.records import Code, Worker
from simtdbg.engine.jit import call_return, guards, memory_access
from simtdbg.engine.jit.emitter import Addresses, Emitter
from simtdbg.engine.jit.superblocks import Step, inputs
from simtdbg.ir import code as ir
from simtdbg.ir.operations import Mode, Operation
from simtdbg.pynative.build import load_module
from simtdbg.pynative.subset import WORD
from simtdbg.pynative.values import I64, RecordValue


def cache_bytes(steps: Sequence[Step]) -> int:
    """Returns the room that a region's address caches take: a key, and one cache for each access."""
    return WORD + address_caches.AddressCache.SIZE * sum(
        isinstance(step.instruction, ir.Access) for step in steps
    )


class CompiledRegion:
    """The machine code for one region, at `address`. It is valid while this object lives."""

    def __init__(
        self, worker: Worker, superblocks: Sequence[Sequence[Step]], room: int, addresses: Addresses
    ) -> None:
        """Compiles the superblocks. `room` is the arena address for their address caches."""
        steps = [step for superblock in superblocks for step in superblock]
        out = self._out = Emitter(worker, steps[0].loaded.target, room, addresses)
        self._blocks = {each[0].code.address: out.function.append_basic_block() for each in superblocks}
        self._armed = -out.field(out.config, "armed")
        self._prepare_caches(room, cache_bytes(steps))
        self._prepare_counters()
        first = steps[0].code.address
        switch = out.builder.switch(((out.entry - first) // Code.SIZE).llvm, self._blocks[first])
        for superblock in superblocks:
            pc = superblock[0].code.address
            switch.add_case(I64((pc - first) // Code.SIZE), self._blocks[pc])
            out.builder.position_at_end(self._blocks[pc])
            self._superblock(superblock)
        out.body.slots.branch(out.body.start)
        self._engine = load_module(out.module)
        self.address: int = self._engine.get_function_address("loop")
        del self._out, self._blocks, self._armed

    def _prepare_caches(self, room: int, size: int) -> None:
        """Emits code that empties the address caches when their key has changed."""
        out = self._out
        out.worker.buffer[room : room + size] = b"\xff" * size
        if size > WORD:
            key = out.inline(address_caches.cache_key, out.root, out.warp, out.target)
            with out.unless(key == out.emit.peek(out.root, room)):
                out.emit.fill_bytes(out.root, room, 0xFF, size)
                out.emit.poke(out.root, room, key)

    def _prepare_counters(self) -> None:
        """Emits exits for when counting was turned on or off since, or the warp is being traced."""
        out = self._out
        if out.target.on_device:
            with out.unless((out.field(out.config, "counters") != 0) == out.counting):
                out.exit_to(out.entry)
        if out.counting:
            out.site_counts = out.call(counters.untraced_counts, out.warp.address)
            with out.unless(out.site_counts):
                out.exit_to(out.entry)
            out.site = out.call(reporting.user_site, out.warp.address, out.entry)

    def _superblock(self, superblock: Sequence[Step]) -> None:
        """Emits a superblock, behind a guard that it has no trap, fits the time slice and reads nothing
        unset.
        """
        out, first, last = self._out, superblock[0].code, superblock[-1]
        out.begin_superblock(first.address)
        trap_guard = out.field(RecordValue(Code, first.address), "trap_guard") & self._armed
        clear = out.began + len(superblock) + trap_guard <= out.field(out.root, "deadline")
        if out.width > 1:
            clear &= out.field(out.warp, "reconverge_pc") > last.code.address
        if out.worker.config.checks and (rows := inputs(superblock)):
            clear &= out.registers.unset(rows) == 0
        with out.unless(clear):
            out.exit_to(first.address)
        for step in superblock:
            out.pc = step.code.address
            guards.emit_checks(out, step.code)
            if step.is_plain:
                self._plain(step)
                out.count(step.code)
            else:
                self._last(step)
        if not out.builder.block.is_terminated:
            self._go(last.code.address + Code.SIZE)

    def _go(self, pc: int) -> None:
        """Emits a jump to a superblock of this region, or else an exit."""
        self._out.registers.save()
        self._out.set_time(done=True)
        if pc in self._blocks:
            self._out.builder.branch(self._blocks[pc])
        else:
            self._out.exit_to(pc)

    def _plain(self, step: Step) -> None:
        """Emits an instruction after which its superblock can go on."""
        out, (_, instruction, code) = self._out, step
        match instruction:
            case ir.Compute(operation=operation):
                number = out.xp.cast(self._evaluate(operation, code, instruction.mode), operation.result)
                bits = out.inline(arithmetic.as_on_device, number, operation, out.target)
                out.registers.write(code.d, bits, number)
            case ir.Move():
                out.registers.write(code.d, out.registers.read(code.a, instruction.results[0].type))
            case ir.Intrinsic():
                value = out.inline(arithmetic.special_value, out.root, out.warp, code.index, out.target)
                out.registers.write(code.d, value)
            case ir.Access() if step.loads_argument:
                memory_access.load_argument(out, instruction, code)
            case ir.Access():
                memory_access.access_on_host(out, instruction, code)

    def _last(self, step: Step) -> None:
        """Emits an instruction that ends its superblock."""
        out, (loaded, instruction, code) = self._out, step
        match instruction:
            case ir.Jump() | ir.Branch():
                self._branch(step)
            case ir.Load() | ir.Store() if out.target.on_device:
                memory_access.access_by_warp(out, instruction, code)
            case ir.Compute(operation=operation) if (
                not operation.divides and Mode.FLUSH_TO_ZERO not in instruction.mode
            ):
                out.registers.save()
                rows = map(out.registers.row, (code.d, code.a, code.b))
                out.inline(arithmetic.apply_by_lane, out.root, *rows, out.mask, out.target, operation)
                out.count(code)
            case ir.Call() if code.real_opcode == OPCODES["call"]:
                call_return.call(out, code)
            case ir.Return() if not loaded.function.arguments:
                call_return.leave(out, code)
            case _ if code.real_opcode == OPCODES["free"]:  # it invalidates the address caches
                pc = out.call_handler(code)
                out.set_time(done=True)
                out.exit_to(pc)
            case _:
                out.call_handler_and_continue(code)

    def _branch(self, step: Step) -> None:
        """Emits a jump or a branch. Divergence and polling loops are left to the interpreter."""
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

    def _evaluate(self, operation: Operation, code: Code, mode: Mode = Mode.NONE) -> Any:
        out = self._out
        pairs = zip((code.a, code.b, code.c), operation.operands, strict=False)
        as_numbers = operation.result is operation.type and not operation.sign_only
        operands = [out.registers.read(operand, scalar, as_numbers) for operand, scalar in pairs]
        if operation.divides and not out.registers.constant(code.b, operation.type.size):
            out.require((out.emit.mask_of(operands[1] == 0) & out.mask) == 0)
        return (operation.flushing if Mode.FLUSH_TO_ZERO in mode else operation.meaning)(out.xp, *operands)
