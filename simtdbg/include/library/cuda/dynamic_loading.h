// `dlopen` for the driver and NVRTC, and `cuGetProcAddress`. They look in tables, and load nothing.
#define AS(name, function) {name, (void *)function},
#define PLAIN(name) AS(#name, name)
#define V2(name) AS(#name "_v2", name)  // the first version has other parameters
#define BOTH(name) PLAIN(name) V2(name)

struct __simt_symbol {
    const char *name;
    void *function;
};

__host__ void *__simt_find_symbol(const __simt_symbol *table, const char *name) {
    while (table->name && strcmp(table->name, name)) table++;
    return table->function;
}

enum CUdriverProcAddress_flags {
    CU_GET_PROC_ADDRESS_DEFAULT, CU_GET_PROC_ADDRESS_LEGACY_STREAM, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
};
enum CUdriverProcAddressQueryResult {
    CU_GET_PROC_ADDRESS_SUCCESS, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT,
};

__host__ void *__simt_driver_symbol(const char *name) {
    typedef CUresult Create(CUcontext *, unsigned, CUdevice);
    typedef CUresult CreateWith(CUcontext *, CUctxCreateParams *, unsigned, CUdevice);
    static const __simt_symbol table[] = {
        AS("cuCtxCreate_v2", (Create *)cuCtxCreate) AS("cuCtxCreate_v4", (CreateWith *)cuCtxCreate)
        AS("cuGetProcAddress", __simt_first_proc_address) V2(cuGetProcAddress)
        PLAIN(cuArrayDestroy) PLAIN(cuCtxDisablePeerAccess) PLAIN(cuCtxEnablePeerAccess) PLAIN(cuCtxGetCurrent)
        PLAIN(cuCtxGetDevice) PLAIN(cuCtxGetLimit) PLAIN(cuCtxGetStreamPriorityRange) PLAIN(cuCtxSetCurrent)
        PLAIN(cuCtxSetLimit) PLAIN(cuCtxSynchronize) PLAIN(cuDeviceCanAccessPeer) PLAIN(cuDeviceComputeCapability)
        PLAIN(cuDeviceGet) PLAIN(cuDeviceGetAttribute) PLAIN(cuDeviceGetCount) PLAIN(cuDeviceGetName)
        PLAIN(cuDevicePrimaryCtxRetain) PLAIN(cuDriverGetVersion) PLAIN(cuEventCreate) PLAIN(cuEventQuery)
        PLAIN(cuEventRecord) PLAIN(cuEventSynchronize) PLAIN(cuFuncGetAttribute) PLAIN(cuFuncSetAttribute)
        PLAIN(cuFuncSetCacheConfig) PLAIN(cuGetErrorName) PLAIN(cuGetErrorString) PLAIN(cuGraphDestroy)
        PLAIN(cuGraphExecDestroy) PLAIN(cuGraphInstantiateWithFlags) PLAIN(cuGraphLaunch) PLAIN(cuInit)
        PLAIN(cuKernelGetFunction) PLAIN(cuLaunchCooperativeKernel) PLAIN(cuLaunchHostFunc) PLAIN(cuLaunchKernel)
        PLAIN(cuLaunchKernelEx) PLAIN(cuLibraryGetGlobal) PLAIN(cuLibraryGetKernel) PLAIN(cuLibraryGetModule)
        PLAIN(cuLibraryLoadData) PLAIN(cuLibraryLoadFromFile) PLAIN(cuLibraryUnload) PLAIN(cuLinkComplete)
        PLAIN(cuLinkDestroy) PLAIN(cuMemAddressFree) PLAIN(cuMemAddressReserve) PLAIN(cuMemAllocAsync)
        PLAIN(cuMemAllocManaged) PLAIN(cuMemCreate) PLAIN(cuMemFreeAsync) PLAIN(cuMemFreeHost) PLAIN(cuMemGetAccess)
        PLAIN(cuMemGetAllocationGranularity) PLAIN(cuMemGetAllocationPropertiesFromHandle) PLAIN(cuMemHostAlloc)
        PLAIN(cuMemHostUnregister) PLAIN(cuMemMap) PLAIN(cuMemRelease) PLAIN(cuMemRetainAllocationHandle)
        PLAIN(cuMemSetAccess) PLAIN(cuMemUnmap) PLAIN(cuMemcpy) PLAIN(cuMemcpyAsync) PLAIN(cuMemcpyPeer)
        PLAIN(cuMemsetD16Async) PLAIN(cuMemsetD2D16Async) PLAIN(cuMemsetD2D32Async) PLAIN(cuMemsetD2D8Async)
        PLAIN(cuMemsetD32Async) PLAIN(cuMemsetD8Async) PLAIN(cuModuleGetFunction) PLAIN(cuModuleLoad)
        PLAIN(cuModuleLoadData) PLAIN(cuModuleLoadDataEx) PLAIN(cuModuleUnload)
        PLAIN(cuOccupancyMaxActiveBlocksPerMultiprocessor) PLAIN(cuOccupancyMaxPotentialBlockSize)
        PLAIN(cuPointerGetAttribute) PLAIN(cuProfilerStart) PLAIN(cuProfilerStop) PLAIN(cuStreamCreate)
        PLAIN(cuStreamCreateWithPriority) PLAIN(cuStreamEndCapture) PLAIN(cuStreamIsCapturing) PLAIN(cuStreamQuery)
        PLAIN(cuStreamSynchronize) PLAIN(cuStreamWaitEvent) PLAIN(cuSurfObjectCreate) PLAIN(cuSurfObjectDestroy)
        PLAIN(cuTensorMapEncodeTiled) PLAIN(cuTexObjectCreate) PLAIN(cuTexObjectDestroy)
        BOTH(cuCtxDestroy) BOTH(cuCtxPopCurrent) BOTH(cuCtxPushCurrent) BOTH(cuDevicePrimaryCtxRelease)
        BOTH(cuEventDestroy) BOTH(cuEventElapsedTime) BOTH(cuLinkAddData) BOTH(cuLinkAddFile) BOTH(cuLinkCreate)
        BOTH(cuMemHostRegister) BOTH(cuStreamDestroy)
        V2(cuArray3DCreate) V2(cuArray3DGetDescriptor) V2(cuArrayCreate) V2(cuArrayGetDescriptor) V2(cuDeviceTotalMem)
        V2(cuMemAlloc) V2(cuMemAllocHost) V2(cuMemAllocPitch) V2(cuMemFree) V2(cuMemGetAddressRange) V2(cuMemGetInfo)
        V2(cuMemHostGetDevicePointer) V2(cuMemcpy2D) V2(cuMemcpy2DAsync) V2(cuMemcpy2DUnaligned) V2(cuMemcpy3D)
        V2(cuMemcpy3DAsync) V2(cuMemcpyAtoD) V2(cuMemcpyAtoH) V2(cuMemcpyDtoA) V2(cuMemcpyDtoD) V2(cuMemcpyDtoDAsync)
        V2(cuMemcpyDtoH) V2(cuMemcpyDtoHAsync) V2(cuMemcpyHtoA) V2(cuMemcpyHtoD) V2(cuMemcpyHtoDAsync) V2(cuMemsetD16)
        V2(cuMemsetD2D16) V2(cuMemsetD2D32) V2(cuMemsetD2D8) V2(cuMemsetD32) V2(cuMemsetD8) V2(cuModuleGetGlobal)
        V2(cuStreamBeginCapture)
        {}};
    return __simt_find_symbol(table, name);
}

