// <cuComplex.h>. The operations come in the order that gives CUDA's last bits.
#define COMPLEX(C, T, f)                                                                 \
    typedef T##2 C;                                                                      \
    C make_##C(T real, T imaginary) { return {real, imaginary}; }                        \
    T cuCreal##f(C a) { return a.x; }                                                    \
    T cuCimag##f(C a) { return a.y; }                                                    \
    T cuCabs##f(C a) {                                                                   \
        T x = fabs(a.x), y = fabs(a.y), larger = x > y ? x : y, smaller = x > y ? y : x; \
        if (larger == 0 || isinf(x) || isinf(y)) return larger + smaller;                \
        T ratio = smaller / larger;                                                      \
        return larger * sqrt(1 + ratio * ratio);                                         \
    }                                                                                    \
    C cuConj##f(C a) { return {a.x, -a.y}; }                                             \
    C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                             \
    C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                             \
    C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }     \
    C cuCfma##f(C a, C b, C c) {                                                         \
        return {-(a.y * b.y) + (a.x * b.x + c.x), a.y * b.x + (a.x * b.y + c.y)};        \
    }                                                                                    \
    C cuCdiv##f(C a, C b) {                                                              \
        T scale = 1 / (fabs(b.x) + fabs(b.y)); /* against overflow in the squares */     \
        a = {a.x * scale, a.y * scale}, b = {b.x * scale, b.y * scale};                  \
        scale = 1 / (b.x * b.x + b.y * b.y);                                             \
        return {(a.x * b.x + a.y * b.y) * scale, (a.y * b.x - a.x * b.y) * scale};       \
    }

COMPLEX(cuFloatComplex, float, f)
COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {(float)a.x, (float)a.y}; }
