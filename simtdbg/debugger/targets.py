"""What an lvalue stands for, in a form that outlasts the moment: for watchpoints and for `who`."""

from dataclasses import dataclass, replace
from itertools import islice

from simtdbg.base.errors import UsageError
from simtdbg.debugger.expressions import Evaluator
from simtdbg.debugger.threads import Focus, Viewpoint, group_of
from simtdbg.debugger.values import Value, read_arena
from simtdbg.debugger.variables import read_variable
from simtdbg.debugger.wires import ANY, Hit, Wire, Wires
from simtdbg.engine import HOST, READS, WRITES, Machine, WarpView
from simtdbg.ir.code import Call, Function, Instruction, Return
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.values import Local, Register, Space


@dataclass
class InMemory:
    machine: Machine
    type: DataType
    pointer: int
    address: int  # in the arena
    owner: Focus
    in_block: int | None  # for a block's or a thread's own copy, its offset in the block's storage

    def lay(self, wires: Wires, kinds: int) -> Wire:
        scope = None if self.in_block is None else self.owner.warp._replace(warp=ANY)
        wire = wires.adopt(self.machine.traps.watch(self.address, self.type.size, kinds), scope)
        if scope:
            self._find_block(wire)
        if scope and not wires.silent:
            entry = self.machine.launches.requests[scope.launch : scope.launch + 1]
            starts = wires.lay([request.kernel.routine.entry for request in entry], scope)
            starts.accepts = lambda hit: self._find_block(wire)
        return wire

    def _find_block(self, wire: Wire) -> bool:
        """Where a block's storage lies is known only once it has started."""
        block = self.machine.resident_block(self.owner.warp.launch, self.owner.warp.block)
        if block and block.storage and self.in_block is not None:
            self.address = block.storage + self.in_block
            wire.trap.start, wire.trap.end = self.address, self.address + self.type.size
        return False

    def access_in(self, hit: Hit) -> Hit | None:
        """The hit, if those bytes are still, or already, this object's."""
        owner = self.machine.warp(self.owner.warp)
        record = owner.record if owner else self.machine.agent
        region = self.machine.memory.find(self.pointer, record)
        if region and isinstance(region.storage, Local):
            group = group_of(owner, self.owner.lane) if owner else None
            frames = group.frames() if group else ()
            return hit if any(region.storage in frame.function.locals for frame in frames) else None
        address = self.machine.memory.address_of(self.pointer, self.type.size, record, 0)
        return hit if address == self.address else None

    def read(self) -> Value | None:
        return read_arena(self.machine, self.address, self.type, self.pointer)


@dataclass
class InRegisters:
    machine: Machine
    type: DataType
    variable: Local
    offset: int
    function: Function
    depth: int
    called_at: int  # 0 for a kernel
    owner: Focus
    kinds: int = WRITES  # of the accesses last watched for

    @property
    def registers(self) -> list[Register]:
        """There is none for a member that the program never uses."""
        end, pieces = self.offset + self.type.size, self.variable.pieces or ()
        return [each.register for each in pieces if self.offset - each.stored_as.size < each.offset < end]

    def _touches(self, instruction: Instruction, kinds: int) -> bool:
        used = [*instruction.results * bool(kinds & ~READS), *instruction.operands * bool(kinds & ~WRITES)]
        return any(register in used for register in self.registers)

    def lay(self, wires: Wires, kinds: int) -> Wire:
        linker = self.machine.linker
        addresses = []
        for instruction, address in linker.loaded(self.function).addresses.items():
            if isinstance(instruction, Call) and self._touches(instruction, kinds & ~READS):
                # It is the callee's return that writes the result.
                callee = instruction.operands[0]
                for each in [callee] if isinstance(callee, Function) else linker.callees(self.function):
                    addresses += [
                        at for last, at in linker.loaded(each).addresses.items() if isinstance(last, Return)
                    ]
            if self._touches(instruction, kinds & ~WRITES if isinstance(instruction, Call) else kinds):
                addresses.append(address)
        self.kinds = kinds
        return wires.lay(addresses, self.owner.warp, deepest=self.depth + 1)

    def access_in(self, hit: Hit) -> Hit | None:
        """Just before the hit's instruction. A return's access is at its call."""
        view = self.machine.warp(hit.warp)
        if view is None or not hit.lanes >> self.owner.lane & 1:
            return None
        frame, *callers = islice(view.group().frames(), 2)
        kinds = self.kinds & ~WRITES if isinstance(frame.instruction, Call) else self.kinds
        if isinstance(frame.instruction, Return) and frame.depth > self.depth:
            frame, kinds = callers[0], self.kinds & ~READS
        accessed = frame.depth == self.depth and self._touches(frame.instruction, kinds)
        return replace(hit, site=frame.pc) if accessed else None

    def read(self) -> Value | None:
        view = self.machine.warp(self.owner.warp)
        group = group_of(view, self.owner.lane) if view else None
        for frame in group.frames() if group else ():
            if view and frame.depth == self.depth and frame.function is self.function:
                whole = read_variable(self.machine, view, frame, self.owner.lane, self.variable)
                return whole.part(self.type, self.offset)
        return None


Target = InMemory | InRegisters


def in_memory(machine: Machine, view: WarpView, lane: int, pointer: int, data_type: DataType) -> InMemory:
    """What the pointer leads to in that thread."""
    address = machine.memory.address_of(pointer, data_type.size, view.record, lane)
    region = machine.memory.find(pointer, view.record)
    private = view.id != HOST and region is not None and region.space in (Space.SHARED, Space.LOCAL)
    in_block = address - view.block.storage if private else None
    return InMemory(machine, data_type, pointer, address, Focus(view.id, lane), in_block)


def target_of(machine: Machine, evaluator: Evaluator, text: str, viewpoint: Viewpoint) -> Target:
    value, view, frame = evaluator.value(text, viewpoint), viewpoint.view, viewpoint.frame
    region = None if value.pointer is None else machine.memory.find(value.pointer, view.record)
    if value.pointer is not None and region and value.type.size:
        if not evaluator.is_borrowed(value.pointer, viewpoint.lane):
            return in_memory(machine, view, viewpoint.lane, value.pointer, value.type)
        called_at = next((each.pc for each in viewpoint.group.frames() if each.depth == frame.depth - 1), 0)
        place = frame.function, frame.depth, called_at, Focus(view.id, viewpoint.lane)
        for variable in frame.function.locals:
            if region.storage and variable.pieces is not None and variable.span == region.storage.span:
                return InRegisters(machine, value.type, variable, region.offset, *place)
    raise UsageError(f"'{text}' is no variable, element or member that the program could write.")
