"""`throw` and `catch`, as calls of support/exceptions.h around the tree's own `Throw` and `Try`."""

from __future__ import annotations

from simtdbg.frontend.semantics import (
    calls,
    conversions,
    declarators,
    expressions,
    folding,
    initialization,
    special_members,
    specifier_lists,
    statements,
    tree,
    variables,
)
from simtdbg.frontend.semantics.scopes import Reader, Scope
from simtdbg.frontend.semantics.types import VOID, Class, Pointer, Type
from simtdbg.frontend.syntax.statements import Outline
from simtdbg.source import Span


def _describe(type: Type, span: Span) -> tree.Expr:
    described = type.target.plain.pointer if isinstance(type, Pointer) else type.plain
    return tree.TypeInfo(VOID.pointer, span, described)


def read_throw(r: Reader) -> tree.Expr:
    start, scope = r.at, r.scope
    r.take()
    if r.peek() in (";", ")", ":", ","):
        return _rethrow(scope, r.span_from(start))
    operand = expressions.read_assignment(r)
    span, type = r.span_from(start), operand.type.decayed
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
    span, scope = r.span, r.scope
    body = statements.read_nested(r, outline.children[0])
    clauses = [_read_clause(r.fork(clause.at, scope.child()), clause) for clause in outline.children[1:]]
    handler: tree.Statement = tree.Evaluate(None, tree.Throw(VOID, span, folding.nothing(span)))
    for test, block in reversed(clauses):
        handler = tree.If(None, test, block, handler) if test else block
    return tree.Try(None, body, handler)


def _read_clause(r: Reader, clause: Outline) -> tuple[tree.Expr | None, tree.Statement]:
    span, scope = r.span, r.scope
    r.at += 2
    test = None
    caught = calls.call_library(scope, "__simt_begin_catch", [], span)
    listed: list[tree.Statement] = [tree.Evaluate(None, caught)]
    listed.append(tree.Defer(None, calls.call_library(scope, "__simt_end_catch", [], span)))
    if not r.accept("..."):
        declarator = declarators.read_declarator(r, specifier_lists.read_base_type(r))
        type = declarator.type.referent
        test = calls.call_library(scope, "__simt_exception_is", [_describe(type, span)], span)
        pointer = folding.convert(calls.call_library(scope, "__simt_caught_object", [], span), type.pointer)
        object = conversions.dereference(pointer, span)
        listed.append(
            variables.make(scope, declarator.text, declarator.type, object, r.at, declarator.span)[1]
        )
    r.expect(")")
    return test, tree.Block(None, [*listed, statements.read_nested(r, clause.children[0])])
