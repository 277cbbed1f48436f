"""Follows values through registers and direct calls, to tell the checkers what a value is used for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from simtdbg.engine.loader.demanded_bits import ALL_BITS, DemandedBits
from simtdbg.ir import code as ir
from simtdbg.ir.datatypes import VARIADIC_ARGUMENTS
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Local, Operand, Register

_TAKES_SIZE = re.compile(r"alloc|mem(cpy|set|move)|operator new|array_length|vector", re.IGNORECASE)
_SIZED = (Builtin.ALLOCATE, Builtin.COPY, Builtin.FILL)
_LONGEST_CHAIN = 12  # of copies and masks that are followed from a load


def _indexes_and_sizes(function: ir.Function) -> Iterator[tuple[Operand, bool, bool]]:
    """Yields each address, index and size, whether it is a size, and whether its user widens it."""
    for instruction in function.steps():
        operands = instruction.operands
        if isinstance(instruction, ir.Access):
            yield operands[0], False, False
            if instruction.scale:
                yield operands[1], False, instruction.index_type is Scalar.U32
        elif isinstance(instruction, ir.Intrinsic) and instruction.builtin in _SIZED:
            yield operands[-1], True, False
        elif isinstance(instruction, ir.Call) and isinstance(callee := operands[0], ir.Function):
            if callee.library and _TAKES_SIZE.search(callee.name):
                yield from ((operand, True, False) for operand in operands[1:])


def _may_be_negative(compute: ir.Compute) -> bool:
    """Returns whether an operand of an unsigned operation may have been converted from a negative `int`."""
    return any(
        each.bits >> 31 if isinstance(each, Constant) else each.type.is_signed for each in compute.operands
    )


def _is_variadic_argument(instruction: ir.Instruction) -> bool:
    base = instruction.operands[0] if isinstance(instruction, ir.Store) else None
    return isinstance(base, Local) and base.data_type.name == VARIADIC_ARGUMENTS


class DataFlow:
    """The definitions and uses of the registers in some functions, with those that calls connect."""

    def __init__(self, functions: Sequence[ir.Function]) -> None:
        self._functions = functions
        self._writers: dict[Operand, list[ir.Instruction]] = defaultdict(list)
        self._users: dict[Operand, list[ir.Instruction]] = defaultdict(list)
        # By moves, and from arguments to parameters and from returned values to results.
        self._copies: dict[Operand, list[Operand]] = defaultdict(list)
        self._passed: dict[Operand, list[Operand]] = defaultdict(list)  # the same calls, backwards
        self._needs: dict[Operand, int] = {}
        self._library_returns = {each.blocks[-1].terminator for each in functions if each.library}
        self._demanded = DemandedBits(functions)
        for function in functions:
            for step in function.steps():
                self._add(step)

    def _add(self, step: ir.Instruction) -> None:
        for operand in step.operands:
            self._users[operand].append(step)
        if isinstance(step, ir.Move):
            self._copies[step.operands[0]] += step.results
        if isinstance(step, ir.Call) and isinstance(callee := step.operands[0], ir.Function):
            last = callee.blocks[-1].terminator
            returned = last.operands if isinstance(last, ir.Return) else []
            pairs = [*zip(step.operands[1:], callee.parameters, strict=False)]
            for source, to in (*pairs, *zip(returned, step.results, strict=False)):
                self._copies[source].append(to)
                if not callee.library:
                    self._passed[to].append(source)
        elif not isinstance(step, ir.Undefine):
            for result in step.results:
                self._writers[result].append(step)

    @cached_property
    def widened_unsigned(self) -> set[ir.Instruction]:
        """The user's unsigned 32-bit operations whose result is widened, and becomes an index or a size.

        A sum that wraps may be adding a negative number, and a difference may be undone by a later sum. So
        those count only where they are a size as they stand.
        """
        found: set[ir.Instruction] = set()
        pending = [use for each in self._functions if not each.library for use in _indexes_and_sizes(each)]
        seen = set()
        while pending:
            operand, is_size, widened = state = pending.pop()
            if state in seen or (operand.type.size == 4 and not widened):
                continue
            seen.add(state)
            writers, passed = self._writers[operand], self._passed[operand]
            if not writers:
                pending += [(each, is_size, widened) for each in passed]
            writer = writers[0] if len(writers) == 1 and not passed else None
            if isinstance(writer, ir.Move):
                pending.append((writer.operands[0], is_size, widened))
            elif isinstance(writer, ir.Compute) and not writer.operation.type.is_float:
                operation = writer.operation
                if operation.converts_to and operation.result.size == 8 and operation.type is Scalar.U32:
                    pending.append((writer.operands[0], is_size, True))
                elif operation.name in ("add", "sub", "mul", "shl", "shl_wrap"):
                    scales = operation.name not in ("add", "sub")
                    if operation.type is Scalar.U32 and (
                        scales or (is_size and not _may_be_negative(writer))
                    ):
                        found.add(writer)
                    terms = writer.operands[:1] if operation.name.startswith("shl") else writer.operands
                    pending += [(each, is_size and not widened, widened) for each in terms]
        return found

    def needed_bytes(self, load: ir.Load) -> int:
        """Returns a bit for each byte of a load's elements that all who compute with them depend on."""
        bits = ALL_BITS
        for number, result in enumerate(load.results):
            needed = self._needed_bits(result, _LONGEST_CHAIN)
            bits &= needed if needed == ALL_BITS else needed | self._demanded.of_results(load)[number]
        return sum(1 << byte for byte in range(8) if (bits >> (8 * byte)) & 0xFF)

    def is_only_stored(self, load: ir.Load) -> bool:
        """Returns whether a load's values are temporaries that go nowhere but back to memory, whole."""
        return all(self._is_only_stored(each, load.type.size, _LONGEST_CHAIN) for each in load.results)

    def _is_only_stored(self, value: Operand, size: int, depth: int) -> bool:
        def passes_on(user: ir.Instruction) -> bool:
            if isinstance(user, ir.Store):
                return user.type.size == size and value not in user.operands[:2] and not user.bits
            return isinstance(user, ir.Move) or user in self._library_returns

        if not depth or (isinstance(value, Register) and value.name and self._users[value]):
            return False
        return all(map(passes_on, self._users[value])) and all(
            self._is_only_stored(each, size, depth - 1) for each in self._copies[value]
        )

    def _needed_bits(self, value: Operand, depth: int) -> int:
        """Returns the bits of a register that every computation with it depends on, or 0 if there is none."""
        if value not in self._needs and depth:
            self._needs[value] = 0  # for a cycle of copies
            needs = [self._need_in_block(user, value, depth - 1) for user in self._users[value]]
            needs += [self._needed_bits(each, depth - 1) or None for each in self._copies[value]]
            known = [each for each in needs if each is not None]
            self._needs[value] = ALL_BITS if known else 0
            for each in known:
                self._needs[value] &= each
        return self._needs.get(value, 0)

    def _need_in_block(self, user: ir.Instruction, value: Operand, depth: int) -> int | None:
        """Adds to what `_need_of` gives the bits that are sure to be used along with it."""
        own = self._need_of(user, value, depth)
        return own if own in (None, ALL_BITS) else (own or 0) | self._demanded.with_use(user, value)

    def _need_of(self, user: ir.Instruction, value: Operand, depth: int) -> int | None:
        """Returns the bits of a value that an instruction depends on, or None if it only passes them on."""
        if isinstance(user, ir.Access):
            return ALL_BITS if value in user.operands[:2] or _is_variadic_argument(user) else None
        if isinstance(user, ir.Branch | ir.Switch):
            return ALL_BITS
        if not isinstance(user, ir.Compute):
            return None
        operation, (result,), last = user.operation, user.results, user.operands[-1]
        if operation.numeric:
            return ALL_BITS
        needed = self._needed_bits(result, depth)
        if operation.converts_to and not operation.type.is_float:
            kept = (1 << operation.converts_to.bits) - 1
            return (
                (needed or None) if operation.result.size > operation.type.size else (needed or kept) & kept
            )
        if not needed and not self._is_merged(result):
            needed = ALL_BITS
        if isinstance(last, Constant) and operation.name == "and":
            return needed & last.bits
        if isinstance(last, Constant) and operation.name.startswith("shr"):
            return (needed << (last.bits & 63)) & ALL_BITS
        return 0

    def _is_merged(self, value: Register) -> bool:
        """Returns whether other bits are put together with a value's, as when a word is filled in parts."""
        return any(isinstance(each, ir.Compute) and not each.operation.numeric for each in self._users[value])
