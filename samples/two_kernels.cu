// Two kernels in two streams, each too small to fill the GPU.
//
//   simtdbg samples/two_kernels.cu --device gf100      then press 4
//
// From Fermi on, blocks of `cube` take the room that `square` leaves, and the SMs view shows both kernels.
// With --device g80 the second kernel waits until the first has ended.
#include <cstdio>

__global__ void square(float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % 10, sum = 0;
  for (int k = 0; k < 500; k++) sum += x * x;
  y[i] = sum / 500;
}

__global__ void cube(float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % 10, sum = 0;
  for (int k = 0; k < 500; k++) sum += x * x * x;
  y[i] = sum / 500;
}

int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  const int blocks = 2 * device.multiProcessorCount, threads = 128;
  float *squares, *cubes, of_three[2];
  cudaMalloc(&squares, blocks * threads * sizeof(float));
  cudaMalloc(&cubes, blocks * threads * sizeof(float));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);

  square<<<blocks, threads, 0, first>>>(squares);
  cube<<<blocks, threads, 0, second>>>(cubes);

  cudaMemcpy(&of_three[0], squares + 3, sizeof(float), cudaMemcpyDeviceToHost);
  cudaMemcpy(&of_three[1], cubes + 3, sizeof(float), cudaMemcpyDeviceToHost);
  printf("3 squared is %g, 3 cubed is %g\n", of_three[0], of_three[1]);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
  cudaFree(squares);
  cudaFree(cubes);
  return of_three[0] == 9 && of_three[1] == 27 ? 0 : 1;
}
