"""The things that a name can stand for: variables, functions, classes, templates and so on.

Many hold a `SavedPosition` or a callback in place of a body or initialiser, which is read on first use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from simtdbg.base.source import SourceFile, Span
from simtdbg.frontends.cuda.semantics.model.scopes import SavedPosition, Scope, ScopeKind
from simtdbg.frontends.cuda.semantics.model.types import (
    INT,
    UNSIGNED,
    Argument,
    Class,
    Enum,
    FunctionType,
    Number,
    Placeholder,
    Type,
    spell_arguments,
)
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR, CONVERSION, DESTRUCTOR
from simtdbg.ir.values import Space

if TYPE_CHECKING:
    from simtdbg.base.errors import UnsupportedError
    from simtdbg.frontends.cuda.semantics.model import tree


NOWHERE = Span(SourceFile("<built-in>", "", library=True), 0, 0)


class Entity:
    order = -1  # the position of the declaring token; only later code may see the name
    device_version = False  # it depends on `__CUDA_ARCH__`, and only the device's declaration is kept

    def __init__(self, name: str, span: Span) -> None:
        self.name = name
        self.span = span


class TypeName(Entity):
    alignment = 0  # the alignment that an attribute of the typedef asks for

    def __init__(self, name: str, span: Span, type: Type) -> None:
        super().__init__(name, span)
        self.type = type


class Namespace(Entity):
    def __init__(self, name: str, span: Span, scope: Scope) -> None:
        super().__init__(name, span)
        self.scope = scope


class ExpressionAlias(Entity):
    """A name for an expression: an enumerator, a template argument, or an anonymous union's member."""

    def __init__(self, name: str, span: Span, value: tree.Expr) -> None:
        super().__init__(name, span)
        self.value = value


class UnboundParameter(Entity):
    """A non-type template parameter that has no argument yet, while a signature is read for deduction."""

    def __init__(self, name: str, span: Span, placeholder: Type, is_template: bool) -> None:
        super().__init__(name, span)
        self.placeholder = placeholder
        self.is_template = is_template


class Pack(Entity):
    """A parameter pack. Inside an expansion, `current` is the element that its name stands for."""

    def __init__(self, name: str, span: Span, elements: list[Entity], current: Entity | None = None) -> None:
        super().__init__(name, span)
        self.elements = elements
        self.current = current


class UnsupportedDeclaration(Entity):
    """A declaration that needs something that simtdbg lacks. Its error is raised when it is used."""

    def __init__(self, name: str, span: Span, error: UnsupportedError, scope: Scope) -> None:
        super().__init__(name, span)
        self.error = error
        self.scope = scope


class Variable(Entity):
    def __init__(self, name: str, span: Span, type: Type, scope: Scope) -> None:
        super().__init__(name, span)
        self.type = type
        self.scope = scope
        self.frame = scope.frame
        self.static = False  # has static storage duration, or else is `thread_local`
        self.thread_local = False
        self.space: Space | None = None  # the memory space that a CUDA keyword gives it
        self.alignment = 0  # any alignment that is requested beyond its type's
        self.parameter = self.constexpr = self.internal = False
        self.defined = True
        self.has_value = False  # a global's definition has an initialiser, and so is not tentative in C
        # The template arguments, for an instance of a variable template.
        self.arguments: tuple[Argument, ...] | None = None
        self.declared: Type | None = None  # what `decltype` says of a structured binding
        self.cleanup: tree.Expr | None = None
        self._initializer: tree.Expr | None = None
        self.read_initializer: Callable[[], tree.Expr | None] | None = None

    @property
    def initializer(self) -> tree.Expr | None:
        if read := self.read_initializer:
            self.read_initializer = None  # the initialiser may mention the variable itself
            try:
                self._initializer = read()
            except Exception:
                self.read_initializer = read
                raise
        return self._initializer

    @initializer.setter
    def initializer(self, value: tree.Expr | None) -> None:
        self._initializer = value

    @property
    def full_name(self) -> str:
        prefix = "" if self.scope.declaration_context.kind is ScopeKind.BLOCK else self.scope.prefix
        return prefix + self.name + ("" if self.arguments is None else spell_arguments(self.arguments))


class Field(Entity):
    def __init__(self, name: str, span: Span, type: Type, record: Record) -> None:
        super().__init__(name, span)
        self.type = type
        self.record = record
        self.offset = 0
        self.bits: tuple[int, int] | None = None  # for a bit-field: its lowest bit and its width
        self.alignment = 1
        self.mutable = self.packed = self.may_overlap = False
        self.default: SavedPosition | None = None


class Parameter(NamedTuple):
    name: str
    span: Span
    type: Type  # keeps a top-level const, which the function's type drops
    default: SavedPosition | None = None
    in_pack: bool = False
    declaration: SavedPosition | None = None  # kept for a C parameter that points to a variable-length array


class Definition(NamedTuple):
    """The unread body of a function, with its parameters as that definition names them."""

    body: SavedPosition  # at the brace, or at a constructor's colon
    parameters: list[Parameter]
    packs: list[str]  # the names of parameter packs, empty ones too


