// <cuComplex.h>.
#define COMPLEX(C, T, f)                                                                   \
    typedef T##2 C;                                                                        \
    C make_##C(T real, T imaginary) { return {real, imaginary}; }                          \
    T cuCreal##f(C a) { return a.x; }                                                      \
    T cuCimag##f(C a) { return a.y; }                                                      \
    T cuCabs##f(C a) { return hypot(a.x, a.y); }                                           \
    C cuConj##f(C a) { return {a.x, -a.y}; }                                               \
    C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                               \
    C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                               \
    C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }       \
    C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                   \
    C cuCdiv##f(C a, C b) {                                                                \
        T size = fmax(fabs(b.x), fabs(b.y)); /* dividing by it first avoids an overflow */ \
        C unit = {b.x / size, -b.y / size}, product = cuCmul##f(a, unit);                  \
        T divisor = b.x * unit.x - b.y * unit.y;                                           \
        return {product.x / divisor, product.y / divisor};                                 \
    }

COMPLEX(cuFloatComplex, float, f)
COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {(float)a.x, (float)a.y}; }
