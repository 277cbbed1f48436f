"""Calls and kernel launches."""

from __future__ import annotations

from contextlib import nullcontext

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    c_expressions,
    classes,
    conversions,
    deduction,
    expressions,
    folding,
    functions,
    initialization,
    layout,
    lookup,
    overloads,
    problems,
    special_members,
    tree,
)
from simtdbg.frontends.cuda.semantics.entities import NOWHERE, Field, Function, Overloads, Record
from simtdbg.frontends.cuda.semantics.scopes import Scope
from simtdbg.frontends.cuda.semantics.types import (
    DOUBLE,
    FLOAT,
    LONG,
    LONG_DOUBLE,
    OVERLOADED,
    VOID,
    Argument,
    Class,
    FunctionType,
    Pointer,
    Reference,
    Type,
    is_arithmetic,
)
from simtdbg.frontends.cuda.syntax.grammar import ASSIGNMENTS
from simtdbg.frontends.cuda.syntax.outline import CONSTRUCTOR
from simtdbg.frontends.cuda.tokens import is_c


def result_type(function: Function) -> Type:
    if deduction.has_auto(function.type.result):
        if function.being_read:
            raise CompileError(f"'{function.full_name}' is used before its type is deduced", function.span)
        functions.body_of(function)
    return function.type.result


def result_of(function: Function, span: Span) -> tree.Expr:
    """Stands for a call's result, where only its type and category matter."""
    return value_of_type(result_type(function), span)


def value_of_type(type: Type, span: Span) -> tree.Expr:
    return tree.Slot(type.referent, span, category=category_of(type))


def category_of(type: Type) -> tree.Category:
    if not isinstance(type, Reference):
        return tree.PRVALUE
    return tree.XVALUE if type.rvalue and not isinstance(type.target, FunctionType) else tree.LVALUE


def refer(function: Function, span: Span) -> tree.Expr:
    if "deleted" in function.words or special_members.cannot_be_defaulted(function):
        raise CompileError(f"'{function}' is deleted", span)
    result_type(function)
    return tree.FunctionRef(function.type, span, function, category=tree.LVALUE)


def wrong_count(name: str, least: int, type: FunctionType, given: int) -> str:
    most = len(type.parameters)
    wanted = f"at least {least}" if type.variadic else str(most) if least == most else f"{least} to {most}"
    return f"'{name}' takes {wanted} argument{'s' * (most != 1)}, not {given}"


def call(callee: tree.Expr, arguments: list[tree.Expr], span: Span, scope: Scope) -> tree.Expr:
    if is_c(span) and (made := c_expressions.call(callee, arguments, span, scope)):
        return made
    if isinstance(callee, tree.Candidates):
        function = _resolve(callee, arguments, span, scope)
        if function.is_kernel:
            hint = f"{callee.name}<<<blocks, threads>>>(...)"
            raise CompileError(f"'{callee.name}' is a kernel, and needs a launch: {hint}", span)
        return call_function(function, callee.object, arguments, span, dispatch=not callee.qualified)
    if isinstance(callee.type, Class):
        found = lookup.find_member(callee.type.record, "operator()")
        if isinstance(found, Overloads):
            return call(
                tree.Candidates(callee.type, span, found.name, found.functions, None, callee),
                arguments,
                span,
                scope,
            )
        callee = conversions.to_scalar(callee)
    if isinstance(callee, tree.Bound):
        arguments, callee = [callee.this, *arguments], callee.function
    pointer, signature = _function_pointer(callee)
    extra = len(arguments) - len(signature.parameters)
    if extra < 0 or (extra and not signature.variadic):
        raise CompileError(
            wrong_count(callee.span.text, len(signature.parameters), signature, len(arguments)), span
        )
    return _finish(pointer, signature, _pass(signature, arguments), span)


def _function_pointer(callee: tree.Expr) -> tuple[tree.Expr, FunctionType]:
    pointer = conversions.rvalue(callee)
    if not (isinstance(pointer.type, Pointer) and isinstance(pointer.type.target, FunctionType)):
        raise problems.mismatch(f"a '{callee.type}' cannot be called", callee.span, callee.type)
    return pointer, pointer.type.target


def _resolve(callee: tree.Candidates, arguments: list[tree.Expr], span: Span, scope: Scope) -> Function:
    candidates = callee.functions
    if not callee.qualified and not any(one.scope.record for one in candidates):
        associated = lookup.associated_functions(scope, callee.name, (one.type for one in arguments))
        candidates = list(dict.fromkeys(candidates + associated))
    if not candidates:
        error = problems.undeclared(scope, callee.name, callee.span)
        # Only here can a template ask whether a name exists at all.
        raise error if isinstance(error, CompileError) else problems.LibraryGap(error.message, error.span)
    return overloads.resolve(callee.name, candidates, arguments, span, callee.object, callee.arguments)


def call_member_or_free(
    name: str, object: tree.Expr, scope: Scope, written: list[Argument] | None = None
) -> tree.Expr:
    """`object.name()` if there is such a member, and otherwise `name(object)`."""
    assert isinstance(object.type, Class)
    span, member = object.span, lookup.find_member(object.type.record, name)
    if isinstance(member, Overloads):
        return call(
            tree.Candidates(OVERLOADED, span, name, member.functions, written, object), [], span, scope
        )
    return call(tree.Candidates(OVERLOADED, span, name, [], written), [object], span, scope)


