"""Reads `try` and `catch`. Each handler becomes a test and calls of support/exceptions.h."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.conversions import conversions, folding, invocation, lifetimes
from simtdbg.frontends.cuda.semantics.expressions import exceptions
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.semantics.model.types import NULLPTR, VOID, Pointer
from simtdbg.frontends.cuda.semantics.statements import statements
from simtdbg.frontends.cuda.semantics.types import declarators, specifier_lists
from simtdbg.frontends.cuda.syntax.statement_skeleton import Skeleton, parse_skeleton


def read_try(r: Reader, skeleton: Skeleton) -> tree.Statement:
    frame = r.scope.frame
    assert frame
    outer, frame.try_start = frame.try_start, r.at
    body = statements.read_nested(r, skeleton.children[0])
    frame.try_start = outer
    return _with_handlers(r, body, skeleton.children[1:], False)


def read_function_handlers(r: Reader, body: tree.Statement, throws_again: bool) -> tree.Statement:
    """Reads the handlers of a function whose whole body is a try block."""
    clauses, ahead = list[Skeleton](), r.fork(r.at)
    while not clauses or ahead.peek() == "catch":
        start = ahead.at
        ahead.expect("catch")
        ahead.skip()
        if ahead.peek() != "{":
            raise ahead.expected("'{'")
        clauses.append(Skeleton("catch_clause", start, [parse_skeleton(r.code, ahead.at)]))
        ahead.skip()
    r.scope.lookup_limit = ahead.at
    return _with_handlers(r, body, clauses, throws_again)


def _with_handlers(
    r: Reader, body: tree.Statement, skeletons: list[Skeleton], throws_again: bool
) -> tree.Statement:
    span, scope = r.span, r.scope
    assert scope.frame
    if scope.frame.function.is_device_only:
        raise CompileError("device code cannot catch exceptions", span)
    clauses = [_read_clause(r.fork(clause.at, scope.child()), clause) for clause in skeletons]
    for _, block in clauses if throws_again else []:
        block.statements.append(tree.Evaluate(None, exceptions.rethrow(scope, span)))
    handler: tree.Statement = tree.Evaluate(None, tree.Throw(VOID, span, folding.nothing(span)))
    for test, block in reversed(clauses):
        handler = tree.If(None, test, block, handler) if test else block
    return tree.Try(None, body, handler)


def _read_clause(r: Reader, clause: Skeleton) -> tuple[tree.Expr | None, tree.Block]:
    span, scope = r.span, r.scope
    r.at += 2
    test = None
    caught = invocation.call_library(scope, "__simt_begin_catch", [], span)
    listed: list[tree.Statement] = [tree.Evaluate(None, caught)]
    listed.append(tree.Defer(None, invocation.call_library(scope, "__simt_end_catch", [], span)))
    if not r.accept("..."):
        declarator = declarators.read_declarator(r, specifier_lists.read_base_type(r))
        type = declarator.type.referent
        wanted = [exceptions.type_info(type, span)]
        if isinstance(type, Pointer):
            test = invocation.call_library(
                scope, "__simt_exception_points_to", [*wanted, exceptions.type_info(NULLPTR, span)], span
            )
        else:
            test = invocation.call_library(scope, "__simt_exception_is", wanted, span)
        pointer = folding.convert(
            invocation.call_library(scope, "__simt_caught_object", [], span), type.pointer
        )
        object = conversions.dereference(pointer, span)
        listed.append(
            lifetimes.make(scope, declarator.text, declarator.type, object, r.at, declarator.span)[1]
        )
    r.expect(")")
    return test, tree.Block(None, [*listed, statements.read_nested(r, clause.children[0])])
