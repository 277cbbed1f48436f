"""The IR's instructions, basic blocks and functions.

Registers can be assigned many times, and each holds one value for each lane. Every instruction carries its
source span and scope, which is all the debug information that stepping needs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile

from simtdbg.base.source import Span
from simtdbg.ir.datatypes import DataType, RecordType
from simtdbg.ir.intrinsics import RELEASES, Builtin, MemoryOrder, MemoryScope, Rule
from simtdbg.ir.launches import Triple
from simtdbg.ir.operations import Mode, Operation
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Local, Operand, Register, Static, Symbol

PTX_LIBRARY = "<ptx>"  # the file in which the code and the state behind PTX's instructions count as written


@dataclass(frozen=True, eq=False, slots=True)
class Scope:
    """The variables visible at an instruction, innermost first. Each declaration adds a link."""

    parent: "Scope | None"
    variable: Local | Static | None = None

    def variables(self) -> Iterator[Local | Static]:
        scope: Scope | None = self
        while scope:
            if scope.variable:
                yield scope.variable
            scope = scope.parent


@dataclass(frozen=True, eq=False, slots=True)
class Location:
    """A place in a function's source, and the call at which that function was inlined, if it was."""

    span: Span
    function: str
    inlined_at: "Location | None" = None

    def chain(self) -> Iterator["Location"]:
        """Yields this location, and then each call that led to it."""
        location: Location | None = self
        while location:
            yield location
            location = location.inlined_at


@dataclass(eq=False, slots=True, kw_only=True)
class Instruction:
    span: Span  # for an access, its lvalue; for a branch, its condition
    scope: Scope
    results: list[Register] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)
    # Set on the first instruction of each statement, loop condition and loop step, to its span. Steps and
    # breakpoints stop only there; a function's prologue has none.
    statement: Span | None = None
    # Where inlined code was written. `span` is then the place in that chain which the user is shown.
    origin: Location | None = None
    assembly: Span | None = None  # the PTX instruction that it is a part of


class Move(Instruction):
    """Copies bits between types of one width. An uninitialised value stays so."""

    __slots__ = ()


@dataclass(eq=False, slots=True, kw_only=True)
class Compute(Instruction):
    operation: Operation
    mode: Mode = Mode.NONE  # no more than `operation.modes`

    @property
    def is_only_shown(self) -> bool:
        """Whether it is a product that is kept for the debugger, while multiply-adds do its work."""
        return self.operation.name == "mul" and Mode.FUSED in self.mode


class Undefine(Instruction):
    """A declaration without a value: its one `Local` operand, or its results, become uninitialised.

    With neither it does nothing, and gives a statement without code a place to stop.
    """

    __slots__ = ()


@dataclass(eq=False, slots=True, kw_only=True)
class Access(Instruction):
    """Touches `operands[0] + operands[1] * scale + offset`, where the index is read as `index_type`."""

    type: Scalar
    offset: int = 0
    scale: int = 0
    index_type: Scalar = Scalar.S32
    volatile: bool = False
    order: MemoryOrder = MemoryOrder.PLAIN
    memory_scope: MemoryScope = MemoryScope.DEVICE  # unless the order is plain
    bits: tuple[int, int] | None = None  # the lowest bit and the width of the bit-field that it is made for
    # A load by `wgmma` or a write by a bulk copy, which `ASYNC_WAIT_MATRICES` or `ASYNC_WAIT_STORES`
    # completes.
    deferred: bool = False

    @property
    def strong(self) -> bool:
        """Whether it is volatile or atomic, so that it must reach memory each time."""
        return self.volatile or self.order is not MemoryOrder.PLAIN


class Load(Access):
    """Several results make one vector access of 2 to 16 bytes, aligned to its whole size."""

    __slots__ = ()


class Store(Access):
    """The values follow the base and the index."""

    __slots__ = ()


