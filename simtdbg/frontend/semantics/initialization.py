"""Initialisation. Each function gives a prvalue of the type asked for; for a reference, a pointer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from simtdbg.errors import CompileError, UnsupportedError
from simtdbg.frontend.semantics import (
    calls,
    classes,
    conversions,
    expressions,
    folding,
    lookup,
    operators,
    overloads,
    special_members,
    templates,
    tree,
    variables,
)
from simtdbg.frontend.semantics.entities import (
    ClassTemplate,
    Field,
    Frame,
    Function,
    Record,
    TypeName,
    Variable,
)
from simtdbg.frontend.semantics.scopes import Scope
from simtdbg.frontend.semantics.types import (
    BOOL,
    NULLPTR,
    SIZE,
    VOID,
    Applied,
    Argument,
    Array,
    Class,
    Enum,
    FunctionType,
    Number,
    Reference,
    Type,
    function_type,
    is_integer,
    is_scalar,
)
from simtdbg.frontend.syntax.outline import CONSTRUCTOR
from simtdbg.frontend.tokens import is_c
from simtdbg.source import Span


def copy(type: Type, expr: tree.Expr, role: str = "") -> tree.Expr:
    """As after `=`, and for arguments and results."""
    if isinstance(type, Reference):
        return conversions.address_of(bind(type, expr, role))
    if isinstance(expr, tree.Braced):
        return from_list(type, expr, explicit=False)
    if isinstance(type, Array):
        return _from_string(type, expr)
    if isinstance(type, Class) and conversions.base_distance(expr.type, type) is not None:
        return _construct(type, [expr], expr.span, explicit=False)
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
            return _call_constructor(type, function, [expr], expr.span)
        return copy(type, calls.call_function(function, expr, [], expr.span))
    raise conversions.cannot_convert(expr, type, role)


def bind(type: Type, expr: tree.Expr, role: str = "") -> tree.Expr:
    """The glvalue that a reference is bound to."""
    referent = type.referent
    if isinstance(expr, tree.Braced) and len(expr.elements) == 1:
        if conversions.base_distance(expr.elements[0].type, referent) is not None:
            expr = expr.elements[0]
    if not conversions.rank(expr, type):
        if isinstance(expr, tree.Braced):
            from_list(referent, expr, explicit=False)  # its own error says more
        raise conversions.cannot_convert(expr, type, role)
    if isinstance(referent, FunctionType):
        return conversions.dereference(copy(referent.pointer, expr), expr.span)
    if conversions.base_distance(expr.type, referent) is not None:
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
            return bind(type, calls.call_function(function, expr, [], expr.span))
    return conversions.materialized(copy(referent.plain, expr))


def direct(type: Type, arguments: list[tree.Expr], span: Span) -> tree.Expr:
    """As with arguments in parentheses."""
    if not arguments:
        return by_value(type, span)
    if isinstance(type, Class):
        return _construct(type, arguments, span, explicit=True)
    if len(arguments) > 1:
        raise CompileError(f"a '{type}' takes one value, not {len(arguments)}", span)
    if isinstance(type, Reference | Array) or isinstance(arguments[0], tree.Braced):
        return copy(type, arguments[0])
    return _convert(type.plain, arguments[0], explicit=True)


def _construct(type: Class, arguments: list[tree.Expr], span: Span, explicit: bool) -> tree.Expr:
    record = type.record
    classes.require_complete(type, span)
    if len(arguments) == 1 and arguments[0].type.plain is type.plain:
        if arguments[0].category is tree.PRVALUE:
            return arguments[0]
        if special_members.is_aggregate(type) and special_members.copies_as_bits(type):
            return tree.Read(type.plain, arguments[0].span, arguments[0])
    candidates = special_members.constructors(record)
    if len(arguments) == 1 and isinstance(arguments[0].type, Class):
        matches = overloads.best(overloads.viable(candidates, arguments, explicit=explicit))
        if len(matches) != 1 and (function := conversions.user_conversion(arguments[0], type, explicit)):
            if function.name != CONSTRUCTOR:
                return copy(type, calls.call_function(function, arguments[0], [], span))
    function = overloads.resolve(record.full_name, candidates, arguments, span, explicit=explicit)
    return _call_constructor(type, function, arguments, span)


def _call_constructor(
    type: Class, function: Function, arguments: list[tree.Expr], span: Span, in_order: bool = False
) -> tree.Expr:
    if function.record is not type.record:
        function = _inherited(type.record, function)
    return calls.call_function(function, None, arguments, span, in_order=in_order)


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


def by_default(type: Type, span: Span) -> tree.Expr | None:
    """With no initialiser. None leaves the object uninitialised."""
    if isinstance(type, Reference):
        raise CompileError("a reference needs an initialiser", span)
    if special_members.needs_no_constructor(type):
        return None
    if isinstance(type, Array):
        return _fill_rest(tree.Aggregate(type, span, []), type, 0, by_default(type.element, span))
    assert isinstance(type, Class)
    return _construct(type, [], span, explicit=True)


def by_value(type: Type, span: Span) -> tree.Expr:
    """With `()` or `{}`."""
    if is_scalar(type):
        return folding.convert(tree.Const(BOOL, span, 0), type)
    if isinstance(type, Reference | FunctionType):
        raise CompileError(f"a '{type}' needs an initialiser", span)
    classes.require_complete(type, span)
    if special_members.needs_no_constructor(type):
        return tree.Aggregate(type, span, [], zeroed=True)
    if isinstance(type, Array):
        return _fill_rest(tree.Aggregate(type, span, []), type, 0, by_value(type.element, span))
    made = by_default(type, span)
    assert isinstance(made, tree.Call) and made.function
    if not special_members.is_defaulted(made.function):
        return made
    return tree.Aggregate(type, span, [tree.Part(0, made)], zeroed=True)


def length_of(type: Array, span: Span) -> tree.Expr:
    if isinstance(type.length, Variable):
        return conversions.rvalue(variables.refer(type.length, span))
    assert isinstance(type.length, int | None)
    return folding.size(type.length or 0, span)


def element_at(first: tree.Expr, index: tree.Expr) -> tree.Expr:
    return conversions.dereference(operators.advance(first, index, first.span), first.span)


def repeat(count: tree.Expr, step: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
    index = tree.Slot(SIZE, count.span)
    return tree.Repeat(VOID, count.span, count, index, step(index))


def each_from(first: tree.Expr, start: tree.Expr, length: tree.Expr, value: tree.Expr) -> tree.Expr:
    """Initialises an array's elements, from `start` to its end."""
    span = first.span
    rest, count = operators.advance(first, start, span), folding.operate("sub", SIZE, [length, start], span)
    return repeat(count, lambda index: tree.Initialize(VOID, span, element_at(rest, index), value))


