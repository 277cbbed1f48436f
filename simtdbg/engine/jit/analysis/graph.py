"""Builds a unit's control-flow graph, with the functions that it calls written out in their places.

The segments keep the order of the code, so running the earliest that has lanes is the interpreter's rule.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from simtdbg.engine.core.execute.opcodes import OPCODES
from simtdbg.engine.core.state.layout import FRAME_BITS
from simtdbg.engine.core.state.records import Code
from simtdbg.engine.core.sync.collectives import Collective
from simtdbg.engine.jit.plan import Plan, Remedy
from simtdbg.engine.loader.loaded_function import LoadedFunction
from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import DEPENDENCY_CONTROLS, WAITS_FOR_COPIES, Builtin
from simtdbg.pynative.subset import WORD, peek

MOST_NODES = 2400  # it bounds the wait for the compiler
SMALL_FUNCTION = 24  # instructions; one no longer is inlined whether or not it has been seen to run
DEEPEST_INLINING = 40
MOST_CASES = 16  # of a switch in a kernel


class Kind(Enum):
    """How an instruction is compiled. All but the first end their segment."""

    PLAIN = auto()
    BRANCH = auto()
    CALL = auto()  # one that is inlined
    RETURN = auto()  # from such a call
    BARRIER = auto()
    EXIT = auto()
    STOP = auto()  # it is left to the interpreter, and has a segment to itself


@dataclass(eq=False)
class Frame:
    """The unit's own function, or one inlined call."""

    loaded: LoadedFunction
    call: Node | None = None
    number: int = 0  # among the inlined calls, from 1
    offset: int = 0  # of its rows, from the unit's own
    bottom: int = 0  # of its locals in memory, likewise
    top: int = 0
    cost: int = 0  # of the inlined calls so far, against the stack limit

    @cached_property
    def locals(self) -> dict[int, int]:
        """For the row of each local in memory, its pointer in a frame at the bottom of the stack."""
        descriptor = self.loaded.descriptor
        entries = (descriptor.local_table + 2 * WORD * each for each in range(descriptor.local_count))
        return {peek(descriptor, entry): peek(descriptor, entry + WORD) for entry in entries}

    @property
    def callers(self) -> list[Node]:
        """The inlined calls that lead to it, innermost first."""
        return [self.call, *self.call.frame.callers] if self.call else []


@dataclass(eq=False)
class Node:
    """One instruction in one frame."""

    frame: Frame
    instruction: ir.Instruction
    code: Code
    remedy: Remedy
    kind: Kind = Kind.PLAIN
    callee: Frame | None = None

    @property
    def target_pcs(self) -> list[int]:
        """Where a jump, a branch or a switch can go. A switch's default comes last."""
        code = self.code
        if isinstance(self.instruction, ir.Switch):
            return [*(peek(code, code.table + (2 * case + 1) * WORD) for case in range(code.count)), code.d]
        if isinstance(self.instruction, ir.Branch):
            return [code.d, code.c]
        return [code.d] if isinstance(self.instruction, ir.Jump) else []


@dataclass(eq=False)
class Segment:
    """A basic block of the unit."""

    position: int
    nodes: list[Node]
    targets: list[Segment] = field(default_factory=list)
    is_entry: bool = False  # the interpreter or the scheduler may hand a warp over here
    from_outside: bool = False  # and code that the unit does not have may lead here

    @property
    def first(self) -> Node:
        return self.nodes[0]

    @property
    def last(self) -> Node:
        return self.nodes[-1]

    @property
    def part(self) -> int:
        """Its bit among those by which traps are noticed."""
        return 1 << (self.position % 63)

    def loops_to(self, target: Segment) -> bool:
        """Returns whether it goes to a target by a backward branch."""
        is_near = target.first.frame is self.last.frame and target in self.targets
        return (
            is_near and self.last.kind is Kind.BRANCH and target.first.code.address <= self.last.code.address
        )


