// nvJPEG. It needs no buffers of its own, and so never calls the allocators. The handlers are in runtime/libraries/jpeg.py.
#define JPEG(handler, ...) __simt_runtime_call<nvjpegStatus_t>("jpeg_" #handler, __func__, __VA_ARGS__)
#define FUNCTION(name, ...) __host__ nvjpegStatus_t nvjpeg##name(__VA_ARGS__)
#define REQUIRE(condition, reason) \
    if (!(condition)) return JPEG(fail, reason)
#define GIVEN(condition) REQUIRE(condition, "a handle or a pointer is null")
#define TRY(call) \
    if (nvjpegStatus_t status = call) return status
#define SUCCEED(...) return __VA_ARGS__, NVJPEG_STATUS_SUCCESS

enum nvjpegStatus_t {
    NVJPEG_STATUS_SUCCESS, NVJPEG_STATUS_NOT_INITIALIZED, NVJPEG_STATUS_INVALID_PARAMETER, NVJPEG_STATUS_BAD_JPEG,
    NVJPEG_STATUS_JPEG_NOT_SUPPORTED, NVJPEG_STATUS_ALLOCATOR_FAILURE, NVJPEG_STATUS_EXECUTION_FAILED,
    NVJPEG_STATUS_ARCH_MISMATCH, NVJPEG_STATUS_INTERNAL_ERROR, NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED,
    NVJPEG_STATUS_INCOMPLETE_BITSTREAM,
};
enum nvjpegChromaSubsampling_t {
    NVJPEG_CSS_UNKNOWN = -1, NVJPEG_CSS_444, NVJPEG_CSS_422, NVJPEG_CSS_420, NVJPEG_CSS_440, NVJPEG_CSS_411,
    NVJPEG_CSS_410, NVJPEG_CSS_GRAY, NVJPEG_CSS_410V,
};
enum nvjpegOutputFormat_t {
    NVJPEG_OUTPUT_UNCHANGED, NVJPEG_OUTPUT_YUV, NVJPEG_OUTPUT_Y, NVJPEG_OUTPUT_RGB, NVJPEG_OUTPUT_BGR,
    NVJPEG_OUTPUT_RGBI, NVJPEG_OUTPUT_BGRI,
};
enum nvjpegInputFormat_t { NVJPEG_INPUT_RGB = 3, NVJPEG_INPUT_BGR, NVJPEG_INPUT_RGBI, NVJPEG_INPUT_BGRI };
enum nvjpegBackend_t { NVJPEG_BACKEND_DEFAULT, NVJPEG_BACKEND_HYBRID, NVJPEG_BACKEND_GPU_HYBRID, NVJPEG_BACKEND_HARDWARE };
enum nvjpegJpegEncoding_t {
    NVJPEG_ENCODING_UNKNOWN, NVJPEG_ENCODING_BASELINE_DCT = 0xc0, NVJPEG_ENCODING_EXTENDED_SEQUENTIAL_DCT_HUFFMAN,
    NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN, NVJPEG_ENCODING_LOSSLESS_HUFFMAN,
};

struct nvjpegImage_t {
    unsigned char *channel[4];
    size_t pitch[4];
};

typedef int (*tDevMalloc)(void **, size_t);
typedef int (*tDevFree)(void *);
typedef int (*tPinnedMalloc)(void **, size_t, unsigned);
typedef int (*tPinnedFree)(void *);

struct nvjpegDevAllocator_t {
    tDevMalloc dev_malloc;
    tDevFree dev_free;
};

struct nvjpegPinnedAllocator_t {
    tPinnedMalloc pinned_malloc;
    tPinnedFree pinned_free;
};

// The objects lie on the heap, so that using a destroyed one is a finding.
#define OBJECT(name, ...)                \
    struct nvjpeg##name { __VA_ARGS__ }; \
    typedef nvjpeg##name *nvjpeg##name##_t;
