"""Builds the errors that must decide whether the program is wrong or simtdbg's library is incomplete.

The first is a `CompileError` (status 65), and the second an `UnsupportedError` (status 69).
"""

from collections.abc import Iterator
from functools import lru_cache

from simtdbg.base.errors import CompileError, SimtdbgError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.model.entities import Record
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Array, Class, Indirection, Type
from simtdbg.frontends.cuda.syntax.token_buffer import KEYWORDS

INDEX_VARIABLES = ("threadIdx", "blockIdx", "blockDim", "gridDim")


class LibraryGap(UnsupportedError):
    """The code is ill-formed with simtdbg's library, but may be valid with the real one."""


# The errors that make a template's substitution fail without failing the program (SFINAE).
ILL_FORMED = (CompileError, LibraryGap)


def is_partial(scope: Scope) -> bool:
    """Tells whether this is a library namespace or class, which may lack members that the real one has."""
    return scope.library and bool(scope.prefix) and not scope.frame


def involves_library(type: Type) -> bool:
    while isinstance(type, Indirection | Array):
        type = type.element if isinstance(type, Array) else type.target
    return isinstance(type, Class) and is_partial(type.record.outer)


def mismatch(message: str, span: Span, *types: Type) -> SimtdbgError:
    """Returns the error for types that do not fit. If one is the library's, the library may be at fault."""
    if any(map(involves_library, types)):
        return LibraryGap(f"{message}, at least with simtdbg's library", span)
    return CompileError(message, span)


def undeclared(scope: Scope, name: str, span: Span) -> SimtdbgError:
    """Returns the error for an unknown unqualified name, with a suggestion if a known one is close."""
    program = scope.program
    later = next((found for outer in _outwards(scope) if (found := outer.names.get(name))), None)
    if later:
        return CompileError(f"'{name}' is used before it is declared", span, [("declared here", later.span)])
    standard = any(used.library for outer in _outwards(scope) for used in outer.usings)
    if program.index.lacks(name) or (standard and program.index.lacks(f"std::{name}")):
        return UnsupportedError(f"simtdbg's library lacks '{name}'", span)
    if name.startswith(("__builtin_", "__nv", "__sync_", "__atomic_")):
        return UnsupportedError(f"simtdbg lacks the built-in '{name}'", span)
    if program.missing_headers:
        headers = ", ".join(dict.fromkeys(f"<{header}>" for header, _ in program.missing_headers))
        return UnsupportedError(
            f"'{name}' is not declared; it may come from {headers}, which simtdbg lacks", span
        )
    if name in program.index.namespaces.get("std::", ()):
        return CompileError(f"'{name}' is not declared; did you mean 'std::{name}'?", span)
    known = [word for outer in _outwards(scope) for word in _names(outer)]
    known += [*program.index.namespaces[""], *INDEX_VARIABLES, *KEYWORDS]
    return CompileError(f"'{name}' is not declared{_suggestion(name, tuple(known))}", span)


def no_member(scope: Scope, name: str, span: Span) -> SimtdbgError:
    owner = scope.prefix.removesuffix("::")
    if not owner:
        return undeclared(scope, name, span)
    if scope.record:
        return no_field(scope.record, name, span)
    if is_partial(scope.library_namespace or scope):
        return UnsupportedError(f"simtdbg's library lacks '{owner}::{name}'", span)
    if scope.program.missing_headers and scope.kind is ScopeKind.NAMESPACE:
        return undeclared(scope, f"{owner}::{name}", span)
    return CompileError(f"'{owner}' has no member '{name}'{_suggestion(name, tuple(_names(scope)))}", span)


def no_field(record: Record, name: str, span: Span) -> SimtdbgError:
    ancestors = [ancestor for ancestor, _ in record.ancestors()]
    if any(is_partial(ancestor.outer) for ancestor in ancestors):
        return LibraryGap(f"simtdbg's library lacks '{record.full_name}::{name}'", span)
    known = [word for ancestor in ancestors if ancestor.scope for word in _names(ancestor.scope)]
    hint = "" if record.template or span.file.library else _suggestion(name, tuple(known))
    if record.outer.library and not hint and len(name) > 1:
        return LibraryGap(f"simtdbg's library lacks '{record.full_name}::{name}'", span)
    return CompileError(f"'{record.full_name}' has no member '{name}'{hint}", span)


def _outwards(scope: Scope | None) -> Iterator[Scope]:
    while scope:
        yield scope
        scope = scope.parent


def _names(scope: Scope) -> list[str]:
    return [*scope.names, *scope.tags, *scope.pending]


@lru_cache(maxsize=4)  # a tentative reading can meet the same error many times
def _suggestion(name: str, known: tuple[str, ...]) -> str:
    from difflib import get_close_matches  # only an error pays for this import

    by_lower_case = {word.lower(): word for word in reversed(known) if word != name}
    close = get_close_matches(name[:80].lower(), by_lower_case, n=1, cutoff=0.75)
    return f"; did you mean '{by_lower_case[close[0]]}'?" if close else ""


def moved_to_user(error: SimtdbgError, what: str, span: Span) -> SimtdbgError:
    """Returns an error from inside the library, restated at the user's line that led to it."""
    if span.file.library or (error.span and not error.span.file.library):
        return error
    if type(error) is UnsupportedError:
        return UnsupportedError(error.message, span)
    return LibraryGap(f"simtdbg's library cannot do {what}", span, [(error.message, error.span)])


def device_only_declaration(span: Span) -> UnsupportedError:
    return UnsupportedError("outside device code, a variable or type that depends on __CUDA_ARCH__", span)


def not_found(name: Name, scope: Scope) -> Exception:
    """Returns the error for a name that lookup did not find."""
    if name.qualifier:
        return no_member(name.qualifier, name.text, name.span)
    return undeclared(scope, name.text, name.span)
