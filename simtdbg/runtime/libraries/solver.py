"""The handlers of cuSOLVER's dense API. Each checks its arguments, and queues one of `factorizations`."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from simtdbg.runtime.c_types import Handle, Int, Long, Pointer
from simtdbg.runtime.libraries import factorizations
from simtdbg.runtime.libraries.arrays import Array, Operation, Triangle, Type, single, vector
from simtdbg.runtime.libraries.calls import Cost, LibraryCall, library_call, require
from simtdbg.runtime.libraries.operands import Operands


class Status(IntEnum):
    CUSOLVER_STATUS_NOT_INITIALIZED = 1
    CUSOLVER_STATUS_INVALID_VALUE = 3
    CUSOLVER_STATUS_EXECUTION_FAILED = 6


_TYPES = (Type.R_32F, Type.R_64F, Type.C_32F, Type.C_64F)
_REFLECTORS = Triangle(is_upper=False, has_unit_diagonal=True)


def solver_call(name: str) -> Callable[[Callable[..., None]], Callable[..., int]]:
    return library_call(f"solver_{name}", Status.CUSOLVER_STATUS_EXECUTION_FAILED)


def _valid(condition: object, reason: str) -> None:
    require(condition, Status.CUSOLVER_STATUS_INVALID_VALUE, reason)


def _require_handle(handle: int) -> None:
    require(handle, Status.CUSOLVER_STATUS_NOT_INITIALIZED, "the handle is null")


class _Routine:
    """One call, with the type of its elements."""

    def __init__(self, own: LibraryCall, handle: int, type: int, info: int, **sizes: int) -> None:
        _require_handle(handle)
        (own.stream,) = own.call.load(handle, "Q")
        _valid(type in _TYPES, f"it does not take elements of the cudaDataType {type}")
        for name, size in sizes.items():
            _valid(size >= 0, f"{name} is {size}")
        self._own, self.type, self.info = own, Type(type), single("devInfo", info, Type.R_32I)
        self._work: Array | None = None

    def matrix(self, name: str, pointer: int, rows: int, columns: int, ld: int) -> Array:
        shape, ld_name, least = f"{rows:,} x {columns:,}", f"ld{name.lower()}", max(rows, 1)
        reason = f"{ld_name} is {ld}, but matrix {name} is {shape} and column-major"
        _valid(ld >= least, f"{reason}, so {ld_name} must be at least {least}")
        description = f"{shape} matrix {name} ({ld_name} = {ld})"
        return Array(description, pointer, self.type, (1, rows, columns), (0, 1, ld))

    def half(self, fill: int, pointer: int, size: int, ld: int) -> Array:
        _valid(fill in (0, 1), f"{fill} is neither CUBLAS_FILL_MODE_LOWER nor CUBLAS_FILL_MODE_UPPER")
        return self.matrix("A", pointer, size, size, ld)._replace(triangle=Triangle(bool(fill)))

    def use_workspace(self, pointer: int, size: int, written: Array) -> None:
        """`size` is in bytes. What is needed agrees with `NEEDED` in solver.h."""
        count, needed = size // self.type.size, max(min(written.rows, written.columns), 1)
        _valid(
            count >= needed, f"the workspace has {count:,} elements, and its _bufferSize asks for {needed:,}"
        )
        self._work = Array(f"workspace of {count:,} elements", pointer, self.type, (1, count, 1), (0, 1, 0))

    def enqueue(self, flops: float, perform: Callable[..., None], *arguments: object) -> None:
        """Queues a routine, which sets `info` itself only if it can fail."""

        def run(operands: Operands, work: Array | None, info: Array, *given: object) -> None:
            if work:
                operands.write(work, factorizations.DESTROYED)
            operands.write(info, np.zeros(()))
            perform(operands, *given)

        arrays = [each for each in arguments if isinstance(each, Array)]
        cost = Cost(arrays, flops * (4 if self.type.is_complex else 1), self.type.real is Type.R_64F)
        self._own.enqueue(cost, run, self._work, self.info, *arguments)


@solver_call("fail")
def fail(own: LibraryCall, handle: Handle, reason: Pointer) -> None:
    """Fails a call in which the library's own code has found the handle or an argument wrong."""
    _require_handle(handle)
    _valid(False, own.call.memory.string(reason).decode())


