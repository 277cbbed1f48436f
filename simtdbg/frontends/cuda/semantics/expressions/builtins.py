"""Reads the names that the compiler provides: `threadIdx` and the like, `__builtin_*` and `__simt_*`."""

from __future__ import annotations

from simtdbg.base.errors import CompileError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import (
    constants,
    conversions,
    folding,
    initialization,
    invocation,
    objects,
)
from simtdbg.frontends.cuda.semantics.expressions import (
    atomics,
    c_expressions,
    identifiers,
    initializers,
    literals,
    members,
    operators,
    traits,
)
from simtdbg.frontends.cuda.semantics.lookup import lookup, packs
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.analyzer import ExpressionKind
from simtdbg.frontends.cuda.semantics.model.diagnostics import INDEX_VARIABLES
from simtdbg.frontends.cuda.semantics.model.scopes import Name, Reader
from simtdbg.frontends.cuda.semantics.model.types import (
    BOOL,
    INT,
    LONG,
    LONG_DOUBLE,
    NUMBER_OF,
    SIZE,
    UNSIGNED,
    VOID,
    Class,
    Type,
    is_arithmetic,
)
from simtdbg.frontends.cuda.semantics.types import declarators
from simtdbg.ir.intrinsics import Builtin, Rule, Special
from simtdbg.ir.operations import OPERATIONS, Mode

VARIADIC_CELLS = "(variadic cells)"  # the name of a variadic function's last, hidden parameter
CELL_SIZE = 8
_AXES = ("x", "y", "z")
_INTRINSICS = {builtin.spelling: builtin for builtin in Builtin}
# The modes that `__simt_unfused(a * b)` and its kin add to an expression, and those that they remove.
_MODES = {
    "unfused": (Mode.NONE, Mode.MAY_FUSE),
    "wrapping": (Mode.NONE, Mode.NO_SIGNED_WRAP),
    "approximate": (Mode.APPROXIMATE, Mode.NONE),
    "flushing": (Mode.FLUSH_TO_ZERO, Mode.NONE),
}


def read(r: Reader, name: Name) -> tree.Expr | None:
    """Reads the rest of a built-in, starting just past its name. Returns None if the name is not one."""
    text, start, span = name.text, r.at - 1, name.span
    if text in INDEX_VARIABLES:
        return _read_index_variable(r, text, start)
    if text == "warpSize":
        return _special(Special.WARP_SIZE, INT, text, span)
    if text in ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"):
        return literals.string(_function_name(r, text == "__PRETTY_FUNCTION__").encode(), span)
    if text == "_Generic":
        return c_expressions.read_generic(r)
    if text == "__null":
        return tree.Const(LONG, span, 0, is_null=True)
    if text in traits.TRAITS:
        r.expect("(")
        holds = traits.TRAITS[text](r.scope, *packs.read_list(r, ")", declarators.read_type_id))
        return tree.Const(BOOL, r.span_from(start), int(holds))
    if text.startswith("__builtin_"):
        return _read_gnu(r, text.removeprefix("__builtin_"), start)
    if text.startswith("__simt_") and r.scope.library:
        return _read_own(r, text.removeprefix("__simt_"), start)
    return None


def _function_name(r: Reader, pretty: bool) -> str:
    if r.scope.frame is None:
        return ""
    function = r.scope.frame.function
    if pretty:
        return function.type.spell(function.full_name)
    return function.name if function.name.isidentifier() else function.full_name.rpartition("::")[2]


def _special(which: int, type: Type, word: str, span: Span) -> tree.Expr:
    return tree.Intrinsic(type, span, Builtin.SPECIAL, [tree.Const(UNSIGNED, span, int(which))], word)


