"""What a name stands for in an expression."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics import (
    c_expressions,
    conversions,
    deduction,
    members,
    names,
    templates,
    tree,
    variables,
)
from simtdbg.frontends.cuda.semantics.entities import (
    Field,
    Function,
    FunctionTemplate,
    Overloads,
    Synonym,
    Variable,
)
from simtdbg.frontends.cuda.semantics.scopes import Scope
from simtdbg.frontends.cuda.semantics.types import OVERLOADED
from simtdbg.frontends.cuda.tokens import is_c


def named_functions(name: names.Name, entity: Overloads) -> list[Function | FunctionTemplate]:
    if name.converts_to is None:
        return entity.functions
    return [
        one for one in entity.functions if isinstance(one, Function) and one.type.result is name.converts_to
    ]


def refer(name: names.Name, scope: Scope) -> tree.Expr:
    entity, span = name.entity, name.span
    if entity is None:
        raise name.missing(scope)
    owner = entity.record if isinstance(entity, Field) else name.qualifier and name.qualifier.record
    if owner and scope.frame and owner.hidden.get(name.text) == "private":
        members.check_access(owner, name, scope)
    if isinstance(entity, Variable):
        return variables.refer(entity, span, scope)
    if isinstance(entity, Synonym):
        return conversions.respan(entity.value, span)
    if isinstance(entity, Field):
        object = members.implicit_object(scope, entity.record, name)
        # Without an object it is still good for `sizeof` and `decltype`.
        absent = tree.Misuse(entity.record.type, span, f"'{name.text}' needs an object", category=tree.LVALUE)
        return members.field_of(object or absent, entity, span)
    if isinstance(entity, Overloads):
        object = members.implicit_object(scope, entity.functions[0].scope.record, name)
        functions = c_expressions.narrowed(entity) if is_c(span) else named_functions(name, entity)
        return tree.Candidates(
            OVERLOADED, span, name.text, functions, name.arguments, object, bool(name.qualifier) or is_c(span)
        )
    raise CompileError(f"'{name.text}' is not a value", span)


def known_value(variable: Variable) -> tree.Expr | None:
    templates.find_variable_definition(variable)
    return variable.initializer


def only_function(candidates: tree.Candidates) -> Function:
    function = deduction.only_function(candidates)
    if function is None or function.record:
        problem = "must be called" if function else "is overloaded, and nothing here says which is meant"
        raise CompileError(f"'{candidates.name}' {problem}", candidates.span)
    return function
