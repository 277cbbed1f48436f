"""Declares variables: their storage, their memory space, their linkage and their initialisers."""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.classes import completion
from simtdbg.frontends.cuda.semantics.conversions import initialization, lifetimes
from simtdbg.frontends.cuda.semantics.expressions import class_deduction, initializers
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import (
    Argument,
    Array,
    TemplateId,
    has_variable_length,
    is_scalar,
)
from simtdbg.frontends.cuda.semantics.types import declarators, specifier_lists
from simtdbg.frontends.cuda.syntax.declaration_skeleton import skip_element
from simtdbg.frontends.cuda.tokens import is_c
from simtdbg.ir.values import Space

_SPACES = {
    "__shared__": Space.SHARED,
    "__constant__": Space.CONSTANT,
    "__managed__": Space.MANAGED,
    "__device__": Space.GLOBAL,
}
_MAY_RUN_ON_DEVICE = frozenset({"__global__", "__device__", "lambda"})
_INITIALIZERS = ("=", "(", "{")


def set_storage(variable: Variable, specifiers: specifier_lists.Specifiers) -> None:
    words, context = specifiers.words, variable.scope.declaration_context
    variable.space = next((space for word, space in _SPACES.items() if word in words), None)
    lasting = words & {"static", "extern", "thread_local"}
    variable.static = bool(lasting or variable.space or context.kind is not ScopeKind.BLOCK)
    variable.thread_local = "thread_local" in words and not variable.space
    variable.alignment = specifiers.alignment
    variable.constexpr = "constexpr" in words
    constant = variable.type.const and not words & {"extern", "inline"} and not is_c(variable.span)
    variable.internal = context.internal or (
        context.kind is ScopeKind.NAMESPACE and ("static" in words or constant)
    )


def read_declaration(r: Reader, declarator: declarators.Declarator) -> list[tree.Statement]:
    words, context, frame = declarator.specifiers.words, r.scope.declaration_context, r.scope.frame
    type = declarator.type.qualified(const="constexpr" in words)
    variable = Variable(declarator.text, declarator.span, type, r.scope)
    set_storage(variable, declarator.specifiers)
    _check_space(variable, words)
    if variable.static and has_variable_length(type):
        hint = (
            "; for a size chosen at launch, use 'extern __shared__'" if variable.space is Space.SHARED else ""
        )
        raise CompileError(f"the length of '{variable.name}' must be a constant{hint}", declarator.span)
    given = r.peek() in _INITIALIZERS
    outside = bool(declarator.name and declarator.name.qualifier)
    in_class = context.kind is ScopeKind.CLASS and not outside
    variable.defined = given or not ("extern" in words or (in_class and "inline" not in words))
    if is_c(variable.span) and variable.static and isinstance(type, Array) and type.length is None:
        variable.defined = given  # tentative: a later declaration has the length
    if variable.space is Space.SHARED and given:
        raise CompileError("a __shared__ variable cannot have an initialiser", r.span)
    if variable.space is Space.SHARED and "extern" in words:
        r.scope.program.dynamic_shared.append(variable)
    variable = _enter(variable, declarator.at, outside)
    if variable.scope.declaration_context.kind is ScopeKind.BLOCK and frame:
        before = frame.take_prelude()
        if variable.defined:
            variable.initializer = _read_initializer(r, variable)
        return [
            *before,
            *frame.take_prelude(),
            lifetimes.declare(variable, r.code.span(declarator.at, r.at) if given else None),
        ]
    if variable.defined and (given or "extern" not in words):
        _define_global(r, variable, outside)
    return []


def _check_space(variable: Variable, words: set[str]) -> None:
    if variable.space and variable.scope.declaration_context.record:
        raise CompileError("a static data member cannot have a memory space of its own", variable.span)
    frame = variable.frame
    if frame and variable.space is Space.SHARED and not frame.function.words & _MAY_RUN_ON_DEVICE:
        raise CompileError(f"the __shared__ variable '{variable.name}' belongs in device code", variable.span)
    if variable.space is Space.SHARED and "constexpr" in words:
        raise CompileError("a __shared__ variable cannot be constexpr", variable.span)
    if frame and variable.space not in (None, Space.SHARED) and "extern" not in words:
        if "static" not in words or not frame.function.words & _MAY_RUN_ON_DEVICE:
            word = next(word for word in _SPACES if word in words)
            raise CompileError(f"a {word} variable belongs outside functions", variable.span)


