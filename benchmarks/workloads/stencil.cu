// REPEATS steps of a five-point stencil on an N x N grid whose edges wrap around.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 512
#endif
#ifndef REPEATS
#define REPEATS 40
#endif

__global__ void relax(const float *in, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    int left = x > 0 ? x - 1 : n - 1, right = x < n - 1 ? x + 1 : 0;
    int up = y > 0 ? y - 1 : n - 1, down = y < n - 1 ? y + 1 : 0;
    float around = in[y * n + left] + in[y * n + right] + in[up * n + x] + in[down * n + x];
    out[y * n + x] = 0.5f * in[y * n + x] + 0.125f * around;
}

int main() {
    size_t bytes = N * N * sizeof(float);
    float *grid = (float *)malloc(bytes);
    double before = 0;
    for (int i = 0; i < N * N; i++) {
        grid[i] = i % 2 + i / N % 2;
        before += grid[i];
    }

    float *d_in, *d_out;
    cudaMalloc(&d_in, bytes);
    cudaMalloc(&d_out, bytes);
    cudaMemcpy(d_in, grid, bytes, cudaMemcpyHostToDevice);
    for (int r = 0; r < REPEATS; r++) {
        relax<<<dim3((N + 15) / 16, (N + 15) / 16), dim3(16, 16)>>>(d_in, d_out, N);
        float *swap = d_in;
        d_in = d_out;
        d_out = swap;
    }
    cudaMemcpy(grid, d_in, bytes, cudaMemcpyDeviceToHost);

    // The stripes even out, and no heat is lost.
    int wrong = 0;
    for (int i = 0; i < N * N; i++)
        if (fabs(grid[i] - before / (N * N)) > 1e-3) wrong++;
    cudaFree(d_in);
    cudaFree(d_out);
    free(grid);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
