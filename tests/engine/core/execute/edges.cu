// Division by zero, conversions, shifts, NaN, absent lanes, mismatched barriers and a lock among lanes.
#include <stdio.h>
#include <math.h>
__global__ void divide(int a, int zero, long long la, int minus) {
  printf("%d %d %u %u\n", a / zero, a % zero, (unsigned)a / (unsigned)zero, (unsigned)a % (unsigned)zero);
  printf("%d %d\n", -a / zero, -a % zero);
  printf("%lld %lld %llu %llu\n", la / zero, la % zero, (unsigned long long)la / zero, (unsigned long long)la % zero);
  int least = (int)0x80000000 + zero; printf("%d %d\n", least / minus, least % minus);
}
__global__ void convert(float f, double d, int count) {
  printf("%d %u %lld %llu %d %d %d %d | ", (int)f, (unsigned)f, (long long)f, (unsigned long long)f, (signed char)f, (unsigned char)f, (short)f, (unsigned short)f);
  printf("%d %u %lld %llu | ", (int)d, (unsigned)d, (long long)d, (unsigned long long)d);
  printf("%d %d %u %lld %lld\n", 5 << count, -5 >> count, 5u >> count, 5ll << count, -5ll >> count);
}
__global__ void zeros(float p, float n, float nan) {
  printf("%g %g %g %g %g %x %x\n", fminf(p, n), fminf(n, p), fmaxf(p, n), fmaxf(n, p), fminf(nan, 1.0f), __float_as_int(p / p), __float_as_int(nan + 1.0f));
  printf("%f %f %llx\n", p / p, (double)p / (double)p, __double_as_longlong((double)p / (double)p));
}
__global__ void partial(int *out) { int v = threadIdx.x + 100; out[threadIdx.x] = __shfl_down_sync(~0u, v, 4); }
__global__ void exited(int *out) { int v = threadIdx.x + 100; if (threadIdx.x >= 8) return; out[threadIdx.x] = __shfl_down_sync(~0u, v, 4); }
__global__ void barriers(int *out) { if (threadIdx.x < 32) { out[0] = 1; __syncthreads(); } else { __syncthreads(); out[1] = out[0] + 1; } }
__global__ void lock(int *l, int *n) { while (atomicCAS(l, 0, 1)) {} __threadfence(); *(volatile int *)n += 1; __threadfence(); atomicExch(l, 0); }
__global__ void wide(int *out) { int v = threadIdx.x; out[v] = __shfl_up_sync(~0u, v, 33) * 10000 + __shfl_xor_sync(~0u, v, 12, 8) * 100 + __shfl_sync(~0u, v, -1, 16); }
void show(int *d, int n) { int h[32]; cudaMemcpy(h, d, n * 4, cudaMemcpyDeviceToHost); for (int i = 0; i < n; i++) printf("%d ", h[i]); printf("\n"); }
int main() {
  int *d; cudaMalloc(&d, 256);
  divide<<<1,1>>>(7, 0, 7, -1); cudaDeviceSynchronize();
  double values[] = {NAN, 1e20, -1e20, -1.5, 300.7, 3e9, -200.5, 70000.0}; int counts[] = {0, 31, 32, 33, 63, 64, 65, -1};
  for (int i = 0; i < 8; i++) { convert<<<1,1>>>(values[i], values[i], counts[i]); cudaDeviceSynchronize(); }
  zeros<<<1,1>>>(0.0f, -0.0f, NAN); cudaDeviceSynchronize();
  partial<<<1,8>>>(d); show(d, 8);
  exited<<<1,32>>>(d); show(d, 8);
  barriers<<<1,64>>>(d); show(d, 2);
  cudaMemset(d, 0, 8); lock<<<2,64>>>(d, d + 1); show(d, 2);
  wide<<<1,32>>>(d); show(d, 32);
  cudaFree(d);
}
