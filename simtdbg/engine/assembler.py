"""IR to the interpreter's code, an instruction for an instruction."""

import struct
from collections.abc import Hashable, Sequence
from typing import Protocol

from simtdbg.engine.analysis import numbers, swap_seeds
from simtdbg.engine.core import arithmetic, atomics
from simtdbg.engine.core.collectives import Collective
from simtdbg.engine.core.opcodes import OPCODES
from simtdbg.engine.core.patterns import NEAR
from simtdbg.engine.core.records import Code, Flag, Index, Kind
from simtdbg.engine.core.rows import bits_type
from simtdbg.engine.image import Image
from simtdbg.engine.routines import LoadedFunction
from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import COMPARE_AND_SWAP, EXCHANGE, Builtin, Reach
from simtdbg.ir.operations import OPERATIONS
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register, Static, Symbol
from simtdbg.pynative.subset import wrap

Fields = dict[str, int]
_CODE = struct.Struct(f"{len(Code.OFFSETS)}q")
_INDEXES = {
    Scalar.S32: Index.SIGNED,
    Scalar.U32: Index.UNSIGNED,
    Scalar.S64: Index.WIDE,
    Scalar.U64: Index.WIDE,
}
_PLAIN_BUILTINS = {
    Builtin.CLOCK: "clock",
    Builtin.ACTIVE_MASK: "active_mask",
    Builtin.BARRIER: "barrier",
    Builtin.BARRIER_COUNT: "barrier",
    Builtin.ALLOCATE: "malloc",
    Builtin.RELEASE: "free",
    Builtin.ALLOCATION_SIZE: "allocation_size",
}


class Symbols(Protocol):
    def pointer_to(self, target: Static | Symbol) -> int: ...

    def loaded(self, function: ir.Function) -> LoadedFunction: ...

    def signature(self, parameters: Sequence[Scalar], results: Sequence[Scalar]) -> int: ...


def encode(key: Hashable, **fields: int) -> Fields:
    return {"opcode": OPCODES[key], "real_opcode": OPCODES[key], **fields}


def put_code(image: Image, address: int, fields: Fields) -> None:
    _CODE.pack_into(image.core.buffer, address, *(fields.get(name, 0) for name in Code.OFFSETS))


