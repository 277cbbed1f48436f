"""Declaring templates. Only the header is read; the rest waits for an instance."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics import declarations, declarators, lookup, names, problems, templates
from simtdbg.frontends.cuda.semantics.entities import (
    AliasTemplate,
    ClassTemplate,
    FunctionTemplate,
    Template,
    TemplateParameter,
    TemplateSource,
    VariableTemplate,
)
from simtdbg.frontends.cuda.semantics.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.types import Class, Placeholder
from simtdbg.frontends.cuda.syntax.outline import Item, Kind, may_open_angles, outline_one, skip_angles


def read_declaration(r: Reader, item: Item) -> None:
    if r.peek(1) != "<":
        _read_explicit_instantiation(r, item)
        return
    r.take()
    parameters = read_parameters(r)
    defines = item.body is not None or item.kind in (Kind.ALIAS, Kind.OBJECT) or r.texts[item.end - 3] == "="
    source = TemplateSource(parameters, r.bookmark(), item.name_at, defines)
    if not item.names:
        raise r.expected("a declaration")
    text, span = item.names[0], r.code.spans[item.name_at]
    if parameters and _defer_outside_member(r, item, source):
        return
    if not parameters and (item.kind is Kind.FUNCTION or (item.qualifiers and item.kind is not Kind.TYPE)):
        declarations.read_item(r, outline_one(r.code, r.at), frozenset({"specialization"}))
        return
    home = r.scope.home
    if item.qualifiers:
        inner = r.fork(item.qualifiers[0])
        home = names.read_declared_name(inner).qualifier or home
    if item.kind is not Kind.FUNCTION and r.texts[item.name_at + 1] == "<":
        primary = lookup.find_in(home, text) if item.qualifiers else lookup.find(r.scope, text)
        if not isinstance(primary, Template):
            raise problems.undeclared(r.scope, text, span)
        primary.specializations += [source] * defines
    elif item.kind is Kind.FUNCTION:
        source.conditions = _conditions(r, source, item)
        _declare_function_template(FunctionTemplate(text, span, source), home, item)
    else:
        kind = {Kind.TYPE: ClassTemplate, Kind.ALIAS: AliasTemplate}.get(item.kind, VariableTemplate)
        earlier = home.own(text)
        if isinstance(earlier, kind) and not (earlier.definition and defines):
            _redeclare(earlier, source)
        else:
            lookup.declare(home, kind(text, span, source), item.name_at)


def read_parameters(r: Reader) -> list[TemplateParameter]:
    """From the `<`."""
    end = skip_angles(r.code, r.at)
    if end is None:
        raise CompileError("this list of template parameters is never closed", r.span)
    parameters: list[TemplateParameter] = []
    while r.at + 1 < end and r.peek(1) != ">":
        r.take()
        start, default = r.at, None
        while r.at < end - 1 and r.peek() != ",":
            default = r.at + 1 if r.peek() == "=" and not default else default
            inner = r.peek() == "<" and may_open_angles(r.code, r.at)
            after = skip_angles(r.code, r.at) if inner else None
            r.at = after if after and after < end else r.code.after(r.at)
        parameters.append(_parameter(r, start, default - 1 if default else r.at, default, len(parameters)))
    r.at = end
    return parameters


def _parameter(r: Reader, start: int, end: int, default: int | None, index: int) -> TemplateParameter:
    texts, last = r.texts, end - 1
    if texts[last] in (")", "]") or texts[last - 1 : end] == [")", "const"]:
        # As in `int (*name)(int)` and `int name(int)`.
        inner = (
            at for at in range(start, end) if texts[at - 1] in ("*", "&") and texts[at - 2] in ("(", "::")
        )
        last = next(inner, (r.code.find("(", start, end) or end) - 1)
    named = last > start and r.code.is_name[last] and texts[last - 1] != "::"
    pack = "..." in texts[max(end - 2, start) : end]
    is_template = texts[start] == "template"
    is_type = texts[start] in ("class", "typename") and end - start <= 1 + pack + named
    type_at = None if is_type or is_template else start
    needs_type = (
        type_at is not None and not {"&", "("}.isdisjoint(texts[start:end]) and "<" not in texts[start:end]
    )
    # Named by position, so that two declarations of one template spell their signatures alike.
    placeholder = Placeholder(f"${index}", pack)
    name = texts[last] if named else f"${index}"
    return TemplateParameter(name, r.code.spans[last], placeholder, type_at, default, is_template, needs_type)


def _defer_outside_member(r: Reader, item: Item, source: TemplateSource) -> bool:
    """Keeps the definition of a class template's member until an instance needs it."""
    at = next((at for at in item.qualifiers if r.texts[at + 1] == "<"), None)
    if at is None:
        return False
    scope: Scope | None = None
    for qualifier in item.qualifiers[: item.qualifiers.index(at) + 1]:
        text = r.texts[qualifier]
        found = lookup.find_in(scope, text, True) if scope else lookup.find(r.scope, text, True)
        scope = getattr(found, "scope", None)
    if not isinstance(found, ClassTemplate):
        raise problems.undeclared(r.scope, text, r.code.spans[at])
    source.name_at = at
    if not names.is_dependent(r.fork(at, templates.pattern_scope(source)), at, item.name_at):
        source.name_at = item.name_at
        return False
    found.outside_members.setdefault(item.names[0], []).append(source)
    return True


