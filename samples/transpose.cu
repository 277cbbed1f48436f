// A copy and three transposes, after Mark Harris, "An Efficient Matrix Transpose in CUDA C/C++".
//
//   simtdbg profile samples/transpose.cu --device gf100 --device gk110 --device h100
//
// `naive` writes a column, so each lane's store is a transaction of its own. `tiled` turns the tile in
// shared memory instead, where a column lies in one bank. `padded` adds a column, which spreads it over all.
// In the debugger, `break uncoalesced` and `break conflict` stop on the two accesses.
#include <cstdio>
#include <cstdlib>

#ifndef N
#define N 1024
#endif
#define TILE 32
#define ROWS 8

__global__ void copy(const float *in, float *out) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    out[(y + j) * N + x] = in[(y + j) * N + x];
}

__global__ void naive(const float *in, float *out) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    out[x * N + y + j] = in[(y + j) * N + x];
}

__global__ void tiled(const float *in, float *out) {
  __shared__ float tile[TILE][TILE];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * N + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    out[(y + j) * N + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void padded(const float *in, float *out) {
  __shared__ float tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * N + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += ROWS)
    out[(y + j) * N + x] = tile[threadIdx.x][threadIdx.y + j];
}

int main() {
  void (*kernels[])(const float *, float *) = {copy, naive, tiled, padded};
  const char *names[] = {"copy", "naive", "tiled", "padded"};
  const size_t bytes = N * N * sizeof(float);
  float *host = (float *)malloc(bytes), *d_in, *d_out;
  for (int i = 0; i < N * N; i++) host[i] = i;
  cudaMalloc(&d_in, bytes);
  cudaMalloc(&d_out, bytes);
  cudaMemcpy(d_in, host, bytes, cudaMemcpyHostToDevice);

  int failed = 0;
  for (int k = 0; k < 4; k++) {
    cudaMemset(d_out, 0, bytes);
    kernels[k]<<<dim3(N / TILE, N / TILE), dim3(TILE, ROWS)>>>(d_in, d_out);
    cudaMemcpy(host, d_out, bytes, cudaMemcpyDeviceToHost);
    int wrong = 0;
    for (int i = 0; i < N * N; i++) wrong += host[i] != (k == 0 ? i : i % N * N + i / N);
    printf("%s: %s\n", names[k], wrong ? "WRONG" : "correct");
    failed += wrong != 0;
  }
  cudaFree(d_in);
  cudaFree(d_out);
  free(host);
  return failed;
}
