"""`throw` and `catch`, as calls of support/exceptions.h around the tree's own `Throw` and `Try`."""

from __future__ import annotations

from collections.abc import Iterator

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    calls,
    constants,
    conversions,
    declarators,
    expressions,
    folding,
    functions,
    initialization,
    special_members,
    specifier_lists,
    statements,
    tree,
    variables,
)
from simtdbg.frontends.cuda.semantics.entities import Function
from simtdbg.frontends.cuda.semantics.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.types import BOOL, NULLPTR, VOID, Class, Pointer, Type
from simtdbg.frontends.cuda.syntax.outline import CONSTRUCTOR, DESTRUCTOR
from simtdbg.frontends.cuda.syntax.statements import Outline, outline_block


def _describe(type: Type, span: Span) -> tree.Expr:
    return tree.TypeInfo(VOID.pointer, span, type.plain)


def read_noexcept(r: Reader) -> tree.Expr:
    start = r.at
    r.take()
    r.expect("(")
    operand = conversions.discarded(expressions.read_expression(r))
    r.expect(")")
    span, called = r.span_from(start), list(callees(operand))
    holds = not any(map(may_throw, called))
    for function in filter(None, called if holds else []):
        if function.scope.library and "noexcept" not in function.words and not _is_plainly_quiet(function):
            raise UnsupportedError(f"asking whether the library's '{function.full_name}' is noexcept", span)
    return tree.Const(BOOL, span, int(holds))


def _is_plainly_quiet(function: Function) -> bool:
    moves = function.name in (CONSTRUCTOR, "operator=") and special_members.is_mover(function)
    return moves or function.name in (DESTRUCTOR, "declval", "move", "forward")


def callees(node: object) -> Iterator[Function | None]:
    """The functions that evaluating this calls. None stands for a `throw`, or a call through a pointer."""
    if isinstance(node, tree.Throw):
        yield None
    elif isinstance(node, tree.Call):
        yield node.function
    if isinstance(node, tree.Expr | tree.Statement | tree.Part | tree.Cleanup):
        node = list(vars(node).values())
    for part in node if isinstance(node, list) else []:
        yield from callees(part)


def may_throw(function: Function | None) -> bool:
    """The library does not say which of its functions may, so they count as `noexcept`."""
    if function is None:
        return True
    if function.noexcept_if:
        r = function.noexcept_if.open()
        return not constants.integer(conversions.to_bool(expressions.read_expression(r)), r.scope)
    if function.name.startswith("operator new") and len(function.type.parameters) == 1:
        return "noexcept" not in function.words
    if function.scope.library or stops_exceptions(function):
        return False
    if not special_members.is_defaulted(function):
        return True
    return any(map(may_throw, callees(functions.body_of(function).statements)))


def stops_exceptions(function: Function) -> bool:
    return "noexcept" in function.words or (function.name == DESTRUCTOR and not function.noexcept_if)


def read_throw(r: Reader) -> tree.Expr:
    start, scope = r.at, r.scope
    r.take()
    if r.peek() in (";", ")", ":", ","):
        return _rethrow(scope, r.span_from(start))
    operand = expressions.read_assignment(r)
    span, type = r.span_from(start), operand.type.decayed
    local = operand.variable if isinstance(operand, tree.VariableRef) and isinstance(type, Class) else None
    if local and scope.frame and not local.static and local.order > scope.frame.try_start:
        moved = conversions.as_category(operand, tree.XVALUE)  # the throw ends its life
        operand = moved if conversions.rank(moved, type) else operand
    value = initialization.copy(type, operand)
    destructor: tree.Expr = tree.Const(VOID.pointer, span, 0)
    if isinstance(type, Class) and not special_members.needs_no_destructor(type):
        function = calls.refer(special_members.declare_destructor(type.record), span)
        destructor = conversions.address_of(function, VOID.pointer)

    def fill_and_raise(block: tree.Expr) -> tree.Expr:
        object = conversions.dereference(folding.convert(block, type.pointer), span)
        raised = calls.call_library(scope, "__simt_raise", [block, _describe(type, span), destructor], span)
        return folding.sequence(tree.Initialize(VOID, span, object, value), raised)

    block = calls.call_library(scope, "__simt_new_exception", [folding.size(type.size, span)], span)
    return tree.Throw(VOID, span, folding.let(block, fill_and_raise))


def _rethrow(scope: Scope, span: Span) -> tree.Expr:
    return tree.Throw(VOID, span, calls.call_library(scope, "__simt_raise_again", [], span))


def read_try(r: Reader, outline: Outline) -> tree.Statement:
    frame = r.scope.frame
    assert frame
    outer, frame.try_start = frame.try_start, r.at
    body = statements.read_nested(r, outline.children[0])
    frame.try_start = outer
    return _with_handlers(r, body, outline.children[1:], False)


def read_function_handlers(r: Reader, body: tree.Statement, throws_again: bool) -> tree.Statement:
    """Of a function whose whole body is a try block."""
    clauses, ahead = list[Outline](), r.fork(r.at)
    while not clauses or ahead.peek() == "catch":
        start = ahead.at
        ahead.expect("catch")
        ahead.skip()
        if ahead.peek() != "{":
            raise ahead.expected("'{'")
        clauses.append(Outline("catch_clause", start, [outline_block(r.code, ahead.at)]))
        ahead.skip()
    r.scope.horizon = ahead.at
    return _with_handlers(r, body, clauses, throws_again)


def _with_handlers(
    r: Reader, body: tree.Statement, outlines: list[Outline], throws_again: bool
) -> tree.Statement:
    span, scope = r.span, r.scope
    assert scope.frame
    if scope.frame.function.is_device_only:
        raise CompileError("device code cannot catch exceptions", span)
    clauses = [_read_clause(r.fork(clause.at, scope.child()), clause) for clause in outlines]
    for _, block in clauses if throws_again else []:
        block.statements.append(tree.Evaluate(None, _rethrow(scope, span)))
    handler: tree.Statement = tree.Evaluate(None, tree.Throw(VOID, span, folding.nothing(span)))
    for test, block in reversed(clauses):
        handler = tree.If(None, test, block, handler) if test else block
    return tree.Try(None, body, handler)


def _read_clause(r: Reader, clause: Outline) -> tuple[tree.Expr | None, tree.Block]:
    span, scope = r.span, r.scope
    r.at += 2
    test = None
    caught = calls.call_library(scope, "__simt_begin_catch", [], span)
    listed: list[tree.Statement] = [tree.Evaluate(None, caught)]
    listed.append(tree.Defer(None, calls.call_library(scope, "__simt_end_catch", [], span)))
    if not r.accept("..."):
        declarator = declarators.read_declarator(r, specifier_lists.read_base_type(r))
        type = declarator.type.referent
        wanted = [_describe(type, span)]
        if isinstance(type, Pointer):
            test = calls.call_library(
                scope, "__simt_exception_points_to", [*wanted, _describe(NULLPTR, span)], span
            )
        else:
            test = calls.call_library(scope, "__simt_exception_is", wanted, span)
        pointer = folding.convert(calls.call_library(scope, "__simt_caught_object", [], span), type.pointer)
        object = conversions.dereference(pointer, span)
        listed.append(
            variables.make(scope, declarator.text, declarator.type, object, r.at, declarator.span)[1]
        )
    r.expect(")")
    return test, tree.Block(None, [*listed, statements.read_nested(r, clause.children[0])])
