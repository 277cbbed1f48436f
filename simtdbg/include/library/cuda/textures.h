// Texture and surface objects. Each is the address of a `__simt_texture` in constant memory.
#define REQUIRE(condition, status, reason) \
    if (!(condition)) return __simt_runtime_call<cudaError_t>("fail", name, status, reason)

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D };
enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder
};
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

struct cudaResourceDesc {
    cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
};

struct cudaTextureDesc {
    cudaTextureAddressMode addressMode[3];
    cudaTextureFilterMode filterMode;
    cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    cudaTextureFilterMode mipmapFilterMode;  // these matter only to mipmaps, which there are none of
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization, seamlessCubemap;
};

struct __simt_texture {
    char *texels;
    size_t pitch;
    int size[3];
    cudaChannelFormatDesc format;
    cudaTextureDesc sampling;
    // A coordinate times its scale, plus the bias, counts 256ths of a texel: a filter's weights have eight bits.
    double scale[3], bias;
    int weight_bits;   // those of that count which the filter uses
    int plain_format;  // its `__simt_format_code`, if a fetch gives a texel as it is stored
    int clamps;        // whether every axis does
};

int __simt_format_code(cudaChannelFormatDesc format) {
    return format.x << 16 | format.f << 8 | (int)__simt_texel_bytes(format);
}

__host__ void __simt_describe(__simt_texture &texture, void *texels, size_t pitch, cudaExtent extent,
                              const cudaChannelFormatDesc &format) {
    texture.texels = (char *)texels;
    texture.pitch = pitch;
    texture.size[0] = (int)extent.width;
    texture.size[1] = max((int)extent.height, 1);
    texture.size[2] = max((int)extent.depth, 1);
    texture.format = format;
    const cudaTextureDesc &sampling = texture.sampling;
    texture.clamps = true;
    for (int axis = 0; axis < 3; axis++) {
        cudaTextureAddressMode mode = sampling.addressMode[axis];
        texture.scale[axis] = 256.0 * (sampling.normalizedCoords ? texture.size[axis] : 1);
        // Wrapping and mirroring apply only to normalised coordinates.
        if (mode != cudaAddressModeBorder && !sampling.normalizedCoords)
            texture.sampling.addressMode[axis] = cudaAddressModeClamp;
        texture.clamps &= sampling.addressMode[axis] == cudaAddressModeClamp;
    }
    if (sampling.filterMode == cudaFilterModeLinear) texture.bias = -127.5, texture.weight_bits = 255;
    if (sampling.readMode == cudaReadModeElementType) texture.plain_format = __simt_format_code(format);
}

// Linear memory under a texture is the device's to read, and starts at a multiple of `textureAlignment`.
__host__ bool __simt_can_be_texels(const void *pointer) {
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, pointer);
    return attributes.type != cudaMemoryTypeUnregistered && (size_t)pointer % 512 == 0;
}

