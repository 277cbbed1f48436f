"""What compiling any one instruction needs: its warp and registers, the clock, and ways to leave."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from llvmlite import ir as llvm

from simtdbg.engine.core import counters
from simtdbg.engine.core.records import Code, Core, Flag, Warp
from simtdbg.engine.core.windows import Window
from simtdbg.engine.native.registers import ROOT, Registers
from simtdbg.pynative.primitives import POINTER
from simtdbg.pynative.subset import WORD
from simtdbg.pynative.translator import Body, Translator
from simtdbg.pynative.values import I64, RecordValue, SymbolicNamespace, Value

Addresses = Callable[[Any, int], int]  # of the engine's native functions, for a width


class Emitter:
    """Of a function that takes the warp, frame, mask and a segment's pc, and gives what a handler would."""

    def __init__(self, core: Core, width: int, windows: int, addresses: Addresses) -> None:
        self.core = core
        self.width = width
        self.counting = width > 1 and bool(core.counters)
        self._addresses = addresses
        self._next_window = windows + WORD
        translator = Translator()
        self.module = translator.module
        self.function = llvm.Function(self.module, llvm.FunctionType(I64, [POINTER, *[I64] * 4]), "loop")
        self.function.attributes.add("nounwind")
        self.body = Body(translator, self.function)
        self.builder = self.body.builder
        self.emit: Any = self.body.primitives
        self.xp: Any = SymbolicNamespace(self.builder)
        arguments: list[Any] = [Value(self.builder, each) for each in self.function.args[1:]]
        warp, self.frame, mask, self.entry = arguments
        self.warp = RecordValue(Warp, warp)
        self.mask = mask if width > 1 else 1
        self.registers = Registers(core, self.body, self.frame, self.mask, width)
        self.tallies: Any = None
        self.site: Any = None  # the user's call, for which the library's instructions count
        self.pc = self._first = 0
        self.began: Any = None

    def begin_segment(self, pc: int) -> None:
        self.registers.forget()
        self.pc = self._first = pc
        self.began = self.field(ROOT, "time")

    def new_window(self) -> RecordValue:
        self._next_window += Window.SIZE
        return RecordValue(Window, self._next_window - Window.SIZE)

    def field(self, record: RecordValue, name: str) -> Any:
        return self.emit.peek(ROOT, record.address + record.kind.OFFSETS[name])

    def set_field(self, record: RecordValue, name: str, value: Any) -> None:
        self.emit.poke(ROOT, record.address + record.kind.OFFSETS[name], value)

    def inline(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.body.call(function, list(arguments), {})

    def call(self, entry: Callable[..., Any] | int, *arguments: Any) -> Any:
        """One of the engine's entries, or the handler of an opcode."""
        return self.emit.call_native(ROOT, self._addresses(entry, self.width), *arguments)

    def unless(self, condition: Any, rarely: bool = True) -> AbstractContextManager[object]:
        block: AbstractContextManager[object]
        block = self.builder.if_then(self.body.holds(condition == 0), likely=False if rarely else None)
        return block

    def set_time(self, done: bool) -> None:
        """To the moment before the instruction in hand, or after it."""
        self.set_field(ROOT, "time", self.began + ((self.pc - self._first) // Code.SIZE + done))

    def give(self, pc: Any) -> None:
        self.builder.ret(self.emit.integer(pc).llvm)

    def require(self, condition: Any) -> None:
        """Otherwise the interpreter gets the instruction in hand."""
        self.registers.save()
        with self.unless(condition):
            self.set_time(done=False)
            self.give(self.pc)

    def hand_over(self, code: Code) -> Any:
        """Calls the instruction's handler, and gives what that does."""
        self.registers.save()
        self.set_time(done=False)
        arguments = self.warp.address, code.address, self.frame, self.mask
        if self.counting:
            self.call(counters.observe, *arguments)
        return self.call(code.real_opcode, *arguments)

    def hand_over_and_go_on(self, code: Code) -> None:
        pc = self.hand_over(code)
        with self.unless(pc == code.address + Code.SIZE):
            self.set_time(done=True)
            self.give(pc)

    def count(self, code: Code, is_branch: bool = False) -> None:
        if self.counting:
            in_library = code.flags & Flag.LIBRARY
            tally = RecordValue(counters.Tally, self.tallies + (self.site if in_library else code.address))
            self.inline(counters.count_instruction, tally, self.mask)
            if is_branch and not in_library:
                self.inline(counters.count_branch, tally, 0)
