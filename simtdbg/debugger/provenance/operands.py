"""Finds what one statement computed with, by walking back through its temporaries and through library code.

The walk ends at what the user has names for: variables, elements, and the results of their own calls.
Values flow down it, since a trace has each instruction's operands and not its result.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from simtdbg.debugger.provenance.model import Role
from simtdbg.debugger.provenance.names import DIGITS, Names, not_finite, real_in, value_of
from simtdbg.debugger.provenance.places import AtAddress, InRegister, Place, order_of, time_of
from simtdbg.debugger.provenance.statements import Statements
from simtdbg.debugger.provenance.traces import PARAMETERS, Traces, Write
from simtdbg.debugger.run import Run
from simtdbg.debugger.values.raw import RawValue
from simtdbg.engine import Executed, RuntimeAccess, id_of, shuffle_source
from simtdbg.ir import code as ir
from simtdbg.ir.datatypes import number_type
from simtdbg.ir.intrinsics import COMPARE_AND_SWAP, EXCHANGE, MMA_DEPTH, Builtin, Special, mma_factor_lanes
from simtdbg.ir.operations import OPERATIONS
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Local, Register, Space, Static
from simtdbg.pynative.subset import lanes, wrap

MOST_INSTRUCTIONS = 2000  # of one statement; a call of the library can run any number
LONGEST_CALL = 24
SHUFFLES = (Builtin.SHUFFLE, Builtin.SHUFFLE_UP, Builtin.SHUFFLE_DOWN, Builtin.SHUFFLE_XOR)
_SPECIALS = dict(
    zip(
        Special,
        (f"{name}.{axis}" for name in ("threadIdx", "blockIdx", "blockDim", "gridDim") for axis in "xyz"),
        strict=False,
    )
)
_FORMULAS = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "div": "{} / {}",
    "fma": "{} * {} + {}",
    "fms": "{} * {} - {}",
    "fnma": "-({} * {}) + {}",
    "fnms": "-({} * {}) - {}",
}


@dataclass(frozen=True)
class Use:
    """A value as something read it."""

    name: str
    value: RawValue
    place: Place | None  # None for what no statement wrote, such as `threadIdx.x`
    before: int  # the order of the read
    role: Role = Role.VALUE
    note: str = ""
    spreads: bool = False  # it is the NaN or the infinity that the statement passes on
    is_result: bool = False  # of a call, as it was returned into the register

    @property
    def bits(self) -> int:
        return int.from_bytes(self.value.data, "little")

    @property
    def time(self) -> int:
        return time_of(self.before)


@dataclass
class Operands:
    """What the walk through one statement has found."""

    uses: list[Use] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    made: str = ""  # the operation that made a NaN or an infinity out of other numbers, as in "0 / 0"
    computes: bool = False  # otherwise it only copies
    constant_at: Executed | None = None  # where it took a constant for its value


class _Path(NamedTuple):
    """How the walk came to an instruction."""

    role: Role
    seeking: str  # "NaN" or "infinity", while the value may be the one that the statement passes on
    note: str = ""

    @property
    def for_index(self) -> "_Path":
        return _Path(Role.INDEX, "")


def pointer_of(executed: Executed, lane: int) -> int:
    """Returns the pointer through which a lane made an access, or to which it copied."""
    access, base = executed.instruction, executed.operand(0, lane)[0]
    if not isinstance(access, ir.Access):
        return base
    index = access.index_type.wrap(executed.operand(1, lane)[0]) if access.scale else 0
    return (base + index * access.scale + access.offset) & ((1 << 64) - 1)


def result_name(call: ir.Instruction) -> str:
    """Returns a call's text, without its arguments if they are long."""
    text = call.span.phrase
    callee = re.fullmatch(r"([^()]+)\(.*\)", text)
    return f"{callee[1]}(...)" if callee and len(text) > LONGEST_CALL else text


def _unsigned_of(size: int) -> Scalar:
    return {1: Scalar.U8, 2: Scalar.U16, 4: Scalar.U32}.get(size, Scalar.U64)


