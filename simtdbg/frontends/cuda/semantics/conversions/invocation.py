"""Builds the call of a function that has already been chosen: its arguments, `this` and virtual dispatch.

Conversions and initialisation call functions too, so this lies below `expressions/calls.py`, which chooses
one.
"""

from __future__ import annotations

from contextlib import nullcontext

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.conversions import (
    conversions,
    deduction,
    folding,
    initialization,
    overloads,
)
from simtdbg.frontends.cuda.semantics.lookup import linkage
from simtdbg.frontends.cuda.semantics.model import diagnostics, layout, tree
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.entities import (
    NOWHERE,
    Function,
    FunctionTemplate,
    Overloads,
    Record,
    own_functions,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    DOUBLE,
    FLOAT,
    LONG,
    LONG_DOUBLE,
    VOID,
    Class,
    FunctionType,
    Pointer,
    Reference,
    Type,
    function_type,
    is_arithmetic,
)
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, CONVERSION, DESTRUCTOR
from simtdbg.frontends.cuda.syntax.grammar import ASSIGNMENTS

# Before a virtual table's functions come the object's deleter, the offset to its start, and its type.
DELETER_SLOT, WHOLE_OBJECT_SLOT, TYPE_SLOT = -3, -2, -1

CALL = "operator()"


def cannot_be_defaulted(function: Function) -> bool:
    """Tells whether a defaulted function is deleted because its body would be ill-formed."""
    if "defaulted" not in function.words or function.name == DESTRUCTOR or function.being_read:
        return False
    try:
        function.scope.analyzer.body_of(function)
    except diagnostics.ILL_FORMED:
        return True
    return False


def trivial_call(
    function: Function, object: tree.Expr | None, arguments: list[tree.Expr], span: Span
) -> tree.Expr | None:
    """Returns the plain copy that replaces a call of a trivial special member, or None for other calls."""
    record = function.record
    if record is None or not special_members.is_defaulted(function):
        return None
    type = record.type
    if function.name == CONSTRUCTOR and not arguments:
        return tree.Aggregate(type, span, []) if special_members.needs_no_constructor(type) else None
    if function.name == CONSTRUCTOR and special_members.has_trivial_copy(type):
        return _bits_of(arguments[0], function.type.parameters[0])
    if (
        function.name == special_members.ASSIGNMENT
        and object
        and special_members.has_trivial_assignment(type)
        and not _has_constants(record)
    ):
        value = _bits_of(arguments[0], function.type.parameters[0])
        return tree.Assign(type, span, conversions.to_base(object, record), value, category=tree.LVALUE)
    return None


def _has_constants(record: Record) -> bool:
    return any(field.type.const or isinstance(field.type, Reference) for field in record.fields)


def _bits_of(argument: tree.Expr, parameter: Type) -> tree.Expr:
    type = parameter.referent.plain
    if (
        argument.type.plain is type
        and argument.category is tree.PRVALUE
        and special_members.needs_no_destructor(type)
    ):
        return argument
    source = initialization.bind(parameter, argument)
    return tree.Read(type, argument.span, source)


def result_type(function: Function) -> Type:
    """Returns a function's result type, reading its body if that must be deduced."""
    if deduction.has_auto(function.type.result):
        if function.being_read:
            raise CompileError(f"'{function.full_name}' is used before its type is deduced", function.span)
        function.scope.analyzer.body_of(function)
    return function.type.result


def result_of(function: Function, span: Span) -> tree.Expr:
    """Returns a dummy expression with the type and category of a call's result."""
    return value_of_type(result_type(function), span)


def value_of_type(type: Type, span: Span) -> tree.Expr:
    return tree.Slot(type.referent, span, category=category_of(type))


def category_of(type: Type) -> tree.Category:
    if not isinstance(type, Reference):
        return tree.PRVALUE
    return tree.XVALUE if type.rvalue and not isinstance(type.target, FunctionType) else tree.LVALUE


def refer(function: Function, span: Span) -> tree.Expr:
    """Returns an lvalue that names a function."""
    if "deleted" in function.words or cannot_be_defaulted(function):
        # A base from the library may lack a constructor that the real one has.
        bases = function.record.bases if function.record and "deleted" not in function.words else []
        raise diagnostics.mismatch(f"'{function}' is deleted", span, *(base.type for base, _ in bases))
    result_type(function)
    return tree.FunctionRef(function.type, span, function, category=tree.LVALUE)


def wrong_count(name: str, least: int, type: FunctionType, given: int) -> str:
    most = len(type.parameters)
    wanted = f"at least {least}" if type.variadic else str(most) if least == most else f"{least} to {most}"
    noun = "argument" if most == 1 else "arguments"
    return f"'{name}' takes {wanted} {noun}, not {given}"


