"""The handlers of cuBLAS. Each checks its arguments, and queues one function of `algebra`."""

from simtdbg.runtime.c_types import Handle, Int, Long, Pointer
from simtdbg.runtime.libraries import algebra, factorizations
from simtdbg.runtime.libraries.arrays import Array, Operation, Type, single, vector
from simtdbg.runtime.libraries.blas_arguments import (
    blas_call,
    cost_of_product,
    factor_at,
    is_right,
    matrix,
    operation_of,
    precision_of,
    require_handle,
    require_sizes,
    require_steps,
    triangular,
    valid,
)
from simtdbg.runtime.libraries.calls import Cost, LibraryCall
from simtdbg.runtime.libraries.operands import ONE, ZERO, Factor


class _Context:
    """A `cublasHandle_t`, which lies in the program's memory."""

    def __init__(self, own: LibraryCall, handle: int) -> None:
        require_handle(handle)
        own.stream, self._on_device, self.math_mode = own.call.load(handle, "Qii")
        self._own = own

    def factor(self, name: str, pointer: int, type: int) -> Factor:
        return factor_at(self._own, name, pointer, Type(type), self._on_device)

    def result(self, pointer: int, type: int) -> Array:
        """Returns the place for a scalar result. The call waits for one that goes to the host."""
        valid(pointer, "the pointer for its result is null")
        self._own.is_awaited = not self._on_device
        return single("result", pointer, Type(type), may_be_on_host=not self._on_device)

    def multiply(
        self, alpha: Factor, a: Array, b: Array, beta: Factor, c: Array, fraction_bits: int = 0
    ) -> None:
        if all(c.shape):
            cost = cost_of_product(self._own, a, b, c, fraction_bits)
            self._own.enqueue(cost, algebra.multiply, alpha, a, b, beta, c, fraction_bits)


def _row(column: Array, conjugated: bool = False) -> Array:
    return column._replace(operation=Operation.C if conjugated else Operation.T)


def _pair(type: int, n: int, x: int, incx: int, y: int, incy: int) -> tuple[Array, Array]:
    return vector("x", x, Type(type), max(n, 0), incx), vector("y", y, Type(type), max(n, 0), incy)


@blas_call("check")
def check(own: LibraryCall, handle: Handle, is_valid: Int, reason: Pointer) -> None:
    """Fails a call that the library's own code carries out, if its handle or an argument is wrong."""
    require_handle(handle)
    valid(is_valid, own.call.memory.string(reason).decode())


# Level 1.


@blas_call("axpy")
def axpy(
    own: LibraryCall, handle: Handle, type: Int, n: Long, alpha: Pointer, alpha_type: Int, x: Pointer,
    incx: Long, y: Pointer, incy: Long,
) -> None:  # fmt: skip
    factor, (xs, ys) = (
        _Context(own, handle).factor("alpha", alpha, alpha_type),
        _pair(type, n, x, incx, y, incy),
    )
    if n > 0:
        own.enqueue(Cost([xs, ys, ys]), algebra.combine, factor, xs, ONE, ys, ys)


@blas_call("scal")
def scal(
    own: LibraryCall,
    handle: Handle,
    type: Int,
    n: Long,
    alpha: Pointer,
    alpha_type: Int,
    x: Pointer,
    incx: Long,
) -> None:
    factor, xs = _Context(own, handle).factor("alpha", alpha, alpha_type), vector("x", x, Type(type), n, incx)
    if n > 0 and incx > 0:
        own.enqueue(Cost([xs, xs]), algebra.scale, factor, xs, xs)


@blas_call("copy")
def copy(
    own: LibraryCall, handle: Handle, type: Int, n: Long, x: Pointer, incx: Long, y: Pointer, incy: Long
) -> None:
    _Context(own, handle)
    xs, ys = _pair(type, n, x, incx, y, incy)
    if n > 0:
        own.enqueue(Cost([xs, ys]), algebra.copy, ys, xs)


