"""The rules where C's declarations differ from C++'s: tags, redeclarations and variable-length parameters."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.frontends.cuda.semantics.lookup import access, lookup
from simtdbg.frontends.cuda.semantics.model.entities import (
    ExpressionAlias,
    Function,
    Parameter,
    Record,
    TypeName,
    own_functions,
)
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, SavedPosition, Scope
from simtdbg.frontends.cuda.semantics.model.types import Class, Enum, Type
from simtdbg.frontends.cuda.semantics.types import declarators, specifier_lists
from simtdbg.frontends.cuda.syntax.token_buffer import OLD_STYLE
from simtdbg.frontends.cuda.tokens import is_c

UNPROTOTYPED = "unprototyped"  # added to the `words` of a function that is declared with `()`


def outside_records(scope: Scope) -> Scope:
    """Returns the scope around any structs, which is where C puts tags and enumerators declared in one."""
    while scope.record and scope.parent:
        scope = scope.parent
    return scope


def starts_tag(r: Reader) -> bool:
    """Tells whether C's rules apply to this `struct`, `union` or `enum`.

    A debugger's expression is C++, but may name a C file's tags.
    """
    in_debugger = r.span.file.name == access.EXPRESSION_FILE
    return is_c(r.span) or (in_debugger and lookup.find(r.scope, f"{r.peek()} {r.peek(1)}") is not None)


def find_tag(scope: Scope, key: str, name: str) -> Type | None:
    """Looks up a tag. Tags have their own name space in C, so they are stored with their keyword."""
    found = lookup.find(scope, f"{key} {name}") or scope.program.library.own_tag(name)
    found = found or scope.program.library.own(name)
    return found.type if isinstance(found, TypeName) and isinstance(found.type, Class | Enum) else None


def read_record(r: Reader) -> Type:
    """Reads a struct or union specifier. A body is read at once, since it may declare other tags."""
    start, key, context = r.at, r.take(), outside_records(r.scope)
    specifier_lists.read_attributes(r, specifier_lists.Specifiers())
    span, name = r.span, r.take() if r.at_name() else ""
    defines = r.peek() == "{"
    if not name and not defines:
        raise r.expected("a name")
    if not defines and (known := find_tag(context, key, name)):
        return known
    tag = name and f"{key} {name}"
    earlier = context.tags.get(tag)
    record = earlier.type.record if earlier and isinstance(earlier.type, Class) else None
    if record is None:
        record = Record(tag, span, context, key == "union")
        if tag:
            context.tags[tag] = TypeName(tag, span, record.type)
    if defines:
        if record.scope and not r.scope.frame:
            raise CompileError(f"'{tag}' is already defined", span, [("first here", record.span)])
        if not record.scope:
            record.span = span
            record.define = lambda: r.analyzer.define_class(record, SavedPosition(r.code, start, context))
            record.completed()
        r.skip()
        specifier_lists.read_attributes(r, specifier_lists.Specifiers())
    return record.type


def earlier_function(function: Function) -> Function | None:
    """Returns the earlier declaration of a C function, with the type of whichever declaration says more."""
    earlier = next(iter(own_functions(function.scope, function.name)), None)
    if not isinstance(earlier, Function):
        return None
    mine, theirs = function.type, earlier.type
    both_say = not {UNPROTOTYPED, OLD_STYLE} & (function.words | earlier.words)
    alike = [one.scalar for one in mine.parameters] == [one.scalar for one in theirs.parameters]
    if mine.result.scalar != theirs.result.scalar or (both_say and not alike):
        notes = [(f"it was a '{theirs}' here", earlier.span)]
        raise CompileError(f"'{function.name}' is declared again with another type", function.span, notes)
    if function.definition or UNPROTOTYPED in earlier.words:
        earlier.type, earlier.defaults = mine, function.defaults
        if not function.definition:  # calls that come before a definition still have no prototype
            earlier.words.discard(UNPROTOTYPED)
    else:
        function.defaults = earlier.defaults
        function.words.discard(UNPROTOTYPED)
    return earlier


def length_waits_for_body(r: Reader) -> bool:
    """Tells, at a parameter's `[`, whether the length may name other parameters."""
    inside = range(r.at + 1, r.code.partner[r.at])
    if r.peek(1) in ("*", "static", "const", "volatile"):
        return True
    named = (lookup.find(r.scope, r.texts[at]) for at in inside if r.code.is_name[at])
    return not all(isinstance(entity, ExpressionAlias | TypeName) for entity in named)


def with_lengths(parameter: Parameter, scope: Scope) -> Parameter:
    """Reads a parameter again at the start of the body, where the parameters before it have values."""
    if parameter.declaration is None:
        return parameter
    r = parameter.declaration.open(scope)
    type = declarators.read_declarator(r, specifier_lists.read_base_type(r)).type
    return parameter._replace(type=type.decayed)
