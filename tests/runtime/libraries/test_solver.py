"""cuSOLVER against the definitions of its factorisations, in LAPACK's conventions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.runtime.libraries.support import C_TYPES, findings_of, random_array, run_on

START = """cusolverDnHandle_t s; cusolverDnCreate(&s); int lwork;
    const cublasFillMode_t L = CUBLAS_FILL_MODE_LOWER, U = CUBLAS_FILL_MODE_UPPER;"""


def solve(dtype, body, **arrays):
    """`DN(name)` is the routine for the type, and `WORK` its workspace."""
    is_complex = np.dtype(dtype).kind == "c"
    letter, names = {"f4": "S", "f8": "D", "c8": "C", "c16": "Z"}[dtype], ("ormqr", "orgqr", "syevd")
    for real, other in zip(names, ("unmqr", "ungqr", "heevd"), strict=True) if is_complex else ():
        body = body.replace(real, other)
    before = f"""#define DN(name, ...) OK(cusolverDn{letter}##name(s, __VA_ARGS__))
        #define WORK work, 80
        #define H CUBLAS_OP_{"C" if is_complex else "T"}
        typedef {C_TYPES[dtype]} E;"""
    return run_on(START + body, before, work=np.zeros(80, dtype), info=np.full(8, 9, "i4"), **arrays)


def close(got, wanted):
    assert_allclose(got, wanted, atol=2e-4 if got.real.dtype == "f4" else 1e-11)


def adjoint(matrix):
    return matrix.conj().T


@pytest.mark.parametrize("dtype", ["f8", "c8"])
def test_cholesky_and_eigenvalues(dtype):
    root, b = random_array(dtype, 7, 7), random_array(dtype, 7, 2)
    a = root @ adjoint(root) + np.eye(7, dtype=dtype)
    bad = a.copy()
    bad[4, 4] = -1
    got = solve(
        dtype,
        """DN(potrf, L, 7, lower, 7, WORK, info); DN(potrf, U, 7, upper, 7, WORK, info + 1);
        DN(potrs, U, 7, 2, upper, 7, b, 7, info + 2); DN(potrf, L, 7, bad, 7, WORK, info + 3);
        DN(potrf, U, 7, inverse, 7, WORK, info); DN(potri, U, 7, inverse, 7, WORK, info + 4);
        DN(syevd, CUSOLVER_EIG_MODE_VECTOR, U, 7, vectors, 7, w, WORK, info + 5);
        E **both; cudaMallocManaged(&both, 16); both[0] = first, both[1] = second;
        DN(potrfBatched, L, 7, both, 7, info + 6, 2); cudaFree(both);""",
        lower=a,
        upper=np.triu(a),
        b=b,
        bad=bad,
        inverse=a,
        first=bad,
        second=a,
        vectors=np.triu(a),
        w=np.zeros(7, a.real.dtype),
    )
    lower = np.tril(got["lower"])
    close(lower @ adjoint(lower), a)
    assert_array_equal(np.triu(got["lower"], 1), np.triu(a, 1))
    close(got["upper"], adjoint(lower))
    close(got["second"], got["lower"])
    close(a @ got["b"], b)
    close(np.triu(got["inverse"]), np.triu(np.linalg.inv(a)))
    close(a @ got["vectors"], got["vectors"] * got["w"])
    assert list(got["info"]) == [0, 0, 0, 5, 0, 0, 5, 0] and (np.diff(got["w"]) > 0).all()


@pytest.mark.parametrize(("dtype", "m", "n"), [("f4", 6, 9), ("c16", 70, 67)])
def test_lu_and_qr(dtype, m, n):
    k = min(m, n)
    a, b, c = random_array(dtype, m, n), random_array(dtype, k, 3), random_array(dtype, 2, m)
    singular = a[:k, :k] * (np.arange(k) != 2)
    got = solve(
        dtype,
        f"""DN(getrf, {m}, {n}, lu, {m}, work, pivots, info);
        DN(getrf, {k}, {k}, singular, {k}, work, own, info + 1);
        DN(getrf, {k}, {k}, square, {k}, work, own, info);
        DN(getrs, N, {k}, 3, square, {k}, own, x, {k}, info);
        DN(getrs, H, {k}, 3, square, {k}, own, y, {k}, info);
        DN(geqrf, {m}, {n}, qr, {m}, tau, WORK, info);
        DN(ormqr, CUBLAS_SIDE_LEFT, H, {m}, {n}, {k}, qr, {m}, tau, r, {m}, WORK, info);
        DN(ormqr, CUBLAS_SIDE_RIGHT, N, 2, {m}, {k}, qr, {m}, tau, c, 2, WORK, info);
        cudaMemcpy(q, qr, {m * k} * sizeof(E), cudaMemcpyDefault);
        DN(orgqr, {m}, {m}, {k}, q, {m}, tau, WORK, info);""",
        lu=a,
        singular=singular,
        square=a[:k, :k],
        x=b,
        y=b,
        qr=a,
        r=a,
        c=c,
        q=np.zeros((m, m), dtype),
        pivots=np.zeros(k, "i4"),
        own=np.zeros(k, "i4"),
        tau=np.zeros(k, dtype),
    )
    exchanged, q = a.copy(), np.eye(m, dtype=dtype)
    for row, other in enumerate(got["pivots"] - 1):
        exchanged[[row, other]] = exchanged[[other, row]]
    close((np.tril(got["lu"], -1) + np.eye(m, n, dtype=dtype))[:, :k] @ np.triu(got["lu"])[:k], exchanged)
    assert got["pivots"][0] == 1 + (abs(a[:, 0].real) + abs(a[:, 0].imag)).argmax() and got["info"][1] == 3
    close(a[:k, :k] @ got["x"], b)
    close(adjoint(a[:k, :k]) @ got["y"], b)
    for v, tau in zip((np.tril(got["qr"], -1) + np.eye(m, n, dtype=dtype)).T, got["tau"], strict=False):
        q = q - tau * np.outer(q @ v, v.conj())
    close(q @ np.triu(got["qr"]), a)
    close(got["q"], q)
    close(got["r"], np.triu(got["qr"]))
    close(got["c"], c @ q)


def test_singular_values_and_the_64_bit_forms():
    a, square = random_array("c16", 6, 4), random_array("c16", 4, 4)
    got = solve(
        "c16",
        """const cudaDataType Z = CUDA_C_64F; size_t bytes, none;
        DN(gesvd, 'A', 'A', 6, 4, a, 6, values, u, 6, vt, 4, WORK, 0, info);
        OK(cusolverDnXgetrf_bufferSize(s, 0, 4, 4, Z, lu, 4, Z, &bytes, &none));
        OK(cusolverDnXgetrf(s, 0, 4, 4, Z, lu, 4, pivots, Z, work, bytes, 0, none, info));
        OK(cusolverDnXgetrs(s, 0, T, 4, 4, Z, lu, 4, pivots, Z, x, 4, info));
        OK(cusolverDnXgesvd(s, 0, 'O', 'N', 6, 4, Z, over, 6, CUDA_R_64F, values, Z, 0, 6, Z, 0, 4, Z, work,
        bytes, 0, 0,
                            info));""",
        a=a,
        over=a,
        lu=square,
        x=square.T,
        vt=square,
        u=np.zeros((6, 6), "c16"),
        values=np.zeros(4),
        pivots=np.zeros(4, "i8"),
    )
    close(got["u"][:, :4] * got["values"] @ got["vt"], a)
    close(got["u"] @ adjoint(got["u"]), np.eye(6))
    close(abs(got["over"]), abs(got["u"][:, :4]))
    close(got["x"], np.eye(4))
    assert np.isnan(got["a"]).all() and (np.diff(got["values"]) < 0).all()


def test_findings():
    found = findings_of(
        START
        + """float *a, *b, *work; int *info, on_host; cudaStream_t one, two;
        cudaMalloc(&a, 64); cudaMalloc(&b, 64); cudaMalloc(&info, 8); cudaMemset(a, 0, 64);
        cudaMemset(b, 0, 64);
        cusolverDnSpotrf_bufferSize(s, L, 4, a, 4, &lwork); cudaMalloc(&work, lwork * sizeof(float));
        cusolverDnSpotrf(s, L, 4, a, 3, work, lwork, info);
        cusolverDnSpotrf(s, L, 4, a, 4, work, lwork - 1, info);
        cudaStreamCreate(&one); cusolverDnSetStream(s, one);
        cusolverDnSpotrf(s, L, 4, a, 4, work, lwork, info);
        cudaStreamCreate(&two); cusolverDnSetStream(s, two);
        cusolverDnSpotrf(s, L, 4, b, 4, work, lwork, info + 1);
        cudaDeviceSynchronize(); cusolverDnSpotrf(s, L, 4, b, 4, work, lwork, &on_host);"""
    )
    assert [each.kind for each in found] == ["api-error", "api-error", "race", "wrong-space"]
    assert "lda must be at least 4" in found[0].message and "asks for 4" in found[1].message
    assert "work[0]" in found[2].message and "devInfo" in found[3].message
