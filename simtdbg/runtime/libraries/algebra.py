"""The arithmetic of cuBLAS. Each function runs when its call's turn in the stream has come."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from simtdbg.runtime.libraries.arrays import Array, Values, shortened
from simtdbg.runtime.libraries.operands import Factor, Operands

ELEMENTS_AT_ONCE = 1 << 22  # of a batch
_ONE_AT_A_TIME = threading.Lock()  # the number of BLAS threads is the whole process's


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keeps BLAS to one thread, since its last bits depend on how it divides the work."""
    with _ONE_AT_A_TIME, _thread_pools().limit(limits=1, user_api="blas"):
        yield


def product(left: Values, right: Values) -> Values:
    with one_thread():
        return np.asarray(left @ right)


def substitute(matrix: Values, x: Values, is_upper: bool) -> None:
    """Replaces each right-hand side by the solution of a triangular system. Call it under `one_thread`."""
    size = matrix.shape[-1]
    if size <= 1:
        x /= matrix if size else 1
        return
    first, second = slice(0, size // 2), slice(size // 2, size)
    if is_upper:
        first, second = second, first
    substitute(matrix[..., first, first], x[..., first, :], is_upper)
    x[..., second, :] -= matrix[..., second, first] @ x[..., first, :]
    substitute(matrix[..., second, second], x[..., second, :], is_upper)


def read_rounded(operands: Operands, array: Array, fraction_bits: int) -> Values:
    """Reads a factor as tensor cores do, which keep only some bits of a float. 0 keeps them all."""
    values = operands.read(array)
    if fraction_bits and array.type.is_complex:
        return shortened(values.real, fraction_bits) + np.complex128(1j) * shortened(
            values.imag, fraction_bits
        )
    return shortened(values, fraction_bits).astype(np.float64) if fraction_bits else values


def in_parts(*arrays: Array) -> Iterator[list[Array]]:
    """Yields the same few members of each batch in turn, to bound the memory that they take."""
    count = max(ELEMENTS_AT_ONCE // max(1, *(each.rows * each.columns for each in arrays)), 1)
    for start in range(0, arrays[0].shape[0], count):
        yield [each.members(start, count) for each in arrays]


def plus_scaled(operands: Operands, values: Values, factor: Values, array: Array) -> Values:
    """Adds a multiple of an array, which is not read if the factor is zero."""
    return values + factor * operands.read(array) if factor.any() else values


def multiply(
    operands: Operands, alpha: Factor, a: Array, b: Array, beta: Factor, c: Array, fraction_bits: int = 0
) -> None:
    """C = alpha A B + beta C."""
    scale, kept = operands.factor(alpha), operands.factor(beta)
    if scale.any() and not (a.triangle or b.triangle) and c.size > c.type.size:
        operands.check_apart(c, a, b)
    for left, right, result in in_parts(a, b, c):
        values = np.zeros(())
        if not (result.is_indirect or result.triangle):
            operands.require_room(result)
        if scale.any():
            values = scale * product(*(read_rounded(operands, each, fraction_bits) for each in (left, right)))
        operands.write(result, plus_scaled(operands, values, kept, result))


def combine(operands: Operands, alpha: Factor, a: Array, beta: Factor, b: Array, c: Array) -> None:
    """C = alpha A + beta B."""
    values = plus_scaled(operands, np.array(-0.0), operands.factor(alpha), a)
    operands.write(c, plus_scaled(operands, values, operands.factor(beta), b))


def scale(operands: Operands, factor: Factor, a: Array, c: Array) -> None:
    """C = factor A, element by element."""
    operands.write(c, operands.factor(factor) * operands.read(a))


def copy(operands: Operands, target: Array, source: Array) -> None:
    operands.copy(target, source)


def swap(operands: Operands, x: Array, y: Array) -> None:
    first, second = operands.read(x), operands.read(y)
    operands.write(x, second)
    operands.write(y, first)


def rotate(operands: Operands, x: Array, y: Array, cosine: Factor, sine: Factor) -> None:
    first, second, c, s = operands.read(x), operands.read(y), operands.factor(cosine), operands.factor(sine)
    operands.write(x, c * first + s * second)
    operands.write(y, c * second - s.conj() * first)


def reduce(operands: Operands, kind: str, x: Array, result: Array) -> None:
    """Computes `nrm2`, `asum`, or the position of `amax` or `amin`, which counts from 1."""
    values = operands.read(x).ravel()
    sizes = np.abs(values.real) + np.abs(values.imag)
    if not values.size:
        answer = 0.0
    elif kind == "nrm2":
        unit = sizes.max() if 0 < sizes.max() < np.inf else 1.0  # against overflow in the squares
        unit = np.ldexp(1.0, np.frexp(unit)[1] - 1)
        answer = unit * np.sqrt(np.sum(np.abs(values / unit) ** 2))
    elif kind == "asum":
        answer = sizes.sum()
    else:
        answer = float(sizes.argmax() if kind == "amax" else sizes.argmin()) + 1
    operands.write(result, np.array(answer))


def solve(operands: Operands, alpha: Factor, a: Array, b: Array, on_right: bool) -> None:
    """Replaces B by the X of A X = alpha B, or of X A = alpha B. A is triangular."""
    assert a.triangle
    factor = operands.factor(alpha)
    if not factor.any():
        operands.write(b, np.zeros(()))
        return
    matrix, x = operands.read(a), factor * operands.read(b)
    if on_right:
        matrix, x = matrix.swapaxes(1, 2), x.swapaxes(1, 2)
    with one_thread():
        substitute(matrix, x, a.triangle.is_upper ^ bool(a.operation) ^ on_right)
    operands.write(b, x.swapaxes(1, 2) if on_right else x)
