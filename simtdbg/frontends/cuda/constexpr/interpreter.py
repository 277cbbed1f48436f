"""Runs IR while compiling, for constant expressions and the initial values of static variables.

Each basic block is turned into closures when it is first reached, so a loop decodes its instructions only
once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.constexpr import arithmetic
from simtdbg.frontends.cuda.constexpr.memory import Address, Memory, Value
from simtdbg.ir import code
from simtdbg.ir.intrinsics import WAITS_FOR_COPIES, Builtin, Rounding
from simtdbg.ir.operations import Mode, Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register, Static, Symbol

MAX_STEPS = 3_000_000
MAX_DEPTH = 512
MAX_BYTES = 1 << 26
# Slow work counts for as many steps as would take the same time, so that the limit bounds the time.
BYTES_A_STEP = 512
STEPS_THROUGH_TABLE = 30

Key = int | Register | Local | Static | Symbol  # an operand, with a constant as its bits


class NotConstant(CompileError):
    """Raised when an expression cannot be evaluated while compiling."""


class CallFrame(dict[Key, Value]):
    """The values of one call's registers and locals, each created on first use."""

    def __missing__(self, key: Key) -> Value:
        value: Value
        if isinstance(key, int):
            value = key
        elif isinstance(key, Register):
            value = 0
        else:
            value = Address(Memory(key.data_type.size) if isinstance(key, Local) else key)
        self[key] = value
        return value


Step = Callable[[CallFrame], None]


class CompiledBlock(NamedTuple):
    """A basic block as closures: one for each instruction, and one that picks the next block."""

    steps: list[Step]
    following: Callable[[CallFrame], code.Block | None]  # returns None when the function returns


def _keys(operands: list[Operand]) -> list[Key]:
    return [one.bits if isinstance(one, Constant) else one for one in operands]


