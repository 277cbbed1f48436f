"""The typed tree: a small language into which all of C++ is resolved.

A glvalue gives a place, and a scalar prvalue a value. A prvalue of class or array type is a way to fill a
place that its context supplies. References are gone: they are pointers, taken and followed explicitly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.model.entities import Function, FunctionTemplate, Record, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import Argument, FunctionType, Type
from simtdbg.ir.intrinsics import Builtin, Reach
from simtdbg.ir.values import Operand


class Category(Enum):
    PRVALUE = auto()
    LVALUE = auto()
    XVALUE = auto()


PRVALUE, LVALUE, XVALUE = Category
Designator = str | int | range  # a field, an index, or in GNU C some indices


@dataclass(eq=False, repr=False)
class Expr:
    type: Type
    span: Span
    category: Category = field(default=PRVALUE, kw_only=True)
    declared: Type | None = field(default=None, kw_only=True)  # what `decltype` says of a name or member


@dataclass(eq=False, repr=False)
class Const(Expr):
    value: float  # an `int` unless the type is floating
    is_null: bool = False  # a literal 0, which converts to any pointer


@dataclass(eq=False, repr=False)
class String(Expr):
    data: bytes


@dataclass(eq=False, repr=False)
class VariableRef(Expr):
    variable: Variable


@dataclass(eq=False, repr=False)
class CapturedConstant(VariableRef):
    """Its value is known without the closure, but its address comes from there."""

    held: Expr


@dataclass(eq=False, repr=False)
class FunctionRef(Expr):
    function: Function


@dataclass(eq=False, repr=False)
class Member(Expr):
    """Part of an object: a field, a base, or the whole under another type."""

    object: Expr
    offset: int = 0
    bits: tuple[int, int] | None = None
    packed: bool = False  # so it may be misaligned


@dataclass(eq=False, repr=False)
class Unary(Expr):
    operand: Expr


class Deref(Unary):
    pass


class AddressOf(Unary):
    pass


class Read(Unary):
    """Loads a scalar, or copies an object bit for bit."""


class Convert(Unary):
    """From one scalar type to another, or to void."""


class Bitcast(Unary):
    pass


@dataclass(eq=False, repr=False)
class Temporary(Unary):
    """Gives a prvalue a place, until the end of the full expression unless a reference extends it."""

    cleanup: Cleanup | None = None
    extended: bool = False


@dataclass(eq=False, repr=False)
class Operate(Expr):
    """A row of the IR's table of operations, chosen by the first operand's type."""

    name: str
    operands: list[Expr]


@dataclass(eq=False, repr=False)
class Offset(Expr):
    pointer: Expr
    index: Expr
    scale: int


@dataclass(eq=False, repr=False)
class Conditional(Expr):
    condition: Expr
    yes: Expr
    no: Expr
    hidden: bool = False  # not a `?:` of the source


class Slot(Expr):
    """The value or place that an enclosing node has bound to it."""


@dataclass(eq=False, repr=False)
class Let(Expr):
    """Evaluates `value`, for `slot` if there is one, and then gives `body`."""

    slot: Slot | None
    value: Expr
    body: Expr


@dataclass(eq=False, repr=False)
class Assign(Expr):
    """With `old`, the target is read first. As a prvalue it gives what it stored, or `old` if `postfix`."""

    target: Expr
    value: Expr
    old: Slot | None = None
    postfix: bool = False


@dataclass(eq=False, repr=False)
class Call(Expr):
    """A constructor's call is a prvalue of its class, and has no argument for `this`."""

    callee: Expr  # a pointer to the function
    signature: FunctionType
    arguments: list[Expr]
    in_order: int = 0  # how many arguments go first; a host compiler takes the rest from the right
    method: Function | None = None  # what is called, if the first argument is its `this`
    constructs: bool = False

    @property
    def function(self) -> Function | None:
        """The one that the source names, if it names one."""
        if isinstance(self.callee, AddressOf) and isinstance(self.callee.operand, FunctionRef):
            return self.callee.operand.function
        return self.method


@dataclass(eq=False, repr=False)
class Aggregate(Expr):
    """Fills a place part by part, after zeroing it if asked. With neither, leaves it uninitialised."""

    parts: list[Part]
    zeroed: bool = False
    this: Slot | None = None  # the place, for default member initialisers
    every_element: Expr | None = None  # what the parts come to, if an array's elements are all alike


@dataclass(eq=False, repr=False)
class Part:
    offset: int
    value: Expr  # evaluated for its effect, if it is void
    bits: tuple[int, int] | None = None
    packed: bool = False


@dataclass(eq=False, repr=False)
class Initialize(Expr):
    target: Expr
    value: Expr


