// A barrier that cannot complete: warp 1 waits for a flag that warp 0 sets only after the barrier.
//   simtdbg check samples/barrier_hang.cu    says who waits for whom, where a GPU would just hang
// To fix it, drop the flag: write the scale, pass the barrier, then read the scale.
#include <cstdio>

__global__ void scale(int *out) {
  __shared__ int factor, ready;
  int t = threadIdx.x;
  if (t == 0) ready = 0;
  __syncthreads();
  if (t >= 32)
    while (atomicAdd(&ready, 0) == 0) {}
  __syncthreads();
  if (t == 0) {
    factor = 3;
    __threadfence_block();
    atomicExch(&ready, 1);
  }
  if (t >= 32) out[t - 32] = factor * t;
}

int main() {
  int *d_out;
  cudaMalloc(&d_out, 32 * sizeof(int));
  scale<<<1, 64>>>(d_out);
  cudaDeviceSynchronize();
  printf("done\n");
  cudaFree(d_out);
}
