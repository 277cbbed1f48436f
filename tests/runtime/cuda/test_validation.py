"""Calls that CUDA refuses, each beside one that it takes. The rules are in CUDA 13's `cuda_runtime_api.h`."""

import numpy as np
import pytest

import simtdbg

PRELUDE = """
__constant__ float weights[5];
__global__ void speaks() { printf(""); }
__global__ void allocates(void **p) { *p = malloc(4); }
__global__ void fetches(cudaTextureObject_t t, float *out) { tex1Dfetch(out, t, 0); *out += weights[0]; }
cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), ints = cudaCreateChannelDesc<int>();
cudaArray_t array;
cudaTextureObject_t texture;
char *device, host[4096];
void **slot;

int make(cudaChannelFormatDesc format, size_t x, size_t y = 0, size_t z = 0, unsigned flags = 0) {
    return cudaMalloc3DArray(&array, &format, make_cudaExtent(x, y, z), flags);
}
int sample(cudaResourceDesc resource, int filter = 0, int mode = 0) {
    cudaTextureDesc how = {};
    how.filterMode = how.mipmapFilterMode = (cudaTextureFilterMode)filter;
    how.readMode = (cudaTextureReadMode)mode;
    return cudaCreateTextureObject(&texture, &resource, &how, 0);
}
cudaResourceDesc whole() { cudaResourceDesc r = {}; r.res.array.array = array; return r; }
cudaResourceDesc linear(void *p) {
    cudaResourceDesc r = {cudaResourceTypeLinear};
    return r.res.linear = {p, floats, 64}, r;
}
cudaResourceDesc rows(size_t pitch) {
    cudaResourceDesc r = {cudaResourceTypePitch2D};
    return r.res.pitch2D = {device, floats, 4, 4, pitch}, r;
}
int surface() { cudaResourceDesc r = whole(); return cudaCreateSurfaceObject(&texture, &r); }
int copy(size_t x, size_t z, size_t width) {
    cudaMemcpy3DParms p = {};
    p.srcPtr = make_cudaPitchedPtr(host, 64, 64, 4), p.dstArray = array, p.dstPos = {x, 0, z};
    return p.extent = {width, 1, 1}, p.kind = cudaMemcpyHostToDevice, cudaMemcpy3D(&p);
}
int constant_bytes() { cudaFuncAttributes a; return cudaFuncGetAttributes(&a, fetches), a.constSizeBytes; }
"""
# In order, since some use what the one before has made.
CALLS = [
    ("cudaCreateChannelDesc<double>().f", 3),
    ("cudaCreateChannelDesc<bool>().x + cudaCreateChannelDesc<long long>().x", 0),
    ("cudaCreateChannelDesc<ushort2>().y", 16),
    ("make(floats, 0)", 1),
    ("make(floats, 4, 0, 2)", 1),
    ("make(floats, 4, 0, 2, cudaArrayLayered)", 0),
    ("make(floats, 4, 8, 6, cudaArrayCubemap)", 1),
    ("make(cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned), 4)", 20),
    ("make(cudaCreateChannelDesc<float3>(), 4)", 20),
    ("make(ints, 4, 4), sample(whole(), 1)", 26),
    ("sample(whole(), 0, 1)", 27),
    ("make(cudaCreateChannelDesc<uchar4>(), 4, 4), sample(whole(), 1, 1)", 0),
    ("surface()", 1),
    ("make(floats, 4, 4, 0, cudaArraySurfaceLoadStore), surface()", 0),
    ("cudaMemcpy2DToArray(array, 4, 0, host, 16, 16, 1, cudaMemcpyHostToDevice)", 1),
    ("cudaMemcpy2DToArray(array, 4, 3, host, 16, 12, 1, cudaMemcpyHostToDevice)", 0),
    ("make(floats, 4, 4, 2), copy(1, 0, 4)", 1),
    ("copy(0, 2, 4)", 1),
    ("copy(1, 1, 3)", 0),
    ("sample(linear(device + 4))", 1),
    ("sample(linear(host))", 1),
    ("sample(rows(20))", 1),
    ("sample(rows(32))", 0),
    ("sample(linear(device + 512))", 0),
    ("cudaDestroyTextureObject(texture)", 0),
    ("cudaDestroyTextureObject(texture)", 1),
    ("cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 21)", 0),
    ("speaks<<<1, 1>>>(), cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 22)", 1),
    ("cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 24)", 0),
    ("allocates<<<1, 1>>>(slot), cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 25)", 1),
    ("cudaDeviceSynchronize(), cudaMemcpy(host, *slot, 4, cudaMemcpyDeviceToHost)", 1),
    ("cudaEventCreateWithFlags((cudaEvent_t *)slot, cudaEventInterprocess)", 1),
    ("cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield)", 1),
    ("constant_bytes()", 20),
]
SET_UP = "cudaMalloc(&device, 4096); cudaMemset(device, 0, 4096); cudaMallocManaged(&slot, 8);"


def run(body):
    return simtdbg.compile(f"{PRELUDE} int main() {{ {SET_UP}\n{body} }}").run()


def errors(result):
    return [each for each in result.findings if each.severity == "error"]


def test_statuses():
    result = run("\n".join(f'printf("%d ", (int)({call}));' for call, _ in CALLS))
    assert list(zip(CALLS, result.stdout.split(), strict=True)) == [(row, str(row[1])) for row in CALLS]
    assert not errors(result)


def test_an_ignored_failure_names_the_call():
    (finding,) = errors(run("cudaMallocArray(&array, &floats, 0);"))
    assert (finding.kind, finding.message.split(":")[0]) == (
        "api-error",
        "cudaMallocArray failed with cudaErrorInvalidValue",
    )


@pytest.mark.parametrize("destroyed_first", [True, False])
def test_a_fetch_from_a_destroyed_texture(destroyed_first):
    steps = ["fetches<<<1, 1>>>(texture, (float *)slot);", "cudaDestroyTextureObject(texture);"]
    result = run("sample(linear(device));" + "".join(steps[:: -1 if destroyed_first else 1]))
    assert {each.kind for each in errors(result)} >= ({"use-after-free"} if destroyed_first else set())
    assert bool(errors(result)) == destroyed_first


def test_loading_integers_into_bfloat16_converts_them(command, tmp_path):
    np.save(tmp_path / "x.npy", np.array([3], np.int16))
    (tmp_path / "a.cu").write_text(
        "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16 *x, float *y) { *y = *x; }"
    )
    outcome = command(
        "run", tmp_path / "a.cu", "--launch", f'k<<<1, 1>>>(load("{tmp_path}/x.npy"), zeros(1))'
    )
    assert "y = {3}" in outcome.stderr


def test_an_array_file_whose_header_is_unbalanced(command, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(1, np.float32))
    (tmp_path / "x.npy").write_bytes((tmp_path / "x.npy").read_bytes().replace(b"}", b"("))
    (tmp_path / "a.cu").write_text("__global__ void k(float *x) {}")
    assert command("run", tmp_path / "a.cu", "--launch", f'k<<<1, 1>>>(load("{tmp_path}/x.npy"))').status == 2
