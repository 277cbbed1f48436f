// The same 67,584 elements in blocks of 33, 16, 48 and 64 threads.
//
//   simtdbg profile samples/partial_warps.cu --device gm204 --device mi250x
//
// A block is cut into whole warps, and a warp with one thread costs as much as a full one. Compare the
// launches' lane use: blocks of 33 fill half of their lanes. On mi250x, whose warps are 64 wide, only the
// last launch fills them all. In the debugger, press w to see the second warp of a block of 33.
#include <cstdio>

__global__ void polynomial(float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = 1.0f / (i + 2), sum = 0;
  for (int k = 0; k < 64; k++)
    sum = sum * x + 1;
  y[i] = sum;
}

int main() {
  const int n = 33 * 2048, sizes[] = {33, 16, 48, 64};
  float *y, first;
  cudaMalloc(&y, n * sizeof(float));
  for (int i = 0; i < 4; i++)
    polynomial<<<n / sizes[i], sizes[i]>>>(y);
  cudaMemcpy(&first, y, sizeof first, cudaMemcpyDeviceToHost);
  printf("1 + 1/2 + 1/4 + ... = %g\n", first);
  cudaFree(y);
  return first == 2 ? 0 : 1;
}
