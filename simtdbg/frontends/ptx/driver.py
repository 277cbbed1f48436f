"""Implements `Compilation` for PTX files.

All are parsed at once, and a function is lowered when it is reached.
"""

import linecache
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from simtdbg.base.errors import CompileError, UsageError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.interface import KERNEL_NAME, CompileOptions, Given, KernelInfo, ParsedLaunch
from simtdbg.frontends.ptx import functions, syntax, variables
from simtdbg.frontends.ptx.arguments import fit
from simtdbg.frontends.ptx.builder import Library
from simtdbg.frontends.ptx.instructions.table import is_known
from simtdbg.frontends.ptx.kernels import complete_kernels
from simtdbg.frontends.ptx.locations import Sources
from simtdbg.frontends.ptx.names import External, Meaning, Variable, short_name
from simtdbg.frontends.ptx.parser import Parser
from simtdbg.frontends.ptx.steps import Frame
from simtdbg.frontends.source_size import MAX_SOURCE_SIZE
from simtdbg.ir.code import Function, Scope, reachable
from simtdbg.ir.datatypes import DataType, Field, NumberType, PointerType
from simtdbg.ir.expressions import Bindings, CompiledExpression
from simtdbg.ir.module import Module, contents
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Static

LaunchReader = Callable[["PtxCompilation", SourceFile], ParsedLaunch]


class _Unit:
    """One file."""

    def __init__(self, file: SourceFile, read: Callable[[str], SourceFile | None]) -> None:
        self.module = Parser(file).module()
        self.sources = Sources(self.module.files, read)
        bodies = (each.body for each in self.module.functions.values() if each.body)
        for each in (statement for body in bodies for statement in functions.statements_in(body)):
            if isinstance(each, syntax.Instruction) and not is_known(name := each.opcode.partition(".")[0]):
                raise CompileError(f"'{name}' is not a PTX instruction", each.span)


