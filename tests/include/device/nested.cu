// Launches from kernels: a child sees its parent's writes, and the next launch sees the child's.
#include <stdio.h>

__global__ void halve(int *v, int n) {
    if (threadIdx.x < n / 2) v[threadIdx.x] += v[threadIdx.x + n / 2];
    __syncthreads();
    if (threadIdx.x == 0 && n > 2) halve<<<1, n / 2>>>(v, n / 2);
}

__global__ void scale(int *v, int factor) { *v = *v * factor + 1; }

__global__ void parent(int *v) {
    v[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x) return;
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    scale<<<1, 1, 0, cudaStreamTailLaunch>>>(v, 10);
    halve<<<1, 64, 0, stream>>>(v, 64);
    scale<<<1, 1, 0, stream>>>(v, 2);
    cudaStreamDestroy(stream);
    scale<<<0, 1>>>(v, 0);
    int first = cudaGetLastError();
    printf("an empty grid fails: %d, then %d\n", first != 0, (int)cudaGetLastError());
}

int main() {
    int *v, sum;
    cudaMalloc(&v, 64 * sizeof(int));
    parent<<<1, 64>>>(v);
    scale<<<1, 1>>>(v, 3);
    cudaMemcpy(&sum, v, sizeof sum, cudaMemcpyDeviceToHost);
    printf("%d %d\n", sum, (int)cudaGetLastError());
    cudaFree(v);
}