def call_library(scope: Scope, name: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    """Builds a call of a global function of simtdbg's library."""
    found = scope.program.library.own(name)
    if not isinstance(found, Overloads):
        raise UnsupportedError(f"simtdbg's library lacks '{name}'", span)
    return call_function(overloads.resolve(name, found.functions, arguments, span), None, arguments, span)


def with_defaults(function: Function, arguments: list[tree.Expr], span: Span) -> list[tree.Expr]:
    """Returns a call's arguments with the default ones added."""
    missing = [default for default in function.defaults[len(arguments) :] if default]
    with function.scope.program.rereading(span) if missing else nullcontext():
        values = [
            function.scope.analyzer.read_expression(default.open(), ExpressionKind.INITIALIZER_CLAUSE)
            for default in missing
        ]
    return arguments + [conversions.respan(value, span) for value in values]


def _is_in_missing_library(function: Function) -> bool:
    """Tells whether a function is known only from the user's own copy of such a library's header."""
    program = function.scope.program
    return (
        not (function.definition or function.record or function.template or function.scope.library)
        and "C" in function.words
        and diagnostics.is_of_missing_library(program, function.name)
        and function.name not in program.unsupported
        and linkage.definition_of(program, function) is None
        and not any(map(program.others_have, linkage.link_names(function)))
    )


def call_function(
    function: Function,
    object: tree.Expr | None,
    arguments: list[tree.Expr],
    span: Span,
    dispatch: bool = True,
    in_order: bool = False,
) -> tree.Expr:
    """Builds a call. `dispatch` allows a virtual call, and `in_order` evaluates arguments left to right."""
    # A type trait is asking, and has no access to non-public members.
    if span is NOWHERE and function.is_non_public:
        raise CompileError(f"'{function}' is not public", span)
    if bitwise := trivial_call(function, object, arguments, span):
        return bitwise
    if function.constant_result:
        return function.constant_result
    if _is_in_missing_library(function):
        raise diagnostics.MissingName(f"simtdbg's library lacks '{function.name}'", span)
    pointer = conversions.address_of(refer(function, span))
    passed = pass_arguments(function.type, with_defaults(function, arguments, span))
    first = len(passed) if in_order else 0
    assigns = function.name.removeprefix("operator") in ASSIGNMENTS  # C++17 evaluates its right side first
    if function.record is None:
        result = make_call(pointer, function.type, passed, span, first)
        ignored = object and not isinstance(object, tree.Deref | tree.VariableRef)
        return folding.sequence(conversions.discarded(object), result) if object and ignored else result
    if function.name == CONSTRUCTOR:
        return tree.Call(function.record.type, span, pointer, function.type, passed, first, constructs=True)
    if object is None:
        raise CompileError(f"'{function.full_name}' needs an object", span)
    exact = isinstance(object, tree.VariableRef) or object.category is tree.PRVALUE
    this = conversions.address_of(conversions.to_base(object, function.record))
    slot, first = function.slot, 0 if assigns else first + 1
    if slot is None or not dispatch or exact:
        return make_call(pointer, function.type, [this, *passed], span, first, method=function)
    return folding.let(
        this,
        lambda p: make_call(
            table_entry(p, slot, pointer.type), function.type, [p, *passed], span, first, function
        ),
    )


def table_entry(this: tree.Expr, slot: int, type: Type) -> tree.Expr:
    """Loads one slot of an object's virtual function table."""
    span = this.span
    table = conversions.rvalue(conversions.dereference(folding.convert(this, type.pointer.pointer), span))
    entry = tree.Offset(type.pointer, span, table, tree.Const(LONG, span, slot), layout.POINTER_SIZE)
    return conversions.rvalue(conversions.dereference(entry, span))


def pass_arguments(signature: FunctionType, arguments: list[tree.Expr]) -> list[tree.Expr]:
    passed = []
    for argument, parameter in zip(arguments, signature.parameters, strict=False):
        value = initialization.copy(parameter, argument)
        by_address = not special_members.is_trivial_for_calls(parameter)
        passed.append(conversions.address_of(conversions.materialized(value)) if by_address else value)
    return passed + [_variadic_argument(argument) for argument in arguments[len(passed) :]]


def _variadic_argument(argument: tree.Expr) -> tree.Expr:
    """Applies the default promotions to an argument for C's `...`."""
    value = conversions.rvalue(argument)
    if value.type is VOID:
        raise CompileError("a 'void' value cannot be an argument", argument.span)
    if value.type is LONG_DOUBLE:  # too wide for a cell
        return conversions.address_of(conversions.materialized(value))
    if not value.type.scalar:
        what = f"passing a '{value.type}' through '...'"
        return tree.Unsupported(LONG, argument.span, what)
    if value.type is FLOAT:
        return folding.convert(value, DOUBLE)
    return conversions.promote(value) if is_arithmetic(value.type) else value


def make_call(
    pointer: tree.Expr,
    signature: FunctionType,
    passed: list[tree.Expr],
    span: Span,
    in_order: int = 0,
    method: Function | None = None,
) -> tree.Expr:
    result = signature.result
    type = (
        result.target.pointer
        if isinstance(result, Reference)
        else result
        if isinstance(result, Class)
        else result.plain
    )
    made = tree.Call(type, span, pointer, signature, passed, in_order, method)
    return conversions.dereference(made, span, category_of(result)) if isinstance(result, Reference) else made


def generic_lambda_conversion(record: Record, target: Type) -> Function | None:
    """Returns a captureless generic lambda's conversion to this function pointer type, or None."""
    template = own_functions(record.scope, CALL)[0]
    wanted = target.target if isinstance(target, Pointer) else None
    if record.fields or not (isinstance(template, FunctionTemplate) and isinstance(wanted, FunctionType)):
        return None
    call = deduction.for_call(template, None, [value_of_type(one, record.span) for one in wanted.parameters])
    if call and call not in record.to_pointers:
        record.to_pointers[call] = lambda_conversion(call, record)
    return call and record.to_pointers[call]


def lambda_conversion(call: Function, record: Record) -> Function:
    """Makes a lambda's conversion function, which yields a pointer to a plain function with its body."""
    type = function_type(result_type(call), call.type.parameters, call.type.variadic)
    plain = Function(CALL, call.span, type, call.scope)
    plain.words, plain.definition = call.words, call.definition
    conversion = Function(
        CONVERSION, call.span, function_type(type.pointer, (), False, ("const",)), call.scope
    )
    conversion.record, conversion.words = record, {"implicit", "constexpr"}
    conversion.constant_result = conversions.address_of(refer(plain, call.span))
    return conversion
