"""The state of analysing one source file: the library, its definitions, and the limits on templates."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Set
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from simtdbg.base.errors import SimtdbgError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.library import library_index
from simtdbg.frontends.cuda.object_code import CFunction, OtherFiles, defined_twice
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.analyzer import Analyzer
from simtdbg.frontends.cuda.semantics.model.entities import (
    NOWHERE,
    Function,
    FunctionTemplate,
    Namespace,
    Record,
    TypeName,
    UnsupportedDeclaration,
    Variable,
)
from simtdbg.frontends.cuda.semantics.model.layout import Layout
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import Type
from simtdbg.frontends.cuda.syntax.declaration_skeleton import Item, scan_declaration, scan_declarations
from simtdbg.frontends.cuda.syntax.token_buffer import TokenBuffer

MAX_TEMPLATE_DEPTH = 900
MAX_INSTANCES = 10_000
MAX_NAME_LENGTH = 20_000
MAX_READINGS = 20_000
# Several files may define a function that has one of these specifiers.
_REPEATABLE = {"inline", "constexpr", "specialization", "__device__"}


def is_repeatable(function: Function) -> bool:
    return function.scope.templated or not _REPEATABLE.isdisjoint(function.words)


class UnitSettings(NamedTuple):
    """What preprocessing and the command line decided for one translation unit."""

    headers: Set[str]  # those of the library that it includes
    macros: Container[str]
    standard: int  # the year of its version of C++
    relaxed_constexpr: bool
    needs_c_headers: bool  # `printf` and the like are declared only by their headers


class ProgramState:
    """One source file under analysis, with the library. Every scope refers to it."""

    def __init__(
        self,
        cuda_arch: int,
        analyzer: Analyzer,
        evaluate: Callable[[tree.Expr], tree.Expr],
        others: OtherFiles | None,
    ) -> None:
        self.others = others  # None if the program has no other file
        self.cuda_arch = cuda_arch
        self.analyzer = analyzer
        self.evaluate = evaluate  # returns a scalar's constant value, or raises `NotConstant`
        self.index = library_index()
        self.library = self._library_namespace(None, "")
        self.missing_headers: list[tuple[str, Span]] = []
        self.functions: dict[str, Function] = {}  # definitions that other files can use, by link name
        self.code: TokenBuffer | None = None  # the file's tokens
        self.settings: UnitSettings | None = None
        self.traits: Set[str] = frozenset()
        # What the user's files define outside templates, and their `extern __shared__` declarations.
        self.definitions: list[Function | Record | Variable] = []
        self.dynamic_shared: list[Variable] = []
        self.templates: list[tuple[Scope, TokenBuffer, Item]] = []  # the user's, at namespace scope
        self.library_questions = 0  # how often a trait or template was given a class of the library
        self.variables: dict[str, Variable] = {}
        self.globals: dict[Variable, None] = {}  # the user's globals, in the order of their initialisation
        self.kernels: list[Function | FunctionTemplate | UnsupportedDeclaration] = []
        # By name: why an overload or a definition may be missing.
        self.unsupported: dict[str, UnsupportedError] = {}
        self.overloads_operators = False
        # Classes that may define friend functions, each with its body's tokens.
        self.friend_definers: dict[Record, set[str]] = {}
        self.layouts: dict[Record, Layout] = {}  # for the classes whose fields are being read
        self.readings: dict[object, tuple[object, int]] = {}  # see `Reader.once`
        self._depth = self._instances = 0
        # The count within the outermost `rereading`, if one is under way.
        self._nested_readings: int | None = None
        self._skeletons: dict[tuple[TokenBuffer, int], list[Item]] = {}

    def _library_namespace(self, parent: Scope | None, name: str) -> Scope:
        scope = Scope(self, ScopeKind.NAMESPACE, parent, name)
        scope.library = True
        scope.pending.update(self.index.namespaces[scope.prefix])
        scope.read_pending = partial(self._read_library_declaration, scope)
        for prefix in self.index.namespaces:
            inner = prefix.removeprefix(scope.prefix)
            if prefix.startswith(scope.prefix) and inner.count("::") == 1:
                child = self._library_namespace(scope, inner[:-2])
                scope.names[inner[:-2]] = Namespace(inner[:-2], NOWHERE, child)
                if prefix in self.index.inline_namespaces:
                    scope.usings.append(child)
        return scope

    def _read_library_declaration(self, scope: Scope, number: int) -> None:
        code = self.index.code(number)
        self.analyzer.read_item(Reader(code, 0, scope), scan_declaration(code, 0))

    @property
    def standard(self) -> int:
        """The year of the program's version of C++."""
        return self.settings.standard if self.settings else 2017

    def others_have(self, question: str) -> bool | CFunction:
        """Tells whether another file has a trait, or defines a link name."""
        return self.others.ask(question) if self.others else False

    def has(self, trait: str) -> bool:
        """Tells whether any file of the program has a trait, such as `CATCHES`."""
        return trait in self.traits or bool(self.others_have(trait))

    def settings_in(self, scope: Scope) -> UnitSettings | None:
        return None if scope.root is self.library else self.settings

    def library_type(self, name: str, span: Span) -> Type:
        entity = self.library.own(name)
        if not isinstance(entity, TypeName):
            raise UnsupportedError(f"simtdbg's library lacks '{name}'", span)
        return entity.type

    def members(self, code: TokenBuffer, brace: int, class_name: str) -> list[Item]:
        """Returns the skeletons of a class's members. All instances of a template share them."""
        if (code, brace) not in self._skeletons:
            self._skeletons[code, brace] = list(
                scan_declarations(code, brace + 1, code.partner[brace], class_name)
            )
        return self._skeletons[code, brace]

    @contextmanager
    def instantiating(self, what: object, span: Span) -> Iterator[None]:
        """Counts one level of instantiation, and adds a "needed here" note to an error inside it."""
        if self._depth >= MAX_TEMPLATE_DEPTH:
            raise UnsupportedError(f"templates nest deeper than {MAX_TEMPLATE_DEPTH}", span)
        self._depth += 1
        outer_readings, self._nested_readings = self._nested_readings, None
        try:
            yield
        except SimtdbgError as error:
            if not error.notes and not span.file.library and error.span and error.span.line != span.line:
                error.notes.append((f"in '{what}', needed here", span))
            raise
        finally:
            self._depth -= 1
            self._nested_readings = outer_readings

    @contextmanager
    def rereading(self, span: Span) -> Iterator[None]:
        """Counts a reading of tokens that may be read many times.

        Nested ones multiply, so they are limited.
        """
        before = self._nested_readings
        self._nested_readings = (before or 0) + 1
        if self._nested_readings > MAX_READINGS:
            what = "template arguments and default values nest so that they are read"
            raise UnsupportedError(f"{what} more than {MAX_READINGS:,} times", span)
        try:
            yield
        finally:
            if before is None:
                self._nested_readings = None

    def count_instance(self, name: str, span: Span) -> None:
        self._instances += 1
        if self._instances > MAX_INSTANCES:
            raise UnsupportedError(
                f"the program needs more than {MAX_INSTANCES:,} instances of templates", span
            )
        if len(name) > MAX_NAME_LENGTH:
            raise UnsupportedError(
                f"a template's instance has a name of over {MAX_NAME_LENGTH:,} characters", span
            )

    def unique_definitions(self) -> dict[str, str]:
        """Maps the link name of all that only one file may define to a name that its users must mention.

        For a member that is its class's name. Any program may use an operator.
        """
        found = {name: each.name for name, each in self.variables.items() if not each.type.const}
        found |= {
            f"{name} of {each.span}": each.name for name, each in self.variables.items() if each.type.const
        }
        for name, function in self.functions.items():
            words, record = function.words, function.record
            if not (
                function.span.file.library or function.scope.templated or words & {"inline", "constexpr"}
            ):
                link_name = f"{name} of {function.span}" if words & _REPEATABLE else name
                found["main" if function.full_name == "main" else link_name] = (
                    record.name if record else function.name
                )
        return {link_name: name if name.isidentifier() else "main" for link_name, name in found.items()}

    def export(self, function: Function) -> None:
        """Makes a function's definition available to other files."""
        earlier = self.functions.setdefault(function.link_name, function)
        if earlier is not function and not (is_repeatable(function) or is_repeatable(earlier)):
            raise defined_twice(function.full_name, function.span, earlier.span)
