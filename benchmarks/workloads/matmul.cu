// The product of two N x N matrices, in tiles of shared memory. N is a multiple of TILE.
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 384
#endif
#define TILE 16

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    float sum = 0.0f;
    for (int t = 0; t < n / TILE; t++) {
        tile_a[ty][tx] = a[row * n + t * TILE + tx];
        tile_b[ty][tx] = b[(t * TILE + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += tile_a[ty][k] * tile_b[k][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

int main() {
    size_t bytes = N * N * sizeof(float);
    float *a = (float *)malloc(bytes), *b = (float *)malloc(bytes), *c = (float *)malloc(bytes);
    for (int i = 0; i < N * N; i++) {
        a[i] = i % 7;
        b[i] = i % 5;
    }

    float *d_a, *d_b, *d_c;
    cudaMalloc(&d_a, bytes);
    cudaMalloc(&d_b, bytes);
    cudaMalloc(&d_c, bytes);
    cudaMemcpy(d_a, a, bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(d_b, b, bytes, cudaMemcpyHostToDevice);
    matmul<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(d_a, d_b, d_c, N);
    cudaMemcpy(c, d_c, bytes, cudaMemcpyDeviceToHost);

    // One element of each row. The sums are small integers, so they are exact.
    int wrong = 0;
    for (int row = 0; row < N; row++) {
        int col = row * 37 % N, expected = 0;
        for (int k = 0; k < N; k++) expected += (row * N + k) % 7 * ((k * N + col) % 5);
        if (c[row * N + col] != expected) wrong++;
    }
    cudaFree(d_a);
    cudaFree(d_b);
    cudaFree(d_c);
    free(a);
    free(b);
    free(c);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
