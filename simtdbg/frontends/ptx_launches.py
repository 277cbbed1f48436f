"""Reads a launch of a PTX kernel.

Its text is C++, so the CUDA front end reads it, for a kernel that takes anything.
"""

import re
from dataclasses import replace

from simtdbg.base.errors import CompileError, UsageError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda import driver
from simtdbg.frontends.cuda.launch_reader import FILLERS, SHAPE
from simtdbg.frontends.interface import CompileOptions, Given, ParsedLaunch
from simtdbg.frontends.ptx.driver import PtxCompilation
from simtdbg.ir.datatypes import DataType, NumberType

_STAND_IN = "template <typename... Values> __global__ void K(Values... values) {}"
_STRING = r'"(?:\\.|[^"\\])*"'


def read_launch(compilation: PtxCompilation, file: SourceFile) -> ParsedLaunch:
    name, opener, rest = file.text.partition("<<<")
    whole = Span(file, 0, len(file.text))
    if not opener or not name.strip():
        raise CompileError(SHAPE, whole)
    for found in re.finditer(rf"{_STRING}|\b({'|'.join(FILLERS)})\s*\(", file.text):
        if found[1] and found.start() > len(name):
            message = f"a pointer in PTX has no type: give the buffer one, as in {found[1]}<float>(...)"
            raise CompileError(message, Span(file, *found.span(1)))
    # A struct's members follow one another, so its braces are dropped. Every character keeps its place.
    settings, closer, values = rest.partition(">>>")
    values = re.sub(rf"({_STRING})|[{{}}]", lambda found: found[1] or " ", values)
    text = SourceFile(file.name, "K".ljust(len(name)) + opener + settings + closer + values)
    try:
        read = driver.compile_file(SourceFile("<launch>", _STAND_IN), CompileOptions()).launch(text)
        assert read.kernel.arguments
        written = read.kernel.arguments.fields
        kernel = compilation.kernel_taking(name.strip(), [Given(each.type) for each in written])
    except (CompileError, UsageError) as error:
        if error.span is None or error.span.file is text or error.span.file.text == name.strip():
            place = error.span._replace(file=file) if error.span else whole
            raise CompileError(error.message, place) from None
        raise
    assert kernel.arguments
    before, image = (
        read.arguments.initial.ljust(read.arguments.data_type.size, b"\0"),
        bytearray(kernel.arguments.size),
    )
    moved = {}
    for old, new in zip(written, kernel.arguments.fields, strict=True):
        moved[old.offset] = new.offset
        data = _converted(
            before[old.offset : old.offset + old.type.size], old.type, new.type, new.name, whole
        )
        image[new.offset : new.offset + len(data)] = data
    relocations = [replace(each, offset=moved[each.offset]) for each in read.arguments.relocations]
    arguments = replace(
        read.arguments, data_type=kernel.arguments, initial=bytes(image), relocations=relocations
    )
    buffers = [
        each._replace(offset=moved[each.offset], span=each.span._replace(file=file)) for each in read.buffers
    ]
    return read._replace(kernel=kernel, arguments=arguments, buffers=buffers)


def _converted(data: bytes, old: DataType, new: DataType, name: str, span: Span) -> bytes:
    if not isinstance(old, NumberType) or not isinstance(new, NumberType):
        return data
    value, scalar = old.scalar.from_bits(int.from_bytes(data, "little")), new.scalar
    if not scalar.is_float and not -(1 << scalar.bits - 1) <= value < 1 << scalar.bits:
        raise CompileError(f"'{name}' has {scalar.bits} bits, which cannot hold {value}", span)
    return scalar.bits_of(value).to_bytes(scalar.size, "little")
