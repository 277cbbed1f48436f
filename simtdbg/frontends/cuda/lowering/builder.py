"""Appends instructions to an IR function: blocks, arithmetic, conversions, loads and stores.

It knows nothing of expressions or statements. `Emitter` extends it with the state that those need.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.constexpr import arithmetic
from simtdbg.frontends.cuda.lowering.type_descriptions import Leaf, TypeDescriber, data_size
from simtdbg.frontends.cuda.semantics.model.types import SIZE, Type
from simtdbg.ir import code
from simtdbg.ir.code import Block, BranchKind, Function, Instruction, Scope, Side, Terminator
from simtdbg.ir.intrinsics import Builtin, Rule
from simtdbg.ir.operations import OPERATIONS, Mode
from simtdbg.ir.scalars import POINTER, Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register

S32, U32, S64, U64 = Scalar.S32, Scalar.U32, Scalar.S64, Scalar.U64
NO_INDEX = Constant(S32, 0)
MAX_VECTOR = 16
Made = TypeVar("Made", bound=Instruction)


@dataclass(slots=True)
class Place:
    """A location in memory, at `base + index * scale + offset`. `bits` selects a bit-field in it."""

    base: Operand
    span: Span
    offset: int = 0
    index: Operand = NO_INDEX
    scale: int = 0
    index_type: Scalar = S32
    bits: tuple[int, int] | None = None
    volatile: bool = False
    packed: bool = False

    def moved(self, offset: int, span: Span | None = None) -> Place:
        where = (self.offset + offset, self.index, self.scale, self.index_type)
        return Place(self.base, span or self.span, *where, None, self.volatile, self.packed)


def constant(scalar: Scalar, value: float) -> Constant:
    return Constant.of(scalar.in_register, value)


def _bytes_used(place: Place, scalar: Scalar) -> int:
    return -(-sum(place.bits) // 8) if place.bits else scalar.size


def reachable_blocks(blocks: list[Block]) -> list[Block]:
    reached, waiting = {blocks[0]}, [blocks[0]]
    while waiting:
        fresh = [target for target in waiting.pop().terminator.targets if target not in reached]
        reached.update(fresh)
        waiting += fresh
    return [block for block in blocks if block in reached]


class Builder:
    """The blocks of a function under construction. New instructions go at the end of the last one."""

    def __init__(self, function: Function, describer: TypeDescriber, scope: Scope) -> None:
        self.function = function
        self.describer = describer
        self.scope = scope
        self.on_device = function.side is Side.DEVICE
        self.mode = function.side.usual_mode
        self.blocks = [Block()]
        self.mark: Span | None = None  # the statement that the next instruction begins

    def emit(
        self,
        kind: type[Made],
        /,
        span: Span,
        operands: Sequence[Operand] = (),
        results: Sequence[Scalar] = (),
        **details: Any,
    ) -> Made:
        registers = [Register(scalar) for scalar in results]
        made = kind(
            span=span,
            scope=self.scope,
            operands=list(operands),
            results=registers,
            statement=self.mark,
            **details,
        )
        self.mark = None
        instructions = self.blocks[-1].instructions
        if instructions and isinstance(instructions[-1], Terminator):
            self.blocks.append(Block(instructions := []))  # unreachable code
        instructions.append(made)
        return made

    def check(self, kind: type[code.Check], span: Span, operand: Operand, **details: Any) -> None:
        """Emits a check, unless this is library code. A statement's stop goes on the next instruction."""
        if not self.function.library:
            mark, self.mark = self.mark, None
            self.emit(kind, span, [operand], **details)
            self.mark = mark

    def require(self, rule: Rule, operands: Sequence[Operand], span: Span, type: Scalar = U64) -> None:
        """Emits a check of a rule, in library code too."""
        mark, self.mark = self.mark, None
        self.emit(code.CheckRule, span, operands, rule=rule, type=type)
        self.mark = mark

    @property
    def follows_cpp(self) -> bool:
        """Whether this is the user's own arithmetic, and neither the library's nor inline PTX."""
        return not self.function.library and Mode.NO_SIGNED_WRAP in self.mode

    def flush_mark(self) -> None:
        """Emits an empty instruction for a statement that produced none, so the debugger can stop on it."""
        if self.mark:
            self.emit(code.Undefine, self.mark)

    def start(self, block: Block, span: Span) -> None:
        """Continues in a new block. The previous block falls through to it unless it has already ended."""
        instructions = self.blocks[-1].instructions
        if not instructions or not isinstance(instructions[-1], Terminator):
            steps = (each for each in reversed(instructions) if not isinstance(each, code.Check))
            self.jump(block, next((each.span for each in steps), span))
        self.blocks.append(block)

    def jump(self, target: Block, span: Span) -> None:
        self.emit(code.Jump, span, targets=[target])

    def branch(
        self,
        name: str,
        scalar: Scalar,
        operands: Sequence[Operand],
        targets: list[Block],
        kind: BranchKind,
        span: Span,
    ) -> None:
        self.emit(
            code.Branch, span, operands, comparison=OPERATIONS[name, scalar], targets=targets, kind=kind
        )

    def local(self, name: str, type: Type, span: Span, alignment: int = 0) -> Local:
        made = Local(
            "" if name.startswith("(") else name,
            self.describer.describe(type),
            max(type.alignment, alignment),
            span,
        )
        self.function.locals.append(made)
        return made

    def temporary(self, type: Type, span: Span) -> Place:
        return Place(self.local("", type, span), span)

    def compute(self, name: str, scalar: Scalar, operands: Sequence[Operand], span: Span) -> Operand:
        """Emits an operation, or folds it if its operands are constants."""
        operation = OPERATIONS[name, scalar]
        mode = self.mode & operation.modes
        known = [one.bits for one in operands if isinstance(one, Constant)]
        if len(known) == len(operands) and not operation.faults(known, mode):
            result = Constant(operation.result, arithmetic.compute(operation, known, mode))
            if not math.isnan(result.value):  # the interpreter must see a NaN being made
                return result
        return self.emit(
            code.Compute, span, operands, [operation.result], operation=operation, mode=mode
        ).results[0]

    def intrinsic(self, builtin: Builtin, operands: Sequence[Operand], span: Span) -> list[Register]:
        own = next(
            (one.type for one, wanted in zip(operands, builtin.operands, strict=True) if wanted is None), U32
        )
        return self.emit(
            code.Intrinsic, span, operands, [one or own for one in builtin.results], builtin=builtin
        ).results

    def retype(self, value: Operand, scalar: Scalar, span: Span) -> Operand:
        """Returns the same bits as another scalar type."""
        if value.type is scalar:
            return value
        if isinstance(value, Constant):
            return Constant(scalar, value.bits)
        return self.emit(code.Move, span, [value], [scalar]).results[0]

    def convert(self, value: Operand, source: Scalar, target: Scalar, span: Span) -> Operand:
        if source is target:
            return value
        held = source.in_register
        if source.is_float and not target.is_float:
            return self._float_to_integer(value, source, target, span)
        fits = source.size < target.size and (target.is_signed or not source.is_signed)
        if not target.is_float and (held.size == target.size or (fits and target.size < 4)):
            return value
        return self.compute(f"to_{target}", held, [value], span)

    def _float_to_integer(self, value: Operand, source: Scalar, target: Scalar, span: Span) -> Operand:
        if self.on_device:
            through = target.in_register
            return self.convert(self.compute(f"to_{through}", source, [value], span), through, target, span)
        if self.follows_cpp:
            self.require(Rule.FITS_INTEGER, [value, NO_INDEX], span, target)
        if target is U64:  # as g++ does: negative values wrap, and those from 2^63 up keep their value
            large = self.compute("ge", source, [value, constant(source, 2.0**63)], span)
            mask = self.compute("neg", S64, [self.convert(large, S32, S64, span)], span)
            signed, unsigned = (self.compute(f"to_{one}", source, [value], span) for one in (S64, U64))
            return self.compute("merge", U64, [signed, unsigned, mask], span)
        through = S64 if target in (U32, S64) else S32
        # x86-64 gives the least integer for a NaN and for whatever does not fit.
        whole = self.compute(f"to_{through}", source, [value], span)
        fits = self.compute("lt", source, [value, constant(source, 2.0 ** (through.bits - 1))], span)
        mask = self.compute("neg", through, [self.convert(fits, S32, through, span)], span)
        unsigned_type = U64 if through is S64 else U32
        whole = self.compute(
            "merge", unsigned_type, [constant(through, 1 << (through.bits - 1)), whole, mask], span
        )
        return self.convert(whole, through, target, span)

    def address(self, place: Place) -> Operand:
        result, span = place.base, place.span
        if place.scale:
            step = self.convert(place.index, place.index_type, S64, span)
            if place.scale != 1:
                step = self.compute("mul", U64, [step, constant(U64, place.scale)], span)
            result = self.compute("add", U64, [result, step], span)
        return (
            self.compute("add", U64, [result, constant(U64, place.offset)], span) if place.offset else result
        )

    def access(
        self,
        kind: type[Made],
        place: Place,
        scalar: Scalar,
        values: Sequence[Operand] = (),
        results: int = 0,
        **details: Any,
    ) -> Made:
        return self.emit(
            kind,
            place.span,
            [place.base, place.index, *values],
            [scalar.in_register] * results,
            type=scalar,
            offset=place.offset,
            scale=place.scale,
            index_type=place.index_type,
            volatile=place.volatile,
            **details,
        )

    def load(self, place: Place, scalar: Scalar, only_copied: bool = False) -> Operand:
        """Emits a load. A bit-field that is `only_copied` need not have been written."""
        if place.packed and scalar.size > 1:
            aligned = self._scratch(place)
            self.copy_bytes(aligned, place, _bytes_used(place, scalar))
            return self.load(aligned, scalar, only_copied)
        checked_bits = None if only_copied else place.bits
        value: Operand = self.access(code.Load, place, scalar, results=1, bits=checked_bits).results[0]
        if place.bits:
            (low, width), held = place.bits, scalar.in_register
            value = self.compute("shl", held, [value, constant(U32, held.bits - low - width)], place.span)
            value = self.compute("shr", held, [value, constant(U32, held.bits - width)], place.span)
        return value

    def store(self, place: Place, scalar: Scalar, value: Operand) -> None:
        span = place.span
        if place.packed and scalar.size > 1:
            aligned = self._scratch(place)
            self.copy_bytes(aligned, place, _bytes_used(place, scalar) if place.bits else 0)
            self.store(aligned, scalar, value)
            self.copy_bytes(place, aligned, _bytes_used(place, scalar))
        elif place.bits:
            (low, width), held, unit = place.bits, U64 if scalar.size == 8 else U32, replace(place, bits=None)
            shifted = self.compute("shl", held, [value, constant(U32, low)], span)
            mask = constant(held, ((1 << width) - 1) << low)
            merged = self.compute("merge", held, [self.load(unit, scalar), shifted, mask], span)
            self.access(code.Store, unit, scalar, [merged], bits=place.bits)
        else:
            self.access(code.Store, place, scalar, [value])

    def _scratch(self, like: Place) -> Place:
        """Returns an aligned temporary through which a packed field is loaded or stored."""
        scratch = self.temporary(SIZE, like.span)
        self.zero(scratch, SIZE)
        return replace(scratch, bits=like.bits)

    def copy_bytes(self, target: Place, source: Place, size: int) -> None:
        if size:
            self.intrinsic(
                Builtin.COPY, [self.address(target), self.address(source), constant(U64, size)], target.span
            )

    def _runs(self, type: Type, leaves: list[Leaf], place: Place) -> list[list[Leaf]]:
        """Groups an object's scalars as a GPU would move them: aligned runs of one type go as vectors."""
        width = min(type.alignment, MAX_VECTOR)
        scalar = leaves[0].scalar if leaves else POINTER
        dense = all(leaf == (index * scalar.size, scalar) for index, leaf in enumerate(leaves))
        count = max(width // scalar.size, 1)
        if not self.on_device or not dense or len(leaves) % count or place.packed:
            count = 1
        return [leaves[start : start + count] for start in range(0, len(leaves), count)]

    def load_leaves(self, place: Place, type: Type, leaves: list[Leaf]) -> list[Operand]:
        values: list[Operand] = []
        for run in self._runs(type, leaves, place):
            part, scalar = place.moved(run[0].offset), run[0].scalar
            values += (
                self.access(code.Load, part, scalar, results=len(run)).results
                if run[1:]
                else [self.load(part, scalar)]
            )
        return values

    def store_leaves(self, place: Place, type: Type, leaves: list[Leaf], values: Sequence[Operand]) -> None:
        done = 0
        for run in self._runs(type, leaves, place):
            part, scalar = place.moved(run[0].offset), run[0].scalar
            if run[1:]:
                self.access(code.Store, part, scalar, values[done : done + len(run)])
            else:
                self.store(part, scalar, values[done])
            done += len(run)

    def copy(self, target: Place, source: Place, type: Type) -> None:
        leaves = self.describer.leaves(type)
        if leaves is None:
            self.copy_bytes(target, source, data_size(type))
        else:
            self.store_leaves(target, type, leaves, self.load_leaves(source, type, leaves))

    def zero(self, place: Place, type: Type, size: Operand | None = None) -> None:
        leaves = None if size else self.describer.leaves(type)
        if leaves is None:
            bytes = size or constant(U64, data_size(type))
            self.intrinsic(Builtin.FILL, [self.address(place), constant(U32, 0), bytes], place.span)
        else:
            self.store_leaves(place, type, leaves, [constant(leaf.scalar, 0) for leaf in leaves])
