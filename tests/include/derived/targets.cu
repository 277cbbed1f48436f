// The branches are those that nvcc -E keeps.
#include <nv/target>
#include <stdio.h>
__host__ __device__ int f(int x) {
    NV_IF_TARGET(NV_IS_DEVICE, (x += threadIdx.x + 1, x *= 2;))
    NV_IF_TARGET(NV_PROVIDES_SM_80, x += 100;, x += 200;)
    NV_IF_ELSE_TARGET(NV_IS_EXACTLY_SM_80, (x += 1000;), (int a = 1, b = 2; x += 1000 * (a + b);))
    NV_DISPATCH_TARGET(NV_PROVIDES_SM_100, (x += 10000;), NV_IS_EXACTLY_SM_90, (x += 20000;), NV_IS_HOST, (x += 30000;))
    NV_DISPATCH_TARGET(NV_NO_TARGET, (x = 0;))
    return x;
}
__global__ void k() { printf("%d\n", f(0)); }
int main() { printf("%d\n", f(0)); k<<<1, 1>>>(); cudaDeviceSynchronize(); }
