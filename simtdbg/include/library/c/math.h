// <math.h>. Each function has its C names and its C++ overloads; integers count as doubles.
const float __simt_quiet_nan = __simt_bitcast<float>(0x7fc00000);

enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };

// Keeps the templates below away from classes, which have overloads of their own.
template <bool IsClass> struct __simt_unless_class {};
template <> struct __simt_unless_class<false> {
    typedef void type;
};
#define NUMBERS(any_class) typename = typename __simt_unless_class<any_class>::type

#define IN_STD(name) \
    namespace std {  \
    using ::name;    \
    using ::name##f; \
    }

// `Single` and `Double` are the result types; `value` is an expression in x, or in x and y.
#define UNARY_TO(Single, Double, name, value)                                                  \
    Single name##f(float x) { return value; }                                                  \
    Single name(float x) { return value; }                                                     \
    Double name(double x) { return value; }                                                    \
    template <typename T, NUMBERS(__is_class(T))> Double name(T x) { return name((double)x); } \
    IN_STD(name)

#define BINARY(name, value)                                                                            \
    float name##f(float x, float y) { return value; }                                                  \
    float name(float x, float y) { return value; }                                                     \
    double name(double x, double y) { return value; }                                                  \
    template <typename X, typename Y, NUMBERS(__is_class(X) || __is_class(Y))> double name(X x, Y y) { \
        return name((double)x, (double)y);                                                             \
    }                                                                                                  \
    IN_STD(name)

#define UNARY(name) UNARY_TO(float, double, name, __simt_op_##name(x))

UNARY(sqrt)
UNARY(cbrt)
UNARY(floor)
UNARY(ceil)
UNARY(trunc)
UNARY(rint)
UNARY(round)
UNARY(exp)
UNARY(exp2)
UNARY(expm1)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(erf)
UNARY(erfc)
UNARY(tgamma)
UNARY(lgamma)

UNARY_TO(float, double, fabs, __simt_op_abs(x))
UNARY_TO(float, double, nearbyint, __simt_op_rint(x))
UNARY_TO(float, double, exp10, __simt_op_pow(10.0, (double)x))
UNARY_TO(float, double, logb, isfinite(x) && x != 0 ? ilogb(x) : log(fabs(x)))
UNARY_TO(long, long, lrint, (long)__simt_op_rint(x))
UNARY_TO(long, long, lround, (long)__simt_op_round(x))
UNARY_TO(long long, long long, llrint, (long long)__simt_op_rint(x))
UNARY_TO(long long, long long, llround, (long long)__simt_op_round(x))
UNARY_TO(int, int, ilogb, __simt_ilogb(x))

BINARY(pow, __simt_op_pow(x, y))
BINARY(atan2, __simt_op_atan2(x, y))
BINARY(hypot, __simt_op_hypot(x, y))

namespace std {
template <typename T> T __hypot3(T x, T y, T z) {
    T most = fmax(fabs(x), fmax(fabs(y), fabs(z)));
    return most ? most * sqrt((x / most) * (x / most) + (y / most) * (y / most) + (z / most) * (z / most)) : 0;
}
float hypot(float x, float y, float z) { return __hypot3(x, y, z); }
template <typename X, typename Y, typename Z> double hypot(X x, Y y, Z z) { return __hypot3<double>(x, y, z); }
}

BINARY(fmod, __simt_op_fmod(x, y))
BINARY(remainder, __simt_op_remainder(x, y))
BINARY(nextafter, __simt_op_nextafter(x, y))
BINARY(copysign, __simt_op_copysign(x, y))
BINARY(fmin, __simt_op_min(x, y))
BINARY(fmax, __simt_op_max(x, y))
BINARY(fdim, x <= y ? 0 : x - y)

float fmaf(float x, float y, float z) { return __simt_op_fma(x, y, z); }
float fma(float x, float y, float z) { return __simt_op_fma(x, y, z); }
double fma(double x, double y, double z) { return __simt_op_fma(x, y, z); }
template <typename X, typename Y, typename Z, NUMBERS(__is_class(X) || __is_class(Y) || __is_class(Z))>
double fma(X x, Y y, Z z) {
    return fma((double)x, (double)y, (double)z);
}
IN_STD(fma)

#define PREDICATE(name, value)                                                               \
    bool name(float x) { return value; }                                                     \
    bool name(double x) { return value; }                                                    \
    template <typename T, NUMBERS(__is_class(T))> bool name(T x) { return name((double)x); } \
    namespace std {                                                                          \
    using ::name;                                                                            \
    }

PREDICATE(isnan, x != x)
PREDICATE(isinf, __simt_op_abs(x) == INFINITY)
PREDICATE(isfinite, __simt_op_abs(x) < INFINITY)
PREDICATE(isnormal, fpclassify(x) == FP_NORMAL)
PREDICATE(signbit, __simt_sign_word(x) < 0)

