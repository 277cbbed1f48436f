"""The constructors, assignments and destructors that a class gets unasked, and when they are trivial."""

from __future__ import annotations

from collections.abc import Callable

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    calls,
    conversions,
    folding,
    functions,
    initialization,
    lookup,
    problems,
    tree,
)
from simtdbg.frontends.cuda.semantics.entities import Function, FunctionTemplate, Overloads, Record
from simtdbg.frontends.cuda.semantics.types import (
    VOID,
    Array,
    Class,
    Pointer,
    Reference,
    Type,
    function_type,
    innermost,
)
from simtdbg.frontends.cuda.syntax.outline import CONSTRUCTOR, DESTRUCTOR

ASSIGNMENT = "operator="


def own_functions(record: Record, name: str) -> list[Function | FunctionTemplate]:
    return lookup.own_functions(record.completed().scope, name)


def is_defaulted(function: Function) -> bool:
    """On its first declaration, so that it may be trivial."""
    return "defaulted" in function.words and "provided" not in function.words


def _written(record: Record, name: str) -> list[Function]:
    return [
        one
        for one in own_functions(record, name)
        if isinstance(one, Function) and "implicit" not in one.words
    ]


def is_copier(function: Function) -> bool:
    """A copy or move constructor or assignment."""
    parameters = function.type.parameters
    return bool(
        function.record
        and not function.template
        and function.name in (CONSTRUCTOR, ASSIGNMENT)
        and parameters
        and parameters[0].referent.plain is function.record.type
        and all(function.defaults[1:])
    )


def is_mover(function: Function) -> bool:
    return (
        is_copier(function) and isinstance(first := function.type.parameters[0], Reference) and first.rvalue
    )


def _copies_constants(type: Type, name: str) -> bool:
    """False where a user wrote `T(T &)` alone, which those who hold a T then inherit."""

    def holds(record: Record) -> bool:
        written = [] if record.outer.library else _written(record, name)
        taken = [one.type.parameters[0] for one in written if is_copier(one) and not is_mover(one)]
        return not taken or any(not isinstance(one, Reference) or one.target.const for one in taken)

    return _fact(type, f"constant {name}", holds)


def _once(record: Record, key: str) -> bool:
    first = key not in record.facts and record.completed().complete
    if first:
        record.facts[key] = True
    return first


def _add(record: Record, name: str, result: Type, *parameters: Type) -> None:
    assert record.scope
    function = Function(name, record.span, function_type(result, parameters), record.scope)
    function.record, function.words = record, {"implicit", "defaulted", "constexpr"}
    overloads = record.scope.names.setdefault(name, Overloads(name, record.span, []))
    assert isinstance(overloads, Overloads)
    overloads.functions.append(function)


def _add_copiers(record: Record, name: str, result: Type) -> None:
    copiers = [one for kind in (CONSTRUCTOR, ASSIGNMENT) for one in _written(record, kind) if is_copier(one)]
    if not any(is_mover(one) or one.name == name for one in copiers):
        _add(record, name, result, record.type.qualified(_copies_constants(record.type, name)).reference())
    if not copiers and not _written(record, DESTRUCTOR):
        _add(record, name, result, record.type.reference(rvalue=True))


def constructors(record: Record) -> list[Function | FunctionTemplate]:
    if _once(record, CONSTRUCTOR):
        if not own_functions(record, CONSTRUCTOR):
            _add(record, CONSTRUCTOR, VOID)
        _add_copiers(record, CONSTRUCTOR, VOID)
    found = own_functions(record, CONSTRUCTOR)
    for base in record.bases if record.inherits_constructors else []:
        inherited = constructors(base.record)
        found = found + [one for one in inherited if not (isinstance(one, Function) and is_copier(one))]
    return found


def declare_assignments(record: Record) -> None:
    if _once(record, ASSIGNMENT):
        _add_copiers(record, ASSIGNMENT, record.type.reference())


def declare_destructor(record: Record) -> Function:
    if not own_functions(record, DESTRUCTOR):
        _add(record, DESTRUCTOR, VOID)
    function = own_functions(record, DESTRUCTOR)[0]
    assert isinstance(function, Function)
    return function


def _fact(type: Type, key: str, holds_itself: Callable[[Record], bool]) -> bool:
    """Whether something holds of a class and, all the way down, of its bases and fields."""
    type = innermost(type)
    if not isinstance(type, Class):
        return True
    record = type.record.completed()
    known = record.facts.get(key)
    if known is None:
        parts = [base.record.type for base in record.bases] + [field.type for field in record.fields]
        known = holds_itself(record) and all(_fact(part, key, holds_itself) for part in parts)
        if record.complete:
            record.facts[key] = known
    return known


