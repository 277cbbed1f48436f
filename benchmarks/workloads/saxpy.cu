// y = a * x + y over N elements, one thread each, REPEATS times.
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N (1 << 20)
#endif
#ifndef REPEATS
#define REPEATS 20
#endif

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
    size_t bytes = N * sizeof(float);
    float *x = (float *)malloc(bytes), *y = (float *)malloc(bytes);
    for (int i = 0; i < N; i++) {
        x[i] = i % 1024;
        y[i] = 1.0f;
    }

    float *d_x, *d_y;
    cudaMalloc(&d_x, bytes);
    cudaMalloc(&d_y, bytes);
    cudaMemcpy(d_x, x, bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(d_y, y, bytes, cudaMemcpyHostToDevice);
    for (int r = 0; r < REPEATS; r++) saxpy<<<(N + 255) / 256, 256>>>(N, 2.0f, d_x, d_y);
    cudaMemcpy(y, d_y, bytes, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int i = 0; i < N; i++)
        if (y[i] != 2.0f * REPEATS * x[i] + 1.0f) wrong++;
    cudaFree(d_x);
    cudaFree(d_y);
    free(x);
    free(y);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
