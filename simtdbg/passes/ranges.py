"""Tells whether a register is known to hold a value of a narrow type.

A store to a `char` truncates its value, so the move that replaces it must truncate too, unless the value
fits. Truncating anyway would count as a use, which copying an uninitialised member is not.
"""

from collections import defaultdict

from simtdbg.ir.code import Call, Compute, Function, Instruction, Load, Move, Undefine
from simtdbg.ir.datatypes import RecordType
from simtdbg.ir.scalars import Scalar
from simtdbg.ir.values import Constant, Operand, Register


class Ranges:
    def __init__(self, function: Function) -> None:
        self._stored_as = {
            piece.register: piece.stored_as for local in function.locals for piece in local.pieces or ()
        }
        self._writers: dict[Register, list[Instruction]] = defaultdict(list)
        for instruction in function.instructions():
            for result in instruction.results:
                self._writers[result].append(instruction)

    def fits(self, value: Operand, narrow: Scalar) -> bool:
        """Returns whether the value fits.

        An argument does, as its caller converted it to the parameter's type.
        """
        sources, seen = [value], {value}
        for source in sources:
            if not isinstance(source, Register):
                if not isinstance(source, Constant) or narrow.wrap(source.bits) & 0xFFFFFFFF != source.bits:
                    return False
            elif source in self._stored_as:
                if self._stored_as[source] is not narrow:
                    return False
            else:
                for writer in self._writers[source]:
                    if not isinstance(writer, Move):
                        if not _gives(writer, narrow):
                            return False
                    elif writer.operands[0] not in seen:
                        seen.add(writer.operands[0])
                        sources.append(writer.operands[0])
        return True


def _gives(instruction: Instruction, narrow: Scalar) -> bool:
    match instruction:
        case Load(type=loaded):
            return loaded is narrow
        case Compute(operation=operation):
            return operation.converts_to is narrow or operation.compares
        case Call(operands=[Function(return_type=returned), *_]):
            return isinstance(returned, RecordType) or getattr(returned, "scalar", None) is narrow
    return isinstance(instruction, Undefine)
