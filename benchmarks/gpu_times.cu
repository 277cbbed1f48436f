// Times the samples' kernels, and a few more, on a real GPU, to set beside the model's estimates.
//
//   nvcc -arch=native benchmarks/gpu_times.cu -o gpu_times && ./gpu_times
//   simtdbg profile benchmarks/gpu_times.cu -DREPEATS=1
//
// Each figure is the best of several runs, between two events, less the time of an empty kernel.
#include <cstdio>
#include <cstdlib>

#include "tiled_product.cuh"

#ifndef REPEATS
#define REPEATS 20
#endif

#define N (1 << 24)
namespace ladder {
#include "../samples/reduction_ladder.cu"
}
#undef N
#define N 4096
namespace transposes {
#include "../samples/transpose.cu"
}
namespace chains {
#include "../samples/vliw_chains.cu"
}

__global__ void empty() {}

__global__ void product(const float *a, const float *b, float *c, int n) {
  int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void count_all(float *total) { atomicAdd(total, 1.0f); }

template <class Launch> float best_of(Launch launch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float best = 1e9f, ms;
  for (int i = 0; i < REPEATS; i++) {
    cudaEventRecord(start);
    launch();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    best = fminf(best, ms);
  }
  return best * 1000;
}

#define TIME(kernel, grid, block, ...) \
  printf("%-24s %8.1f us\n", #kernel, best_of([&] { kernel<<<grid, block>>>(__VA_ARGS__); }) - overhead)

int main() {
  const int n = N * N, blocks = n / THREADS;
  float *in, *out;
  cudaMalloc(&in, n * sizeof(float));
  cudaMalloc(&out, n * sizeof(float));
  cudaMemset(in, 0, n * sizeof(float));
  const float overhead = best_of([] { empty<<<1, 1>>>(); });
  TIME(empty, blocks, THREADS);
  const float four_per_sm = best_of([&] { empty<<<blocks, 32, 48 * 1024>>>(); }) - overhead;
  printf("%-24s %8.1f us\n", "empty, 4 blocks per SM", four_per_sm);
  TIME(ladder::reduce1, blocks, THREADS, (int *)in, (int *)out);
  TIME(ladder::reduce2, blocks, THREADS, (int *)in, (int *)out);
  TIME(ladder::reduce3, blocks, THREADS, (int *)in, (int *)out);
  TIME(ladder::reduce4, blocks / 2, THREADS, (int *)in, (int *)out);
  TIME(ladder::reduce5, blocks / 2, THREADS, (int *)in, (int *)out);
  TIME(ladder::reduce6, blocks / 2, THREADS, (int *)in, (int *)out);
  TIME(ladder::reduce7, 2048, THREADS, (int *)in, (int *)out);
  const dim3 tiles(N / TILE, N / TILE), tile(TILE, ROWS);
  TIME(transposes::copy, tiles, tile, in, out);
  TIME(transposes::naive, tiles, tile, in, out);
  TIME(transposes::tiled, tiles, tile, in, out);
  TIME(transposes::padded, tiles, tile, in, out);
  TIME(chains::dependent, 8192, 256, out, 0.5f, 1.0f);
  TIME(chains::independent, 8192, 256, out, 0.5f, 1.0f);
  TIME(product, dim3(32, 32), dim3(16, 16), in, in + n / 2, out, 512);
  TIME(tiled_product, dim3(32, 32), dim3(16, 16), in, in + n / 2, out, 512);
  TIME(count_all, 1024, 256, out);
  return cudaDeviceSynchronize();
}
