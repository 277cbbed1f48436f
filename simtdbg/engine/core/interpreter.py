"""The loop that runs one warp, and the probes that run beside it."""

from simtdbg.engine.core.counters import observe
from simtdbg.engine.core.fault_kinds import FaultKind
from simtdbg.engine.core.faults import pause, user_site
from simtdbg.engine.core.groups import HELD, REGROUPED, regroup
from simtdbg.engine.core.layout import IMAGE, NOWHERE, PROBE_REGISTERS, PROBE_WARP, RESULT_ROW
from simtdbg.engine.core.opcodes import COMPILED, TRAPPED, execute
from simtdbg.engine.core.pointers import running
from simtdbg.engine.core.records import Code, Core, Group, Pause, Reply, State, Warp
from simtdbg.engine.core.rows import read
from simtdbg.engine.core.traps import (
    Event,
    Placement,
    Trap,
    is_for,
    lanes_affected,
    lanes_overflowing,
    note_hit,
    without_skipped,
)
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import Const, call_native, mask_of

PROBE_STEPS = 20_000_000


def interpret(m: Core, warp: Warp, width: Const) -> None:
    """Runs until the deadline, or until none of the warp's lanes can."""
    group = running(m, warp)
    time = m.time
    while warp.ready and time < m.deadline:
        pc = group.pc
        frame = group.frame
        mask = 1 if width == 1 else group.mask
        while True:
            code = Code.at(m, pc)
            opcode = code.opcode
            if opcode >= TRAPPED:
                if opcode == COMPILED and not m.probing:
                    pc = call_native(m, code.compiled, warp.address, frame, mask, pc)
                    frame = group.frame
                if m.time == time:
                    group.pc = pc
                    if (code.traps or m.counters) and intercept(m, warp, code, frame, mask, width):
                        return
                    opcode = code.real_opcode
            if opcode < TRAPPED:
                pc = execute(m, warp, code, frame, mask, opcode, width)
                if pc == HELD:
                    group.pc = code.address
                    return
                m.time = time + 1
            time = m.time
            if pc == REGROUPED:
                break
            if time >= m.deadline or (width > 1 and pc >= warp.rejoin):
                group.pc = pc
                if pc >= warp.rejoin:
                    regroup(m, warp)
                break


def intercept(m: Core, warp: Warp, code: Code, frame: int, mask: int, width: Const) -> bool:
    """Whether a trap stops the warp before this instruction. All that apply note the hit."""
    if m.probing or m.reply != Reply.NONE:
        return False
    at = code.traps if m.armed else 0
    while at:
        placement = Placement.at(m, at)
        trap = Trap.at(m, placement.trap)
        at = placement.next
        hit = lanes_affected(m, warp, code, frame, mask, trap, width) if is_for(m, trap, warp) else 0
        if hit and trap.event == Event.NAN:
            run_probe(m, warp, placement.rehearsal, frame, hit, width)
            hit = lanes_overflowing(m, code, frame, hit, placement.exponent, width)
        hit = without_skipped(m, warp, trap, hit, width) if hit else 0
        if hit and placement.condition:
            run_probe(m, warp, placement.condition, frame, hit, width)
            hit &= mask_of(read(m, RESULT_ROW, Scalar.U32, width) != 0) & ~m.probe_failed
        if hit:
            note_hit(m, warp, trap, user_site(m, warp, code, width), hit, width)
            trap.last_lanes = hit
            if not trap.silent:
                pause(m, warp, Pause.TRAP)
    if m.pause == Pause.TRAP:
        return True
    if width > 1 and m.counters:
        observe(m, warp, code, frame, mask, width)
    return False


def run_probe(m: Core, warp: Warp, entry: int, frame: int, mask: int, width: Const) -> None:
    """Runs code in one of a warp's frames, on a stand-in for the warp, with clock and checkers off."""
    double = Warp.at(m, PROBE_WARP)
    double.block = warp.block
    double.index = warp.index
    double.live = mask
    double.ready = 1
    double.group_count = 1
    double.rejoin = NOWHERE
    double.registers = PROBE_REGISTERS
    double.registers_end = IMAGE
    double.stack = warp.stack
    double.stack_bytes = warp.stack_bytes
    double.stack_limit = NOWHERE
    group = Group.at(m, double.address + Warp.SIZE)
    group.pc = entry
    group.mask = mask
    group.state = State.READY
    group.frame = frame
    group.depth = 0
    group.stack_top = warp.stack_bytes
    group.stack_spent = 0

    time = m.time
    deadline = m.deadline
    changes = m.changes
    m.probing = 1
    m.probe_frame = frame
    m.probe_failed = 0
    m.probe_unset = 0
    m.probe_fault = 0
    m.deadline = time + PROBE_STEPS
    interpret(m, double, width)
    if double.ready:
        m.probe_failed = mask
        m.probe_fault = m.probe_fault if m.probe_fault else FaultKind.DEADLOCK
    m.probing = 0
    m.time = time
    m.deadline = deadline
    m.changes = changes + m.probe_may_write
