"""GCC's type-trait built-ins."""

from collections.abc import Callable

from simtdbg.frontends.cuda.semantics import (
    calls,
    conversions,
    exceptions,
    initialization,
    operators,
    overloads,
    problems,
    special_members,
    tree,
)
from simtdbg.frontends.cuda.semantics.entities import NOWHERE, Record
from simtdbg.frontends.cuda.semantics.scopes import Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.types import (
    BOOL,
    VOID,
    Array,
    Class,
    Enum,
    FunctionType,
    Number,
    Pointer,
    Reference,
    Type,
)


def _declval(type: Type) -> tree.Expr:
    return calls.value_of_type(type.reference(rvalue=True), NOWHERE)


def _is_valid(check: Callable[[], object]) -> bool:
    try:
        check()
    except problems.ILL_FORMED:
        return False
    return True


def reaches_hidden_base(source: Type, target: Type) -> bool:
    """Whether converting the one to the other would go through a base that is not public."""
    source, target = source.referent, target.referent
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        source, target = source.target, target.target
    if not (
        isinstance(source, Class) and isinstance(target, Class) and conversions.base_distance(source, target)
    ):
        return False
    return all(base is not target.record for base, _ in source.record.ancestors(public_only=True))


def hides_constructor(type: Type, arguments: list[tree.Expr]) -> bool:
    if not (isinstance(type, Class) and type.record.completed().hidden_tokens):
        return False
    matches = overloads.best(overloads.viable(special_members.constructors(type.record), arguments))
    return any(match.function.is_hidden for match in matches)


def is_outsider(scope: Scope, type: Type) -> bool:
    """Whether this is a template's signature, where SFINAE must not see what the class hides."""
    if scope.frame or not scope.trying or not isinstance(type, Class):
        return False
    record, inside = type.record.completed(), scope.enclosing(ScopeKind.CLASS)
    while inside and inside.record and inside.parent:
        if inside.record.offset_of(record) is not None or inside.record.name in record.friend_words:
            return False
        inside = inside.parent.enclosing(ScopeKind.CLASS)
    return scope.trying not in record.friend_words


def hides_member(scope: Scope, record: Record, name: str) -> bool:
    owner = next((one for one, _ in record.ancestors() if one.scope and one.scope.own(name)), None)
    return bool(
        owner
        and name in owner.hidden_names
        and is_outsider(scope, owner.type)
        and is_outsider(scope, record.type)
    )


def narrows(value: tree.Expr, type: Type) -> bool:
    """Whether braces forbid this conversion. A constant counts as fitting."""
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
    if reaches_hidden_base(source, target):
        return False
    value = _declval(source)
    return bool(conversions.rank(value, target)) and _is_valid(lambda: initialization.copy(target, value))


def _is_constructible(scope: Scope, type: Type, *sources: Type) -> bool:
    if type.plain is VOID or any(source.plain is VOID for source in sources) or _is_abstract(scope, type):
        return False
    values = [*map(_declval, sources)]
    if hides_constructor(type, values) or (len(sources) == 1 and reaches_hidden_base(sources[0], type)):
        return False
    return _is_valid(lambda: initialization.direct(type, values, NOWHERE))


def _is_nothrow_constructible(scope: Scope, type: Type, *sources: Type) -> bool:
    if not _is_constructible(scope, type, *sources):
        return False
    made = initialization.direct(type, [*map(_declval, sources)], NOWHERE)
    return not any(map(exceptions.may_throw, exceptions.callees(made)))


def _is_abstract(_: Scope, type: Type) -> bool:
    return not _is_valid(lambda: initialization.require_concrete(type, NOWHERE))


def _is_trivially_copyable(_: Scope, type: Type) -> bool:
    plain = special_members.travels_as_bits(type) and special_members.assigns_as_bits(type)
    return plain and special_members.copies_as_bits(type) and not isinstance(type, Reference)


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
        isinstance(base, Class) and conversions.base_distance(derived, base) is not None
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
