"""Implements `Compilation` with clang.

Every file is compiled at once, and lowered as far as it is reached.
"""

import re
from collections.abc import Sequence
from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.clang.declarations import generated_headers
from simtdbg.frontends.clang.kernels import compiled_kernels, declared_kernels, kernel_used, using
from simtdbg.frontends.clang.library import is_gap
from simtdbg.frontends.clang.linker import Linker
from simtdbg.frontends.clang.lowering.data_types import ADDRESS, array_of
from simtdbg.frontends.clang.lowering.emitter import Emitter
from simtdbg.frontends.clang.lowering.modules import LlvmModule
from simtdbg.frontends.clang.names import add_names
from simtdbg.frontends.clang.toolchain.installation import Installation
from simtdbg.frontends.clang.toolchain.sources import Sources
from simtdbg.frontends.clang.toolchain.units import compile_unit
from simtdbg.frontends.cuda.compile_lock import exclusive
from simtdbg.frontends.cuda.exports import Exports
from simtdbg.frontends.cuda.launch_reader import SHAPE
from simtdbg.frontends.interface import (
    KERNEL_NAME,
    CompileOptions,
    KernelInfo,
    NoExpressionsError,
    ParsedLaunch,
)
from simtdbg.ir import code
from simtdbg.ir.code import Function, Scope, Side
from simtdbg.ir.expressions import Bindings, CompiledExpression
from simtdbg.ir.module import Module, contents
from simtdbg.ir.scalars import POINTER, Scalar
from simtdbg.ir.values import Constant, Operand, Register, Relocation, Static

# Without one of these no exception is ever caught, so a `throw` can end the run where it is.
_CATCHES = re.compile(r"\bcatch\s*\(|<future>")