@dataclass(eq=False, slots=True, kw_only=True)
class Atomic(Access):
    """An atomic update, which gives the old value.

    After the base and the index come the value, and for `cas` the expected one. With several values and
    results it updates a vector, aligned to its whole size.
    """

    name: str
    order: MemoryOrder = MemoryOrder.RELAXED


@dataclass(eq=False, slots=True, kw_only=True)
class Fence(Instruction):
    order: MemoryOrder
    memory_scope: MemoryScope


@dataclass(eq=False, slots=True, kw_only=True)
class AsyncCopy(Instruction):
    """Starts to copy `size` bytes from `operands[1]` to `operands[0]`, both aligned to that size.

    Only the first `operands[2]` bytes are read, and zeros stand for the rest. The `ASYNC_` intrinsics wait.
    """

    size: int
    deferred: bool = False  # a bulk store, whose write only `ASYNC_WAIT_STORES` completes


class Check(Instruction):
    """Tells the checkers a rule of the source language. It has no result, no stop, and takes no step."""

    __slots__ = ()


@dataclass(eq=False, slots=True, kw_only=True)
class CheckIndex(Check):
    """The subscript `operands[0] + offset`, read as `index_type`, must be from 0 up to `length - 1`."""

    length: int
    index_type: Scalar
    offset: int = 0


@dataclass(eq=False, slots=True, kw_only=True)
class CheckOverflow(Check):
    """What remains of a `NO_SIGNED_WRAP` operation whose result was folded into an address, or not used."""

    operation: Operation


@dataclass(eq=False, slots=True, kw_only=True)
class CheckRule(Check):
    """Its two operands must obey a rule of C++ or of CUDA's library."""

    rule: Rule
    type: Scalar = Scalar.U64


class StartLifetime(Check):
    """Its `Local` operand may be used from here on. It may be alive already, and its value is not touched."""

    __slots__ = ()


class EndLifetime(Check):
    """Its `Local` operand must not be used until it starts again. It need not have started."""

    __slots__ = ()


@dataclass(eq=False, slots=True, kw_only=True)
class Intrinsic(Instruction):
    builtin: Builtin


class Call(Instruction):
    """Calls `operands[0]`, a function or a register that points to one, with the other operands."""

    __slots__ = ()


@dataclass(eq=False, slots=True, kw_only=True)
class RuntimeCall(Instruction):
    """Calls out to the runtime by name. Each operand is read as its own type."""

    name: str


@dataclass(eq=False, slots=True, kw_only=True)
class Terminator(Instruction):
    targets: list["Block"] = field(default_factory=list)


class Jump(Terminator):
    __slots__ = ()


class BranchKind(Enum):
    IF = auto()
    LOOP = auto()
    SELECT = auto()  # `?:`
    # Inside `&&` and `||`, in library code, or made up by the front end: no split to show the user.
    HIDDEN = auto()


@dataclass(eq=False, slots=True, kw_only=True)
class Branch(Terminator):
    """Compares two operands. `targets[0]` is for the lanes whose source condition is true."""

    comparison: Operation
    kind: BranchKind


@dataclass(eq=False, slots=True, kw_only=True)
class Switch(Terminator):
    """`targets` has a block for each of `cases`, then the default. Cases compare by the operand's bits."""

    cases: list[int]
    hidden: bool = False


class Return(Terminator):
    """A function has at most one, as its last instruction, so that lanes meet before they leave."""

    __slots__ = ()


@dataclass(eq=False)
class Block:
    instructions: list[Instruction] = field(default_factory=list)  # the last, and only it, terminates

    @property
    def terminator(self) -> Terminator:
        last = self.instructions[-1]
        assert isinstance(last, Terminator)
        return last

    @property
    def steps(self) -> list[Instruction]:
        """Its instructions other than checks."""
        return [each for each in self.instructions if not isinstance(each, Check)]

    @property
    def ends_with_rule(self) -> bool:
        """Whether a `CheckRule` has no step after it but the terminator."""
        last_checks = takewhile(lambda each: isinstance(each, Check), reversed(self.instructions[:-1]))
        return any(isinstance(each, CheckRule) for each in last_checks)


