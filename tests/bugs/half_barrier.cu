__global__ void shift(int *x)
{
    __shared__ int tile[64];
    if (threadIdx.x < 32)
        __syncthreads();
    tile[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = tile[threadIdx.x] + 1;
}

int main()
{
    int *d;
    cudaMalloc(&d, 64 * sizeof(int));
    cudaMemset(d, 0, 64 * sizeof(int));
    shift<<<1, 64>>>(d);
    cudaFree(d);
}