class ClangCompilation:
    is_cached = False  # only clang's output is

    @exclusive
    def __init__(
        self, files: Sequence[SourceFile], options: CompileOptions, installation: Installation
    ) -> None:
        self._files = list(files)
        self._sources = [Sources(file, files, options.for_file(file)) for file in files]
        own = (file for each in self._sources for path, file in each.files.items() if each.is_users(path))
        unwinds = any(_CATCHES.search(file.text) for file in own)
        library = Exports(options.cuda_arch)
        generated = generated_headers(library)
        self._linker = Linker(installation, library, generated, unwinds)
        self._options = options
        self._compile = partial(compile_unit, installation, options, generated, unwinds)
        self._entry: Function | None = None
        for sources in self._sources:
            self._add_unit(sources)

    def _add_unit(self, sources: Sources, appended: str = "") -> LlvmModule:
        linker = self._linker
        try:
            sides = self._compile(sources, appended)
        except CompileError as error:
            if is_gap(linker.library, error.message):
                raise UnsupportedError(f"clang says: {error.message}", error.span) from None
            raise
        host, *device = (
            LlvmModule(sides[side], side, sources, linker.records) for side in Side if side in sides
        )
        host.device = next(iter(device), None)
        linker.modules += [host, *device]
        return host

    @property
    def files(self) -> list[SourceFile]:
        return list(
            {file.name: file for each in reversed(self._sources) for file in each.files.values()}.values()
        )

    @exclusive
    def entry(self) -> Function | None:
        if self._entry is None and (found := self._linker.find(self._linker.modules[0], "@main")):
            main = self._linker.defined(*found)
            assert isinstance(main, Function)
            self._entry = self._linker.library.entry_for("__clang_start", self._start(found[0], main))
        return self._entry

    def _start(self, module: LlvmModule, main: Function) -> Function:
        """Returns a function that runs the constructors of the C++ library and of the program,
        then `main`.
        """
        linker = self._linker
        own = [
            each
            for module in linker.modules
            if module.side is Side.HOST
            for each in self._constructors(module)
        ]
        linker.complete(main, *own)
        started: dict[LlvmModule, list[Function | Static]] = {}
        while waiting := [each for each in linker.parts.values() if each not in started]:
            started |= {part: self._constructors(part) for part in waiting}
            linker.complete(*(each for part in waiting for each in started[part]))
        e = Emitter(linker, module, Function("(constructors)", Side.HOST, main.span, library=True), {})
        e.function.parameters, e.function.results = [Register(Scalar.S32), Register(POINTER)], [Scalar.S32]
        given: list[Operand] = [*e.function.parameters, Constant(POINTER, 0)]
        e.call_library("__clang_set_up", self._kernel_table(), Constant(Scalar.S32, linker.unwinds))
        for function in (*(each for part in reversed(started.values()) for each in part), *own, main):
            is_main = function is main
            status = e.call(
                function, given[: len(main.parameters) * is_main], main.results if is_main else []
            )
            if linker.unwinds:
                e.call(helper := linker.helper("__clang_terminate_if_thrown"), [], [])
                linker.complete(helper)
        e.emit(code.Return, e.span, status or [Constant(Scalar.S32, 0)])
        e.function.blocks = e.blocks
        return e.function

    def _kernel_table(self) -> Static:
        """Returns an array of each stub and its kernel, which ends with a null pointer."""
        listed = [each for pair in self._linker.kernels.items() for each in pair]
        table = Static(
            "", array_of(ADDRESS, len(listed) + 1), ADDRESS.size, self._linker.nowhere, read_only=True
        )
        table.relocations = [Relocation(at * ADDRESS.size, each) for at, each in enumerate(listed)]
        return table

    def _constructors(self, module: LlvmModule) -> list[Function | Static]:
        text = module.assembly.variables.get("@llvm.global_ctors", "")
        listed = sorted(re.findall(r"\{ i32 (\d+), ptr (@[^,]+),", text), key=lambda pair: int(pair[0]))
        return [self._linker.address(module, name) for _, name in listed]

    def kernels(self) -> list[KernelInfo]:
        return [each for sources in self._sources for each in declared_kernels(sources)]

    @exclusive
    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        return self._kernel(SourceFile(KERNEL_NAME, name), name, f"(void *){name}", declared_at)

    @exclusive
    def launch(self, file: SourceFile) -> ParsedLaunch:
        name, opener, _ = file.text.partition("<<<")
        if not opener or not name.strip():
            raise CompileError(SHAPE, Span(file, 0, len(file.text)))
        kernel = self._kernel(file, name, file.text.rstrip().removesuffix(";"))
        return self._linker.library.launch_of(kernel, file)

    def _kernel(self, file: SourceFile, name: str, use: str, declared_at: Span | None = None) -> Function:
        """Returns a kernel that has been compiled, or else compiles the C++ expression `use` of it."""
        found = compiled_kernels(self._linker, name)
        found = [each for each in found if not declared_at or each.span.line == declared_at.line]
        kernel = found[0] if len(found) == 1 else self._instantiate(file, name, use)
        self._linker.complete(kernel)
        return kernel

    def _instantiate(self, file: SourceFile, name: str, use: str) -> Function:
        stem, whole = name.partition("<")[0].rpartition("::")[2].strip(), Span(file, 0, len(file.text))
        for sources in self._sources:
            if any(each.name == stem for each in declared_kernels(sources)):
                try:
                    return kernel_used(self._linker, self._add_unit(sources, using(use)))
                except CompileError as error:
                    is_in_use = error.span and error.span.line >= sources.main.line_count
                    raise CompileError(error.message, whole) if is_in_use else error from None
        known = ", ".join(dict.fromkeys(each.name for each in self.kernels()))
        raise CompileError(f"there is no kernel '{stem}'" + (known and f"; there is {known}"), whole)

    @exclusive
    def module(self, entry: Function | None, *more: Static) -> Module:
        functions, statics = contents(*filter(None, [entry]), *more)
        made = Module(entry, functions, statics, self._files, self.files)
        add_names(made, self._linker, self._sources, self._options)
        return made

    def made(self, function: Function) -> bool:
        return function in self._linker.definitions or function is self._entry

    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        raise NoExpressionsError
