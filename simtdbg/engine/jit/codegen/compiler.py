"""Compiles a unit: generates LLVM for each of its instructions, and gathers the tables that go
with the code.
"""

from simtdbg.engine.core.compiled.range_accesses import RangeChange
from simtdbg.engine.core.state.units import MOST_PENDING, SAVE_BYTES, Ending, SiteKind
from simtdbg.engine.core.sync.collectives import Collective
from simtdbg.engine.jit.analysis.graph import Graph, Kind, Segment
from simtdbg.engine.jit.codegen import arithmetic, collectives, memory, ranges
from simtdbg.engine.jit.codegen.checks import emit_checks
from simtdbg.engine.jit.codegen.control import Control
from simtdbg.engine.jit.codegen.emitter import Emitter, Lanes
from simtdbg.engine.jit.codegen.locations import interleaves_stacks
from simtdbg.engine.jit.codegen.logs import log_copy_wait, log_event
from simtdbg.engine.jit.codegen.safepoints import Safepoints
from simtdbg.engine.jit.plan import CompiledUnit
from simtdbg.ir import code as ir
from simtdbg.ir.intrinsics import WAITS_FOR_COPIES, Builtin
from simtdbg.pynative.build import compile_module
from simtdbg.pynative.values import I64


def compile_unit(graph: Graph) -> CompiledUnit | None:
    """Returns a unit, or None if its warps would have more state than there is room to save."""
    out = Emitter(graph)
    if any(len(waiting) > MOST_PENDING for waiting in out.shapes.pending.values()):
        return None
    safepoints = Safepoints(out)
    described = safepoints.describe()
    if safepoints.save_bytes > SAVE_BYTES:
        return None
    control = Control(out, safepoints)
    _emit_entries(out, safepoints, control)
    for segment in graph.segments:
        _emit_segment(out, safepoints, control, segment)
    safepoints.finish()
    out.body.slots.branch(out.body.start)

    plan, frames = graph.plan, graph.frames
    parts: dict[int, int] = {}
    for segment in graph.segments:
        for node in (each for each in segment.nodes if each.kind is not Kind.STOP):
            parts[node.code.address] = parts.get(node.code.address, 0) | segment.part
    return CompiledUnit(
        compile_module(out.module),
        plan.region,
        out.target.on_device,
        plan.layout,
        interleaves_stacks(plan),
        (
            max(each.offset + each.loaded.descriptor.frame_bytes for each in frames),
            max(each.top for each in frames) - graph.root.top,
            max(each.cost for each in frames),
        ),
        [(each.call.frame.number, each.call.code.address) for each in frames if each.call],
        described,
        out.sites,
        list(out.guards),
        parts,
        dict(plan.remedies),
    )


def _emit_entries(out: Emitter, safepoints: Safepoints, control: Control) -> None:
    safepoints.begin()
    ways = {each: out.function.append_basic_block() for each in out.graph.segments if each.is_entry}
    switch = out.llvm.switch(out.entry.llvm, ways[out.graph.segments[0]])
    for segment, way in ways.items():
        switch.add_case(I64(safepoints.numbers[segment]), way)
        out.llvm.position_at_end(way)
        safepoints.enter(segment)
        out.llvm.branch(control.blocks[segment])


def _emit_segment(out: Emitter, safepoints: Safepoints, control: Control, segment: Segment) -> None:
    out.llvm.position_at_end(control.blocks[segment])
    out.begin(segment)
    if segment.first.kind is Kind.STOP:
        safepoints.leave(segment, Ending.STOP)
        return
    out.visited.set(out.visited.get() | segment.part)
    for steps, node in enumerate(segment.nodes):
        out.steps, out.node = steps, node
        emit_checks(out)
        _emit_instruction(out)
    control.end_segment()


def _emit_instruction(out: Emitter) -> None:
    match instruction := out.node.instruction:
        case ir.Compute():
            arithmetic.compute(out, instruction)
        case ir.Move() | ir.Call():
            out.copy_operands()
        case ir.Return() if out.node.kind is Kind.RETURN:
            out.copy_operands()
        case ir.Access():
            memory.access_memory(out, instruction)
        case ir.Fence() | ir.Intrinsic(builtin=Builtin.AWAIT_PRIMARY | Builtin.LAUNCH_DEPENDENTS):
            log_event(out, SiteKind.FENCE)
        case ir.Undefine(operands=[_]) if out.plan.checks:
            ranges.change_local(out, RangeChange.UNDEFINE, out.node.code.a)
        case ir.Undefine():
            arithmetic.undefine_registers(out)
        case ir.Intrinsic(builtin=Builtin.SPECIAL):
            arithmetic.special(out)
        case ir.Intrinsic(builtin=Builtin.ACTIVE_MASK):
            out.write_result(Lanes([out.mask]))
        case ir.Intrinsic(builtin=Builtin.CLOCK):
            arithmetic.clock(out)
        case ir.Intrinsic(builtin=Builtin.ROUNDING_MODE | Builtin.SET_ROUNDING_MODE):
            arithmetic.rounding_mode(out)
        case ir.Intrinsic(builtin=Builtin.COPY | Builtin.FILL as builtin):
            ranges.copy_or_fill(out, RangeChange[builtin.name])
        case ir.AsyncCopy():
            ranges.copy_async(out)
        case ir.Intrinsic(builtin=builtin) if builtin in WAITS_FOR_COPIES:
            if out.plan.checks and out.target.on_device:
                log_copy_wait(out, [each.type for each in instruction.operands])
        case ir.Intrinsic(builtin=builtin) if builtin.name in Collective.__members__:
            collectives.collective(out)
