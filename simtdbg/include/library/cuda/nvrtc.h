// NVRTC. It compiles with simtdbg's own front end, and what it gives as PTX or as a cubin is for `cuModuleLoadData`.
#define NVRTC __simt_runtime_call<nvrtcResult>

enum nvrtcResult {
    NVRTC_SUCCESS = 0,
    NVRTC_ERROR_OUT_OF_MEMORY = 1,
    NVRTC_ERROR_PROGRAM_CREATION_FAILURE = 2,
    NVRTC_ERROR_INVALID_INPUT = 3,
    NVRTC_ERROR_INVALID_PROGRAM = 4,
    NVRTC_ERROR_INVALID_OPTION = 5,
    NVRTC_ERROR_COMPILATION = 6,
    NVRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7,
    NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION = 8,
    NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION = 9,
    NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID = 10,
    NVRTC_ERROR_INTERNAL_ERROR = 11,
};

struct _nvrtcProgram {};
typedef _nvrtcProgram *nvrtcProgram;

__host__ const char *nvrtcGetErrorString(nvrtcResult status) {
    return __simt_runtime_call<const char *>("nvrtcGetErrorString", status);
}

__host__ nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = CUDART_VERSION / 1000;
    *minor = CUDART_VERSION % 1000 / 10;
    return NVRTC_SUCCESS;
}

__host__ nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name, int count,
                                        const char *const *headers, const char *const *header_names) {
    return NVRTC("nvrtcCreateProgram", program, source, name, count, headers, header_names);
}

__host__ nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return NVRTC("nvrtcDestroyProgram", program); }

__host__ nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char *expression) {
    return NVRTC("nvrtcAddNameExpression", program, expression);
}

__host__ nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    return NVRTC("nvrtcCompileProgram", program, count, options);
}

__host__ nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char *expression, const char **name) {
    return NVRTC("nvrtcGetLoweredName", program, expression, name);
}

#define OUTPUT(name, kind)                                                        \
    __host__ nvrtcResult name(nvrtcProgram program, char *text) {                 \
        return NVRTC("nvrtc_output", program, kind, text, 0);                     \
    }                                                                             \
    __host__ nvrtcResult name##Size(nvrtcProgram program, size_t *size) {         \
        return NVRTC("nvrtc_output", program, kind, 0, size);                     \
    }

OUTPUT(nvrtcGetProgramLog, 1)
OUTPUT(nvrtcGetPTX, 0)
OUTPUT(nvrtcGetCUBIN, 0)
OUTPUT(nvrtcGetLTOIR, 2)
