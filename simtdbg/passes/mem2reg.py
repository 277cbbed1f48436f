"""Moves locals into registers, one per piece, when they are only loaded and stored at fixed places."""

from itertools import pairwise

from simtdbg.ir.analysis.liveness import Liveness
from simtdbg.ir.code import Block, EndLifetime, Function, Instruction, Load, StartLifetime, Store, Undefine
from simtdbg.ir.datatypes import ArrayType, DataType, EnumType, NumberType, PointerType, RecordType
from simtdbg.ir.operations import OPERATIONS
from simtdbg.ir.scalars import POINTER, Scalar
from simtdbg.ir.values import Constant, Local, Operand, Piece, Register
from simtdbg.passes.editing import compute, jump, move
from simtdbg.passes.ranges import Ranges

MAX_PIECES = 64
_MARKS = (Undefine, StartLifetime, EndLifetime)  # they name a local without letting its address escape

_Layout = dict[int, Scalar]  # how the local is accessed, by offset


def promote_locals(function: Function) -> bool:
    layouts = _find_layouts(function)
    if not layouts:
        return False
    pieces: dict[Local, dict[int, Piece]] = {}
    for local, layout in layouts.items():
        name = "" if function.library else local.name
        pieces[local] = _make_pieces(name, local.data_type, layout)
        local.pieces = tuple(pieces[local].values()) if name else ()
    function.locals = [
        local for local in function.locals if local.name or local.parameter or local not in pieces
    ]
    _Rewriter(function, pieces).run()
    return True


def undefine_unwritten(function: Function) -> None:
    """Marks registers as uninitialised where a path could read them unwritten.

    Afterwards a register with one writer is written on every path to its uses.
    """
    entry = function.blocks[0]
    unwritten = [each for each in Liveness(function).live_in(entry) if each not in function.parameters]
    if unwritten:
        undefine = Undefine(span=function.span, scope=entry.instructions[0].scope, results=unwritten)
        function.blocks.insert(0, Block([undefine, jump(undefine, entry)]))


def _find_layouts(function: Function) -> dict[Local, _Layout]:
    layouts: dict[Local, _Layout] = {local: {} for local in function.locals if local.pieces is None}
    for instruction in function.instructions() if layouts else ():
        for position, operand in enumerate(instruction.operands):
            if type(operand) is Local and operand in layouts and type(instruction) not in _MARKS:
                if position or not _note_access(instruction, operand, layouts[operand]):
                    del layouts[operand]
    return {local: layout for local, layout in layouts.items() if _is_disjoint(layout)}


def _note_access(access: Instruction, local: Local, layout: _Layout) -> bool:
    """Adds an access to the layout.

    Returns False if the engine must check it, because it is atomic, out of bounds, misaligned or indexed, or
    is for a bit-field.
    """
    if (
        not isinstance(access, Load | Store)
        or access.order
        or access.bits
        or (offsets := _offsets(access)) is None
    ):
        return False
    size = len(offsets) * offsets.step
    if offsets.start < 0 or offsets.stop > local.data_type.size or offsets.start % size:
        return False
    return all(layout.setdefault(offset, access.type).size == offsets.step for offset in offsets)


def _offsets(access: Load | Store) -> range | None:
    start, index = access.offset, access.operands[1]
    if access.scale:
        if not isinstance(index, Constant):
            return None
        start += access.index_type.wrap(index.bits) * access.scale
    count = len(access.results) or len(access.operands) - 2
    return range(start, start + count * access.type.size, access.type.size)


def _is_disjoint(layout: _Layout) -> bool:
    return len(layout) <= MAX_PIECES and all(a + layout[a].size <= b for a, b in pairwise(sorted(layout)))


def _make_pieces(name: str, data_type: DataType, layout: _Layout) -> dict[int, Piece]:
    if name and not layout and (whole := _scalar_of(data_type)):
        layout = {0: whole}  # never used, but the debugger may set it
    pieces = {}
    for offset, accessed in sorted(layout.items()):
        path, declared = _describe(data_type, offset, accessed.size)
        stored_as = declared or accessed
        pieces[offset] = Piece(offset, stored_as, Register(stored_as.in_register, name and name + path))
    return pieces


def _scalar_of(data_type: DataType) -> Scalar | None:
    if isinstance(data_type, NumberType | EnumType):
        return data_type.scalar
    return POINTER if isinstance(data_type, PointerType) else None


def _describe(data_type: DataType, offset: int, size: int) -> tuple[str, Scalar | None]:
    """Returns the path to the innermost member that holds these bytes, and its type if they are all of it."""
    path = ""
    while True:
        if isinstance(data_type, ArrayType) and data_type.element.size >= size:
            index, offset = divmod(offset, data_type.element.size)
            path, data_type = f"{path}[{index}]", data_type.element
            continue
        fields = data_type.fields if isinstance(data_type, RecordType) else []
        holders = [
            each for each in fields if not each.bits and 0 <= offset - each.offset <= each.type.size - size
        ]
        if not holders:
            scalar = _scalar_of(data_type) if data_type.size == size else None
            return path + (f"+{offset}" if offset else ""), scalar
        field = holders[-1] if holders[0].base else holders[0]  # an empty base overlaps the first member
        path += f".{field.name}" if field.name and not field.base else ""
        data_type, offset = field.type, offset - field.offset


class _Rewriter:
    def __init__(self, function: Function, pieces: dict[Local, dict[int, Piece]]) -> None:
        self._function = function
        self._pieces = pieces
        self._ranges = Ranges(function)

    def run(self) -> None:
        for block in self._function.blocks:
            output: list[Instruction] = []
            for instruction in block.instructions:
                base = instruction.operands[0] if instruction.operands else None
                if type(base) is not Local or base not in self._pieces:
                    output.append(instruction)
                elif not isinstance(instruction, StartLifetime | EndLifetime):
                    replacement = self._replace(instruction, self._pieces[base])
                    replacement[0].statement = instruction.statement
                    output += replacement
            block.instructions = output

    def _replace(self, access: Instruction, pieces: dict[int, Piece]) -> list[Instruction]:
        if not isinstance(access, Load | Store):
            return [
                Undefine(span=access.span, scope=access.scope, results=[p.register for p in pieces.values()])
            ]
        touched = [pieces[offset] for offset in _offsets(access) or ()]
        if isinstance(access, Load):
            return [
                _copy(access, result, piece.register, access.type, piece.stored_as is access.type)
                for result, piece in zip(access.results, touched, strict=True)
            ]
        return [
            _copy(access, piece.register, value, piece.stored_as, self._fits(value, piece.stored_as))
            for value, piece in zip(access.operands[2:], touched, strict=True)
        ]

    def _fits(self, value: Operand, scalar: Scalar) -> bool:
        return scalar.size < 4 and self._ranges.fits(value, scalar)


def _copy(at: Instruction, result: Register, value: Operand, scalar: Scalar, fits: bool) -> Instruction:
    if fits or scalar.size >= 4:
        return move(at, result, value)
    return compute(at, result, OPERATIONS[f"to_{scalar}", Scalar.U32], value)
