#include <cstdio>
#define PAD 0

__global__ void transpose(const float *in, float *out, int n) {
  __shared__ float tile[32][32 + PAD];
  int tx = threadIdx.x, ty = threadIdx.y;
  int x = blockIdx.x * 32, y = blockIdx.y * 32;
  tile[ty][tx] = in[(y + ty) * n + x + tx];
  __syncthreads();
  out[(x + ty) * n + y + tx] = tile[tx][ty];
}

int main() {
  const int n = 64;
  float *in, *out;
  cudaMallocManaged(&in, n * n * sizeof(float));
  cudaMallocManaged(&out, n * n * sizeof(float));
  for (int i = 0; i < n * n; i++) in[i] = i;
  transpose<<<dim3(2, 2), dim3(32, 32)>>>(in, out, n);
  cudaDeviceSynchronize();
  printf("out[1] = %g\n", out[1]);
  cudaFree(in);
  cudaFree(out);
}
