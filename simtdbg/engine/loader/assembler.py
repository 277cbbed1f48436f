"""Encodes IR as bytecode for the interpreter, one bytecode instruction for each IR instruction.

The linker calls it once the function's frame is laid out. `Code` in `core/state/records.py` is the format.
"""

import struct
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from simtdbg.engine.core.access import atomics
from simtdbg.engine.core.access.patterns import NEAR
from simtdbg.engine.core.execute import arithmetic
from simtdbg.engine.core.execute.opcodes import OPCODES, TRAPPED
from simtdbg.engine.core.execute.rounding import ROUNDING
from simtdbg.engine.core.state.records import Code, Flag, Index, Kind
from simtdbg.engine.core.state.registers import bits_type
from simtdbg.engine.core.sync.collectives import Collective
from simtdbg.engine.loader.alias_roots import AliasChecks
from simtdbg.engine.loader.attached_checks import CheckAttacher
from simtdbg.engine.loader.check_analyses import after_last_barrier
from simtdbg.engine.loader.data_flow import DataFlow
from simtdbg.engine.loader.image import Image
from simtdbg.engine.loader.loaded_function import LoadedFunction
from simtdbg.engine.loader.polling import Polling
from simtdbg.engine.loader.quiet_accesses import quiet_accesses
from simtdbg.engine.loader.register_uses import cas_first_loads, passive_registers
from simtdbg.ir import code as ir
from simtdbg.ir.analysis.step_liveness import StepLiveness
from simtdbg.ir.intrinsics import (
    COMPARE_AND_SWAP,
    DEPENDENCY_CONTROLS,
    EXCHANGE,
    WAITS_FOR_COPIES,
    Builtin,
    MemoryScope,
)
from simtdbg.ir.operations import OPERATIONS, Mode
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register, Static, Symbol
from simtdbg.pynative.subset import wrap

Fields = dict[str, int]
_CODE = struct.Struct(f"{len(Code.OFFSETS)}q")
_GRID_BARRIER = "__simt_grid_barrier"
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
    Builtin.CLUSTER_TEST: "cluster_test",
    Builtin.ROUNDING_MODE: "rounding_mode",
    Builtin.SET_ROUNDING_MODE: "rounding_mode",
    Builtin.ALLOCATE: "malloc",
    Builtin.RELEASE: "free",
    Builtin.ALLOCATION_SIZE: "allocation_size",
}


class CheckAnalyses(NamedTuple):
    """What the checkers need to know of all the functions that are linked together."""

    flow: DataFlow
    aliases: AliasChecks


class Symbols(Protocol):
    """What the assembler needs to ask of the linker."""

    sets_rounding: bool  # whether the program can change the host's rounding mode

    def pointer_to(self, target: Static | Symbol) -> int: ...

    def loaded(self, function: ir.Function) -> LoadedFunction: ...

    def signature(self, parameters: Sequence[Scalar], results: Sequence[Scalar]) -> int: ...


def encode(key: Hashable, **fields: int) -> Fields:
    """Returns an instruction's fields, with the opcode that `OPCODES` lists under this key."""
    return {"opcode": OPCODES[key], "real_opcode": OPCODES[key], **fields}


def put_code(image: Image, address: int, fields: Fields) -> None:
    """Writes an instruction into the image. Fields that are not given are 0."""
    _CODE.pack_into(image.worker.buffer, address, *(fields.get(name, 0) for name in Code.OFFSETS))


def _may_wait(step: ir.Instruction) -> bool:
    """Returns whether an instruction is a barrier or a `*_sync` call."""
    return ir.is_barrier(step) or (
        isinstance(step, ir.Intrinsic) and step.builtin.name in Collective.__members__
    )


def _is_in_grid_barrier(function: ir.Function, instruction: ir.Instruction) -> bool:
    if not isinstance(instruction, ir.Access | ir.Fence):
        return False
    names = (
        [function.name, *(each.function for each in instruction.origin.chain())]
        if instruction.origin
        else [function.name]
    )
    return _GRID_BARRIER in names and (isinstance(instruction, ir.Fence) or instruction.strong)