class Function(Entity):
    def __init__(self, name: str, span: Span, type: FunctionType, scope: Scope) -> None:
        super().__init__(name, span)
        self.type = type  # its result is deduced once the body has been read
        self.scope = scope
        self.record: Record | None = None  # the class of its `this`
        self.words: set[str] = set()  # its specifiers, and `deleted`, `defaulted`, `pure`, `noexcept`, `C`
        self.defaults: list[SavedPosition | None] = [None] * len(type.parameters)
        self.max_threads: SavedPosition | None = None
        self.cluster: SavedPosition | None = None  # the arguments of `__cluster_dims__`
        self.noexcept_if: SavedPosition | None = None
        self.definition: Definition | None = None
        self.template: FunctionTemplate | None = None
        self.arguments: tuple[Argument, ...] = ()
        self.slot: int | None = None  # its index in its class's virtual function table
        # For a virtual function: the thunk that a pointer to it holds.
        self.dispatcher: Function | None = None
        self.forwards_to: Function | None = None  # for such a thunk: the virtual function that it calls
        self.constant_result: tree.Expr | None = None  # if set, a call yields this and there is no body
        self.bodies: dict[bool, tree.Body] = {}  # keyed by whether it is a separate version for the device
        self.being_read = False

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.words

    @property
    def is_non_public(self) -> bool:
        order = (self.template or self).order
        return any(order in tokens for tokens in self.record.non_public_tokens) if self.record else False

    @property
    def is_device_only(self) -> bool:
        return self.is_kernel or self.words & {"__host__", "__device__"} == {"__device__"}

    @property
    def full_name(self) -> str:
        name = self.name
        if self.record and name in (CONSTRUCTOR, DESTRUCTOR):
            name = f"~{self.record.name}" if name == DESTRUCTOR else self.record.name
        elif name == CONVERSION:
            name = f"operator {self.type.result}"
        return self.scope.prefix + name + (spell_arguments(self.arguments) if self.template else "")

    @property
    def link_name(self) -> str:
        return self.name if "C" in self.words else self.full_name + self.type.signature

    def __str__(self) -> str:
        return self.full_name + self.type.signature


class Overloads(Entity):
    """All the functions and function templates of one name in a scope."""

    def __init__(self, name: str, span: Span, functions: list[Function | FunctionTemplate]) -> None:
        super().__init__(name, span)
        self.functions = functions


class TemplateParameter(NamedTuple):
    name: str
    span: Span
    placeholder: Placeholder
    type_at: int | None = None  # where a value parameter's declaration starts
    default_at: int | None = None
    is_template: bool = False
    needs_type: bool = False  # a reference or a function, whose argument may make sense only with its type


@dataclass(eq=False)
class TemplateSource:
    """One declaration of a template: its parameters, and the tokens after them."""

    parameters: list[TemplateParameter]
    rest: SavedPosition
    name_at: int
    defines: bool
    pattern: list[Argument] | None = None  # what a specialisation or an outside member applies to
    conditions: tuple[str, ...] = ()  # the tokens that tell apart two functions that differ only by SFINAE


class Template(Entity):
    def __init__(self, name: str, span: Span, source: TemplateSource) -> None:
        super().__init__(name, span)
        self.declaration = source  # the declaration that has the default arguments
        self.definition = source if source.defines else None
        self.scope = source.rest.scope.declaration_context
        self.specializations: list[TemplateSource] = []
        self.instances: dict[tuple[Argument, ...], Entity | None] = {}

    def __str__(self) -> str:
        return self.scope.prefix + self.name


class ClassTemplate(Template):
    def __init__(self, name: str, span: Span, source: TemplateSource) -> None:
        super().__init__(name, span, source)
        self.outside_members: dict[str, list[TemplateSource]] = {}
        self.guides: list[FunctionTemplate] = []


class AliasTemplate(Template):
    pass


class VariableTemplate(Template):
    pass


class FunctionTemplate(Template):
    def __init__(self, name: str, span: Span, source: TemplateSource) -> None:
        super().__init__(name, span, source)
        self.pattern: Function | None = None  # its declaration, read with placeholders
        # Reads the signature, for a generic lambda or a deduction guide.
        self.read: Callable[[Scope], Function] | None = None


class Base(NamedTuple):
    """A base class, and its offset in the derived class."""

    record: Record
    offset: int


class Virtual(NamedTuple):
    """One slot of a virtual function table."""

    function: Function
    offset: int  # the offset of the subobject that it takes as `this`
    result: Type  # what callers of this slot expect, which an overrider may narrow


class VirtualTable(NamedTuple):
    offset: int  # the offset of the subobject that points to this table
    entries: list[Virtual]


