__global__ void spin(unsigned long *count) { for (;;) ++*count; }
int main() {
  unsigned long *count;
  cudaMallocManaged(&count, 8);
  *count = 0;
  spin<<<1, 1>>>(count);
  cudaDeviceSynchronize();
}