@blas_call("swap")
def swap(
    own: LibraryCall, handle: Handle, type: Int, n: Long, x: Pointer, incx: Long, y: Pointer, incy: Long
) -> None:
    _Context(own, handle)
    xs, ys = _pair(type, n, x, incx, y, incy)
    if n > 0:
        own.enqueue(Cost([xs, ys] * 2), algebra.swap, xs, ys)


@blas_call("rot")
def rot(
    own: LibraryCall, handle: Handle, type: Int, n: Long, x: Pointer, incx: Long, y: Pointer, incy: Long,
    c: Pointer, s: Pointer,
) -> None:  # fmt: skip
    context, (xs, ys) = _Context(own, handle), _pair(type, n, x, incx, y, incy)
    cosine, sine = context.factor("c", c, Type(type).real), context.factor("s", s, type)
    if n > 0:
        own.enqueue(Cost([xs, ys] * 2), algebra.rotate, xs, ys, cosine, sine)


@blas_call("dot")
def dot(
    own: LibraryCall, handle: Handle, type: Int, n: Long, x: Pointer, incx: Long, y: Pointer, incy: Long,
    result: Pointer, result_type: Int, conjugated: Int,
) -> None:  # fmt: skip
    context, (xs, ys) = _Context(own, handle), _pair(type, n, x, incx, y, incy)
    context.multiply(ONE, _row(xs, bool(conjugated)), ys, ZERO, context.result(result, result_type))


@blas_call("reduce")
def reduce(
    own: LibraryCall, handle: Handle, type: Int, kind: Pointer, n: Long, x: Pointer, incx: Long,
    result: Pointer, result_type: Int,
) -> None:  # fmt: skip
    place = _Context(own, handle).result(result, result_type)
    xs = vector("x", x, Type(type), max(n, 0) * (incx > 0), incx)
    own.enqueue(Cost([xs]), algebra.reduce, own.call.memory.string(kind).decode(), xs, place)


# Level 2. A batch is `indirect` if it is given as arrays of pointers.


@blas_call("gemv")
def gemv(
    own: LibraryCall, handle: Handle, type: Int, trans: Int, m: Long, n: Long, alpha: Pointer, a: Pointer,
    lda: Long, stride_a: Long, x: Pointer, incx: Long, stride_x: Long, beta: Pointer, y: Pointer, incy: Long,
    stride_y: Long, count: Long, indirect: Int,
) -> None:  # fmt: skip
    context = _Context(own, handle)
    require_sizes(m=m, n=n, batchCount=count)
    require_steps(incx=incx, incy=incy)
    left = matrix("A", a, Type(type), m, n, lda)._replace(operation=operation_of(trans))
    xs, ys = vector("x", x, left.type, left.columns, incx), vector("y", y, left.type, left.rows, incy)
    left, xs, ys = (
        each.batched(count, None if indirect else stride)
        for each, stride in ((left, stride_a), (xs, stride_x), (ys, stride_y))
    )
    if m and n:
        context.multiply(
            context.factor("alpha", alpha, type), left, xs, context.factor("beta", beta, type), ys
        )


@blas_call("ger")
def ger(
    own: LibraryCall, handle: Handle, type: Int, m: Long, n: Long, alpha: Pointer, x: Pointer, incx: Long,
    y: Pointer, incy: Long, a: Pointer, lda: Long, conjugated: Int,
) -> None:  # fmt: skip
    context = _Context(own, handle)
    require_sizes(m=m, n=n)
    require_steps(incx=incx, incy=incy)
    xs, ys = vector("x", x, Type(type), m, incx), _row(vector("y", y, Type(type), n, incy), bool(conjugated))
    context.multiply(context.factor("alpha", alpha, type), xs, ys, ONE, matrix("A", a, xs.type, m, n, lda))


@blas_call("symv")
def symv(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, n: Long, alpha: Pointer, a: Pointer, lda: Long,
    x: Pointer, incx: Long, beta: Pointer, y: Pointer, incy: Long,
) -> None:  # fmt: skip
    context, (xs, ys) = _Context(own, handle), _pair(type, n, x, incx, y, incy)
    require_sizes(n=n)
    require_steps(incx=incx, incy=incy)
    left = triangular(matrix("A", a, xs.type, n, n, lda), fill, is_symmetric=True)
    context.multiply(context.factor("alpha", alpha, type), left, xs, context.factor("beta", beta, type), ys)


