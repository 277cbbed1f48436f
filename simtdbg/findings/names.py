"""Names memory as the user would: `tile[3][17]`, `d_out[83250]`, `bodies[4].mass`."""

from dataclasses import dataclass

from simtdbg.engine import Machine, Region, Warp
from simtdbg.ir.code import Function, Instruction, Move, Store
from simtdbg.ir.datatypes import ArrayType, DataType, Field, PointerType, RecordType
from simtdbg.ir.values import Operand, Register, Space, Static, Storage


@dataclass(frozen=True)
class Named:
    """The name and type of a whole allocation.

    Memory behind a pointer counts as an array of what it points to.
    """

    name: str
    type: DataType | None


Bits = tuple[int, int] | None  # as in `Field`


def _field_at(record: RecordType, offset: int, size: int, bits: Bits) -> Field | None:
    holding = [each for each in record.fields if each.offset <= offset < each.offset + each.type.size]
    fitting = [each for each in holding if each.type.size >= size]
    return next((each for each in fitting if bits and each.bits == bits), fitting[0] if fitting else None)


def part_of(whole: DataType, offset: int, size: int, bits: Bits = None) -> tuple[str, DataType, int]:
    """Returns the path to the part that an access of `size` bytes touches, its type, and the bytes left over.

    With a size of 0 it is the largest part that starts there, but an array's element and not the array.
    """
    path = ""
    while True:
        if isinstance(whole, ArrayType) and whole.element.size:
            index, offset = divmod(offset, whole.element.size)
            path, whole = f"{path}[{index}]", whole.element
        elif isinstance(whole, RecordType) and (offset or bits or 0 < size < whole.size):
            field = _field_at(whole, offset, size, bits)
            if field is None:
                return path, whole, offset
            path += f".{field.name}" if field.name and not field.base else ""
            whole, offset = field.type, offset - field.offset
        else:
            return path, whole, offset


def _pointing(variable: Storage, offset: int) -> Named | None:
    path, pointer, _ = part_of(variable.data_type, offset, 8)
    if not variable.name:
        return None
    sized = isinstance(pointer, PointerType) and pointer.target.size
    elements = ArrayType("", 0, pointer.target, None) if sized and isinstance(pointer, PointerType) else None
    return Named(variable.name + path, elements)


def _receiver(function: Function, allocating: Instruction) -> Named | None:
    """Returns the variable that the result of `malloc` or `new` is first put in."""
    variables = {piece.register: (each, piece) for each in function.locals for piece in each.pieces or ()}
    instructions = list(function.instructions())
    carriers: set[Operand] = set(allocating.results)
    for instruction in instructions[instructions.index(allocating) :]:
        if isinstance(instruction, Move) and instruction.operands[0] in carriers:
            carriers.update(instruction.results)
        for result in instruction.results:
            if result in carriers and result in variables and variables[result][0].name:
                return _pointing(variables[result][0], variables[result][1].offset)
        if isinstance(instruction, Store) and instruction.operands[2] in carriers:
            base = instruction.operands[0]
            if isinstance(base, Storage) and not instruction.scale:
                return _pointing(base, instruction.offset)
        if instruction.statement and instruction is not allocating:
            break
    return None


def name_region(machine: Machine, region: Region, launch: int | None = None) -> Named | None:
    storage = region.storage
    if isinstance(storage, Function):
        return Named(storage.name, None)
    if isinstance(storage, Static) and storage.dynamic and launch is not None:
        arrays = machine.launches.requests[launch].kernel.shared
        storage = next((array for array in arrays if array.dynamic), storage)
    if storage:
        return Named(storage.name, storage.data_type) if storage.name else None
    if region.holder and isinstance(region.holder.storage, Storage):
        return _pointing(region.holder.storage, region.holder.offset)
    place = machine.linker.places.get(region.site)
    return _receiver(*place) if place else None


def whole_name(machine: Machine, region: Region, launch: int | None = None) -> str:
    if named := name_region(machine, region, launch):
        return named.name
    if isinstance(region.storage, Storage):
        what = "a string literal" if region.read_only else "a temporary"
        return f"{what} of line {region.storage.span.line}"
    if region.space is Space.PARAMETER:
        return "the kernel's arguments"
    place = machine.linker.places.get(region.site)
    return f"the memory allocated at line {place.instruction.span.line}" if place else "an allocation"


def element_name(
    machine: Machine, region: Region, size: int = 0, launch: int | None = None, bits: Bits = None
) -> str:
    """Returns the name of what lies at the region's offset, even beyond its ends."""
    named = name_region(machine, region, launch)
    if named and named.type and (isinstance(named.type, ArrayType) or 0 <= region.offset < region.size):
        path, part, rest = part_of(named.type, region.offset, size, bits)
        is_scalar = not isinstance(part, RecordType)
        return f"byte {rest} of {named.name}{path}" if rest and is_scalar else named.name + path
    if named and not region.offset:
        return named.name
    return f"byte {region.offset} of {whole_name(machine, region, launch)}"


def describe_pointer(machine: Machine, pointer: int, warp: Warp | None = None, size: int = 0) -> str | None:
    """Returns the lvalue that a pointer points to, such as `tile[3]`, if it has a name."""
    region = machine.memory.find(pointer, warp)
    launch = machine.thread_id_of(warp, 0).launch if warp else None
    if region is None or name_region(machine, region, launch) is None:
        return None
    name = element_name(machine, region, size, launch)
    return None if name.startswith("byte ") else name


def variable_names(registers: list[Register] | list[Operand]) -> list[str]:
    return [each.name for each in registers if isinstance(each, Register) and each.name]