def _this(whole: tree.Aggregate) -> tree.Expr:
    whole.this = whole.this or tree.Slot(whole.type, whole.span, category=tree.LVALUE)
    return whole.this


def _fill_rest(whole: tree.Aggregate, type: Array, start: int, value: tree.Expr | None) -> tree.Aggregate:
    assert value
    span = whole.span
    loop = each_from(
        conversions.rvalue(_this(whole)), folding.size(start, span), length_of(type, span), value
    )
    whole.parts.append(tree.Part(0, loop))
    whole.every_element = None if start else value
    return whole


def elementwise(source: tree.Expr) -> tree.Expr:
    """A copy of a glvalue, which may be an array."""
    type, span = source.type, source.span
    if not isinstance(type, Array):
        return direct(type.plain, [source], span)
    if special_members.copies_as_bits(type):
        return tree.Read(type.plain, span, source)
    whole = tree.Aggregate(type.plain, span, [])

    def one(index: tree.Expr) -> tree.Expr:
        element = conversions.as_category(element_at(conversions.rvalue(source), index), source.category)
        return tree.Initialize(
            VOID, span, element_at(conversions.rvalue(_this(whole)), index), elementwise(element)
        )

    whole.parts.append(tree.Part(0, repeat(length_of(type, span), one)))
    return whole


def _is_string_for(type: Type, expr: tree.Expr) -> bool:
    return (
        isinstance(type, Array)
        and isinstance(expr, tree.String)
        and isinstance(expr.type, Array)
        and is_integer(type.element)
        and type.element.size == expr.type.element.size
    )


