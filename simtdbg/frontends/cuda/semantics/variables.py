"""Variables: their declarations, storage, initialisers and uses."""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    classes,
    constants,
    conversions,
    declarators,
    deduction,
    expressions,
    initialization,
    lookup,
    packs,
    special_members,
    specifier_lists,
    tree,
)
from simtdbg.frontends.cuda.semantics.entities import Variable
from simtdbg.frontends.cuda.semantics.problems import NotConstant
from simtdbg.frontends.cuda.semantics.scopes import Bookmark, Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.types import (
    SIZE,
    Applied,
    Argument,
    Array,
    Reference,
    Type,
    has_variable_length,
    is_scalar,
)
from simtdbg.frontends.cuda.syntax.outline import skip_element
from simtdbg.frontends.cuda.tokens import is_c
from simtdbg.ir.values import Space

_SPACES = {
    "__shared__": Space.SHARED,
    "__constant__": Space.CONSTANT,
    "__managed__": Space.MANAGED,
    "__device__": Space.GLOBAL,
}
_INITIALIZERS = ("=", "(", "{")


def refer(variable: Variable, span: Span, scope: Scope | None = None) -> tree.Expr:
    if scope and scope.frame and (captured := scope.frame.captured.get(variable)):
        return conversions.respan(captured, span)
    type = variable.type
    if type.dependent:
        raise CompileError(f"'{variable.name}' is used before its type is deduced", span)
    if isinstance(type, Reference) or has_variable_length(type):
        held = tree.VariableRef(type.referent.pointer, span, variable, category=tree.LVALUE)
        expr = conversions.dereference(conversions.rvalue(held), span)
    else:
        expr = tree.VariableRef(type, span, variable, category=tree.LVALUE)
    expr.declared = variable.declared or type
    return expr


def set_storage(variable: Variable, specifiers: specifier_lists.Specifiers) -> None:
    words, home = specifiers.words, variable.scope.home
    variable.space = next((space for word, space in _SPACES.items() if word in words), None)
    lasting = words & {"static", "extern", "thread_local"}
    variable.static = bool(lasting or variable.space or home.kind is not ScopeKind.BLOCK)
    variable.alignment = specifiers.alignment
    variable.constexpr = "constexpr" in words
    constant = variable.type.const and not words & {"extern", "inline"} and not is_c(variable.span)
    variable.internal = home.internal or (
        home.kind is ScopeKind.NAMESPACE and ("static" in words or constant)
    )


def read_declaration(r: Reader, declarator: declarators.Declarator) -> list[tree.Statement]:
    words, home, frame = declarator.specifiers.words, r.scope.home, r.scope.frame
    type = declarator.type.qualified(const="constexpr" in words)
    variable = Variable(declarator.text, declarator.span, type, r.scope)
    set_storage(variable, declarator.specifiers)
    _check_space(variable, words)
    if variable.static and has_variable_length(type):
        hint = "; for a size chosen at launch, use 'extern __shared__'" * (variable.space is Space.SHARED)
        raise CompileError(f"the length of '{variable.name}' must be a constant{hint}", declarator.span)
    given = r.peek() in _INITIALIZERS
    outside = bool(declarator.name and declarator.name.qualifier)
    in_class = home.kind is ScopeKind.CLASS and not outside
    variable.defined = given or not ("extern" in words or (in_class and "inline" not in words))
    if is_c(variable.span) and variable.static and isinstance(type, Array) and type.length is None:
        variable.defined = given  # tentative: a later declaration has the length
    if variable.space is Space.SHARED and given:
        raise CompileError("a __shared__ variable cannot have an initialiser", r.span)
    variable = _enter(variable, declarator.at, outside)
    if variable.scope.home.kind is ScopeKind.BLOCK and frame:
        before = frame.take_prelude()
        if variable.defined:
            variable.initializer = _read_initializer(r, variable)
        return [
            *before,
            *frame.take_prelude(),
            declare(variable, r.code.span(declarator.at, r.at) if given else None),
        ]
    if variable.defined and (given or "extern" not in words):
        _define_global(r, variable, outside)
    return []


def _check_space(variable: Variable, words: set[str]) -> None:
    if "__global__" in words:
        raise CompileError("only a function can be __global__", variable.span)
    frame = variable.frame
    if frame and variable.space not in (None, Space.SHARED) and "extern" not in words:
        if "static" not in words or not frame.function.words & {"__global__", "__device__", "lambda"}:
            word = next(word for word in _SPACES if word in words)
            raise CompileError(f"a {word} variable belongs outside functions", variable.span)


def _enter(variable: Variable, at: int, outside: bool) -> Variable:
    """The variable itself, or the earlier declaration that it completes."""
    home = variable.scope.home
    earlier = home.own(variable.name) if home.kind is not ScopeKind.BLOCK else None
    if not isinstance(earlier, Variable):
        if outside:
            raise CompileError(f"'{home.prefix}{variable.name}' was never declared", variable.span)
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
    """Its initialiser is read when it is needed, unless the type depends on it."""
    program, given = r.scope.program, r.peek() in _INITIALIZERS
    if (outside or is_c(variable.span)) and not given and (variable.read_initializer or variable.initializer):
        return  # the definition of a constant that has its value in its class, or a tentative one of C's
    end = skip_element(r.code, r.at) if given else r.at
    if _needs_initializer_for_type(variable) or r.texts[end] not in (",", ";"):
        variable.initializer = _read_initializer(r, variable)
    else:
        variable.read_initializer = partial(_read_later, r.bookmark(), variable)
        r.at = end
    if not r.scope.library:
        if not variable.internal:
            first = program.variables.setdefault(variable.full_name, variable)
            if given and is_c(first.span):  # as with -fcommon, the file that has a value wins
                program.variables[variable.full_name] = variable
        is_constant_member = r.scope.home.record and not outside and variable.type.const
        if not r.scope.templated and not is_constant_member:
            program.globals[variable] = None


