// Digests of what the host's side of cuda_fp16.h, cuda_bf16.h, cuda_fp8.h and cuComplex.h computes.
#include <cstdio>
#include <cstring>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

unsigned long long digest, state = 1;
unsigned long long next() { return state = state * 6364136223846793005ull + 1442695040888963407ull; }
void add_bytes(const void *start, size_t size) {
    unsigned long long words[2] = {};
    memcpy(words, start, size);
    digest = (digest ^ (digest >> 29) ^ words[0]) * 1099511628211ull + words[1];
}
template <typename T> void add(T value) { add_bytes(&value, sizeof value); }
// Which NaN a float holds is not specified.
void add(float x) { x != x ? add(0) : add_bytes(&x, sizeof x); }
void add(double x) { x != x ? add(0) : add_bytes(&x, sizeof x); }
template <typename... Ts> void add_all(Ts... values) { (add(values), ...); }
void report(const char *type, const char *what) { printf("%s %s %016llx\n", type, what, digest), digest = 0; }

const unsigned short EDGES[] = {0,      0x8000, 1,      0x3c00, 0x7bff, 0x7c00,
                                0xfc00, 0x7fff, 0x7f80, 0xff80, 0x7f7f, 0x5800};
unsigned short bits(int i) { return i < 12 ? EDGES[i] : next() >> 48; }
long long integer() { return (long long)next() >> (next() >> 58); }

template <typename T> void add_integers(T x) {
    add_all((char)x, (signed char)x, (unsigned char)x, (short)x, (unsigned short)x, (int)x, (unsigned)x);
    add_all((long)x, (unsigned long)x, (long long)x, (unsigned long long)x, (bool)x, (float)x, (double)x);
}

template <typename T> void add_from_integers(long long n) {
    add_all(T((short)n), T((unsigned short)n), T((int)n), T((unsigned)n), T((long)n),
            T((unsigned long long)n));
}

#define EACH(type, what, ...)                                       \
    for (int i = 0; i < 1000; i++) {                                \
        T a = Raw{bits(i < 144 ? i / 12 : i)};                      \
        T b = Raw{bits(i < 144 ? i % 12 : i)};                      \
        float x = (float)a * (1 + (next() >> 41) * 0x1p-30f);       \
        long long n = integer();                                    \
        T2 p(a, b), q(b, a);                                        \
        __VA_ARGS__;                                                \
    }                                                               \
    report(#type, what);

#define TEST(name, Type, Pair)                                                                              \
    void test_##name() {                                                                                    \
        typedef Type T;                                                                                     \
        typedef Type##_raw Raw;                                                                             \
        typedef Pair T2;                                                                                    \
        EACH(name, "to integers", add_integers(a))                                                          \
        EACH(name, "truncation",                                                                            \
             add_all(__##name##2short_rz(a), __##name##2uint_rz(a), __##name##2ull_rz(a)))                  \
        EACH(name, "from integers", add_from_integers<T>(n))                                                \
        EACH(name, "rounding", add_all(T(x), __float2##name##_rz(x), __float2##name##_ru(x)))               \
        EACH(name, "doubles", add_all(T(x * 1.0000001), __float2##name##_rd(x), __half(a), nv_bfloat16(a))) \
        EACH(name, "arithmetic", add_all(a + b, a - b, a * b, a / b, p * q))                                \
        EACH(name, "signs", add_all(-a, +a, __habs(a), -p))                                                 \
        EACH(name, "saturation", add_all(__hadd_sat(a, b), __hsub_sat(a, b), __hmul_sat(a, b)))             \
        EACH(name, "extremes",                                                                              \
             add_all(__hmin(a, b), __hmax(a, b), __hmin_nan(a, T(x + 1)), __hmax_nan(T(1), b)))             \
        EACH(name, "order", add_all(a < b, a != b, a >= b, p == q, p != q, __hltu(a, b), __hne(a, b)))      \
        EACH(name, "pairs", add_all(__hle2(p, q), __hgtu2_mask(p, q), __hisnan2(p), __hisinf(a)))           \
        EACH(name, "steps", add(p++); add(--p); add(a--); add(++a))                                         \
    }
TEST(half, __half, __half2)
TEST(bfloat16, __nv_bfloat16, __nv_bfloat162)

template <typename T, typename T2, typename T4>
void test_fp8(const char *name, __nv_fp8_interpretation_t format) {
    for (int i = 0; i < 256; i++) {
        T x;
        x.__x = i;
        add_integers(x), add_all((__half)x, (__nv_bfloat16)x);
    }
    report(name, "to others");
    for (int i = 0; i < 1000; i++) {
        __half h = __half_raw{bits(i)};
        float x = h;
        add_from_integers<T>(integer());
        add_all(T(h), T(x), T(__nv_bfloat16(x)), __nv_cvt_float_to_fp8(x, __NV_NOSAT, format));
        add_all(T2(make_float2(x, 3)), T4(make_float4(1, x, -2, x / 9)), (__half2)T2(__half2(h, -h)));
    }
    report(name, "from others");
}

int main() {
    test_half();
    test_bfloat16();
    for (int i = 0; i < 1000; i++) {
        long long n = integer();
        add_all(__ll2half_rz(n), __int2half_ru(n), __ushort2half_rd(n), __ull2half_rd(n));
    }
    report("half", "directed from integers");
    test_fp8<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>("e4m3", __NV_E4M3);
    test_fp8<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>("e5m2", __NV_E5M2);
    for (int i = 0; i < 1000; i++) {
        double v[4];
        for (double &one : v) one = (integer() | 1) / 1e6;
        cuDoubleComplex a{v[0], v[1]}, b{v[2], v[3]};
        cuComplex c = cuComplexDoubleToFloat(a), d = cuComplexDoubleToFloat(b);
        add_all(cuCdiv(a, b), cuCabs(a), cuCfma(a, b, a), cuCdivf(c, d), cuCabsf(c), cuCfmaf(c, d, c));
    }
    report("complex", "arithmetic");
    const int table[] = {5, 6, 7};
    printf("%d\n", table[__half(2.5f)]);
}