@solver_call("potrf")
def potrf(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, n: Long, a: Pointer, lda: Long, work: Pointer,
    size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, n=n)
    square = routine.half(fill, a, n, lda)
    routine.use_workspace(work, size, square)
    routine.enqueue(n**3 / 3, factorizations.cholesky, square, routine.info)


@solver_call("potrf_batched")
def potrf_batched(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, n: Long, a: Pointer, lda: Long, info: Pointer,
    count: Long,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, n=n)
    _valid(count > 0, f"batchSize is {count}")
    squares, routine.info = routine.half(fill, a, n, lda), vector("infoArray", info, Type.R_32I, count)
    routine.enqueue(count * n**3 / 3, factorizations.cholesky, squares.batched(count, None), routine.info)


@solver_call("potrs")
def potrs(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, n: Long, nrhs: Long, a: Pointer, lda: Long,
    b: Pointer, ldb: Long, info: Pointer, count: Long, is_batched: Int,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, n=n, nrhs=nrhs, batchSize=count)
    arrays = [routine.half(fill, a, n, lda), routine.matrix("B", b, n, nrhs, ldb)]
    if is_batched:
        _valid(nrhs <= 1, f"nrhs is {nrhs}, and a batch takes only 1")
        arrays = [each.batched(count, None) for each in arrays]
    if count:
        routine.enqueue(2 * count * n * n * nrhs, factorizations.cholesky_solve, *arrays)


@solver_call("potri")
def potri(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, n: Long, a: Pointer, lda: Long, work: Pointer,
    size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, n=n)
    square = routine.half(fill, a, n, lda)
    routine.use_workspace(work, size, square)
    routine.enqueue(2 / 3 * n**3, factorizations.cholesky_inverse, square, routine.info)


def _flops_of_lu(m: int, n: int) -> float:
    return min(m, n) ** 2 * (max(m, n) - min(m, n) / 3)


@solver_call("getrf")
def getrf(
    own: LibraryCall, handle: Handle, type: Int, m: Long, n: Long, a: Pointer, lda: Long, pivots: Pointer,
    pivot_type: Int, work: Pointer, size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, m=m, n=n)
    matrix, rows = routine.matrix("A", a, m, n, lda), vector("devIpiv", pivots, Type(pivot_type), min(m, n))
    routine.use_workspace(work, size, matrix)
    routine.enqueue(_flops_of_lu(m, n), factorizations.lu, matrix, rows, routine.info)


@solver_call("getrs")
def getrs(
    own: LibraryCall, handle: Handle, type: Int, trans: Int, n: Long, nrhs: Long, a: Pointer, lda: Long,
    pivots: Pointer, pivot_type: Int, b: Pointer, ldb: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, n=n, nrhs=nrhs)
    _valid(0 <= trans <= Operation.C, f"{trans} is no cublasOperation_t")
    factors, sides = routine.matrix("A", a, n, n, lda), routine.matrix("B", b, n, nrhs, ldb)
    rows = vector("devIpiv", pivots, Type(pivot_type), n)
    routine.enqueue(2 * n * n * nrhs, factorizations.lu_solve, factors, Operation(trans), rows, sides)


@solver_call("geqrf")
def geqrf(
    own: LibraryCall, handle: Handle, type: Int, m: Long, n: Long, a: Pointer, lda: Long, tau: Pointer,
    work: Pointer, size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, m=m, n=n)
    matrix, scales = routine.matrix("A", a, m, n, lda), vector("tau", tau, routine.type, min(m, n))
    routine.use_workspace(work, size, matrix)
    routine.enqueue(2 * _flops_of_lu(m, n), factorizations.qr, matrix, scales)