def _from_string(type: Array, expr: tree.Expr) -> tree.Expr:
    if not _is_string_for(type, expr):
        raise CompileError("an array's initialiser is a braced list or a string", expr.span)
    if type.length is None:
        type = type.element.array(expr.type.size // type.element.size)
    if expr.type.size > type.size:
        raise CompileError(f"this string and its final zero do not fit in a '{type}'", expr.span)
    part = tree.Part(0, tree.Read(expr.type, expr.span, expr))
    return tree.Aggregate(type, expr.span, [part], zeroed=expr.type.size < type.size)


def list_element(type: Type) -> Type | None:
    """T, if this is `std::initializer_list<T>`."""
    if isinstance(type, Class) and type.record.name == "initializer_list" and type.record.outer.library:
        element = type.record.arguments[0]
        return element if isinstance(element, Type) else None
    return None


def list_type(element: Argument, scope: Scope, span: Span) -> Type:
    template = scope.program.standard("initializer_list")
    if not isinstance(template, ClassTemplate):
        raise UnsupportedError("simtdbg's library lacks 'std::initializer_list'", span)
    instance = templates.apply(template, [element], span)
    assert isinstance(instance, TypeName)
    return instance.type


def _list_constructors(record: Record, braced: tree.Braced) -> tuple[list[overloads.Match], list[tree.Expr]]:
    """The viable constructors for a list, and the arguments that they take."""
    candidates = special_members.constructors(record)
    takers = [one for one in candidates if _takes_list(overloads.declared(one))]
    if braced.elements and (matches := overloads.viable(takers, [braced])):
        return matches, [braced]
    if len(braced.elements) == 1 and isinstance(braced.elements[0], tree.Braced):
        candidates = [
            one for one in candidates if not (isinstance(one, Function) and special_members.is_copier(one))
        ]
    return overloads.viable(candidates, braced.elements), braced.elements


def _takes_list(function: Function) -> bool:
    first = function.type.parameters[0].referent if function.type.parameters else VOID
    return bool(list_element(first)) or (
        isinstance(first, Applied) and first.template.name == "initializer_list"
    )


def _copies_one(type: Type, braced: tree.Braced) -> bool:
    only = braced.elements[0] if len(braced.elements) == 1 else None
    return bool(
        only and (conversions.base_distance(only.type, type) is not None or _is_string_for(type, only))
    )


def list_rank(braced: tree.Braced, target: Type, user: bool) -> conversions.Rank | None:
    elements = braced.elements
    element = target.element if isinstance(target, Array) else list_element(target)
    if element:
        ranks = [conversions.rank(one, element) for one in elements]
        too_many = isinstance(target, Array) and isinstance(target.length, int) and len(ranks) > target.length
        if too_many or not all(ranks):
            return None
        return conversions.Rank(max((rank.level for rank in ranks if rank), default=conversions.EXACT), -1)
    if not isinstance(target, Class):
        if len(elements) == 1 and not isinstance(elements[0], tree.Braced):
            return conversions.rank(elements[0], target, user)
        return None if elements or not is_scalar(target) else conversions.Rank(conversions.EXACT)
    if not target.record.completed().complete or not user:
        return None
    if special_members.is_aggregate(target):
        try:
            from_list(target, braced, explicit=False)
        except CompileError:
            return None
    elif not _list_constructors(target.record, braced)[0]:
        return None
    return conversions.Rank(conversions.USER, via=target.plain)


def from_list(type: Type, braced: tree.Braced, explicit: bool) -> tree.Expr:
    elements, span = braced.elements, braced.span
    if isinstance(type, Reference):
        return copy(type, braced)
    if element := list_element(type):
        return _initializer_list(type, element, braced)
    if special_members.is_aggregate(type):
        classes.require_complete(type.element if isinstance(type, Array) else type, span)
        if not elements and isinstance(type, Class) and special_members.needs_no_constructor(type):
            return by_value(type, span)
        if _copies_one(type, braced) and not braced.designators:
            return copy(type, elements[0])
        return _Filler(braced).whole(type)
    if not elements:
        return by_value(type, span)
    if isinstance(type, Class):
        classes.require_complete(type, span)
        matches, arguments = _list_constructors(type.record, braced)
        if not matches or (_copies_one(type, braced) and arguments is elements):
            return _construct(type, elements, span, explicit)
        function = overloads.unique(type.record.full_name, matches, span)
        if not explicit and "explicit" in function.words and not function.scope.library:
            raise CompileError(f"'{function}' is explicit, so braces alone cannot call it", span)
        return _call_constructor(type, function, arguments, span, in_order=True)
    if explicit and isinstance(type, Enum) and isinstance(elements[0].type, Number) and len(elements) == 1:
        return folding.convert(conversions.rvalue(elements[0]), type)
    return direct(type, elements, span) if explicit or len(elements) > 1 else copy(type, elements[0])


def _initializer_list(type: Type, element: Type, braced: tree.Braced) -> tree.Expr:
    """Its two fields are the first element's address and the count."""
    assert isinstance(type, Class)
    span, count = braced.span, len(braced.elements)
    values = [
        tree.Part(index * element.size, copy(element, one)) for index, one in enumerate(braced.elements)
    ]
    array = conversions.materialized(tree.Aggregate(element.array(max(count, 1)), span, values))
    first, length = type.record.completed().fields
    address = conversions.rvalue(array) if count else tree.Const(element.pointer, span, 0)
    parts = [tree.Part(first.offset, address), tree.Part(length.offset, folding.size(count, span))]
    return tree.Aggregate(type.plain, span, parts)


def member_default(field: Field, this: tree.Expr, frame: Frame | None = None) -> tree.Expr:
    """A default member initialiser, read with `this` as the pointer to its object."""
    assert field.default
    scope = field.default.scope.child()
    maker = Function(CONSTRUCTOR, field.span, function_type(VOID, ()), scope)
    scope.frame = frame or Frame(maker, this)
    return expressions.read_initializer(field.default.open(scope), field.type)


def _lends(field: Field, designator: str | int | None) -> bool:
    """Whether it is an anonymous struct or union with a member of that name."""
    type = field.type
    return (
        not field.name and isinstance(type, Class) and bool(lookup.find_member(type.record, str(designator)))
    )


def _in_order_of_fields(braced: tree.Braced, record: Record) -> tree.Braced:
    """C, unlike C++, takes designators in any order."""
    position: dict[object, int] = {field.name: at for at, field in enumerate(record.completed().fields)}
    named = braced.designators
    if len(named) < len(braced.elements) or not position.keys() >= set(named.values()):
        return braced
    order = sorted(named, key=lambda at: position[named[at]])
    return tree.Braced(
        braced.type,
        braced.span,
        [braced.elements[at] for at in order],
        dict(enumerate(named[at] for at in order)),
    )


@dataclass
class _Filler:
    """Hands out the elements of one braced list to an aggregate, whose inner braces may be left out."""

    braced: tree.Braced
    at: int = 0
    _claimed: int = -1  # the element whose designator has been obeyed

    def whole(self, type: Type) -> tree.Expr:
        if isinstance(type, Class) and is_c(self.braced.span):
            self.braced = _in_order_of_fields(self.braced, type.record)
        filled = self._aggregate(type, own_braces=True)
        if self.at < len(self.braced.elements):
            raise CompileError(f"too many initialisers for '{type}'", self.braced.elements[self.at].span)
        return filled

    def _aggregate(self, type: Type, own_braces: bool) -> tree.Expr:
        if isinstance(type, Array):
            return self._array(type, own_braces)
        assert isinstance(type, Class)
        return self._record(type, own_braces)

    def _more(self, own_braces: bool) -> bool:
        return self.at < len(self.braced.elements) and (own_braces or self.at not in self._unclaimed)

    @property
    def _unclaimed(self) -> dict[int, str | int]:
        return self.braced.designators if self.at != self._claimed else {}

    def _next(self, type: Type) -> tree.Expr:
        expr, self._claimed = self.braced.elements[self.at], self.at
        fits = (
            isinstance(expr, tree.Braced)
            or _is_string_for(type, expr)
            or not special_members.is_aggregate(type)
        )
        if fits or (
            isinstance(type, Class) and isinstance(expr.type, Class) and conversions.rank(expr, type)
        ):
            self.at += 1
            return copy(type, expr)
        return self._aggregate(type, own_braces=False)

    def _array(self, type: Array, own_braces: bool) -> tree.Expr:
        span, size = self.braced.span, type.element.size
        parts, index, count = [], 0, 0
        while self._more(own_braces):
            designator = self._unclaimed.get(self.at)
            index = designator if isinstance(designator, int) else index
            if isinstance(type.length, int) and index >= type.length:
                break
            before = self.at
            parts.append(tree.Part(index * size, self._next(type.element)))
            index += 1
            count = max(count, index)
            if self.at == before:
                break
        type = type.element.array(count) if type.length is None else type
        whole = tree.Aggregate(type, span, parts)
        if len(parts) != type.length:
            whole.zeroed = special_members.needs_no_constructor(type)
            if not whole.zeroed:
                _fill_rest(whole, type, count, copy(type.element, tree.Braced(self.braced.type, span, [])))
        return whole

    def _record(self, type: Class, own_braces: bool) -> tree.Expr:
        record, span = type.record, self.braced.span
        whole = tree.Aggregate(type.plain, span, [])
        empty = tree.Braced(self.braced.type, span, [])
        for base, offset in record.bases:
            given = self._more(own_braces) and self.at not in self._unclaimed
            whole.parts.append(tree.Part(offset, self._next(base.type) if given else copy(base.type, empty)))
        for field in record.fields:
            designator = self._unclaimed.get(self.at) if own_braces else None
            if self._more(own_braces) and designator in (None, field.name):
                value = self._next(field.type)
            elif _lends(field, designator):
                value = self._aggregate(field.type, own_braces=True)
            elif record.union and designator:
                continue
            elif field.default:
                value = member_default(field, conversions.address_of(_this(whole)))
            elif isinstance(field.type, Array) and not field.type.length:
                continue
            else:
                value = copy(field.type, empty)
            whole.parts.append(tree.Part(field.offset, value, field.bits, field.packed))
            if record.union:
                break
        whole.zeroed = record.union or any(field.bits for field in record.fields)
        return whole
