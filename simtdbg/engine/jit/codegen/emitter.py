"""The state of generating a unit: its variables, the running lanes, and reading and writing operands."""

from collections import Counter
from typing import NamedTuple

from simtdbg.engine.core.memory.pointers import start_of
from simtdbg.engine.core.state.layout import CONFIG, FRAME_BITS, LOCAL_OFFSET_BITS
from simtdbg.engine.core.state.records import Block, Config, Group, Launch, Warp
from simtdbg.engine.core.state.registers import all_lanes, bits_type
from simtdbg.engine.core.state.units import SiteKind
from simtdbg.engine.jit.analysis.graph import Frame, Graph, Kind, Node, Segment
from simtdbg.engine.jit.analysis.pointers import Pointers, Provenance, Source, constant_bits
from simtdbg.engine.jit.analysis.shapes import Shapes
from simtdbg.engine.jit.analysis.webs import Web, Webs, passed_by
from simtdbg.engine.jit.codegen.builder import Builder, Term, Variable
from simtdbg.engine.jit.plan import Guard, Remedy
from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import Builtin
from simtdbg.ir.operations import Mode, with_device_nan
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import wrap


class Lanes(NamedTuple):
    """A value in all lanes: one vector, or else a scalar for the first lane of each piece, and a stride."""

    parts: list[Term]
    stride: int = 0

    @property
    def is_vector(self) -> bool:
        return bool(self.parts[0].width > 1)


class Piece(NamedTuple):
    """The running lanes of one piece of the warp, numbered within it."""

    mask: Term
    first: Term
    last: Term
    is_idle: Term | None  # None where the piece is the whole warp, which always has a running lane


class Storage(NamedTuple):
    """The variables of one web."""

    parts: list[Variable]
    unset: Variable | None  # its uninitialised lanes
    origin: Variable | None  # and where they came from
    home: Variable | None
    is_raw: bool  # whether a NaN in it is still to be made the device's


