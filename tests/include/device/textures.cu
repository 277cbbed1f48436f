// Textures in every addressing and filtering mode, over each kind of resource, and surfaces.
#include <stdio.h>
#include <string.h>

__global__ void sweep(cudaTextureObject_t texture, float scale) {
    for (int i = -7; i < 19; i += 2) printf(" %g", tex2D<float>(texture, i * 0.375f * scale, 1.25f * scale));
    printf("\n");
}

__global__ void others(cudaTextureObject_t bytes, cudaTextureObject_t linear, cudaTextureObject_t volume,
                       cudaTextureObject_t layers, cudaTextureObject_t cube) {
    float4 colour = tex2D<float4>(bytes, 1.5f, 0.5f);
    printf("%.4f %.4f %.4f %.4f\n", colour.x, colour.y, colour.z, colour.w);
    printf("%d %d %d\n", tex1Dfetch<int>(linear, 2), tex1Dfetch<int>(linear, -1), tex1Dfetch<int2>(linear, 1).y);
    printf("%g %g\n", tex3D<float>(volume, 1.0f, 2.25f, 3.0f), tex2DLayered<float>(layers, 1.5f, 2.5f, 3));
    for (int sign = -1; sign < 2; sign += 2)
        printf("%g %g %g\n", texCubemap<float>(cube, sign, 0.3f, -0.7f), texCubemap<float>(cube, 0.3f, sign, -0.7f),
               texCubemap<float>(cube, 0.3f, -0.7f, sign));
}

__global__ void paint(cudaSurfaceObject_t surface) {
    float old = surf2Dread<float>(surface, 4 * threadIdx.x, 9, cudaBoundaryModeClamp);
    surf2Dwrite(old + surf2Dread<float>(surface, 400, 0, cudaBoundaryModeZero), surface, 4 * threadIdx.x, 0);
}

cudaResourceDesc filled(cudaExtent extent, unsigned flags) {
    float values[96];
    for (int i = 0; i < 96; i++) values[i] = i * i % 37;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource;
    memset(&resource, 0, sizeof resource);
    cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
    cudaMemcpy3DParms copy = {0};
    copy.srcPtr = make_cudaPitchedPtr(values, 16, 4, 4);
    copy.dstArray = resource.res.array.array;
    copy.extent = make_cudaExtent(4, 4, extent.depth ? extent.depth : 1);
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    return resource;
}

cudaTextureObject_t create(const cudaResourceDesc &resource, int address, int filter, int normalized, int read = 0) {
    cudaTextureDesc sampling;
    memset(&sampling, 0, sizeof sampling);
    for (int axis = 0; axis < 3; axis++) sampling.addressMode[axis] = (cudaTextureAddressMode)address;
    sampling.filterMode = (cudaTextureFilterMode)filter;
    sampling.normalizedCoords = normalized;
    sampling.readMode = (cudaTextureReadMode)read;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, NULL);
    return texture;
}

int main() {
    cudaResourceDesc square = filled(make_cudaExtent(4, 4, 0), cudaArraySurfaceLoadStore);
    for (int mode = 0; mode < 16; mode++)
        sweep<<<1, 1>>>(create(square, mode & 3, mode >> 2 & 1, mode >> 3), mode >> 3 ? 0.25f : 1.0f);

    int words[4] = {7, 0x40ff8001, -9, 11}, *memory;
    cudaMalloc(&memory, 512);
    cudaMemcpy(memory, words, sizeof words, cudaMemcpyHostToDevice);
    cudaResourceDesc rows = {cudaResourceTypePitch2D}, line = {cudaResourceTypeLinear};
    rows.res.pitch2D = {memory, cudaCreateChannelDesc<uchar4>(), 4, 1, 512};
    line.res.linear = {memory, cudaCreateChannelDesc<int>(), sizeof words};
    cudaResourceDesc volume = filled(make_cudaExtent(4, 4, 5), 0);
    cudaResourceDesc layers = filled(make_cudaExtent(4, 4, 5), cudaArrayLayered);
    cudaResourceDesc cube = filled(make_cudaExtent(4, 4, 6), cudaArrayCubemap);
    others<<<1, 1>>>(create(rows, 1, 0, 0, 1), create(line, 1, 0, 0), create(volume, 1, 1, 0), create(layers, 1, 0, 0),
                     create(cube, 1, 0, 1));

    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &square);
    paint<<<1, 4>>>(surface);
    float row[4];
    cudaMemcpy2DFromArray(row, 16, square.res.array.array, 0, 0, 16, 1, cudaMemcpyDeviceToHost);
    printf("%g %g %g %g, status %d\n", row[0], row[1], row[2], row[3], (int)cudaGetLastError());
}
