"""Reads a launch that stands alone, such as `reduce<<<4, 256>>>(arange(1024), zeros(4), 1024)`.

This serves `--launch` and calls from Python. The text goes through ordinary overload resolution, so
templates, default arguments and conversions work as they do in a program.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from typing import NamedTuple

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.semantics.conversions import constants, initialization, invocation, overloads
from simtdbg.frontends.cuda.semantics.expressions import expressions, initializers, launches
from simtdbg.frontends.cuda.semantics.lookup import packs
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.semantics.model.types import BRACED, NULLPTR, SIZE, Class, Pointer, Type
from simtdbg.frontends.cuda.semantics.types import declarators
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer
from simtdbg.frontends.interface import BufferArgument, ParsedLaunch
from simtdbg.ir.code import Side
from simtdbg.ir.launches import Triple
from simtdbg.ir.values import Space, Static

# Each kind of buffer, with the most arguments that it takes.
FILLERS = {"zeros": 1, "ones": 1, "arange": 1, "random": 2, "empty": 1, "load": 1}
SHAPE = "a launch is written kernel<<<blocks, threads>>>(arguments)"


class _PendingBuffer(NamedTuple):
    """A buffer argument. A null pointer takes its place during analysis, and is found again by its span."""

    filler: str
    values: list[int | str]
    element: Type | None  # the element type, if the user wrote one


class LaunchReader:
    """Reads one launch, and compiles its kernel."""

    def __init__(self, linker: Linker, r: Reader) -> None:
        self._linker = linker
        self._r = r
        self._pending: dict[Span, _PendingBuffer] = {}

    def read(self, named: tree.Candidates | None = None) -> ParsedLaunch:
        """`named` takes the place of the kernel's name in the text."""
        r, name = self._r, self._skip_kernel_name()
        named = named or read_kernel_name(name)
        configuration = [initializers.read_initializer_clause(r)]
        while r.accept(","):
            configuration.append(initializers.read_initializer_clause(r))
        streams = configuration[3:]
        is_default_stream = all(isinstance(each, tree.Const) and not each.value for each in streams)
        if not 2 <= len(configuration) <= 4 or not is_default_stream:
            raise CompileError("between <<< and >>> go blocks, threads[, shared bytes[, stream 0]]", r.span)
        for closer in ">>>(":
            r.expect(closer)
        given = packs.read_list(r, ")", self._read_argument)
        span = r.span_from(0)
        r.accept(";")
        if r.at < r.code.end:
            raise r.expected("the end of the launch")

        dim3 = r.scope.program.library_type("dim3", span)
        grid, block = (self._numbers(dim3, "3I", each) for each in configuration[:2])
        (shared,) = self._numbers(SIZE, "Q", configuration[2]) if configuration[2:] else (0,)
        source, packed = self._pack(named, given, span)
        buffers = list(self._buffers_in(packed, 0))
        if strays := [each for each in self._pending if all(each != found.span for found in buffers)]:
            raise CompileError("a buffer can only be passed for a pointer", strays[0])
        kernel = self._linker.function(source, Side.DEVICE, source.span, None)
        arguments = self._constant(packed)
        self._linker.complete(kernel, arguments)
        return ParsedLaunch(kernel, _triple(grid), _triple(block), shared, arguments, buffers)

    def _skip_kernel_name(self) -> Reader:
        r = self._r
        opener = r.code.find("<<", 0, r.code.end)
        while opener is not None and r.texts[opener + 1] != "<":
            opener = r.code.find("<<", opener + 1, r.code.end)
        if not opener:
            raise CompileError(SHAPE, r.span)
        name = Reader(TokenBuffer(r.code.tokens(0, opener), r.code.spans[opener]), 0, r.scope)
        r.at = opener + 2
        return name

    def _read_argument(self, r: Reader) -> tree.Expr:
        start = r.at
        if r.peek() in FILLERS and r.peek(1) in ("(", "<"):
            return self._read_buffer(r)
        if r.peek() == "{" and FILLERS.keys() & r.texts[start : r.code.after(start)]:
            r.take()
            elements = packs.read_list(r, "}", self._read_argument)
            return tree.Braced(BRACED, r.span_from(start), elements)
        return initializers.read_initializer_clause(r)

    def _read_buffer(self, r: Reader) -> tree.Expr:
        start, filler, element = r.at, r.take(), None
        if r.accept("<"):
            element = declarators.read_type_id(r)
            r.expect(">")
        given = initializers.read_arguments(r)
        span = r.span_from(start)
        if not 1 <= len(given) <= FILLERS[filler]:
            wanted = "a file's name" if filler == "load" else "a number of elements"
            raise CompileError(f"'{filler}' takes {wanted}", span)
        values = [_path(each) if filler == "load" else constants.integer(each, r.scope) for each in given]
        self._pending[span] = _PendingBuffer(filler, values, element)
        return tree.Const(element.pointer if element else NULLPTR, span, 0)

    def _pack(
        self, named: tree.Candidates, given: list[tree.Expr], span: Span
    ) -> tuple[entities.Function, tree.Expr]:
        try:
            function = overloads.resolve(named.name, named.functions, given, span, None, named.arguments)
            values = invocation.with_defaults(function, given, span)
            packed = launches.pack_arguments(function.type, values, self._r.scope, span)
        except CompileError as error:
            raise self._in_terms_of_buffers(error, named) from None
        return self._linker.definition(function, named.span), packed

    def _in_terms_of_buffers(self, error: CompileError, named: tree.Candidates) -> CompileError:
        """Rewords an error about a null pointer that stands for a buffer."""
        if any(each.element is None for each in self._pending.values()):
            error.message = error.message.replace(f"'{NULLPTR}'", "a buffer").replace(str(NULLPTR), "buffer")
            if len(named.functions) > 1 or not isinstance(named.functions[0], entities.Function):
                error.notes.append(("a buffer can be given its type, as in zeros<float>(n)", None))
        return error

    def _buffers_in(self, value: tree.Expr, offset: int) -> Iterator[BufferArgument]:
        if isinstance(value, tree.Aggregate):
            for part in value.parts:
                yield from self._buffers_in(part.value, offset + part.offset)
        elif value.span in self._pending and isinstance(value.type, Pointer):
            filler, values, written = self._pending[value.span]
            element = (written or value.type.target).plain
            if isinstance(element, Class):
                element.record.completed()
            yield BufferArgument(filler, values, value.span, self._linker.describer.describe(element), offset)

    def _numbers(self, type: Type, layout: str, expr: tree.Expr) -> tuple[int, ...]:
        image = self._constant(initialization.copy(type, expr)).initial
        return struct.unpack_from(layout, image.ljust(type.size, b"\0"))

    def _constant(self, value: tree.Expr) -> Static:
        """Evaluates a value into a block of constant memory."""
        variable = entities.Variable("", value.span, value.type, self._r.scope.root)
        variable.static = variable.internal = True
        variable.space, variable.initializer = Space.CONSTANT, value
        try:
            return self._linker.statics.of(variable, Side.DEVICE, value.span)
        except CompileError as error:
            raise CompileError(*(error.notes or [(error.message, error.span)])[0]) from None


