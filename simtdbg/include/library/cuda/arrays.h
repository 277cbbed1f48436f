// CUDA arrays, which here are rows of texels in device memory, and copies in three dimensions.
#define API __simt_service<cudaError_t>

enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone
};

struct cudaChannelFormatDesc {
    int x, y, z, w;  // the bits of each channel
    cudaChannelFormatKind f;
};

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}
cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }

template <typename T> struct __simt_texel {
    typedef T channel;
};

#define TEXELS(name, T)                        \
    template <> struct __simt_texel<name##1> { \
        typedef T channel;                     \
    };                                         \
    template <> struct __simt_texel<name##2> { \
        typedef T channel;                     \
    };                                         \
    template <> struct __simt_texel<name##4> { \
        typedef T channel;                     \
    };

TEXELS(char, signed char)
TEXELS(uchar, unsigned char)
TEXELS(short, short)
TEXELS(ushort, unsigned short)
TEXELS(int, int)
TEXELS(uint, unsigned)
TEXELS(float, float)

template <typename T> cudaChannelFormatDesc cudaCreateChannelDesc() {
    typedef typename __simt_texel<T>::channel Channel;
    int bits = 8 * sizeof(Channel), count = sizeof(T) / sizeof(Channel);
    cudaChannelFormatKind kind =
        (Channel)-1 < 0 ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    if (__is_same(Channel, float)) kind = cudaChannelFormatKindFloat;
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
}

size_t __simt_texel_bytes(const cudaChannelFormatDesc &format) {
    return (format.x + format.y + format.z + format.w) / 8;
}

const int cudaArrayDefault = 0;
const int cudaArrayLayered = 1;
const int cudaArraySurfaceLoadStore = 2;
const int cudaArrayCubemap = 4;
const int cudaArrayTextureGather = 8;

struct cudaArray {
    cudaPitchedPtr texels;
    cudaChannelFormatDesc format;
    cudaExtent extent;  // in texels; 0 for a dimension that it lacks
    unsigned flags;
};

typedef cudaArray *cudaArray_t;
typedef const cudaArray *cudaArray_const_t;

__host__ cudaError_t cudaMalloc3DArray(cudaArray_t *result, const cudaChannelFormatDesc *format,
                                       cudaExtent extent, unsigned flags = 0) {
    size_t pitch = extent.width * __simt_texel_bytes(*format), rows = max(extent.height, 1UL);
    cudaArray *array = *result = (cudaArray *)malloc(sizeof(cudaArray));
    array->texels = make_cudaPitchedPtr(0, pitch, pitch, rows);
    array->format = *format;
    array->extent = extent;
    array->flags = flags;
    return cudaMalloc(&array->texels.ptr, pitch * rows * max(extent.depth, 1UL));
}

__host__ cudaError_t cudaMallocArray(cudaArray_t *result, const cudaChannelFormatDesc *format, size_t width,
                                     size_t height = 0, unsigned flags = 0) {
    return cudaMalloc3DArray(result, format, make_cudaExtent(width, height, 0), flags);
}

__host__ cudaError_t cudaFreeArray(cudaArray_t array) {
    cudaError_t status = cudaFree(array ? array->texels.ptr : 0);
    free(array);
    return status;
}

__host__ cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array) {
    return __simt_answer(format, array->format);
}

__host__ char *__simt_place_in(const cudaPitchedPtr &memory, size_t byte, size_t row, size_t slice = 0) {
    return (char *)memory.ptr + byte + (row + slice * memory.ysize) * memory.pitch;
}

struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
};

// Where an array takes part, positions in it and the extent count texels, not bytes.
#define COPY_3D(head, name, stream)                                                                          \
    __host__ cudaError_t head {                                                                              \
        const cudaArray *array = p->srcArray ? p->srcArray : p->dstArray;                                    \
        size_t unit = array ? __simt_texel_bytes(array->format) : 1;                                         \
        const cudaPitchedPtr &from = p->srcArray ? p->srcArray->texels : p->srcPtr;                          \
        const cudaPitchedPtr &to = p->dstArray ? p->dstArray->texels : p->dstPtr;                            \
        char *source =                                                                                       \
            __simt_place_in(from, p->srcPos.x * (p->srcArray ? unit : 1), p->srcPos.y, p->srcPos.z);         \
        char *target =                                                                                       \
            __simt_place_in(to, p->dstPos.x * (p->dstArray ? unit : 1), p->dstPos.y, p->dstPos.z);           \
        return API(name, target, to.pitch, to.ysize, source, from.pitch, from.ysize, p->extent.width * unit, \
                   p->extent.height, p->extent.depth, p->kind, stream);                                      \
    }

COPY_3D(cudaMemcpy3D(const cudaMemcpy3DParms *p), "cudaMemcpy3D", 0)
COPY_3D(cudaMemcpy3DAsync(const cudaMemcpy3DParms *p, cudaStream_t stream = 0), "cudaMemcpy3DAsync", stream)

#define LIST(...) __VA_ARGS__
#define BOTH_FORMS(name, plain, parameters, ...)                                 \
    __host__ cudaError_t name(LIST parameters) { return plain(__VA_ARGS__); }    \
    __host__ cudaError_t name##Async(LIST parameters, cudaStream_t stream = 0) { \
        return plain##Async(__VA_ARGS__, stream);                                \
    }

BOTH_FORMS(cudaMemcpyToArray, cudaMemcpy,
           (cudaArray_t to, size_t byte, size_t row, const void *from, size_t bytes, cudaMemcpyKind kind),
           __simt_place_in(to->texels, byte, row), from, bytes, kind)
BOTH_FORMS(cudaMemcpyFromArray, cudaMemcpy,
           (void *to, cudaArray_const_t from, size_t byte, size_t row, size_t bytes, cudaMemcpyKind kind), to,
           __simt_place_in(from->texels, byte, row), bytes, kind)
BOTH_FORMS(cudaMemcpy2DToArray, cudaMemcpy2D,
           (cudaArray_t to, size_t byte, size_t row, const void *from, size_t pitch, size_t width,
            size_t height, cudaMemcpyKind kind),
           __simt_place_in(to->texels, byte, row), to->texels.pitch, from, pitch, width, height, kind)
BOTH_FORMS(cudaMemcpy2DFromArray, cudaMemcpy2D,
           (void *to, size_t pitch, cudaArray_const_t from, size_t byte, size_t row, size_t width,
            size_t height, cudaMemcpyKind kind),
           to, pitch, __simt_place_in(from->texels, byte, row), from->texels.pitch, width, height, kind)
