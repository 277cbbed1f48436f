"""Completes a template's argument list: fills in defaults, and checks each argument against its parameter."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import folding
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Template, TemplateParameter, TemplateSource
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.semantics.model.types import (
    Argument,
    Bindings,
    Class,
    Type,
    Value,
    is_dependent_argument,
    is_scalar,
)
from simtdbg.frontends.cuda.semantics.types import declarators, names, specifier_lists, template_parameters


def complete_arguments(source: TemplateSource, bindings: Bindings, span: Span) -> tuple[Argument, ...]:
    """Returns one argument for each parameter, with values converted to their parameters' types."""
    scope = template_parameters.bound_scope(source, (), sfinae=True)
    arguments: list[Argument] = []
    for parameter in source.parameters:
        argument = bindings.get(parameter.placeholder, () if parameter.placeholder.pack else None)
        if argument is None:
            if parameter.default_at is None:
                raise CompileError(f"the template parameter '{parameter.name}' has no argument", span)
            argument = names.read_argument(Reader(source.rest.code, parameter.default_at, scope))
        argument = _fit(parameter, argument, Reader(source.rest.code, parameter.type_at or 0, scope), span)
        template_parameters.bind(scope, parameter, argument)
        arguments.append(argument)
    return tuple(arguments)


def _fit(parameter: TemplateParameter, argument: Argument, r: Reader, span: Span) -> Argument:
    if isinstance(argument, tuple):
        return tuple(_fit(parameter, element, r.fork(r.at), span) for element in argument)
    if is_dependent_argument(argument):
        return argument
    if parameter.is_template and isinstance(argument, Class) and argument.record.template:
        return argument.record.template
    wanted = Template if parameter.is_template else Type if parameter.type_at is None else Value
    if not isinstance(argument, wanted):
        raise CompileError(
            f"the template parameter '{parameter.name}' takes a {wanted.__name__.lower()}", span
        )
    if not isinstance(argument, Value):
        return argument
    type = declarators.read_declarator(r, specifier_lists.read_base_type(r)).type.decayed
    if type.dependent:
        return argument
    if not isinstance(argument.value, int):
        return Value(type, argument.value)
    if not is_scalar(type):
        raise CompileError(f"a template parameter cannot have type '{type}'", span)
    converted = folding.convert(tree.Const(argument.type, span, argument.value), type)
    if not isinstance(converted, tree.Const):
        raise UnsupportedError(f"a template parameter of type '{type}'", span)
    return Value(type, int(converted.value))
