// Conversions and arithmetic with a chosen rounding mode: to nearest, towards zero, up, or down.
//
// A directed result is the nearest one, moved a step if the exact value lies on the wanted side of it.
// `__simt_unfused` keeps a multiply and an add from being fused, which would change both.
// `error` has the sign of the exact value minus the nearest; NaN counts as no error.
#define DIRECTED(T, Bits)                                                                       \
    T __simt_ru(T nearest, double error) {                                                      \
        Bits bits = __simt_bitcast<Bits>(nearest);                                              \
        return __simt_bitcast<T>(bits + (error > 0) * (1 - 2 * (bits < 0)));                    \
    }                                                                                           \
    T __simt_rd(T nearest, double error) { return -__simt_ru(-nearest, -error); }               \
    T __simt_rz(T nearest, double error) {                                                      \
        Bits bits = __simt_bitcast<Bits>(nearest);                                              \
        return __simt_bitcast<T>(bits - ((bits < 0) & (error > 0) | (bits >= 0) & (error < 0))); \
    }

DIRECTED(float, int)
DIRECTED(double, long)

// The errors of double-precision operations. Scaling keeps a tiny one from vanishing.
double __simt_sum_error(double a, double b) {
    double sum = __simt_unfused(a + b);
    return __simt_unfused(fabs(a) >= fabs(b) ? b - (sum - a) : a - (sum - b));
}

double __simt_error_scale(double x) { return fabs(x) < 0x1p-900 ? 0x1p600 : 1.0; }

double __simt_product_error(double a, double b) {
    double product = __simt_unfused(a * b), scale = __simt_error_scale(product);
    return fma(a * scale, b * scale, -product * scale * scale);
}

double __simt_quotient_error(double a, double b) {
    double scale = __simt_error_scale(a);
    return fma(-(a / b) * scale, b, a * scale) * copysign(1.0, b);
}

double __simt_root_error(double a) {
    a *= __simt_error_scale(a);
    return fma(-sqrt(a), sqrt(a), a);
}

// The error of `nearest` as a value for a + b.
double __simt_narrowed_sum_error(float nearest, double a, double b) {
    double error = __simt_unfused(a + b - nearest);
    return error == 0 ? __simt_sum_error(a, b) : error;
}

// Split in halves, a 64-bit integer is exact in doubles.
template <typename Integer> double __simt_integer_error(Integer x, double nearest) {
    return __simt_unfused((double)(x >> 32) * 0x1p32 - nearest + (double)(unsigned)x);
}

#define ROUNDED(T, name, parameters, nearest, error)                                           \
    __device__ T name##_rn parameters { return __simt_unfused(nearest); }                        \
    __device__ T name##_rz parameters { return __simt_unfused(__simt_rz((T)(nearest), error)); } \
    __device__ T name##_ru parameters { return __simt_unfused(__simt_ru((T)(nearest), error)); } \
    __device__ T name##_rd parameters { return __simt_unfused(__simt_rd((T)(nearest), error)); }

// Rounding down mirrors rounding up, which also makes a sum that cancels -0.
#define SUMMED(T, name, parameters, nearest, error, mirrored)                                  \
    __device__ T name##_rn parameters { return __simt_unfused(nearest); }                        \
    __device__ T name##_rz parameters { return __simt_unfused(__simt_rz((T)(nearest), error)); } \
    __device__ T name##_ru parameters { return __simt_unfused(__simt_ru((T)(nearest), error)); } \
    __device__ T name##_rd parameters { return -name##_ru mirrored; }

SUMMED(float, __fadd, (float a, float b), a + b, __simt_narrowed_sum_error(a + b, a, b), (-a, -b))
SUMMED(float, __fsub, (float a, float b), a - b, __simt_narrowed_sum_error(a - b, a, -b), (-a, -b))
SUMMED(float, __fmaf, (float a, float b, float c), fmaf(a, b, c),
       __simt_narrowed_sum_error(fmaf(a, b, c), (double)a *b, c), (-a, b, -c))
ROUNDED(float, __fmul, (float a, float b), a *b, (double)a *b - a * b)
ROUNDED(float, __fdiv, (float a, float b), a / b, (double)a / b - a / b)
ROUNDED(float, __frcp, (float a), 1 / a, 1.0 / a - 1 / a)
ROUNDED(float, __fsqrt, (float a), sqrtf(a), sqrt((double)a) - sqrtf(a))

SUMMED(double, __dadd, (double a, double b), a + b, __simt_sum_error(a, b), (-a, -b))
SUMMED(double, __dsub, (double a, double b), a - b, __simt_sum_error(a, -b), (-a, -b))
ROUNDED(double, __dmul, (double a, double b), a *b, __simt_product_error(a, b))
ROUNDED(double, __ddiv, (double a, double b), a / b, __simt_quotient_error(a, b))
ROUNDED(double, __drcp, (double a), 1 / a, __simt_quotient_error(1, a))
ROUNDED(double, __dsqrt, (double a), sqrt(a), __simt_root_error(a))
__device__ double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

ROUNDED(float, __double2float, (double x), (float)x, x - (float)x)
ROUNDED(float, __int2float, (int x), (float)x, (double)x - (float)x)
ROUNDED(float, __uint2float, (unsigned x), (float)x, (double)x - (float)x)
ROUNDED(float, __ll2float, (long long x), (float)x, __simt_integer_error(x, (float)x))
ROUNDED(float, __ull2float, (unsigned long long x), (float)x, __simt_integer_error(x, (float)x))
ROUNDED(double, __ll2double, (long long x), (double)x, __simt_integer_error(x, (double)x))
ROUNDED(double, __ull2double, (unsigned long long x), (double)x, __simt_integer_error(x, (double)x))
__device__ double __int2double_rn(int x) { return x; }
__device__ double __uint2double_rn(unsigned x) { return x; }

#define TO_INTEGER(From, name, To)                                       \
    __device__ To __##From##2##name##_rn(From x) { return (To)rint(x); } \
    __device__ To __##From##2##name##_rz(From x) { return (To)x; }       \
    __device__ To __##From##2##name##_ru(From x) { return (To)ceil(x); } \
    __device__ To __##From##2##name##_rd(From x) { return (To)floor(x); }

#define TO_INTEGERS(From)            \
    TO_INTEGER(From, int, int)       \
    TO_INTEGER(From, uint, unsigned) \
    TO_INTEGER(From, ll, long long)  \
    TO_INTEGER(From, ull, unsigned long long)

TO_INTEGERS(float)
TO_INTEGERS(double)

__device__ int __float_as_int(float x) { return __simt_bitcast<int>(x); }
__device__ unsigned __float_as_uint(float x) { return __simt_bitcast<unsigned>(x); }
__device__ float __int_as_float(int x) { return __simt_bitcast<float>(x); }
__device__ float __uint_as_float(unsigned x) { return __simt_bitcast<float>(x); }
__device__ long long __double_as_longlong(double x) { return __simt_bitcast<long long>(x); }
__device__ double __longlong_as_double(long long x) { return __simt_bitcast<double>(x); }
__device__ int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__device__ int __double2loint(double x) { return (int)__double_as_longlong(x); }
__device__ double __hiloint2double(int high, int low) {
    return __simt_bitcast<double>(__simt_join(low, high));
}
