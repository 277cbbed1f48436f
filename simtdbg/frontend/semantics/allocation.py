"""`new` and `delete`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from simtdbg.errors import CompileError, UnsupportedError
from simtdbg.frontend.semantics import (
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
    Class,
    Pointer,
    Type,
    innermost,
)
from simtdbg.source import Span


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
    if isinstance(type, Applied):
        type = deduction.deduce_class(type, r.fork(r.at))
    span = r.span_from(start)
    classes.require_complete(type, span)
    initialization.require_concrete(type, span)
    allocate = partial(
        _call_operator, "operator new" + "[]" * bool(count), type, is_global, span=span, scope=r.scope
    )
    if count is None:
        value = (
            expressions.read_initializer(r, type)
            if r.peek() in ("(", "{")
            else initialization.by_default(type, span)
        )
        block = folding.convert(allocate([operators.size_of(type, span), *placement]), type.pointer)
        return folding.let(block, lambda p: _initialized(p, value))
    listed = expressions.read_braced(r).elements if r.peek() == "{" else None
    if r.accept("("):
        r.expect(")")
        listed = []
    cookie = 0 if placed else _cookie_size(type)

    def make(length: tree.Expr) -> tree.Expr:
        size = folding.operate("mul", SIZE, [length, operators.size_of(type, span)], span)
        size = folding.operate("add", SIZE, [size, folding.size(cookie, span)], span) if cookie else size
        first = _moved(allocate([size, *placement]), cookie, type.pointer)
        return folding.let(first, lambda p: _fill_array(p, type, length, listed, bool(cookie)))

    return folding.let(count, make)


def _read_allocated_type(r: Reader) -> tuple[Type, tree.Expr | None]:
    if r.accept("("):
        type = declarators.read_type_id(r)
        r.expect(")")
    else:
        type = declarators.read_simple_type(r)
    if not r.accept("["):
        return type, None
    count = initialization.copy(SIZE, expressions.read_expression(r))
    r.expect("]")
    if r.peek() == "[":
        type = declarators.read_array_suffixes(r, type)
    return type, count


def _initialized(pointer: tree.Expr, value: tree.Expr | None) -> tree.Expr:
    if value is None:
        return pointer
    target = conversions.dereference(pointer, value.span)
    return folding.sequence(tree.Initialize(VOID, value.span, target, value), pointer)


def _fill_array(
    first: tree.Expr, type: Type, length: tree.Expr, listed: list[tree.Expr] | None, cookie: bool
) -> tree.Expr:
    span = first.span
    steps: list[tree.Expr] = [tree.Initialize(VOID, span, _cookie(first), length)] if cookie else []
    for index, element in enumerate(listed or []):
        target = initialization.element_at(first, folding.size(index, span))
        steps.append(tree.Initialize(VOID, span, target, initialization.copy(type, element)))
    rest = (
        initialization.by_default(type, span)
        if listed is None
        else initialization.copy(type, tree.Braced(BRACED, span, []))
    )
    if rest:
        done = folding.size(len(listed or []), span)
        others, count = (
            operators.advance(first, done, span),
            folding.operate("sub", SIZE, [length, done], span),
        )
        steps.append(
            initialization.repeat(
                count, lambda at: tree.Initialize(VOID, span, initialization.element_at(others, at), rest)
            )
        )
    return folding.sequence(*steps, first)


def read_delete(r: Reader) -> Callable[[tree.Expr, Span], tree.Expr]:
    """Reads the operator, and gives what applies it."""
    is_global = r.accept("::")
    r.take()
    array = r.accept("[")
    if array:
        r.expect("]")
    return partial(_delete, array, is_global, r.scope)


def _delete(array: bool, is_global: bool, scope: Scope, operand: tree.Expr, span: Span) -> tree.Expr:
    pointer = (
        conversions.to_scalar(operand) if isinstance(operand.type, Class) else conversions.rvalue(operand)
    )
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
