"""Host and device code in one file, and `__CUDA_ARCH__`."""

import pytest

from simtdbg.base.errors import UnsupportedError
from tests.frontends.cuda.compiling import compiled
from tests.support import run_source


def test_a_constructors_initialisers_see_their_own_side():
    text = """
        #ifdef __CUDA_ARCH__
        #define SIDE 1
        #else
        #define SIDE 2
        #endif
        struct S { int side; __host__ __device__ S() : side(SIDE) {} };
        __global__ void k() { printf("%d", S().side); }
        int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d", S().side); }
    """
    assert run_source(text).stdout == "12"


def test_each_side_sees_its_own_cuda_arch():
    text = """
        #if __CUDA_ARCH__ < 600
        __device__ double atomicAdd(double *, double) { return -1; }
        #endif
        #ifdef __CUDA_ARCH__
        __device__ int version() { return __CUDA_ARCH__; }
        constexpr int step = 1;
        #else
        constexpr int step = 2;
        #endif
        namespace n { struct S { __host__ __device__ static int where() {
        #ifdef __CUDA_ARCH__
            return version() + threadIdx.x + step;
        #else
            return rand() < 0;
        #endif
        } }; }
        __device__ double total = 2;
        __global__ void k() { printf("%d %g\\n", n::S::where(), atomicAdd(&total, 1.0)); }
        int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d\\n", n::S::where()); }
    """
    assert run_source(text).stdout == "901 2\n0\n"


def test_the_host_cannot_use_a_variable_that_differs_by_side():
    text = "#ifdef __CUDA_ARCH__\nconst int n = 1;\n#else\nconst int n = 2;\n#endif\nint main() { return n; }"
    with pytest.raises(UnsupportedError, match="__CUDA_ARCH__"):
        compiled(text).entry()


def test_the_host_cannot_read_a_device_variable():
    assert run_source("__device__ int n = 4; int main() { return n; }", may_fault=True).faults