class Assembler:
    """Encodes one function."""

    def __init__(self, image: Image, symbols: Symbols, loaded: LoadedFunction) -> None:
        self._image = image
        self._symbols = symbols
        self._loaded = loaded
        self._starts: dict[ir.Block, int] = {}
        self._cas_loads: set[ir.Load] = set()
        self._polling = Polling(self._loaded.function)

    def assemble(self, analyses: CheckAnalyses | None) -> None:
        """Writes the bytecode. `analyses` is None with checks off."""
        function = self._loaded.function
        self._cas_loads = cas_first_loads(function)
        kept, positions = function.laid_out()
        entry = self._loaded.descriptor.entry = self._image.reserve(len(kept) * Code.SIZE)
        self._starts = {block: entry + at * Code.SIZE for block, at in positions.items()}
        for_checkers = self._for_checkers(kept, positions, analyses) if analyses else {}
        live = self._live_tables(kept, positions)
        for number, instruction in enumerate(kept):
            own, added = self._encode(instruction), for_checkers.get(instruction, {})
            fields = (
                own
                | live.get(instruction, {})
                | added
                | {"flags": own.get("flags", 0) | added.get("flags", 0)}
            )
            if _is_in_grid_barrier(function, instruction):
                fields["flags"] |= Flag.GRID_BARRIER
            if function.library:
                fields["flags"] |= Flag.LIBRARY
            elif instruction.origin and instruction.origin.span.file.library:
                fields["flags"] |= Flag.INLINED_LIBRARY
            self._loaded.addresses[instruction] = entry + number * Code.SIZE
            put_code(self._image, entry + number * Code.SIZE, fields)

    def _live_tables(
        self, steps: list[ir.Instruction], positions: dict[ir.Block, int]
    ) -> dict[ir.Instruction, Fields]:
        """Returns the tables of rows that the livelock detector hashes, for the steps where a
        group can wait.
        """
        waits = [
            at
            for at, step in enumerate(steps)
            if isinstance(step, ir.Call | ir.RuntimeCall) or _may_wait(step)
        ]
        found: dict[ir.Instruction, Fields] = defaultdict(dict)
        if not waits and len(positions) == 1:
            return found
        function = self._loaded.function
        liveness, passive = StepLiveness(function), passive_registers(function)

        def table(registers: list[Register]) -> int:
            rows = [
                self._loaded.rows[each] | (each.type.size == 8) for each in registers if each not in passive
            ]
            return self._image.table([len(rows), *rows])

        places = {
            *positions.values(),
            *(at + 1 for at in waits),
            *(at for at in waits if _may_wait(steps[at])),
        }
        for at in sorted(places):
            found[steps[at]]["live"] = table(liveness.before(steps[at]))
        for call in (steps[at] for at in waits if isinstance(steps[at], ir.Call)):
            found[call]["live_across"] = table(liveness.across(call))
        return found

    def _for_checkers(
        self, steps: list[ir.Instruction], positions: dict[ir.Block, int], analyses: CheckAnalyses
    ) -> dict[ir.Instruction, Fields]:
        """Returns the fields that only the checkers need, for the steps that have any."""
        found: dict[ir.Instruction, Fields] = defaultdict(dict)
        aliased, roots = analyses.aliases.attach(self._loaded.function, self.operand)
        attacher = CheckAttacher(self._image, self._loaded, self.operand, analyses.flow)
        for step, first in attacher.attach(steps, aliased).items():
            found[step] = {"checks": first, "opcode": TRAPPED}
        for step, table in roots.items():
            found[step]["roots"] = table
        for step in after_last_barrier(self._loaded.function) if self._loaded.target.on_device else ():
            found[step]["may_exit"] = True
        for number, step in enumerate(steps):
            if isinstance(step, ir.Access) and step.bits:
                low, width = step.bits
                found[step] |= {"field": wrap(((1 << width) - 1) << low), "flags": 0}
            elif isinstance(step, ir.Load):
                found[step]["needed"] = needed = analyses.flow.needed_bytes(step)
                found[step]["flags"] = Flag.COPIED if not needed and analyses.flow.is_only_stored(step) else 0
            elif isinstance(step, ir.Terminator) and step.targets and self._loaded.target.on_device:
                for looping in steps[min(positions[target] for target in step.targets) : number]:
                    found[looping]["loop_end"] = self._loaded.descriptor.entry + number * Code.SIZE
        for access in quiet_accesses(self._loaded.function) if self._loaded.function.arguments else ():
            found[access]["flags"] = found[access].get("flags", 0) | Flag.QUIET
        return found

    @cached_property
    def _operands(self) -> set[Operand]:
        return {operand for step in self._loaded.function.steps() for operand in step.operands}

    def operand(self, operand: Operand) -> int:
        """Returns an operand as bytecode holds it: a frame offset, or a constant row's address negated."""
        if isinstance(operand, Register | Local):
            return self._loaded.rows[operand]
        if isinstance(operand, Constant):
            extended = operand.bits if operand.type.size >= 4 else int(operand.value) & 0xFFFFFFFF
            return self._image.constant(extended, max(operand.type.size, 4), self._loaded.width)
        return self._image.constant(self._symbols.pointer_to(operand), 8, self._loaded.width)

    def call_fields(self, arguments: Sequence[Operand], results: Sequence[int]) -> Fields:
        """Returns the fields of a call from this function, whatever its target."""
        table = self._image.table([*self._with_widths(arguments), *results])
        return {
            "count": len(arguments),
            "size": len(results),
            "table": table,
            "offset": self._loaded.descriptor.frame_bytes,
        }

    def _with_widths(self, operands: Sequence[Operand]) -> list[int]:
        """Returns two words for each operand: itself, and whether it has 64 bits."""
        return [word for each in operands for word in (self.operand(each), each.type.size == 8)]

    def _list(self, operands: Sequence[Operand]) -> Fields:
        """Returns the fields for a table of any number of operands."""
        return {"count": len(operands), "table": self._image.table([self.operand(each) for each in operands])}

    def _registers(self, instruction: ir.Instruction) -> Fields:
        """Returns the first three operands in `a`, `b` and `c`, and the first result in `d`."""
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
            case ir.Fence():
                return encode("fence", order=instruction.order, scope=instruction.memory_scope)
            case ir.AsyncCopy(size=size):
                to, source, present = map(self.operand, operands)
                sizes = self.operand(Constant(Scalar.U64, size))
                fields = {"size": size, "access": Kind.WRITE, "flags": Flag.DEFERRED * instruction.deferred}
                return encode("async_copy", a=to, b=source, c=sizes, table=present, **fields)
            case ir.Undefine() if operands:
                assert isinstance(operands[0], Local)
                return encode("undefine_memory", a=self.operand(operands[0]), size=operands[0].data_type.size)
            case ir.Undefine():
                return encode("undefine", **self._list(instruction.results))
            case ir.Intrinsic():
                return self._intrinsic(instruction)
            case ir.Call():
                return self._call(instruction)
            case ir.RuntimeCall():
                result = self.operand(instruction.results[0]) if instruction.results else 0
                return encode("runtime_call", **self._list(operands), d=result)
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
            "leave", d=self._loaded.descriptor.address, count=len(operands), table=table, flags=Flag.RETURN
        )

    def _compute(self, compute: ir.Compute) -> Fields:
        operation = compute.operation
        fields = self._registers(compute) | {"scale": operation.type.size, "offset": operation.result.size}
        fields = dict.fromkeys("bc", fields["a"]) | fields  # a handler reads all three
        if Mode.FLUSH_TO_ZERO in compute.mode:
            return encode("compute_flushing", **fields, index=arithmetic.FLUSHING.index(operation))
        if self._symbols.sets_rounding and self._loaded.target.on_host and operation in ROUNDING:
            return encode("compute_rounding", **fields, index=ROUNDING.index(operation))
        if operation in OPCODES:
            return encode(operation, **fields)
        fields["flags"] = (Flag.DIVIDES if operation.divides else 0) | (
            Flag.TOLERANT if operation.tolerant else 0
        )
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
        return encode(
            "switch", a=value, d=default, count=len(targets), table=table, flags=Flag.WIDE if wide else 0
        )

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
                return encode("call", d=self._symbols.loaded(callee).descriptor.address, **fields)
        return encode("call_pointer", a=self.operand(callee), index=signature, **fields)

    def _access(self, access: ir.Access) -> Fields:
        scalar = access.type
        values = access.operands[2:] if isinstance(access, ir.Store) else access.results
        fields = self._registers(access) | self._list(values)
        fields |= {"offset": access.offset, "scale": access.scale, "size": scalar.size * len(values)}
        fields |= {"order": access.order, "scope": access.memory_scope}
        fields["index"] = _INDEXES[access.index_type] if access.scale else Index.NONE
        fields["far_index"] = -(NEAR >> (access.scale - 1).bit_length()) if 0 < access.scale <= NEAR else -1
        flags = (Flag.STRONG if access.strong else 0) | (Flag.VECTOR if len(values) > 1 else 0)
        flags |= Flag.DEFERRED * access.deferred
        if isinstance(access, ir.Load):
            polls = bool(access.order) or access in self._cas_loads
            polls = polls or (access.volatile and self._polling.polls(access))
            loaded = scalar if scalar.size < 4 else bits_type(scalar.size)
            return encode(("load", loaded), **fields, flags=flags, access=Kind.POLL if polls else Kind.READ)
        if isinstance(access, ir.Store):
            return encode(("store", scalar.size), **fields, flags=flags, access=Kind.WRITE)
        assert isinstance(access, ir.Atomic)
        swaps = {EXCHANGE: atomics.EXCHANGE, COMPARE_AND_SWAP: atomics.COMPARE_AND_SWAP}
        update = swaps.get(access.name) or atomics.UPDATES.index(OPERATIONS[access.name, scalar.in_register])
        kind = Kind.BLOCK_ATOMIC if access.memory_scope is MemoryScope.BLOCK else Kind.ATOMIC
        given = access.operands[2:]
        paired = [each for pair in zip(given, access.results, strict=False) for each in pair]
        fields["table"] = self._list([*paired, *given[len(values) :]])["table"]
        flags = Flag.SIGNED if scalar.is_signed and scalar.size < 4 else 0
        flags |= Flag.POLLS if self._polling.polls(access) else 0
        flags |= Flag.DEFERRED * access.deferred
        is_plain_sum = access.name == "add" and len(values) == 1 and scalar.size >= 4 and kind == Kind.ATOMIC
        flags |= Flag.REDUCES if is_plain_sum and access.results[0] not in self._operands else 0
        return encode("atomic", **fields, flags=flags, access=kind, update=update)

    def _intrinsic(self, intrinsic: ir.Intrinsic) -> Fields:
        builtin, operands = intrinsic.builtin, intrinsic.operands
        fields = self._registers(intrinsic)
        if builtin in _PLAIN_BUILTINS:
            return encode(_PLAIN_BUILTINS[builtin], **fields)
        if builtin in (Builtin.COPY, Builtin.FILL):
            return encode(builtin.spelling, **fields, access=Kind.WRITE)
        if builtin in (Builtin.SPECIAL, Builtin.CLUSTER_ARRIVE):
            assert isinstance(operands[0], Constant)
            return encode(builtin.spelling, **fields, index=operands[0].bits)
        if builtin in DEPENDENCY_CONTROLS:
            return encode("fence", index=1 + DEPENDENCY_CONTROLS.index(builtin))
        if builtin in WAITS_FOR_COPIES:
            return encode("async_wait", **fields, index=WAITS_FOR_COPIES.index(builtin))
        fields.setdefault("b", self.operand(Constant(Scalar.U32, 0)))
        fields["table"] = self.operand(operands[3]) if len(operands) > 3 else 0
        if builtin is Builtin.MMA:
            assert isinstance(operands[4], Constant)
            fields["size"] = operands[4].bits
        wide = len(operands) > 1 and operands[1].type.size == 8
        return encode("collective", **fields, index=Collective[builtin.name], flags=Flag.WIDE if wide else 0)
