"""What a program's files share: the library, linkage, and the limit on templates."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

from simtdbg.base.errors import CompileError, SimtdbgError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.library import LibraryIndex
from simtdbg.frontends.cuda.semantics import declarations, lookup, tree
from simtdbg.frontends.cuda.semantics.entities import (
    NOWHERE,
    Entity,
    Function,
    FunctionTemplate,
    Namespace,
    Record,
    Refused,
    TypeName,
    Variable,
)
from simtdbg.frontends.cuda.semantics.layout import Layout
from simtdbg.frontends.cuda.semantics.scopes import Reader, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.types import Type
from simtdbg.frontends.cuda.syntax.code import Code
from simtdbg.frontends.cuda.syntax.outline import Item, outline, outline_one

MAX_TEMPLATE_DEPTH = 900
MAX_INSTANCES = 10_000
MAX_NAME_LENGTH = 20_000
MAX_READINGS = 20_000
# Several files may define such a function.
_REPEATABLE = {"inline", "constexpr", "specialization", "__device__"}


class Program:
    def __init__(self, cuda_arch: int, evaluate: Callable[[tree.Expr], tree.Expr]) -> None:
        self.cuda_arch = cuda_arch
        self.evaluate = evaluate  # a scalar's constant value; raises `NotConstant`
        self.index = LibraryIndex()
        self.library = self._library_namespace(None, "")
        self.missing_headers: list[tuple[str, Span]] = []
        self.functions: dict[str, Function] = {}  # definitions that other files can use, by link name
        self.variables: dict[str, Variable] = {}
        self.globals: dict[Variable, None] = {}  # the users', in the order of their initialisation
        self.kernels: list[Function | FunctionTemplate | Refused] = []
        self.refused: dict[str, UnsupportedError] = {}  # why an overload or a definition may be missing
        self.overloads_operators = self.overloads_delete = self.catches = False
        self.befriending: dict[Record, set[str]] = {}  # classes that may define friends, and their words
        self.layouts: dict[Record, Layout] = {}  # of the classes whose fields are being read
        self.readings: dict[object, tuple[object, int]] = {}  # see `Reader.once`
        self._depth = self._instances = 0
        self._nested_readings: int | None = None  # within the outermost `rereading`, if one is under way
        self._outlines: dict[tuple[Code, int], list[Item]] = {}

    def add_unit(self, code: Code) -> Scope:
        scope = Scope(self, ScopeKind.NAMESPACE, None)
        scope.extend(self.library)
        self.overloads_operators |= "operator" in code.texts
        self.overloads_delete |= self.overloads_operators and ("operator", "delete") in pairwise(code.texts)
        self.catches |= "catch" in code.texts
        declarations.read_namespace_body(Reader(code, 0, scope), code.end)
        return scope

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
        declarations.read_item(Reader(code, 0, scope), outline_one(code, 0))

    def library_type(self, name: str, span: Span) -> Type:
        entity = self.library.own(name)
        if not isinstance(entity, TypeName):
            raise UnsupportedError(f"simtdbg's library lacks '{name}'", span)
        return entity.type

    def standard(self, name: str) -> Entity | None:
        """A member of the library's `std`."""
        std = self.library.own("std")
        return lookup.find_in(std.scope, name) if isinstance(std, Namespace) else None

    def members(self, code: Code, brace: int, class_name: str) -> list[Item]:
        """A class body's outline, which every instance of a template shares."""
        if (code, brace) not in self._outlines:
            self._outlines[code, brace] = list(outline(code, brace + 1, code.partner[brace], class_name))
        return self._outlines[code, brace]

    @contextmanager
    def instantiating(self, what: object, span: Span) -> Iterator[None]:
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
        """Around what may be read more than once and may hold its like, since that work multiplies."""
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

    def definition_of(self, function: Function) -> Function | None:
        """The definition, in another file or in the library, of a function that is only declared."""
        if "static" in function.words and function.scope.kind is not ScopeKind.CLASS:
            return None
        for record, words in list(self.befriending.items()):
            if function.name in words and not function.record:
                lookup.own_functions(record.completed().friends, function.name)  # reading one exports it
        found = self.functions.get(function.link_name) or self.functions.get(function.name)
        if found or function.record:
            return found
        if "C" in function.words and (found := self.functions.get(function.name + function.type.signature)):
            return found
        return lookup.library_counterpart(self, function)

    def export(self, function: Function) -> None:
        earlier = self.functions.setdefault(function.link_name, function)
        repeatable = function.scope.templated or _REPEATABLE & (function.words | earlier.words)
        if earlier is not function and not repeatable:
            raise CompileError(
                f"'{function.full_name}' is defined in two files",
                function.span,
                [("also here", earlier.span)],
            )
