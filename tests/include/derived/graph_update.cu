// After cudaGraphExecUpdate, nodes are still named by those of the graph that was instantiated.
#include <stdio.h>

__global__ void put(int *place, int value) { *place = value; }

int main() {
    int *place, value;
    cudaMallocManaged(&place, sizeof(int));
    void *arguments[] = {&place, &value};
    cudaKernelNodeParams launch = {(void *)put, dim3(1), dim3(1), 0, arguments, 0};
    cudaGraph_t graphs[2];
    cudaGraphNode_t nodes[2];
    for (int i = 0; i < 2; i++) {
        value = i + 1;
        cudaGraphCreate(&graphs[i], 0);
        cudaGraphAddKernelNode(&nodes[i], graphs[i], 0, 0, &launch);
    }
    cudaGraphExec_t runnable;
    cudaGraphExecUpdateResultInfo info;
    cudaGraphInstantiate(&runnable, graphs[0]);
    printf("%d", cudaGraphExecUpdate(runnable, graphs[1], &info));
    cudaGraphLaunch(runnable, cudaStreamDefault);  // a flag, but also a null pointer
    cudaDeviceSynchronize();
    printf(" %d", *place);

    value = 3;
    printf(" %d", cudaGraphExecKernelNodeSetParams(runnable, nodes[0], &launch));
    cudaGraphLaunch(runnable, 0);
    cudaDeviceSynchronize();
    printf(" %d\n", *place);
}