def _all_defaulted(listed: list[Function]) -> bool:
    return all(map(is_defaulted, listed))


def _copies(record: Record, name: str) -> bool:
    return not record.tables and _all_defaulted([one for one in _written(record, name) if is_copier(one)])


def copies_as_bits(type: Type) -> bool:
    return _fact(type, "copies", lambda record: _copies(record, CONSTRUCTOR))


def assigns_as_bits(type: Type) -> bool:
    return _fact(type, "assigns", lambda record: _copies(record, ASSIGNMENT))


def needs_no_destructor(type: Type) -> bool:
    return _fact(type, "ends", lambda record: _all_defaulted(_written(record, DESTRUCTOR)))


def needs_no_constructor(type: Type) -> bool:
    """Whether default initialisation does nothing."""

    def holds(record: Record) -> bool:
        declared = own_functions(record, CONSTRUCTOR)
        written = [one for one in declared if not isinstance(one, Function) or "implicit" not in one.words]
        plain = any(
            isinstance(one, Function) and not one.type.parameters and is_defaulted(one) for one in written
        )
        return (
            (plain or not written) and not record.tables and not any(field.default for field in record.fields)
        )

    return _fact(type, "starts", holds)


def travels_as_bits(type: Type) -> bool:
    """Whether an argument or a result may be moved without its class knowing."""
    return not isinstance(type, Class) or (copies_as_bits(type) and needs_no_destructor(type))


def is_aggregate(type: Type) -> bool:
    if not isinstance(type, Class):
        return isinstance(type, Array)
    record = type.record.completed()
    declared = own_functions(record, CONSTRUCTOR)
    provided = any(
        not isinstance(one, Function) or not (is_defaulted(one) or "deleted" in one.words) for one in declared
    )
    hidden = record.has_hidden_fields or record.inherits_constructors or record.is_closure
    return not (provided or hidden or record.tables)


def cannot_be_defaulted(function: Function) -> bool:
    if "defaulted" not in function.words or function.name == DESTRUCTOR or function.being_read:
        return False
    try:
        functions.body_of(function)
    except problems.ILL_FORMED:
        return True
    return False


def as_bitwise(
    function: Function, object: tree.Expr | None, arguments: list[tree.Expr], span: Span
) -> tree.Expr | None:
    """What a call of a trivial special member comes to."""
    record = function.record
    if record is None or not is_defaulted(function):
        return None
    type = record.type
    if function.name == CONSTRUCTOR and not arguments:
        return tree.Aggregate(type, span, []) if needs_no_constructor(type) else None
    if function.name == CONSTRUCTOR and copies_as_bits(type):
        return _bits_of(arguments[0], function.type.parameters[0])
    if function.name == ASSIGNMENT and object and assigns_as_bits(type) and not _has_constants(record):
        value = _bits_of(arguments[0], function.type.parameters[0])
        return tree.Assign(type, span, conversions.to_base(object, record), value, category=tree.LVALUE)
    return None


def _has_constants(record: Record) -> bool:
    return any(field.type.const or isinstance(field.type, Reference) for field in record.fields)


def _bits_of(argument: tree.Expr, parameter: Type) -> tree.Expr:
    type = parameter.referent.plain
    if argument.type.plain is type and argument.category is tree.PRVALUE and needs_no_destructor(type):
        return argument
    source = initialization.bind(parameter, argument)
    return tree.Read(type, argument.span, source)


def destroy(object: tree.Expr, dispatch: bool = False) -> tree.Expr | None:
    """What ends a glvalue's life, if anything need be done."""
    type = object.type
    virtual = dispatch and isinstance(type, Class) and type.record.completed().tables
    if needs_no_destructor(type) and not virtual:
        return None
    if isinstance(type, Array):
        first = conversions.rvalue(object)
        return destroy_each(first, initialization.length_of(type, object.span))
    assert isinstance(type, Class)
    plain = conversions.as_category(object, tree.LVALUE, type.plain)
    return calls.call_function(declare_destructor(type.record), plain, [], object.span, dispatch)


def destroy_each(first: tree.Expr, count: tree.Expr) -> tree.Expr:
    """From the last element to the first."""
    span = first.span
    assert isinstance(first.type, Pointer)
    if needs_no_destructor(first.type.target):
        return folding.nothing(span)

    def one(index: tree.Expr) -> tree.Expr:
        last = folding.operate("sub", count.type, [count, folding.size(1, span)], span)
        position = folding.operate("sub", count.type, [last, index], span)
        return destroy(initialization.element_at(first, position)) or folding.nothing(span)

    return initialization.repeat(count, one)
