__global__ void spread(int *out) {
  out[threadIdx.x * STRIDE] = 1;
}

int main() {
  int *d_out;
  cudaMalloc(&d_out, 64 * 8 * sizeof(int));
  spread<<<1, 64>>>(d_out);
  cudaFree(d_out);
}
