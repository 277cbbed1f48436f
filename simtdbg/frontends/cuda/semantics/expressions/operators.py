"""Builds unary, binary, assignment, subscript and conditional operators, both built in and overloaded."""

from __future__ import annotations

from dataclasses import replace

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.classes import special_members
from simtdbg.frontends.cuda.semantics.conversions import (
    conversions,
    deduction,
    folding,
    initialization,
    invocation,
    objects,
    overloads,
)
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import diagnostics, tree
from simtdbg.frontends.cuda.semantics.model.entities import Overloads
from simtdbg.frontends.cuda.semantics.model.scopes import Scope
from simtdbg.frontends.cuda.semantics.model.types import (
    BOOL,
    INT,
    LONG,
    NULLPTR,
    UNSIGNED,
    VOID,
    Array,
    Class,
    Enum,
    FunctionType,
    MemberPointer,
    Pointer,
    Type,
    base_distance,
    common_number,
    has_variable_length,
    is_arithmetic,
    is_integer,
    is_scalar,
)
from simtdbg.frontends.cuda.tokens import is_c

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_INTEGRAL = {"%": "rem", "&": "and", "|": "or", "^": "xor"}
_SHIFTS = {"<<": "shl", ">>": "shr"}
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_MEMBERS_ONLY = ("=", "[]", "->")
_LEFT_FIRST = ("<<", ">>", "&&", "||", ",", "[]")


def _may_overload(type: Type, scope: Scope) -> bool:
    if isinstance(type, Enum):  # of the library's enumerations, only those in a namespace have operators
        return scope.program.overloads_operators or diagnostics.is_partial(type.enumeration.outer)
    return isinstance(type, Class)


def overloaded(symbol: str, operands: list[tree.Expr], span: Span, scope: Scope) -> tree.Expr | None:
    """Builds the call of an overloaded operator. Returns None if the built-in operator applies."""
    if not any(_may_overload(operand.type, scope) for operand in operands):
        return None
    name, first = f"operator{symbol}", operands[0]
    matches = []
    member = lookup.find_member(first.type.record, name) if isinstance(first.type, Class) else None
    if isinstance(member, Overloads):
        matches += overloads.viable(member.functions, operands[1:], first)
    if symbol not in _MEMBERS_ONLY:
        candidates = lookup.free_operators(scope, name)
        candidates += lookup.associated_functions(scope, name, (operand.type for operand in operands))
        has_class = any(isinstance(operand.type, Class) for operand in operands)
        free = overloads.viable(list(dict.fromkeys(candidates)), operands, user=has_class)
        matches += [match for match in free if has_class or _takes_enumeration(match)]
    if not matches or _built_in_is_better(matches, operands):
        return None
    function = overloads.unique(name, matches, span)
    if function.record:
        return invocation.call_function(function, first, operands[1:], span)
    return invocation.call_function(function, None, operands, span, in_order=symbol in _LEFT_FIRST)


def _takes_enumeration(match: overloads.Match) -> bool:
    return any(isinstance(parameter.referent, Enum) for parameter in match.function.type.parameters)


def _built_in_is_better(matches: list[overloads.Match], operands: list[tree.Expr]) -> bool:
    """Tells whether every overload needs user-defined conversions, and the operands convert to scalars."""
    converted = all(rank and rank.level == conversions.USER for match in matches for rank in match.ranks)
    return converted and not any(
        isinstance(conversions.scalar_value(operand).type, Class) for operand in operands
    )


def _invalid(symbol: str, span: Span, *operands: tree.Expr) -> Exception:
    listed = " and ".join(f"'{operand.type}'" for operand in operands)
    return diagnostics.mismatch(
        f"'{symbol}' does not apply to {listed}", span, *(operand.type for operand in operands)
    )


def subscript(array: tree.Expr, index: tree.Expr, span: Span, scope: Scope) -> tree.Expr:
    if result := overloaded("[]", [array, index], span, scope):
        return result
    pointer, number = conversions.scalar_value(array), conversions.scalar_value(index)
    if isinstance(number.type, Pointer):
        pointer, number = number, pointer
    if not isinstance(pointer.type, Pointer) or pointer.type.target.plain is VOID:
        raise diagnostics.mismatch(f"a '{array.type}' cannot be subscripted", array.span, array.type)
    if not is_integer(number.type):
        raise CompileError(f"a subscript must be an integer, not '{index.type}'", index.span)
    element = objects.advance(pointer, number, span)
    if isinstance(element, tree.Offset) and isinstance(array.type, Array) and _is_bounded(array):
        element.bound = array.type.length if isinstance(array.type.length, int) else 0
    return conversions.dereference(element, span)


def _is_bounded(array: tree.Expr) -> bool:
    """Tells whether an array is a row or a member, so that an overrun would stay inside the same object.

    A struct's last member is not, since programs allocate more room after it.
    """
    if isinstance(array.type, Array) and has_variable_length(array.type):
        return False
    if isinstance(array, tree.Member) and isinstance(whole := array.object.type, Class):
        return any(field.offset >= array.offset + array.type.size for field in whole.record.fields)
    return isinstance(array, tree.Deref) and isinstance(array.operand, tree.Offset)


