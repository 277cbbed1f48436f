// The vector types. Pairs and quadruples are aligned to their size, up to 16 bytes.
#define VECTORS(name, T, pair_alignment, quad_alignment)        \
    struct name##1 { T x; };                                    \
    struct __align__(pair_alignment) name##2 { T x, y; };       \
    struct name##3 { T x, y, z; };                              \
    struct __align__(quad_alignment) name##4 { T x, y, z, w; }; \
    name##1 make_##name##1(T x) { return {x}; }                 \
    name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

VECTORS(char, signed char, 2, 4)
VECTORS(uchar, unsigned char, 2, 4)
VECTORS(short, short, 4, 8)
VECTORS(ushort, unsigned short, 4, 8)
VECTORS(int, int, 8, 16)
VECTORS(uint, unsigned int, 8, 16)
VECTORS(long, long, 16, 16)
VECTORS(ulong, unsigned long, 16, 16)
VECTORS(longlong, long long, 16, 16)
VECTORS(ulonglong, unsigned long long, 16, 16)
VECTORS(float, float, 8, 16)
VECTORS(double, double, 16, 16)

// CUDA 13's names for the quadruples of 32 bytes, which say their alignment.
#define WIDE_VECTOR(name, T, alignment)                                   \
    struct __align__(alignment) name##4_##alignment##a { T x, y, z, w; }; \
    name##4_##alignment##a make_##name##4_##alignment##a(T x, T y, T z, T w) { return {x, y, z, w}; }
#define WIDE_VECTORS(name, T) WIDE_VECTOR(name, T, 16) WIDE_VECTOR(name, T, 32)

WIDE_VECTORS(long, long)
WIDE_VECTORS(ulong, unsigned long)
WIDE_VECTORS(longlong, long long)
WIDE_VECTORS(ulonglong, unsigned long long)
WIDE_VECTORS(double, double)

// Whether `__ldg` and its kin take a type: a number, a half, or a pair or quadruple of at most 16 bytes.
template <typename T> __device__ constexpr bool __simt_has_cached_load() {
    if constexpr (!__is_class(T)) return std::is_arithmetic_v<T> && !__is_same(T, bool);
    else return __is_library_class(T) && alignof(T) == sizeof(T);
}

struct dim3 {
    unsigned int x, y, z;
    constexpr dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1) : x(vx), y(vy), z(vz) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
