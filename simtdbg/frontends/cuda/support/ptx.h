// What the instructions of inline PTX are translated to, where no CUDA function does the same.

__device__ size_t __cvta_generic_to_shared(const void *pointer) {
    size_t address = __simt_op_to_shared_address((size_t)pointer);
    if (address >> 32) {
        printf("simtdbg: this pointer has no 32-bit shared address\n");
        __trap();
    }
    return address;
}

__device__ void *__cvta_shared_to_generic(size_t address) {
    return (void *)__simt_op_from_shared_address((unsigned)address);
}

__device__ size_t __cvta_generic_to_global(const void *pointer) { return (size_t)pointer; }
__device__ void *__cvta_global_to_generic(size_t address) { return (void *)address; }

// PTX takes a shared address in a 64-bit register too, and programs put generic pointers there.
__device__ char *__simt_ptx_shared(size_t address) {
    return (char *)(address >> 32 ? (void *)address : __cvta_shared_to_generic(address));
}

template <typename T, int count> struct __align__(sizeof(T) * count) __simt_ptx_vector { T at[count]; };

// Lanes 8m to 8m + 7 point to the rows of matrix m. Lane t holds two neighbours of row t / 4.
__device__ char *__simt_ptx_row(char *own, int matrix, int row) {
    return (char *)__shfl_sync(0xffffffff, (size_t)own, 8 * matrix + row, 32);
}

__device__ unsigned __simt_ptx_load_matrix(char *own, int matrix, bool transposed) {
    int group = __simt_lane() % 32 / 4, pair = __simt_lane() % 4;
    if (!transposed) return ((unsigned *)__simt_ptx_row(own, matrix, group))[pair];
    unsigned low = ((unsigned short *)__simt_ptx_row(own, matrix, 2 * pair))[group];
    return low | ((unsigned short *)__simt_ptx_row(own, matrix, 2 * pair + 1))[group] << 16;
}

__device__ void __simt_ptx_store_matrix(char *own, int matrix, bool transposed, unsigned value) {
    int group = __simt_lane() % 32 / 4, pair = __simt_lane() % 4;
    if (!transposed) {
        ((unsigned *)__simt_ptx_row(own, matrix, group))[pair] = value;
    } else {
        ((unsigned short *)__simt_ptx_row(own, matrix, 2 * pair))[group] = value;
        ((unsigned short *)__simt_ptx_row(own, matrix, 2 * pair + 1))[group] = value >> 16;
    }
}

__device__ float __simt_ptx_from_f16(unsigned bits) { return __half2float(__ushort_as_half(bits)); }
__device__ float __simt_ptx_from_bf16(unsigned bits) { return __uint_as_float(bits << 16); }
__device__ unsigned __simt_ptx_to_f16(double x) { return __half_as_ushort(__double2half(x)); }
__device__ unsigned __simt_ptx_to_bf16(double x) { return __bfloat16_as_ushort(__double2bfloat16(x)); }
__device__ unsigned __simt_ptx_to_tf32(float x) { return (x == x ? __float_as_uint(x) + 0x1000 : 0x7fffffff) & ~0x1fff; }

// The sum of the products of what two registers hold.
__device__ double __simt_ptx_dot_f16(unsigned a, unsigned b) {
    return (double)__simt_ptx_from_f16(a) * __simt_ptx_from_f16(b) +
           (double)__simt_ptx_from_f16(a >> 16) * __simt_ptx_from_f16(b >> 16);
}

__device__ double __simt_ptx_dot_bf16(unsigned a, unsigned b) {
    return (double)__simt_ptx_from_bf16(a) * __simt_ptx_from_bf16(b) +
           (double)__simt_ptx_from_bf16(a >> 16) * __simt_ptx_from_bf16(b >> 16);
}

__device__ double __simt_ptx_dot_tf32(unsigned a, unsigned b) {
    return (double)__uint_as_float(a & 0xffffe000) * __uint_as_float(b & 0xffffe000);
}

// One step of `mma` for a 16x8 result. Each four lanes hold two rows of A, eight apart, and one column of B.
// A lane's results are two neighbours in each of its rows.
struct __simt_ptx_sums { double at[4]; };

template <double (*dot)(unsigned, unsigned)>
__device__ __simt_ptx_sums __simt_ptx_multiply(__simt_ptx_sums sums, unsigned upper, unsigned lower, unsigned b) {
    int first = __simt_lane() % 32 / 4 * 4, column = __simt_lane() % 4 * 2;
    for (int k = 0; k < 4; k++) {
        unsigned above = __shfl_sync(0xffffffff, upper, first + k, 32);
        unsigned below = __shfl_sync(0xffffffff, lower, first + k, 32);
        unsigned left = __shfl_sync(0xffffffff, b, 4 * column + k, 32);
        unsigned right = __shfl_sync(0xffffffff, b, 4 * column + 4 + k, 32);
        sums.at[0] += dot(above, left);
        sums.at[1] += dot(above, right);
        sums.at[2] += dot(below, left);
        sums.at[3] += dot(below, right);
    }
    return sums;
}

template <typename T> __device__ T __simt_ptx_extract(T value, unsigned start, unsigned length) {
    const unsigned bits = 8 * sizeof(T);
    start &= 255;
    length = min(length & 255, start < bits ? bits - start : (T)-1 < 0 && length & 255);
    if (!length) return 0;
    return (T)(value >> start << (bits - length)) >> (bits - length);
}

template <typename T> __device__ T __simt_ptx_insert(T field, T value, unsigned start, unsigned length) {
    T mask = ~(~(T)0 << (length & 255)) << (start & 255);
    return (value & ~mask) | (field << (start & 255) & mask);
}

__device__ unsigned __simt_ptx_logic(unsigned a, unsigned b, unsigned c, unsigned table) {
    unsigned result = 0;
    for (int row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

// Unlike `__byte_perm`, a selector's top bit asks for the byte's sign.
__device__ unsigned __simt_ptx_permute(unsigned low, unsigned high, unsigned selector) {
    unsigned result = __byte_perm(low, high, selector & 0x7777);
    for (int byte = 0; byte < 4; byte++)
        if (selector >> 4 * byte & 8) {
            unsigned mask = 0xffu << 8 * byte;
            result = result >> 8 * byte & 0x80 ? result | mask : result & ~mask;
        }
    return result;
}

template <typename T> __device__ T __simt_ptx_select(bool condition, T yes, T no) { return condition ? yes : no; }

// `.ftz` on a double: a subnormal number counts as zero.
__device__ double __simt_ptx_flush(double x) { return fabs(x) < 2.2250738585072014e-308 ? copysign(0.0, x) : x; }
