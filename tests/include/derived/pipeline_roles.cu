// A pipeline whose first warp produces and whose second consumes.
#include <cooperative_groups.h>
#include <cuda/pipeline>
#include <stdio.h>

__managed__ int input[160], output[32];

__global__ void relay() {
    __shared__ int tiles[2][32];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipeline = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state, 32);
    int lane = threadIdx.x % 32;
    for (int batch = 0; batch < 5; batch++) {
        if (threadIdx.x < 32) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&tiles[batch % 2][lane], &input[32 * batch + lane], sizeof(int), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            output[lane] = output[lane] * 3 + tiles[batch % 2][31 - lane];
            pipeline.consumer_release();
        }
    }
}

int main() {
    for (int i = 0; i < 160; i++) input[i] = i * i % 101;
    relay<<<1, 64>>>();
    int status = cudaDeviceSynchronize();
    printf("%d %d %d\n", output[0], output[7], output[31]);
    return status;
}