class Side(Enum):
    HOST = auto()
    DEVICE = auto()

    @property
    def usual_mode(self) -> Mode:
        """How the operators of CUDA C++ compute there. A listing spells out only what differs."""
        return Mode.NO_SIGNED_WRAP | (Mode.NONE if self is Side.HOST else Mode.MAY_FUSE | Mode.DEVICE_NAN)


@dataclass(eq=False, repr=False)
class Function(Symbol):
    """One side's code for one function.

    The lanes at the lowest address run first, so the order of `blocks` is what makes them reconverge.
    `analysis/block_order.py` has the rules.

    A kernel has one parameter: a pointer to its arguments, laid out as the fields of `arguments`.
    """

    side: Side
    span: Span
    parameters: list[Register] = field(default_factory=list)
    results: list[Scalar] = field(default_factory=list)
    locals: list[Local] = field(default_factory=list)  # source parameters first, in order
    blocks: list[Block] = field(default_factory=list)
    return_type: DataType | None = None
    arguments: RecordType | None = None  # a kernel's
    max_threads: int | None = None  # `__launch_bounds__`
    min_blocks: int = 1  # and its second number
    required_block: Triple | None = None  # PTX's `.reqntid`
    required_cluster: Triple | None = None  # `__cluster_dims__`; zeros leave the size to the launch
    library: bool = False  # not the user's code: the debugger steps over it, and findings name its caller
    inlinable: bool = False  # library code that the passes may copy into its callers
    noinline: bool = False  # `__noinline__`, across which nvcc fuses nothing
    prepared: bool = False  # the passes have run

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def steps(self) -> Iterator[Instruction]:
        """Yields its instructions other than checks."""
        return (each for each in self.instructions() if not isinstance(each, Check))

    def laid_out(self) -> tuple[list[Instruction], dict[Block, int]]:
        """Returns the instructions that run, and where each block starts among them.

        Checks are left out, and so is a jump to the next block, unless a `CheckRule` needs it to run with.
        """
        kept: list[Instruction] = []
        starts = {}
        for block, following in zip(self.blocks, [*self.blocks[1:], None], strict=False):
            starts[block] = len(kept)
            last = block.terminator
            falls_through = isinstance(last, Jump) and last.targets[0] is following and not last.statement
            kept += block.steps[:-1] if falls_through and not block.ends_with_rule else block.steps
        return kept, starts

    def __repr__(self) -> str:
        return f"Function({self.name!r})"


def is_barrier(instruction: Instruction) -> bool:
    barriers = (Builtin.BARRIER, Builtin.BARRIER_COUNT)
    return isinstance(instruction, Intrinsic) and instruction.builtin in barriers


def maps_shared_memory(instruction: Instruction) -> bool:
    """Returns whether an instruction makes a pointer into the shared memory of another block."""
    return isinstance(instruction, Compute) and instruction.operation.name == "in_window"


def releases(instruction: Instruction) -> bool:
    """Returns whether an instruction is a fence, or an access that does the work of one before it."""
    return isinstance(instruction, Fence) or (
        isinstance(instruction, Access) and bool(instruction.order & RELEASES)
    )


def mentioned_by(item: Function | Static) -> list[Function | Static]:
    """Returns the functions and static objects among an item's operands or relocations, in order."""
    if isinstance(item, Function):
        mentioned = [operand for instruction in item.instructions() for operand in instruction.operands]
    else:
        mentioned = [relocation.target for relocation in item.relocations]
    return [each for each in mentioned if isinstance(each, (Function, Static))]


def reachable(*roots: Function | Static) -> list[Function | Static]:
    """Returns the roots and every function and static object that they lead to, in the order met."""
    found = list(dict.fromkeys(roots))
    seen: set[object] = set(found)
    for item in found:
        for operand in mentioned_by(item):
            if operand not in seen:
                seen.add(operand)
                found.append(operand)
    return found
