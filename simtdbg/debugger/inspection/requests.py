"""Predicts the memory accesses of the statement that the focused warp is about to run."""

from simtdbg.base.errors import SimtdbgError
from simtdbg.debugger.inspection.snapshot import Request
from simtdbg.debugger.run import Run
from simtdbg.debugger.target.codemap import line_of
from simtdbg.debugger.target.threads import EvaluationContext, Focus, context_of
from simtdbg.debugger.values.raw import RawValue
from simtdbg.devices.accesses import global_cost, shared_cost
from simtdbg.devices.model import Device
from simtdbg.engine import Frame
from simtdbg.ir.code import Access, Atomic, Instruction, Load
from simtdbg.ir.values import Local, Space


def verb_of(access: Instruction) -> str:
    return "atomic" if isinstance(access, Atomic) else "load" if isinstance(access, Load) else "store"


def active_context(run: Run) -> EvaluationContext | None:
    """Returns the innermost frame of the group that runs next, in the focused lane if it is in that group."""
    view = run.machine.warp(run.focus.warp) if run.started and not run.machine.ended else None
    if view is None or not view.live:
        return None
    return context_of(run.machine, Focus(view.id, run.focus_among(view.id, view.mask).lane))


def accesses_ahead(run: Run, frame: Frame, whole_line: bool) -> list[Access]:
    """Returns the accesses up to the end of the statement or line, except to the thread's own variables."""
    places, line = run.code.linker.places, line_of(frame.instruction)
    found = []
    address = frame.pc
    while address in places and places[address].function is frame.function:
        instruction = places[address].instruction
        if (
            instruction.statement
            and address != frame.pc
            and not (whole_line and line_of(instruction) == line)
        ):
            break
        if isinstance(instruction, Access) and (
            instruction.scale or not isinstance(instruction.operands[0], Local)
        ):
            found.append(instruction)
        address = run.machine.linker.next_address(address)
    return found


def operand_values(run: Run, context: EvaluationContext, access: Access) -> dict[int, RawValue]:
    """Returns an access's operand by lane. It is empty if the source text is no lvalue, as in a macro."""
    try:
        outcomes = run.evaluator.in_lanes(access.span.text, context, context.group.mask)
    except SimtdbgError:
        return {}
    return {
        lane: each
        for lane, each in outcomes.items()
        if isinstance(each, RawValue) and each.pointer is not None
    }


def next_request(run: Run) -> Request | None:
    """Returns the focused warp's next access within its statement, with each lane's address."""
    context = active_context(run)
    if context is None:
        return None
    machine, view, frame = run.machine, context.view, context.group.frame
    if isinstance(access := frame.instruction, Access):
        pointers, allowed = machine.evaluator.next_access(view)
        span = context.frame.instruction.span
    elif ahead := accesses_ahead(run, context.frame, whole_line=False):
        access, span = ahead[0], ahead[0].span
        pointers = {lane: each.pointer or 0 for lane, each in operand_values(run, context, access).items()}
        allowed = sum(1 << lane for lane in pointers)
    else:
        return None
    regions = {
        lane: region for lane, at in pointers.items() if (region := machine.memory.find(at, view.record))
    }
    if not regions:
        return None
    space = regions[min(regions)].space
    mask = allowed & sum(1 << lane for lane, region in regions.items() if region.space is space)
    every = tuple(pointers.get(lane, 0) for lane in range(view.width))
    addresses = every
    if space is Space.SHARED:
        found = (machine.memory.address_of(at, 1, view.record, 0) for at in every)
        addresses = tuple(max(address - view.block.shared, 0) for address in found)
    count = len(access.results) if isinstance(access, Load | Atomic) else len(access.operands) - 2
    return Request(
        span,
        verb_of(access),
        space,
        access.type.size * max(count, 1),
        mask,
        view.mask & ~allowed,
        addresses,
        every,
    )


def describe_request(device: Device, request: Request) -> str:
    """Says how many passes or transactions an access takes, and how many would do."""
    shared = request.space is Space.SHARED
    actual, ideal = (shared_cost if shared else global_cost)(
        device, request.addresses, request.mask, request.size
    )
    operand = request.span.phrase
    kind, unit = ("shared", "passes") if shared else ("global", "transactions")
    return f"The {kind} {request.verb} of {operand} takes {actual} {unit}, where {ideal} would do"
