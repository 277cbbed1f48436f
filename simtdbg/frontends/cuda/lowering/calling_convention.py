"""Lowers calls, from the caller's side. `prologues` has the callee's side.

Scalars and small trivial objects are passed in registers. Any other argument is passed by address, and any
other result through a hidden first pointer. Variadic arguments go in an array of cells, whose address comes
last.
"""

from __future__ import annotations

from simtdbg.base.errors import CompileError, UnsupportedError
from simtdbg.base.source import Span
from simtdbg.frontends.cuda.lowering import expressions, unwinding
from simtdbg.frontends.cuda.lowering.builder import S64, Place, constant
from simtdbg.frontends.cuda.lowering.emitter import Emitter
from simtdbg.frontends.cuda.lowering.type_descriptions import is_object, scalar_of
from simtdbg.frontends.cuda.semantics.declarations import functions
from simtdbg.frontends.cuda.semantics.expressions.builtins import CELL_SIZE
from simtdbg.frontends.cuda.semantics.model import entities, tree
from simtdbg.ir import code
from simtdbg.ir.code import Side
from simtdbg.ir.datatypes import VARIADIC_ARGUMENTS, Field, RecordType
from simtdbg.ir.scalars import POINTER
from simtdbg.ir.values import Local, Operand

_HOST_ONLY = frozenset(
    "vector string deque list map multimap set multiset unordered_map unordered_set queue stack "
    "priority_queue ostream istream function unique_ptr shared_ptr make_unique make_shared to_string "
    "sort stable_sort".split()
)


def runs_on(function: entities.Function, side: Side) -> bool:
    """Tells whether a function may be called on the host or the device, as `side` says."""
    words = function.words
    if function.is_kernel:
        return side is Side.DEVICE
    if words & {"constexpr", "defaulted"}:  # as with nvcc's --expt-relaxed-constexpr
        return True
    if not words & {"__host__", "__device__"}:
        return side is Side.HOST or function.scope.library
    return ("__device__" if side is Side.DEVICE else "__host__") in words


def _is_standard_for_host(function: entities.Function) -> bool:
    """Tells whether libstdc++ has this function only on the host, though ours would run on the device."""
    record = function.scope.record
    home, name = (record.outer, record.name) if record else (function.scope, function.name)
    return home.library and home.prefix == "std::" and name in _HOST_ONLY


def address_of(e: Emitter, function: entities.Function, span: Span) -> code.Function:
    """Returns a function for use as an address. It may be the other side's, which cannot be called."""
    side, function = e.function.side, e.linker.definition(function, span, required=False)
    if not runs_on(function, side):
        side = Side.HOST if e.on_device else Side.DEVICE
    return e.linker.function(function, side, span, e.function)


def _callee(e: Emitter, pointer: tree.Expr, span: Span) -> Operand:
    if not (isinstance(pointer, tree.AddressOf) and isinstance(pointer.operand, tree.FunctionRef)):
        return expressions.value(e, pointer)
    function = e.linker.definition(pointer.operand.function, span, required=False)
    if function.scope.library and function.name.startswith(functions.ALLOCATORS) and not e.on_device:
        function = e.linker.allocator(function)
    unsupported = e.on_device and not e.function.library and _is_standard_for_host(function)
    if (unsupported or not runs_on(function, e.function.side)) and not e.evaluating:
        own, caller = ("__host__", "device") if e.on_device else ("__device__", "host")
        hint = "" if function.scope.library else "; mark it __host__ __device__ if both need it"
        problem = f"'{function.full_name}' is a {own} function, which {caller} code cannot call"
        if e.on_device and not e.function.library:  # `execution_spaces` has dealt with pure device code
            raise UnsupportedError(f"{problem}, though here nvcc only warns{hint}", span)
        raise CompileError(problem + hint, span)
    return e.linker.function(function, e.function.side, span, e.function)


def call(e: Emitter, expr: tree.Call, target: Place | None) -> list[Operand]:
    """Emits a call and returns its result registers. With a `target`, also stores the result there."""
    span, count = expr.span, len(expr.arguments)
    callee = _callee(e, expr.callee, span)
    first = count if e.on_device else min(expr.in_order, count)
    lowered = {
        index: _argument(e, expr.arguments[index])
        for index in (*range(first), *range(count - 1, first - 1, -1))
    }
    named = len(expr.signature.parameters) + bool(expr.method)
    operands = [operand for index in range(named) for operand in lowered[index]]
    if expr.signature.variadic:
        operands.append(
            _cells(e, [(expr.arguments[index], lowered[index][0]) for index in range(named, count)], span)
        )
    leaves = None if expr.constructs else e.describer.in_registers(expr.type)
    if leaves is None:
        assert target
        operands.insert(0, e.address(target))
    made = e.emit(code.Call, span, [callee, *operands], [leaf.scalar.in_register for leaf in leaves or []])
    unwinding.check_after(e, made)
    if target and leaves:
        e.store_leaves(target, expr.type, leaves, made.results)
    return list(made.results)


def _argument(e: Emitter, argument: tree.Expr) -> list[Operand]:
    if not is_object(argument.type):
        return [expressions.value(e, argument)]
    leaves = e.describer.in_registers(argument.type)
    if leaves is not None:
        return expressions.components(e, argument, leaves)
    if isinstance(argument, tree.Read):
        return [e.address(expressions.place(e, argument.operand))]  # the callee makes its own copy
    return [expressions.in_temporary(e, argument).base]


def _cells(e: Emitter, extras: list[tuple[tree.Expr, Operand]], span: Span) -> Operand:
    """Stores the variadic arguments in an array, and returns its address."""
    if not extras:
        return constant(POINTER, 0)
    # The array's type records the arguments' own, which `printf` and `scanf` check against their format.
    fields = [Field("", e.describer.describe(one.type), at * CELL_SIZE) for at, (one, _) in enumerate(extras)]
    local = Local("", RecordType(VARIADIC_ARGUMENTS, len(extras) * CELL_SIZE, fields), CELL_SIZE, span)
    e.function.locals.append(local)
    cells = Place(local, span)
    for index, (argument, value) in enumerate(extras):
        scalar = scalar_of(argument.type, argument.span)
        if scalar.size < CELL_SIZE:
            value, scalar = e.convert(value, scalar, S64, argument.span), S64
        e.store(cells.moved(index * CELL_SIZE, argument.span), scalar, value)
    return cells.base