__host__ cudaError_t __simt_new_texture(const char *name, unsigned long long *result,
                                        const cudaResourceDesc *resource, const cudaTextureDesc &sampling) {
    const char *misplaced = "the memory must be the device's, and start at a multiple of 512 bytes";
    const char *bad_format = "a texture has 1, 2 or 4 channels, all of 8, 16 or 32 bits";
    __simt_texture texture = {};
    texture.sampling = sampling;
    if (resource->resType == cudaResourceTypeArray) {
        cudaArray *array = resource->res.array.array;
        REQUIRE(array, cudaErrorInvalidResourceHandle, "the array is null");
        __simt_describe(texture, array->texels.ptr, array->texels.pitch, array->extent, array->format);
    } else if (resource->resType == cudaResourceTypeLinear) {
        auto &linear = resource->res.linear;
        REQUIRE(__simt_is_format(linear.desc), cudaErrorInvalidChannelDescriptor, bad_format);
        REQUIRE(__simt_can_be_texels(linear.devPtr), cudaErrorInvalidValue, misplaced);
        size_t width = linear.sizeInBytes / __simt_texel_bytes(linear.desc);
        REQUIRE(width <= 1 << 28, cudaErrorInvalidValue, "it has more elements than maxTexture1DLinear");
        texture.sampling.filterMode = cudaFilterModePoint;  // CUDA ignores it here
        __simt_describe(texture, linear.devPtr, 0, make_cudaExtent(width, 0, 0), linear.desc);
    } else {
        REQUIRE(resource->resType == cudaResourceTypePitch2D, cudaErrorInvalidValue, "resType is unknown");
        auto &rows = resource->res.pitch2D;
        REQUIRE(__simt_is_format(rows.desc), cudaErrorInvalidChannelDescriptor, bad_format);
        REQUIRE(__simt_can_be_texels(rows.devPtr), cudaErrorInvalidValue, misplaced);
        REQUIRE(rows.width - 1 < 131072 && rows.height - 1 < 65000 && rows.pitchInBytes <= 2097120,
                cudaErrorInvalidValue, "its size is 0, or passes maxTexture2DLinear");
        REQUIRE(rows.pitchInBytes % 32 == 0 && rows.pitchInBytes >= rows.width * __simt_texel_bytes(rows.desc),
                cudaErrorInvalidValue, "the pitch must hold a row, and be a multiple of 32 bytes");
        __simt_describe(texture, rows.devPtr, rows.pitchInBytes, make_cudaExtent(rows.width, rows.height, 0),
                        rows.desc);
    }
    bool holds_floats = texture.format.f == cudaChannelFormatKindFloat;
    bool normalises = sampling.readMode == cudaReadModeNormalizedFloat;
    REQUIRE(!normalises || texture.format.x < 32, cudaErrorInvalidNormSetting,
            "only 8-bit and 16-bit integers can be read as normalised floats");
    REQUIRE(texture.sampling.filterMode == cudaFilterModePoint || holds_floats || normalises,
            cudaErrorInvalidFilterSetting, "a linear filter needs a texture that gives floats");
    *result = __simt_runtime_call<cudaTextureObject_t>("new_texture", &texture, sizeof texture);
    return cudaSuccess;
}

__host__ cudaError_t cudaCreateTextureObject(cudaTextureObject_t *result, const cudaResourceDesc *resource,
                                             const cudaTextureDesc *sampling, const void *view) {
    const char *name = "cudaCreateTextureObject";
    REQUIRE(result && resource && sampling, cudaErrorInvalidValue, "a pointer is null");
    if (view || sampling->sRGB || sampling->seamlessCubemap)
        __simt_runtime_call<void>("refuse", "a texture view, an sRGB texture or a seamless cubemap");
    return __simt_new_texture(name, result, resource, *sampling);
}

__host__ cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *result, const cudaResourceDesc *resource) {
    const char *name = "cudaCreateSurfaceObject";
    REQUIRE(result && resource, cudaErrorInvalidValue, "a pointer is null");
    REQUIRE(resource->resType == cudaResourceTypeArray, cudaErrorInvalidValue, "a surface needs an array");
    cudaArray *array = resource->res.array.array;
    REQUIRE(!array || array->flags & cudaArraySurfaceLoadStore, cudaErrorInvalidValue,
            "the array was not made with cudaArraySurfaceLoadStore");
    return __simt_new_texture(name, result, resource, cudaTextureDesc{});
}

__host__ cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
    return __simt_runtime_call<cudaError_t>("cudaDestroyTextureObject", texture);
}
__host__ cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
    return __simt_runtime_call<cudaError_t>("cudaDestroySurfaceObject", surface);
}

__device__ char *__simt_row(const __simt_texture *t, int y, int z) {
    return t->texels + ((long)z * t->size[1] + y) * t->pitch;
}

// One channel of a texel. A negative index stands for the border.
__device__ double __simt_channel(const __simt_texture *t, int x, int y, int z, int channel) {
    if ((x | y | z) < 0) return t->sampling.borderColor[channel];
    int bits = t->format.x, bytes = (int)__simt_texel_bytes(t->format);
    if (channel * bits >= 8 * bytes) return 0;
    char *p = __simt_row(t, y, z) + (long)x * bytes + channel * bits / 8;
    unsigned raw = bits == 32 ? *(unsigned *)p : bits == 16 ? *(unsigned short *)p : *(unsigned char *)p;
    if (t->format.f == cudaChannelFormatKindFloat)
        return bits == 32 ? __uint_as_float(raw) : __simt_decode_half(raw);
    bool is_signed = t->format.f == cudaChannelFormatKindSigned;
    double value = is_signed ? (double)((int)raw << (32 - bits) >> (32 - bits)) : (double)raw;
    if (t->sampling.readMode == cudaReadModeElementType) return value;
    return fmax(value / ((1L << (bits - is_signed)) - 1), -1.0);
}