def _read_index_variable(r: Reader, word: str, start: int) -> tree.Expr:
    first = len(_AXES) * INDEX_VARIABLES.index(word)
    if r.peek() == "." and r.peek(1) in _AXES:
        r.take()
        return _special(first + _AXES.index(r.take()), UNSIGNED, word, r.span_from(start))
    span = r.span_from(start)
    type = r.scope.program.library_type("uint3" if word.endswith("Idx") else "dim3", span)
    parts = [
        tree.Part(UNSIGNED.size * axis, _special(first + axis, UNSIGNED, word, span)) for axis in range(3)
    ]
    return tree.Aggregate(type, span, parts)


def _read_gnu(r: Reader, word: str, start: int) -> tree.Expr | None:
    if word == "offsetof":
        return _read_offset(r, start)
    if word == "va_arg":
        r.expect("(")
        cursor = r.analyzer.read_expression(r, ExpressionKind.ASSIGNMENT)
        r.expect(",")
        type = declarators.read_type_id(r)
        r.expect(")")
        span = r.span_from(start)
        moved = operators.assign("+=", cursor, tree.Const(INT, span, CELL_SIZE), span, r.scope)
        cell = objects.advance(conversions.rvalue(moved), tree.Const(INT, span, -CELL_SIZE), span)
        if type.plain is LONG_DOUBLE:
            cell = conversions.rvalue(
                conversions.dereference(folding.convert(cell, type.pointer.pointer), span)
            )
        return conversions.rvalue(conversions.dereference(folding.convert(cell, type.pointer), span))
    if word not in ("va_start", "va_end", "va_copy", "expect", "addressof", "constant_p"):
        return None
    arguments, span = initializers.read_arguments(r), r.span_from(start)
    if len(arguments) != (2 if word in ("va_start", "va_copy", "expect") else 1):
        raise CompileError(f"wrong number of arguments for '{word}'", span)
    if word == "va_start":
        cells = lookup.find(r.scope, VARIADIC_CELLS)
        if cells is None:
            raise CompileError("'va_start' needs a function whose parameters end in '...'", span)
        arguments[1] = identifiers.refer(Name(VARIADIC_CELLS, span, cells), r.scope)
    if word in ("va_start", "va_copy"):
        return operators.assign("=", arguments[0], arguments[1], span, r.scope)
    if word == "constant_p":
        return tree.Const(INT, span, int(isinstance(conversions.rvalue(arguments[0]), tree.Const)))
    if word == "addressof":
        return conversions.address_of(arguments[0])
    result = initialization.copy(LONG, arguments[0]) if word == "expect" else folding.nothing(span)
    unused = arguments[-1]  # it may still have side effects
    return (
        result if isinstance(unused, tree.Const) else folding.sequence(conversions.discarded(unused), result)
    )


def _read_offset(r: Reader, start: int) -> tree.Expr:
    r.expect("(")
    type = declarators.read_type_id(r)
    if r.peek() != ",":
        raise r.expected("','")
    member = conversions.dereference(tree.Const(type.pointer, r.span, 0), r.span)
    member = members.read_access(r, member, start)  # `read_access` takes the comma in place of a dot
    while r.peek() in (".", "["):
        if r.accept("["):
            member = operators.subscript(member, r.analyzer.read_expression(r), r.span, r.scope)
            r.expect("]")
        else:
            member = members.read_access(r, member, start)
    r.expect(")")
    offset = folding.convert(conversions.address_of(operators.without_bound(member)), SIZE)
    return folding.size(constants.integer(offset, r.scope), r.span_from(start))