def _enter(variable: Variable, at: int, outside: bool) -> Variable:
    """Declares a variable and returns it, or returns the earlier declaration that it completes."""
    context = variable.scope.declaration_context
    earlier = context.own(variable.name) if context.kind is not ScopeKind.BLOCK else None
    if not isinstance(earlier, Variable):
        if outside:
            raise CompileError(f"'{context.prefix}{variable.name}' was never declared", variable.span)
        lookup.declare(variable.scope, variable, at)
        return variable
    if earlier.defined and variable.defined and not outside and not is_c(variable.span):
        raise lookup.redefinition(variable, earlier)
    if not (isinstance(variable.type, Array) and isinstance(earlier.type, Array)):
        if variable.type.plain is not earlier.type.plain:
            notes = [(f"it was a '{earlier.type}' here", earlier.span)]
            raise CompileError(f"'{variable.name}' is declared again with another type", variable.span, notes)
    elif variable.type.length is not None:
        earlier.type = variable.type
    earlier.defined |= variable.defined
    earlier.space = earlier.space or variable.space
    return earlier


def _needs_initializer_for_type(variable: Variable) -> bool:
    return variable.type.dependent or (isinstance(variable.type, Array) and variable.type.length is None)


def _define_global(r: Reader, variable: Variable, outside: bool) -> None:
    """Defines a global. Its initialiser is read on first use, unless the type depends on it."""
    program, given = r.scope.program, r.peek() in _INITIALIZERS
    if (outside or is_c(variable.span)) and not given and (variable.read_initializer or variable.initializer):
        return  # it defines a constant that was initialised in its class, or is a tentative definition in C
    end = skip_element(r.code, r.at) if given else r.at
    if _needs_initializer_for_type(variable) or r.texts[end] not in (",", ";"):
        variable.initializer = _read_initializer(r, variable)
    else:
        variable.read_initializer = partial(_read_later, r.save_position(), variable)
        r.at = end
    if not r.scope.library:
        if not variable.internal:
            program.variables.setdefault(variable.full_name, variable)
            variable.has_value |= given
        is_constant_member = r.scope.declaration_context.record and not outside and variable.type.const
        if not r.scope.templated and not is_constant_member:
            program.globals[variable] = None
        if not r.scope.templated:
            program.definitions.append(variable)


def _read_later(start: SavedPosition, variable: Variable) -> tree.Expr | None:
    r = start.open() if start.scope.declaration_context.record else start.open_as_written()
    with r.scope.program.instantiating(variable.name, variable.span):
        value = _read_initializer(r, variable)
    if r.peek() not in (",", ";"):
        raise r.expected("';'")
    return value


def read_instance(r: Reader, arguments: tuple[Argument, ...]) -> Variable:
    """Reads one instance of a variable template."""
    declarator = declarators.read_declarator(r, specifier_lists.read_base_type(r))
    type = declarator.type.qualified(const="constexpr" in declarator.specifiers.words)
    variable = Variable(declarator.text, declarator.span, type, r.scope)
    set_storage(variable, declarator.specifiers)
    variable.arguments = arguments
    _define_global(r, variable, outside=False)
    return variable


def _read_initializer(r: Reader, variable: Variable) -> tree.Expr | None:
    type, span = variable.type, variable.span
    if isinstance(type, TemplateId) and r.peek() in (*_INITIALIZERS, ";"):
        type = variable.type = class_deduction.deduce_class(type, r.fork(r.at))
    if r.peek() not in _INITIALIZERS:
        if type.dependent or (type.const and is_scalar(type) and not variable.space and not is_c(span)):
            raise CompileError(f"'{variable.name}' needs an initialiser", span)
        if not (isinstance(type, Array) and has_variable_length(type)):
            completion.require_complete(type, span)
        initialization.require_concrete(type, span)
        return None if variable.space is Space.SHARED else initialization.default_initialize(type, span)
    if type.dependent:
        return lifetimes.initialize(variable, initializers.read_single_value(r))
    completion.require_complete(type.element if isinstance(type, Array) else type, span)
    initialization.require_concrete(type, span)
    return lifetimes.finish_initializer(variable, initializers.read_initializer(r, type))
