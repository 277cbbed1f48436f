// The 16-bit floating-point types, `__half` and `__nv_bfloat16`, alone and in pairs. Arithmetic is done in
// a wider type and rounded once more, which at these widths gives the correctly rounded result.

// The bits of a small format with `fraction` bits and exponent bias `bias`, for x rounded by `whole`.
#define ENCODER(name, whole)                                                                                 \
    unsigned name(double x, int fraction, int bias) {                                                        \
        long bits = __simt_bitcast<long>(x);                                                                 \
        int exponent = min(max((int)(bits >> 52) & 2047, 1024 - bias), 1024 + bias) - 1023;                  \
        unsigned steps = (unsigned)fmin(fabs(whole(x * __simt_power_of_two(fraction - exponent))), 65536.0); \
        unsigned magnitude = ((exponent + bias - 1) << fraction) + steps;                                    \
        unsigned infinity = (2 * bias + 1) << fraction;                                                      \
        return min(magnitude, infinity) | ((unsigned)(bits >> 48) & 0x8000);                                 \
    }

ENCODER(__simt_encode_rz, trunc)
ENCODER(__simt_encode_ru, ceil)
ENCODER(__simt_encode_rd, floor)

float __simt_decode_bfloat16(unsigned bits) { return __simt_bitcast<float>(bits << 16); }
float __simt_decode_half(unsigned bits) { return __simt_op_from_half(bits); }

// Doubles that round to the narrow type as the exact a * b + c does. A bfloat16's range is so wide that the
// sum may be inexact; then an odd last bit stands for what was lost.
double __simt_fma_half(double a, double b, double c) { return fma(a, b, c); }

double __simt_fma_bfloat16(double a, double b, double c) {
    double sum = a * b + c, error = __simt_sum_error(a * b, c);
    return fabs(error) > 0 && !(__simt_bitcast<long>(sum) & 1) ? nextafter(sum, error * HUGE_VAL) : sum;
}

// A double that rounds to any narrower type as the integer does: an odd last bit stands for what was lost.
double __simt_sticky(unsigned long x) { return x >> 53 ? (x & ~0x7fful) | (x & 0x7ff ? 0x800 : 0) : x; }
double __simt_sticky(long x) {
    return x < 0 ? -__simt_sticky(-(unsigned long)x) : __simt_sticky((unsigned long)x);
}

// Conversions to an integer saturate. NaN gives 0, or the top bit alone in 64 bits.
template <typename Integer> Integer __simt_saturate(float x) {
    const bool is_signed = Integer(-1) < 0;
    const Integer top_bit = Integer(1ul << (8 * sizeof(Integer) - 1));
    const Integer least = is_signed ? top_bit : 0, most = ~least;
    if (isnan(x)) return sizeof(Integer) == 8 ? top_bit : 0;
    return x <= (float)least ? least : x >= (float)most ? most : (Integer)x;
}