@solver_call("ormqr")
def ormqr(
    own: LibraryCall, handle: Handle, type: Int, side: Int, trans: Int, m: Long, n: Long, k: Long, a: Pointer,
    lda: Long, tau: Pointer, c: Pointer, ldc: Long, work: Pointer, size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, m=m, n=n, k=k)
    adjoint, order = Operation.C if routine.type.is_complex else Operation.T, n if side else m
    _valid(side in (0, 1), f"{side} is no cublasSideMode_t")
    _valid(
        trans in (Operation.N, adjoint),
        f"trans is {trans}, and must be CUBLAS_OP_N or CUBLAS_OP_{adjoint.name}",
    )
    _valid(k <= order, f"k is {k}, but Q is {order:,} x {order:,}")
    vectors = routine.matrix("A", a, order, k, lda)._replace(triangle=_REFLECTORS)
    scales, result = vector("tau", tau, routine.type, k), routine.matrix("C", c, m, n, ldc)
    routine.use_workspace(work, size, result)
    routine.enqueue(4 * m * n * k, factorizations.apply_q, vectors, scales, result, bool(side), bool(trans))


@solver_call("orgqr")
def orgqr(
    own: LibraryCall, handle: Handle, type: Int, m: Long, n: Long, k: Long, a: Pointer, lda: Long,
    tau: Pointer, work: Pointer, size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, m=m, n=n, k=k)
    _valid(m >= n >= k, f"m, n and k are {m}, {n} and {k}, and none may pass the one before")
    result = routine.matrix("A", a, m, n, lda)
    vectors = result._replace(shape=(1, m, k), triangle=_REFLECTORS)
    routine.use_workspace(work, size, result)
    if n:
        routine.enqueue(
            2 * m * n * k, factorizations.form_q, vectors, vector("tau", tau, routine.type, k), result
        )


@solver_call("syevd")
def syevd(
    own: LibraryCall, handle: Handle, type: Int, job: Int, fill: Int, n: Long, a: Pointer, lda: Long,
    w: Pointer, work: Pointer, size: Long, info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, n=n)
    _valid(job in (0, 1), f"{job} is no cusolverEigMode_t")
    square, values = routine.half(fill, a, n, lda), vector("W", w, routine.type.real, n)
    routine.use_workspace(work, size, square)
    flops = (4 if job else 4 / 3) * n**3
    routine.enqueue(flops, factorizations.eigenvalues, square, values, bool(job), routine.info)


@solver_call("gesvd")
def gesvd(
    own: LibraryCall, handle: Handle, type: Int, jobu: Int, jobvt: Int, m: Long, n: Long, a: Pointer,
    lda: Long, s: Pointer, u: Pointer, ldu: Long, vt: Pointer, ldvt: Long, work: Pointer, size: Long,
    info: Pointer,
) -> None:  # fmt: skip
    routine = _Routine(own, handle, type, info, m=m, n=n)
    _valid(m >= n, f"matrix A is {m:,} x {n:,}, and may not have more columns than rows; transpose it")
    _valid({jobu, jobvt} <= {*b"ASON"}, "jobu and jobvt must each be 'A', 'S', 'O' or 'N'")
    _valid(not jobu == jobvt == ord("O"), "jobu and jobvt are both 'O'")
    matrix = routine.matrix("A", a, m, n, lda)

    def vectors(job: int, name: str, pointer: int, rows: int, ld: int) -> Array | None:
        if job in b"AS":
            return routine.matrix(name, pointer, rows, rows if job == ord("A") else n, ld)
        return matrix._replace(shape=(1, rows, n)) if job == ord("O") else None

    left, right = vectors(jobu, "U", u, m, ldu), vectors(jobvt, "VT", vt, n, ldvt)
    values, flops = vector("S", s, routine.type.real, n), (12 if left or right else 4) * m * n * n
    routine.use_workspace(work, size, matrix)
    routine.enqueue(flops, factorizations.singular_values, matrix, values, left, right, routine.info)
