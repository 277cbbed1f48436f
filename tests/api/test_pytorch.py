"""The files of PyTorch extensions, whose host code is never reached."""

import shlex

import numpy as np
import pytest

import simtdbg

EXTENSION = """
#include <torch/extension.h>
namespace {
template <typename scalar_t> __global__ void square(scalar_t *x) { x[threadIdx.x] *= x[threadIdx.x]; }

template <typename scalar_t>
__global__ void row_sums(const torch::PackedTensorAccessor32<scalar_t, 3, torch::RestrictPtrTraits> x,
                         at::PackedTensorAccessor<scalar_t, 2, at::DefaultPtrTraits, size_t> out) {
    at::acc_type<scalar_t, true> sum = 0;
    for (int k = 0; k < x.size(2); k++) sum += x[blockIdx.x][threadIdx.x][k];
    out[blockIdx.x][threadIdx.x] = sum;
}
}

__global__ void mixed(const at::Half *h, c10::BFloat16 b, float *out) {
    float all[] = {h[0] * h[1], h[0] * 0.1f, h[0] / 3, -h[0], 1.f * (h[0] < h[1]), __half2float(h[1]), b + b};
    for (int i = 0; i < 7; i++) out[i] = all[i];
}

torch::Tensor forward(torch::Tensor x) {
    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "square", ([&] {
        square<scalar_t><<<1, x.numel()>>>(x.data_ptr<scalar_t>());
    }));
    return x;
}
std::vector<at::Tensor> backward(const at::Tensor &x) { return {x}; }
TORCH_LIBRARY(ops, m) { m.def("backward", backward); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
"""


@pytest.fixture(scope="module")
def program():
    return simtdbg.compile(EXTENSION)


def test_loads_as_it_is(program):
    x = np.arange(4.0)
    program.kernel("square")[1, 4](x)
    assert x.tolist() == [0, 1, 4, 9]


@pytest.mark.parametrize(("name", "dtype"), [("float", np.float32), ("at::Half", np.float16)])
def test_an_array_stands_for_an_accessor(program, name, dtype):
    x = np.arange(24, dtype=dtype).reshape(4, 3, 2).T
    out = np.zeros((2, 3), dtype)
    kernel = program.kernel(f"row_sums<{name}>")[2, 3]
    assert not kernel(x, out).findings
    assert np.array_equal(out, x.sum(axis=2))
    with pytest.raises(TypeError, match=r"'out' .* takes 2 dimensions, not 1"):
        kernel(x, out[0])


def test_half_rounds_unless_the_other_operand_is_wider(program):
    h, out = np.array([1.001, 3.003], np.float16), np.zeros(7, np.float32)
    program.kernel("mixed")[1, 1](h, 1.5, out)
    assert out.tolist() == [h[0] * h[1], h[0] * np.float32(0.1), h[0] / 3, -h[0], 1, h[1], 3]


def test_real_tensors(program):
    torch = pytest.importorskip("torch")
    x = torch.arange(8, dtype=torch.bfloat16)
    program.kernel("square<at::BFloat16>")[1, 4](x[::2])
    assert x.tolist() == [0, 1, 4, 3, 16, 5, 36, 7]


def test_an_accessor_has_an_example(program):
    with pytest.raises(simtdbg.UsageError) as refusal:
        program.run()
    x, out = "{arange(1024), {1, 32, 32}, {1024, 32, 1}}", "{zeros(1024), {32, 32}, {32, 1}}"
    example = f"row_sums<float><<<4, 256>>>({x}, {out})"
    assert shlex.quote(example) in str(refusal.value)


def test_its_namespaces_take_no_names_from_other_programs():
    program = simtdbg.compile("""
        int at(int i) { return i; }
        struct torch { int lit; };
        int c10 = 4;
        int main() { torch t{3}; return at(t.lit) + c10; }
    """)
    assert program.run().exit_status == 7
