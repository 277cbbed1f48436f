"""C++'s forms of initialisation: copy, direct, default and value, and the binding of references.

Each returns a prvalue of the type asked for. For a reference, that is a pointer.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import completion, special_members
from simtdbg.frontends.cuda.semantics.conversions import (
    braces,
    conversions,
    folding,
    invocation,
    objects,
    overloads,
)
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Field, Frame, Function, Record
from simtdbg.frontends.cuda.semantics.model.types import (
    BOOL,
    NULLPTR,
    SIZE,
    VOID,
    Array,
    Class,
    FunctionType,
    Reference,
    Type,
    base_distance,
    function_type,
    is_integer,
    is_scalar,
)
from simtdbg.frontends.cuda.syntax.declaration_skeleton import CONSTRUCTOR
from simtdbg.frontends.cuda.tokens import is_c


def copy(type: Type, expr: tree.Expr, role: str = "") -> tree.Expr:
    """Copy-initialises, as after `=` and for arguments and results. `role` is added to an error message."""
    if isinstance(type, Reference):
        return conversions.address_of(bind(type, expr, role))
    if isinstance(expr, tree.Braced):
        return braces.from_list(type, expr, explicit=False)
    if isinstance(type, Array):
        return _from_string(type, expr)
    if isinstance(type, Class) and base_distance(expr.type, type) is not None:
        return construct(type, [expr], expr.span, explicit=False)
    return _convert(type, expr, explicit=False, role=role)


def _convert(type: Type, expr: tree.Expr, explicit: bool, role: str = "") -> tree.Expr:
    if not isinstance(type, Class) and not isinstance(expr.type, Class):
        if conversions.standard_rank(expr, type) or (
            explicit and type is BOOL and expr.type.plain is NULLPTR
        ):
            return conversions.apply_standard(expr, type)
    elif function := conversions.user_conversion(expr, type, explicit):
        if function.name == CONSTRUCTOR:
            assert isinstance(type, Class)
            return call_constructor(type, function, [expr], expr.span)
        return copy(type, invocation.call_function(function, expr, [], expr.span))
    raise conversions.cannot_convert(expr, type, role)


def bind(type: Type, expr: tree.Expr, role: str = "") -> tree.Expr:
    """Returns the glvalue that a reference binds to, making a temporary if it has to."""
    referent = type.referent
    if isinstance(expr, tree.Braced) and len(expr.elements) == 1:
        if base_distance(expr.elements[0].type, referent) is not None:
            expr = expr.elements[0]
    if not conversions.rank(expr, type):
        if isinstance(expr, tree.Braced):
            braces.from_list(referent, expr, explicit=False)  # called for its error, which is more exact
        raise conversions.cannot_convert(expr, type, role)
    if isinstance(referent, FunctionType):
        return conversions.dereference(copy(referent.pointer, expr), expr.span)
    if base_distance(expr.type, referent) is not None:
        if isinstance(referent, Class):
            return conversions.to_base(expr, referent.record)
        if not conversions.is_unaddressable(expr):
            return conversions.materialized(expr)
        if not referent.const:
            raise CompileError("a reference cannot be bound to a bit-field or a packed field", expr.span)
    elif isinstance(expr.type, Class) and (
        function := conversions.user_conversion(expr, referent.reference())
    ):
        if function.name != CONSTRUCTOR and isinstance(function.type.result, Reference):
            return bind(type, invocation.call_function(function, expr, [], expr.span))
    return conversions.materialized(copy(referent.plain, expr))


def direct(type: Type, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    """Direct-initialises, as with arguments in parentheses."""
    if not arguments:
        return value_initialize(type, span)
    if isinstance(type, Class):
        return construct(type, arguments, span, explicit=True)
    if len(arguments) > 1:
        raise CompileError(f"a '{type}' takes one value, not {len(arguments)}", span)
    if isinstance(type, Reference | Array) or isinstance(arguments[0], tree.Braced):
        return copy(type, arguments[0])
    return _convert(type.plain, arguments[0], explicit=True)


def construct(type: Class, arguments: list[tree.Expr], span: Span, explicit: bool) -> tree.Expr:
    record = type.record
    completion.require_complete(type, span)
    if len(arguments) == 1 and arguments[0].type.plain is type.plain:
        if arguments[0].category is tree.PRVALUE:
            return arguments[0]
        if special_members.is_aggregate(type) and special_members.has_trivial_copy(type):
            return tree.Read(type.plain, arguments[0].span, arguments[0])
    candidates = special_members.constructors(record)
    if len(arguments) == 1 and isinstance(arguments[0].type, Class):
        matches = overloads.best(overloads.viable(candidates, arguments, explicit=explicit))
        if len(matches) != 1 and (function := conversions.user_conversion(arguments[0], type, explicit)):
            if function.name != CONSTRUCTOR:
                return copy(type, invocation.call_function(function, arguments[0], [], span))
    function = overloads.resolve(record.full_name, candidates, arguments, span, explicit=explicit)
    return call_constructor(type, function, arguments, span)


def call_constructor(
    type: Class, function: Function, arguments: list[tree.Expr], span: Span, in_order: bool = False
) -> tree.Expr:
    if function.record is not type.record:
        function = _inherited(type.record, function)
    return invocation.call_function(function, None, arguments, span, in_order=in_order)


def _inherited(record: Record, original: Function) -> Function:
    assert record.scope
    function = record.inherited.get(original)
    if function is None:
        type = function_type(VOID, original.type.parameters)
        function = record.inherited[original] = Function(CONSTRUCTOR, record.span, type, record.scope)
        function.record, function.defaults = record, original.defaults
        function.words = {"implicit", "inherited", "constexpr"}
    return function


def require_concrete(type: Type, span: Span) -> None:
    for table in type.record.completed().tables if isinstance(type, Class) else []:
        for function, _, _ in table.entries:
            if "pure" in function.words:
                raise CompileError(f"'{type}' is abstract: '{function.full_name}' has no body", span)


def default_initialize(type: Type, span: Span) -> tree.Expr | None:
    """Initialises without an initialiser. Returns None if the object stays uninitialised."""
    if isinstance(type, Reference):
        raise CompileError("a reference needs an initialiser", span)
    if special_members.needs_no_constructor(type):
        return None
    if isinstance(type, Array):
        return fill_rest(tree.Aggregate(type, span, []), type, 0, default_initialize(type.element, span))
    assert isinstance(type, Class)
    return construct(type, [], span, explicit=True)


def value_initialize(type: Type, span: Span) -> tree.Expr:
    """Initialises as with `()` or `{}`."""
    if is_scalar(type):
        return folding.convert(tree.Const(BOOL, span, 0), type)
    if isinstance(type, Reference | FunctionType):
        raise CompileError(f"a '{type}' needs an initialiser", span)
    completion.require_complete(type, span)
    if special_members.needs_no_constructor(type):
        return tree.Aggregate(type, span, [], zeroed=True)
    if isinstance(type, Array):
        return fill_rest(tree.Aggregate(type, span, []), type, 0, value_initialize(type.element, span))
    made = default_initialize(type, span)
    assert isinstance(made, tree.Call) and made.function
    if not special_members.is_defaulted(made.function):
        return made
    return tree.Aggregate(type, span, [tree.Part(0, made)], zeroed=True)


def each_from(first: tree.Expr, start: tree.Expr, length: tree.Expr, value: tree.Expr) -> tree.Expr:
    """Initialises an array's elements, from `start` to its end."""
    span = first.span
    rest, count = objects.advance(first, start, span), folding.operate("sub", SIZE, [length, start], span)
    return _build_each(rest, count, lambda _: value)