class Interpreter:
    """Evaluates one constant expression, within limits on steps, call depth and memory."""

    def __init__(
        self,
        span: Span,
        body_of: Callable[[code.Function], bool],
        is_constant: Callable[[Static], bool],
        overran: list[Span],
    ) -> None:
        self.span = span
        self.body_of = body_of  # lowers a function, if it may be run now
        self.is_constant = is_constant
        # An error waits until its declaration is used. Meanwhile others may call the same endless function,
        # so after the first overrun in a program they get few steps, and their errors point to it.
        self.overran = overran
        self.steps_left = MAX_STEPS // 30 if overran else MAX_STEPS
        self.depth = 0
        self.made_nan = False  # if so, the device would have given other bits than the host
        self.memories: dict[Static, Memory] = {}  # the contents of the statics that may be written
        self._constants: dict[Static, Memory] = {}
        self._prepared: dict[code.Block, CompiledBlock] = {}

    def fail(self, reason: str) -> NotConstant:
        return NotConstant(f"this is not a constant expression: {reason}", self.span)

    def run(self, function: code.Function) -> list[Value]:
        return self._call(function, [])

    # CPython maps and unmaps memory each time its frames cross the end of a chunk, which can make a loop
    # ten times slower. A frame this large starts a chunk with room for all the calls that follow it.
    run.__code__ = run.__code__.replace(co_stacksize=1 << 16)

    def _call(self, function: code.Function, arguments: list[Value]) -> list[Value]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UnsupportedError(f"a constant expression nests more than {MAX_DEPTH} calls", self.span)
        frame = CallFrame(zip(function.parameters, arguments, strict=True))
        block = function.blocks[0]
        while True:
            self._spend(len(block.instructions))
            steps, following = self._prepared.get(block) or self._prepare(block)
            for step in steps:
                step(frame)
            if (chosen := following(frame)) is None:
                self.depth -= 1
                return [frame[key] for key in _keys(block.terminator.operands)]
            block = chosen

    def _spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            self.overran.append(self.span)
            message = f"a constant expression takes more than {MAX_STEPS:,} steps"
            raise UnsupportedError(message, self.overran[0])

    def _prepare(self, block: code.Block) -> CompiledBlock:
        steps = [
            self._step(one)
            for one in block.instructions[:-1]
            if not isinstance(one, code.Undefine | code.CheckOverflow | code.CheckRule)
        ]
        self._prepared[block] = CompiledBlock(steps, self._choice(block.terminator))
        return self._prepared[block]

    def _choice(self, terminator: code.Terminator) -> Callable[[CallFrame], code.Block | None]:
        targets, keys = terminator.targets, _keys(terminator.operands)
        if isinstance(terminator, code.Branch):
            holds = self._computation(terminator.comparison, Mode.NONE, keys)
            return lambda frame: targets[not holds(frame)]
        if isinstance(terminator, code.Switch):
            cases: dict[Value, code.Block] = dict(zip(terminator.cases, targets, strict=False))
            return lambda frame: cases.get(frame[keys[0]], targets[-1])
        return lambda _: targets[0] if targets else None

    def _step(self, instruction: code.Instruction) -> Step:
        keys, results = _keys(instruction.operands), instruction.results
        if isinstance(instruction, code.Load | code.Store):
            return self._access(instruction, keys)
        if isinstance(instruction, code.Compute):
            compute = self._computation(instruction.operation, instruction.mode, keys)
            return lambda frame: frame.__setitem__(results[0], compute(frame))
        if isinstance(instruction, code.Move):
            return lambda frame: frame.__setitem__(results[0], frame[keys[0]])
        return lambda frame: frame.update(
            zip(results, self._execute(instruction, [frame[key] for key in keys]), strict=False)
        )

    def _execute(self, instruction: code.Instruction, values: list[Value]) -> list[Value]:
        if isinstance(instruction, code.Call):
            callee = values[0].target if isinstance(values[0], Address) else None
            if not isinstance(callee, code.Function) or not self.body_of(callee):
                raise self.fail(f"'{getattr(callee, 'name', 'it')}' is not constexpr")
            return self._call(callee, values[1:])
        if isinstance(instruction, code.Intrinsic) and instruction.builtin in (Builtin.COPY, Builtin.FILL):
            self._copy_or_fill(instruction.builtin, *values)
            return []
        if isinstance(instruction, code.AsyncCopy):
            target, source, present = values
            assert isinstance(present, int)
            self._copy_or_fill(Builtin.FILL, target, 0, instruction.size)
            self._copy_or_fill(Builtin.COPY, target, source, min(present, instruction.size))
            return []
        if isinstance(instruction, code.Check):
            self._check(instruction, values[0])
            return []
        if isinstance(instruction, code.Intrinsic) and instruction.builtin in WAITS_FOR_COPIES:
            return []  # each copy was done at once
        if isinstance(instruction, code.Intrinsic) and instruction.builtin is Builtin.ROUNDING_MODE:
            return [int(Rounding.TO_NEAREST)]
        raise self.fail("it needs the running program")

    def _check(self, check: code.Check, value: Value) -> None:
        if isinstance(check, code.CheckIndex):
            if isinstance(value, int) and not 0 <= check.index_type.wrap(value) + check.offset < check.length:
                raise self.fail("a subscript is outside its array")
        elif isinstance(value, Address) and isinstance(value.target, Memory):
            value.target.ended = isinstance(check, code.EndLifetime)

    def _computation(self, operation: Operation, mode: Mode, keys: list[Key]) -> Callable[[CallFrame], Value]:
        flushes = Mode.FLUSH_TO_ZERO in mode
        plain, bits_of = arithmetic.plain(operation), operation.result.bits_of
        operands = [(key, type.from_bits) for key, type in zip(keys, operation.operands, strict=True)]

        def compute(frame: CallFrame) -> Value:
            numbers: list[Any] = []
            for key, from_bits in operands:
                value = frame[key]
                if not isinstance(value, int):
                    return self._compute_addresses(operation, [frame[key] for key in keys])
                numbers.append(from_bits(value))
            result = plain(*numbers)
            if result is None or result != result or flushes:
                return self._compute_unusual(operation, mode, [frame[key] for key in keys])
            return bits_of(result)

        return compute

    def _compute_unusual(self, operation: Operation, mode: Mode, operands: list[Any]) -> int:
        if operation.divides and not operands[1]:
            raise self.fail("it divides by zero")
        self._spend(STEPS_THROUGH_TABLE)
        bits = operation.evaluate_bits(operands, mode)
        self.made_nan |= Mode.DEVICE_NAN in operation.modes and math.isnan(operation.result.from_bits(bits))
        return bits

    def _compute_addresses(self, operation: Operation, values: list[Value]) -> Value:
        left, right, name = values[0], values[-1], operation.name
        if (
            isinstance(left, Address)
            and isinstance(right, Address)
            and left.target is right.target
            and len(values) == 2
        ):
            offsets = [operation.type.bits_of(left.offset), operation.type.bits_of(right.offset)]
            return arithmetic.compute(operation, offsets)
        if name in ("eq", "ne"):
            return int(name == "ne")
        if name in ("add", "sub") and isinstance(left, Address) and isinstance(right, int):
            return Address(left.target, Scalar.S64.wrap(left.offset + (right if name == "add" else -right)))
        raise self.fail("it computes with an address")

    def _reach(self, address: Value, offset: int, size: int, writing: bool) -> tuple[Memory, int]:
        """Returns the object and the offset that an access touches, after checking its bounds."""
        if isinstance(address, int):
            raise self.fail("it follows a pointer to nothing")
        memory, start = address.target, address.offset + offset
        if not isinstance(memory, Memory):
            memory = self._static_memory(memory, writing)
        if memory.ended:
            raise self.fail("it uses an object whose lifetime has ended")
        if not 0 <= start <= memory.size - size:
            raise self.fail("it goes outside an object")
        if writing and (growth := start + size - len(memory.data)) > 0:
            if start + size > MAX_BYTES:
                raise self.fail("its object is too large")
            self._spend(growth // BYTES_A_STEP)
            memory.data += bytes(growth)
        return memory, start

    def _static_memory(self, static: Static | Symbol, writing: bool) -> Memory:
        if isinstance(static, Symbol):
            raise self.fail("it follows a pointer to nothing")
        if static in self.memories:
            return self.memories[static]
        if writing or not self.is_constant(static):
            raise self.fail(f"'{static.name}' is not a constant")
        if static not in self._constants:
            self._constants[static] = Memory.of_constant(static)
        return self._constants[static]

    def _access(self, access: code.Access, keys: list[Key]) -> Step:
        base, index, *stored = keys
        scalar, writing = access.type, not access.results
        parts = [(key, n * scalar.size) for n, key in enumerate(access.results or stored)]
        size = len(parts) * scalar.size

        def step(frame: CallFrame) -> None:
            offset = access.offset
            if count := frame[index]:
                if not isinstance(count, int):
                    raise self.fail("it computes with an address")
                offset += access.index_type.wrap(count) * access.scale
            memory, start = self._reach(frame[base], offset, size, writing)
            for key, at in parts:
                if writing:
                    memory.store(start + at, scalar, frame[key])
                else:
                    frame[key] = memory.load(start + at, scalar)

        return step

    def _copy_or_fill(self, builtin: Builtin, target: Value, source: Value, size: Value) -> None:
        assert isinstance(size, int)
        data, pointers = bytearray(), {}
        if builtin is Builtin.COPY:
            origin, start = self._reach(source, 0, size, writing=False)
            self._spend(size // BYTES_A_STEP + min(size, len(origin.pointers)))
            data = origin.data[start : start + size].ljust(size, b"\0")
            pointers = origin.pointers_within(start, size)
        memory, start = self._reach(target, 0, size, writing=bool(data or source))
        if memory.read_only:
            raise self.fail("it writes to a variable")
        if builtin is Builtin.FILL:
            assert isinstance(source, int)
            data = bytearray([source % 256]) * max(min(size, len(memory.data) - start), 0)
        self._spend(len(data) // BYTES_A_STEP + min(size, len(memory.pointers)))
        memory.replace(start, size, data, pointers)
