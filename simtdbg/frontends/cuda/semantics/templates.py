"""Instantiating templates, by reading their tokens again with the parameters bound."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics import (
    classes,
    declarations,
    declarators,
    deduction,
    folding,
    functions,
    member_pointers,
    names,
    problems,
    specifier_lists,
    tree,
    variables,
)
from simtdbg.frontends.cuda.semantics.entities import (
    NOWHERE,
    AliasTemplate,
    ClassTemplate,
    Entity,
    Function,
    FunctionTemplate,
    Overloads,
    Pack,
    Record,
    Synonym,
    Template,
    TemplateParameter,
    TemplateSource,
    TypeName,
    Unbound,
    Variable,
)
from simtdbg.frontends.cuda.semantics.scopes import Bookmark, Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.types import (
    Applied,
    Argument,
    Class,
    Dependent,
    Expansion,
    FunctionType,
    Placeholder,
    Reference,
    Type,
    Value,
    flattened,
    function_type,
    is_scalar,
    spell_arguments,
)
from simtdbg.frontends.cuda.syntax.outline import CONSTRUCTOR, outline_one

Bindings = dict[Placeholder, Argument]


def _entity(parameter: TemplateParameter, argument: Argument) -> Entity:
    name, span = parameter.name, parameter.span
    if isinstance(argument, tuple):
        return Pack(name, span, [_entity(parameter, element) for element in argument])
    if isinstance(argument, Template):
        return argument
    if isinstance(argument, Type):
        if parameter.type_at is None and not parameter.is_template:
            return TypeName(name, span, argument)
        return Unbound(name, span, argument, parameter.is_template)
    if isinstance(argument.value, int):
        return Synonym(name, span, tree.Const(argument.type, span, argument.value))
    if isinstance(argument.value, Function) and argument.value.record:
        return Synonym(name, span, member_pointers.to_function(argument.value, span))
    if isinstance(argument.value, Function):
        return Overloads(name, span, [argument.value])
    target = variables.refer(argument.value, span)
    by_address = not isinstance(argument.type, Reference)
    return Synonym(name, span, tree.AddressOf(argument.type, span, target) if by_address else target)


def _enter(scope: Scope, parameter: TemplateParameter, argument: Argument) -> None:
    scope.names[parameter.name] = _entity(parameter, argument)
    scope.has_packs |= isinstance(argument, tuple)
    scope.dependent |= is_dependent(argument)


def is_dependent(argument: Argument) -> bool:
    if isinstance(argument, tuple):
        return any(map(is_dependent, argument))
    return isinstance(argument, Type) and argument.dependent


def bound_scope(source: TemplateSource, arguments: Sequence[Argument], trying: bool = False) -> Scope:
    scope = source.rest.scope.child(ScopeKind.TEMPLATE)
    scope.templated = True
    scope.trying = source.rest.code.texts[source.name_at] * trying
    for parameter, argument in zip(source.parameters, arguments, strict=False):
        _enter(scope, parameter, argument)
    return scope


def pattern_scope(source: TemplateSource) -> Scope:
    return bound_scope(source, [parameter.placeholder for parameter in source.parameters])


def assign_arguments(source: TemplateSource, arguments: list[Argument], span: Span) -> Bindings:
    """Pairs written arguments with the parameters that they are for."""
    bindings: Bindings = {}
    for index, parameter in enumerate(source.parameters[: len(arguments)]):
        if parameter.placeholder.pack:
            return bindings | {parameter.placeholder: tuple(arguments[index:])}
        bindings[parameter.placeholder] = arguments[index]
    if len(arguments) > len(source.parameters):
        raise CompileError(f"too many template arguments: at most {len(source.parameters)} fit", span)
    return bindings


def complete_arguments(source: TemplateSource, bindings: Bindings, span: Span) -> tuple[Argument, ...]:
    """One argument for each parameter: defaults filled in, and values converted to their types."""
    scope = bound_scope(source, (), trying=True)
    arguments: list[Argument] = []
    for parameter in source.parameters:
        argument = bindings.get(parameter.placeholder, () if parameter.placeholder.pack else None)
        if argument is None:
            if parameter.default_at is None:
                raise CompileError(f"the template parameter '{parameter.name}' has no argument", span)
            argument = names.read_argument(Reader(source.rest.code, parameter.default_at, scope))
        argument = _fit(parameter, argument, Reader(source.rest.code, parameter.type_at or 0, scope), span)
        _enter(scope, parameter, argument)
        arguments.append(argument)
    return tuple(arguments)


def _fit(parameter: TemplateParameter, argument: Argument, r: Reader, span: Span) -> Argument:
    if isinstance(argument, tuple):
        return tuple(_fit(parameter, element, r.fork(r.at), span) for element in argument)
    if is_dependent(argument):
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


def apply(template: Template, written: list[Argument], span: Span) -> Entity:
    """What `name<arguments>` stands for, unless it names functions."""
    source, key = template.declaration, tuple(written)
    dependent = is_dependent(key)
    fixed = sum(not parameter.placeholder.pack for parameter in source.parameters)
    if dependent and (
        not isinstance(template, AliasTemplate) or any(isinstance(a, Expansion) for a in key[:fixed])
    ):
        type = Applied(template, written) if isinstance(template, ClassTemplate) else Dependent("?")
        return TypeName(template.name, span, type)
    if known := template.instances.get((key,)):
        return known
    with template.scope.program.instantiating(template, span):
        arguments = complete_arguments(source, assign_arguments(source, written, span), span)
        entity = template.instances.get((*arguments, ())) or _instantiate(template, arguments, span)
    # The first key is as written; the second is complete, and has one more element to tell it apart.
    template.instances[(key,)] = template.instances[(*arguments, ())] = entity
    return entity


def _instantiate(template: Template, arguments: tuple[Argument, ...], span: Span) -> Entity:
    template.scope.program.count_instance(spell_arguments(arguments), span)
    if isinstance(template, ClassTemplate):
        record = Record(template.name, template.span, template.scope)
        record.template, record.arguments = template, arguments
        record.define = partial(_define_instance, record)
        return TypeName(template.name, span, record.type)
    source, scope = _select(template, arguments)
    assert source
    if isinstance(template, AliasTemplate):
        scope.trying = template.name
        r = source.rest.open(scope)
        r.at = (r.code.find("=", r.at, r.code.end) or r.at) + 1
        return TypeName(template.name, span, declarators.read_type_id(r))
    return variables.read_instance(source.rest.open(scope), arguments)


def _define_instance(record: Record) -> None:
    assert record.template
    program = record.outer.program
    with program.instantiating(record.type, NOWHERE):
        source, scope = _select(record.template, record.arguments)
        if source is None:
            record.define = partial(_define_instance, record)  # its template may yet be defined
        else:
            classes.define(record, Bookmark(source.rest.code, source.rest.at, scope))


def _select(template: Template, arguments: tuple[Argument, ...]) -> tuple[TemplateSource | None, Scope]:
    """The most specialised declaration that matches, with its parameters bound."""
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
    return template.definition, bound_scope(template.definition or template.declaration, arguments)


def _written_arguments(source: TemplateSource, scope: Scope) -> list[Argument]:
    return names.read_arguments(Reader(source.rest.code, source.name_at + 2, scope))


def _pattern(source: TemplateSource) -> list[Argument]:
    if source.pattern is None:
        source.pattern = _written_arguments(source, pattern_scope(source))
    return source.pattern


def _match(template: Template, source: TemplateSource, arguments: tuple[Argument, ...]) -> Scope | None:
    bindings = deduction.match_arguments(_pattern(source), arguments)
    if bindings is None:
        return None
    span, primary = template.span, template.declaration
    try:
        bound = complete_arguments(source, bindings, span)
        # Substituting checks the parts from which nothing was deduced.
        written = (
            _written_arguments(source, bound_scope(source, bound, True))
            if source.parameters
            else _pattern(source)
        )
        again = complete_arguments(primary, assign_arguments(primary, written, span), span)
    except problems.ILL_FORMED:
        return None
    return bound_scope(source, bound) if again == arguments else None


def _specializes(source: TemplateSource, other: TemplateSource) -> bool:
    return not source.parameters or (
        deduction.match_arguments(_pattern(other), tuple(_pattern(source))) is not None
    )


def completed(record: Record) -> Record:
    """Also finds a member class that its template defines outside."""
    if not record.completed().scope and (outer := record.outer.home.record):
        read_outside_members(outer, record.name)
    return record.completed()


def read_outside_members(record: Record, name: str) -> None:
    """Reads, for one instance, the definitions of this name that follow its class template."""
    owner: Record | None = record
    while owner:
        for source in owner.template.outside_members.get(name, []) if owner.template else []:
            if source not in owner.read_members and owner.template:
                owner.read_members.add(source)
                if scope := _match(owner.template, source, owner.arguments):
                    r = source.rest.open(scope)
                    declarations.read_item(r, outline_one(r.code, r.at))
        owner = owner.outer.home.record


def pattern_of(template: FunctionTemplate) -> Function:
    if template.pattern is None:
        template.pattern = _read_function(template, template.declaration, pattern_scope(template.declaration))
    return template.pattern


def _read_function(template: FunctionTemplate, source: TemplateSource, scope: Scope) -> Function:
    if template.read:
        return template.read(scope)
    r = source.rest.open(scope)
    declarator = declarators.read_declarator(r, specifier_lists.read_specifiers(r))
    if not isinstance(declarator.type, FunctionType):
        raise UnsupportedError("a variable template with arguments in parentheses", template.span)
    function = functions.make_function(r, declarator)
    functions.read_definition(r, function, declarator)
    return function


def specialize(template: FunctionTemplate, bindings: Bindings) -> Function | None:
    """The function that these arguments give, or None if substituting them fails."""
    program, source = template.scope.program, template.declaration
    try:
        with program.instantiating(template, NOWHERE):
            arguments = complete_arguments(source, bindings, template.span)
            if arguments not in template.instances:
                template.instances[arguments] = None  # a signature that needs itself is not viable
                try:
                    function = _read_function(template, source, bound_scope(source, arguments, trying=True))
                except Exception:
                    del template.instances[arguments]
                    raise
                function.template, function.arguments = template, arguments
                template.instances[arguments] = function
    except problems.ILL_FORMED:
        return None
    instance = template.instances[arguments]
    return instance if isinstance(instance, Function) else None


def find_definition(function: Function) -> None:
    """Gives a function its body, if a template has one for it."""
    if function.definition is None and function.scope.record:
        read_outside_members(function.scope.record, function.name)
    template = function.template
    if function.definition is None and template and template.definition:
        scope = bound_scope(template.definition, function.arguments)
        defined = _read_function(template, template.definition, scope)
        function.definition, function.span = defined.definition, defined.span
        function.words |= defined.words
        function.max_threads = function.max_threads or defined.max_threads


def find_variable_definition(variable: Variable) -> None:
    if not variable.defined and variable.scope.home.record:
        read_outside_members(variable.scope.home.record, variable.name)


def constructor_guides(template: ClassTemplate) -> list[FunctionTemplate]:
    """For each constructor that is no template itself, a function template that returns the class."""
    source = template.definition
    brace = source and source.rest.code.find("{", source.name_at, source.rest.code.end)
    if not source or not brace:
        return []

    def read(at: int, scope: Scope) -> Function:
        given = [scope.names[parameter.name] for parameter in source.parameters]
        parameters, _, _ = declarators.read_parameters(Reader(source.rest.code, at, scope))
        instance = (
            None if scope.dependent else apply(template, flattened(list(map(_argument, given))), NOWHERE)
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
            with suppress(*problems.ILL_FORMED):  # its parameters mention members, which give no deduction
                pattern_of(guide)
                guides.append(guide)
    return guides


def _argument(entity: Entity) -> Argument:
    if isinstance(entity, Pack):
        return tuple(map(_argument, entity.elements))
    if isinstance(entity, Synonym) and isinstance(entity.value, tree.Const):
        return Value(entity.value.type, int(entity.value.value))
    assert isinstance(entity, TypeName | Template)
    return entity.type if isinstance(entity, TypeName) else entity