class Graph:
    """The segments of one unit, in order."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.segments: list[Segment] = []
        self._starts: dict[tuple[Frame, int], Segment] = {}
        self._room = MOST_NODES - len(plan.region)
        self._alignment = 1 << (FRAME_BITS if plan.kernel else plan.layout)
        self.root = Frame(plan.root, top=self._stack_of(plan.root))
        self.frames = [self.root]
        self._add(self.root, plan.region)
        for segment in list(self.segments):
            segment.targets = [self._segment_at(*place) for place in self._successors(segment)]
        self._mark_entries()

    @property
    def size(self) -> int:
        return sum(len(each.nodes) for each in self.segments if each.first.kind is not Kind.STOP)

    def _stack_of(self, loaded: LoadedFunction) -> int:
        return -(-loaded.descriptor.stack_bytes & -self._alignment)

    def _node(self, frame: Frame, pc: int) -> Node:
        plan = self.plan
        remedy = plan.remedies.get(pc, Remedy.NONE)
        return Node(frame, plan.linker.places[pc].instruction, Code.at(plan.worker, pc), remedy)

    def _open(self, node: Node) -> Segment:
        segment = self._starts[node.frame, node.code.address] = Segment(len(self.segments), [node])
        self.segments.append(segment)
        return segment

    def _add(self, frame: Frame, region: range) -> None:
        nodes = [self._node(frame, pc) for pc in region]
        everywhere = (
            nodes if region == frame.loaded.region else [self._node(frame, pc) for pc in frame.loaded.region]
        )
        starts = {pc for node in everywhere for pc in node.target_pcs}
        current = None
        for node in nodes:
            node.kind = self._kind_of(node)
            if not current or node.code.address in starts or node.kind is Kind.STOP:
                current = self._open(node)
            else:
                current.nodes.append(node)
            if node.kind is Kind.CALL:
                self._inline(node)
            current = current if node.kind is Kind.PLAIN else None
        for node in (each for each in everywhere if each.code.address not in region):
            for pc in (pc for pc in node.target_pcs if pc in region):
                self._starts[frame, pc].from_outside = True

    def _inline(self, call: Node) -> None:
        caller, loaded = call.frame, self._callee(call)
        call.callee = Frame(
            loaded,
            call,
            len(self.frames),
            caller.offset + call.code.offset,
            caller.top,
            caller.top + self._stack_of(loaded),
            caller.cost + loaded.descriptor.cost,
        )
        self.frames.append(call.callee)
        self._room -= len(loaded.region)
        self._add(call.callee, loaded.region)

    def _callee(self, call: Node) -> LoadedFunction:
        function = call.instruction.operands[0]
        assert isinstance(function, ir.Function)
        return self.plan.linker.loaded(function)

    def _is_worth_inlining(self, call: Node) -> bool:
        if call.code.real_opcode != OPCODES["call"]:
            return False
        callee, callers = self._callee(call), call.frame.callers
        active = [call.frame.loaded, *(each.frame.loaded for each in callers)]
        if callee in active or len(callers) == DEEPEST_INLINING or len(callee.region) > self._room:
            return False
        if len(call.instruction.results) != len(callee.function.results):
            return False
        is_hot, is_small = call.code.sample_count > 0, len(callee.region) <= SMALL_FUNCTION
        if not self.plan.kernel:
            return is_hot or is_small
        # A kernel's call that is not inlined is interpreted whole. One that prints or fails is slow anyway.
        calls_out = any(isinstance(each, ir.RuntimeCall) for each in callee.addresses)
        may_be_hot = (call.code.was_run or is_small) and not calls_out and self._room > MOST_NODES // 2
        return not callee.descriptor.cost and (is_hot or bool(may_be_hot))

    def _kind_of(self, node: Node) -> Kind:
        instruction, on_device = node.instruction, self.plan.kernel is not None
        if isinstance(instruction, ir.Return):
            return Kind.RETURN if node.frame.call else Kind.EXIT if on_device else Kind.STOP
        if Remedy.INTERPRET in node.remedy or node.code.field:
            return Kind.STOP
        match instruction:
            case ir.Call():
                return Kind.CALL if self._is_worth_inlining(node) else Kind.STOP
            case ir.Terminator():
                backward = {pc for pc in node.target_pcs if pc <= node.code.address}
                is_switch = isinstance(instruction, ir.Switch)
                is_wide = is_switch and self.plan.lanes > 1 and node.code.count > MOST_CASES
                return Kind.STOP if is_wide or len(backward) > (not is_switch) else Kind.BRANCH
            case ir.Intrinsic(builtin=Builtin.BARRIER) if on_device:
                return Kind.BARRIER
            case ir.Intrinsic(builtin=builtin):
                return Kind.PLAIN if self._has_builtin(builtin) else Kind.STOP
        return Kind.STOP if isinstance(instruction, ir.RuntimeCall) else Kind.PLAIN

    def _has_builtin(self, builtin: Builtin) -> bool:
        if builtin in (Builtin.SPECIAL, Builtin.ACTIVE_MASK):
            return self.plan.kernel is not None
        if builtin in (Builtin.ROUNDING_MODE, Builtin.SET_ROUNDING_MODE):
            return not self.plan.kernel
        if builtin.name in Collective.__members__:
            return self.plan.lanes > 1 and builtin is not Builtin.MATCH
        return builtin in (Builtin.COPY, Builtin.FILL, Builtin.CLOCK, *DEPENDENCY_CONTROLS, *WAITS_FOR_COPIES)

    def _successors(self, segment: Segment) -> list[tuple[Frame, int]]:
        node = segment.last
        if node.callee:
            return [(node.callee, node.callee.loaded.descriptor.entry)]
        if isinstance(node.instruction, ir.Return):
            call = node.frame.call
            return [(call.frame, call.code.address + Code.SIZE)] if call else []
        return [(node.frame, pc) for pc in node.target_pcs or [node.code.address + Code.SIZE]]

    def _segment_at(self, frame: Frame, pc: int) -> Segment:
        """Returns the segment that starts at a place.

        Outside the region, that is a stop which leads nowhere.
        """
        if (frame, pc) not in self._starts:
            node = self._node(frame, pc)
            node.kind = Kind.STOP
            self._open(node)
        return self._starts[frame, pc]

    def _mark_entries(self) -> None:
        self.segments[0].from_outside = True
        for segment in self.segments:
            segment.is_entry |= segment.from_outside
            for target in segment.targets:
                target.is_entry |= segment.last.kind in (Kind.STOP, Kind.BARRIER) or segment.loops_to(target)