@blas_call("syr")
def syr(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, n: Long, alpha: Pointer, x: Pointer, incx: Long,
    a: Pointer, lda: Long,
) -> None:  # fmt: skip
    context, xs = _Context(own, handle), vector("x", x, Type(type), n, incx)
    require_sizes(n=n)
    require_steps(incx=incx)
    result = triangular(matrix("A", a, xs.type, n, n, lda), fill)
    context.multiply(context.factor("alpha", alpha, type), xs, _row(xs), ONE, result)


@blas_call("trv")
def triangular_vector(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, trans: Int, diagonal: Int, n: Long, a: Pointer,
    lda: Long, x: Pointer, incx: Long, solves: Int,
) -> None:  # fmt: skip
    """`trsv` if it solves, and otherwise `trmv`."""
    context, xs = _Context(own, handle), vector("x", x, Type(type), n, incx)
    require_sizes(n=n)
    require_steps(incx=incx)
    left = triangular(matrix("A", a, xs.type, n, n, lda, trans), fill, diagonal)
    if not solves:
        context.multiply(ONE, left, xs, ZERO, xs)
    elif n:
        own.enqueue(cost_of_product(own, left, xs, xs), algebra.solve, ONE, left, xs, False)


# Level 3 and its extensions.


@blas_call("gemm")
def gemm(
    own: LibraryCall, handle: Handle, trans_a: Int, trans_b: Int, m: Long, n: Long, k: Long, alpha: Pointer,
    a: Pointer, a_type: Int, lda: Long, stride_a: Long, b: Pointer, b_type: Int, ldb: Long, stride_b: Long,
    beta: Pointer, c: Pointer, c_type: Int, ldc: Long, stride_c: Long, count: Long, compute: Int,
    indirect: Int,
) -> None:  # fmt: skip
    context = _Context(own, handle)
    require_sizes(m=m, n=n, k=k, batchCount=count)
    left, right, result = (
        each.batched(count, None if indirect else stride)
        for each, stride in (
            (matrix("A", a, Type(a_type), m, k, lda, trans_a), stride_a),
            (matrix("B", b, Type(b_type), k, n, ldb, trans_b), stride_b),
            (matrix("C", c, Type(c_type), m, n, ldc), stride_c),
        )
    )
    if own.function.startswith("cublasXt"):
        left, right, result = (each._replace(may_be_on_host=True) for each in (left, right, result))
        own.is_awaited = True
    type, bits = precision_of(own, compute, left.type, right.type, result.type, context.math_mode)
    scale, kept = context.factor("alpha", alpha, type), context.factor("beta", beta, type)
    context.multiply(scale, left, right, kept, result, bits)


@blas_call("symm")
def symm(
    own: LibraryCall, handle: Handle, type: Int, side: Int, fill: Int, m: Long, n: Long, alpha: Pointer,
    a: Pointer, lda: Long, b: Pointer, ldb: Long, beta: Pointer, c: Pointer, ldc: Long,
) -> None:  # fmt: skip
    context, size = _Context(own, handle), n if is_right(side) else m
    require_sizes(m=m, n=n)
    square = triangular(matrix("A", a, Type(type), size, size, lda), fill, is_symmetric=True)
    other, result = matrix("B", b, square.type, m, n, ldb), matrix("C", c, square.type, m, n, ldc)
    left, right = (other, square) if side else (square, other)
    context.multiply(
        context.factor("alpha", alpha, type), left, right, context.factor("beta", beta, type), result
    )


