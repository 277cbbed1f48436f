"""Builds the errors that must decide whether the program is wrong or simtdbg's library is incomplete.

The first is a `CompileError` (status 65), and the second an `UnsupportedError` (status 69).
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from simtdbg.base.errors import CompileError, SimtdbgError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda import derived
from simtdbg.frontends.cuda.semantics.model.entities import Record
from simtdbg.frontends.cuda.semantics.model.program import ProgramState
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Array, Class, Indirection, Type
from simtdbg.frontends.cuda.syntax.token_buffer import KEYWORDS

INDEX_VARIABLES = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_TEMPLATE_NAMES = frozenset(
    "thrust cub cutlass cute nv torch at c10 pybind11 boost Eigen cv texture surface".split()
)
_SOURCE_HEADER = re.compile(r"(thrust|cub|cuda|cutlass|cute|nv|cooperative_groups)/.*|[^.]*|.*\.(hpp|cuh)")

_LACKING_KEYWORDS = {
    word: feature
    for feature, words in {
        "C++20 concepts": "concept requires",
        "C++20 coroutines": "co_await co_return co_yield",
        "C++20 modules": "import export module",
        "C++20's UTF-8 character type": "char8_t",
        "complex types": "_Complex __complex __complex__ __real__ __imag__ __real __imag",
        "decimal floats": "_Decimal32 _Decimal64 _Decimal128",
        "GNU C's local labels": "__label__",
        "this type": "_Atomic _Float16 _Float32 _Float64 _Float128 __float80 __float128",
    }.items()
    for word in words.split()
}


class LibraryGap(UnsupportedError):
    """The code is ill-formed with simtdbg's library, but may be valid with the real one."""


class MissingName(UnsupportedError):
    """A name belongs to a compiled library that simtdbg lacks.

    That matters only if the program gets there.
    """


class MissingFunction(LibraryGap, MissingName):
    """A call is of such a name, whose existence a template may only be testing."""


class LibraryAssertion(CompileError):
    """A `static_assert` of the library has failed. Each states something that nvcc rejects too."""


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
    if later and (earlier := program.unsupported.get(name)):  # a declaration that could not be read
        return type(earlier)(earlier.message, earlier.span, [(f"'{name}' is used here", span)])
    if later:
        return CompileError(f"'{name}' is used before it is declared", span, [("declared here", later.span)])
    if header := absent_header(scope, name) or (_sees_std(scope) and absent_header(scope, f"std::{name}")):
        return needs_header(name, header, span)
    if is_of_missing_library(program, name):
        return MissingName(f"simtdbg's library lacks '{name}'", span)
    if program.index.lacks(name) or any(lacks_in(used, name) for used in _library_namespaces(scope)):
        return UnsupportedError(f"simtdbg's library lacks '{name}'", span)
    for record in (outer.record for outer in _outwards(scope) if outer.record):
        if _lacks_member(record, name, program.standard):
            return no_field(record, name, span)
    if name in _LACKING_KEYWORDS:
        return UnsupportedError(f"{_LACKING_KEYWORDS[name]} ('{name}')", span)
    if name.startswith(("__builtin_", "__nv", "__sync_", "__atomic_")):
        return UnsupportedError(f"simtdbg lacks the built-in '{name}'", span)
    if program.missing_headers:
        headers = ", ".join(dict.fromkeys(f"<{header}>" for header, _ in program.missing_headers))
        return (UnsupportedError if _lacks_templates(program) else MissingName)(
            f"'{name}' is not declared; it may come from {headers}, which simtdbg lacks", span
        )
    if name in program.index.namespaces.get("std::", ()):
        return CompileError(f"'{name}' is not declared; did you mean 'std::{name}'?", span)
    known = [word for outer in _outwards(scope) for word in _names(outer)]
    known += [*program.index.namespaces[""], *INDEX_VARIABLES, *KEYWORDS]
    return CompileError(f"'{name}' is not declared{_suggestion(name, tuple(known))}", span)


def _lacks_templates(program: ProgramState) -> bool:
    """Tells whether a missing header is one of C++ source, which another front end may have."""
    return any(_SOURCE_HEADER.fullmatch(header) for header, _ in program.missing_headers)


def is_of_missing_library(program: ProgramState, name: str) -> bool:
    """Tells whether a name belongs to a compiled library, and not to the compiler or to templates."""
    return program.index.lacks(name) and not name.startswith("_") and name not in _TEMPLATE_NAMES


