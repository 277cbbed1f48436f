"""Runs IR while compiling, for constant expressions and the first values of statics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from simtdbg.errors import UnsupportedError
from simtdbg.frontend.lowering.builder import value_of
from simtdbg.frontend.semantics import folding
from simtdbg.frontend.semantics.problems import NotConstant
from simtdbg.ir import code
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.operations import Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register, Static, Symbol
from simtdbg.source import Span

MAX_STEPS = 3_000_000
MAX_DEPTH = 512
MAX_BYTES = 1 << 26


@dataclass(eq=False)
class Memory:
    size: int
    data: bytearray = field(default_factory=bytearray)  # the rest is zero
    pointers: dict[int, Address] = field(default_factory=dict)


class Address(NamedTuple):
    target: Memory | Static | Symbol
    offset: int = 0


Value = int | Address  # bits, or an address that only the loader will know


class Interpreter:
    def __init__(
        self, span: Span, body_of: Callable[[code.Function], bool], is_constant: Callable[[Static], bool]
    ) -> None:
        self.span = span
        self.body_of = body_of  # lowers a function, if it may be run now
        self.is_constant = is_constant
        self.memories: dict[Static, Memory] = {}  # those in here beforehand may be written
        self.steps = self.depth = 0

    def fail(self, reason: str) -> NotConstant:
        return NotConstant(f"this is not a constant expression: {reason}", self.span)

    def run(self, function: code.Function, arguments: list[Value]) -> list[Value]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UnsupportedError(f"a constant expression nests more than {MAX_DEPTH} calls", self.span)
        frame: dict[Register | Local, Value] = dict(zip(function.parameters, arguments, strict=True))
        block = function.blocks[0]
        while True:
            self.steps += len(block.instructions)
            if self.steps > MAX_STEPS:
                raise UnsupportedError(
                    f"a constant expression takes more than {MAX_STEPS:,} steps", self.span
                )
            for instruction in block.instructions:
                values = [self._operand(operand, frame) for operand in instruction.operands]
                if isinstance(instruction, code.Return):
                    self.depth -= 1
                    return values
                if isinstance(instruction, code.Terminator):
                    block = instruction.targets[self._choice(instruction, values)]
                else:
                    frame.update(zip(instruction.results, self._execute(instruction, values), strict=False))

    def _operand(self, operand: Operand, frame: dict[Register | Local, Value]) -> Value:
        if isinstance(operand, Constant):
            return operand.bits
        if isinstance(operand, Local) and operand not in frame:
            frame[operand] = Address(Memory(operand.data_type.size))
        return frame.get(operand, 0) if isinstance(operand, Register | Local) else Address(operand)

    def _choice(self, terminator: code.Terminator, values: list[Value]) -> int:
        if isinstance(terminator, code.Branch):
            return not self._compute(terminator.comparison, values)
        if isinstance(terminator, code.Switch):
            return (
                terminator.cases.index(values[0])
                if isinstance(values[0], int) and values[0] in terminator.cases
                else -1
            )
        return 0

    def _execute(self, instruction: code.Instruction, values: list[Value]) -> list[Value]:
        if isinstance(instruction, code.Compute):
            return [self._compute(instruction.operation, values)]
        if isinstance(instruction, code.Load | code.Store):
            return self._access(instruction, values)
        if isinstance(instruction, code.Move | code.Undefine):
            return values
        if isinstance(instruction, code.Call):
            callee = values[0].target if isinstance(values[0], Address) else None
            if not isinstance(callee, code.Function) or not self.body_of(callee):
                raise self.fail(f"'{getattr(callee, 'name', 'it')}' is not constexpr")
            return self.run(callee, values[1:])
        if isinstance(instruction, code.Intrinsic) and instruction.builtin in (Builtin.COPY, Builtin.FILL):
            self._copy_or_fill(instruction.builtin, *values)
            return []
        raise self.fail("it needs the running program")

    def _compute(self, operation: Operation, values: list[Value]) -> Value:
        numbers = [
            value_of(Constant(type, one), type)
            for one, type in zip(values, operation.operands, strict=True)
            if isinstance(one, int)
        ]
        if len(numbers) < len(values):
            return self._compute_addresses(operation, values)
        if operation.divides and not numbers[1]:
            raise self.fail("it divides by zero")
        return Constant.of(operation.result, folding.compute(operation, numbers)).bits

    def _compute_addresses(self, operation: Operation, values: list[Value]) -> Value:
        left, right, name = values[0], values[-1], operation.name
        if (
            isinstance(left, Address)
            and isinstance(right, Address)
            and left.target is right.target
            and len(values) == 2
        ):
            return self._compute(operation, [left.offset % 2**64, right.offset % 2**64])
        if name in ("eq", "ne"):
            return int(name == "ne")
        if name in ("add", "sub") and isinstance(left, Address) and isinstance(right, int):
            return Address(left.target, Scalar.S64.wrap(left.offset + (right if name == "add" else -right)))
        raise self.fail("it computes with an address")

    def _reach(self, address: Value, size: int, writing: bool) -> tuple[Memory, int]:
        if not isinstance(address, Address) or isinstance(address.target, Symbol):
            raise self.fail("it follows a pointer to nothing")
        memory = address.target
        if isinstance(memory, Static):
            memory = self.memories.get(memory) or self._constant_memory(memory, writing)
        if not 0 <= address.offset <= memory.size - size:
            raise self.fail("it goes outside an object")
        if writing and len(memory.data) < address.offset + size:
            if address.offset + size > MAX_BYTES:
                raise self.fail("its object is too large")
            memory.data += bytes(address.offset + size - len(memory.data))
        return memory, address.offset

    def _constant_memory(self, static: Static, writing: bool) -> Memory:
        if writing or not self.is_constant(static):
            raise self.fail(f"'{static.name}' is not a constant")
        pointers = {one.offset: Address(one.target, one.addend) for one in static.relocations}
        return Memory(static.data_type.size, bytearray(static.initial), pointers)

    def _access(self, access: code.Access, values: list[Value]) -> list[Value]:
        base, index, scalar = values[0], values[1], access.type
        if isinstance(base, Address) and isinstance(index, int):
            base = Address(
                base.target, base.offset + access.offset + access.index_type.wrap(index) * access.scale
            )
        count = len(access.results) or len(values) - 2
        memory, start = self._reach(base, count * scalar.size, writing=not access.results)
        loaded: list[Value] = []
        for index, at in enumerate(range(start, start + count * scalar.size, scalar.size)):
            stored = None if access.results else values[2 + index]
            if stored is None:
                bits = int.from_bytes(memory.data[at : at + scalar.size], "little")
                loaded.append(
                    memory.pointers.get(at) or (scalar.wrap(bits) % 2**32 if scalar.size < 4 else bits)
                )
            elif isinstance(stored, Address):
                memory.pointers[at] = stored
            else:
                memory.pointers.pop(at, None)
                memory.data[at : at + scalar.size] = (stored % (1 << scalar.bits)).to_bytes(
                    scalar.size, "little"
                )
        return loaded

    def _copy_or_fill(self, builtin: Builtin, target: Value, source: Value, size: Value) -> None:
        assert isinstance(size, int)
        data, pointers = b"", {}
        if builtin is Builtin.COPY:
            origin, start = self._reach(source, size, writing=False)
            data = bytes(origin.data[start : start + size]).ljust(size, b"\0")
            pointers = {at - start: one for at, one in origin.pointers.items() if start <= at < start + size}
        memory, start = self._reach(target, size, writing=bool(data or source))
        if builtin is Builtin.FILL:
            assert isinstance(source, int)
            data = bytes([source % 256]) * max(min(size, len(memory.data) - start), 0)
        if not isinstance(target, Address) or (
            isinstance(target.target, Static) and target.target not in self.memories
        ):
            raise self.fail("it writes to a variable")
        memory.data[start : start + len(data)] = data
        kept = {at: one for at, one in memory.pointers.items() if not start <= at < start + size}
        memory.pointers = kept | {start + at: one for at, one in pointers.items()}
