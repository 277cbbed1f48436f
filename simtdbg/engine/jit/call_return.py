"""Compiles calls and returns, which jump straight to the other function's compiled code if it has any."""

from typing import Any

from simtdbg.engine.core.execute import calls
from simtdbg.engine.core.state.groups import GROUPS_UPDATED, running
from simtdbg.engine.core.state.layout import NOWHERE
from simtdbg.engine.core.state.records import Code, FunctionDescriptor
from simtdbg.engine.core.state.registers import bits_type, read_lane, row_bytes
from simtdbg.engine.jit.emitter import Emitter
from simtdbg.ir.scalars import Scalar
from simtdbg.pynative.subset import WORD, peek
from simtdbg.pynative.values import RecordValue


def _pairs(out: Emitter, table: int, count: int) -> list[tuple[int, int]]:
    """Returns the pairs of words in a table of the image."""
    entries = range(table, table + 2 * WORD * count, 2 * WORD)
    return [(peek(out.worker, entry), peek(out.worker, entry + WORD)) for entry in entries]


def _passed(out: Emitter, code: Code) -> list[Any]:
    """Returns the values of a call's arguments, or of a return's results."""
    pairs = _pairs(out, code.table, code.count)
    return [out.registers.read(operand, bits_type(8 if wide else 4)) for operand, wide in pairs]


def call(out: Emitter, code: Code) -> None:
    """Emits a direct call."""
    descriptor, group = RecordValue(FunctionDescriptor, code.d), out.inline(running, out.root, out.warp)
    caller, callee = RecordValue(Code, code.address), FunctionDescriptor.at(out.worker, code.d)
    out.require(out.inline(calls.fits, out.root, out.warp, caller, descriptor, out.target))
    out.count(code)
    values = [out.emit.splat(code.address, Scalar.U64, out.width), *_passed(out, code)]
    rows = [(number * row_bytes(out.width), value) for number, value in enumerate(values)]
    place = out.inline(calls.local_place, out.warp, group)
    for row, pointer in _pairs(out, callee.local_table, callee.local_count):
        rows.append((row, out.emit.splat(place + pointer, Scalar.U64, out.width)))
    frame = out.frame + code.offset
    out.registers.store([(frame + row, value) for row, value in rows])
    out.inline(calls.move_into, out.warp, group, descriptor, frame)
    out.inline(calls.deepen, group, caller, descriptor)
    out.set_field(out.warp, "reconverge_pc", NOWHERE)
    _go_on(out, callee.entry, frame)


def leave(out: Emitter, code: Code) -> None:
    """Emits a return. A thread's last return is left to the interpreter."""
    group = out.inline(running, out.root, out.warp)
    lane = out.emit.lowest(out.mask)
    caller = RecordValue(Code, out.inline(read_lane, out.root, out.frame, lane, WORD, out.width))
    out.require((out.field(group, "depth") != 0) & (out.field(out.warp, "group_count") == 1))
    out.require(out.field(caller, "size") == code.count)
    out.count(code)
    frame = out.frame - out.field(caller, "offset")
    results = out.field(caller, "table") + out.field(caller, "count") * (2 * WORD)
    rows = [frame + out.emit.peek(out.root, results + number * WORD) for number in range(code.count)]
    out.registers.store(list(zip(rows, _passed(out, code), strict=True)))
    out.set_field(group, "frame", frame)
    out.inline(calls.move_back, out.warp, group, caller, RecordValue(FunctionDescriptor, code.d))
    _go_on(out, caller.address + Code.SIZE, frame)


def _go_on(out: Emitter, pc: Any, frame: Any) -> None:
    """Emits a jump to the compiled code at `pc`, or else an exit. The group's pc must be set already."""
    out.set_time(done=True)
    compiled = out.field(RecordValue(Code, pc), "compiled")
    with out.unless(compiled, rarely=False):
        out.exit_to(GROUPS_UPDATED)
    out.exit_to(
        out.emit.call_native(out.root, compiled, out.warp.address, frame, out.mask, pc, tail="musttail")
    )
