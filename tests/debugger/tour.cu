// The program of the transcript tests, which name its lines by number: add new ones at the end.
#include <cstdio>

#define THREADS 64
#define TWICE(x) (2 * (x))

enum Colour { RED, GREEN = 5, BLUE };
struct Body { float2 at; int ids[3]; Colour colour; unsigned flag : 3; };
__device__ int counter;

__device__ int square(int x) {
  int result = x * x;
  return result;
}

__global__ void sum(const int *in, int *out) {
  __shared__ int part[THREADS];
  int tid = threadIdx.x;
  int v = square(in[blockIdx.x * THREADS + tid]);
  part[tid] = v;
  __syncthreads();
  for (int s = 1; s < THREADS; s *= 2) {
    if (tid % (2 * s) == 0)
      part[tid] += part[tid + s];
    __syncthreads();
  }
  if (tid == 0)
    out[blockIdx.x] = part[0];
}

__global__ void sides(float *data) {
  int tid = threadIdx.y * 8 + threadIdx.x;
  Body body = {{1.5f, 0.25f * tid}, {tid, 2, 3}, GREEN, 5};
  float x;
  if (tid < 8)
    x = 1;
  else
    x = tid - 20;
  float y = 1 / x;
  float z = y + body.at.x;
  data[tid] = z;
  atomicAdd(&counter, 1);
}

int main() {
  int values[4 * THREADS], sums[4];
  for (int i = 0; i < 4 * THREADS; i++)
    values[i] = i;
  int *d_in, *d_out;
  float *d_data;
  cudaMalloc(&d_in, sizeof values);
  cudaMalloc(&d_out, sizeof sums);
  cudaMalloc(&d_data, 32 * sizeof(float));
  cudaMemcpy(d_in, values, sizeof values, cudaMemcpyHostToDevice);
  sum<<<4, THREADS>>>(d_in, d_out);
  cudaMemcpy(sums, d_out, sizeof sums, cudaMemcpyDeviceToHost);
  const char *label = "sums";
  printf("%s %d %d\n", label, sums[0], sums[3]);
  sides<<<1, dim3(8, 4)>>>(d_data);
  cudaFree(d_in);
  cudaFree(d_out);
  cudaFree(d_data);
  return 0;
}