__device__ int __simt_addressed(const __simt_texture *t, int axis, int index) {
    int size = t->size[axis];
    if ((unsigned)index < size) return index;
    cudaTextureAddressMode mode = t->sampling.addressMode[axis];
    if (mode == cudaAddressModeBorder) return -1;
    if (mode == cudaAddressModeClamp) return index < 0 ? 0 : size - 1;
    index = (index % (2 * size) + 2 * size) % (2 * size);
    if (index < size) return index;
    return mode == cudaAddressModeWrap ? index - size : 2 * size - 1 - index;
}

// The two texels that a coordinate lies between, and the second's weight.
struct __simt_between {
    int index[2];
    float weight;
};

__device__ __simt_between __simt_locate(const __simt_texture *t, int axis, float coordinate) {
    double steps = floor(coordinate * t->scale[axis] + t->bias), whole = floor(steps / 256);
    int first = (int)whole;
    return {{__simt_addressed(t, axis, first), __simt_addressed(t, axis, __simt_wrapping(first + 1))},
            ((int)(steps - 256 * whole) & t->weight_bits) / 256.0f};
}

// A whole number is an index already.
__device__ __simt_between __simt_locate(const __simt_texture *, int, int index) { return {{index, index}, 0}; }

// Gives the one texel that a coordinate stands for, or -1 if it takes a filter or an address mode to tell.
__device__ int __simt_only_texel(const __simt_texture *, int, int index) { return index; }
__device__ int __simt_only_texel(const __simt_texture *t, int axis, float coordinate) {
    int steps = (int)floor(coordinate * t->scale[axis] + t->bias), index = steps >> 8;
    int clamped = min(max(index, 0), t->size[axis] - 1);
    return clamped | -(((steps & t->weight_bits) != 0) | (clamped != index) & !t->clamps);
}

template <typename T, typename X, typename Y, typename Z>
__device__ T __simt_sample(const __simt_texture *t, X across, Y down, Z deep) {
    typedef typename __simt_texel<T>::channel Channel;
    __simt_between x = __simt_locate(t, 0, across), y = __simt_locate(t, 1, down), z = __simt_locate(t, 2, deep);
    T result;
    for (int channel = 0; channel < sizeof(T) / sizeof(Channel); channel++) {
        double sum = -0.0;
        for (int k = 0; k <= (z.weight > 0); k++)
            for (int j = 0; j <= (y.weight > 0); j++)
                for (int i = 0; i <= (x.weight > 0); i++)
                    sum += fabsf(1 - i - x.weight) * fabsf(1 - j - y.weight) * fabsf(1 - k - z.weight) *
                           __simt_channel(t, x.index[i], y.index[j], z.index[k], channel);
        if (__is_same(Channel, float)) ((Channel *)&result)[channel] = (Channel)sum;
        else ((Channel *)&result)[channel] = (Channel)(long)sum;
    }
    return result;
}

// Most fetches are of one stored texel, which costs far less than sampling.
template <typename T, typename X, typename Y, typename Z>
__device__ T __simt_fetch(const __simt_texture *t, X x, Y y, Z z) {
    static_assert(__simt_texel<T>::exists, "a texture cannot give this type");
    unsigned i = __simt_only_texel(t, 0, x), j = __simt_only_texel(t, 1, y), k = __simt_only_texel(t, 2, z);
    bool is_plain = t->plain_format == __simt_format_code(cudaCreateChannelDesc<T>());
    if (is_plain & (i < t->size[0]) & (j < t->size[1]) & (k < t->size[2]))
        return ((T *)__simt_row(t, j, k))[i];
    return __simt_sample<T>(t, x, y, z);
}

