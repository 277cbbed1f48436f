// Copies and fills. Each has a form that takes a stream and, where it can, does not wait.
#define API __simt_runtime_call<cudaError_t>

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};

#define LIST(...) __VA_ARGS__
#define QUOTED(name) #name
#define BOTH_FORMS(head, name, parameters, ...)                                   \
    head cudaError_t name(LIST parameters) { return API(#name, __VA_ARGS__, 0); } \
    head cudaError_t name##Async(LIST parameters, cudaStream_t stream = 0) {      \
        return API(QUOTED(name##Async), __VA_ARGS__, stream);                     \
    }

BOTH_FORMS(, cudaMemcpy, (void *to, const void *from, size_t bytes, cudaMemcpyKind kind), to, from, bytes,
           kind)
BOTH_FORMS(, cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t bytes), to,
           to_device, from, from_device, bytes)
BOTH_FORMS(, cudaMemcpy2D,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            cudaMemcpyKind kind),
           to, to_pitch, from, from_pitch, width, height, kind)
BOTH_FORMS(, cudaMemset, (void *to, int byte, size_t bytes), to, byte, bytes)
BOTH_FORMS(, cudaMemset2D, (void *to, size_t pitch, int byte, size_t width, size_t height), to, pitch, byte,
           width, height)
BOTH_FORMS(, cudaMemset3D, (cudaPitchedPtr to, int byte, cudaExtent extent), to.ptr, to.pitch, to.ysize, byte,
           extent.width, extent.height, extent.depth)

// A symbol is the variable itself, or its address as a `const void *`.
#define SYMBOL_CALLS(head, Symbol, address)                                       \
    BOTH_FORMS(head, cudaMemcpyToSymbol,                                          \
               (Symbol symbol, const void *from, size_t bytes, size_t offset = 0, \
                cudaMemcpyKind kind = cudaMemcpyHostToDevice),                    \
               address, from, bytes, offset, kind)                                \
    BOTH_FORMS(head, cudaMemcpyFromSymbol,                                        \
               (void *to, Symbol symbol, size_t bytes, size_t offset = 0,         \
                cudaMemcpyKind kind = cudaMemcpyDeviceToHost),                    \
               to, address, bytes, offset, kind)                                  \
    head cudaError_t cudaGetSymbolAddress(void **result, Symbol symbol) {         \
        return API("cudaGetSymbolAddress", result, address);                      \
    }                                                                             \
    head cudaError_t cudaGetSymbolSize(size_t *result, Symbol symbol) {           \
        return API("cudaGetSymbolSize", result, address);                         \
    }

SYMBOL_CALLS(, const void *, symbol)
SYMBOL_CALLS(template <typename T>, const T &, (const void *)&symbol)
