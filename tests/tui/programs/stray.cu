// Of a million threads, only number 777,777 has a bad target.
__global__ void scatter(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int target = i == 777777 ? i + n : i;
  out[target] = i;
}

int main() {
  const int n = 1 << 20;
  int *d_out;
  cudaMalloc(&d_out, n * sizeof(int));
  scatter<<<n / 256, 256>>>(d_out, n);
  cudaDeviceSynchronize();
  cudaFree(d_out);
}