def without_bound(element: tree.Expr) -> tree.Expr:
    """Returns an lvalue whose last subscript is not checked. `&a[n]` is only pointer arithmetic."""
    if isinstance(element, tree.Deref) and isinstance(element.operand, tree.Offset):
        return replace(element, operand=replace(element.operand, bound=0))
    return element


def unary(symbol: str, operand: tree.Expr, span: Span, scope: Scope) -> tree.Expr:
    if result := overloaded(symbol, [operand], span, scope):
        return result
    if symbol in ("++", "--"):
        return _step(symbol, operand, span, postfix=False)
    if symbol == "&":
        return _address(operand, span)
    if symbol == "!":
        return folding.operate("eq", BOOL, [conversions.to_bool(operand), tree.Const(BOOL, span, 0)], span)
    value = conversions.scalar_value(operand)
    if isinstance(value.type, Pointer) and symbol in "*+":
        return conversions.dereference(value, span) if symbol == "*" else value
    if symbol == "*" or not (is_integer if symbol == "~" else is_arithmetic)(value.type):
        raise _invalid(symbol, span, operand)
    value = conversions.promote(value)
    return (
        value
        if symbol == "+"
        else folding.operate("neg" if symbol == "-" else "not", value.type, [value], span)
    )


def _address(operand: tree.Expr, span: Span) -> tree.Expr:
    if isinstance(operand, tree.Candidates):
        function = deduction.only_function(operand)
        settled = function and (len(operand.functions) == 1 or not function.scope.library)
        return conversions.rvalue(operand) if settled else operand
    if operand.category is not tree.LVALUE or (isinstance(operand, tree.Member) and operand.bits):
        raise CompileError("this has no address to take", operand.span)
    return tree.AddressOf(operand.type.pointer, span, without_bound(operand))


def postfix(symbol: str, operand: tree.Expr, span: Span, scope: Scope) -> tree.Expr:
    return overloaded(symbol, [operand, tree.Const(INT, span, 0)], span, scope) or _step(
        symbol, operand, span, True
    )


def _step(symbol: str, target: tree.Expr, span: Span, postfix: bool) -> tree.Expr:
    target = conversions.to_lvalue(target)
    if not is_scalar(target.type) or (isinstance(target.type, Enum) and not is_c(span)):
        raise _invalid(symbol, span, target)
    _require_modifiable(target)
    old = tree.Slot(target.type.plain, target.span)
    new = folding.convert(_built_in(symbol[0], old, tree.Const(INT, span, 1), span), target.type)
    if postfix:
        return tree.Assign(target.type.plain, span, target, new, old, postfix=True)
    return tree.Assign(target.type, span, target, new, old, category=tree.LVALUE)


def _require_modifiable(target: tree.Expr) -> None:
    text = " ".join(target.span.text.split())[:60]
    if isinstance(target.type, Array):
        raise CompileError(f"'{text}' is an array, and cannot be assigned as a whole", target.span)
    if target.category is not tree.LVALUE or isinstance(target.type, FunctionType):
        raise CompileError(f"'{text}' is not something that can be assigned to", target.span)
    if target.type.const:
        raise CompileError(f"'{text}' is const, and cannot be changed", target.span)


def assign(symbol: str, target: tree.Expr, value: tree.Expr, span: Span, scope: Scope) -> tree.Expr:
    type = target.type
    if (
        symbol == "="
        and isinstance(type, Class)
        and type.volatile
        and special_members.has_trivial_assignment(type)
    ):
        return tree.Assign(type, span, target, initialization.copy(type.plain, value), category=tree.LVALUE)
    if result := overloaded(symbol, [target, value], span, scope):
        return result
    if symbol != "=" and (held := conversions.to_lvalue(target)) is not target:
        return assign(symbol, held, value, span, scope)
    if isinstance(type, Class) and not type.const:
        if symbol == "=" and value.type.plain is type.plain and value.type.volatile:
            return assign(symbol, target, initialization.copy(type, value), span, scope)
        raise _invalid(symbol, span, target, value)
    _require_modifiable(target)
    if symbol == "=":
        return tree.Assign(type, span, target, initialization.copy(type.plain, value), category=tree.LVALUE)

    def update(operand: tree.Expr) -> tree.Expr:
        old = tree.Slot(type.plain, target.span)
        new = initialization.copy(type.plain, _built_in(symbol[:-1], old, operand, span))
        return tree.Assign(type, span, target, new, old, category=tree.LVALUE)

    return folding.let(conversions.scalar_value(value, type), update)


