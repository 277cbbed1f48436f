// cuSOLVER's dense routines. Each hands its arguments to a handler in runtime/libraries/solver.py.
#define SOLVER(handler, ...) __simt_runtime_call<cusolverStatus_t>("solver_" #handler, __func__, __VA_ARGS__)
#define REQUIRE(handle, condition, reason) \
    if (!(handle) || !(condition)) return SOLVER(fail, handle, reason)
#define NO_RESULT "the pointer for its result is null"

enum cusolverStatus_t {
    CUSOLVER_STATUS_SUCCESS, CUSOLVER_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_ALLOC_FAILED,
    CUSOLVER_STATUS_INVALID_VALUE, CUSOLVER_STATUS_ARCH_MISMATCH, CUSOLVER_STATUS_MAPPING_ERROR,
    CUSOLVER_STATUS_EXECUTION_FAILED, CUSOLVER_STATUS_INTERNAL_ERROR, CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED,
    CUSOLVER_STATUS_NOT_SUPPORTED, CUSOLVER_STATUS_ZERO_PIVOT, CUSOLVER_STATUS_INVALID_LICENSE,
    CUSOLVER_STATUS_IRS_PARAMS_NOT_INITIALIZED, CUSOLVER_STATUS_IRS_PARAMS_INVALID,
    CUSOLVER_STATUS_IRS_PARAMS_INVALID_PREC, CUSOLVER_STATUS_IRS_PARAMS_INVALID_REFINE,
    CUSOLVER_STATUS_IRS_PARAMS_INVALID_MAXITER, CUSOLVER_STATUS_IRS_INTERNAL_ERROR = 20,
    CUSOLVER_STATUS_IRS_NOT_SUPPORTED, CUSOLVER_STATUS_IRS_OUT_OF_RANGE,
    CUSOLVER_STATUS_IRS_NRHS_NOT_SUPPORTED_FOR_REFINE_GMRES, CUSOLVER_STATUS_IRS_INFOS_NOT_INITIALIZED = 25,
    CUSOLVER_STATUS_IRS_INFOS_NOT_DESTROYED, CUSOLVER_STATUS_IRS_MATRIX_SINGULAR = 30, CUSOLVER_STATUS_INVALID_WORKSPACE,
};
enum cusolverEigMode_t { CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_VECTOR };
enum cusolverAlgMode_t { CUSOLVER_ALG_0, CUSOLVER_ALG_1, CUSOLVER_ALG_2 };
enum cusolverDnFunction_t { CUSOLVERDN_GETRF, CUSOLVERDN_POTRF };
typedef int cusolver_int_t;

struct cusolverDnContext {
    cudaStream_t stream;
};
typedef cusolverDnContext *cusolverDnHandle_t;

struct cusolverDnParams {
    cusolverAlgMode_t algorithm;  // all give the same result here
};
typedef cusolverDnParams *cusolverDnParams_t;

#define ROUTINE(name, ...) __host__ cusolverStatus_t cusolverDn##name(cusolverDnHandle_t handle, __VA_ARGS__)
#define SUCCEED(...) return __VA_ARGS__, CUSOLVER_STATUS_SUCCESS

__host__ cusolverStatus_t cusolverGetVersion(int *version) { SUCCEED(*version = 11702); }
__host__ cusolverStatus_t cusolverGetProperty(libraryPropertyType part, int *value) {
    SUCCEED(*value = __simt_version_part(part, 11, 7, 2));
}

__host__ cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    REQUIRE(1L, handle, NO_RESULT);
    SUCCEED(*handle = (cusolverDnHandle_t)calloc(1, sizeof(cusolverDnContext)));
}

__host__ cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
    REQUIRE(handle, true, "");
    SUCCEED(free(handle));
}

ROUTINE(SetStream, cudaStream_t stream) {
    REQUIRE(handle, true, "");
    SUCCEED(handle->stream = stream);
}

ROUTINE(GetStream, cudaStream_t *stream) {
    REQUIRE(handle, stream, NO_RESULT);
    SUCCEED(*stream = handle->stream);
}

__host__ cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
    REQUIRE(1L, params, NO_RESULT);
    SUCCEED(*params = (cusolverDnParams_t)calloc(1, sizeof(cusolverDnParams)));
}

__host__ cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) { SUCCEED(free(params)); }
__host__ cusolverStatus_t cusolverDnSetAdvOptions(cusolverDnParams_t params, cusolverDnFunction_t, cusolverAlgMode_t algorithm) {
    SUCCEED(params->algorithm = algorithm);
}

// A workspace needs an element for each row or column of the matrix that is written, whichever are fewer.
#define NEEDED(m, n) max(min(L(m), L(n)), 1LL)
#define CALL(handler, ...) { return SOLVER(handler, handle, __VA_ARGS__); }
// The handlers take sizes of 64 bits.
#define L(size) (long long)(size)
#define WORK work, L(lwork) * L(sizeof *work)
#define SIZE(m, n)                                                                          \
    {                                                                                       \
        REQUIRE(handle, lwork && m >= 0 && n >= 0, "a size is negative, or lwork is null"); \
        SUCCEED(*lwork = NEEDED(m, n));                                                     \
    }

