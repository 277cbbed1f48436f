"""The arithmetic of cuSOLVER, with LAPACK's conventions for pivots, Householder vectors and `info`."""

from bisect import bisect_left

import numpy as np

from simtdbg.runtime.libraries.algebra import one_thread, substitute
from simtdbg.runtime.libraries.arrays import Array, Operation, Values
from simtdbg.runtime.libraries.operands import Operands

REFLECTORS_AT_ONCE = 64
DESTROYED = np.array(np.nan)  # for what a routine leaves undefined, so that relying on it shows


def _adjoint(values: Values) -> Values:
    return values.conj().swapaxes(-1, -2)


def _as_lower(a: Array, values: Values) -> Values:
    """Turns an upper triangle into the lower one of the same Hermitian matrix, or back."""
    assert a.triangle
    return _adjoint(values) if a.triangle.is_upper else values


def _cholesky_factor(lower: Values) -> Values | None:
    try:
        factor = np.linalg.cholesky(lower)
    except np.linalg.LinAlgError:
        return None
    return None if np.isnan(factor).any() else factor


def _partial_cholesky(lower: Values) -> int:
    """Factors the leading part of one matrix that is positive definite, and returns `info`."""
    sizes = range(1, len(lower) + 1)
    done = bisect_left(sizes, True, key=lambda size: _cholesky_factor(lower[:size, :size]) is None)
    lower[:done, :done] = np.linalg.cholesky(lower[:done, :done])
    return done + 1 if done < len(lower) else 0


def cholesky(operands: Operands, a: Array, info: Array) -> None:
    lower = _as_lower(a, operands.read(a))
    with one_thread():
        factor = _cholesky_factor(lower)
        if factor is None:
            operands.write(info, np.array([[_partial_cholesky(each)] for each in lower]))
    operands.write(a, _as_lower(a, lower if factor is None else factor))


def _solve_factored(lower: Values, upper: Values, x: Values) -> Values:
    with one_thread():
        substitute(lower, x, is_upper=False)
        substitute(upper, x, is_upper=True)
    return x


def cholesky_solve(operands: Operands, a: Array, b: Array) -> None:
    lower = _as_lower(a, operands.read(a))
    operands.write(b, _solve_factored(lower, _adjoint(lower), operands.read(b)))


def cholesky_inverse(operands: Operands, a: Array, info: Array) -> None:
    lower = _as_lower(a, operands.read(a))[0]
    if len(zeros := np.flatnonzero(lower.diagonal() == 0)):
        operands.write(info, zeros[0] + 1)
    else:
        operands.write(a, _solve_factored(lower, _adjoint(lower), np.eye(a.rows, dtype=lower.dtype)))


def _unit_lower(square: Values) -> Values:
    return np.asarray(np.tril(square, -1) + np.eye(square.shape[-1]))


def _eliminate(a: Values, start: int, end: int, pivots: Values | None) -> None:
    """Factors some columns of each matrix, by halves, so that most of the work is in products."""
    if end - start > 1:
        middle = (start + end) // 2
        _eliminate(a, start, middle, pivots)
        _update(a, start, middle, end)
        _eliminate(a, middle, end, pivots)
        return
    if pivots is not None:
        column, members = a[:, start:, start], np.arange(len(a))
        rows = start + (np.abs(column.real) + np.abs(column.imag)).argmax(axis=1)
        a[members, start], a[members, rows] = a[members, rows], a[members, start]
        pivots[:, start, 0] = rows + 1
    pivot = a[:, start, start]
    a[:, end:, start] /= np.where(pivot == 0, 1, pivot)[:, None]


def _update(a: Values, start: int, middle: int, end: int) -> None:
    """Brings the columns from `middle` to `end` up to date with the factored ones before them."""
    done, next = slice(start, middle), slice(middle, end)
    substitute(_unit_lower(a[:, done, done]), a[:, done, next], is_upper=False)
    a[:, middle:, next] -= a[:, middle:, done] @ a[:, done, next]


def lu(operands: Operands, a: Array, pivots: Array, info: Array) -> None:
    """Replaces each matrix by its LU factors. Rows are exchanged only if there is room for the pivots."""
    values, steps = operands.read(a), min(a.rows, a.columns)
    if not steps:
        return
    chosen = np.zeros((len(values), steps, 1))
    with one_thread():
        _eliminate(values, 0, steps, chosen if pivots.pointer else None)
        if a.columns > steps:
            _update(values, 0, steps, a.columns)
    is_zero = values.diagonal(0, 1, 2) == 0
    first_zero = (is_zero.argmax(axis=1) + 1) * is_zero.any(axis=1)
    operands.write(a, values)
    for array, result in (pivots, chosen), (info, first_zero[:, None]):
        if array.pointer:
            operands.write(array, result)


