// The gravity that each of N bodies feels from all the others.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 4096
#endif

__host__ __device__ float3 pull_on(int i, const float4 *bodies, int n) {
    float4 self = bodies[i];
    float3 pull = {0.0f, 0.0f, 0.0f};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
        float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float strength = other.w * inverse * inverse * inverse;
        pull.x += dx * strength;
        pull.y += dy * strength;
        pull.z += dz * strength;
    }
    return pull;
}

__global__ void gravity(const float4 *bodies, float3 *pulls, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) pulls[i] = pull_on(i, bodies, n);
}

int main() {
    float4 *bodies = (float4 *)malloc(N * sizeof(float4)), *d_bodies;
    float3 *pulls = (float3 *)malloc(N * sizeof(float3)), *d_pulls;
    for (int i = 0; i < N; i++) bodies[i] = make_float4(i % 17, i % 29, i % 43, 1.0f + i % 3);

    cudaMalloc(&d_bodies, N * sizeof(float4));
    cudaMalloc(&d_pulls, N * sizeof(float3));
    cudaMemcpy(d_bodies, bodies, N * sizeof(float4), cudaMemcpyHostToDevice);
    gravity<<<(N + 127) / 128, 128>>>(d_bodies, d_pulls, N);
    cudaMemcpy(pulls, d_pulls, N * sizeof(float3), cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int i = 0; i < N; i += N / 16) {
        float3 expected = pull_on(i, bodies, N), got = pulls[i];
        if (fabsf(got.x - expected.x) + fabsf(got.y - expected.y) + fabsf(got.z - expected.z) > 0.01f) wrong++;
    }
    cudaFree(d_bodies);
    cudaFree(d_pulls);
    free(bodies);
    free(pulls);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
