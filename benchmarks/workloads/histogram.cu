// A histogram of N bytes with atomics, first in shared memory and then in global, REPEATS times.
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N (1 << 20)
#endif
#ifndef REPEATS
#define REPEATS 20
#endif
#define BINS 256

__global__ void histogram(const unsigned char *data, unsigned *bins, int n) {
    __shared__ unsigned counts[BINS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(&counts[data[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

int main() {
    unsigned char *data = (unsigned char *)malloc(N), *d_data;
    unsigned expected[BINS] = {0}, bins[BINS], *d_bins;
    for (int i = 0; i < N; i++) {
        data[i] = i * 2654435761u >> 24;
        expected[data[i]]++;
    }

    cudaMalloc(&d_data, N);
    cudaMalloc(&d_bins, sizeof bins);
    cudaMemcpy(d_data, data, N, cudaMemcpyHostToDevice);
    cudaMemset(d_bins, 0, sizeof bins);
    for (int r = 0; r < REPEATS; r++) histogram<<<(N + 4095) / 4096, BINS>>>(d_data, d_bins, N);
    cudaMemcpy(bins, d_bins, sizeof bins, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int b = 0; b < BINS; b++)
        if (bins[b] != REPEATS * expected[b]) wrong++;
    cudaFree(d_data);
    cudaFree(d_bins);
    free(data);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
