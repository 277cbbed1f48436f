// Launching kernels, and asking about them. `Kernel` is a pointer to one, or that as a `const void *`.
#define API __simt_runtime_call<cudaError_t>
#define SHAPE grid.x, grid.y, grid.z, block.x, block.y, block.z

// What `<<<...>>>` calls.
void __simt_launch(const void *kernel, dim3 grid, dim3 block, size_t shared, cudaStream_t stream,
                   const void *arguments) {
    if (__simt_on_device()) __simt_runtime_call<void>("device_launch", kernel, SHAPE, shared, stream, arguments);
    else __simt_runtime_call<void>("launch", kernel, SHAPE, shared, stream, arguments);
}

#define LAUNCHER(name)                                                                          \
    template <typename Kernel>                                                                  \
    cudaError_t name(Kernel kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, \
                     cudaStream_t stream = 0) {                                                 \
        return API(#name, (const void *)kernel, SHAPE, shared, stream, arguments);              \
    }

LAUNCHER(cudaLaunchKernel)
LAUNCHER(cudaLaunchCooperativeKernel)

enum cudaLaunchAttributeID {
    cudaLaunchAttributeIgnore,
    cudaLaunchAttributeCooperative = 2,
    cudaLaunchAttributePriority = 8
};

union cudaLaunchAttributeValue {
    int cooperative;
    int priority;
};

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    cudaLaunchAttributeValue val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *c, const void *kernel, void **arguments) {
    for (unsigned i = 0; i < c->numAttrs; i++)
        if (c->attrs[i].id == cudaLaunchAttributeCooperative && c->attrs[i].val.cooperative)
            return cudaLaunchCooperativeKernel(kernel, c->gridDim, c->blockDim, arguments,
                                               c->dynamicSmemBytes, c->stream);
    return cudaLaunchKernel(kernel, c->gridDim, c->blockDim, arguments, c->dynamicSmemBytes, c->stream);
}

template <typename... Parameters>
cudaError_t __simt_launch_converted(const cudaLaunchConfig_t *c, const void *kernel, Parameters... values) {
    void *arguments[] = {(void *)&values..., 0};
    return cudaLaunchKernelExC(c, kernel, arguments);
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *c, void (*kernel)(Parameters...),
                               Arguments &&...arguments) {
    return __simt_launch_converted<Parameters...>(c, (const void *)kernel, arguments...);
}

struct cudaFuncAttributes {
    size_t sharedSizeBytes;
    size_t constSizeBytes;
    size_t localSizeBytes;
    int maxThreadsPerBlock;
    int numRegs;
    int ptxVersion;
    int binaryVersion;
    int cacheModeCA;
    int maxDynamicSharedSizeBytes;
    int preferredShmemCarveout;
};

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9
};

enum cudaSharedCarveout {
    cudaSharedmemCarveoutDefault = -1,
    cudaSharedmemCarveoutMaxL1 = 0,
    cudaSharedmemCarveoutMaxShared = 100
};

const int cudaOccupancyDefault = 0;
const int cudaOccupancyDisableCachingOverride = 1;

template <typename Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel kernel) {
    return API("cudaFuncGetAttributes", attributes, (const void *)kernel);
}

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel kernel, cudaFuncAttribute attribute, int value) {
    return API("cudaFuncSetAttribute", (const void *)kernel, attribute, value);
}

template <typename Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel, cudaFuncCache) { return cudaSuccess; }
template <typename Kernel> cudaError_t cudaFuncSetSharedMemConfig(Kernel, cudaSharedMemConfig) {
    return cudaSuccess;
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int threads,
                                                          size_t shared) {
    return API("cudaOccupancyMaxActiveBlocksPerMultiprocessor", blocks, (const void *)kernel, threads,
               shared);
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, Kernel kernel, int threads,
                                                                   size_t shared, unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

// The largest block that keeps the most threads resident, and a grid of them that fills the device.
template <typename Kernel, typename SharedFor>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, Kernel kernel,
                                                           SharedFor shared_for, int limit = 0) {
    cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
    if (status != cudaSuccess) return status;
    if (limit == 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;

    int warp, sms;
    cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0);
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    int best_threads = 0, best_blocks = 0;
    for (int threads = limit; threads > 0; threads = (threads - 1) / warp * warp) {
        int blocks;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_for(threads));
        if (blocks * threads > best_blocks * best_threads) {
            best_threads = threads;
            best_blocks = blocks;
        }
    }
    *grid = best_blocks * sms;
    *block = best_threads;
    return cudaSuccess;
}

struct __simt_fixed_shared {
    size_t bytes;
    size_t operator()(int) const { return bytes; }
};

template <typename Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, Kernel kernel, size_t shared = 0,
                                               int limit = 0) {
    __simt_fixed_shared shared_for = {shared};
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, shared_for, limit);
}