class Record:
    """A class, struct or union. Its bases, fields and size are known only after `completed`."""

    def __init__(self, name: str, span: Span, outer: Scope, union: bool = False) -> None:
        self.name = name
        self.span = span
        self.outer = outer
        self.union = union
        self.type = Class(self)
        self.template: ClassTemplate | None = None
        self.arguments: tuple[Argument, ...] = ()
        self.define: Callable[[], None] | None = None  # reads its body
        self.scope: Scope | None = None
        self.friends: Scope | None = None
        self.complete = False
        self.bases: list[Base] = []
        self.fields: list[Field] = []
        self.empty_parts: set[Base] = set()  # the empty classes among itself, its bases and its first field
        self.size = self.data_size = 0
        self.alignment = 1
        self.tables: list[VirtualTable] = []
        self.has_non_public_fields = self.inherits_constructors = self.is_closure = self.final = False
        self.facts: dict[str, bool] = {}  # the properties that `special_members` has cached
        # Maps a base's constructor to the one inherited from it.
        self.inherited: dict[Function, Function] = {}
        self.to_pointers: dict[Function, Function] = {}  # a generic lambda's conversion for each instance
        # A closure's field for each captured variable; None stands for `this`.
        self.captures: dict[Variable | None, Field] = {}
        self.dependent_bases: set[Record] = set()  # named through a template parameter
        # The access word of each wholly private or protected name or base.
        self.hidden: dict[str | Record, str] = {}
        # The names of `hidden`, but kept even if the class has friends.
        self.non_public_names: set[str] = set()
        self.friend_words: set[str] = set()  # the tokens of its friends' declarations
        self.non_public_tokens: list[range] = []  # the token ranges of its non-public member functions
        self.read_members: set[TemplateSource] = set()

    def completed(self) -> Record:
        """Reads the class's body, unless it has none or reading has already begun, and returns the class."""
        if define := self.define:
            self.define = None
            try:
                define()
            except Exception:
                self.define, self.scope = define, None
                self.bases, self.fields, self.tables = [], [], []
                raise
        return self

    @property
    def full_name(self) -> str:
        local = self.outer.declaration_context.kind is ScopeKind.BLOCK
        return ("" if local else self.outer.prefix) + self.short_name

    @property
    def short_name(self) -> str:
        return (self.name or "(unnamed)") + self._spelled_arguments

    @cached_property
    def _spelled_arguments(self) -> str:
        return spell_arguments(self.arguments) if self.template else ""

    def ancestors(self, public_only: bool = False) -> Iterator[Base]:
        """Yields the class itself and then every base, direct or not, each with its offset."""
        waiting = [Base(self, 0)]
        while waiting:
            yield (found := waiting.pop())
            record = found.record.completed()
            waiting += [
                Base(base, found.offset + offset)
                for base, offset in reversed(record.bases)
                if not (public_only and base in record.hidden)
            ]

    def offset_of(self, base: Record) -> int | None:
        """Returns the offset of a base in this class, or None if it is not a base."""
        return next((offset for record, offset in self.ancestors() if record is base), None)


class Enumeration:
    def __init__(self, name: str, outer: Scope, scoped: bool) -> None:
        self.name = name
        self.outer = outer
        self.scoped = scoped
        self.type = Enum(self)
        self.scope = outer.child(ScopeKind.ENUMERATION, name)
        self.underlying: Number = INT if scoped else UNSIGNED
        self.promoted: Number = INT
        self.fixed = scoped
        self.values: dict[str, int] = {}

    @property
    def full_name(self) -> str:
        return self.outer.prefix + (self.name or "(unnamed)")


@dataclass(eq=False)
class Frame:
    """The state of analysing one function's body."""

    function: Function
    this: tree.Expr | None = None
    captured: dict[Variable, tree.Expr] = field(default_factory=dict)
    labels: dict[str, tree.Label] = field(default_factory=dict)
    jump_targets: int = 0  # how many labels and cases there have been
    # Each with the variables alive there.
    gotos: list[tuple[tree.Goto, list[Variable]]] = field(default_factory=list)
    returned: list[Variable | None] = field(default_factory=list)
    switches: list[tree.Switch] = field(default_factory=list)
    loops: int = 0
    try_start: int = -1  # the token of the innermost `try`
    device_only: Span | None = None  # the body's first use of a declaration that only the device has
    folded: list[tree.Expr] = field(default_factory=list)  # initialisers that were replaced by their values
    alive: list[Variable] = field(default_factory=list)  # the automatic variables in scope
    # Statements to run before the declaration being read.
    prelude: list[tree.Statement] = field(default_factory=list)

    def take_prelude(self) -> list[tree.Statement]:
        taken, self.prelude = self.prelude, []
        return taken


def own_functions(scope: Scope | None, name: str) -> list[Function | FunctionTemplate]:
    """Returns the functions of this name that the scope itself declares."""
    found = scope and scope.own(name)
    return found.functions if isinstance(found, Overloads) else []


def open_class_scope(record: Record, parent: Scope) -> Scope:
    scope = record.scope = parent.child(ScopeKind.CLASS)
    scope.record, scope.prefix, scope.frame = record, f"{record.full_name}::", None
    return scope
