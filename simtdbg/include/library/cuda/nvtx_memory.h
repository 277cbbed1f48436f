// NVTX's descriptions of pools, names and permissions. As when no tool is attached, they do nothing.
// The checkers refuse them, since they would pass what the program has declared wrong.
const int NVTX_EXT_COMPATID_MEM = 0x0102;
const int NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR = 1;
const int NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT = 2;
const int NVTX_MEM_TYPE_VIRTUAL_ADDRESS = 1;
const int NVTX_MEM_REGION_REF_TYPE_POINTER = 1;
const int NVTX_MEM_PERMISSIONS_REGION_FLAGS_NONE = 0;
const int NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ = 1;
const int NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE = 2;
const int NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC = 4;
const int NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET = 8;

struct nvtxMemHeap_t {};
struct nvtxMemPermissions_t {};
typedef nvtxMemHeap_t *nvtxMemHeapHandle_t;
typedef nvtxMemPermissions_t *nvtxMemPermissionsHandle_t;

union nvtxMemRegionRef_t {
    const void *pointer;
};

struct nvtxMemVirtualRangeDesc_t {
    size_t size;
    const void *ptr;
};

struct nvtxMemRegionNameDesc_t {
    uint32_t regionRefType, nameType;
    nvtxMemRegionRef_t region;
    nvtxMessageValue_t name;
    uint32_t category, reserved0;
};

struct nvtxMemPermissionsAssignRegionDesc_t {
    uint32_t flags, regionRefType;
    nvtxMemRegionRef_t region;
};

struct nvtxMemHeapDesc_t {
    uint16_t extCompatID, structSize;
    uint32_t reserved0, usage, type;
    size_t typeSpecificDescSize;
    const void *typeSpecificDesc;
    uint32_t category, messageType;
    nvtxMessageValue_t message;
};

__host__ void __simt_annotate_memory() {
    __simt_runtime_call<void>("uncheckable", "checking accesses against NVTX's pools and permissions");
}

__host__ nvtxMemHeapHandle_t nvtxMemHeapRegister(nvtxDomainHandle_t, const nvtxMemHeapDesc_t *) {
    __simt_annotate_memory();
    return (nvtxMemHeapHandle_t)-1L;
}

__host__ void nvtxMemHeapUnregister(nvtxDomainHandle_t, nvtxMemHeapHandle_t) {}
__host__ void nvtxMemHeapReset(nvtxDomainHandle_t, nvtxMemHeapHandle_t) {}
__host__ nvtxMemPermissionsHandle_t nvtxMemCudaGetProcessWidePermissions(nvtxDomainHandle_t) { return 0; }

// A call on several regions, and the members of its argument after the two that all have.
#define BATCH(name, ...)                   \
    struct name##Batch_t {                 \
        uint16_t extCompatID, structSize;  \
        __VA_ARGS__;                       \
    };                                     \
    __host__ void name(nvtxDomainHandle_t, const name##Batch_t *) { __simt_annotate_memory(); }

BATCH(nvtxMemRegionsRegister, uint32_t regionType; nvtxMemHeapHandle_t heap;
      size_t regionCount, regionDescElementSize; const void *regionDescElements)
BATCH(nvtxMemRegionsResize, uint32_t regionType; size_t regionDescCount, regionDescElementSize;
      const void *regionDescElements)
BATCH(nvtxMemRegionsUnregister, uint32_t refType; size_t refCount, refElementSize;
      const nvtxMemRegionRef_t *refElements)
BATCH(nvtxMemRegionsName, uint32_t reserved0; size_t regionCount, regionElementSize;
      const nvtxMemRegionNameDesc_t *regionElements)
BATCH(nvtxMemPermissionsAssign, uint32_t reserved0; nvtxMemPermissionsHandle_t permissions;
      size_t regionCount, regionElementSize; const nvtxMemPermissionsAssignRegionDesc_t *regionElements)
