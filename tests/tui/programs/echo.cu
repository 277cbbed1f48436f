#include <cstdio>
__global__ void fill(int n, int *out) {
  out[threadIdx.x] = n;
}
int main() {
  int n = 0, *out;
  if (scanf("%d", &n) != 1) return 3;
  cudaMalloc(&out, 32 * sizeof(int));
  fill<<<1, 32>>>(n, out);
  printf("read %d\n", n);
  cudaFree(out);
}