@blas_call("syrk")
def syrk(
    own: LibraryCall, handle: Handle, type: Int, fill: Int, trans: Int, n: Long, k: Long, alpha: Pointer,
    a: Pointer, lda: Long, beta: Pointer, c: Pointer, ldc: Long,
) -> None:  # fmt: skip
    context = _Context(own, handle)
    require_sizes(n=n, k=k)
    left = matrix("A", a, Type(type), n, k, lda, trans)
    valid(not (left.type.is_complex and trans == Operation.C), "a symmetric update cannot take CUBLAS_OP_C")
    right = left._replace(operation=Operation.N if trans else Operation.T)
    result = triangular(matrix("C", c, left.type, n, n, ldc), fill)
    context.multiply(
        context.factor("alpha", alpha, type), left, right, context.factor("beta", beta, type), result
    )


@blas_call("trm")
def triangular_matrix(
    own: LibraryCall, handle: Handle, type: Int, side: Int, fill: Int, trans: Int, diagonal: Int, m: Long,
    n: Long, alpha: Pointer, a: Pointer, lda: Long, b: Pointer, ldb: Long, c: Pointer, ldc: Long, solves: Int,
    count: Long, indirect: Int,
) -> None:  # fmt: skip
    """`trsm` if it solves, and otherwise `trmm`."""
    context, size = _Context(own, handle), n if is_right(side) else m
    require_sizes(m=m, n=n, batchCount=count)
    square = triangular(matrix("A", a, Type(type), size, size, lda, trans), fill, diagonal)
    other, factor = matrix("B", b, square.type, m, n, ldb), context.factor("alpha", alpha, type)
    if indirect:
        square, other = square.batched(count, None), other.batched(count, None)
    left, right = (other, square) if side else (square, other)
    if not solves:
        context.multiply(factor, left, right, ZERO, matrix("C", c, square.type, m, n, ldc))
    elif m and n and count:
        own.enqueue(
            cost_of_product(own, left, right, other), algebra.solve, factor, square, other, bool(side)
        )


@blas_call("geam")
def geam(
    own: LibraryCall, handle: Handle, type: Int, trans_a: Int, trans_b: Int, m: Long, n: Long, alpha: Pointer,
    a: Pointer, lda: Long, beta: Pointer, b: Pointer, ldb: Long, c: Pointer, ldc: Long,
) -> None:  # fmt: skip
    context = _Context(own, handle)
    require_sizes(m=m, n=n)
    first, second = (
        matrix("A", a, Type(type), m, n, lda, trans_a),
        matrix("B", b, Type(type), m, n, ldb, trans_b),
    )
    result = matrix("C", c, first.type, m, n, ldc)
    for each in first, second:
        in_place = each.strides == result.strides and not each.operation
        valid(each.pointer != c or in_place, f"its {each.description} is also C, and is laid out differently")
    scale, kept = context.factor("alpha", alpha, type), context.factor("beta", beta, type)
    if m and n:
        own.enqueue(Cost([first, second, result]), algebra.combine, scale, first, kept, second, result)


@blas_call("dgmm")
def dgmm(
    own: LibraryCall, handle: Handle, type: Int, side: Int, m: Long, n: Long, a: Pointer, lda: Long,
    x: Pointer, incx: Long, c: Pointer, ldc: Long,
) -> None:  # fmt: skip
    _Context(own, handle)
    require_sizes(m=m, n=n)
    diagonal = vector("x", x, Type(type), n if is_right(side) else m, incx)
    source, result = matrix("A", a, diagonal.type, m, n, lda), matrix("C", c, diagonal.type, m, n, ldc)
    if m and n:
        own.enqueue(
            Cost([source, result]), algebra.scale, _row(diagonal) if side else diagonal, source, result
        )


@blas_call("getrf")
def getrf(
    own: LibraryCall, handle: Handle, type: Int, n: Long, a: Pointer, lda: Long, pivots: Pointer,
    info: Pointer, count: Long,
) -> None:  # fmt: skip
    _Context(own, handle)
    require_sizes(n=n, batchSize=count)
    squares = matrix("A", a, Type(type), n, n, lda).batched(count, None)
    rows = vector("PivotArray", pivots, Type.R_32I, n).batched(count, n)
    if n and count:
        cost = Cost([squares] * 2, 2 / 3 * count * n**3, squares.type.real is Type.R_64F)
        own.enqueue(cost, factorizations.lu, squares, rows, vector("infoArray", info, Type.R_32I, count))
