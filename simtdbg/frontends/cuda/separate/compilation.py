"""Implements `Compilation` for a program whose files are compiled one by one."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda import capacity
from simtdbg.frontends.cuda.compile_lock import exclusive
from simtdbg.frontends.cuda.object_code import NEEDS_OPENMP, Failure, Item, defined_twice
from simtdbg.frontends.cuda.separate.linker import ObjectLinker
from simtdbg.frontends.cuda.separate.units import CachedUnit, Surroundings
from simtdbg.frontends.interface import (
    KERNEL_NAME,
    Compilation,
    CompileOptions,
    KernelInfo,
    NoExpressionsError,
    ParsedLaunch,
    Symbols,
)
from simtdbg.ir.code import Function, Scope
from simtdbg.ir.expressions import Bindings, CompiledExpression
from simtdbg.ir.module import Module, contents, scopes_of
from simtdbg.ir.values import Local, Static

Result = TypeVar("Result")


def _with_openmp_if_needed(units: list[CachedUnit], program: Surroundings) -> list[CachedUnit]:
    if NEEDS_OPENMP not in [trait for unit in units for trait in unit.traits]:
        return units
    for unit in units:
        unit.save()
    return [CachedUnit(unit.file, unit.options.with_openmp(), program) for unit in units]


class LinkedCompilation:
    def __init__(self, units: list[CachedUnit], program: Surroundings) -> None:
        self._units = units = _with_openmp_if_needed(units, program)
        self._entry: Function | None = None
        capacity.check([unit.usage for unit in units])
        program.facts |= {trait: True for unit in units for trait in unit.traits}
        self._linker = ObjectLinker(units)
        for name, unit in self._linker.definitions.functions.items():
            program.facts[name] = unit.summary.functions[name].c_type or True
        for unit in units:
            unit.settle()
        program.kernel_names += [each.name for each in self.kernels()]

    @property
    def files(self) -> list[SourceFile]:
        return list(
            {file.name: file for unit in reversed(self._units) for file in unit.summary.files}.values()
        )

    @property
    def is_cached(self) -> bool:
        return all(unit.is_saved for unit in self._units)

    @exclusive
    def entry(self) -> Function | None:
        if self._entry is None and (main := self._main()):
            for unit in self._units:
                unit.compile_all()
            self._entry = self._linker.link_entry(main)
        for unit in self._units if self._entry else ():
            unit.check()
        return self._entry

    def _main(self) -> CachedUnit | None:
        defined = []
        for unit in self._units:
            if isinstance(main := unit.summary.main, Failure):
                raise main.error()
            if main:
                defined.append((unit, main))
        if len(defined) > 1:
            raise defined_twice("main", defined[1][1], defined[0][1])
        return defined[0][0] if defined else None

    def kernels(self) -> list[KernelInfo]:
        return [each for unit in self._units for each in unit.summary.kernels]

    @exclusive
    def kernel(self, name: str, declared_at: Span | None = None) -> Function:
        def attempt(unit: CachedUnit) -> Function:
            kernel = unit.compiler.kernel(name, declared_at)
            return self._linked(self._added(unit, kernel, [kernel]))

        return self._in_any_file(attempt, SourceFile(KERNEL_NAME, name))

    @exclusive
    def launch(self, file: SourceFile) -> ParsedLaunch:
        def attempt(unit: CachedUnit) -> ParsedLaunch:
            read = unit.compiler.launch(file)
            launch = self._added(unit, read, [read.kernel, read.arguments])
            self._linker.link(launch.arguments)
            return launch._replace(kernel=self._linked(launch.kernel))

        return self._in_any_file(attempt, file)

    def _in_any_file(self, attempt: Callable[[CachedUnit], Result], text: SourceFile) -> Result:
        from simtdbg.frontends.cuda.debugging.expressions import first_accepted

        for unit in self._units:
            unit.save()
        return first_accepted(self._units, attempt, text)

    def _added(
        self, unit: CachedUnit, result: Result, roots: Sequence[Item], is_expression: bool = False
    ) -> Result:
        """Gives the linker a copy of what a unit's compiler has made, and returns that."""
        copy, code = unit.copy_of(result, roots, is_expression)
        self._linker.add(unit, code)
        return copy

    def _linked(self, function: Function) -> Function:
        (found,) = self._linker.link(function)
        assert isinstance(found, Function)
        return found

    @exclusive
    def module(self, entry: Function | None, *more: Static) -> Module:
        functions, statics = contents(*filter(None, [entry]), *more)
        made = Module(entry, functions, statics, [unit.file for unit in self._units], self.files)
        listed = self._linker.debug_information([*functions, *statics])
        made.units = [each.unit for each in listed] or made.units
        for each in listed:
            made.contexts |= each.contexts
            made.classes |= each.classes
        return made

    def made(self, function: Function) -> bool:
        return function in self._linker.homes

    @exclusive
    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        def attempt(unit: CachedUnit, twin: Function | None = None) -> CompiledExpression:
            scopes = (
                dict(zip(scopes_of(function), scopes_of(twin), strict=False)) if function and twin else {}
            )
            made = unit.compiler.expression(text, twin, scopes.get(scope) if scope else None, bindings)
            copied = made, twin.locals if twin else []
            compiled, locals = self._added(unit, copied, [made.function], is_expression=True)
            _replace_locals(
                compiled.function, dict(zip(locals, function.locals if function else [], strict=False))
            )
            self._linker.link(compiled.function)
            return compiled

        if function is None:
            from simtdbg.frontends.cuda.semantics.lookup.access import EXPRESSION_FILE

            return self._in_any_file(attempt, SourceFile(EXPRESSION_FILE, text))
        unit, code = self._linker.homes[function]
        if function not in code.keys or not (twin := unit.compiler.twin(code.keys[function], unit.symbols)):
            raise NoExpressionsError
        return attempt(unit, twin)


def _replace_locals(function: Function, locals: dict[Local, Local]) -> None:
    for instruction in function.instructions():
        instruction.operands = [
            locals.get(each, each) if isinstance(each, Local) else each for each in instruction.operands
        ]


@exclusive
def compile_files(files: Sequence[SourceFile], options: CompileOptions) -> Compilation:
    """Reads the declarations of a program's files. Raises `CompileError` or `UnsupportedError`.

    A lone file has nothing to be linked with, so it is compiled only as far as needed, unless a build has
    compiled it already.
    """
    if len(files) > 1 or options.per_file:
        program = Surroundings(files)
        units = [CachedUnit(file, options.for_file(file), program) for file in files]
        if len(units) > 1 or units[0].has_stored_code:
            return LinkedCompilation(units, program)
    from simtdbg.frontends.cuda.driver import compile_file

    return compile_file(files[0], options.for_file(files[0]))


@exclusive
def check_alone(file: SourceFile, options: CompileOptions, with_bodies: bool) -> Symbols:
    """Compiles one file of a build into the cache, for a program like the one that it was last in."""
    program = Surroundings([file])
    (unit,) = _with_openmp_if_needed([CachedUnit(file, options, program)], program)
    capacity.check([unit.usage])
    program.facts |= unit.likely_facts
    unit.settle()
    symbols = unit.summary.symbols
    if with_bodies:
        unit.compile_all()
        unit.check()
    unit.save()
    return symbols
