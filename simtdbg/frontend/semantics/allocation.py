"""`new` and `delete`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from simtdbg.errors import CompileError, UnsupportedError
from simtdbg.frontend.semantics import (
    braces,
    calls,
    classes,
    conversions,
    declarators,
    deduction,
    expressions,
    folding,
    initialization,
    lookup,
    names,
    operators,
    overloads,
    special_members,
    tree,
    variables,
)
from simtdbg.frontend.semantics.entities import Overloads
from simtdbg.frontend.semantics.scopes import Reader, Scope
from simtdbg.frontend.semantics.types import (
    BOOL,
    BRACED,
    CHAR,
    LONG,
    SIZE,
    VOID,
    Applied,
    Array,
    Class,
    Pointer,
    Type,
    innermost,
)
from simtdbg.source import Span

_Allocator = Callable[[tree.Expr, Callable[[tree.Expr], tree.Expr]], tree.Expr]


def _call_operator(
    name: str, type: Type, is_global: bool, arguments: list[tree.Expr], span: Span, scope: Scope
) -> tree.Expr:
    element = innermost(type)
    found = lookup.find_member(element.record, name) if isinstance(element, Class) and not is_global else None
    found = found or lookup.find_in(scope.root, name)
    if not isinstance(found, Overloads):
        raise UnsupportedError(f"simtdbg's library lacks '{name}'", span)
    if "delete" in name and not overloads.viable(found.functions, arguments):
        arguments = [*arguments, operators.size_of(type, span)]
    return calls.call_function(
        overloads.resolve(name, found.functions, arguments, span), None, arguments, span
    )


def _cookie_size(element: Type) -> int:
    """An array whose elements have destructors keeps its length just before them."""
    return 0 if special_members.needs_no_destructor(element) else max(SIZE.size, element.alignment)


def _moved(pointer: tree.Expr, bytes: int, type: Type) -> tree.Expr:
    return tree.Offset(type, pointer.span, pointer, tree.Const(LONG, pointer.span, bytes), 1)


def _cookie(first: tree.Expr) -> tree.Expr:
    return conversions.dereference(_moved(first, -SIZE.size, SIZE.pointer), first.span)


def read_new(r: Reader) -> tree.Expr:
    start, is_global = r.at, r.accept("::")
    r.take()
    placed = r.peek() == "(" and not names.starts_type(r.fork(r.at + 1))
    placement = expressions.read_arguments(r) if placed else []
    type, count = _read_allocated_type(r)
    span, first_value = r.span_from(start), None
    if isinstance(type, Applied):
        type = deduction.deduce_class(type, r.fork(r.at))
    elif type.dependent:
        first_value = variables.read_single_value(r)
        type = deduction.deduce_auto(type, first_value, r.scope)
    if count is None and isinstance(type, Array):
        count, type = initialization.length_of(type, span), type.element
    classes.require_complete(type, span)
    initialization.require_concrete(type, span)
    name = "operator new" + "[]" * bool(count)

    def allocate(size: tree.Expr, use: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
        block = _call_operator(name, type, is_global, [size, *placement], span, r.scope)
        block = folding.convert(block, type.pointer)
        if not placed or in_place:
            return folding.let(block, use)
        return folding.let(
            block, lambda p: folding.choose(p.type, span, folding.convert(p, BOOL), use(p), p, True)
        )

    in_place = len(placement) == 1 and isinstance(placement[0].type.decayed, Pointer)
    if count:
        return _read_array(r, type, count, 0 if in_place else _cookie_size(type), allocate)
    if first_value:
        value: tree.Expr | None = initialization.copy(type, first_value)
    elif r.peek() in ("(", "{"):
        value = expressions.read_initializer(r, type)
    else:
        value = initialization.by_default(type, span)
    return allocate(operators.size_of(type, span), lambda p: _initialized(p, value))


def _read_array(r: Reader, type: Type, count: tree.Expr, cookie: int, allocate: _Allocator) -> tree.Expr:
    """From the initialiser, if there is one."""
    span, listed = count.span, None
    zeroed = r.peek() in ("(", "{")
    if r.accept("("):
        r.expect(")")
    elif zeroed and (braced := expressions.read_braced(r)).elements:
        listed = braces.from_list(type.array(None), braced, explicit=True)
    given = folding.size(listed.type.size // max(type.size, 1) if listed else 0, span)
    count = given if count.type is VOID else count
    if isinstance(count, tree.Const) and count.value < given.value:
        raise CompileError(f"too many initialisers for {count.value} elements", span)
    rest = None
    if not (isinstance(count, tree.Const) and count.value == given.value):
        empty = tree.Braced(BRACED, span, [])
        rest = initialization.copy(type, empty) if zeroed else initialization.by_default(type, span)

    def fill(first: tree.Expr, length: tree.Expr) -> tree.Expr:
        steps: list[tree.Expr] = [tree.Initialize(VOID, span, _cookie(first), length)] if cookie else []
        if listed:
            steps.append(
                tree.Initialize(VOID, span, initialization.element_at(first, folding.size(0, span)), listed)
            )
        if rest:
            steps.append(initialization.each_from(first, given, length, rest))
        return folding.sequence(*steps, first)

    def make(length: tree.Expr) -> tree.Expr:
        size = folding.operate("mul", SIZE, [length, operators.size_of(type, span)], span)
        size = folding.operate("add", SIZE, [size, folding.size(cookie, span)], span) if cookie else size
        return allocate(
            size, lambda block: folding.let(_moved(block, cookie, type.pointer), lambda p: fill(p, length))
        )

    return folding.let(count, make)


def _read_allocated_type(r: Reader) -> tuple[Type, tree.Expr | None]:
    if r.accept("("):
        type = declarators.read_type_id(r)
        r.expect(")")
    else:
        type = declarators.read_simple_type(r)
    if not r.accept("["):
        return type, None
    # A length that is left out comes from the initialiser.
    count = (
        folding.nothing(r.span)
        if r.peek() == "]"
        else initialization.copy(SIZE, expressions.read_expression(r))
    )
    r.expect("]")
    if r.peek() == "[":
        type = declarators.read_array_suffixes(r, type)
    return type, count


def _initialized(pointer: tree.Expr, value: tree.Expr | None) -> tree.Expr:
    if value is None:
        return pointer
    target = conversions.dereference(pointer, value.span)
    return folding.sequence(tree.Initialize(VOID, value.span, target, value), pointer)


def read_delete(r: Reader) -> Callable[[tree.Expr, Span], tree.Expr]:
    """Reads the operator, and gives what applies it."""
    is_global = r.accept("::")
    r.take()
    array = r.accept("[")
    if array:
        r.expect("]")
    return partial(_delete, array, is_global, r.scope)


def _delete(array: bool, is_global: bool, scope: Scope, operand: tree.Expr, span: Span) -> tree.Expr:
    pointer = conversions.scalar_value(operand)
    if not isinstance(pointer.type, Pointer):
        raise CompileError(f"'delete' needs a pointer, not a '{operand.type}'", operand.span)
    type = pointer.type.target

    def release(block: tree.Expr) -> tree.Expr:
        arguments = [folding.convert(block, VOID.pointer)]
        return _call_operator("operator delete" + "[]" * array, type, is_global, arguments, span, scope)

    def finish(p: tree.Expr) -> tree.Expr:
        if array and (cookie := _cookie_size(type)):
            ended = folding.let(conversions.rvalue(_cookie(p)), partial(special_members.destroy_each, p))
            return folding.sequence(ended, release(_moved(p, -cookie, CHAR.pointer)))
        end = None if array else special_members.destroy(conversions.dereference(p, span), dispatch=True)
        if end is None:
            return release(p)
        if isinstance(type, Class) and type.record.tables:
            p = tree.Offset(CHAR.pointer, span, p, calls.table_entry(p, calls.WHOLE_OBJECT_SLOT, LONG), 1)
        return folding.let(p, lambda block: folding.sequence(end, release(block)))

    return folding.let(
        pointer,
        lambda p: folding.choose(
            VOID, span, folding.convert(p, BOOL), finish(p), folding.nothing(span), True
        ),
    )
