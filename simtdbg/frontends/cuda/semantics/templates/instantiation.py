"""Instantiates class, alias and variable templates, choosing among their partial specialisations."""

from __future__ import annotations

from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import deduction
from simtdbg.frontends.cuda.semantics.declarations import class_bodies, declarations, variables
from simtdbg.frontends.cuda.semantics.model import diagnostics
from simtdbg.frontends.cuda.semantics.model.entities import (
    NOWHERE,
    AliasTemplate,
    ClassTemplate,
    Entity,
    Record,
    Template,
    TemplateSource,
    TypeName,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition, Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    Argument,
    Dependent,
    Expansion,
    TemplateId,
    Type,
    is_dependent_argument,
    spell_arguments,
)
from simtdbg.frontends.cuda.semantics.templates import template_arguments
from simtdbg.frontends.cuda.semantics.types import declarators, names, template_parameters
from simtdbg.frontends.cuda.syntax.declaration_skeleton import scan_declaration


def instantiate(template: Template, written: list[Argument], span: Span) -> Entity:
    """Returns the entity that `name<arguments>` stands for. Instances are cached."""
    source, key = template.declaration, tuple(written)
    dependent = is_dependent_argument(key)
    fixed = sum(not parameter.placeholder.pack for parameter in source.parameters)
    if template.scope.library and len(key) > fixed == len(source.parameters) and not dependent:
        raise UnsupportedError(f"simtdbg's library lacks '{template}' with {len(key)} arguments", span)
    if dependent and _stands_for_class_template(template):
        return TypeName(template.name, span, TemplateId(template, written))  # deduced like the real class
    if dependent and (
        not isinstance(template, AliasTemplate) or any(isinstance(a, Expansion) for a in key[:fixed])
    ):
        type = TemplateId(template, written) if isinstance(template, ClassTemplate) else Dependent("?")
        return TypeName(template.name, span, type)
    if not span.file.library and any(
        isinstance(one, Type) and diagnostics.involves_library(one) for one in key
    ):
        template.scope.program.library_questions += 1
    if known := template.instances.get((key,)):
        return known
    with template.scope.program.instantiating(template, span):
        arguments = template_arguments.complete_arguments(
            source, deduction.assign_arguments(source, written, span), span
        )
        entity = template.instances.get((*arguments, ())) or _new_instance(template, arguments, span)
    # Cache it by the arguments as written, and by the complete ones. A final `()` keeps the keys apart.
    template.instances[(key,)] = template.instances[(*arguments, ())] = entity
    return entity


def _stands_for_class_template(template: Template) -> bool:
    """Tells whether this is an alias such as `basic_string`, which the library has only for `char`."""
    return template.scope.library and template.name.startswith("basic_")


def _new_instance(template: Template, arguments: tuple[Argument, ...], span: Span) -> Entity:
    template.scope.program.count_instance(spell_arguments(arguments), span)
    if isinstance(template, ClassTemplate):
        record = Record(template.name, template.span, template.scope)
        record.template, record.arguments = template, arguments
        record.define = partial(_define_instance, record)
        return TypeName(template.name, span, record.type)
    source, scope = _select(template, arguments)
    assert source
    if isinstance(template, AliasTemplate):
        scope.sfinae_template = template.name
        r = source.rest.open(scope)
        r.at = (r.code.find("=", r.at, r.code.end) or r.at) + 1
        try:
            return TypeName(template.name, span, declarators.read_type_id(r))
        except CompileError:
            if not _stands_for_class_template(template):
                raise
            raise UnsupportedError(
                f"simtdbg's library lacks '{template}{spell_arguments(arguments)}'", span
            ) from None
    return variables.read_instance(source.rest.open(scope), arguments)


def _define_instance(record: Record) -> None:
    assert record.template
    program = record.outer.program
    with program.instantiating(record.type, NOWHERE):
        source, scope = _select(record.template, record.arguments)
        if source is None:
            record.define = partial(_define_instance, record)  # its template may yet be defined
        else:
            class_bodies.define(record, SavedPosition(source.rest.code, source.rest.at, scope))


def _select(template: Template, arguments: tuple[Argument, ...]) -> tuple[TemplateSource | None, Scope]:
    """Returns the most specialised declaration that matches, and a scope with its parameters bound."""
    matches = [
        (source, scope)
        for source in template.specializations
        if (scope := _match(template, source, arguments))
    ]
    for source, scope in matches:
        if all(other is source or _specializes(source, other) for other, _ in matches):
            return source, scope
    if matches:
        raise UnsupportedError(f"choosing among the specialisations of '{template}'", template.span)
    return template.definition, template_parameters.bound_scope(
        template.definition or template.declaration, arguments
    )


def _written_arguments(source: TemplateSource, scope: Scope) -> list[Argument]:
    return names.read_arguments(Reader(source.rest.code, source.name_at + 2, scope))


def _pattern(source: TemplateSource) -> list[Argument]:
    if source.pattern is None:
        source.pattern = _written_arguments(source, template_parameters.pattern_scope(source))
    return source.pattern


def _match(template: Template, source: TemplateSource, arguments: tuple[Argument, ...]) -> Scope | None:
    """Returns a scope with a specialisation's parameters bound, or None if it does not match."""
    bindings = deduction.match_arguments(_pattern(source), arguments)
    if bindings is None:
        return None
    span, primary = template.span, template.declaration
    try:
        bound = template_arguments.complete_arguments(source, bindings, span)
        # Substituting checks the parts from which nothing was deduced.
        written = (
            _written_arguments(source, template_parameters.bound_scope(source, bound, True))
            if source.parameters
            else _pattern(source)
        )
        again = template_arguments.complete_arguments(
            primary, deduction.assign_arguments(primary, written, span), span
        )
    except diagnostics.ILL_FORMED:
        return None
    return template_parameters.bound_scope(source, bound) if again == arguments else None


def _specializes(source: TemplateSource, other: TemplateSource) -> bool:
    return not source.parameters or (
        deduction.match_arguments(_pattern(other), tuple(_pattern(source))) is not None
    )


def read_outside_members(record: Record, name: str) -> None:
    """Instantiates the definitions of a member that are written outside its class template."""
    owner: Record | None = record
    while owner:
        for source in owner.template.outside_members.get(name, []) if owner.template else []:
            if source not in owner.read_members and owner.template:
                owner.read_members.add(source)
                if scope := _match(owner.template, source, owner.arguments):
                    r = source.rest.open(scope)
                    declarations.read_item(r, scan_declaration(r.code, r.at))
        owner = owner.outer.declaration_context.record
