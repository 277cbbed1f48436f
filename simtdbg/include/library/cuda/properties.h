// What the device reports about itself. The runtime reads these two declarations, and fills each field of
// `cudaDeviceProp` from the attributes in its comment.
enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1,
    cudaDevAttrMaxBlockDimX = 2,
    cudaDevAttrMaxBlockDimY = 3,
    cudaDevAttrMaxBlockDimZ = 4,
    cudaDevAttrMaxGridDimX = 5,
    cudaDevAttrMaxGridDimY = 6,
    cudaDevAttrMaxGridDimZ = 7,
    cudaDevAttrMaxSharedMemoryPerBlock = 8,
    cudaDevAttrTotalConstantMemory = 9,
    cudaDevAttrWarpSize = 10,
    cudaDevAttrMaxPitch = 11,
    cudaDevAttrMaxRegistersPerBlock = 12,
    cudaDevAttrClockRate = 13,
    cudaDevAttrTextureAlignment = 14,
    cudaDevAttrGpuOverlap = 15,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrKernelExecTimeout = 17,
    cudaDevAttrIntegrated = 18,
    cudaDevAttrCanMapHostMemory = 19,
    cudaDevAttrComputeMode = 20,
    cudaDevAttrMaxTexture1DWidth = 21,
    cudaDevAttrMaxTexture2DWidth = 22,
    cudaDevAttrMaxTexture2DHeight = 23,
    cudaDevAttrMaxTexture3DWidth = 24,
    cudaDevAttrMaxTexture3DHeight = 25,
    cudaDevAttrMaxTexture3DDepth = 26,
    cudaDevAttrMaxTexture2DLayeredWidth = 27,
    cudaDevAttrMaxTexture2DLayeredHeight = 28,
    cudaDevAttrMaxTexture2DLayeredLayers = 29,
    cudaDevAttrSurfaceAlignment = 30,
    cudaDevAttrConcurrentKernels = 31,
    cudaDevAttrEccEnabled = 32,
    cudaDevAttrPciBusId = 33,
    cudaDevAttrPciDeviceId = 34,
    cudaDevAttrTccDriver = 35,
    cudaDevAttrMemoryClockRate = 36,
    cudaDevAttrGlobalMemoryBusWidth = 37,
    cudaDevAttrL2CacheSize = 38,
    cudaDevAttrMaxThreadsPerMultiProcessor = 39,
    cudaDevAttrAsyncEngineCount = 40,
    cudaDevAttrUnifiedAddressing = 41,
    cudaDevAttrMaxTexture1DLayeredWidth = 42,
    cudaDevAttrMaxTexture1DLayeredLayers = 43,
    cudaDevAttrPciDomainId = 50,
    cudaDevAttrTexturePitchAlignment = 51,
    cudaDevAttrMaxTexture1DLinearWidth = 69,
    cudaDevAttrMaxTexture2DLinearWidth = 70,
    cudaDevAttrMaxTexture2DLinearHeight = 71,
    cudaDevAttrMaxTexture2DLinearPitch = 72,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76,
    cudaDevAttrStreamPrioritiesSupported = 78,
    cudaDevAttrGlobalL1CacheSupported = 79,
    cudaDevAttrLocalL1CacheSupported = 80,
    cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
    cudaDevAttrMaxRegistersPerMultiprocessor = 82,
    cudaDevAttrManagedMemory = 83,
    cudaDevAttrIsMultiGpuBoard = 84,
    cudaDevAttrMultiGpuBoardGroupID = 85,
    cudaDevAttrHostNativeAtomicSupported = 86,
    cudaDevAttrSingleToDoublePrecisionPerfRatio = 87,
    cudaDevAttrPageableMemoryAccess = 88,
    cudaDevAttrConcurrentManagedAccess = 89,
    cudaDevAttrComputePreemptionSupported = 90,
    cudaDevAttrCanUseHostPointerForRegisteredMem = 91,
    cudaDevAttrCooperativeLaunch = 95,
    cudaDevAttrCooperativeMultiDeviceLaunch = 96,
    cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
    cudaDevAttrHostRegisterSupported = 99,
    cudaDevAttrPageableMemoryAccessUsesHostPageTables = 100,
    cudaDevAttrDirectManagedMemAccessFromHost = 101,
    cudaDevAttrMaxBlocksPerMultiprocessor = 106,
    cudaDevAttrMaxPersistingL2CacheSize = 108,
    cudaDevAttrMaxAccessPolicyWindowSize = 109,
    cudaDevAttrReservedSharedMemoryPerBlock = 111,
    cudaDevAttrMemoryPoolsSupported = 115,
    cudaDevAttrClusterLaunch = 120,
};

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    size_t sharedMemPerBlock;  // MaxSharedMemoryPerBlock
    int regsPerBlock;  // MaxRegistersPerBlock
    int warpSize;  // WarpSize
    size_t memPitch;  // MaxPitch
    int maxThreadsPerBlock;  // MaxThreadsPerBlock
    int maxThreadsDim[3];  // MaxBlockDimX MaxBlockDimY MaxBlockDimZ
    int maxGridSize[3];  // MaxGridDimX MaxGridDimY MaxGridDimZ
    int clockRate;  // ClockRate
    size_t totalConstMem;  // TotalConstantMemory
    int major;  // ComputeCapabilityMajor
    int minor;  // ComputeCapabilityMinor
    size_t textureAlignment;  // TextureAlignment
    size_t texturePitchAlignment;  // TexturePitchAlignment
    int deviceOverlap;  // GpuOverlap
    int multiProcessorCount;  // MultiProcessorCount
    int kernelExecTimeoutEnabled;  // KernelExecTimeout
    int integrated;  // Integrated
    int canMapHostMemory;  // CanMapHostMemory
    int computeMode;  // ComputeMode
    int maxTexture1D;  // MaxTexture1DWidth
    int maxTexture1DLinear;  // MaxTexture1DLinearWidth
    int maxTexture2D[2];  // MaxTexture2DWidth MaxTexture2DHeight
    int maxTexture2DLinear[3];  // MaxTexture2DLinearWidth MaxTexture2DLinearHeight MaxTexture2DLinearPitch
    int maxTexture3D[3];  // MaxTexture3DWidth MaxTexture3DHeight MaxTexture3DDepth
    int maxTexture1DLayered[2];  // MaxTexture1DLayeredWidth MaxTexture1DLayeredLayers
    int maxTexture2DLayered[3];  // MaxTexture2DLayeredWidth MaxTexture2DLayeredHeight MaxTexture2DLayeredLayers
    size_t surfaceAlignment;  // SurfaceAlignment
    int concurrentKernels;  // ConcurrentKernels
    int ECCEnabled;  // EccEnabled
    int pciBusID;  // PciBusId
    int pciDeviceID;  // PciDeviceId
    int pciDomainID;  // PciDomainId
    int tccDriver;  // TccDriver
    int asyncEngineCount;  // AsyncEngineCount
    int unifiedAddressing;  // UnifiedAddressing
    int memoryClockRate;  // MemoryClockRate
    int memoryBusWidth;  // GlobalMemoryBusWidth
    int l2CacheSize;  // L2CacheSize
    int persistingL2CacheMaxSize;  // MaxPersistingL2CacheSize
    int maxThreadsPerMultiProcessor;  // MaxThreadsPerMultiProcessor
    int streamPrioritiesSupported;  // StreamPrioritiesSupported
    int globalL1CacheSupported;  // GlobalL1CacheSupported
    int localL1CacheSupported;  // LocalL1CacheSupported
    size_t sharedMemPerMultiprocessor;  // MaxSharedMemoryPerMultiprocessor
    int regsPerMultiprocessor;  // MaxRegistersPerMultiprocessor
    int managedMemory;  // ManagedMemory
    int isMultiGpuBoard;  // IsMultiGpuBoard
    int multiGpuBoardGroupID;  // MultiGpuBoardGroupID
    int hostNativeAtomicSupported;  // HostNativeAtomicSupported
    int singleToDoublePrecisionPerfRatio;  // SingleToDoublePrecisionPerfRatio
    int pageableMemoryAccess;  // PageableMemoryAccess
    int concurrentManagedAccess;  // ConcurrentManagedAccess
    int computePreemptionSupported;  // ComputePreemptionSupported
    int canUseHostPointerForRegisteredMem;  // CanUseHostPointerForRegisteredMem
    int cooperativeLaunch;  // CooperativeLaunch
    int cooperativeMultiDeviceLaunch;  // CooperativeMultiDeviceLaunch
    size_t sharedMemPerBlockOptin;  // MaxSharedMemoryPerBlockOptin
    int pageableMemoryAccessUsesHostPageTables;  // PageableMemoryAccessUsesHostPageTables
    int directManagedMemAccessFromHost;  // DirectManagedMemAccessFromHost
    int maxBlocksPerMultiProcessor;  // MaxBlocksPerMultiprocessor
    int accessPolicyMaxWindowSize;  // MaxAccessPolicyWindowSize
    size_t reservedSharedMemPerBlock;  // ReservedSharedMemoryPerBlock
    int hostRegisterSupported;  // HostRegisterSupported
    int memoryPoolsSupported;  // MemoryPoolsSupported
    int clusterLaunch;  // ClusterLaunch
};