// `R` is the real type. The complex routines have other names for the last three parameters.
#define ROUTINES(P, T, type, R, ORMQR, ORGQR, SYEVD)                                                                              \
    ROUTINE(P##potrf_bufferSize, cublasFillMode_t, int n, T *, int, int *lwork) SIZE(n, n)                                        \
    ROUTINE(P##potrf, cublasFillMode_t uplo, int n, T *a, int lda, T *work, int lwork, int *info)                                 \
    CALL(potrf, type, uplo, L(n), a, L(lda), WORK, info)                                                                          \
    ROUTINE(P##potrfBatched, cublasFillMode_t uplo, int n, T *a[], int lda, int *info, int count)                                 \
    CALL(potrf_batched, type, uplo, L(n), a, L(lda), info, L(count))                                                              \
    ROUTINE(P##potrs, cublasFillMode_t uplo, int n, int nrhs, const T *a, int lda, T *b, int ldb, int *info)                      \
    CALL(potrs, type, uplo, L(n), L(nrhs), a, L(lda), b, L(ldb), info, 1L, 0)                                                     \
    ROUTINE(P##potrsBatched, cublasFillMode_t uplo, int n, int nrhs, T *a[], int lda, T *b[], int ldb, int *info, int count)      \
    CALL(potrs, type, uplo, L(n), L(nrhs), a, L(lda), b, L(ldb), info, L(count), 1)                                               \
    ROUTINE(P##potri_bufferSize, cublasFillMode_t, int n, T *, int, int *lwork) SIZE(n, n)                                        \
    ROUTINE(P##potri, cublasFillMode_t uplo, int n, T *a, int lda, T *work, int lwork, int *info)                                 \
    CALL(potri, type, uplo, L(n), a, L(lda), WORK, info)                                                                          \
    ROUTINE(P##getrf_bufferSize, int m, int n, T *, int, int *lwork) SIZE(m, n)                                                   \
    ROUTINE(P##getrf, int m, int n, T *a, int lda, T *work, int *pivots, int *info)                                               \
    CALL(getrf, type, L(m), L(n), a, L(lda), pivots, CUDA_R_32I, work, NEEDED(m, n) * L(sizeof(T)), info)                         \
    ROUTINE(P##getrs, cublasOperation_t trans, int n, int nrhs, const T *a, int lda, const int *pivots, T *b, int ldb, int *info) \
    CALL(getrs, type, trans, L(n), L(nrhs), a, L(lda), pivots, CUDA_R_32I, b, L(ldb), info)                                       \
    ROUTINE(P##geqrf_bufferSize, int m, int n, T *, int, int *lwork) SIZE(m, n)                                                   \
    ROUTINE(P##geqrf, int m, int n, T *a, int lda, T *tau, T *work, int lwork, int *info)                                         \
    CALL(geqrf, type, L(m), L(n), a, L(lda), tau, WORK, info)                                                                     \
    ROUTINE(P##ORMQR##_bufferSize, cublasSideMode_t, cublasOperation_t, int m, int n, int, const T *, int, const T *,             \
            const T *, int, int *lwork) SIZE(m, n)                                                                                \
    ROUTINE(P##ORMQR, cublasSideMode_t side, cublasOperation_t trans, int m, int n, int k, const T *a, int lda,                   \
            const T *tau, T *c, int ldc, T *work, int lwork, int *info)                                                           \
    CALL(ormqr, type, side, trans, L(m), L(n), L(k), a, L(lda), tau, c, L(ldc), WORK, info)                                       \
    ROUTINE(P##ORGQR##_bufferSize, int m, int n, int, const T *, int, const T *, int *lwork) SIZE(m, n)                           \
    ROUTINE(P##ORGQR, int m, int n, int k, T *a, int lda, const T *tau, T *work, int lwork, int *info)                            \
    CALL(orgqr, type, L(m), L(n), L(k), a, L(lda), tau, WORK, info)                                                               \
    ROUTINE(P##SYEVD##_bufferSize, cusolverEigMode_t, cublasFillMode_t, int n, const T *, int, const R *, int *lwork) SIZE(n, n)  \
    ROUTINE(P##SYEVD, cusolverEigMode_t jobz, cublasFillMode_t uplo, int n, T *a, int lda, R *w, T *work, int lwork, int *info)   \
    CALL(syevd, type, jobz, uplo, L(n), a, L(lda), w, WORK, info)                                                                 \
    ROUTINE(P##gesvd_bufferSize, int m, int n, int *lwork) SIZE(m, n)                                                             \
    ROUTINE(P##gesvd, signed char jobu, signed char jobvt, int m, int n, T *a, int lda, R *s, T *u, int ldu, T *vt, int ldvt,     \
            T *work, int lwork, R *, int *info)                                                                                   \
    CALL(gesvd, type, (int)jobu, (int)jobvt, L(m), L(n), a, L(lda), s, u, L(ldu), vt, L(ldvt), WORK, info)

ROUTINES(S, float, CUDA_R_32F, float, ormqr, orgqr, syevd)
ROUTINES(D, double, CUDA_R_64F, double, ormqr, orgqr, syevd)
ROUTINES(C, cuComplex, CUDA_C_32F, float, unmqr, ungqr, heevd)
ROUTINES(Z, cuDoubleComplex, CUDA_C_64F, double, unmqr, ungqr, heevd)

// The 64-bit forms. They need no workspace on the host.
#define GENERIC(name, ...) ROUTINE(X##name, cusolverDnParams_t, __VA_ARGS__)
#define MATRIX cudaDataType type, void *a, int64_t lda
#define GIVEN cudaDataType type, const void *a, int64_t lda
#define BUFFERS cudaDataType compute, void *work, size_t bytes, void *, size_t, int *info
#define SIZES cudaDataType compute, size_t *on_device, size_t *on_host
#define REAL (type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type)
#define BYTES(m, n)                                                                                                         \
    {                                                                                                                       \
        REQUIRE(handle, on_device && on_host && m >= 0 && n >= 0, "a size is negative, or a pointer for a result is null"); \
        SUCCEED(*on_device = NEEDED(m, n) * (REAL == CUDA_R_64F ? 8 : 4) * (REAL == type ? 1 : 2), *on_host = 0);           \
    }
#define TYPED(agree, ...)                                            \
    {                                                                \
        REQUIRE(handle, agree, "its data types do not go together"); \
        CALL(__VA_ARGS__)                                            \
    }

GENERIC(potrf_bufferSize, cublasFillMode_t, int64_t n, GIVEN, SIZES) BYTES(n, n)
GENERIC(potrf, cublasFillMode_t uplo, int64_t n, MATRIX, BUFFERS)
TYPED(compute == type, potrf, type, uplo, n, a, lda, work, bytes, info)
GENERIC(potrs, cublasFillMode_t uplo, int64_t n, int64_t nrhs, GIVEN, cudaDataType b_type, void *b, int64_t ldb, int *info)
TYPED(b_type == type, potrs, type, uplo, n, nrhs, a, lda, b, ldb, info, 1L, 0)
GENERIC(getrf_bufferSize, int64_t m, int64_t n, GIVEN, SIZES) BYTES(m, n)
GENERIC(getrf, int64_t m, int64_t n, MATRIX, int64_t *pivots, BUFFERS)
TYPED(compute == type, getrf, type, m, n, a, lda, pivots, CUDA_R_64I, work, bytes, info)
GENERIC(getrs, cublasOperation_t trans, int64_t n, int64_t nrhs, GIVEN, const int64_t *pivots, cudaDataType b_type, void *b,
        int64_t ldb, int *info)
TYPED(b_type == type, getrs, type, trans, n, nrhs, a, lda, pivots, CUDA_R_64I, b, ldb, info)
GENERIC(geqrf_bufferSize, int64_t m, int64_t n, GIVEN, cudaDataType, const void *, SIZES) BYTES(m, n)
GENERIC(geqrf, int64_t m, int64_t n, MATRIX, cudaDataType tau_type, void *tau, BUFFERS)
TYPED(compute == type && tau_type == type, geqrf, type, m, n, a, lda, tau, work, bytes, info)
GENERIC(syevd_bufferSize, cusolverEigMode_t, cublasFillMode_t, int64_t n, GIVEN, cudaDataType, const void *, SIZES) BYTES(n, n)
GENERIC(syevd, cusolverEigMode_t jobz, cublasFillMode_t uplo, int64_t n, MATRIX, cudaDataType w_type, void *w, BUFFERS)
TYPED(compute == type && w_type == REAL, syevd, type, jobz, uplo, n, a, lda, w, work, bytes, info)
GENERIC(gesvd_bufferSize, signed char, signed char, int64_t m, int64_t n, GIVEN, cudaDataType, const void *, cudaDataType,
        const void *, int64_t, cudaDataType, const void *, int64_t, SIZES) BYTES(m, n)
GENERIC(gesvd, signed char jobu, signed char jobvt, int64_t m, int64_t n, MATRIX, cudaDataType s_type, void *s,
        cudaDataType u_type, void *u, int64_t ldu, cudaDataType vt_type, void *vt, int64_t ldvt, BUFFERS)
TYPED(compute == type && s_type == REAL && u_type == type && vt_type == type, gesvd, type, (int)jobu, (int)jobvt, m, n, a,
      lda, s, u, ldu, vt, ldvt, work, bytes, info)
