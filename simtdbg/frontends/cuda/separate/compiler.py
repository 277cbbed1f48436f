"""Compiles parts of one file to object code, whatever the program's other files are."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from simtdbg.base.errors import UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.architectures import require_architecture
from simtdbg.frontends.cuda.driver import CudaCompilation, Preprocessed
from simtdbg.frontends.cuda.linking.entry import make_bare_entry, make_initializer, started_globals
from simtdbg.frontends.cuda.linking.keys import digest_of
from simtdbg.frontends.cuda.lowering.calling_convention import runs_on
from simtdbg.frontends.cuda.object_code import (
    ENTRY,
    GLOBALS,
    Failure,
    FunctionDefinition,
    Import,
    Item,
    Key,
    Kind,
    ObjectCode,
    OtherFiles,
    Summary,
    Symbol,
    VariableDefinition,
    initializers_in_order,
)
from simtdbg.frontends.cuda.semantics import validation
from simtdbg.frontends.cuda.semantics.expressions.c_expressions import c_type_of
from simtdbg.frontends.cuda.semantics.model import entities
from simtdbg.frontends.cuda.semantics.model.program import is_repeatable
from simtdbg.frontends.cuda.tokens import is_c
from simtdbg.frontends.interface import Symbols
from simtdbg.ir.code import Function, Side, mentioned_by
from simtdbg.ir.module import scopes_of
from simtdbg.ir.values import Space, Static
from simtdbg.passes.pipeline import prepare


def _sides_of(function: entities.Function) -> tuple[Side, ...]:
    return tuple(side for side in Side if runs_on(function, side))


def _definition_of(function: entities.Function) -> FunctionDefinition:
    c_type = c_type_of(function) if "C" in function.words else None
    return FunctionDefinition(
        function.full_name, function.span, _sides_of(function), is_repeatable(function), c_type
    )


def _variable_symbols(name: str, static: Static, has_space: bool) -> list[Symbol]:
    sides = Side if has_space else [Side.HOST if static.space is Space.HOST else Side.DEVICE]
    return [Symbol(Kind.VARIABLE, name, side) for side in sides]


class UnitCompiler(CudaCompilation):
    """What it returns shares its own IR, so a link takes a copy. The caller holds the front end's lock."""

    def __init__(self, source: Preprocessed, others: OtherFiles) -> None:
        super().__init__(source, others)
        self.others = others
        self._initializer_of = cache(partial(make_initializer, self._linker))
        self._mentions: dict[Item, list[Item]] = {}
        self._exports: dict[Symbol, Item] = {}

    def summary(self) -> Summary:
        """Describes the file's declarations. Call it first, as compiling instantiates more."""
        program = self._program
        try:
            main: Span | Failure | None = found.span if (found := self._main()) else None
        except UnsupportedError as error:
            main = Failure.of(error)
        names = sorted(filter(str.isidentifier, set(self.source.code.texts)))
        return Summary(
            self.files,
            main,
            {name: _definition_of(each) for name, each in program.functions.items()},
            {
                name: VariableDefinition(is_c(each.span), each.has_value)
                for name, each in program.variables.items()
            },
            {name: Failure.of(error) for name, error in program.unsupported.items()},
            self.kernels(),
            Symbols(program.unique_definitions(), names),
        )

    def offered(self, summary: Summary) -> list[Symbol]:
        """Returns what other files are likely to need: all that a real compiler would put in the object."""
        symbols = [ENTRY, GLOBALS] if isinstance(summary.main, Span) else [GLOBALS]
        for name, definition in summary.functions.items():
            if self._program.functions[name].words.isdisjoint(("inline", "constexpr")):
                symbols += [Symbol(Kind.FUNCTION, name, side) for side in definition.sides]
        for name in summary.variables:
            variable = self._program.variables[name]
            if variable in self._program.globals or not variable.type.const:
                symbols += [
                    Symbol(Kind.VARIABLE, name, side) for side in (Side if variable.space else [Side.HOST])
                ]
            if variable.thread_local:
                symbols += [Symbol(Kind.FIRST_VALUE, name), Symbol(Kind.THREAD_START, name)]
        return symbols

    def check(self) -> None:
        """Raises for a mistake in what has not been compiled."""
        validation.check_whole_program(self._program)

    def lower(self, symbols: Sequence[Symbol], more: Sequence[Item] = ()) -> list[Item]:
        """Lowers some symbols and items, and returns all that they reach, with the initialisers of that."""
        roots = [*(self._export(each) for each in symbols if each != GLOBALS), *more]
        globals = started_globals(self._linker) if GLOBALS in symbols else []
        initializers = initializers_in_order(roots, globals, self._reach, self._initializer_of)
        return self._reach(*roots, *globals, *initializers)

    def compile(
        self, symbols: Sequence[Symbol], more: Sequence[Item] = (), is_expression: bool = False
    ) -> ObjectCode:
        """A debugger's expression gets no passes and no debug information."""
        linker, items = self._linker, self.lower(symbols, more)
        if not is_expression:
            self._prepare(items)
        mentions, keys = {each: self._mentions[each] for each in items}, self._keys(items)
        exports = {each: self._exports[each] for each in symbols if each != GLOBALS} | self._defined(mentions)
        functions = [each for each in items if isinstance(each, Function)]
        statics = [each for each in items if isinstance(each, Static)]
        sources = ((each, linker.source_of(each)) for each in exports.values() if isinstance(each, Function))
        return ObjectCode(
            mentions,
            exports,
            {each: linker.signature(source) for each, source in sources if source},
            {each: how for each in items if (how := self._import_of(each, keys.get(each)))},
            keys,
            {each: function for each in statics if (function := self._initializer_of(each))},
            started_globals(linker) if GLOBALS in symbols else [],
            [scope for each in functions for scope in scopes_of(each) if scope.variable in keys],
            [each for each in functions if each in linker.open_kernels],
            linker.used_assembler.block_state if linker.used_assembler else None,
            None if is_expression else self._debug_information(items),
        )

    def twin(self, key: Key, symbols: Sequence[Symbol]) -> Function | None:
        """Returns this compiler's copy of a function, after the passes.

        `symbols` may be needed to reach it.
        """
        for needed in (), symbols:
            self.lower(needed)
            for item, own in self._keys([*self._mentions]).items():
                if own == key and isinstance(item, Function):
                    self._prepare([item])
                    return item
        return None

    def _export(self, symbol: Symbol) -> Item:
        if symbol not in self._exports:
            self._exports[symbol] = self._make(symbol)
        return self._exports[symbol]

    def _make(self, symbol: Symbol) -> Item:
        linker, (kind, name, side) = self._linker, symbol
        if kind is Kind.ENTRY:
            main = self._main()
            assert main
            return make_bare_entry(linker, main)
        if kind is Kind.FUNCTION:
            function = self._program.functions[name]
            return linker.function(function, side, function.span, None)
        variable = self._program.variables[name]
        static = linker.statics.of(variable, side, variable.span)
        if kind is Kind.VARIABLE:
            return static
        return (linker.statics.first_value if kind is Kind.FIRST_VALUE else linker.statics.thread_starter)(
            static
        )

    def _reach(self, *roots: Item) -> list[Item]:
        """Returns what the roots reach, as it was before the passes."""
        self._linker.complete(*(each for each in roots if each not in self._mentions))
        found, seen = list(dict.fromkeys(roots)), set(roots)
        for item in found:
            if item not in self._mentions:
                self._mentions[item] = list(dict.fromkeys(mentioned_by(item)))
            found += (fresh := [each for each in self._mentions[item] if each not in seen])
            seen.update(fresh)
        return found

    def _prepare(self, items: list[Item]) -> None:
        """Runs the passes on all but the entry, to which the link adds calls."""
        options = self.source.options
        roots = [each for each in items if each is not self._exports.get(ENTRY)]
        if options.has_architecture:
            require_architecture(roots, options.cuda_arch)
        prepare(*roots, floats=options.floats)

    def _defined(self, items: dict[Item, list[Item]]) -> dict[Symbol, Item]:
        """Returns those of the items that other files can use, such as instances that were not asked for."""
        linker, found = self._linker, dict[Symbol, Item]()
        for item in items:
            if isinstance(item, Function):
                source = linker.source_of(item)
                if source and self._program.functions.get(source.link_name) is source:
                    found[Symbol(Kind.FUNCTION, source.link_name, item.side)] = item
            elif (variable := linker.statics.variables.get(item)) and self._program.variables.get(
                item.name
            ) is variable:
                found |= dict.fromkeys(_variable_symbols(item.name, item, bool(variable.space)), item)
        return found

    def _import_of(self, item: Item, key: Key | None) -> Import | None:
        variable = self._linker.statics.variables.get(item) if isinstance(item, Static) else None
        if not (isinstance(item, Static) and variable and key and key.is_shared):
            return self._linker.imports.listed.get(item)
        # Another file may define the same global, or one that takes the place of the library's.
        is_global = variable in self._program.globals or variable.scope is self._program.library
        is_replaceable = is_global and not (variable.internal or variable.constexpr)
        return Import(_variable_symbols(item.name, item, False), None) if is_replaceable else None

    def _keys(self, items: list[Item]) -> dict[Item, Key]:
        """Two items that would have the same key get none, and so are never taken for each other."""
        linker = self._linker
        named = {each: Key(digest_of(data, side.name), True) for (data, side), each in linker.strings.items()}
        if linker.used_assembler:
            named |= {
                each: Key(digest_of(name), True) for name, each in linker.used_assembler.statics.items()
            }

        def key_of(item: Item) -> Key | None:
            if item in linker.imports.listed:
                return None
            if isinstance(item, Function):
                return (
                    linker.keys.of_function(source, item.side) if (source := linker.source_of(item)) else None
                )
            if item in linker.statics.owners:
                owner, part = linker.statics.owners[item]
                return (key := key_of(owner)) and key._replace(digest=digest_of(key.digest, part))
            variable = linker.statics.variables.get(item)
            return linker.keys.of_variable(variable, item.space) if variable else named.get(item)

        keys = {each: key for each in items if (key := key_of(each))}
        counts = Counter(keys.values())
        return {each: key for each, key in keys.items() if counts[key] == 1}