def _library_namespaces(scope: Scope) -> Iterator[Scope]:
    """Yields the library's namespaces that an unqualified name is looked up in."""
    for outer in _outwards(scope):
        for used in (outer, *outer.usings):
            if is_partial(namespace := used.library_namespace or used):
                yield namespace


def _sees_std(scope: Scope) -> bool:
    return any(namespace.prefix == "std::" for namespace in _library_namespaces(scope))


def lacks_in(namespace: Scope, name: str) -> bool:
    return name in (derived.standard_names(namespace.prefix.removesuffix("::")) or ())


def _lacks_member(record: Record, name: str, year: int) -> bool:
    """Tells whether the standard gives this member to the class or to one of its bases."""
    ancestors = (one for one, _ in record.ancestors() if one.outer.prefix.startswith("std::"))
    return any(
        one.outer.library and name in (derived.standard_names(f"::{one.name}", year) or ())
        for one in ancestors
    )


def absent_header(scope: Scope, name: str) -> str | None:
    """Returns a header that would declare a library name, if the file includes none that does."""
    unit = scope.program.settings_in(scope)
    headers = unit and derived.headers_by_name(unit.needs_c_headers).get(name)
    if not unit or not headers or scope.program.missing_headers:  # a missing one may include any other
        return None
    return headers[0] if unit.headers.isdisjoint(headers) else None


def needs_header(name: str, header: str, span: Span) -> CompileError:
    return CompileError(f"'{name}' is not declared; it needs #include <{header}>", span)


def no_member(scope: Scope, name: str, span: Span) -> SimtdbgError:
    owner = scope.prefix.removesuffix("::")
    if not owner:
        return undeclared(scope, name, span)
    if scope.record:
        return no_field(scope.record, name, span)
    namespace = scope.library_namespace or scope
    if is_partial(namespace):
        is_known = owner == "std" and not name.startswith("_") and not scope.program.missing_headers
        if is_known and not lacks_in(namespace, name) and not scope.program.index.lacks(name):
            hint = _suggestion(name, tuple(_names(namespace)))
            return CompileError(f"'std' has no member '{name}'{hint}", span)
        return UnsupportedError(f"simtdbg's library lacks '{owner}::{name}'", span)
    if scope.program.missing_headers and scope.kind is ScopeKind.NAMESPACE:
        return undeclared(scope, f"{owner}::{name}", span)
    return CompileError(f"'{owner}' has no member '{name}'{_suggestion(name, tuple(_names(scope)))}", span)


def no_field(record: Record, name: str, span: Span) -> SimtdbgError:
    ancestors = [ancestor for ancestor, _ in record.ancestors()]
    lacking = f"simtdbg's library lacks '{record.full_name}::{name}'"
    if _lacks_member(record, name, record.outer.program.standard):
        return UnsupportedError(lacking, span)  # no substitution failure: that would pick another overload
    partial = [ancestor for ancestor in ancestors if is_partial(ancestor.outer)]
    if partial:
        is_known = derived.standard_names(f"::{partial[0].name}") is not None and name[0].isalpha()
        if not is_known or name.startswith("operator") or _lacks_member(record, name, 2020):
            return LibraryGap(lacking, span)
    known = [word for ancestor in ancestors if ancestor.scope for word in _names(ancestor.scope)]
    hint = "" if record.template or span.file.library else _suggestion(name, tuple(known))
    is_vector = any(field.name == "x" for field in record.fields)  # such as `uint3`, which is complete
    if record.outer.library and not (partial or hint or is_vector) and len(name) > 1:
        return LibraryGap(lacking, span)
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
    if type(error) in (UnsupportedError, LibraryAssertion):
        return type(error)(error.message, span)
    return LibraryGap(f"simtdbg's library cannot do {what}", span, [(error.message, error.span)])


def host_variable(name: str, span: Span) -> CompileError:
    hint = "mark it __device__, or pass it as an argument"
    return CompileError(f"'{name}' is a host variable, which device code cannot use; {hint}", span)


def device_only_declaration(span: Span) -> UnsupportedError:
    return UnsupportedError("outside device code, a variable or type that depends on __CUDA_ARCH__", span)


def not_found(name: Name, scope: Scope) -> Exception:
    """Returns the error for a name that lookup did not find."""
    if name.qualifier:
        return no_member(name.qualifier, name.text, name.span)
    return undeclared(scope, name.text, name.span)
