// What the runtime API answers when it is misused.
#include <stdio.h>
#include <stdlib.h>

#define SHOW(call) show(#call, call)
#define LAUNCH(...) (__VA_ARGS__, show(#__VA_ARGS__, cudaPeekAtLastError()))

// CUDA 13 gives cudaErrorInvalidValue where earlier versions give cudaErrorInvalidConfiguration.
int code(cudaError_t status) { return status == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : status; }

void show(const char *call, cudaError_t status) {
    cudaError_t last = cudaGetLastError();
    printf("%s: %d %d\n", call, code(status), code(last));
}

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__device__ int table[4];
int on_host[4];

int main() {
    char *d, *d2, *pinned, *managed, *pooled, *p = (char *)8, host[64] = {0};
    size_t size;
    int value;
    float ms;
    cudaMalloc(&d, 64);
    cudaMalloc(&d2, 64);
    cudaMemset(d, 0, 64);
    cudaMemset(d2, 0, 64);
    cudaMallocHost(&pinned, 64);
    cudaMallocManaged(&managed, 64);
    cudaMallocAsync(&pooled, 64, 0);

    SHOW(cudaMalloc(&p, 0));
    printf("%d\n", p == NULL);
    p = (char *)8;
    SHOW(cudaMalloc(&p, 1UL << 50));
    printf("%d\n", p == NULL);
    SHOW(cudaMalloc((void **)NULL, 4));
    SHOW(cudaMallocHost(&p, 0));
    SHOW(cudaMallocManaged(&p, 0));
    SHOW(cudaMallocManaged(&p, 4, 0));
    SHOW(cudaHostAlloc(&p, 4, 64));
    SHOW(cudaMallocPitch(&p, &size, 600, 3));
    printf("%zu\n", size);
    SHOW(cudaFree(p));
    SHOW(cudaFree(p));
    SHOW(cudaFree(d + 4));
    SHOW(cudaFree(host));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(d));
    SHOW(cudaFreeHost(host));
    SHOW(cudaFreeHost(NULL));
    SHOW(cudaFree(pooled));
    SHOW(cudaHostGetDevicePointer(&p, host, 0));
    SHOW(cudaHostUnregister(host));

    SHOW(cudaMemcpy(d, host, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(NULL, NULL, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(NULL, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(d, NULL, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(NULL, d, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(d, host, 4, (cudaMemcpyKind)7));
    SHOW(cudaMemcpy(d + 32, host, 64, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, d + 32, 64, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(pinned + 32, d, 64, cudaMemcpyDeviceToHost));
    for (int kind = 0; kind < 5; kind++) {
        char *ends[] = {host, pinned, managed, d};
        printf("kind %d:", kind);
        for (int to = 0; to < 4; to++)
            for (int from = 0; from < 4; from++)
                printf(" %d", (int)cudaMemcpy(ends[to], ends[from] + 8, 4, (cudaMemcpyKind)kind));
        printf("\n");
        cudaGetLastError();
    }
    SHOW(cudaMemcpy2D(d, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(pinned, 0, 4));
    SHOW(cudaMemset(d, 0, 65));
    SHOW(cudaMemset(NULL, 0, 0));
    SHOW(cudaMemset2D(d, 4, 0, 8, 2));
    SHOW(cudaMemcpyToSymbol(table, host, 20));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 16));
    SHOW(cudaMemcpyToSymbol(on_host, host, 4));
    SHOW(cudaMemcpyToSymbol("table", host, 4));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(table, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, table, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemset(table, 0, 4));

    LAUNCH(nothing<<<0, 1>>>());
    LAUNCH(nothing<<<1, 0>>>());
    LAUNCH(nothing<<<1, 1025>>>());
    LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCH(nothing<<<1, dim3(32, 33)>>>());
    LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
    LAUNCH(nothing<<<1, 1, 49153>>>());
    LAUNCH(bounded<<<1, 65>>>());
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    LAUNCH(nothing<<<1, 1, 100000>>>());
    SHOW(cudaLaunchCooperativeKernel((void *)nothing, 100000, 1024, NULL));

    cudaEvent_t fresh, timed, untimed;
    cudaStream_t stream;
    cudaEventCreate(&fresh);
    cudaEventCreate(&timed);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    cudaEventRecord(timed);
    cudaEventRecord(untimed);
    cudaDeviceSynchronize();
    SHOW(cudaEventQuery(fresh));
    SHOW(cudaEventSynchronize(fresh));
    SHOW(cudaStreamWaitEvent(0, fresh));
    SHOW(cudaEventElapsedTime(&ms, fresh, timed));
    SHOW(cudaEventElapsedTime(&ms, untimed, timed));
    SHOW(cudaEventRecord(NULL));
    SHOW(cudaEventCreateWithFlags(&fresh, 64));
    SHOW(cudaStreamCreateWithFlags(&stream, 8));
    SHOW(cudaStreamDestroy(0));

    cudaDeviceProp properties;
    SHOW(cudaSetDevice(-1));
    SHOW(cudaGetDeviceProperties(&properties, 1));
    SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)0, 0));
    SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
    printf("%d\n", value);
    SHOW(cudaDeviceCanAccessPeer(&value, 0, 1));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceEnablePeerAccess(1, 0));
    SHOW(cudaDeviceDisablePeerAccess(0));
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    SHOW(cudaDeviceSetLimit((cudaLimit)77, 1));
    for (int limit = 0; limit < 5; limit += 2) {
        size = 0;
        cudaDeviceGetLimit(&size, (cudaLimit)limit);
        printf("limit %d: %zu\n", limit, size);
    }
    int least, greatest;
    cudaDeviceGetStreamPriorityRange(&least, &greatest);
    printf("priorities %d to %d\n", least, greatest);
    char *pointers[] = {host, pinned, managed, d};
    for (int i = 0; i < 4; i++) {
        cudaPointerAttributes a;
        cudaPointerGetAttributes(&a, pointers[i]);
        printf("type %d on %d: %d %d\n", (int)a.type, a.device, a.devicePointer == pointers[i], a.hostPointer == pointers[i]);
    }
    printf("%s|%s\n", cudaGetErrorName((cudaError_t)12345), cudaGetErrorString((cudaError_t)12345));
}
