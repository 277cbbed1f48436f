// A graph's allocation has the same address in every launch, and the graph or the program may free it.
#include <stdio.h>

__global__ void put(int *scratch, int value) { *scratch = value; }
__global__ void add(const int *scratch, int *total) { *total += *scratch; }

int main() {
    int *total, *scratch;
    cudaMallocManaged(&total, sizeof(int));
    *total = 0;
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&scratch, sizeof(int), stream);
    put<<<1, 1, 0, stream>>>(scratch, 5);
    add<<<1, 1, 0, stream>>>(scratch, total);
    cudaFreeAsync(scratch, stream);
    printf("%d", cudaStreamEndCapture(stream, &graph));
    cudaGraphInstantiate(&runnable, graph);
    for (int i = 0; i < 3; i++) cudaGraphLaunch(runnable, stream);
    cudaStreamSynchronize(stream);
    printf(" %d", *total);

    cudaMemAllocNodeParams wanted = {};
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location.type = cudaMemLocationTypeDevice;
    wanted.bytesize = sizeof(int);
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddMemAllocNode(&node, graph, 0, 0, &wanted);
    cudaGraphInstantiate(&runnable, graph);
    for (int i = 0; i < 2; i++) {
        cudaGraphLaunch(runnable, stream);
        put<<<1, 1, 0, stream>>>((int *)wanted.dptr, 100);
        add<<<1, 1, 0, stream>>>((int *)wanted.dptr, total);
        cudaStreamSynchronize(stream);
        printf(" %d", cudaFree(wanted.dptr));
    }
    printf(" %d", *total);

    int *plain;
    cudaMalloc(&plain, sizeof(int));
    printf(" %s\n", cudaGetErrorName(cudaGraphAddMemFreeNode(&node, graph, 0, 0, plain)));
}
