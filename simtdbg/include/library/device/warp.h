// Votes, shuffles and reductions across a warp.

// The engine's masks have 64 bits. 0xffffffff stands for every lane, however wide the warp is.
__device__ __simt_u64 __simt_lanes(unsigned mask) { return mask | -(__simt_u64)(mask == 0xffffffff); }
__device__ unsigned __simt_lane() { return __simt_special(12); }
__device__ unsigned __simt_warp() { return __simt_special(13); }  // within the block

__device__ void __syncwarp(unsigned mask = 0xffffffff) { __simt_sync_warp(__simt_lanes(mask)); }
__device__ unsigned __activemask() { return (unsigned)__simt_active_mask(); }

__device__ unsigned __ballot_sync(unsigned mask, int predicate) {
    return (unsigned)__simt_ballot(__simt_lanes(mask), predicate);
}

__device__ int __any_sync(unsigned mask, int predicate) {
    return __simt_ballot(__simt_lanes(mask), predicate) != 0;
}
__device__ int __all_sync(unsigned mask, int predicate) {
    return __simt_ballot(__simt_lanes(mask), !predicate) == 0;
}
__device__ int __uni_sync(unsigned mask, int predicate) {
    return __any_sync(mask, predicate) == __all_sync(mask, predicate);
}

// The forms without `_sync` involve whichever lanes are active.
__device__ unsigned __ballot(int predicate) {
    return (unsigned)__simt_ballot(__simt_active_mask(), predicate);
}
__device__ int __any(int predicate) { return __simt_ballot(__simt_active_mask(), predicate) != 0; }
__device__ int __all(int predicate) { return __simt_ballot(__simt_active_mask(), !predicate) == 0; }

#define SHUFFLE(name, builtin, T, Lane)                                                 \
    __device__ T name##_sync(unsigned mask, T value, Lane lane, int width = warpSize) { \
        return builtin(__simt_lanes(mask), value, lane, width);                         \
    }                                                                                   \
    __device__ T name(T value, Lane lane, int width = warpSize) {                       \
        return builtin(__simt_active_mask(), value, lane, width);                       \
    }

#define EXCHANGES(T)                                                               \
    SHUFFLE(__shfl, __simt_shuffle, T, int)                                        \
    SHUFFLE(__shfl_up, __simt_shuffle_up, T, unsigned)                             \
    SHUFFLE(__shfl_down, __simt_shuffle_down, T, unsigned)                         \
    SHUFFLE(__shfl_xor, __simt_shuffle_xor, T, int)                                \
    __device__ unsigned __match_any_sync(unsigned mask, T value) {                 \
        return (unsigned)__simt_match(__simt_lanes(mask), value);                  \
    }                                                                              \
    __device__ unsigned __match_all_sync(unsigned mask, T value, int *all_equal) { \
        __simt_u64 present = __simt_ballot(__simt_lanes(mask), 1);                 \
        bool equal = __simt_match(__simt_lanes(mask), value) == present;           \
        *all_equal = equal;                                                        \
        return equal ? (unsigned)present : 0;                                      \
    }

EXCHANGES(int)
EXCHANGES(unsigned)
EXCHANGES(long)
EXCHANGES(unsigned long)
EXCHANGES(long long)
EXCHANGES(unsigned long long)
EXCHANGES(float)
EXCHANGES(double)

// A full warp folds in a butterfly; any other set of lanes is visited one by one.
#define REDUCTION(name, operation, T)                                                                \
    __device__ T name(unsigned mask, T value) {                                                      \
        __simt_u64 lanes = __simt_lanes(mask), rest = __simt_ballot(lanes, 1);                       \
        if (__popcll(rest) == warpSize) {                                                            \
            for (int step = warpSize / 2; step; step /= 2)                                           \
                value = operation(value, __simt_shuffle_xor(lanes, value, step, warpSize));          \
            return value;                                                                            \
        }                                                                                            \
        T total = __simt_shuffle(lanes, value, __builtin_ctzll(rest), warpSize);                     \
        while (rest &= rest - 1)                                                                     \
            total = operation(total, __simt_shuffle(lanes, value, __builtin_ctzll(rest), warpSize)); \
        return total;                                                                                \
    }

#define ARITHMETIC_REDUCTIONS(T)                   \
    REDUCTION(__reduce_add_sync, __simt_op_add, T) \
    REDUCTION(__reduce_min_sync, __simt_op_min, T) \
    REDUCTION(__reduce_max_sync, __simt_op_max, T)

ARITHMETIC_REDUCTIONS(int)
ARITHMETIC_REDUCTIONS(unsigned)
REDUCTION(__reduce_and_sync, __simt_op_and, unsigned)
REDUCTION(__reduce_or_sync, __simt_op_or, unsigned)
REDUCTION(__reduce_xor_sync, __simt_op_xor, unsigned)
