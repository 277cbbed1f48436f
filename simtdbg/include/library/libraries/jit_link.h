// nvJitLink. It links PTX, or what simtdbg's NVRTC has made, into an image for `cuModuleLoadData`.
#define LINK(handler, ...) __simt_runtime_call<nvJitLinkResult>("jit_link_" #handler, __func__, __VA_ARGS__)

enum nvJitLinkResult {
    NVJITLINK_SUCCESS, NVJITLINK_ERROR_UNRECOGNIZED_OPTION, NVJITLINK_ERROR_MISSING_ARCH, NVJITLINK_ERROR_INVALID_INPUT,
    NVJITLINK_ERROR_PTX_COMPILE, NVJITLINK_ERROR_NVVM_COMPILE, NVJITLINK_ERROR_INTERNAL, NVJITLINK_ERROR_THREADPOOL,
    NVJITLINK_ERROR_UNRECOGNIZED_INPUT, NVJITLINK_ERROR_FINALIZE,
};
enum nvJitLinkInputType {
    NVJITLINK_INPUT_NONE, NVJITLINK_INPUT_CUBIN, NVJITLINK_INPUT_PTX, NVJITLINK_INPUT_LTOIR, NVJITLINK_INPUT_FATBIN,
    NVJITLINK_INPUT_OBJECT, NVJITLINK_INPUT_LIBRARY, NVJITLINK_INPUT_INDEX, NVJITLINK_INPUT_ANY = 10,
};

struct nvJitLink {};
typedef nvJitLink *nvJitLinkHandle;

__host__ nvJitLinkResult nvJitLinkVersion(unsigned *major, unsigned *minor) {
    if (!major || !minor) return NVJITLINK_ERROR_INVALID_INPUT;
    return *major = CUDART_VERSION / 1000, *minor = CUDART_VERSION % 1000 / 10, NVJITLINK_SUCCESS;
}

__host__ nvJitLinkResult nvJitLinkCreate(nvJitLinkHandle *link, uint32_t count, const char **options) {
    return LINK(create, link, count, options);
}

__host__ nvJitLinkResult nvJitLinkDestroy(nvJitLinkHandle *link) { return LINK(destroy, link); }
__host__ nvJitLinkResult nvJitLinkComplete(nvJitLinkHandle link) { return LINK(complete, link); }

__host__ nvJitLinkResult nvJitLinkAddData(nvJitLinkHandle link, nvJitLinkInputType type, const void *data, size_t size,
                                          const char *name) {
    return LINK(add, link, type, data, size, name);
}

__host__ nvJitLinkResult nvJitLinkAddFile(nvJitLinkHandle link, nvJitLinkInputType type, const char *path) {
    char *text = __simt_read_module(path);
    nvJitLinkResult status = LINK(add, link, type, text, text ? strlen(text) + 1 : 0, path);
    free(text);
    return status;
}

#define OUTPUT(name, T)                                                                                                   \
    __host__ nvJitLinkResult nvJitLinkGet##name(nvJitLinkHandle link, T *to) { return LINK(output, link, #name, to, 0); } \
    __host__ nvJitLinkResult nvJitLinkGet##name##Size(nvJitLinkHandle link, size_t *size) {                               \
        return LINK(output, link, #name, 0, size);                                                                        \
    }

OUTPUT(LinkedCubin, void)
OUTPUT(LinkedPtx, char)
OUTPUT(ErrorLog, char)
OUTPUT(InfoLog, char)
