// Graphs by capture and by hand, with forks, host nodes, updates and misuse.
#include <stdio.h>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

__global__ void step(int *v, int factor) { v[threadIdx.x] = v[threadIdx.x] * factor + threadIdx.x; }

void show(void *data) {
    int *v = (int *)data;
    printf("host node: %d %d %d %d\n", v[0], v[1], v[2], v[3]);
}

int main() {
    int *d, *h, factor = 3;
    size_t count;
    cudaStream_t first, second;
    cudaEvent_t fork, join;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaMalloc(&d, 16);
    cudaMallocHost(&h, 16);
    cudaMemset(d, 0, 16);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&fork);
    cudaEventCreate(&join);

    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    step<<<1, 4, 0, first>>>(d, 2);
    cudaEventRecord(fork, first);
    cudaStreamWaitEvent(second, fork);
    step<<<1, 2, 0, second>>>(d + 2, 10);
    step<<<1, 2, 0, first>>>(d, 5);
    cudaEventRecord(join, second);
    cudaStreamWaitEvent(first, join);
    cudaMemcpyAsync(h, d, 16, cudaMemcpyDeviceToHost, first);
    cudaLaunchHostFunc(first, show, h);
    SHOW(cudaStreamEndCapture(first, &graph));
    cudaGraphGetNodes(graph, NULL, &count);
    printf("%zu nodes\n", count);
    cudaGraphInstantiate(&runnable, graph, NULL, NULL, 0);
    cudaGraphDestroy(graph);
    for (int i = 0; i < 3; i++) cudaGraphLaunch(runnable, second);
    SHOW(cudaStreamSynchronize(second));
    cudaGraphExecDestroy(runnable);

    cudaGraphNode_t fill, kernel, copy, host;
    void *arguments[] = {&d, &factor};
    cudaMemsetParams fill_with = {d, 0, 1, 1, 16, 1};
    cudaKernelNodeParams launch = {(void *)step, dim3(1), dim3(4), 0, arguments, NULL};
    cudaHostNodeParams call = {show, h};
    cudaGraphCreate(&graph, 0);
    cudaGraphAddMemsetNode(&fill, graph, NULL, 0, &fill_with);
    cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch);
    cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, h, d, 16, cudaMemcpyDeviceToHost);
    cudaGraphAddHostNode(&host, graph, &copy, 1, &call);
    cudaGraphInstantiate(&runnable, graph, 0);
    cudaGraphLaunch(runnable, 0);
    cudaDeviceSynchronize();
    factor = -1;
    SHOW(cudaGraphExecKernelNodeSetParams(runnable, kernel, &launch));
    cudaGraphLaunch(runnable, 0);
    cudaDeviceSynchronize();

    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(first, &graph));
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaEventRecord(fork, first);
    cudaStreamWaitEvent(second, fork);
    step<<<1, 4, 0, second>>>(d, 2);
    SHOW(cudaStreamEndCapture(first, &graph));
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    SHOW(cudaStreamSynchronize(first));
    SHOW(cudaStreamEndCapture(first, &graph));
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    SHOW(cudaMemset(d, 0, 16));
    SHOW(cudaStreamEndCapture(first, &graph));
    cudaFree(d);
    cudaFreeHost(h);
}
