// The Mandelbrot set on N x N pixels: arithmetic only, in loops that diverge.
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 1024
#endif
#define LIMIT 256

__host__ __device__ int escape(int px, int py, int n) {
    float cx = -2.0f + 3.0f * px / n, cy = -1.5f + 3.0f * py / n;
    float x = 0.0f, y = 0.0f;
    int count = 0;
    while (count < LIMIT && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        count++;
    }
    return count;
}

__global__ void mandelbrot(int *image, int n) {
    int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
    if (px < n && py < n) image[py * n + px] = escape(px, py, n);
}

int main() {
    size_t bytes = N * N * sizeof(int);
    int *image = (int *)malloc(bytes), *d_image;
    cudaMalloc(&d_image, bytes);
    mandelbrot<<<dim3((N + 15) / 16, (N + 15) / 16), dim3(16, 16)>>>(d_image, N);
    cudaMemcpy(image, d_image, bytes, cudaMemcpyDeviceToHost);

    // One pixel of each row. It needs --fmad=false, since the host does not fuse.
    int wrong = 0;
    for (int py = 0; py < N; py++) {
        int px = py * 37 % N;
        if (image[py * N + px] != escape(px, py, N)) wrong++;
    }
    cudaFree(d_image);
    free(image);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
