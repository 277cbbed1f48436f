"""Gives literals their types, and calls the operators of user-defined literals."""

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import folding, overloads
from simtdbg.frontends.cuda.semantics.expressions import calls
from simtdbg.frontends.cuda.semantics.lookup import lookup
from simtdbg.frontends.cuda.semantics.model import tree, types
from simtdbg.frontends.cuda.semantics.model.entities import Overloads
from simtdbg.frontends.cuda.semantics.model.scopes import Reader
from simtdbg.frontends.cuda.semantics.model.types import CHAR, INT, LONG, LONG_LONG, UNSIGNED_OF, Number
from simtdbg.frontends.cuda.syntax.literal_values import (
    Numeral,
    code_units,
    encoding_prefix,
    number,
    split_extended,
)
from simtdbg.frontends.cuda.tokens import TokenKind, is_c

_CHARACTERS = {"": CHAR, "u8": CHAR, "u": types.CHAR16, "U": types.CHAR32, "L": types.WCHAR}
_FLOATS = {"": types.DOUBLE, "f": types.FLOAT, "l": types.LONG_DOUBLE}
_SUFFIXES_ELSEWHERE = ("h", "min", "s", "ms", "us", "ns", "sv", "i", "if", "f16", "bf16")
_INTEGERS = {"": (INT, LONG), "l": (LONG,), "ll": (LONG_LONG,)}


def read(r: Reader) -> tree.Expr:
    start, kind, span = r.at, r.code.kinds[r.at], r.span
    if kind is TokenKind.NUMBER:
        return _number(r, number(r.take(), span), span)
    if kind is TokenKind.CHARACTER:
        value = _character(r.take(), span)
        return _user_defined(r, r.take(), [value]) if _at_suffix(r, span) else value
    while r.code.kinds[r.at] is TokenKind.STRING:
        r.take()
    texts, span = r.texts[start : r.at], r.span_from(start)
    type = max((_CHARACTERS[encoding_prefix(text)] for text in texts), key=lambda type: type.size)
    units = [unit for text in texts for unit in code_units(text, type.size, span)]
    value = string(units, span, type)
    return (
        _user_defined(r, r.take(), [value, folding.size(len(units), span)]) if _at_suffix(r, span) else value
    )


def _at_suffix(r: Reader, literal: Span) -> bool:
    return r.at_name() and (r.span.file, r.span.start) == (literal.file, literal.end)


def string(units: list[int] | bytes, span: Span, type: Number = CHAR) -> tree.String:
    data = b"".join(unit.to_bytes(type.size, "little") for unit in [*units, 0])
    return tree.String(type.qualified(const=True).array(len(units) + 1), span, data, category=tree.LVALUE)


def _character(text: str, span: Span) -> tree.Expr:
    type = _CHARACTERS[encoding_prefix(text)]
    units = code_units(text, type.size, span)
    if not units:
        raise CompileError("this character literal is empty", span)
    value = units[0] if len(units) == 1 or type is not CHAR else int.from_bytes(bytes(units[-4:]), "big")
    character = folding.convert(tree.Const(LONG, span, value), type if len(units) == 1 else INT)
    return folding.convert(character, INT) if is_c(span) else character


def _real(type: Number, numeral: Numeral, span: Span) -> tree.Expr:
    if type.scalar:
        return tree.Const(type, span, type.scalar.fit(numeral.value))
    # A long double is the sum of two doubles.
    parts = [
        folding.convert(tree.Const(types.DOUBLE, span, one), type) for one in split_extended(numeral, span)
    ]
    return folding.operate("add", type, parts, span) if parts[1:] else parts[0]


def _number(r: Reader, numeral: Numeral, span: Span) -> tree.Expr:
    value, suffix = numeral.value, numeral.suffix.lower()
    if isinstance(value, float):
        if type := _FLOATS.get(suffix):
            return _real(type, numeral, span)
    elif suffix.count("u") < 2 and (signed := _INTEGERS.get(suffix.strip("u"))):
        for type in (one for base in signed for one in (base, UNSIGNED_OF[base])):
            allowed = (
                not type.is_signed
                if "u" in suffix
                else type.is_signed or not numeral.decimal or type.size == 8
            )
            if allowed and type.scalar and type.scalar.wrap(value) == value:
                return tree.Const(type, span, value, is_null=value == 0)
        raise CompileError("this integer is too large for any type", span)
    widest = types.LONG_DOUBLE if isinstance(value, float) else types.UNSIGNED_LONG_LONG
    found = lookup.find(r.scope, f'operator""{numeral.suffix}')
    taken = (
        [overloads.declared(one).type.parameters for one in found.functions]
        if isinstance(found, Overloads)
        else []
    )
    if not taken or (widest,) in taken:
        whole = _real(widest, numeral, span) if widest.is_float else tree.Const(widest, span, value)
        return _user_defined(r, numeral.suffix, [whole])
    digits = r.peek(-1).removesuffix(numeral.suffix).encode()
    if () in taken:
        return _user_defined(r, numeral.suffix, [], [types.Value(CHAR, digit) for digit in digits])
    return _user_defined(r, numeral.suffix, [string(digits, span)])


def _user_defined(
    r: Reader, suffix: str, arguments: list[tree.Expr], written: list[types.Argument] | None = None
) -> tree.Expr:
    span, found = r.code.spans[r.at - 1], lookup.find(r.scope, f'operator""{suffix}')
    if not isinstance(found, Overloads):
        if suffix in _SUFFIXES_ELSEWHERE:
            raise UnsupportedError(f"literals with the suffix '{suffix}'", span)
        raise CompileError(f"'{suffix}' is no suffix for this literal", span)
    return calls.call(
        tree.Candidates(types.OVERLOADED, span, found.name, found.functions, written),
        arguments,
        span,
        r.scope,
    )
