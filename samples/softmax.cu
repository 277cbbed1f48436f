// A kernel without a main. test_softmax.py tests it against numpy, or try
//   simtdbg check softmax.cu --launch 'softmax<64><<<2, 64>>>(random(200), empty(200), 100)'
#include <math.h>

// Combines one value from each thread of the block, and gives all of them the result.
template <int THREADS, typename Combine>
__device__ float block_reduce(float value, Combine combine) {
    __shared__ float partial[THREADS];
    partial[threadIdx.x] = value;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
        __syncthreads();
    }
    float result = partial[0];
    __syncthreads();  // so that `partial` can be used again
    return result;
}

// One block for each row. THREADS is the block's size, and a power of two.
template <int THREADS>
__global__ void softmax(const float *in, float *out, int columns) {
    in += blockIdx.x * columns;
    out += blockIdx.x * columns;

    float largest = -INFINITY;
    for (int i = threadIdx.x; i < columns; i += THREADS) largest = fmaxf(largest, in[i]);
    largest = block_reduce<THREADS>(largest, [](float a, float b) { return fmaxf(a, b); });

    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += THREADS) sum += expf(in[i] - largest);
    sum = block_reduce<THREADS>(sum, [](float a, float b) { return a + b; });

    for (int i = threadIdx.x; i < columns; i += THREADS) out[i] = expf(in[i] - largest) / sum;
}
