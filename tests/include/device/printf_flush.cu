// Which calls make a kernel's output appear.
#include <stdio.h>
#include <unistd.h>
__global__ void say(int n) { printf("device %d\n", n); }
__global__ void quiet() {}
__global__ void slow(long long cycles) { long long end = clock64() + cycles; while (clock64() < end) {} }
#define TRY(call) say<<<1, 1>>>(__LINE__); usleep(20000); call; printf("after %s\n", #call); cudaDeviceSynchronize();
int main() {
    int *d, *e, h = 0;
    cudaEvent_t event; cudaStream_t stream, other;
    cudaMalloc(&d, 8); cudaMalloc(&e, 8); cudaEventCreate(&event); cudaStreamCreate(&stream);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    quiet<<<1, 1>>>();
    TRY((void)0)

    TRY(cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost))
    TRY(cudaMemcpy(d, &h, 4, cudaMemcpyHostToDevice))
    TRY(cudaMemcpy(d, d + 1, 4, cudaMemcpyDeviceToDevice))
    TRY(cudaMemcpyAsync(&h, d, 4, cudaMemcpyDeviceToHost))
    TRY(cudaMemset(d, 0, 4))
    TRY(cudaFree(e))
    TRY(cudaStreamSynchronize(other))
    TRY(cudaStreamQuery(0))
    TRY((cudaEventRecord(event), cudaEventSynchronize(event)))
    slow<<<1, 1, 0, stream>>>(100000000);
    printf("null stream query %d\n", (int)cudaStreamQuery(0));
    printf("last %d\n", (int)cudaGetLastError());
    cudaStreamSynchronize(0);
    printf("after null sync %d\n", (int)cudaStreamQuery(stream));
}
