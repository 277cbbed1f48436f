"""Turns a name that has been looked up into an expression."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.conversions import conversions, objects
from simtdbg.frontends.cuda.semantics.expressions import c_expressions, members
from simtdbg.frontends.cuda.semantics.lookup import access
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import (
    ExpressionAlias,
    Field,
    Function,
    FunctionTemplate,
    Overloads,
    Variable,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Scope
from simtdbg.frontends.cuda.semantics.model.types import OVERLOADED
from simtdbg.frontends.cuda.tokens import is_c


def named_functions(name: Name, entity: Overloads) -> list[Function | FunctionTemplate]:
    if name.converts_to is None:
        return entity.functions
    return [
        one for one in entity.functions if isinstance(one, Function) and one.type.result is name.converts_to
    ]


def refer(name: Name, scope: Scope) -> tree.Expr:
    """Returns the expression for a name. A member of the current class gets an implicit `this`."""
    entity, span = name.entity, name.span
    if entity is None:
        raise diagnostics.not_found(name, scope)
    owner = entity.record if isinstance(entity, Field) else name.qualifier and name.qualifier.record
    if owner and scope.frame and owner.hidden.get(name.text) == "private":
        access.check_access(owner, name, scope)
    if isinstance(entity, Variable):
        return objects.refer(entity, span, scope)
    if isinstance(entity, ExpressionAlias):
        return conversions.respan(entity.value, span)
    if isinstance(entity, Field):
        object = members.implicit_object(scope, entity.record, name)
        # Without an object it is still good for `sizeof` and `decltype`.
        absent = tree.DeferredError(
            entity.record.type, span, f"'{name.text}' needs an object", category=tree.LVALUE
        )
        return members.field_of(object or absent, entity, span)
    if isinstance(entity, Overloads):
        object = members.implicit_object(scope, entity.functions[0].scope.record, name)
        functions = c_expressions.narrowed(entity) if is_c(span) else named_functions(name, entity)
        return tree.Candidates(
            OVERLOADED, span, name.text, functions, name.arguments, object, bool(name.qualifier) or is_c(span)
        )
    raise CompileError(f"'{name.text}' is not a value", span)
