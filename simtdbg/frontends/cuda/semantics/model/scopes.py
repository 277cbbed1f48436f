"""Scopes, and the `Reader` that walks tokens inside a scope.

Functions named `read_...` take a reader as `r`, consume one construct, and leave it just past that construct.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.model.types import Argument, Type
from simtdbg.frontends.cuda.syntax.token_buffer import Cursor, TokenBuffer

if TYPE_CHECKING:
    from simtdbg.frontends.cuda.semantics.model.analyzer import Analyzer
    from simtdbg.frontends.cuda.semantics.model.entities import Entity, Frame, Record, TypeName
    from simtdbg.frontends.cuda.semantics.model.program import ProgramState


Read = TypeVar("Read")


@dataclass(slots=True)
class Name:
    """A name as it was written, and the entity that lookup found for it."""

    text: str
    span: Span
    entity: Entity | None = None
    qualifier: Scope | None = None
    # Explicit arguments of a function template; a call deduces the rest.
    arguments: list[Argument] | None = None
    converts_to: Type | None = None


class ScopeKind(Enum):
    NAMESPACE = auto()
    CLASS = auto()
    ENUMERATION = auto()
    FRIENDS = auto()  # the functions that a class defines as its friends
    TEMPLATE = auto()  # template parameters, or one element of each pack
    BLOCK = auto()


class Scope:
    """The names declared in a namespace, class, block or template header. Some are read only on lookup."""

    def __init__(self, program: ProgramState, kind: ScopeKind, parent: Scope | None, name: str = "") -> None:
        self.program = program
        self.kind = kind
        self.parent = parent
        self.names: dict[str, Entity] = {}
        self.tags: dict[str, TypeName] = {}  # classes and enumerations, which other names may hide
        self.usings: list[Scope] = []
        self.library_namespace: Scope | None = None  # the library's namespace of the same name
        self.extensions: list[Scope] = []  # for a library namespace: the user's namespaces that extend it
        self.record: Record | None = None
        # The declarations that have not been read yet, by name, and the function that reads one.
        self.pending: dict[str, Sequence[int]] = {}
        self.read_pending: Callable[[int], None] | None = None
        self._read: set[int] = set()

        self.prefix: str = (parent.prefix if parent else "") + (f"{name}::" if name else "")
        self.frame: Frame | None = parent.frame if parent else None
        self.library: bool = parent.library if parent else False
        self.internal: bool = parent.internal if parent else False  # in an unnamed namespace
        # Bodies are read late, so lookup ignores any name whose point of declaration is past this token.
        self.lookup_limit: int = parent.lookup_limit if parent else sys.maxsize
        self.templated: bool = parent.templated if parent else False
        self.dependent: bool = parent.dependent if parent else False  # template parameters are unbound
        # In a SFINAE context, the name of the template being substituted. An error there only rules it out.
        self.sfinae_template: str = parent.sfinae_template if parent and kind is not ScopeKind.CLASS else ""
        self.has_packs: bool = parent.has_packs if parent else False

    @property
    def analyzer(self) -> Analyzer:
        return self.program.analyzer

    def child(self, kind: ScopeKind = ScopeKind.BLOCK, name: str = "") -> Scope:
        return Scope(self.program, kind, self, name)

    def extend(self, library_namespace: Scope) -> None:
        """Joins a user's namespace to the library's namespace of the same name."""
        self.library_namespace = library_namespace
        library_namespace.extensions.append(self)

    def own(self, name: str) -> Entity | None:
        """Returns what this scope itself declares under a name, reading pending declarations first."""
        if name in self.pending:
            self._load(name)
        return self.names.get(name) or self.tags.get(name)

    def own_tag(self, name: str) -> TypeName | None:
        if name in self.pending:
            self._load(name)
        return self.tags.get(name)

    def _load(self, name: str) -> None:
        numbers = self.pending.pop(name)
        try:
            for number in numbers:
                self.read_now(number)
        except Exception:
            self.pending[name] = numbers  # the next lookup must raise the same error
            raise

    def read_now(self, number: int) -> None:
        assert self.read_pending
        if number not in self._read:
            self._read.add(number)
            try:
                self.read_pending(number)
            except Exception:
                self._read.remove(number)
                raise

    @property
    def declaration_context(self) -> Scope:
        """The scope that receives a name declared here. Scopes of template parameters are skipped."""
        scope = self
        while scope.kind is ScopeKind.TEMPLATE and scope.parent:
            scope = scope.parent
        return scope

    @property
    def root(self) -> Scope:
        scope = self
        while scope.parent:
            scope = scope.parent
        return scope

    def enclosing(self, *kinds: ScopeKind) -> Scope | None:
        scope: Scope | None = self
        while scope and scope.kind not in kinds:
            scope = scope.parent
        return scope

    def moved_into(self, target: Scope) -> Scope:
        """Returns the scope for an out-of-line definition: its template parameters, nested in `target`."""
        moved = target.child(ScopeKind.TEMPLATE)
        scope = self
        while scope.kind is ScopeKind.TEMPLATE and scope.parent:
            moved.names = scope.names | moved.names
            scope = scope.parent
        moved.lookup_limit, moved.dependent = self.lookup_limit, self.dependent
        moved.templated |= self.templated
        moved.has_packs |= self.has_packs
        return moved


class Reader(Cursor):
    """A cursor over tokens, together with the scope in which their names are looked up."""

    __slots__ = ("last_name", "scope")

    def __init__(self, code: TokenBuffer, at: int, scope: Scope) -> None:
        super().__init__(code, at)
        self.scope = scope
        # Caches the last name with its start, scope and end, since a test for a type reads it tentatively.
        self.last_name: tuple[int, Scope, int, Name] | None = None

    @property
    def analyzer(self) -> Analyzer:
        return self.scope.program.analyzer

    def fork(self, at: int, scope: Scope | None = None) -> Reader:
        """Returns an independent reader at another position."""
        return Reader(self.code, at, scope or self.scope)

    def once(self, read: Callable[[Reader], Read]) -> Read:
        """Memoises a reading.

        Without this, nested constructs that are read tentatively would take exponential time.
        """
        key, known = (read, self.code, self.at, self.scope), self.scope.program.readings
        if key not in known:
            known[key] = read(self), self.at
        result, self.at = known[key]
        return cast(Read, result)

    def save_position(self) -> SavedPosition:
        return SavedPosition(self.code, self.at, self.scope)


class SavedPosition(NamedTuple):
    """A token position and its scope, saved so that the tokens can be read later or many times."""

    code: TokenBuffer
    at: int
    scope: Scope

    def open(self, scope: Scope | None = None) -> Reader:
        return Reader(self.code, self.at, scope or self.scope)

    def open_as_written(self) -> Reader:
        """Returns a reader that sees only the names declared before this position."""
        scope = self.scope.child(ScopeKind.TEMPLATE)
        scope.lookup_limit = self.at
        return self.open(scope)
