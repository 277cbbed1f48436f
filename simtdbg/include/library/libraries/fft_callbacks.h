// cuFFT's callbacks. A kernel before or after the transform calls them, with a thread for each element.
#define FFT(handler, ...) __simt_runtime_call<cufftResult>("fft_" #handler, __func__, __VA_ARGS__)

enum cufftXtCallbackType_t {
    CUFFT_CB_LD_COMPLEX, CUFFT_CB_LD_COMPLEX_DOUBLE, CUFFT_CB_LD_REAL, CUFFT_CB_LD_REAL_DOUBLE,
    CUFFT_CB_ST_COMPLEX, CUFFT_CB_ST_COMPLEX_DOUBLE, CUFFT_CB_ST_REAL, CUFFT_CB_ST_REAL_DOUBLE, CUFFT_CB_UNDEFINED,
};
typedef cufftXtCallbackType_t cufftXtCallbackType;

// The arguments of those kernels, as runtime/libraries/fft_callbacks.py packs them.
struct __simt_fft_pass {
    void *callback, *info, *data, *packed;
    size_t has_shared, count, shape[4], strides[4];
};

__device__ size_t __simt_fft_offset(const __simt_fft_pass &pass, size_t index) {
    size_t offset = 0;
    int axis = 3;
    for (; index >= pass.shape[axis]; index /= pass.shape[axis--]) offset += index % pass.shape[axis] * pass.strides[axis];
    return offset + index * pass.strides[axis];
}

#define KERNEL(name, ...)                                                \
    __global__ void name(const __grid_constant__ __simt_fft_pass pass) { \
        extern __shared__ __align__(16) char sharedPointer[];            \
        size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;    \
        if (index >= pass.count) return;                                 \
        size_t offset = __simt_fft_offset(pass, index);                  \
        void *shared = pass.has_shared ? sharedPointer : nullptr;        \
        __VA_ARGS__;                                                     \
    }
#define CALLBACKS(P, T)                                                                                             \
    typedef T (*cufftCallbackLoad##P)(void *, size_t, void *, void *);                                              \
    typedef void (*cufftCallbackStore##P)(void *, size_t, T, void *, void *);                                       \
    KERNEL(__simt_cufft_load_##P,                                                                                   \
           ((T *)pass.packed)[index] = ((cufftCallbackLoad##P)pass.callback)(pass.data, offset, pass.info, shared)) \
    KERNEL(__simt_cufft_store_##P,                                                                                  \
           ((cufftCallbackStore##P)pass.callback)(pass.data, offset, ((T *)pass.packed)[index], pass.info, shared))

CALLBACKS(C, cufftComplex)
CALLBACKS(Z, cufftDoubleComplex)
CALLBACKS(R, cufftReal)
CALLBACKS(D, cufftDoubleReal)

#define EACH_TYPE(kernel) (void *)kernel##C, (void *)kernel##Z, (void *)kernel##R, (void *)kernel##D

__host__ cufftResult cufftXtSetCallback(cufftHandle plan, void **callback, cufftXtCallbackType type, void **info) {
    void *kernels[] = {EACH_TYPE(__simt_cufft_load_), EACH_TYPE(__simt_cufft_store_)};
    return FFT(set_callback, plan, type, kernels[type & 7], callback, info);
}

__host__ cufftResult cufftXtClearCallback(cufftHandle plan, cufftXtCallbackType type) {
    return FFT(clear_callback, plan, type);
}

__host__ cufftResult cufftXtSetCallbackSharedSize(cufftHandle plan, cufftXtCallbackType type, size_t bytes) {
    return FFT(set_callback_shared, plan, type, bytes);
}