#define CREATE(name, ...)                                                                     \
    {                                                                                         \
        GIVEN(result);                                                                        \
        SUCCEED(*result = (nvjpeg##name *)malloc(sizeof **result), **result = {__VA_ARGS__}); \
    }
#define DESTROY(function, name, ...)              \
    FUNCTION(function, nvjpeg##name##_t object) { \
        GIVEN(object);                            \
        SUCCEED(__VA_ARGS__ free(object));        \
    }

OBJECT(Handle, unsigned flags;)
OBJECT(JpegState, int batch, format, phase; unsigned char *data; size_t length;)
OBJECT(JpegStream, unsigned char *data; size_t length; int count, widths[4], heights[4]; nvjpegChromaSubsampling_t sampling;)
OBJECT(JpegDecoder, nvjpegBackend_t backend;)
OBJECT(DecodeParams, nvjpegOutputFormat_t format;)
OBJECT(BufferPinned, int unused;)
OBJECT(BufferDevice, int unused;)
OBJECT(EncoderState, int unused;)
OBJECT(EncoderParams, int quality, sampling, optimizes, encoding;)

#define HANDLE nvjpegHandle_t handle
FUNCTION(CreateSimple, nvjpegHandle_t *result) CREATE(Handle)
FUNCTION(Create, nvjpegBackend_t, nvjpegDevAllocator_t *, nvjpegHandle_t *result) CREATE(Handle)
FUNCTION(CreateEx, nvjpegBackend_t, nvjpegDevAllocator_t *, nvjpegPinnedAllocator_t *, unsigned flags, nvjpegHandle_t *result)
CREATE(Handle, flags)
FUNCTION(JpegStateCreate, HANDLE, nvjpegJpegState_t *result) CREATE(JpegState)
FUNCTION(DecoderStateCreate, HANDLE, nvjpegJpegDecoder_t, nvjpegJpegState_t *result) CREATE(JpegState)
FUNCTION(JpegStreamCreate, HANDLE, nvjpegJpegStream_t *result) CREATE(JpegStream)
FUNCTION(DecoderCreate, HANDLE, nvjpegBackend_t backend, nvjpegJpegDecoder_t *result) CREATE(JpegDecoder, backend)
FUNCTION(DecodeParamsCreate, HANDLE, nvjpegDecodeParams_t *result) CREATE(DecodeParams)
FUNCTION(BufferPinnedCreate, HANDLE, nvjpegPinnedAllocator_t *, nvjpegBufferPinned_t *result) CREATE(BufferPinned)
FUNCTION(BufferDeviceCreate, HANDLE, nvjpegDevAllocator_t *, nvjpegBufferDevice_t *result) CREATE(BufferDevice)
FUNCTION(EncoderStateCreate, HANDLE, nvjpegEncoderState_t *result, cudaStream_t) CREATE(EncoderState)
FUNCTION(EncoderParamsCreate, HANDLE, nvjpegEncoderParams_t *result, cudaStream_t)
CREATE(EncoderParams, 70, NVJPEG_CSS_444, 0, NVJPEG_ENCODING_BASELINE_DCT)

DESTROY(Destroy, Handle, )
DESTROY(JpegStateDestroy, JpegState, free(object->data), )
DESTROY(JpegStreamDestroy, JpegStream, free(object->data), )
DESTROY(DecoderDestroy, JpegDecoder, )
DESTROY(DecodeParamsDestroy, DecodeParams, )
DESTROY(BufferPinnedDestroy, BufferPinned, )
DESTROY(BufferDeviceDestroy, BufferDevice, )
DESTROY(EncoderStateDestroy, EncoderState, JPEG(forget, object), )
DESTROY(EncoderParamsDestroy, EncoderParams, )

FUNCTION(GetProperty, libraryPropertyType part, int *value) { SUCCEED(*value = __simt_version_part(part, 12, 3, 5)); }

// Decoding.
#define ENCODED const unsigned char *data, size_t length
FUNCTION(GetImageInfo, HANDLE, ENCODED, int *count, nvjpegChromaSubsampling_t *sampling, int *widths, int *heights) {
    GIVEN(handle && data && count && sampling && widths && heights);
    return JPEG(describe, data, length, count, sampling, widths, heights);
}

FUNCTION(Decode, HANDLE, nvjpegJpegState_t state, ENCODED, nvjpegOutputFormat_t format, nvjpegImage_t *to, cudaStream_t stream) {
    GIVEN(handle && state && data && to);
    state->phase = 0;
    return JPEG(decode, handle->flags, data, length, format, to, stream);
}

FUNCTION(DecodeBatchedInitialize, HANDLE, nvjpegJpegState_t state, int batch, int, nvjpegOutputFormat_t format) {
    GIVEN(handle && state);
    REQUIRE(batch > 0, "the batch is empty");
    SUCCEED(state->batch = batch, state->format = format);
}

FUNCTION(DecodeBatched, HANDLE, nvjpegJpegState_t state, const unsigned char *const *data, const size_t *lengths,
         nvjpegImage_t *to, cudaStream_t stream) {
    GIVEN(handle && state && data && lengths && to);
    REQUIRE(state->batch, "nvjpegDecodeBatchedInitialize has not been called");
    for (int i = 0; i < state->batch; i++) TRY(JPEG(decode, handle->flags, data[i], lengths[i], state->format, to + i, stream));
    return NVJPEG_STATUS_SUCCESS;
}

// Decoding in phases. The last does all the work.
#define KEEP(object, from, size) \
    free(object->data), object->data = (unsigned char *)malloc(object->length = size), memcpy(object->data, from, size)
#define PARSED GIVEN(parsed); REQUIRE(parsed->data, "nvjpegJpegStreamParse has not been called")
#define DECODER HANDLE, nvjpegJpegDecoder_t decoder, nvjpegJpegState_t state

FUNCTION(JpegStreamParse, HANDLE, ENCODED, int, int, nvjpegJpegStream_t parsed) {
    GIVEN(handle && data && parsed);
    TRY(JPEG(describe, data, length, &parsed->count, &parsed->sampling, parsed->widths, parsed->heights));
    SUCCEED(KEEP(parsed, data, length));
}

FUNCTION(JpegStreamGetFrameDimensions, nvjpegJpegStream_t parsed, unsigned *width, unsigned *height) {
    PARSED;
    SUCCEED(*width = parsed->widths[0], *height = parsed->heights[0]);
}

FUNCTION(JpegStreamGetComponentsNum, nvjpegJpegStream_t parsed, unsigned *count) {
    PARSED;
    SUCCEED(*count = parsed->count);
}

FUNCTION(JpegStreamGetComponentDimensions, nvjpegJpegStream_t parsed, unsigned number, unsigned *width, unsigned *height) {
    PARSED;
    REQUIRE(number < parsed->count, "the image has no such component");
    SUCCEED(*width = parsed->widths[number], *height = parsed->heights[number]);
}

FUNCTION(JpegStreamGetChromaSubsampling, nvjpegJpegStream_t parsed, nvjpegChromaSubsampling_t *sampling) {
    PARSED;
    SUCCEED(*sampling = parsed->sampling);
}

FUNCTION(DecodeParamsSetOutputFormat, nvjpegDecodeParams_t params, nvjpegOutputFormat_t format) {
    GIVEN(params);
    SUCCEED(params->format = format);
}

#define ATTACH(Kind)                                                                               \
    FUNCTION(StateAttach##Kind##Buffer, nvjpegJpegState_t state, nvjpegBuffer##Kind##_t buffer) {  \
        GIVEN(state && buffer);                                                                    \
        return NVJPEG_STATUS_SUCCESS;                                                              \
    }
ATTACH(Pinned)
ATTACH(Device)

FUNCTION(DecodeJpegHost, DECODER, nvjpegDecodeParams_t params, nvjpegJpegStream_t parsed) {
    GIVEN(handle && decoder && state && params);
    PARSED;
    SUCCEED(KEEP(state, parsed->data, parsed->length), state->format = params->format, state->phase = 1);
}

FUNCTION(DecodeJpegTransferToDevice, DECODER, nvjpegJpegStream_t, cudaStream_t) {
    GIVEN(handle && decoder && state);
    REQUIRE(state->phase, "nvjpegDecodeJpegHost has not been called");
    SUCCEED(state->phase = 2);
}

FUNCTION(DecodeJpegDevice, DECODER, nvjpegImage_t *to, cudaStream_t stream) {
    GIVEN(handle && decoder && state && to);
    REQUIRE(state->phase == 2, "nvjpegDecodeJpegTransferToDevice has not been called");
    return JPEG(decode, handle->flags, state->data, state->length, state->format, to, stream);
}

FUNCTION(DecodeJpeg, DECODER, nvjpegJpegStream_t parsed, nvjpegImage_t *to, nvjpegDecodeParams_t params, cudaStream_t stream) {
    GIVEN(handle && decoder && state && to && params);
    PARSED;
    return JPEG(decode, handle->flags, parsed->data, parsed->length, params->format, to, stream);
}

// Encoding.
#define SETTING(name, T, member, is_valid)                                                  \
    FUNCTION(EncoderParamsSet##name, nvjpegEncoderParams_t params, T value, cudaStream_t) { \
        GIVEN(params);                                                                      \
        REQUIRE(is_valid, "the value is out of range");                                     \
        SUCCEED(params->member = value);                                                    \
    }

SETTING(Quality, int, quality, value >= 1 && value <= 100)
SETTING(SamplingFactors, nvjpegChromaSubsampling_t, sampling, value >= 0 && value <= NVJPEG_CSS_410V)
SETTING(OptimizedHuffman, int, optimizes, true)
SETTING(Encoding, nvjpegJpegEncoding_t, encoding,
        value == NVJPEG_ENCODING_BASELINE_DCT || value == NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN)

#define ENCODER HANDLE, nvjpegEncoderState_t state
#define SOURCE ENCODER, nvjpegEncoderParams_t params, const nvjpegImage_t *from

FUNCTION(EncodeYUV, SOURCE, nvjpegChromaSubsampling_t sampling, int width, int height, cudaStream_t stream) {
    GIVEN(handle && state && params && from);
    return JPEG(encode, state, params, from, NVJPEG_OUTPUT_YUV, sampling, width, height, stream);
}

FUNCTION(EncodeImage, SOURCE, nvjpegInputFormat_t format, int width, int height, cudaStream_t stream) {
    GIVEN(handle && state && params && from);
    REQUIRE(format >= NVJPEG_INPUT_RGB && format <= NVJPEG_INPUT_BGRI, "the format is no nvjpegInputFormat_t");
    return JPEG(encode, state, params, from, format, NVJPEG_CSS_444, width, height, stream);
}

// Noise at the highest quality takes under two bytes a sample.
FUNCTION(EncodeGetBufferSize, HANDLE, nvjpegEncoderParams_t params, int width, int height, size_t *size) {
    GIVEN(handle && params && size);
    SUCCEED(*size = (width + 15L) / 16 * ((height + 15L) / 16) * 256 * 6 + 2048);
}

#define RETRIEVE(suffix, on_device)                                                                                \
    FUNCTION(EncodeRetrieveBitstream##suffix, ENCODER, unsigned char *data, size_t *length, cudaStream_t stream) { \
        GIVEN(handle && state && length);                                                                          \
        return JPEG(retrieve, state, data, length, on_device, stream);                                             \
    }
RETRIEVE(, 0)
RETRIEVE(Device, 1)
