"""Runs the stages of the CUDA front end on one file, and implements `Compilation` on their result.

Creating a compilation reads the file's declarations. Function bodies are analysed and lowered later, when a
method asks for something that reaches them. `separate/` makes a program of several files.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from simtdbg.base.errors import UnsupportedError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda import capacity, openmp
from simtdbg.frontends.cuda.compile_lock import exclusive
from simtdbg.frontends.cuda.debugging.expressions import end_of, lower, place_of, read_whole
from simtdbg.frontends.cuda.debugging.types import TypeReader
from simtdbg.frontends.cuda.debugging.writer import ContextWriter
from simtdbg.frontends.cuda.launch_reader import LaunchReader, read_kernel_name
from simtdbg.frontends.cuda.library import HEADERS
from simtdbg.frontends.cuda.linking.entry import make_entry
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.object_code import DebugInformation, OtherFiles, defined_twice
from simtdbg.frontends.cuda.preprocessor import Preprocessor
from simtdbg.frontends.cuda.preprocessor.headers import Confinement
from simtdbg.frontends.cuda.semantics import analysis, validation
from simtdbg.frontends.cuda.semantics.conversions import deduction
from simtdbg.frontends.cuda.semantics.lookup import access
from simtdbg.frontends.cuda.semantics.model import entities, scopes, tree
from simtdbg.frontends.cuda.semantics.model.program import UnitSettings
from simtdbg.frontends.cuda.syntax import old_style, sides
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer
from simtdbg.frontends.cuda.tokens import is_c
from simtdbg.frontends.interface import (
    KERNEL_NAME,
    Compilation,
    CompileOptions,
    KernelInfo,
    KernelTemplateParameter,
    ParsedLaunch,
)
from simtdbg.ir.code import Function, Scope, Side
from simtdbg.ir.debug_info import Unit
from simtdbg.ir.expressions import Bindings, CompiledExpression
from simtdbg.ir.module import Module, contents, scopes_of
from simtdbg.ir.values import Static

# What nvcc defines only for CUDA files, partly by including the runtime's header.
_CUDA_MACROS = ("__CUDACC__", "__CUDA_RUNTIME_H__", "__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__")
_C_DEFINES = {"__STDC_VERSION__": "201710L"}


Read = TypeVar("Read")

_ALWAYS_INCLUDED = frozenset({"assert.h", "time.h"})


class Preprocessed(NamedTuple):
    """A source file's tokens, and each side's macros."""

    file: SourceFile
    options: CompileOptions
    host: Preprocessor
    device: Preprocessor
    code: TokenBuffer

    @property
    def included(self) -> set[SourceFile]:
        return {*self.host.files, *self.device.files}

    @property
    def needs_openmp(self) -> bool:
        """Whether it calls OpenMP without -fopenmp. All files of its program then get that flag."""
        return "_OPENMP" not in self.options.defines and openmp.calls_openmp(self.code)


def preprocess(file: SourceFile, options: CompileOptions, sources: Sequence[SourceFile]) -> Preprocessed:
    """Preprocesses one of the sources.

    One that mentions `__CUDA_ARCH__` is done for each side, and merged.
    """
    confinement = Confinement(sources, [*options.include_dirs, HEADERS]) if options.confine_includes else None

    def run(**more: str) -> tuple[Preprocessor, TokenBuffer]:
        standard = {"__cplusplus": options.cplusplus} if options.cplusplus else {}
        defines = {**(_C_DEFINES if in_c else standard), **more, **options.defines}
        absent = ["__cplusplus"] if in_c else []
        if host_only:
            absent += _CUDA_MACROS
        undefines = [*(name for name in absent if name not in defines), *options.undefines]
        preprocessor = Preprocessor(
            options.include_dirs,
            defines,
            undefines,
            system_dir=HEADERS,
            confinement=confinement,
            before_open=options.before_open,
            files=options.files,
        )
        tokens = preprocessor.run(file, options.preincludes)
        tokens = openmp.rewrite(tokens) if preprocessor.has_openmp else tokens
        return preprocessor, TokenBuffer(tokens, end_of(file), in_c)

    in_c = file.is_c
    host_only = not options.is_cuda(file)
    host, code = run()
    if host_only or not host.tested("__CUDA_ARCH__"):
        return Preprocessed(file, options, host, host, old_style.with_prototypes(code) if in_c else code)
    device, device_code = run(__CUDA_ARCH__=str(options.cuda_arch))
    return Preprocessed(file, options, host, device, sides.merge(code, device_code))


def preprocess_alone(file: SourceFile, options: CompileOptions) -> Preprocessed:
    source = preprocess(file, options, [file])
    return preprocess(file, options.with_openmp(), [file]) if source.needs_openmp else source


class CudaCompilation:
    """Implements `Compilation` for one file of CUDA C++ or C."""

    is_cached = False

    def __init__(self, source: Preprocessed, others: OtherFiles | None = None) -> None:
        self.source = source
        self._linker = Linker(source.options.cuda_arch, source.file.name, others)
        self._program = self._linker.program
        self._entry: Function | None = None
        self._scope = self._read(source)

    def _read(self, source: Preprocessed) -> scopes.Scope:
        for text, span in zip(source.code.texts, source.code.spans, strict=True):
            if text.startswith("_GLIBCXX_"):  # no parser gets past a macro that is not expanded
                raise UnsupportedError(f"simtdbg's library lacks libstdc++'s macro '{text}'", span)
        self._program.missing_headers += source.host.missing_headers
        headers = source.host.system_headers | source.device.system_headers
        # Kernels alone, as from Python, and a sketch without headers get C's library as they do from NVRTC.
        is_program = "main" in source.code.texts and not headers <= _ALWAYS_INCLUDED
        has_one_version = source.device is source.host  # nvcc includes more for code under `__CUDA_ARCH__`
        settings = UnitSettings(
            headers,
            source.host.macros,
            source.host.standard,
            source.options.relaxed_constexpr,
            needs_c_headers=is_program and has_one_version and not is_c(source.code.spans[0]),
        )
        return analysis.read_unit(self._program, source.code, settings)

    @property
    def files(self) -> list[SourceFile]:
        return list({file.name: file for file in self.source.host.files}.values())

    @exclusive
    def entry(self) -> Function | None:
        if self._entry is None and (main := self._main()):
            entry = make_entry(self._linker, main)
            validation.check_whole_program(self._program)
            self._entry = entry
        return self._entry

    def _main(self) -> entities.Function | None:
        found = self._scope.names.get("main")
        if isinstance(found, entities.UnsupportedDeclaration):
            raise found.error
        functions = found.functions if isinstance(found, entities.Overloads) else []
        defined = [each for each in functions if isinstance(each, entities.Function) and each.definition]
        if len(defined) > 1:
            raise defined_twice("main", defined[1].span, defined[0].span)
        return next(iter(defined), None)

    @exclusive
    def kernels(self) -> list[KernelInfo]:
        found = []
        for kernel in dict.fromkeys(self._program.kernels):
            is_template = isinstance(kernel, entities.FunctionTemplate)
            text = kernel.span.file.text
            opener = text.find("(", kernel.span.end)
            depth, end = 0, opener
            while end < len(text) and (depth := depth + (text[end] == "(") - (text[end] == ")")):
                end += 1
            signature = " ".join(text[opener : end + 1].split())
            parameters = kernel.declaration.parameters if isinstance(kernel, entities.Template) else []
            required = tuple(
                KernelTemplateParameter(one.name, one.type_at is None)
                for one in parameters
                if one.default_at is None
            )
            name = kernel.scope.prefix + kernel.name
            found.append(KernelInfo(name, kernel.span, signature, is_template, required))
        return found

    @exclusive
    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        named = self._read_text(SourceFile(KERNEL_NAME, name), None, None, read_kernel_name)
        named.functions = [
            one for one in named.functions if not declared_at or str(declared_at) == str(one.span)
        ]
        source = self._linker.definition(deduction.require_only_function(named), named.span)
        function = self._linker.function(source, Side.DEVICE, source.span, None)
        self._linker.complete(function)
        return function

    @exclusive
    def launch(self, file: SourceFile) -> ParsedLaunch:
        return self._read_text(file, None, None, lambda r: LaunchReader(self._linker, r).read())

    @exclusive
    def module(self, entry: Function | None, *more: Static) -> Module:
        functions, statics = contents(*filter(None, [entry]), *more)
        debug, sources = self._debug_information([*functions, *statics]), [self.source.file]
        return Module(
            entry, functions, statics, sources, self.files, [debug.unit], debug.contexts, debug.classes
        )

    def _debug_information(self, items: Sequence[Function | Static]) -> DebugInformation:
        writer, known = ContextWriter(self._linker, set(items)), self._linker.debug_scopes
        host, device = self.source.host, self.source.device
        macros = host.macro_history()
        unit = Unit(writer.context(self._scope), macros, macros if device is host else device.macro_history())
        own = (each for each in items if isinstance(each, Function) and not each.library)
        shown = (scope for function in own for scope in scopes_of(function))
        contexts = {scope: writer.context(known[scope].scope) for scope in shown if scope in known}
        return DebugInformation(unit, contexts, writer.finish(), writer.links)

    def made(self, function: Function) -> bool:
        return function in self._linker.homes

    @exclusive
    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        linker, side = self._linker, function.side if function else Side.HOST

        def read(r: scopes.Reader) -> tree.Expr:
            return read_whole(r, linker, TypeReader(linker, r.scope, has_sources=True), side, bindings)

        expr = self._read_text(SourceFile(access.EXPRESSION_FILE, text), function, scope, read)
        return lower(linker, expr, side, linker.homes[function] if function else {})

    def _read_text(
        self,
        file: SourceFile,
        function: Function | None,
        scope: Scope | None,
        read: Callable[[scopes.Reader], Read],
    ) -> Read:
        """Preprocesses a piece of text, and reads it in a scope or else at the file's top level."""
        self._linker.keys.typed.add(file)
        debug_scope = self._linker.debug_scopes.get(scope) if scope else None
        names = (debug_scope.scope if debug_scope else self._scope).child()
        names.templated = True  # lets lookup find names that are declared later in the file
        if debug_scope:
            names.lookup_limit = debug_scope.lookup_limit
        preprocessor = self.source.device if function and function.side is Side.DEVICE else self.source.host
        code = TokenBuffer(preprocessor.expand(file, place_of(function, scope)), end_of(file))
        return read(scopes.Reader(code, 0, names))


@exclusive
def compile_file(file: SourceFile, options: CompileOptions) -> Compilation:
    """Reads the declarations of a program's only file. Raises `CompileError` or `UnsupportedError`."""
    source = preprocess_alone(file, options)
    if source.code.end > capacity.MAX_LOCAL_ARRAYS:  # no shorter file can be over a limit
        capacity.check([capacity.usage_of(source.code)])
    return CudaCompilation(source)