def _conditions(r: Reader, source: TemplateSource, item: Item) -> tuple[str, ...]:
    """The arguments of each `enable_if` before the name, with template parameters named by position."""
    positions = {one.name: one.placeholder.name for one in source.parameters}
    found: list[str] = []
    for at in range(item.start, item.name_at):
        before = [
            text for text in r.texts[max(at - 4, item.start) : at] if text not in ("typename", "std", "::")
        ]
        is_default = before[-1:] == ["="]  # which only one of the declarations has
        if r.texts[at].startswith("enable_if") and not is_default and (end := skip_angles(r.code, at + 1)):
            found += [positions.get(text, text) for text in r.texts[at + 1 : end]]
    return tuple(found)


def _declare_function_template(template: FunctionTemplate, home: Scope, item: Item) -> None:
    source, earlier = template.declaration, home.own(template.name)
    if isinstance(earlier, ClassTemplate):
        earlier.guides.append(template)
        return
    alike = [
        other
        for other in lookup.own_functions(home, template.name)
        if isinstance(other, FunctionTemplate)
        and not (other.definition and source.defines)
        and len(other.declaration.parameters) == len(source.parameters)
        and str(templates.pattern_of(other).type) == str(templates.pattern_of(template).type)
    ]
    same = [other for other in alike if other.declaration.conditions == source.conditions]
    if found := same or (alike if item.qualifiers else []):
        _redeclare(found[0], source)
        return
    if item.qualifiers:
        raise CompileError(f"no declaration of '{template.name}' matches this definition", template.span)
    lookup.declare(home, template, item.name_at)
    if "__global__" in item.words and not home.library:
        home.program.kernels.append(template)


def _redeclare(template: Template, source: TemplateSource) -> None:
    if source.defines:
        template.definition = source
    if any(parameter.default_at for parameter in source.parameters):
        if source.rest.code is template.declaration.rest.code:
            source.parameters = [
                own._replace(default_at=own.default_at or earlier.default_at)
                for own, earlier in zip(source.parameters, template.declaration.parameters, strict=False)
            ]
        template.declaration = source
        if isinstance(template, FunctionTemplate):
            template.pattern = None


def _read_explicit_instantiation(r: Reader, item: Item) -> None:
    """It matters only to other files, which find the instance by its link name."""
    if r.accept("extern"):
        return
    r.take()
    if item.kind is not Kind.TYPE:
        declarations.read_declaration(r, frozenset({"specialization"}))
        return
    r.take()
    type = declarators.read_simple_type(r)
    if isinstance(type, Class) and type.record.template:
        for name in type.record.template.outside_members:
            templates.read_outside_members(type.record.completed(), name)