def _read_later(start: Bookmark, variable: Variable) -> tree.Expr | None:
    r = start.open() if start.scope.home.record else start.open_as_written()
    with r.scope.program.instantiating(variable.name, variable.span):
        value = _read_initializer(r, variable)
    if r.peek() not in (",", ";"):
        raise r.expected("';'")
    return value


def read_instance(r: Reader, arguments: tuple[Argument, ...]) -> Variable:
    """Of a variable template."""
    declarator = declarators.read_declarator(r, specifier_lists.read_base_type(r))
    type = declarator.type.qualified(const="constexpr" in declarator.specifiers.words)
    variable = Variable(declarator.text, declarator.span, type, r.scope)
    set_storage(variable, declarator.specifiers)
    variable.arguments = arguments
    _define_global(r, variable, outside=False)
    return variable


def _read_initializer(r: Reader, variable: Variable) -> tree.Expr | None:
    type, span = variable.type, variable.span
    if isinstance(type, Applied) and r.peek() in (*_INITIALIZERS, ";"):
        type = variable.type = deduction.deduce_class(type, r.fork(r.at))
    if r.peek() not in _INITIALIZERS:
        if type.dependent or (type.const and is_scalar(type) and not variable.space and not is_c(span)):
            raise CompileError(f"'{variable.name}' needs an initialiser", span)
        if not (isinstance(type, Array) and has_variable_length(type)):
            classes.require_complete(type, span)
        initialization.require_concrete(type, span)
        return None if variable.space is Space.SHARED else initialization.by_default(type, span)
    if type.dependent:
        return initialize(variable, read_single_value(r))
    classes.require_complete(type.element if isinstance(type, Array) else type, span)
    initialization.require_concrete(type, span)
    return _settle(variable, expressions.read_initializer(r, type))


def read_single_value(r: Reader) -> tree.Expr:
    if r.accept("="):
        return expressions.read_initializer_clause(r)
    span, closer = r.span, ")" if r.take() == "(" else "}"
    values = packs.read_list(r, closer, expressions.read_initializer_clause)
    if len(values) != 1:
        raise CompileError("'auto' needs exactly one value", span)
    return values[0]


def initialize(variable: Variable, value: tree.Expr) -> tree.Expr:
    """Deduces the variable's type if it has to, and gives its initialiser."""
    if variable.type.dependent:
        variable.type = deduction.deduce_auto(variable.type, value, variable.scope)
        classes.require_complete(variable.type, variable.span)
    return _settle(variable, initialization.copy(variable.type, value))


def _settle(variable: Variable, value: tree.Expr) -> tree.Expr:
    type = variable.type
    if isinstance(type, Array) and type.length is None:
        variable.type = value.type.qualified_as(type)
    _extend_temporaries(value, isinstance(type, Reference))
    if is_scalar(type) and type.scalar and type.const and (variable.constexpr or variable.static):
        try:
            return constants.evaluated(value, variable.scope)
        except NotConstant:
            if variable.constexpr and not variable.scope.library:
                raise
    return value


def _extend_temporaries(value: tree.Expr, is_reference: bool) -> None:
    """Those that a reference is bound to, or an aggregate's reference, or an `initializer_list`."""
    for part in value.parts if isinstance(value, tree.Aggregate) else []:
        _extend_temporaries(part.value, is_reference=True)
    if is_reference and isinstance(value, tree.AddressOf):
        _extend_whole(value.operand)


def _extend_whole(part: tree.Expr) -> None:
    if isinstance(part, tree.Temporary):
        part.extended = True
        _extend_temporaries(part.operand, False)
    elif isinstance(part, tree.Member | tree.Let):
        _extend_whole(part.object if isinstance(part, tree.Member) else part.body)
    elif isinstance(part, tree.Deref) and isinstance(part.operand, tree.Offset):
        array = part.operand.pointer
        if isinstance(array, tree.AddressOf) and isinstance(array.operand.type, Array):
            _extend_whole(array.operand)


def declare(variable: Variable, span: Span | None) -> tree.Statement:
    """The statement that begins a block's variable's life."""
    if not variable.static and not isinstance(variable.type, Reference):
        variable.cleanup = special_members.destroy(refer(variable, variable.span))
        if variable.frame:
            variable.frame.alive.append(variable)
    runs_code = variable.initializer is not None and not variable.static
    return tree.Declare((span or variable.span) if runs_code else None, variable)


def make(
    scope: Scope, name: str, type: Type, value: tree.Expr, at: int, span: Span
) -> tuple[Variable, tree.Statement]:
    """A local variable that is initialised as if by `= value`. One without a name is hidden."""
    variable = Variable(name, span, type, scope)
    variable.initializer = initialize(variable, value)
    lookup.declare(scope, variable, at)
    statement = declare(variable, None)
    statement.span = None
    return variable, statement


def hold_length(length: tree.Expr, scope: Scope) -> Variable:
    """Keeps the length of a variable-length array."""
    assert scope.frame
    variable, statement = make(scope, "", SIZE, length, 0, length.span)
    scope.frame.prelude.append(statement)
    return variable
