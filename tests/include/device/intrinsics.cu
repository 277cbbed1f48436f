// Each intrinsic on every combination of some awkward values, as a hash of the results' bits.
#include <stdio.h>

#define COUNT 16
__device__ unsigned words[COUNT] = {0, 1, 2, 31, 32, 33, 0x7f, 0x80, 0x7fff8000, 0x01000001, 0x7fffffff,
                                    0x80000000, 0xffffffff, 0xfffffe81, 0x12345678, 0x9abcdef0};
__device__ float singles[COUNT] = {0.0f, -0.0f, 1.0f, -1.0f, 0.1f, -2.5f, 3.5f, 3.0f, 1e-45f, -1e-38f, 3e38f,
                                   -3.4e38f, 16777216.0f, 4294967296.0f, INFINITY, NAN};
__device__ double doubles[COUNT] = {0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 3.5, 3.0, 5e-324, -2e-308, 1.7e308,
                                    -1e300, 1e-40, 9223372036854775808.0, INFINITY, NAN};
__device__ unsigned long long hash;

__device__ unsigned long long bits(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ unsigned long long bits(double x) { return x != x ? 1 : __double_as_longlong(x); }
template <typename T> __device__ unsigned long long bits(T x) { return x; }

__device__ __noinline__ void report(const char *name, unsigned long long result) {
    result = (result + threadIdx.x) * 0x9e3779b97f4a7c15ULL;
    atomicAdd(&hash, (result ^ result >> 29) * (2 * threadIdx.x + 1));
    __syncthreads();
    if (threadIdx.x == 0) printf("%s %016llx\n", name, atomicExch(&hash, 0ULL));
    __syncthreads();
}

#define T(call) report(#call, bits(call));
#define MODES(name, ...) T(name##_rn(__VA_ARGS__)) T(name##_rz(__VA_ARGS__)) T(name##_ru(__VA_ARGS__)) T(name##_rd(__VA_ARGS__))
#define PACKED(name) T(name##2(a, b)) T(name##4(a, b))

__global__ void all() {
    int i = threadIdx.x / COUNT, j = threadIdx.x % COUNT, k = (i * 5 + j * 3) % COUNT;
    unsigned a = words[i], b = words[j], c = words[k];
    unsigned long long wide = (unsigned long long)a << 32 | b, other = (unsigned long long)c << 32 | a;
    float x = singles[i], y = singles[j], z = singles[k];
    double u = doubles[i], v = doubles[j];

    T(__popc(a)) T(__popcll(wide)) T(__clz(a)) T(__clzll(wide)) T(__ffs(a)) T(__ffsll(wide)) T(__brev(a)) T(__brevll(wide))
    T(__mulhi(a, b)) T(__umulhi(a, b)) T(__mul64hi(wide, other)) T(__umul64hi(wide, other)) T(__mul24(a, b)) T(__umul24(a, b))
    T(__hadd((int)a, (int)b)) T(__rhadd(a, b)) T(__uhadd(a, b)) T(__urhadd(a, b)) T(__sad(a, b, c)) T(__usad(a, b, c))
    T(__funnelshift_l(a, b, c)) T(__funnelshift_lc(a, b, c)) T(__funnelshift_r(a, b, c)) T(__funnelshift_rc(a, b, c))
    T(__byte_perm(a, b, c)) T(__fns(a, b & 31, k - 8))
    T(__dp4a(a, b, c)) T(__dp4a((int)a, (int)b, (int)c)) T(__dp2a_lo(a, b, c)) T(__dp2a_hi((int)a, (int)b, (int)c))
    T(min((int)a, b)) T(max(a, (int)b)) T(abs((int)a))
    PACKED(__vadd) PACKED(__vsub) PACKED(__vaddss) PACKED(__vaddus) PACKED(__vsubss) PACKED(__vsubus) PACKED(__vavgs)
    PACKED(__vavgu) PACKED(__vhaddu) PACKED(__vabsdiffs) PACKED(__vabsdiffu) PACKED(__vsads) PACKED(__vsadu)
    PACKED(__vmins) PACKED(__vmaxu) PACKED(__vcmplts) PACKED(__vsetgeu) PACKED(__vcmpeq)
    T(__vabs2(a)) T(__vabsss4(a)) T(__vneg4(a)) T(__vnegss2(a))

    MODES(__fadd, x, y) MODES(__fsub, x, y) MODES(__fmul, x, y) MODES(__fdiv, x, y) MODES(__fmaf, x, y, z)
    MODES(__frcp, x) MODES(__fsqrt, x)
    MODES(__dadd, u, v) MODES(__dsub, u, v) MODES(__dmul, u, v) MODES(__ddiv, u, v) MODES(__drcp, u) MODES(__dsqrt, u)
    MODES(__double2float, u) MODES(__int2float, a) MODES(__uint2float, a) MODES(__ll2float, wide) MODES(__ull2float, wide)
    MODES(__ll2double, wide) MODES(__ull2double, wide)
    MODES(__float2int, x) MODES(__float2uint, x) MODES(__float2ll, x) MODES(__float2ull, x)
    MODES(__double2int, u) MODES(__double2uint, u) MODES(__double2ll, u) MODES(__double2ull, u)
    T(__saturatef(x)) T(__frsqrt_rn(x)) T(__double2hiint(u == u ? u : 0)) T(__hiloint2double(a, b))
    T(fminf(x, y)) T(fmax(u, v)) T(fdimf(x, y)) T(fmodf(x, y)) T(remainder(u, v)) T(nextafterf(x, y)) T(roundf(x)) T(rint(u))
    T(ldexp(u, (k - 8) * 150)) T(ldexpf(x, (k - 8) * 20)) T(ilogbf(x)) T(logb(u)) T(llrintf(x)) T(llround(u))
    T(isnan(x)) T(isinf(u)) T(isfinite(x))

    unsigned mask = __ballot_sync(0xffffffff, c & 1);
    T(mask) T(__any_sync(0xffffffff, a == 1)) T(__all_sync(0xffffffff, a < 33))
    T(__shfl_sync(0xffffffff, b, c, 8)) T(__shfl_sync(0xffffffff, wide, -3)) T(__shfl_up_sync(0xffffffff, v, 3, 16))
    T(__shfl_down_sync(0xffffffff, y, 5, 8)) T(__shfl_down_sync(0xffffffff, b, 33)) T(__shfl_xor_sync(0xffffffff, b, 9, 8))
    T(__match_any_sync(0xffffffff, c & 3)) T(__match_all_sync(0xffffffff, i / 2, &k))
    T(__reduce_add_sync(0xffffffff, c)) T(c & 1 ? __reduce_min_sync(mask, (int)b) : 0) T(c & 1 ? __reduce_xor_sync(mask, b) : 0)
    T(__syncthreads_count(c & 1)) T(__syncthreads_and(a < 9)) T(__syncthreads_or(a == 2))
}

int main() {
    all<<<1, COUNT * COUNT>>>();
    return cudaDeviceSynchronize();
}
