"""Scopes, and the reader that walks tokens inside one."""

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
    text: str
    span: Span
    entity: Entity | None = None
    qualifier: Scope | None = None
    arguments: list[Argument] | None = None  # a function template's, which its call completes
    converts_to: Type | None = None


class ScopeKind(Enum):
    NAMESPACE = auto()
    CLASS = auto()
    ENUMERATION = auto()
    FRIENDS = auto()  # the functions that a class defines as its friends
    TEMPLATE = auto()  # template parameters, or one element of each pack
    BLOCK = auto()


class Scope:
    def __init__(self, program: ProgramState, kind: ScopeKind, parent: Scope | None, name: str = "") -> None:
        self.program = program
        self.kind = kind
        self.parent = parent
        self.names: dict[str, Entity] = {}
        self.tags: dict[str, TypeName] = {}  # classes and enumerations, which other names may hide
        self.usings: list[Scope] = []
        self.library_namespace: Scope | None = None  # the library's namespace of the same name
        self.extensions: list[Scope] = []  # of a library's namespace: those whose twin it is
        self.record: Record | None = None
        # Declarations that nobody has asked for yet, by name, and how to read one.
        self.pending: dict[str, Sequence[int]] = {}
        self.read_pending: Callable[[int], None] | None = None
        self._read: set[int] = set()

        self.prefix: str = (parent.prefix if parent else "") + (f"{name}::" if name else "")
        self.frame: Frame | None = parent.frame if parent else None
        self.library: bool = parent.library if parent else False
        self.internal: bool = parent.internal if parent else False  # in an unnamed namespace
        # Bodies are read late, and must not see what was declared past this token.
        self.lookup_limit: int = parent.lookup_limit if parent else sys.maxsize
        self.templated: bool = parent.templated if parent else False
        self.dependent: bool = parent.dependent if parent else False  # template parameters are unbound
        # The template whose arguments are being tried here, where an error only rules them out.
        self.sfinae_template: str = parent.sfinae_template if parent and kind is not ScopeKind.CLASS else ""
        self.has_packs: bool = parent.has_packs if parent else False

    @property
    def analyzer(self) -> Analyzer:
        return self.program.analyzer

    def child(self, kind: ScopeKind = ScopeKind.BLOCK, name: str = "") -> Scope:
        return Scope(self.program, kind, self, name)

    def extend(self, library_namespace: Scope) -> None:
        self.library_namespace = library_namespace
        library_namespace.extensions.append(self)

    def own(self, name: str) -> Entity | None:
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
            self.pending[name] = numbers  # whoever asks next must meet the same error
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
        """Where a declaration made here puts its name."""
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
        """For a definition outside its class or namespace: its template parameters, on top of `target`."""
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
    __slots__ = ("last_name", "scope")

    def __init__(self, code: TokenBuffer, at: int, scope: Scope) -> None:
        super().__init__(code, at)
        self.scope = scope
        # A name is often read once to see whether it is a type, then again: its start, scope and end.
        self.last_name: tuple[int, Scope, int, Name] | None = None

    @property
    def analyzer(self) -> Analyzer:
        return self.scope.program.analyzer

    def fork(self, at: int, scope: Scope | None = None) -> Reader:
        return Reader(self.code, at, scope or self.scope)

    def once(self, read: Callable[[Reader], Read]) -> Read:
        """For what is read to see what it is, and then again. Nested, that would double at each level."""
        key, known = (read, self.code, self.at, self.scope), self.scope.program.readings
        if key not in known:
            known[key] = read(self), self.at
        result, self.at = known[key]
        return cast(Read, result)

    def save_position(self) -> SavedPosition:
        return SavedPosition(self.code, self.at, self.scope)


class SavedPosition(NamedTuple):
    """Tokens to be read later, or many times."""

    code: TokenBuffer
    at: int
    scope: Scope

    def open(self, scope: Scope | None = None) -> Reader:
        return Reader(self.code, self.at, scope or self.scope)

    def open_as_written(self) -> Reader:
        """A reader that sees only what had been declared by then."""
        scope = self.scope.child(ScopeKind.TEMPLATE)
        scope.lookup_limit = self.at
        return self.open(scope)