@dataclass(eq=False, repr=False)
class Guarded(Unary):
    """Evaluates `operand` for its effect. If that throws, what `undo` gives is evaluated on the way out."""

    undo: Callable[[], Expr | None]  # asked only in programs that catch


@dataclass(eq=False, repr=False)
class Repeat(Expr):
    """Evaluates `body` for each `index` below `count`."""

    count: Expr
    index: Slot
    body: Expr


@dataclass(eq=False, repr=False)
class Cleanup:
    object: Slot
    action: Expr


@dataclass(eq=False, repr=False)
class Intrinsic(Expr):
    builtin: Builtin
    operands: list[Expr]
    device_name: str = ""  # the user's word for it, where only device code may use that


@dataclass(eq=False, repr=False)
class Atomic(Expr):
    name: str
    operands: list[Expr]
    reach: Reach


@dataclass(eq=False, repr=False)
class Service(Expr):
    name: str
    operands: list[Expr]


@dataclass(eq=False, repr=False)
class Lowered(Expr):
    """A value that lowering has made already."""

    operand: Operand


class OnDevice(Expr):
    pass


@dataclass(eq=False, repr=False)
class Unsupported(Expr):
    what: str


@dataclass(eq=False, repr=False)
class DeferredError(Expr):
    """An error, unless it is never evaluated."""

    message: str


@dataclass(eq=False, repr=False)
class TableAddress(Expr):
    record: Record
    table: int


@dataclass(eq=False, repr=False)
class TypeInfo(Expr):
    """The address of a type's list of bases, which `dynamic_cast` and `catch` search."""

    described: Type


class Throw(Unary):
    """`operand` makes the exception current. Then the stack unwinds."""


@dataclass(eq=False, repr=False)
class StatementExpr(Expr):
    statements: list[Statement]
    result: Expr


@dataclass(eq=False, repr=False)
class Braced(Expr):
    elements: list[Expr]
    designators: dict[int, list[Designator]] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Candidates(Expr):
    """A function's name, before a call or a target type has chosen among its overloads."""

    name: str
    functions: list[Function | FunctionTemplate]
    arguments: list[Argument] | None = None
    object: Expr | None = None
    qualified: bool = False


@dataclass(eq=False, repr=False)
class Bound(DeferredError):
    """`object.*function`, which can only be called."""

    this: Expr
    function: Expr


@dataclass(eq=False, repr=False)
class Statement:
    span: Span | None  # None where a debugger should not stop


@dataclass(eq=False, repr=False)
class Evaluate(Statement):
    expression: Expr


@dataclass(eq=False, repr=False)
class Declare(Statement):
    variable: Variable


@dataclass(eq=False, repr=False)
class Defer(Statement):
    """Runs when the enclosing block is left."""

    action: Expr
    only_on_throw: bool = False


@dataclass(eq=False, repr=False)
class Block(Statement):
    statements: list[Statement]


@dataclass(eq=False, repr=False)
class If(Statement):
    condition: Expr
    yes: Statement
    no: Statement | None
    has_labels: bool = False


@dataclass(eq=False, repr=False)
class Loop(Statement):
    head: Span  # what its jumps belong to
    condition: Evaluate | None
    body: Statement
    step: Evaluate | None = None
    tests_first: bool = True
    declarations: list[Statement] = field(default_factory=list)  # of the condition, made anew each turn


@dataclass(eq=False, repr=False)
class Label(Statement):
    alive: list[Variable] | None = None  # None until it is defined


@dataclass(eq=False, repr=False)
class Switch(Statement):
    value: Expr
    body: Statement
    cases: dict[int | None, Label] = field(default_factory=dict)  # None is the default


@dataclass(eq=False, repr=False)
class Goto(Statement):
    label: Label


class Break(Statement):
    pass


class Continue(Statement):
    pass


@dataclass(eq=False, repr=False)
class Return(Statement):
    value: Expr | None


@dataclass(eq=False, repr=False)
class Try(Statement):
    """`handler` runs with the exception still current, and throws again if nothing matches."""

    body: Statement
    handler: Statement


@dataclass(eq=False, repr=False)
class Body:
    parameters: list[Variable]  # `this` first
    statements: list[Statement]
    scope: Scope
    end: Span
    result: Variable | None = None  # the one variable that every `return` names, built in place
    device_only: Span | None = None


def callees(node: object) -> Iterator[Function | None]:
    """The functions that evaluating this calls. None stands for a `throw`, or a call through a pointer."""
    if isinstance(node, Throw):
        yield None
    elif isinstance(node, Call):
        yield node.function
    if isinstance(node, Expr | Statement | Part | Cleanup):
        node = list(vars(node).values())
    for part in node if isinstance(node, list) else []:
        yield from callees(part)
