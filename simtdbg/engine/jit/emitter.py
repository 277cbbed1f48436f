"""What compiling any instruction needs: its warp and registers, the clock, and exits to the interpreter."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from llvmlite import ir as llvm

from simtdbg.engine.core.access.address_caches import AddressCache
from simtdbg.engine.core.observe import counters
from simtdbg.engine.core.state.records import Code, Flag, Warp, Worker
from simtdbg.engine.core.state.target import Target
from simtdbg.engine.jit.register_values import Registers
from simtdbg.pynative.primitives import POINTER
from simtdbg.pynative.subset import WORD
from simtdbg.pynative.translator import Body, Translator
from simtdbg.pynative.values import I64, RecordValue, SymbolicNamespace, Value

Addresses = Callable[[Any, Target], int]  # gives the address of a core function, for a target


class Emitter:
    """Builds a function of a warp, a frame, a mask and a superblock's pc, which returns as a handler does."""

    def __init__(self, worker: Worker, target: Target, caches: int, addresses: Addresses) -> None:
        self.worker = worker
        self.target, self.width = target, target.width
        self.counting = target.on_device and bool(worker.config.counters)
        self._addresses = addresses
        self._next_cache = caches + WORD
        translator = Translator()
        self.module = translator.module
        self.function = llvm.Function(self.module, llvm.FunctionType(I64, [POINTER, *[I64] * 5]), "loop")
        self.function.attributes.add("nounwind")
        self.body = Body(translator, self.function)
        self.builder = self.body.builder
        self.emit: Any = self.body.primitives
        self.xp: Any = SymbolicNamespace(self.builder)
        arguments: list[Any] = [Value(self.builder, each) for each in self.function.args[1:]]
        root, warp, self.frame, mask, self.entry = arguments
        self.root = RecordValue(Worker, root)
        self.config, self.state = (self.body.attribute(self.root, name) for name in ("config", "state"))
        self.warp = RecordValue(Warp, warp)
        self.mask = mask if self.width > 1 else 1
        self.registers = Registers(worker, self.body, self.root, self.frame, self.mask, self.width)
        self.site_counts: Any = None
        self.site: Any = None  # the user's call, for which the library's instructions count
        self.pc = self._first = 0
        self.began: Any = None

    def begin_superblock(self, pc: int) -> None:
        self.registers.clear()
        self.pc = self._first = pc
        self.began = self.field(self.root, "time")

    def new_cache(self) -> RecordValue:
        self._next_cache += AddressCache.SIZE
        return RecordValue(AddressCache, self._next_cache - AddressCache.SIZE)

    def field(self, record: RecordValue, name: str) -> Any:
        return self.emit.peek(self.root, record.address + record.kind.OFFSETS[name])

    def set_field(self, record: RecordValue, name: str, value: Any) -> None:
        self.emit.poke(self.root, record.address + record.kind.OFFSETS[name], value)

    def inline(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Emits a function of the core in place."""
        return self.body.call(function, list(arguments), {})

    def call(self, entry: Callable[..., Any] | int, *arguments: Any) -> Any:
        """Emits a call of one of the core's entries, or of an opcode's handler."""
        return self.emit.call_native(self.root, self._addresses(entry, self.target), *arguments)

    def unless(self, condition: Any, rarely: bool = True) -> AbstractContextManager[object]:
        """Returns a context for code that runs only if the condition is 0."""
        block: AbstractContextManager[object]
        block = self.builder.if_then(self.body.holds(condition == 0), likely=False if rarely else None)
        return block

    def set_time(self, done: bool) -> None:
        """Sets the clock to the time before the current instruction, or after it if it is `done`."""
        self.set_field(self.root, "time", self.began + ((self.pc - self._first) // Code.SIZE + done))

    def exit_to(self, pc: Any) -> None:
        """Emits an exit to the interpreter, which goes on at this pc."""
        self.builder.ret(self.emit.integer(pc).llvm)

    def require(self, condition: Any) -> None:
        """Emits a guard: if the condition fails, the interpreter runs the current instruction."""
        self.registers.save()
        with self.unless(condition):
            self.set_time(done=False)
            self.exit_to(self.pc)

    def call_handler(self, code: Code) -> Any:
        """Emits a call of the instruction's handler, and returns the pc that it gives."""
        self.registers.save()
        self.set_time(done=False)
        arguments = self.warp.address, code.address, self.frame, self.mask
        if self.counting:
            self.call(counters.observe, *arguments)
        return self.call(code.real_opcode, *arguments)

    def call_handler_and_continue(self, code: Code) -> None:
        """Emits a call of the instruction's handler, and an exit unless the next instruction follows."""
        pc = self.call_handler(code)
        with self.unless(pc == code.address + Code.SIZE):
            self.set_time(done=True)
            self.exit_to(pc)

    def count(self, code: Code, is_branch: bool = False) -> None:
        """Emits the profiler's counts for an instruction, if they are on."""
        if self.counting:
            in_library = code.flags & Flag.LIBRARY
            counts = RecordValue(
                counters.InstructionCounts, self.site_counts + (self.site if in_library else code.address)
            )
            self.inline(counters.count_instruction, counts, self.mask)
            if is_branch and not in_library:
                self.inline(counters.count_branch, counts, 0)