class PtxCompilation:
    """A launch's text is C++, so `read_launch` comes from outside."""

    is_cached = False

    def __init__(
        self, files: Sequence[SourceFile], options: CompileOptions, read_launch: LaunchReader
    ) -> None:
        self._sources, self._options, self._read_launch = list(files), options, read_launch
        read = cache(self._read_source)
        self._units = [_Unit(file, partial(read, Path(file.name).parent)) for file in files]
        self._library, self._lock = Library(), threading.RLock()
        self._homes = {
            each: unit for unit in self._units for each in unit.module.functions.values() if each.body
        }
        counts = Counter(short_name(each.name) for each in self._homes if each.is_kernel)
        self._kernels = {
            short if counts[short := short_name(each.name)] == 1 else each.name: each
            for each in self._homes
            if each.is_kernel
        }
        self._functions: dict[object, Function] = {}
        self._definitions: dict[Function, syntax.Function] = {}
        self._variables: dict[syntax.Declaration, Variable] = {}

    @property
    def files(self) -> list[SourceFile]:
        with self._lock:
            return list(
                dict.fromkeys([*self._sources, *(x for unit in self._units for x in unit.sources.all())])
            )

    def entry(self) -> None:
        return None

    def kernels(self) -> list[KernelInfo]:
        found = []
        for name, kernel in self._kernels.items():
            types = (
                each.type + "".join(f"[{length}]" for length in each.lengths) for each in kernel.parameters
            )
            found.append(KernelInfo(name, kernel.span, f"({', '.join(types)})", False, ()))
        return found

    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        """Returns a kernel for no launch in particular. Each integer of 64 bits is taken for a pointer."""
        source = self._kernel_named(name)
        fields = functions.argument_layout(source).fields
        for field in fields:
            if isinstance(field.type, NumberType) and field.type.scalar is POINTER:
                field.type = PointerType("void *", POINTER.size, DataType("void", 0))
        return self._completed(source, fields)

    def kernel_taking(self, name: str, given: Sequence[Given]) -> Function:
        """Returns a kernel whose `arguments` have a field for each of these values, in order."""
        source = self._kernel_named(name)
        untyped = [each.type[0] == "b" for each in source.parameters]
        return self._completed(source, fit(name, functions.argument_layout(source).fields, untyped, given))

    def variable(self, name: str) -> Static | None:
        """Returns a variable of the files by its name in PTX."""
        with self._lock:
            for unit in self._units:
                if name in unit.module.variables:
                    found = self._find(unit, syntax.Name(unit.module.variables[name].span, name))
                    if isinstance(found, Variable) and isinstance(found.base, Static):
                        self._lower_all(found.base)
                        return found.base
        return None

    def launch(self, file: SourceFile) -> ParsedLaunch:
        return self._read_launch(self, file)

    def module(self, entry: Function | None, *more: Static) -> Module:
        return Module(entry, *contents(*filter(None, [entry]), *more), self._sources, self.files)

    def made(self, function: Function) -> bool:
        return function in self._definitions

    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        raise UsageError("PTX has no source in which to compile an expression.")

    def _read_source(self, folder: Path, name: str) -> SourceFile | None:
        """Reads a file that `.file` names. If it has moved, one of its name beside the PTX will do."""
        files, folders = self._options.files, (folder, *self._options.include_dirs)
        is_cell = name.endswith((".py", ">")) and name in linecache.cache and not files.is_sealed
        if is_cell and not files.is_file(name):  # of a notebook
            return SourceFile(name, "".join(linecache.getlines(name)))
        is_confined = self._options.confine_includes and not files.is_sealed  # a session holds only its own
        for path in (Path(name), *(each / Path(name).name for each in folders)):
            try:
                if is_confined and not any(path.resolve().is_relative_to(each.resolve()) for each in folders):
                    continue
                if files.is_file(path) and 0 < files.size(path) <= MAX_SOURCE_SIZE:
                    if self._options.before_open:
                        self._options.before_open(str(path))
                    return SourceFile.read(path, files)
            except (OSError, ValueError):  # the PTX's own lines are shown instead
                continue
        return None

    def _kernel_named(self, name: str) -> syntax.Function:
        found = self._kernels.get(name) or next(
            (each for each in self._kernels.values() if each.name == name), None
        )
        if found is None:
            known = f"; there is {', '.join(self._kernels)}" if self._kernels else ""
            raise CompileError(
                f"there is no kernel '{name}'{known}", Span(SourceFile(KERNEL_NAME, name), 0, len(name))
            )
        return found

    def _function(self, source: syntax.Function, fields: list[Field] | None = None) -> Function:
        key = (source, *((each.name, each.type.name, each.offset) for each in fields or ()))
        if key not in self._functions:
            name = next(
                (name for name, each in self._kernels.items() if each is source), short_name(source.name)
            )
            made = self._functions[key] = functions.declare(source, name)
            self._definitions[made] = source
            if made.arguments and fields:
                made.arguments = replace(made.arguments, fields=fields)
        return self._functions[key]

    def _completed(self, source: syntax.Function, fields: list[Field]) -> Function:
        with self._lock:
            kernel = self._function(source, fields)
            self._lower_all(kernel)
            complete_kernels(self._library, [kernel])
            return kernel

    def _lower_all(self, root: Function | Static) -> None:
        while waiting := [each for each in reachable(root) if isinstance(each, Function) and not each.blocks]:
            for function in waiting:
                source = self._definitions[function]
                unit = self._homes[source]
                frame = Frame(partial(self._find, unit))
                functions.FunctionBody(function, self._library, frame, unit.sources).lower_function(source)

    def _find(self, unit: _Unit, name: syntax.Name) -> Meaning | None:
        """Finds what a file declares. Its definition may be in another."""
        text, units = unit.module.aliases.get(name.text, name.text), [unit, *self._units]
        if text in unit.module.functions:
            sources = (each.module.functions.get(text) for each in units)
            source = next((each for each in sources if each and each.body), None)
            return self._function(source) if source else External(text)
        if text not in unit.module.variables:
            return None
        declared = [(each, each.module.variables[text]) for each in units if text in each.module.variables]
        home, declaration = next((pair for pair in declared if not pair[1].external), declared[0])
        if declaration not in self._variables:
            static = variables.static_for(declaration)
            self._variables[declaration] = Variable(declaration.space, static)
            try:
                variables.initialise(static, declaration, partial(self._find, home))
            except Exception:
                del self._variables[declaration]
                raise
        return self._variables[declaration]
