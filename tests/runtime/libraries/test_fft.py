"""cuFFT against the definition of the transform."""

import numpy as np
from numpy.testing import assert_allclose

from tests.runtime.libraries.support import findings_of, random_array, run_on


def dft(size, sign=-1):
    return np.exp(sign * 2j * np.pi * np.outer(range(size), range(size)) / size)


def test_layouts_and_directions():
    z, real = random_array("c8", 30), random_array("f8", 24)
    got = run_on(
        """cufftHandle p; int n = 5;
        OK(cufftPlan1d(&p, 6, CUFFT_C2C, 5)); OK(cufftExecC2C(p, z, rows, CUFFT_FORWARD));
        OK(cufftDestroy(p));
        OK(cufftPlanMany(&p, 1, &n, &n, 6, 1, &n, 1, 5, CUFFT_C2C, 6));
        OK(cufftExecC2C(p, z, columns, CUFFT_INVERSE));
        OK(cufftPlan3d(&p, 2, 3, 5, CUFFT_C2C)); OK(cufftExecC2C(p, z, z, CUFFT_FORWARD));
        OK(cufftPlan2d(&p, 3, 6, CUFFT_D2Z)); OK(cufftExecD2Z(p, real, half));
        OK(cufftExecD2Z(p, real, (cufftDoubleComplex *)real));
        OK(cufftPlan2d(&p, 3, 6, CUFFT_Z2D)); OK(cufftExecZ2D(p, half, back));""",
        z=z,
        rows=0 * z,
        columns=0 * z,
        real=real,
        half=np.zeros(12, "c16"),
        back=np.zeros(18),
    )
    assert_allclose(got["rows"], (z.reshape(5, 6) @ dft(6)).ravel(), atol=1e-5)
    assert_allclose(got["columns"], (z.reshape(5, 6).T @ dft(5, 1)).ravel(), atol=1e-5)
    assert_allclose(got["z"], np.kron(np.kron(dft(2), dft(3)), dft(5)) @ z, atol=1e-5)
    assert_allclose(got["half"], (dft(3) @ real[:18].reshape(3, 6) @ dft(6))[:, :4].ravel())
    assert_allclose(got["real"].view("c16"), (dft(3) @ real.reshape(3, 8)[:, :6] @ dft(6))[:, :4].ravel())
    assert_allclose(got["back"], 18 * real[:18])


def test_a_wrong_plan_and_an_output_that_is_too_small():
    wrong, small = findings_of(
        """cufftHandle p; float *in; cufftComplex *out; cudaMalloc(&in, 32); cudaMalloc(&out, 32);
        cudaMemset(in, 0, 32);
        cufftPlan1d(&p, 8, CUFFT_R2C, 1); cufftExecC2R(p, out, in); cufftExecR2C(p, in, out);"""
    )
    assert "cufftExecC2R failed with CUFFT_INVALID_PLAN: the plan is for CUFFT_R2C" in wrong.message
    assert "output of 5 complex numbers, writes 40 bytes at out[0], 8 bytes past" in small.message


CALLBACKS = """
__device__ float load(void *in, size_t at, void *window, void *shared) {
    assert(!shared);
    return ((signed char *)in)[at] * ((float *)window)[at % 8];
}
__device__ void store(void *out, size_t at, cufftComplex x, void *, void *shared) {
    float *own = (float *)shared + threadIdx.x;
    *own = x.x * x.x + x.y * x.y, ((float *)out)[at] = *own;
}
__managed__ cufftCallbackLoadR loads = load;
__managed__ cufftCallbackStoreC stores = store;
"""


def test_callbacks_get_the_layouts_offsets_also_in_a_graph():
    data, window = (100 * random_array("f4", 40)).astype("i1"), random_array("f4", 8)
    got = run_on(
        """cufftHandle p; int n = 6; cudaStream_t s; cudaGraph_t graph; cudaGraphExec_t ready;
        OK(cufftPlanMany(&p, 1, &n, &n, 2, 16, &n, 1, 5, CUFFT_R2C, 2));
        assert(cufftXtSetCallback(p, (void **)&loads, CUFFT_CB_LD_COMPLEX, 0) == CUFFT_INVALID_TYPE);
        OK(cufftXtSetCallback(p, (void **)&loads, CUFFT_CB_LD_REAL, (void **)&window));
        OK(cufftXtSetCallback(p, (void **)&stores, CUFFT_CB_ST_COMPLEX, 0));
        OK(cufftXtSetCallbackSharedSize(p, CUFFT_CB_ST_COMPLEX, 4096));
        cudaStreamCreate(&s); cufftSetStream(p, s); cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
        OK(cufftExecR2C(p, (float *)data, (cufftComplex *)power));
        cudaStreamEndCapture(s, &graph); cudaGraphInstantiate(&ready, graph, 0); cudaGraphLaunch(ready, s);
        OK(cufftXtClearCallback(p, CUFFT_CB_ST_COMPLEX)); OK(cufftExecR2C(p, (float *)data, plain));
        OK(cufftDestroy(p));""",
        CALLBACKS,
        data=data,
        window=window,
        power=np.zeros(10, "f4"),
        plain=np.zeros(10, "c8"),
    )
    wanted = (data * np.tile(window, 5))[:32].reshape(2, 16)[:, :12:2] @ dft(6)[:, :5] * [1, 1, 1, 1, 0]
    assert_allclose(got["plain"], wanted.ravel(), atol=1e-3)
    assert_allclose(got["power"], abs(wanted.ravel()) ** 2, rtol=1e-4)


def test_a_callback_is_checked_at_its_own_line():
    (finding,) = findings_of(
        """cufftHandle p; float *data, *window; cudaMalloc(&data, 40); cudaMalloc(&window, 28);
        cudaMemset(data, 0, 40); cudaMemset(window, 0, 28); cufftPlan1d(&p, 8, CUFFT_R2C, 1);
        cufftXtSetCallback(p, (void **)&loads, CUFFT_CB_LD_REAL, (void **)&window);
        cufftExecR2C(p, data, (cufftComplex *)data); cudaDeviceSynchronize();""",
        CALLBACKS,
    )
    assert finding.kind == "out-of-bounds" and "window[7]" in finding.message
    site = finding.sites[0]
    assert "at % 8" in site.span.file.line_text(site.line)
