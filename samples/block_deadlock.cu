// A home-made barrier across the grid. It works only while every block is resident at once.
//   simtdbg check samples/block_deadlock.cu                   an H100 has room for all 100 blocks
//   simtdbg check samples/block_deadlock.cu --device gm204    a GTX 980 has not, and hangs
// To fix it, end the kernel at the barrier, and launch a second one.
#include <cstdio>

#define BLOCKS 100

__global__ void rotate(int *values, int *rotated, int *arrived) {
  if (threadIdx.x == 0) {
    values[blockIdx.x] = blockIdx.x * blockIdx.x;
    __threadfence();
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < BLOCKS) {}
    rotated[blockIdx.x] = values[(blockIdx.x + 1) % BLOCKS];
  }
  __syncthreads();
}

int main() {
  int *d_values, *d_rotated, *d_arrived, first;
  cudaMalloc(&d_values, BLOCKS * sizeof(int));
  cudaMalloc(&d_rotated, BLOCKS * sizeof(int));
  cudaMalloc(&d_arrived, sizeof(int));
  cudaMemset(d_arrived, 0, sizeof(int));
  rotate<<<BLOCKS, 512>>>(d_values, d_rotated, d_arrived);
  cudaMemcpy(&first, d_rotated, sizeof first, cudaMemcpyDeviceToHost);
  printf("block 0 got %d\n", first);
  cudaFree(d_values);
  cudaFree(d_rotated);
  cudaFree(d_arrived);
}