__host__ void *__simt_nvrtc_symbol(const char *name) {
    static const __simt_symbol table[] = {
        PLAIN(nvrtcAddNameExpression) PLAIN(nvrtcCompileProgram) PLAIN(nvrtcCreateProgram) PLAIN(nvrtcDestroyProgram)
        PLAIN(nvrtcGetCUBIN) PLAIN(nvrtcGetCUBINSize) PLAIN(nvrtcGetErrorString) PLAIN(nvrtcGetLTOIR)
        PLAIN(nvrtcGetLTOIRSize) PLAIN(nvrtcGetLoweredName) PLAIN(nvrtcGetPTX) PLAIN(nvrtcGetPTXSize)
        PLAIN(nvrtcGetProgramLog) PLAIN(nvrtcGetProgramLogSize) PLAIN(nvrtcVersion)
        {}};
    return __simt_find_symbol(table, name);
}

// A name that the real library may have gives a pointer that is refused when it is called.
__host__ void *__simt_lacking_symbol(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) || !isupper(name[length])) return 0;
    return __simt_runtime_call<void *>("lacking_function", name);
}

// Takes a name without its suffix, and chooses among its versions.
__host__ CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                                   CUdriverProcAddressQueryResult *status) {
    if (!name || !function) return (CUresult)__simt_runtime_call<cudaError_t>("invalid_value");
    const char *suffix = version < 3020 ? "" : "_v2";
    if (!strcmp(name, "cuCtxCreate") && version >= 11040) suffix = version >= 12050 ? "_v4" : "_v3";
    if (!strcmp(name, "cuGetProcAddress") && version < 12000) suffix = "";
    if (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        __simt_runtime_call<void>("refuse", "cuGetProcAddress for the per-thread default stream");
    if (!strcmp(name, "cuGraphInstantiate") && version >= 12000) suffix = "WithFlags";
    char versioned[128];
    snprintf(versioned, sizeof versioned, "%s%s", name, suffix);
    *function = __simt_driver_symbol(versioned);
    if (!*function) *function = __simt_driver_symbol(name);
    if (!*function) *function = __simt_lacking_symbol(name, "cu");
    if (status) *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

__host__ CUresult __simt_first_proc_address(const char *name, void **function, int version, cuuint64_t flags) {
    CUresult status = cuGetProcAddress(name, function, version, flags, 0);
    return status || *function ? status : CUDA_ERROR_NOT_FOUND;
}

struct __simt_shared_library {
    const char *file, *prefix;
    int users;
};
__simt_shared_library __simt_shared_libraries[] = {{"libcuda.so", "cu"}, {"libnvrtc.so", "nvrtc"}};
thread_local char __simt_load_error[200];
thread_local bool __simt_has_load_error;

#define FAIL(result, ...) \
    return snprintf(__simt_load_error, sizeof __simt_load_error, __VA_ARGS__), __simt_has_load_error = true, result

__host__ char *dlerror() {
    bool has_error = __simt_has_load_error;
    __simt_has_load_error = false;
    return has_error ? __simt_load_error : 0;
}

// Only the file's name counts, whatever its folder and its version.
__host__ void *dlopen(const char *path, int flags) {
    if (!path) __simt_runtime_call<void>("refuse", "a dlopen of the program itself");
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    if (!(flags & 3 /* RTLD_LAZY or RTLD_NOW */)) FAIL(nullptr, "%s: invalid mode for dlopen(): Invalid argument", path);
    for (__simt_shared_library &library : __simt_shared_libraries) {
        size_t length = strlen(library.file);
        if (!strncmp(file, library.file, length) && (!file[length] || file[length] == '.'))
            return __atomic_fetch_add(&library.users, 1, __ATOMIC_RELAXED), &library;
    }
    return __simt_runtime_call<void *>("refuse_library", path);
}

__host__ int dlclose(void *handle) {
    __simt_shared_library *library = (__simt_shared_library *)handle;
    if (!__atomic_load_n(&library->users, __ATOMIC_RELAXED)) FAIL(-1, "%s: shared object not open", library->file);
    return __atomic_fetch_sub(&library->users, 1, __ATOMIC_RELAXED), 0;
}

__host__ void *dlsym(void *handle, const char *name) {
    if (!handle || handle == (void *)-1L) __simt_runtime_call<void>("refuse", "a dlsym with RTLD_DEFAULT or RTLD_NEXT");
    __simt_shared_library *library = (__simt_shared_library *)handle;
    void *found = library == __simt_shared_libraries ? __simt_driver_symbol(name) : __simt_nvrtc_symbol(name);
    if (found || (found = __simt_lacking_symbol(name, library->prefix))) return found;
    FAIL(nullptr, "%s: undefined symbol: %s", library->file, name);
}