def binary(symbol: str, left: tree.Expr, right: tree.Expr, span: Span, scope: Scope) -> tree.Expr:
    if result := overloaded(symbol, [left, right], span, scope):
        return result
    if symbol == "<<" and isinstance(left, tree.Candidates):
        raise CompileError(f"a launch has three angle brackets: {left.name}<<<blocks, threads>>>(...)", span)
    if symbol == ",":
        right = conversions.rvalue(right) if isinstance(right, tree.Candidates) else right
        return tree.Let(right.type, span, None, conversions.discarded(left), right, category=right.category)
    if symbol in ("&&", "||"):
        first, second = conversions.to_bool(left), conversions.to_bool(right)
        settled = tree.Const(BOOL, span, int(symbol == "||"))
        yes, no = (second, settled) if symbol == "&&" else (settled, second)
        return folding.choose(BOOL, span, first, yes, no, hidden=True)
    return _built_in(
        symbol, conversions.scalar_value(left, right.type), conversions.scalar_value(right, left.type), span
    )


def _built_in(symbol: str, left: tree.Expr, right: tree.Expr, span: Span) -> tree.Expr:
    """Builds a built-in binary operator on two prvalues."""
    integers = is_integer(left.type) and is_integer(right.type)
    if symbol in _SHIFTS and integers:
        left = conversions.promote(left)
        return folding.operate(_SHIFTS[symbol], left.type, [left, folding.convert(right, UNSIGNED)], span)
    name = _ARITHMETIC.get(symbol) or _COMPARISONS.get(symbol) or (integers and _INTEGRAL.get(symbol))
    common = _common_scalar(left, right) if symbol in _COMPARISONS else _common_number(left, right)
    if name and common:
        operands = [conversions.apply_standard(operand, common) for operand in (left, right)]
        return folding.operate(name, BOOL if symbol in _COMPARISONS else common, operands, span)
    if symbol == "+" and isinstance(right.type, Pointer) and is_integer(left.type):
        return objects.advance(right, left, span)
    if symbol in ("+", "-") and isinstance(left.type, Pointer):
        if is_integer(right.type):
            return objects.advance(left, right, span, backwards=symbol == "-")
        if (
            symbol == "-"
            and isinstance(right.type, Pointer)
            and left.type.target.plain is right.type.target.plain
        ):
            bytes = folding.operate(
                "sub", LONG, [folding.convert(left, LONG), folding.convert(right, LONG)], span
            )
            size = folding.convert(objects.size_of(left.type.target, span), LONG)
            return folding.operate("div", LONG, [bytes, size], span)
    raise _invalid(symbol, span, left, right)


def _common_number(left: tree.Expr, right: tree.Expr) -> Type | None:
    if is_arithmetic(left.type) and is_arithmetic(right.type):
        return common_number(conversions.promoted_type(left), conversions.promoted_type(right))
    return None


def _common_scalar(left: tree.Expr, right: tree.Expr) -> Type | None:
    if number := _common_number(left, right):
        return number
    if left.type is right.type and is_scalar(left.type):
        return left.type
    for one, other in ((left, right), (right, left)):
        if isinstance(one.type, Pointer | MemberPointer) or one.type is NULLPTR:
            target = one.type
            if isinstance(one.type, Pointer) and isinstance(other.type, Pointer):
                target = one.type.target.qualified_as(other.type.target).pointer
            if conversions.standard_rank(other, target):
                return target
    return None


def conditional(condition: tree.Expr, yes: tree.Expr, no: tree.Expr, span: Span) -> tree.Expr:
    condition = conversions.to_bool(condition)
    if isinstance(yes, tree.Throw) != isinstance(no, tree.Throw):
        other = no if isinstance(yes, tree.Throw) else yes
        never = tree.Slot(other.type, span, category=other.category)
        yes, no = (side if side is other else folding.sequence(side, never) for side in (yes, no))
    if yes.category is no.category is not tree.PRVALUE and not any(
        map(conversions.is_unaddressable, (yes, no))
    ):
        for one, other in ((yes, no), (no, yes)):
            if base_distance(other.type, one.type) is not None:
                type = one.type.qualified_as(other.type)
                sides = [
                    conversions.to_base(s, type.record) if isinstance(type, Class) else s for s in (yes, no)
                ]
                return folding.choose(type, span, condition, sides[0], sides[1], hidden=False)
    yes, no = conversions.rvalue(yes), conversions.rvalue(no)
    if is_c(span) and VOID in (yes.type, no.type):
        yes, no = (folding.sequence(side, folding.nothing(span)) for side in (yes, no))
    common = _conditional_type(yes, no)
    if common is None:
        raise diagnostics.mismatch(
            f"'{yes.type}' and '{no.type}' have no common type", span, yes.type, no.type
        )
    if common is not VOID:
        yes, no = initialization.copy(common, yes), initialization.copy(common, no)
    return folding.choose(common, span, condition, yes, no, hidden=False)


def _conditional_type(yes: tree.Expr, no: tree.Expr) -> Type | None:
    if yes.type.plain is no.type.plain:
        return yes.type.plain
    if isinstance(yes.type, Class) or isinstance(no.type, Class):
        fitting = [b.type.plain for a, b in ((yes, no), (no, yes)) if conversions.rank(a, b.type.plain)]
        if fitting:
            return min(fitting, key=lambda type: isinstance(type, Class))
    return _common_scalar(conversions.scalar_value(yes), conversions.scalar_value(no))
