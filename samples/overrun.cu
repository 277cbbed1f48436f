// The grid is rounded up to whole blocks, and the guard is off by one. A GPU usually says nothing.
//   simtdbg check samples/overrun.cu    finds the one thread in 83,456 that stores past the end
// To fix it, write i < n.
#include <cstdio>

__global__ void squares(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    out[i] = i % 1000 * (i % 1000);
}

int main() {
  const int n = 83250;
  int *d_out, last;
  cudaMalloc(&d_out, n * sizeof(int));
  squares<<<(n + 255) / 256, 256>>>(d_out, n);
  cudaMemcpy(&last, d_out + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("the last square is %d\n", last);
  cudaFree(d_out);
}
