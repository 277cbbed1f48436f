"""Reads the declarations of a module's text: its statics, and its functions with their locals and labels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from simtdbg.base.errors import CompileError
from simtdbg.base.source import SourceFile, Span
from simtdbg.ir.code import Block, Check, Function, Instruction, Jump, Load, Scope, Side, Terminator
from simtdbg.ir.datatypes import ArrayType, DataType, Field, NumberType, RecordType
from simtdbg.ir.debug_info import Context, GlobalVariable, Unit
from simtdbg.ir.module import Module
from simtdbg.ir.scalars import POINTER, Scalar
from simtdbg.ir.text.instructions import SCALARS, InstructionReader, number
from simtdbg.ir.values import Constant, Local, Operand, Piece, Register, Space, Static
from simtdbg.ir.verifier import InvalidCodeError, verify

_VARIABLE = re.compile(r"(host|global|constant|shared|local) (\w+) (\w+)(?:\[(\d{1,9})\])?(?: = (.*))?")
_HEADING = re.compile(r"(host|device|kernel) (\w+)\((.*)\)(?: -> (.*))?")


def read_text(file: SourceFile) -> Module:
    """Returns the module that a text describes, before the passes. Its entry is the first function."""
    symbols: dict[str, Operand] = {}
    bodies: list[tuple[Function, list[Span]]] = []
    for line in _lines(file):
        with _blaming(line):
            if heading := _HEADING.fullmatch(line.phrase):
                symbols[heading[2]] = function = _function(heading, line)
                bodies.append((function, []))
            elif (variable := _VARIABLE.fullmatch(line.phrase)) and variable[1] != "local":
                symbols[variable[3]] = _static(variable, line)
            elif bodies:
                bodies[-1][1].append(line)
            else:
                raise ValueError("expected a variable or a function")
    for function, lines in bodies:
        _read_body(function, lines, symbols)
    for function, _ in bodies:
        with _blaming(function.span):
            verify(function)
    functions = [function for function, _ in bodies]
    statics = [each for each in symbols.values() if isinstance(each, Static)]
    names = Context(None)
    for each in statics:
        names.members[each.name] = [GlobalVariable(None if each.space is Space.HOST else each.space, [each])]
    return Module(next(iter(functions), None), functions, statics, [file], [file], [Unit(names)])


def _lines(file: SourceFile) -> Iterator[Span]:
    """Yields the lines that are not empty, without their comments."""
    for line in re.finditer(r"(?m)^[ \t]*([^;\n]*[^;\s])", file.text):
        yield Span(file, *line.span(1))


@contextmanager
def _blaming(line: Span) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise CompileError(f"{error.args[0]!r} means nothing here", line) from None
    except (ValueError, IndexError, OverflowError, InvalidCodeError) as error:
        raise CompileError(f"cannot read this: {error}", line) from None


def _number_type(scalar: Scalar) -> DataType:
    return NumberType(str(scalar), scalar.size, scalar)


def _type(variable: re.Match[str]) -> DataType:
    element = _number_type(SCALARS[variable[2]])
    if variable[4] is None:
        return element
    return ArrayType(
        f"{element.name} [{variable[4]}]", element.size * int(variable[4]), element, int(variable[4])
    )


def _static(variable: re.Match[str], line: Span) -> Static:
    scalar, type = SCALARS[variable[2]], _type(variable)
    values = [scalar.bits_of(number(each)) for each in variable[5].split(",")] if variable[5] else []
    initial = b"".join(bits.to_bytes(scalar.size, "little") for bits in values)
    if len(initial) > type.size:
        raise ValueError("it has more values than elements")
    return Static(variable[3], type, 16, line, Space[variable[1].upper()], initial)


def _function(heading: re.Match[str], line: Span) -> Function:
    function = Function(heading[2], Side.HOST if heading[1] == "host" else Side.DEVICE, line)
    declared = (each.split() for each in heading[3].split(",") if each.strip())
    function.parameters = [Register(SCALARS[type], name) for type, name in declared]
    function.results = [SCALARS[each.strip()] for each in (heading[4] or "").split(",") if each]
    if heading[1] == "kernel":
        function.arguments = arguments = RecordType("arguments", 0, alignment=8)
        for each in function.parameters:
            offset = arguments.size + -arguments.size % each.type.size
            arguments.fields.append(Field(each.name, _number_type(each.type), offset))
            arguments.size = offset + each.type.size
    return function


def _read_body(function: Function, lines: list[Span], symbols: dict[str, Operand]) -> None:
    parameters = list(function.parameters)
    labels = {line.text[:-1]: Block() for line in lines if line.text.endswith(":")}
    reader = InstructionReader(function.side, symbols | {each.name: each for each in parameters}, labels)
    function.blocks = [Block(_argument_loads(function))]
    for line in lines:
        instructions = function.blocks[-1].instructions
        has_ended = bool(instructions) and isinstance(instructions[-1], Terminator)
        with _blaming(line):
            if line.text.endswith(":"):
                function.blocks.append(block := labels[line.text[:-1]])
                if not has_ended:
                    instructions.append(Jump(span=line, scope=Scope(None), targets=[block]))
            elif variable := _VARIABLE.fullmatch(line.phrase):
                reader.names[variable[3]] = local = Local(variable[3], _type(variable), 16, line)
                function.locals.append(local)
            elif has_ended:
                raise ValueError("it needs a label, since nothing falls through to it")
            else:
                instructions.append(instruction := reader.read(line))
                instruction.statement = None if isinstance(instruction, Check) else line
    named = [each for each in reader.names.values() if isinstance(each, Register) and each.name]
    function.locals[:0] = [
        Local(
            each.name,
            _number_type(each.type),
            each.type.size,
            function.span,
            each in parameters,
            (Piece(0, each.type, each),),
        )
        for each in named
    ]
    scope = Scope(None)
    for local in function.locals:
        scope = Scope(scope, local)
    for instruction in function.instructions():
        instruction.scope = scope


def _argument_loads(function: Function) -> list[Instruction]:
    """Gives a kernel its one parameter, and returns the loads of those that its heading names."""
    if function.arguments is None:
        return []
    named, function.parameters = function.parameters, [Register(POINTER)]
    return [
        Load(
            span=function.span,
            scope=Scope(None),
            results=[register],
            operands=[function.parameters[0], Constant(Scalar.S32, 0)],
            type=register.type,
            offset=field.offset,
        )
        for register, field in zip(named, function.arguments.fields, strict=True)
    ]
