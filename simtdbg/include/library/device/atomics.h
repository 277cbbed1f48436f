// Atomics, each for the device, for the block and for the system. None of them orders other accesses.
#define RELAXED 0

#define UPDATE(name, operation, T, reach) \
    __device__ T name(T *address, T value) { return operation(address, value, RELAXED, reach); }

#define COMPARE_AND_SWAP(name, T, reach)                                    \
    __device__ T name(T *address, T expected, T value) {                    \
        return __simt_atomic_cas(address, expected, value, RELAXED, reach); \
    }

#define FOR_INTEGERS(T, suffix, reach)                     \
    UPDATE(atomicMin##suffix, __simt_atomic_min, T, reach) \
    UPDATE(atomicMax##suffix, __simt_atomic_max, T, reach) \
    UPDATE(atomicAnd##suffix, __simt_atomic_and, T, reach) \
    UPDATE(atomicOr##suffix, __simt_atomic_or, T, reach)   \
    UPDATE(atomicXor##suffix, __simt_atomic_xor, T, reach)

#define FOR_WORDS(T, suffix, reach)                              \
    FOR_INTEGERS(T, suffix, reach)                               \
    UPDATE(atomicAdd##suffix, __simt_atomic_add, T, reach)       \
    UPDATE(atomicExch##suffix, __simt_atomic_exchange, T, reach) \
    COMPARE_AND_SWAP(atomicCAS##suffix, T, reach)

#define ATOMICS(suffix, reach)                                                                               \
    FOR_WORDS(int, suffix, reach)                                                                            \
    FOR_WORDS(unsigned, suffix, reach)                                                                       \
    FOR_WORDS(unsigned long long, suffix, reach)                                                             \
    FOR_INTEGERS(long long, suffix, reach)                                                                   \
    UPDATE(atomicAdd##suffix, __simt_atomic_add, float, reach)                                               \
    UPDATE(atomicAdd##suffix, __simt_atomic_add, double, reach)                                              \
    UPDATE(atomicExch##suffix, __simt_atomic_exchange, float, reach)                                         \
    UPDATE(atomicInc##suffix, __simt_atomic_inc, unsigned, reach)                                            \
    UPDATE(atomicDec##suffix, __simt_atomic_dec, unsigned, reach)                                            \
    COMPARE_AND_SWAP(atomicCAS##suffix, unsigned short, reach)                                               \
    __device__ int atomicSub##suffix(int *address, int value) { return atomicAdd##suffix(address, -value); } \
    __device__ unsigned atomicSub##suffix(unsigned *address, unsigned value) {                               \
        return atomicAdd##suffix(address, -value);                                                           \
    }                                                                                                        \
    UPDATE(atomicAdd##suffix, __simt_atomic_add, float2, reach)                                              \
    UPDATE(atomicAdd##suffix, __simt_atomic_add, float4, reach)

ATOMICS(_block, 0)
ATOMICS(, 1)
ATOMICS(_system, 2)
