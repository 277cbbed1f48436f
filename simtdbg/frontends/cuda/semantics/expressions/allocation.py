"""Reads `new` and `delete`, and expands them into calls of allocators, constructors and destructors."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.object_code import DELETES
from simtdbg.frontends.cuda.semantics.classes import completion, special_members
from simtdbg.frontends.cuda.semantics.conversions import (
    auto,
    braces,
    conversions,
    folding,
    initialization,
    invocation,
    objects,
    overloads,
)
from simtdbg.frontends.cuda.semantics.expressions import calls, class_deduction, initializers, literals
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Overloads, Record
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    BOOL,
    BRACED,
    CHAR,
    LONG,
    SIZE,
    VOID,
    Array,
    Class,
    Pointer,
    TemplateId,
    Type,
    function_type,
    innermost,
)
from simtdbg.frontends.cuda.semantics.types import declarators, names
from simtdbg.frontends.cuda.syntax.declaration_skeleton import DESTRUCTOR

_Allocator = Callable[[tree.Expr, Callable[[tree.Expr], tree.Expr]], tree.Expr]


def _operators(name: str, type: Type, is_global: bool, scope: Scope) -> list[overloads.Candidate]:
    element = innermost(type)
    found = lookup.find_member(element.record, name) if isinstance(element, Class) and not is_global else None
    found = found or lookup.find_in(scope.root, name)
    assert isinstance(found, Overloads)
    return found.functions


def _call(candidates: list[overloads.Candidate], arguments: list[tree.Expr], span: Span) -> tree.Expr:
    function = overloads.resolve(candidates[0].name, candidates, arguments, span)
    return invocation.call_function(function, None, arguments, span)


def release(
    block: tree.Expr, type: Type, scope: Scope, size: tree.Expr | None, array: bool, is_global: bool = False
) -> tree.Expr:
    """Calls `operator delete`. As in g++, one that takes the size is preferred, unless it is a member."""
    candidates = _operators("operator delete[]" if array else "operator delete", type, is_global, scope)
    span, plain = block.span, [folding.convert(block, VOID.pointer)]
    sized = _sized(candidates)
    if size and sized and not (sized[0].scope.record and overloads.viable(candidates, plain)):
        return _call(sized, [*plain, size], span)
    return _call(candidates, plain, span)


def _sized(candidates: list[overloads.Candidate]) -> list[overloads.Candidate]:
    return [one for one in candidates if overloads.declared(one).type.parameters[1:] == (SIZE,)]


def _cookie_size(element: Type) -> int:
    """Returns the bytes before a new array that store its length, or 0 if `delete[]` will not need it."""
    inner = innermost(element)
    own = lookup.find_member(inner.record, "operator delete[]") if isinstance(inner, Class) else None
    sized = (
        isinstance(own, Overloads)
        and _sized(own.functions)
        and all(overloads.declared(one).type.parameters[1:] for one in own.functions)
    )
    return (
        max(SIZE.size, element.alignment) if sized or not special_members.needs_no_destructor(element) else 0
    )


def _moved(pointer: tree.Expr, bytes: int, type: Type) -> tree.Expr:
    return tree.Offset(type, pointer.span, pointer, tree.Const(LONG, pointer.span, bytes), 1)


def _array_size(element: Type, length: tree.Expr, cookie: int) -> tree.Expr:
    span = length.span
    size = folding.operate("mul", SIZE, [length, objects.size_of(element, span)], span)
    return folding.operate("add", SIZE, [size, folding.size(cookie, span)], span) if cookie else size


def _cookie(first: tree.Expr) -> tree.Expr:
    return conversions.dereference(_moved(first, -SIZE.size, SIZE.pointer), first.span)


def read_new(r: Reader) -> tree.Expr:
    start, is_global = r.at, r.accept("::")
    r.take()
    placed = r.peek() == "(" and not names.starts_type(r.fork(r.at + 1))
    placement = initializers.read_arguments(r) if placed else []
    type, count = _read_allocated_type(r)
    span, first_value = r.span_from(start), None
    if isinstance(type, TemplateId):
        type = class_deduction.deduce_class(type, r.fork(r.at))
    elif type.dependent:
        first_value = initializers.read_single_value(r)
        type = auto.deduce_auto(type, first_value, r.scope)
    if count is None and isinstance(type, Array):
        count, type = objects.length_of(type, span), type.element
    completion.require_complete(type, span)
    initialization.require_concrete(type, span)
    name = "operator new[]" if count else "operator new"

    in_place = len(placement) == 1 and isinstance(placement[0].type.decayed, Pointer)
    cookie = _cookie_size(type) if count and not in_place else 0
    candidates = _operators(name, type, is_global, r.scope)

    def give_back(block: tree.Expr, size: tree.Expr) -> tree.Expr | None:
        """Returns the call that frees the block if a constructor throws."""
        deleters = _operators(name.replace("new", "delete"), type, is_global, r.scope)
        own = [one for one in deleters if not one.scope.library]
        if placed and overloads.viable(own, [folding.convert(block, VOID.pointer), *placement]):
            what = literals.string(b"a placement 'operator delete' after a constructor has thrown", span)
            return tree.RuntimeCall(VOID, span, "refuse", [conversions.rvalue(what)])
        if in_place or (placed and not all(one.scope.library for one in candidates)):
            return None
        return release(block, type, r.scope, size if cookie or not count else None, bool(count), is_global)

    def allocate(size: tree.Expr, build: Callable[[tree.Expr], tree.Expr]) -> tree.Expr:
        def use(block: tree.Expr) -> tree.Expr:
            first = _moved(block, cookie, block.type) if cookie else block
            built = tree.Guarded(VOID, span, folding.let(first, build), partial(give_back, block, size))
            made = folding.sequence(built, first)
            if not placed or in_place:
                return made
            return folding.choose(block.type, span, folding.convert(block, BOOL), made, block, True)

        return folding.let(folding.convert(_call(candidates, [size, *placement], span), type.pointer), use)

    if count and count.type is not VOID and not isinstance(count, tree.Const) and type.size:
        count = invocation.call_library(
            r.scope, "__checked_array_length", [count, folding.size(type.size, span)], span
        )
    if count:
        return _read_array(r, type, count, cookie, allocate)
    if first_value:
        value: tree.Expr | None = initialization.copy(type, first_value)
    elif r.peek() in ("(", "{"):
        value = initializers.read_initializer(r, type)
    else:
        value = initialization.default_initialize(type, span)
    return allocate(objects.size_of(type, span), lambda p: _initialized(p, value))


def _read_array(r: Reader, type: Type, count: tree.Expr, cookie: int, allocate: _Allocator) -> tree.Expr:
    """Reads the initialiser of `new T[n]`, if there is one, and builds the whole expression."""
    span, listed = count.span, None
    zeroed = r.peek() in ("(", "{")
    if r.accept("("):
        r.expect(")")
    elif zeroed and (braced := initializers.read_braced(r)).elements:
        listed = braces.from_list(type.array(None), braced, explicit=True)
    given = folding.size(listed.type.size // max(type.size, 1) if listed else 0, span)
    count = given if count.type is VOID else count
    if isinstance(count, tree.Const) and count.value < given.value:
        raise CompileError(f"too many initialisers for {count.value} elements", span)
    rest = None
    if not (isinstance(count, tree.Const) and count.value == given.value):
        empty = tree.Braced(BRACED, span, [])
        rest = initialization.copy(type, empty) if zeroed else initialization.default_initialize(type, span)

    def fill(first: tree.Expr, length: tree.Expr) -> tree.Expr:
        steps: list[tree.Expr] = [tree.Initialize(VOID, span, _cookie(first), length)] if cookie else []
        if listed:
            steps.append(
                tree.Initialize(VOID, span, objects.element_at(first, folding.size(0, span)), listed)
            )
        if rest:
            others = initialization.each_from(first, given, length, rest)
            undo = partial(objects.destroy_each, first, given)
            steps.append(tree.Guarded(VOID, span, others, undo) if listed else others)
        return folding.sequence(*steps, folding.nothing(span))

    def make(length: tree.Expr) -> tree.Expr:
        return allocate(_array_size(type, length, cookie), lambda first: fill(first, length))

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
        else initialization.copy(SIZE, r.analyzer.read_expression(r))
    )
    r.expect("]")
    if r.peek() == "[":
        type = declarators.read_array_suffixes(r, type)
    return type, count


def _initialized(pointer: tree.Expr, value: tree.Expr | None) -> tree.Expr:
    if value is None:
        return folding.nothing(pointer.span)
    return tree.Initialize(VOID, value.span, conversions.dereference(pointer, value.span), value)


def read_delete(r: Reader) -> Callable[[tree.Expr, Span], tree.Expr]:
    """Reads `delete` or `delete[]`, and returns a function that applies it to an operand."""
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

    def free(block: tree.Expr, size: tree.Expr | None) -> tree.Expr:
        return release(block, type, scope, size, array, is_global)

    def finish_array(first: tree.Expr, length: tree.Expr) -> tree.Expr:
        cookie = _cookie_size(type)
        freed = free(_moved(first, -cookie, CHAR.pointer), _array_size(type, length, cookie))
        return folding.sequence(objects.destroy_each(first, length), freed)

    def finish(p: tree.Expr) -> tree.Expr:
        if array and _cookie_size(type):
            return folding.let(conversions.rvalue(_cookie(p)), partial(finish_array, p))
        size = None if array else folding.size(type.size, span)
        end = None if array else objects.destroy(conversions.dereference(p, span), dispatch=True)
        if end is None:
            return free(p, size)
        if not (isinstance(type, Class) and type.record.tables):
            return folding.sequence(end, free(p, size))
        whole = tree.Offset(
            VOID.pointer, span, p, invocation.table_entry(p, invocation.WHOLE_OBJECT_SLOT, LONG), 1
        )
        if is_global or not has_deleter(type.record):
            return folding.let(whole, lambda block: folding.sequence(end, free(block, size)))
        deleter = invocation.table_entry(
            p, invocation.DELETER_SLOT, function_type(VOID, (VOID.pointer,)).pointer
        )
        return folding.let(
            deleter,
            lambda f: folding.let(
                whole, lambda block: folding.sequence(end, calls.call(f, [block], span, scope))
            ),
        )

    return folding.let(
        pointer,
        lambda p: folding.choose(
            VOID, span, folding.convert(p, BOOL), finish(p), folding.nothing(span), True
        ),
    )


def has_deleter(record: Record) -> bool:
    """Tells whether a class's virtual table has a function that frees the complete object."""
    entries = (entry for table in record.tables for entry in table.entries)
    return any(one.function.name == DESTRUCTOR for one in entries) and record.outer.program.has(DELETES)