def read_kernel_name(r: Reader) -> tree.Candidates:
    """Reads all the remaining tokens as a name, and returns those of its overloads that are kernels."""
    end = r.code.find("<", 0, r.code.end) or r.code.end
    try:
        named = expressions.read_expression(r)
    except (CompileError, UnsupportedError) as error:
        if error.span not in r.code.spans[:end]:
            raise
        program = r.scope.program
        own = (one.scope.prefix + one.name for one in program.kernels)
        known = ", ".join(dict.fromkeys(program.others.kernel_names if program.others else own))
        message = f"there is no kernel '{''.join(r.texts[:end])}'"
        if known:
            message += f"; there is {known}"
        raise CompileError(message, error.span) from None
    if r.at < r.code.end:
        raise r.expected("the end of the kernel's name")
    if isinstance(named, tree.Candidates):
        named.functions = [one for one in named.functions if "__global__" in overloads.declared(one).words]
        if named.functions:
            return named
    raise CompileError(f"'{named.span.text}' is not a kernel", named.span)


def _triple(numbers: tuple[int, ...]) -> Triple:
    x, y, z = numbers
    return x, y, z


def _path(expr: tree.Expr) -> int | str:
    if not isinstance(expr, tree.String):
        raise CompileError("'load' takes a file's name in double quotes", expr.span)
    return os.fsdecode(expr.data.partition(b"\0")[0])
