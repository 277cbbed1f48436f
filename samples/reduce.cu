// Sums 2^20 integers. Each block adds up its slice with an interleaved tree.
#include <cstdio>
#include <cstdlib>

#define THREADS 256

__global__ void reduce(const int *in, int *out) {
  __shared__ int sdata[THREADS];
  unsigned tid = threadIdx.x;
  unsigned i = blockIdx.x * blockDim.x + tid;
  int v = in[i];
  sdata[tid] = v;
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    if (tid % (2 * s) == 0)
      sdata[tid] += sdata[tid + s];
    __syncthreads();
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
}

int main() {
  const int n = 1 << 20, blocks = n / THREADS;
  int *values = (int *)malloc(n * sizeof(int));
  int *partial = (int *)malloc(blocks * sizeof(int));
  long expected = 0;
  for (int i = 0; i < n; i++) {
    values[i] = rand() % 100;
    expected += values[i];
  }

  int *d_in, *d_out;
  cudaMalloc(&d_in, n * sizeof(int));
  cudaMalloc(&d_out, blocks * sizeof(int));
  cudaMemcpy(d_in, values, n * sizeof(int), cudaMemcpyHostToDevice);
  reduce<<<blocks, THREADS>>>(d_in, d_out);
  cudaMemcpy(partial, d_out, blocks * sizeof(int), cudaMemcpyDeviceToHost);

  long sum = 0;
  for (int b = 0; b < blocks; b++) sum += partial[b];
  printf("sum %ld, expected %ld: %s\n", sum, expected, sum == expected ? "correct" : "WRONG");

  cudaFree(d_in);
  cudaFree(d_out);
  free(values);
  free(partial);
  return sum == expected ? 0 : 1;
}
