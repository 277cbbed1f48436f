// One chain of multiply-adds, each needing the one before, run by more and more warps on one SM.
//
//   simtdbg profile samples/latency_hiding.cu --device g80 --device gf100
//
// While a warp waits for a result, the scheduler issues from others, so extra warps are free at first.
// The time starts to grow where the waits are filled: past 6 warps on g80, and past 18 on gf100.
#include <cstdio>

__global__ void chain(float *out, float a, float b) {
  float x = threadIdx.x;
  for (int i = 0; i < 1024; i++)
    x = x * a + b;
  out[threadIdx.x] = x;
}

int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  float *out, last;
  cudaMalloc(&out, device.maxThreadsPerBlock * sizeof(float));
  const int warps[] = {1, 2, 4, 6, 8, 12, 16, 18, 24, 32};
  for (int i = 0; i < 10 && warps[i] * device.warpSize <= device.maxThreadsPerBlock; i++)
    chain<<<1, warps[i] * device.warpSize>>>(out, 0.5f, 1.0f);
  cudaMemcpy(&last, out, sizeof last, cudaMemcpyDeviceToHost);
  printf("x settles at %g\n", last);
  cudaFree(out);
  return last == 2 ? 0 : 1;
}
