"""Builds the basic operations on objects and arrays: naming, measuring, indexing and destroying them."""

from __future__ import annotations

from collections.abc import Callable

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import completion, special_members
from simtdbg.frontends.cuda.semantics.conversions import conversions, folding, invocation
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    LONG,
    SIZE,
    VOID,
    Array,
    Class,
    FunctionType,
    Pointer,
    Reference,
    Type,
    has_variable_length,
)


def destroy(object: tree.Expr, dispatch: bool = False) -> tree.Expr | None:
    """Returns the expression that destroys a glvalue, or None if its destructor is trivial."""
    type = object.type
    virtual = dispatch and isinstance(type, Class) and type.record.completed().tables
    if special_members.needs_no_destructor(type) and not virtual:
        return None
    if isinstance(type, Array):
        first = conversions.rvalue(object)
        return destroy_each(first, length_of(type, object.span))
    assert isinstance(type, Class)
    plain = conversions.as_category(object, tree.LVALUE, type.plain)
    return invocation.call_function(
        special_members.declare_destructor(type.record), plain, [], object.span, dispatch
    )


def destroy_each(first: tree.Expr, count: tree.Expr) -> tree.Expr:
    """Destroys the elements of an array, from the last to the first."""
    span = first.span
    assert isinstance(first.type, Pointer)
    if special_members.needs_no_destructor(first.type.target):
        return folding.nothing(span)

    def one(index: tree.Expr) -> tree.Expr:
        last = folding.operate("sub", count.type, [count, folding.size(1, span)], span)
        position = folding.operate("sub", count.type, [last, index], span)
        return destroy(element_at(first, position)) or folding.nothing(span)

    return repeat(count, one)


def length_of(type: Array, span: Span) -> tree.Expr:
    if isinstance(type.length, Variable):
        return conversions.rvalue(refer(type.length, span))
    assert isinstance(type.length, int | None)
    return folding.size(type.length or 0, span)


def element_at(first: tree.Expr, index: tree.Expr) -> tree.Expr:
    return conversions.dereference(advance(first, index, first.span), first.span)


def repeat(count: tree.Expr, step: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    """Builds a loop that evaluates `step` for each index below `count`."""
    index = tree.Slot(SIZE, count.span)
    return tree.Repeat(VOID, count.span, count, index, step(index))


def size_of(type: Type, span: Span) -> tree.Expr:
    if isinstance(type, Array) and has_variable_length(type):
        return folding.operate("mul", SIZE, [length_of(type, span), size_of(type.element, span)], span)
    if type.plain is not VOID and not isinstance(type, FunctionType):  # as in g++, those count as one byte
        completion.require_complete(type, span)
    return folding.size(type.size, span)


def advance(pointer: tree.Expr, index: tree.Expr, span: Span, backwards: bool = False) -> tree.Expr:
    """Builds `pointer + index`, or `pointer - index` if `backwards`."""
    assert isinstance(pointer.type, Pointer)
    size, index = size_of(pointer.type.target, span), conversions.promote(index)
    index = index if index.type.scalar else folding.convert(index, LONG)
    if isinstance(size, tree.Const):
        index = folding.operate("neg", LONG, [folding.convert(index, LONG)], span) if backwards else index
        return tree.Offset(pointer.type, span, pointer, index, int(size.value))
    distance = folding.operate("mul", SIZE, [folding.convert(index, SIZE), size], span)
    distance = folding.operate("neg", SIZE, [distance], span) if backwards else distance
    return tree.Offset(pointer.type, span, pointer, distance, 1)


def refer(variable: Variable, span: Span, scope: Scope | None = None) -> tree.Expr:
    """Returns the lvalue that a variable's name stands for, following a reference or a lambda's capture."""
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