// In these macros T is the type, T2 its pair, and `name` the word for it in function names.
#define AS_INTEGER(name, Integer) \
    operator Integer() const { return __simt_saturate<Integer>(__simt_decode_##name(__x)); }
#define AS_INTEGERS(T, name, base, signed_value, unsigned_value)     \
    T(base x) : __x(__simt_op_to_##name(signed_value)) {}            \
    T(unsigned base x) : __x(__simt_op_to_##name(unsigned_value)) {} \
    AS_INTEGER(name, base)                                           \
    AS_INTEGER(name, unsigned base)

#define TYPES(T, T2, name, Other)                                                                \
    struct T##_raw {                                                                             \
        unsigned short x;                                                                        \
    };                                                                                           \
    struct T {                                                                                   \
        unsigned short __x;                                                                      \
        T() = default;                                                                           \
        T(T##_raw raw) : __x(raw.x) {}                                                           \
        T(float x) : __x(__simt_op_to_##name(x)) {}                                              \
        T(double x) : __x(__simt_op_to_##name(x)) {}                                             \
        explicit T(const Other &x) : T((float)x) {}                                              \
        AS_INTEGERS(T, name, short, (double)x, (double)x)                                        \
        AS_INTEGERS(T, name, int, (double)x, (double)x)                                          \
        AS_INTEGERS(T, name, long, __simt_sticky(x), __simt_sticky(x))                           \
        AS_INTEGERS(T, name, long long, __simt_sticky((long)x), __simt_sticky((unsigned long)x)) \
        AS_INTEGER(name, char)                                                                   \
        AS_INTEGER(name, signed char)                                                            \
        AS_INTEGER(name, unsigned char)                                                          \
        operator bool() const { return __x & 0x7fff; }                                           \
        operator float() const { return __simt_decode_##name(__x); }                             \
        operator T##_raw() const { return {__x}; }                                               \
        operator T##_raw() const volatile { return {__x}; }                                      \
        void operator=(const T##_raw &raw) volatile { __x = raw.x; }                             \
    };                                                                                           \
    struct __align__(4) T2##_raw {                                                               \
        unsigned short x, y;                                                                     \
    };                                                                                           \
    struct __align__(4) T2 {                                                                     \
        T x, y;                                                                                  \
        T2() = default;                                                                          \
        T2(const T &low, const T &high) : x(low), y(high) {}                                     \
        T2(T2##_raw raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                               \
        operator T2##_raw() const { return {x.__x, y.__x}; }                                     \
    };

// Rounding towards zero stops at the largest finite value, whose bits are those of infinity less one.
#define DIRECTED(T, name, mode, fraction, bias, inwards)                          \
    T __simt_##name##_##mode(double x) {                                          \
        if (!isfinite(x)) return x;                                               \
        T directed = __ushort_as_##name(__simt_encode_##mode(x, fraction, bias)); \
        if (__hisinf(directed) && (inwards)) directed.__x--;                      \
        return directed;                                                          \
    }

// `FROM` and `TO` are the sides that have the conversions from and to an integer.
#define INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, word, Integer, Wide)                            \
    FROM T __##word##2##name##_##mode(Integer x) { return __simt_##name##_##mode(__simt_sticky((Wide)x)); } \
    TO Integer __##name##2##word##_##mode(T x) { return __simt_saturate<Integer>(whole((float)x)); }

#define WITH_MODE(T, name, mode, whole, FROM, TO)                                     \
    T __float2##name##_##mode(float x) { return __simt_##name##_##mode(x); }          \
    INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, short, short, long)           \
    INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, ushort, unsigned short, long) \
    INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, int, int, long)               \
    INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, uint, unsigned, long)         \
    INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, ll, long long, long)          \
    INTEGER_CONVERSIONS(T, name, mode, whole, FROM, TO, ull, unsigned long long, unsigned long)

#define CONVERSIONS(T, T2, name, fraction, bias, DIRECTED_SIDES)               \
    T __ushort_as_##name(unsigned short bits) { return T(T##_raw{bits}); }     \
    T __short_as_##name(short bits) { return __ushort_as_##name(bits); }       \
    unsigned short __##name##_as_ushort(T x) { return x.__x; }                 \
    short __##name##_as_short(T x) { return x.__x; }                           \
    float __##name##2float(T x) { return __simt_decode_##name(x.__x); }        \
    signed char __##name##2char_rz(T x) { return x; }                          \
    unsigned char __##name##2uchar_rz(T x) { return x; }                       \
    T __float2##name(float x) { return x; }                                    \
    T __double2##name(double x) { return x; }                                  \
    T __simt_##name##_rn(double x) { return x; }                               \
    DIRECTED(T, name, rz, fraction, bias, true)                                \
    DIRECTED(T, name, ru, fraction, bias, x < 0)                               \
    DIRECTED(T, name, rd, fraction, bias, x > 0)                               \
    WITH_MODE(T, name, rn, rintf, , __device__)                                \
    WITH_MODE(T, name, rz, truncf, DIRECTED_SIDES, )                           \
    WITH_MODE(T, name, ru, ceilf, DIRECTED_SIDES, __device__)                  \
    WITH_MODE(T, name, rd, floorf, DIRECTED_SIDES, __device__)                 \
    T2 make_##name##2(T low, T high) { return T2(low, high); }                 \
    T2 __halves2##name##2(T low, T high) { return T2(low, high); }             \
    T2 __##name##2##name##2(T both) { return T2(both, both); }                 \
    T2 __floats2##name##2_rn(float low, float high) { return T2(low, high); }  \
    T2 __float2##name##2_rn(float both) { return __##name##2##name##2(both); } \
    T2 __float22##name##2_rn(float2 v) { return T2(v.x, v.y); }                \
    float2 __##name##22float2(T2 v) { return make_float2(v.x, v.y); }          \
    float __low2float(T2 v) { return v.x; }                                    \
    float __high2float(T2 v) { return v.y; }                                   \
    T __low2##name(T2 v) { return v.x; }                                       \
    T __high2##name(T2 v) { return v.y; }                                      \
    T2 __low2##name##2(T2 v) { return T2(v.x, v.x); }                          \
    T2 __high2##name##2(T2 v) { return T2(v.y, v.y); }                         \
    T2 __lows2##name##2(T2 a, T2 b) { return T2(a.x, b.x); }                   \
    T2 __highs2##name##2(T2 a, T2 b) { return T2(a.y, b.y); }                  \
    T2 __lowhigh2highlow(T2 v) { return T2(v.y, v.x); }

// `value` is an expression in the floats x, or x and y, or x, y and z.
#define UNARY(SIDES, T, T2, single, paired, value) \
    SIDES T single(T a) {                          \
        float x = a;                               \
        return value;                              \
    }                                              \
    SIDES T2 paired(T2 a) { return T2(single(a.x), single(a.y)); }

#define BINARY(T, T2, single, paired, value) \
    T single(T a, T b) {                     \
        float x = a, y = b;                  \
        return value;                        \
    }                                        \
    T2 paired(T2 a, T2 b) { return T2(single(a.x, b.x), single(a.y, b.y)); }

#define TERNARY(T, T2, single, paired, value) \
    __device__ T single(T a, T b, T c) {      \
        float x = a, y = b, z = c;            \
        return value;                         \
    }                                         \
    __device__ T2 paired(T2 a, T2 b, T2 c) { return T2(single(a.x, b.x, c.x), single(a.y, b.y, c.y)); }

#define OPERATORS(T, sign, assigning, function)                        \
    T operator sign(const T &a, const T &b) { return function(a, b); } \
    T &operator assigning(T &a, const T &b) { return a = function(a, b); }

#define ARITHMETIC(T, T2, word, sign)                                              \
    BINARY(T, T2, __h##word, __h##word##2, x sign y)                               \
    BINARY(T, T2, __h##word##_rn, __h##word##2_rn, x sign y)                       \
    BINARY(T, T2, __h##word##_sat, __h##word##2_sat, fminf(fmaxf(x sign y, 0), 1)) \
    OPERATORS(T, sign, sign##=, __h##word)                                         \
    OPERATORS(T2, sign, sign##=, __h##word##2)

#define TEST(T, T2, word, value)                                                                   \
    bool __h##word(T a, T b) {                                                                     \
        float x = a, y = b;                                                                        \
        return value;                                                                              \
    }                                                                                              \
    T2 __h##word##2(T2 a, T2 b) { return T2((int)__h##word(a.x, b.x), (int)__h##word(a.y, b.y)); } \
    unsigned __h##word##2_mask(T2 a, T2 b) {                                                       \
        return (__h##word(a.x, b.x) ? 0xffffu : 0) | (__h##word(a.y, b.y) ? 0xffff0000u : 0);      \
    }                                                                                              \
    bool __hb##word##2(T2 a, T2 b) { return __h##word(a.x, b.x) && __h##word(a.y, b.y); }

// The forms that end in `u` also hold when an operand is NaN.
#define COMPARISON(T, T2, word, sign, operator_word)                              \
    TEST(T, T2, word, x sign y && !isunordered(x, y))                             \
    TEST(T, T2, word##u, x sign y || isunordered(x, y))                           \
    bool operator sign(const T &a, const T &b) { return float(a) sign float(b); } \
    bool operator sign(const T2 &a, const T2 &b) { return __hb##operator_word##2(a, b); }

#define FUNCTION(T, T2, word, value) UNARY(__device__, T, T2, h##word, h2##word, value)

#define SIGNS_AND_STEPS(T, negate, one)           \
    T operator+(const T &a) { return a; }         \
    T operator-(const T &a) { return negate(a); } \
    T &operator++(T &a) { return a += one; }      \
    T &operator--(T &a) { return a -= one; }      \
    T operator++(T &a, int) {                     \
        T old = a;                                \
        return ++a, old;                          \
    }                                             \
    T operator--(T &a, int) {                     \
        T old = a;                                \
        return --a, old;                          \
    }

#define MATHEMATICS(T, T2, name)                                                                      \
    ARITHMETIC(T, T2, add, +)                                                                         \
    ARITHMETIC(T, T2, sub, -)                                                                         \
    ARITHMETIC(T, T2, mul, *)                                                                         \
    BINARY(T, T2, __hdiv, __h2div, x / y)                                                             \
    OPERATORS(T, /, /=, __hdiv)                                                                       \
    OPERATORS(T2, /, /=, __h2div)                                                                     \
    BINARY(T, T2, __hmin, __hmin2, fminf(x, y))                                                       \
    BINARY(T, T2, __hmax, __hmax2, fmaxf(x, y))                                                       \
    BINARY(T, T2, __hmin_nan, __hmin2_nan, isunordered(x, y) ? NAN : fminf(x, y))                     \
    BINARY(T, T2, __hmax_nan, __hmax2_nan, isunordered(x, y) ? NAN : fmaxf(x, y))                     \
    TERNARY(T, T2, __hfma, __hfma2, __simt_fma_##name(x, y, z))                                       \
    TERNARY(T, T2, __hfma_sat, __hfma2_sat, fmin(fmax(__simt_fma_##name(x, y, z), 0.0), 1.0))         \
    TERNARY(T, T2, __hfma_relu, __hfma2_relu, __hmax_nan(T(__simt_fma_##name(x, y, z)), T(0)))        \
    UNARY(, T, T2, __hneg, __hneg2, -x)                                                               \
    UNARY(, T, T2, __habs, __habs2, fabsf(x))                                                         \
    SIGNS_AND_STEPS(T, __hneg, T(1))                                                                  \
    SIGNS_AND_STEPS(T2, __hneg2, T2(1, 1))                                                            \
    __device__ T2 __hcmadd(T2 a, T2 b, T2 c) {                                                        \
        return T2(__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))); \
    }                                                                                                 \
    T2 __hisnan2(T2 a) { return T2((int)__hisnan(a.x), (int)__hisnan(a.y)); }                         \
    COMPARISON(T, T2, eq, ==, eq)                                                                     \
    COMPARISON(T, T2, ne, !=, neu)                                                                    \
    COMPARISON(T, T2, lt, <, lt)                                                                      \
    COMPARISON(T, T2, le, <=, le)                                                                     \
    COMPARISON(T, T2, gt, >, gt)                                                                      \
    COMPARISON(T, T2, ge, >=, ge)                                                                     \
    bool __hisnan(T a) { return isnan((float)a); }                                                    \
    int __hisinf(T a) { return isinf((float)a) ? (signbit((float)a) ? -1 : 1) : 0; }                  \
    FUNCTION(T, T2, sqrt, sqrtf(x))                                                                   \
    FUNCTION(T, T2, rsqrt, rsqrt((double)x))                                                          \
    FUNCTION(T, T2, rcp, 1 / x)                                                                       \
    FUNCTION(T, T2, exp, exp((double)x))                                                              \
    FUNCTION(T, T2, exp2, exp2((double)x))                                                            \
    FUNCTION(T, T2, exp10, exp10((double)x))                                                          \
    FUNCTION(T, T2, log, log((double)x))                                                              \
    FUNCTION(T, T2, log2, log2((double)x))                                                            \
    FUNCTION(T, T2, log10, log10((double)x))                                                          \
    FUNCTION(T, T2, sin, sin((double)x))                                                              \
    FUNCTION(T, T2, cos, cos((double)x))                                                              \
    FUNCTION(T, T2, tanh, tanh((double)x))                                                            \
    FUNCTION(T, T2, tanh_approx, tanh((double)x))                                                     \
    FUNCTION(T, T2, floor, floorf(x))                                                                 \
    FUNCTION(T, T2, ceil, ceilf(x))                                                                   \
    FUNCTION(T, T2, trunc, truncf(x))                                                                 \
    FUNCTION(T, T2, rint, rintf(x))

#define SHUFFLES(T, T2, name, shuffle, Lane)                                          \
    __device__ T shuffle(unsigned mask, T value, Lane lane, int width = warpSize) {   \
        return __ushort_as_##name(shuffle(mask, (unsigned)value.__x, lane, width));   \
    }                                                                                 \
    __device__ T2 shuffle(unsigned mask, T2 value, Lane lane, int width = warpSize) { \
        T low = shuffle(mask, value.x, lane, width);                                  \
        return T2(low, shuffle(mask, value.y, lane, width));                          \
    }

// One relaxed update for the whole device. A single value is added as the low half of a pair.
#define ATOMIC_ADD_half __simt_atomic_add_f16x2
#define ATOMIC_ADD_bfloat16 __simt_atomic_add_bf16x2

#define SHARING(T, T2, name)                                                                            \
    SHUFFLES(T, T2, name, __shfl_sync, int)                                                             \
    SHUFFLES(T, T2, name, __shfl_xor_sync, int)                                                         \
    SHUFFLES(T, T2, name, __shfl_up_sync, unsigned)                                                     \
    SHUFFLES(T, T2, name, __shfl_down_sync, unsigned)                                                   \
    __device__ T atomicAdd(T *address, T value) {                                                       \
        return __ushort_as_##name(ATOMIC_ADD_##name(&address->__x, value.__x, 0, 1));                   \
    }                                                                                                   \
    __device__ T2 atomicAdd(T2 *address, T2 value) {                                                    \
        unsigned both = value.x.__x | (unsigned)value.y.__x << 16;                                      \
        unsigned old = ATOMIC_ADD_##name((unsigned *)address, both, 0, 1);                              \
        return T2(__ushort_as_##name(old), __ushort_as_##name(old >> 16));                              \
    }

#define FORMAT(T, T2, name, fraction, bias, Other, DIRECTED_SIDES) \
    TYPES(T, T2, name, Other)                                      \
    CONVERSIONS(T, T2, name, fraction, bias, DIRECTED_SIDES)       \
    MATHEMATICS(T, T2, name)                                       \
    SHARING(T, T2, name)

FORMAT(__half, __half2, half, 10, 15, __nv_bfloat16, )
FORMAT(__nv_bfloat16, __nv_bfloat162, bfloat16, 7, 127, __half, __device__)

typedef __half half;
typedef __half2 half2;
typedef __half __nv_half;
typedef __half2 __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
typedef __half nv_half;
typedef __half2 nv_half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
