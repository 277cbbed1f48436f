__global__ void lesson(float *out) {
  int t = threadIdx.x;
  float x = t * 0.37f, y = x * x + 1, z = x * 3 - 2;
  if (t % 4 == 0)
    x = y * z;
  else
    x = y + z;
  if (t < 40) {
    __syncthreads();
    out[t] = x;
  } else {
    __syncthreads();
    out[t] = -x;
  }
}

int main() {
  float *out;
  cudaMalloc(&out, 128 * sizeof(float));
  lesson<<<4, 128>>>(out);
  cudaDeviceSynchronize();
  cudaFree(out);
}
