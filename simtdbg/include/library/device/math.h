// The mathematical functions that CUDA adds to C's.

// Mixed signedness compares as unsigned, and mixed precision as double.
#define EXTREMES(Result, A, B)                                           \
    Result min(A a, B b) { return __simt_op_min((Result)a, (Result)b); } \
    Result max(A a, B b) { return __simt_op_max((Result)a, (Result)b); }

#define EXTREMES_OF(Narrow, Wide)    \
    EXTREMES(Narrow, Narrow, Narrow) \
    EXTREMES(Wide, Wide, Wide)       \
    EXTREMES(Wide, Narrow, Wide)     \
    EXTREMES(Wide, Wide, Narrow)

EXTREMES_OF(int, unsigned)
EXTREMES_OF(long, unsigned long)
EXTREMES_OF(long long, unsigned long long)
EXTREMES_OF(float, double)

unsigned umin(unsigned a, unsigned b) { return min(a, b); }
unsigned umax(unsigned a, unsigned b) { return max(a, b); }
long long llmin(long long a, long long b) { return min(a, b); }
long long llmax(long long a, long long b) { return max(a, b); }
unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

// The single-precision forms of a function that is computed in double precision.
#define NARROWED(name)                                        \
    float name##f(float x) { return (float)name((double)x); } \
    float name(float x) { return name##f(x); }

double rsqrt(double x) { return 1.0 / __simt_op_sqrt(x); }
float rsqrtf(float x) { return 1.0f / __simt_op_sqrt(x); }
float rsqrt(float x) { return rsqrtf(x); }
double rcbrt(double x) { return 1.0 / cbrt(x); }
NARROWED(rcbrt)

// The argument is reduced exactly, so that whole and half turns give exact results.
double sinpi(double x) {
    double turn = remainder(x, 2.0), size = fabs(turn);
    if (size == 0 || size == 1) return copysign(0.0, x);
    return copysign(sin(M_PI * fmin(size, 1 - size)), turn);
}

double cospi(double x) {
    double size = fabs(remainder(x, 2.0));
    return size < 0.25 ? cos(M_PI * size) : sin(M_PI * (0.5 - size));
}

NARROWED(sinpi)
NARROWED(cospi)

#define BOTH_RATIOS(name, T, sine_of, cosine_of) \
    void name(T x, T *sine, T *cosine) {         \
        *sine = sine_of(x);                      \
        *cosine = cosine_of(x);                  \
    }

BOTH_RATIOS(sincos, double, sin, cos)
BOTH_RATIOS(sincos, float, sinf, cosf)
BOTH_RATIOS(sincosf, float, sinf, cosf)
BOTH_RATIOS(sincospi, double, sinpi, cospi)
BOTH_RATIOS(sincospi, float, sinpif, cospif)
BOTH_RATIOS(sincospif, float, sinpif, cospif)

double normcdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }

double erfcinv(double y) {
    if (y > 1) return -__simt_erfcinv_below_one(2 - y);
    return __simt_erfcinv_below_one(y);
}

// Newton's method on log(erfc), from a closed form that is good to three digits.
double __simt_erfcinv_below_one(double y) {
    if (y > 0.5) return __simt_erfinv_near_zero(1 - y);
    if (!(y > 0)) return y == 0 ? HUGE_VAL : NAN;
    double logarithm = log(y * (2 - y)), centre = 4.33 + logarithm / 2;
    double x = sqrt(sqrt(centre * centre - logarithm / 0.147) - centre);
    for (int step = 0; step < 4; step++) x += log(erfc(x) / y) * erfc(x) / (M_2_SQRTPI * exp(-x * x));
    return x;
}

double __simt_erfinv_near_zero(double y) {
    double x = y / M_2_SQRTPI;
    for (int step = 0; step < 5; step++) x -= (erf(x) - y) / (M_2_SQRTPI * exp(-x * x));
    return x;
}

double erfinv(double y) {
    return fabs(y) < 0.5 ? __simt_erfinv_near_zero(y) : copysign(erfcinv(1 - fabs(y)), y);
}
double normcdfinv(double p) { return -M_SQRT2 * erfcinv(2 * p); }

NARROWED(normcdf)
NARROWED(normcdfinv)
NARROWED(erfinv)
NARROWED(erfcinv)

#define NORMS(T, f)                                                                   \
    __device__ T rhypot##f(T a, T b) { return (T)(1 / hypot((double)a, (double)b)); } \
    __device__ T norm3d##f(T a, T b, T c) { return norm4d##f(a, b, c, 0); }           \
    __device__ T rnorm3d##f(T a, T b, T c) { return 1 / norm3d##f(a, b, c); }         \
    __device__ T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d##f(a, b, c, d); } \
    __device__ T norm4d##f(T a, T b, T c, T d) {                                      \
        return (T)hypot(hypot((double)a, (double)b), hypot((double)c, (double)d));    \
    }

NORMS(float, f)
NORMS(double, )

// The fast intrinsics give the accurate result, which is within their stated error.
#define FAST(name) \
    __device__ float __##name##f(float x) { return __simt_approximate(__simt_op_##name(x)); }

FAST(exp)
FAST(log)
FAST(log2)
FAST(log10)
FAST(sin)
FAST(cos)
FAST(tan)
FAST(tanh)

__device__ float __exp10f(float x) { return __simt_approximate(__simt_op_pow(10.0, (double)x)); }
BOTH_RATIOS(__sincosf, float, __sinf, __cosf)

// It goes through a logarithm.
__device__ float __powf(float x, float y) { return x < 0 ? NAN : __simt_approximate(__simt_op_pow(x, y)); }
__device__ float fdividef(float x, float y) { return x / y; }
__device__ float __fdividef(float x, float y) {
    return fabsf(y) > 0x1p126f ? x * copysignf(0.0f, y) : __simt_approximate(x / y);
}
__device__ float __frsqrt_rn(float x) { return (float)rsqrt((double)x); }
__device__ float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
