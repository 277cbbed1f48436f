"""Reads `throw` and `noexcept` expressions. A throw becomes calls of support/exceptions.h."""

from __future__ import annotations

from simtdbg.base.errors import UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import completion, special_members
from simtdbg.frontends.cuda.semantics.conversions import (
    constants,
    conversions,
    folding,
    initialization,
    invocation,
)
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.entities import Function
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import BOOL, VOID, Class, Type
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, DESTRUCTOR

# The library's classes that move their elements, and so throw if those do. The others pass a pointer on.
_WRAPPERS = ("pair", "tuple", "__maybe_owned", "__one_owned", "variant")


def type_info(type: Type, span: Span) -> tree.Expr:
    return tree.TypeInfo(VOID.pointer, span, type.plain)


def read_noexcept(r: Reader) -> tree.Expr:
    start = r.at
    r.take()
    r.expect("(")
    operand = conversions.discarded(r.analyzer.read_expression(r))
    r.expect(")")
    span, called = r.span_from(start), list(tree.callees(operand))
    holds = not any(map(may_throw, called))
    for function in filter(None, called if holds else []):
        if function.scope.library and "noexcept" not in function.words and not _is_known_noexcept(function):
            raise UnsupportedError(f"asking whether the library's '{function.full_name}' is noexcept", span)
    return tree.Const(BOOL, span, int(holds))


def _is_known_noexcept(function: Function) -> bool:
    moves = function.name in (CONSTRUCTOR, "operator=") and special_members.is_move(function)
    return moves or function.name in (DESTRUCTOR, "declval", "move", "forward")


def may_throw(function: Function | None) -> bool:
    """Tells whether a call may throw. Of the library's functions, only constructors and assignments do."""
    if function is None:
        return True
    if function.noexcept_if:
        r = function.noexcept_if.open()
        return not constants.integer(conversions.to_bool(r.analyzer.read_expression(r)), r.scope)
    if function.name.startswith("operator new") and len(function.type.parameters) == 1:
        return "noexcept" not in function.words
    if stops_exceptions(function):
        return False
    if function.scope.library and not special_members.is_defaulted(function):
        return function.name in (CONSTRUCTOR, "operator=") and _reaches_throw(function)
    if not special_members.is_defaulted(function):
        return True
    return any(map(may_throw, tree.callees(function.scope.analyzer.body_of(function).statements)))


def _reaches_throw(start: Function) -> bool:
    """Tells whether a library function, which has no `noexcept` to go by, calls anything that may throw."""
    reached = [start]
    for function in reached:
        is_owner = function.record and function.record.name not in _WRAPPERS
        is_cheap = special_members.is_move(function) or (
            function.name == CONSTRUCTOR and not function.type.parameters
        )
        if (is_owner and is_cheap) or function.being_read or not completion.has_body(function):
            continue
        for callee in tree.callees(function.scope.analyzer.body_of(function).statements):
            if callee and callee.scope.library and not callee.name.startswith("operator new"):
                reached += [] if callee in reached or stops_exceptions(callee) else [callee]
            elif may_throw(callee):
                return True
    return False


def stops_exceptions(function: Function) -> bool:
    """Tells whether an exception that leaves this function terminates the program."""
    return "noexcept" in function.words or (function.name == DESTRUCTOR and not function.noexcept_if)


def read_throw(r: Reader) -> tree.Expr:
    start, scope = r.at, r.scope
    r.take()
    if r.peek() in (";", ")", ":", ","):
        return rethrow(scope, r.span_from(start))
    operand = r.analyzer.read_expression(r, ExpressionKind.ASSIGNMENT)
    span, type = r.span_from(start), operand.type.decayed
    local = operand.variable if isinstance(operand, tree.VariableRef) and isinstance(type, Class) else None
    if local and scope.frame and not local.static and local.order > scope.frame.try_start:
        moved = conversions.as_category(operand, tree.XVALUE)  # a thrown local can be moved from
        operand = moved if conversions.rank(moved, type) else operand
    value = initialization.copy(type, operand)
    destructor: tree.Expr = tree.Const(VOID.pointer, span, 0)
    if isinstance(type, Class) and not special_members.needs_no_destructor(type):
        function = invocation.refer(special_members.declare_destructor(type.record), span)
        destructor = conversions.address_of(function, VOID.pointer)

    def fill_and_raise(block: tree.Expr) -> tree.Expr:
        object = conversions.dereference(folding.convert(block, type.pointer), span)
        raised = invocation.call_library(
            scope, "__simt_raise", [block, type_info(type, span), destructor], span
        )
        return folding.sequence(tree.Initialize(VOID, span, object, value), raised)

    block = invocation.call_library(scope, "__simt_new_exception", [folding.size(type.size, span)], span)
    return tree.Throw(VOID, span, folding.let(block, fill_and_raise))


def rethrow(scope: Scope, span: Span) -> tree.Expr:
    return tree.Throw(VOID, span, invocation.call_library(scope, "__simt_raise_again", [], span))
