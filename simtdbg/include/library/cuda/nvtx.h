// NVTX annotations. As when no profiler is attached, they do nothing.
typedef uint64_t nvtxRangeId_t;

enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum nvtxMessageType_t { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };

union nvtxMessageValue_t {
    const char *ascii;
};

struct nvtxEventAttributes_t {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
    } payload;
    int32_t messageType;
    nvtxMessageValue_t message;
};

const int NVTX_VERSION = 3;
const int NVTX_EVENT_ATTRIB_STRUCT_SIZE = sizeof(nvtxEventAttributes_t);
const int NVTX_NO_PUSH_POP_TRACKING = -2;

#define ANNOTATIONS(suffix, Label)                                                  \
    __host__ void nvtxMark##suffix(Label) {}                                        \
    __host__ int nvtxRangePush##suffix(Label) { return NVTX_NO_PUSH_POP_TRACKING; } \
    __host__ nvtxRangeId_t nvtxRangeStart##suffix(Label) { return 0; }

ANNOTATIONS(, const char *)
ANNOTATIONS(A, const char *)
ANNOTATIONS(Ex, const nvtxEventAttributes_t *)

struct nvtxDomainRegistration_st {};
typedef nvtxDomainRegistration_st *nvtxDomainHandle_t;

__host__ nvtxDomainHandle_t nvtxDomainCreateA(const char *) { return 0; }
__host__ void nvtxDomainDestroy(nvtxDomainHandle_t) {}
__host__ void nvtxDomainMarkEx(nvtxDomainHandle_t, const nvtxEventAttributes_t *) {}
__host__ int nvtxDomainRangePushEx(nvtxDomainHandle_t, const nvtxEventAttributes_t *) {
    return NVTX_NO_PUSH_POP_TRACKING;
}
__host__ int nvtxDomainRangePop(nvtxDomainHandle_t) { return NVTX_NO_PUSH_POP_TRACKING; }
__host__ int nvtxRangePop() { return NVTX_NO_PUSH_POP_TRACKING; }
__host__ void nvtxRangeEnd(nvtxRangeId_t) {}
__host__ void nvtxNameOsThreadA(uint32_t, const char *) {}
__host__ void nvtxNameCudaStreamA(cudaStream_t, const char *) {}
