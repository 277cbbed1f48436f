// What cudaDeviceReset undoes, and registered host memory.
#include <stdio.h>
#include <stdlib.h>

__device__ int counter = 5;
__device__ int *place = &counter;
__constant__ int step = 1;

__global__ void count(int *seen) {
    *place += step;
    *seen = counter;
}

int main() {
    int *seen = (int *)malloc(4096), ten = 10;
    size_t stack;
    for (int round = 0; round < 2; round++) {
        cudaHostRegister(seen, 4096, cudaHostRegisterDefault);
        printf("again: %d;", (int)cudaHostRegister(seen, 4096, cudaHostRegisterDefault));
        cudaGetLastError();
        count<<<1, 1>>>(seen);
        cudaMemcpyToSymbol(step, &ten, sizeof ten);
        count<<<1, 1>>>(seen + 1);
        cudaDeviceSynchronize();
        cudaDeviceGetLimit(&stack, cudaLimitStackSize);
        printf(" %d %d, stack %zu\n", seen[0], seen[1], stack);
        cudaDeviceSetLimit(cudaLimitStackSize, 4096);
        cudaDeviceReset();
    }
}
