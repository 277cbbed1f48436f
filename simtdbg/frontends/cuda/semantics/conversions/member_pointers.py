"""Creates, converts and applies pointers to members."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import (
    conversions,
    folding,
    initialization,
    invocation,
    objects,
    overloads,
)
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Function, Variable
from simtdbg.frontends.cuda.semantics.model.types import (
    LONG,
    VOID,
    Class,
    FunctionType,
    MemberPointer,
    Reference,
    function_type,
)


def overload_for(candidates: tree.Candidates, target: MemberPointer) -> Function | None:
    wanted = target.target
    return overloads.with_type(candidates, wanted, member=True) if isinstance(wanted, FunctionType) else None


def to_derived(pointer: tree.Expr, target: MemberPointer) -> tree.Expr:
    """Converts a pointer to a member of a base into a pointer to a member of a derived class."""
    assert isinstance(pointer.type, MemberPointer)
    base, derived = pointer.type.owner, target.owner
    offset = (
        derived.record.offset_of(base.record) if isinstance(base, Class) and isinstance(derived, Class) else 0
    )
    if offset and isinstance(target.target, FunctionType):
        raise UnsupportedError(
            "a pointer to a member function of a base that does not come first", pointer.span
        )
    return conversions.shifted(pointer, offset or 0, target.plain)


def to_function(function: Function, span: Span) -> tree.Expr:
    """Returns a pointer to a member function. For a virtual one, it points to a thunk that dispatches."""
    assert function.record
    if function.slot is not None and function.dispatcher is None:
        made = function.dispatcher = Function(function.name, function.span, function.type, function.scope)
        made.record, made.forwards_to = function.record, function
        made.words = {"implicit"} | function.words & {"__host__", "__device__"}
    target = invocation.refer(function.dispatcher or function, span)
    return conversions.address_of(target, function.type.member_of(function.record.type))


def forward(function: Function, parameters: list[Variable]) -> tree.Statement:
    """Returns the body of such a thunk."""
    span = function.span
    this, *given = (objects.refer(parameter, span) for parameter in parameters)
    arguments = [
        one if isinstance(type, Reference) and not type.rvalue else conversions.as_category(one, tree.XVALUE)
        for one, type in zip(given, function.type.parameters, strict=True)
    ]
    call = invocation.call_function(
        function, conversions.dereference(conversions.rvalue(this), span), arguments, span
    )
    return tree.Return(None, call if call.type is VOID else initialization.copy(function.type.result, call))


def apply(object: tree.Expr, pointer: tree.Expr, span: Span) -> tree.Expr:
    """Builds `object.*pointer`."""
    pointer = conversions.rvalue(pointer)
    type = pointer.type
    if not (
        isinstance(type, MemberPointer) and isinstance(type.owner, Class) and isinstance(object.type, Class)
    ):
        raise CompileError(f"a '{type}' points to no member of a '{object.type}'", span)
    object, member = conversions.to_base(object, type.owner.record), type.target
    this = conversions.address_of(object)
    if isinstance(member, FunctionType):
        if object.type.const and "const" not in member.qualifiers:
            raise CompileError(f"a '{type}' cannot be called on a '{object.type}'", span)
        plain = function_type(member.result, (this.type, *member.parameters), member.variadic)
        problem = "a pointer to a member function must be called"
        return tree.Bound(VOID, span, problem, this, folding.convert(pointer, plain.pointer))
    offset = folding.operate("sub", LONG, [folding.convert(pointer, LONG), tree.Const(LONG, span, 1)], span)
    address = tree.Offset(member.qualified_as(object.type).pointer, span, this, offset, 1)
    return conversions.dereference(address, span, object.category)
