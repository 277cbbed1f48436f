"""Class template argument deduction, as in `std::pair p(1, 2.0)`."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from simtdbg.frontends.cuda.semantics.conversions import overloads
from simtdbg.frontends.cuda.semantics.expressions import initializers
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import (
    NOWHERE,
    ClassTemplate,
    Entity,
    ExpressionAlias,
    Function,
    FunctionTemplate,
    Pack,
    Template,
    TypeName,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    Argument,
    Class,
    Dependent,
    TemplateId,
    Type,
    Value,
    flattened,
    function_type,
)
from simtdbg.frontends.cuda.semantics.types import declarators
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR


def deduce_class(type: TemplateId, r: Reader) -> Type:
    """Returns the class that is deduced from the initialiser at the reader."""
    template, span = type.template, r.span
    assert isinstance(template, ClassTemplate)
    r.accept("=")
    if r.peek() == "(":
        given = initializers.read_arguments(r)
    else:
        given = [] if r.peek() == ";" else [initializers.read_initializer_clause(r)]
    listed = given[0].elements if given and isinstance(given[0], tree.Braced) else given
    if len(listed) == 1 and isinstance(listed[0].type, Class) and listed[0].type.record.template is template:
        return listed[0].type.plain.qualified_as(type)
    for guides in (template.guides, _constructor_guides(template)):
        for arguments in (given, listed):
            if matches := overloads.best(overloads.viable(guides, arguments)):
                return matches[0].function.type.result.qualified_as(type)
    if not listed and isinstance(
        instance := template.scope.analyzer.instantiate(template, [], span), TypeName
    ):
        return instance.type
    raise diagnostics.LibraryGap(f"deducing the arguments of '{template}' from this initialiser", span)


def _constructor_guides(template: ClassTemplate) -> list[FunctionTemplate]:
    """Returns the implicit deduction guides: one for each constructor that is not itself a template."""
    source = template.definition
    brace = source and source.rest.code.find("{", source.name_at, source.rest.code.end)
    if not source or not brace:
        return []

    def read(at: int, scope: Scope) -> Function:
        given = [scope.names[parameter.name] for parameter in source.parameters]
        parameters, _, _ = declarators.read_parameters(Reader(source.rest.code, at, scope))
        instance = (
            None
            if scope.dependent
            else template.scope.analyzer.instantiate(
                template, flattened(list(map(_argument, given))), NOWHERE
            )
        )
        result = instance.type if isinstance(instance, TypeName) else Dependent("?")
        guide = Function(
            template.name,
            template.span,
            function_type(result, tuple(p.type.decayed for p in parameters)),
            scope,
        )
        guide.defaults = [parameter.default for parameter in parameters]
        return guide

    guides = []
    for item in template.scope.program.members(source.rest.code, brace, template.name):
        if item.names == [CONSTRUCTOR] and "template" not in item.words:
            guide = FunctionTemplate(template.name, template.span, source)
            guide.read = partial(read, item.name_at + 1)
            with suppress(*diagnostics.ILL_FORMED):  # its parameters mention members, which give no deduction
                guide.scope.analyzer.pattern_of(guide)
                guides.append(guide)
    return guides


def _argument(entity: Entity) -> Argument:
    if isinstance(entity, Pack):
        return tuple(map(_argument, entity.elements))
    if isinstance(entity, ExpressionAlias) and isinstance(entity.value, tree.Const):
        return Value(entity.value.type, int(entity.value.value))
    assert isinstance(entity, TypeName | Template)
    return entity.type if isinstance(entity, TypeName) else entity
