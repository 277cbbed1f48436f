"""Builds explicit conversions: C-style casts and the four named casts."""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import (
    braces,
    conversions,
    folding,
    initialization,
    invocation,
)
from simtdbg.frontends.cuda.semantics.lookup import access
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    NULLPTR,
    VOID,
    Class,
    Enum,
    FunctionType,
    Number,
    Pointer,
    Reference,
    Type,
    is_integer,
    promoted,
)
from simtdbg.frontends.cuda.tokens import is_c

C_STYLE = "cast"


def cast(word: str, type: Type, operand: tree.Expr, span: Span, scope: Scope) -> tree.Expr:
    """Builds a cast. `word` is its keyword, or `C_STYLE`."""
    result = None
    if word == "dynamic_cast":
        result = _dynamic(type, operand, span, scope)
    elif word in ("static_cast", C_STYLE):
        result = _static(type, operand, span, ignore_qualifiers=word == C_STYLE)
    if word == "static_cast" and access.crosses_non_public_base(operand.type, type):
        if access.sfinae_lacks_access(scope, getattr(operand.type, "target", operand.type)):
            raise CompileError(f"'{type}' is no public base of '{operand.type}'", span)
    if word == "reinterpret_cast" and _drops_const(operand, type):
        raise CompileError(f"reinterpret_cast cannot drop the const of a '{operand.type}'", span)
    if result is None and word not in ("static_cast", "dynamic_cast"):
        result = _reinterpret(type, operand, span)
    if result is None:
        raise diagnostics.mismatch(
            f"no {word} turns '{operand.type}' into '{type}'", span, operand.type, type
        )
    if is_integer(type) and conversions.promoted_type(result) is not promoted(type):
        result = tree.Convert(type.plain, span, result)  # a bit-field's width no longer counts
    result = conversions.respan(result, span) if not isinstance(result, tree.Slot) else result
    result.declared = None
    if isinstance(result, tree.Const):
        result.is_null = False
    return result


def _drops_const(operand: tree.Expr, type: Type) -> bool:
    source = operand.type.pointer if isinstance(type, Reference) else operand.type.decayed
    if not (isinstance(source, Pointer) and isinstance(type, Pointer | Reference)):
        return False
    return source.target.const and not type.target.const and not isinstance(type.target, FunctionType)


def _static(type: Type, operand: tree.Expr, span: Span, ignore_qualifiers: bool) -> tree.Expr | None:
    if type.plain is VOID:
        return folding.sequence(conversions.discarded(operand), folding.nothing(span))
    if isinstance(type, Reference):
        return _static_reference(type, operand, ignore_qualifiers)
    if isinstance(operand, tree.Braced):
        return braces.from_list(type, operand, explicit=True)
    if is_c(span) and isinstance(type, Class) and type.record.union and operand.type.plain is not type.plain:
        raise UnsupportedError("GNU C's cast to a union", span)
    if isinstance(type, Class) or isinstance(operand.type, Class):
        if ignore_qualifiers and isinstance(operand.type, Class) and not isinstance(type, Class):
            if not conversions.user_conversion(operand, type, explicit=True):
                return _reinterpret(type, conversions.to_scalar(operand), span)
        return initialization.direct(type.plain, [operand], span)
    if conversions.standard_rank(operand, type):
        return conversions.apply_standard(operand, type)
    value = conversions.rvalue(operand)
    if isinstance(type, Number | Enum) and isinstance(value.type, Number | Enum):
        return folding.convert(value, type)
    if isinstance(type, Pointer) and isinstance(value.type, Pointer):
        source, target = value.type.target, type.target
        offset = 0 if source.plain is VOID else _offset_between(source, target)
        if offset is not None and (ignore_qualifiers or target.covers(source)):
            return conversions.shifted(value, offset, type.plain)
    return None


def _offset_between(source: Type, target: Type) -> int | None:
    """Returns the offset from a class to its base or the reverse, or None if they are unrelated."""
    if source.plain is target.plain:
        return 0
    if not (isinstance(source, Class) and isinstance(target, Class)):
        return None
    down = target.record.offset_of(source.record)
    return source.record.offset_of(target.record) if down is None else -down


def _static_reference(type: Reference, operand: tree.Expr, ignore_qualifiers: bool) -> tree.Expr | None:
    category, offset = invocation.category_of(type), _offset_between(operand.type, type.target)
    if offset is not None and (ignore_qualifiers or type.target.covers(operand.type)):
        if operand.category is tree.LVALUE or conversions.binds_directly(operand, type):
            return tree.Member(
                type.target, operand.span, conversions.materialized(operand), offset, category=category
            )
    if ignore_qualifiers and operand.category is tree.LVALUE and not type.target.const:
        return None
    if not conversions.rank(operand, type):
        return None
    return conversions.as_category(initialization.bind(type, operand), category, type.target)


def _reinterpret(type: Type, operand: tree.Expr, span: Span) -> tree.Expr | None:
    if isinstance(type, Reference):
        if operand.category is tree.PRVALUE:
            return None
        return conversions.as_category(operand, invocation.category_of(type), type.target)
    value = conversions.rvalue(operand)
    from_pointer = isinstance(value.type, Pointer) or value.type is NULLPTR
    if isinstance(type, Pointer):
        allowed = from_pointer or is_integer(value.type)
    else:
        allowed = is_integer(type) and (from_pointer or value.type is type.plain)
    return folding.convert(value, type) if allowed else None


def _dynamic(type: Type, operand: tree.Expr, span: Span, scope: Scope) -> tree.Expr | None:
    to_void = isinstance(type, Pointer) and type.target.plain is VOID
    if not to_void and conversions.rank(operand, type, user=False):
        return _static(type, operand, span, ignore_qualifiers=False)
    if isinstance(type, Reference):
        found = _dynamic(
            type.target.pointer, conversions.address_of(conversions.materialized(operand)), span, scope
        )
        if found is None:
            return None
        checked = invocation.call_library(scope, "__cast_or_throw", [_untyped(found)], span)
        return conversions.dereference(
            folding.convert(checked, found.type), span, invocation.category_of(type)
        )
    pointer = conversions.rvalue(operand)
    source = pointer.type.target if isinstance(pointer.type, Pointer) else None
    if not (isinstance(type, Pointer) and isinstance(source, Class) and source.record.completed().tables):
        return None
    whole = type.target.plain is VOID
    wanted = (
        tree.Const(VOID.pointer, span, 0) if whole else tree.TypeInfo(VOID.pointer, span, type.target.plain)
    )
    return folding.convert(
        invocation.call_library(scope, "__simt_dynamic_cast", [_untyped(pointer), wanted], span), type
    )


def _untyped(pointer: tree.Expr) -> tree.Expr:
    return folding.convert(pointer, VOID.pointer)
