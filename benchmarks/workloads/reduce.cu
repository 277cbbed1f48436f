// A tree reduction of N integers in shared memory, REPEATS times.
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N (1 << 20)
#endif
#ifndef REPEATS
#define REPEATS 5
#endif
#define THREADS 256

__global__ void reduce(const int *in, int *out, int n) {
    __shared__ int partial[THREADS];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + tid;
    partial[tid] = i < n ? in[i] : 0;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride >>= 1) {
        if (tid < stride) partial[tid] += partial[tid + stride];
        __syncthreads();
    }
    if (tid == 0) out[blockIdx.x] = partial[0];
}

int main() {
    int blocks = (N + THREADS - 1) / THREADS;
    int *in = (int *)malloc(N * sizeof(int)), *out = (int *)malloc(blocks * sizeof(int));
    long long expected = 0;
    for (int i = 0; i < N; i++) {
        in[i] = i % 100;
        expected += in[i];
    }

    int *d_in, *d_out;
    cudaMalloc(&d_in, N * sizeof(int));
    cudaMalloc(&d_out, blocks * sizeof(int));
    cudaMemcpy(d_in, in, N * sizeof(int), cudaMemcpyHostToDevice);
    for (int r = 0; r < REPEATS; r++) reduce<<<blocks, THREADS>>>(d_in, d_out, N);
    cudaMemcpy(out, d_out, blocks * sizeof(int), cudaMemcpyDeviceToHost);

    long long sum = 0;
    for (int b = 0; b < blocks; b++) sum += out[b];
    int wrong = sum != expected;
    cudaFree(d_in);
    cudaFree(d_out);
    free(in);
    free(out);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