class Emitter(Builder):
    def __init__(self, graph: Graph) -> None:
        plan = self.plan = graph.plan
        super().__init__(plan.root.target)
        self.graph = graph
        self.lanes = plan.lanes
        self.webs = Webs(graph)
        self.pointers = Pointers(graph, self.webs)
        self.shapes = Shapes(graph, self.webs, self.pointers)
        self.sites: list[tuple[int, ...]] = []
        self.claims: Counter[int] = Counter()  # the accesses so far that make a claim, by its `Use`
        self._storage: dict[Web, Storage] = {}
        self.running, self.time, self.changes, self.visited = (self.variable() for _ in range(4))
        self.undo_top, self.access_top = self.variable(), self.variable()
        self.polled, self.changes_at_poll, self.spin_score = (self.variable() for _ in range(3))
        self.waiting = {segment: self.variable() for segment in set().union(*self.shapes.pending.values())}
        self.block = self.field(Warp, self.warp, "block")
        self.launch = self.field(Block, self.block, "launch")
        self.stack = self.field(Warp, self.warp, "stack")
        self.shadow = self.field(Config, CONFIG, "init_shadow")
        self._bottom, self._first_place = self.number(0), self.number(0)
        if not plan.kernel:
            self._bottom = self.field(Group, self.warp + Warp.SIZE, "stack_top") - graph.root.top
            self._first_place = self.field(Warp, self.warp, "first_place")
        self.segment: Segment
        self.node: Node
        self.mask: Term
        self.steps = 0  # of the present segment, before the present instruction

    def begin(self, segment: Segment) -> None:
        self.segment, self.node, self.steps = segment, segment.first, 0
        self.mask = self.running.get() if self.lanes > 1 else self.number(1)
        self.active = self.condition_of(self.mask, self.lanes)
        self._kept = self.shapes.needed_by_waiting(segment)
        self._pieces: dict[int, list[Piece]] = {}

    @property
    def now(self) -> Term:
        return self.time.get() + self.steps

    def require(self, condition: Term, remedy: Remedy = Remedy.INTERPRET) -> None:
        """Emits a guard for the present instruction, with what to do about it if that fails often."""
        self.guard(condition, Guard(self.node.code.address, remedy))

    def require_of_lanes(self, condition: Term, remedy: Remedy = Remedy.INTERPRET) -> None:
        self.require((self.mask_of(~condition) & self.mask) == 0, remedy)

    def require_of_pieces(self, conditions: list[Term], remedy: Remedy = Remedy.INTERPRET) -> None:
        whole = None
        for condition, piece in zip(conditions, self.pieces(len(conditions)), strict=True):
            own = condition if piece.is_idle is None else condition | piece.is_idle
            whole = own if whole is None else whole & own
        self.require(whole, remedy)

    def site(self, kind: SiteKind, pieces: int = 0, stride: int = 0) -> int:
        """Returns the number of a new `Site` for the present instruction."""
        code, length = self.node.code, self.target.width // max(pieces, 1)
        within = wrap(sum(1 << lane for lane in range(self.target.width) if lane % length))
        repeats, follows = (within if stride == step else 0 for step in (0, code.size))
        self.sites.append((kind, code.address, self.node.frame.number, stride, repeats, follows))
        return len(self.sites) - 1

    # Forms of values.

    def pieces(self, count: int) -> list[Piece]:
        if count not in self._pieces:
            length = self.lanes // count
            masks = [(self.mask >> (piece * length)) & all_lanes(length) for piece in range(count)]
            self._pieces[count] = [
                Piece(mask, self.lowest(mask), self.highest(mask), mask == 0 if count > 1 else None)
                for mask in masks
            ]
        return self._pieces[count]

    def heads(self, value: Lanes, count: int) -> list[Term]:
        """Returns the first lane's value of each of so many pieces, which are no fewer than the value has."""
        finer, length = count // len(value.parts), self.lanes // count
        steps = [value.stride * length * number for number in range(finer)]
        return [
            head + self.constant(step, head.scalar) if step else head
            for head in value.parts
            for step in steps
        ]

    def at_lanes(self, value: Lanes, lanes: list[Term]) -> list[Term]:
        """Returns the value in one lane of each piece."""
        heads = self.heads(value, len(lanes))
        if not value.stride:
            return heads
        stride = self.constant(value.stride, heads[0].scalar)
        return [
            head + self.xp.cast(lane, head.scalar) * stride for head, lane in zip(heads, lanes, strict=True)
        ]

    def vector(self, value: Lanes) -> Term:
        if value.is_vector or self.lanes == 1:
            return value.parts[0]
        length = self.lanes // len(value.parts)
        heads = self.concatenate([self.splat(head, length) for head in value.parts])
        if not value.stride:
            return heads
        return heads + self.constants(
            [lane % length * value.stride for lane in range(self.lanes)], heads.scalar
        )

    def in_first_lane(self, value: Lanes) -> Term:
        """Returns the value in the lowest running lane."""
        if value.is_vector:
            return self.lane(value.parts[0], self.lowest(self.mask))
        pieces = self.pieces(len(value.parts))
        *earlier, found = self.at_lanes(value, [each.first for each in pieces])
        for own, piece in reversed(list(zip(earlier, pieces, strict=False))):
            found = self.xp.where(piece.is_idle, found, own)
        return found

    # Operands.

    def storage(self, web: Web) -> Storage:
        if web not in self._storage:
            pieces = self.shapes.of_web(web).pieces
            parts = [self.variable(web.type) for _ in range(pieces)] or [self.variable(web.type, self.lanes)]
            unset, origin = (self.variable() if web.may_be_unset else None for _ in range(2))
            home = self.variable() if web in self.pointers.with_home else None
            is_raw = web.type is Scalar.F32 and bool(web.writers) and all(map(_gives_device_nan, web.writers))
            self._storage[web] = Storage(parts, unset, origin, home, is_raw and self.target.on_device)
        return self._storage[web]

    def value_of(self, web: Web, scalar: Scalar, as_number: bool = False) -> Lanes:
        storage = self.storage(web)
        parts = [each.get() for each in storage.parts]
        if storage.is_raw and not (as_number and scalar is Scalar.F32):
            parts = [with_device_nan(self.xp, each) for each in parts]
        stride = self.shapes.of_web(web).stride
        if stride and scalar.is_float:
            return Lanes([self.xp.bitcast(self.vector(Lanes(parts, stride)), scalar)])
        return Lanes([self.xp.bitcast(each, scalar) for each in parts], stride)

    def read(
        self, operand: int, scalar: Scalar, as_number: bool = False, may_be_unset: bool = False
    ) -> Lanes:
        """Returns an operand of the present instruction. With `as_number`, a NaN's payload may be any."""
        if (bits := constant_bits(self.node, operand, scalar.size)) is not None:
            return Lanes([self.constant(bits, scalar)])
        web = self.webs.uses[self.node].get(operand)
        if not web:
            return Lanes([self.xp.bitcast(self.home_of(operand), scalar)])
        if (unset := self.storage(web).unset) and not may_be_unset:
            self.require((unset.get() & self.mask) == 0)
        return self.value_of(web, scalar, as_number)

    def write(self, web: Web, value: Lanes, number: int = 0) -> None:
        """Gives the running lanes of the present instruction's `number`-th result a value."""
        storage, shape = self.storage(web), self.shapes.of_web(web)
        if shape.pieces:
            parts = self.heads(value, shape.pieces)
        else:
            parts = [self.xp.bitcast(self.vector(value), web.type)]
            if web in self._kept:
                parts = [self.xp.where(self.active, parts[0], storage.parts[0].get())]
        if storage.home:
            source = self.pointers.passed_pointer(self.node, number)
            is_carried = source is not None and (
                source not in self.webs.uses[self.node] or self._has_home(source)
            )
            storage.home.set(
                self.home_of(source) if source is not None and is_carried else self._start_of(value)
            )
        for variable, part in zip(storage.parts, parts, strict=True):
            variable.set(part)
        if storage.unset:
            storage.unset.set(storage.unset.get() & ~self.mask)

    def write_result(self, value: Lanes, number: int = 0) -> None:
        self.write(self.webs.results[self.node][number], value, number)

    def write_with_device_nan(self, value: Lanes) -> None:
        """Writes a float result. Its NaNs become the device's now, unless its readers see to that."""
        if not self.storage(self.webs.results[self.node][0]).is_raw:
            value = Lanes([with_device_nan(self.xp, each) for each in value.parts])
        self.write_result(value)

    def copy_operands(self) -> None:
        """Emits a move, or passes a call's arguments or a return's results. Uninitialised lanes stay so."""
        pairs = zip(passed_by(self.node), self.webs.results[self.node], strict=True)
        for number, (operand, web) in enumerate(pairs):
            source = self.webs.uses[self.node].get(operand)
            before, after = self.storage(source) if source else None, self.storage(web)
            unset = before.unset.get() & self.mask if before and before.unset else None
            is_strided = self.shapes.of(self.node, operand).stride
            scalar = bits_type(web.type.size) if is_strided else web.type
            self.write(web, self.read(operand, scalar, may_be_unset=True), number)
            if unset is not None and before and before.origin and after.unset and after.origin:
                after.unset.set(after.unset.get() | unset)
                after.origin.set(self.xp.where(unset != 0, before.origin.get(), after.origin.get()))

    # Pointers.

    def _has_home(self, operand: int) -> bool:
        return (
            self.pointers.of(self.node, operand).is_fixed
            or self.webs.uses[self.node][operand] in self.pointers.with_home
        )

    def _start_of(self, pointers: Lanes) -> Term:
        return self.inline(start_of, self.xp.bitcast(self.in_first_lane(pointers), Scalar.S64))

    def home_of(self, operand: int) -> Term:
        """Returns the pointer to the start of the allocation that an operand is thought to point into."""
        provenance = self.pointers.of(self.node, operand)
        if provenance.is_fixed:
            return self._fixed_home(provenance)
        web = self.webs.uses[self.node].get(operand)
        home = self.storage(web).home if web else None
        return home.get() if home else self.number(0)

    def _fixed_home(self, provenance: Provenance) -> Term:
        if provenance.source is Source.ARGUMENTS:
            return self.field(Launch, self.launch, "arguments")
        if not provenance.frame:
            return self.number(provenance.pointer)
        place = self._first_place + (
            self.bottom_of(provenance.frame) >> (FRAME_BITS if self.plan.kernel else self.plan.layout)
        )
        return (place << LOCAL_OFFSET_BITS) + provenance.pointer

    def bottom_of(self, frame: Frame) -> Term:
        """Returns where a frame's locals start in the thread's stack."""
        return self._bottom + frame.bottom

    @property
    def stack_top(self) -> Term:
        return self._bottom + self.node.frame.top


def _gives_device_nan(node: Node) -> bool:
    """Returns whether any NaN that an instruction gives is the device's."""
    instruction = node.instruction
    if node.kind is Kind.PLAIN and isinstance(instruction, ir.Move):
        bits = constant_bits(node, node.code.a, 4)
        return bits is not None and bits & 0x7FFFFFFF <= 0x7F800000
    if isinstance(instruction, ir.Intrinsic):
        return instruction.builtin is Builtin.MMA
    return isinstance(instruction, ir.Undefine) or (
        isinstance(instruction, ir.Compute) and Mode.DEVICE_NAN in instruction.mode
    )
