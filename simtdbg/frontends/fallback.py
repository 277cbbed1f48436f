"""Gives clang what the built-in front end refuses."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from simtdbg.base.errors import CompileError, SimtdbgError, UndefinedError, UnsupportedError, diagnostic
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda import separate
from simtdbg.frontends.interface import Compilation, CompileOptions, FrontEnd, KernelInfo, ParsedLaunch
from simtdbg.ir.code import Function, Scope
from simtdbg.ir.expressions import Bindings, CompiledExpression
from simtdbg.ir.module import Module
from simtdbg.ir.values import Static

INSTALL = "pip install 'simtdbg[clang]'"

Result = TypeVar("Result")


def compile_with_clang(files: Sequence[SourceFile], options: CompileOptions) -> Compilation:
    from simtdbg.frontends.clang.toolchain.installation import (
        find_installation,
    )  # most programs never need it

    if not (installation := find_installation()):
        raise UnsupportedError(f"the clang front end is not installed; {INSTALL} adds it")
    from simtdbg.frontends.clang.driver import ClangCompilation

    return ClangCompilation(files, options, installation)


class FallbackCompilation:
    """Asks the built-in front end first, each time. It compiles lazily, so it may refuse at any request."""

    def __init__(self, files: Sequence[SourceFile], options: CompileOptions) -> None:
        self._files, self._options = files, options
        self._clang: Compilation | UnsupportedError | None = None
        try:
            self._first = separate.compile_files(files, options)
        except (CompileError, UnsupportedError) as error:
            self._first = self._second(self._as_refusal(error), lambda clang: clang)

    def _as_refusal(self, error: SimtdbgError) -> SimtdbgError:
        """Raises an error that is the program's. One may also come of a library that only clang can read."""
        from simtdbg.frontends.clang.toolchain.sources import Sources
        from simtdbg.frontends.cuda.preprocessor.limits import TooManyTokensError

        units = [Sources(file, self._files, self._options.for_file(file)) for file in self._files]
        if header := next((header for each in units for header in each.needed), None):
            return UnsupportedError(f"'{header.name}' needs clang", header.span)
        # Without a large library to explain it, this may be an expansion that clang would never finish.
        if isinstance(error, TooManyTokensError) and not any(each.libraries for each in units):
            error.notes.append(("`--frontend clang` has no such limit", None))
            raise error
        if isinstance(error, UnsupportedError):
            return error
        raise error

    def _second(self, refusal: SimtdbgError, request: Callable[[Compilation], Result]) -> Result:
        from simtdbg.frontends.clang.toolchain.installation import find_installation

        if not find_installation():
            refusal.notes.append((f"clang may be able to compile this; {INSTALL} adds it", None))
            raise refusal
        if self._clang is None:
            place = f" at {refusal.span}" if refusal.span else ""
            note = f"compiling with clang; the built-in front end stops{place}: {refusal.message}"
            print(diagnostic("note", note, None), file=sys.stderr)
            try:
                self._clang = compile_with_clang(self._files, self._options)
            except UnsupportedError as error:
                self._clang = error
        if isinstance(self._clang, UnsupportedError):
            refusal.notes.append((f"with clang: {self._clang.message}", self._clang.span))
            raise refusal from None
        return request(self._clang)

    def _ask(self, request: Callable[[Compilation], Result]) -> Result:
        try:
            return request(self._first)
        except (CompileError, UnsupportedError) as error:
            if self._first is self._clang or isinstance(error, UndefinedError):
                raise
            return self._second(self._as_refusal(error), request)

    def _maker_of(self, function: Function | None) -> Compilation:
        is_first = function is None or self._first.made(function)
        return (
            self._first
            if is_first or self._clang is None or isinstance(self._clang, UnsupportedError)
            else self._clang
        )

    @property
    def files(self) -> list[SourceFile]:
        others = [] if self._clang is None or isinstance(self._clang, UnsupportedError) else self._clang.files
        return list({file.name: file for file in (*self._first.files, *others)}.values())

    @property
    def is_cached(self) -> bool:
        return self._clang is None and self._first.is_cached

    def entry(self) -> Function | None:
        return self._ask(lambda each: each.entry())

    def kernels(self) -> list[KernelInfo]:
        return self._first.kernels()

    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        return self._ask(lambda each: each.kernel(name, declared_at))

    def launch(self, file: SourceFile) -> ParsedLaunch:
        return self._ask(lambda each: each.launch(file))

    def module(self, entry: Function | None, *more: Static) -> Module:
        return self._maker_of(entry).module(entry, *more)

    def made(self, function: Function) -> bool:
        return self._maker_of(function).made(function)

    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        return self._maker_of(function).expression(text, function, scope, bindings)


COMPILERS: dict[FrontEnd, Callable[[Sequence[SourceFile], CompileOptions], Compilation]] = {
    FrontEnd.AUTO: FallbackCompilation,
    FrontEnd.BUILTIN: separate.compile_files,
    FrontEnd.CLANG: compile_with_clang,
}