class Assembler:
    def __init__(self, image: Image, symbols: Symbols, loaded: LoadedFunction) -> None:
        self._image = image
        self._symbols = symbols
        self._loaded = loaded
        self._starts: dict[ir.Block, int] = {}
        self._seeds: set[ir.Load] = set()
        self._numbers: set[Register] = set()

    def assemble(self) -> None:
        function = self._loaded.function
        self._seeds, self._numbers = swap_seeds(function), numbers(function)
        kept, positions = function.laid_out()
        entry = self._loaded.routine.entry = self._image.reserve(len(kept) * Code.SIZE)
        self._starts = {block: entry + at * Code.SIZE for block, at in positions.items()}
        for number, instruction in enumerate(kept):
            fields = self._encode(instruction)
            if function.library:
                fields["flags"] = fields.get("flags", 0) | Flag.LIBRARY
            self._loaded.addresses[instruction] = entry + number * Code.SIZE
            put_code(self._image, entry + number * Code.SIZE, fields)

    def operand(self, operand: Operand) -> int:
        if isinstance(operand, Register | Local):
            return self._loaded.rows[operand]
        if isinstance(operand, Constant):
            extended = operand.bits if operand.type.size >= 4 else int(operand.value) & 0xFFFFFFFF
            return self._image.constant(extended, max(operand.type.size, 4), self._loaded.width)
        return self._image.constant(self._symbols.pointer_to(operand), 8, self._loaded.width)

    def call_fields(self, arguments: Sequence[Operand], results: Sequence[int]) -> Fields:
        table = self._image.table([*self._with_widths(arguments), *results])
        return {
            "count": len(arguments),
            "size": len(results),
            "table": table,
            "offset": self._loaded.routine.frame_bytes,
            "scale": self._loaded.routine.bystanders,
        }

    def _with_widths(self, operands: Sequence[Operand]) -> list[int]:
        return [word for each in operands for word in (self.operand(each), each.type.size == 8)]

    def _list(self, operands: Sequence[Operand]) -> Fields:
        return {"count": len(operands), "table": self._image.table([self.operand(each) for each in operands])}

    def _registers(self, instruction: ir.Instruction) -> Fields:
        """The first result and the first three operands, each in its usual field."""
        fields = {name: self.operand(each) for name, each in zip("abc", instruction.operands, strict=False)}
        fields["count"] = len(instruction.operands)
        return fields | {"d": self.operand(instruction.results[0])} if instruction.results else fields

    def _encode(self, instruction: ir.Instruction) -> Fields:
        operands = instruction.operands
        match instruction:
            case ir.Compute():
                return self._compute(instruction)
            case ir.Move():
                return encode(("move", instruction.results[0].type.size), **self._registers(instruction))
            case ir.Access():
                return self._access(instruction)
            case ir.Undefine() if operands:
                assert isinstance(operands[0], Local)
                return encode("undefine_memory", a=self.operand(operands[0]), size=operands[0].data_type.size)
            case ir.Undefine():
                return encode("undefine", **self._list(instruction.results))
            case ir.Intrinsic():
                return self._intrinsic(instruction)
            case ir.Call():
                return self._call(instruction)
            case ir.Service():
                return encode(
                    "service", **self._list(operands), flags=Flag.LAUNCH * (instruction.name == "launch")
                )
            case ir.Jump():
                return encode("jump", d=self._starts[instruction.targets[0]])
            case ir.Branch():
                yes, no = (self._starts[target] for target in instruction.targets)
                return encode(("branch", instruction.comparison), **self._registers(instruction), d=yes, c=no)
            case ir.Switch():
                return self._switch(instruction)
        assert isinstance(instruction, ir.Return)
        table = self._image.table(self._with_widths(operands))
        return encode(
            "leave", d=self._loaded.routine.address, count=len(operands), table=table, flags=Flag.RETURN
        )

    def _compute(self, compute: ir.Compute) -> Fields:
        operation = compute.operation
        fields = self._registers(compute) | {"scale": operation.type.size, "offset": operation.result.size}
        fields = dict.fromkeys("bc", fields["a"]) | fields  # a handler looks at all three
        if operation in OPCODES:
            return encode(operation, **fields)
        fields["flags"] = Flag.DIVIDES * operation.divides | Flag.TOLERANT * operation.tolerant
        if operation.by_lane:
            return encode("compute_by_lane", **fields, index=arithmetic.BY_LANE.index(operation))
        return encode("compute_carefully", **fields, index=arithmetic.CAREFUL.index(operation))

    def _switch(self, switch: ir.Switch) -> Fields:
        wide = switch.operands[0].type.size == 8
        *targets, default = (self._starts[target] for target in switch.targets)
        values = (wrap(case) if wide else case & 0xFFFFFFFF for case in switch.cases)
        table = self._image.table(
            [word for case in sorted(zip(values, targets, strict=True)) for word in case]
        )
        value = self.operand(switch.operands[0])
        return encode("switch", a=value, d=default, count=len(targets), table=table, flags=Flag.WIDE * wide)

    def _call(self, call: ir.Call) -> Fields:
        callee, *arguments = call.operands
        fields = self.call_fields(arguments, [self.operand(result) for result in call.results])
        signature = self._symbols.signature(
            [each.type for each in arguments], [each.type for each in call.results]
        )
        if isinstance(callee, ir.Function) and callee.side is self._loaded.function.side:
            if [each.type.size == 8 for each in arguments] == [
                each.type.size == 8 for each in callee.parameters
            ]:
                return encode("call", d=self._symbols.loaded(callee).routine.address, **fields)
        return encode("call_pointer", a=self.operand(callee), index=signature, **fields)

    def _access(self, access: ir.Access) -> Fields:
        scalar = access.type
        values = access.results if isinstance(access, ir.Load) else access.operands[2:]
        fields = self._registers(access) | self._list(values)
        fields |= {"offset": access.offset, "scale": access.scale, "size": scalar.size * len(values)}
        fields["index"] = _INDEXES[access.index_type] if access.scale else Index.NONE
        fields["far_index"] = -(NEAR >> (access.scale - 1).bit_length()) if 0 < access.scale <= NEAR else -1
        flags = Flag.VOLATILE * access.volatile | Flag.VECTOR * (len(values) > 1)
        if isinstance(access, ir.Load):
            polls = access.volatile or access in self._seeds
            flags |= Flag.NUMBER * self._numbers.issuperset(access.results)
            loaded = scalar if scalar.size < 4 else bits_type(scalar.size)
            return encode(("load", loaded), **fields, flags=flags, access=Kind.POLL if polls else Kind.READ)
        if isinstance(access, ir.Store):
            return encode(("store", scalar.size), **fields, flags=flags, access=Kind.WRITE)
        assert isinstance(access, ir.Atomic)
        swaps = {EXCHANGE: atomics.EXCHANGE, COMPARE_AND_SWAP: atomics.COMPARE_AND_SWAP}
        update = swaps.get(access.name) or atomics.UPDATES.index(OPERATIONS[access.name, scalar])
        kind = Kind.BLOCK_ATOMIC if access.reach is Reach.BLOCK else Kind.ATOMIC
        return encode("atomic", **fields | {"size": scalar.size}, access=kind, update=update)

    def _intrinsic(self, intrinsic: ir.Intrinsic) -> Fields:
        builtin, operands = intrinsic.builtin, intrinsic.operands
        fields = self._registers(intrinsic)
        if builtin in _PLAIN_BUILTINS:
            return encode(_PLAIN_BUILTINS[builtin], **fields)
        if builtin in (Builtin.COPY, Builtin.FILL):
            return encode(builtin.spelling, **fields, access=Kind.WRITE)
        if builtin in (Builtin.SPECIAL, Builtin.FENCE):
            assert isinstance(operands[0], Constant)
            if builtin is Builtin.SPECIAL:
                return encode("special", **fields, index=operands[0].bits)
            return encode("fence", flags=Flag.BLOCK_REACH * (operands[0].bits == Reach.BLOCK))
        fields.setdefault("b", self.operand(Constant(Scalar.U32, 0)))
        fields["table"] = self.operand(operands[3]) if len(operands) > 3 else 0
        wide = len(operands) > 1 and operands[1].type.size == 8
        return encode("collective", **fields, index=Collective[builtin.name], flags=Flag.WIDE * wide)
