"""Evaluates GCC's type-trait built-ins, such as `__is_class`, on which <type_traits> is built."""

from collections.abc import Callable

from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.conversions import conversions, initialization, invocation, overloads
from simtdbg.frontends.cuda.semantics.expressions import exceptions, operators
from simtdbg.frontends.cuda.semantics.lookup import access
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import NOWHERE
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    BOOL,
    VOID,
    Array,
    Class,
    Enum,
    FunctionType,
    Number,
    Reference,
    Type,
    base_distance,
)


def _declval(type: Type) -> tree.Expr:
    return invocation.value_of_type(type.reference(rvalue=True), NOWHERE)


def _is_valid(check: Callable[[], object]) -> bool:
    try:
        check()
    except diagnostics.ILL_FORMED:
        return False
    return True


def hides_constructor(type: Type, arguments: list[tree.Expr]) -> bool:
    if not (isinstance(type, Class) and type.record.completed().non_public_tokens):
        return False
    matches = overloads.best(overloads.viable(special_members.constructors(type.record), arguments))
    return any(match.function.is_non_public for match in matches)


def narrows(value: tree.Expr, type: Type) -> bool:
    """Tells whether this is a narrowing conversion, which braces forbid. A constant is assumed to fit."""
    source = value.type
    if not (isinstance(source, Number) and isinstance(type, Number)) or source.plain is type.plain:
        return False
    if source.is_float > type.is_float or isinstance(conversions.rvalue(value), tree.Const):
        return source.is_float > type.is_float
    if source.is_float != type.is_float or source.is_signed > type.is_signed or type.plain is BOOL:
        return True
    return source.plain is not BOOL and type.size < source.size + (source.is_signed < type.is_signed)


def _is_convertible(_: Scope, source: Type, target: Type) -> bool:
    if VOID in (source.plain, target.plain) or isinstance(target, Array | FunctionType):
        return source.plain is target.plain is VOID
    if access.crosses_non_public_base(source, target):
        return False
    value = _declval(source)
    return bool(conversions.rank(value, target)) and _is_valid(lambda: initialization.copy(target, value))


def _is_constructible(scope: Scope, type: Type, *sources: Type) -> bool:
    if type.plain is VOID or any(source.plain is VOID for source in sources) or _is_abstract(scope, type):
        return False
    values = [*map(_declval, sources)]
    if hides_constructor(type, values) or (
        len(sources) == 1 and access.crosses_non_public_base(sources[0], type)
    ):
        return False
    return _is_valid(lambda: initialization.direct(type, values, NOWHERE))


def _is_nothrow_constructible(scope: Scope, type: Type, *sources: Type) -> bool:
    if not _is_constructible(scope, type, *sources):
        return False
    made = initialization.direct(type, [*map(_declval, sources)], NOWHERE)
    return not any(map(exceptions.may_throw, tree.callees(made)))


def _is_abstract(_: Scope, type: Type) -> bool:
    return not _is_valid(lambda: initialization.require_concrete(type, NOWHERE))


def _is_trivially_copyable(_: Scope, type: Type) -> bool:
    plain = special_members.is_trivial_for_calls(type) and special_members.has_trivial_assignment(type)
    return plain and special_members.has_trivial_copy(type) and not isinstance(type, Reference)


def _is_trivial(scope: Scope, type: Type) -> bool:
    return _is_trivially_copyable(scope, type) and special_members.needs_no_constructor(type)


TRAITS: dict[str, Callable[..., bool]] = {
    "__is_same": lambda _, left, right: left is right,
    "__is_class": lambda _, type: isinstance(type, Class) and not type.record.union,
    "__is_union": lambda _, type: isinstance(type, Class) and type.record.union,
    "__is_enum": lambda _, type: isinstance(type, Enum),
    "__is_empty": lambda _, type: isinstance(type, Class) and not type.record.completed().data_size,
    "__is_polymorphic": lambda _, type: isinstance(type, Class) and bool(type.record.completed().tables),
    "__is_abstract": _is_abstract,
    "__is_aggregate": lambda _, type: special_members.is_aggregate(type),
    "__is_base_of": lambda _, base, derived: (
        isinstance(base, Class) and base_distance(derived, base) is not None
    ),
    "__is_convertible": _is_convertible,
    "__is_constructible": _is_constructible,
    "__is_nothrow_constructible": _is_nothrow_constructible,
    "__is_assignable": lambda scope, target, source: _is_valid(
        lambda: operators.assign("=", _declval(target), _declval(source), NOWHERE, scope)
    ),
    "__is_trivially_copyable": _is_trivially_copyable,
    "__is_trivial": _is_trivial,
    "__is_pod": _is_trivial,
    "__has_trivial_destructor": lambda _, type: special_members.needs_no_destructor(type),
}
