// Cooperative groups of every kind, and wmma in several shapes and types.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <mma.h>
#include <stdio.h>

namespace cg = cooperative_groups;
using namespace nvcuda;

__managed__ int results[8][64];
__device__ int rounds[4];

__device__ int place(cg::thread_group group) {
    group.sync();
    return group.size() * 100 + group.thread_rank();
}

__global__ void groups() {
    __shared__ int staged[64];
    cg::thread_block block = cg::this_thread_block();
    int t = block.thread_rank();
    auto eight = cg::tiled_partition<8>(block);
    auto warp = cg::tiled_partition<32>(block);
    results[0][t] = place(block) + place(eight) + place(cg::tiled_partition(block, 4));
    results[1][t] = eight.shfl_up(t, 3) + eight.shfl_down(make_int3(1, 2, t), 2).z * 100 + eight.meta_group_size();
    results[2][t] = eight.ballot(t % 3 == 0) * 1000 + eight.match_any(t / 3);
    auto thirds = cg::labeled_partition(warp, t % 3);
    results[3][t] = cg::reduce(thirds, t, cg::plus<int>()) * 100 + thirds.thread_rank();
    results[4][t] = cg::exclusive_scan(thirds, t) + thirds.shfl(t, 2) * 1000;
    results[5][t] = cg::binary_partition(warp, t % 5 == 0).ballot(t & 1);
    block.sync();
    cg::memcpy_async(block, staged, results[1], sizeof staged);
    cg::wait(block);
    results[6][t] = staged[63 - t];
}

__global__ void relay(int turns) {
    cg::grid_group grid = cg::this_grid();
    for (int turn = 0; turn < turns; turn++) {
        if (threadIdx.x == 5 && blockIdx.x == turn % 4) rounds[blockIdx.x] = rounds[(blockIdx.x + 3) % 4] * 2 + 1;
        grid.sync();
    }
    if (grid.thread_rank() < 64) results[7][grid.thread_rank()] = rounds[threadIdx.x % 4] + grid.size();
}

template <int M, int N, int K, typename In, typename Out, typename LayoutB> __global__ void multiply() {
    __shared__ __align__(32) In a[32 * 32], b[32 * 32];
    __shared__ __align__(32) Out c[32 * 32];
    for (int i = threadIdx.x; i < 32 * 32; i += 32) {
        a[i] = (In)(i % 7 - 3);
        b[i] = (In)(i % 5 - 1);
    }
    __syncwarp();
    wmma::fragment<wmma::matrix_a, M, N, K, In, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, M, N, K, In, LayoutB> right;
    wmma::fragment<wmma::accumulator, M, N, K, Out> sum;
    wmma::fill_fragment(sum, (Out)2);
    wmma::load_matrix_sync(left, a, 32);
    wmma::load_matrix_sync(right, b, 32);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c, sum, 32, wmma::mem_col_major);
    __syncwarp();
    if (threadIdx.x != 5) return;
    unsigned hash = 0;
    for (int i = 0; i < M * N; i++) hash = hash * 31 + (int)c[i / M * 32 + i % M];
    printf("%dx%dx%d: %u; lane 5 holds", M, N, K, hash);
    for (int i = 0; i < sum.num_elements; i++) printf(" %d", (int)sum.x[i]);
    printf("\n");
}

int main() {
    int turns = 7;
    void *arguments[] = {&turns};
    groups<<<1, dim3(16, 4)>>>();
    cudaLaunchCooperativeKernel((void *)relay, 4, 40, arguments);
    multiply<16, 16, 16, half, float, wmma::col_major><<<1, 32>>>();
    multiply<32, 8, 16, half, half, wmma::row_major><<<1, 32>>>();
    multiply<8, 32, 16, __nv_bfloat16, float, wmma::row_major><<<1, 32>>>();
    multiply<16, 16, 16, signed char, int, wmma::col_major><<<1, 32>>>();
    multiply<8, 8, 4, double, double, wmma::col_major><<<1, 32>>>();
    int status = cudaDeviceSynchronize();
    for (int row = 0; row < 8; row++)
        for (int t = 0; t < 64; t += 3) printf("%d%c", results[row][t], t == 63 ? '\n' : ' ');
    return status;
}
