"""Offers the library's functions and variables to another front end, which knows them only by name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from simtdbg.base.errors import SimtdbgError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.debugging.types import TypeReader
from simtdbg.frontends.cuda.driver import CudaCompilation, preprocess_alone
from simtdbg.frontends.cuda.launch_reader import LaunchReader
from simtdbg.frontends.cuda.linking.entry import make_entry
from simtdbg.frontends.cuda.lowering.calling_convention import runs_on
from simtdbg.frontends.cuda.lowering.type_descriptions import Leaf
from simtdbg.frontends.cuda.semantics.conversions import constants, deduction
from simtdbg.frontends.cuda.semantics.expressions.expressions import read_expression
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.frontends.cuda.semantics.model.types import VOID, Type, function_type
from simtdbg.frontends.interface import CompileOptions, ParsedLaunch
from simtdbg.ir.code import Function, Side
from simtdbg.ir.datatypes import DataType
from simtdbg.ir.values import Static


class Passed(NamedTuple):
    """A parameter or a result."""

    type: DataType
    leaves: list[Leaf] | None  # None if it goes by address


class Export(NamedTuple):
    """One overload of a function that is not a template."""

    source: entities.Function
    result: Passed
    parameters: list[Passed]

    @property
    def defaults(self) -> list[str]:
        """The last parameters' default arguments. Each is one word."""
        return [each.open().peek() for each in self.source.defaults if each]

    def default(self, number: int) -> int | None:
        """Returns the value of a parameter's default argument, which must be an integer or null."""
        text = self.source.defaults[number] if number < len(self.source.defaults) else None
        return constants.read_integer(text.open()) if text else None

    def runs_on(self, side: Side) -> bool:
        return runs_on(self.source, side)


class Exports(CudaCompilation):
    """A compilation of nothing but the library. The caller holds the front end's lock."""

    def __init__(self, cuda_arch: int) -> None:
        super().__init__(preprocess_alone(SourceFile("<exports>", ""), CompileOptions(cuda_arch=cuda_arch)))
        self.describer = self._linker.describer

    def names_in(self, files: tuple[str, ...]) -> Iterator[str]:
        """Yields the global names that some of the library's files declare, given the ends of their paths."""
        index = self._program.index
        for name, numbers in index.namespaces[""].items():
            if any(index.file_of(number).name.endswith(files) for number in numbers):
                yield name

    def knows(self, name: str) -> bool:
        """Returns whether the library has a global name, or lists it as one that it lacks."""
        return name in self._program.index.namespaces[""] or self._program.index.lacks(name)

    def overloads(self, name: str) -> list[Export]:
        found = self._find(name)
        return [
            self._export(each)
            for each in (found.functions if isinstance(found, entities.Overloads) else ())
            if isinstance(each, entities.Function)
        ]

    def instance(self, name: str, count: int) -> Export | None:
        """Returns the instance of a template, such as `tex2D<float>`, that has so many parameters."""
        named = self._read_text(SourceFile("<exports>", name), None, None, read_expression)
        assert isinstance(named, tree.Candidates)
        found = (deduction.only_function(replace(named, functions=[each])) for each in named.functions)
        return next(
            (self._export(each) for each in found if each and len(each.type.parameters) == count), None
        )

    def function(self, export: Export, side: Side) -> Function:
        """Returns a function's IR, complete with all that it reaches."""
        made = self._linker.function(export.source, side, export.source.span, None)
        self._linker.complete(made)
        return made

    def variable(self, name: str) -> Static | None:
        found = self._find(name)
        return (
            self._linker.statics.of(found, Side.HOST, found.span)
            if isinstance(found, entities.Variable)
            else None
        )

    def type(self, name: str) -> DataType | None:
        found = self._find(name)
        return (
            self._passed(found.type).type if isinstance(found, entities.TypeName | entities.Record) else None
        )

    def entry_for(self, declared: str, main: Function) -> Function:
        """Returns the function that starts the library, runs `main` under a declared name, and exits."""
        source = self.overloads(declared)[0].source
        source.span = main.span
        self._linker.adopt(source, [main])
        return make_entry(self._linker, source)

    def launch_of(self, kernel: Function, file: SourceFile) -> ParsedLaunch:
        """Reads a launch's settings and arguments for a kernel that is given, whatever name the
        launch has.
        """
        assert kernel.arguments
        scope, span = self._scope, kernel.span
        reader = TypeReader(self._linker, scope, has_sources=False)
        signature = function_type(
            VOID, tuple(reader.read(each.type).plain for each in kernel.arguments.fields)
        )
        declared = entities.Function(kernel.name, span, signature, scope)
        declared.words = {"__global__"}
        self._linker.adopt(declared, [kernel])
        named = tree.Candidates(VOID, Span(file, 0, file.text.index("<<<")), kernel.name, [declared])
        return self._read_text(file, None, None, lambda r: LaunchReader(self._linker, r).read(named))

    def _export(self, source: entities.Function) -> Export:
        return Export(
            source, self._passed(source.type.result), list(map(self._passed, source.type.parameters))
        )

    def _find(self, name: str) -> object:
        try:
            return self._program.library.own(name)
        except SimtdbgError:
            return None

    def _passed(self, type: Type) -> Passed:
        return Passed(self.describer.describe(type), self.describer.in_registers(type))
