// cudaLaunchKernelEx converts its arguments; memory comes from a pool and in three dimensions.
#include <cooperative_groups.h>
#include <stdio.h>

__global__ void fill(cudaPitchedPtr cube, double start, char step) {
    char *row = (char *)cube.ptr + (blockIdx.x * cube.ysize + threadIdx.y) * cube.pitch;
    row[threadIdx.x] += start + step * (blockIdx.x + threadIdx.x * threadIdx.y);
}

__global__ void valid(int *answer) { *answer = cooperative_groups::this_grid().is_valid(); }

int main() {
    cudaPitchedPtr cube;
    cudaExtent extent = make_cudaExtent(5, 3, 4);
    cudaMalloc3D(&cube, extent);
    cudaMemset3D(cube, 1, extent);
    cudaLaunchConfig_t configuration = {};
    configuration.gridDim = 4;
    configuration.blockDim = dim3(5, 3);
    cudaLaunchKernelEx(&configuration, fill, cube, 10, 2);

    char corner[2][2][3];
    cudaMemcpy3DParms copy = {0};
    copy.srcPtr = cube;
    copy.srcPos = make_cudaPos(2, 1, 2);
    copy.dstPtr = make_cudaPitchedPtr(corner, 3, 3, 2);
    copy.extent = make_cudaExtent(3, 2, 2);
    copy.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&copy);
    for (int i = 0; i < 12; i++) printf("%d ", corner[i / 6][i / 3 % 2][i % 3]);

    cudaMemPool_t pool;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPoolCreate(&pool, &properties);
    int *pooled, answer;
    cudaMallocFromPoolAsync(&pooled, sizeof(int), pool, 0);
    cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};
    configuration = {dim3(1), dim3(1), 0, 0, &cooperative, 1};
    for (cooperative.val.cooperative = 0; cooperative.val.cooperative < 2; cooperative.val.cooperative++) {
        cudaLaunchKernelEx(&configuration, valid, pooled);
        cudaMemcpy(&answer, pooled, sizeof answer, cudaMemcpyDeviceToHost);
        printf("| %d ", answer);
    }
    cudaFreeAsync(pooled, 0);
    cudaFree(cube.ptr);
    printf("| %d\n", (int)cudaMemPoolDestroy(pool));
}