#define LIST(...) __VA_ARGS__
#define LAYER min(max(layer, 0), t->size[2] - 1)
#define FETCH(name, parameters, ...)                                                             \
    template <typename T> __device__ T name(cudaTextureObject_t texture, LIST parameters) {      \
        static_assert(__is_class(T) || sizeof(T) <= 4,                                           \
                      "a texture gives floats, integers of up to 32 bits, and vectors of them"); \
        const __simt_texture *t = (const __simt_texture *)texture;                               \
        return __simt_fetch<T>(t, __VA_ARGS__);                                                  \
    }                                                                                            \
    template <typename T>                                                                        \
    __device__ void name(T *to, cudaTextureObject_t texture, LIST parameters) {                  \
        const __simt_texture *t = (const __simt_texture *)texture;                               \
        *to = __simt_fetch<T>(t, __VA_ARGS__);                                                   \
    }

FETCH(tex1Dfetch, (int x), x < t->size[0] ? x : -1, 0, 0)
FETCH(tex1D, (float x), x, 0, 0)
FETCH(tex2D, (float x, float y), x, y, 0)
FETCH(tex3D, (float x, float y, float z), x, y, z)
FETCH(tex1DLayered, (float x, int layer), x, 0, LAYER)
FETCH(tex2DLayered, (float x, float y, int layer), x, y, LAYER)

// The largest coordinate picks the face.
template <typename T> __device__ T texCubemap(cudaTextureObject_t texture, float x, float y, float z) {
    float most = fmaxf(fmaxf(fabsf(x), fabsf(y)), fabsf(z)), across = z < 0 ? -x : x, down = -y;
    int face = 4 + (z < 0);
    if (most > fabsf(z) && most == fabsf(y)) {
        face = 2 + (y < 0);
        across = x;
        down = y < 0 ? -z : z;
    } else if (most > fabsf(z)) {
        face = x < 0;
        across = x < 0 ? z : -z;
    }
    return tex2DLayered<T>(texture, (across / most + 1) / 2, (down / most + 1) / 2, face);
}

// A surface's x counts bytes. The result is null where the access is to be dropped.
__device__ char *__simt_surface_place(cudaSurfaceObject_t surface, int bytes, int x, int y, int z,
                                      cudaSurfaceBoundaryMode mode) {
    const __simt_texture *t = (const __simt_texture *)surface;
    int last = t->size[0] * (int)__simt_texel_bytes(t->format) - bytes;
    int i = min(max(x, 0), last), j = min(max(y, 0), t->size[1] - 1), k = min(max(z, 0), t->size[2] - 1);
    if (mode == cudaBoundaryModeClamp || (i == x && j == y && k == z)) return __simt_row(t, j, k) + i;
    if (mode == cudaBoundaryModeTrap) __simt_runtime_call<void>("outside_surface", x, y, z);
    return 0;
}

#define BOUNDARY cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define SURFACE(name, parameters, ...)                                                                      \
    template <typename T>                                                                                   \
    __device__ void name##read(T *to, cudaSurfaceObject_t surface, LIST parameters, BOUNDARY) {             \
        T *place = (T *)__simt_surface_place(surface, sizeof(T), __VA_ARGS__, mode);                        \
        *to = place ? *place : T{};                                                                         \
    }                                                                                                       \
    template <typename T> __device__ T name##read(cudaSurfaceObject_t surface, LIST parameters, BOUNDARY) { \
        T *place = (T *)__simt_surface_place(surface, sizeof(T), __VA_ARGS__, mode);                        \
        return place ? *place : T{};                                                                        \
    }                                                                                                       \
    template <typename T>                                                                                   \
    __device__ void name##write(T value, cudaSurfaceObject_t surface, LIST parameters, BOUNDARY) {          \
        T *place = (T *)__simt_surface_place(surface, sizeof(T), __VA_ARGS__, mode);                        \
        if (place) *place = value;                                                                          \
    }

SURFACE(surf1D, (int x), x, 0, 0)
SURFACE(surf2D, (int x, int y), x, y, 0)
SURFACE(surf3D, (int x, int y, int z), x, y, z)
SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