int __simt_sign_word(float x) { return __simt_bitcast<int>(x); }
long __simt_sign_word(double x) { return __simt_bitcast<long>(x); }

int __simt_classify(double x, double least_normal) {
    if (!isfinite(x)) return isnan(x) ? FP_NAN : FP_INFINITE;
    if (x == 0) return FP_ZERO;
    return fabs(x) < least_normal ? FP_SUBNORMAL : FP_NORMAL;
}

int fpclassify(float x) { return __simt_classify(x, 0x1p-126); }
int fpclassify(double x) { return __simt_classify(x, 0x1p-1022); }
template <typename T, NUMBERS(__is_class(T))> int fpclassify(T x) { return fpclassify((double)x); }
int isnanf(float x) { return isnan(x); }
int isinff(float x) { return isinf(x); }
int finite(double x) { return isfinite(x); }
bool isunordered(double x, double y) { return isnan(x) || isnan(y); }
bool isgreater(double x, double y) { return x > y; }
bool isgreaterequal(double x, double y) { return x >= y; }
bool isless(double x, double y) { return x < y; }
bool islessequal(double x, double y) { return x <= y; }

float nanf(const char *) { return NAN; }
double nan(const char *) { return NAN; }
IN_STD(nan)

double __simt_power_of_two(int exponent) { return __simt_bitcast<double>((long)(exponent + 1023) << 52); }

double frexp(double x, int *exponent) {
    *exponent = 0;
    if (x == 0 || !isfinite(x)) return x;
    int lifted = fabs(x) < 0x1p-1022 ? 64 : 0;
    long bits = __simt_bitcast<long>(x * __simt_power_of_two(lifted));
    *exponent = (int)(bits >> 52 & 2047) - 1022 - lifted;
    return __simt_bitcast<double>((bits & ~(2047L << 52)) | 1022L << 52);
}

// Only the last multiplication can round.
double ldexp(double x, int exponent) {
    int own;
    double fraction = frexp(x, &own);
    int total = min(max(own + min(max(exponent, -4000), 4000), -2000), 2000);
    return fraction * __simt_power_of_two(total / 2) * __simt_power_of_two(total - total / 2);
}

double modf(double x, double *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? 0.0 : x - *whole, x);
}

int __simt_ilogb(double x) {
    if (isinf(x)) return INT_MAX;
    if (x == 0 || isnan(x)) return INT_MIN;
    int exponent;
    frexp(x, &exponent);
    return exponent - 1;
}

// The quotient's sign and its low three bits.
double remquo(double x, double y, int *quotient) {
    double reduced = fmod(fabs(x), 8 * fabs(y));
    int low = (int)round(reduced / fabs(y) - remainder(reduced, fabs(y)) / fabs(y));
    *quotient = signbit(x) != signbit(y) ? -low : low;
    return remainder(x, y);
}

double scalbn(double x, int exponent) { return ldexp(x, exponent); }
float frexpf(float x, int *exponent) { return (float)frexp((double)x, exponent); }
float ldexpf(float x, int exponent) { return (float)ldexp((double)x, exponent); }
float scalbnf(float x, int exponent) { return ldexpf(x, exponent); }
float remquof(float x, float y, int *quotient) { return (float)remquo((double)x, (double)y, quotient); }

float modff(float x, float *whole) {
    *whole = truncf(x);
    return copysignf(isinf(x) ? 0.0f : x - *whole, x);
}

float frexp(float x, int *exponent) { return frexpf(x, exponent); }
float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
float scalbn(float x, int exponent) { return ldexpf(x, exponent); }
float modf(float x, float *whole) { return modff(x, whole); }
template <typename T, NUMBERS(__is_class(T))> double frexp(T x, int *exponent) {
    return frexp((double)x, exponent);
}
template <typename T, NUMBERS(__is_class(T))> double ldexp(T x, int exponent) {
    return ldexp((double)x, exponent);
}

IN_STD(frexp)
IN_STD(ldexp)
IN_STD(scalbn)
IN_STD(modf)
IN_STD(remquo)

namespace std {
using ::fpclassify;
using ::isgreater;
using ::isgreaterequal;
using ::isless;
using ::islessequal;
using ::isunordered;
}

float __builtin_inff() { return INFINITY; }
float __builtin_huge_valf() { return INFINITY; }
double __builtin_inf() { return HUGE_VAL; }
double __builtin_huge_val() { return HUGE_VAL; }

__host__ int fegetround() { return __simt_rounding_mode() << 10; }

__host__ int fesetround(int mode) {
    if (mode & ~0xc00) return 1;
    __simt_set_rounding_mode(mode >> 10);
    return 0;
}
