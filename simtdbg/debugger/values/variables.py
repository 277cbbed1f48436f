"""Lists and reads the variables that a frame can see, without compiling anything."""

from typing import NamedTuple

from simtdbg.base.source import Span
from simtdbg.debugger.values.raw import LARGEST, EvaluationError, RawValue, read_memory
from simtdbg.engine import Frame, Machine, WarpView
from simtdbg.ir.code import Function
from simtdbg.ir.datatypes import DataType, Field, PointerType, RecordType
from simtdbg.ir.values import Local, Static


class Capture(NamedTuple):
    """A member of a lambda's closure, which its body uses as a variable."""

    closure: Local  # the hidden parameter that points to it
    field: Field

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def data_type(self) -> DataType:
        """Its type; for a capture by reference, the type that it refers to."""
        held = self.field.type
        return held.target if isinstance(held, PointerType) and held.reference else held

    @property
    def span(self) -> Span:
        return self.closure.span


Variable = Local | Static | Capture


def _closure_type(variable: Local | Static) -> RecordType | None:
    pointer = variable.data_type
    if (
        variable.name == "this"
        and isinstance(pointer, PointerType)
        and isinstance(pointer.target, RecordType)
    ):
        return pointer.target if pointer.target.name.removeprefix("const ").startswith("(lambda") else None
    return None


def parameters(function: Function) -> list[Local]:
    return [each for each in function.locals if each.parameter and each.name and not _closure_type(each)]


def _captures(function: Function) -> list[Capture]:
    closures = ((each, _closure_type(each)) for each in function.locals)
    return [Capture(each, field) for each, record in closures if record for field in record.fields]


def variables_in(frame: Frame) -> list[Variable]:
    """Returns the variables in scope, the innermost first, without those that others hide."""
    declared = (each for each in frame.instruction.scope.variables() if not _closure_type(each))
    visible: dict[str, Variable] = {}
    for variable in [*declared, *parameters(frame.function), *_captures(frame.function)]:
        if variable.name and not variable.name.startswith("__"):
            visible.setdefault(variable.name, variable)
    return list(visible.values())


def read_variable(machine: Machine, view: WarpView, frame: Frame, lane: int, variable: Variable) -> RawValue:
    """Reads a variable in one lane. A member that the code never touches has no register, and is unset."""
    if isinstance(variable, Capture):
        return _read_capture(machine, view, frame, lane, variable)
    if isinstance(variable, Static) and not machine.linker.is_linked(variable):
        if variable.relocations or variable.data_type.size > LARGEST:
            raise EvaluationError(f"The program never uses '{variable.name}'.")
        machine.linker.link_for_debugger(variable)
    if isinstance(variable, Static) or variable.pieces is None:
        pointer = view.values(frame, variable).item(lane)
        return read_memory(machine, view.record, lane, pointer, variable.data_type)
    shown = min(variable.data_type.size, LARGEST)
    data, written = bytearray(shown), bytearray(shown)
    for piece in (each for each in variable.pieces if each.offset < shown):
        size = piece.stored_as.size
        where = slice(piece.offset, piece.offset + size)
        data[where] = view.values(frame, piece.register)[lane].tobytes()[:size]
        written[where] = bytes([not (view.unset(frame, piece.register) >> lane) & 1]) * size
    return RawValue(variable.data_type, bytes(data), bytes(written))


def _read_capture(machine: Machine, view: WarpView, frame: Frame, lane: int, capture: Capture) -> RawValue:
    closure = read_variable(machine, view, frame, lane, capture.closure)
    if closure.unset:
        raise EvaluationError("The lambda has yet to be entered.")
    held = read_memory(
        machine, view.record, lane, int(closure.number) + capture.field.offset, capture.field.type
    )
    if capture.data_type is held.type:
        return held
    return read_memory(machine, view.record, lane, int(held.number), capture.data_type)
