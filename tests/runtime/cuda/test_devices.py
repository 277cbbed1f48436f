"""The API and the intrinsics follow the device. Its figures are those of NVIDIA's programming guide."""

import pytest

from tests.support import run_source

QUERIES = r"""
__global__ void k() {}
int main() {
    cudaDeviceProp p;
    int blocks, grid, block;
    cudaGetDeviceProperties(&p, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, k, 32, 0);
    cudaOccupancyMaxPotentialBlockSize(&grid, &block, k);
    k<<<1, 1024>>>();
    printf("%d.%d %d %zu ", p.major, p.minor, p.maxGridSize[0], p.sharedMemPerBlock);
    printf("%d ", p.maxThreadsPerMultiProcessor);
    printf("%d %d %d", blocks, grid * block / p.multiProcessorCount, (int)cudaGetLastError());
}
"""
WARP = r"""
__global__ void k() {
    int last = __shfl_sync(0xffffffff, threadIdx.x, warpSize - 1), sum = __reduce_add_sync(0xffffffff, 1);
    int any = __any_sync(0xffffffff, threadIdx.x == 40), next = __shfl_down(threadIdx.x, 1);
    if (threadIdx.x == 31) printf("%d %d %d %d", last, sum, any, next);
}
int main() { k<<<1, 64>>>(); }
"""


@pytest.mark.parametrize(
    ("device", "expected"),
    [("h100", "9.0 2147483647 49152 2048 32 2048 0"), ("g80", "1.0 65535 16384 768 8 768 9")],
)
def test_queries(device, expected):
    assert run_source(QUERIES, device).stdout == expected


@pytest.mark.parametrize(("device", "expected"), [("h100", "31 32 0 31"), ("mi250x", "63 64 1 32")])
def test_the_full_mask_means_every_lane(device, expected):
    assert run_source(WARP, device, checks=True).stdout == expected