def _read_own(r: Reader, word: str, start: int) -> tree.Expr | None:
    """Reads a `__simt_` built-in. Only simtdbg's library may use these."""
    known = (
        "runtime_call",
        "bitcast",
        "on_device",
        "device_arch",
        "unsupported",
        "fence",
        "async_copy",
        *_MODES,
    )
    if word not in known and word not in _INTRINSICS and not word.startswith(("op_", "atomic_", "require_")):
        return None
    type: Type = VOID
    if r.accept("<"):
        type = declarators.read_type_id(r).plain
        r.expect(">")
    arguments, span = initializers.read_arguments(r), r.span_from(start)
    if word == "bitcast":
        return bitcast(type, arguments[0], span)
    if word in ("runtime_call", "unsupported"):
        assert isinstance(arguments[0], tree.String)
        text = arguments[0].data[:-1].decode()
        if word == "unsupported":
            return tree.Unsupported(type, span, text)
        return tree.RuntimeCall(
            type, span, text, [conversions.rvalue(argument) for argument in arguments[1:]]
        )
    if word == "on_device":
        return tree.OnDevice(BOOL, span)
    if word == "device_arch":
        return tree.Const(INT, span, r.scope.program.cuda_arch)
    values = [conversions.rvalue(argument) for argument in arguments]
    if word in _INTRINSICS:
        return _intrinsic(_INTRINSICS[word], values, span)
    if word.startswith("op_"):
        return _operation(word.removeprefix("op_"), values, span)
    if word.startswith("require_"):
        rule = Rule[word.removeprefix("require_").upper()]
        return tree.Require(VOID, span, rule, values)
    if word in _MODES:
        return tree.InMode(values[0].type, span, values[0], *_MODES[word])
    if word == "async_copy":
        target, source, size, present = values
        operands = [target, source, folding.convert(present, UNSIGNED)]
        return tree.AsyncCopy(VOID, span, operands, constants.integer(size, r.scope))
    *operands, order, scope = values
    return atomics.build(word.removeprefix("atomic_"), operands, order, scope, span)


def bitcast(type: Type, operand: tree.Expr, span: Span) -> tree.Expr:
    operand = initialization.copy(operand.type.decayed, operand)
    if type.size != operand.type.size:
        raise CompileError(f"'{type}' and '{operand.type}' differ in size", span)
    if type.scalar and operand.type.scalar:
        return tree.Bitcast(type, span, operand) if type.size >= 4 else folding.convert(operand, type)
    return tree.Read(
        type, span, conversions.as_category(conversions.materialized(operand), tree.XVALUE, type)
    )


def _intrinsic(builtin: Builtin, values: list[tree.Expr], span: Span) -> tree.Expr:
    own: Type = VOID
    operands = []
    for scalar, value in zip(builtin.operands, values, strict=True):
        if scalar is None:
            own = conversions.promoted_type(value) if is_arithmetic(value.type) else value.type
        operands.append(folding.convert(value, NUMBER_OF[scalar] if scalar else own))
    result = next((NUMBER_OF[scalar] if scalar else own for scalar in builtin.results), VOID)
    return tree.Intrinsic(VOID.pointer if builtin is Builtin.ALLOCATE else result, span, builtin, operands)


def _operation(name: str, values: list[tree.Expr], span: Span) -> tree.Expr:
    own = conversions.promoted_type(values[0])
    row = OPERATIONS.get((name, own.scalar)) if own.scalar else None
    if row is None:
        return tree.Unsupported(own, span, f"'{name}' of a '{own}'")
    types = [own if scalar is row.type else NUMBER_OF[scalar] for scalar in (*row.operands, row.result)]
    operands = [folding.convert(value, type) for value, type in zip(values, types, strict=False)]
    return folding.operate(name, types[-1], operands, span)


def read_typeid(r: Reader) -> tree.Expr:
    start = r.at
    r.take()
    r.expect("(")
    type = declarators.try_type_id(r, (")",))
    operand = None if type else conversions.materialized(r.analyzer.read_expression(r))
    r.expect(")")
    span, pointer = r.span_from(start), VOID.pointer
    type = operand.type if operand else type
    assert type
    info: tree.Expr = tree.TypeInfo(pointer, span, type.referent.plain)
    if operand and isinstance(type, Class) and type.record.completed().tables:
        info = invocation.table_entry(conversions.address_of(operand), invocation.TYPE_SLOT, pointer)
    return invocation.call_library(r.scope, "__simt_typeid", [info], span)
