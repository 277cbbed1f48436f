// CUDA's own syntax, and C++ on the device.
#include <cstdio>

struct __align__(16) Particle { float x, y, z, mass; };
struct Config { int sizes[20]; __host__ __device__ int total() const { return sizes[0] + sizes[19]; } };
template <class T> struct Shared { __device__ operator T *() { extern __shared__ __align__(8) unsigned char bytes[]; return (T *)bytes; } };
extern __shared__ int everywhere[];

const float kScale = 0.5f;
constexpr int kBlock = 4;
__constant__ Particle kOrigin = {1, 2, 3, 4};
__device__ __managed__ int counter;
__device__ int table[3] = {5, 6, 7}, *cursor = table + 1;
__device__ static inline int plus(int a, int b) { return a + b; }
__host__ __device__ __forceinline__ int times(int a, int b) { return a * b; }
typedef int (*Operation)(int, int);
__device__ Operation operations[] = {plus, times};
__device__ int ticket() { static int next = 10; return atomicAdd(&next, 1); }

template <class T, int Block> static void __global__ __launch_bounds__(Block, 2) sum(const T *__restrict__ in, T *out) {
    T *cells = Shared<T>();
    cells[threadIdx.x] = in[threadIdx.x] * kScale;
    __syncthreads();
    if (threadIdx.x) return;
    *out = 0;
#pragma unroll
    for (int i = 0; i < Block; i++) *out += cells[i];
}
template <> __global__ void sum<int, 1>(const int *__restrict__, int *out) { *out = -1; }

__global__ void show(const __grid_constant__ Config config, Particle p = {9, 9, 9, 9}) {
    uint3 index = threadIdx;
    dim3 size = blockDim;
    if (index.x + index.y == 0) printf("%d %g %u %u %d\n", config.total(), p.mass + kOrigin.y, size.y, gridDim.z, *cursor);
}
__global__ void show(int which) { everywhere[0] = operations[which](3, 4); printf("%d %d\n", everywhere[0], ticket()); }
namespace deep { extern "C" __global__ void bump(void) { atomicAdd(&counter, warpSize / 32); } }

int main() {
    double *in;
    cudaMallocManaged(&in, (kBlock + 1) * sizeof *in);
    for (int i = 0; i < kBlock; i++) in[i] = i + 1;
    sum<double, kBlock><<<1, kBlock, kBlock * sizeof(double)>>>(in, in + kBlock);
    sum<int, 1> << <1, 1 >> > (nullptr, (int *)in);
    Config config = {{1}};
    config.sizes[19] = 2;
    show<<<{1, 1, 1}, {2, 3}>>>(config);
    void (*chosen)(int) = show;
    for (int which : {0, 1}) (*chosen)<<<8 >> 3, which < 2 ? 1 : 2, 4, 0>>>(which);
    void (*kernels[])() = {deep::bump};
    kernels[0]<<<dim3(2), dim3(3, 1)>>>();
    cudaDeviceSynchronize();
    printf("%g %d %d %d\n", in[kBlock], *(int *)in, counter, times(2, 3));
    cudaFree(in);
}
