"""Texture fetches, against the formulas of the programming guide's appendix on texture fetching."""

import itertools
import math
import random

import simtdbg

WIDTH = 5
MODES = ("Wrap", "Clamp", "Mirror", "Border")
PROGRAM = """
#include <cstdio>
__device__ float places[] = {PLACES};
__global__ void k(cudaTextureObject_t texture, float scale) {
    for (float x : places) printf("%.9g ", tex2D<float>(texture, x * scale, 0.5f));
}
int main() {
    float texels[] = {1, 2, 4, 8, 16};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    cudaMallocArray(&resource.res.array.array, &format, 5, 1);
    cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 20, 20, 1, cudaMemcpyHostToDevice);
    for (int i = 0; i < 16; i++) {
        cudaTextureDesc sampling = {};
        for (auto &mode : sampling.addressMode) mode = (cudaTextureAddressMode)(i / 4);
        sampling.filterMode = (cudaTextureFilterMode)(i / 2 % 2);
        sampling.normalizedCoords = i % 2;
        cudaTextureObject_t texture;
        cudaCreateTextureObject(&texture, &resource, &sampling, 0);
        k<<<1, 1>>>(texture, i % 2 ? 0.25f : 1);
    }
    cudaDeviceSynchronize();
}"""


def texel(index, mode, is_normalised):
    if mode == "Border":
        return 2**index if 0 <= index < WIDTH else 0
    if mode == "Clamp" or not is_normalised:
        return 2 ** min(max(index, 0), WIDTH - 1)
    turns, within = divmod(index, WIDTH)
    return 2 ** (WIDTH - 1 - within if mode == "Mirror" and turns % 2 else within)


def fetch(x, mode, is_linear, is_normalised):
    x = x / 4 * WIDTH if is_normalised else x
    first = math.floor(x - 0.5 if is_linear else x)
    weight = x - 0.5 - first if is_linear else 0
    return (1 - weight) * texel(first, mode, is_normalised) + weight * texel(first + 1, mode, is_normalised)


def test_every_address_mode_and_filter():
    chance = random.Random(0)
    places = [each / 2 for each in range(-5, 15)] + [chance.randrange(-640, 960) / 64 for _ in range(20)]
    printed = simtdbg.compile(PROGRAM.replace("PLACES", ", ".join(map(str, places)))).run().stdout
    assert [float(each) for each in printed.split()] == [
        float(f"{fetch(x, *settings):.9g}")
        for settings in itertools.product(MODES, (False, True), (False, True))
        for x in places
    ]
