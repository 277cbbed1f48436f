"""Generates what constructors, destructors and implicit assignments do to a class's bases and fields."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import conversions, initialization, objects
from simtdbg.frontends.cuda.semantics.expressions import initializers, operators
from simtdbg.frontends.cuda.semantics.lookup import packs
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.entities import Field, Frame, Record, TypeName, Variable
from simtdbg.frontends.cuda.semantics.model.scopes import Reader, Scope
from simtdbg.frontends.cuda.semantics.model.types import VOID, Array, Class, Reference, Type
from simtdbg.frontends.cuda.semantics.types import names

Subobject = Field | Record


def _object(frame: Frame) -> tuple[tree.Expr, Record]:
    assert frame.this and frame.function.record
    return conversions.dereference(frame.this, frame.function.span), frame.function.record


def _part(object: tree.Expr, subobject: Subobject, span: Span) -> tree.Expr:
    """Returns the storage of a base or field. For a reference, that is the pointer that it holds."""
    if isinstance(subobject, Record):
        return conversions.to_base(object, subobject)
    type = subobject.type.target.pointer if isinstance(subobject.type, Reference) else subobject.type
    where = (subobject.offset, subobject.bits, subobject.packed)
    return tree.Member(type.qualified_as(object.type), span, object, *where, category=object.category)


def _bases(record: Record) -> list[Subobject]:
    return [base.record for base in record.bases]


def _source(parameter: Variable) -> tree.Expr:
    source = objects.refer(parameter, parameter.span)
    moves = not isinstance(parameter.type, Reference) or parameter.type.rvalue
    return conversions.as_category(source, tree.XVALUE) if moves else source


def initialize_members(
    frame: Frame, r: Reader | None, parameters: list[Variable], scope: Scope
) -> list[tree.Statement]:
    """Returns the statements that run before a constructor's body. `r` is None for an implicit one."""
    object, record = _object(frame)
    function, span = frame.function, object.span
    given = _read_initializers(r, record) if r and r.accept(":") else {}
    if record in given:  # a delegating constructor
        made = tree.Evaluate(given[record].span, tree.Initialize(VOID, span, object, given[record]))
        return [made, *_destroy_on_throw(object)]
    written = set(given)
    if "inherited" in function.words:
        base = next(
            base for base in _bases(record) if isinstance(base, Record) and _provides_constructor(base, frame)
        )
        given[base] = initialization.direct(base.type, [_source(one) for one in parameters], span)
    elif r is None and parameters:
        for subobject in (*_bases(record), *record.fields):
            given[subobject] = initialization.elementwise(_part(_source(parameters[0]), subobject, span))
    listed: list[tree.Statement] = []

    def initialize(subobject: Subobject) -> None:
        value = given.get(subobject) or _default(subobject, record, frame, bool(given))
        target = _part(object, subobject, value.span if value else span)
        if value:
            listed.append(
                tree.Evaluate(
                    value.span if subobject in written else None, tree.Initialize(VOID, span, target, value)
                )
            )
        listed.extend([] if record.union else _destroy_on_throw(target))

    for direct in record.bases:
        initialize(direct.record)
    listed += _set_vtable_pointers(object, record)
    for field in record.fields:
        lent = [one for one in given if isinstance(one, Field) and not field.name and _lies_in(one, field)]
        for part in lent or [field]:
            initialize(part)
    return listed


def _destroy_on_throw(made: tree.Expr) -> list[tree.Statement]:
    """Returns a statement that destroys a finished part if the rest of the constructor throws."""
    undo = objects.destroy(made)
    return [tree.Defer(None, undo, only_on_throw=True)] if undo else []


def _provides_constructor(base: Record, frame: Frame) -> bool:
    assert frame.function.record
    original = next(key for key, own in frame.function.record.inherited.items() if own is frame.function)
    return original.record is not None and base.offset_of(original.record) is not None


def _lies_in(inner: Field, outer: Field) -> bool:
    return outer.offset <= inner.offset < outer.offset + outer.type.size


def _default(subobject: Subobject, record: Record, frame: Frame, others_given: bool) -> tree.Expr | None:
    if isinstance(subobject, Field) and subobject.default and not (record.union and others_given):
        assert frame.this
        return initialization.member_default(subobject, frame.this, frame)
    return None if record.union else initialization.default_initialize(subobject.type, frame.function.span)


def _read_initializers(r: Reader, record: Record) -> dict[Subobject, tree.Expr]:
    def read_one(inner: Reader) -> tuple[Subobject, tree.Expr]:
        start = inner.at
        name = names.read_name(inner, member_of=record)
        if name.entity is None:
            inner.at, inner.last_name = start, None
            name = names.read_name(inner, types_only=True)
        entity = name.entity
        if isinstance(entity, Field) and entity.record is record:
            subobject: Subobject = entity
        elif isinstance(entity, TypeName) and isinstance(entity.type, Class):
            subobject = entity.type.record
        else:
            raise CompileError(f"'{name.text}' is no field or base of '{record.type}'", name.span)
        value = initializers.read_initializer(inner, subobject.type)
        return subobject, conversions.respan(value, inner.span_from(start))

    listed = []
    while True:
        end = r.at
        while r.texts[end] not in ("(", "{"):
            end += 1
        end = r.code.after(end)
        expanded = r.texts[end] == "..."
        for scope in packs.expansions(r, r.at, end) or [] if expanded else [r.scope]:
            listed.append(read_one(r.fork(r.at, scope)))
        r.at = end + expanded
        if not r.accept(","):
            if r.peek() != "{":
                raise r.expected("',' or '{'")
            return dict(listed)


def _set_vtable_pointers(object: tree.Expr, record: Record) -> list[tree.Statement]:
    span, pointer = object.span, VOID.pointer
    return [
        tree.Evaluate(
            None,
            tree.Initialize(
                VOID,
                span,
                tree.Member(pointer, span, object, table.offset, category=tree.LVALUE),
                tree.TableAddress(pointer, span, record, index),
            ),
        )
        for index, table in enumerate(record.tables)
    ]


def destroy_members(frame: Frame) -> list[tree.Statement]:
    """Returns the statements before a destructor's body, which defer the destruction of each part."""
    object, record = _object(frame)
    parts = (
        [] if record.union else [_part(object, one, object.span) for one in (*_bases(record), *record.fields)]
    )
    actions = [objects.destroy(part) for part in parts]
    return [
        *_set_vtable_pointers(object, record),
        *(tree.Defer(None, action) for action in actions if action),
    ]


def assign_members(frame: Frame, parameter: Variable, scope: Scope) -> list[tree.Statement]:
    object, record = _object(frame)
    span, listed = object.span, list[tree.Statement]()
    for subobject in (*_bases(record), *record.fields):
        if isinstance(subobject.type, Reference):
            raise CompileError(f"'{record.type}' holds a reference, so it cannot be assigned", span)
        target, source = _part(object, subobject, span), _part(_source(parameter), subobject, span)
        listed.append(tree.Evaluate(None, _assign(target, source, scope)))
    return [*listed, tree.Return(None, conversions.address_of(object))]


def _assign(target: tree.Expr, source: tree.Expr, scope: Scope) -> tree.Expr:
    type: Type = target.type
    if not isinstance(type, Array):
        return conversions.discarded(operators.assign("=", target, source, target.span, scope))

    def one(index: tree.Expr) -> tree.Expr:
        to, origin = (objects.element_at(conversions.rvalue(side), index) for side in (target, source))
        return _assign(to, conversions.as_category(origin, source.category), scope)

    return objects.repeat(objects.length_of(type, target.span), one)