def _build_each(first: tree.Expr, count: tree.Expr, value_at: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    def one(index: tree.Expr) -> tree.Expr:
        built = tree.Initialize(VOID, first.span, objects.element_at(first, index), value_at(index))
        return tree.Guarded(VOID, first.span, built, partial(objects.destroy_each, first, index))

    return objects.repeat(count, one)


def place_being_filled(whole: tree.Aggregate) -> tree.Expr:
    whole.this = whole.this or tree.Slot(whole.type, whole.span, category=tree.LVALUE)
    return whole.this


def fill_rest(whole: tree.Aggregate, type: Array, start: int, value: tree.Expr | None) -> tree.Aggregate:
    """Adds a loop to an array's initialiser that gives `value` to the elements from `start` on."""
    assert value
    span = whole.span
    loop = each_from(
        conversions.rvalue(place_being_filled(whole)),
        folding.size(start, span),
        objects.length_of(type, span),
        value,
    )
    whole.parts.append(tree.Part(0, loop))
    whole.every_element = None if start else value
    return whole


def elementwise(source: tree.Expr) -> tree.Expr:
    """Copies a glvalue, element by element if it is an array."""
    type, span = source.type, source.span
    if not isinstance(type, Array):
        return direct(type.plain, [source], span)
    if special_members.has_trivial_copy(type):
        return tree.Read(type.plain, span, source)
    whole = tree.Aggregate(type.plain, span, [])

    def one(index: tree.Expr) -> tree.Expr:
        element = objects.element_at(conversions.rvalue(source), index)
        return elementwise(conversions.as_category(element, source.category))

    first = conversions.rvalue(place_being_filled(whole))
    whole.parts.append(tree.Part(0, _build_each(first, objects.length_of(type, span), one)))
    return whole


def is_string_for(type: Type, expr: tree.Expr) -> bool:
    return (
        isinstance(type, Array)
        and isinstance(expr, tree.String)
        and isinstance(expr.type, Array)
        and is_integer(type.element)
        and type.element.size == expr.type.element.size
    )


def _from_string(type: Array, expr: tree.Expr) -> tree.Expr:
    if not is_string_for(type, expr):
        raise CompileError("an array's initialiser is a braced list or a string", expr.span)
    if type.length is None:
        type = type.element.array(expr.type.size // type.element.size)
    # C may drop the final zero, and gcc drops any further excess.
    if is_c(expr.span) and expr.type.size > type.size:
        return tree.Read(type, expr.span, conversions.as_category(expr, tree.LVALUE, type))
    if expr.type.size > type.size:
        raise CompileError(f"this string and its final zero do not fit in a '{type}'", expr.span)
    part = tree.Part(0, tree.Read(expr.type, expr.span, expr))
    return tree.Aggregate(type, expr.span, [part], zeroed=expr.type.size < type.size)


def member_default(field: Field, this: tree.Expr, frame: Frame | None = None) -> tree.Expr:
    """Reads a default member initialiser, with `this` pointing to the object being built."""
    assert field.default
    scope = field.default.scope.child()
    maker = Function(CONSTRUCTOR, field.span, function_type(VOID, ()), scope)
    scope.frame = frame or Frame(maker, this)
    with scope.program.rereading(field.span):
        return scope.analyzer.read_initializer(field.default.open(scope), field.type)