def value_before_atomic(executed: Executed, lane: int, element: int) -> int | None:
    """Returns what a lane's atomic update found, after the lanes before it. Returns None if it is unknown."""
    atomic = executed.instruction
    assert isinstance(atomic, ir.Atomic)
    scalar = atomic.type
    if (element + 1) * scalar.size > 8:
        return None
    own_bits = (1 << scalar.bits) - 1
    bits = (executed.source(lane) >> (element * scalar.bits)) & own_bits
    for earlier in lanes(executed.mask & ((1 << lane) - 1)):
        if executed.address(earlier) == executed.address(lane):
            given = executed.operand(2 + element, earlier)[0]
            if atomic.name == COMPARE_AND_SWAP:
                given = given if bits == executed.operand(3, earlier)[0] & own_bits else bits
            elif atomic.name != EXCHANGE:
                old = scalar.in_register.bits_of(scalar.from_bits(bits)) if scalar.size < 4 else bits
                given = OPERATIONS[atomic.name, scalar.in_register].evaluate_bits([old, given])
            bits = given & own_bits
    return bits


class Walker:
    """Walks statements. `operands_of` gives the result of one walk."""

    def __init__(self, run: Run, traces: Traces, names: Names) -> None:
        self._linker = run.machine.linker
        self._width = run.machine.device.warp_size
        self._traces = traces
        self._names = names
        self.statements = cache(Statements)
        self._found = Operands()
        self._waiting: list[tuple[Write, Use, _Path]] = []

    def operands_of(self, write: Write, use: Use) -> Operands:
        """Returns the operands of the statement that made a write, which a use then read."""
        self._found = Operands()
        self._waiting = [(write, use, _Path(Role.VALUE, not_finite(real_in(use.value))))]
        seen: set[object] = set()
        while self._waiting and len(seen) < MOST_INSTRUCTIONS:
            write, use, path = self._waiting.pop()
            if (key := (write.order, use.place, path[:2])) not in seen:
                seen.add(key)
                first = len(self._waiting)
                self._visit(write, use, path)
                self._waiting[first:] = reversed(self._waiting[first:])
        if self._waiting:
            self._found.notes.append("The library did more for this statement than is shown.")
        unique: dict[object, Use] = {}
        for each in sorted(
            self._found.uses, key=lambda each: (each.role is not Role.VALUE, not each.spreads)
        ):
            unique.setdefault((each.name, each.place, each.value.data), each)
        self._found.uses = list(unique.values())
        return self._found

    def _visit(self, write: Write, use: Use, path: _Path) -> None:
        by, lane = write
        if isinstance(by, RuntimeAccess):
            assert isinstance(use.place, AtAddress)
            if by.source_address:
                offset = use.place.address - by.address
                source = AtAddress(
                    by.source_address + offset, use.place.size, by.source_pointer + offset, None
                )
                self.read(source, order_of(by.time, lane), use, path)
        elif isinstance(use.place, AtAddress):
            self._visit_store(by, lane, use, use.place, path)
        elif by.defines == PARAMETERS:
            assert use.place
            self._operand(by, lane, 1 + use.place.function.parameters.index(use.place.register), path)
        elif isinstance(by.instruction, ir.Return):
            assert use.place
            call = self._linker.places[by.defines].instruction
            self._operand(by, lane, call.results.index(use.place.register), path)
        else:
            self._visit_definition(by, lane, use, path)

    def _visit_definition(self, by: Executed, lane: int, use: Use, path: _Path) -> None:
        instruction = by.instruction
        match instruction:
            case ir.Compute():
                self._visit_computation(by, lane, instruction, path)
            case ir.Load() | ir.Atomic():
                assert isinstance(use.place, InRegister)
                offset = instruction.results.index(use.place.register) * instruction.type.size
                address = by.address(lane) and by.address(lane) + offset
                place = AtAddress(address, instruction.type.size, pointer_of(by, lane) + offset, by.warp)
                if path.role is Role.VALUE or not (by.function.library or instruction.origin):
                    loaded = replace(
                        use, value=value_of(use.bits, use.value.unset, number_type(instruction.type))
                    )
                    self.read(place, order_of(by.time, lane), loaded, path)
                self._indexes(by, lane, path)
            case ir.Intrinsic(builtin=Builtin.SPECIAL):
                name = _SPECIALS.get(Special(by.operand(0, lane)[0]))
                if name and path.role is Role.VALUE:
                    self._found.uses.append(Use(name, use.value, None, order_of(by.time)))
            case ir.Intrinsic(builtin=builtin) if builtin in SHUFFLES:
                self._visit_shuffle(by, lane, builtin, use, path)
            case ir.Intrinsic(builtin=Builtin.MMA):
                self._visit_products(by, lane, path)
            case _:
                self._found.computes |= path.role is Role.VALUE and not isinstance(instruction, ir.Move)
                for number in range(len(instruction.operands)):
                    self._operand(by, lane, number, path)

    def _visit_computation(self, by: Executed, lane: int, compute: ir.Compute, path: _Path) -> None:
        self._found.computes |= path.role is Role.VALUE
        types = compute.operation.operands
        numbers = [
            each.from_bits(by.operand(at, lane)[0]) if each.is_float else None
            for at, each in enumerate(types)
        ]
        # Integers may hold the bits of a narrow float, so they are followed too.
        spreading = [each is None or not_finite(each) == path.seeking for each in numbers]
        if path.seeking and not any(spreading) and not self._found.made:
            name = compute.operation.name
            formula = _FORMULAS.get(name, f"{name}({', '.join(['{}'] * len(numbers))})")
            self._found.made = formula.format(*(f"{each:.{DIGITS}g}" for each in numbers))
        for number, spreads in enumerate(spreading):
            self._operand(by, lane, number, path if spreads else path._replace(seeking=""))

    def _visit_shuffle(self, by: Executed, lane: int, builtin: Builtin, use: Use, path: _Path) -> None:
        self._found.computes |= path.role is Role.VALUE
        selector, width = by.operand(2, lane)[0], by.operand(3, lane)[0]
        source = shuffle_source(builtin, lane, selector, width, self._width)
        in_whole_warp = shuffle_source(builtin, lane, selector, self._width, self._width)
        if source != in_whole_warp and not by.function.library:
            note = f"The shuffle's width is {width}, so lane {lane} read lane {source}, not {in_whole_warp}."
            self._found.notes.append(note)
        offering = by if (by.mask >> source) & 1 else self._shuffle_of(by, source, use)
        if offering:
            self._operand(offering, source, 1, path._replace(note=f"lane {source}"))
        else:
            self._found.notes.append(f"Lane {source}, which the shuffle read, took no part in it.")
        for number in (2, 3):
            self._operand(by, lane, number, path.for_index)

    def _visit_products(self, by: Executed, lane: int, path: _Path) -> None:
        """Visits an `mma`, whose factors come from other lanes."""
        self._found.computes |= path.role is Role.VALUE
        scalar, odd = by.instruction.results[0].type, by.operand(4, lane)[0]
        holders = [mma_factor_lanes(lane, odd, k) for k in range(MMA_DEPTH)]
        sources = [(3, lane), *((number, own) for pair in holders for number, own in enumerate(pair, 1))]
        spreading = [not_finite(scalar.from_bits(by.operand(*each)[0])) == path.seeking for each in sources]
        if path.seeking and not any(spreading) and not self._found.made:
            self._found.made = "a matrix product"
        for (number, own), spreads in zip(sources, spreading, strict=True):
            if (by.mask >> own) & 1:
                way = path if own == lane else path._replace(note=f"lane {own}")
                self._operand(by, own, number, way if spreads else way._replace(seeking=""))

    def _shuffle_of(self, by: Executed, source: int, use: Use) -> Executed | None:
        """Returns the shuffle at which a lane in another branch offered the value that a use got."""
        trace = self._traces.window(by.warp, by.time).trace
        entries = trace.entries
        (own,) = ((entries["warp"] == by.warp.warp) & ((entries["mask"] & wrap(1 << source)) != 0)).nonzero()
        shuffles = [
            pc for pc, each in trace.formats.items() if getattr(each.instruction, "builtin", None) in SHUFFLES
        ]
        own = own[(entries["pc"][own][:, None] == shuffles).any(axis=1)]
        at = entries["time"][own].searchsorted(by.time).item()
        nearest = (Executed(trace, index) for index in own[max(at - 1, 0) : at + 1].tolist())
        return (
            None
            if use.value.unset
            else next((each for each in nearest if each.operand(1, source)[0] == use.bits), None)
        )

    def _visit_store(self, by: Executed, lane: int, use: Use, place: AtAddress, path: _Path) -> None:
        instruction, offset = by.instruction, max(place.address - by.address(lane), 0)
        if isinstance(instruction, ir.Access):
            element = offset // instruction.type.size
            if isinstance(instruction, ir.Atomic) and instruction.name not in (EXCHANGE, COMPARE_AND_SWAP):
                self._visit_update(by, lane, element, place, path)
            else:
                last = min(
                    offset + place.size - 1, (len(instruction.operands) - 2) * instruction.type.size - 1
                )
                for each in range(
                    element,
                    1 + (last // instruction.type.size if isinstance(instruction, ir.Store) else element),
                ):
                    self._operand(by, lane, 2 + each, path)
            self._indexes(by, lane, path)
        elif isinstance(instruction, ir.Intrinsic) and instruction.builtin is Builtin.FILL:
            self._operand(by, lane, 1, path)
        else:
            is_padding = isinstance(instruction, ir.AsyncCopy) and offset >= by.operand(2, lane)[0]
            if not is_padding:
                address = by.source(lane) and by.source(lane) + offset
                source = AtAddress(address, place.size, by.operand(1, lane)[0] + offset, by.warp)
                self.read(source, order_of(by.time), use, path)
            self._indexes(by, lane, path)

    def _visit_update(self, by: Executed, lane: int, element: int, place: AtAddress, path: _Path) -> None:
        """Visits an atomic update, whose operands are the old value and the given one."""
        atomic = by.instruction
        assert isinstance(atomic, ir.Atomic)
        self._found.computes |= path.role is Role.VALUE
        old, given = value_before_atomic(by, lane, element), by.operand(2 + element, lane)[0]
        if old is not None:
            value = value_of(old, False, number_type(atomic.type))
            self.read(
                replace(place, reader=None) if self._is_global(place) else place,
                order_of(by.time, lane),
                Use("", value, None, 0),
                path,
            )
            if path.seeking and atomic.type.is_float:
                numbers = atomic.type.from_bits(old), atomic.type.from_bits(given)
                if path.seeking not in map(not_finite, numbers):
                    self._found.made = "{:.{digits}g} + {:.{digits}g}".format(*numbers, digits=DIGITS)
        self._operand(by, lane, 2 + element, path)

    def _is_global(self, place: AtAddress) -> bool:
        return self._traces.space_of(place.pointer) not in (Space.SHARED, Space.LOCAL)

    def _indexes(self, by: Executed, lane: int, path: _Path) -> None:
        for number in range(2):
            self._operand(by, lane, number, path.for_index)

    def _operand(self, by: Executed, lane: int, number: int, path: _Path) -> None:
        """Adds an operand to the uses if the user has a name for it, or else goes on to what wrote it."""
        register = by.instruction.operands[number]
        if not isinstance(register, Register):
            if path.role is Role.VALUE and not (self._found.computes or by.function.library):
                self._found.constant_at = by
            return
        bits, unset = by.operand(number, lane)
        place, before = InRegister(by.warp, lane, by.frame, by.function, register), order_of(by.time)
        if variable := self.statements(by.function).variables.get(register):
            self._add(variable.name, value_of(bits, unset, variable.type), place, before, path)
            return
        value = value_of(bits, unset, number_type(register.type))
        write = self._traces.last_write(place, before)
        if write is None:
            return
        assert isinstance(write.by, Executed)
        caller, call = self._linker.places[write.by.defines or write.by.pc]
        if isinstance(write.by.instruction, ir.Return) and not (write.by.function.library or caller.library):
            returned = write.by.function.return_type
            value = (
                value_of(bits, unset, returned)
                if returned and returned.size == len(value.data) and len(call.results) == 1
                else value
            )
            self._add(result_name(call), value, place, before, path, is_result=True)
        else:
            self._waiting.append((write, Use("", value, place, before), path))

    def read(self, place: AtAddress, before: int, use: Use, path: _Path) -> None:
        """Adds memory to the uses, or for a temporary goes on to what wrote it."""
        storage = self._linker.objects.get(id_of(wrap(place.pointer)))
        is_hidden = isinstance(storage, Local | Static) and (
            not storage.name or storage.name.startswith("__") or storage.span.file.library
        )
        if not is_hidden:
            scalar = getattr(use.value.type, "scalar", _unsigned_of(place.size))
            name, data_type = self._names.element(place.pointer, scalar, place.reader, time_of(before))
            path = path if place.address else path._replace(note="out of bounds")
            self._add(
                name,
                value_of(use.bits, use.value.unset, data_type),
                place if place.address else None,
                before,
                path,
            )
        elif place.address and not self._is_global(place):
            if write := self._traces.last_write(place, before):
                self._waiting.append((write, Use("", use.value, place, before), path))

    def _add(
        self,
        name: str,
        value: RawValue,
        place: Place | None,
        before: int,
        path: _Path,
        is_result: bool = False,
    ) -> None:
        real = real_in(value)
        spreads = bool(path.seeking) and not_finite(real) == path.seeking
        self._found.uses.append(Use(name, value, place, before, path.role, path.note, spreads, is_result))
