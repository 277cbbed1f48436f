#include <cstdio>

__global__ void reverse(int *data) {
  __shared__ int staged[64];
  int t = threadIdx.x;
  staged[t] = data[t];
  // a barrier belongs here
  data[t] = staged[63 - t];
}

int main() {
  int *data;
  cudaMallocManaged(&data, 64 * sizeof(int));
  for (int i = 0; i < 64; i++) data[i] = i * i;
  reverse<<<1, 64>>>(data);
  cudaDeviceSynchronize();
  printf("%s\n", data[0] == 63 * 63 ? "reversed" : "WRONG");
  cudaFree(data);
}
