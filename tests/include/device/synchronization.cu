// libcu++'s atomics, barriers and pipelines, and the 8-bit floating-point types.
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <stdio.h>

__managed__ int input[192], output[64], message, flag;
__managed__ cuda::atomic<int, cuda::thread_scope_device> total;

__global__ void stages() {
    __shared__ int tiles[2][64], own[64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    auto block = cooperative_groups::this_thread_block();
    if (threadIdx.x == 0) init(&barrier, block.size());
    auto pipeline = cuda::make_pipeline(block, &state);
    block.sync();
    int sum = 0;
    for (int batch = 0; batch < 4; batch++) {
        if (batch < 3) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[batch % 2], input + 64 * batch, sizeof tiles[0], pipeline);
            pipeline.producer_commit();
        }
        if (batch > 0) {
            pipeline.consumer_wait();
            sum += tiles[(batch - 1) % 2][63 - threadIdx.x];
            pipeline.consumer_release();
        }
    }
    __pipeline_memcpy_async(own + threadIdx.x, input + threadIdx.x, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    barrier.arrive_and_wait();
    output[threadIdx.x] = sum + own[(threadIdx.x + 33) % 64];
    total += sum;
}

__global__ void hand_over() {
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(flag);
    if (blockIdx.x == 1) {
        message = 42;
        ready.store(1, cuda::memory_order_release);
    } else {
        while (!ready.load(cuda::memory_order_acquire)) {}
        printf("message %d\n", message);
    }
}

int main() {
    for (int i = 0; i < 192; i++) input[i] = i * i % 101;
    stages<<<1, 64>>>();
    hand_over<<<2, 1>>>();
    int status = cudaDeviceSynchronize();
    printf("%d %d %d, total %d\n", output[0], output[31], output[63], total.load());

    float values[] = {0, -0.001f, 0.0009765625f, 1.0625f, 1.1875f, -3.3f, 448, 464, 465, 57344, 61440, INFINITY, NAN};
    for (float x : values)
        printf("%g: %02x %02x %g %g\n", x, __nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3) & 127,
               __nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E5M2) & 254, (float)__nv_fp8_e4m3(x), (float)__nv_fp8_e5m2(x));
    return status;
}
