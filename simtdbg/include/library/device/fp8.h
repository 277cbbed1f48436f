// The 8-bit floating-point types. They only store: arithmetic goes through `float` or `__half`.
typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// E4M3 has no infinity: it uses its top exponent for numbers, all but the last, which is NaN.
__nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation,
                                          __nv_fp8_interpretation_t format) {
    bool narrow = format == __NV_E4M3;
    int fraction = narrow ? 3 : 2, bias = narrow ? 7 : 15, largest = narrow ? 0x7e : 0x7b;
    if (isnan(x)) return 0x7f;
    int exponent = min(max(ilogb(x), 1 - bias), bias + 2);
    int magnitude =
        ((exponent + bias - 1) << fraction) + (int)fmin(rint(ldexp(fabs(x), fraction - exponent)), 256.0);
    return min(magnitude, largest + (saturation == __NV_NOSAT)) | signbit(x) << 7;
}

__nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                         __nv_fp8_interpretation_t format) {
    return __nv_cvt_double_to_fp8(x, saturation, format);
}

__nv_fp8_storage_t __nv_cvt_halfraw_to_fp8(__half_raw x, __nv_saturation_t saturation,
                                           __nv_fp8_interpretation_t format) {
    return __nv_cvt_double_to_fp8(__simt_decode_half(x.x), saturation, format);
}

float __simt_decode_fp8(unsigned bits, __nv_fp8_interpretation_t format) {
    if (format == __NV_E5M2) return __simt_decode_half(bits << 8);
    return (bits & 127) == 127 ? NAN : __simt_decode_half((bits & 128) << 8 | (bits & 127) << 7) * 256;
}

__half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
    return __half(__simt_decode_fp8(x, format));
}

#define FP8(T, format)                                                                   \
    struct T {                                                                           \
        __nv_fp8_storage_t __x;                                                          \
        T() = default;                                                                   \
        explicit T(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, format)) {} \
        explicit operator float() const { return __simt_decode_fp8(__x, format); }       \
        explicit operator double() const { return __simt_decode_fp8(__x, format); }      \
        explicit operator __half() const { return __simt_decode_fp8(__x, format); }      \
    };

FP8(__nv_fp8_e4m3, __NV_E4M3)
FP8(__nv_fp8_e5m2, __NV_E5M2)