def call_library(scope: Scope, name: str, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    found = scope.program.library.own(name)
    if not isinstance(found, Overloads):
        raise UnsupportedError(f"simtdbg's library lacks '{name}'", span)
    return call_function(overloads.resolve(name, found.functions, arguments, span), None, arguments, span)


def with_defaults(function: Function, arguments: list[tree.Expr], span: Span) -> list[tree.Expr]:
    missing = [default for default in function.defaults[len(arguments) :] if default]
    with function.scope.program.rereading(span) if missing else nullcontext():
        values = [expressions.read_initializer_clause(default.open()) for default in missing]
    return arguments + [conversions.respan(value, span) for value in values]


def call_function(
    function: Function,
    object: tree.Expr | None,
    arguments: list[tree.Expr],
    span: Span,
    dispatch: bool = True,
    in_order: bool = False,
) -> tree.Expr:
    if span is NOWHERE and function.is_hidden:  # a trait asks from outside every class
        raise CompileError(f"'{function}' is not public", span)
    if bitwise := special_members.as_bitwise(function, object, arguments, span):
        return bitwise
    if function.constant_result:
        return function.constant_result
    pointer = conversions.address_of(refer(function, span))
    passed = _pass(function.type, with_defaults(function, arguments, span))
    first = len(passed) * in_order
    assigns = function.name.removeprefix("operator") in ASSIGNMENTS  # C++17 evaluates its right side first
    if function.record is None:
        result = _finish(pointer, function.type, passed, span, first)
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
        return _finish(pointer, function.type, [this, *passed], span, first, method=function)
    return folding.let(
        this,
        lambda p: _finish(
            table_entry(p, slot, pointer.type), function.type, [p, *passed], span, first, function
        ),
    )


# A table of virtual functions starts with what frees the whole object, the offset back to it, and its type.
DELETER_SLOT, WHOLE_OBJECT_SLOT, TYPE_SLOT = -3, -2, -1


def table_entry(this: tree.Expr, slot: int, type: Type) -> tree.Expr:
    span = this.span
    table = conversions.rvalue(conversions.dereference(folding.convert(this, type.pointer.pointer), span))
    entry = tree.Offset(type.pointer, span, table, tree.Const(LONG, span, slot), layout.POINTER_SIZE)
    return conversions.rvalue(conversions.dereference(entry, span))


def _pass(signature: FunctionType, arguments: list[tree.Expr]) -> list[tree.Expr]:
    passed = []
    for argument, parameter in zip(arguments, signature.parameters, strict=False):
        value = initialization.copy(parameter, argument)
        by_address = not special_members.travels_as_bits(parameter)
        passed.append(conversions.address_of(conversions.materialized(value)) if by_address else value)
    return passed + [_extra(argument) for argument in arguments[len(passed) :]]


def _extra(argument: tree.Expr) -> tree.Expr:
    """An argument for C's `...`."""
    value = conversions.rvalue(argument)
    if value.type is VOID:
        raise CompileError("a 'void' value cannot be an argument", argument.span)
    if value.type is LONG_DOUBLE:  # too wide for a cell
        return conversions.address_of(conversions.materialized(value))
    if not value.type.scalar:
        what = f"passing a '{value.type}' through '...'"
        return tree.Refusal(LONG, argument.span, what)
    if value.type is FLOAT:
        return folding.convert(value, DOUBLE)
    return conversions.promote(value) if is_arithmetic(value.type) else value


def _finish(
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


def argument_record(parameters: list[tuple[str, Type]], scope: Scope, span: Span) -> Record:
    """How a launch lays out a kernel's arguments."""
    record = Record("(arguments)", span, scope.root)
    classes.open_scope(record, scope.root)
    placer = layout.Layout(record)
    for name, type in parameters:
        placer.place(Field(name, span, type, record), None, 0, False)
    placer.finish()
    return record


def pack_arguments(
    signature: FunctionType, arguments: list[tree.Expr], scope: Scope, span: Span
) -> tree.Expr:
    for parameter in signature.parameters:
        classes.require_complete(parameter, span)
    record = argument_record([("", type) for type in signature.parameters], scope, span)
    parts = [
        tree.Part(field.offset, initialization.copy(field.type, argument))
        for field, argument in zip(record.fields, arguments, strict=True)
    ]
    return tree.Aggregate(record.type, span, parts)


def launch(
    kernel: tree.Expr, configuration: list[tree.Expr], arguments: list[tree.Expr], span: Span, scope: Scope
) -> tree.Expr:
    if not 2 <= len(configuration) <= 4:
        raise CompileError("a launch takes <<<blocks, threads[, shared bytes[, stream]]>>>", span)
    if isinstance(kernel, tree.Candidates):
        own = [one for one in kernel.functions if "__global__" in overloads.declared(one).words]
        if kernel.functions and not own:
            raise CompileError(f"'{kernel.name}' is not __global__, so it cannot be launched", kernel.span)
        kernel.functions = own
        function = _resolve(kernel, arguments, span, scope)
        kernel, arguments = refer(function, kernel.span), with_defaults(function, arguments, span)
    pointer, signature = _function_pointer(kernel)
    if len(arguments) != len(signature.parameters):
        raise CompileError(
            wrong_count(kernel.span.text, len(signature.parameters), signature, len(arguments)), span
        )
    packed = conversions.materialized(pack_arguments(signature, arguments, scope, span))
    zero = tree.Const(LONG, span, 0, is_null=True)
    dim3 = scope.program.library_type("dim3", span)
    settings = [initialization.copy(dim3, value) for value in configuration[:2]]
    settings += [*configuration[2:], zero, zero][:2]
    code = folding.convert(pointer, VOID.qualified(const=True).pointer)
    started = call_library(scope, "__simt_launch", [code, *settings, conversions.address_of(packed)], span)
    assert isinstance(started, tree.Call)
    started.in_order = len(started.arguments)
    return started
