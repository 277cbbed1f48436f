"""Builds `__simt_atomic_NAME(pointer, values..., order, scope)` and `__simt_fence(order, scope)`.

An instruction has one order and one scope, but a C++ function may be given them at run time. So there is an
instruction for each case and a test that chooses, which folds away once the function is inlined.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

from simtdbg.base.source import Span
from simtdbg.frontends.cuda.semantics.conversions import folding, initialization
from simtdbg.frontends.cuda.semantics.model import tree
from simtdbg.frontends.cuda.semantics.model.types import BOOL, INT, VOID, Pointer
from simtdbg.ir.intrinsics import LOAD_ORDERS, STORE_ORDERS, MemoryOrder, MemoryScope

Choice = TypeVar("Choice")

# By the highest of C++'s numbers that stands for each. `consume`, which is 1, acquires.
_ORDERS = {
    0: MemoryOrder.RELAXED,
    2: MemoryOrder.ACQUIRE,
    3: MemoryOrder.RELEASE,
    4: MemoryOrder.ACQ_REL,
    5: MemoryOrder.SEQ_CST,
}
_SCOPES = {scope.value: scope for scope in MemoryScope}


def build(name: str, operands: list[tree.Expr], order: tree.Expr, scope: tree.Expr, span: Span) -> tree.Expr:
    """Returns an atomic access, or a fence if that is the name."""
    allowed = {"load": LOAD_ORDERS, "store": STORE_ORDERS}.get(name, MemoryOrder)
    orders = {number: each for number, each in _ORDERS.items() if each in allowed}
    return _select(
        order,
        orders,
        lambda ordered: _select(scope, _SCOPES, lambda reach: _one(name, operands, ordered, reach, span)),
    )


def _select(
    number: tree.Expr, choices: Mapping[int, Choice], make: Callable[[Choice], tree.Expr]
) -> tree.Expr:
    """Returns an expression that takes the first choice whose key is at least `number`, or else the last."""
    *earlier, last = choices
    result, span = make(choices[last]), number.span
    for key in reversed(earlier):
        test = folding.operate("le", BOOL, [folding.convert(number, INT), tree.Const(INT, span, key)], span)
        result = folding.choose(result.type, result.span, test, make(choices[key]), result, hidden=True)
    return result


def _one(
    name: str, operands: list[tree.Expr], order: MemoryOrder, scope: MemoryScope, span: Span
) -> tree.Expr:
    if name == "fence":
        return folding.nothing(span) if order is MemoryOrder.RELAXED else tree.Fence(VOID, span, order, scope)
    pointer, *values = operands
    assert isinstance(pointer.type, Pointer)
    type = pointer.type.target.plain
    convert = folding.convert if type.scalar else lambda value, type: initialization.copy(type, value)
    # A compare-and-swap is written with the expected value first, and the IR has it last.
    operands = [pointer, *(convert(value, type) for value in reversed(values))]
    return tree.Atomic(VOID if name == "store" else type, span, name, operands, order, scope)
