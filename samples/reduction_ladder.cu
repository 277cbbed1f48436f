// Seven ways to sum 2^22 integers, after Mark Harris, "Optimizing Parallel Reduction in CUDA".
//
//   simtdbg profile samples/reduction_ladder.cu --device g80
//
// Each kernel removes what held back the one before: divergence and `%` (1), bank conflicts (2), idle
// threads (3), barriers in the last warp (4), loop overhead (5), and too little work per thread (6).
// Kernels 5 to 7 count on lock-step warps: `simtdbg check` passes them on g80 and finds a race on h100.
#include <cstdio>
#include <cstdlib>

#ifndef N
#define N (1 << 22)
#endif
#define THREADS 128

__global__ void reduce1(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x;
  sdata[tid] = in[blockIdx.x * blockDim.x + tid];
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    if (tid % (2 * s) == 0)
      sdata[tid] += sdata[tid + s];
    __syncthreads();
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

__global__ void reduce2(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x;
  sdata[tid] = in[blockIdx.x * blockDim.x + tid];
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    unsigned index = 2 * s * tid;
    if (index < blockDim.x)
      sdata[index] += sdata[index + s];
    __syncthreads();
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

__global__ void reduce3(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x;
  sdata[tid] = in[blockIdx.x * blockDim.x + tid];
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
    if (tid < s)
      sdata[tid] += sdata[tid + s];
    __syncthreads();
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

__global__ void reduce4(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x, i = blockIdx.x * (2 * blockDim.x) + tid;
  sdata[tid] = in[i] + in[i + blockDim.x];
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
    if (tid < s)
      sdata[tid] += sdata[tid + s];
    __syncthreads();
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

__device__ void last_warp(volatile int *sdata, unsigned tid) {
  for (unsigned s = 32; s > 0; s >>= 1)
    sdata[tid] += sdata[tid + s];
}

__global__ void reduce5(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x, i = blockIdx.x * (2 * blockDim.x) + tid;
  sdata[tid] = in[i] + in[i + blockDim.x];
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 32; s >>= 1) {
    if (tid < s)
      sdata[tid] += sdata[tid + s];
    __syncthreads();
  }
  if (tid < 32) last_warp(sdata, tid);
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

__global__ void reduce6(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x, i = blockIdx.x * (2 * THREADS) + tid;
  sdata[tid] = in[i] + in[i + THREADS];
  __syncthreads();
  if (tid < 64) sdata[tid] += sdata[tid + 64];
  __syncthreads();
  if (tid < 32) last_warp(sdata, tid);
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

__global__ void reduce7(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x;
  int sum = 0;
  for (unsigned i = blockIdx.x * (2 * THREADS) + tid; i < N; i += 2 * THREADS * gridDim.x)
    sum += in[i] + in[i + THREADS];
  sdata[tid] = sum;
  __syncthreads();
  if (tid < 64) sdata[tid] += sdata[tid + 64];
  __syncthreads();
  if (tid < 32) last_warp(sdata, tid);
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

int main() {
  void (*kernels[])(const int *, int *) = {reduce1, reduce2, reduce3, reduce4, reduce5, reduce6, reduce7};
  const int most = N / THREADS;
  const int blocks[] = {most, most, most, most / 2, most / 2, most / 2, 64};
  int *values = (int *)malloc(N * sizeof(int)), *partial = (int *)malloc(most * sizeof(int));
  int expected = 0, wrong = 0;
  for (int i = 0; i < N; i++) expected += values[i] = i % 7;

  int *d_in, *d_out;
  cudaMalloc(&d_in, N * sizeof(int));
  cudaMalloc(&d_out, most * sizeof(int));
  cudaMemcpy(d_in, values, N * sizeof(int), cudaMemcpyHostToDevice);
  for (int k = 0; k < 7; k++) {
    kernels[k]<<<blocks[k], THREADS>>>(d_in, d_out);
    cudaMemcpy(partial, d_out, blocks[k] * sizeof(int), cudaMemcpyDeviceToHost);
    int sum = 0;
    for (int b = 0; b < blocks[k]; b++) sum += partial[b];
    printf("reduce%d: %s\n", k + 1, sum == expected ? "correct" : "WRONG");
    wrong += sum != expected;
  }
  cudaFree(d_in);
  cudaFree(d_out);
  free(values);
  free(partial);
  return wrong;
}