def lu_solve(operands: Operands, a: Array, operation: Operation, pivots: Array, b: Array) -> None:
    factors, x, order = operands.read(a)[0], operands.read(b)[0], np.arange(a.rows)
    for row, other in enumerate(operands.read(pivots).ravel().astype(int) - 1 if pivots.pointer else ()):
        if not 0 <= other < a.rows:
            operands.reject(pivots, f"is given row {other + 1:,}, but the rows are 1 to {a.rows:,}")
        order[[row, other]] = order[[other, row]]
    lower, upper = _unit_lower(factors), factors
    if operation:
        lower, upper = (_adjoint(each) if operation is Operation.C else each.T for each in (upper, lower))
    else:
        x = x[order]
    x = _solve_factored(lower, upper, x)
    operands.write(b, x[order.argsort()] if operation else x)


def qr(operands: Operands, a: Array, tau: Array) -> None:
    values = operands.read(a)[0]
    if values.size:
        with one_thread():
            transposed, scales = np.linalg.qr(values, "raw")
        operands.write(a, transposed.T)
        operands.write(tau, scales[:, None])


def _reflect(operands: Operands, vectors: Array, tau: Array, c: Values, is_adjoint: bool) -> Values:
    """Returns Q C or Q* C. Each block of reflectors is applied as I - V T V*."""
    every, scales = operands.read(vectors)[0], operands.read(tau).ravel()
    starts = range(0, len(scales), REFLECTORS_AT_ONCE)
    with one_thread():
        for start in starts if is_adjoint else reversed(starts):
            v = every[start:, start : start + REFLECTORS_AT_ONCE]
            t, products = np.diag(scales[start : start + REFLECTORS_AT_ONCE]), _adjoint(v) @ v
            for k in range(1, len(t)):
                t[:k, k] = -t[k, k] * (t[:k, :k] @ products[:k, k])
            c[start:] -= v @ ((_adjoint(t) if is_adjoint else t) @ (_adjoint(v) @ c[start:]))
    return c


def apply_q(
    operands: Operands, vectors: Array, tau: Array, c: Array, on_right: bool, is_adjoint: bool
) -> None:
    values = operands.read(c)[0]
    if on_right:
        operands.write(c, _adjoint(_reflect(operands, vectors, tau, _adjoint(values), not is_adjoint)))
    else:
        operands.write(c, _reflect(operands, vectors, tau, values, is_adjoint))


def form_q(operands: Operands, vectors: Array, tau: Array, a: Array) -> None:
    operands.require_room(a)
    identity = np.eye(a.rows, a.columns, dtype=complex if a.type.is_complex else float)
    operands.write(a, _reflect(operands, vectors, tau, identity, is_adjoint=False))


def eigenvalues(operands: Operands, a: Array, w: Array, with_vectors: bool, info: Array) -> None:
    lower = _as_lower(a, operands.read(a))[0]
    values = vectors = DESTROYED
    if np.isfinite(lower).all():
        with one_thread():
            values, vectors = (
                np.linalg.eigh(lower) if with_vectors else (np.linalg.eigvalsh(lower), DESTROYED)
            )
    else:  # no iteration would converge
        operands.write(info, np.ones(()))
    operands.write(w, values[..., None])
    operands.write(a._replace(triangle=None) if with_vectors else a, vectors)


def singular_values(
    operands: Operands, a: Array, s: Array, u: Array | None, vt: Array | None, info: Array
) -> None:
    """Either set of vectors may lie over A."""
    matrix = operands.read(a)[0]
    left = values = right = DESTROYED
    with one_thread():
        if not np.isfinite(matrix).all():
            operands.write(info, np.ones(()))
        elif u or vt:
            left, values, right = np.linalg.svd(matrix, full_matrices=bool(u and u.columns > a.columns))
        else:
            values = np.linalg.svdvals(matrix)
    for array, result in (a, DESTROYED), (s, values[..., None]), (u, left), (vt, right):
        if array:
            operands.write(array, result)
