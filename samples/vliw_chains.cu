// 640 multiply-adds per thread: as one chain, and as five chains that do not depend on each other.
//
//   simtdbg ir samples/vliw_chains.cu --device r600
//   simtdbg profile samples/vliw_chains.cu --device r600 --device g80
//
// R600 gives each thread five slots per cycle, and only that thread's own independent operations can fill
// them. One chain fills one slot in five. G80 has one lane per thread, and runs both at the same speed.
#include <cstdio>

__global__ void dependent(float *out, float a, float b) {
  float x = threadIdx.x;
  for (int i = 0; i < 128; i++) {
    x = x * a + b;
    x = x * a + b;
    x = x * a + b;
    x = x * a + b;
    x = x * a + b;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = 5 * x;
}

__global__ void independent(float *out, float a, float b) {
  float p = threadIdx.x, q = p + 1, r = p + 2, s = p + 3, t = p + 4;
  for (int i = 0; i < 128; i++) {
    p = p * a + b;
    q = q * a + b;
    r = r * a + b;
    s = s * a + b;
    t = t * a + b;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = p + q + r + s + t;
}

int main() {
  const int blocks = 64, threads = 256;
  float *out, results[2];
  cudaMalloc(&out, blocks * threads * sizeof(float));
  dependent<<<blocks, threads>>>(out, 0.5f, 1.0f);
  cudaMemcpy(&results[0], out, sizeof(float), cudaMemcpyDeviceToHost);
  independent<<<blocks, threads>>>(out, 0.5f, 1.0f);
  cudaMemcpy(&results[1], out, sizeof(float), cudaMemcpyDeviceToHost);
  printf("dependent %g, independent %g\n", results[0], results[1]);
  cudaFree(out);
  return results[0] == 10 && results[1] == 10 ? 0 : 1;
}
