// Half and bfloat16 operations on thousands of values, as a hash of the results' bits.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdio.h>

__device__ unsigned long long hash;

__device__ unsigned bits(half x) { return __hisnan(x) ? 1 : __half_as_ushort(x); }
__device__ unsigned bits(nv_bfloat16 x) { return __hisnan(x) ? 1 : __bfloat16_as_ushort(x); }
__device__ unsigned bits(half2 x) { return bits(x.x) << 16 | bits(x.y); }
__device__ unsigned bits(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ unsigned bits(int x) { return x; }

__device__ __noinline__ void report(const char *name, unsigned long long result) {
    result = (result + threadIdx.x) * 0x9e3779b97f4a7c15ULL;
    atomicAdd(&hash, (result ^ result >> 29) * (2 * threadIdx.x + 1));
    __syncthreads();
    if (threadIdx.x == 0) printf("%s %016llx\n", name, atomicExch(&hash, 0ULL));
    __syncthreads();
}

#define T(call) report(#call, bits(call));

__global__ void all() {
    unsigned first = threadIdx.x * 0x9e3779b9u, second = first * 0x85ebca6bu + 7, tie = threadIdx.x % 3 ? ~0u : ~0xfffu;
    float wide = __uint_as_float(threadIdx.x << 22 | (first >> 10 & tie)), near = __uint_as_float(first & tie & 0x8fffffff | 0x38000000);
    half a = __ushort_as_half(threadIdx.x << 6 | (threadIdx.x & 1) * (first >> 26)), b = __ushort_as_half(second >> 16), c = near;
    nv_bfloat16 p = wide, q = __ushort_as_bfloat16(second >> 16), r = near;
    half2 u = __halves2half2(a, b), v = __floats2half2_rn(near, 0.25f);

    T(__half2float(a)) T(__float2half(wide)) T(__float2half(near)) T(__float2half_rz(wide)) T(__float2half_ru(wide))
    T(__float2half_rd(near)) T(__double2half(near * 1.0000000001)) T(__int2half_rz((int)first >> 14)) T(__uint2half_rn(first >> 15))
    T(__half2int_rn(a)) T(__half2int_rd(a)) T((int)__half2short_rz(a)) T((int)__half2ushort_ru(a))
    T(a + b) T(a - c) T(a * c) T(__hfma(a, c, b)) T(__hmax(a, b)) T(__hmin_nan(a, b)) T(__hadd_sat(a, c)) T(-a) T(__habs(a))
    T(__hfma_relu(a, c, b)) T(a < b) T(a != b) T(__hne(a, b)) T(__hgeu(a, b)) T(__hisinf(a)) T(hfloor(a)) T(hrint(a)) T(hsqrt(a))
    T(__hdiv(a, c)) T(hexp(c)) T(hlog(a))
    T(u * v) T(__hfma2(u, v, u)) T(__hgt2(u, v)) T(__hblt2(u, v)) T(u != v) T(__lowhigh2highlow(u)) T(__shfl_xor_sync(~0u, u, 3))
    T(__bfloat162float(p)) T(__float2bfloat16_rz(wide)) T(__float2bfloat16_ru(wide)) T(p + q) T(p * r) T(__hfma(r, r, q))
    T(__hmax(p, q)) T(__bfloat162int_rz(p)) T(__int2bfloat16_rn(first))

    __shared__ half sums[2];
    if (threadIdx.x < 2) sums[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&sums[threadIdx.x % 3 == 0], half(1));
    __syncthreads();
    T(sums[threadIdx.x % 2])
}

int main() {
    all<<<1, 1024>>>();
    return cudaDeviceSynchronize();
}
