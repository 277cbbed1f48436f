"""Compiles a debugger's expression, in scopes that come from debug information or from the sources."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.compile_lock import exclusive
from simtdbg.frontends.cuda.debugging.instances import join_names
from simtdbg.frontends.cuda.debugging.reader import ScopeReader
from simtdbg.frontends.cuda.debugging.types import TypeReader, omitted
from simtdbg.frontends.cuda.library import INCLUDE
from simtdbg.frontends.cuda.linking.linker import Linker
from simtdbg.frontends.cuda.lowering import expressions, prologues
from simtdbg.frontends.cuda.lowering.emitter import Home
from simtdbg.frontends.cuda.lowering.type_descriptions import is_object
from simtdbg.frontends.cuda.preprocessor import Preprocessor
from simtdbg.frontends.cuda.semantics.conversions import conversions
from simtdbg.frontends.cuda.semantics.expressions.expressions import read_expression
from simtdbg.frontends.cuda.semantics.lookup.access import EXPRESSION_FILE
from simtdbg.frontends.cuda.semantics.model import tree, types
from simtdbg.frontends.cuda.semantics.model.entities import ExpressionAlias, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer
from simtdbg.ir.code import Function, Scope, Side
from simtdbg.ir.debug_info import Context, Macros, Unit
from simtdbg.ir.expressions import Binding, Bindings, CompiledExpression
from simtdbg.ir.intrinsics import Builtin, Special
from simtdbg.ir.module import Module

Tried = TypeVar("Tried")
Result = TypeVar("Result")

# These ask about a class's virtual tables, access or allocators, and a rebuilt class would answer wrongly.
_BEYOND_DEBUG_INFORMATION = re.compile(
    r"\b(?:typeid|dynamic_cast|new|delete|throw|noexcept|__PRETTY_FUNCTION__|__(?:is|has)_\w+)\b"
    r"|\b(?:is|has)_\w+(?= <)"
)


def end_of(file: SourceFile) -> Span:
    end = len(file.text.rstrip())
    return Span(file, end, end + 1)


def place_of(function: Function | None, scope: Scope | None) -> Span | None:
    """Returns the place in the source whose macros an expression sees."""
    return scope.variable.span if scope and scope.variable else function.span if function else None


def first_accepted(choices: Iterable[Tried], attempt: Callable[[Tried], Result], file: SourceFile) -> Result:
    """Tries each translation unit. If all fail, raises the error that lies furthest into the text."""
    errors: list[CompileError | UnsupportedError] = []
    for each in choices:
        try:
            return attempt(each)
        except (CompileError, UnsupportedError) as error:
            errors.append(error)
    raise max(
        errors,
        key=lambda one: (
            one.span.start if one.span and one.span.file.name == file.name else len(file.text) + 1
        ),
    )


def read_whole(r: Reader, linker: Linker, types: TypeReader, side: Side, bindings: Bindings) -> tree.Expr:
    """Reads all the tokens as one expression, with the debugger's own names added to the reader's scope."""
    for name, binding in bindings.items():
        r.scope.names[name] = ExpressionAlias(name, r.span, _bound(binding, linker, types, side, r.span))
    expr = read_expression(r)
    if r.at < r.code.end:
        raise r.expected("the end of the expression")
    return expr


def _bound(binding: Binding, linker: Linker, reader: TypeReader, side: Side, span: Span) -> tree.Expr:
    if isinstance(binding, Special):
        return tree.Intrinsic(
            types.INT, span, Builtin.SPECIAL, [tree.Const(types.UNSIGNED, span, binding.value)]
        )
    if isinstance(binding, Builtin):
        return tree.Intrinsic(types.UNSIGNED_LONG, span, binding, [])
    type, bits = reader.read(binding.type), int.from_bytes(binding.data, "little")
    if type.scalar is None:
        held = linker.read_only("", type, binding.data, side, span)
        return conversions.dereference(tree.Lowered(type.pointer, span, held), span)
    if type.scalar.is_float:  # by its bits, which keeps a NaN as it is
        word = types.UNSIGNED if type.size == 4 else types.UNSIGNED_LONG
        return tree.Bitcast(type.plain, span, tree.Const(word, span, bits))
    return tree.Const(type.plain, span, type.scalar.wrap(bits))


def lower(linker: Linker, expr: tree.Expr, side: Side, homes: Mapping[Variable, Home]) -> CompiledExpression:
    """Returns a function that gives an address for an lvalue or an object, and otherwise a value."""
    e = linker.thunk("(expression)", side, expr.span)
    e.homes, e.unwinding = dict(homes), True
    is_bit_field = isinstance(expr, tree.Member) and bool(expr.bits)
    has_no_place = isinstance(expr.type, types.FunctionType) or types.has_variable_length(expr.type)
    if is_bit_field or has_no_place or isinstance(expr, tree.Candidates | tree.Assign | tree.Let):
        expr = conversions.rvalue(expr)
    elif isinstance(expr, tree.VariableRef) and isinstance(value := conversions.rvalue(expr), tree.Const):
        expr = expr if expr.variable in e.homes else value
    indirect = expr.category is not tree.PRVALUE or is_object(expr.type)
    result = conversions.address_of(conversions.materialized(expr)) if indirect else expr
    if result.type is not types.VOID:
        e.result = e.temporary(result.type, expr.span)
        expressions.fill(e, e.result, result)
    else:
        expressions.effect(e, result)
    prologues.leave(e, result.type, expr.span)
    linker.complete(e.function)
    described = linker.describer.describe(expr.type)
    linker.describer.complete_library_classes()
    return CompiledExpression(e.function, [], [], described, indirect)


class ModuleExpressions:
    """Compiles expressions in CUDA C++ from a module alone, whichever front end made it."""

    @exclusive
    def __init__(self, module: Module, cuda_arch: int) -> None:
        self._module = module
        self._linker = Linker(cuda_arch)
        self._scopes = ScopeReader(module, self._linker)
        self._preprocessors: dict[tuple[Macros, int], Preprocessor] = {}
        self._instances = {
            name for each in _all_contexts(module) for name in each.members if name.endswith(">")
        }
        self._instances -= {name for name in self._instances if name.startswith("operator")}

    @exclusive
    def expression(
        self, text: str, function: Function | None, scope: Scope | None, bindings: Bindings
    ) -> CompiledExpression:
        file, side = SourceFile(EXPRESSION_FILE, text), function.side if function else Side.HOST
        context = root = self._module.contexts.get(scope) if scope else None
        while root and root.parent:
            root = root.parent
        variables = scope.variables() if scope and "%" in text else ()
        registers = {each.name for each in variables if each.name.startswith("%")}  # PTX's

        def attempt(unit: Unit) -> CompiledExpression:
            macros = unit.host_macros if side is Side.HOST else unit.device_macros
            tokens = self._preprocessor(macros, place_of(function, scope)).expand(file)
            code = TokenBuffer(join_names(tokens, self._instances | registers), end_of(file))
            if asked := _BEYOND_DEBUG_INFORMATION.search(" ".join(code.texts)):
                raise omitted(asked[0])
            names, homes = self._scopes.frame(
                context or unit.names, _short_name(function), scope, set(code.texts)
            )
            expr = read_whole(Reader(code, 0, names), self._linker, self._scopes.types, side, bindings)
            return lower(self._linker, expr, side, homes)

        units = self._module.units
        return first_accepted([unit for unit in units if unit.names is root] or units, attempt, file)

    def _preprocessor(self, macros: Macros, at: Span | None) -> Preprocessor:
        key = (macros, macros.count_at(at))
        if key not in self._preprocessors:
            # That folder has no predefined macros. The module lists them with the rest.
            self._preprocessors[key] = Preprocessor([], macros.after(key[1]), [], system_dir=INCLUDE)
        return self._preprocessors[key]


def _short_name(function: Function | None) -> str:
    """Returns what `__func__` is in a function."""
    name, removed = function.name if function else "", 1
    while removed:
        name, removed = re.subn(r"<[^<>]*>", "", name)
    return name.rpartition("::")[2]


def _all_contexts(module: Module) -> Iterator[Context]:
    found = [*(unit.names for unit in module.units), *module.classes.values()]
    seen = set(found)
    for context in found:
        yield context
        inner = {each for listed in context.members.values() for each in listed if isinstance(each, Context)}
        found += inner - seen
        seen |= inner
