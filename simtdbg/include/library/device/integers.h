// Integer intrinsics, and the built-ins of gcc that match them.
typedef unsigned long long __simt_u64;

int __builtin_popcount(unsigned x) { return __simt_op_popc(x); }
int __builtin_popcountl(unsigned long x) { return __simt_op_popc(x); }
int __builtin_popcountll(__simt_u64 x) { return __simt_op_popc(x); }
int __builtin_clz(unsigned x) { return __simt_op_clz(x); }
int __builtin_clzl(unsigned long x) { return __simt_op_clz(x); }
int __builtin_clzll(__simt_u64 x) { return __simt_op_clz(x); }
int __builtin_ctz(unsigned x) { return __simt_op_popc(~x & (x - 1)); }
int __builtin_ctzl(unsigned long x) { return __simt_op_popc(~x & (x - 1)); }
int __builtin_ctzll(__simt_u64 x) { return __simt_op_popc(~x & (x - 1)); }
int __builtin_ffs(int x) { return 32 - __simt_op_clz((unsigned)(x & -x)); }
int __builtin_ffsll(long long x) { return 64 - __simt_op_clz((__simt_u64)(x & -x)); }
unsigned __builtin_bswap32(unsigned x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }

void __builtin_prefetch(const void *, int = 0, int = 0) {}

__simt_u64 __builtin_bswap64(__simt_u64 x) {
    return (__simt_u64)__builtin_bswap32((unsigned)x) << 32 | __builtin_bswap32((unsigned)(x >> 32));
}

__device__ int __popc(unsigned x) { return __simt_op_popc(x); }
__device__ int __popcll(__simt_u64 x) { return __simt_op_popc(x); }
__device__ int __clz(int x) { return __simt_op_clz((unsigned)x); }
__device__ int __clzll(long long x) { return __simt_op_clz((__simt_u64)x); }
__device__ int __ffs(int x) { return __builtin_ffs(x); }
__device__ int __ffsll(long long x) { return __builtin_ffsll(x); }

__device__ unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

__device__ __simt_u64 __brevll(__simt_u64 x) {
    return (__simt_u64)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32));
}

// The position of the `offset`-th set bit, counted up or down from `base`.
__device__ unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : UINT_MAX;
    int wanted = abs(offset);
    for (unsigned bit = base; bit < 32; bit += offset > 0 ? 1 : -1)
        if ((mask >> bit & 1) && --wanted == 0) return bit;
    return UINT_MAX;
}

__device__ int __mulhi(int a, int b) { return __simt_op_mulhi(a, b); }
__device__ unsigned __umulhi(unsigned a, unsigned b) { return __simt_op_mulhi(a, b); }
__device__ long long __mul64hi(long long a, long long b) { return __simt_op_mulhi(a, b); }
__device__ __simt_u64 __umul64hi(__simt_u64 a, __simt_u64 b) { return __simt_op_mulhi(a, b); }
__device__ int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
__device__ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

__device__ int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__device__ int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__device__ unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__device__ unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
__device__ unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
__device__ unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

__device__ __simt_u64 __simt_join(unsigned low, unsigned high) { return (__simt_u64)high << 32 | low; }

__device__ unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count) {
    return (unsigned)(__simt_join(low, high) << min(count, 32u) >> 32);
}

__device__ unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count) {
    return (unsigned)(__simt_join(low, high) >> min(count, 32u));
}

__device__ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) {
    return __funnelshift_lc(low, high, count & 31);
}

__device__ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) {
    return __funnelshift_rc(low, high, count & 31);
}

#define PICKED_BYTE(i) ((unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i)

__device__ unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    __simt_u64 bytes = __simt_join(low, high);
    return PICKED_BYTE(0) | PICKED_BYTE(1) | PICKED_BYTE(2) | PICKED_BYTE(3);
}

#define DOT_PRODUCTS(T, Byte, Half, Bytes, Halves)                                                           \
    __device__ T __dp4a(T a, T b, T sum) {                                                                   \
        return sum + (Byte)a * (Byte)b + (Byte)(a >> 8) * (Byte)(b >> 8) +                                   \
               (Byte)(a >> 16) * (Byte)(b >> 16) + (a >> 24) * (b >> 24);                                    \
    }                                                                                                        \
    __device__ T __dp2a_lo(T a, T b, T sum) { return sum + (Half)a * (Byte)b + (a >> 16) * (Byte)(b >> 8); } \
    __device__ T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }                           \
    __device__ T __dp4a(Bytes a, Bytes b, T sum) {                                                           \
        return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                                          \
    }                                                                                                        \
    __device__ T __dp2a_lo(Halves a, Bytes b, T sum) { return sum + a.x * b.x + a.y * b.y; }                 \
    __device__ T __dp2a_hi(Halves a, Bytes b, T sum) { return sum + a.x * b.z + a.y * b.w; }

DOT_PRODUCTS(int, signed char, short, char4, short2)
DOT_PRODUCTS(unsigned, unsigned char, unsigned short, uchar4, ushort2)
